//go:build !proviso

package provisotest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm/heap"
)

// A driver takes implementations along paths of a space.
type driver struct {
	*space
	ctx     context.Context
	fresh   func() Implementation
	timeout time.Duration // of one call; 0 is none
	policy  Policy        // as the latest implementation has it
}

// A departure is a path on which the implementation and the chart differ.
type departure struct {
	events []string
	text   string
}

// A pathRun is one implementation, as it is driven along a path.
type pathRun struct {
	*driver
	Implementation
	events   []string
	observed []string // what was seen at the start, and after each event
	// at holds the nodes that fit all that was seen. A chart that is not deterministic may leave several.
	at []int
	// fits holds, for each event, the edges that the implementation may have taken.
	fits [][]edgeID
	hung bool
}

// An edgeID is a node, and an index among its edges or else stays.
type edgeID struct{ node, index int }

const stays = -1

// A difference is how the implementation departs from the chart. Any other error
// says that the two cannot be compared.
type difference string

func (d difference) Error() string { return string(d) }

// drive sends the events to a fresh implementation, for as long as the chart says what they do.
func (d *driver) drive(events []string) (*pathRun, *departure, error) {
	r := &pathRun{driver: d}
	err := r.start()
	for _, event := range events {
		if err != nil || !r.canSend(r.at, event) {
			break
		}
		err = r.send(event)
	}
	if !r.hung && r.Close != nil {
		closing := r.guard("Close", r.Close)
		if err == nil {
			err = closing
		}
	}
	if diff := difference(""); errors.As(err, &diff) {
		return r, &departure{r.events, r.explain(diff)}, nil
	}
	return r, nil, err
}

func (r *pathRun) explain(diff difference) string {
	text := "the implementation departs from the chart after " + report.Count(len(r.events), "step") + ":\n"
	names := append([]string{"start"}, r.events...)
	width := len(slices.MaxFunc(names, func(a, b string) int { return len(a) - len(b) }))
	for i, name := range names {
		number, seen := "", ""
		if i > 0 {
			number = fmt.Sprint(i, ".")
		}
		if i < len(r.observed) {
			seen = r.observed[i]
		}
		text += strings.TrimRight(fmt.Sprintf("%4s %-*s  %s", number, width, name, seen), " ") + "\n"
	}
	return text + string(diff)
}

func (r *pathRun) start() error {
	var made Implementation
	if err := r.guard("making the implementation", func() { made = r.fresh() }); err != nil {
		return err
	}
	r.Implementation, r.policy = made, made.Disabled
	switch {
	case r.Send == nil:
		return errors.New("the implementation has no Send")
	case r.Active == nil && r.Data == nil && r.Disabled != Refused:
		return errors.New("the implementation has neither Active nor Data, so there is nothing to compare")
	}
	return r.arrive(r.Starts)
}

// canSend reports whether the chart says what an event does in each of the nodes.
func (d *driver) canSend(nodes []int, event string) bool {
	return !slices.ContainsFunc(nodes, func(i int) bool {
		return d.obstacle(d.Nodes[i], event) != "" || d.policy == Unsent && !d.Nodes[i].enables(event)
	})
}

func (n node) enables(event string) bool {
	return slices.ContainsFunc(n.Edges, func(e edge) bool { return e.Label == event })
}

func (s *space) target(id edgeID) int {
	if id.index == stays {
		return id.node
	}
	return s.Nodes[id.node].Edges[id.index].To
}

func (r *pathRun) send(event string) error {
	r.events = append(r.events, event)
	var refusal error
	if err := r.guard("Send", func() { refusal = r.Send(newEvent(event)) }); err != nil {
		return err
	}
	var ways []edgeID
	for _, i := range r.at {
		if !r.Nodes[i].enables(event) && (refusal != nil || r.Disabled == Ignored) {
			ways = append(ways, edgeID{i, stays})
		}
		for j, e := range r.Nodes[i].Edges {
			if e.Label == event && refusal == nil {
				ways = append(ways, edgeID{i, j})
			}
		}
	}
	switch {
	case ways == nil && refusal != nil:
		return difference(fmt.Sprintf("the chart takes %s, and the implementation refuses it: %v", event, refusal))
	case ways == nil:
		return difference(fmt.Sprintf("the chart does not enable %s, and the implementation accepts it", event))
	}
	var next []int
	for _, id := range ways {
		next = append(next, r.target(id))
	}
	slices.Sort(next)
	if err := r.arrive(slices.Compact(next)); err != nil {
		return err
	}
	if !slices.ContainsFunc(ways, func(id edgeID) bool { return id.index != stays }) {
		r.observed[len(r.observed)-1] += " (the event is not enabled)"
	}
	r.fits = append(r.fits, slices.DeleteFunc(ways, func(id edgeID) bool { return !slices.Contains(r.at, r.target(id)) }))
	return nil
}

