package store

import (
	"iter"
	"math/bits"
	"slices"
)

// Shards is the number of parts of a [Set]. Each grows on its own, so growing
// never holds a second copy of more than one.
const Shards = 32

// A Set is an open-addressing table of keys. Goroutines may insert at the same
// time if they keep to different shards.
//
// A key is kept with its hash in place of its first word. Given the other words,
// each determines the other, so nothing is lost and no hash is computed twice.
type Set struct {
	width  int
	stride int // width, and one more word if keys have numbers
	shards [Shards]shard
}

type shard struct {
	cells      []uint64
	size, room int      // places, and how many more may be filled before it grows
	_          [24]byte // shards of different goroutines share no cache line
}

// NewSet returns an empty set of keys of that many words. A numbered set keeps
// a word beside each key.
func NewSet(width int, numbered bool) *Set {
	s := &Set{width: width, stride: width}
	if numbered {
		s.stride++
	}
	return s
}

// Two odd numbers, and their inverses modulo 2^64.
const (
	mixA, unmixA = 0x9e3779b97f4a7c15, 0xf1de83e19937733d
	mixB, unmixB = 0xd6e8feb86659fd93, 0xcfee444d8b59a89b
)

// mix is a bijection that keeps 0.
func mix(x uint64) uint64 {
	x *= mixA
	x = (x ^ x>>32) * mixB
	return x ^ x>>32
}

func unmix(x uint64) uint64 {
	x = (x ^ x>>32) * unmixB
	return (x ^ x>>32) * unmixA
}

// salt sums up the words of a key after the first. It does not change when zero
// words are added, and it lacks the [Origin] bit, so that no hash is 0.
func salt(rest []uint64) uint64 {
	var h uint64
	for i := len(rest) - 1; i >= 0; i-- {
		h = mix(h ^ rest[i])
	}
	return h &^ Origin
}

func hash(key []uint64) uint64 { return mix(key[0] ^ salt(key[1:])) }

func (sh *shard) firstProbe(h uint64) int {
	place, _ := bits.Mul64(h, uint64(sh.size))
	return int(place)
}

// find returns the place of the key with this hash and these further words, or the
// empty one where it belongs.
func (s *Set) find(sh *shard, h uint64, rest []uint64) []uint64 {
probing:
	for i := sh.firstProbe(h); ; i++ {
		if i == sh.size {
			i = 0
		}
		place := sh.cells[i*s.stride:][:s.stride]
		if place[0] == 0 {
			return place
		}
		if place[0] != h {
			continue
		}
		for j, word := range rest {
			if place[j+1] != word {
				continue probing
			}
		}
		return place
	}
}

// Number reports whether the key is in the set, and its number if it has one.
func (s *Set) Number(key []uint64) (number int, ok bool) {
	h := hash(key)
	sh := &s.shards[h%Shards]
	if sh.size == 0 {
		return 0, false
	}
	place := s.find(sh, h, key[1:])
	return int(place[s.stride-1]), place[0] != 0
}

// Numbers appends the number of each key in a numbered set, or -1. It waits for the memory of all
// at once.
func (s *Set) Numbers(numbers []int, keys []uint64) []int {
	if s.width > 1 {
		s.Prefetch(keys)
		for key := range slices.Chunk(keys, s.width) {
			number, ok := s.Number(key)
			if !ok {
				number = -1
			}
			numbers = append(numbers, number)
		}
		return numbers
	}
	const stride = 2
	for _, key := range keys {
		h := mix(key)
		if sh := &s.shards[h%Shards]; sh.size > 0 {
			prefetch(&sh.cells[0], uint64(sh.size), stride, &h, 1, 1)
		}
	}
	for _, key := range keys {
		h, number := mix(key), -1
		sh := &s.shards[h%Shards]
		for i, cells := stride*sh.firstProbe(h), sh.cells; cells != nil && cells[i] != 0; {
			if cells[i] == h {
				number = int(cells[i+1])
				break
			}
			if i += stride; i == len(cells) {
				i = 0
			}
		}
		numbers = append(numbers, number)
	}
	return numbers
}

// Insert adds the key, with that number if the set is numbered, unless it is
// there. It returns the number that the key has.
func (s *Set) Insert(key []uint64, number int) (has int, added bool) {
	return s.insert(hash(key), key[1:], number)
}

func (s *Set) insert(h uint64, rest []uint64, number int) (has int, added bool) {
	sh := &s.shards[h%Shards]
	if sh.room == 0 {
		s.grow(int(h % Shards))
	}
	place := s.find(sh, h, rest)
	if added = place[0] == 0; added {
		place[s.stride-1] = uint64(number)
		place[0] = h
		for j, word := range rest {
			place[j+1] = word
		}
		sh.room--
	}
	return int(place[s.stride-1]), added
}

