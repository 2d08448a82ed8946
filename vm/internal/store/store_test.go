package store

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
)

func TestSetAgreesWithMap(t *testing.T) {
	for _, numbered := range []bool{false, true} {
		r := rand.New(rand.NewPCG(1, 1))
		set, want := NewSet(1, numbered), map[[3]uint64]int{}
		// The last round is large enough for memory from outside Go's heap.
		rounds := []int{0, 3000, 3000, 700_000}
		if testing.Short() {
			rounds[3] = 3000
		}
		for width, inserts := range rounds {
			if width > 1 {
				set.Widen(width)
			}
			for range inserts {
				key := [3]uint64{Origin | r.Uint64N(2000)<<50}
				for i := 1; i < width; i++ {
					key[i] = r.Uint64N(30)
				}
				_, before := set.Number(key[:width])
				number, added := set.Insert(key[:width], len(want))
				if _, known := want[key]; added == known || before != known {
					t.Fatalf("key %x: added %v, found %v, known %v", key, added, before, known)
				} else if !known {
					want[key] = len(want)
				}
				if numbered && number != want[key] {
					t.Fatalf("key %x has number %d, want %d", key, number, want[key])
				}
			}
		}
		for key := range set.All() {
			if _, ok := want[[3]uint64(key)]; !ok {
				t.Fatalf("key %x was never inserted, or comes twice", key)
			}
			delete(want, [3]uint64(key))
		}
		if len(want) > 0 {
			t.Errorf("%d keys are lost", len(want))
		}
		set.Release()
		if Mapped() != 0 {
			t.Errorf("%d bytes are not released", Mapped())
		}
	}
}

func TestShardedKeysAddWhatInsertWould(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	for width := 1; width <= 3; width++ {
		set, reference := NewSet(width, false), NewSet(width, false)
		var sharded ShardedKeys
		for _, n := range []int{0, 1, 100, 50_000, 7} {
			keys := make([]uint64, n*width)
			for i := range keys {
				keys[i] = Origin | r.Uint64N(uint64(40_000>>(5*width-5)))<<1
			}
			added := make([]uint64, (n+63)/64)
			new(Packer).Pack(&sharded, keys, width)
			for shard := range Shards {
				set.InsertShard(&sharded, shard, added)
			}
			for i := range n {
				if _, want := reference.Insert(keys[i*width:][:width], 0); want != (added[i/64]>>(i%64)&1 == 1) {
					t.Fatalf("width %d: key %d of %d: want added = %v", width, i, n, want)
				}
			}
		}
	}
}

func TestKeysStandForTheirVectors(t *testing.T) {
	const slots = 9
	r := rand.New(rand.NewPCG(2, 2))
	layout, tree := NewLayout(slots), NewTree()
	writer, reader := layout.Codec(), layout.Codec()
	folder, unfolder := tree.Folder(writer), tree.Folder(reader)
	var vector [slots]uint64
	key, folds := make([]uint64, slots+1), map[uint64][slots]uint64{}
	key[0] = Origin
	for range 5000 {
		slot, flipped := r.IntN(slots), uint64(1)<<r.IntN(64)|r.Uint64N(4)
		vector[slot] ^= flipped
		writer.Flip(key, slot, flipped)
		folded := folder.Fold(key)
		folds[folded] = vector
		folder.Unfold(folded)
		if folder.Fold(key) != folded {
			t.Fatal("a key folds in two ways")
		}
	}
	for folded, want := range folds {
		reader.Unpack(unfolder.Unfold(folded))
		if !slices.Equal(reader.Slots, want[:]) {
			t.Fatalf("got %x, want %x", reader.Slots, want)
		}
	}
	writer.Flip(key[:1], 0, ^uint64(0))
	if !writer.Overflow {
		t.Error("64 bits fit in one word beside others")
	}
}

func TestInternerAgreesWithMap(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	var in Interner
	want := map[string]uint32{}
	for range 20_000 {
		text := make([]byte, []int{0, 3, longText, longText + 1, 1000}[r.IntN(5)])
		if len(text) > 0 {
			text[r.IntN(len(text))] = byte(r.IntN(4))
		}
		if _, ok := want[string(text)]; !ok {
			want[string(text)] = uint32(len(want))
		}
		if id := in.ID(text); id != want[string(text)] || !bytes.Equal(in.Text(id), text) {
			t.Fatalf("%x has number %d, want %d", text, id, want[string(text)])
		}
	}
}

