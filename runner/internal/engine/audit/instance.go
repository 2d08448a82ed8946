package audit

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/heap"
)

// An instance supervises the calls into one copy of a network.
type instance struct {
	parts  []vm.Component
	roots  *roots
	watch  *heap.Watch // nil if steps can change nothing but data
	owners *ownerTable // nil if charts cannot share
	ranges bool        // its steps may loop over maps under probes
	walks  bool        // it takes one of the random walks after the search, in which maps have Go's own order
	state  atomic.Int32
}

// The states of an instance.
const (
	idle      = iota
	holding   // a call of it holds the serial lock
	abandoned // a call of it has not returned, and nobody waits for that any more
)

// abandon lets other instances run, although a call of this one has not returned.
func (in *instance) abandon() {
	if in.state.Swap(abandoned) == holding {
		setOrders(nil)
		serial.Unlock()
	}
}

var (
	// watched holds the instances that have a watch. It is guarded by building.
	watched []weak.Pointer[instance]
	// newest is set once building an instance has changed what the others watch.
	// Package-level pointers may then lead to memory that only its watch covers.
	newest *instance
	// serial lets the steps of racy instances run one at a time.
	serial sync.Mutex
)

// supervise wraps the parts of a network, unless there is nothing to check.
func supervise(net *vm.Network, data []*heap.Data, scope Scope, roots *roots) {
	in := &instance{parts: slices.Concat(net.Components, net.Properties), roots: roots, ranges: scope.Ranges}
	if len(roots.constants) > 0 {
		in.watch = heap.NewWatch(data...)
	}
	if scope.Shares && len(in.parts) > 1 {
		in.owners = newOwnerTable(in, data)
	}
	if scope.Foreign {
		Sharing = true
	}
	if in.watch != nil {
		watched = append(watched, weak.Make(in))
	} else {
		roots.racy = false
	}
	if in.watch == nil && in.owners == nil && !scope.Outside && !scope.Foreign && !roots.sharesParam && !in.ranges {
		return
	}

	wrappers := make([]component, len(in.parts))
	for i, c := range in.parts {
		wrappers[i] = component{Component: c, in: in, index: i}
		if i < len(net.Components) {
			wrappers[i].labelled = net.Labellings[i] != nil
			net.Replace(i, &wrappers[i])
		} else {
			net.Properties[i-len(net.Components)] = &wrappers[i]
		}
	}
	net.Abandon = in.abandon
	if in.ranges {
		net.Reorder = func(part int) string { return wrappers[part].steps.next() }
		net.Aside = aside
	}
	if check := net.Check; check != nil {
		c := &component{in: in, index: nobody}
		net.Check = func() error { return c.check(check) }
	}
	for name, condition := range net.Conditions {
		c := &component{in: in, index: nobody, condition: name}
		if own, ok := condition.Reads.(*component); ok {
			c.Component, c.index = own.Component, own.index
		}
		net.Conditions[name] = vm.Condition{Reads: condition.Reads, Holds: func() (bool, error) { return c.test(condition.Holds) }}
	}
}

// rewatch accepts whatever building an instance did to package-level variables.
func rewatch() {
	var last *instance
	drifts := newest != nil
	watched = slices.DeleteFunc(watched, func(w weak.Pointer[instance]) bool {
		in := w.Value()
		if in == nil || in.state.Load() == abandoned {
			return true
		}
		if _, changed := in.watch.Changed(); changed {
			in.watch.Reset()
			drifts = true
		}
		last = in
		return false
	})
	if drifts {
		newest = last
	}
}

// A component audits each call of the one that it wraps. That of a system's
// invariants, which may read all data, wraps none and has the index nobody.
type component struct {
	vm.Component
	in             *instance
	index          int
	labelled       bool   // it has propositions, which it works out with its guards
	condition      string // the name of a formula's, if that is all that it audits
	steps, queries orders // of its actions, and of its guards and invariants
}

// What a call does, when it does not take a label.
const (
	starting = -1 - iota
	guarding
	checking
)

func (c *component) Start(s *vm.Step) error {
	c.in.walks = s.Walking()
	c.enter(&c.steps)
	return c.leave(starting, c.Component.Start(s))
}