// arrive looks at the implementation, and keeps the nodes that fit.
func (r *pathRun) arrive(nodes []int) error {
	seen, names, err := r.look()
	if err != nil {
		return err
	}
	r.at = nil
	var expected []string
	for _, i := range nodes {
		v := r.viewOf(i, r.Active != nil, names)
		if sameStates(seen.Active, v.Active) && sameFields(seen.Fields, v.Fields) {
			r.at = append(r.at, i)
		} else if text := v.String(); !slices.Contains(expected, text) && len(expected) < mostShown {
			expected = append(expected, text)
		}
	}
	if r.at != nil {
		r.observed = append(r.observed, seen.String())
		return nil
	}
	for _, name := range names {
		if !slices.ContainsFunc(r.Views, func(v view) bool {
			return slices.ContainsFunc(v.Fields, func(f heap.Field) bool { return inside(f.Path, name) })
		}) {
			return fmt.Errorf("the chart has no data %s; it has %s", name, report.Abridge(r.paths(nodes[0]), mostShown))
		}
	}
	return difference("the chart:          " + strings.Join(expected, "\n             or:    ") + "\nthe implementation: " + seen.String())
}

// look returns the state of the implementation, and the names of its data.
func (r *pathRun) look() (seen view, names []string, err error) {
	var active []string
	var data map[string]any
	if r.Active != nil {
		if err := r.guard("Active", func() { active = r.Active() }); err != nil {
			return seen, nil, err
		}
	}
	if r.Data != nil {
		if err := r.guard("Data", func() { data = r.Data() }); err != nil {
			return seen, nil, err
		}
	}
	seen.Active, names = active, slices.Sorted(maps.Keys(data))
	for _, name := range names {
		// The values are formatted as the chart's are, so their types need not be the same.
		holder := reflect.New(reflect.TypeFor[any]())
		if value := reflect.ValueOf(data[name]); value.IsValid() {
			holder = reflect.New(value.Type())
			holder.Elem().Set(value)
		}
		d, err := heap.New([]heap.Root{{Name: name, Pointer: holder.Interface()}}, nil)
		if err != nil {
			return seen, nil, fmt.Errorf("the implementation's data: %w", err)
		}
		seen.Fields = append(seen.Fields, d.FieldsIn(heap.Printed)...)
	}
	return seen, names, nil
}

// viewOf returns the part of a node that an implementation shows.
func (s *space) viewOf(node int, active bool, names []string) (v view) {
	for _, i := range s.Nodes[node].Views {
		if active {
			v.Active = append(v.Active, s.Views[i].Active...)
		}
	}
	for _, name := range names {
		for _, i := range s.Nodes[node].Views {
			for _, f := range s.Views[i].Fields {
				if inside(f.Path, name) {
					v.Fields = append(v.Fields, f)
				}
			}
		}
	}
	return v
}

// paths returns the names of a node's data.
func (s *space) paths(node int) (paths []string) {
	for _, i := range s.Nodes[node].Views {
		for _, f := range s.Views[i].Fields {
			paths = append(paths, f.Path)
		}
	}
	if paths == nil {
		return []string{"none"}
	}
	return paths
}

func (v view) String() string {
	parts := slices.Clone(v.Active)
	for _, f := range v.Fields {
		parts = append(parts, f.Path+" = "+f.Value)
	}
	if len(parts) == 0 {
		return "-"
	}
	return strings.Join(parts, ", ")
}

// inside reports whether a path names a state or a value, or a part of it.
func inside(path, name string) bool {
	rest, ok := strings.CutPrefix(path, name)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// sameStates reports whether each named state is active, and each active leaf is in one of them.
func sameStates(names, leaves []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		return !slices.ContainsFunc(leaves, func(leaf string) bool { return inside(leaf, name) })
	}) && !slices.ContainsFunc(leaves, func(leaf string) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return inside(leaf, name) })
	})
}

// sameFields leaves their order aside, which follows a struct's declaration.
func sameFields(a, b []heap.Field) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(f heap.Field) bool {
		return !slices.ContainsFunc(b, func(g heap.Field) bool {
			return f.Path == g.Path && (f.Value == g.Value || isEmpty(f.Value) && isEmpty(g.Value))
		})
	})
}

// isEmpty lets a nil slice or map stand for an empty one.
func isEmpty(value string) bool { return value == "nil" || value == "[]" || value == "map[]" }

// guard makes a call into the implementation. Go cannot stop one that hangs, so its
// goroutine is left behind.
func (r *pathRun) guard(what string, f func()) error {
	done := make(chan error, 1)
	go func() {
		err := fmt.Errorf("%s ended its goroutine, as t.Fatal does; return an error or panic in its place", what)
		defer func() {
			if value := recover(); value != nil {
				err = difference(fmt.Sprintf("%s panics: %v%s", what, value, panicPlaces()))
			}
			done <- err
		}()
		f()
		err = nil
	}()
	var late <-chan time.Time
	if r.timeout > 0 {
		late = time.After(r.timeout)
	}
	select {
	case err := <-done:
		return err
	case <-late:
		r.hung = true
		return difference(fmt.Sprintf("%s has not returned after %v (vm.step_timeout)", what, r.timeout))
	case <-r.ctx.Done():
		r.hung = true
		return fmt.Errorf("incomplete: %w, at %s after %s", context.Cause(r.ctx), what, report.Abridge(r.events, len(r.events)))
	}
}

// panicPlaces lists the user's part of a panicking stack.
func panicPlaces() (text string) {
	pcs := make([]uintptr, 32)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(3, pcs)])
	for f, more := frames.Next(); more; f, more = frames.Next() {
		if !strings.HasPrefix(f.Function, "runtime.") && !strings.HasPrefix(f.Function, reflect.TypeFor[pathRun]().PkgPath()+".") {
			text += fmt.Sprintf("\n    at %s:%d", f.File, f.Line)
		}
	}
	return text
}
