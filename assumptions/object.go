package assumptions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/assumptions/internal/blackbox"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
	"github.com/proviso-go/proviso/vm/object"
)

// An ObjectProblem asks for the interface of a real object, over its events.
type ObjectProblem struct {
	// New returns a fresh object.
	New func() (*object.Object, error)
	// Capture returns a model whose one component is an object like this one, or says
	// why no model could hold all of its state.
	Capture func(*object.Object) (vm.Model, error)
	// Search applies to that model. Beyond its limits, the object is tested. StepTimeout
	// applies to every call.
	Search  vm.Options
	Direct  bool        // as in [Problem], for a state that is captured
	ByTable bool        // L* takes the place of L#, for one that is not
	Round   func(Round) // as in [Problem]

	// Bound says how far a conjecture is tested, unless TestTime is over first.
	Bound    Bound
	TestTime time.Duration // 0 is no limit
	// MaxInterface is the number of states beyond which a tested interface is taken to grow
	// forever. 0 is no limit.
	MaxInterface int

	// Answers are words by which to know an error that is a normal answer, and no misuse.
	Answers []string
	// Refutations is the number of random runs that must fail to refute an interface for any arguments.
	// With 0, an adapter that lists no samples is taken at its word.
	Refutations int
	// Fatal, if not empty, tells how such runs have ended an earlier process. They are not made again.
	Fatal string

	// Calling, if not nil, is called before each call of the object, since a fatal error cannot
	// be caught. Calls are numbered from 1, and each comes after an earlier one on its object.
	// That of the constructor has no event, and comes after 0. It has [object.Bypassed] instead
	// if the calls that follow may go past an adapter that does not expect that.
	Calling func(after int, event string)
}

// A Bound says how far a conjecture is tested.
type Bound = blackbox.Bound

// An ObjectInterface is an interface, and how far it is known to be the object's.
type ObjectInterface struct {
	Interface
	// Unproved is nil if the interface is exact. Otherwise it says why the object's states
	// were not exhausted, and Tested is the bound that the tests have reached.
	Unproved error
	Tested   Bound
	Calls    int // of the learner, without the tests

	// General is the interface for any arguments and results. If the adapter lists samples, it is
	// the embedded one. Otherwise it is nil unless the two differ.
	General *GeneralInterface
	// Notes are for the user.
	Notes []string
}

// LearnObject returns the interface of a real object. A call that blocks, an interface that
// keeps growing, a limit and the end of ctx give a [vm.Limit].
func LearnObject(ctx context.Context, p ObjectProblem) (*ObjectInterface, error) {
	s := &objectLearning{ObjectProblem: p, log: &blackbox.CallLog{Calling: p.Calling}}
	found, err := s.learn(ctx)
	if limit := vm.LimitOf(ctx, err); limit != "" {
		return nil, limit
	}
	return found, err
}

type objectLearning struct {
	ObjectProblem
	events   []string
	log      *blackbox.CallLog
	explored *blackbox.Exploration
	unproved error
}

func (s *objectLearning) learn(ctx context.Context) (*ObjectInterface, error) {
	var first *object.Object
	if err := s.log.Supervise(ctx, s.Search.StepTimeout, func() (err error) {
		first, err = blackbox.Make(s.log, s.New)
		return err
	}); err != nil {
		return nil, err
	}
	s.events, s.log.Alphabet = first.Events(), first.Events()
	first.Adapt()
	if err := first.CheckSamples(); err != nil {
		return nil, err
	}
	if first.HasSamples() {
		return s.learnSampled(ctx)
	}
	found, err := s.learnPlain(ctx, first)
	if err != nil || s.Refutations == 0 {
		return found, err
	}
	return found, s.addGeneral(ctx, first, found)
}

// learnPlain finds the interface for just the calls that the object's own methods make.
func (s *objectLearning) learnPlain(ctx context.Context, first *object.Object) (*ObjectInterface, error) {
	var model vm.Model
	if model, s.unproved = s.Capture(first); s.unproved == nil {
		found, err := s.exhaust(ctx, model)
		if s.unproved == nil {
			return found, err
		}
	}
	return s.test(ctx)
}

// largeInterface is a size at which L*'s table costs far more than the direct construction.
const largeInterface = 256

