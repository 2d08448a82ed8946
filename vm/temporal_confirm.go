package vm

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/vm/internal/store"
	"github.com/proviso-go/proviso/vm/ltl"
)

// A moment is what a replay sees after a step.
type moment struct {
	ltl.Position
	enabled []string
	state   []byte // only where a loop begins and ends
}

// confirmTemporal replays a formula's violation, and judges the run without the automaton. The
// states are those of the finding's path.
func (s *search) confirmTemporal(states []pathState, f finding) (*Violation, error) {
	c, v := s.space.claim, *f.Violation
	if f.lasso != nil {
		var err error
		if states, err = s.retraceLasso(states, f.lasso); err != nil {
			return nil, err
		}
		states, v.Loop = tighten(states, f.lasso.loop)
	}
	var run []moment
	last := len(states) - 2
	r, _, err := s.replay(states, f, func(r *Run) error {
		m, err := c.observe(r, v.Loop > 0 && (len(run) == last-v.Loop || len(run) == last))
		run = append(run, m)
		return err
	})
	if err != nil {
		return nil, err
	}
	if whyNot := c.judge(r, run, &v); whyNot != "" {
		return nil, fmt.Errorf("%w (the search saw %v, but %s)", errNotReproduced, f.Violation, whyNot)
	}
	if v.Loop > 0 && c.property.Choice {
		v.Starved = starved(r, func(part int) bool { return f.lasso.busy.has(part) })
	}
	return &v, nil
}

// judge completes a violation that has its Loop, or says why the run is none. It takes no account
// of fair choice, which is not a matter of one run.
func (c *claim) judge(r *Run, run []moment, v *Violation) (whyNot string) {
	last := len(run) - 1
	var positions []ltl.Position
	for i, m := range run {
		if i > 0 || c.property.Initial || last == 0 {
			positions = append(positions, m.Position)
		}
	}
	loop := run[len(run)-v.Loop:]
	switch {
	case !bytes.Equal(run[last-v.Loop].state, run[last].state):
		return "the loop does not return to the state in which it begins"
	case c.property.Formula.Holds(positions, v.Loop):
		return "the run satisfies the formula"
	case !isFair(loop, c.property.Fairness):
		return "the run is not fair"
	}
	v.Trace = slices.Clip(r.trace)
	if v.Loop == 0 {
		v.Ends = c.mayEnd(r) && !c.dooms(run)
	} else if !c.property.Choice {
		v.Untaken = untaken(loop, r.alphabet)
		v.Starved = starved(r, func(part int) bool {
			return slices.ContainsFunc(r.trace[len(r.trace)-v.Loop:], func(step Record) bool {
				return slices.ContainsFunc(step.Effects, func(e Effect) bool { return e.Component == r.in.parts[part].Name() })
			})
		})
	}
	return ""
}

// retraceLasso adds the states of a lasso to those before it.
func (s *search) retraceLasso(states []pathState, l *lasso) ([]pathState, error) {
	defer s.workers[0].track(ignoring)()
	for _, step := range l.path {
		out, err := s.successorsOf(states[len(states)-1].key, false, true)
		if err != nil {
			return nil, err
		}
		if step >= len(out.actions) {
			return nil, errNotReproduced
		}
		states = append(states, out.state(step, s.width))
	}
	for i, state := range states {
		states[i].key = store.Widen(state.key, len(state.key), s.width)
	}
	return states, nil
}

// tighten writes the same run with fewer steps. The automaton may need several rounds of a loop of
// the model, and may enter its own loop later than the model does.
func tighten(states []pathState, loop int) ([]pathState, int) {
	same := func(a, b pathState) bool { return a.label == b.label && a.idle == b.idle && slices.Equal(a.key, b.key) }
	round := states[len(states)-loop:]
	for period := 1; period < loop; period++ {
		if loop%period == 0 && slices.EqualFunc(round[period:], round[:loop-period], same) {
			states, loop = states[:len(states)-loop+period], period
		}
	}
	// The first two states are the origin and an initial one.
	for n := len(states); n-loop > 2 && same(states[n-1], states[n-1-loop]) && slices.Equal(states[n-2].key, states[n-2-loop].key); n-- {
		states = states[:n-1]
	}
	return states, loop
}

