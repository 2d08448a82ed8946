// Package ltl has formulas of linear temporal logic, and their automata. It is not for users.
//
// A run is an endless sequence of positions. Each is a step, with the state after it. At a hidden
// step no event is true, and a run that ends goes on with such positions for ever.
package ltl

import (
	"slices"
	"strings"
)

// A Property is a formula, and the runs that must satisfy it.
type Property struct {
	Name    string // for messages; if it is empty, they show the formula
	Place   string // file:line, if known
	Formula *Formula
	Fairness
	// Initial gives a run one more position before its first step, for the initial state.
	Initial bool
}

// Title returns the name, or else the formula.
func (p *Property) Title() string {
	if p.Name != "" {
		return p.Name
	}
	return p.Formula.String()
}

// Fairness says which runs count. A label is enabled where the whole system can take it.
type Fairness struct {
	Weak   []string // each of these labels, if it stays enabled, happens again and again
	Strong []string // each of these, if it is enabled again and again, happens again and again
	// As lets labels count as one of those, which then stands for them all.
	As map[string]string
	// Possible counts a label as enabled also where a listener holds it back.
	Possible bool
	// Choice counts only violations whose probability is above 0 when each choice is random.
	Choice bool
}

// An Op is the operator at the top of a formula.
type Op uint8

// The operators.
const (
	OpTrue Op = iota
	OpFalse
	OpAtom
	OpNot
	OpNext
	OpAlways
	OpEventually
	OpAnd
	OpOr
	OpImplies
	OpIff
	OpUntil
	OpWeakUntil
)

// A Formula is immutable, and may share its operands with others.
type Formula struct {
	Op          Op
	Atom        *Atom    // of OpAtom
	Left, Right *Formula // an operator with one operand has only Left
}

// A Kind is a kind of atom.
type Kind uint8

// The kinds of atom.
const (
	EventAtom Kind = iota
	FluentAtom
	PropositionAtom
	StateAtom
)

// An Atom is true or false at each position. Labels match exactly.
type Atom struct {
	Kind      Kind
	Name      string   // a set of events needs none
	Labels    []string // the events of a set, or those that make a fluent true
	Ends      []string // those that make a fluent false
	Initially bool     // a fluent's value before any of them
}

// Event is true at a step that has one of the labels.
func Event(labels ...string) *Formula { return Of(&Atom{Kind: EventAtom, Labels: labels}) }

// Fluent is true from a step in starts, inclusive, up to one in ends, exclusive.
func Fluent(name string, starts, ends []string, initially bool) *Formula {
	return Of(&Atom{Kind: FluentAtom, Name: name, Labels: starts, Ends: ends, Initially: initially})
}

// Proposition is true where the network's condition of that name holds, or else the proposition
// that one of its labellings has.
func Proposition(name string) *Formula { return Of(&Atom{Kind: PropositionAtom, Name: name}) }

// State is true where a control state is active, or one inside it. It is named as a run names
// its active states: by its path, after the component's name if there are several.
func State(name string) *Formula { return Of(&Atom{Kind: StateAtom, Name: name}) }

// Of returns the formula that is just an atom.
func Of(a *Atom) *Formula { return &Formula{Op: OpAtom, Atom: a} }

// Constant is true everywhere, or nowhere.
func Constant(value bool) *Formula {
	if value {
		return &Formula{Op: OpTrue}
	}
	return &Formula{Op: OpFalse}
}

// Not is !f.
func Not(f *Formula) *Formula { return &Formula{Op: OpNot, Left: f} }

// Next is X f.
func Next(f *Formula) *Formula { return &Formula{Op: OpNext, Left: f} }

// Always is []f.
func Always(f *Formula) *Formula { return &Formula{Op: OpAlways, Left: f} }

// Eventually is <>f.
func Eventually(f *Formula) *Formula { return &Formula{Op: OpEventually, Left: f} }

// And is true if all the formulas are.
func And(fs ...*Formula) *Formula { return join(OpAnd, fs) }

// Or is true if one of the formulas is.
func Or(fs ...*Formula) *Formula { return join(OpOr, fs) }

func join(op Op, fs []*Formula) *Formula {
	if len(fs) == 0 {
		return Constant(op == OpAnd)
	}
	joined := fs[0]
	for _, f := range fs[1:] {
		joined = &Formula{Op: op, Left: joined, Right: f}
	}
	return joined
}

// Implies is f -> g.
func Implies(f, g *Formula) *Formula { return &Formula{Op: OpImplies, Left: f, Right: g} }

// Iff is f <-> g.
func Iff(f, g *Formula) *Formula { return &Formula{Op: OpIff, Left: f, Right: g} }

// Until is f U g: g comes, and f holds before it.
func Until(f, g *Formula) *Formula { return &Formula{Op: OpUntil, Left: f, Right: g} }

// WeakUntil is f W g, in which g need not come.
func WeakUntil(f, g *Formula) *Formula { return &Formula{Op: OpWeakUntil, Left: f, Right: g} }

// walk visits each subformula once, from left to right.
func (f *Formula) walk(visit func(*Formula)) {
	seen := map[*Formula]bool{nil: true}
	var walk func(*Formula)
	walk = func(f *Formula) {
		if !seen[f] {
			seen[f] = true
			visit(f)
			walk(f.Left)
			walk(f.Right)
		}
	}
	walk(f)
}

// Atoms lists the atoms from left to right. Equal ones may recur.
func (f *Formula) Atoms() (atoms []*Atom) {
	f.walk(func(g *Formula) {
		if g.Op == OpAtom {
			atoms = append(atoms, g.Atom)
		}
	})
	return atoms
}

// Labels returns the sorted labels that the events and fluents name.
func (f *Formula) Labels() []string {
	var labels []string
	for _, a := range f.Atoms() {
		labels = append(append(labels, a.Labels...), a.Ends...)
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}

// HasNext reports whether the formula uses X, and so may count steps that change nothing.
func (f *Formula) HasNext() (has bool) {
	f.walk(func(g *Formula) { has = has || g.Op == OpNext })
	return has
}

var symbols = [...]string{
	OpTrue: "rigid(1)", OpFalse: "rigid(0)", OpNot: "!", OpNext: "X ", OpAlways: "[]", OpEventually: "<>",
	OpAnd: " && ", OpOr: " || ", OpImplies: " -> ", OpIff: " <-> ", OpUntil: " U ", OpWeakUntil: " W ",
}

// String writes the formula in FSP's syntax, with each binary operator in parentheses.
func (f *Formula) String() string {
	switch {
	case f.Op == OpAtom:
		return f.Atom.String()
	case f.Left == nil:
		return symbols[f.Op]
	case f.Right == nil:
		return symbols[f.Op] + f.Left.String()
	}
	left := f.Left.String()
	if f.Left.Op == f.Op && (f.Op == OpAnd || f.Op == OpOr) {
		left = left[1 : len(left)-1]
	}
	return "(" + left + symbols[f.Op] + f.Right.String() + ")"
}

func (a *Atom) String() string {
	switch {
	case a.Name != "":
		return a.Name
	case len(a.Labels) == 1:
		return a.Labels[0]
	}
	return "{" + strings.Join(a.Labels, ", ") + "}"
}
