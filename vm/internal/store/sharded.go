package store

import "slices"

// A ShardedKeys is a list of keys, sorted by shard for insertion into a [Set] that is not numbered.
//
// Inserting many keys shard by shard keeps the probes within a few megabytes at a
// time, which the caches and the TLB can hold, and needs no locks.
type ShardedKeys struct {
	hashed  []uint64 // the keys as a set keeps them
	indexes []uint32 // where each stood in the list
	starts  [Shards + 1]int
}

// A Packer is the working memory of one goroutine that sorts keys by shard.
type Packer struct {
	// recent holds hashes of one-word keys. Many successors repeat one that came shortly
	// before, and dropping them here costs much less than a probe.
	recent  [1 << recentBits]uint64
	hashes  []uint64
	indexes []uint32
}

const recentBits = 13

// Forget must be called if keys that have been packed will not be inserted.
func (k *Packer) Forget() { clear(k.recent[:]) }

// Pack sorts keys by shard into p. Keys of one shard keep their order. It may leave out those that it
// has packed before, so they must be inserted in the order of the calls.
func (k *Packer) Pack(p *ShardedKeys, keys []uint64, width int) {
	n := len(keys) / width
	k.hashes, k.indexes = slices.Grow(k.hashes[:0], n)[:n], slices.Grow(k.indexes[:0], n)[:n]
	hashes, indexes := k.hashes, k.indexes
	if width == 1 {
		n = k.dropRepeats(keys)
	} else {
		for i := range hashes {
			hashes[i], indexes[i] = hash(keys[i*width:][:width]), uint32(i)
		}
	}
	var next [Shards]int
	for _, h := range hashes[:n] {
		next[h%Shards]++
	}
	for i, count := range next {
		next[i], p.starts[i+1] = p.starts[i], p.starts[i]+count
	}
	p.hashed, p.indexes = slices.Grow(p.hashed[:0], n*width)[:n*width], slices.Grow(p.indexes[:0], n)[:n]
	hashed, sorted := p.hashed, p.indexes
	for i, h := range hashes[:n] {
		at := next[h%Shards]
		next[h%Shards], hashed[at*width], sorted[at] = at+1, h, indexes[i]
	}
	for j := 1; j < width; j++ {
		for at, i := range sorted {
			hashed[at*width+j] = keys[int(i)*width+j]
		}
	}
}

// dropRepeats hashes keys of one word, drops repeats, and returns how many are left.
func (k *Packer) dropRepeats(keys []uint64) (n int) {
	hashes, indexes := k.hashes, k.indexes[:len(k.hashes)]
	for i, key := range keys {
		h := mix(key)
		seen := &k.recent[h>>(64-recentBits)]
		differs := *seen ^ h
		*seen, hashes[n], indexes[n] = h, h, uint32(i)
		n += int((differs | -differs) >> 63)
	}
	return n
}

// ahead is how many slots of the table are prefetched while as many others are probed.
const ahead = 16

// InsertShard inserts the keys of one shard, in order. For each that is new it
// sets the bit in added that has the key's index.
func (s *Set) InsertShard(p *ShardedKeys, shard int, added []uint64) {
	sh, width := &s.shards[shard], s.width
	first, end := p.starts[shard], p.starts[shard+1]
	for loaded := first; first < end; first += ahead {
		for sh.room < ahead {
			s.grow(shard)
		}
		if n := min(end, first+2*ahead) - loaded; n > 0 {
			prefetch(&sh.cells[0], uint64(sh.size), uint64(width), &p.hashed[loaded*width], uint64(width), uint64(n))
			loaded += n
		}
		last := min(end, first+ahead)
		if width == 1 {
			sh.insertWords(p.hashed[first:last], p.indexes[first:last], added)
			continue
		}
		for at := first; at < last; at++ {
			if _, ok := s.insert(p.hashed[at*width], p.hashed[at*width+1:][:width-1], 0); ok {
				added[p.indexes[at]/64] |= 1 << (p.indexes[at] % 64)
			}
		}
	}
}

// insertWords is the inner loop for keys of one word, which most models have.
func (sh *shard) insertWords(hashes []uint64, indexes []uint32, added []uint64) {
	cells := sh.cells
	for at, h := range hashes {
		for i := sh.firstProbe(h); cells[i] != h; {
			if cells[i] == 0 {
				cells[i] = h
				sh.room--
				added[indexes[at]/64] |= 1 << (indexes[at] % 64)
				break
			}
			i++
			if i == len(cells) {
				i = 0
			}
		}
	}
}
