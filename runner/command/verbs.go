package command

import (
	"slices"
)

// A flag is another way to set a key.
type flag struct {
	name, key, usage string
	isSwitch         bool
}

var (
	modelFlags = []flag{
		{"args", "target.args", "the model's `arguments`, separated by commas", false},
		{"hide", "target.hide", "make these `events` hidden steps", false},
		{"include", "includeN.file", "read the FSP definitions in this `file` first; may be repeated", false},
		{"filter", "assertionFilter.include", "count assertions only during these `events`", false},
		{"script", "sc.script", "take the events from this guidance `file`", false},
		{"backend", "vm.backend", "run Go models by this `means`: auto, native or yaegi", false},
		{"save-trace", "trace.outputFile", "save the first violation in this `file`", false},
	}
	searchFlags = []flag{
		{"workers", "search.workers", "search with this `number` of workers", false},
		{"max-states", "search.max_states", "stop after this `number` of states", false},
		{"max-depth", "search.depth_limit", "follow no path beyond this `number` of steps", false},
		{"max-time", "search.max_time", "stop after this `time`", false},
		{"max-memory", "search.max_memory", "stop before using this `size`", false},
	}
	// partFlags are those of the above that work part by part.
	partFlags = slices.DeleteFunc(slices.Concat(modelFlags, searchFlags), func(f flag) bool { return f.name == "script" || f.name == "max-depth" })

	strategyFlag    = flag{"strategy", "compose.strategy", "minimise parts first, by this `strategy`: whole, leaf, node or smart", false}
	equivalenceFlag = flag{"equivalence", "equivalence", "use this `relation`: strong, branching, divbranching, weak, trace or weaktrace", false}
	verifyFlag      = flag{"strategy", "verify.strategy", "prove by this `strategy`: auto, monolithic, lstar, weakest, agar, symmetric, separating or reduce", false}
	pageFlag        = flag{"html", "report.html.file", "also write the report as a page to this `file`", false}
	proofFlag       = flag{"proof", "verify.proof", "the `folder` of the proof", false}
	propertyFlag    = flag{"property", "safetyListener1.property", "also check the automaton in this `file`", false}
	labelsFlag      = flag{"labels", "labels", "a state of a .tck file that has all these `labels` is a violation", false}
	componentFlag   = flag{"component", "assumption.component", "with clocks: the chart or process of this `name` is the one that the assumption stands for", false}
	outputFlag      = flag{"output", "output", "write the graph to this `file`: .aut, .lts or .fsp", false}
)

