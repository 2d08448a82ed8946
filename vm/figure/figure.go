// Package figure, which is not for users, describes how a component looks, so that it can be drawn.
package figure

import "github.com/proviso-go/proviso/vm"

// A Figure is nested states, and the arrows between them.
type Figure struct {
	Name string
	// States come after those that hold them.
	States []State
	Arrows []Arrow
}

// A State is a node of a figure, or a frame around others.
type State struct {
	Name    string // as a [vm.Effect] has it
	Text    string
	Within  int // the index of the state that holds it, or [vm.None]
	Form    Form
	Initial bool // it is entered with the state that holds it
	Notes   []string
}

// A Form is a kind of state.
type Form int

// The forms.
const (
	Plain Form = iota
	Region
	Final
	History
	Error
)

// An Arrow joins two states by their indexes. One that leaves no state has To [vm.None].
type Arrow struct {
	From, To int
	Text     string
	Name     string // as a [vm.Item] has it, if one does
	// Starts says that it is the way into From, or into the figure if that is [vm.None].
	Starts bool
}

// Of returns the figure of a component. One that has no method
//
//	Figure(most int) Figure
//
// has a figure without states, and so has one that has more than most.
func Of(c vm.Component, most int) Figure {
	if drawable, ok := c.(interface{ Figure(most int) Figure }); ok {
		return drawable.Figure(most)
	}
	return Figure{Name: c.Name()}
}
