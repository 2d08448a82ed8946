package store

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"slices"
	"sync"
	"sync/atomic"
)

// maxID leaves the users of an [Interner] a bit, and two values, of a uint32.
const maxID = 1<<31 - 3

// An Interner numbers byte strings from 0, as collapse compression does with the states of each
// component. Long strings are stored as lists of pieces, which they share. It is safe for concurrent
// use, and its zero value is ready.
type Interner struct {
	// Most strings are known, and finding one takes no lock: nothing that a view
	// leads to changes once a cell of its table, or the count, has published it.
	view   atomic.Pointer[view]
	pieces atomic.Pointer[Interner]
	_      [64]byte // keeps the writers' cache line from the readers

	mu    sync.Mutex
	count atomic.Uint32
	used  int // of the last page

	longest atomic.Int64 // of the long strings, or nearly so
}

// A view is replaced whenever one of its slices must grow.
type view struct {
	table  []uint64 // the top half of an entry's hash, then its number plus one
	places []place  // by number
	pages  [][]byte // each entry follows its header
}

type place struct{ page, offset uint32 }

const (
	pageSize  = 1 << 20
	pieceSize = 64
	longText  = 3 * pieceSize
)

// A header is twice the length of an entry, plus one if that lists pieces.
type header uint64

var seed = maphash.MakeSeed()

// ID returns the number of a string, and keeps a copy of it if it is new.
func (in *Interner) ID(text []byte) uint32 {
	if len(text) <= longText {
		return in.id(text, header(2*len(text)))
	}
	if in.pieces.Load() == nil {
		in.pieces.CompareAndSwap(nil, &Interner{})
	}
	if size := int64(len(text)); size > in.longest.Load() {
		in.longest.Store(size)
	}
	var room [256]byte
	list := room[:0]
	for piece := range slices.Chunk(text, pieceSize) {
		list = binary.AppendUvarint(list, uint64(in.pieces.Load().id(piece, header(2*len(piece)))))
	}
	return in.id(list, header(2*len(list)+1))
}

// Prefetch starts to fetch what ID will need for a string, for a caller that has other work to
// do first.
func (in *Interner) Prefetch(text []byte) {
	if v := in.view.Load(); v != nil && len(text) <= longText {
		var first uint64
		prefetch(&v.table[maphash.Bytes(seed, text)>>32&uint64(len(v.table)-1)], 1, 1, &first, 1, 1)
	}
}

func (in *Interner) id(entry []byte, h header) uint32 {
	tag := maphash.Bytes(seed, entry) >> 32
	if v := in.view.Load(); v != nil {
		if id, free := in.find(v, entry, h, tag); free == nil {
			return id
		}
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	v := in.roomFor(len(entry) + binary.MaxVarintLen32)
	id, free := in.find(v, entry, h, tag)
	if free == nil {
		return id
	}
	if id = in.count.Load(); id > maxID {
		panic("store: more than two billion distinct parts of states")
	}
	last := len(v.pages) - 1
	v.places[id] = place{uint32(last), uint32(in.used)}
	in.used = len(append(binary.AppendUvarint(v.pages[last][:in.used], uint64(h)), entry...))
	in.count.Store(id + 1)
	atomic.StoreUint64(free, tag<<32|uint64(id+1))
	return id
}

// find returns the number of an entry, or else the cell for it.
func (in *Interner) find(v *view, entry []byte, h header, tag uint64) (id uint32, free *uint64) {
	mask := uint64(len(v.table) - 1)
	for i := tag & mask; ; i = (i + 1) & mask {
		cell := atomic.LoadUint64(&v.table[i])
		if cell == 0 {
			return 0, &v.table[i]
		}
		if cell>>32 == tag {
			if other, otherHeader := in.entry(uint32(cell) - 1); otherHeader == h && bytes.Equal(other, entry) {
				return uint32(cell) - 1, nil
			}
		}
	}
}

// Text returns the string that has a number. It must not be changed.
func (in *Interner) Text(id uint32) []byte {
	entry, h := in.entry(id)
	if h%2 == 0 {
		return entry
	}
	text := make([]byte, 0, len(entry)*pieceSize)
	for len(entry) > 0 {
		piece, n := binary.Uvarint(entry)
		text, entry = append(text, in.pieces.Load().Text(uint32(piece))...), entry[n:]
	}
	return text
}

// Len returns the number of strings.
func (in *Interner) Len() int { return int(in.count.Load()) }

// NextGrowth estimates the most memory that one more string may take at once. A table may
// double, and so may a state that grows, which is then in the data and in several copies.
func (in *Interner) NextGrowth() int64 {
	const bytesPerEntry, copies = 32, 4
	growth := int64(in.Len())*bytesPerEntry + 2*copies*in.longest.Load()
	if pieces := in.pieces.Load(); pieces != nil {
		growth += pieces.NextGrowth()
	}
	return growth
}

// entry takes the newest view, since the page may be younger than the one in which the number
// was found.
func (in *Interner) entry(id uint32) ([]byte, header) {
	v := in.view.Load()
	at := v.places[id]
	rest := v.pages[at.page][at.offset:]
	h, n := binary.Uvarint(rest)
	return rest[n:][: h/2 : h/2], header(h)
}

// roomFor returns a view that can take one more entry of that size.
func (in *Interner) roomFor(size int) *view {
	old := in.view.Load()
	if old == nil {
		old = &view{}
	}
	crowded := in.Len() == len(old.places)
	full := len(old.pages) == 0 || len(old.pages[len(old.pages)-1])-in.used < size
	if !crowded && !full {
		return old
	}
	v := *old
	if crowded {
		v.grow()
	}
	if full {
		v.pages = append(v.pages, make([]byte, max(size, min(128<<min(len(v.pages), 20), pageSize))))
		in.used = 0
	}
	in.view.Store(&v)
	return &v
}

func (v *view) grow() {
	table := make([]uint64, max(8, 2*len(v.table)))
	mask := uint64(len(table) - 1)
	for _, cell := range v.table {
		if cell == 0 {
			continue
		}
		i := cell >> 32 & mask
		for table[i] != 0 {
			i = (i + 1) & mask
		}
		table[i] = cell
	}
	places := make([]place, len(table)*3/4)
	copy(places, v.places)
	v.table, v.places = table, places
}
