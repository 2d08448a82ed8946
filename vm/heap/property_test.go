package heap_test

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/vm/heap"
)

// A cell has one of each kind of reference, and padding.
type cell struct {
	tag    uint8
	id, n  int
	text   string
	next   *cell
	finger *int
	inline [2]int
	ints   []int
	cells  []cell
	value  any
	names  map[string]*cell
	set    map[*cell][]int
	mixed  map[any]int
}

type pair struct {
	c *cell
	n int
}

// A world is a random graph. It calls nothing in package heap, so a world that
// is never loaded is the reference for one that is.
type world struct {
	root     cell
	fixed    []*cell // what closures would hold
	constant *cell
	exact    bool // whether steps may depend on capacity
}

func newWorld(seed uint64, exact, withSlices bool) *world {
	w := &world{constant: &cell{id: -1}, exact: exact}
	for i := range seed % 12 {
		w.step(seed<<16+i, int(i)+1, withSlices)
	}
	inSlices := map[*cell]bool{}
	cells := w.reachable()
	for _, c := range cells {
		for i := range c.cells[:cap(c.cells)] {
			inSlices[&c.cells[:cap(c.cells)][i]] = true
		}
	}
	w.fixed = slices.DeleteFunc(cells, func(c *cell) bool { return inSlices[c] })
	return w
}