func TestInternerGivesAllGoroutinesOneNumber(t *testing.T) {
	const count = 20_000
	var in Interner
	var ids [4][count]uint32
	var wg sync.WaitGroup
	for g := range ids {
		wg.Go(func() {
			for i := range count {
				text := bytes.Repeat([]byte{byte(i), byte(i >> 8)}, 1+i%120)
				in.Prefetch(text)
				if ids[g][i] = in.ID(text); !bytes.Equal(in.Text(ids[g][i]), text) {
					t.Errorf("%x comes back as %x", text, in.Text(ids[g][i]))
				}
			}
		})
	}
	wg.Wait()
	if in.Len() != count || ids[0] != ids[1] || ids[0] != ids[2] || ids[0] != ids[3] {
		t.Errorf("%d strings have %d numbers, or the goroutines disagree", count, in.Len())
	}
}

func TestParentsFindsPaths(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	var parents Parents
	var links []link
	for parent := -1; len(links) < 3*linksPerBlock; parent += r.IntN(min(3, len(links)-parent)) {
		links = append(links, link{parent, r.IntN(300)})
		parents.Add(parent, links[len(links)-1].ordinal)
	}
	for _, state := range []int{0, 1, linksPerBlock - 1, linksPerBlock, len(links) - 1} {
		var want []int
		for s := state; s >= 0; s = links[s].parent {
			want = append(want, links[s].ordinal)
		}
		slices.Reverse(want)
		if !slices.Equal(parents.Path(state), want) {
			t.Errorf("the path to state %d is wrong", state)
		}
	}
}

func TestQueueKeepsOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	q, width, pushed, dropped := NewQueue(1), 1, 0, 0
	for round := range 20 {
		if round == 10 {
			q.Recode(2, func(keys []uint64) []uint64 { return Widen(keys, 1, 2) })
			width = 2
		}
		for range r.IntN(keysPerBlock) {
			q.Push([]uint64{uint64(pushed), 0}[:width])
			pushed++
		}
		for left := r.IntN(q.Len() + 1); left > 0; {
			keys := q.Peek(left)
			for key := range slices.Chunk(keys, width) {
				if key[0] != uint64(dropped) {
					t.Fatalf("got key %d, want %d", key[0], dropped)
				}
				dropped++
			}
			q.Drop(len(keys) / width)
			left -= len(keys) / width
		}
	}
	if q.Len() != pushed-dropped {
		t.Errorf("length %d, want %d", q.Len(), pushed-dropped)
	}
}

func TestNumbersOfManyKeys(t *testing.T) {
	for width := 1; width <= 2; width++ {
		s := NewSet(width, true)
		var keys []uint64
		var want []int
		for i := range 5000 {
			key := []uint64{uint64(i)<<1 | Origin, uint64(i % 7)}[:width]
			if keys, want = append(keys, key...), append(want, -1); i%3 > 0 {
				want[i], _ = s.Insert(key, i)
			}
		}
		if !slices.Equal(s.Numbers(nil, keys), want) {
			t.Errorf("keys of %d words have other numbers than they were given", width)
		}
	}
}

func TestSpreaderFlipsAsTheCodecDoes(t *testing.T) {
	const slots = 9
	random, codec := rand.New(rand.NewPCG(1, 2)), NewLayout(slots).Codec()
	var spreaders []*Spreader
	for slot := range slots {
		spreaders = append(spreaders, codec.Spreader(slot))
	}
	got, want := make([]uint64, 3), make([]uint64, 3)
	for range 5000 {
		slot, flipped := random.IntN(slots), random.Uint64N(1<<random.IntN(21))
		spreaders[slot].Flip(got, flipped)
		if codec.Flip(want, slot, flipped); !slices.Equal(got, want) || codec.Overflow {
			t.Fatalf("flipping %b of slot %d gives %x, want %x", flipped, slot, got, want)
		}
	}
}

func TestMemoNeverErrs(t *testing.T) {
	var m Memo
	known := 0
	for i := range uint32(3000) {
		m.Put(i%50, i/50, i+1)
	}
	for i := range uint32(4000) {
		switch got := m.Get(i%50, i/50); {
		case got == i+1 && i < 3000:
			known++
		case got != 0:
			t.Fatalf("pair %d has %d", i, got)
		}
	}
	if known < 2990 {
		t.Errorf("only %d pairs are known", known)
	}
}
