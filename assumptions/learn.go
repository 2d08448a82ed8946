package assumptions

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/assumptions/internal/lstar"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// Learn returns the interface of a model. A limit, or the end of ctx, gives an
// [*IncompleteError], unless it is known by then that no environment can help.
func Learn(ctx context.Context, p Problem) (*Interface, error) {
	s, err := explore(ctx, p)
	if err != nil {
		return nil, err
	}
	search := s.space.Result
	err = vm.Limit(search.Incomplete)
	if search.Incomplete == "" {
		var result *Interface
		if result, err = s.solve(ctx, s.space.LTS, s.Alphabet, nil); err == nil {
			return result, nil
		}
	}
	if err = s.incomplete(ctx, err); !errors.As(err, new(*IncompleteError)) {
		return nil, err
	}

	// A violation without any event of the alphabet shows that no environment can help, even if the
	// state space is incomplete.
	v := s.knownWitness(automata.Stop(s.Alphabet), nil)
	if v == nil && search.Incomplete != "" {
		var failed error
		if v, failed = s.witness(ctx, automata.Stop(s.Alphabet), nil); failed != nil && !errors.As(failed, new(vm.Limit)) {
			return nil, failed
		}
	}
	if v == nil {
		return nil, err
	}
	return &Interface{Violation: v, Queries: s.queries, States: search.States, Transitions: search.Transitions}, nil
}

// A learning is a problem whose model has been explored, and the work on it so far.
type learning struct {
	Problem
	space   *lts.Space
	labels  []string // all of the model's
	listed  bool     // the problem names its alphabet
	queries int
}

type labelsObserver struct{ labels *[]string }

func (o labelsObserver) SearchStarted(labels []string) { *o.labels = labels }

func explore(ctx context.Context, p Problem) (*learning, error) {
	s := &learning{Problem: p, listed: p.Alphabet != nil}
	for _, l := range p.Search.Listeners {
		if _, guides := l.(vm.Guide); guides {
			return nil, fmt.Errorf("an interface speaks of every environment, so learning cannot follow a script or another guide (%T)", l)
		}
	}
	s.Model = opened(p.Model)
	p.Search.Listeners = append(slices.Clip(p.Search.Listeners), labelsObserver{&s.labels})
	p.Search.NoRetry = true
	var err error
	if s.space, err = lts.Generate(ctx, s.Model, p.Search); err != nil {
		return nil, err
	}
	s.Search.Listeners = vm.Unobserved(s.Search.Listeners)
	s.Search.DepthFirst = false
	s.Search.Deadlock = false

	s.Alphabet = nil // the loop below checks the problem's labels, and drops repeats
	if p.Alphabet == nil {
		s.Alphabet = s.labels
	}
	unused := setOf(s.labels)
	for _, label := range p.Alphabet {
		free, known := unused[label]
		if started := s.labels != nil || s.space.LTS != nil; started && !known {
			return nil, fmt.Errorf("the alphabet has %q, which is not an event of the model", label)
		}
		if free {
			s.Alphabet = append(s.Alphabet, label)
			unused[label] = false
		}
	}
	return s, nil
}

// opened drops a model's test of how its paths end. Like deadlock, that would blame the model when the
// environment stops.
func opened(model vm.Model) vm.Model {
	return func() (*vm.Network, error) {
		net, err := model()
		if err != nil {
			return nil, err
		}
		open := *net
		open.AtEnd = nil
		return &open, nil
	}
}

func setOf(labels []string) map[string]bool {
	set := make(map[string]bool, len(labels))
	for _, label := range labels {
		set[label] = true
	}
	return set
}

// without returns the labels that are not among the others.
func without(labels, others []string) []string {
	drop := setOf(others)
	return slices.DeleteFunc(slices.Clone(labels), func(label string) bool { return drop[label] })
}

// incomplete turns the errors of limits and interrupts into an IncompleteError.
func (s *learning) incomplete(ctx context.Context, err error) error {
	if errors.Is(err, lts.ErrLimit) {
		err = fmt.Errorf("%w while the interface was built", err)
	}
	limit := vm.LimitOf(ctx, err)
	if limit == "" {
		return err
	}
	return &IncompleteError{Reason: string(limit), Queries: s.queries, States: s.space.Result.States, Transitions: s.space.Result.Transitions}
}

// solve finds the interface of a graph of the model. The graph's edges to Error are the
// failures of the same assertion as like, or all failures if like is nil.
func (s *learning) solve(ctx context.Context, graph *lts.LTS, alphabet []string, like *vm.Violation) (*Interface, error) {
	graph, err := lts.Project(ctx, graph, alphabet)
	if err != nil {
		return nil, err
	}
	result := &Interface{States: s.space.Result.States, Transitions: s.space.Result.Transitions}
	before := s.queries
	if result.Automaton, err = s.weakest(ctx, graph); err != nil {
		return nil, err
	}
	result.Queries = s.queries - before
	if result.Automaton == nil {
		result.Violation, err = s.confirm(ctx, automata.Stop(alphabet), like)
	} else if result.Performable, err = performable(ctx, graph); err == nil {
		err = s.addRules(ctx, result, graph, like)
	}
	if err != nil {
		return nil, err
	}
	return result, nil
}

// weakest returns the automaton of a projected graph's interface, or nil if even
// the empty word is illegal.
func (s *learning) weakest(ctx context.Context, graph *lts.LTS) (*lts.LTS, error) {
	// A run that can no longer fail is as good as one that cannot be performed.
	graph, err := lts.Trim(ctx, graph)
	if err != nil {
		return nil, err
	}
	var a *lts.LTS
	if s.Direct {
		a, err = lts.Minimise(ctx, graph, s.Search.MaxStates)
		if err != nil || a.Fails() {
			return nil, err
		}
		a = automata.Assumption(a)
	} else {
		a, err = lstar.Learn(ctx, graph.Alphabet(), newTeacher(graph, s.Search.MaxStates, s.Round, &s.queries))
	}
	if a == nil || err != nil {
		return nil, err
	}
	return lts.Minimise(ctx, a, 0)
}
