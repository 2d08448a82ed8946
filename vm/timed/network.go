// Package timed is the one form of a model with clocks: a network of timed automata over
// bounded integers, with the meaning that TChecker gives it. Package vm searches it.
//
// [Network], its Processes and their Locations are for users. The rest is not.
package timed

import (
	"fmt"
	"slices"
)

// A Network is processes that share clocks and integers, and step together as its Syncs say.
type Network struct {
	Name string
	// The elements of the variables are numbered in this order: clocks from 1, integers from 0.
	Clocks, Integers []*Variable
	Events           []string
	Processes        []*Process
	// Syncs are all the ways to step. A process that steps alone has one for itself.
	Syncs []Sync
	// Forbidden are labels that no state may have all together.
	Forbidden []string
	// Check, if not nil, returns what is wrong with a state whose locations have no Fault.
	Check func(State) error
}

// A Variable is an array of clocks or integers. One of Size 1 needs no index.
type Variable struct {
	Name              string
	Kind              Kind
	First, Size       int // its elements' numbers
	Min, Max, Initial int
}

// A Kind is what a variable holds.
type Kind uint8

// The kinds.
const (
	Integer Kind = iota
	Clock
	Local // an integer that lasts for the statements of one edge
)

// Element names one of the variable's elements, by its index.
func (v *Variable) Element(i int) string {
	if v.Size == 1 {
		return v.Name
	}
	return fmt.Sprintf("%s[%d]", v.Name, i)
}

// Elements names all the elements of some variables.
func Elements(variables []*Variable) (names []string) {
	for _, v := range variables {
		for i := range v.Size {
			names = append(names, v.Element(i))
		}
	}
	return names
}

// A Process is one timed automaton.
type Process struct {
	Name      string
	Locations []*Location
	// Watches marks a property or a monitor. A step whose first party it is does not keep the
	// others from deadlock.
	Watches bool
	// Unfold gives a Pending location its edges, and adds the locations that they lead to.
	// Largest then has the greatest constant with which any of them compares each clock.
	Unfold  func(location int) error
	Largest map[int]int
}

// A Location is a control state of a process.
type Location struct {
	Name      string
	Note      string // for people
	Place     string
	Labels    []string
	Invariant Condition
	Edges     []*Edge
	Initial   bool
	Urgent    bool // no time passes here
	Committed bool // nor does a step happen unless a committed process takes part
	Rests     bool // waiting here forever is no deadlock
	Pending   bool
	// Fault, if not nil, is what is wrong with being here.
	Fault error
}

// An Edge leads from the location that lists it.
type Edge struct {
	Event, To int
	Guard     Condition
	Do        []Statement
	Locals    int // how many local integers the statements have
	Place     string
}

// A Sync lets its parties step together. Their statements run in their order.
type Sync struct {
	Label   string
	Parties []Party
}

// A Party is a process and its event. A Weak one takes part if its location has an edge with
// that event, and is otherwise left out. Such edges have no guards.
type Party struct {
	Process, Event int
	Weak           bool
}

// A State is the location of each process, and then the value of each integer.
type State []int32

// ClockCount returns the number of clocks.
func (n *Network) ClockCount() int { return count(n.Clocks) }

func count(variables []*Variable) (elements int) {
	for _, v := range variables {
		elements += v.Size
	}
	return elements
}

// InitialValues returns the integers as they start.
func (n *Network) InitialValues() []int32 {
	var values []int32
	for _, v := range n.Integers {
		values = append(values, slices.Repeat([]int32{int32(v.Initial)}, v.Size)...)
	}
	return values
}

// Location returns where a process is in a state.
func (n *Network) Location(s State, process int) *Location {
	return n.Processes[process].Locations[s[process]]
}

// Forbids reports whether there are Forbidden labels, and a state has them all.
func (n *Network) Forbids(s State) bool {
next:
	for _, label := range n.Forbidden {
		for p := range n.Processes {
			if slices.Contains(n.Location(s, p).Labels, label) {
				continue next
			}
		}
		return false
	}
	return len(n.Forbidden) > 0
}

// With returns the network with another process in the place of one.
func (n *Network) With(place int, p *Process) *Network {
	changed := *n
	changed.Processes = slices.Clone(n.Processes)
	changed.Processes[place] = p
	return &changed
}

// Uses returns the variables that a process mentions, and for each whether it assigns to it.
func (p *Process) Uses() map[*Variable]bool {
	uses := map[*Variable]bool{}
	var read func(exprs ...*Expr)
	read = func(exprs ...*Expr) {
		for _, e := range exprs {
			if e == nil {
				continue
			}
			if _, known := uses[e.Variable]; e.Op == Element && e.Variable.Kind != Local && !known {
				uses[e.Variable] = false
			}
			read(e.X, e.Y, e.Z)
		}
	}
	for _, l := range p.Locations {
		read(l.Invariant...)
		for _, e := range l.Edges {
			read(e.Guard...)
			Walk(e.Do, func(s *Statement) {
				read(s.Target, s.From, s.Value)
				if s.Op == Assign && s.Target.Variable.Kind != Local {
					uses[s.Target.Variable] = true
				}
			})
		}
	}
	return uses
}
