package vm

import (
	"context"
	"errors"
	"hash/maphash"
	"maps"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// This file keeps a call of the model's code that never finishes from hiding violations. Go
// cannot stop such a call, and its instance is lost. So the work starts again on fresh instances,
// which leave that call out. What is found in this way is real, but nothing can be proved.

// An Unfinished is the [Limit] of a call into the model that was given up: one that has not
// returned, or a step that shows no sign of ending. A component may return one.
type Unfinished struct {
	Limit
	urgent bool // the process must end soon, or the call cannot be left out
}

func (u Unfinished) Unwrap() error { return u.Limit }

// omitted stands for runs of a step that are left out. Like a violation it ends its path, but
// it only makes the result incomplete.
var omitted = &Violation{Kind: "omitted", Message: "a step that can go on forever was not followed in every way"}

// errOmitted is the panic that ends a call which is left out.
var errOmitted = Unfinished{Limit: Limit(omitted.Message)}

const (
	// maxHangs bounds the goroutines that are left behind, each of which may keep a core busy.
	maxHangs = 12
	// hangsPerSite is how often one event, guard or invariant may hang. From then on it runs
	// only where it has run before, and so does all code after maxHangs.
	hangsPerSite = 3
	// These bound the time that is lost in steps which the component itself gives up.
	maxWaste     = 10 * time.Second
	wastePerSite = 2 * time.Second
	// leastTimeout is the least that a call is given, once one has had the whole StepTimeout.
	leastTimeout = 500 * time.Millisecond
)

// Retry does the work that u has ended again, on a model that leaves out the calls that do
// not finish. A step that is left out leads nowhere, and an invariant counts as true. The work
// must use the model and options that it is given, and may be called several times.
func (u Unfinished) Retry(model Model, opts Options, work func(Model, Options) error) error {
	return newCallFilter().retry(u, model, opts, work)
}

func newCallFilter() *callFilter {
	return &callFilter{seed: maphash.MakeSeed(), admitted: map[uint64]bool{}, costs: map[callSite]cost{}}
}

func (d *callFilter) retry(u Unfinished, model Model, opts Options, work func(Model, Options) error) error {
	if u.urgent {
		return u
	}
	opts.Workers = 1
	opts.StepTimeout = min(opts.StepTimeout, max(opts.StepTimeout/5, leastTimeout))
	for {
		t := &callTracker{callFilter: d}
		err := work(t.model(model), opts)
		if !errors.As(err, &u) || u.urgent || !t.refuseHung() {
			return err
		}
	}
}

// Search looks for the violations that can be reached without the calls that do not finish. The
// result is never complete, unless a violation ends the search.
func (u Unfinished) Search(ctx context.Context, model Model, opts Options) *Result {
	return u.searchAgain(ctx, model, opts, &Result{Incomplete: u.Error()})
}

// searchAgain returns best, or a result with at least as many violations.
func (u Unfinished) searchAgain(ctx context.Context, model Model, opts Options, best *Result) *Result {
	reason, d := best.Incomplete, newCallFilter()
	opts.Listeners = Unobserved(opts.Listeners)
	opts.NoProfile = true
	// The error is of no interest: the first call that did not finish may have caused it.
	_ = d.retry(u, model, opts, func(model Model, opts Options) error {
		result, err := attempt(ctx, model, opts)
		if result != nil && len(result.Violations) >= len(best.Violations) {
			best = result
		}
		return err
	})
	if d.untried.Load() {
		reason += "; code that kept failing to finish was not tried in further states"
	}
	if best.Violations == nil || opts.AllErrors {
		best.Incomplete = reason
	}
	return best
}

// A callFilter knows which calls to leave out. A call is named by a hash of its code, the state that
// it starts from and the choices so far, so the code after each choice is a call of its own.
type callFilter struct {
	mu       sync.Mutex
	seed     maphash.Seed
	admitted map[uint64]bool // an answer changes only if the call does not finish
	costs    map[callSite]cost
	total    cost
	untried  atomic.Bool // a call was left out for what others have cost
}

// A callSite is a piece of the model: an event of a part, or else a guard or invariant, by number.
type callSite struct {
	part  int
	event string
	test  int
}

// A cost is what calls that did not finish have used up.
type cost struct {
	hangs int
	waste time.Duration
}

func (c cost) plus(d cost) cost { return cost{c.hangs + d.hangs, c.waste + d.waste} }

type call struct {
	callSite
	key uint64
}

// A callTracker follows the calls of one attempt at the work. They run one at a time.
type callTracker struct {
	*callFilter
	running call
}

// admit notes that a call begins, unless it is to be left out.
func (t *callTracker) admit(c call) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	ok, known := t.admitted[c.key]
	if !known {
		spent := t.costs[c.callSite]
		ok = spent.hangs < hangsPerSite && spent.waste < wastePerSite && t.total.hangs < maxHangs && t.total.waste < maxWaste
		t.admitted[c.key] = ok
		if !ok {
			t.untried.Store(true)
		}
	}
	if ok {
		t.running = c
	}
	return ok
}

func (t *callTracker) resume(c call) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.running = c
}

