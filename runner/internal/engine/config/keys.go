package config

import "math"

// This file declares the keys that several families of verbs read. Any other stands beside its verb or format.

// The job and its model.
var (
	Shell = Word{declare(shell, "shell", "check", "The job to run when the command names none: any verb that proviso --help lists.", []Option{Scope})}

	Target = NewModel("target", "The model: DIR:Func, a Go function that returns a chart or a system; FILE.lts:PROCESS; FILE.aut; FILE.scxml; or FILE.tck.", Scope, Builds, Shapes, Common)
	Args   = NewList("target.args", "The arguments of that function or process, separated by commas.", Scope, Builds, Shapes, Arguments)
	Hide   = NewList("target.hide", "Events to make hidden steps.", Scope, Builds, Shapes, Events)
	Part   = NewModel("partN.target", "A further model to run in parallel with the target: FSP, .aut, or for verify and upgrade a Go function with events. Number more of them 2, 3 and so on.", Scope, Builds, Shapes, Common, Listeners)

	Alphabet     = NewList("assumption.alphabet", "The events of the interface, in output order. Empty means all events.", Scope, NoClocks)
	Backend      = NewChoice("vm.backend", []string{"auto", "native", "yaegi"}, "How Go models run: native compiles them with the go tool, yaegi interprets them, and auto is native where that can work.", Builds)
	Trusted      = NewList("vm.trusted", "Packages that you vouch for: their calls keep no state and consult nothing that bears on the model. PATH/... includes those below.", Scope, Builds)
	TrustObjects = NewSwitch("object.trusted", "false", "Believe that the libraries which an object uses keep no state outside it.", Scope)
	StepTimeout  = NewDuration("vm.step_timeout", "5s", "How long one step may run before it is reported as never returning. 0 is no limit.", Builds)
)

// The search and its limits.
var (
	Order = Word{declare(searchOrder, "search.class", "bfs", "The order of the search: bfs, which finds shortest traces; dfs; or random, for check to take random walks through a model that is too large, which can never show that it holds.", nil)}

	Symmetry    = NewSwitch("search.symmetry", "true", "Take states for one that differ by a permutation of the charts given to Symmetric.")
	Workers     = NewCount("search.workers", "0", 4096, "How many workers search at once. 0 uses all cores.")
	AllErrors   = NewSwitch("search.multiple_errors", "false", "Go on after the first violation.")
	Composition = NewChoice("compose.strategy", []string{"whole", "leaf", "node", "smart"}, "Which parts check, reduce and compare minimise before they compose them: whole (none), leaf, node or smart.")
	Seed        = NewCount("sc.seed", "0", math.MaxInt, "The seed of a random simulation, of random walks, or of the random schedules of test. For simulate, setting it asks for a random one.")
	MaxStates   = NewLimit("search.max_states", "0", "Stop, as incomplete, after this many states, or this many schedules of a test. 0 is no limit.")
	MaxDepth    = NewLimit("search.depth_limit", "0", "Follow no path for more than this many steps. 0 is no limit.", Depth)
	MaxSteps    = NewLimit("sc.max_steps", "0", "End each path after this many steps. A search that this cuts short is incomplete. 0 is no limit.", Depth)
	MaxTime     = NewDuration("search.max_time", "0s", "Stop, as incomplete, after this long: 90, 90s or 1m30s. 0 is no limit. If it is not set, a job on plain Go functions (prove) stops after a minute.")
	MaxMemory   = Size{declare(size, "search.max_memory", "0", "Stop, as incomplete, before using this much: 512M or 2GiB. 0 is what the machine or its cgroup has free.", nil)}
)

// What must hold.
var (
	Deadlock      = NewSwitch("search.deadlock", "true", "Report deadlocks, and with clocks also states from which time cannot pass without bound. A .tck file is checked for them only if this is set. For upgrade it is one that only the new system has, and verify looks only if this is set.", Demand)
	CheckProgress = NewSwitch("search.progress", "", "Report states that cannot be left, and in which events cease: FSP's progress properties, or else any event. Empty means true if the model declares such properties.", Demand, Progress)
	Formulas      = NewSwitch("search.formulas", "true", "Check the temporal formulas that the model declares.", Demand)
	LTL           = NewWord("ltl", "", "A temporal formula to check, or the name of one that the model declares. No other formula is then checked.", Demand, Shapes, Temporal, NeverEmpty)
	Property      = NewInput("safetyListenerN.property", "An FSP automaton that reports the events it refuses. Number further ones 2, 3 and so on.", Demand, Shapes, Common, Listeners)
	Never         = NewList("sc.never", "States that it is a violation to enter.", Demand, Shapes, Listeners)
	Forbidden     = NewList("sc.forbidden", "Prefixes of states that the search must not enter.", Demand, Shapes, Listeners)
	Required      = NewList("sc.required", "Prefixes of states that the search must all enter.", Demand, Coverage)
	Always        = NewList("sc.always", "States that every path must have entered when it ends.", Demand, Shapes, Paths)
	NoActive      = NewSwitch("sc.no_active", "false", "Report a path that ends before every chart has reached a final state.", Demand, Shapes, Paths)
	NoUnhandled   = NewSwitch("sc.no_unhandled", "false", "Report a scripted event that no active state takes.", Demand, Shapes, Events, NoClocks)
)

