package vm

import (
	"math/bits"
	"slices"
)

// A sieve drops repeated transitions. Where several actions have one label, as hidden
// ones do, two may lead to the same state.
type sieve struct {
	all    successors
	table  []int32 // indexes into all, plus one
	failed []string
}

// fireDistinct is fireSome for such a network.
func (e *expander) fireDistinct(from []uint64, out *successors) error {
	s, width := &e.sieve, len(from)
	s.all.detailed = true
	s.all.reset()
	err := e.fireSome(from, &s.all)

	size := bits.Len(uint(2*len(s.all.labels)) | 1)
	s.table = append(s.table[:0], make([]int32, 1<<size)...)
	for i, label := range s.all.labels {
		key, hash := s.all.keys[i*width:][:width], uint64(0)
		for _, word := range key {
			hash = (hash ^ word) * 0x9e3779b97f4a7c15
		}
		at := int(hash >> (64 - size))
		for ; s.table[at] != 0; at = (at + 1) & (len(s.table) - 1) {
			if j := int(s.table[at] - 1); slices.Equal(s.all.keys[j*width:][:width], key) && s.all.labels[j] == label {
				break
			}
		}
		if s.table[at] == 0 {
			s.table[at], out.keys = int32(i+1), append(out.keys, key...)
			out.transitions++
			out.label(label, width)
		}
	}
	s.failed = s.failed[:0]
	for _, f := range s.all.faults {
		out.failStep(f.label, f.Violation)
		if !slices.Contains(s.failed, f.label) {
			s.failed = append(s.failed, f.label)
		}
	}
	out.transitions += len(s.failed)
	return err
}
