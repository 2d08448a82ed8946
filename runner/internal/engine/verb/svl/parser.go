package svl

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/vm/lts"
)

// Running a statement recurses through its operators, and through the statements whose
// files it reads.
const (
	maxDepth      = 500
	maxStatements = 1000
	maxList       = 1000 // of gates or rules, each of which is tried on each label
)

// Sizes in bytes. Each rename may multiply the length of a label.
const (
	maxScript = 1 << 20
	maxLabel  = 1 << 16
)

type parser struct {
	Script
	path   string
	tokens []token // those that are left
	inBars bool    // the scanner is between |[ and ]|

	depth       int
	defaultFile string
	assigned    map[string]*statement
	inputs      map[string]*Input
	refinements []*refinement // of this statement
	// bars is a || in the body of a prefix operator that nothing has closed. Inside a par it is
	// ambiguous, since it could also end the operand.
	bars *token
}

// A mistake unwinds the parser.
type mistake struct{ error }

// Parse reads a script. Relative paths in it start at the script's folder. Errors start with
// file:line:column.
func Parse(path, text string) (_ *Script, err error) {
	defer func() {
		if r := recover(); r != nil {
			m, ok := r.(mistake)
			if !ok {
				panic(r)
			}
			err = m.error
		}
	}()
	p := &parser{path: path, assigned: map[string]*statement{}, inputs: map[string]*Input{}}
	if len(text) > maxScript {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB for a script", path, maxScript>>20)
	}
	for p.scan(text); p.token().kind != endOfFile; {
		if p.token().kind == shellLine {
			p.setting(p.take())
			continue
		}
		if len(p.statements) == maxStatements {
			p.fail(p.token(), "a script may have at most %d statements", maxStatements)
		}
		p.statement()
		if p.token().kind != endOfFile {
			p.expect(";")
		}
	}
	if p.statements == nil {
		p.fail(p.token(), "the script has no statements")
	}
	return &p.Script, nil
}

func (p *parser) place(t token) string { return fmt.Sprintf("%s:%d:%d", p.path, t.line, t.column) }

func (p *parser) fail(t token, format string, args ...any) { failAt(p.place(t), format, args...) }

func failAt(place, format string, args ...any) { panic(mistake{errorAt(place, format, args...)}) }

func errorAt(place, format string, args ...any) error {
	return fmt.Errorf("%s: %w", place, fmt.Errorf(format, args...))
}

func (p *parser) token() token { return p.tokens[0] }

func (p *parser) peek(ahead int) token { return p.tokens[min(ahead, len(p.tokens)-1)] }

func (p *parser) take() token {
	t := p.token()
	if t.kind != endOfFile {
		p.tokens = p.tokens[1:]
	}
	return t
}

// is reports whether a token is one of these keywords or symbols.
func (t token) is(texts ...string) bool {
	return (t.kind == name || t.kind == symbol) && slices.Contains(texts, t.text)
}

// accept takes a row of keywords or symbols, if all of them come next.
func (p *parser) accept(row ...string) bool {
	for i, text := range row {
		if !p.peek(i).is(text) {
			return false
		}
	}
	p.tokens = p.tokens[len(row):]
	return true
}

func (p *parser) expect(row ...string) {
	if !p.accept(row...) {
		p.unexpected(fmt.Sprintf("%q", strings.Join(row, " ")))
	}
}

// unsupported holds the words and symbols of the parts of SVL that are left out.
var unsupported = strings.Fields(`bag chaos check cut expected fifo label prio probabilistic property
	result safety stochastic stop tau using verify with # {`)

func (p *parser) unexpected(wanted string) {
	t := p.token()
	if t.is(unsupported...) {
		p.fail(t, "expected %s, found %s, which belongs to a part of SVL that is not supported", wanted, t)
	}
	p.fail(t, "expected %s, found %s", wanted, t)
}

var defaultProcessFile = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^DEFAULT_PROCESS_FILE\s*=\s*(?:"([^"$` + "`" + `]+)"|'([^']+)'|([\pL\pN_./-]+))\s*(?:#.*)?$`)
})

