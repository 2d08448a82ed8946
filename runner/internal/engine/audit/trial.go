package audit

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm/heap"
)

// A trial is the first instance of a model, which is built only to be compared with the second.
// That shows what the model's function carries over from one call to the next.
type trial struct {
	data     []*heap.Data
	params   map[any]bool
	captures []capture // until they are checked
	values   contents  // of the captures
	memory   contents  // of the variables in which the model's function may remember its calls
	// orderError is the error that another order of a map has changed a captured value. It
	// stands only if the same order does not.
	orderError error
}

func newTrial(scope Scope, data []*heap.Data, captures []capture, params []any) *trial {
	t := &trial{data: data, captures: captures, values: contentsOf(captures), memory: memoryOf(scope), params: map[any]bool{}}
	for _, p := range params {
		t.params[p] = true
	}
	return t
}

func memoryOf(scope Scope) contents {
	return contentsOf(slices.DeleteFunc(slices.Clone(initial), func(c capture) bool { return !slices.Contains(scope.Remembers, c.variable) }))
}

// fresh returns the variables of Params that the trial does not have too.
func (t *trial) fresh(params []any) []any {
	return slices.DeleteFunc(slices.Clone(params), func(p any) bool { return t.params[p] })
}

// check reports a way in which the steps of the next instance would use the trial's
// data, states or Params, as they do after "if x == nil { x = ... }".
func (t *trial) check(scope Scope, data []*heap.Data, captures []capture, params []any) error {
	stale := spansOf(t.data)
	for p := range t.params {
		stale = append(stale, spanOf(p))
	}
	current := spansOf(data)
	for _, p := range params {
		current = append(current, spanOf(p))
	}
	s := &pathSearch{spans: merged(stale), avoid: merged(current), seen: map[visit]bool{}, states: true}
	for _, c := range slices.Concat(initial, captures) {
		if slices.Contains(scope.Reads, c.variable) && s.reaches(reflect.ValueOf(c.value)) {
			return overwritten(c.variable, "leads to what an earlier call of the model's function has made, so steps would use that in place of their own")
		}
	}

	if v, ok := t.values.difference(contentsOf(captures)); ok {
		if !trusted(v.Package) {
			markIncomplete(v.Package, "%s: each call of the model's function gives %s another value, and only one is searched", v.Place, v.Name)
		}
	} else if t.orderError != nil {
		return t.orderError
	}
	// If a call leaves all that it reads as it found it, then every later call does the same.
	if v, ok := t.memory.difference(memoryOf(scope)); ok && !trusted(v.Package) {
		markIncomplete(v.Package, "%s: each call of the model's function changes %s, which it also reads, so a later call may build something else", v.Place, v.Name)
	}

	surplus := map[int]int{}
	for _, c := range t.captures {
		surplus[c.variable]++
	}
	for _, c := range captures {
		surplus[c.variable]--
	}
	for _, c := range t.captures {
		if surplus[c.variable] <= 0 || !slices.Contains(scope.Reads, c.variable) {
			continue
		}
		if v := plan.Variables[c.variable]; v.Helper || s.reaches(reflect.ValueOf(c.value)) {
			return fmt.Errorf("only the first call of the model's function makes a closure over %s, so the steps of every copy would use that call's\n\t%[1]s is declared at %s\n\tkeep the closure in a variable of the function, and make it on each call", v.Name, v.Place)
		}
	}
	t.data, t.captures = nil, nil
	return nil
}

// mostBuilds bounds the orders in which a model is built, once it is known that they may matter.
const mostBuilds = 32

// reorder builds the model in the other orders of the loops that the trial has run. Two models
// cannot be compared in full, so the audit is incomplete if a loop does something else in some order.
func (t *trial) reorder(build func() (statechart.Model, error), o *orders) error {
	for differing := 0; differing < mostBuilds && t.orderError == nil && o.advance(); {
		_, captures, err := record(build, o)
		if err != nil {
			return fmt.Errorf("%w\nthat depends on %s", err, o)
		}
		if v, ok := t.values.difference(contentsOf(captures)); ok {
			t.orderError = fmt.Errorf("the model's function does not repeat: %s, declared at %s, depends on %s", v.Name, v.Place, o)
		}
		if o.differs {
			differing++
			noteBuildSite(o.differingSite)
		}
	}
	return nil
}

// spanOf returns the memory of the variable that p points to.
func spanOf(p any) span {
	v := reflect.ValueOf(p)
	return span{start: v.Pointer(), end: v.Pointer() + v.Type().Elem().Size()}
}
