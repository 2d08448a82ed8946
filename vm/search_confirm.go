package vm

import (
	"errors"
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/vm/internal/store"
)

// This file confirms a counterexample by replaying it on a fresh instance. The search works on
// keys and cached moves, and a run only calls the components, so each checks the other.

var errNotReproduced = fmt.Errorf("hidden nondeterminism: a path of the search does not repeat on a fresh instance; %w", ErrUnrepeatable)

// A pathState is a state on a path, and the label of the step that led to it.
type pathState struct {
	key   []uint64
	label string
	idle  bool // the model did not take the label
}

// successorsOf expands one state with the first worker. Keys are never folded here.
func (s *search) successorsOf(key []uint64, origin, detailed bool) (*successors, error) {
	for e := s.workers[0]; ; {
		out := &successors{detailed: detailed}
		e.forget()
		if err := e.expand(store.Widen(key, len(key), s.width), origin, out); err != nil {
			return nil, err
		}
		if !s.overflowed() {
			return out, nil
		}
		s.width = s.space.layout.Width()
	}
}

// retrace finds the model's states on a path again, from the origin on.
func (s *search) retrace(path []int) ([]pathState, error) {
	defer s.workers[0].track(following)()
	states := []pathState{{key: s.origin()}}
	for i, ordinal := range path {
		out, err := s.successorsOf(states[i].key, i == 0, s.numbered() || ordinal < 0)
		if err != nil {
			return nil, err
		}
		if ordinal < 0 {
			ordinal = out.ordinal(ordinal, len(s.wiring.actions))
		}
		if ordinal >= out.ends[0] {
			return nil, errNotReproduced
		}
		key := out.keys[ordinal*s.width:][:s.width]
		if out, err = s.successorsOf(states[i].key, i == 0, true); err != nil {
			return nil, err
		}
		at := out.find(key, s.width)
		if at < 0 {
			return nil, errNotReproduced
		}
		states = append(states, out.state(at, s.width))
	}
	if t := s.workers[0].tracker; t != nil {
		for _, state := range states {
			t.strip(state.key)
		}
	}
	if s.workers[0].symmetry != nil {
		return s.realise(states)
	}
	return states, nil
}

func (o *successors) state(i, width int) pathState {
	return pathState{slices.Clone(o.keys[i*width:][:width]), o.actions[i].label, o.actions[i].index == idling}
}

// A decision is how a run takes one step: which option, with which choices.
type decision struct {
	option  int
	choices []int
}

// confirm returns the violation as a fresh instance shows it, with its trace.
func (s *search) confirm(f finding) (*Violation, error) {
	states, err := s.retrace(f.path)
	if err != nil {
		return nil, err
	}
	if s.workers[0].symmetry != nil {
		if f.fault, err = s.realFault(states[len(states)-1], len(states) == 1, f.fault); err != nil {
			return nil, err
		}
	}
	if s.space.claim != nil && f.same(s.space.claim.violation) {
		return s.confirmTemporal(states, f)
	}
	r, faults, err := s.replay(states, f, nil)
	if err != nil {
		return nil, err
	}
	if c := s.space.claim; c != nil && f.inState && !slices.ContainsFunc(faults, f.same) {
		_, err := c.observe(r, false) // a condition may have panicked
		if v, _ := asViolation(err); v != nil {
			traced := *v
			traced.Trace = slices.Clip(r.trace)
			faults = append(faults, &traced)
		}
	}
	if i := slices.IndexFunc(faults, f.same); i >= 0 {
		return faults[i], nil
	}
	return nil, fmt.Errorf("%w (the search saw %v)", errNotReproduced, f.Violation)
}

