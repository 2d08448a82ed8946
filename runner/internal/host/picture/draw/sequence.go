package draw

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
)

const (
	// MostSteps is how many of its last steps a trace shows.
	MostSteps = 500
	// MostLanes bounds the width of a sequence diagram.
	MostLanes = 40
	// mostCaption bounds the runes in the text of a step or a message.
	mostCaption = 160
)

// A Sequence is a trace as a sequence diagram: a lane for each part, and a row for each step.
type Sequence struct {
	lanes   []string
	rows    []row
	arrows  []*arrow // in the order of their posts
	earlier int      // steps that are left out
	loop    int      // so many rows at the end repeat forever
}

// A row is a step, or the start if that posts a message.
type row struct {
	number  int
	title   string
	lanes   []int  // of the parts that take part, in rising order
	crashed bool   // the part of the first lane
	ends    *arrow // that of the message which the step takes or loses
}

// An arrow is the way of a message. One that is taken twice has two.
type arrow struct {
	report.Message
	from, to      int // lanes
	posted, ended int // numbers of steps; the second counts unless the fate is still [vm.Posted]
}

// NewSequence lays out the steps of a trace, of which so many at the end repeat forever.
func NewSequence(steps []report.Step, loop int) *Sequence {
	s := &Sequence{earlier: max(0, len(steps)-MostSteps), loop: loop}
	s.pickLanes(steps)
	posts := map[int]*arrow{}
	for number, step := range steps {
		r := row{number: number, title: step.Title(number), crashed: step.Crashed != ""}
		for _, name := range movers(step) {
			r.lanes = append(r.lanes, slices.Index(s.lanes, name))
		}
		for _, m := range step.Messages {
			a := &arrow{Message: m, from: slices.Index(s.lanes, m.From), to: slices.Index(s.lanes, m.To), posted: number, ended: number}
			switch post := posts[m.Number]; {
			case m.Fate == vm.Posted:
				posts[m.Number] = a
			case post != nil:
				post.Fate, post.ended, a.posted = m.Fate, vm.None, post.posted // a takes its place
				fallthrough
			default:
				r.ends = a
			}
			s.arrows = append(s.arrows, a)
		}
		if number >= s.earlier && (number > 0 || step.Messages != nil) {
			slices.Sort(r.lanes)
			r.lanes = slices.Compact(r.lanes)
			s.rows = append(s.rows, r)
		}
	}
	s.arrows = slices.DeleteFunc(s.arrows, func(a *arrow) bool { return a.ended < s.earlier })
	return s
}

// movers names the parts that take part in a step. In the start, those are the ones that post.
func movers(step report.Step) (names []string) {
	if step.Crashed != "" {
		return []string{step.Crashed}
	}
	lost := false
	for _, m := range step.Messages {
		switch m.Fate {
		case vm.Posted:
			names = append(names, m.From)
		case vm.Taken:
			names = append(names, m.To)
		case vm.Lost:
			lost = true
		}
	}
	for _, e := range step.Effects {
		if step.Event != "" && !lost {
			names = append(names, e.Chart)
		}
	}
	return names
}

// pickLanes gives a lane to each part that moves or is written to, in the order of the model.
func (s *Sequence) pickLanes(steps []report.Step) {
	var used []string
	for _, step := range steps[s.earlier:] {
		names := movers(step)
		for _, m := range step.Messages {
			names = append(names, m.From, m.To)
		}
		for _, name := range names {
			if !slices.Contains(used, name) {
				used = append(used, name)
			}
		}
	}
	order := func(name string) int {
		return slices.IndexFunc(steps[0].Effects, func(e report.Effect) bool { return e.Chart == name })
	}
	s.lanes = slices.SortedStableFunc(slices.Values(used), func(a, b string) int { return order(a) - order(b) })
}

// Lanes returns how many parts the diagram has.
func (s *Sequence) Lanes() int { return len(s.lanes) }

// caption says what happens in a row.
func (s *Sequence) caption(r row) string {
	switch {
	case r.crashed:
		return s.lanes[r.lanes[0]] + " crashes and restarts"
	case r.ends == nil:
		return r.title
	case r.ends.Fate == vm.Lost:
		return "lost: " + r.ends.Text
	}
	return r.ends.Text
}

// names lists the parts of some lanes.
func (s *Sequence) names(lanes []int) string {
	var names []string
	for _, lane := range lanes {
		names = append(names, s.lanes[lane])
	}
	return strings.Join(names, ", ")
}

func (s *Sequence) leftOut() string {
	return fmt.Sprint(report.Count(s.earlier, "earlier step"), " left out")
}
