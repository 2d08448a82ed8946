package language

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

var sink any

func TestRaceOnMap(t *testing.T) {
	m := map[int]int{}
	together(func() { m[1] = 1 }, func() { _ = m[2] })
}

func TestRaceOnDeleteAndRange(t *testing.T) {
	m := map[string]int{"a": 1}
	together(func() { delete(m, "b") }, func() {
		for range m {
		}
	})
}

func TestRaceOnCopy(t *testing.T) {
	s := make([]byte, 100)
	together(func() { copy(s, "some text that is long") }, func() { sink = s[20] })
}

func TestRaceOnAppend(t *testing.T) {
	s := make([]int, 0, 4)
	f := func() { _ = append(s, 1) }
	together(f, f)
}

func TestRaceOnClear(t *testing.T) {
	s := make([]int, 10)
	together(func() { clear(s) }, func() { sink = s[9] })
}

func TestRaceOnClearOfPointers(t *testing.T) {
	s := make([]*int, 10)
	together(func() { clear(s) }, func() { sink = s[9] })
}

func TestRaceThroughReflection(t *testing.T) {
	v := struct{ A, B string }{}
	together(func() { reflect.ValueOf(&v).Elem().SetZero() }, func() { sink = v.B })
}

func TestRaceInTheLibrary(t *testing.T) {
	var b bytes.Buffer
	f := func() { fmt.Fprint(&b, 1) }
	together(f, f)
}

func TestHoldsNeighbouringBytes(t *testing.T) {
	var b [2]bool
	together(func() { b[0] = true }, func() { b[1] = true })
}

func TestHoldsAfterCollections(t *testing.T) {
	f := func() {
		for range 30 {
			b := make([]byte, 1<<20)
			b[0]++
			runtime.KeepAlive(b)
		}
		runtime.GC()
	}
	together(f, f)
}

func TestHoldsLibraryCaches(t *testing.T) {
	f := func() {
		if b, _ := json.Marshal(struct{ A int }{1}); string(b) != `{"A":1}` {
			t.Error(string(b))
		}
	}
	f()
	together(f, f)
	conflict()
}

// conflict makes a test take several executions.
func conflict() {
	var n atomic.Int32
	together(func() { n.Add(1) }, func() { n.Add(1) }, func() { n.Add(1) })
}

type node struct {
	name string
	next *node
}

var (
	counter  int
	list     = &node{"a", &node{name: "b"}}
	built    = func() *node { return &node{name: fmt.Sprint(1)} }()
	table    = map[string][]int{"a": {1}}
	numbers  = append(make([]int, 0, 8), 1, 2, 3)
	tokens   = func() chan int { c := make(chan int, 2); c <- 7; return c }()
	finished = make(chan struct{})
	lazy     = sync.OnceValue(func() int { counter++; return counter })
	registry sync.Map
	setting  atomic.Value
	held     sync.Mutex
)

func TestHoldsVariablesAreFresh(t *testing.T) {
	_, known := registry.Load(1)
	got := fmt.Sprintln(list.next.name, built.name, table, numbers[:4], len(tokens), known, setting.Load(), held.TryLock(), lazy())
	if want := "b 1 map[a:[1]] [1 2 3 0] 1 false <nil> true 1\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	list.next.name, built.name = "c", "d"
	table["a"][0]++
	for i := range 20 {
		table[fmt.Sprint(i)] = nil
	}
	clear(numbers)
	numbers = append(numbers, <-tokens)
	close(finished)
	registry.Store(1, 1)
	setting.Store(1)
	runtime.GC()
	conflict()
}

var firstUse sync.Once

func TestAssertionOnFirstUseOnly(t *testing.T) {
	winner := 0
	together(func() { firstUse.Do(func() { winner = 1 }) }, func() { firstUse.Do(func() { winner = 2 }) })
	if winner == 2 {
		t.Error("the second was first")
	}
}

var three = map[string]int{"a": 1, "b": 2, "c": 3}

func TestAssertionMapInReverse(t *testing.T) {
	order := ""
	for k := range three {
		order += k
	}
	if order == "cba" {
		t.Error(order)
	}
}

func TestAssertionKeysInReverse(t *testing.T) {
	if slices.Collect(maps.Keys(three))[0] == "c" {
		t.Error("c")
	}
}

func TestAssertionMapKeysInReverse(t *testing.T) {
	if reflect.ValueOf(three).MapKeys()[0].String() == "c" {
		t.Error("c")
	}
}

func TestAssertionAddedEntryIsVisited(t *testing.T) {
	m := map[int]bool{1: true}
	for k := range m {
		if m[2] = true; k == 2 {
			t.Error("visited")
		}
	}
}

func TestHoldsDeletedEntryIsNotVisited(t *testing.T) {
	m, n := maps.Clone(three), 0
	for range m {
		clear(m)
		n++
	}
	if n != 1 {
		t.Error(n)
	}
}

func large() map[int]int {
	m := map[int]int{}
	for i := range 50 {
		m[i] = i
	}
	return m
}

func TestHoldsLargeMapSorted(t *testing.T) {
	m := large()
	if slices.Sorted(maps.Keys(m))[0] != 0 || fmt.Sprint(m) == "" || !reflect.DeepEqual(m, m) {
		t.Error("wrong")
	}
}

func TestIncompleteLargeMap(t *testing.T) {
	for range large() {
	}
}

func TestAssertionLargeMapIsSampled(t *testing.T) {
	first := func() int {
		for k := range large() {
			return k
		}
		return 0
	}
	if first() != first() {
		t.Error("another order")
	}
}

func TestAssertionDeleteFuncInAnyOrder(t *testing.T) {
	m, calls := maps.Clone(three), 0
	maps.DeleteFunc(m, func(string, int) bool { calls++; return calls == 1 })
	if m["c"] == 0 {
		t.Error("c")
	}
}

func TestAssertionPulledKeysInAnyOrder(t *testing.T) {
	next, stop := iter.Pull(maps.Keys(three))
	defer stop()
	if k, _ := next(); k == "c" {
		t.Error(k)
	}
}

func TestAssertionReflectedKeysInAnyOrder(t *testing.T) {
	if slices.Collect(reflect.ValueOf(three).Seq())[0].String() == "c" {
		t.Error("c")
	}
}

func TestRaceOnCloneOfMap(t *testing.T) {
	m := map[int]int{1: 1}
	together(func() { sink = maps.Clone(m) }, func() { m[1] = 2 })
}
