package fsp

import (
	"errors"
	"slices"
	"strconv"

	"github.com/proviso-go/proviso/vm/ltl"
)

// The grammar of formulas:
//
//	formula = binary {"||" binary}
//	binary  = both [("U" | "W" | "->" | "<->") both]
//	both    = unary {"&&" unary}
//	unary   = ("!" | "X" | "[]" | "<>" | ("forall" | "exists") index {index}) unary
//	        | "rigid" expr | "(" formula ")" | labels | Name {index} [arguments]

// A proposition is the declaration of a fluent or a formula.
type proposition struct {
	keyword, name token
	indices       labels
	parameters    []parameter

	starts, ends labels // of a fluent
	initially    expr   // may be nil

	formula   *formula
	extension *set     // of its alphabet as a process; may be nil
	names     []string // of the propositions that the formula refers to
	// mistake is the first thing that LTSA would not read. It matters only if the formula is used.
	mistake error
}

// A formula is an operator with its operands, or else one of the cases below.
type formula struct {
	op          ltl.Op
	at          pos
	left, right *formula

	bound   labels // a quantifier, which joins the instances of left by op
	rigid   expr
	events  labels // outside a file, these may also name propositions and states
	literal string // such a name in quotes, or a label with arguments
	call           // of a proposition
	indices labels
}

// proposition reads the declaration of a fluent or a formula, and reports whether one was next.
func (p *parser) proposition() bool {
	if !slices.Contains([]string{"fluent", "assert", "constraint", "ltl_property"}, p.token.text) {
		return false
	}
	s, d := p.spec, &proposition{keyword: p.next()}
	d.name = p.name("the " + d.keyword.text)
	d.indices = p.indices()
	if d.keyword.text == "fluent" {
		p.fluent(d)
	} else {
		p.assertion(d)
	}
	s.propositions = append(s.propositions, d)
	s.propositionsByName[d.name.text] = append(slices.Clip(s.propositionsByName[d.name.text]), d)
	if d.isProcess() {
		s.constraints = append(s.constraints, &definition{name: d.name, parameters: d.parameters, formula: d})
	}
	return true
}

func (d *proposition) isProcess() bool {
	return d.keyword.text == "constraint" || d.keyword.text == "ltl_property"
}

func (p *parser) fluent(d *proposition) {
	p.expect("=")
	p.expect("<")
	d.starts = p.labels()
	p.expect(",")
	d.ends = p.labels()
	p.expect(">")
	if p.accept("initially") {
		d.initially = p.simpleExpr()
	}
}

func (p *parser) assertion(d *proposition) {
	d.parameters = p.parameters()
	p.expect("=")
	d.formula = p.unary(d)
	for p.connective() != "" {
		p.object(d, "an operator at the top of %s %s needs parentheses around the whole formula", d.keyword.text, d.name.text)
		p.takeConnective()
		p.unary(d)
	}
	if p.accept("+") {
		d.extension = p.set()
	}
}

// object notes a mistake at the current token.
func (p *parser) object(d *proposition, format string, args ...any) {
	if d.mistake == nil {
		d.mistake = errors.New(p.sprintf(p.token.at, format, args...))
	}
}

var connectives = map[string]ltl.Op{
	"||": ltl.OpOr, "&&": ltl.OpAnd, "U": ltl.OpUntil, "W": ltl.OpWeakUntil, "->": ltl.OpImplies, "<->": ltl.OpIff,
}

// connective returns the binary operator that is next, unless it is the start of the next definition.
func (p *parser) connective() string {
	switch text := p.token.text; {
	case text == "<" && p.peek().text == "->":
		return "<->"
	case text == "||" && !p.startsHeading(p.peek()), (text == "U" || text == "W") && !p.startsHeading(p.token), text == "&&", text == "->":
		return text
	}
	return ""
}

// takeConnective reads that operator.
func (p *parser) takeConnective() *formula {
	f := &formula{op: connectives[p.connective()], at: p.token.at}
	if p.next(); f.op == ltl.OpIff {
		p.next()
	}
	return f
}

