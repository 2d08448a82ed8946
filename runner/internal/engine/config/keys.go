package config

import (
	"math"
	"regexp"
	"strings"
	"sync"
)

//go:generate go test -run TestListing -update

// A key is a row of the table. An N before a dot in its name stands for any number from 1.
type key struct {
	name    string
	kind    kind
	initial string // the default, as its kind would normalise it
	comment string
}

// sections is the one table of keys. After a change, run go generate to rewrite jpf.properties.
var sections = []struct {
	title string
	keys  []key
}{
	{"The job", []key{
		{"target", scoping(model), "", "The model: DIR:Func, a Go function that returns a chart or a system; FILE.lts:PROCESS; FILE.aut; FILE.scxml; or FILE.tck."},
		{"target.args", scoping(list), "", "The arguments of that function or process, separated by commas."},
		{"target.hide", scoping(list), "", "Events to make hidden steps."},
		{"partN.target", scoping(model), "", "A further model to run in parallel with the target: FSP, .aut, or for verify and upgrade a Go function with events. Number more of them 2, 3 and so on."},
		{"includeN.file", scoping(inputFile), "", "An FSP file whose definitions the FSP models may use. Number further ones 2, 3 and so on."},
		{"shell", scoping(shell), "check", "The job to run when the command names none: any verb that proviso --help lists."},
		{"listener", demanding(listeners), "", "Listeners to add: ChoiceTracker, Safety, Conformance, AssertionFilter, Coverage, PathConstraint, or the name of your own."},
	}},
	{"The search", []key{
		{"search.class", strategy, "bfs", "The order of the search: bfs, which finds shortest traces, or dfs."},
		{"search.workers", count(4096), "0", "How many workers search at once. 0 uses all cores."},
		{"search.multiple_errors", boolean, "false", "Go on after the first violation."},
		{"search.deadlock", demanding(boolean), "true", "Report deadlocks, and with clocks also states from which time cannot pass without bound. A .tck file is checked for them only if this is set. For upgrade it is one that only the new system has, and verify looks only if this is set."},
		{"search.livelock", demanding(boolean), "false", "Report a cycle of hidden steps."},
		{"search.progress", demanding(boolean), "", "Report states that cannot be left, and in which events cease: FSP's progress properties, or else any event. Empty means true if the model declares such properties."},
		{"search.formulas", demanding(boolean), "true", "Count the temporal formulas that an FSP model declares. They cannot be checked, and so make the verdict incomplete."},
		{"progress.events", demanding(list), "", "Check that one of these events can always happen again."},
		{"search.reduction", boolean, "false", "Leave out orders of independent steps. A trace may then be longer than the shortest."},
		{"search.max_states", limit, "0", "Stop, as incomplete, after this many states. 0 is no limit."},
		{"search.depth_limit", limit, "0", "Follow no path for more than this many steps. 0 is no limit."},
		{"search.max_time", duration, "0s", "Stop, as incomplete, after this long: 90, 90s or 1m30s. 0 is no limit. If it is not set, a job on plain Go functions (prove) stops after a minute."},
		{"search.max_memory", size, "0", "Stop, as incomplete, before using this much: 512M or 2GiB. 0 is what the machine or its cgroup has free."},
	}},
	{"Reducing and comparing", []key{
		{"equivalence", scoping(oneOf("strong", "branching", "divbranching", "weak", "trace", "weaktrace")), "strong", "What reduce keeps, and compare asks for: strong, branching, divbranching, weak, trace or weaktrace."},
		{"output", outputFile, "", "Write the graph of export or reduce to this file: .aut, or FSP as .lts or .fsp. For generate and adapter it is a Go file, and for draw .svg, .dot or .mmd."},
		{"compose.strategy", oneOf("whole", "leaf", "node", "smart"), "whole", "Which parts check, reduce and compare minimise before they compose them: whole (none), leaf, node or smart."},
		{"compare.target", scoping(model), "", "The second model of compare."},
		{"compare.args", scoping(list), "", "Its arguments."},
		{"compare.hide", scoping(list), "", "Its events to hide."},
		{"compare.inclusion", scoping(boolean), "false", "Ask only whether each trace of the first model is one of the second. The equivalence is then weaktrace, unless it is set to trace."},
	}},
	{"Verifying part by part", []key{
		{"verify.strategy", oneOf("auto", "monolithic", "lstar", "weakest", "agar", "symmetric", "separating", "reduce"), "auto", "How verify and upgrade prove a system: auto, monolithic, lstar, weakest, agar, symmetric, separating or reduce."},
		{"verify.proof", outputFile, "", "The folder in which verify stores its proof, and from which upgrade and recheck read it."},
		{"upgrade.old", scoping(model), "", "The model before an upgrade. The target is the one after it."},
		{"upgrade.args", scoping(list), "", "Its arguments, if they are not those of the target."},
	}},
	{"Proving Go functions", []key{
		{"prove.outputFile", outputFile, "", "Write the counterexample of prove to this file, as a test of the function's package."},
		{"prove.max_rounds", limit, "100", "Stop, as incomplete, after refining this often. 0 is no limit."},
		{"prove.solver_timeout", duration, "10s", "Stop, as incomplete, if Z3 needs longer than this for one query. 0 is no limit."},
	}},
	{"Scripts and coverage", []key{
		{"sc.script", scoping(inputFile), "", "A guidance script, which says what events the environment sends."},
		{"sc.constraint", scoping(inputFile), "", "Path constraints, which say in what order it may send them."},
		{"sc.events", scoping(list), "", "The events to send, in place of a script."},
		{"sc.internal", scoping(list), "", "Events of an SCXML chart that only the chart itself raises."},
		{"sc.never", demanding(list), "", "States that it is a violation to enter."},
		{"sc.always", demanding(list), "", "States that every path must have entered when it ends."},
		{"sc.required", demanding(list), "", "Prefixes of states that the search must all enter."},
		{"sc.forbidden", demanding(list), "", "Prefixes of states that it must not enter."},
		{"sc.no_unhandled", demanding(boolean), "false", "Report a scripted event that no active state takes."},
		{"sc.no_active", demanding(boolean), "false", "Report a path that ends before every chart has reached a final state."},
		{"sc.max_steps", limit, "0", "End each path after this many steps. A search that this cuts short is incomplete. 0 is no limit."},
		{"sc.sim_mode", oneOf("auto", "interactive", "random"), "auto", "Who picks the steps of a simulation: interactive, random, or auto, which asks at a terminal."},
		{"sc.seed", count(math.MaxInt), "0", "The seed of a random simulation. Setting it asks for one."},
	}},
	{"Saved traces", []key{
		{"trace.outputFile", outputFile, "", "Save the first violation in this file."},
		{"trace.file", scoping(inputFile), "", "The saved violation that replay or debug takes."},
		{"debug.step", count(math.MaxInt), "0", "The step of the trace in which debug stops, where 0 is the start. If this is not set, it stops in the step that fails."},
		{"debug.listen", word, "", "Serve an editor at this port or loopback address, in place of Delve's prompt."},
	}},
	{"Monitoring a program or a log", []key{
		{"monitor.type", scoping(word), "", "The type whose method calls are the events, such as main.File or archive/tar.Writer."},
		{"monitor.pid", scoping(count(math.MaxInt32)), "0", "A running process to attach to, in place of a program to start."},
		{"monitor.log", scoping(inputFile), "", "A file of JSON lines to check, in place of a program. A dash is standard input."},
		{"monitor.event", scoping(word), "msg", "The field of a log's lines that names the event."},
		{"monitor.instance", scoping(word), "", "The field that tells objects apart, in a log's lines or in the receiver. Without it a log is of one object, and receivers go by their address."},
	}},
	{"Running the model", []key{
		{"vm.backend", oneOf("auto", "native", "yaegi"), "auto", "How Go models run: native compiles them with the go tool, yaegi interprets them, and auto is native where that can work."},
		{"vm.trusted", scoping(list), "", "Packages that you vouch for: their calls keep no state and consult nothing that bears on the model. PATH/... includes those below."},
		{"vm.step_timeout", duration, "5s", "How long one step may run before it is reported as never returning. 0 is no limit."},
	}},
	{"Learning an interface", []key{
		{"assumption.alphabet", scoping(list), "", "The events of the interface, in output order. Empty means all events."},
		{"assumption.outputFile", outputFile, "", "Write the interface to this file, as FSP. A timed assumption is written as .tck."},
		{"assumption.method", oneOf("lstar", "direct"), "lstar", "How to find the interface: lstar, which learns it, or direct, which builds it from the state space."},
		{"assumption.perAssertion", boolean, "false", "Find a smallest set of events, and its rule, for each assertion."},
	}},
	{"Models with clocks", []key{
		{"labels", demanding(list), "", "Labels of a .tck file. A state that has them all is a violation."},
		{"assumption.component", scoping(word), "", "The chart or process for which learn makes a timed assumption."},
		{"assumption.modal", boolean, "false", "Make it from an abstraction of the environment, which is refined round by round."},
		{"assumption.rounds", limit, "0", "Stop refining after this many rounds, with a sound but larger assumption. 0 is no limit; any other number implies assumption.modal."},
		{"assumption.file", scoping(inputFile), "", "The timed assumption against which revalidate holds a changed component."},
	}},
	{"Real objects", []key{
		{"object.max_states", limit, "20000", "Learn by testing if the object has more states than this. 0 always tests."},
		{"object.extra_states", count(64), "3", "Test by the Wp-method for an interface with so many more states than the conjecture."},
		{"object.walks", count(math.MaxInt32), "500", "How many random walks test a conjecture."},
		{"object.walk_length", count(1 << 20), "200", "The most calls in one walk."},
		{"object.seed", count(math.MaxInt), "0", "The seed of the walks."},
		{"object.test_time", duration, "4s", "Stop testing a conjecture after this long, and report the bound that was reached. 0 is no limit, which is the default once a bound is set."},
		{"object.max_interface", limit, "64", "Stop, as incomplete, when a tested interface has more states than this. 0 is no limit."},
		{"object.trusted", scoping(boolean), "false", "Believe that the libraries which an object uses keep no state outside it."},
	}},
	{"Generating code", []key{
		{"generate.type", word, "", "The type that gets a wrapper or an adapter, such as archive/tar.Writer or ./store.File."},
		{"generate.package", word, "", "The package of the file. Empty means that of the files beside it."},
		{"generate.name", word, "", "What the names in the file begin with. Empty means the name of the type, or else of the interface."},
	}},
	{"Listeners", []key{
		{"assertionFilter.include", scoping(list), "", "Count failed assertions only during these events. Empty means during all."},
		{"safetyListenerN.assumption", scoping(inputFile), "", "An FSP automaton that holds back the events it refuses. Number further ones 2, 3 and so on."},
		{"safetyListenerN.property", demanding(inputFile), "", "An FSP automaton that reports the events it refuses. Number further ones 2, 3 and so on."},
		{"choice.format", oneOf("CG", "CHOICE"), "CG", "What ChoiceTracker shows: CG, every alternative, or CHOICE, only the one taken."},
		{"choice.show_location", boolean, "true", "Show the source line of each choice."},
		{"choice.exclude", list, "", "Hide the choices that start with one of these prefixes."},
		{"choice.trace", outputFile, "", "Write the choices to this file, not to the report."},
	}},
	{"Pictures", []key{
		{"draw.view", oneOf("auto", "charts", "network", "states", "interface"), "auto", "What draw shows: charts, the network, the reachable states, or the interface. auto is the interface if assumption.alphabet is set, and else charts and network."},
		{"draw.parts", list, "", "The components to draw. Empty means all."},
		{"draw.all_states", boolean, "false", "Also show the state of an interface that allows everything."},
	}},
	{"The report", []key{
		{"report.html.file", webPage, "", "Also write the report to this file, as one page with pictures."},
		{"report.console.file", outputFile, "", "Write the report to this file, not to standard output."},
		{"report.console.property_violation", topics, "error,trace", "What to print for a violation, out of error, trace, snapshot, result and statistics."},
		{"report.console.finished", topics, "result,statistics", "What to print at the end, out of the same topics."},
	}},
	{"Logging", []key{
		{"log.level", level, "warn", "The least severe messages to log: debug, info, warn or error. JPF's level names work too."},
		{"log.severe", list, "", "Patterns of logger names to log at level error."},
		{"log.warning", list, "", "Patterns of logger names to log at level warn."},
		{"log.info", list, "", "Patterns of logger names to log at level info."},
		{"log.config", list, "", "Patterns of logger names to log at level debug."},
		{"log.fine", list, "", "The same as log.config."},
		{"log.finer", list, "", "The same as log.config."},
		{"log.finest", list, "", "The same as log.config."},
		{"log.output", stream, "err", "Where the log goes: err, out, or a file."},
	}},
}

