package vm

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/vm/internal/tuning"
)

// This file tests what a network asks of each state: its invariants, its constraints, and what
// must sometimes hold. They read only the parts, so states that differ in their messages have one answer.

// An examiner makes those tests for an expander.
type examiner struct {
	e      *expander
	values []bool // of the constraints and then of Sometimes, in the latest test
	// notable has, for each of those, whether a constraint has been false, or else a condition true.
	notable  []bool
	overfull bool // some state has been
	test     func() error
	cuts     map[string]bool // by the local states, of those that keep the invariants; nil if none would recur
	text     []byte
}

func newExaminer(e *expander) *examiner {
	net := e.in.net
	n := len(net.Constraints) + len(net.Sometimes)
	x := &examiner{e: e, values: make([]bool, n), notable: make([]bool, n)}
	if net.Check != nil || n > 0 {
		x.test = e.in.examiner(x.values)
	}
	if e.office != nil || e.swaps != nil {
		x.cuts = map[string]bool{}
	}
	return x
}

// examiner returns a test of the network's invariants, which also finds the values of its
// constraints and then of Sometimes.
func (in *instance) examiner(values []bool) func() error {
	var conditions []Condition
	for _, p := range slices.Concat(in.net.Constraints, in.net.Sometimes) {
		conditions = append(conditions, in.net.Conditions[p.Condition])
	}
	return func() (err error) {
		if in.net.Check != nil {
			err = in.net.Check()
		}
		for i := 0; i < len(conditions) && err == nil; i++ {
			values[i], err = conditions[i].Holds()
		}
		return err
	}
}

// examine tests the unpacked state, and reports whether a constraint cuts it off.
func (x *examiner) examine() (cut bool, v *Violation, err error) {
	e := x.e
	if x.test != nil {
		known := false
		if x.cuts != nil {
			cut, known = x.cuts[string(x.name(e.codec.Slots))]
		}
		if !known {
			cut, v, err = x.examineAnew()
		}
	}
	if e.office != nil && e.codec.Slots[e.office.tally] == overfull {
		cut, x.overfull = true, true
	}
	return cut, v, err
}

// name spells the local states among some slots.
func (x *examiner) name(slots []uint64) []byte {
	x.text = x.text[:0]
	for _, id := range slots[:len(x.e.cached)] {
		x.text = binary.AppendUvarint(x.text, id)
	}
	return x.text
}

func (x *examiner) examineAnew() (cut bool, v *Violation, err error) {
	e := x.e
	if len(x.cuts) > tuning.CacheWords/4 {
		clear(x.cuts)
	}
	if v, err = e.testAt(x.test, e.cached, e.codec.Slots); err != nil {
		return false, nil, err
	}
	cut = v == nil && x.note()
	remember := func(slots []uint64) {
		if x.cuts != nil && v == nil {
			x.cuts[string(x.name(slots))] = cut
		}
	}
	if e.symmetry != nil {
		return cut, v, e.symmetry.checkTests(v, remember)
	}
	remember(e.codec.Slots)
	return cut, v, nil
}

// note notes what is notable in the latest test, and reports whether a constraint is false.
func (x *examiner) note() (cut bool) {
	for i, holds := range x.values {
		if isConstraint := i < len(x.e.in.net.Constraints); holds != isConstraint {
			x.notable[i] = true
			cut = cut || isConstraint
		}
	}
	return cut
}

// noteScope adds to the result the constraints that have cut the search. If that is complete, it
// also adds what was to hold sometimes, and never has.
func (s *search) noteScope(complete bool) {
	net := s.first.net
	notable := func(i int) bool {
		return slices.ContainsFunc(s.workers, func(e *expander) bool { return e.examiner.notable[i] })
	}
	for i, p := range net.Constraints {
		if notable(i) {
			s.result.Bounds = append(s.result.Bounds, p.constraintName())
		}
	}
	if slices.ContainsFunc(s.workers, func(e *expander) bool { return e.examiner.overfull }) {
		s.result.Bounds = append(s.result.Bounds, net.Mail.capacityName())
	}
	if complete && s.result.States == 0 && s.result.Bounds != nil {
		s.result.Incomplete = "no step was taken, since the model starts beyond its bound"
		return
	}
	for i, p := range net.Sometimes {
		if !complete || notable(len(net.Constraints)+i) {
			continue
		}
		message := fmt.Sprintf("%q holds in no reachable state", p.Name)
		if s.result.Bounds != nil {
			message += " within " + strings.Join(s.result.Bounds, " and ")
		}
		s.result.Unmet = append(s.result.Unmet, &Violation{Kind: Coverage, Message: message, Place: p.Place, Site: p.Condition})
	}
}
