package vm

import (
	"errors"
	"fmt"
	"reflect"
	"sync"
)

// An audience is the listeners of a search, sorted by hook.
type audience struct {
	mu sync.Mutex // held around the hooks that workers call

	monitors []Monitor
	guide    Guide
	filters  []Filter

	starts     []StartObserver
	choices    []ChoiceObserver
	advances   []AdvanceObserver
	backtracks []BacktrackObserver
	violations []ViolationObserver
	finishes   []FinishObserver
}

func newAudience(listeners []Listener) (*audience, error) {
	a := &audience{}
	var guides []Guide
	for _, l := range listeners {
		observers := a
		if u, ok := l.(unobserved); ok {
			l, observers = u.Listener, &audience{}
		}
		implemented := enlist(&a.monitors, l) + enlist(&guides, l) + enlist(&a.filters, l) +
			enlist(&observers.starts, l) + enlist(&observers.choices, l) + enlist(&observers.advances, l) +
			enlist(&observers.backtracks, l) + enlist(&observers.violations, l) + enlist(&observers.finishes, l)
		if err := checkHooks(l); err != nil {
			return nil, err
		}
		if implemented == 0 {
			return nil, fmt.Errorf("listener %T implements none of the listener interfaces of package vm", l)
		}
	}
	if len(guides) > 1 {
		return nil, fmt.Errorf("%T and %T both guide the search, and only one may", guides[0], guides[1])
	}
	if len(guides) == 1 {
		a.guide = guides[0]
	}
	return a, nil
}

var hooks = []reflect.Type{
	reflect.TypeFor[Monitor](), reflect.TypeFor[selective](), reflect.TypeFor[Guide](), reflect.TypeFor[Filter](),
	reflect.TypeFor[StartObserver](), reflect.TypeFor[ChoiceObserver](), reflect.TypeFor[AdvanceObserver](),
	reflect.TypeFor[BacktrackObserver](), reflect.TypeFor[ViolationObserver](), reflect.TypeFor[FinishObserver](),
}

// checkHooks finds a method that has a hook's name but would never be called.
func checkHooks(l Listener) error {
	t := reflect.TypeOf(l)
	if t == nil {
		return errors.New("a listener is nil")
	}
	whole := t
	if t.Kind() != reflect.Pointer {
		whole = reflect.PointerTo(t)
	}
	for _, hook := range hooks {
		want := hook.Method(0)
		switch _, has := whole.MethodByName(want.Name); {
		case !has || t.Implements(hook):
		case whole.Implements(hook):
			return fmt.Errorf("listener %v has %s only as a pointer; use %v", t, want.Name, whole)
		default:
			return fmt.Errorf("the method %s of listener %v must be a %v", want.Name, t, want.Type)
		}
	}
	return nil
}

// enlist adds l to the list if it has the hook, and returns how many it added.
func enlist[Hook any](list *[]Hook, l Listener) int {
	hook, ok := l.(Hook)
	if !ok {
		return 0
	}
	*list = append(*list, hook)
	return 1
}

// followsEdges reports whether anybody hears of single transitions.
func (a *audience) followsEdges() bool {
	return len(a.choices)+len(a.advances)+len(a.backtracks) > 0
}

func (a *audience) keep(label string, v *Violation) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, f := range a.filters {
		if !f.Keep(label, v) {
			return false
		}
	}
	return true
}

// A ruling is a monitor's answer to one step.
type ruling struct {
	next   int
	pruned bool
	fault  *Violation
}

func (a *audience) rule(monitor, state int, label string) ruling {
	a.mu.Lock()
	defer a.mu.Unlock()
	m := a.monitors[monitor]
	next, err := m.Advance(state, label)
	if err == nil {
		return ruling{next: next}
	}
	if errors.Is(err, ErrPrune) {
		return ruling{pruned: true}
	}
	v := Violation{Kind: Property, Message: err.Error()}
	if own := (*Violation)(nil); errors.As(err, &own) {
		v = *own
	}
	if v.Site == "" {
		v.Site = fmt.Sprintf("monitor %d (%T)", monitor+1, m)
	}
	return ruling{fault: &v}
}

func (a *audience) offer(state int, active, enabled []string) []Offer {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.guide.Offer(state, active, enabled)
}

func (a *audience) choiceAdvanced(state, taken int, labels []string) {
	for _, o := range a.choices {
		o.ChoiceAdvanced(Choice{State: state, Kind: "event", Taken: taken, Count: len(labels), Options: labels})
	}
}

func (a *audience) stateAdvanced(t Transition) {
	for _, o := range a.advances {
		o.StateAdvanced(t)
	}
}

func (a *audience) stateBacktracked(state int) {
	for _, o := range a.backtracks {
		o.StateBacktracked(state)
	}
}