// index matches the number in a name such as safetyListener2.property.
var index = regexp.MustCompile(`([1-9][0-9]{0,8})\.`)

// numbered returns the key's name with the number that another name has, or else with 1.
func (k key) numbered(like string) string {
	if !strings.Contains(k.name, "N.") {
		return k.name
	}
	n := "1"
	if m := index.FindStringSubmatch(like); m != nil {
		n = m[1]
	}
	return strings.Replace(k.name, "N.", n+".", 1)
}

// byName holds the rows of the table.
var byName = sync.OnceValue(func() map[string]key {
	rows := map[string]key{}
	for _, s := range sections {
		for _, k := range s.keys {
			rows[k.name] = k
		}
	}
	return rows
})

func find(name string) (key, bool) {
	k, ok := byName()[index.ReplaceAllString(name, "N.")]
	if !ok || k.numbered(name) != name {
		return key{}, false
	}
	return k, true
}

// names returns all keys, numbered like the given one.
func names(like string) []string {
	var all []string
	for _, s := range sections {
		for _, k := range s.keys {
			all = append(all, k.numbered(like))
		}
	}
	return all
}

// IsKey reports whether a setting of this name, in any dialect, bears on a job.
func IsKey(name string) bool {
	name = Canonical(name)
	_, ours := find(name)
	return ours || name == javaProperties
}

