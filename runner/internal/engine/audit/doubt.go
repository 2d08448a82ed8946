package audit

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// A mistake is something that the audit has seen go wrong. A doubt is something that it
// cannot see into. The search goes on, since a violation is replayed and so is real, but
// its finding none proves nothing.

var (
	doubt atomic.Pointer[string] // the first

	// strict makes a doubt end the search, as a mistake does.
	strict atomic.Bool

	// vouched holds the user's patterns, and audited the packages with probes that they leave.
	vouched []string
	audited map[string]bool

	// noted holds the sites that were reached while packages were initialised or a model was built.
	noted sync.Map
)

// note adds a site to noted. What a test does before it names a model is its choice of one, and does not count.
func note(site int) {
	if settingUp := TestPlan != "" && plan.Models == nil; !settingUp {
		noted.Store(site, nil)
	}
}

// Doubt is [WhyIncomplete].
func Doubt() string { return WhyIncomplete() }

// Examined is [IsConstructor].
func Examined(function string) bool { return IsConstructor(function) }

// WhyIncomplete says why the search may have missed behaviours of the model, or returns "".
func WhyIncomplete() string {
	if first := doubt.Load(); first != nil {
		return *first
	}
	return ""
}

// Strict makes each doubt from now on an error of the step that raises it.
func Strict() { strict.Store(true) }

// Trust takes the user's word for packages, given by path or as PATH/... It covers
// the libraries that only they import. Call it before a model is built.
func Trust(patterns []string) {
	if len(plan.Packages) == 0 {
		return // there are no probes, and jobs may run side by side
	}
	vouched, audited = patterns, map[string]bool{}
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

// trusted reports whether the user's word covers a package.
func trusted(path string) bool {
	if _, probed := plan.Imports[path]; probed && audited != nil {
		return !audited[path]
	}
	return isVouched(path)
}

func (c capture) trusted() bool {
	return c.variable >= 0 && plan.Variables[c.variable].Library && trusted(plan.Variables[c.variable].Package)
}

// raise records a doubt, and names the package that the user might vouch for.
func raise(pkg, format string, args ...any) {
	text := fmt.Sprintf(format, args...) + "; if that has no bearing on the model, vouch for it with +vm.trusted=" + pkg
	if doubt.CompareAndSwap(nil, &text) && strict.Load() {
		fail(errors.New(text))
	}
}

// suspect records the doubt that some code has done something at a site. If that lies in a
// library, the doubt names the user's call that leads there.
func (s *Site) suspect(who, what, pkg string) {
	if doubt.Load() != nil || trusted(s.Package) || trusted(pkg) {
		return
	}
	switch call, ok := callTo(s.Unit); {
	case !ok:
		raise(pkg, "%s: %s %s", s.Place, who, what)
	case who == builder: // the call may be a step's, and need what its package has initialised
		raise(call.Package, "%s: the model calls %s, which rests on code that %s at %s", call.Place, call.Name, what, s.Place)
	default:
		raise(call.Package, "%s: %s calls %s, which %s at %s", call.Place, who, call.Name, what, s.Place)
	}
}

// suspectVariable records the doubt that some code has changed a library's own state.
func suspectVariable(who string, variable int, mentions []Mention) {
	v := plan.Variables[variable]
	if v.Sink {
		raise(v.Package, "%s: %s logs to %s, which keeps state that no chart's Data reaches", v.Place, who, v.Name)
		return
	}
	for _, write := range []bool{true, false} {
		for _, m := range mentions {
			if call, ok := callTo(m.Unit); ok && m.Variable == variable && m.Write == write {
				raise(call.Package, "%s: %s calls %s, which changes the library's own variable %s, at %s", call.Place, who, call.Name, v.Name, m.Place)
				return
			}
		}
	}
	raise(v.Package, "%s: %s changes %s, a variable of package %s that no chart's Data reaches", v.Place, who, v.Name, v.Package)
}

// builder is what doubts call the model's function, together with the initialisation that it needs.
const builder = "the code that builds the model"

// suspectNoted records a doubt for each way in which the model's function has been seen not to repeat.
func suspectNoted(scope Scope) {
	for _, site := range scope.Unsteady {
		s := &plan.Sites[site]
		if _, reached := noted.Load(site); reached || s.Always {
			s.suspect(builder, s.Source, s.Uses)
		}
	}
	for _, site := range scope.Loops {
		if _, open := noted.Load(site); open {
			s := &plan.Sites[site]
			s.suspect(builder, "may depend on the order of a map", s.Package)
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
