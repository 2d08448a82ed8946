// This program prints the same whether it is compiled or interpreted.
package main

import (
	"container/heap"
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"sort"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"example.com/user/stack"
)

var out strings.Builder

func show(values ...any) { fmt.Fprintln(&out, values...) }

func try(f func()) {
	defer func() {
		r := recover()
		_, isRuntime := r.(runtime.Error)
		show(r, isRuntime)
	}()
	f()
}

func main() { fmt.Print(Run()) }

func Run() string {
	for _, f := range []func(){known, operators, oldLoops, namedTypes, libraries, recovery, panics, concurrency, generics, sliceLibrary, mapLibrary} {
		try(f)
	}
	show(order, first, second)
	return out.String()
}

var (
	order  []string
	first  = note("first") + second
	second = note("second")
)

func note(name string) int { order = append(order, name); return len(order) }
func init()                { note("init") }

// known has what yaegi gets wrong on its own.
func known() {
	var fs []func() int
	for i := 0; i < 3; i++ {
		fs = append(fs, func() int { return i })
	}
	for i := range 2 {
		fs = append(fs, func() int { return i })
	}
	for word := range strings.SplitSeq("a bb", " ") {
		fs = append(fs, func() int { return len(word) })
	}
	for _, f := range fs {
		show(f())
	}
	n, s := 16, struct{ a, b int }{1, 2}
	func() { s = struct{ a, b int }{} }()
	m := map[int]int{1: 1}
	clear(m)
	show([4]uint16{1<<n - 1}, s, min(n, 3), max(2.5, float64(n)), min("b", "a"+fmt.Sprint(n)), m)
	zero, big := 0.0, uint64(math.MaxUint64)
	show(-zero, 1/-zero, zero/zero < 1, max(zero/zero, 1), float32(big), big, math.MinInt64/(n-17), math.Pi*2, time.Second*3/2, uint32(float64(n)*2e8))
}

type (
	mode int
	tree struct {
		left, right *tree
		kids        []tree
		byName      map[string]*tree
		visit       func(...tree) mode
	}
	inner struct {
		Mode mode `json:"m"`
		mode mode
	}
	outer struct {
		inner
		*tree
		fmt.Stringer
		_ int
	}
	stateFn func(int, ...string) stateFn
	set     map[mode]struct{}
	list    []list
	hidden  interface{ hide() mode }
	failure struct{ cause error }
	ints    []int
)

func (m mode) String() string     { return [...]string{"off", "on"}[m] }
func (i inner) hide() mode        { return i.mode }
func (f stateFn) String() string  { return "a state" }
func (s set) String() string      { return fmt.Sprint(len(s), " modes") }
func (f *failure) Error() string  { return "failure: " + f.cause.Error() }
func (f *failure) Unwrap() error  { return f.cause }
func (h ints) Len() int           { return len(h) }
func (h ints) Less(i, j int) bool { return h[i] < h[j] }
func (h ints) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *ints) Push(x any)        { *h = append(*h, x.(int)) }
func (h *ints) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

func namedTypes() {
	var step stateFn
	step = func(n int, words ...string) stateFn { show(n, words); return step }
	step(1)(2, "a", "b")
	o := outer{inner{1, 1}, nil, mode(0), 5}
	for _, v := range []any{
		mode(1), []mode{0, 1}, map[mode][]inner{1: {{}}}, inner{1, 1}, &inner{}, tree{kids: []tree{{}}}, o, set{1: {}}, list{nil, {}},
		struct{ inner }{}, struct{ a, B any }{mode(1), mode(1)}, mode(7), []hidden{o.inner}, []interface{ hide() mode }{}, [1]struct{}{},
	} {
		_, hides := v.(hidden)
		show(fmt.Sprintf("%T %[1]v %+[1]v %#[1]v", v), hides)
	}
	show(step, fmt.Sprintf("%T", step), hidden(o).hide(), hidden(&o).hide(), o == outer{inner{1, 1}, nil, mode(0), 6})
	keys := map[any]int{mode(1): 1, 1: 2, inner{}: 3, o: 4}
	show(keys[mode(1)], keys[1], keys[inner{}], keys[o], reflect.DeepEqual(list{{}}, list{{}}), reflect.TypeOf(o).Field(0).Anonymous, reflect.TypeOf(o).NumMethod())
	type bytes []byte
	type twin inner
	show(string(bytes("hé")), twin(o.inner), []rune("hé"), append(bytes("a"), "bc"...), copy(make(bytes, 2), "xyz"), complex(1, 2) == 1+2i)
	runtime := &tree{byName: map[string]*tree{}}
	for i := range 2000 { // the collector must see these
		runtime = &tree{left: runtime, kids: make([]tree, 20), byName: map[string]*tree{fmt.Sprint(i): runtime}}
	}
	show(runtime.byName["1999"] == runtime.left, len(runtime.left.left.byName["1997"].kids))
}

