package fsp

import (
	"maps"
	"slices"
	"strconv"
)

// The grammar of labels and expressions:
//
//	labels  = (word | sets | index) {"." (word | sets | index | number) | index}
//	sets    = set ["\" set]
//	set     = Name | "{" labels {"," labels} "}"
//	index   = "[" (expr | [word ":"] (Name | sets | expr ".." expr)) "]"
//	expr    = operand {operator operand}
//	operand = number | word | Name | "(" expr ")" | ("+" | "-" | "!") operand
//	        | ("'" | "#") labels | "@" "(" labels "," expr ")"

func (p *parser) atSet() bool {
	if p.token.kind == upper {
		_, ok := p.spec.sets[p.token.text]
		return ok
	}
	return p.token.text == "{"
}

func (p *parser) atLabels() bool {
	return p.token.kind == lower && !p.atKeyword("if") || p.token.text == "[" || p.atSet()
}

func (p *parser) set() *set {
	p.descend()
	defer p.ascend()
	s := &set{at: p.token.at}
	switch name := p.token; {
	case name.kind == upper && !p.atSet():
		p.fail(name.at, "set %s is not defined%s", name.text, hint(name.text, p.spec.sets))
	case name.kind == upper:
		s.members = p.spec.sets[p.next().text]
	case !p.accept("{"):
		p.unexpected("a set")
	case !p.accept("}"):
		p.list(",", "}", func() { s.listed = append(s.listed, p.labels()) })
	}
	return s
}

func (p *parser) sets() *set {
	s := p.set()
	if p.accept(`\`) {
		s.without = p.set()
	}
	return s
}

func (p *parser) labels() labels {
	if t := p.token; t.text == "tau" {
		p.refuseEvent(t)
	}
	return p.continued(p.element(""))
}

func (p *parser) refuseEvent(t token) {
	if advice := hint(t.text, p.spec.sets); advice != "" && t.kind == upper {
		p.fail(t.at, "set %s is not defined%s", t.text, advice)
	}
	p.fail(t.at, "FSP cannot have %s in a label; an event of that name is spelt %s", t, escape(eventEscape, t.text))
}

// continued reads the elements of labels that follow the first.
func (p *parser) continued(first element) labels {
	for all, parts := (labels{first}), 1; ; parts++ {
		var e element
		switch {
		case parts > maxNesting:
			p.fail(first.at, "this label has more than %d parts", maxNesting)
		case p.token.text == "[":
			e = p.element(bracket)
		case p.accept("."):
			e = p.element(dot)
		default:
			return all
		}
		if last := &all[len(all)-1]; last.word != "" && e.word != "" {
			last.word += e.separator + e.word
		} else {
			all = append(all, e)
		}
	}
}

// element is more lenient than LTSA, for files by JPF and by hand: it takes put.1.
func (p *parser) element(separator string) element {
	e := element{at: p.token.at, separator: separator}
	switch t := p.token; {
	case t.kind == lower || p.outside && t.kind == upper && !p.atSet():
		e.word = p.next().text
	case p.atSet():
		e.values = &values{set: p.sets()}
	case p.accept("["):
		e.values = p.index()
		if v, constant := e.low.(value); constant && e.high == nil {
			e.word, e.values = v.String(), nil
		}
		p.expect("]")
	case t.kind == upper:
		p.refuseEvent(t)
	case separator == dot && (t.kind == number || t.text == "-" && p.peek().kind == number):
		e.word = p.number().String()
	default:
		p.unexpected("an event")
	}
	return e
}

func (p *parser) index() *values {
	v := &values{}
	if p.token.kind == lower && p.peek().text == ":" {
		v.variable = p.next().text
		p.next()
	}
	if p.atSet() {
		v.set = p.sets()
		return v
	}
	first := p.token
	if r, ok := p.spec.ranges[first.text]; ok && p.peek().text == "]" {
		p.next()
		v.low, v.high = r[0], r[1]
		return v
	}
	v.low = p.expr()
	switch {
	case p.accept(".."):
		v.high = p.expr()
	case v.variable != "" && first.kind == upper && v.low == expr(first):
		p.fail(first.at, "no range or set %s is defined before here%s",
			first.text, hint(first.text, p.spec.ranges, slices.Sorted(maps.Keys(p.spec.sets))...))
	case v.variable != "":
		p.unexpected(`".."`)
	}
	return v
}

// indices reads any number of indices.
func (p *parser) indices() (all labels) {
	for separator := ""; p.token.text == "["; separator = bracket {
		all = append(all, p.element(separator))
	}
	return all
}

// precedence is that of Java. It is 0 for a token that is no binary operator.
func precedence(operator string) int {
	switch operator {
	case "||":
		return 1
	case "&&":
		return 2
	case "|":
		return 3
	case "^":
		return 4
	case "&":
		return 5
	case "==", "!=":
		return 6
	case "<", "<=", ">", ">=":
		return 7
	case "<<", ">>":
		return 8
	case "+", "-":
		return 9
	case "*", "/", "%":
		return 10
	}
	return 0
}

func (p *parser) expr() expr { return p.tighterThan(0) }

// simpleExpr leaves || to the composite that may follow a declaration.
func (p *parser) simpleExpr() expr { return p.tighterThan(precedence("||")) }

func (p *parser) tighterThan(level int) expr {
	first := p.operand()
	var rest []unary
	for precedence(p.token.text) > level {
		operator := p.next()
		rest = append(rest, unary{operator, p.tighterThan(precedence(operator.text))})
	}
	if rest == nil {
		return first
	}
	return &chain{first, rest}
}

func (p *parser) operand() expr {
	p.descend()
	defer p.ascend()
	switch t := p.token; {
	case t.kind == number || t.text == "-" && p.peek().kind == number:
		return p.number()
	case t.kind == lower || t.kind == upper:
		return p.next()
	case p.accept("+") || p.accept("-") || p.accept("!"):
		return &unary{t, p.operand()}
	case p.accept("#"):
		return &quote{t, p.labels()}
	case p.accept("'"):
		if p.token.kind == upper && !p.atSet() || p.token.kind == lower {
			first := element{at: p.token.at, word: p.next().text}
			return &quote{t, p.continued(first)}
		}
		return &quote{t, p.labels()}
	case p.accept("@"):
		p.expect("(")
		from := p.labels()
		p.expect(",")
		e := &pick{from, p.expr()}
		p.expect(")")
		return e
	case !p.accept("("):
		p.unexpected("an expression")
	}
	e := p.expr()
	p.expect(")")
	return e
}

func (p *parser) number() value {
	sign := ""
	if p.accept("-") {
		sign = "-"
	}
	t := p.next()
	n, err := strconv.ParseInt(sign+t.text, 10, 32)
	if err != nil {
		p.fail(t.at, "FSP's integers have 32 bits; a larger argument is spelt '%s", escape(valueEscape, sign+t.text))
	}
	return value{n: int32(n)}
}