// Prefetch starts to load the places of the keys into the cache.
func (s *Set) Prefetch(keys []uint64) {
	for ; len(keys) > 0; keys = keys[s.width:] {
		h := hash(keys[:s.width])
		if sh := &s.shards[h%Shards]; sh.size > 0 {
			prefetch(&sh.cells[0], uint64(sh.size), uint64(s.stride), &h, 1, 1)
		}
	}
}

// grow doubles a shard. The shards start at sizes that range over one doubling, so
// they grow at different times, and the set's memory follows its count closely.
func (s *Set) grow(i int) {
	s.rebuild(&s.shards[i], max(2*s.shards[i].size, 16+i*16/Shards), s.width, s.stride)
}

// capacity returns how many keys a shard of that size may hold.
func capacity(size int) int { return size * 3 / 4 }

// rebuild moves a shard that had keys of the given shape into one of that size.
func (s *Set) rebuild(sh *shard, size, width, stride int) {
	old := sh.cells
	sh.room += capacity(size) - capacity(sh.size)
	sh.cells, sh.size = allocate(size*s.stride), size
	rest := old
	if s.stride == 1 {
		sh.moveWords(old)
		rest = nil
	} else if s.stride == 2 && stride == 2 {
		sh.movePairs(old)
		rest = nil
	}
	for ; len(rest) > 0; rest = rest[stride:] {
		if rest[0] == 0 {
			continue
		}
		i := sh.firstProbe(rest[0])
		for sh.cells[i*s.stride] != 0 {
			i++
			if i == size {
				i = 0
			}
		}
		place := sh.cells[i*s.stride:][:s.stride]
		copy(place, rest[:width])
		if stride > width {
			place[s.width] = rest[width]
		}
	}
	release(old)
}

// moveWords is rebuild's loop for keys of one word. It first closes the gaps in the
// old cells, since a branch on each would be mispredicted half the time.
func (sh *shard) moveWords(old []uint64) {
	n, cells := 0, sh.cells
	for _, h := range old {
		old[n] = h
		n += int((h | -h) >> 63)
	}
	for _, h := range old[:n] {
		i := sh.firstProbe(h)
		for cells[i] != 0 {
			i++
			if i == len(cells) {
				i = 0
			}
		}
		cells[i] = h
	}
}

// movePairs is moveWords for places of two words.
func (sh *shard) movePairs(old []uint64) {
	n, cells := 0, sh.cells
	for i := 0; i < len(old); i += 2 {
		h := old[i]
		old[n], old[n+1] = h, old[i+1]
		n += 2 * int((h|-h)>>63)
	}
	for from := 0; from < n; from += 2 {
		i := 2 * sh.firstProbe(old[from])
		for cells[i] != 0 {
			if i += 2; i == len(cells) {
				i = 0
			}
		}
		cells[i], cells[i+1] = old[from], old[from+1]
	}
}

// Widen makes every key that many words long.
func (s *Set) Widen(width int) {
	oldWidth, oldStride := s.width, s.stride
	s.width, s.stride = width, s.stride+width-s.width
	for i := range s.shards {
		if sh := &s.shards[i]; sh.size > 0 {
			s.rebuild(sh, sh.size, oldWidth, oldStride)
		}
	}
}

// entries yields each key of a shard, followed by its number if it has one.
func (s *Set) entries(sh *shard) iter.Seq[[]uint64] {
	return func(yield func([]uint64) bool) {
		entry := make([]uint64, s.stride)
		for rest := sh.cells; len(rest) > 0; rest = rest[s.stride:] {
			if rest[0] == 0 {
				continue
			}
			copy(entry, rest)
			entry[0] = unmix(rest[0]) ^ salt(rest[1:s.width])
			if !yield(entry) {
				return
			}
		}
	}
}

// All yields the keys, in the order of their hashes. Each is valid until the next.
func (s *Set) All() iter.Seq[[]uint64] {
	return func(yield func([]uint64) bool) {
		for i := range s.shards {
			for entry := range s.entries(&s.shards[i]) {
				if !yield(entry[:s.width]) {
					return
				}
			}
		}
	}
}

// Fold moves the keys into a new set, in which each is one word.
func (s *Set) Fold(fold func(key []uint64) uint64) *Set {
	folded := NewSet(1, s.stride > s.width)
	for i := range s.shards {
		for entry := range s.entries(&s.shards[i]) {
			folded.Insert([]uint64{fold(entry[:s.width])}, int(entry[s.stride-1]))
		}
		s.shards[i].release()
	}
	return folded
}

// Release empties the set and returns its memory to the system.
func (s *Set) Release() {
	for i := range s.shards {
		s.shards[i].release()
	}
}

func (sh *shard) release() {
	release(sh.cells)
	*sh = shard{}
}
