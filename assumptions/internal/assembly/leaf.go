package assembly

import (
	"cmp"
	"slices"
	"sync"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// A Graph is an [lts.LTS], or a graph that is explored on the fly.
type Graph interface {
	Alphabet() []string
	Edges(state int32) []lts.Edge
	Rests(state int32) bool
}

// A memo caches the states of a graph that is explored on the fly.
type memo struct {
	mu     sync.Mutex
	states []stateInfo
}

type stateInfo struct {
	edges       []lts.Edge
	rests, done bool
	holds       []bool // the values of a leaf's propositions
}

func (m *memo) get(state int32, find func(int32) stateInfo) stateInfo {
	m.mu.Lock()
	defer m.mu.Unlock()
	for int(state) >= len(m.states) {
		m.states = append(m.states, stateInfo{})
	}
	if !m.states[state].done {
		k := find(state)
		slices.SortFunc(k.edges, func(a, b lts.Edge) int { return cmp.Or(cmp.Compare(a.Label, b.Label), cmp.Compare(a.To, b.To)) })
		m.states[state] = stateInfo{slices.Compact(k.edges), k.rests, true, k.holds}
	}
	return m.states[state]
}

// A leaf is the graph of one part. If the assembly has a joint start, state 0 lies before
// it. The only hidden edges lead from states that break an invariant to Error.
type leaf struct {
	assembly *Assembly
	part     int
	start    vm.Local
	alphabet []string
	syncs    []int           // by label
	labels   map[int][]int32 // by sync; only a watch makes several
	memo     memo
}

func (l *leaf) add(a Action) {
	l.labels[a.index] = append(l.labels[a.index], int32(len(l.alphabet)))
	l.alphabet, l.syncs = append(l.alphabet, a.Name), append(l.syncs, a.index)
}

func (l *leaf) Alphabet() []string           { return l.alphabet }
func (l *leaf) Edges(state int32) []lts.Edge { return l.memo.get(state, l.find).edges }
func (l *leaf) Rests(state int32) bool       { return l.memo.get(state, l.find).rests }

// own returns the unfolding's number of a state, or vm.None for Error.
func (l *leaf) own(state int32) int {
	if l.assembly.starts && state != lts.Error {
		return int(state) - 1
	}
	return int(state)
}

func (l *leaf) find(state int32) stateInfo {
	local := l.start
	if own := l.own(state); own != vm.None {
		var err error
		if local, err = l.assembly.unfolding.Local(l.part, own); err != nil {
			l.assembly.fail(err)
		}
	}
	if l.assembly.watch != nil {
		return stateInfo{edges: l.watched(l.own(state), local.Moves)}
	}
	if local.Broken {
		return stateInfo{edges: []lts.Edge{{Label: lts.Tau, To: lts.Error}}}
	}
	edges := make([]lts.Edge, len(local.Moves))
	for i, m := range local.Moves {
		edges[i] = lts.Edge{Label: l.labels[m.Sync][0], To: l.target(m)}
	}
	return stateInfo{edges: edges, rests: local.Rests, holds: local.Holds}
}

func (l *leaf) target(m vm.Move) int32 {
	if l.assembly.starts && m.To != vm.None {
		return int32(m.To) + 1
	}
	return int32(m.To)
}

// watched returns the edges of the moves that do not fail, each by the actions that change the flags
// as it does. A priority prevails even by a step that would fail.
func (l *leaf) watched(from int, moves []vm.Move) (edges []lts.Edge) {
	a := l.assembly
	for _, m := range moves {
		for _, label := range l.labels[m.Sync] {
			action := a.Action(l.alphabet[label])
			if a.isTest(m.Sync) || m.To != vm.None && action.Fails == nil && action.changes[l.part] == a.watch.change(l.part, from, m.To) {
				edges = append(edges, lts.Edge{Label: label, To: l.target(m)})
			}
		}
	}
	return edges
}

func (l *leaf) modelSteps(path []lts.Edge) []modelStep {
	var modelSteps []modelStep
	for _, e := range path {
		if e.Label != lts.Tau {
			modelSteps = append(modelSteps, modelStep{vm.JointStep{Sync: l.syncs[e.Label], To: map[int]int{l.part: l.own(e.To)}}, true})
		}
	}
	return modelSteps
}
