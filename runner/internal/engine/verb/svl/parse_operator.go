package svl

import (
	"slices"
	"strings"

	"github.com/proviso-go/proviso/assumptions/compositional"
)

// behaviour reads an expression. The binary operators associate to the right, and a prefix operator
// reaches as far as it can. In a par, || ends a branch instead.
func (p *parser) behaviour(inPar bool) behaviour {
	p.depth++
	if p.depth > maxDepth {
		p.fail(p.token(), "operators are nested more than %d deep", maxDepth)
	}
	defer func() { p.depth-- }()
	left := p.primary()
	t := p.token()
	c := &composition{place: p.place(t)}
	switch {
	case p.accept("|||"):
	case p.accept("|["):
		c.gates = p.words("]|")
		p.expect("]|")
	case t.is("||") && !inPar && !p.listBefore(1, "->"):
		c.all = p.accept("||")
		p.bars = &t
	default:
		return left
	}
	c.branches = []*branch{{body: left}, {body: p.behaviour(inPar)}}
	c.findNeighbours()
	return c
}

// enclosed reads a behaviour that a parenthesis or a keyword must close.
func (p *parser) enclosed() behaviour {
	defer func(outer *token) { p.bars = outer }(p.bars)
	return p.behaviour(false)
}

var strategies = map[string]compositional.Strategy{
	"root": compositional.Whole, "leaf": compositional.Leaf, "node": compositional.Node, "smart": compositional.Smart,
}

func (p *parser) primary() behaviour {
	t := p.token()
	switch {
	case p.accept("("):
		b := p.enclosed()
		p.expect(")")
		return b
	case p.accept("generation"):
		return &generation{p.of()}
	case p.accept("par"), p.accept("gate", "par"):
		return p.par(t)
	case p.accept("refined"):
		return p.refinement(t)
	case t.is("root", "leaf", "node", "smart", "strong", "branching", "divbranching", "weak", "observational", "trace", "weaktrace", "reduction"):
		return p.reduction()
	}
	mode := byGate
	if t.is("gate", "total", "partial", "single", "multiple") {
		mode = matching(p.take().text)
	}
	switch replaces := t.is("single", "multiple"); {
	case p.accept("rename"):
		return p.relabelled(&relabelling{rules: p.renamings(mode)}, "rename")
	case replaces:
		p.unexpected(`"rename"`)
	case p.accept("hide"):
		r := &relabelling{hides: true, allBut: p.accept("all", "but")}
		r.rules = p.patterns(mode, "in")
		return p.relabelled(r, "hide")
	case p.token().is("user", "abstraction"):
		return p.abstraction(t, mode)
	case p.token() != t:
		p.unexpected("hide, rename or abstraction")
	}
	return p.operand()
}

func (p *parser) reduction() behaviour {
	r := &reduction{place: p.place(p.token()), strategy: compositional.Whole}
	var words []string
	for p.token().kind == name && strategies[p.token().text] != "" && (words == nil || slices.Equal(words, []string{"root"}) && p.token().is("leaf")) {
		r.strategy = strategies[p.token().text]
		words = append(words, p.token().text)
		p.take()
	}
	by, title := p.equivalence()
	p.expect("reduction")
	r.by = by
	r.title = strings.Join(append(words, title, "reduction"), " ")
	r.body = p.of()
	return r
}

// relabelled reads the rest of a hide or a rename.
func (p *parser) relabelled(r *relabelling, keyword string) behaviour {
	p.expect("in")
	outer := p.bars
	r.body = p.behaviour(false)
	if p.accept("end", keyword) {
		p.bars = outer
	}
	return r
}

func (p *parser) patterns(mode matching, end string) []*rule {
	rules := []*rule{}
	for _, w := range p.words(end) {
		rules = append(rules, newRule(w, mode))
	}
	return rules
}

func (p *parser) renamings(mode matching) (rules []*rule) {
	for more := true; more; more = p.continues(len(rules)) {
		r := newRule(p.word(), mode)
		p.expect("->")
		if t := p.token(); t.kind == quoted && t.text == "" { // it deletes what it matches
			p.take()
		} else {
			r.replaceBy(p.word())
		}
		rules = append(rules, r)
	}
	return rules
}

func (p *parser) abstraction(first token, mode matching) behaviour {
	a := &abstraction{place: p.place(first), user: p.accept("user"), byGate: mode == byGate}
	p.expect("abstraction")
	a.iface = p.enclosed()
	if p.accept("sync") {
		a.sync = p.patterns(mode, "of")
	}
	a.body = p.of()
	return a
}

func (p *parser) refinement(first token) behaviour {
	p.accept("user") // every interface is checked
	p.expect("abstraction")
	r := &refinement{place: p.place(first), names: p.words("")}
	r.body = p.of()
	p.refinements = append(p.refinements, r)
	return r
}

func (p *parser) par(first token) behaviour {
	defer func(outer *token) { p.bars = outer }(p.bars)
	c := &composition{place: p.place(first), all: p.accept("all", "in")}
	if !c.all && p.listBefore(0, "in") {
		c.gates = p.words("")
		p.expect("in")
	}
	for more := true; more; more = p.accept("||") {
		b := &branch{}
		if p.listBefore(0, "->") {
			b.gates = p.words("")
			p.expect("->")
		}
		p.bars = nil
		b.body = p.behaviour(true)
		if p.bars != nil {
			p.fail(*p.bars, "this || may end an operand of the par, or belong to the operator before it; say which with parentheses")
		}
		c.branches = append(c.branches, b)
	}
	p.expect("end", "par")
	if len(c.branches) < 2 {
		p.fail(first, "a par needs two operands or more, with || between them")
	}
	c.findNeighbours()
	return c
}

// findNeighbours resolves the names in the refinements of a composition's branches.
func (c *composition) findNeighbours() {
	for i, own := range c.branches {
		for b := own.body; b != nil; b = bodyOf(b) {
			if r, ok := b.(*refinement); ok {
				own.refined = true
				r.neighbours = c.named(r.names, i)
			}
		}
	}
	for i, own := range c.branches {
		for b := own.body; b != nil; b = bodyOf(b) {
			if r, ok := b.(*refinement); ok && slices.ContainsFunc(r.neighbours, func(n int) bool { return n > i && c.branches[n].refined }) {
				failAt(r.place, "a neighbour that is a refined abstraction itself must come earlier in the composition")
			}
		}
	}
}

// named returns the branches, other than one, that have these names.
func (c *composition) named(names []word, except int) (found []int) {
	for _, w := range names {
		var others []string
		before := len(found)
		for i, b := range c.branches {
			if name := nameOf(b.body); i != except && name != "" {
				others = append(others, name)
				if name == w.text {
					found = append(found, i)
				}
			}
		}
		if len(found) == before {
			failAt(w.place, "%s is no neighbour in the nearest composition, whose other operands are named [%s]", w.text, strings.Join(others, ", "))
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
