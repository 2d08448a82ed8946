package fsp

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// maxProcesses bounds the processes and composites that one target is made of, unless the limit
// on states is raised.
const maxProcesses = 100_000

// A compiler makes what one target needs.
type compiler struct {
	*evaluator
	notes    notes
	machines map[useKey]*machine
	open     map[useKey]bool // the uses that are being compiled
	depth    int             // of terms and uses
	nodes    int

	hasLoops   bool // of hidden steps, in a process that is minimal or deterministic
	keepsLoops bool
}

// A use is a definition with values for its parameters.
type use struct {
	useKey
	name  string // as it was called
	at    pos
	scope *scope
}

type useKey struct {
	*definition
	values string
}

// resolve finds what a call means. As in LTSA, a process hides a composite of its name.
func (c *compiler) resolve(x call, in *scope) use {
	name := x.name.text
	d := cmp.Or(c.spec.processes[name], c.spec.composites[name], c.spec.constraint(name))
	if d == nil {
		c.refuseUnchecked(x.name)
		c.fail(x.name.at, "process %s is not defined%s", name, hint(name, c.spec.processes, slices.Sorted(maps.Keys(c.spec.composites))...))
	}
	if x.arguments != nil && len(x.arguments) != len(d.parameters) {
		c.fail(x.name.at, "%s", d.arity(len(x.arguments)))
	}
	var values []value
	for _, argument := range x.arguments {
		values = append(values, c.value(argument, in))
	}
	return c.use(d, x.name.at, values)
}

// refuseUnchecked fails if a name is declared, but not as a process that can be built.
func (c *compiler) refuseUnchecked(name token) {
	if slices.ContainsFunc(c.spec.imports, func(t token) bool { return t.text == name.text }) {
		c.fail(name.at, "the target needs import %s as a process, which Proviso cannot build", name.text)
	}
	if declared := c.spec.propositionsByName[name.text]; declared != nil {
		c.fail(name.at, "%s %s is not a process; a formula can be composed as a constraint or an ltl_property, and checked with ltl=%[2]s", declared[0].keyword.text, name.text)
	}
}

// use binds the parameters to some values or, if there are none, to their initial ones.
func (c *compiler) use(d *definition, at pos, values []value) use {
	u := use{useKey: useKey{definition: d}, name: d.name.text, at: at}
	texts := make([]string, len(d.parameters))
	for i, p := range d.parameters {
		if values != nil {
			p.initial = values[i]
		}
		u.scope = &scope{p.name, p.initial, u.scope}
		texts[i] = nameOf(p.initial.String())
	}
	u.values = c.join(at, "(", strings.Join(texts, ","), ")")
	if values != nil {
		u.name += u.values
	}
	return u
}

// within compiles a use, and refuses one that is defined in terms of itself.
func (c *compiler) within(u use, compile func()) {
	if c.open[u.useKey] {
		c.fail(u.at, "%s is defined in terms of itself", u.name)
	}
	if len(c.open) == maxNesting {
		c.fail(u.at, "processes name each other more than %d deep", maxNesting)
	}
	c.open[u.useKey] = true
	compile()
	delete(c.open, u.useKey)
}

// machineOf returns the explicit form of a process or a composite.
func (c *compiler) machineOf(u use) *machine {
	m := c.machines[u.useKey]
	if m == nil {
		c.within(u, func() {
			switch {
			case u.formula != nil:
				m = c.watcher(u)
			case u.term == nil:
				m = c.primitive(u.definition, u.scope)
			default:
				m = c.explicit(u)
			}
		})
		c.machines[u.useKey] = m
	}
	return m
}

// nodeOf returns a fresh tree for a use.
func (c *compiler) nodeOf(u use) (n *node) {
	c.nodes++
	if most := max(maxProcesses, c.limit/itemsPerState); c.nodes > most {
		c.outgrow(u.at, "the target has more than %d processes", most)
	}
	if u.term == nil || u.minimal || u.deterministic || u.property {
		n = &node{name: u.name, at: u.at, machine: c.machineOf(u)}
		c.seal(n, n.machine.labels)
		return n
	}
	c.within(u, func() { n = c.composite(u) })
	return n
}

func (c *compiler) composite(u use) *node {
	n := &node{name: u.name, at: u.at, members: c.terms(nil, u.term, u.scope)}
	if u.priority == nil && u.hiding == nil && !u.composed {
		return n
	}
	c.seal(n, c.alphabetOf(n))
	if u.priority != nil {
		n.preferred = c.selected(u.priority, u.scope)
	}
	if u.hiding != nil {
		c.relabel(n, c.hiding(u.hiding, u.scope))
	}
	return n
}

// terms appends the operands that a term stands for.
func (c *compiler) terms(all []*node, t *term, in *scope) []*node {
	c.depth++
	if c.depth > 10*maxNesting {
		c.fail(t.at, "compositions nest more than %d deep", 10*maxNesting)
	}
	defer func() { c.depth-- }()
	c.spend(t.at, 1)
	switch {
	case t.forall != nil:
		for _, one := range c.expand(t.forall, in) {
			all = c.terms(all, t.then, one.scope)
		}
	case t.condition == nil:
		all = append(all, c.operands(t, in)...)
	case c.holds(t.at, t.condition, in):
		all = c.terms(all, t.then, in)
	case t.otherwise != nil:
		all = c.terms(all, t.otherwise, in)
	}
	return all
}

// operands makes a copy of a call or a list for each of its labels, as in {a,b}:P. It then
// applies sharing, as in {a,b}::P, and relabelling.
func (c *compiler) operands(t *term, in *scope) (copies []*node) {
	for _, one := range c.expand(t.labelling, in) {
		n := &node{at: t.at}
		if t.call != nil {
			n = c.nodeOf(c.resolve(*t.call, one.scope))
		}
		for _, member := range t.members {
			n.members = c.terms(n.members, member, one.scope)
		}
		if n.machine == nil && n.members == nil {
			continue
		}
		if t.labelling != nil {
			c.relabel(n, c.prefixing(t.at, nameOf(one.text)))
			c.qualify(n, nameOf(one.text)+":")
		}
		copies = append(copies, n)
	}
	if t.sharing != nil {
		c.share(copies, t.at, c.names(t.sharing, in))
	}
	if t.relabeling != nil {
		to := c.relabeling(t.at, t.relabeling, in)
		for _, n := range copies {
			c.relabel(n, to)
		}
	}
	return copies
}

func (c *compiler) share(nodes []*node, at pos, users []string) {
	if len(users) == 0 {
		return
	}
	shown := users
	if len(users) > 4 {
		shown = []string{users[0], "...", users[len(users)-1]}
	}
	for _, n := range nodes {
		c.relabel(n, c.prefixing(at, users...))
		c.qualify(n, "{"+strings.Join(shown, ",")+"}::")
	}
}