func (p *parser) setting(line token) {
	m := defaultProcessFile().FindStringSubmatch(line.text)
	if m == nil {
		p.fail(line, `a %% line is a shell command, and none is run; only %% DEFAULT_PROCESS_FILE="FILE" is understood`)
	}
	p.defaultFile = p.resolve(line, m[1]+m[2]+m[3])
}

func (p *parser) resolve(at token, path string) string {
	switch extension := strings.ToLower(filepath.Ext(path)); extension {
	case ".bcg":
		p.fail(at, "%s: BCG is CADP's own binary format; use .aut, which its bcg_io converts to and from", path)
	case ".lnt", ".lotos", ".lot", ".exp", ".fc2", ".seq":
		p.fail(at, "%s: %s files are not supported; have CADP write the graph as .aut", path, extension)
	}
	resolved, err := config.Place{Dir: filepath.Dir(p.path)}.Resolve(path)
	if err != nil {
		p.fail(at, "%v", err)
	}
	return resolved
}

func (p *parser) statement() {
	first := p.token()
	s := &statement{place: p.place(first)}
	if first.kind == quoted && p.peek(1).is("=") {
		s.file = p.resolve(first, first.text)
		if !slices.Contains([]string{".aut", ".lts", ".fsp"}, strings.ToLower(filepath.Ext(s.file))) {
			p.fail(first, "%s must end in .aut, .lts or .fsp", first.text)
		}
		p.tokens = p.tokens[2:]
	}
	switch {
	case p.accept("deadlock"):
		s.task, s.subject = findDeadlock, p.of()
		s.title = "deadlock of " + describe(s.subject)
	case p.accept("livelock"):
		s.task, s.subject = findLivelock, p.of()
		s.title = "livelock of " + describe(s.subject)
	case p.comparison(s):
	case s.file == "":
		p.unexpected(`"FILE" =, deadlock of, livelock of or a comparison`)
	default:
		s.subject = p.behaviour(false)
		s.title = first.text + " = " + describe(s.subject)
		s.coarse = coarseIn(s.subject)
		s.alone = aloneIn(s.subject)
	}
	for _, r := range p.refinements {
		if r.neighbours == nil {
			failAt(r.place, "a refined abstraction must be an operand of a parallel composition, beside its neighbours")
		}
	}
	p.statements = append(p.statements, s)
	p.refinements, p.bars = nil, nil
	if s.file == "" {
		return
	}
	if p.assigned[s.file] == nil {
		p.Outputs = append(p.Outputs, Output{s.place, s.file})
	}
	p.assigned[s.file] = s
}

func (p *parser) of() behaviour {
	p.expect("of")
	return p.behaviour(false)
}

// comparison reads one into s, if one comes next.
func (p *parser) comparison(s *statement) bool {
	start := p.tokens
	by, title := p.equivalence()
	if !p.accept("comparison") {
		p.tokens = start
		return false
	}
	s.task, s.by = compare, by
	s.subject = p.behaviour(false)
	relation := p.token()
	if !relation.is("==", "<=", ">=") {
		p.unexpected("==, <= or >=")
	}
	if s.relation = p.take().text; s.relation != "==" && by != lts.Trace && by != lts.WeakTrace {
		p.fail(relation, "%s is inclusion of traces, so write trace comparison or weak trace comparison", s.relation)
	}
	s.other = p.behaviour(false)
	s.title = fmt.Sprintf("%s comparison %s %s %s", title, describe(s.subject), s.relation, describe(s.other))
	return true
}

// equivalence reads the name of one, and gives strong if there is none.
func (p *parser) equivalence() (_ lts.Equivalence, title string) {
	switch t := p.token(); {
	case p.accept("weak", "trace"):
		return lts.WeakTrace, "weak trace"
	case p.accept("observational"):
		return lts.Weak, t.text
	case t.is("strong", "branching", "divbranching", "weak", "trace", "weaktrace"):
		by, _ := lts.ParseEquivalence(p.take().text)
		return by, t.text
	}
	return lts.Strong, "strong"
}

// describe names a behaviour by its outermost operator.
func describe(b behaviour) string {
	switch b := b.(type) {
	case *operand:
		return b.text
	case *generation:
		return "generation"
	case *reduction:
		return b.title
	case *relabelling:
		if b.hides {
			return "hide"
		}
		return "rename"
	case *composition:
		return "par"
	}
	return "abstraction"
}
