package lts

import (
	"context"
	"errors"
	"math/bits"
	"runtime"
	"slices"
	"sync"
)

const (
	// A round of signatures is one quick pass, and most graphs need few. A chain needs
	// one for each state, so a splitter takes over when they have cost what it would.
	mostRounds = 24
	// edgesPerShare is the least work that pays for a goroutine.
	edgesPerShare = 1 << 16
	// inertStep labels a hidden edge within a block, in a signature.
	inertStep = Tau - 1
)

// refine returns the coarsest bisimulation of a collapsed graph within a partition. Both
// give each state a block, which is a number below that of the states.
func refine(ctx context.Context, g *LTS, branching bool, block []int32) ([]int32, error) {
	r := newRounds(g, branching, block)
	for range mostRounds {
		if split, err := r.run(ctx); err != nil || !split {
			return r.block, err
		}
	}
	s := newSplitter(g, branching, r.block)
	return s.block, s.run(ctx, func() bool { return false })
}

// rounds are signature refinement. They split all blocks at once by the signatures of their
// states: the sets of labels and blocks that their edges lead to.
//
// A signature does not take in those beyond inert edges, which would be quadratic.
// It names their new blocks. A state joins such a block if it has nothing to add to
// it. These are the inductive signatures of Martens and Laveaux.
type rounds struct {
	g           *LTS
	branching   bool
	block, next []int32
	loads       []load // by block

	// Each share of a round has its own part of these.
	words []int64 // signatures, each a block and then ranks of edges in order
	ends  []int32 // of each new block's signature
	slots []int32 // a hash table of new blocks, plus one
}

type load struct{ states, words int32 }

// A share is a range of blocks, which one goroutine splits.
type share struct {
	low, high  int32
	start, end load // its part of the memory; its new blocks count from start.states
	blocks     int32
	split      bool
	err        error
}

func newRounds(g *LTS, branching bool, block []int32) *rounds {
	n := g.States()
	return &rounds{
		g: g, branching: branching, block: block, next: make([]int32, n), loads: make([]load, n),
		words: make([]int64, n+len(g.edges)), ends: make([]int32, n), slots: make([]int32, 2*n),
	}
}

// run does one round, and reports whether any block split.
func (r *rounds) run(ctx context.Context) (split bool, err error) {
	shares := r.divide(min(runtime.GOMAXPROCS(0), 8, 1+len(r.g.edges)/edgesPerShare))
	var wg sync.WaitGroup
	for i := range shares[1:] {
		wg.Go(func() { r.sign(ctx, &shares[i+1]) })
	}
	r.sign(ctx, &shares[0])
	wg.Wait()
	for _, s := range shares {
		split = split || s.split
		err = errors.Join(err, s.err)
	}
	r.block, r.next = r.next, r.block
	return split, err
}

// divide cuts the blocks into about so many shares of equal work.
func (r *rounds) divide(parts int) []share {
	clear(r.loads)
	for s, b := range r.block {
		r.loads[b].states++
		r.loads[b].words += int32(1 + r.g.first[s+1] - r.g.first[s])
	}
	shares := make([]share, 1, parts)
	s := &shares[0]
	for b, l := range r.loads {
		if l.states == 0 {
			continue
		}
		if int(s.end.words) >= len(shares)*(len(r.words)/parts+1) {
			shares = append(shares, share{low: int32(b), start: s.end, end: s.end})
			s = &shares[len(shares)-1]
		}
		s.high, s.end = int32(b)+1, load{s.end.states + l.states, s.end.words + l.words}
		s.blocks++
	}
	return shares
}

// sign gives the states of a share their next blocks.
func (r *rounds) sign(ctx context.Context, sh *share) {
	low, high, base := sh.low, sh.high, sh.start.states
	words := r.words[sh.start.words:sh.start.words:sh.end.words]
	ends := r.ends[base:base:sh.end.states]
	slots := r.slots[2*base : 2*sh.end.states]
	clear(slots)
	signatureOf := func(b int32) []int64 {
		if b == 0 {
			return words[:ends[0]]
		}
		return words[ends[b-1]:ends[b]]
	}
	var p contextPoller
states:
	for s, own := range r.block {
		if own < low || own >= high {
			continue
		}
		if err := p.err(ctx); err != nil {
			sh.err = err
			return
		}
		if r.loads[own].states > 1 {
			signature, last := r.signature(words[len(words):], int32(s))
			if last >= 0 && covers(signatureOf(last - base)[1:], signature[1:], Edge{inertStep, last}.rank()) {
				r.next[s] = last
				continue
			}
			i, _ := bits.Mul64(hashWords(signature), uint64(len(slots)))
			for slots[i] != 0 {
				if slices.Equal(signatureOf(slots[i]-1), signature) {
					r.next[s] = base + slots[i] - 1
					continue states
				}
				i++
				if i == uint64(len(slots)) {
					i = 0
				}
			}
			slots[i], words = int32(len(ends))+1, words[:len(words)+len(signature)]
		}
		r.next[s] = base + int32(len(ends))
		ends = append(ends, int32(len(words)))
	}
	sh.split = len(ends) > int(sh.blocks)
}

// signature writes that of a state into free memory. It also returns the newest
// block that an inert edge leads to, or -1: only that one can cover the others.
func (r *rounds) signature(free []int64, s int32) (signature []int64, last int32) {
	edges, block := r.g.Edges(s), r.block
	own := block[s]
	signature, last = free[:1+len(edges)], -1
	signature[0] = int64(own)
	ranks, sorted := signature[1:], true
	for i, e := range edges {
		if e.To != Error {
			if to := block[e.To]; e.Label == Tau && to == own && r.branching {
				e = Edge{inertStep, r.next[e.To]}
				last = max(last, e.To)
			} else {
				e.To = to
			}
		}
		ranks[i] = e.rank()
		sorted = sorted && (i == 0 || ranks[i-1] < ranks[i])
	}
	if !sorted {
		slices.Sort(ranks)
		signature = signature[:1+len(slices.Compact(ranks))]
	}
	return signature, last
}

// covers reports whether a sorted set has all of another's members but one.
func covers(set, subset []int64, except int64) bool {
	for _, x := range subset {
		if len(set) > 0 && set[0] == x {
			set = set[1:]
		} else if x != except {
			i, ok := slices.BinarySearch(set, x)
			if !ok {
				return false
			}
			set = set[i+1:]
		}
	}
	return true
}

func hashWords(words []int64) (h uint64) {
	for _, w := range words {
		h = (bits.RotateLeft64(h, 23) ^ uint64(w)) * 0x9e3779b97f4a7c15
	}
	return (h ^ h>>32) * 0x9e3779b97f4a7c15
}
