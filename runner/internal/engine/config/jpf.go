package config

import (
	"cmp"
	"fmt"
	"go/token"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/proviso-go/proviso/runner/internal/engine/label"
	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
)

// The kinds whose values JPF spells in its own way.
var (
	shell       = kind{normalise: parseShell}
	searchOrder = withAliases(map[string]string{"BFSHeuristic": "bfs", "DFSearch": "dfs", "DFSHeuristic": "dfs", "RandomSearch": "random"}, "bfs", "dfs", "random")
	level       = withAliases(map[string]string{
		"all": "debug", "finest": "debug", "finer": "debug", "fine": "debug", "config": "debug",
		"warning": "warn",
		"severe":  "error", "off": "error", "dpanic": "error", "panic": "error", "fatal": "error",
	}, "debug", "info", "warn", "error")
	listeners = kind{normalise: parseListeners, list: true}
	topics    = kind{normalise: parseTopics, list: true, mayBeEmpty: true}
)

// parseShell takes any word, since only the table of verbs knows which are right.
func parseShell(in input) (string, error) {
	verb := strings.ToLower(shortClass(in.text))
	return cmp.Or(jpfShells[verb], verb), nil
}

var jpfShells = map[string]string{"scruncv": "learn", "simstatemachine": "simulate"}

// Canonical returns our name for a key of either JPF dialect.
func Canonical(name string) string {
	if rest, ok := strings.CutPrefix(name, "jpf."); ok {
		if find(rest) != unknown || strings.HasPrefix(rest, "report.") {
			return rest
		}
	}
	if name == "target_args" {
		return Args.Name
	}
	return name
}

// shortClass drops the package of one of JPF's classes, which moved between its
// versions. Other text stays.
func shortClass(name string) string {
	if strings.HasPrefix(name, ".") || strings.HasPrefix(name, "gov.nasa.jpf.") {
		return name[strings.LastIndexByte(name, '.')+1:]
	}
	return name
}

var listenerClasses = map[string]string{
	"ChoiceTracker":              "ChoiceTracker",
	"SCSafetyListener":           "Safety",
	"SCConformanceListener":      "Conformance",
	"AssertionFilteringListener": "AssertionFilter",
	"Coverage":                   "Coverage",
	"PathConstraint":             "PathConstraint",
}

// BuiltInListeners returns the names that the key listener takes besides the user's own.
func BuiltInListeners() []string { return slices.Sorted(maps.Values(listenerClasses)) }

func parseListeners(in input) (string, error) {
	var all []string
	for _, item := range label.Split(strings.ReplaceAll(unquoted(in.text), ":", ",")) {
		name, builtIn := listenerClasses[shortClass(item)]
		if !builtIn {
			if !token.IsIdentifier(item) {
				hint := suggest.Hint(shortClass(item), slices.Sorted(maps.Keys(listenerClasses)))
				return "", fmt.Errorf("%q is neither a built-in listener nor the name of one in Go%s", item, hint)
			}
			name = item
		}
		if !slices.Contains(all, name) {
			all = append(all, name)
		}
	}
	return strings.Join(all, ","), nil
}

var (
	topic        = oneOf("error", "trace", "snapshot", "result", "statistics")
	unusedTopics = []string{"jpf", "sut", "platform", "user", "dtg", "config", "output", "constraint"}
)

func parseTopics(in input) (string, error) {
	var all []string
	for _, item := range label.Split(strings.ReplaceAll(unquoted(in.text), ":", ",")) {
		if slices.Contains(unusedTopics, strings.ToLower(item)) {
			in.note(fmt.Sprintf("JPF's topic %q has no meaning here", item))
			continue
		}
		name, err := topic.normalise(input{text: item})
		if err != nil {
			return "", err
		}
		if !slices.Contains(all, name) {
			all = append(all, name)
		}
	}
	return strings.Join(all, ","), nil
}

// javaProperties is JPF's key for checks that are Java classes. Ignoring it could
// turn a violation into "holds", unless it names only those that we always make.
const javaProperties = "search.properties"

func onlyStandardProperties(value string) bool {
	standard := []string{"NotDeadlockedProperty", "NoUncaughtExceptionsProperty", "NoAssertionViolatedProperty"}
	return !slices.ContainsFunc(label.Split(strings.ReplaceAll(value, ":", ",")), func(class string) bool {
		return !slices.Contains(standard, shortClass(class))
	})
}

// unusedKeys are patterns of JPF's keys that concern Java, or JPF's own insides.
// None is so wide that it would hide a slip in one of our keys.
var unusedKeys = strings.Fields(`
	site app extensions jpf-* jpf.home jpf.version jpf.basedir jpf.app jpf.print_exception_stack
	classpath sourcepath native_classpath test_classpath peer_packages
	*.classpath *.sourcepath *.native_classpath *.test_classpath *.peer_packages
	target.entry shell.port listener.autoload listener.gov.* cg.* jvm.* test.report.*
	vm.class vm.*.class vm.store_steps vm.path_output vm.tree_output vm.por vm.por.* vm.shared.*
	vm.gc vm.max_alloc_gc vm.finalize vm.process_finalizers vm.untracked vm.no_orphan_methods
	vm.enable_assertions vm.disable_assertions vm.halt_on_throw vm.max_transition_length
	vm.verify.* vm.storage.* vm.serializer.* vm.sysprop.*
	search.match_depth search.min_free search.error_path search.heuristic.*
	report.class report.publisher report.probe_interval report.xml.* report.html.class
	report.console.class report.console.start report.console.transition report.console.constraint
	report.console.probe report.console.show_* log.handler.class log.format
	choice.class assumption.alphabet.refine
	sc.send_queue sc.send_super sc.self_priority sc.priority_base
	sc.show_machine sc.native_machine.class
`)

func isUnused(name string) bool {
	return slices.ContainsFunc(unusedKeys, func(pattern string) bool {
		ok, err := path.Match(pattern, name)
		return ok && err == nil
	})
}

// MainClass reports whether a bare argument is one of the Java classes that
// start JPF, and which shell it implies, if any.
func MainClass(arg string) (shell string, ok bool) {
	if !strings.HasPrefix(arg, "gov.nasa.jpf.") {
		return "", false
	}
	class := shortClass(arg)
	shell = jpfShells[strings.ToLower(class)]
	return shell, shell != "" || class == "JPF" || class == "RunJPF" || class == "StateMachine"
}

// isStateMachine reports whether a target is JPF's statechart driver, which
// takes the model as its first argument.
func isStateMachine(target string) bool {
	return target == "gov.nasa.jpf.sc.StateMachine" || target == ".sc.StateMachine"
}

// modelArgument matches arguments that start with a Java class or with DIR:Func.
var modelArgument = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^((?:[^,;]*[.:])?\p{Lu}[\pL\pN_$]*)\s*(?:[,;](.*))?$`)
})

// takeModelArgument removes the model from the arguments of JPF's driver.
func (b *Builder) takeModelArgument() (model string, at Place, ok bool) {
	args := b.entries[Args.Name]
	if args == nil || !isStateMachine(b.Value(Target.Name)) {
		return "", at, false
	}
	m := modelArgument().FindStringSubmatch(args.value)
	if m == nil {
		return "", at, false
	}
	args.value = m[2]
	return m[1], args.Place, true
}
