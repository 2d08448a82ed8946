package vm

import (
	"slices"

	"github.com/proviso-go/proviso/vm/internal/store"
	"github.com/proviso-go/proviso/vm/internal/tuning"
)

// origin returns the key of the state before the initial ones, in which no part has started.
func (s *search) origin() []uint64 {
	key := make([]uint64, s.width)
	key[0] = store.Origin
	return key
}

// overflowed reports whether a worker has run out of room in its keys since the
// last call. If so, its successors are wrong.
func (s *search) overflowed() (overflow bool) {
	for _, e := range s.workers {
		overflow = overflow || e.codec.Overflow
		e.codec.Overflow = false
	}
	return overflow
}

// widen makes room in the visited keys for every bit that has been seen to vary.
// It returns the function that brings other keys to the new form.
func (s *search) widen() func(keys []uint64) []uint64 {
	old, width := s.width, s.space.layout.Width()
	if width <= tuning.Widest {
		s.width = width
		s.space.visited.Widen(width)
		if s.cycles != nil {
			s.cycles.visited.Widen(width)
		}
		return func(keys []uint64) []uint64 { return store.Widen(keys, old, width) }
	}
	s.mu.Lock()
	s.width, s.space.tree = 1, store.NewTree()
	s.mu.Unlock()
	folder := s.space.tree.Folder(s.workers[0].codec)
	s.space.visited = s.space.visited.Fold(folder.Fold)
	if s.cycles != nil {
		s.cycles.visited = s.cycles.visited.Fold(folder.Fold)
	}
	return func(keys []uint64) []uint64 {
		folded := make([]uint64, len(keys)/old)
		for i := range folded {
			folded[i] = folder.Fold(keys[i*old:][:old])
		}
		return folded
	}
}

// unfolded returns a stored key as the codec reads it.
func (e *expander) unfolded(key []uint64) []uint64 {
	if e.tree == nil {
		return key
	}
	if e.folder == nil {
		e.folder = e.tree.Folder(e.codec)
	}
	return e.folder.Unfold(key[0])
}

// expandStored is expand for keys as the search stores them. The state has the
// given number, which is [None] for the origin.
func (e *expander) expandStored(key []uint64, number int, out *successors) error {
	e.number = number
	if e.tree == nil {
		return e.expand(key, number == None, out)
	}
	wide := &e.wide
	wide.detailed, wide.caused = out.detailed, out.caused
	for {
		wide.reset()
		from := e.unfolded(key)
		err := e.expand(from, number == None, wide)
		if e.codec.Overflow {
			e.codec.Overflow = false
			e.folder.Grow()
			continue
		}
		for keys := wide.keys; len(keys) > 0; keys = keys[len(from):] {
			out.keys = append(out.keys, e.folder.Fold(keys[:len(from)]))
		}
		for _, f := range wide.faults {
			f.from = len(out.ends)
			out.faults = append(out.faults, f)
		}
		for seed := range slices.Chunk(wide.seeds, len(from)) {
			out.seeds, out.seeded = append(out.seeds, e.folder.Fold(seed)), append(out.seeded, len(out.ends))
		}
		out.ends, out.actions, out.moves = append(out.ends, len(out.keys)), append(out.actions, wide.actions...), append(out.moves, wide.moves...)
		out.causes = append(out.causes, wide.causes...)
		out.transitions, out.rested = out.transitions+wide.transitions, out.rested+wide.rested
		out.uncounted += wide.uncounted
		return err
	}
}

// stored returns a successor's key as the search stores it.
func (e *expander) stored(key []uint64) []uint64 {
	if e.tree == nil {
		return key
	}
	e.folded[0] = e.folder.Fold(key)
	return e.folded[:]
}
