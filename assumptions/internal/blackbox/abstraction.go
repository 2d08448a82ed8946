package blackbox

import (
	"context"
	"math/big"
	"slices"

	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
	"github.com/proviso-go/proviso/vm/object"
)

// An abstraction is what a caller's events and outcomes tell of an object's state, without their arguments.
// It allows an event if any state that the object may be in does.
type abstraction struct {
	events   []string
	outcomes [][]object.Outcome // by event
	states   int
	edges    map[edge]set
	refusals map[[2]int]*vm.Violation // by state and event, if some sample that works elsewhere is illegal there
	depends  []bool                   // by event
}

type edge struct {
	from, event int
	object.Outcome
}

// A set of states has a bit for each, and is never changed. The nil set is empty.
type set = *big.Int

func only(state int) set { return new(big.Int).Lsh(big.NewInt(1), uint(state)) }

func union(a, b set) set {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	}
	return new(big.Int).Or(a, b)
}

func members(s set) (states []int) {
	for state := range s.BitLen() {
		if s.Bit(state) == 1 {
			states = append(states, state)
		}
	}
	return states
}

func newAbstraction(o *object.Object, states int) abstraction {
	a := abstraction{events: o.Events(), states: states, edges: map[edge]set{}, refusals: map[[2]int]*vm.Violation{}}
	for event := range a.events {
		a.outcomes, a.depends = append(a.outcomes, o.Outcomes(event)), append(a.depends, false)
	}
	return a
}

func (a *abstraction) all() set { return new(big.Int).Sub(only(a.states), only(0)) }

func (a *abstraction) add(from, event int, outcome object.Outcome, to set) {
	e := edge{from, event, outcome}
	a.edges[e] = union(a.edges[e], to)
}

// targets returns where the edges with an event and some outcomes lead from some states.
func (a *abstraction) targets(from set, event int, outcomes ...object.Outcome) (to set) {
	for _, state := range members(from) {
		for _, outcome := range outcomes {
			to = union(to, a.edges[edge{state, event, outcome}])
		}
	}
	return to
}

func (a *abstraction) allows(at set, event int) bool {
	return a.targets(at, event, a.outcomes[event]...) != nil
}

// after returns the states after an allowed call. No one tells kinds of error apart, so a failure may always have changed nothing.
func (a *abstraction) after(at set, event int, outcome object.Outcome) set {
	to := a.targets(at, event, outcome)
	if outcome == object.Failed {
		return union(at, to)
	}
	return to
}

// reachable returns some states, and all that can follow them.
func (a *abstraction) reachable(from set) set {
	for before := new(big.Int); before.Cmp(from) != 0; {
		before = from
		for event := range a.events {
			from = union(from, a.targets(from, event, a.outcomes[event]...))
		}
	}
	return from
}

// guess gives each call that is allowed a target for each way to succeed, since other data may bring
// that about. It returns the events that never succeed, which get edges from and to every state.
func (a *abstraction) guess() (unknown []string) {
	for event, name := range a.events {
		successes := slices.DeleteFunc(slices.Clone(a.outcomes[event]), func(o object.Outcome) bool { return o == object.Failed })
		isKnown := a.targets(a.all(), event, successes...) != nil
		if !isKnown {
			unknown = append(unknown, name)
		}
		for _, outcome := range successes {
			elsewhere := a.targets(a.all(), event, outcome)
			for state := range a.states {
				switch here := only(state); {
				case !isKnown:
					a.add(state, event, outcome, a.all())
				case !a.allows(here, event) || a.targets(here, event, outcome) != nil:
				case elsewhere != nil:
					a.add(state, event, outcome, elsewhere)
				default:
					a.add(state, event, outcome, a.all())
				}
			}
		}
	}
	return unknown
}

// repair allows a call that has been seen to be legal. It is taken to lead where it does later on, or else
// to change nothing. If that is wrong, another repair follows.
func (a *abstraction) repair(at set, event int, outcome object.Outcome) {
	later := a.reachable(at)
	for _, state := range members(at) {
		for _, o := range a.outcomes[event] {
			if to := a.targets(later, event, o); to != nil && o != object.Failed {
				a.add(state, event, o, to)
			} else if o != object.Failed || o == outcome {
				a.add(state, event, o, only(state))
			}
		}
	}
}

// mostSets bounds the states of the automaton, before it is minimised.
const mostSets = 1 << 14

// automaton returns the minimal one. It has a label for an outcome only if that matters.
func (a *abstraction) automaton(ctx context.Context) (*lts.LTS, error) {
	var labels []string
	for event, name := range a.events {
		for _, outcome := range a.outcomes[event] {
			labels = append(labels, outcome.Label(name))
		}
	}
	b, index := lts.NewBuilder(labels), automata.Index(labels)
	sets, numbers := []set{only(0)}, map[string]int32{"1": 0}
	for i := 0; i < len(sets); i++ {
		if len(sets) > mostSets {
			return nil, vm.Limit("the interface for any arguments is too intricate; learn it over fewer events")
		}
		var edges []lts.Edge
		for event, name := range a.events {
			if !a.allows(sets[i], event) {
				continue
			}
			a.depends[event] = a.depends[event] || a.refusal(sets[i], event) != nil
			for _, outcome := range a.outcomes[event] {
				to := a.after(sets[i], event, outcome)
				if _, ok := numbers[to.Text(16)]; !ok {
					numbers[to.Text(16)], sets = int32(len(sets)), append(sets, to)
				}
				edges = append(edges, lts.Edge{Label: index[outcome.Label(name)], To: numbers[to.Text(16)]})
			}
		}
		b.Add(edges...)
	}
	whole, err := lts.Minimise(ctx, b.LTS(), 0)
	if err != nil {
		return nil, err
	}
	return lts.Minimise(ctx, withoutIdleOutcomes(whole), 0)
}

// withoutIdleOutcomes drops the failures that change nothing, and makes one label of true and false where they lead alike.
func withoutIdleOutcomes(l *lts.LTS) *lts.LTS {
	var labels []string
	classes, become := automata.LabelClasses(l), make([][]int32, len(l.Alphabet()))
	for i, label := range l.Alphabet() {
		switch event, outcome := object.Split(label); {
		case outcome == object.Failed && !automata.Moves(l, int32(i)), outcome == object.False && classes[i] == classes[i-1]:
			continue
		case outcome == object.True && classes[i] == classes[i+1]:
			label = event
		}
		become[i], labels = []int32{int32(len(labels))}, append(labels, label)
	}
	return automata.Relabel(l, labels, become)
}

func (a *abstraction) refusal(at set, event int) *vm.Violation {
	for _, state := range members(at) {
		if v := a.refusals[[2]int{state, event}]; v != nil {
			return v
		}
	}
	return nil
}

// Refusal returns what has been seen to go wrong at the last of some labels, which the automaton refuses.
func (a *abstraction) Refusal(labels []string) *vm.Violation {
	at := only(0)
	for i, label := range labels {
		name, outcome := object.Split(label)
		event := slices.Index(a.events, name)
		if i == len(labels)-1 {
			return a.refusal(at, event)
		}
		if outcome == object.Succeeded {
			outcome = a.outcomes[event][0]
		}
		at = a.after(at, event, outcome)
	}
	return nil
}
