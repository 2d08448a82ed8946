package heap_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/vm/heap"
)

// explore counts the states that the moves lead to.
func explore(t *testing.T, data *heap.Data, moves ...func()) int {
	t.Helper()
	queue := [][]byte{save(t, data)}
	seen := map[string]bool{string(queue[0]): true}
	for ; len(queue) > 0 && len(seen) < 1000; queue = queue[1:] {
		for _, move := range moves {
			data.Load(queue[0])
			move()
			if state := save(t, data); !seen[string(state)] {
				seen[string(state)] = true
				queue = append(queue, state)
			}
		}
	}
	return len(seen)
}

// moves pushes 1 or 2 while there is room, and pops.
func moves(get func() []int, set func([]int), room func([]int) bool, pop func([]int) []int) []func() {
	push := func(n int) func() {
		return func() {
			if room(get()) {
				set(append(get(), n))
			}
		}
	}
	return []func(){push(1), push(2), func() {
		if len(get()) > 0 {
			set(pop(get()))
		}
	}}
}

const upToThreeBits = 1 + 2 + 4 + 8

func belowThree(s []int) bool    { return len(s) < 3 }
func belowCapacity(s []int) bool { return len(s) < cap(s) }
func popFront(s []int) []int     { return s[1:] }
func popBack(s []int) []int      { return s[:len(s)-1] }

func TestQueuesAndStacksAreTheirElements(t *testing.T) {
	for _, pop := range []func([]int) []int{popFront, popBack} {
		for _, q := range [][]int{{}, {1, 2}, make([]int, 0, 2), make([]int, 0, 8)} {
			data := capture(t, &q, root("d", &q))
			watch := heap.NewWatch(data)
			got := explore(t, data, moves(func() []int { return q }, func(s []int) { q = s }, belowThree, pop)...)
			if got != upToThreeBits || watch != nil {
				t.Errorf("%d states, watch %v", got, watch)
			}
		}
	}
}

func TestBoundedBuffersKeepTheirCapacity(t *testing.T) {
	type buffer struct{ items []int }
	d := struct {
		rows   []buffer
		byName map[string][]int
		boxed  any
		tokens []struct{}
	}{
		[]buffer{{make([]int, 0, 1)}, {make([]int, 0, 3)}},
		map[string][]int{"a": make([]int, 0, 1), "b": make([]int, 0, 3)},
		make([]int, 0, 3),
		make([]struct{}, 0, 5),
	}
	data := capture(t, &d, root("d", &d))
	d.rows = append(d.rows, buffer{}) // which moves the rows to a new array
	start := save(t, data)
	for name, place := range map[string]struct {
		get func() []int
		set func([]int)
	}{
		"slice":     {func() []int { return d.rows[1].items }, func(s []int) { d.rows[1].items = s }},
		"map":       {func() []int { return d.byName["b"] }, func(s []int) { d.byName["b"] = s }},
		"interface": {func() []int { return d.boxed.([]int) }, func(s []int) { d.boxed = s }},
	} {
		data.Load(start)
		if got := explore(t, data, moves(place.get, place.set, belowCapacity, popBack)...); got != upToThreeBits {
			t.Errorf("in a %s: %d states", name, got)
		}
	}
	if cap(d.tokens) != 5 {
		t.Errorf("room for %d tokens", cap(d.tokens))
	}
}

func TestKeep(t *testing.T) {
	for _, test := range []struct {
		detail heap.Detail
		pop    func([]int) []int
		want   int
	}{
		{heap.Capacity, popBack, upToThreeBits},
		{heap.Capacity, popFront, 15 + 7 + 3 + 1}, // each pop costs a place for good
		{heap.Tail, popBack, 15 + 14 + 12 + 8},    // for each length, the ways to fill it and more
	} {
		var q []int
		constants := heap.NewConstants(nil, nil)
		constants.Keep(test.detail)
		data := build(t, &q, constants)
		q = make([]int, 0, 3)
		if got := explore(t, data, moves(func() []int { return q }, func(s []int) { q = s }, belowCapacity, test.pop)...); got != test.want {
			t.Errorf("detail %d: %d states, want %d", test.detail, got, test.want)
		}
	}
}

