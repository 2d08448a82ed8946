package assumptions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/assumptions/internal/blackbox"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
	"github.com/proviso-go/proviso/vm/object"
)

// A GeneralInterface is that of a real object, whatever the arguments of its calls. It refuses only what is
// illegal with any arguments, and its labels have the outcomes that matter.
type GeneralInterface struct {
	Interface
	// Depends names the events that it allows in some state where they are legal only for some arguments.
	Depends []string
	// Runs is the number of random runs that have failed to refute it.
	Runs int
}

// fewStates is where an automaton over samples is taken to be counting. Most are far smaller.
const fewStates = 24

// learnSampled learns from an adapter that lists samples.
func (s *objectLearning) learnSampled(ctx context.Context) (*ObjectInterface, error) {
	g := s.generaliser(s.Bound, fewStates)
	found := &ObjectInterface{Unproved: errors.New("its methods may be given any arguments")}
	err := s.generalise(ctx, g, found)
	if err != nil {
		return nil, err
	}
	found.Interface, found.Tested, found.Calls = found.General.Interface, g.Reached, g.Calls
	return found, nil
}

// addGeneral finds out how much of an interface is true only of the adapter's arguments, or of the constructor's data.
func (s *objectLearning) addGeneral(ctx context.Context, first *object.Object, found *ObjectInterface) error {
	if varies, err := s.varies(ctx, first, found.Automaton); !varies || err != nil {
		return err
	}
	bound := s.Bound
	bound.ExtraStates = min(bound.ExtraStates, 1)
	var err error
	if door := first.Door(); door != "" {
		err = vm.Limit("it has a " + door + ", through which random arguments could do harm")
	} else if s.Fatal != "" {
		err = vm.Limit(s.Fatal)
	} else {
		if s.Calling != nil {
			s.log.Calling = func(after int, event string) { s.Calling(after, cmp.Or(event, object.Bypassed)) }
		}
		err = s.generalise(ctx, s.generaliser(bound, max(fewStates, 2*found.Automaton.States())), found)
	}
	if err != nil && ctx.Err() == nil { // the interface for the adapter's own calls stands
		found.Notes = append(found.Notes, fmt.Sprintf("other arguments could not be tried, so monitors and wrappers will refuse nothing: %v", err))
		found.General = new(GeneralInterface)
		return found.General.explain(ctx, automata.Assumption(automata.Stop(s.events)), nil)
	}
	if err != nil || !slices.Equal(found.General.Automaton.Alphabet(), s.events) {
		return err
	}
	_, differ, err := lts.Distinguish(ctx, found.Automaton, found.General.Automaton, 0)
	if !differ {
		found.General = nil
	}
	return err
}

// varies reports whether an interface refuses anything, and may not if the calls had other arguments or results.
func (s *objectLearning) varies(ctx context.Context, first *object.Object, a *lts.LTS) (varies bool, err error) {
	if a.Transitions() == a.States()*len(s.events) {
		return false, nil
	}
	for event := range s.events {
		if first.TakesArguments(event) || first.Outcomes(event)[0] == object.True && automata.Moves(a, int32(event)) {
			return true, nil
		}
	}
	l := &blackbox.Learner{CallLog: s.log, Fresh: s.fresh}
	err = s.log.Supervise(ctx, s.Search.StepTimeout, func() (err error) {
		varies, err = l.RefusesAnswer(ctx, a, s.Answers)
		return err
	})
	return varies, err
}

func (s *objectLearning) generaliser(bound Bound, states int) *blackbox.Generaliser {
	if s.MaxInterface > 0 {
		states = min(states, s.MaxInterface)
	}
	g := &blackbox.Generaliser{
		Learner: blackbox.Learner{CallLog: s.log, ByTable: s.ByTable, Bound: bound, Time: s.TestTime, MaxStates: states},
		Answers: s.Answers, Runs: s.Refutations,
		New: func() (*object.Object, error) {
			o, err := s.another()
			if err == nil {
				o.Adapt()
			}
			return o, err
		},
	}
	s.tellRounds(&g.Learner)
	return g
}

// generalise fills in General and Notes.
func (s *objectLearning) generalise(ctx context.Context, g *blackbox.Generaliser, found *ObjectInterface) error {
	var general *blackbox.General
	if err := s.log.Supervise(ctx, s.Search.StepTimeout, func() (err error) {
		general, err = g.Generalise(ctx)
		return err
	}); err != nil {
		return err
	}
	found.General, found.Notes = &GeneralInterface{Depends: general.Depends, Runs: general.Runs}, general.Notes
	found.General.Queries = g.Queries
	return found.General.explain(ctx, general.Automaton, g.Refusal)
}

// explain gives the interface an automaton and its rules. Each prevents the violation that refusal has for its trace.
func (g *GeneralInterface) explain(ctx context.Context, a *lts.LTS, refusal func(labels []string) *vm.Violation) error {
	worded, err := withRules(ctx, a, true)
	if err != nil {
		return err
	}
	g.Automaton, g.Performable, g.Rules = a, a, worded.Rules
	for i, rule := range g.Rules.List {
		labels := rule.Violation.Labels()
		v := *refusal(labels)
		labels[len(labels)-1], _ = object.Split(labels[len(labels)-1]) // a call that is refused has no outcome
		for _, label := range slices.Insert(labels, 0, "") {           // the start
			v.Trace = append(v.Trace, vm.Record{Label: label})
		}
		g.Rules.List[i].Violation = &v
	}
	return nil
}
