package store

import "math/bits"

// A Memo remembers numbers above 0 by pairs of numbers. When it is full, it forgets them all.
// It is for one goroutine, and its zero value is ready.
type Memo struct {
	cells []memoCell
	room  int
	shift uint8
}

type memoCell struct{ a, b, value uint32 }

// mostMemoCells keeps a [Memo] to 24 MiB.
const mostMemoCells = 1 << 21

// Get returns the number for a pair, or 0.
func (m *Memo) Get(a, b uint32) uint32 {
	for i := m.firstProbe(a, b); i < uint64(len(m.cells)); i++ {
		if c := &m.cells[i]; c.a == a && c.b == b || c.value == 0 {
			return c.value
		}
	}
	return 0
}

func (m *Memo) firstProbe(a, b uint32) uint64 {
	return (uint64(a)<<32 | uint64(b)) * mixA >> (m.shift & 63)
}

// Put sets the number for a pair that has none.
func (m *Memo) Put(a, b, value uint32) {
	if m.room == 0 {
		m.grow()
	}
	m.room--
	for i := m.firstProbe(a, b); i < uint64(len(m.cells)); i++ { // beyond the end it is forgotten
		if m.cells[i].value == 0 {
			m.cells[i] = memoCell{a, b, value}
			return
		}
	}
}

func (m *Memo) grow() {
	const overhang = 16 // spares the probes a wrap-around
	old, size := m.cells, max(64, 2*(len(m.cells)-overhang))
	if size > mostMemoCells {
		clear(m.cells)
		m.room = mostMemoCells / 2
		return
	}
	m.cells, m.room, m.shift = make([]memoCell, size+overhang), size/2, uint8(64-bits.TrailingZeros(uint(size)))
	for _, c := range old {
		if c.value != 0 {
			m.Put(c.a, c.b, c.value)
		}
	}
}
