// Package svl reads and runs scripts in a subset of SVL, the language in which CADP's users
// say how to compose, minimise and check a system.
//
// [Parse] gives a script and the models that it needs. [Script.Run] has its caller load
// those, so the package itself touches no file.
//
// Two of SVL's words need care. Its "reduction" is minimisation modulo an equivalence. Its
// "abstraction" is semi-composition: the body keeps only the steps that an interface, which
// stands for its environment, allows. Each step that is cut becomes a fail transition, and if
// the whole system can take one, the interface was wrong.
package svl

import (
	"github.com/proviso-go/proviso/assumptions/compositional"
	"github.com/proviso-go/proviso/vm/lts"
)

// A Script is a list of statements.
type Script struct {
	// Inputs are the models that the script uses and does not make, each once.
	Inputs []*Input
	// Outputs are the files that it assigns, each once.
	Outputs []Output

	statements []*statement
	operands   []*operand // those that name an input
}

// An Input is a file, a process in one, or a function in a Go package's folder.
type Input struct {
	Place      string // of its first use
	Path, Name string
	Args       []string
}

// An Output is a file that a script assigns.
type Output struct {
	Place string // of its first assignment
	Path  string
}

// A task is what a statement does.
type task int

const (
	assign task = iota
	findDeadlock
	findLivelock
	compare
)

type statement struct {
	place, title string
	task         task
	file         string // the path that gets the graph or the counterexample, if any
	subject      behaviour

	// A comparison has these.
	other    behaviour
	by       lts.Equivalence
	relation string // ==, <= or >=

	// An assignment has these, for the statements that read its file.
	coarse *reduction // see [coarseIn]
	alone  []string   // see [aloneIn]
}

// A behaviour is an expression. The pointers to the types below implement it.
type behaviour interface {
	evaluate(e evaluation) (*value, error)
}

// An operand is an input, or the file of an earlier statement.
type operand struct {
	place   string
	text    string // as it was written, without quotes
	name    string // of the process, or else the text
	input   *Input
	stored  *statement
	actuals []actual
}

// An actual is a gate that is given for a formal one, which is named or else empty.
type actual struct{ formal, gate word }

// A word is a name or a quoted string.
type word struct {
	text, place string
	quoted      bool
}

type generation struct{ body behaviour }

// A reduction minimises its body.
type reduction struct {
	place, title string
	strategy     compositional.Strategy
	by           lts.Equivalence
	body         behaviour
}

// A relabelling hides or renames.
type relabelling struct {
	rules  []*rule
	hides  bool
	allBut bool
	body   behaviour
}

// A composition is a par, or a binary operator.
type composition struct {
	place    string
	all      bool
	gates    []word
	branches []*branch
}

type branch struct {
	gates   []word
	body    behaviour
	refined bool // it needs the values of other branches
}

// An abstraction restricts its body by an interface that the script gives.
type abstraction struct {
	place  string
	user   bool
	iface  behaviour
	sync   []*rule // nil if there is no list
	byGate bool
	body   behaviour
}

// A refinement is a "refined abstraction". Its interface is computed from the neighbours that it
// names, which are other branches of the nearest composition.
type refinement struct {
	place      string
	names      []word
	neighbours []int
	body       behaviour
}

// bodyOf returns what a prefix operator is applied to, and nil for any other behaviour.
func bodyOf(b behaviour) behaviour {
	switch b := b.(type) {
	case *generation:
		return b.body
	case *reduction:
		return b.body
	case *relabelling:
		return b.body
	case *abstraction:
		return b.body
	case *refinement:
		return b.body
	}
	return nil
}

// nameOf returns the name of the operand under the prefix operators, if there is just one.
func nameOf(b behaviour) string {
	for ; b != nil; b = bodyOf(b) {
		if o, ok := b.(*operand); ok {
			return o.name
		}
	}
	return ""
}

func (r *reduction) keepsDeadlocks() bool { return r.by == lts.Strong || r.by == lts.DivBranching }

// coarseIn returns a minimisation in a behaviour whose equivalence may have lost or made a deadlock
// or a livelock. One in an interface cannot, since the fail transitions check what that cuts.
func coarseIn(b behaviour) *reduction {
	switch b := b.(type) {
	case *operand:
		if b.stored != nil {
			return b.stored.coarse
		}
		return nil
	case *composition:
		for _, branch := range b.branches {
			if r := coarseIn(branch.body); r != nil {
				return r
			}
		}
		return nil
	case *reduction:
		if !b.keepsDeadlocks() {
			return b
		}
	}
	return coarseIn(bodyOf(b))
}

// aloneIn returns the places of the abstractions, other than user ones, that no composition
// surrounds. Their fail transitions have no environment to be checked against.
func aloneIn(b behaviour) (places []string) {
	for ; b != nil; b = bodyOf(b) {
		if a, ok := b.(*abstraction); ok && !a.user {
			places = append(places, a.place)
		} else if o, ok := b.(*operand); ok && o.stored != nil {
			places = append(places, o.stored.alone...)
		}
	}
	return places
}
