// Package reach has functions whose variables other code may change. A name tells whether the
// function can panic, or is refused, or is left open because no run can be made to show its panic.
package reach

import (
	"errors"
	"fmt"
	"log"
	"sort"
	_ "unsafe" // for go:linkname

	"reach/other"
)

var (
	reset, set, counted, own, early int
	byMethod, byLiteral, lent       int
	table                           [4]int
	fixed                           = 3
	Public                          = 1
	pair                            struct{ changed, kept int }
	box                             cell
	pointer                         *int
	pointers                        [5000]*int
	chain                           *struct{ next *int }
	action                          func()
	last                            error
)

type cell struct{ n int }

func (c *cell) put(n int) { c.n = n }

type Clearer struct{}

func (Clearer) Clear() { byMethod = 0 }

func Reset()       { reset = 0 }
func Set(n int)    { set = n }
func Decrement()   { counted-- }
func ClearPair()   { pair.changed = 0 }
func Lend() *int   { return &lent }
func Wipe(i int)   { table[i] = 0 }
func Leak() func() { return func() { byLiteral = 0 } }
func Poke()        { *pointer = 0 }

func init() { early = 2 }

func UnsafeReset(hook func())     { reset = 1; hook(); _ = 1 / reset }
func UnsafeSet(hook func())       { set = 1; hook(); _ = 1 / (set - 77) }
func UnsafeDecrement(hook func()) { counted = 1; hook(); _ = 1 / counted }
func UnsafePublic(hook func())    { Public = 1; hook(); _ = 1 / Public }
func UnsafeImported(hook func())  { other.Level = 1; hook(); _ = 1 / other.Level }
func UnsafePair(hook func())      { pair.changed = 1; hook(); _ = 1 / pair.changed }

func UnsafeField(hooks struct{ done func() }) { reset = 1; hooks.done(); _ = 1 / reset }
func UnsafeResult(next func() int)            { reset = 1; n := next(); _ = 1 / (reset | (n - 5)) }

func UnsafeDeferred(hook func()) {
	defer func() { _ = 1 / reset }()
	defer hook()
	reset = 1
}

func UnsafeLoop(more func() bool) {
	reset = 1
	for i := 0; more(); i++ {
		_ = 1 / (reset | (i - 3))
		reset = 1
	}
}

func OpenMethod(hook func())  { byMethod = 1; hook(); _ = 1 / byMethod }
func OpenLiteral(hook func()) { byLiteral = 1; hook(); _ = 1 / byLiteral }
func OpenLent(hook func())    { lent = 1; hook(); _ = 1 / lent }
func OpenElement(hook func()) { table[2] = 1; hook(); _ = 1 / table[2] }
func OpenBox(hook func())     { box.put(1); hook(); _ = 1 / box.n }
func OpenError(err error)     { reset = 1; _ = fmt.Sprint(err); _ = 1 / reset }
func OpenLog()                { reset = 1; log.Print(); _ = 1 / reset }
func OpenLast(hook func())    { last = nil; hook(); check(last == nil) }

func Fail() { last = errors.New("failed") }

// The compiler reads reset after the call.
func OpenOrder(next func() int) int { reset = 1; return 1/reset + next() }

var generic int

func Erase[T any]()           { generic = 0 }
func OpenGeneric(hook func()) { generic = 1; hook(); _ = 1 / generic }

var depth int

func OpenReentry(hook func()) {
	depth = 1
	hook()
	_ = 1 / depth
	depth = 0
}

func OpenPointer(hook func()) {
	x := 1
	pointer = &x
	hook()
	_ = 1 / x
}

func OpenPointerOnce(hook func(), more func() bool) {
	x := 1
	pointer = &x
	hook()
	pointer = nil
	for more() {
	}
	x = 1
	hook()
	_ = 1 / x
}

func OpenPointerOrOther(hook func(), p *int, own bool) {
	x := 1
	if own {
		p = &x
	}
	pointer = p
	hook()
	_ = 1 / x
}

func OpenPointerInArray(hook func()) {
	x := 1
	pointers[7] = &x
	hook()
	_ = 1 / x
}

func OpenChain(hook func()) {
	x, link := 1, new(struct{ next *int })
	chain = link
	link.next = &x
	hook()
	_ = 1 / x
}

func OpenClosure(hook func()) {
	x := 1
	action = func() { x = 0 }
	hook()
	_ = 1 / x
}

func SafeFixed(hook func())   { hook(); _ = 1 / fixed }
func SafeOwn(hook func())     { own = 1; hook(); _ = 1 / own }
func SafeKept(hook func())    { pair.kept = 1; hook(); _ = 1 / pair.kept }
func SafeAfter(hook func())   { hook(); reset = 1; _ = 1 / reset }
func SafeCopy(hook func())    { reset = 1; n := reset; hook(); _ = 1 / n }
func SafeEither(hook func())  { reset = 1; hook(); _ = 1 / (reset + 1) }
func SafeFormat(n int)        { reset = 1; fmt.Println(n); _ = 1 / reset }
func SafeSum(next func() int) { set += next(); _ = set + next() }

func SafeEarly(hook func()) {
	if early != 0 {
		hook()
		_ = 1 / early
	}
}

func SafeLocal(hook func()) {
	x, y := 1, 1
	p := &x
	pointer = &y
	hook()
	_ = 1 / *p
}

func RefusedInterface(c interface{ Clear() }) { byMethod = 1; c.Clear(); _ = 1 / byMethod }
func RefusedAction()                          { reset = 1; action(); _ = 1 / reset }
func RefusedReplaced(hook func())             { action = func() {}; hook(); action() }
func RefusedLibrary()                         { sort.Search(1, func(int) bool { return true }) }

var (
	pulled   = 1 // by package other
	afar     = 1 // by a package that this one does not import
	written  = 1 // by assembly
	unlinked = 1
)

//go:linkname pushed reach/other.level
var pushed int

func RefusedPulled()   { other.Zero(); _ = 1 / pulled }
func RefusedPushed()   { pushed = 1; other.Zero(); _ = 1 / pushed }
func RefusedTarget()   { pushed = 0; _ = 1 / other.Divisor() }
func RefusedAfar()     { _ = 1 / afar }
func RefusedFunction() { reset = 1; other.Reset(); _ = 1 / reset }
func OpenWritten()     { _ = 1 / written }
func SafeUnlinked()    { other.Calm(); _ = 1 / unlinked }

var ErrKept, ErrCleared = errors.New("kept"), errors.New("cleared")

func SafeSentinel()    { check(ErrKept != nil) }
func RefusedSentinel() { check(ErrCleared != nil) }
func RefusedImported() { check(other.ErrCleared != nil) }

func Clear() { other.ErrCleared = nil }

func check(ok bool) {
	if !ok {
		panic("failed")
	}
}
