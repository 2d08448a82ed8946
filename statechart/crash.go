package statechart

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/proviso-go/proviso/vm/heap"
)

// Durable is like [Chart.Data], for variables that survive a crash, and returns c. They may also be
// parts of what was given to Data:
//
//	c.Data(&server).Durable(&server.term, &server.vote)
func (c *Chart) Durable(pointers ...any) *Chart {
	place := c.edit()
	for i, p := range pointers {
		c.data = append(c.data, datum{pointer: p, place: place, index: i, from: len(pointers), durable: true})
	}
	return c
}

// Crashes lets the charts with these IDs crash, up to n times in all, and returns s. With no IDs,
// any of the system's charts may.
//
// A crash and the restart are one step, with a label such as server.crash. It can come between any
// two steps, unless the chart has ended. No exit action runs. The chart forgets its states, its
// histories and all data that is not [Chart.Durable], and starts as it did at first. Messages in
// flight stay.
func (s *System) Crashes(n int, ids ...ID) *System {
	place := caller()
	if n < 0 {
		s.mistake(place, fmt.Sprintf("there cannot be %d crashes", n))
	}
	s.crashes = append(s.crashes, crashes{roster{system: s, ids: slices.Clone(ids), place: place}, n})
	return s
}

type crashes struct {
	roster
	most int
}

// A roster is some of a system's charts, by their IDs.
type roster struct {
	system *System
	ids    []ID
	place  string
}

// inside returns the charts of a system.
func (flat *flatModel) inside(s *System) []*Chart {
	return slices.DeleteFunc(slices.Clone(flat.charts), func(c *Chart) bool { return !slices.Contains(flat.scopes[c].around, s) })
}

// checkRoster notes each ID that names no chart of its system.
func (flat *flatModel) checkRoster(r roster, method string) {
	var names []string
	for _, c := range flat.inside(r.system) {
		names = append(names, c.name)
	}
	for _, id := range r.ids {
		if !slices.Contains(names, string(id)) {
			flat.mistake(r.place, fmt.Sprintf("%s: there is no chart %q; the system has %s", method, id, listOrNone(names)))
		}
	}
}

func (flat *flatModel) checkCrashes() {
	for _, c := range flat.crashes {
		flat.checkRoster(c.roster, "Crashes")
		if first := flat.crashes[0]; c.most != first.most {
			flat.mistake(c.place, fmt.Sprintf("a model has one bound on all its crashes, and at %s that is %d", first.place, first.most))
		}
	}
}

func (flat *flatModel) mayCrash(c *Chart) bool {
	return slices.ContainsFunc(flat.crashes, func(k crashes) bool {
		return slices.Contains(flat.scopes[c].around, k.system) && (len(k.ids) == 0 || slices.Contains(k.ids, c.ID()))
	})
}

// A restart is what a machine needs to crash.
type restart struct {
	built   []byte // all its data
	durable *heap.Data
	saved   []byte

	// The volatile data reaches these durable variables through pointers, which a step may replace.
	volatile  []heap.Root
	behind    []datum
	constants *heap.Constants
}

// reached returns those of some variables that the volatile data reaches now.
func (r *restart) reached(data []datum) ([]datum, error) {
	if len(data) == 0 {
		return nil, nil
	}
	now, err := heap.New(r.volatile, r.constants)
	if err != nil {
		return nil, err
	}
	spans := now.Spans()
	return slices.DeleteFunc(slices.Clone(data), func(d datum) bool {
		address := reflect.ValueOf(d.pointer).Pointer()
		return !slices.ContainsFunc(spans, func(s heap.Span) bool { return address-s.Start < s.Size })
	}), nil
}

// isWithin reports whether a variable is a part of one of the volatile ones themselves.
func (r *restart) isWithin(d datum) bool {
	return slices.ContainsFunc(r.volatile, func(root heap.Root) bool {
		p := reflect.ValueOf(root.Pointer)
		return reflect.ValueOf(d.pointer).Pointer()-p.Pointer() < p.Type().Elem().Size()
	})
}

// planRestart is called while the data is as it was built.
func (m *machine) planRestart(constants *heap.Constants) (err error) {
	r := &restart{constants: constants}
	var roots []heap.Root
	for _, d := range m.chart.data {
		if root := (heap.Root{Name: d.name(), Pointer: d.pointer}); d.durable {
			roots, r.behind = append(roots, root), append(r.behind, d)
		} else {
			r.volatile = append(r.volatile, root)
		}
	}
	if r.behind, err = r.reached(slices.DeleteFunc(r.behind, r.isWithin)); err != nil {
		return err
	}
	for _, s := range m.states {
		if s.visitCell != 0 { // which belongs to the path, and not to the chart
			roots = append(roots, heap.Root{Pointer: &m.control[s.visitCell]})
		}
	}
	m.restart = r
	if m.restart.durable, err = heap.New(roots, constants); err != nil {
		return err
	}
	m.restart.built, err = m.data.Save(nil)
	return err
}

// crash is the step in which the machine crashes and restarts.
func (m *machine) crash() (err error) {
	r := m.restart
	if still, err := r.reached(r.behind); err != nil || len(still) < len(r.behind) {
		return cmp.Or(err, fmt.Errorf("%s: chart %s: a step has replaced the object that has a Durable variable, so a crash would lose its value; change that object in place, or make the pointer to it Durable",
			r.behind[0].place, m.name))
	}
	if r.saved, err = r.durable.Save(r.saved[:0]); err != nil {
		return err
	}
	if e := m.step.Effect(); e != nil {
		for _, s := range slices.Backward(m.states[1:]) {
			if !s.kind.isHistory() && m.active(s) {
				e.Left = append(e.Left, s.path)
			}
		}
	}
	m.data.Load(r.built)
	r.durable.Load(r.saved)
	m.enterInside(m.chart.root, nil)
	m.runToCompletion()
	return nil
}
