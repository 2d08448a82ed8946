package vm

import "fmt"

// maxDraws bounds the choices of one step, so that a loop around a choice ends.
const maxDraws = 1000

var errTooManyDraws = Unfinished{Limit: Limit(fmt.Sprintf("one step makes more than %d choices", maxDraws))}

// A Step is how a component calls the VM while it takes one step.
//
// It is also the choice generator. The VM runs a step again and again from the
// same state, and each time changes the last choice that has a value left.
type Step struct {
	action    int // or starting
	wiring    *wiring
	listeners *listenerSet
	receivers []string
	batching  *inline
	clocked   *clockedPart // of the part that runs, in a model with clocks
	bag       *postbag     // in a model with mail

	draws    []draw
	drawn    int
	diverged bool // the step asked for other choices than on its last run

	// These are set when one path is followed, and its trace recorded.
	choose func(Choice) int
	effect *Effect

	walking bool // see Walking
}

type draw struct{ taken, count int }

// Choose returns each value from 0 to n-1, on one run of the step or another.
// If the step makes too many choices it panics with an [Unfinished], which the
// component should return.
func (s *Step) Choose(n int) int { return s.Draw(Choice{Kind: "value", Count: n}) }

// Draw is Choose with a description for the trace.
func (s *Step) Draw(c Choice) int {
	if s.choose != nil {
		c.State = None
		return s.choose(c)
	}
	if s.drawn == maxDraws {
		panic(errTooManyDraws)
	}
	return s.draw(c.Count)
}

// TryChoose is Choose, unless that needs a description or would panic. It then returns [None].
func (s *Step) TryChoose(n int) int {
	if s.choose != nil || s.drawn == maxDraws {
		return None
	}
	return s.draw(n)
}

func (s *Step) draw(n int) int {
	switch {
	case s.drawn == len(s.draws):
		s.draws = append(s.draws, draw{0, n})
	case s.draws[s.drawn].count != n:
		s.diverged = true
		return 0
	}
	s.drawn++
	return s.draws[s.drawn-1].taken
}

// Counts reports whether every [Filter] keeps a failed assertion or an ambiguity. If so the
// component returns it, and if not the step goes on.
func (s *Step) Counts(v *Violation) bool {
	if p := s.batching; p != nil {
		s.action = p.enabled[p.next]
	} else if s.action == starting {
		return s.listeners.keep(Tau, v)
	}
	return s.listeners.keep(s.wiring.actions[s.action].label, v)
}

// Effect returns where to write which states the step leaves and enters. It is
// nil unless a trace is being recorded.
func (s *Step) Effect() *Effect { return s.effect }

// Walking reports whether this instance takes one of the random walks that check a finished
// search. A loop over a map, whose order the search fixes, should then have Go's own order.
func (s *Step) Walking() bool { return s.walking }

// Receivers returns the only active states that get this step's event, or nil if
// all do. A component in which none of them takes it returns [ErrPrune].
func (s *Step) Receivers() []string { return s.receivers }

// taken returns the values that this run of the step has drawn.
func (s *Step) taken() []int {
	var values []int
	for _, d := range s.draws {
		values = append(values, d.taken)
	}
	return values
}

// rewind prepares the first run of a step.
func (s *Step) rewind() { s.draws, s.drawn, s.diverged = s.draws[:0], 0, false }

// backtrack prepares the next run, and reports whether there is one.
func (s *Step) backtrack() bool {
	s.diverged = s.diverged || s.drawn < len(s.draws)
	s.drawn = 0
	for last := len(s.draws) - 1; last >= 0 && !s.diverged; last-- {
		if d := &s.draws[last]; d.taken+1 < d.count {
			d.taken++
			s.draws = s.draws[:last+1]
			return true
		}
	}
	return false
}
