package vm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/proviso-go/proviso/vm/internal/store"
)

// An Unfolding gives the local state space of each part of a network, on the fly. Its parts are
// the components, the properties and then the monitors. States are numbered from 0 for each
// part. It is safe for concurrent use.
type Unfolding struct {
	mu sync.Mutex
	*factory
	deadlock bool
	stop     atomic.Bool
	repeats  repeater
	steppers []stepper
	states   []store.Interner
	monitors []monitorPart
}

// A monitorPart is the state space of a monitor.
type monitorPart struct {
	actions []int
	states  []int // the monitor's own numbers
	ids     map[int]int
}

// A Local is what a part can do from one of its states, if all others let it.
type Local struct {
	Moves []Move
	// Broken says that an invariant of the part fails. There are no moves then.
	Broken bool
	Rests  bool
	// Holds has the value of each of [Unfolding.Propositions]. It is nil at the start, and
	// in a state that is Broken.
	Holds []bool
}

// A Move is an index into [Unfolding.Syncs], or [None] for the start, and the state that it
// leads to, or None for a violation.
type Move struct{ Sync, To int }

// Unfold builds an instance of a model, and calls work with its [Unfolding]. Of the options
// it uses the monitors, the filters, Deadlock and StepTimeout. Model code that does not
// return ends it with a [Limit], and leaves the work behind.
func Unfold(ctx context.Context, model Model, opts Options, work func(*Unfolding) error) error {
	return unfold(ctx, model, opts, false, func(u *Unfolding) error {
		if err := work(u); err != nil || u.first.net.Trusted {
			return err
		}
		return u.checkByWalks()
	})
}

func unfold(ctx context.Context, model Model, opts Options, clocks bool, work func(*Unfolding) error) error {
	listeners, err := newListenerSet(opts.Listeners)
	if err != nil {
		return err
	}
	if listeners.guide != nil {
		return errors.New("a script orders the events of the whole system, so its parts cannot be explored one by one")
	}
	u := &Unfolding{factory: newFactory(model, listeners, opts), deadlock: opts.Deadlock}
	u.clocks = clocks
	defer context.AfterFunc(ctx, func() { u.stop.Store(true) })()
	err = u.watchdog.run(ctx, func() error {
		if err := u.prepare(); err != nil {
			return err
		}
		defer u.reset()
		return work(u)
	}, func() {})
	if errors.Is(err, errStopped) {
		return Stopped(ctx)
	}
	return err
}

func (u *Unfolding) prepare() error {
	in, err := u.build()
	if err != nil {
		return err
	}
	if what := in.net.WholeOnly(); what != "" {
		return fmt.Errorf("the model has %s, and so cannot be explored part by part; use check, without compose.strategy", what)
	}
	if in.net.AtEnd != nil {
		return errors.New("the model has a test of how its paths end, which needs a search of the whole system")
	}
	repeats := &u.repeats
	repeats.began = time.Now()
	if in.net.Trusted {
		repeats = nil
	}
	for i := range in.parts {
		u.steppers = append(u.steppers, newStepper(in, i, &u.stop, repeats))
	}
	u.states, u.monitors = make([]store.Interner, len(in.parts)), make([]monitorPart, len(u.listeners.monitors))
	for i := range u.monitors {
		u.monitors[i].states, u.monitors[i].ids = []int{0}, map[int]int{0: 0}
	}
	for _, a := range u.wiring.actions {
		for _, m := range a.monitors {
			u.monitors[m].actions = append(u.monitors[m].actions, a.index)
		}
	}
	return nil
}

// Network returns the instance, whose components must not be run.
func (u *Unfolding) Network() *Network { return u.first.net }

// Names returns the name of each part.
func (u *Unfolding) Names() []string {
	var names []string
	for _, c := range u.first.parts {
		names = append(names, c.Name())
	}
	for i, m := range u.listeners.monitors {
		if named, ok := m.(fmt.Stringer); ok {
			names = append(names, named.String())
		} else {
			names = append(names, fmt.Sprint("monitor ", i+1))
		}
	}
	return names
}

// Syncs returns the network's [Network.Vectors], then the steps of its Priorities, and
// then one for each label that only monitors have. Monitors are parties to all that they
// hear. The Label of a Party means nothing here.
func (u *Unfolding) Syncs() []Sync {
	syncs := slices.Concat(u.first.net.Vectors(), slices.Concat(u.first.net.Priorities...))
	for _, a := range u.wiring.actions {
		if a.index == len(syncs) {
			syncs = append(syncs, Sync{Label: a.label})
		}
		for _, m := range a.monitors {
			if !u.wiring.absent.has(a.index) {
				s := &syncs[a.index]
				s.Parties = append(slices.Clip(s.Parties), Party{Part: len(u.steppers) + m})
			}
		}
	}
	return syncs
}

