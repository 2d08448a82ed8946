package testing

import (
	"context"
	"flag"
	"fmt"
	"internal/proviso/control"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"
)

// This package is compiled without reports of its accesses to memory.

func init() { control.Sprint = func(v any) string { return fmt.Sprint(v) } }

// ProvisoControlled reports whether the process runs under proviso test.
func ProvisoControlled() bool { return control.Active() }

// ProvisoEmit is provisotest.Emit.
func ProvisoEmit(event string) { control.Emit(event) }

// ProvisoChoose is provisotest.Choose.
func ProvisoChoose(n int) int { return control.Choose(n) }

// ProvisoQuietly runs the model of a test double as part of one step.
func ProvisoQuietly(f func()) {
	control.Quiet()
	defer control.Loud()
	f()
}

// provisoTest is the test that is explored.
var provisoTest *common

// provisoRun takes the place of Run.
func (m *M) provisoRun() int {
	if !flag.Parsed() {
		flag.Parse()
	}
	i := slices.IndexFunc(m.tests, func(t InternalTest) bool { return t.Name == control.Test() })
	if i < 0 {
		fmt.Fprintln(os.Stderr, "testing: no test is named", control.Test())
		return 2
	}
	test := m.tests[i]
	root := &common{w: os.Stdout} // with no barrier, so that Parallel returns at once
	// What the machine or the restoring of memory renews is made once.
	fresh := newTestState(math.MaxInt, newMatcher(m.deps.MatchString, *match, "-test.run", *skip))
	t, state, barrier, output, f := new(T), new(testState), make(chan bool), new(outputWriter), test.F
	control.Explore(func() {
		*state = testState{match: fresh.match, startParallel: fresh.startParallel, running: 1, maxParallel: control.MaxParallel()}
		*t, *output = T{tstate: state}, outputWriter{c: &t.common}
		t.name, t.parent, t.level, t.barrier = test.Name, root, 1, barrier
		t.w, t.o = indenter{&t.common}, output
		provisoTest, t.cancelCtx, provisoCancel = &t.common, provisoEnd, nil
		go tRunner(t, f)
	}, func() bool {
		return t.skipped || !t.ran // no subtest may have matched
	})
	return 0
}

// The test's context is made when it is first asked for, since cancelling it takes longer than a small test does.

var provisoCancel context.CancelFunc

func provisoContext() context.Context {
	c := provisoTest
	if control.On() {
		control.Effect(unsafe.Pointer(&c.ctx), "gets the test's context", false)
	}
	if c.ctx == nil {
		control.Quiet()
		defer control.Loud()
		c.ctx, provisoCancel = context.WithCancel(context.Background())
		if c.cancelCtx == nil {
			provisoCancel()
		}
	}
	return c.ctx
}

func provisoEnd() {
	c := provisoTest
	if control.On() && (c.ctx != nil || !control.Last()) {
		control.Effect(unsafe.Pointer(&c.ctx), "", true)
	}
	c.cancelCtx = nil
	if provisoCancel != nil {
		provisoCancel()
	}
}

// provisoCleanups is a step on the test's cleanups, which any goroutine may add to. Run looks whether they have begun.
func (c *common) provisoCleanups(action string, use func(*[]func()) control.Use) {
	if control.Last() {
		action = "" // it is not worth telling
	}
	c.provisoStepped = true
	control.Call(action, use(&c.cleanups))
	control.Loud()
}

// provisoCleans comes before each look at the cleanups at the test's end. Most tests need no step for it.
func (c *common) provisoCleans() {
	if control.On() && (c.provisoStepped || !control.Last()) {
		c.provisoCleanups("", control.Writes)
	}
}

func (c *common) provisoExplored() bool {
	for c != nil && c != provisoTest {
		c = c.parent
	}
	return c != nil && control.Controlled()
}

func (c *common) provisoLog(text string) { control.Log(&c.done, strings.TrimSpace(text)) }

// provisoFail reports a failure, unless it is that of a T which the test has made up.
func (c *common) provisoFail() {
	if !c.provisoExplored() || c.failed {
		return
	}
	c.mu.Lock()
	skip := 2
	frame := c.frameSkip(skip)
	for ; strings.HasPrefix(frame.Function, "testing.(*common).") && skip < 8; skip++ {
		frame = c.frameSkip(skip + 1)
	}
	c.mu.Unlock()
	control.Fail(frame.File, frame.Line, frame.Function)
}

// provisoPanic reports a panic of the test's own goroutine, before the test is failed for it.
func (c *common) provisoPanic(value any) {
	if c.provisoExplored() {
		control.Panic(value)
	}
}

// A provisoMutex takes the place of this package's own mutexes. Under control, what it guards is part of one step.
type provisoMutex struct{ real sync.RWMutex }

func (m *provisoMutex) Lock()    { m.guard(+1, (*sync.RWMutex).Lock) }
func (m *provisoMutex) Unlock()  { m.guard(-1, (*sync.RWMutex).Unlock) }
func (m *provisoMutex) RLock()   { m.guard(+1, (*sync.RWMutex).RLock) }
func (m *provisoMutex) RUnlock() { m.guard(-1, (*sync.RWMutex).RUnlock) }

func (m *provisoMutex) guard(quiet int, real func(*sync.RWMutex)) {
	if runtime.ProvisoControlled() {
		runtime.ProvisoState().Quiet += quiet
	} else if !runtime.ProvisoActive() {
		real(&m.real)
	}
}

// A provisoBool takes the place of atomic.Bool, whose methods would be steps. The compiler turns these calls into instructions.
type provisoBool struct{ v uint32 }

func (b *provisoBool) Load() bool       { return atomic.LoadUint32(&b.v) != 0 }
func (b *provisoBool) Store(v bool)     { atomic.StoreUint32(&b.v, provisoBit(v)) }
func (b *provisoBool) Swap(v bool) bool { return atomic.SwapUint32(&b.v, provisoBit(v)) != 0 }

func (b *provisoBool) CompareAndSwap(old, v bool) bool {
	return atomic.CompareAndSwapUint32(&b.v, provisoBit(old), provisoBit(v))
}

func provisoBit(v bool) uint32 {
	if v {
		return 1
	}
	return 0
}

// provisoRunning takes the place of the list of running tests, which only a time-out reads.
type provisoRunning struct{}

func (provisoRunning) Store(string, highPrecisionTime) {}
func (provisoRunning) Delete(string)                   {}
func (provisoRunning) Range(func(k, v any) bool)       {}
