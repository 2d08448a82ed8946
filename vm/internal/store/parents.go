package store

import (
	"encoding/binary"
	"slices"
	"sort"
)

// A Parents is the tree of a breadth-first search: for each state, which successor of which
// parent it is. Parents come in rising order, so a link takes about
// two bytes. The states themselves are found again by taking the same steps.
type Parents struct {
	blocks [][]byte
	ends   []int // for each block, the number of links so far
	open   Links
}

// Links are those of some states in a row. Goroutines can write them apart from the tree.
type Links struct {
	data   []byte
	count  int
	parent int // of the last link, plus one
}

const linksPerBlock = 4096

// Add links the next state to its parent, which is -1 for an initial state.
func (l *Links) Add(parent, ordinal int) {
	l.data = binary.AppendVarint(binary.AppendUvarint(l.data, uint64(parent+1-l.parent)), int64(ordinal))
	l.parent = parent + 1
	l.count++
}

// Add is as [Links.Add].
func (t *Parents) Add(parent, ordinal int) {
	t.open.Add(parent, ordinal)
	if t.open.count == linksPerBlock {
		t.close(&t.open)
	}
}

// Take moves the links of the next states into the tree.
func (t *Parents) Take(l *Links) {
	t.close(&t.open)
	t.close(l)
}

func (t *Parents) close(l *Links) {
	if l.count > 0 {
		t.blocks, t.ends = append(t.blocks, slices.Clone(l.data)), append(t.ends, t.first(len(t.ends))+l.count)
	}
	*l = Links{data: l.data[:0]}
}

// first returns the state whose link begins a block.
func (t *Parents) first(block int) int {
	if block == 0 {
		return 0
	}
	return t.ends[block-1]
}

type link struct{ parent, ordinal int }

// Path returns the ordinals of the successors that lead to a state.
func (t *Parents) Path(state int) []int {
	var path []int
	var links []link
	for first := state + 1; state >= 0; {
		if state < first {
			block := sort.SearchInts(t.ends, state+1)
			links, first = t.decode(block, links[:0]), t.first(block)
		}
		l := links[state-first]
		path, state = append(path, l.ordinal), l.parent
	}
	slices.Reverse(path)
	return path
}

func (t *Parents) decode(block int, links []link) []link {
	data := t.open.data
	if block < len(t.blocks) {
		data = t.blocks[block]
	}
	for parent := -1; len(data) > 0; {
		gap, n := binary.Uvarint(data)
		ordinal, m := binary.Varint(data[n:])
		parent += int(gap)
		links, data = append(links, link{parent, int(ordinal)}), data[n+m:]
	}
	return links
}
