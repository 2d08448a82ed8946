package instrument

import (
	"go/types"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/engine/audit"
)

// planPackages tells the audit which packages have probes, and how they import each other.
func (a *analysis) planPackages() {
	a.Plan.Imports = map[string][]string{}
	for _, pkg := range a.program.Packages {
		path := pkg.Types.Path()
		a.Plan.Packages = append(a.Plan.Packages, path)
		if reflected := reflectedPath(pkg.Types); reflected != path {
			a.Plan.Packages = append(a.Plan.Packages, reflected)
		}
		if pkg.Library {
			a.Plan.Libraries = append(a.Plan.Libraries, path)
		}
		a.Plan.Imports[path] = []string{}
		for _, imported := range pkg.Types.Imports() {
			if a.local[imported] != nil {
				a.Plan.Imports[path] = append(a.Plan.Imports[path], imported.Path())
			}
		}
	}
}

func (a *analysis) inLibrary(pkg *types.Package) bool {
	return a.local[pkg] != nil && a.local[pkg].Library
}

// number returns the number by which the plan knows a library's function, or 0 for one of the user's.
func (a *analysis) number(u *unit) int {
	if u.pkg.Library && u.number == 0 {
		a.numbered++
		u.number = a.numbered
	}
	return u.number
}

// callsInto returns, for the numbered functions that a model reaches, a call of the user's that
// leads there. It prefers a call in a step, and one that runs the function to one that only makes it.
func (a *analysis) callsInto(m model) map[int]int {
	found := map[int]int{}
	for _, kinds := range []linkKind{calls, anyLink} {
		seen := map[*unit]bool{}
		for _, u := range slices.Concat(m.steps, m.all) {
			if u.pkg == nil || u.pkg.Library {
				continue
			}
			for _, c := range u.code {
				f := a.function(c)
				if f == nil || !a.inLibrary(f.Pkg()) || seen[a.node(f)] {
					continue
				}
				seen[a.node(f)] = true
				call := audit.Call{Place: a.place(c.Node().Pos()), Name: shortName(f), Package: f.Pkg().Path()}
				for _, callee := range reach(kinds, a.node(f)) {
					if _, ok := found[callee.number]; !ok && callee.number > 0 {
						found[callee.number] = a.planCall(call)
					}
				}
			}
		}
	}
	return found
}

func (a *analysis) planCall(call audit.Call) int {
	if i := slices.Index(a.Plan.Calls, call); i >= 0 {
		return i
	}
	a.Plan.Calls = append(a.Plan.Calls, call)
	return len(a.Plan.Calls) - 1
}
