package vm

import (
	"math/bits"

	"github.com/proviso-go/proviso/vm/heap"
	"github.com/proviso-go/proviso/vm/internal/store"
)

// sections are the part of an inline part's data that is not plain memory: its maps, slices,
// strings and pointers. Each has a slot, which holds the number of its state. After a step, only
// those that it has touched are numbered, and put back.
type sections struct {
	all       *heap.Sections
	first     int // their first slot
	spreaders []*store.Spreader
}

func (s *sections) use(codec *store.Codec) {
	for i := range s.all.Len() {
		s.spreaders = append(s.spreaders, codec.Spreader(s.first+i))
	}
}

// load puts the states in some slots into the data.
func (s *sections) load(slots []uint64) { s.all.Load(slots[s.first:]) }

// changed reports whether the data differs from the loaded state.
func (s *sections) changed() bool { return s.all.Changed() }

// collect moves the data's changes into a key, and so restores the loaded state. It reports false
// if the sections have come to share memory.
func (s *sections) collect(key []uint64) bool {
	touched, ok := s.all.Undo()
	for ; ok && touched != 0; touched &= touched - 1 {
		i := bits.TrailingZeros64(touched)
		s.spreaders[i].Flip(key, s.all.Flipped(i))
	}
	return ok
}
