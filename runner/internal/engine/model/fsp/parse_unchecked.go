package fsp

import "slices"

// unchecked reads a declaration that Proviso parses but does not check, such as a menu or a
// fluent, and reports whether one was next.
func (p *parser) unchecked() bool {
	var rest func()
	d := &proposition{}
	switch p.token.text {
	case "menu":
		rest = func() { p.expect("="); p.labels() }
	case "import":
		rest = func() { p.expect("="); p.filename() }
	case "animation":
		rest = p.animation
	case "fluent":
		rest = func() { p.fluent(d) }
	case "assert", "constraint", "ltl_property":
		rest = func() { p.assertion(d) }
	default:
		return false
	}
	keyword := p.next()
	name := p.name("the " + keyword.text)
	rest()
	s := p.spec
	if !slices.Contains([]string{"menu", "import", "animation"}, keyword.text) {
		d.keyword, d.name = keyword, name
		s.propositions = append(s.propositions, d)
		s.propositionsByName[name.text] = append(s.propositionsByName[name.text], d)
	}
	s.notes.add(p.sources, keyword.at, func() string { return keyword.text + " " + name.text + " is not checked" })
	switch keyword.text {
	case "import", "constraint", "ltl_property":
		if s.unbuilt == nil {
			s.unbuilt = &name
		}
		s.unchecked[name.text] = keyword
	case "assert", "fluent":
		if _, ok := s.unchecked[name.text]; !ok {
			s.unchecked[name.text] = keyword
		}
	}
	return true
}

func (p *parser) filename() {
	if p.token.kind != quoted {
		p.unexpected("a file's name in double quotes")
	}
	p.next()
}

func (p *parser) animation() {
	p.expect("=")
	p.filename()
	if p.accept("target") {
		p.name("a composite")
	}
	if p.token.text == "compose" && p.peek().text == "{" {
		p.next()
		p.next()
		p.list("||", "}", func() {
			p.name("an animation")
			if p.accept("/") {
				p.relabeling()
			}
		})
	}
	for p.accept("actions") || p.accept("controls") {
		p.relabeling()
	}
}

func (p *parser) fluent(d *proposition) {
	d.indices = p.indices()
	p.expect("=")
	p.expect("<")
	initiating := p.labels()
	p.expect(",")
	d.atoms = []atom{{events: initiating}, {events: p.labels()}}
	p.expect(">")
	if p.accept("initially") {
		p.simpleExpr()
	}
}

func (p *parser) assertion(d *proposition) {
	d.indices = p.indices()
	d.parameters = p.parameters()
	p.expect("=")
	p.formula(d, nil)
	if p.accept("+") {
		p.set()
	}
}

// formula reads linear temporal logic under some quantifiers, and adds its atoms to a declaration.
func (p *parser) formula(d *proposition, bound labels) {
	for p.temporalOperand(d, bound); p.connective(); {
		p.temporalOperand(d, bound)
	}
}

// connective reads a binary operator, unless it is the start of the next definition.
func (p *parser) connective() bool {
	switch p.token.text {
	case "||":
		if p.startsHeading(p.peek()) {
			return false
		}
	case "U", "W":
		if p.startsHeading(p.token) {
			return false
		}
	case "<":
		p.next()
		p.expect("->")
		return true
	case "&&", "->":
	default:
		return false
	}
	p.next()
	return true
}

// startsHeading reports whether a name is followed by "=", or by a parameter and "=".
func (p *parser) startsHeading(name token) bool {
	t := p.after(name)
	if t.text == "(" {
		t = p.after(p.after(t))
	}
	return name.kind == upper && t.text == "="
}

func (p *parser) temporalOperand(d *proposition, bound labels) {
	p.descend()
	defer p.ascend()
	switch t := p.token; {
	case t.text == "[" && p.peek().text == "]", t.text == "<" && p.peek().text == ">":
		p.next()
		p.next()
		p.temporalOperand(d, bound)
	case p.accept("!") || p.accept("X"):
		p.temporalOperand(d, bound)
	case p.accept("forall") || p.accept("exists"):
		for p.token.text == "[" && p.peek().text != "]" {
			bound = append(slices.Clip(bound), p.element(bracket))
		}
		p.temporalOperand(d, bound)
	case p.accept("rigid"):
		p.tighterThan(precedence("<<"))
	case p.accept("("):
		p.formula(d, bound)
		p.expect(")")
	case p.atLabels():
		d.atoms = append(d.atoms, atom{bound: bound, events: p.labels()})
	case t.kind == upper:
		a := atom{bound: bound}
		a.name = p.next()
		a.indices = p.indices()
		a.arguments = p.arguments()
		d.atoms = append(d.atoms, a)
	default:
		p.unexpected("a formula")
	}
}
