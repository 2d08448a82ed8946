// This program prints what some awkward code computes. Its model prints the same,
// once while it is built and once in a step, with every kind of probe on.
package main

import (
	"bytes"
	"fmt"
	"iter"
	"maps"
	"os"
	. "slices"
	"strings"
	"sync"
	"time"
	"unsafe"

	sc "github.com/proviso-go/proviso/statechart"
)

func main() { fmt.Print(run(true), run(false)) }

var once sync.Once

func Model() *sc.System {
	once.Do(func() { fmt.Print(run(true)) })
	n := 0
	a, b := sc.New("a").Data(&n), sc.New("b")
	a.State("s").Entry(func(*sc.Step) { fmt.Print(run(false)); os.Exit(0) })
	b.State("s")
	return sc.Compose(a, b)
}

type (
	ref   *inner
	label = string
	inner struct{ x, y int }
	node  struct {
		*inner
		bytes.Buffer
		next  *node
		items []int
		table map[label][]int
		grid  *[2][2]int
		f     func(...int) (int, bool)
		_     struct{}
	}
	pair[K comparable, V any] struct {
		key   K
		value V
	}
	action func() action
)

func (i inner) sum() int                { return i.x + i.y }
func (i *inner) swap()                  { i.x, i.y = i.y, i.x }
func (p *pair[K, _]) get() K            { return p.key }
func (p pair[_, V]) read() V            { return p.value }
func (n *node) grow() int               { n.items = append(Clone(n.items), 9); return len(n.items) - 2 }
func (n *node) renew() []int            { n.table = map[label][]int{}; return []int{7} }
func (n *node) advance() int            { n.inner = &inner{40, 2}; return 1 }
func two(n *node) (*int, []int)         { return &n.x, n.items }
func at[S ~string | ~[]byte](s S) byte  { return s[0] }
func last[A ~[2]int | ~[]int](a *A) int { return (*a)[1] }

func set[P interface {
	*T
	swap()
}, T any](p P) T {
	p.swap()
	return *p
}

func (n *node) all() iter.Seq2[int, *int] {
	return func(yield func(int, *int) bool) {
		for i := range n.items {
			if !yield(i, &n.items[i]) {
				return
			}
		}
	}
}

func result() (r int, f func() int) {
	defer func() { r += f() }()
	f = func() int { r++; return r }
	return 5, f
}

var proviso, proviso0 = []int{1}, &inner{1, 2}

func run(building bool) string {
	var out strings.Builder
	say := func(a ...any) { fmt.Fprintln(&out, a...) }
	n := &node{inner: &inner{1, 2}, items: []int{3, 1, 2}, table: map[label][]int{`a`: {1}}}
	n.next, n.f = n, func(a ...int) (int, bool) { return len(a), n != nil }

	// Constant expressions, and operands that are not evaluated.
	const size = len(n.grid) + int(unsafe.Sizeof(n.next.next.x))
	var sized [size]byte
	for i := range n.grid {
		say(i, len(n.grid[i]), len(sized))
	}
	for range *n.grid {
		say("nil, and no panic")
	}

	// Calls that change the other operands.
	n.items[len(n.items)-1] = n.grow()
	n.items[n.grow()]++
	n.table["b"] = n.renew()
	say(n.x+n.advance(), n.items, n.table)
	n.items = append(n.items, n.grow())
	n.items[0], n.items[n.items[0]] = 1, n.grow()
	say(n.items[len(n.items)-1], n.next.x, n.grow(), strings.Repeat("x", n.y))

	// Selections through embedded fields, as calls, values and expressions.
	sum, swap, write := n.sum, (n.next.swap), n.WriteString
	swap()
	(*node).swap(n)
	n.next.inner.x <<= 1
	named := ref(n.inner)
	named.y += (*named).x
	_, _ = write("text")
	say(sum(), n.sum(), inner.sum(*n.inner), node.sum(node{inner: proviso0}), n.Len(), fmt.Stringer(n).String())

	// Generic code.
	p := pair[string, []int]{"k", proviso}
	get, read, index := p.get, (&p).read, Index[[]int]
	say(get(), read(), index(n.items, 9), at("s"), at([]byte{1}), last(&[2]int{1, 2}), last(&n.items), set(n.inner))
	say(Sorted(maps.Keys(n.table)), [2]int(n.items), *(*[1]int)(n.items), string(n.Bytes()[1:]))

	// Several values, and statements that begin with a probed expression.
	say(n.f(n.items...))
	x, _ := two(n)
	*x++
	(*x)--
	if v, ok := (n.table["b"]); ok && (inner{v[0], *x}) != *n.inner {
		say(-*x / *x, *&*x)
	}
	for n.x, n.items[0] = range []int{4, 5} {
	}
	for i, item := range n.all() {
		*item += i
	}
	copy(n.items[1:], n.items)
	delete(n.table, "b")
	say(n.x, n.items, len(n.table))

	// Closures over every kind of variable.
	var funcs []func() int
	for i := 0; i < 2; i++ {
		funcs = append(funcs, func() int { i += 10; return i })
	}
	switch v := any(n).(type) {
	case *node:
		v, w := v, func() int { v.y++; return v.y }
		funcs = append(funcs, w, func() int { return v.y })
	}
	var loop action
	loop = func() action { n := n; n.y++; return loop }
	loop()()
	r, _ := result()
	for _, f := range funcs {
		say(f(), r, proviso)
	}

	// Channels, and what only a model's construction may do.
	queue := make(chan chan int, 1)
	queue <- make(chan int, 1)
	inside := <-queue
	inside <- len(queue)
	close(inside)
	for v := range inside {
		say(v)
	}
	if now := time.Now; building {
	again:
		go func() { queue <- nil }()
		select {
		case c, ok := <-queue:
			if !ok {
				goto again
			}
			say(c == nil, now().IsZero())
		case <-time.After(time.Hour):
		}
	}
	func() {
		defer func() { say(recover()) }()
		n.items[len(n.items)] = n.advance()
	}()
	return out.String()
}
