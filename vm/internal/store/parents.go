package store

import (
	"encoding/binary"
	"slices"
)

// A Parents is the tree of a breadth-first search: for each state, which successor of which
// parent it is. Parents come in rising order, so a link takes about
// two bytes. The states themselves are found again by taking the same steps.
type Parents struct {
	blocks [][]byte
	open   []byte
	count  int
	parent int // of the last link in the open block, plus one
}

const linksPerBlock = 4096

// Add links the next state to its parent, which is -1 for an initial state.
func (t *Parents) Add(parent, ordinal int) {
	t.open = binary.AppendUvarint(t.open, uint64(parent+1-t.parent))
	t.open = binary.AppendVarint(t.open, int64(ordinal))
	t.parent = parent + 1
	t.count++
	if t.count%linksPerBlock == 0 {
		t.blocks = append(t.blocks, slices.Clone(t.open))
		t.open, t.parent = t.open[:0], 0
	}
}

type link struct{ parent, ordinal int }

// Path returns the ordinals of the successors that lead to a state.
func (t *Parents) Path(state int) []int {
	var path []int
	var links []link
	for decoded := -1; state >= 0; {
		if block := state / linksPerBlock; block != decoded {
			links, decoded = t.decode(block, links[:0]), block
		}
		l := links[state%linksPerBlock]
		path, state = append(path, l.ordinal), l.parent
	}
	slices.Reverse(path)
	return path
}

func (t *Parents) decode(block int, links []link) []link {
	data := t.open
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
