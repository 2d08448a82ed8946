package models

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sort"

	sc "github.com/proviso-go/proviso/statechart"
)

func anyKey(m map[int]int) int {
	for k := range m {
		return k
	}
	return 0
}

func upTo(n int) map[int]int {
	m := map[int]int{}
	for i := range n {
		m[i] = i
	}
	return m
}

// want error: hidden nondeterminism in a in s: event a.tick leaves winner as 0 on one run and as 1 on another
// want the order of the map at
func WinnerOfATie() *sc.Chart {
	winner, votes := 0, map[int]int{0: 5, 1: 5}
	return deep(func(*sc.Step) {
		most := 0
		for k, v := range votes { // here
			if v > most {
				winner, most = k, v
			}
		}
	}).Data(&winner)
}

// want error: hidden nondeterminism in a in s: event a.tick fails on one run
func OneOrderOfTwentyFour() *sc.Chart {
	return deep(func(s *sc.Step) {
		keys := slices.Collect(maps.Keys(upTo(4))) // here
		s.Assert(!slices.Equal(keys, []int{2, 0, 3, 1}), "that order")
	})
}

// want error: hidden nondeterminism in a in s: event a.tick fails on one run
func OneEntryOfManyFirst() *sc.Chart {
	return deep(func(s *sc.Step) { s.Assert(anyKey(upTo(30)) != 17, "17") })
}

// want error: hidden nondeterminism in a in s: event a.tick fails on one run
func TwoLoopsThatMustAgree() *sc.Chart {
	m := upTo(2)
	return deep(func(s *sc.Step) { s.Assert(anyKey(m) == anyKey(m), "the same") })
}

// want error: hidden nondeterminism in a in s: event a.tick fails on one run
func EntryAddedByTheLoop() *sc.Chart {
	return deep(func(s *sc.Step) {
		m := upTo(1)
		for k := range maps.All(m) {
			m[1] = k
			s.Assert(k == 0, "the new entry")
		}
	})
}

// want error: hidden nondeterminism in a in s: event a.tick fails on one run
func PanicBehindAnEarlyExit() *sc.Chart {
	m := map[int]*level{0: {1}, 1: nil, 2: {1}}
	return deep(func(*sc.Step) {
		for _, l := range m {
			if l.n > 0 {
				break
			}
		}
	})
}

// want error: hidden nondeterminism in a in s: event a.tick fails on one run
func DeletesAnyOne() *sc.Chart {
	return deep(func(s *sc.Step) {
		m, calls := upTo(2), 0
		maps.DeleteFunc(m, func(int, int) bool { calls++; return calls == 1 })
		s.Assert(m[1] == 1, "deleted")
	})
}

// want error: hidden nondeterminism in a in s: event a.tick fails on one run
func TieInASort() *sc.Chart {
	return deep(func(s *sc.Step) {
		var keys []int
		for k := range upTo(4) { // here
			keys = append(keys, k)
		}
		sort.Slice(keys, func(i, j int) bool { return keys[i]/3 < keys[j]/3 })
		s.Assert(keys[0] != 1, "the middle one of three")
	})
}

// want error: hidden nondeterminism in a in s: event a.tick fails on one run
func TieInASortedIterator() *sc.Chart {
	return deep(func(s *sc.Step) {
		keys := slices.SortedFunc(maps.Keys(upTo(4)), func(a, b int) int { return a/2 - b/2 }) // here
		s.Assert(keys[3] == 3, "the last")
	})
}

func walker(n *int) *sc.Chart {
	return ticker("a", func(s *sc.Step) { *n = (4**n + s.Choose(4)) % 5000 }).Data(n)
}

// want error: hidden nondeterminism in a in s: its guards give different answers
func OrderInAGuard() *sc.Chart {
	n := 0
	c := sc.New("a").Data(&n)
	s := c.State("s")
	s.On("tick").Do(func(s *sc.Step) { n = (4*n + s.Choose(4)) % 5000 })
	s.On("ask").If(func() bool { return n == 4321 && anyKey(upTo(2)) == 1 })
	return c
}

// want error: hidden nondeterminism in a in s: its guards give different answers
func OrderPicksTheTransition() *sc.Chart {
	n := 0
	c := sc.New("a").Data(&n)
	s := c.State("s")
	odd := func() bool { return n == 4321 && anyKey(upTo(2)) == 1 }
	s.On("e").If(odd).Do(func(s *sc.Step) { s.Assert(false, "odd") })
	s.On("e").If(func() bool { return !odd() }).Do(func(s *sc.Step) { n = (4*n + s.Choose(4)) % 5000 })
	return c
}

// want error: hidden nondeterminism in a in s: an invariant holds on one run
func OrderInAnInvariant() *sc.Chart {
	n := 0
	return walker(&n).Invariant("first", func() bool { return n != 4321 || anyKey(upTo(2)) == 0 })
}