// Propositions returns the names of a part's propositions, sorted.
func (u *Unfolding) Propositions(part int) []string {
	if l := u.first.net.Labellings[part]; l != nil {
		return slices.Clone(l.Propositions)
	}
	return nil
}

// Local returns what a part can do from a state. From [None], that is its ways to start.
func (u *Unfolding) Local(part, state int) (Local, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if part >= len(u.steppers) {
		return u.monitorLocal(part-len(u.steppers), state), nil
	}
	s := &u.steppers[part]
	if state == None {
		moves, err := u.follow(nil, part, u.first.built[part], starting)
		return Local{Moves: moves}, err
	}
	from := u.states[part].Text(uint32(state))
	if fault, err := u.enter(s, from); fault != nil || err != nil {
		return Local{Broken: true}, err
	}
	property := part >= u.wiring.components
	local := Local{Rests: property || s.Rests(), Holds: slices.Clone(u.first.net.holds(part))}
	enabled := slices.Clone(s.enabled)
	for _, label := range enabled {
		var err error
		if local.Moves, err = u.follow(local.Moves, part, from, label); err != nil {
			return Local{}, err
		}
	}
	if property {
		for label, action := range u.wiring.actionOf[part] {
			if _, ok := slices.BinarySearch(enabled, label); !ok {
				local.Moves = append(local.Moves, Move{action, None})
			}
		}
	}
	return local, nil
}

// enter loads and inspects a state.
func (u *Unfolding) enter(s *stepper, state []byte) (*Violation, error) {
	if s.due(inspecting) {
		if err := s.repeat(state, inspecting); err != nil {
			return nil, err
		}
	}
	s.data.Load(state)
	fault, err := s.inspect()
	if err == nil && s.repeats != nil {
		err = s.unchanged(state)
	}
	return fault, err
}

// follow appends the moves by one label, from a state that has been inspected.
func (u *Unfolding) follow(moves []Move, part int, from []byte, label int) ([]Move, error) {
	s, action := &u.steppers[part], starting
	if label != starting {
		action = u.wiring.actionOf[part][label]
	}
	u.first.step.action = action
	s.data.Load(from)
	if err := s.explore(s.data, from, label, &s.got); errors.Is(err, errStopped) {
		return nil, err
	} else if err != nil { // the whole may never come here; if it does, the replay meets the error
		return append(moves, Move{action, None}), nil
	}
	if err := s.recheck(from, label); err != nil {
		return nil, err
	}
	for i := range s.got.ends {
		moves = append(moves, Move{action, int(u.states[part].ID(s.got.state(i)))})
	}
	if s.got.faults != nil {
		moves = append(moves, Move{action, None})
	}
	return moves, nil
}

// recheck tests that the label which has just been explored always ends alike.
func (s *stepper) recheck(from []byte, label int) error {
	if err := s.reorder(from, label); err != nil || !s.due(label) {
		return err
	}
	return s.repeat(from, label)
}

func (u *Unfolding) monitorLocal(monitor, state int) Local {
	if state == None {
		return Local{Moves: []Move{{None, 0}}}
	}
	h, local := &u.monitors[monitor], Local{Rests: true}
	for _, action := range h.actions {
		switch r := u.listeners.askMonitor(monitor, h.states[state], u.wiring.actions[action].label); {
		case r.pruned, u.wiring.absent.has(action):
		case r.fault != nil:
			local.Moves = append(local.Moves, Move{action, None})
		default:
			id, ok := h.ids[r.next]
			if !ok {
				id = len(h.states)
				h.ids[r.next] = len(h.states)
				h.states = append(h.states, r.next)
			}
			local.Moves = append(local.Moves, Move{action, id})
		}
	}
	return local
}

// Check tests the network's invariants, with some of its components and properties in
// the given states. It also returns the parts that the test may have read. Unless those
// are among the given ones, the answer means nothing.
func (u *Unfolding) Check(parts, states []int) (holds bool, read []int, err error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for i, part := range parts {
		u.steppers[part].data.Load(u.states[part].Text(uint32(states[i])))
	}
	net := u.first.net
	fault, err := u.first.ask(net.Check)
	for i := 0; i < len(parts) && err == nil && !net.Trusted; i++ {
		err = u.steppers[parts[i]].unchanged(u.states[parts[i]].Text(uint32(states[i])))
	}
	if net.Reads != nil {
		return fault == nil, slices.Clone(net.Reads()), err
	}
	for part := range u.steppers {
		read = append(read, part)
	}
	return fault == nil, read, err
}
