package heap_test

import (
	"bytes"
	"container/list"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"math/big"
	"net/netip"
	"os"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/proviso-go/proviso/vm/heap"
)

var worlds = flag.Int("worlds", 144, "how many random graphs to test")

func root(name string, pointer any) heap.Root { return heap.Root{Name: name, Pointer: pointer} }

// capture returns the data "d". If there are captured variables, they and d are the constants.
func capture(t testing.TB, d any, captured ...heap.Root) *heap.Data {
	t.Helper()
	var constants *heap.Constants
	if len(captured) > 0 {
		constants = heap.NewConstants(append(captured, root("d", d)), nil)
	}
	return build(t, d, constants)
}

func build(t testing.TB, d any, constants *heap.Constants) *heap.Data {
	t.Helper()
	data, err := heap.New([]heap.Root{root("d", d)}, constants)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func save(t testing.TB, d *heap.Data) []byte {
	t.Helper()
	state, err := d.Save(nil)
	if err != nil {
		t.Fatal(err)
	}
	return state
}

// carry changes one new T, and returns another into which that state was loaded.
func carry[T any](t *testing.T, change func(*T)) *T {
	t.Helper()
	from, to := new(T), new(T)
	source, target := capture(t, from), capture(t, to)
	change(from)
	state := save(t, source)
	target.Load(state)
	if !bytes.Equal(save(t, target), state) {
		t.Error("the loaded state saves differently")
	}
	return to
}

type link struct {
	n    int
	next *link
}

func TestPlain(t *testing.T) {
	var d struct {
		a uint8
		b [2]uint16
		_ uint8
	}
	data, err := heap.New([]heap.Root{root("b", &d.b[1]), root("d", &d), root("d", &d)}, nil)
	if err != nil {
		t.Fatal(err)
	}
	blocks, ok := data.Plain()
	if !ok || len(blocks) != 1 || !bytes.Equal(blocks[0].Mask, []byte{255, 0, 255, 255, 255, 255, 0, 0}) {
		t.Fatalf("Plain() = %v, %v", blocks, ok)
	}
	copy(blocks[0].Memory, []byte{1, 9, 2, 2, 3, 3, 9, 9})
	state := save(t, data)
	if !bytes.Equal(state, []byte{1, 0, 2, 2, 3, 3, 0, 0}) {
		t.Errorf("saved %v", state)
	}
	d.a, d.b[1] = 0, 0
	data.Load(state)
	if d.a != 1 || d.b[1] != 0x303 {
		t.Errorf("loaded %v", d)
	}
	for _, pointer := range []any{new(string), new(*int), new([]int), new(any), new(map[int]int)} {
		if _, ok := capture(t, pointer).Plain(); ok {
			t.Errorf("%T is plain", pointer)
		}
	}
}

// The values in one group are the same state, and differ from those in any other.
func TestWhatCounts(t *testing.T) {
	type padded struct {
		a byte
		b int
	}
	type number int
	dirty := &padded{}
	(*[2]byte)(unsafe.Pointer(dirty))[1] = 7
	twice := func(v any) any { return [2]any{v, v} }
	array, inner := []int{0, 0, 0}, &padded{}
	ring := func() any {
		a, b, c, d := &link{}, &link{}, &link{}, &link{}
		a.next, b.next, c.next, d.next = b, c, d, a
		return map[*link]bool{a: true, b: true, c: true, d: true}
	}
	sets := func() any {
		a, b := &link{}, &link{}
		return []map[*link]int{{a: 0, b: 0}, {a: 1, b: 2}}
	}
	nan := func(values ...int) any {
		m := map[float64]int{}
		for _, v := range values {
			m[math.NaN()] = v
		}
		return m
	}
	overlapped := func(s []int) any {
		row := []struct{ s []int }{{s}}
		return [2]any{row, &row[0].s}
	}
	groups := [][]any{
		{overlapped([]int{}), overlapped(make([]int, 0, 3))},
		{nil}, {0}, {number(0)}, {0.0}, {math.Copysign(0, -1)}, {math.NaN(), math.NaN()},
		{"ab", strings.Clone("ab")}, {[2]string{"a", "b"}}, {[2]string{"ab", ""}},
		{(*padded)(nil)}, {&padded{}, dirty},
		{[]int(nil)}, {[]int{}, make([]int, 0, 9), []int{1}[1:]}, {[]int{1}, []int{1, 2}[:1], []int{2, 1}[1:]},
		{map[int]int(nil)}, {map[int]int{}, make(map[int]int, 99)},
		{twice(new(int)), twice(new(int))}, {[2]any{new(int), new(int)}},
		{twice(map[int]int{})}, {[2]any{map[int]int{}, map[int]int{}}},
		{twice(array[:1])}, {twice(array[:1:1])}, {[2]any{array[:1], []int{0}}}, {[2]any{array[:1], array[1:2]}},
		{[2]any{&inner.b, inner}}, {[2]any{new(int), inner}},
		{ring(), ring(), ring(), ring(), ring(), ring()}, {sets(), sets(), sets(), sets(), sets(), sets()},
		{nan(1, 2, 3), nan(3, 1, 2)}, {nan(1, 2, 2)},
		{errors.New("EOF"), errors.New("EOF")}, {io.EOF},
		{reflect.TypeFor[int]()}, {reflect.TypeFor[number]()},
		{make([]struct{}, 2), make([]struct{}, 2, 5)}, {make([]struct{}, 3)}, {&struct{}{}, new(struct{})},
		{map[struct{}]struct{}{{}: {}}},
	}
	var d any
	data := capture(t, &d)
	owners := map[string]int{}
	for i, group := range groups {
		var first []byte
		for j, v := range group {
			d = v
			state := save(t, data)
			if j == 0 {
				first = state
			} else if !bytes.Equal(state, first) {
				t.Errorf("group %d: value %d (%T) is another state", i, j, v)
			}
			data.Load(state)
			if !bytes.Equal(save(t, data), state) {
				t.Errorf("group %d: value %d (%T) does not load", i, j, v)
			}
			data.Fields()
		}
		if other, ok := owners[string(first)]; ok {
			t.Errorf("groups %d and %d are one state", other, i)
		}
		owners[string(first)] = i
	}
}

func TestFixedObjectsKeepTheirIdentity(t *testing.T) {
	object, table := &link{n: 1}, map[string]int{"a": 1}
	d := struct {
		p     *link
		m     map[string]int
		links []link
	}{object, table, make([]link, 2)}
	element := &d.links[1]
	data := capture(t, &d)
	start := save(t, data)
	d.p, d.m = nil, nil
	dropped := save(t, data)
	object.n, table["b"], element.n = 2, 2, 2
	d.p = element
	changed := save(t, data)

	data.Load(start)
	if d.p != object || object.n != 1 || len(table) != 1 || &d.links[1] != element || element.n != 0 {
		t.Errorf("at the start: %+v", d)
	}
	d.m["c"] = 3
	if table["c"] != 3 {
		t.Error("the map is another one")
	}
	data.Load(changed)
	if object.n != 2 || table["b"] != 2 || d.p != element || element.n != 2 {
		t.Errorf("after the change: %+v", d)
	}
	data.Load(dropped)
	if d.p != nil || d.m != nil || object.n != 1 || len(table) != 1 {
		t.Errorf("without the references: %+v", d)
	}
}

func TestKeysThatOnlyClosuresTellApart(t *testing.T) {
	instance := func(backwards bool) (*heap.Data, []*link) {
		keys := []*link{{}, {}, {}, {}}
		if backwards {
			slices.Reverse(keys)
		}
		d := map[*link]bool{keys[0]: true, keys[1]: true, keys[2]: true, keys[3]: true}
		return capture(t, &d, root("keys", &keys)), keys
	}
	a, keysA := instance(false)
	b, keysB := instance(true)
	keysA[1].n = 7
	b.Load(save(t, a))
	if keysB[1].n != 7 {
		t.Error("the change went to another key")
	}
}

func TestInteriorPointers(t *testing.T) {
	type whole struct {
		a    int
		none struct{}
		b    [3]*link
	}
	type data struct {
		field *int
		none  *struct{}
		part  []*link
		whole *whole
		self  []any
	}
	d := carry(t, func(d *data) {
		w := &whole{a: 1, b: [3]*link{2: {n: 5}}}
		*d = data{&w.a, &w.none, w.b[1:2], w, make([]any, 1)}
		d.self[0] = d.self
	})
	if d.field != &d.whole.a || d.none != &d.whole.none || &d.part[0] != &d.whole.b[1] || d.part[:2][1].n != 5 {
		t.Errorf("got %+v", d)
	}
	if &d.self[0].([]any)[0] != &d.self[0] {
		t.Error("the slice no longer holds itself")
	}
}

func checkMap[K comparable, V any](t *testing.T, key func(int) K, value func(int) V) {
	t.Helper()
	for _, size := range []int{3, 200} {
		want := map[K]V{}
		for i := range size {
			want[key(i)] = value(i)
		}
		got := *carry(t, func(m *map[K]V) { *m = want })
		got[key(size)], want[key(size)] = value(0), value(0)
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%T of %d entries loads as %v", got, size, got)
		}
	}
}

