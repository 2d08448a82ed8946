package watch

import (
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/object"
)

// A call is judged when it begins, and counts from then on as a success. When it returns, its outcome may say otherwise.

// A Method has the labels of one event, which differ in their outcomes.
type Method struct {
	Name  string
	Event int // for a [Call] that begins
	// Branches says that the interface tells a result of true from one of false.
	Branches bool
}

// Methods returns those that the interface names.
func (w *Watcher) Methods() (methods []Method) {
	for i, label := range w.alphabet {
		name, outcome := object.Split(label)
		at := slices.IndexFunc(methods, func(m Method) bool { return m.Name == name })
		if at < 0 {
			at, methods = len(methods), append(methods, Method{Name: name, Event: len(w.events)})
			w.events = append(w.events, event{name: name})
		}
		m := &methods[at]
		m.Branches = m.Branches || outcome == object.True || outcome == object.False
		if e := &w.events[m.Event]; outcome != object.Failed {
			e.labels = append(e.labels, i)
		}
	}
	return methods
}

// mustFail returns the event that begins a call, if the interface has no way for it to succeed now, but one to fail.
func (w *Watcher) mustFail(o *Object, m Method) (e event, ok bool) {
	label, success := slices.Index(w.alphabet, object.Failed.Label(m.Name)), w.events[m.Event]
	if label < 0 {
		return e, false
	}
	e = event{name: m.Name, labels: []int{label}, failed: true}
	succeeded, _ := w.advance(Union(o.states, o.fallback), success)
	failed, _ := w.advance(o.states, e)
	return e, success.labels == nil || succeeded == nil && failed != nil
}

// number returns the index of an event, which it may add.
func (w *Watcher) number(e event) int {
	i := slices.IndexFunc(w.events, func(other event) bool { return other.name == e.name && other.failed == e.failed })
	if i < 0 {
		i, w.events = len(w.events), append(w.events, e)
	}
	return i
}

// A Pending call has begun, and its outcome is not known.
type Pending struct {
	object         *Object
	method         Method
	number         int // among the object's calls
	from, fallback []int
	to             []int
	mustFail       bool // it does not count as a success meanwhile
}

// Begin is [Watcher.Step] for a call of a method.
func (w *Watcher) Begin(o *Object, m Method, c Call) (*Pending, *vm.Violation) {
	p := &Pending{object: o, method: m, from: o.states, fallback: o.fallback}
	c.Event = m.Event
	if e, ok := w.mustFail(o, m); ok {
		c.Event, p.mustFail = w.number(e), true
	}
	refusal := w.Step(o, c)
	if m.Branches && len(o.states) > len(p.from) {
		o.unsure = fmt.Sprintf("a call began before %s had returned, and the verdict depends on what that returned", m.Name)
	}
	p.number, p.to = o.count, o.states
	return p, refusal
}

// MayUndo reports whether the object's state would be another if a call failed.
func (w *Watcher) MayUndo(p *Pending) bool {
	return !slices.Equal(p.from, p.to) || slices.Contains(w.alphabet, object.Failed.Label(p.method.Name))
}

// End puts a call right. The violation is that of an outcome which the interface refuses.
func (w *Watcher) End(p *Pending, outcome object.Outcome) *vm.Violation {
	o, name := p.object, p.method.Name
	label := slices.Index(w.alphabet, outcome.Label(name))
	if len(o.states) == 0 || outcome != object.Failed && !p.method.Branches && !p.mustFail {
		return nil
	}
	if label < 0 && outcome != object.Failed {
		label = slices.Index(w.alphabet, name)
	}
	e := event{name: outcome.Label(name), free: true} // an outcome that has no label changes nothing
	if label >= 0 {
		e.labels, e.free, w.seen[label] = []int{label}, false, true
	}
	w.rename(p, e)
	next, refusal := w.advance(p.from, e)
	switch {
	case next == nil && outcome == object.Failed:
		next = p.from
	case next == nil && o.count == p.number:
		o.states = nil
		return refusal
	}
	if o.count == p.number && slices.Equal(o.states, p.to) {
		o.states = next
		o.fallback, _ = w.advance(p.fallback, e)
	} else if !slices.Equal(next, p.to) {
		reason := fmt.Sprintf("a call began before %s had ended as %s, and the verdict depends on which counts first", name, e.name)
		if next = w.replay(p, next); next == nil {
			w.Incomplete("%s", reason)
			o.StopJudging()
		}
		o.MayBe(reason, next...)
	}
	return nil
}

// replay returns the states to which the calls that began after one lead, or nil if they cannot have been legal.
func (w *Watcher) replay(p *Pending, states []int) []int {
	o := p.object
	if o.count-p.number > len(o.calls) {
		return nil
	}
	for i := p.number; i < o.count; i++ {
		states, _ = w.advance(states, w.events[o.calls[i%keptCalls].Event])
	}
	return states
}

// rename shows a call's outcome in the report.
func (w *Watcher) rename(p *Pending, e event) {
	o := p.object
	if o.count-p.number >= len(o.calls) {
		return
	}
	if e.free && e.name == object.Failed.Label(p.method.Name) { // it had to be allowed all the same
		e = event{name: e.name, labels: w.events[p.method.Event].labels, failed: true}
	}
	o.calls[(p.number-1)%keptCalls].Event = w.number(e)
}
