package object

import (
	"reflect"
	"strings"

	"github.com/proviso-go/proviso/vm"
)

// An Outcome is how a call has ended. A label has it as its argument, as in next(true).
type Outcome string

// The outcomes. A call that succeeds gives True or False if its method has a result of type bool,
// of which the last counts.
const (
	Succeeded Outcome = ""
	True      Outcome = "true"
	False     Outcome = "false"
	Failed    Outcome = "error"
)

// Label returns that of an event with this outcome.
func (o Outcome) Label(event string) string {
	if o == Succeeded {
		return event
	}
	return event + "(" + string(o) + ")"
}

// Split is the inverse of [Outcome.Label]. A label with any other arguments is all event.
func Split(label string) (event string, o Outcome) {
	for _, o := range []Outcome{True, False, Failed} {
		if event, ok := strings.CutSuffix(label, o.Label("")); ok {
			return event, o
		}
	}
	return label, Succeeded
}

// A Result is how a call has ended. One that has Failed has a violation.
type Result struct {
	Outcome
	Violation *vm.Violation
}

// Outcomes returns those with which an event's method can return.
func (o *Object) Outcomes(event int) []Outcome { return o.methods[event].outcomes }

func outcomesOf(t reflect.Type) []Outcome {
	outcomes := []Outcome{Succeeded}
	fails := false
	for i := range t.NumOut() {
		if t.Out(i).Kind() == reflect.Bool {
			outcomes = []Outcome{True, False}
		}
		fails = fails || t.Out(i).Implements(reflect.TypeFor[error]())
	}
	if fails {
		return append(outcomes, Failed)
	}
	return outcomes
}

// try calls a function for a method, and tells only those outcomes apart that the method has.
func (o *Object) try(m method, f reflect.Value, args []reflect.Value) Result {
	results, illegal := o.invoke(&m, f, args)
	if illegal != nil {
		return Result{Failed, illegal}
	}
	outcome := m.outcomes[0]
	for _, r := range results {
		switch {
		case r.Kind() != reflect.Bool || outcome == Succeeded:
		case r.Bool():
			outcome = True
		default:
			outcome = False
		}
	}
	return Result{Outcome: outcome}
}
