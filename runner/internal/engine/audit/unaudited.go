package audit

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Unaudited code, such as os.Getenv, may have effects that the audit cannot see. The search goes
// on after a step has run some, since a violation is replayed and so is real. But if it finds
// none, the verdict is incomplete.

var (
	incomplete atomic.Pointer[string] // the first reason

	// strict makes unaudited code end the search, as a mistake does.
	strict atomic.Bool

	// vouched holds the user's patterns, and audited the packages with probes that these do not cover.
	vouched []string
	audited map[string]bool

	// buildSites holds the sites that were reached while packages were initialised or a model was built.
	buildSites sync.Map
)

// noteBuildSite adds a site to buildSites. What a test does before it names a model is its choice of one, and does not count.
func noteBuildSite(site int) {
	settingUp := TestPlan != "" && plan.Models == nil
	if !settingUp {
		buildSites.Store(site, nil)
	}
}

// WhyIncomplete says why the search may have missed behaviours of the model, or returns "".
func WhyIncomplete() string {
	if first := incomplete.Load(); first != nil {
		return *first
	}
	return ""
}

// Strict makes it an error, from now on, for a step to run unaudited code.
func Strict() { strict.Store(true) }

// Trust exempts the packages that the user vouches for, given by path or as PATH/... That covers
// the libraries that only they import. Call it before a model is built.
func Trust(patterns []string) {
	if len(plan.Packages) == 0 {
		return // there are no probes, and jobs may run side by side
	}
	vouched = patterns
	audited = map[string]bool{}
	var visit func(path string)
	visit = func(path string) {
		if !audited[path] && !isVouched(path) {
			audited[path] = true
			for _, imported := range plan.Imports[path] {
				visit(imported)
			}
		}
	}
	for _, path := range plan.Packages {
		if !slices.Contains(plan.Libraries, path) {
			visit(path)
			for _, imported := range plan.Imports[path] {
				visit(imported)
			}
		}
	}
	initial = slices.DeleteFunc(initial, capture.trusted)
}

func isVouched(path string) bool {
	return slices.ContainsFunc(vouched, func(pattern string) bool {
		parent, below := strings.CutSuffix(pattern, "/...")
		return path == parent || below && strings.HasPrefix(path, parent+"/")
	})
}

// trusted reports whether [Trust] has exempted a package.
func trusted(path string) bool {
	if _, probed := plan.Imports[path]; probed && audited != nil {
		return !audited[path]
	}
	return isVouched(path)
}

func (c capture) trusted() bool {
	return c.variable >= 0 && plan.Variables[c.variable].Library && trusted(plan.Variables[c.variable].Package)
}

// markIncomplete records why the audit is incomplete, and names the package that the user might vouch for.
func markIncomplete(pkg, format string, args ...any) {
	text := fmt.Sprintf(format, args...) + "; if that has no bearing on the model, vouch for it with +vm.trusted=" + pkg
	if incomplete.CompareAndSwap(nil, &text) && strict.Load() {
		fail(errors.New(text))
	}
}

// markUnaudited records that who, such as "a step", has done what the audit cannot follow. If
// the site lies in a library, the message names the user's call that leads there.
func (s *Site) markUnaudited(who, what, pkg string) {
	if incomplete.Load() != nil || trusted(s.Package) || trusted(pkg) {
		return
	}
	switch call, ok := callTo(s.Unit); {
	case !ok:
		markIncomplete(pkg, "%s: %s %s", s.Place, who, what)
	case who == builder: // the call may be a step's, and need what its package has initialised
		markIncomplete(call.Package, "%s: the model calls %s, which rests on code that %s at %s", call.Place, call.Name, what, s.Place)
	default:
		markIncomplete(call.Package, "%s: %s calls %s, which %s at %s", call.Place, who, call.Name, what, s.Place)
	}
}

// markLibraryState records that some code has changed a library's own state.
func markLibraryState(who string, variable int, mentions []Mention) {
	v := plan.Variables[variable]
	if v.Sink {
		markIncomplete(v.Package, "%s: %s logs to %s, which keeps state that no chart's Data reaches", v.Place, who, v.Name)
		return
	}
	for _, write := range []bool{true, false} {
		for _, m := range mentions {
			if call, ok := callTo(m.Unit); ok && m.Variable == variable && m.Write == write {
				markIncomplete(call.Package, "%s: %s calls %s, which changes the library's own variable %s, at %s", call.Place, who, call.Name, v.Name, m.Place)
				return
			}
		}
	}
	markIncomplete(v.Package, "%s: %s changes %s, a variable of package %s that no chart's Data reaches", v.Place, who, v.Name, v.Package)
}

// builder is what messages call the model's function, together with the initialisation that it needs.
const builder = "the code that builds the model"

// checkRepeatable marks the audit incomplete if building the model has run nondeterministic code.
func checkRepeatable(scope Scope) {
	for _, site := range scope.Unrepeatable {
		s := &plan.Sites[site]
		if _, reached := buildSites.Load(site); reached || s.Always {
			s.markUnaudited(builder, s.Source, s.Uses)
		}
	}
	for _, site := range scope.Loops {
		if _, open := buildSites.Load(site); open {
			s := &plan.Sites[site]
			s.markUnaudited(builder, "may depend on the order of a map", s.Package)
		}
	}
}

// scopes holds the scope of each function that has built a model. It needs no lock
// of the audit's, which a build that hangs would keep.
var scopes sync.Map

func eachScope(yield func(Scope) bool) {
	scopes.Range(func(name, _ any) bool { return yield(plan.Models[name.(string)]) })
}

// callTo returns a call of the user's by which a function of a library may be reached.
func callTo(unit int) (Call, bool) {
	for s := range eachScope {
		if id, ok := s.Calls[unit]; ok {
			return plan.Calls[id], true
		}
	}
	return Call{}, false
}

// HasObjects reports whether a model with a real object has been built.
func HasObjects() bool {
	for s := range eachScope {
		if s.Objects {
			return true
		}
	}
	return false
}

// Uncallable is [Scope.Uncallable] for all the models that have been built.
func Uncallable() (names []string) {
	for s := range eachScope {
		names = append(names, s.Uncallable...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// IsConstructor reports whether the plan has a function as the constructor of a real object.
func IsConstructor(function string) bool { return plan.Models[function].Objects }
