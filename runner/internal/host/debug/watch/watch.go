// Package watch does run-time checking: it checks each object of a real program against an interface.
// The events come from a log or from a debugger, and go to the safety listener that a search uses.
package watch

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/proviso-go/proviso/listeners"
	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

const (
	keptCalls     = 100 // of each object, for the report
	maxViolations = 100
	maxReasons    = 20
)

// A Watcher runs one automaton for each object, and makes the report.
type Watcher struct {
	// AllErrors asks for the first violation of every object, and not just of one.
	AllErrors bool

	name     string
	spec     *fsp.Interface
	listener vm.Monitor
	alphabet []string
	events   []event // those of the alphabet come first
	seen     []bool  // by label
	// open is the state that allows everything, if it may hide a departure from the model.
	open    int
	watched report.Watched
	reasons []string
	report  report.Report
}

// An event is what a call is known to be. A line of a log may leave its arguments open.
type event struct {
	name   string
	labels []int // one of which it is,
	free   bool  // or else none of the alphabet
	failed bool  // it must be allowed, and changes nothing
}

// New returns a watcher for the interface of that name.
func New(name string, spec *fsp.Interface) (*Watcher, error) {
	alphabet := spec.Automaton.Alphabet()
	switch {
	case spec.Automaton.Fails():
		return nil, fmt.Errorf("%s starts in ERROR, so no program can obey it", name)
	case len(alphabet) == 0:
		return nil, fmt.Errorf("%s has no events to watch", name)
	}
	w := &Watcher{
		name: name, spec: spec, listener: listeners.Require(name, spec.Automaton).(vm.Monitor),
		alphabet: alphabet, seen: make([]bool, len(alphabet)), open: lts.Error,
	}
	for i, label := range alphabet {
		w.events = append(w.events, event{name: label, labels: []int{i}})
	}
	if spec.Unlisted {
		w.open = openState(spec.Automaton)
	}
	return w, nil
}

// openState returns the state of a minimal automaton that allows everything, or else lts.Error.
func openState(a *lts.LTS) int {
	for state := range int32(a.States()) {
		edges := a.Edges(state)
		if len(edges) == len(a.Alphabet()) && !slices.ContainsFunc(edges, func(e lts.Edge) bool { return e.To != state }) {
			return int(state)
		}
	}
	return lts.Error
}

// MethodOf returns the name of the exported method that an event stands for.
func MethodOf(event string) string {
	first, size := utf8.DecodeRuneInString(event)
	if !unicode.IsLower(first) {
		return event
	}
	return string(unicode.ToUpper(first)) + event[size:]
}

// An Object is what is known of one receiver, or of one instance in a log.
type Object struct {
	states   []int // that it may be in; none once it is no longer judged
	fallback []int // that it is in if it has been mistaken for another
	// unsure says why there are several states. If they disagree on a call, it makes the verdict incomplete.
	unsure string
	calls  []Call // the latest, in a ring
	count  int
}

// Initial is the state of a new object.
const Initial = 0

// States returns the states that an object may be in.
func (o *Object) States() []int { return slices.Clone(o.states) }

// MayBe adds states that an object may be in, for a reason. A call that all allow is legal,
// one that all refuse is a violation, and any other makes the verdict incomplete, for that reason.
func (o *Object) MayBe(reason string, states ...int) {
	if len(o.states) > 0 && len(states) > 0 {
		o.states, o.unsure = Union(o.states, states), reason
	}
}

// Presume puts an object in the states that it is taken to be in. The fallback does not keep a
// call from being legal, but turns a violation into "incomplete" if it allows the call.
func (o *Object) Presume(reason string, states, fallback []int) {
	o.states = slices.Clone(states)
	o.fallback = slices.Clone(fallback)
	o.unsure = reason
}

// StopJudging lets an object take any call from now on. The caller has given [Watcher.Incomplete] the reason.
func (o *Object) StopJudging() { o.states = nil }

// Union returns the sorted set of the states in both lists.
func Union(a, b []int) []int {
	states := slices.Concat(a, b)
	slices.Sort(states)
	return slices.Compact(states)
}

// A Call is an event of an object.
type Call struct {
	Event     int
	Where     uint64 // a line or a program counter
	Goroutine int64
}

// NewObject returns an object in the initial state.
func (w *Watcher) NewObject() *Object {
	w.watched.Objects++
	return &Object{states: []int{Initial}}
}

// OldObject returns an object whose past is unknown. It fails only on calls that no
// legal past could explain.
func (w *Watcher) OldObject() *Object {
	o, reached := w.NewObject(), map[int]bool{Initial: true}
	for i := 0; i < len(o.states); i++ {
		for _, event := range w.alphabet {
			if to, err := w.listener.Advance(o.states[i], event); err == nil && !reached[to] {
				reached[to] = true
				o.states = append(o.states, to)
			}
		}
	}
	return o
}

