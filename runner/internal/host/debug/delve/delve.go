// Package delve runs programs under the Delve debugger: to see their method calls, and to
// stop in a step of a counterexample. Only the command links it.
package delve

// A Subject is a program, and the type in it that is to be watched.
type Subject struct {
	Program []string // the command line, unless there is a Pid
	Pid     int
	Type    string
	// Instance is the receiver's field that tells objects apart. Without it, their addresses do.
	Instance string
	// Ready is called when the breakpoints are set.
	Ready func()
}

// A Replay is a model's driver or a test binary that takes the steps of a trace, and the place to stop it.
type Replay struct {
	Program []string // the command line
	Dir     string   // in which it runs, if not here
	// Library is what the paths of the standard library contain, if the program is a test binary. That stops at its failure.
	Library string
	Step    int
	// Place is the file and line at which the step fails. Without it, the program stops where
	// the step first runs the user's code.
	Place  string
	Panics bool // the failure is a panic
	// Listen is the loopback address for an editor. Without it, the user gets Delve's prompt.
	Listen string
	// Stopped is told where the program is, before the user takes over.
	Stopped func(where string)
}
