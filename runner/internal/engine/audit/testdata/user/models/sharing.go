package models

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"slices"
	"sort"
	"sync/atomic"

	"example.com/user/lib"
	sc "github.com/proviso-go/proviso/statechart"
)

// want 27 states
func OneElementEach() *sc.System {
	counts := make([]int, 3)
	var parts []sc.Model
	for i := range counts {
		parts = append(parts, ticker(fmt.Sprint("c", i), func(*sc.Step) {
			for j := range counts {
				if j == i {
					counts[j] = (counts[j] + 1) % len(counts)
				}
			}
		}).Data(&counts[i]))
	}
	return sc.Compose(parts...).Invariant("reads across", func() bool { return slices.Max(counts) < 3 })
}

type plant struct {
	left, right counter
	limit       int
}

func (p *plant) incLeft(s *sc.Step)  { p.left.inc(s) }
func (p *plant) incRight(s *sc.Step) { p.right.inc(s) }
func (p plant) leftFits() bool       { return p.left.n < p.limit }
func (p plant) leftSmall() bool      { return p.leftFits() && p.left.small() }
func rightFits(p plant) bool         { return p.right.n < p.limit }

// want 9 states
func OneFieldEach() *sc.System {
	p := &plant{limit: 3}
	var fitter interface{ leftFits() bool } = p
	return sc.Compose(
		ticker("l", func(s *sc.Step) { p.incLeft(s); p.leftSmall(); fitter.leftFits() }).Data(&p.left),
		ticker("r", func(s *sc.Step) { p.incRight(s); rightFits(*p) }).Data(&p.right),
	)
}

// want 9 states
func HelperConstructor() *sc.System {
	stacker := func(name string) *sc.Chart {
		s := new(lib.Stack[int])
		return ticker(name, func(*sc.Step) {
			if s.Len() < 2 {
				s.Push(0)
			}
		}).Data(s)
	}
	return sc.Compose(stacker("a"), stacker("b"))
}

type ring struct{ items []int }

func (r *ring) pop() int {
	x := r.items[0]
	r.items = r.items[1:]
	return x
}

// The compiler reads r.items after the call, and a probe must not change that.
//
// want 3 states
func OrderOfEvaluation() *sc.System {
	r := &ring{[]int{1, 2, 3}}
	return sc.Compose(owner(), ticker("a", func(s *sc.Step) {
		r.items = append(slices.Clone(r.items[:0]), append(r.items, r.pop())...)
		s.Assert(len(r.items) == 3, "%v", r.items)
	}).Data(r))
}

// want error: a guard of chart b uses n, which is data of chart a
func GuardReads() *sc.System {
	n := 0
	return sc.Compose(ticker("a", func(*sc.Step) { cycle(&n) }).Data(&n), asker("b", func() bool {
		return n > 0 // here
	}))
}

// want error: event b.tick of chart b uses counts[0], which is data of chart a
func NeighboursElement() *sc.System {
	counts := make([]int, 2)
	return sc.Compose(asker("a", func() bool { return true }).Data(&counts[0]), ticker("b", func(*sc.Step) {
		counts[1] = counts[0] // here
	}).Data(&counts[1]))
}

// want error: event a.tick of chart a uses
// want of chart owner
func WritesThroughAMethod() *sc.System {
	p := &plant{}
	return sc.Compose(owner(&p.right), ticker("a", p.incRight).Data(&p.left))
}

// want error: an invariant of chart a uses
func ChartInvariant() *sc.System {
	n := 0
	return sc.Compose(owner(&n), ticker("a", func(*sc.Step) {}).Invariant("peeks", func() bool { return n == 0 }))
}

// want error: a guard of chart p uses
func PropertyReads() *sc.System {
	n := 0
	return sc.Compose(owner(&n)).Require(asker("p", func() bool { return n == 0 }))
}

// trespass composes a chart that owns the data with one whose guard is given.
func trespass(data any, guard func() bool) *sc.System {
	return sc.Compose(owner(data), asker("a", guard))
}

// want error: a guard of chart a uses
func ValueReceiver() *sc.System {
	var p plant
	return trespass(&p.left, func() bool { return p.leftSmall() })
}

