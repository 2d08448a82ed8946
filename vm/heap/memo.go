package heap

import "math/bits"

// A memo remembers numbers by rows of words. When it is full it forgets them, and gives up if
// they have seldom been asked for again.
type memo struct {
	cells       []uint32 // indexes into the arena
	arena       []uint64 // each row follows a word with its length and its number
	count, hits int
	useless     bool
}

const mostRemembered = 1 << 16

func (m *memo) forget(cells int) {
	*m = memo{cells: make([]uint32, cells), arena: make([]uint64, 1, 4*cells), useless: m.useless}
}

func (m *memo) get(row []uint64) (number uint32, ok bool) {
	at := *m.find(row)
	if at != 0 {
		m.hits++
	}
	return uint32(m.arena[at]), at != 0
}

// put is for a row that get does not know.
func (m *memo) put(row []uint64, number uint32) {
	switch old, hits := m.arena[1:], m.hits; {
	case m.count == mostRemembered:
		m.useless = m.hits < m.count/2
		m.forget(16)
	case 2*m.count == len(m.cells):
		for m.forget(2 * len(m.cells)); len(old) > 0; old = old[1+old[0]>>32:] {
			m.put(old[1:][:old[0]>>32], uint32(old[0]))
		}
		m.hits = hits
	}
	*m.find(row) = uint32(len(m.arena))
	m.arena = append(append(m.arena, uint64(len(row))<<32|uint64(number)), row...)
	m.count++
}

// find returns the cell of a row, which is 0 if it is not known.
func (m *memo) find(row []uint64) *uint32 {
	hash := uint64(len(row))
	for _, word := range row {
		hash = bits.RotateLeft64(hash, 23) + word*0x9e3779b97f4a7c15
	}
	for i := (hash ^ hash>>32) * 0xd6e8feb86659fd93 >> 40; ; i++ {
		cell := &m.cells[i&uint64(len(m.cells)-1)]
		if *cell == 0 {
			return cell
		}
		entry := m.arena[*cell:]
		if int(entry[0]>>32) != len(row) {
			continue
		}
		var flipped uint64
		for j, word := range entry[1:][:len(row)] {
			flipped |= word ^ row[j]
		}
		if flipped == 0 {
			return cell
		}
	}
}
