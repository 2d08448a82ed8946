package vm

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
)

// A listenerSet holds the listeners of a search, sorted by hook.
type listenerSet struct {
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

func newListenerSet(listeners []Listener) (*listenerSet, error) {
	ls := &listenerSet{}
	var guides []Guide
	for _, l := range listeners {
		observers := ls
		if u, ok := l.(unobserved); ok {
			l, observers = u.Listener, &listenerSet{}
		}
		implemented := addHook(&ls.monitors, l) + addHook(&guides, l) + addHook(&ls.filters, l) +
			addHook(&observers.starts, l) + addHook(&observers.choices, l) + addHook(&observers.advances, l) +
			addHook(&observers.backtracks, l) + addHook(&observers.violations, l) + addHook(&observers.finishes, l)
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
		ls.guide = guides[0]
	}
	return ls, nil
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

// addHook adds l to the list if it has the hook, and returns how many it added.
func addHook[Hook any](list *[]Hook, l Listener) int {
	hook, ok := l.(Hook)
	if !ok {
		return 0
	}
	*list = append(*list, hook)
	return 1
}

// followsEdges reports whether any observer wants single transitions.
func (ls *listenerSet) followsEdges() bool {
	return len(ls.choices)+len(ls.advances)+len(ls.backtracks) > 0
}

func (ls *listenerSet) keep(label string, v *Violation) bool {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	for _, f := range ls.filters {
		if !f.Keep(label, v) {
			return false
		}
	}
	return true
}

// A monitorAnswer is what [Monitor.Advance] has returned for one step.
type monitorAnswer struct {
	next   int
	pruned bool
	fault  *Violation
}

func (ls *listenerSet) askMonitor(monitor, state int, label string) monitorAnswer {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	m := ls.monitors[monitor]
	next, err := m.Advance(state, label)
	if err == nil {
		return monitorAnswer{next: next}
	}
	if errors.Is(err, ErrPrune) {
		return monitorAnswer{pruned: true}
	}
	v := Violation{Kind: Property, Message: err.Error()}
	if own := (*Violation)(nil); errors.As(err, &own) {
		v = *own
	}
	if v.Site == "" {
		v.Site = fmt.Sprintf("monitor %d (%T)", monitor+1, m)
	}
	return monitorAnswer{fault: &v}
}

func (ls *listenerSet) offer(state int, active, enabled []string) []Offer {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	return ls.guide.Offer(state, active, enabled)
}

func (ls *listenerSet) searchStarted(alphabet []string) {
	for _, o := range ls.starts {
		o.SearchStarted(slices.Clone(alphabet))
	}
}

// searchFinished tells of each violation, and then of the result.
func (ls *listenerSet) searchFinished(r *Result) {
	for _, v := range r.Violations {
		for _, o := range ls.violations {
			o.ViolationFound(v)
		}
	}
	for _, o := range ls.finishes {
		o.SearchFinished(r)
	}
}

func (ls *listenerSet) choiceAdvanced(state, taken int, labels []string) {
	for _, o := range ls.choices {
		o.ChoiceAdvanced(Choice{State: state, Kind: "event", Taken: taken, Count: len(labels), Options: labels})
	}
}

func (ls *listenerSet) stateAdvanced(t Transition) {
	for _, o := range ls.advances {
		o.StateAdvanced(t)
	}
}

func (ls *listenerSet) stateBacktracked(state int) {
	for _, o := range ls.backtracks {
		o.StateBacktracked(state)
	}
}
