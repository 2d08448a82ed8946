// Package benchmarks holds models whose size can be dialled, and measures the command
// on them beside SPIN. docs/reference/performance.md has the figures.
package benchmarks

import (
	"fmt"

	"github.com/proviso-go/proviso/examples/philosophers"
	sc "github.com/proviso-go/proviso/statechart"
)

// Odometer is one chart with n wheels of ten positions. It has 10^n states.
func Odometer(n int) *sc.Chart {
	var wheels [12]uint8
	c := sc.New("odometer").Data(&wheels)
	turning := c.State("turning")
	for i := range n {
		turning.On(fmt.Sprint("turn", i)).Do(func(*sc.Step) { wheels[i] = (wheels[i] + 1) % 10 })
	}
	return c
}

// Buffer has that many places, and asserts that it neither overflows nor underflows.
func Buffer(places int) *sc.Chart {
	var held int
	c := sc.New("buffer").Data(&held)
	open := c.State("open")
	open.On("put").Do(func(s *sc.Step) { s.Assert(held < places, "overflow"); held++ })
	open.On("get").Do(func(s *sc.Step) { s.Assert(held > 0, "underflow"); held-- })
	return c
}

// BufferAtTable sets a buffer beside dining philosophers, who only add states.
func BufferAtTable(places, seats int) *sc.System {
	return sc.Compose(Buffer(places), philosophers.Table(seats))
}

type order struct {
	item     string
	quantity int
}

// Shop is one chart whose data is a map, a slice and pointers. Its shelves hold up to
// that many of each item, and three orders can wait.
func Shop(most int) *sc.Chart {
	var d struct {
		stock   map[string]int
		waiting []*order
		packing *order
	}
	d.stock = map[string]int{}
	c := sc.New("shop").Data(&d)
	open := c.State("open")
	for _, item := range []string{"apple", "bread", "cheese"} {
		open.On("restock." + item).
			If(func() bool { return d.stock[item] < most }).
			Do(func(*sc.Step) { d.stock[item]++ })
		open.On("order." + item).
			If(func() bool { return len(d.waiting) < 3 }).
			Do(func(s *sc.Step) { d.waiting = append(d.waiting, &order{item, 1 + s.Choose(2)}) })
	}
	open.On("pick").
		If(func() bool { return d.packing == nil && len(d.waiting) > 0 }).
		Do(func(*sc.Step) { d.packing, d.waiting = d.waiting[0], d.waiting[1:] })
	open.On("ship").
		If(func() bool { return d.packing != nil && d.stock[d.packing.item] >= d.packing.quantity }).
		Do(func(*sc.Step) {
			d.stock[d.packing.item] -= d.packing.quantity
			if d.stock[d.packing.item] == 0 {
				delete(d.stock, d.packing.item)
			}
			d.packing = nil
		})
	return c
}
