package vm

import (
	"fmt"
	"reflect"
)

// A Predicate is one of a network's Conditions, under the name that the user has given it.
type Predicate struct{ Name, Place, Condition string }

// A Symmetry claims that some components are interchangeable. A search checks each use that it
// makes of the claim.
type Symmetry struct {
	// Groups are disjoint sets of components. The members of one can load each other's states, and
	// have the same kinds of message.
	Groups [][]int
	Places []string // by group
	// Names has what data, messages and labels call each component, and Type is the type of string
	// that data and messages do it with.
	Names []string
	Type  reflect.Type
	// Unusable, unless it is empty, says why a search must do without.
	Unusable string
}

// capacityName returns what a verdict calls the constraint of [Mail.Capacity].
func (m *Mail) capacityName() string { return fmt.Sprintf("a capacity of %d", m.Capacity) }

func (p Predicate) constraintName() string { return fmt.Sprintf("the constraint %q", p.Name) }

// WholeOnly names something in the network that only a search of all its parts together can
// deal with, or returns "".
func (n *Network) WholeOnly() string {
	switch {
	case n.Mail != nil:
		return "messages or crashes"
	case n.Constraints != nil:
		return "a Constraint"
	case n.Sometimes != nil:
		return "a Sometimes"
	}
	return ""
}
