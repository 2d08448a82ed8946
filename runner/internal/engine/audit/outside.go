package audit

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
)

// Outside is told that code has come to something that the audit cannot follow. If that is a
// source of values which do not repeat, it ends the step that is running on this goroutine.
func Outside(site int) {
	if Building.Load() {
		noteBuildSite(site)
		return
	}
	switch s := &plan.Sites[site]; {
	case exploring.Load():
	case replays.Load() && innermost(makerFrame, wrapperFrame) == makerFrame:
		// A replayed object is made anew within steps, but that is held to the rules for a model's function.
		for scope := range eachScope {
			if slices.Contains(scope.Unrepeatable, site) {
				s.markUnaudited("the code that makes a replayed object", s.Source, s.Uses)
			}
		}
	case s.InStep == Unaudited && incomplete.Load() == nil && !trusted(s.Package) && !trusted(s.Uses) && inStep():
		s.markUnaudited("a step", s.Source, s.Uses)
	case s.InStep == Mistake && !trusted(s.Uses) && inStep():
		err := fmt.Errorf("%s: a step %s, so it may not do the same twice and the search would miss behaviours\n\tlet Step.Choose pick among the outcomes, or make each an event", s.Place, s.Source)
		fail(err)
		panic(err)
	}
}

// The starts of the names of functions on a stack.
var (
	wrapperFrame = reflect.TypeFor[component]().PkgPath() + ".(*component)."
	filterFrame  = reflect.TypeFor[vm.Step]().PkgPath() + ".(*Step).Counts" // a listener that is asked in the middle of a step
	makerFrame   = reflect.TypeFor[statechart.Chart]().PkgPath() + ".(*replayed).instance"
)

// inStep tells steps from listeners and other goroutines, which may run the same code.
func inStep() bool { return innermost(filterFrame, wrapperFrame) == wrapperFrame }

// innermost returns the prefix that the innermost call has, of those on the stack that have any, or "".
func innermost(prefixes ...string) string {
	stack := make([]uintptr, 64)
	n := runtime.Callers(0, stack)
	for ; n == len(stack); n = runtime.Callers(0, stack) {
		stack = make([]uintptr, 2*n)
	}
	for frames, more := runtime.CallersFrames(stack[:n]), true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		for _, prefix := range prefixes {
			if strings.HasPrefix(f.Function, prefix) {
				return prefix
			}
		}
	}
	return ""
}

// exploring is set while a replayed object is explored, and replays once one has been. The chart's
// steps come later and run the same code, so the probes wait for those.
var exploring, replays atomic.Bool

// Func returns a function that probes each call of f, which has no probes of its own.
// The receiver is nil unless f is a method value.
func Func(f any, site int, receiver any) any {
	return intercept(f, func(args []reflect.Value) {
		Outside(site)
		if !Tracking && (Building.Load() || !Sharing) {
			return
		}
		trackOrder() // no probe may see its receiver
		s := &plan.Sites[site]
		switch {
		case receiver != nil:
			use(site).apply(reflect.ValueOf(receiver), s.Reach)
		case s.Probed:
			use(site).apply(args[0], s.Reach)
			return
		}
		for _, arg := range args {
			use(site).operand(arg, Reach{Library: true, Inspection: s.Inspection})
		}
	})
}

// Made is like [Func], for a function that a library has just made from an operand, which may
// be nil. One that a step makes cannot outlive it unseen, and needs no probe.
func Made(f any, site int, operand any) any {
	if !Building.Load() || reflect.ValueOf(f).IsNil() {
		return f
	}
	return intercept(f, func([]reflect.Value) {
		trackOrder()
		if Building.Load() {
			return
		}
		Outside(site)
		if Sharing && operand != nil {
			use(site).operand(reflect.ValueOf(operand), Reach{Library: true})
		}
	})
}

// Timer ends the step, if one is running on this goroutine, that stops or resets x, if that is a real timer.
func Timer(x any, site int) {
	switch x.(type) {
	case *time.Timer, *time.Ticker:
		Outside(site)
	}
}

// stepChannels holds the channels that steps have made. One that outlives its
// step must be stored somewhere, and is caught there.
var stepChannels sync.Map

func channelKey(c any) (*byte, weak.Pointer[byte]) {
	p := (*byte)(reflect.ValueOf(c).UnsafePointer())
	return p, weak.Make(p)
}

// NewChannel notes a channel that has just been made.
func NewChannel(c any) {
	if !Building.Load() {
		p, key := channelKey(c)
		stepChannels.Store(key, nil)
		runtime.AddCleanup(p, stepChannels.Delete, any(key))
	}
}

// Channel ends the step, if one is running on this goroutine, that uses a channel which no step made.
func Channel(c any, site int) {
	trackOrder()
	if p, key := channelKey(c); p != nil && !Building.Load() {
		if _, ok := stepChannels.Load(key); !ok {
			Outside(site)
		}
	}
}
