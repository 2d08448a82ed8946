package vm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/vm/dbm"
	"github.com/proviso-go/proviso/vm/timed"
)

// This file says what is wrong with one state of a model with clocks.

// fault returns what is wrong with a state, if anything is.
func (t *Timed) fault(state timed.State) error {
	for p := range t.Processes {
		if err := t.Location(state, p).Fault; err != nil {
			return err
		}
	}
	if t.Forbids(state) {
		message := "a state with the label " + t.Forbidden[0] + " is reached"
		if len(t.Forbidden) > 1 {
			message = "a state with all the labels " + strings.Join(t.Forbidden, ", ") + " is reached"
		}
		return &Violation{Kind: Property, Site: "labels", Message: message}
	}
	if t.Check != nil {
		return t.Check(state)
	}
	return nil
}

// enablingGuards returns the clock constraints that enable each step of a component. A state in which
// all may rest has one with no constraints, so it is no deadlock.
func (t *Timed) enablingGuards(stepper *timed.Stepper, state timed.State, stay timed.Stay) (ways [][]dbm.Constraint) {
	rests := !stay.Bounded()
	for p, process := range t.Processes {
		rests = rests && (process.Watches || t.Location(state, p).Rests)
	}
	if rests {
		return [][]dbm.Constraint{nil}
	}
	for step := range stepper.Steps(state) {
		if step.Err != nil || !t.Processes[step.Shares[0].Process].Watches {
			ways = append(ways, slices.Clone(step.Enabling()))
		}
	}
	return ways
}

// stuck returns the valuations of a zone from which no step is possible, now or after a delay.
func (t *Timed) stuck(stepper *timed.Stepper, state timed.State, stay timed.Stay, z dbm.Zone) []dbm.Zone {
	left := []dbm.Zone{z}
	for _, way := range t.enablingGuards(stepper, state, stay) {
		// The zone has all that waiting leads to.
		free := z.Clone()
		if !free.Constrain(way...) {
			continue
		}
		if !stay.Urgent {
			free.Past()
		}
		var rest []dbm.Zone
		for _, piece := range left {
			rest = piece.Minus(free, rest)
		}
		left = rest
	}
	return left
}

func (t *Timed) describeState(state timed.State) string {
	var names []string
	for p, process := range t.Processes {
		if process.Watches {
			continue
		}
		name := t.Location(state, p).Name
		if t.unfolded != nil { // whose locations are numbered, where one state has several
			name = cmp.Or(t.unfolded.parts[p].locals[state[p]].active, name)
		}
		names = append(names, process.Name+" in "+name)
	}
	return strings.Join(names, "; ")
}
