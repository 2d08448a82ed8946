// Package flow turns a Go function into a control-flow automaton over machine integers, and
// runs the real function along a path of that automaton.
//
// Calls are inlined. A location is the start, the head of a loop or the moment after an event,
// and an edge is all the ways from one location to another. What the pointers point to is part
// of a location, so the variables are only booleans and integers.
package flow

import (
	"slices"

	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
)

// A Program is the automaton of a function.
type Program struct {
	Name string
	// Locations begins with the start, which has no variables and to which no edge leads.
	Locations []*Location
	Events    []string
	// Notes say where the program has behaviour that the function may lack.
	Notes []string
	// Loose says that it may have such behaviour, and so is only an over-approximation.
	Loose bool
	// Assumptions are the conditions under which it has all of the function's behaviour.
	Assumptions []string
	// Unwinds says that deferred calls may run after a panic, at which the program ends.
	Unwinds bool

	function  *Function
	params    []value
	callbacks []*callback
}

// A Location is a point of control. Given its variables and inputs, at most one edge can be
// taken. If none can, the function returns.
type Location struct {
	Name  string // such as "the loop at file:line"
	Vars  []*smt.Term
	Edges []*Edge
	// Inputs take new values, any at all, each time that the location is left.
	Inputs []*smt.Term
	// Usual holds if the inputs that no caller can choose have their likeliest values.
	Usual *smt.Term
	// Calls are those of function parameters whose results or changes are inputs, in their order.
	Calls []Call
}

// A Call is made on the way from a location, When a formula holds.
type Call struct {
	When     *smt.Term
	callback *callback
	results  record
	changes  []change
}

// An Edge is over the variables and inputs of From.
type Edge struct {
	From, To *Location // To is nil for a panic
	Guard    *smt.Term
	Next     []*smt.Term // for each variable of To
	Event    string      // the one with which it ends, if any
	Place    string      // of that event or the panic
	// Unfinished says that the function may have further events before this panic ends it: those
	// of deferred calls, or of f in a[i] + f().
	Unfinished bool
}

// Before returns what must hold before the edge for f to hold after it, guard aside.
func (e *Edge) Before(f *smt.Term) *smt.Term {
	if e.To == nil {
		return f
	}
	return smt.Bind(e.To.Vars, e.Next).Apply(f)
}

// A Step takes an edge so many Times, with the same inputs and calls. State has the values
// of the variables before the first.
type Step struct {
	Edge          *Edge
	State, Inputs []uint64
	Times         uint64
}

// Model returns the values of the variables and the inputs.
func (s Step) Model() smt.Model {
	return smt.Assign(s.Edge.From.Vars, s.State).With(s.Edge.From.Inputs, s.Inputs)
}

// Terms returns all that is computed on the ways from the location.
func (l *Location) Terms() []*smt.Term {
	terms := l.Conditions()
	for _, e := range l.Edges {
		terms = append(append(terms, e.Guard), e.Next...)
	}
	return terms
}

// Conditions returns when each call is made.
func (l *Location) Conditions() (terms []*smt.Term) {
	for _, c := range l.Calls {
		terms = append(terms, c.When)
	}
	return terms
}

// slice is program slicing: it drops the variables and inputs on which no guard and no call depends.
func (p *Program) slice() {
	needed := map[*Location]map[*smt.Term]bool{}
	for changed := true; changed; {
		changed = false
		for _, l := range slices.Backward(p.Locations) {
			terms := l.Conditions()
			for _, e := range l.Edges {
				terms = append(terms, e.Guard)
				for i, next := range e.Next {
					if needed[e.To][e.To.Vars[i]] {
						terms = append(terms, next)
					}
				}
			}
			if vars := smt.Vars(terms...); len(vars) > len(needed[l]) {
				needed[l], changed = map[*smt.Term]bool{}, true
				for _, v := range vars {
					needed[l][v] = true
				}
			}
		}
	}
	for _, l := range p.Locations {
		for _, e := range l.Edges {
			var kept []*smt.Term
			for i, next := range e.Next {
				if needed[e.To][e.To.Vars[i]] {
					kept = append(kept, next)
				}
			}
			e.Next = kept
		}
	}
	for _, l := range p.Locations {
		unneeded := func(v *smt.Term) bool { return !needed[l][v] }
		l.Vars = slices.DeleteFunc(l.Vars, unneeded)
		l.Inputs = slices.DeleteFunc(l.Inputs, unneeded)
		l.Usual = smt.And(slices.DeleteFunc(slices.Clone(smt.Conjuncts(l.Usual)), func(f *smt.Term) bool { return slices.ContainsFunc(smt.Vars(f), unneeded) })...)
	}
}
