package search

import "github.com/proviso-go/proviso/runner/internal/host/gotest/harness/protocol"

// A Tape records how the decisions of a strategy deviate from the default, and can play them again.
// With no strategy and nothing to play, it takes the default.
type Tape struct {
	Strategy   Strategy
	Deviations []protocol.Deviation
	Sampled    bool // an exhaustive search has taken only the first option of some choice

	play    map[protocol.Deviation]int64 // what to take, by the rest of the deviation
	last    protocol.Deviation           // the step that was taken last
	pinned  int                          // deviations that each execution begins with
	stopped bool
}

// Play makes the tape follow a schedule.
func (t *Tape) Play(schedule []protocol.Deviation) {
	t.play = map[protocol.Deviation]int64{}
	for _, d := range schedule {
		take := d.Take
		d.Take = 0
		t.play[d] = take
	}
}

// Rewind readies the tape for another execution.
func (t *Tape) Rewind(s Strategy) {
	*t = Tape{Strategy: s, Deviations: t.Deviations[:t.pinned], pinned: t.pinned}
}

// Pin makes Rewind keep the deviations so far.
func (t *Tape) Pin() { t.pinned = len(t.Deviations) }

// Stop leaves the rest of the execution to the default.
func (t *Tape) Stop() { t.stopped = true }

// Reduces reports whether anything reads the Past of processes, from now on.
func (t *Tape) Reduces() bool {
	e, ok := t.Strategy.(*Exhaustive)
	return ok && e.Reduce && !e.idle() && !t.stopped
}

// Pick implements [Strategy].
func (t *Tape) Pick(enabled []*Process, usual *Process) *Process {
	p := usual
	switch {
	case t.stopped:
	case t.Strategy != nil:
		p = t.Strategy.Pick(enabled, usual)
	case len(enabled) > 1:
		name, ok := t.play[t.last]
		for i := 0; ok && i < len(enabled); i++ {
			if enabled[i].Name == name {
				p = enabled[i]
			}
		}
	}
	if p != usual {
		t.last.Take = p.Name
		t.Deviations = append(t.Deviations, t.last)
	}
	t.take(p)
	return p
}

// Pass is like Pick, for a default step that commutes with all others. It fails if the strategy must see even those.
func (t *Tape) Pass(p *Process) bool {
	if e, ok := t.Strategy.(*Exhaustive); t.Strategy == nil || ok && !e.Reduce {
		return false
	}
	t.take(p)
	return true
}

func (t *Tape) take(p *Process) {
	p.steps++
	t.last = protocol.Deviation{Process: p.Name, Count: p.steps}
}

// Sample is like Choose, but an exhaustive search takes only the first option.
func (t *Tape) Sample(p *Process, n int) int {
	if _, ok := t.Strategy.(*Exhaustive); ok {
		p.choices++
		t.Sampled = true
		return 0
	}
	return t.Choose(p, n)
}

// Choose implements [Strategy].
func (t *Tape) Choose(p *Process, n int) int {
	p.choices++
	d := protocol.Deviation{Process: p.Name, Count: p.choices, Choice: true}
	switch {
	case t.stopped:
	case t.Strategy != nil:
		d.Take = int64(t.Strategy.Choose(p, n))
	case t.play[d] > 0 && t.play[d] < int64(n):
		d.Take = t.play[d]
	}
	if d.Take != 0 {
		t.Deviations = append(t.Deviations, d)
	}
	return int(d.Take)
}
