// Package vm explores every behaviour of a system.
//
// A front end describes a system as a [Network] of [Component] values. [Search]
// runs them, draws every value from every choice, backtracks by restoring their
// data, and stores each state once. A [Listener] follows the search, and may
// steer it. A [Run] takes one path through the same components, which is how a
// counterexample is confirmed before anybody sees it.
//
// For users are [Search], [NewRun], [Unfold] and [UnfoldTimed], with their [Options],
// [Result] and [Violation], and the interfaces that a [Listener] implements. The rest serves
// Proviso's own front ends and analyses, and may change.
//
// # Files
//
// The first word of a file's name is its group. Read the file of that name first.
//
//	seam      what front ends and listeners see: components, synchronisation vectors,
//	          labels, choices, clocks, mail, constraints, violations
//	run       calling the model's code: one path, instances, all outcomes of one step,
//	          and the repeats that detect hidden nondeterminism
//	search    breadth-first and depth-first search, random walks, and the replays that check their result
//	expand    the search's successor function, which is its hot path: cached parts, inboxes,
//	          a component that is alone, sleeping actions, tables, and partial-order reduction
//	temporal  a formula's automaton beside the model, the search for fair cycles, and lassos
//	symmetry  one state for each orbit of interchangeable components, and the check of that claim
//	unfold    the state space of each part by itself, for compositional analyses, and
//	          as a timed automaton
//	zones     the search of a model with clocks, with time-locks and exact delays
//	limit     the error of an incomplete verdict, the memory budget, and calls that hang
package vm
