package compositional

import (
	"context"
	"slices"

	"github.com/proviso-go/proviso/assumptions/internal/assembly"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// A Behaviour is the graph of a model.
type Behaviour struct {
	// LTS has an edge to [lts.Error] for each violation, apart from the cuts.
	LTS *lts.LTS
	// Cut, if not nil, shows that the model can take a step which the interface of a
	// [Restrict] has cut off. Unless more parts come to prevent that, the LTS lacks behaviour.
	Cut     *vm.Violation
	Largest Size

	// withCuts is the LTS with a further label for each kind of cut, and syncs says what
	// each of its labels means.
	withCuts *lts.LTS
	syncs    []vm.Sync
}

// Generate returns the graph of a model as it is, whatever the strategy.
func Generate(ctx context.Context, p Problem) (*Behaviour, error) {
	return p.behaviour(ctx, lts.Strong, generate)
}

// Reduce returns the minimal graph of a model. A state in which the model may rest is not
// merged with one in which it may not.
func Reduce(ctx context.Context, p Problem, by lts.Equivalence) (*Behaviour, error) {
	return p.behaviour(ctx, by, p.Strategy.apply)
}

// shown classifies actions by their labels, so that minimisation keeps all that the model shows.
// Each cut is a class of its own.
func shown(a *assembly.Action) string {
	if a.Fails != nil {
		return "\x00" + a.Label + "\x00" + a.Fails.Place + "\x00" + a.Fails.Message
	}
	return a.Label
}

func (p Problem) behaviour(ctx context.Context, by lts.Equivalence, build func(context.Context, minimisation) (*assembly.Piece, error)) (*Behaviour, error) {
	p.Search.Deadlock = false
	var b *Behaviour
	err := p.open(ctx, func(ctx context.Context, a *assembly.Assembly) error {
		b = &Behaviour{}
		whole, err := build(ctx, p.minimisation(a, by, shown, &b.Largest))
		if err != nil {
			return err
		}
		b.read(a, whole.LTS())
		b.Cut, err = failureBy(ctx, a, whole, func(e lts.Edge) bool { return e.Label != lts.Tau && b.syncs[e.Label].Fails != nil })
		return err
	})
	if err != nil {
		return nil, err
	}
	return b, nil
}

// read sets the behaviour from a graph whose labels are the names of actions.
func (b *Behaviour) read(a *assembly.Assembly, l *lts.LTS) {
	var labels []string
	for _, name := range l.Alphabet() {
		action := a.Action(name)
		b.syncs = append(b.syncs, vm.Sync{Label: action.Label, Fails: action.Fails})
		labels = append(labels, action.Label)
	}
	for _, action := range a.Actions {
		if len(action.Parties) == 0 {
			labels = append(labels, action.Label)
		}
	}
	labels = slices.DeleteFunc(labels, func(label string) bool { return label == vm.Tau })
	index := map[string]int32{}
	labels = slices.DeleteFunc(labels, func(label string) bool {
		_, seen := index[label]
		if !seen {
			index[label] = int32(len(index))
		}
		return seen
	})
	b.withCuts = l
	b.LTS = rewrite(l, labels, func(_ int32, e lts.Edge) (lts.Edge, bool) {
		if e.Label == lts.Tau {
			return e, true
		}
		return lts.Edge{Label: index[b.syncs[e.Label].Label], To: e.To}, b.syncs[e.Label].Fails == nil
	})
}

// rewrite returns a graph with the same states, and with each edge changed or dropped.
func rewrite(l *lts.LTS, alphabet []string, change func(from int32, e lts.Edge) (lts.Edge, bool)) *lts.LTS {
	b := lts.NewBuilder(alphabet)
	var edges []lts.Edge
	for state := range int32(l.States()) {
		edges = edges[:0]
		for _, e := range l.Edges(state) {
			if e, ok := change(state, e); ok {
				edges = append(edges, e)
			}
		}
		b.Add(edges...)
		if l.Rests(state) {
			b.Rest()
		}
	}
	return b.LTS()
}

// Model returns the behaviour as a model with one component. It keeps the cuts, so that it
// can be composed with the parts that prevent them.
func (b *Behaviour) Model(name string) vm.Model {
	// The component takes a cut as a loop, which the network makes a violation.
	l := rewrite(b.withCuts, b.withCuts.Alphabet(), func(from int32, e lts.Edge) (lts.Edge, bool) {
		if e.Label != lts.Tau && b.syncs[e.Label].Fails != nil {
			e.To = from
		}
		return e, true
	})
	return func() (*vm.Network, error) {
		net, err := l.Model(name)()
		if err != nil {
			return nil, err
		}
		net.Syncs = net.Vectors()
		visible := net.Syncs[len(net.Syncs)-len(b.syncs):] // a hidden step comes first
		taken := map[string]bool{}
		for i, s := range b.syncs {
			visible[i].Label = s.Label
			visible[i].Fails = s.Fails
			taken[s.Label] = true
		}
		for _, label := range b.LTS.Alphabet() {
			if !taken[label] {
				net.Syncs = append(net.Syncs, vm.Sync{Label: label})
			}
		}
		return net, nil
	}
}
