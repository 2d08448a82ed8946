package script

import (
	"slices"
	"sync"

	"github.com/proviso-go/proviso/vm"
)

// Constraints are a [vm.Monitor] that holds an event back unless the history of
// the path fits every rule for it. They may serve several searches, also at once.
//
// The rules form one nondeterministic automaton, and a state of the monitor is a
// set of its nodes. Only the sets that a search reaches are ever built.
type Constraints struct {
	filename string
	rules    []*rule
	nodes    []node
	unrolled int // how many items the nodes stand for

	mu      sync.Mutex
	states  numbering // sets of nodes, in rising order
	initial []int64   // the set of state 0
}

// A rule is a section of a constraint file. Its last item is the event that it guards, and those
// before are what the history must end in for that event to pass.
type rule struct {
	*section
	guarded     *item
	first, last int // its nodes; the history fits when the last is reached

	passed, held bool // it has let the guarded event pass, or held it back, at least once
}

// ParseConstraints reads a constraint file. An error begins with file:line:column.
func ParseConstraints(filename, text string, m Model) (*Constraints, error) {
	sections, err := parse(filename, text)
	if err != nil {
		return nil, err
	}
	c := &Constraints{filename: filename, states: newNumbering()}
	v := newVocabulary(m.Labels)
	for _, sec := range sections {
		for _, e := range events(sec.items) {
			if err := checkEvent(e, m, v); err != nil {
				return nil, err
			}
		}
		if err := c.addRule(sec); err != nil {
			return nil, err
		}
	}
	reached := make([]bool, len(c.nodes))
	for _, r := range c.rules {
		c.enter(r.first, reached)
	}
	c.initial = members(reached)
	return c, nil
}

// checkEvent resolves an event of a rule. A misspelt one would allow or forbid its
// event everywhere, so it is an error.
func checkEvent(e *event, m Model, v *vocabulary) error {
	v.resolve(e)
	for _, p := range e.patterns {
		switch {
		case p.receiver != nil:
			return e.errorf("a rule cannot name a receiver: the history holds only events")
		case p.idle():
			return e.errorf("a rule cannot name NONE: idle steps are not part of the history")
		case !m.known():
		case p.wild() && !slices.ContainsFunc(m.Labels, p.matches):
			return e.errorf("%s matches no event of the model", p.spell())
		case p.unknown && v.others(p.labels[0]) != "":
			return e.errorf("the model has no event %s%s", p.labels[0], v.others(p.labels[0]))
		case p.unknown && p.name.is("completion"):
			return e.errorf("a completion is part of the step that causes it, and not an event of the history")
		case p.unknown:
			return e.errorf("the model has no event %s; %s", p.labels[0], suggest(p.name.String(), "events", v.names))
		}
	}
	return nil
}

func (c *Constraints) addRule(sec *section) error {
	if len(sec.items) == 0 {
		return sec.errorf("this rule is empty; it must end in the event that it guards")
	}
	last := len(sec.items) - 1
	r := &rule{section: sec, guarded: sec.items[last], first: len(c.nodes)}
	if g := r.guarded; g.events == nil || g.gap || g.negated {
		return g.errorf("a rule must end in the event that it guards, or in an ANY, and not in *, ~ or REPEAT")
	}
	history, err := c.unroll(nil, sec.items[:last])
	if err != nil {
		return err
	}
	if len(history) == 0 || !history[0].isGap() {
		history = slices.Insert(history, 0, &item{gap: true}) // anything may come before
	}
	if err := c.compile(history); err != nil {
		return err
	}
	r.last = len(c.nodes)
	c.nodes = append(c.nodes, node{})
	c.rules = append(c.rules, r)
	return nil
}

// Advance returns [vm.ErrPrune] for an event that a rule holds back.
func (c *Constraints) Advance(state int, label string) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	set := c.initial
	if state != 0 {
		set = c.states.list(state)[1:]
	}
	pruned := false
	for _, r := range c.rules {
		if r.guarded.matches(label) {
			_, fits := slices.BinarySearch(set, int64(r.last))
			r.passed = r.passed || fits
			r.held = r.held || !fits
			pruned = pruned || !fits
		}
	}
	if pruned {
		return state, vm.ErrPrune
	}
	next := c.step(set, label)
	if slices.Equal(next, c.initial) {
		return 0, nil
	}
	// The size goes first, so that the empty set does not take the number 0.
	return c.states.number(slices.Insert(next, 0, int64(len(next)))), nil
}

// Warnings tells which rules have had nothing to decide, or have never let their
// event pass, in the searches and runs so far. Each begins with file:line.
func (c *Constraints) Warnings() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.rules) == 0 {
		return []string{place{file: c.filename, line: 1}.warning("the file has no rules")}
	}
	var warnings []string
	for _, r := range c.rules {
		name := "the rule outside all sections"
		if r.names != nil {
			name = "rule " + brief(texts(r.names))
		}
		var written []string
		for _, e := range r.guarded.events {
			written = append(written, e.text)
		}
		guarded := brief(written)
		switch {
		case len(steps(r.items)) == 1:
			warnings = append(warnings, r.warning("%s asks for nothing before %s, and so never holds it back", name, guarded))
		case !r.passed && !r.held:
			warnings = append(warnings, r.warning("%s matched nothing: %s never came up", name, guarded))
		case !r.passed:
			warnings = append(warnings, r.warning("%s held %s back every time", name, guarded))
		}
	}
	return warnings
}