// want error: a guard of chart a uses
func ValueReceiverThroughAPointer() *sc.System {
	p := &plant{}
	return trespass(&p.left, func() bool { return p.leftFits() })
}

// want error: a guard of chart a uses
func ValueReceiverThroughAnInterface() *sc.System {
	c := &counter{}
	var i interface{ small() bool } = c
	return trespass(c, func() bool { return i.small() })
}

// want error: a guard of chart a uses
func InterfaceMethodValue() *sc.System {
	c := &counter{}
	var i interface{ small() bool } = c
	return trespass(c, i.small)
}

// want error: a guard of chart a uses
func StructArgument() *sc.System {
	var p plant
	return trespass(&p.right, func() bool { return rightFits(p) })
}

// want error: a guard of chart a uses
func WholeStruct() *sc.System {
	var p plant
	return trespass(&p.right, func() bool { return p == plant{} })
}

// want error: a guard of chart a uses
func EmbeddedPointer() *sc.System {
	w := struct{ *counter }{&counter{}}
	return trespass(w.counter, func() bool { return w.n > 0 })
}

// want error: a guard of chart a uses
func EmbeddedPointerMethod() *sc.System {
	w := struct{ *counter }{&counter{}}
	return trespass(w.counter, func() bool { return w.small() })
}

// want error: a guard of chart a uses
func MapLookup() *sc.System {
	m := map[int]bool{}
	alias := m
	return trespass(&m, func() bool { _, ok := alias[1]; return ok })
}

// want error: a guard of chart a uses
func MapLength() *sc.System {
	m := map[int]bool{}
	alias := m
	return trespass(&m, func() bool { return len(alias) > 0 })
}

// want error: a guard of chart a uses
func RangeOverElements() *sc.System {
	list := []int{0, 0}
	return trespass(&list[1], func() (found bool) {
		for _, x := range list {
			found = found || x > 0
		}
		return found
	})
}

// want error: a guard of chart a uses
func PassedToALibrary() *sc.System {
	list := []int{0, 0}
	return trespass(&list[1], func() bool { return slices.Contains(list, 1) })
}

// want error: a guard of chart a uses
func PassedAsAnInterface() *sc.System {
	list := []int{0, 0}
	return trespass(&list[1], func() bool { return sort.IsSorted(sort.IntSlice(list)) })
}

// want error: a guard of chart a uses
func PassedInAList() *sc.System {
	c := &counter{}
	args := []any{c}
	return trespass(c, func() bool { return fmt.Sprint(args...) == "" })
}

// want error: a guard of chart a uses
func LibraryMethod() *sc.System {
	var flag atomic.Bool
	return trespass(&flag, func() bool { return flag.Load() })
}

// want error: a guard of chart a uses
func LibraryMethodValue() *sc.System {
	var flag atomic.Bool
	return trespass(&flag, flag.Load)
}

func first[S ~[]E, E any](s S) E { return s[0] }

// want error: a guard of chart a uses
func GenericFunction() *sc.System {
	list := []bool{false}
	return trespass(&list[0], func() bool { return first(list) })
}

// want error: a guard of chart a uses
func BeforeACall() *sc.System {
	r := &ring{[]int{1}}
	return trespass(&r.items[0], func() bool { return r.items[0] > sumTo(1) })
}

var shelf int

// want error: a guard of chart a uses
func PackageLevelDataOfAnother() *sc.System {
	return trespass(&shelf, func() bool { return shelf > 0 })
}

// want error: a guard of chart b uses
func ThroughAMethodExpression() *sc.System {
	c, small := &counter{}, (*counter).small
	return sc.Compose(owner(c), asker("b", func() bool { return small(c) }))
}

// want error: a guard of chart b uses
func ThroughACalledMethodExpression() *sc.System {
	c := &counter{}
	return sc.Compose(owner(c), asker("b", func() bool { return (*counter).small(c) }))
}

// want error: a guard of chart b uses
func ThroughAReflectedField() *sc.System {
	c := &counter{}
	v := reflect.ValueOf(c).Elem().Field(0)
	return sc.Compose(owner(c), asker("b", func() bool { return v.Int() < 2 }))
}

