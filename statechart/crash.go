package statechart

import (
	"fmt"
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
}

// planRestart is called while the data is as it was built.
func (m *machine) planRestart(constants *heap.Constants) (err error) {
	var roots []heap.Root
	for _, d := range m.chart.data {
		if d.durable {
			roots = append(roots, heap.Root{Name: d.name(), Pointer: d.pointer})
		}
	}
	for _, s := range m.states {
		if s.visitCell != 0 { // which belongs to the path, and not to the chart
			roots = append(roots, heap.Root{Pointer: &m.control[s.visitCell]})
		}
	}
	m.restart = &restart{}
	if m.restart.durable, err = heap.New(roots, constants); err != nil {
		return err
	}
	m.restart.built, err = m.data.Save(nil)
	return err
}

// crash is the step in which the machine crashes and restarts.
func (m *machine) crash() (err error) {
	r := m.restart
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
