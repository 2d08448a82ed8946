package ltl

import (
	"cmp"
	"context"
	"fmt"
	"math/big"
	"slices"

	"github.com/proviso-go/proviso/vm/internal/scc"
)

// An Automaton accepts the runs that violate a formula. It is a generalised Büchi automaton with
// its acceptance on the edges: a path is accepted if it owes nothing for ever.
type Automaton struct {
	letters
	*diagram
	states []state // the first is the start
	lost   int     // the state of a run that can no longer violate the formula
	untils int
	owed   []*big.Int // by [Move.Debt]
	nodes  nodeTable
}

type state struct {
	edges []edge
	dooms guard // the letters after which every run is accepted

	// The rest is set by plan.
	follow []edge // enough of the edges to find each state that another leads to, or one that covers it
	stay   []edge // those within an accepting component
	covers []int  // the states of accepting components whose edges this one has too
}

type edge struct {
	guard guard
	to    int
	owes  *big.Int
	debt  int32 // the index of owes in Automaton.owed
}

// Translate returns the automaton for the violations of a formula. It fails only at a limit.
func Translate(ctx context.Context, f *Formula) (a *Automaton, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case givenUp:
			a, err = nil, r.error
		default:
			panic(r)
		}
	}()
	a = &Automaton{letters: newLetters(f), diagram: newDiagram(ctx)}
	t := tableau{normaliser{a.diagram, a.letters, map[string]*term{}, map[signed]*term{}}, map[*term][]way{}, map[*term]int{}}
	for _, edges := range t.explore(t.normalise(f, false)) {
		a.states = append(a.states, state{edges: edges})
	}
	a.untils = len(t.untils)
	a.trim()
	a.doom()
	a.merge()
	a.doomTogether()
	a.plan()
	a.unique, a.known = nil, nil
	a.nodes.number(node{0, a.initialFluents()})
	return a, nil
}

// States returns the number of states.
func (a *Automaton) States() int { return a.lost }

// Safety reports whether each violation shows in a finite prefix.
func (a *Automaton) Safety() bool {
	return !slices.ContainsFunc(a.states, func(s state) bool { return s.stay != nil })
}

// Debts returns how many things a path can owe.
func (a *Automaton) Debts() int { return a.untils }

// Owed returns, for each value of [Move.Debt], a bit for each thing that such a move leaves owing.
func (a *Automaton) Owed() []*big.Int { return a.owed }

// components returns the strongly connected component of each state, using only some guards. It
// also tells for each component whether it is accepting, and whether it leads to acceptance.
func (a *Automaton) components(usable func(guard) bool) (of []int32, accepting, useful []bool) {
	of, count := scc.Find(len(a.states), func(q int) int { return len(a.states[q].edges) }, func(q, i int) int {
		if e := a.states[q].edges[i]; usable(e.guard) {
			return e.to
		}
		return -1
	})
	members := make([][]int, count)
	for q, c := range of {
		members[c] = append(members[c], q)
	}
	accepting, useful = make([]bool, count), make([]bool, count)
	for c := range members {
		var owed *big.Int
		for _, q := range members[c] {
			useful[c] = useful[c] || usable(a.states[q].dooms)
			for _, e := range a.states[q].edges {
				switch {
				case !usable(e.guard):
				case int(of[e.to]) != c:
					useful[c] = useful[c] || useful[of[e.to]]
				case owed == nil:
					owed = new(big.Int).Set(e.owes)
				default:
					owed.And(owed, e.owes)
				}
			}
		}
		accepting[c] = owed != nil && owed.Sign() == 0
		useful[c] = useful[c] || accepting[c]
	}
	return of, accepting, useful
}

func satisfiable(g guard) bool { return g != never }

// trim drops the edges after which nothing is accepted.
func (a *Automaton) trim() {
	of, _, useful := a.components(satisfiable)
	for q := range a.states {
		s := &a.states[q]
		s.edges = slices.DeleteFunc(s.edges, func(e edge) bool { return e.guard == never || !useful[of[e.to]] })
	}
}

// into returns the letters on which a state has an edge that is wanted.
func (a *Automaton) into(q int, wanted func(edge) bool) guard {
	g := a.states[q].dooms
	for _, e := range a.states[q].edges {
		if wanted(e) {
			g = a.either(g, e.guard)
		}
	}
	return g
}

// endless returns the states from which every word has a path of edges that are wanted.
func (a *Automaton) endless(wanted func(edge) bool) []bool {
	set := slices.Repeat([]bool{true}, len(a.states))
	for changed := true; changed; {
		changed = false
		for q := range slices.Backward(set) {
			if set[q] && a.into(q, func(e edge) bool { return set[e.to] && wanted(e) }) != always {
				set[q], changed = false, true
			}
		}
	}
	return set
}

// sure returns states that accept every word.
func (a *Automaton) sure() []bool {
	sure := a.endless(func(e edge) bool { return e.owes.Sign() == 0 })
	toSure := func(e edge) bool { return sure[e.to] }
	for changed := true; changed; {
		changed = false
		for q := range slices.Backward(sure) {
			if !sure[q] && a.into(q, toSure) == always {
				sure[q], changed = true, true
			}
		}
	}
	return sure
}

// doom replaces the edges to those states. Taking one makes a bad prefix.
func (a *Automaton) doom() {
	sure := a.sure()
	for q := range a.states {
		s := &a.states[q]
		s.dooms = a.into(q, func(e edge) bool { return sure[e.to] })
		for i, e := range s.edges {
			s.edges[i].guard = a.without(e.guard, s.dooms)
		}
	}
	a.trim()
}

// merge keeps one of each class of bisimilar states, and none that cannot be reached.
func (a *Automaton) merge() {
	class := make([]int, len(a.states))
	for count := 1; ; {
		refined, classes := make([]int, len(class)), map[string]int{}
		for q, s := range a.states {
			a.spend()
			key := fmt.Append(nil, class[q], s.dooms)
			for _, e := range a.redirect(s.edges, class) {
				key = fmt.Append(key, ";", e.guard, e.to, e.owes.Bits())
			}
			if _, ok := classes[string(key)]; !ok {
				classes[string(key)] = len(classes)
			}
			refined[q] = classes[string(key)]
		}
		if class = refined; len(classes) == count {
			break
		}
		count = len(classes)
	}
	kept, numbers := []state{a.states[0]}, map[int]int{class[0]: 0}
	renamed := make([]int, len(class))
	for q := 0; q < len(kept); q++ {
		for _, e := range kept[q].edges {
			if _, ok := numbers[class[e.to]]; !ok {
				numbers[class[e.to]], kept = len(kept), append(kept, a.states[e.to])
			}
			renamed[e.to] = numbers[class[e.to]]
		}
		kept[q].edges = a.redirect(kept[q].edges, renamed)
	}
	a.states = kept
}

// redirect returns edges with other targets. They are sorted, and those that are then alike are one.
func (a *Automaton) redirect(edges []edge, to []int) (merged []edge) {
	edges = slices.Clone(edges)
	for i := range edges {
		edges[i].to = to[edges[i].to]
	}
	order := func(e, f edge) int { return cmp.Or(e.to-f.to, e.owes.Cmp(f.owes)) }
	slices.SortFunc(edges, order)
	for _, e := range edges {
		if last := len(merged) - 1; last >= 0 && order(merged[last], e) == 0 {
			merged[last].guard = a.either(merged[last].guard, e.guard)
		} else {
			merged = append(merged, e)
		}
	}
	return merged
}