func checkMaps[K comparable](t *testing.T, key func(int) K) {
	t.Helper()
	checkMap(t, key, func(int) struct{} { return struct{}{} })
	checkMap(t, key, func(i int) bool { return i%2 == 0 })
	checkMap(t, key, func(i int) int16 { return int16(i) })
	checkMap(t, key, func(i int) float32 { return float32(i) })
	checkMap(t, key, func(i int) int { return -i })
	checkMap(t, key, func(i int) string { return fmt.Sprint(i) })
	checkMap(t, key, func(i int) *link { return &link{n: i} })
	checkMap(t, key, func(i int) []string { return []string{fmt.Sprint(i)} })
	checkMap(t, key, func(i int) map[int]int { return map[int]int{i: i} })
	checkMap(t, key, func(i int) [40]any { return [40]any{i} })
}

func TestMapTypes(t *testing.T) {
	type name string
	checkMaps(t, func(i int) int8 { return int8(i) })
	checkMaps(t, func(i int) uint16 { return uint16(i) })
	checkMaps(t, func(i int) rune { return rune(-i) })
	checkMaps(t, func(i int) time.Month { return time.Month(i) })
	checkMaps(t, func(i int) name { return name(fmt.Sprint(i)) })
	checkMaps(t, func(i int) float64 { return float64(i) })
	checkMaps(t, func(i int) link { return link{n: i} })
	checkMaps(t, func(i int) any { return [1]any{i} })
}