// want error: hidden nondeterminism: an invariant holds on one run
func OrderInASystemsInvariant() *sc.System {
	n := 0
	return sc.Compose(walker(&n)).Invariant("first", func() bool { return n != 4321 || anyKey(upTo(2)) == 0 })
}

// want 8 states
func ChoosesAmongTheKeys() *sc.Chart {
	m := map[*level]bool{{0}: true, {1}: true, {2}: true}
	return ticker("a", func(s *sc.Step) {
		if keys := slices.Collect(maps.Keys(m)); len(keys) > 0 {
			delete(m, keys[s.Choose(len(keys))])
		}
	}).Data(&m)
}

// want incomplete:
// want in more orders than can be tried
func TooManyOrders() *sc.Chart {
	return ticker("a", func(s *sc.Step) {
		m, visits := upTo(6), 0
		values := slices.SortedFunc(maps.Values(m), func(a, b int) int { return b - a })
	entries:
		for k := range m {
			defer func() { s.Assert(visits == 3 && values[0] == 5, "pairs") }()
			visits++
			for other := range m {
				if other == k^1 {
					delete(m, other)
					continue entries
				}
			}
		}
	})
}

// want 3 states
// want unwrapped
func LoopsThatNeedNoProbe() *sc.Chart {
	m := map[int]int{0: 0, 1: 1, 2: 2}
	return ticker("a", func(s *sc.Step) {
		sum, most, some := 0, 0, false
		var keys []int
		for k, v := range m {
			sum += v
			most = max(most, v)
			keys = append(keys, k)
			m[k] = (v + 1) % 3
		}
		sort.Ints(keys)
		for _, v := range m {
			if v == 2 {
				some = true
				break
			}
		}
		s.Assert(sum == 3 && most == 2 && some && slices.Equal(keys, slices.Sorted(maps.Keys(m))), "loops")
	}).Data(&m)
}

// want error: hidden nondeterminism in a in s: event a.tick fails on one run
func OneOrderOfSevenEntries() *sc.Chart {
	return ticker("a", func(s *sc.Step) {
		s.Assert(!slices.Equal(slices.Collect(maps.Keys(upTo(7))), []int{5, 2, 6, 0, 3, 1, 4}), "that order")
	})
}

// want error: hidden nondeterminism in a in s: event a.tick fails on one run
func OneOrderOfThreeLoops() *sc.Chart {
	m := upTo(5)
	return ticker("a", func(s *sc.Step) {
		s.Assert([]int{anyKey(m), anyKey(m), anyKey(m)}[1] != 3 || anyKey(m) != 1 || s.Choose(2) == 0, "those")
	})
}

// want error: hidden nondeterminism in a in s: event a.tick fails on one run
func KeysThatLookAlike() *sc.Chart {
	first := &level{}
	m := map[*level]bool{first: true, {}: true}
	return ticker("a", func(s *sc.Step) {
		for l := range m {
			s.Assert(l == first, "the other")
			break
		}
	})
}

// want error: hidden nondeterminism in a in s: event a.tick fails on one run
func InverseOfATableWithTwins() *sc.Chart {
	return ticker("a", func(s *sc.Step) { s.Assert(inverse(map[int]int{1: 7, 2: 7})[7] == 2, "twins") })
}

func inverse(m map[int]int) map[int]int {
	back := map[int]int{}
	for k, v := range m {
		back[v] = k
	}
	return back
}

func keyOf(m map[int]int, value int) int {
	for k, v := range m {
		if v == value {
			return k
		}
	}
	return -1
}

var backwards = inverse(upTo(100))

// want 3 states
func LargeMapsWhoseOrderDoesNotMatter() *sc.Chart {
	n, m := 0, upTo(20)
	last := keyOf(m, 19)
	return ticker("a", func(s *sc.Step) {
		sum := 0
		for i := range 5 {
			sum += keyOf(m, i) - inverse(m)[i]
		}
		s.Assert(sum == 0 && backwards[last] == 19, "lookups")
		cycle(&n)
	}).Data(&n)
}

// want error: the model's function does not repeat: leader
func LeaderFromAMap() *sc.Chart {
	var leader int
	for leader = range upTo(2) { // here
		break
	}
	return ticker("a", func(s *sc.Step) { s.Assert(leader == 0, "the other") })
}

// want incomplete:
// want the code that builds the model may depend on the order of a map
func InitialStateFromAMap() *sc.Chart {
	c := sc.New("a")
	for name := range map[string]bool{"x": true, "y": true} { // here
		c.State(name).MayRest()
	}
	return c
}

var chosen = anyKey(upTo(2))

// want incomplete:
// want may depend on the order of a map
func LeaderFromInitialisation() *sc.Chart {
	return ticker("a", func(s *sc.Step) { s.Assert(chosen < 2, "chosen") })
}

