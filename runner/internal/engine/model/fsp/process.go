package fsp

import (
	"strings"

	"github.com/proviso-go/proviso/vm/lts"
)

// A builder makes the machine of a primitive process.
type builder struct {
	*compiler
	machine
	definition *definition
	// flat builds for [ParseAutomaton]: every local process is a state of its own, and the
	// labels of a set share what follows them.
	flat bool

	locals  map[string]int32 // by name, with a dot before each index
	defined map[string]bool  // the same without indices
	aliases map[int32]int32  // states that turned out to be others, or ERROR
	texts   []string         // of each label, as it was first written
	tasks   []task
	offered []instance // a buffer
	spliced map[*machine]splicing
}

// A task is a state that has yet to get its edges: some steps, and then a body.
type task struct {
	state int32
	steps []labels
	then  body
	scope *scope
}

// primitive compiles a process, whose parameters the scope binds.
func (c *compiler) primitive(d *definition, in *scope) *machine {
	b := &builder{compiler: c, definition: d}
	initial := b.build(in)
	m := &b.machine
	if d.relabeling != nil {
		c.rename(m, c.relabeling(d.name.at, d.relabeling, in))
	}
	if d.hiding != nil {
		c.rename(m, c.hiding(d.hiding, in))
	}
	m.sortEdges()
	if d.property {
		c.requireDeterminism(m)
	}
	m.keep(m.reachable(b.start(initial)))
	if d.property && initial >= 0 {
		c.complete(m)
	}
	return c.applyModifiers(d, m)
}

// build adds the states of all local processes, and returns the first, which may be ERROR.
func (b *builder) build(in *scope) int32 {
	b.locals, b.defined, b.aliases = map[string]int32{}, map[string]bool{}, map[int32]int32{}
	for _, l := range b.definition.locals {
		b.declare(l, in)
	}
	declared := b.tasks
	b.tasks = nil
	for _, t := range declared {
		for b.perform(t); len(b.tasks) > 0; {
			last := len(b.tasks) - 1
			t, b.tasks = b.tasks[last], b.tasks[:last]
			b.perform(t)
		}
	}
	if s := b.definition.extension; s != nil {
		for _, text := range b.members(s, in) {
			b.spend(s.at, 1)
			b.label(text)
		}
	}
	b.resolveAliases()
	return b.resolved(0)
}

// start returns a state to start in. For ERROR, that is one with a hidden edge to it.
func (b *builder) start(initial int32) int32 {
	if initial >= 0 {
		return initial
	}
	name := b.definition.name
	b.states = append(b.states, state{local: name.text, at: name.at, edges: []edge{{lts.Tau, initial, name.at}}})
	return int32(len(b.states) - 1)
}

func (b *builder) add(s state) int32 {
	b.spend(s.at, 1)
	if len(b.states)-len(b.aliases) >= b.limit {
		b.outgrow(s.at, "%s has more than %d states", b.definition.name.text, b.limit)
	}
	b.states = append(b.states, s)
	return int32(len(b.states) - 1)
}

func (b *builder) label(text string) int32 {
	n := b.number(nameOf(text))
	if b.flat && int(n) == len(b.texts) {
		b.texts = append(b.texts, text)
	}
	return n
}

func isTerminal(name string) bool { return name == "STOP" || name == "END" }

// indexed writes the name of a local process as the user would.
func indexed(local string) string {
	name, indices, ok := strings.Cut(local, dot)
	if !ok {
		return name
	}
	return name + "[" + strings.ReplaceAll(indices, dot, "][") + "]"
}

func (b *builder) declare(l local, in *scope) {
	b.defined[l.name.text] = true
	for _, one := range b.expand(l.indices, in) {
		name := l.name.text
		if l.indices != nil {
			name += dot + nameOf(one.text)
		}
		if isTerminal(name) || name == "ERROR" {
			b.fail(l.name.at, "%s is predefined", name)
		}
		if _, ok := b.locals[name]; ok {
			b.fail(l.name.at, "state %s is defined twice", indexed(name))
		}
		b.locals[name] = b.add(state{local: name, at: l.name.at})
		b.tasks = append(b.tasks, task{state: b.locals[name], then: l.body, scope: one.scope})
	}
}