func TestAppendWritesThroughAliases(t *testing.T) {
	d := struct{ s, a, b []int }{s: make([]int, 1, 4)}
	data := capture(t, &d)
	data.Load(save(t, data))
	d.a = append(d.s, 1)
	data.Load(save(t, data))
	d.b = append(d.s, 2)
	data.Load(save(t, data))
	if d.a[1] != 2 {
		t.Errorf("a = %v", d.a)
	}
	d.s = []int{7} // its old array is still in use
	data.Load(save(t, data))
	if d.a[0] != 0 || d.s[0] != 7 {
		t.Errorf("got %v", d)
	}
}

func TestCapturedSliceFixesItsArray(t *testing.T) {
	q := []int{1, 2, 3}
	alias := q[2:]
	data := capture(t, &q, root("alias", &alias))
	q = q[:1]
	state := save(t, data)
	alias[0] = 9
	data.Load(state)
	if alias[0] != 3 || &q[:3][2] != &alias[0] {
		t.Errorf("q = %v, alias = %v", q, alias)
	}
}

func TestHiddenElementsFromTheBuildAreKept(t *testing.T) {
	q := []int{1, 2, 3}[:1]
	data := capture(t, &q)
	data.Load(save(t, data))
	if q[:3][2] != 3 {
		t.Errorf("got %v", q[:3])
	}
}

func keeping(t *testing.T, d any, detail heap.Detail) *heap.Data {
	constants := heap.NewConstants(nil, nil)
	constants.Keep(detail)
	return build(t, d, constants)
}

func TestSharedSlicesDoNotShowHowTheyWereLoaded(t *testing.T) {
	for detail := heap.Elements; detail <= heap.Buffers; detail++ {
		var states [2][]byte
		for i := range states {
			d := struct{ q, sent []int }{q: append(make([]int, 0, 8), 1, 2, 3, 4)}
			data := keeping(t, &d, detail)
			d.q = d.q[1:]
			if i == 1 {
				data.Load(save(t, data))
			}
			d.sent, d.q = d.q[:2], d.q[1:]
			states[i] = save(t, data)
		}
		if !bytes.Equal(states[0], states[1]) {
			t.Errorf("detail %d: %v without a Load, and %v with one", detail, states[0], states[1])
		}
	}
}

func TestBufferIsWhatIsUnread(t *testing.T) {
	b := bytes.NewBuffer([]byte{})
	write := func(c byte) func() {
		return func() {
			if b.Len() < 3 {
				b.WriteByte(c)
			}
		}
	}
	if got := explore(t, keeping(t, b, heap.Elements), write(1), write(2), func() { b.Next(1) }); got != upToThreeBits {
		t.Errorf("%d states", got)
	}
}

func TestLoadLeavesBuiltStringsAlone(t *testing.T) {
	for detail := heap.Guess; detail <= heap.Buffers; detail++ {
		var d struct {
			text string
			b    strings.Builder
		}
		d.b.Grow(8)
		data := keeping(t, &d, detail)
		d.b.WriteString("aa")
		first := save(t, data)
		d.b.Reset()
		d.b.WriteString("bb")
		d.text = "aa"
		second := save(t, data)

		data.Load(first)
		d.text = d.b.String()
		kept := d.text
		data.Load(second)
		if d.text != "aa" || kept != "aa" || d.b.String() != "bb" {
			t.Errorf("detail %d: %q, %q and %q", detail, d.text, kept, d.b.String())
		}
	}
}

func TestOverlapIsFoundAmongManyObjects(t *testing.T) {
	for _, count := range []int{3, 100} {
		type data struct {
			links []*link
			n     *int
		}
		d := carry(t, func(d *data) {
			for range count {
				d.links = append(d.links, &link{})
			}
			d.n = &d.links[count/2].n
		})
		if d.n != &d.links[count/2].n {
			t.Errorf("among %d, the pointer has left its object", count)
		}
	}
}
