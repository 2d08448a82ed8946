package assumptions

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/assumptions/internal/lstar"
	"github.com/proviso-go/proviso/listeners"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// A teacher answers L* by model checking a graph of the model.
//
// It remembers the set of states that each word reached, so a query costs a search
// only for an event that is new to its set. The empty set completes the model: a
// word that gets there cannot be performed, and so stays legal.
type teacher struct {
	graph   *lts.LTS
	resumed *lts.LTS // the graph, and after it a copy of each state without its hidden edges
	limit   int      // on the number of sets
	round   func(Round)
	rounds  int
	queries *int // counts those that took a search

	sets    [][]int32        // by node
	nodes   map[string]int32 // by set
	next    []int32          // by node and letter: a node, illegal or unasked
	answers map[string]int32 // the same, by the states that an event's edges lead to
	only    []vm.Listener    // by letter: allows it once, and nothing else
}

const (
	illegal = lts.Error
	unasked = -2
)

func newTeacher(graph *lts.LTS, limit int, round func(Round), queries *int) *teacher {
	b := lts.NewBuilder(graph.Alphabet())
	for s := range int32(graph.States()) {
		b.Add(graph.Edges(s)...)
	}
	for s := range int32(graph.States()) {
		edges := graph.Edges(s)
		for len(edges) > 0 && edges[0].Label == lts.Tau {
			edges = edges[1:]
		}
		b.Add(edges...)
	}
	return &teacher{
		graph: graph, resumed: b.LTS(), limit: limit, round: round, queries: queries,
		nodes: map[string]int32{}, answers: map[string]int32{}, only: make([]vm.Listener, len(graph.Alphabet())),
	}
}

// Member implements lstar.Teacher.
func (t *teacher) Member(ctx context.Context, word []int32) (lstar.Verdict, error) {
	if t.sets == nil {
		if node, err := t.resume(ctx, []int32{0}, allow(t.graph.Alphabet())); node == illegal || err != nil {
			return lstar.Out, err
		}
	}
	node, letters := int32(0), len(t.only)
	for _, letter := range word {
		next := t.next[int(node)*letters+int(letter)]
		if next < 0 {
			var err error
			if next, err = t.step(ctx, node, letter); next == illegal || err != nil {
				return lstar.Out, err
			}
		}
		node = next
	}
	return lstar.In, nil
}

// step returns the node after a letter, or illegal.
func (t *teacher) step(ctx context.Context, node, letter int32) (int32, error) {
	at := int(node)*len(t.only) + int(letter)
	if t.next[at] != unasked {
		return t.next[at], nil
	}
	var from, targets []int32
	for _, s := range t.sets[node] {
		before := len(targets)
		for _, e := range t.graph.On(s, letter) {
			targets = append(targets, e.To)
		}
		if len(targets) > before {
			from = append(from, int32(t.graph.States())+s)
		}
	}
	key := setKey(targets)
	next, ok := t.answers[key]
	if !ok {
		if t.only[letter] == nil {
			t.only[letter] = allow(t.graph.Alphabet(), letter)
		}
		var err error
		if next, err = t.resume(ctx, from, t.only[letter]); err != nil {
			return illegal, err
		}
		t.answers[key] = next
	}
	t.next[at] = next
	return next, nil
}

// allow returns the safety listener that lets just one word happen.
func allow(alphabet []string, word ...int32) vm.Listener {
	b := lts.NewBuilder(alphabet)
	for i, letter := range word {
		b.Add(lts.Edge{Label: letter, To: int32(i + 1)})
	}
	b.Add()
	return listeners.Assume("query", b.LTS())
}

// setKey sorts the states, and returns a key for the set of them.
func setKey(states []int32) string {
	slices.Sort(states)
	key := make([]byte, 0, 4*len(states))
	for i, s := range states {
		if i == 0 || s != states[i-1] {
			key = binary.LittleEndian.AppendUint32(key, uint32(s))
		}
	}
	return string(key)
}

