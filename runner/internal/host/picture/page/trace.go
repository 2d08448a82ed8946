package page

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/host/picture/draw"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/figure"
)

const (
	// mostSteps is how many of its last steps a trace shows.
	mostSteps = 500
	// mostLanes bounds the width of a sequence diagram.
	mostLanes = 40
)

// A trace is a counterexample or a simulated path.
type trace struct {
	Violation *report.Violation // nil for a path
	Earlier   int               // the steps that are left out
	Steps     []step
	Lanes     []string // the parts in its sequence diagram, if it has one
	parts     []int    // those that move, the latest first
}

type step struct {
	report.Step
	Number  int
	Title   string
	Details string
	Loops   bool   // the steps from here on repeat for ever
	Lit     string // the active states, each as part:class
	Entered string // those that are new
	Cells   []cell
}

// A cell is where a step crosses the lane of a part.
type cell struct {
	Joins       bool
	Left, Right bool // the step's line goes on to that side
}

func tracesOf(r *report.Report, p *report.Picture) (traces []trace) {
	if r.Path != nil {
		traces = append(traces, newTrace(nil, r.Path, p))
	}
	for i, v := range r.Violations {
		if len(v.Steps) > 0 {
			traces = append(traces, newTrace(&r.Violations[i], v.Steps, p))
		}
	}
	return traces
}

func newTrace(v *report.Violation, steps []report.Step, p *report.Picture) trace {
	t := trace{Violation: v, Earlier: max(0, len(steps)-mostSteps)}
	several := len(steps[0].Effects) > 1
	states := newTracker(p)
	for i, s := range steps {
		entered := states.take(s)
		if i < t.Earlier {
			continue
		}
		// The changes are shown by themselves.
		moves := s
		moves.Effects = slices.Clone(s.Effects)
		for i := range moves.Effects {
			moves.Effects[i].Changes = nil
		}
		title, details, _ := strings.Cut(moves.Text(i, several), "\n")
		t.Steps = append(t.Steps, step{
			Step: s, Number: i, Title: strings.TrimPrefix(strings.TrimSpace(title), fmt.Sprint(i, ". ")),
			Details: strings.ReplaceAll(strings.TrimSpace(details), "\n       ", "\n"),
			Loops:   v != nil && i == len(steps)-v.Loop, Lit: states.lit(), Entered: strings.Join(entered, " "),
		})
	}
	for i, s := range slices.Backward(t.Steps) {
		for _, e := range s.Effects {
			part, drawn := states.parts[e.Chart]
			if drawn && !slices.Contains(t.parts, part) && (i > 0 || len(p.Parts) <= mostCharts || t.parts == nil) {
				t.parts = append(t.parts, part)
			}
		}
	}
	if several {
		t.layLanes(steps[0].Effects)
	}
	return t
}

// layLanes gives a lane to each part that takes a step.
func (t *trace) layLanes(all []report.Effect) {
	moved := map[string]bool{}
	for _, s := range t.Steps[1:] {
		for _, e := range s.Effects {
			moved[e.Chart] = true
		}
	}
	if len(moved) > mostLanes {
		return
	}
	for _, e := range all {
		if moved[e.Chart] {
			t.Lanes = append(t.Lanes, e.Chart)
		}
	}
	for i, s := range t.Steps {
		cells := make([]cell, len(t.Lanes))
		first, last := len(t.Lanes), -1
		for _, e := range s.Effects {
			if lane := slices.Index(t.Lanes, e.Chart); lane >= 0 {
				cells[lane].Joins = true
				first, last = min(first, lane), max(last, lane)
			}
		}
		for lane := first; lane < last; lane++ {
			cells[lane].Right, cells[lane+1].Left = true, true
		}
		t.Steps[i].Cells = cells
	}
}

// movers returns the parts to draw beside the traces: those that moved last, if not all fit.
func movers(traces []trace) (parts []int) {
	for _, t := range traces {
		for _, part := range t.parts {
			if len(parts) < mostCharts && !slices.Contains(parts, part) {
				parts = append(parts, part)
			}
		}
	}
	slices.Sort(parts)
	return parts
}

// A tracker follows which states of a picture are active.
type tracker struct {
	picture *report.Picture
	parts   map[string]int
	// A step can leave and enter one state several times, so this counts.
	balance map[string]int
}

func newTracker(p *report.Picture) *tracker {
	t := &tracker{picture: p, parts: map[string]int{}, balance: map[string]int{}}
	for i, part := range p.Parts {
		t.parts[part.Name] = i
	}
	return t
}

// take returns the states that a step enters.
func (t *tracker) take(s report.Step) (entered []string) {
	for _, e := range s.Effects {
		part, drawn := t.parts[e.Chart]
		if !drawn {
			continue
		}
		states := t.picture.Parts[part].States
		count := func(state, change int) string {
			key := fmt.Sprint(part, ":", draw.Class(state))
			t.balance[key] += change
			if t.balance[key] == 0 {
				delete(t.balance, key)
			}
			return key
		}
		named := func(name string) int {
			return slices.IndexFunc(states, func(s figure.State) bool { return s.Name == name })
		}
		for _, name := range e.Left {
			if state := named(name); state != vm.None {
				count(state, -1)
			}
		}
		for _, name := range e.Entered {
			if state := named(name); state != vm.None {
				entered = append(entered, count(state, +1))
			}
		}
		if last := len(states) - 1; e.Left != nil && e.Entered == nil && last >= 0 && states[last].Form == figure.Error {
			entered = append(entered, count(last, +1))
		}
	}
	return entered
}

func (t *tracker) lit() string { return strings.Join(slices.Sorted(maps.Keys(t.balance)), " ") }