// IsPath reports whether the key's value names a file or a folder.
func IsPath(name string) bool {
	k, _ := find(Canonical(name))
	return k.kind.path
}

// IsDemand reports whether the key adds to what must hold, as a property does.
func IsDemand(name string) bool {
	k, _ := find(Canonical(name))
	return k.kind.role == demand
}

// IsScope reports whether the key says which model is checked, or which of its runs.
func IsScope(name string) bool {
	k, _ := find(Canonical(name))
	return k.kind.role == scope
}

// NeedsValue reports whether the key would take the "true" of a bare +key as mere text.
func NeedsValue(name string) bool {
	k, _ := find(Canonical(name))
	return k.kind.path || k.kind.list
}

// Listing returns the text of jpf.properties: every key with its comment and default.
func Listing() string {
	var b strings.Builder
	b.WriteString(`# Every key of Proviso, with its default. See docs/configuration.md for the syntax.
# Set a key in a .jpf file, in your project's jpf.properties, or as +key=value.
#
# Generated from runner/internal/engine/config/keys.go by go generate.
`)
	for _, s := range sections {
		b.WriteString("\n### " + s.title + "\n")
		for _, k := range s.keys {
			b.WriteString("\n# " + k.comment + "\n" + strings.TrimSpace(k.numbered("")+" = "+k.initial) + "\n")
		}
	}
	return b.String()
}