func libraries() {
	cause := errors.New("cause")
	err := fmt.Errorf("outer: %w", &failure{cause})
	var f *failure
	found := errors.As(err, &f)
	show(err, errors.Is(err, cause), found, f.cause == cause, errors.Unwrap(err).Error())
	h := &ints{5, 2, 8}
	heap.Init(h)
	heap.Push(h, 1)
	show(heap.Pop(h))
	sort.Sort(sort.Reverse(h))
	var b struct {
		strings.Builder
		sync.Mutex
		n atomic.Int32
	}
	var lock sync.Locker = &b
	lock.Lock()
	write := b.WriteString
	write("x")
	fmt.Fprint(&b, *h, b.n.Add(2), b.TryLock())
	show(b.String(), strings.Map(func(r rune) rune { return r + 1 }, "abc"), (*strings.Builder).Len(&b.Builder))
}

type catcher struct{ name string }

func (c catcher) catch() { show(c.name, recover()) }

func recovery() {
	try(func() { defer catcher{"method"}.catch(); panic(1) })
	try(func() { f := catcher{"value"}.catch; defer f(); panic(2) })
	try(func() { var i interface{ catch() } = &catcher{"interface"}; defer i.catch(); panic(3) })
	try(func() { defer func() { catcher{"too deep"}.catch() }(); panic(4) })
	try(func() { defer recover(); panic(5) })
	try(func() {
		for _, f := range []func(){func() { show(recover(), recover()) }, func() { panic(7) }} {
			defer f()
		}
		panic(6)
	})
	try(func() {
		defer func() { try(func() { panic(9) }) }()
		panic(8)
	})
	try(func() { defer panic(10) })
	show(func() (n int) {
		for m := range stack.Of(1, 2).All() {
			defer func() { n = n*10 + m }()
		}
		return 3
	}())
	try(func() { panic(nil) })
	try(func() { var f *failure; defer func() { show(recover() == any(f)) }(); panic(f) })
	show(func() (a int, b string) { defer func() { recover(); a++ }(); a, b = 1, "b"; panic(0) }())
	show(func() (int, *tree) { defer func() { recover() }(); panic(0) }())
}

var nilInner hidden = (*inner)(nil)

func panics() {
	n, big, minus := 5, uint64(1<<63), -1
	var nothing any
	var p *[3]int
	for _, f := range []func(){
		func() { _ = []int{1}[n] }, func() { _ = "abc"[minus] }, func() { _ = []int{}[big] }, func() { _ = "abc"[n:] },
		func() { _ = new([3]int)[:n] }, func() { _ = new([3]int)[:1:n] }, func() { _ = make([]int, 2, 4)[n:] }, func() { _ = make([]int, 9)[: n : n-1] },
		func() { _ = p[n-4] }, func() { _ = p[:] }, func() {
			show(len(p))
			for range p {
				show("x")
			}
		}, func() { _ = make([]int, n, n-1) },
		func() { _ = nothing.(mode) }, func() { _ = nothing.(hidden) }, func() { _ = any(n).(hidden) }, func() { _ = any(n).(mode) },
		func() { _ = hidden(inner{}).(outer) }, func() { _ = nilInner.hide() }, func() { var h hidden; _ = h.hide },
		func() { _ = map[any]int{}[[]int{}] }, func() { delete(map[int]int(nil), 1) }, func() { clear(map[int]int(nil)) }, func() { _ = n % (n - 5) }, func() { _ = n >> minus },
		func() { close(chan int(nil)) },
		func() {
			var t *struct{ cells [2]int }
			for i := range t.cells {
				show(i)
			}
		},
		func() {
			for i, _ := range *p {
				show(i)
			}
		},
		func() {
			for range *func() *[3]int { return p }() {
				show("evaluated")
			}
		},
		func() {
			for range func(yield func() bool) { yield(); yield() } {
				break
			}
		},
	} {
		try(f)
	}
}

func concurrency() {
	results, done := make(chan mode, 4), make(chan struct{})
	var wg sync.WaitGroup
	for range 4 {
		wg.Add(1)
		go func(send chan<- mode) { defer wg.Done(); send <- 1 }(results)
	}
	wg.Wait()
	select {
	case <-done:
	case results <- 0:
	case m, ok := <-results:
		show(m, ok, len(results), cap(results))
	}
	select {
	case <-done:
	default:
		close(results)
	}
	for m := range results {
		show(m)
	}
}

func generics() {
	s := stack.Of(mode(0), 1)
	s.Push(0)
	for m := range s.All() {
		show(m)
	}
	show(fmt.Sprintf("%T %[1]v", s), stack.Of(stack.Of("a")), stack.Made)
	try(func() { stack.Of[int]().Top() })
}