var verbs = []struct {
	name, operands, short, example string
	flags                          []flag
}{
	{
		"check", "MODEL|FILE.jpf", "Search the whole state space for a violation",
		"  proviso check examples/twophase:Commit --args 5",
		slices.Concat(modelFlags, searchFlags, []flag{
			{"search", "search.class", "search in this `order`: bfs or dfs", false},
			{"all-errors", "search.multiple_errors", "go on after the first violation", true},
			{"reduction", "search.reduction", "use partial-order reduction", true},
			{"livelock", "search.livelock", "also look for a cycle of hidden steps", true},
			{"progress", "search.progress", "also check that events can always happen again", true},
			strategyFlag,
			propertyFlag,
			labelsFlag,
		}),
	},
	{
		"learn", "MODEL|FILE.jpf", "Find the interface and the flight rules that keep a model safe",
		"  proviso learn examples/cev:Mission --alphabet lasJettison,lsamRendezvous --filter lsamRendezvous",
		slices.Concat(modelFlags, searchFlags, []flag{
			{"alphabet", "assumption.alphabet", "the `events` of the interface", false},
			{"output", "assumption.outputFile", "write the interface to this `file`", false},
			{"method", "assumption.method", "find it by this `method`: lstar or direct", false},
			{"per-assertion", "assumption.perAssertion", "find a rule for each assertion", true},
			labelsFlag, componentFlag,
			{"modal", "assumption.modal", "with clocks: work from an abstraction of the environment", true},
			{"rounds", "assumption.rounds", "refine that for at most this `number` of rounds", false},
		}),
	},
	{
		"adapter", "TYPE", "Write a type that supplies the arguments of another's methods, to learn from",
		"  proviso adapter archive/tar.Writer --output adapter.go",
		sourceFlags,
	},
	{
		"generate", "FILE.fsp|MODEL|FILE.jpf", "Write a Go monitor that enforces an interface, and a wrapper for a real type",
		"  proviso generate tar.fsp --type archive/tar.Writer --output checked.go",
		slices.Concat(sourceFlags, only(modelFlags, "args", "hide", "include", "filter", "backend"), []flag{
			{"type", "generate.type", "also write a wrapper for this `type`", false},
			{"alphabet", "assumption.alphabet", "learn the interface over these `events`", false},
		}),
	},
	{
		"simulate", "MODEL|FILE.jpf", "Run one path: scripted, random or interactive",
		"  proviso simulate examples/cev:Mission --events srbIgnition,stage1Separation",
		slices.Concat(modelFlags, only(searchFlags, "max-memory"), []flag{
			{"events", "sc.events", "take these `events`", false},
			{"seed", "sc.seed", "take random steps, from this `number`", false},
			{"max-steps", "sc.max_steps", "end the path after this `number` of steps", false},
		}),
	},
	{
		"replay", "TRACE [MODEL]", "Take the steps of a saved violation again",
		"  proviso check examples/cev:Mission --save-trace abort.trace\n  proviso replay abort.trace",
		slices.Concat(modelFlags, only(searchFlags, "max-memory")),
	},
	{
		"verify", "MODEL|FILE.jpf", "Prove a system safe part by part, or find a violation",
		"  proviso verify examples/clientserver:System --args 50 --proof proof",
		slices.Concat(partFlags, []flag{verifyFlag, proofFlag, propertyFlag}),
	},
	{
		"recheck", "MODEL|FILE.jpf", "Check a stored proof against a system, premise by premise",
		"  proviso recheck examples/clientserver:System --args 50 --proof proof",
		slices.Concat(partFlags, []flag{proofFlag, propertyFlag}),
	},
	{
		"upgrade", "OLD NEW|FILE.jpf", "Tell whether changed components keep their behaviour and the system's properties",
		"  proviso upgrade examples/ipc:Original examples/ipc:Batching --args 2,2,2 --proof proof",
		slices.Concat(partFlags, []flag{
			verifyFlag, proofFlag, propertyFlag,
			{"old-args", "upgrade.args", "the old model's `arguments`, if they differ", false},
		}),
	},
	{
		"prove", "DIR:Func|FILE.jpf", "Decide whether a Go function can panic, for any inputs",
		"  proviso prove examples/functions:Lock\n  proviso prove examples/functions:HastyRing --test ring_test.go",
		slices.Concat(only(searchFlags, "max-states", "max-time", "max-memory"), []flag{
			{"test", "prove.outputFile", "write a counterexample as a Go test to this `file`", false},
			{"max-rounds", "prove.max_rounds", "stop after this `number` of refinements", false},
		}),
	},
	{
		"revalidate", "MODEL|FILE.jpf", "Hold a changed timed component against its assumption alone",
		"  proviso revalidate examples/productioncell:Revised --assumption controller.tck",
		slices.Concat(partFlags, []flag{
			{"assumption", "assumption.file", "the .tck `file` that learn has written", false},
			labelsFlag, componentFlag, propertyFlag,
		}),
	},
	{
		"export", "MODEL|FILE.jpf", "Write the state space of a model as .aut or FSP",
		"  proviso export examples/twophase:Commit --args 3 --output commit.aut",
		slices.Concat(modelFlags, searchFlags, []flag{outputFlag}),
	},
	{
		"reduce", "MODEL|FILE.jpf", "Find the smallest graph that is equivalent to a model",
		"  proviso reduce commit.aut --equivalence branching --output small.aut",
		slices.Concat(modelFlags, searchFlags, []flag{equivalenceFlag, strategyFlag, outputFlag}),
	},
	{
		"compare", "MODEL MODEL|FILE.jpf", "Tell whether two models are equivalent, or how they differ",
		"  proviso compare protocol.lts:SYSTEM service.aut --equivalence weak",
		slices.Concat(modelFlags, searchFlags, []flag{
			equivalenceFlag, strategyFlag,
			{"second-args", "compare.args", "the second model's `arguments`", false},
			{"second-hide", "compare.hide", "hide these `events` of the second model", false},
			{"inclusion", "compare.inclusion", "ask only whether the second model has every trace of the first", true},
		}),
	},
	{
		"draw", "MODEL|FILE.jpf", "Draw a chart, a network or an interface as SVG, DOT or Mermaid",
		"  proviso draw examples/cev:Mission --output cev.svg\n  proviso draw examples/cev/las-rule.jpf --output rule.mmd",
		slices.Concat(only(modelFlags, "args", "hide", "include", "filter", "backend"), only(searchFlags, "max-states", "max-time"), []flag{
			{"output", "output", "write the picture to this `file`: .svg, .dot or .mmd", false},
			{"view", "draw.view", "show this `view`: auto, charts, network, states or interface", false},
			{"parts", "draw.parts", "show only these `parts`", false},
			{"alphabet", "assumption.alphabet", "show the interface over these `events`", false},
			{"all-states", "draw.all_states", "also show the state of an interface that allows everything", true},
		}),
	},
	{
		"svl", "FILE.svl|FILE.jpf", "Run a script that composes, reduces and checks models",
		"  proviso svl examples/transfer/transfer.svl",
		slices.Concat(only(modelFlags, "include", "backend"), only(searchFlags, "workers", "max-states", "max-time", "max-memory")),
	},
	{
		"monitor", "FILE.fsp|FILE.jpf", "Hold a running Go program, or its log, to an interface",
		"  proviso monitor tar.fsp --type archive/tar.Writer -- ./pack out.tar\n  proviso monitor tar.fsp --log pack.log --instance archive",
		slices.Concat(only(searchFlags, "max-time", "max-memory"), []flag{
			{"type", "monitor.type", "watch the methods of this `type`, in the program that follows --", false},
			{"pid", "monitor.pid", "attach to the process with this `number`", false},
			{"log", "monitor.log", "check this `file` of JSON lines", false},
			{"event", "monitor.event", "the `field` of a log that names the event", false},
			{"instance", "monitor.instance", "the `field` that tells objects apart", false},
			{"all-errors", "search.multiple_errors", "go on after the first violation", true},
		}),
	},
	{
		"debug", "TRACE|MODEL|FILE.jpf", "Stop in the failing step of a counterexample, under Delve",
		"  proviso debug examples/cev/las-defect.jpf\n  proviso debug abort.trace --step 2 --listen 2345",
		slices.Concat(only(modelFlags, "args", "hide", "include", "filter", "script", "save-trace"), searchFlags, []flag{
			propertyFlag,
			{"step", "debug.step", "stop in the step with this `number`", false},
			{"listen", "debug.listen", "serve an editor at this loopback `address`", false},
		}),
	},
}

func only(flags []flag, names ...string) []flag {
	return slices.DeleteFunc(slices.Clone(flags), func(f flag) bool { return !slices.Contains(names, f.name) })
}
