package subcheck

import (
	"math/rand/v2"
	"slices"

	"github.com/proviso-go/proviso/vm/lts"
)

// A walker takes random paths through a product, at a cost for each step that does not grow
// with the number of graphs.
type walker struct {
	*run
	random  *rand.Rand
	parties [][][]party // by graph and label: all that have it
	states  []int32
	targets []int32
	trace   []string
}

type party struct{ graph, label int32 }

func (r *run) randomWalk() error {
	w := &walker{run: r, random: rand.New(rand.NewPCG(1, uint64(r.Effort))), states: make([]int32, len(r.Graphs))}
	byLabel := map[string][]party{}
	for i, g := range r.Graphs {
		for label, name := range g.Alphabet() {
			byLabel[name] = append(byLabel[name], party{int32(i), int32(label)})
		}
	}
	for _, g := range r.Graphs {
		parties := make([][]party, len(g.Alphabet()))
		for label, name := range g.Alphabet() {
			parties[label] = byLabel[name]
		}
		w.parties = append(w.parties, parties)
	}
	for tries := 16 * len(r.Graphs); r.out.Effort < r.Effort && tries > 0; tries += tries / 16 {
		if err := r.ctx.Err(); err != nil {
			return err
		}
		clear(w.states)
		w.trace = w.trace[:0]
		for range tries {
			if w.try() {
				r.out.Fails, r.out.Trace = true, w.trace
				return nil
			}
		}
		r.out.Effort += tries
	}
	return lts.ErrLimit
}

// try picks an edge of a graph, and takes it if the others can. It reports whether that fails.
func (w *walker) try() bool {
	i := w.random.IntN(len(w.Graphs))
	edges := w.Graphs[i].Edges(w.states[i])
	if len(edges) == 0 {
		return false
	}
	e := edges[w.random.IntN(len(edges))]
	if e.Label == lts.Tau {
		w.states[i] = e.To
		return e.To == lts.Error
	}
	parties := w.parties[i][e.Label]
	w.targets = w.targets[:0]
	for _, p := range parties {
		offer := w.Graphs[p.graph].On(w.states[p.graph], p.label)
		if len(offer) == 0 {
			return false
		}
		w.targets = append(w.targets, offer[w.random.IntN(len(offer))].To)
	}
	for j, p := range parties {
		w.states[p.graph] = w.targets[j]
	}
	w.trace = append(w.trace, w.Graphs[i].Alphabet()[e.Label])
	return slices.Contains(w.targets, lts.Error)
}
