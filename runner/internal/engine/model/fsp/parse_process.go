package fsp

import "slices"

// The grammar of processes:
//
//	definition = {modifier} (primitive | composite) [("\" | "@") set] "."
//	primitive  = Name [parameters] "=" body {"," Name [indices] "=" body} ["+" set] ["/" relabeling]
//	body       = "(" prefix {"|" prefix} ")" | "if" expr "then" body ["else" body]
//	           | {call ";"} Name {"[" expr "]"}
//	prefix     = ["when" expr] labels "->" {labels "->"} body
//	composite  = "||" Name [parameters] "=" term [("<<" | ">>") set]
//	term       = "if" expr "then" term ["else" term] | "forall" indices term
//	           | [labels "::"] [labels ":"] (call | "(" term {"||" term} ")") ["/" relabeling]
//	relabeling = "{" relabel {"," relabel} "}"
//	relabel    = labels "/" labels | "forall" indices relabeling

func (p *parser) definition() {
	d := &definition{}
	p.operator = token{}
	for modified := true; modified; {
		switch {
		case p.accept("property"):
			d.property = true
		case p.acceptOperator("minimal"):
			d.minimal = true
		case p.acceptOperator("deterministic"):
			d.deterministic = true
		case p.accept("compose"):
			d.composed = true
		default:
			modified = false
		}
	}
	if p.acceptOperator("||") {
		p.composite(d)
	} else {
		p.primitive(d)
	}
	d.hiding = p.selection(`\`, "@")
	switch {
	case p.accept("."):
	case d.term == nil && d.extension == nil && d.relabeling == nil && d.hiding == nil:
		p.unexpected(`"," or the final "."`)
	default:
		p.unexpected(`the final "."`)
	}
	d.operator = p.operator
	p.spec.definitions = append(p.spec.definitions, d)
}

func (p *parser) acceptOperator(text string) bool {
	if p.token.text == text && p.operator.text == "" {
		p.operator = p.token
	}
	return p.accept(text)
}

func (p *parser) selection(plain, inverted string) *selection {
	operator := p.token.text
	if !p.acceptOperator(plain) && !p.acceptOperator(inverted) {
		return nil
	}
	return &selection{p.set(), operator == inverted}
}

// heading reads a definition up to its "=".
func (p *parser) heading(d *definition, kind string, declared map[string]*definition) {
	d.name = newName(p, kind, declared)
	declared[d.name.text] = d
	d.parameters = p.parameters()
	if p.token.text == "[" {
		p.fail(p.token.at, "a process cannot have indices, but its local processes can: %[1]s = %[1]s[0], %[1]s[i:0..1] = ...", d.name.text)
	}
	p.expect("=")
}

func (p *parser) parameters() (all []parameter) {
	if !p.accept("(") {
		return nil
	}
	seen := map[string]bool{}
	p.list(",", ")", func() {
		name := newName(p, "parameter", seen)
		p.expect("=")
		seen[name.text] = true
		all = append(all, parameter{name.text, p.eval.value(p.expr(), nil)})
	})
	return all
}

func (p *parser) primitive(d *definition) {
	p.heading(d, "process", p.spec.processes)
	d.locals = []local{{name: d.name, body: p.body()}}
	for p.accept(",") {
		l := local{name: p.name("a state")}
		if p.accept(".") || p.token.text == "[" {
			l.indices = p.labels()
		}
		p.expect("=")
		l.body = p.body()
		d.locals = append(d.locals, l)
	}
	if p.accept("+") {
		d.extension = p.set()
	}
	if p.acceptOperator("/") {
		d.relabeling = p.relabeling()
	}
}

// atKeyword reports whether the token is this keyword, and no event of the same name.
func (p *parser) atKeyword(word string) bool {
	if p.token.text != word {
		return false
	}
	next := p.peek().text
	return next != "->" && next != "." && next != "[" && next != ":" && next != "::"
}

func (p *parser) body() body {
	p.descend()
	defer p.ascend()
	switch {
	case p.accept("("):
		start := len(p.prefixes)
		p.list("|", ")", func() {
			pre := p.prefix()
			p.prefixes = append(p.prefixes, pre)
		})
		c := &choice{slices.Clone(p.prefixes[start:])}
		p.prefixes = p.prefixes[:start]
		return c
	case p.token.text == "if":
		stop := token{"STOP", p.next().at, upper}
		b := &branch{at: stop.at, condition: p.expr(), otherwise: &jump{name: stop}}
		p.expect("then")
		b.then = p.body()
		if p.accept("else") {
			b.otherwise = p.body()
		}
		return b
	}
	j := &jump{name: p.name("a state")}
	for p.token.text == ";" || p.token.text == "(" {
		j.sequence = append(j.sequence, call{j.name, p.arguments()})
		if !p.acceptOperator(";") {
			p.unexpected(`";", as a process with arguments must be part of a sequence`)
		}
		j.name = p.name("a state")
	}
	for p.accept("[") {
		j.indices = append(j.indices, p.expr())
		p.expect("]")
	}
	return j
}

func (p *parser) arguments() (arguments []expr) {
	if p.accept("(") {
		p.list(",", ")", func() { arguments = append(arguments, p.expr()) })
	}
	return arguments
}

func (p *parser) prefix() (pre prefix) {
	if p.atKeyword("when") {
		p.next()
		pre.guard = p.expr()
	}
	for pre.steps == nil || p.atLabels() || p.token.kind == upper && p.peek().text == "->" {
		first := p.token
		pre.steps = append(pre.steps, p.labels())
		if p.token.text == "(" {
			p.fail(p.token.at, "an event's arguments are spelt as indexes, as in abort[5000]['true]")
		}
		if end := p.token.text; len(pre.steps) > 1 && (end == "|" || end == ")") {
			p.fail(first.at, "expected a state, whose name starts with a capital, found %s", first)
		}
		p.expect("->")
	}
	pre.then = p.body()
	return pre
}

func (p *parser) composite(d *definition) {
	p.heading(d, "composite", p.spec.composites)
	d.term = p.term()
	d.priority = p.selection("<<", ">>")
}

func (p *parser) term() *term {
	p.descend()
	defer p.ascend()
	t := &term{at: p.token.at}
	if p.atKeyword("if") {
		p.next()
		t.condition = p.expr()
		p.expect("then")
		t.then = p.term()
		if p.accept("else") {
			t.otherwise = p.term()
		}
		return t
	}
	if t.forall = p.forall(); t.forall != nil {
		t.then = p.term()
		return t
	}
	if t.labelling = p.qualifier(); t.labelling != nil && p.accept("::") {
		t.sharing, t.labelling = t.labelling, p.qualifier()
	}
	if t.labelling != nil {
		p.expect(":")
	}
	if !p.accept("(") {
		t.call = &call{p.name("a process"), p.arguments()}
		p.spec.called[t.call.name.text] = true
	} else if !p.accept(")") {
		p.list("||", ")", func() { t.members = append(t.members, p.term()) })
	}
	if p.accept("/") {
		t.relabeling = p.relabeling()
	}
	return t
}

// qualifier reads the labels before ":" or "::", if there are any.
func (p *parser) qualifier() labels {
	if p.atLabels() || p.token.kind == upper && (p.peek().text == ":" || p.peek().text == "::") {
		return p.labels()
	}
	return nil
}

func (p *parser) forall() labels {
	if p.token.text != "forall" || p.peek().text != "[" {
		return nil
	}
	p.next()
	return p.indices()
}

func (p *parser) relabeling() (all []relabel) {
	p.descend()
	defer p.ascend()
	p.expect("{")
	p.list(",", "}", func() {
		r := relabel{forall: p.forall()}
		if r.forall != nil {
			r.each = p.relabeling()
		} else {
			r.to = p.labels()
			p.expect("/")
			r.from = p.labels()
		}
		all = append(all, r)
	})
	return all
}
