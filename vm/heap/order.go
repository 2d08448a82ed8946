package heap

import (
	"bytes"
	"cmp"
	"math/bits"
	"slices"
	"unsafe"
)

// Keys that are not numbers or strings are put in a canonical order by trial walks: each
// is encoded, and its nodes are then forgotten. These limits bound the cost. Beyond
// them, entries may tie that a longer look would tell apart.
const (
	maxDepth      = 2   // trials within trials
	maxTrialNodes = 512 // nodes walked in one trial
	maxRounds     = 64  // of breaking ties in one map
)

// A rank is what an entry is sorted by.
type rank struct {
	number  uint64
	text    []byte
	address uintptr // the last resort, which at least does not vary between calls
	entry   unsafe.Pointer
}

func compareRanks(a, b rank) int {
	if a.number != b.number {
		return cmp.Compare(a.number, b.number)
	}
	if c := bytes.Compare(a.text, b.text); c != 0 {
		return c
	}
	return cmp.Compare(a.address, b.address)
}

// sortPlainKeys sorts entries whose keys are numbers or strings. Most maps are small,
// and for them it spares the general sort's copies and calls.
func sortPlainKeys(ranks []rank) {
	if len(ranks) > 12 {
		slices.SortFunc(ranks, compareRanks)
		return
	}
	for i := range ranks {
		least := &ranks[i]
		for j := i + 1; j < len(ranks); j++ {
			if r := &ranks[j]; r.number < least.number || string(r.text) < string(least.text) {
				least = r
			}
		}
		if least != &ranks[i] {
			*least, ranks[i] = ranks[i], *least
		}
	}
}

type mapScratch struct {
	entries entryPool
	inPlace pooledEntries // has only the ranks of a small map
	texts   []byte
}

// visitMap encodes a map as its length plus one, and its entries. If they have
// no certain order and the map can still wait, it writes a zero and returns false.
func (w *walker) visitMap(i int, last bool) bool {
	m, p := w.nodes[i].ptr, w.nodes[i].plan.table
	if h := p.small(m); h != nil && p.order < byEncoding && w.kept == nil && w.swap == nil {
		w.visitGroup(i, p, h)
		return true
	}
	count := p.access.len(m)
	tried := p.order >= byEncoding
	if count == 0 || tried && w.depth == maxDepth {
		w.number(count + 1)
		return true
	}
	ranks := w.gather(i, count)
	switch {
	case !tried:
	case w.depth > 0:
		// The sorted trials stand for the entries, so that a tie here is not left to chance.
		w.sortByTrial(p.entry, ranks)
		w.number(count + 1)
		for _, r := range ranks {
			w.buf = append(w.buf, r.text...)
		}
		return true
	case count > 1 && w.sortByTrial(p.key, ranks) && w.sortByTrial(p.entry, ranks):
		if !last {
			w.number(0)
			return false
		}
		w.breakTies(p, ranks)
	}
	w.number(count + 1)
	for i := range ranks {
		w.value(p.key, ranks[i].entry)
		w.value(p.value, p.valueIn(ranks[i].entry))
	}
	return true
}

// gather makes map i the current node, and lists its entries: in order, if the keys are plain.
func (w *walker) gather(i, count int) []rank {
	m, p := w.nodes[i].ptr, w.nodes[i].plan.table
	s := w.scratch[w.depth].entries.get(p, count)
	w.current, w.base = i, s.array
	var slots uint64 // that are in use, if the entries stay in their group
	switch h := p.small(m); {
	case w.kept != nil && w.depth == 0:
		w.base, _ = p.entries(m)
		w.kept[i], w.nodes[i].len = w.base, count
		s = &pooledEntries{}
	case h != nil:
		w.base, slots, s = h.slots(), h.full(), &w.scratch[w.depth].inPlace
	case p.order < byEncoding && len(s.ranks) == count && w.constants.detail < Tail && p.access.refresh(m, w.base, count):
		return s.ranks // the keys are those of last time, and looking them up is faster than ranging and sorting
	default:
		p.access.gather(m, w.base, count)
	}
	s.ranks = slices.Grow(s.ranks[:0], count)[:count]
	for j := range s.ranks {
		r := &s.ranks[j]
		*r = rank{entry: p.entry.index(w.base, j)}
		if slots != 0 {
			r.entry, slots = p.entry.index(w.base, bits.TrailingZeros64(slots)/8), slots&(slots-1)
		}
		switch p.order {
		case byText:
			key := w.stringAt(p.key.typ, r.entry)
			r.text = unsafe.Slice(unsafe.StringData(key), len(key))
		case byNumber:
			copy(bytesAt(unsafe.Pointer(&r.number), 8), bytesAt(r.entry, p.key.size))
		}
	}
	if p.order < byEncoding {
		sortPlainKeys(s.ranks)
	}
	return s.ranks
}

// sortByTrial sorts entries by how they encode, as far as p covers them, and reports a tie.
func (w *walker) sortByTrial(p *plan, ranks []rank) (tie bool) {
	s, out, mark := &w.scratch[w.depth], w.buf, len(w.nodes)
	w.buf = s.texts[:0]
	for i := range ranks {
		r, start := &ranks[i], len(w.buf)
		w.try(p, r.entry)
		r.text = w.buf[start:]
		if len(w.nodes) > mark {
			r.address = uintptr(w.nodes[mark].ptr)
		}
		w.truncate(mark)
	}
	s.texts, w.buf = w.buf, out
	slices.SortFunc(ranks, compareRanks)
	for i := range ranks {
		if tied(ranks, i) {
			return true
		}
	}
	return false
}

func tied(ranks []rank, i int) bool {
	return i > 0 && bytes.Equal(ranks[i-1].text, ranks[i].text) ||
		i+1 < len(ranks) && bytes.Equal(ranks[i].text, ranks[i+1].text)
}

// try encodes a value of the current map, with the nodes that it adds.
func (w *walker) try(p *plan, entry unsafe.Pointer) {
	current, base, first := w.current, w.base, len(w.nodes)
	w.depth++
	w.value(p, entry)
	for i := first; i < min(len(w.nodes), first+maxTrialNodes); i++ {
		w.visit(i)
	}
	w.depth--
	w.current, w.base = current, base
}

// breakTies settles the entries that are unique, or else any one, and sorts the
// rest again: objects that they share with a settled entry now have numbers.
func (w *walker) breakTies(p *mapPlan, ranks []rank) {
	mark, length := len(w.nodes), len(w.buf)
	for range maxRounds {
		var unique, rest []rank
		for i, r := range ranks {
			if tied(ranks, i) {
				rest = append(rest, r)
			} else {
				unique = append(unique, r)
			}
		}
		copy(ranks[copy(ranks, unique):], rest)
		settled := max(len(unique), 1)
		for _, r := range ranks[:settled] {
			w.try(p.entry, r.entry)
		}
		if ranks = ranks[settled:]; !w.sortByTrial(p.entry, ranks) {
			break
		}
	}
	w.truncate(mark)
	w.buf = w.buf[:length]
}
