package vm

import (
	"math/bits"

	"github.com/proviso-go/proviso/vm/heap"
	"github.com/proviso-go/proviso/vm/internal/store"
)

// sections are the part of an inline part's data that is not plain memory: its maps, slices,
// strings and pointers. Each has a slot, which holds the number of its state. After a step, only
// those that it has touched are saved, and put back.
type sections struct {
	all       []*heap.Section
	states    []store.Interner
	first     int      // their first slot
	loaded    []uint64 // the number of each one's state, plus one
	now       []uint64 // that of those which a step has touched
	spreaders []*store.Spreader
	text      []byte
}

// newSections is called while the data is as it was built, which is state 0 of each. It returns
// nil if they cannot be saved apart.
func newSections(all []*heap.Section, sp *space) *sections {
	s := &sections{all: all, states: sp.sections, loaded: make([]uint64, len(all)), now: make([]uint64, len(all))}
	if !s.save(1<<len(all) - 1) {
		return nil
	}
	return s
}

func (s *sections) use(codec *store.Codec) {
	for i := range s.all {
		s.spreaders = append(s.spreaders, codec.Spreader(s.first+i))
	}
}

// load puts the states in some slots into the data.
func (s *sections) load(slots []uint64) {
	for i, id := range slots[s.first:][:len(s.all)] {
		if section := s.all[i]; s.loaded[i] != id+1 {
			section.Load(uint32(id), s.states[i].Text(uint32(id)))
			s.loaded[i] = id + 1
		} else if section.Touched() {
			section.Restore()
		}
	}
}

// save finds the states of some sections, and reports whether they are still apart.
func (s *sections) save(set uint64) (ok bool) {
	for rest := set; rest != 0; rest &= rest - 1 {
		i := bits.TrailingZeros64(rest)
		id, known := s.all[i].Recognise()
		if !known {
			if s.text, ok = s.all[i].Save(s.text[:0]); !ok {
				return false
			}
			id = s.states[i].ID(s.text)
			s.all[i].Remember(id)
		}
		s.now[i] = uint64(id)
	}
	for rest := set; rest != 0; rest &= rest - 1 {
		if !s.all[bits.TrailingZeros64(rest)].Apart(s.all, set) {
			return false
		}
	}
	return true
}

// changed reports whether the data differs from the loaded state.
func (s *sections) changed() bool {
	set := heap.Touched(s.all)
	if !s.save(set) {
		return true
	}
	for ; set != 0; set &= set - 1 {
		if i := bits.TrailingZeros64(set); s.now[i]+1 != s.loaded[i] {
			return true
		}
	}
	return false
}

// collect moves the data's changes into a key, and so restores the loaded state. It reports false
// if the sections have come to share memory.
func (s *sections) collect(key []uint64) (ok bool) {
	set := heap.Touched(s.all)
	for ok = s.save(set); set != 0; set &= set - 1 {
		i := bits.TrailingZeros64(set)
		if ok {
			s.spreaders[i].Flip(key, s.now[i]^(s.loaded[i]-1))
		}
		s.all[i].Restore()
	}
	return ok
}