// observe describes the step that a run has just taken.
func (c *claim) observe(r *Run, withState bool) (m moment, err error) {
	if !r.settled {
		return m, errNotReproduced
	}
	if step := r.trace[len(r.trace)-1]; !step.Idle {
		m.Label = step.Label
	}
	for _, o := range r.options {
		if o.action != nil && r.receives(o) {
			m.enabled = append(m.enabled, o.label())
		}
	}
	for _, condition := range c.conditions {
		r.in.heartbeat++
		holds, err := condition.holds(r.in)
		r.in.heartbeat++
		if err != nil {
			return m, err
		} else if holds {
			m.True = append(m.True, condition.atom)
		}
	}
	if withState {
		m.state = r.flight.appendState(fmt.Append(nil, r.states))
		for _, part := range r.in.parts {
			if m.state, err = part.Data().Save(m.state); err != nil {
				return m, err
			}
		}
	}
	return m, nil
}

// receives reports whether the model is sure to take an option. One that is addressed to some states
// may turn out to be idle.
func (r *Run) receives(o option) bool { return o.offer == nil || o.offer.Receivers == nil }

// dooms reports whether a finite run violates the formula however it might go on.
func (c *claim) dooms(run []moment) bool {
	t, nodes, values := c.Tracker(), []int{0}, make([]bool, len(c.conditions))
	for i, m := range run {
		if i > 0 || c.property.Initial {
			var next []int
			for _, node := range nodes {
				for _, move := range t.Row(node, values).On(c.Class(m.Label)).Follow {
					next = append(next, move.Node)
				}
			}
			slices.Sort(next)
			nodes = slices.Compact(next)
		}
		for j, condition := range c.conditions {
			values[j] = slices.Contains(m.True, condition.atom)
		}
		if slices.ContainsFunc(nodes, func(node int) bool { return t.Row(node, values).Doomed }) {
			return true
		}
	}
	return false
}

// usage returns at how many moments of a loop each label is enabled, and those that it takes.
func usage(loop []moment) (enabled map[string]int, taken map[string]bool) {
	enabled, taken = map[string]int{}, map[string]bool{}
	for _, m := range loop {
		taken[m.Label] = true
		for _, label := range slices.Compact(slices.Sorted(slices.Values(m.enabled))) {
			enabled[label]++
		}
	}
	return enabled, taken
}

func isFair(loop []moment, f ltl.Fairness) bool {
	loop = slices.Clone(loop)
	for i := range loop {
		m := &loop[i]
		m.Label, m.enabled = cmp.Or(f.As[m.Label], m.Label), slices.Clone(m.enabled)
		for j, label := range m.enabled {
			m.enabled[j] = cmp.Or(f.As[label], label)
		}
	}
	enabled, taken := usage(loop)
	neglected := func(label string) bool { return label != Tau && enabled[label] > 0 && !taken[label] }
	return !slices.ContainsFunc(f.Strong, neglected) &&
		!slices.ContainsFunc(f.Weak, func(label string) bool { return neglected(label) && enabled[label] == len(loop) })
}

func untaken(loop []moment, alphabet []string) (labels []string) {
	enabled, taken := usage(loop)
	for _, label := range alphabet {
		if enabled[label] > 0 && !taken[label] {
			labels = append(labels, label)
		}
	}
	return labels
}

// starved names the components that neither step nor have come to rest.
func starved(r *Run, steps func(part int) bool) (names []string) {
	for part, c := range r.in.net.Components {
		if !steps(part) && !c.Rests() {
			names = append(names, c.Name())
		}
	}
	return names
}