// replay takes a fresh instance through the states and into the fault, and returns the violations
// of the last step. If stepped is not nil, it is called after each step.
func (s *search) replay(states []pathState, f finding, stepped func(*Run) error) (*Run, []*Violation, error) {
	decisions, err := s.decisions(states, f)
	if err != nil {
		return nil, nil, err
	}
	in, err := s.build()
	if err != nil {
		return nil, nil, err
	}
	r := s.factory.run(in, s.opts.Deadlock)
	var faults []*Violation
	for i, d := range decisions {
		o := option{action: &r.start}
		if i > 0 {
			if d.option >= len(r.options) {
				return nil, nil, errNotReproduced
			}
			o = r.options[d.option]
		}
		if faults, err = r.advance(o, inTurn(d.choices)); err == nil && stepped != nil {
			err = stepped(r)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return r, faults, nil
}

// inTurn answers the choices of a step with the given values.
func inTurn(values []int) func(Choice) int {
	return func(c Choice) (taken int) {
		if len(values) > 0 {
			taken, values = min(values[0], c.Count-1), values[1:]
		}
		return taken
	}
}

// decisions finds the choices that lead from each state of a path to the next, and from the
// last into the finding.
func (s *search) decisions(states []pathState, f finding) ([]decision, error) {
	e := s.workers[0]
	r := s.factory.run(e.in, false)
	decisions := make([]decision, len(states))
	if f.inState {
		decisions = decisions[1:]
	}
	for i := range decisions {
		label, reached := f.label, func(faults []*Violation) bool {
			// A message can differ between runs, if it shows an address.
			return slices.ContainsFunc(faults, func(v *Violation) bool { return v.same(f.Violation) && v.Message == f.Message })
		}
		if i+1 < len(states) {
			label, reached = states[i+1].label, func(faults []*Violation) bool {
				return faults == nil && r.idled == states[i+1].idle && slices.Equal(e.pack(r, len(states[i+1].key)), states[i+1].key)
			}
		}
		d, err := e.decide(r, states[i].key, i == 0, label, reached)
		if errors.Is(err, errNotReproduced) && i+1 == len(states) {
			d, err = e.decide(r, states[i].key, i == 0, label, func(faults []*Violation) bool { return slices.ContainsFunc(faults, f.same) })
		}
		if err != nil {
			return nil, err
		}
		decisions[i] = d
	}
	return decisions, nil
}

// decide tries the steps that have a label, with all their choices, until one is
// the step that is wanted.
func (e *expander) decide(r *Run, from []uint64, origin bool, label string, wanted func([]*Violation) bool) (decision, error) {
	options := []option{{action: &e.start}}
	restore := func() { e.unpack(from, r) }
	if origin {
		restore = func() { e.in.reset(); clear(r.states) }
	} else {
		restore()
		if _, err := r.inspect(); err != nil {
			return decision{}, err
		}
		options = r.options
	}
	step := &e.in.step
	defer step.rewind()
	for i, o := range options {
		step.rewind()
		for more := o.label() == label; more; more = step.backtrack() {
			restore()
			faults, err := r.take(o, nil)
			if err != nil {
				return decision{}, err
			}
			if wanted(faults) {
				return decision{i, step.taken()}, nil
			}
		}
	}
	return decision{}, errNotReproduced
}

// unpack puts a run on the expander's own instance into a state.
func (e *expander) unpack(key []uint64, r *Run) {
	e.load(key)
	if e.office != nil {
		e.office.unpack(&r.flight)
	}
	for i := range r.states {
		r.states[i] = int(e.codec.Slots[e.extra+i])
	}
}

// pack returns the key of a run's state, or nil if no key of that width has it.
func (e *expander) pack(r *Run, width int) []uint64 {
	states := make([][]byte, len(e.parts))
	for i, c := range r.in.parts {
		var err error
		if states[i], err = c.Data().Save(nil); err != nil {
			return nil
		}
	}
	key := make([]uint64, width)
	key[0] = store.Origin
	for i, p := range e.parts {
		if p != nil {
			e.codec.Flip(key, p.slot, uint64(p.states.ID(states[i])))
			continue
		}
		e.codec.Unpack(key)
		e.inline.load()
		e.inline.data.Load(states[i])
		e.inline.collect(key)
		e.inline.data.Load(states[i]) // the run may share this memory
		e.codec.Overflow, e.inline.reshaped = e.codec.Overflow || e.inline.reshaped, false
	}
	if e.office != nil {
		e.office.pack(&r.flight, key)
	}
	for i, state := range r.states {
		e.codec.Flip(key, e.extra+i, uint64(state))
	}
	if e.codec.Overflow {
		e.codec.Overflow = false
		return nil
	}
	return key
}
