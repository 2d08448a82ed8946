package vm

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/proviso-go/proviso/vm/timed"
)

// This file checks the unfolded processes against runs of fresh instances. The first
// three methods also serve a network that has no components behind it.

// holdsBack reports whether a monitor prunes a step.
func (c *timedParts) holdsBack(step *timed.Step) bool {
	return c != nil && c.prunes && slices.ContainsFunc(step.Shares, func(s timed.Share) bool { return c.parts[s.Process].Locations[s.To].Fault == ErrPrune })
}

// overdue reports whether a step only says that a property's deadline has passed.
func (c *timedParts) overdue(step *timed.Step) bool { return c != nil && step.Sync >= c.actions }

// take notes that a search has taken a step.
func (c *timedParts) take(step *timed.Step) {
	if c == nil {
		return
	}
	c.fired[step.Sync] = true
	for _, s := range step.Shares {
		c.parts[s.Process].origins[s.Edge].taken = true
	}
}

// originOf returns how a part took part in a step, or nil if it did not.
func (p *timedPart) originOf(step *timed.Step) *origin {
	if step.Sync == timed.Start {
		return p.locals[step.To[p.index]].start
	}
	if i := slices.IndexFunc(step.Shares, func(s timed.Share) bool { return s.Process == p.index }); i >= 0 {
		return p.origins[step.Shares[i].Edge]
	}
	return nil
}

// fresh builds an instance whose parts are wrapped as clockedParts.
func (c *timedParts) fresh() (*instance, []*clockedPart, error) {
	in, err := c.build()
	if err != nil {
		return nil, nil, err
	}
	clocked := make([]*clockedPart, len(in.parts))
	for i, part := range in.parts {
		d := c.parts[i].clocked
		clocked[i] = &clockedPart{Component: part, first: d.first, count: d.count, property: d.property}
		in.parts[i] = clocked[i]
	}
	return in, clocked, nil
}

// record takes steps on a fresh instance, with the exact values of the clocks. It returns what
// they did, and the expected violation as that instance shows it.
func (c *timedParts) record(steps []timedStep, expected *Violation) ([]Record, *Violation, error) {
	in, clocked, err := c.fresh()
	if err != nil {
		return nil, nil, err
	}
	r := c.run(in, false)
	departs := func() error {
		return fmt.Errorf("%w (after %q)", errNotReproduced, (&Violation{Trace: r.trace}).Labels())
	}
	var faults []*Violation
	for n, s := range steps {
		o := option{action: c.actionAt(s.Sync)}
		if n > 0 && !slices.Contains(r.options, o) {
			return nil, nil, departs()
		}
		var choices []int
		for _, party := range o.action.parties {
			if runs := c.parts[party.part].originOf(s.Step).choices; runs != nil {
				choices = append(choices, runs[0]...)
			}
			clocked[party.part].exact = s.clocks
		}
		if faults, err = r.advance(o, inTurn(choices)); err != nil {
			return nil, nil, err
		}
		if faults == nil && !c.agrees(r, clocked, s.Step) {
			return nil, nil, departs()
		}
		c.addTimes(&r.trace[n], s, n == 0)
	}
	switch last := steps[len(steps)-1].To; {
	case expected == nil && faults == nil:
		return r.trace, nil, nil
	case expected == nil:
	case faults == nil && (&Timed{Network: c.net}).fault(last) == nil: // it lies in the time that follows
		return r.trace, expected, nil
	case slices.ContainsFunc(faults, expected.same):
		return r.trace, faults[slices.IndexFunc(faults, expected.same)], nil
	}
	return nil, nil, departs()
}

// agrees reports whether a run's parts have done just what the edges of a step say.
func (c *timedParts) agrees(r *Run, clocked []*clockedPart, step *timed.Step) bool {
	for i, d := range clocked {
		p, at := c.parts[i], int(step.To[i])
		o := p.originOf(step)
		if o == nil {
			continue
		}
		state, err := d.Data().Save(nil)
		if err != nil || p.locals[at].state == None || !bytes.Equal(state, p.text(at)) || !slices.Equal(r.enabled[i], p.locals[at].enabled) {
			return false
		}
		if !slices.Equal(slices.Sorted(slices.Values(d.reset)), o.reset) {
			return false
		}
	}
	return true
}

// addTimes adds to a record the timer that set the step off, and the clocks that it reset.
func (c *timedParts) addTimes(r *Record, s timedStep, start bool) {
	if start {
		return
	}
	r.Choices = r.Choices[1:] // the run's choice of an event, which ignores the clocks
	next := s.clocks.With(s.Resets...)
	names := c.Names()
	for _, party := range c.wiring.actions[s.Sync].parties {
		p, label := c.parts[party.part], party.label
		if c.wiring.routes != nil {
			label = c.wiring.routes[party.part].original[label]
		}
		if timer, ok := p.clockSet.Timers[label]; ok {
			r.Hidden = timer
		}
		if i := slices.IndexFunc(r.Effects, func(e Effect) bool { return e.Component == names[party.part] }); i >= 0 {
			first := p.clocked.first
			e, resets := &r.Effects[i], clockChanges(p.clockSet.Clocks[:p.clockSet.Shown], s.clocks[first:], next[first:])
			e.Changes, e.Unnamed = append(e.Changes, resets...), append(e.Unnamed, resets...)
		}
	}
}

// coverage runs the edges that were taken on a fresh instance. Unfolding has run others too.
func (c *timedParts) coverage() ([]Item, error) {
	if c.first.net.Coverage == nil {
		return nil, nil
	}
	in, clocked, err := c.fresh()
	if err != nil {
		return nil, err
	}
	for i, d := range clocked {
		p := c.parts[i]
		origins := slices.Collect(maps.Values(p.origins))
		for _, s := range p.locals {
			origins = append(origins, s.start)
		}
		for _, o := range origins {
			if o == nil || !o.taken && o.from != None {
				continue
			}
			for _, choices := range o.choices {
				d.Data().Load(p.text(o.from))
				if o.from != None {
					_, _ = in.inspect(d, nil) // as when it was unfolded
				}
				d.given = o.guard
				in.step.action = o.action
				in.step.choose = inTurn(choices)
				if _, err := asViolation(in.take(d, o.label)); errors.Is(err, ErrPrune) {
					return nil, errNotReproduced
				} else if err != nil {
					return nil, err
				}
			}
		}
	}
	return c.withLabels(in.net.Coverage(), func(action int) bool { return c.fired[action] }), nil
}