// startsHeading reports whether a name is followed by "=", or by a parameter and "=".
func (p *parser) startsHeading(name token) bool {
	if p.outside || name.kind != upper {
		return false
	}
	t := p.after(name)
	if t.text == "(" {
		t = p.after(p.after(t))
	}
	return t.text == "="
}

// joined reads operands for as long as the operator between them is wanted.
func (p *parser) joined(d *proposition, operand func(*proposition) *formula, wanted ...string) *formula {
	f := operand(d)
	for n := 0; slices.Contains(wanted, p.connective()); n++ {
		if n > 0 && len(wanted) > 1 {
			p.object(d, "U, W, -> and <-> do not chain; add parentheses")
		}
		next := p.takeConnective()
		next.left, next.right = f, operand(d)
		f = next
	}
	return f
}

func (p *parser) formula(d *proposition) *formula { return p.joined(d, p.binary, "||") }
func (p *parser) binary(d *proposition) *formula  { return p.joined(d, p.both, "U", "W", "->", "<->") }
func (p *parser) both(d *proposition) *formula    { return p.joined(d, p.unary, "&&") }

func (p *parser) unary(d *proposition) *formula {
	p.descend()
	defer p.ascend()
	f := &formula{at: p.token.at}
	switch t := p.token; {
	case p.acceptPair("[", "]"):
		f.op = ltl.OpAlways
	case p.acceptPair("<", ">"):
		f.op = ltl.OpEventually
	case p.accept("!"):
		f.op = ltl.OpNot
	case p.accept("X"):
		f.op = ltl.OpNext
	case p.accept("forall") || p.accept("exists"):
		if f.op = ltl.OpAnd; t.text == "exists" {
			f.op = ltl.OpOr
		}
		if p.token.text != "[" {
			p.unexpected("an index, as in " + t.text + "[i:0..2]")
		}
		for f.bound == nil || p.token.text == "[" && p.peek().text != "]" {
			f.bound = append(f.bound, p.element(bracket))
		}
	case p.accept("rigid"):
		f.rigid = p.tighterThan(precedence("<<"))
		return f
	case p.accept("("):
		f = p.formula(d)
		p.expect(")")
		return f
	default:
		return p.atom(d)
	}
	f.left = p.unary(d)
	return f
}

func (p *parser) acceptPair(first, second string) bool {
	return p.token.text == first && p.peek().text == second && p.accept(first) && p.accept(second)
}

func (p *parser) atom(d *proposition) *formula {
	t := p.token
	f := &formula{op: ltl.OpAtom, at: t.at}
	declared := p.spec.propositionsByName[t.text] != nil
	switch {
	case p.outside && t.kind == quoted:
		if f.literal, _ = strconv.Unquote(p.next().text); f.literal == "" {
			p.fail(t.at, "%s is empty, or is not quoted as in Go", t.text)
		}
	case t.kind == upper && (declared || !p.outside && !p.atSet()):
		f.name, f.indices, f.arguments = p.next(), p.indices(), p.arguments()
		d.names = append(d.names, t.text)
	case p.atLabels() || t.kind == upper:
		if t.kind == upper && p.atSet() && p.peek().text != `\` && p.peek().text != "." && p.peek().text != "[" {
			p.object(d, "in a formula, a set's name needs braces: {%s}", t.text)
		}
		if f.events = p.labels(); p.outside && p.token.text == "(" {
			f.events, f.literal = nil, p.withArguments(t)
		}
	default:
		p.unexpected("a formula")
	}
	return f
}

// withArguments reads the rest of a label such as put(1), which began at a token. Arguments are
// not FSP, so it reads the text itself.
func (p *parser) withArguments(first token) string {
	text, depth := p.src.Text[first.at-p.src.base:], 0
	for i := int(p.token.at - first.at); i < len(text); i++ {
		switch text[i] {
		case '"':
			if quoted, err := strconv.QuotedPrefix(text[i:]); err == nil {
				i += len(quoted) - 1
			}
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				p.token = p.after(token{text: text[:i+1], at: first.at})
				return text[:i+1]
			}
		}
	}
	p.fail(p.token.at, "this parenthesis is never closed")
	return ""
}
