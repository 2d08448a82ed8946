package fsp

import (
	"context"
	"maps"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
)

// maxNesting bounds how deep brackets, conditionals and calls of processes nest.
const maxNesting = 1000

// A parser adds the declarations of one file to a Spec. As in LTSA, it evaluates constants,
// ranges and sets at once, and the grammar depends on which names are ranges and sets.
//
// Keywords are reserved only where they could be meant, so that a file by JPF or by hand
// may have an event "set".
type parser struct {
	lexer
	spec  *Spec
	eval  *evaluator
	token token
	depth int
	// prefixes is a stack of those of the open choices, which saves growing a slice for each.
	prefixes []prefix
	// operator is the first one of the current definition that a flat automaton cannot have.
	operator token
	// outside is set for a formula that is in no file. Its names are a model's, and may have capitals.
	outside bool
}

func newParser(e *evaluator, f File) *parser {
	src := e.add(f)
	p := &parser{lexer: lexer{e.sources, src}, spec: e.spec, eval: e, token: token{at: src.base}}
	p.next()
	return p
}

func parse(files []File, limit int) *Spec {
	s := &Spec{
		constants: map[string]value{}, ranges: map[string][2]value{}, sets: map[string][]string{},
		processes: map[string]*definition{}, composites: map[string]*definition{},
		called: map[string]bool{}, progressNames: map[string]bool{}, propositionsByName: map[string][]*proposition{},
	}
	e := newEvaluator(context.Background(), s, limit)
	for _, f := range files {
		for p := newParser(e, f); p.token.kind != endOfFile; {
			p.declaration()
		}
	}
	s.sources = e.sources
	return s
}

// next returns the current token and moves on.
func (p *parser) next() token {
	t := p.token
	p.token = p.after(t)
	return t
}

func (p *parser) peek() token { return p.after(p.token) }

func (p *parser) unexpected(want string) { p.fail(p.token.at, "expected %s, found %s", want, p.token) }

func (p *parser) accept(text string) bool {
	if p.token.text != text {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.unexpected(`"` + text + `"`)
	}
}

// list parses items with a separator between them, and the token that closes them.
func (p *parser) list(separator, closer string, item func()) {
	for item(); p.accept(separator); {
		item()
	}
	if !p.accept(closer) {
		p.unexpected(`"` + separator + `" or "` + closer + `"`)
	}
}

// descend enters a construct that may hold others of its kind, which ascend leaves.
func (p *parser) descend() {
	p.depth++
	if p.depth > maxNesting {
		p.fail(p.token.at, "brackets and conditionals nest more than %d deep", maxNesting)
	}
}

func (p *parser) ascend() { p.depth-- }

// name reads the name of a thing, such as "a process".
func (p *parser) name(thing string) token {
	if p.token.kind != upper {
		p.unexpected(thing + ", whose name starts with a capital")
	}
	return p.next()
}

// newName reads a name that must not be among those declared.
func newName[T any](p *parser, kind string, declared map[string]T) token {
	name := p.name("a " + kind)
	if _, ok := declared[name.text]; ok {
		p.fail(name.at, "%s %s is defined twice", kind, name.text)
	}
	return name
}

// hint proposes the key of a map that a misspelt name may mean.
func hint[T any](name string, known map[string]T, others ...string) string {
	return suggest.Hint(name, append(slices.Sorted(maps.Keys(known)), others...))
}

var declarationKeywords = []string{
	"const", "range", "set", "progress", "property", "minimal", "deterministic", "compose",
	"menu", "animation", "fluent", "assert", "constraint", "ltl_property", "import",
}

func (p *parser) declaration() {
	s := p.spec
	switch keyword := p.token; {
	case p.accept("const"):
		name := newName(p, "constant", s.constants)
		p.expect("=")
		s.constants[name.text] = p.eval.value(p.simpleExpr(), nil)
	case p.accept("range"):
		name := newName(p, "range", s.ranges)
		p.expect("=")
		low := p.eval.integer(name.at, p.simpleExpr(), nil)
		p.expect("..")
		s.ranges[name.text] = [2]value{{n: low}, {n: p.eval.integer(name.at, p.simpleExpr(), nil)}}
	case p.accept("set"):
		name := newName(p, "set", s.sets)
		p.expect("=")
		if p.token.text != "{" {
			p.unexpected(`"{"`)
		}
		s.sets[name.text] = p.eval.members(p.set(), nil)
	case p.accept("progress"):
		p.progress()
	case p.proposition() || p.unchecked():
	case keyword.kind == lower && !slices.Contains(declarationKeywords, keyword.text):
		p.fail(keyword.at, "expected a declaration or a process, whose name starts with a capital, found %s%s",
			keyword, suggest.Hint(keyword.text, declarationKeywords))
	default:
		p.definition()
	}
}

func (p *parser) progress() {
	d := progress{name: newName(p, "progress property", p.spec.progressNames), indices: p.indices()}
	p.expect("=")
	if p.accept("if") {
		d.condition = p.labels()
		p.expect("then")
	}
	d.then = p.labels()
	p.spec.progress = append(p.spec.progress, d)
	p.spec.progressNames[d.name.text] = true
}