// Which runs count, and who listens to them.
var (
	Script     = NewInput("sc.script", "A guidance script, which says what events the environment sends.", Scope, Shapes, Common, Paths)
	EventList  = NewList("sc.events", "The events to send, in place of a script.", Scope, Shapes, Paths)
	Constraint = NewInput("sc.constraint", "Path constraints, which say in what order the environment may send events.", Scope, Shapes, Common, Listeners)
	Assumption = NewInput("safetyListenerN.assumption", "An FSP automaton that holds back the events it refuses. Number further ones 2, 3 and so on.", Scope, Shapes, Common, Listeners)
	Filter     = NewList("assertionFilter.include", "Count failed assertions only during these events. Empty means during all.", Scope, Shapes, Events)
	Listener   = List{declare(listeners, "listener", "", "Listeners to add: ChoiceTracker, Safety, Conformance, AssertionFilter, Coverage, PathConstraint, or the name of your own.", []Option{Demand, Shapes, Listeners})}

	FairWeak   = NewList("fair.weak", "For formulas: each of these events happens again and again if it stays enabled.", Scope, Shapes, Temporal)
	FairStrong = NewList("fair.strong", "For formulas: each of these events happens again and again if it is enabled again and again.", Scope, Shapes, Temporal)
	FairChoice = NewSwitch("fair.choice", "", "For formulas: count only violations whose probability is above 0 when each choice is random. Empty means true for FSP.", Scope, Shapes, Temporal)

	ChoiceFormat  = NewChoice("choice.format", []string{"CG", "CHOICE"}, "What ChoiceTracker shows: CG, every alternative, or CHOICE, only the one taken.")
	ChoicePlaces  = NewSwitch("choice.show_location", "true", "Show the source line of each choice.")
	ChoiceExclude = NewList("choice.exclude", "Hide the choices that start with one of these prefixes.")
	ChoiceFile    = NewOutput("choice.trace", "Write the choices to this file, not to the report.", Common)
)

// Files that jobs write, and that later jobs read.
var (
	Output     = NewOutput("output", "Write the graph of export or reduce to this file: .aut, or FSP as .lts or .fsp. For generate and adapter it is a Go file, and for draw .svg, .dot or .mmd.")
	SaveTrace  = NewOutput("trace.outputFile", "Save the first violation in this file.", Common, Traces)
	SavedTrace = NewInput("trace.file", "The saved violation that replay or debug takes.", Scope, WrittenBy(SaveTrace))
	Proof      = NewOutput("verify.proof", "The folder in which verify stores its proof, and from which upgrade and recheck read it.")
)

// The report and the log.
var (
	Page            = Path{declare(webPage, "report.html.file", "", "Also write the report to this file, as one page with pictures.", []Option{Common})}
	Sequence        = NewOutput("report.sequence.file", "Also write the first trace to this file, as a sequence diagram for Mermaid.", Common)
	ReportFile      = NewOutput("report.console.file", "Write the report to this file, not to standard output.", Common)
	ViolationTopics = List{declare(topics, "report.console.property_violation", "error,trace", "What to print for a violation, out of error, trace, snapshot, result and statistics.", nil)}
	WholeState      = NewSwitch("report.whole_state", "false", "Show the whole state after each step of a trace, and not only what the step has changed.")
	FinishedTopics  = List{declare(topics, "report.console.finished", "result,statistics", "What to print at the end, out of the same topics as for a violation.", nil)}

	LogLevel  = Word{declare(level, "log.level", "warn", "The least severe messages to log: debug, info, warn or error. JPF's level names work too.", nil)}
	LogOutput = Path{declare(stream, "log.output", "err", "Where the log goes: err, out, or a file.", []Option{Common})}
)