func (w *world) capture(t *testing.T) *heap.Data {
	constants := heap.NewConstants([]heap.Root{root("root", &w.root), root("fixed", &w.fixed), root("constant", &w.constant)}, nil)
	if w.exact {
		constants.Keep(heap.Tail)
	}
	d, err := heap.New([]heap.Root{root("root", &w.root)}, constants)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// step makes one change, which depends only on the seed and on the shape of the graph.
func (w *world) step(seed uint64, id int, withSlices bool) {
	r := rand.New(rand.NewPCG(seed, 1))
	cells := w.reachable()
	a, b, n := cells[r.IntN(len(cells))], cells[r.IntN(len(cells))], r.IntN(3)
	op := r.IntN(26)
	if !withSlices {
		op %= 15
	}
	if op >= 20 && !w.exact { // what is about to be shared must not depend on spare capacity
		b.ints, b.cells = slices.Clip(b.ints), slices.Clip(b.cells)
	}
	switch op {
	case 0:
		a.n, a.tag, a.text = n, uint8(n), strings.Repeat("ab", n)
	case 1, 2:
		a.next = &cell{id: id, next: a.next}
	case 3:
		a.next = b
	case 4:
		a.next, a.finger = nil, nil
	case 5:
		a.finger = []*int{&b.n, &b.inline[1], new(int)}[n]
	case 6:
		if a.finger != nil {
			*a.finger += 1 + n
		}
	case 7:
		a.value = []any{nil, n, 1000 + n, "s", b, pair{b, n}, b.value, w.constant, struct{}{}}[r.IntN(9)]
	case 8, 9:
		if a.names == nil {
			a.names = map[string]*cell{}
		}
		a.names[fmt.Sprint("k", n)] = []*cell{b, {id: id}}[op-8]
	case 10:
		delete(a.names, fmt.Sprint("k", n))
	case 11:
		a.names, a.set = b.names, b.set
	case 12, 13:
		if a.set == nil {
			a.set = map[*cell][]int{}
		}
		key := []*cell{b, {id: id}}[op-12]
		a.set[key] = nil
		if withSlices {
			a.set[key] = make([]int, n, 3)
		}
	case 14:
		if a.mixed == nil {
			a.mixed = map[any]int{}
		}
		a.mixed[[]any{n, "s", b, pair{b, n}}[r.IntN(4)]]++
	case 15, 16:
		a.ints = append(a.ints, n)
	case 17:
		a.cells = append(a.cells[:len(a.cells):len(a.cells)], cell{})
		if !w.exact { // any step may point to a cell
			a.cells = slices.Clip(a.cells)
		}
		for i := range a.cells { // copies are new cells, which share no slice with the old ones
			a.cells[i] = cell{id: id*100 + i + 1e6, n: a.cells[i].n, next: a.cells[i].next}
		}
	case 18:
		a.ints = a.ints[min(1, len(a.ints)):]
	case 19:
		a.ints = a.ints[:max(0, len(a.ints)-1)]
	case 20:
		a.ints = b.ints[min(n, len(b.ints)):]
	case 21:
		if len(b.ints) > 0 {
			a.finger = &b.ints[n%len(b.ints)]
		}
	case 22:
		a.ints = b.inline[:n]
	case 23:
		a.cells = b.cells[min(n, len(b.cells)):]
	case 24:
		a.value = b.ints
	case 25:
		if w.exact {
			a.ints = a.ints[:cap(a.ints)]
		}
	}
}

func (w *world) reachable() []*cell {
	cells, _ := w.describe()
	return cells
}

// describe lists the cells, and writes down all that a program could find out,
// with a number in place of each address.
func (w *world) describe() ([]*cell, string) {
	var out strings.Builder
	var cells []*cell
	numbers := map[any]int{}
	number := func(address any) int {
		if _, ok := numbers[address]; !ok {
			numbers[address] = len(numbers)
			if c, ok := address.(*cell); ok && c != nil && c != w.constant {
				cells = append(cells, c)
			}
		}
		return numbers[address]
	}
	say := func(args ...any) { fmt.Fprintln(&out, args...) }
	ints := func(s []int) {
		say("ints", s == nil, len(s))
		if w.exact {
			s = s[:cap(s)]
		}
		for i := range s {
			say(number(&s[i]), s[i])
		}
	}
	value := func(v any) {
		switch v := v.(type) {
		case *cell:
			say("cell", number(v))
		case pair:
			say("pair", number(v.c), v.n)
		case []int:
			ints(v)
		default:
			say(fmt.Sprintf("%#v", v))
		}
	}
	keyOrder := func(v any) string {
		switch v := v.(type) {
		case *cell:
			return fmt.Sprint("cell", v.id)
		case pair:
			return fmt.Sprint("pair", v.c.id, v.n)
		}
		return fmt.Sprint(v)
	}
	number((*cell)(nil))
	number(w.constant)
	number(&w.root)
	for _, c := range w.fixed {
		number(c)
	}
	for i := 0; i < len(cells); i++ {
		c := cells[i]
		say(c.tag, c.id, c.n, number(&c.n), c.text, number(c.next), c.inline, number(&c.inline[0]), number(&c.inline[1]))
		if c.finger != nil {
			say("finger", number(c.finger), *c.finger)
		}
		ints(c.ints)
		say("cells", c.cells == nil, len(c.cells))
		visible := c.cells
		if w.exact {
			visible = visible[:cap(visible)]
		}
		for j := range visible {
			say(number(&visible[j]))
		}
		value(c.value)
		say(number(fmt.Sprintf("%p", c.names)), number(fmt.Sprintf("%p", c.set)), number(fmt.Sprintf("%p", c.mixed)))
		for _, k := range slices.Sorted(maps.Keys(c.names)) {
			say(k, number(c.names[k]))
		}
		for _, k := range slices.SortedFunc(maps.Keys(c.set), func(a, b *cell) int { return a.id - b.id }) {
			say("set", number(k))
			ints(c.set[k])
		}
		for _, k := range slices.SortedFunc(maps.Keys(c.mixed), func(a, b any) int { return cmp.Compare(keyOrder(a), keyOrder(b)) }) {
			value(k)
			say(c.mixed[k])
		}
	}
	return cells, out.String()
}

// Two instances take turns, and pass the state between them as bytes. They must
// keep up with a third that runs as plain Go.
func TestRandomGraphs(t *testing.T) {
	count := uint64(*worlds)
	if testing.Short() {
		count = min(count, 48) // one of each kind
	}
	for seed := range count {
		exact, withSlices := seed/12%2 == 0, seed/24%2 == 0
		reference := newWorld(seed, exact, withSlices)
		referenceData := reference.capture(t)
		var players [2]*world
		var data [2]*heap.Data
		for i := range players {
			players[i] = newWorld(seed, exact, withSlices)
			data[i] = players[i].capture(t)
		}
		watch := heap.NewWatch(data[0])
		state := save(t, data[0])
		if !bytes.Equal(state, save(t, data[1])) {
			t.Fatalf("seed %d: the instances start in different states", seed)
		}
		meanings := map[string]string{}
		for step := range 40 {
			w, d := players[step%2], data[step%2]
			w.step(seed^uint64(step)<<40, 500+step, true) // for Load to undo
			d.Load(state)
			if step == 20 && seed%16 == 0 {
				runtime.GC()
			}
			if !bytes.Equal(save(t, d), state) {
				t.Fatalf("seed %d, step %d: a loaded state saves differently", seed, step)
			}
			if step%3 > 0 { // a second Load of one state takes another way
				w.step(seed^uint64(step)<<41, 600+step, true)
				if d.Untouched(state) && !bytes.Equal(save(t, d), state) {
					t.Fatalf("seed %d, step %d: a change is overlooked", seed, step)
				}
				if step == 20 && seed%16 == 8 {
					runtime.GC()
				}
				d.Load(state)
			}
			w.step(seed<<8+uint64(step), 100+step, true)
			reference.step(seed<<8+uint64(step), 100+step, true)
			state = save(t, d)

			_, want := reference.describe()
			if _, got := w.describe(); got != want {
				t.Fatalf("seed %d, step %d: got\n%v\nwant\n%v", seed, step, d.Fields(), referenceData.Fields())
			}
			if old, ok := meanings[string(state)]; ok && old != want {
				t.Fatalf("seed %d, step %d: two states have the same bytes", seed, step)
			}
			meanings[string(state)] = want
			// Without arrays from the build, no address may count at all.
			if !withSlices && !bytes.Equal(save(t, referenceData), state) {
				t.Fatalf("seed %d, step %d: one state has two encodings", seed, step)
			}
			if path, ok := watch.Changed(); ok {
				t.Fatalf("seed %d, step %d: the watch reports %s", seed, step, path)
			}
			if step%10 == 9 && !slices.Equal(d.Fields(), referenceData.Fields()) {
				t.Fatalf("seed %d, step %d: fields differ: %v", seed, step, heap.Diff(referenceData.Fields(), d.Fields()))
			}
		}
	}
}