// decide follows conditionals to a choice or a jump.
func (b *builder) decide(x body, in *scope) body {
	for {
		br, ok := x.(*branch)
		if !ok {
			return x
		}
		x = br.otherwise
		if b.holds(br.at, br.condition, in) {
			x = br.then
		}
	}
}

func (b *builder) perform(t task) {
	if len(t.steps) > 0 {
		b.offer(t)
		return
	}
	switch x := b.decide(t.then, t.scope).(type) {
	case *choice:
		b.states[t.state].edges = make([]edge, 0, len(x.prefixes))
		for _, pre := range x.prefixes {
			if pre.guard == nil || b.holds(pre.steps[0][0].at, pre.guard, t.scope) {
				b.offer(task{t.state, pre.steps, pre.then, t.scope})
			}
		}
	case *jump:
		if b.flat && x.indices == nil && isTerminal(x.name.text) {
			return
		}
		from := t.state
		for _, c := range x.sequence {
			from = b.splice(from, c, t.scope)
		}
		b.aliases[from] = b.destination(x, t.scope)
	}
}

// offer adds the edges of a task's first step.
func (b *builder) offer(t task) {
	at := t.steps[0][0].at
	to := int32(0)
	b.offered = b.expandInto(b.offered, t.steps[0], t.scope)
	for i, one := range b.offered {
		label := b.label(one.text)
		if i == 0 || !b.flat || one.scope != t.scope {
			to = b.follow(task{t.state, t.steps[1:], t.then, one.scope}, label, at)
		}
		b.states[t.state].edges = append(b.states[t.state].edges, edge{label, to, at})
	}
}

// follow returns the state for what is left of a prefix after a label.
func (b *builder) follow(rest task, label int32, at pos) int32 {
	if len(rest.steps) > 0 {
		at = rest.steps[0][0].at
	} else {
		rest.then = b.decide(rest.then, rest.scope)
		if j, ok := rest.then.(*jump); ok && j.sequence == nil {
			return b.destination(j, rest.scope)
		}
	}
	rest.state = b.add(state{local: b.states[rest.state].local, after: b.labels[label], at: at})
	b.tasks = append(b.tasks, rest)
	return rest.state
}

// destination returns the state of the local process that a jump ends in.
func (b *builder) destination(j *jump, in *scope) int32 {
	name := j.name.text
	for _, index := range j.indices {
		name = b.join(j.name.at, name, dot, nameOf(b.value(index, in).String()))
	}
	to, ok := b.locals[name]
	switch {
	case ok:
		return to
	case isTerminal(name):
		b.locals[name] = b.add(state{local: name, at: j.name.at, end: name == "END"})
		return b.locals[name]
	case name == "ERROR":
		return b.failure(fault{at: j.name.at})
	}
	f := fault{outOfRange, name, j.name.at}
	if !b.defined[j.name.text] || j.indices == nil {
		f.kind = undefined
		if b.flat {
			b.fail(f.at, "state %s%s", f.cause(), b.advice(j.name.text))
		}
	}
	b.notes.add(b.sources, f.at, func() string {
		if f.kind == undefined {
			return f.cause() + ", and is taken as ERROR" + b.advice(j.name.text)
		}
		return f.cause() + ", and is taken as ERROR"
	})
	return b.failure(f)
}

func (f fault) cause() string {
	if f.kind == outOfRange {
		return indexed(f.local) + " is out of range"
	}
	return indexed(f.local) + " is not defined"
}

// advice returns the end of the message about a name that is no local process.
func (b *builder) advice(name string) string {
	switch {
	case b.defined[name]:
		return "; it needs an index"
	case b.spec.processes[name] != nil:
		return "; only a sequence can name another process, as in " + name + ";END"
	}
	return hint(name, b.defined, "STOP", "END", "ERROR")
}
