// Package standin, which is not for users, joins a test double to the model that it runs. It imports
// nothing, so that a test whose schedules are explored links the model checker only if it has a model.
package standin

// A Model is a chart or a system. A program that never calls its method does not link what that needs.
type Model interface {
	// StandIn compiles the model, and starts it.
	StandIn(Choose) (Run, error)
}

// Choose is asked by a run for each choice, with the call that makes it, and the number of ways.
// An error from that ends the run.
type Choose func(what string, n int) (int, error)

// A Run is one path through a model.
type Run interface {
	// Take takes an event whose first arguments are these, and chooses the others. The error
	// says why the model refuses it. No step follows an error.
	Take(event string, args []string) (Step, error)
	// End returns an error if the model has states to rest in, and is in none.
	End() error
}

// A Step is an event that a model has taken, and the state after it.
type Step struct {
	Label   string
	Args    []string
	Choices []int // those of the actions
	Active  []string
	Data    map[string]string
}
