package vm

import (
	"math/bits"
	"slices"

	"github.com/proviso-go/proviso/vm/internal/store"
)

// successors collects what the expansion of a run of states yields.
type successors struct {
	keys        []uint64
	ends        []int // for each state, the number of keys so far
	faults      []fault
	transitions int
	rested      int // how many of the states have come to rest
	uncounted   int // how many of them a constraint cuts off
	// detailed asks for the action of each key, and for the keys of steps that change nothing.
	detailed bool
	actions  []*action
	// caused asks for the cause of each key. It does not go with detailed.
	caused bool
	causes []cause

	// These are for a formula.
	seeds  []uint64 // the keys from which to look for cycles
	seeded []int    // for each, the index of its state in the run
	moves  []stay   // for each key, in the search for cycles
}

// A fault is a violation that has no trace yet.
type fault struct {
	*Violation
	from    int  // the state; within successors, its index in the run
	inState bool // it is the state's, not a step's
	label   string
}

func (o *successors) reset() {
	o.keys, o.ends, o.faults, o.actions = o.keys[:0], o.ends[:0], o.faults[:0], o.actions[:0]
	o.causes, o.seeds, o.seeded, o.moves = o.causes[:0], o.seeds[:0], o.seeded[:0], o.moves[:0]
	o.transitions, o.rested, o.uncounted = 0, 0, 0
}

// span returns the indexes of one state's keys.
func (o *successors) span(state int) (first, end int) {
	if state > 0 {
		first = o.ends[state-1]
	}
	return first, o.ends[state]
}

func (o *successors) failState(v *Violation) {
	if v != nil {
		o.faults = append(o.faults, fault{Violation: v, from: len(o.ends), inState: true})
	}
}

func (o *successors) failStep(label string, faults ...*Violation) {
	for _, v := range faults {
		o.faults = append(o.faults, fault{Violation: v, from: len(o.ends), label: label})
	}
}

// tag gives an action to the keys that have none yet.
func (o *successors) tag(a *action, width int) {
	for o.detailed && len(o.actions)*width < len(o.keys) {
		o.actions = append(o.actions, a)
	}
	for o.caused && len(o.causes)*width < len(o.keys) {
		o.causes = append(o.causes, cause(a.index+1))
	}
}

// link returns what leads to key i from its state, whose keys begin at first. That is its index among
// those or, since some actions may have been asleep, a negative number that stands for its action and outcome.
func (o *successors) link(i, first, actions int) int {
	if !o.caused {
		return i - first
	}
	outcome := 0
	for ; i-outcome > first && o.causes[i-outcome-1] == o.causes[i]; outcome++ {
	}
	return -(outcome*actions + int(o.causes[i]))
}

// ordinal returns the index for a negative link, among the detailed successors of one state. It is
// past the last if there is none.
func (o *successors) ordinal(link, actions int) int {
	if i := slices.IndexFunc(o.actions, func(a *action) bool { return a.index == ^link%actions }); i >= 0 {
		return i + ^link/actions
	}
	return len(o.actions)
}

// find returns the index of a key, or -1.
func (o *successors) find(key []uint64, width int) int {
	key = store.Widen(key, len(key), max(width, len(key)))
	for i := 0; i < len(o.keys); i += width {
		if slices.Equal(o.keys[i:i+width], key) {
			return i / width
		}
	}
	return -1
}

// A deduplicator drops repeated transitions. Where several actions have one label, as hidden
// ones do, two may lead to the same state.
type deduplicator struct {
	all    successors
	table  []int32 // indexes into all, plus one
	failed []string
}

// like reports whether two actions look the same in a trace.
func (a *action) like(b *action) bool {
	return a.label == b.label && (a.index == idling) == (b.index == idling)
}

// fireDistinct is fireSome for a network in which a label has several actions.
func (e *expander) fireDistinct(from []uint64, out *successors) error {
	s, width := &e.dedup, len(from)
	s.all.detailed = true
	s.all.reset()
	err := e.fireSome(from, &s.all)

	size := bits.Len(uint(2*len(s.all.actions)) | 1)
	s.table = append(s.table[:0], make([]int32, 1<<size)...)
	for i, a := range s.all.actions {
		key, hash := s.all.keys[i*width:][:width], uint64(0)
		for _, word := range key {
			hash = (hash ^ word) * 0x9e3779b97f4a7c15
		}
		at := int(hash >> (64 - size))
		for ; s.table[at] != 0; at = (at + 1) & (len(s.table) - 1) {
			if j := int(s.table[at] - 1); slices.Equal(s.all.keys[j*width:][:width], key) && s.all.actions[j].like(a) {
				break
			}
		}
		if s.table[at] == 0 {
			s.table[at] = int32(i + 1)
			out.keys = append(out.keys, key...)
			out.transitions++
			out.tag(a, width)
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
