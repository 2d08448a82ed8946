package assembly

import (
	"context"
	"slices"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// Confirm replays a word of actions that some pieces, which hold all the parts, can perform
// together, and on which one of them can fail. It returns the violation that the model shows.
func (a *Assembly) Confirm(ctx context.Context, pieces []*Piece, word []string) (*vm.Violation, error) {
	whole := a.Join(pieces, func(name string) string { return name })
	whole.rewind()
	var steps []Step
	paths := make([]wordPaths, len(pieces))
	for i, p := range pieces {
		paths[i].start(p)
	}
	labels := map[string]int32{}
	for j := range int32(len(whole.product.joints)) {
		labels[whole.product.name(j)] = j
	}
	failed := slices.ContainsFunc(paths, func(s wordPaths) bool { return s.failed })
	for i := 0; i < len(word) && !failed; i++ {
		j, ok := labels[word[i]]
		if !ok {
			return nil, errLost
		}
		steps = append(steps, Step{lts.Edge{Label: j}, j})
		for _, party := range whole.product.joints[j].parties {
			s := &paths[party.graph]
			if !s.advance(party.label) {
				return nil, errLost
			}
			failed = failed || s.failed
		}
	}

	shares := make([][]modelStep, len(pieces))
	for i, p := range pieces {
		var err error
		if shares[i], err = a.lift(ctx, p, paths[i].path(), false); err != nil {
			return nil, err
		}
	}
	var path []vm.JointStep
	if !a.starts {
		path = []vm.JointStep{{Sync: vm.None}}
	}
	for _, s := range whole.product.merge(steps, shares) {
		path = append(path, s.JointStep)
	}
	_, v, err := a.unfolding.Replay(path)
	return v, err
}

// A wordPaths follows all the paths of a graph that spell a word.
type wordPaths struct {
	Graph
	arrivals []wordStep
	latest   int // the arrivals from here on spell the whole word
	failed   bool
}

type wordStep struct {
	lts.Edge
	before int
}

func (s *wordPaths) start(g Graph) {
	s.Graph, s.arrivals = g, []wordStep{{}}
	s.close(map[int32]bool{0: true})
}

// advance reports whether the graph can take the label.
func (s *wordPaths) advance(label int32) bool {
	seen, end := map[int32]bool{}, len(s.arrivals)
	for i := s.latest; i < end; i++ {
		s.follow(i, label, seen)
	}
	s.latest = end
	s.close(seen)
	return len(s.arrivals) > end
}

func (s *wordPaths) close(seen map[int32]bool) {
	for i := s.latest; i < len(s.arrivals); i++ {
		s.follow(i, lts.Tau, seen)
	}
}

// follow adds nothing once a path has failed, so that one stays the last.
func (s *wordPaths) follow(i int, label int32, seen map[int32]bool) {
	if s.failed {
		return
	}
	for _, e := range on(s.Edges(s.arrivals[i].To), label) {
		if !seen[e.To] && !s.failed {
			seen[e.To] = true
			s.arrivals = append(s.arrivals, wordStep{e, i})
			s.failed = e.To == lts.Error
		}
	}
}

// path returns one that fails, if any does.
func (s *wordPaths) path() (path []lts.Edge) {
	at := s.latest
	if s.failed {
		at = len(s.arrivals) - 1
	}
	for ; at > 0; at = s.arrivals[at].before {
		path = append(path, s.arrivals[at].Edge)
	}
	slices.Reverse(path)
	return path
}