// refuse leaves out the running call from now on.
func (t *callTracker) refuse(c cost) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.admitted[t.running.key] = false
	t.costs[t.running.callSite], t.total = t.costs[t.running.callSite].plus(c), t.total.plus(c)
}

// refuseHung refuses the call that has hung, and reports whether to try again.
func (t *callTracker) refuseHung() bool {
	t.refuse(cost{hangs: 1})
	return t.total.hangs <= maxHangs
}

// hash names the call that follows another.
func (t *callTracker) hash(before uint64, value int) uint64 {
	return maphash.Comparable(t.seed, [2]uint64{before, uint64(value)})
}

// model wraps a model, so that its calls go through the tracker.
func (t *callTracker) model(model Model) Model {
	return func() (*Network, error) {
		built, err := model()
		if err != nil {
			return nil, err
		}
		net := *built
		net.Symmetry = nil // what is left out need not be symmetric
		var parts []Component
		for i, c := range built.Parts() {
			parts = append(parts, &trackedPart{Component: c, callTracker: t, part: i})
		}
		net.Components, net.Properties = slices.Clip(parts[:len(built.Components)]), parts[len(built.Components):]
		if net.Check != nil {
			net.Check = func() error { return t.check(parts, built.Check) }
		}
		net.Conditions = maps.Clone(net.Conditions)
		for name, c := range net.Conditions {
			net.Conditions[name] = Condition{Holds: func() (bool, error) { return t.holds(parts, name, c) }}
		}
		if net.Intercept != nil {
			t.intercept(&net)
		}
		return &net, nil
	}
}

// check tests the invariants of the whole network.
func (t *callTracker) check(parts []Component, check func() error) error {
	if !t.admitTest(parts, noEvent) {
		return nil
	}
	return check()
}

// holds tests a condition of a formula. Without its value, no step can follow.
func (t *callTracker) holds(parts []Component, name string, c Condition) (bool, error) {
	if !t.admitTest(parts, name) {
		return false, omitted
	}
	return c.Holds()
}

// admitTest is admit for a test that may read every part.
func (t *callTracker) admitTest(parts []Component, name string) bool {
	state := []byte(name)
	for _, c := range parts {
		state, _ = c.Data().Save(state) // the search has saved it before
	}
	return t.admit(call{callSite{part: None, event: name}, maphash.Bytes(t.seed, state)})
}

// intercept makes each guard and invariant a call of its own, so that one that hangs does not
// take all the steps of its state with it.
func (t *callTracker) intercept(net *Network) {
	tests := 0
	wrap := func(test, instead func() bool) func() bool {
		tests++
		own := callSite{test: tests}
		return func() bool {
			outer := t.running
			if !t.admit(call{own, t.hash(outer.key, -own.test)}) {
				return instead()
			}
			defer t.resume(outer)
			return test()
		}
	}
	net.Intercept(
		func(guard func() bool) func() bool { return wrap(guard, func() bool { panic(errOmitted) }) },
		func(invariant func() bool) func() bool { return wrap(invariant, func() bool { return true }) },
	)
}

// A trackedPart leaves out the calls that its tracker refuses.
type trackedPart struct {
	Component
	*callTracker
	part  int
	state []byte
}

// noEvent is the event of the calls that take no label. It is no label's name.
const noEvent = "("

// begin admits a call from the state that the data holds.
func (c *trackedPart) begin(label int, event string, bag *postbag) bool {
	c.state, _ = c.Data().Save(c.state[:0]) // the search has saved it before
	if bag != nil {
		c.state = strconv.AppendBool(append(c.state, bag.arriving...), bag.offering)
	}
	key := c.hash(c.hash(maphash.Bytes(c.seed, c.state), c.part), label)
	return c.admit(call{callSite{part: c.part, event: event}, key})
}

func (c *trackedPart) Check() error {
	if !c.begin(inspecting, noEvent, nil) {
		return omitted
	}
	return c.Component.Check()
}

func (c *trackedPart) Enabled(labels []int) ([]int, error) {
	if !c.begin(inspecting, noEvent, nil) {
		return labels, omitted
	}
	return c.Component.Enabled(labels)
}

func (c *trackedPart) Start(s *Step) error { return c.step(starting, noEvent, s, c.Component.Start) }

func (c *trackedPart) Take(label int, s *Step) error {
	return c.step(label, EventOf(c.Alphabet()[label]), s, func(s *Step) error { return c.Component.Take(label, s) })
}

func (c *trackedPart) step(label int, event string, s *Step, take func(*Step) error) error {
	if !c.begin(label, event, s.bag) {
		return omitted
	}
	own, began, refused := *s, time.Now(), false
	own.choose = func(choice Choice) int {
		value := s.Draw(choice)
		own.drawn = s.drawn
		if refused = !c.admit(call{c.running.callSite, c.hash(c.running.key, value)}); refused {
			panic(errOmitted)
		}
		return value
	}
	err := take(&own)
	if !errors.As(err, new(Unfinished)) {
		return err
	}
	if !refused {
		c.refuse(cost{waste: time.Since(began)})
	}
	return omitted
}
