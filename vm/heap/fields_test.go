package heap_test

import (
	"fmt"
	"io"
	"math/big"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/proviso-go/proviso/vm/heap"
)

type stage uint8

func (s stage) String() string { return []string{"LAS", "CM"}[s] }

func TestFields(t *testing.T) {
	type craft struct {
		cursor *link
		links  []*link
		stack  [3]stage
		short  []stage
		empty  []int
		None   map[int]int
		seen   map[string]bool
		byN    map[int]string
		set    map[*link]struct{}
		finger *stage
		shape  any
		err    error
		wait   time.Duration
		big    *big.Int
		hits   atomic.Int32
		mode   *mode
		base   *link
	}
	var d craft
	var hidden int
	base, idle := &link{}, &mode{name: "idle"}
	data, err := heap.New([]heap.Root{root("", &hidden), root("d", &d), root("d", &d)},
		heap.NewConstants([]heap.Root{root("base", &base), root("d", &d)}, []any{idle}))
	if err != nil {
		t.Fatal(err)
	}
	loop := &link{n: 1}
	loop.next = loop
	d = craft{
		cursor: loop, links: []*link{loop}, stack: [3]stage{0, 1, 2}, short: []stage{1, 0}, empty: []int{},
		seen: map[string]bool{"b": false, "a": true}, byN: map[int]string{10: "", 9: "x"},
		set: map[*link]struct{}{loop: {}, {n: 2}: {}, {n: 2}: {}}, finger: &d.stack[1], shape: account{id: 1},
		err: io.EOF, wait: time.Second, big: big.NewInt(12), mode: idle, base: base,
	}
	d.hits.Add(2)
	var got strings.Builder
	for _, f := range data.Fields() {
		got.WriteString(f.Path + " = " + f.Value + "\n")
	}
	const want = `d.cursor = &d.links[0]
d.links[0].n = 1
d.links[0].next = &d.links[0]
d.stack[0] = LAS
d.stack[1] = CM
d.stack[2] = 2
d.short = [CM LAS]
d.empty = []
d.None = nil
d.seen["a"] = true
d.seen["b"] = false
d.byN[9] = "x"
d.byN[10] = ""
d.set[&d.links[0]] = {}
d.set[&{2 nil}] = {}
d.set[&{2 nil}#2] = {}
d.finger = &d.stack[1]
d.shape.(type) = heap_test.account
d.shape.id = 1
d.shape.Balance = 0
d.shape.Open = false
d.err = EOF
d.wait = 1s
d.big = 12
d.hits = 2
d.mode = idle
d.base = &base
`
	if got.String() != want {
		t.Errorf("got\n%swant\n%s", &got, want)
	}
}

func TestDiff(t *testing.T) {
	fields := func(text string) (list []heap.Field) {
		for word := range strings.FieldsSeq(text) {
			list = append(list, heap.Field{Path: word[:1], Value: word[1:]})
		}
		return list
	}
	var got []string
	for _, c := range heap.Diff(fields("a1 b1 c1 c2 e1 g1"), fields("b2 c1 c3 d1 e1")) {
		got = append(got, c.Path+":"+c.Old+">"+c.New)
	}
	if want := []string{"a:1>", "b:1>2", "c:2>3", "d:>1", "g:1>"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestDiffShowsOnlyTheElementsThatChange(t *testing.T) {
	long := make([]int, 17)
	for _, c := range []struct {
		before, after []int
		want          string
	}{
		{[]int{1, 2, 3}, []int{1, 5, 3}, "[{s[1] 2 5}]"},
		{[]int{1, 2}, []int{1, 2, 3}, "[{s[2]  3}]"},
		{[]int{1, 2, 3}, []int{1, 2}, "[{s[2] 3 }]"},
		{[]int{1, 2, 3}, []int{2, 3}, "[{s [1 2 3] [2 3]}]"},
		{nil, []int{1}, "[{s nil [1]}]"},
		{long[:16], long, "[{s[16]  0}]"},
		{long, long[:16], "[{s[16] 0 }]"},
		{[]int{1}, []int{1}, "[]"},
	} {
		var s []int
		data, err := heap.New([]heap.Root{root("s", &s)}, nil)
		if err != nil {
			t.Fatal(err)
		}
		s = c.before
		before := data.Fields()
		s = c.after
		if got := fmt.Sprint(heap.Diff(before, data.Fields())); got != c.want {
			t.Errorf("from %v to %v: got %s, want %s", c.before, c.after, got, c.want)
		}
	}
}