// want 10 states
func TransitionsFromAMap() *sc.Chart {
	n := 0
	c := sc.New("a").Data(&n)
	s := c.State("s")
	for k, v := range upTo(10) {
		s.On(string(rune('a' + k))).Do(func(*sc.Step) { n = v })
	}
	return c
}

type peer struct {
	ttl, term int
	inbox     []int
}

func (p *peer) age() {
	if p.ttl > 0 {
		p.ttl--
	}
}

type set[T comparable] map[T]struct{}

func (s set[T]) size() int { return len(s) }

func keysOf[K cmp.Ordered, V any](m map[K]V) (keys []K) {
	for k := range m {
		keys = append(keys, k)
	}
	return keys
}

// No source shows that these loops commute, but their accesses do.
//
// want 3 states
func EverydayLoopsOverTwelveEntries() *sc.Chart {
	peers, copies := map[int]*peer{}, map[int]peer{}
	for k := range upTo(12) {
		p := &peer{term: k}
		p.ttl = 2
		peers[k] = p
	}
	return ticker("a", func(s *sc.Step) {
		var expired []int
		terms := map[int]bool{}
		for k, p := range peers {
			if terms[p.term] {
				panic(fmt.Sprint("two in one term: ", p))
			}
			terms[p.term] = true
			if p.age(); p.ttl == 0 {
				expired = append(expired, k)
			}
			p.inbox = append(p.inbox[:0:0], p.ttl)
			copies[k] = peer{ttl: p.ttl}
		}
		slices.Sort(expired)
		keys := keysOf(copies)
		slices.SortFunc(keys, cmp.Compare)
		s.Assert(expired == nil || slices.Equal(expired, keys), "all expire together")
	}).Data(&peers, &copies)
}

// want error: hidden nondeterminism in a in s: event a.tick fails on one run
func OrderThroughAGenericMethod() *sc.Chart {
	return deep(func(s *sc.Step) {
		chosen := set[int]{}
		for k := range upTo(3) {
			if chosen.size() < 1 {
				chosen[k] = struct{}{}
			}
		}
		_, last := chosen[2]
		s.Assert(!last, "the last")
	})
}

// want error: hidden nondeterminism in a in s: event a.tick fails on one run
func SortThatIsACycle() *sc.Chart {
	return deep(func(s *sc.Step) {
		var numbers []uint8
		for n := range map[uint8]bool{0: true, 100: true, 200: true} {
			numbers = append(numbers, n)
		}
		sort.Slice(numbers, func(i, j int) bool { return int8(numbers[i]-numbers[j]) < 0 })
		s.Assert(numbers[0] == 0, "wrapped")
	})
}

// want error: hidden nondeterminism in a in s: event a.tick fails on one run
func SortByAnotherSlice() *sc.Chart {
	return deep(func(s *sc.Step) {
		keys, priority := slices.Collect(maps.Keys(upTo(2))), []int{1, 2}
		sort.Slice(keys, func(i, j int) bool { return priority[i] < priority[j] })
		s.Assert(keys[0] == 0, "unsorted")
	})
}

// want error: hidden nondeterminism in a in s: event a.tick fails on one run
func PanicOrUnequal() *sc.Chart {
	return deep(func(*sc.Step) {
		a, b := map[int]*level{0: {1}, 1: nil}, map[int]*level{0: {2}, 1: {2}}
		maps.EqualFunc(a, b, func(x, y *level) bool { return x.n == y.n })
	})
}

// want 1 states
func KeysThatTakeTheirTypeFromTheMap() *sc.Chart {
	return ticker("a", func(s *sc.Step) {
		masks := map[int8]int{}
		for k := range upTo(3) {
			masks[1<<k] = k
		}
		s.Assert(masks[4] == 2, "masks")
	})
}

// want error: hidden nondeterminism in a in s: event a.tick fails on one run
func OrderThroughAnOlderIterator() *sc.Chart {
	return deep(func(s *sc.Step) {
		cell, seen := []int{0}, map[int]int{}
		values := slices.Values(cell)
		for k := range upTo(2) {
			for v := range values {
				seen[k] = v
			}
			if k == 1 {
				cell[0] = 9
			}
		}
		s.Assert(seen[0] == 0, "the later value")
	})
}

// want error: hidden nondeterminism in a in s: event a.tick fails on one run
func UncomparableOrUnequal() *sc.Chart {
	return deep(func(*sc.Step) { maps.Equal(map[int]any{0: 1, 1: []int{}}, map[int]any{0: 2, 1: []int{}}) })
}

// want 1 states
func EqualMapsOfInterfaces() *sc.Chart {
	a, b := map[int]any{}, map[int]any{}
	for i := range 20 {
		a[i], b[i] = i, -i
	}
	return ticker("a", func(s *sc.Step) {
		s.Assert(maps.Equal(a, a) && !maps.Equal(a, b) && maps.Equal(upTo(9), upTo(9)), "equal")
	})
}