func TestLibraryTypes(t *testing.T) {
	type data struct {
		mutex   sync.Mutex
		count   atomic.Int64
		pointer atomic.Pointer[link]
		value   atomic.Value
		buffer  bytes.Buffer
		builder *struct{ _, b strings.Builder }
		list    *list.List
		big     big.Int
		err     error
		when    time.Time
		typ     reflect.Type
		address netip.Addr
	}
	zone := time.FixedZone("here", 60)
	d := carry(t, func(d *data) {
		d.mutex.Lock()
		d.count.Add(3)
		d.pointer.Store(&link{n: 4})
		d.value.Store("five")
		d.buffer.WriteString("six")
		d.builder = &struct{ _, b strings.Builder }{}
		d.builder.b.Grow(9)
		d.list = list.New()
		d.list.PushBack(8)
		d.list.PushFront(7)
		d.big.Lsh(big.NewInt(1), 70)
		d.err = fmt.Errorf("reading: %w", io.EOF)
		d.when = time.Unix(9, 0).In(zone)
		d.typ = reflect.TypeFor[link]()
		d.address = netip.MustParseAddr("192.0.2.1")
	})
	d.builder.b.WriteString("built") // which panics if the builder does not point to itself
	d.list.Remove(d.list.Front())
	got := fmt.Sprintln(d.mutex.TryLock(), d.count.Load(), d.pointer.Load().n, d.value.Load(), &d.buffer, &d.builder.b,
		d.list.Len(), d.list.Front().Value, &d.big, d.err, errors.Is(d.err, io.EOF), d.when.Location() == zone,
		d.typ == reflect.TypeFor[link](), d.address.Is4())
	if want := "false 3 4 five six built 1 8 1180591620717411303424 reading: EOF true true true true\n"; got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestLoadLeavesImmutableValuesAlone(t *testing.T) {
	var d struct {
		builder strings.Builder
		number  any
		boxed   any
	}
	d.builder.WriteString("abc")
	d.number, d.boxed = 1000, pair{n: 1} // the compiler puts both in read-only memory
	data := capture(t, &d)
	first := save(t, data)
	text, boxed := d.builder.String(), d.boxed
	d.builder.Reset()
	d.builder.WriteString("xyz")
	d.number, d.boxed = 2000, pair{n: 2}
	second := save(t, data)
	d.number, d.boxed = 1000, boxed
	data.Load(second)
	if text != "abc" || boxed != (pair{n: 1}) || d.number != 2000 || d.boxed != (pair{n: 2}) {
		t.Errorf("got %q, %v, %v, %v", text, boxed, d.number, d.boxed)
	}
	data.Load(first)
	if d.builder.String() != "abc" || d.number != 1000 {
		t.Errorf("got %q, %v", d.builder.String(), d.number)
	}
}

func TestDeepStructures(t *testing.T) {
	if testing.Short() {
		t.Skip("is slow")
	}
	type cons struct{ rest any }
	type data struct {
		links *link
		boxes any
	}
	// With so small a stack, any recursion over the nodes is fatal.
	defer debug.SetMaxStack(debug.SetMaxStack(1 << 20))
	const length = 30_000
	d := carry(t, func(d *data) {
		for i := range length {
			d.links, d.boxes = &link{i, d.links}, cons{d.boxes}
		}
	})
	links, boxes := 0, 0
	for l := d.links; l != nil; l = l.next {
		links++
	}
	for b := d.boxes; b != nil; b = b.(cons).rest {
		boxes++
	}
	if links != length || boxes != length {
		t.Errorf("loaded %d links and %d boxes", links, boxes)
	}
	d.boxes = [2]any{d.boxes, []int{1}}
	for _, f := range capture(t, d, root("d", d)).Fields() {
		if len(f.Path) > 200 {
			t.Fatalf("a path has %d bytes", len(f.Path))
		}
	}
}

func TestRefusals(t *testing.T) {
	type radio struct{ Done chan bool }
	type craft struct{ Link *radio }
	tests := []struct {
		pointer any
		want    string
	}{
		{nil, "d is nil, not a pointer to a variable"},
		{3, "d is of type int, not a pointer: pass the address of the variable"},
		{(*int)(nil), "d is a nil *int, not a pointer to a variable"},
		{&craft{&radio{}}, "d.Link.Done is a channel, which cannot be part of a state"},
		{&craft{}, "d.Link.Done is a channel"},
		{new([]struct{ f [2]func() }), "d[i].f[0] is a function"},
		{new(map[string]unsafe.Pointer), "d[key] is an unsafe.Pointer"},
		{new(map[chan int]bool), "a key of d is a channel"},
		{&map[string]any{"a": []any{1, radio{}}}, `d["a"][1].Done is a channel`},
		{&struct{ out io.Writer }{os.Stdout}, "d.out is of type os.File"},
		{new(struct{ m sync.Map }), "d.m is of type sync.Map"},
		{new(struct{ _ [0]func() }), ""},
	}
	for _, test := range tests {
		_, err := heap.New([]heap.Root{root("d", test.pointer)}, nil)
		if (err == nil) != (test.want == "") || err != nil && !strings.HasPrefix(err.Error(), test.want) {
			t.Errorf("%T: got %v, want %q", test.pointer, err, test.want)
		}
	}

	d := struct{ m map[int]any }{map[int]any{}}
	data := capture(t, &d)
	d.m[1], d.m[2] = 1, &struct{ hook any }{t.Name}
	const want = "d.m[2].hook is a function, which cannot be part of a state"
	if buf, err := data.Save([]byte("x")); err == nil || err.Error() != want || string(buf) != "x" {
		t.Errorf("Save gives %q, %v", buf, err)
	}
	delete(d.m, 2)
	save(t, data)

	var outer struct{ inner, rest any }
	data = capture(t, &outer.inner)
	outer.inner = &outer
	if _, err := data.Save(nil); err == nil || !strings.Contains(err.Error(), "only partly in the data") {
		t.Errorf("Save gives %v", err)
	}
}

func TestInstancesRunInParallel(t *testing.T) {
	states := make([][]byte, 4)
	var group sync.WaitGroup
	for i := range states {
		group.Go(func() {
			type fresh struct{ M map[int8]*fresh }
			d := struct{ v, err any }{err: io.EOF}
			data, err := heap.New([]heap.Root{root("d", &d)}, heap.NewConstants([]heap.Root{root("out", &os.Stdout), root("t", &t)}, nil))
			if err == nil {
				d.v = []any{fresh{}, io.ErrUnexpectedEOF, os.Stdout}
				states[i], err = data.Save(nil)
			}
			if err != nil {
				t.Error(err)
				return
			}
			data.Load(states[i])
		})
	}
	group.Wait()
	if len(slices.CompactFunc(states, bytes.Equal)) != 1 {
		t.Error("the instances disagree")
	}
}