// Step gives an object its next call, and returns the listener's violation, if any.
// An object that has failed takes anything.
func (w *Watcher) Step(o *Object, c Call) *vm.Violation {
	w.watched.Events++
	e := w.events[c.Event]
	for _, label := range e.labels {
		w.seen[label] = true
	}
	if len(o.states) == 0 {
		return nil
	}
	if len(o.calls) < keptCalls {
		o.calls = append(o.calls, c)
	} else {
		o.calls[o.count%keptCalls] = c
	}
	o.count++

	next, refusal := w.advance(o.states, e)
	o.fallback, _ = w.advance(o.fallback, e)
	if next == nil {
		next, o.fallback = o.fallback, nil
	}
	o.states = next
	if next == nil {
		return refusal
	}
	if refusal != nil && o.unsure != "" {
		w.Incomplete("%s", o.unsure)
	}
	if slices.Contains(next, w.open) {
		w.Incomplete("%s allows everything after %s, and does not list what its model can perform; learn it over fewer events", w.name, e.name)
		w.open = lts.Error
	}
	return nil
}

// advance returns the states that an event may lead to, and the first violation among them.
func (w *Watcher) advance(states []int, e event) (next []int, refusal *vm.Violation) {
	if e.free {
		next = append(next, states...)
	}
	for _, state := range states {
		for _, label := range e.labels {
			to, err := w.listener.Advance(state, w.alphabet[label])
			if e.failed {
				to = state
			}
			if err == nil {
				next = append(next, to)
			} else if refusal == nil && errors.As(err, &refusal) && w.spec.Departs(int32(state), int32(label)) {
				refusal.Message += "; the model that it was learned from cannot perform " + w.alphabet[label] + " here"
			}
		}
	}
	slices.Sort(next)
	return slices.Compact(next), refusal
}

// Fail reports the refusal of an object's last call. The function place formats a call's Where.
func (w *Watcher) Fail(refusal *vm.Violation, o *Object, name string, place func(uint64) string, stack []report.Frame) {
	v := report.Violation{Kind: refusal.Kind, Message: refusal.Message}
	v.Misuse = &report.Misuse{Object: name, Earlier: o.count - len(o.calls), Stack: stack}
	for i := v.Earlier; i < o.count; i++ {
		c := o.calls[i%keptCalls]
		v.Place = place(c.Where)
		v.Trace = append(v.Trace, w.events[c.Event].name)
		v.Calls = append(v.Calls, report.Call{Event: w.events[c.Event].name, Place: v.Place, Goroutine: c.Goroutine})
	}
	o.calls = nil
	w.report.Violations = append(w.report.Violations, v)
	if len(w.report.Violations) == maxViolations {
		w.reasons = append(w.reasons, fmt.Sprintf("watching ended after %d violations", maxViolations))
	}
}

// Done reports whether there is no need to watch any longer.
func (w *Watcher) Done() bool {
	n := len(w.report.Violations)
	return n >= maxViolations || n > 0 && !w.AllErrors
}

// Incomplete notes a reason why events may have been missed. It rules out "holds".
func (w *Watcher) Incomplete(format string, args ...any) {
	if reason := fmt.Sprintf(format, args...); len(w.reasons) < maxReasons && !slices.Contains(w.reasons, reason) {
		w.reasons = append(w.reasons, reason)
	}
}

// Retract is like Incomplete, and also drops the violations, which the missed events may explain.
func (w *Watcher) Retract(reason string) {
	w.report.Violations, w.reasons = nil, slices.Insert(w.reasons, 0, reason)
}

// Report gives the verdict. If there was no event, silence says why that may be.
func (w *Watcher) Report(silence string) *report.Report {
	r, reasons := w.report, w.reasons
	if w.watched.Events == 0 && reasons == nil {
		reasons = []string{silence}
	}
	r.Watched = &w.watched
	switch {
	case r.Violations != nil:
		r.Verdict, r.Warnings = report.Violated, reasons
	case reasons != nil:
		r.Verdict = report.Incomplete
		r.Reason = reasons[0]
		r.Warnings = reasons[1:]
	default:
		r.Verdict = report.Holds
		var unseen []string
		for i, event := range w.alphabet {
			if !w.seen[i] {
				unseen = append(unseen, event)
			}
		}
		if unseen != nil {
			r.Warnings = []string{"these events never occurred: " + strings.Join(unseen, ", ")}
		}
	}
	return &r
}