// exhaust learns from all the object's states, or sets unproved.
func (s *objectLearning) exhaust(ctx context.Context, model vm.Model) (*ObjectInterface, error) {
	s.explored = s.log.Explore()
	p := Problem{Model: s.explored.Follow(model), Alphabet: s.log.Alphabet, Search: s.Search, Direct: s.Direct, Round: s.Round}
	p.Search.Workers = 1
	whole, failed := explore(ctx, p)
	if failed == nil && whole.space.LTS == nil {
		failed = errors.New(whole.space.Result.Incomplete)
	}
	if failed != nil {
		err := cmp.Or(s.explored.Stuck(ctx, failed.Error(), s.Search.StepTimeout), ctx.Err())
		if err == nil {
			s.unproved = failed
		}
		return nil, err
	}
	minimal, err := lts.Minimise(ctx, whole.space.LTS, 0)
	if err != nil {
		return nil, err
	}
	whole.Model = model
	whole.Search.MaxStates = 0
	whole.Direct = s.Direct || minimal.States() > largeInterface
	found, err := whole.solve(ctx, whole.space.LTS, whole.Alphabet, nil)
	if err != nil {
		return nil, err
	}
	found.Practical, found.Performable = nil, found.Automaton // an object can perform every word
	return &ObjectInterface{Interface: *found}, s.confirm(ctx, found.Automaton)
}

// confirm sets unproved if fresh instances disagree with an exact interface. The search has seen
// too few of them to notice a constructor that does not always make the same object.
func (s *objectLearning) confirm(ctx context.Context, exact *lts.LTS) error {
	l := &blackbox.Learner{CallLog: s.log, Fresh: s.fresh, Bound: Bound{Walks: 200, WalkLength: 50, Seed: s.Bound.Seed}, Time: s.TestTime}
	var word []string
	err := s.log.Supervise(ctx, s.Search.StepTimeout, func() (err error) {
		word, err = l.Confirm(ctx, exact)
		return err
	})
	if err == nil && word != nil {
		s.unproved = fmt.Errorf("a fresh instance departs from them on %s", object.Sequence(word))
	}
	return err
}

// test learns from fresh instances.
func (s *objectLearning) test(ctx context.Context) (*ObjectInterface, error) {
	var found *Interface
	l := &blackbox.Learner{
		CallLog: s.log, Fresh: s.fresh, Explored: s.explored, ByTable: s.ByTable,
		Bound: s.Bound, Time: s.TestTime, MaxStates: s.MaxInterface,
		// The calls that show each rule to be needed must really fail.
		Last: func(ctx context.Context, conjecture *lts.LTS) (words [][]int32, err error) {
			if found, err = withRules(ctx, conjecture, false); err != nil {
				return nil, err
			}
			for _, rule := range found.Rules.List {
				words = append(words, s.word(rule.Violation.Labels()))
			}
			return words, nil
		},
	}
	s.tellRounds(l)
	if err := s.log.Supervise(ctx, s.Search.StepTimeout, func() error {
		_, err := l.Learn(ctx)
		return err
	}); err != nil {
		return nil, err
	}
	for i, rule := range found.Rules.List {
		v := *l.Why(s.word(rule.Violation.Labels()))
		for _, step := range rule.Violation.Trace {
			v.Trace = append(v.Trace, vm.Record{Label: step.Label})
		}
		found.Rules.List[i].Violation = &v
	}
	return &ObjectInterface{
		Interface: Interface{Automaton: found.Automaton, Performable: found.Automaton, Rules: found.Rules, Queries: l.Queries},
		Unproved:  s.unproved, Tested: l.Reached, Calls: l.Calls,
	}, nil
}

// withRules returns the interface whose automaton is known.
func withRules(ctx context.Context, a *lts.LTS, calls bool) (*Interface, error) {
	return Learn(ctx, Problem{Model: automata.ErrorLTS(a).Model("object"), Alphabet: a.Alphabet(), Search: vm.Options{Workers: 1}, Direct: true, calls: calls})
}

func (s *objectLearning) tellRounds(l *blackbox.Learner) {
	rounds := 0
	l.Round = func(conjecture *lts.LTS, counterexample []string, legal bool) {
		rounds++
		r := Round{Number: rounds, What: Unsafe, States: conjecture.States(), Queries: l.Queries, Counterexample: counterexample}
		if len(counterexample) == 0 {
			r.What, r.Counterexample = Tested, nil
		} else if legal {
			r.What = TooStrict
		}
		if s.Round != nil {
			s.Round(r)
		}
	}
}

func (s *objectLearning) another() (*object.Object, error) {
	o, err := s.New()
	if err == nil && !slices.Equal(o.Events(), s.events) {
		err = fmt.Errorf("the constructor is not repeatable: one object has the events %v, and another %v", s.events, o.Events())
	}
	return o, err
}

func (s *objectLearning) fresh() (blackbox.Instance, error) {
	o, err := s.another()
	return func(event int) object.Result { return object.Result{Violation: o.Call(event)} }, err
}

func (s *objectLearning) word(labels []string) (word []int32) {
	for _, label := range labels {
		word = append(word, int32(slices.Index(s.log.Alphabet, label)))
	}
	return word
}
