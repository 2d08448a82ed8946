package compositional

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/assumptions/internal/assembly"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// A Finding is the answer to one question about a model.
type Finding struct {
	// Violation is nil if the model holds. Its trace is a run of the model itself, which has
	// been replayed. With a strategy other than [Whole] it need not be a shortest one.
	Violation *vm.Violation
	// Result is the graph that the answer was read from, and Largest the largest on the way.
	Result, Largest Size
}

// An analysis reads a finding from a graph of the whole.
type analysis func(context.Context, *assembly.Assembly, *assembly.Piece) (*vm.Violation, error)

// ask runs some analyses on the graph of the whole, until one finds a violation. It minimises by
// divergence-preserving branching bisimulation. The coarser equivalences confuse deadlock with
// livelock.
func (p Problem) ask(ctx context.Context, class func(*assembly.Action) string, analyses ...analysis) (*Finding, error) {
	f := &Finding{}
	err := p.open(ctx, func(ctx context.Context, a *assembly.Assembly) (err error) {
		r := p.minimisation(a, lts.DivBranching, class, &f.Largest)
		var whole *assembly.Piece
		if p.Strategy == Whole {
			whole, err = generate(ctx, r)
		} else {
			whole, err = p.Strategy.apply(ctx, r)
		}
		if err != nil {
			return err
		}
		f.Result, f.Violation = sizeOf(whole.LTS()), nil
		for i := 0; i < len(analyses) && f.Violation == nil && err == nil; i++ {
			f.Violation, err = analyses[i](ctx, a, whole)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Safety looks for what a search would call a violation: a failed assertion, invariant or
// property, and a deadlock if the options ask for that.
func Safety(ctx context.Context, p Problem) (*Finding, error) {
	analyses := []analysis{failure}
	if p.Search.Deadlock {
		analyses = append(analyses, deadlock)
	}
	f, err := p.ask(ctx, func(a *assembly.Action) string {
		if a.Idle && p.Search.Deadlock {
			return "idle"
		}
		return vm.Tau
	}, analyses...)
	if found := p.searchWhole(ctx, err); found != nil {
		return &Finding{Violation: found.Violations[0], Result: Size{found.States, found.Transitions}}, nil
	}
	return f, err
}

// mostRetried bounds the search of searchWhole, unless the options do.
const mostRetried = 1 << 20

// searchWhole returns a search that has found a violation, or nil. It is for work on the parts that
// has ended with an error: if that is a step which does not finish, the parts have no graphs,
// but a search of the whole can go round it.
func (p Problem) searchWhole(ctx context.Context, err error) *vm.Result {
	var u vm.Unfinished
	if !errors.As(err, &u) {
		return nil
	}
	opts := p.Search
	opts.AllErrors, opts.MaxStates = false, cmp.Or(opts.MaxStates, mostRetried)
	if result := u.Search(ctx, p.Model, opts); result.Violations != nil {
		return result
	}
	return nil
}

var errNotShown = errors.New("hidden nondeterminism: a violation that was found part by part does not repeat on a fresh instance")

func failure(ctx context.Context, a *assembly.Assembly, whole *assembly.Piece) (*vm.Violation, error) {
	return failureBy(ctx, a, whole, func(lts.Edge) bool { return true })
}

// failureBy looks only for some of the edges to Error.
func failureBy(ctx context.Context, a *assembly.Assembly, whole *assembly.Piece, counts func(lts.Edge) bool) (*vm.Violation, error) {
	var last lts.Edge
	path, found, err := lts.Seek(ctx, whole.LTS(), func(state int32) bool {
		return slices.ContainsFunc(whole.Edges(state), func(e lts.Edge) bool { last = e; return e.To == lts.Error && counts(e) })
	})
	if !found {
		return nil, err
	}
	_, _, v, err := a.Replay(ctx, whole, lts.Lasso{Stem: append(path, last)}, false)
	if v == nil && err == nil {
		err = errNotShown
	}
	return v, err
}

// deadlock looks for one in a graph whose only visible actions are those that no component takes.
func deadlock(ctx context.Context, a *assembly.Assembly, whole *assembly.Piece) (*vm.Violation, error) {
	l := whole.LTS()
	path, found, err := lts.Seek(ctx, l, func(state int32) bool { return !l.Rests(state) && len(l.On(state, lts.Tau)) == 0 })
	if !found {
		return nil, err
	}
	_, _, v, err := a.Replay(ctx, whole, lts.Lasso{Stem: path}, true)
	if v == nil && err == nil {
		err = vm.Limit("an assumption or constraint can hold back every step, and only a search of the whole system tells that from a deadlock")
	}
	return v, err
}

// Livelock looks for a cycle of hidden steps. A violation ends a path, and is not reported.
func Livelock(ctx context.Context, p Problem) (*Finding, error) {
	p.Search.Deadlock = false
	return p.ask(ctx, func(a *assembly.Action) string {
		if a.Label == vm.Tau {
			return vm.Tau
		}
		return "visible"
	}, func(ctx context.Context, a *assembly.Assembly, whole *assembly.Piece) (*vm.Violation, error) {
		lasso, err := lts.Livelock(ctx, whole.LTS())
		if lasso == nil || err != nil {
			return nil, err
		}
		return lassoViolation(ctx, a, whole, *lasso, vm.Violation{Kind: vm.Livelock, Site: vm.Livelock, Message: "hidden steps can go on forever"})
	})
}

// A Goal is a progress property, with a name and a place for its violation.
type Goal struct {
	Name, Place string
	lts.Progress
}

// Progress looks for states that the model can never leave, and in which it fails a goal.
// A violation of another kind counts as a way to leave, and is not reported.
func Progress(ctx context.Context, p Problem, goals []Goal) (*Finding, error) {
	p.Search.Deadlock = false
	matters := map[string]bool{}
	for _, g := range goals {
		for _, label := range slices.Concat(g.If, g.Then) {
			matters[label] = true
		}
	}
	return p.ask(ctx, func(a *assembly.Action) string {
		if matters[a.Label] {
			return a.Label
		}
		return vm.Tau
	}, func(ctx context.Context, a *assembly.Assembly, whole *assembly.Piece) (*vm.Violation, error) {
		nameOf := map[string]string{}
		for _, name := range whole.Alphabet() {
			nameOf[a.Action(name).Label] = name
		}
		named := make([]lts.Progress, len(goals))
		for i, g := range goals {
			named[i] = lts.Progress{If: translate(g.If, nameOf), Then: translate(g.Then, nameOf)}
		}
		i, lasso, err := lts.Starves(ctx, whole.LTS(), named)
		if lasso == nil || err != nil {
			return nil, err
		}
		return lassoViolation(ctx, a, whole, *lasso, vm.Violation{Kind: vm.Starvation, Site: goals[i].Name, Place: goals[i].Place, Message: goals[i].missed()})
	})
}

// translate keeps a nil list nil, and an empty one empty.
func translate(labels []string, to map[string]string) []string {
	labels = slices.Clone(labels)
	for i, label := range labels {
		labels[i] = to[label]
	}
	return labels
}

func (g Goal) missed() string {
	message := "none of " + strings.Join(g.Then, ", ") + " can ever happen again"
	if len(g.Then) == 1 {
		message = g.Then[0] + " can never happen again"
	}
	if g.Name != "" {
		message = g.Name + ": " + message
	}
	return message
}

// lassoViolation gives a violation the run of a lasso.
func lassoViolation(ctx context.Context, a *assembly.Assembly, whole *assembly.Piece, lasso lts.Lasso, v vm.Violation) (*vm.Violation, error) {
	trace, loop, other, err := a.Replay(ctx, whole, lasso, len(lasso.Loop) == 0)
	if other != nil || err != nil {
		return other, err
	}
	v.Trace, v.Loop = trace, loop
	return &v, nil
}
