package vm

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/proviso-go/proviso/vm/internal/scc"
	"github.com/proviso-go/proviso/vm/internal/store"
)

// A cycleGraph is a piece of the product with all its edges, for the questions that one pass cannot
// answer. Its states are numbered breadth-first.
type cycleGraph struct {
	*cycleSearch
	first  []int // state s has edges[first[s]:first[s+1]]
	edges  []cycleEdge
	states tally // of each

	// These are for fair choice, by state.
	steps []int32  // how many the model has, those that fail included
	model []uint32 // the same for states that differ only in the automaton's
}

type cycleEdge struct {
	to int32
	stay
}

func (g *cycleGraph) len() int                 { return len(g.first) - 1 }
func (g *cycleGraph) from(s int32) []cycleEdge { return g.edges[g.first[s]:g.first[s+1]] }

// graph returns the live states from a root on, with up to that many that have not been visited.
func (c *cycleSearch) graph(root, unvisited int) (*cycleGraph, error) {
	for {
		if g, err := c.tryGraph(root, unvisited); g != nil || err != nil {
			return g, err
		}
	}
}

// tryGraph gives up if keys change their form.
func (c *cycleSearch) tryGraph(root, unvisited int) (*cycleGraph, error) {
	width, g := c.b.width, &cycleGraph{cycleSearch: c, first: []int{0}}
	keys, numbers := slices.Clone(c.rootKeys[root*width:][:width]), store.NewSet(width, true)
	defer numbers.Release()
	numbers.Insert(keys, 0)
	var models store.Interner
	for s := 0; s*width < len(keys); s++ {
		c.key = append(c.key[:0], keys[s*width:][:width]...)
		if recoded, err := c.expand(); recoded || err != nil {
			return nil, err
		}
		numbers.Prefetch(c.out.keys)
		for i, move := range c.out.moves {
			key := c.out.keys[i*width:][:width]
			to, ok := numbers.Number(key)
			if !ok {
				if number, visited := c.visited.Number(key); visited && c.dead.has(number) || !visited && unvisited == 0 {
					continue
				} else if !visited {
					unvisited--
				}
				to, _ = numbers.Insert(key, len(keys)/width)
				keys = append(keys, key...)
			}
			g.edges = append(g.edges, cycleEdge{int32(to), move})
		}
		steps := &c.e.tracker.steps
		g.first, g.states = append(g.first, len(g.edges)), c.appendState(g.states, c.e.tracker)
		if c.b.space.claim.property.Choice {
			g.steps, g.model = append(g.steps, int32(len(steps.actions)+len(steps.faults))), append(g.model, models.ID(c.modelState()))
		}
		if s%4096 == 4095 {
			c.publish(16 * len(g.edges))
		}
	}
	return g, nil
}

// modelState returns c.key without the state of the automaton.
func (c *cycleSearch) modelState() []byte {
	key := slices.Clone(c.e.unfolded(c.key))
	text := []byte(c.b.space.claim.Fluents(c.e.tracker.strip(key)))
	for _, word := range key {
		text = binary.LittleEndian.AppendUint64(text, word)
	}
	return bytes.TrimRight(text, "\x00")
}

// violating returns the strongly connected sets in which a cycle through everything is a violation.
// Each state has the number of its set, or None.
func (g *cycleGraph) violating() (sets []int32, found bool, err error) {
	if sets, err = g.fairSets(); err != nil {
		return nil, false, err
	}
	if g.b.space.claim.property.Choice {
		members := map[int32][]int32{} // of each set, those that have the model's state of its first
		for s, set := range sets {
			if known := members[set]; set != None && (known == nil || g.model[known[0]] == g.model[s]) {
				members[set] = append(known, int32(s))
			}
		}
		for set, start := range members {
			if likely, err := g.likely(sets, start); err != nil {
				return nil, false, err
			} else if !likely {
				delete(members, set)
			}
		}
		for s, set := range sets {
			if members[set] == nil {
				sets[s] = None
			}
		}
	}
	return sets, slices.ContainsFunc(sets, func(set int32) bool { return set != None }), nil
}

// fairSets is the emptiness check for Streett conditions. Where a component never takes a strongly
// fair label, it drops the states that enable it, and looks at the components of the rest.
func (g *cycleGraph) fairSets() ([]int32, error) {
	sets := make([]int32, g.len())
	for again := true; again; {
		if g.e.stop.Load() {
			return nil, errStopped
		}
		of, count := scc.Find(g.len(), func(s int) int { return g.first[s+1] - g.first[s] }, func(s, i int) int {
			if to := g.edges[g.first[s]+i].to; sets[s] != None && sets[to] == sets[s] {
				return int(to)
			}
			return None
		})
		tallies := make(tally, 2*g.words*count)
		for s, set := range of {
			t := g.at(tallies, int(set))
			t.add(g.at(g.states, s))
			for _, e := range g.from(int32(s)) {
				if sets[s] != None && of[e.to] == set {
					g.addEdge(t, e.mark)
				}
			}
		}
		again = false
		for s, set := range of {
			t := g.at(tallies, int(set))
			if sets[s] = set; !g.hopeful(t) {
				sets[s] = None
				continue
			}
			for i, due := range g.at(g.states, s)[g.words:] {
				if due&t.unmet(i) != 0 {
					sets[s], again = None, true
				}
			}
		}
	}
	return sets, nil
}

// likely reports whether random choices stay in an accepting set with a probability above 0. By
// Courcoubetis and Yannakakis, that is so if the set can follow every finite path of the model. The
// automaton may have to guess, so this is a subset construction, from all the set's states that
// have one state of the model.
func (g *cycleGraph) likely(sets, start []int32) (bool, error) {
	var subsets store.Interner
	var text []byte
	add := func(subset []int32) {
		slices.Sort(subset)
		text = text[:0]
		for _, s := range slices.Compact(subset) {
			text = binary.LittleEndian.AppendUint32(text, uint32(s))
		}
		subsets.ID(text)
	}
	add(start)
	var after [][]int32 // by step
	for id := 0; id < subsets.Len(); id++ {
		if g.e.stop.Load() {
			return false, errStopped
		}
		if id%4096 == 4095 {
			g.publish(int(subsets.NextGrowth()))
		}
		subset := subsets.Text(uint32(id))
		steps := int(g.steps[binary.LittleEndian.Uint32(subset)])
		after = slices.Grow(after[:0], steps)[:steps]
		for ; len(subset) > 0; subset = subset[4:] {
			s := int32(binary.LittleEndian.Uint32(subset))
			for _, e := range g.from(s) {
				if sets[e.to] == sets[s] {
					after[e.step] = append(after[e.step], e.to)
				}
			}
		}
		for step, next := range after {
			if len(next) == 0 {
				return false, nil
			}
			add(next)
			after[step] = next[:0]
		}
	}
	return true, nil
}
