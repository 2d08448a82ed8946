// Package models has charts whose reports must not depend on the back end.
package models

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"example.com/user/parts"
	sc "github.com/proviso-go/proviso/statechart"
)

type (
	item   interface{ weight() int }
	letter string
	parcel struct {
		kilos int
		inner item
	}
)

func (letter) weight() int    { return 1 }
func (p *parcel) weight() int { return p.kilos + p.inner.weight() }

var errFull = errors.New("full")

// Post keeps interface values, named types and a map in its data.
func Post(most int) *sc.Chart {
	var bag struct {
		parts.Lamp
		items []item
		count map[parts.Color]int
		err   error
	}
	bag.count = map[parts.Color]int{}
	var color parts.Color
	c := sc.New("post").Data(&bag)
	open := c.State("open")
	open.On("add").Param(&color, parts.Red, parts.Green).If(func() bool { return bag.err == nil }).Do(func(s *sc.Step) {
		bag.Color = color
		bag.count[color]++
		if s.Choose(2) == 0 {
			bag.items = append(bag.items, letter("hi"))
		} else {
			bag.items = append(bag.items, &parcel{2, letter(color.String())})
		}
		if len(bag.items) == limit {
			bag.err = errFull
		}
		light(s, bag.items, most)
	})
	open.On("empty").If(func() bool { return errors.Is(bag.err, errFull) }).Do(func(*sc.Step) {
		clear(bag.count)
		bag.items, bag.err = nil, nil
	})
	return c
}

func light(s *sc.Step, items []item, most int) {
	total := 0
	for it := range slices.Values(items) {
		total += it.weight()
	}
	s.Assert(total <= most,
		"the bag weighs %d", total)
}

func counter(action func(n *int)) *sc.Chart {
	var n int
	c := sc.New("counter").Data(&n)
	c.State("run").On("tick").Do(func(*sc.Step) {
		n = (n + 1) % 4
		action(&n)
	})
	return c
}

// Panics does so in another package, under a deferred call.
func Panics() *sc.Chart {
	return counter(func(n *int) {
		defer func() { *n += 0 }()
		_ = parts.Color(*n).String()
	})
}

// PanicsInLibrary does so in a generic function of the standard library.
func PanicsInLibrary() *sc.Chart {
	return counter(func(n *int) {
		*n += slices.Max(make([]int, 3-*n))
	})
}

func PanicsAtOnce() *sc.Chart { return sc.New(parts.Color(9).String()) }

func Mistaken() *sc.Chart {
	c := sc.New("mistaken")
	c.State("a").
		On("go").
		Goto(sc.New("other").State("b"))
	c.State("a")
	return c
}

type door struct{ *sc.Chart }

// Embedded composes a type of its own that is a Model by embedding.
func Embedded() *sc.System { return sc.Compose(door{counter(func(*int) {})}) }

type key struct{ name string }

func (k *key) String() string { return k.name }

var spare = &key{"spare"}

// Keys stores pointers that are Params. The linker lays out only one of the two.
func Keys() *sc.Chart {
	var held, offered *key
	c := sc.New("keys").Data(&held)
	c.State("s").On("take").Param(&offered, spare, &key{"own"}).Do(func(s *sc.Step) {
		s.Assert(held == nil || held.name != offered.name || held == offered, "a key was copied")
		held = offered
	})
	return c
}

func Hidden() *sc.Chart {
	var total struct{ ticks int }
	return counter(func(*int) { total.ticks++ })
}

var ticks []int

func HiddenGlobal() *sc.Chart { return counter(func(n *int) { ticks = append(ticks, *n) }) }

func Shares() *sc.System {
	var lamp parts.Lamp
	a, b := sc.New("a").Data(&lamp), sc.New("b")
	a.State("s").On("flip").Do(func(*sc.Step) { lamp.Flip() })
	b.State("s").On("peek").If(func() bool { return lamp.Color == parts.Red })
	return sc.Compose(a, b)
}

func Clock() *sc.Chart { return counter(func(n *int) { *n = time.Now().Second() % 2 }) }
func Dice() *sc.Chart  { return counter(func(n *int) { *n = rand.IntN(2) }) }
func Exits() *sc.Chart { return counter(func(*int) { fmt.Println("bye"); os.Exit(7) }) }

func Hangs() *sc.Chart {
	return counter(func(n *int) {
		for *n == 2 {
		}
	})
}

func MapOrder() *sc.Chart {
	return counter(func(n *int) {
		for *n = range map[int]bool{0: true, 1: true} {
		}
	})
}

func FailsInAMapLoop() *sc.Chart {
	return counter(func(n *int) {
		for _, list := range map[string][]int{"a": {1}, "b": {2}} {
			_ = fmt.Sprint(list[*n])
		}
	})
}

var isOne func() bool

func Overwrites() *sc.Chart {
	one := 1
	isOne = func() bool { return one == 1 }
	return counter(func(*int) { isOne() })
}