// want error: a guard of chart b uses
func ThroughAnIterator() *sc.System {
	list := []int{1}
	values := slices.Values(list)
	return sc.Compose(owner(&list), asker("b", func() bool { return len(slices.Collect(values)) > 0 }))
}

// want error: a guard of chart b uses
func ThroughALibrarysReader() *sc.System {
	text := []byte("x")
	var r interface {
		ReadAt([]byte, int64) (int, error)
	} = io.NewSectionReader(bytes.NewReader(text), 0, 1)
	return sc.Compose(owner(&text), asker("b", func() bool { n, _ := r.ReadAt(make([]byte, 1), 0); return n > 0 }))
}

// want error: a guard of chart b uses
func ThroughAnEncoder() *sc.System {
	n := 0
	view := map[string]any{"a": []struct{ N *int }{{&n}}}
	return sc.Compose(owner(&n), asker("b", func() bool { text, _ := json.Marshal(view); return len(text) > 0 }))
}

// want error: a guard of chart b uses
func ThroughDeepEqual() *sc.System {
	c := &counter{}
	view := &struct{ c **counter }{&c}
	return sc.Compose(owner(c), asker("b", func() bool { return reflect.DeepEqual(view, view) }))
}

type extent struct{ n int }

func (w extent) Len() int         { return w.n }
func (extent) Less(_, _ int) bool { return false }
func (extent) Swap(_, _ int)      {}

// want error: a guard of chart b uses
func ThroughAValueMethodThatALibraryCalls() *sc.System {
	w := &extent{}
	return sc.Compose(owner(w), asker("b", func() bool { return sort.IsSorted(w) }))
}

// want 1 states
func LibrariesThatStopShortOfAnotherChart() *sc.System {
	c := &counter{}
	node := &struct {
		Name string
		peer *counter
	}{"b", c}
	return sc.Compose(owner(c), asker("b", func() bool {
		text, _ := json.Marshal(node)
		return len(text)+len(fmt.Sprint(node)) > 0
	}))
}

// want error: a guard of chart b uses
func ThroughAnInterfacesMethodExpression() *sc.System {
	type sized interface{ small() bool }
	c := &counter{}
	return sc.Compose(owner(c), asker("b", func() bool { return sized.small(c) }))
}

func byteAt[T ~string | ~[]byte](text T, i int) byte { return text[i] }

// want error: a guard of chart b uses
func ThroughAUnionOfTypes() *sc.System {
	text := []byte("x")
	view := text
	return sc.Compose(owner(&text), asker("b", func() bool { return byteAt(view, 0) > 0 }))
}

// want incomplete:
// want passes several results at once to Contains
func ThroughSeveralResults() *sc.System {
	list := []int{1}
	view := list
	both := func() ([]int, int) { return view, 1 }
	return sc.Compose(owner(&list), asker("b", func() bool { return slices.Contains(both()) }))
}

type rack struct{ items []int }

func (s *rack) first() int { return 0 }
func (s *rack) renew() int { s.items = []int{0}; return 1 }
func (s *rack) clear() int { s.items[0] = 0; return 1 }

// The compiler reads d.items after it calls renew. A probe that read it before would hide the violation.
//
// want violation: assertion: stored
func LaterCallReplacesTheOperand() *sc.System {
	d := &rack{[]int{0}}
	return sc.Compose(owner(new(int)), ticker("a", func(s *sc.Step) {
		d.items[d.first()] = d.renew()
		s.Assert(d.items[0] == 0, "stored")
	}).Data(d))
}

// want incomplete:
// want Go's order of evaluation matters
func OperandThatCannotBeProbed() *sc.System {
	d := &rack{[]int{0}}
	return sc.Compose(owner(new(int)), ticker("a", func(*sc.Step) {
		d.items[d.first()] = d.renew() // here
	}).Data(d))
}

// want 2 states
func LaterCallLeavesTheOperand() *sc.System {
	d := &rack{[]int{0}}
	return sc.Compose(owner(new(int)), ticker("a", func(*sc.Step) {
		_ = d.items[d.first()] > 1 && d.renew() > 0
		d.items[d.first()] = d.clear()
	}).Data(d))
}