func (c *component) Enabled(labels []int) ([]int, error) {
	all, err := c.enabled(labels)
	if c.queries.open() {
		chart := c.Component.(interface{ Selected(labels []int) []int })
		first := chart.Selected(all[len(labels):])
		otherwise := "its guards give different answers"
		if c.labelled {
			otherwise = "its guards or propositions give different answers"
		}
		c.inEveryOrder(otherwise, func() bool {
			again, _ := c.enabled(nil)
			return slices.Equal(first, chart.Selected(again))
		})
	}
	return all, firstMistake(err)
}

func (c *component) enabled(labels []int) ([]int, error) {
	c.enter(&c.queries)
	labels, err := c.Component.Enabled(labels)
	return labels, c.leave(guarding, err)
}

func (c *component) Take(label int, s *vm.Step) error {
	c.enter(&c.steps)
	return c.leave(label, c.Component.Take(label, s))
}

func (c *component) Check() error { return c.check(c.Component.Check) }

func (c *component) check(invariants func() error) error {
	run := func() error {
		c.enter(&c.queries)
		return c.leave(checking, invariants())
	}
	err := run()
	if c.queries.open() {
		c.inEveryOrder("an invariant holds on one run and not on another", func() bool { return (run() == nil) == (err == nil) })
	}
	return firstMistake(err)
}

func (c *component) test(condition func() (bool, error)) (bool, error) {
	run := func() (bool, error) {
		c.enter(&c.queries)
		holds, err := condition()
		return holds, c.leave(checking, err)
	}
	holds, err := run()
	if c.queries.open() {
		c.inEveryOrder(c.condition+" holds on one run and not on another", func() bool {
			again, failed := run()
			return again == holds && (failed == nil) == (err == nil)
		})
	}
	return holds, firstMistake(err)
}

// runsAlone reports whether no other instance may run beside this one.
func (in *instance) runsAlone() bool {
	return in.roots.racy || in.roots.sharesParam || in.ranges || newest != nil
}

func (c *component) enter(o *orders) {
	if c.in.runsAlone() {
		serial.Lock()
		if !c.in.state.CompareAndSwap(idle, holding) {
			serial.Unlock()
			runtime.Goexit()
		}
	}
	if c.in.ranges && !c.in.walks {
		setOrders(o)
	}
	if l := c.in.owners; l != nil {
		l.running.Store(int32(c.index))
	}
}

// leave returns the first mistake found, or else what the call returned.
func (c *component) leave(label int, err error) error {
	in := c.in
	if in.state.Load() == abandoned {
		runtime.Goexit()
	}
	if l := in.owners; l != nil {
		l.running.Store(nobody)
		if t := l.crossAccess.Load(); t != nil {
			owner := in.parts[t.owner]
			fail(fmt.Errorf("%s uses %s, which is data of chart %s\n\tit is used at %s\n\tcharts share no data: let them meet on an event, with Param for a value; only a system's invariant may read across charts",
				c.describe(label), owner.Data().PathOf(t.address), owner.Name(), plan.Sites[t.site].Place))
		}
	}
	for _, watching := range [...]*instance{in, newest} {
		if watching != nil {
			if path, changed := watching.watch.Changed(); changed {
				watching.changed(c.describe(label), path)
			}
		}
	}
	if in.ranges {
		setOrders(nil)
	}
	if in.runsAlone() && in.state.CompareAndSwap(holding, idle) {
		serial.Unlock()
	}
	return firstMistake(err)
}

// changed is told that some code has changed the value at a path of the watch. A library's
// own state may be a mere cache, and is not the user's to pass to Data.
func (in *instance) changed(culprit, path string) {
	if id, ok := in.roots.variables[in.roots.rootAt(path)]; ok && plan.Variables[id].Library {
		markLibraryState(culprit, id, in.roots.mentions)
		in.watch.Reset()
		return
	}
	fail(in.roots.hidden(culprit, path))
}

// firstMistake returns the first mistake found, or else err.
func firstMistake(err error) error {
	if first := failure.Load(); first != nil {
		return *first
	}
	return err
}

func (c *component) describe(label int) string {
	switch {
	case c.condition != "":
		return c.condition
	case c.index == nobody:
		return "an invariant of the system"
	case label == starting:
		return "the start of chart " + c.Name()
	case label == guarding && c.labelled:
		return "a guard or proposition of chart " + c.Name()
	case label == guarding:
		return "a guard of chart " + c.Name()
	case label == checking:
		return "an invariant of chart " + c.Name()
	case c.Alphabet()[label] == vm.Tau:
		return "a timer of chart " + c.Name()
	}
	return fmt.Sprintf("event %s of chart %s", c.Alphabet()[label], c.Name())
}