// A resumption is a component that starts in any of several states.
type resumption struct {
	*lts.Component
	from []int32
}

func (r resumption) Start(s *vm.Step) error {
	r.State = r.from[s.Choose(len(r.from))]
	return nil
}

// resume searches from some states, and returns the node of the graph's states
// that it reaches, or illegal.
func (t *teacher) resume(ctx context.Context, from []int32, query vm.Listener) (int32, error) {
	var reached []int32
	if len(from) > 0 {
		*t.queries++
		word, err := t.check(ctx, query, func() (*vm.Network, error) {
			c, err := lts.NewComponent("model", t.resumed)
			note := func() error {
				if int(c.State) < t.graph.States() {
					reached = append(reached, c.State)
				}
				return nil
			}
			return &vm.Network{Components: []vm.Component{resumption{c, from}}, Check: note, Trusted: true}, err
		})
		if word != nil || err != nil {
			return illegal, err
		}
	}
	key := setKey(reached)
	node, ok := t.nodes[key]
	if !ok {
		if t.limit > 0 && len(t.sets) > t.limit { // the empty set is not counted
			return illegal, lts.Exceeded(t.limit)
		}
		node = int32(len(t.sets))
		t.nodes[key] = node
		t.sets = append(t.sets, slices.Compact(reached))
		t.next = append(t.next, slices.Repeat([]int32{unasked}, len(t.only))...)
	}
	return node, nil
}

// check searches a model over the graph's alphabet, and returns the word of a
// shortest violation, or nil if there is none.
func (t *teacher) check(ctx context.Context, listener vm.Listener, model vm.Model) ([]string, error) {
	result, err := vm.Search(ctx, model, vm.Options{Workers: 1, Listeners: []vm.Listener{listener}})
	switch {
	case err != nil:
		return nil, err
	case len(result.Violations) > 0:
		return slices.DeleteFunc(result.Violations[0].Labels(), func(label string) bool { return label == vm.Tau }), nil
	case result.Incomplete != "":
		return nil, vm.Limit(result.Incomplete)
	}
	return nil, nil
}

// Counterexample implements lstar.Teacher.
func (t *teacher) Counterexample(ctx context.Context, conjecture *lts.LTS) ([]int32, error) {
	outcome := Unsafe
	labels, err := t.check(ctx, listeners.Assume("conjecture", conjecture), t.graph.Model("model"))
	if labels == nil && err == nil {
		outcome = TooStrict
		labels, err = t.refused(ctx, conjecture)
	}
	if err != nil {
		return nil, err
	}
	if labels == nil {
		outcome = Exact
	}
	var word []int32
	for _, label := range labels {
		word = append(word, int32(slices.Index(t.graph.Alphabet(), label)))
	}
	t.rounds++
	if t.round != nil {
		t.round(Round{Number: t.rounds, What: outcome, States: conjecture.States(), Queries: *t.queries, Counterexample: labels})
	}
	return word, nil
}

// refused looks for a legal word that the conjecture refuses.
//
// The completed model can perform every word, and the memo's node already stands
// for the states that it may be in. So the search runs on what is left of it: one
// state that offers every event.
func (t *teacher) refused(ctx context.Context, conjecture *lts.LTS) ([]string, error) {
	loops := make([]lts.Edge, len(t.only))
	for letter := range loops {
		loops[letter].Label = int32(letter)
	}
	completed := automata.FromEdges(t.graph.Alphabet(), [][]lts.Edge{loops})

	var failed error
	word, err := t.check(ctx, listeners.Conform(conjecture, func(node int, letter int32) (int, bool) {
		next := int32(illegal)
		if failed == nil {
			next, failed = t.step(ctx, int32(node), letter)
		}
		return int(next), next != illegal
	}), completed.Model("completed model"))
	if failed != nil {
		return nil, failed
	}
	return word, err
}
