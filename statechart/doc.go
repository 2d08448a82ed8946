// Package statechart describes a system as statecharts that Proviso can check.
//
// A model is a function that builds a fresh [Chart] or [System] on each call:
//
//	func Door() *statechart.Chart {
//		var locked bool
//		c := statechart.New("door").Data(&locked)
//		shut, open := c.State("shut"), c.State("open")
//		shut.On("lock").Do(func(*statechart.Step) { locked = true })
//		shut.On("open").Goto(open).Do(func(s *statechart.Step) { s.Assert(!locked, "opened while locked") })
//		open.On("shut").Goto(shut)
//		return c
//	}
//
// In that function's folder, the command
//
//	proviso check .:Door
//
// tries the events in every order, and reports a shortest trace that fails the
// assertion: lock, open.
//
// # States and steps
//
// A chart is a tree of states. A [State] has either children, of which one is active
// at a time, or regions, which are all active together. A [Transition] takes an event
// in a state, and may have a guard, an action and a target.
//
// A step is one event, run to completion in the order of W3C SCXML: exits, the
// transitions' actions, entries, then completion transitions and the events that the
// chart has sent itself. The innermost enabled transition wins. If one state has two
// enabled transitions for the event, that is a violation, called an ambiguity.
//
// # Data
//
// Guards and actions are ordinary closures. The search saves and restores their
// variables as it backtracks, so each variable that changes must be given to
// [Chart.Data]. They must also be deterministic: in place of a random number, call
// [Step.Choose], whose every result is explored.
//
// # Composition
//
// [Compose] runs charts side by side. They share no data, and synchronise on events:
// an event happens when every chart that has it in its alphabet can take it. A chart's
// alphabet is the events that its transitions name, and those given to [Chart.Alphabet].
//
// An event may have arguments; see [Transition.Param]. An event together with its
// arguments is a label, such as put(1), and charts synchronise on the whole label.
// [Hide], [Rename], [Prefix] and [Par] change which events synchronise.
//
// # Messages
//
// Charts can also communicate as the nodes of a distributed system do: [Step.Post] puts a
// message in flight, and [State.OnMessage] takes one. [System.Over] says what the network may do
// to messages, and [System.Crashes] lets charts crash. [System.Constraint] bounds the search, and
// [System.Symmetric] shrinks it.
//
// # What is checked
//
// A search reports
//
//   - a failed assertion: [Step.Assert] and [Transition.Fail];
//   - a broken invariant: [Chart.Invariant] and [System.Invariant];
//   - an event that a safety property refuses: [System.Require];
//   - a deadlock, unless [Chart.Final] or [State.MayRest] says that the end is meant;
//   - a condition that is never true: [System.Sometimes];
//   - an ambiguity, a panic, or a step that goes round in a cycle;
//   - a run that violates a formula: [Chart.Satisfy] and [Chart.LeadsTo], under [Chart.Fair].
//
// [Chart.Clock] and [State.After] add real time. [ParseSCXML] reads a chart from a
// document, and [Object] makes one of a real Go value.
//
// # Mistakes
//
// The calls that build a model return no errors, so that they can be chained. They
// record each mistake, such as a duplicate state, with the caller's file and line, and
// [Compile] reports them all. Changing a chart after it is compiled panics.
//
// All of the package is for users, except [InterpretedStack] and the fields of
// [Options] other than ListAssertions, which serve the command.
package statechart
