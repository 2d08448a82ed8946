package sched_test

import (
	"fmt"
	"slices"
)

// A naive state is that of a program under a direct reading of Go's rules. It shares nothing with the
// machine: a goroutine that cannot go on simply has no move, and any waiting one may be served first.
type naive struct {
	logs     [3][]int // their lengths are the program counters
	waiting  [3]bool  // in a channel operation, or announced as a writer, or inside a TryLock
	entered  [3]int   // what a TryLock has seen
	readers  [2]int
	guarded  [2]int
	words    [2]int
	buffers  [2][]int
	closed   [2]bool
	announce [2]bool
}

type naiveCase struct {
	channel int
	send    bool
}

func casesOf(in instruction) (cases []naiveCase, block bool) {
	switch in.op {
	case "send", "offer":
		return []naiveCase{{in.x, true}}, in.op == "send"
	case "receive", "poll":
		return []naiveCase{{in.x, false}}, in.op == "receive"
	case "select":
		return []naiveCase{{in.x, true}, {in.y, false}}, true
	case "select2":
		return []naiveCase{{0, false}, {1, false}}, true
	}
	return nil, false
}

func (s naive) finish(g, observed int) naive {
	s.logs[g], s.waiting[g] = append(slices.Clip(s.logs[g]), observed), false
	return s
}

// naiveOutcomes returns those of a program of locks, channels and atomics.
func naiveOutcomes(p program) map[string]bool {
	outcomes, seen := map[string]bool{}, map[string]bool{}
	var visit func(naive)
	visit = func(s naive) {
		if key := fmt.Sprint(s); !seen[key] {
			seen[key] = true
			var next []naive
			stuck := false
			for g, code := range p.goroutines {
				if len(s.logs[g]) < len(code) {
					next, stuck = append(next, s.moves(p, g)...), true
				}
			}
			if next == nil {
				outcomes[fmt.Sprint(s.logs, stuck)] = true
			}
			for _, t := range next {
				visit(t)
			}
		}
	}
	visit(naive{})
	return outcomes
}

func (s naive) moves(p program, g int) []naive {
	in, id := p.goroutines[g][len(s.logs[g])], 10*(g+1)+len(s.logs[g])
	x, was := in.x, s.words[in.x]
	only := func(possible bool, observed int) []naive {
		if !possible {
			return nil
		}
		return []naive{s.finish(g, observed)}
	}
	switch in.op {
	case "lock":
		if !s.waiting[g] {
			if s.announce[x] {
				return nil
			}
			s.waiting[g], s.announce[x] = true, true
			return []naive{s}
		}
		was, s.guarded[x] = s.guarded[x], id
		return only(s.readers[x] == 0, was)
	case "unlock":
		s.announce[x] = false
		return only(true, 0)
	case "rlock":
		s.readers[x]++
		return only(!s.announce[x], s.guarded[x])
	case "runlock":
		s.readers[x]--
		return only(true, 0)
	case "trylock":
		if s.waiting[g] {
			s.announce[x] = false
			return only(true, s.entered[g])
		}
		if s.announce[x] || s.readers[x] > 0 {
			return only(true, -1)
		}
		s.waiting[g], s.announce[x], s.entered[g], s.guarded[x] = true, true, s.guarded[x], id
		return []naive{s}
	case "load":
		return only(true, was)
	case "store":
		s.words[x] = in.y
		return only(true, 0)
	case "swap":
		s.words[x] = 2
		return only(true, was)
	case "cas":
		if was == in.y {
			s.words[x] = 1 - in.y
		}
		return only(true, was)
	case "spin":
		return only(was == 1, 0)
	case "spinlock":
		s.words[x] = 1
		return only(was == 0, 0)
	case "close":
		open := !s.closed[x]
		s.closed[x] = true
		return only(true, number(open))
	case "len":
		return only(true, len(s.buffers[x]))
	}
	return s.communications(p, g, id)
}

func (s naive) communications(p program, g, id int) []naive {
	var next []naive
	cases, block := casesOf(p.goroutines[g][len(s.logs[g])])
	for i, k := range cases {
		t, c, result := s, k.channel, 1000*(i+1)
		switch buffer := s.buffers[c]; {
		case s.closed[c] && (k.send || len(buffer) == 0):
			next = append(next, s.finish(g, result))
		case k.send && len(buffer) < p.sizes[c]:
			t.buffers[c] = append(slices.Clip(buffer), id)
			next = append(next, t.finish(g, result+100))
		case !k.send && len(buffer) > 0:
			t.buffers[c] = buffer[1:]
			next = append(next, t.finish(g, result+100+buffer[0]))
		case p.sizes[c] == 0:
			next = append(next, s.meetings(p, g, k, result, id)...)
		}
	}
	// Whether a partner waits yet cannot be told, so the default may be taken unless the channel itself is ready.
	k := cases[0]
	if !block && (next == nil || p.sizes[k.channel] == 0 && !s.closed[k.channel]) {
		next = append(next, s.finish(g, 0))
	}
	return next
}

// meetings returns the states after g has met another goroutine on a channel without a buffer.
func (s naive) meetings(p program, g int, k naiveCase, result, id int) []naive {
	var next []naive
	for h, code := range p.goroutines {
		at := len(s.logs[h])
		if h == g || at == len(code) {
			continue
		}
		theirs, block := casesOf(code[at])
		block = block && !slices.ContainsFunc(theirs, func(l naiveCase) bool { // or else it would not wait
			n := len(s.buffers[l.channel])
			return s.closed[l.channel] || l.send && n < p.sizes[l.channel] || !l.send && n > 0
		})
		for j, l := range theirs {
			switch {
			case !block || l != naiveCase{k.channel, !k.send}:
			case k.send:
				next = append(next, s.finish(g, result+100).finish(h, 1000*(j+1)+100+id))
			default:
				next = append(next, s.finish(g, result+100+10*(h+1)+at).finish(h, 1000*(j+1)+100))
			}
		}
	}
	return next
}
