package models

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"example.com/old"
	"example.com/user/lib"
	sc "github.com/proviso-go/proviso/statechart"
)

// want error: event a.tick of chart a changes count,
// want pass it to Data
func Assigned() *sc.Chart {
	count := 0 // here
	return ticker("a", func(*sc.Step) {
		count++ // here
	})
}

// want error: event a.tick of chart a changes d.left,
func HalfAStruct() *sc.Chart {
	var d struct{ kept, left int }
	return ticker("a", func(*sc.Step) {
		cycle(&d.kept)
		d.left++ // here
	}).Data(&d.kept)
}

// want error: event a.tick of chart a changes late,
func OnlyDeepInTheSearch() *sc.Chart {
	n, late := 0, false
	return ticker("a", func(*sc.Step) {
		if n = (n + 1) % 5000; n == 4321 {
			late = !late // here
		}
	}).Data(&n)
}

// want error: event a.tick of chart a changes
// want p is declared
func ThroughAPointer() *sc.Chart {
	n := 0
	p := &n // here
	return ticker("a", func(*sc.Step) {
		cycle(p) // here
	})
}

// want error: event a.tick of chart a changes c.n,
// want written at
// want helpers.go:
func ThroughAMethod() *sc.Chart {
	var c counter
	return ticker("a", func(s *sc.Step) { c.inc(s) })
}

// want error: event a.tick of chart a changes c.n,
func MethodValue() *sc.Chart {
	var c counter // here
	return ticker("a", c.inc)
}

// want error: event a.tick of chart a changes c
func ThroughAnInterface() *sc.Chart {
	var c interface{ inc(*sc.Step) } = &counter{}
	return ticker("a", c.inc)
}

type tally map[string]int

func (t tally) add(*sc.Step) { t["x"]++ }

// want error: event a.tick of chart a changes t
func MapReceiver() *sc.Chart {
	t := tally{}
	return ticker("a", t.add)
}

// want error: event a.tick of chart a changes seen
func MapDelete() *sc.Chart {
	seen := map[int]bool{1: true}
	return ticker("a", func(*sc.Step) {
		delete(seen, 1) // here
	})
}

// want error: event a.tick of chart a changes list[0],
func SortedByALibrary() *sc.Chart {
	list := []int{2, 1}
	return ticker("a", func(*sc.Step) { slices.Sort(list) })
}

// want error: event a.tick of chart a changes list[1],
func SpareCapacity() *sc.Chart {
	list := make([]int, 1, 2)
	return ticker("a", func(*sc.Step) { _ = append(list, 7) })
}

// want error: event a.tick of chart a changes nodes[0].n,
func RangeOverPointers() *sc.Chart {
	nodes := []*counter{{}}
	return ticker("a", func(*sc.Step) {
		for _, c := range nodes {
			c.n++ // here
		}
	})
}

// want error: event a.tick of chart a changes log
func LibraryObject() *sc.Chart {
	var log bytes.Buffer
	return ticker("a", func(*sc.Step) { log.WriteString("x") })
}

// want error: event a.tick of chart a changes r
func SeededRandom() *sc.Chart {
	r := rand.New(rand.NewPCG(1, 2))
	return ticker("a", func(*sc.Step) { r.IntN(2) })
}

// want error: event a.tick of chart a changes hits
func Atomic() *sc.Chart {
	var hits atomic.Int32
	return ticker("a", func(*sc.Step) { hits.Add(1) })
}

// want error: event a.tick of chart a changes mode,
func FuncVariable() *sc.Chart {
	mode := func() {}
	return ticker("a", func(*sc.Step) { mode(); mode = func() { panic("second") } })
}

// want error: event a.tick of chart a changes n,
func HelperClosure() *sc.Chart {
	n := 0
	bump := func() {
		n++ // here
	}
	return ticker("a", func(*sc.Step) { bump() })
}

// want error: event b.tick of chart b changes n,
func Namesakes() *sc.System {
	var parts []sc.Model
	for _, name := range []string{"a", "b"} {
		n := 0
		c := ticker(name, func(*sc.Step) { cycle(&n) })
		if name == "a" {
			c.Data(&n)
		}
		parts = append(parts, c)
	}
	return sc.Compose(parts...)
}

// want error: a guard of chart a changes asked,
func InAGuard() *sc.Chart {
	asked := 0
	return asker("a", func() bool { asked++; return true })
}

// want error: the start of chart a changes entered,
func AtTheStart() *sc.Chart {
	entered := false
	c := sc.New("a")
	c.State("s").Entry(func(*sc.Step) { entered = !entered })
	return c
}

// want error: an invariant of the system changes checks,
func InAnInvariant() *sc.System {
	checks := 0
	return sc.Compose(owner()).Invariant("counts", func() bool { checks++; return true })
}

// want error: event a.tick of chart a changes n,
func BeforeAFailedAssertion() *sc.Chart {
	n := 0
	return ticker("a", func(s *sc.Step) { n++; s.Assert(false, "no") })
}

var total int

func addToTotal(*sc.Step) { total++ }

// want error: event a.tick of chart a changes total,
func PackageLevel() *sc.Chart { return ticker("a", addToTotal) }

// want error: event a.tick of chart a changes lib.issued,
// want lib/lib.go:9
func InAnotherPackage() *sc.Chart { return ticker("a", func(*sc.Step) { lib.Ticket() }) }

// want error: event a.tick of chart a changes s.items
func GenericType() *sc.Chart {
	var s lib.Stack[string]
	return ticker("a", func(*sc.Step) { s.Push("x") })
}

var next = old.Counter()

// want error: event a.tick of chart a changes n,
// want old/old.go:8
// want old/old.go:10
func MadeAtInitialisation() *sc.Chart { return ticker("a", func(*sc.Step) { next() }) }

var registry []func()

func register(f func()) { registry = append(registry, f) }

func init() {
	calls := 0
	register(func() { calls++ })
}

// want error: event a.tick of chart a changes calls,
func RegisteredByInit() *sc.Chart { return ticker("a", func(*sc.Step) { registry[0]() }) }

var described int

type describer struct{}

func (describer) Write(p []byte) (int, error) { described++; return len(p), nil }

// want error: event a.tick of chart a changes described,
func MethodThatALibraryCalls() *sc.Chart {
	return ticker("a", func(*sc.Step) { _, _ = bytes.NewBufferString("x").WriteTo(describer{}) })
}

var memo = map[int]int{}

func remember(m map[int]int, n int) { m[n] = n }

// Several workers would crash on the map.
//
// want error: event a.tick of chart a changes memo
func PackageLevelMap() *sc.Chart {
	n := 0
	return ticker("a", func(s *sc.Step) {
		if n = (4*n + s.Choose(4)) % 50000; n > 20000 {
			remember(memo, n)
		}
	}).Data(&n)
}

var settings *counter

// want error: event a.tick of chart a changes settings.n,
func ObjectThatEachCallReplaces() *sc.Chart {
	settings = &counter{}
	return ticker("a", func(*sc.Step) { settings.n++ })
}

var current *counter

// Each call makes the steps of earlier instances work on its own data.
//
// want error: the package-level variable current leads to
func DataBehindAPackageLevelPointer() *sc.Chart {
	current = &counter{}
	return ticker("a", func(s *sc.Step) { current.n = s.Choose(2) }).Data(current)
}

// want error: event a.tick of chart a changes p
func SharedLoopVariable() *sc.Chart {
	var x, y int
	first := old.Last(&x, &y)[0]
	return ticker("a", func(*sc.Step) { cycle(first()) }).Data(&x)
}
