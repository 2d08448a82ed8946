package page

import (
	"fmt"
	"html/template"
	"maps"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/host/picture/draw"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/figure"
)

// A trace is a counterexample or a simulated path.
type trace struct {
	Violation *report.Violation // nil for a path
	Earlier   int               // the steps that are left out
	Steps     []step
	Several   bool          // the model has several parts
	Sequence  template.HTML // the diagram, if it has one
	Mermaid   string        // the same
	parts     []int         // those that move, the latest first
}

type step struct {
	report.Step
	Number  int
	Title   string
	Details string
	Loops   bool   // the steps from here on repeat for ever
	Lit     string // the active states, each as part:class
	Entered string // those that are new
}

func tracesOf(r *report.Report, p *report.Picture) (traces []trace) {
	if r.Path != nil {
		traces = append(traces, newTrace(0, nil, r.Path, p))
	}
	for i, v := range r.Violations {
		if len(v.Steps) > 0 {
			traces = append(traces, newTrace(len(traces), &r.Violations[i], v.Steps, p))
		}
	}
	return traces
}

func newTrace(number int, v *report.Violation, steps []report.Step, p *report.Picture) trace {
	t := trace{Violation: v, Earlier: max(0, len(steps)-draw.MostSteps)}
	t.Several = len(steps[0].Effects) > 1
	states := newTracker(p)
	for i, s := range steps {
		entered := states.take(s)
		if i < t.Earlier {
			continue
		}
		// The changes and the state are shown by themselves.
		moves := s
		moves.State, moves.InFlight = nil, nil
		moves.Effects = slices.Clone(s.Effects)
		for i := range moves.Effects {
			moves.Effects[i].Changes = nil
		}
		title, details, _ := strings.Cut(moves.Text(i, t.Several), "\n")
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
	t.drawSequence(number, steps)
	return t
}

// drawSequence adds the diagram, unless it has nothing to show or is too wide.
func (t *trace) drawSequence(number int, steps []report.Step) {
	loop, ending := 0, "end"
	if v := t.Violation; v != nil {
		loop, ending = v.Loop, v.Kind+": "+v.Message
	}
	s := draw.NewSequence(steps, loop)
	posts := slices.ContainsFunc(steps, func(s report.Step) bool { return s.Messages != nil })
	if s.Lanes() == 0 || s.Lanes() > draw.MostLanes || !t.Several && !posts {
		return
	}
	t.Sequence = template.HTML(s.SVG(fmt.Sprintf("step-%d-", number))) // its text is escaped
	t.Mermaid = s.Mermaid(ending)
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
