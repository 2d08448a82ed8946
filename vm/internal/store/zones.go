package store

import (
	"encoding/binary"

	"github.com/proviso-go/proviso/vm/dbm"
)

// Zones is the passed list of a search with clocks: for each discrete state, zones of which none
// includes another. Few different rows occur in them, so each row is stored once, and a zone is
// the numbers of its rows.
type Zones struct {
	size   int // of a row
	rowIDs Interner
	rows   [][]dbm.Bound // in pages
	text   []byte

	first   []int32    // by state: its list of entries, or 0
	pages   [][]uint32 // an entry is the next in its list, its owner, and then its rows
	entries int32
	free    int32 // the list of those that are not in use
	count   int
}

const (
	entriesPerPage = 1 << 10
	rowsPerPage    = 1 << 8
)

// NewZones returns an empty store for zones of a size.
func NewZones(size int) *Zones { return &Zones{size: size} }

// Len returns the number of zones.
func (s *Zones) Len() int { return s.count }

// Rows returns the number of different rows.
func (s *Zones) Rows() int { return s.rowIDs.Len() }

func (s *Zones) entry(e int32) []uint32 {
	return s.pages[e/entriesPerPage][int(e%entriesPerPage)*(s.size+2):][:s.size+2]
}

func (s *Zones) row(id uint32) []dbm.Bound {
	return s.rows[id/rowsPerPage][int(id%rowsPerPage)*s.size:][:s.size]
}

// Covers reports whether one of a state's zones includes z.
func (s *Zones) Covers(state int, z dbm.Zone) bool {
	if state >= len(s.first) {
		return false
	}
next:
	for e := s.first[state]; e != 0; {
		entry := s.entry(e)
		e = int32(entry[0])
		for i, id := range entry[2:] {
			if !tighter(z.Row(i), s.row(id)) {
				continue next
			}
		}
		return true
	}
	return false
}

func tighter(row, other []dbm.Bound) bool {
	for j, b := range other[:len(row)] {
		if row[j] > b {
			return false
		}
	}
	return true
}

// Add stores a zone for an owner, and returns its entry. It takes out the state's zones that the
// new one includes, and tells their owners, who must then Release them.
func (s *Zones) Add(state int, z dbm.Zone, owner int32, covered func(owner int32)) int32 {
	if state >= len(s.first) {
		s.first = append(s.first, make([]int32, state+1-len(s.first))...)
	}
	added := s.allocate()
	fresh := s.entry(added)
	fresh[0], fresh[1], s.first[state] = uint32(s.first[state]), uint32(owner), added
	for i := range s.size {
		fresh[2+i] = s.intern(z.Row(i))
	}
	s.count++
	for before := fresh; before[0] != 0; {
		if entry := s.entry(int32(before[0])); s.within(entry[2:], fresh[2:]) {
			before[0] = entry[0]
			s.count--
			covered(int32(entry[1]))
		} else {
			before = entry
		}
	}
	return added
}

func (s *Zones) within(rows, others []uint32) bool {
	for i, id := range rows {
		if id != others[i] && !tighter(s.row(id), s.row(others[i])) {
			return false
		}
	}
	return true
}

func (s *Zones) intern(row []dbm.Bound) uint32 {
	s.text = s.text[:0]
	for _, b := range row {
		if b == dbm.Infinity {
			s.text = append(s.text, 0)
		} else {
			s.text = binary.AppendUvarint(s.text, uint64(b<<1^b>>63)+1)
		}
	}
	id := s.rowIDs.ID(s.text)
	if int(id/rowsPerPage) == len(s.rows) {
		s.rows = append(s.rows, make([]dbm.Bound, rowsPerPage*s.size))
	}
	copy(s.row(id), row)
	return id
}

func (s *Zones) allocate() int32 {
	if e := s.free; e != 0 {
		s.free = int32(s.entry(e)[0])
		return e
	}
	s.entries++
	if int(s.entries/entriesPerPage) == len(s.pages) {
		s.pages = append(s.pages, make([]uint32, entriesPerPage*(s.size+2)))
	}
	return s.entries
}

// Release lets the entry of a covered zone be used again.
func (s *Zones) Release(e int32) { s.entry(e)[0], s.free = uint32(s.free), e }

// Load copies the zone of an entry.
func (s *Zones) Load(e int32, into dbm.Zone) {
	for i, id := range s.entry(e)[2:] {
		copy(into.Row(i), s.row(id))
	}
}
