// Package instrument adds to a model's source the probes that package audit needs.
//
// [Analyze] decides which expressions get which probe, and knows nothing of how
// a probe is written. [Result.Rewrite] writes them as generic calls into package
// driver, by insertions that leave every token on its line.
package instrument

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/proviso-go/proviso/runner/internal/engine/audit"
)

// The import paths of Proviso's module and of the two packages that matter here.
const (
	Module     = audit.Module
	Driver     = Module + "/runner/driver"
	statechart = Module + "/statechart"
)

// A Program is the part of a model that gets probes, type-checked.
type Program struct {
	Fset *token.FileSet
	Info *types.Info // with Types, Defs, Uses, Selections, Instances and FileVersions
	// Packages lists each package after those that it imports, the model's last.
	Packages []*Package
	// Partial says that there are libraries, other than the standard one and loggers, that get no probes.
	Partial bool
	// Tests says that the program is a test binary, whose tests name the models.
	Tests bool
}

// A Package is one package of a [Program].
type Package struct {
	Types *types.Package
	Files []*ast.File
	// Library says that it is not the user's own. What would be a mistake in it only makes the verdict incomplete.
	Library bool
}

// A Result is the probes of a program, and the plan that they refer to.
type Result struct {
	Plan audit.Plan
	// probes holds each file's probes. Of two on one node, the later encloses the earlier.
	probes map[*ast.File][]probe
	// globals holds the package-level variables that each package registers by
	// address, once it is initialised. Some may be those of packages that it imports.
	globals map[*Package][]capture
	// funcs names the functions of the model's package that are not generic and
	// have a result, and listeners names its types that have a listener's method.
	funcs, listeners []string

	program *Program
	// ranging holds the files for an older Go whose language version must be raised, to range over a function.
	ranging map[*ast.File]bool
}

// A probe is a call into the audit that is made as a node is evaluated.
type probe struct {
	kind probeKind
	node ast.Node
	// id indexes the plan's Variables for a receiverProbe, and its Sites otherwise.
	id int
	// shape is that of a rangeProbe or a mapsCallProbe.
	shape audit.Shape
	// address says that the probe takes the address of the node, or of a funcProbe's operand.
	address bool
	// operand is the receiver of a funcProbe, the first argument of a madeProbe, and the
	// function's name for a mapsCallProbe.
	//
	// For a useProbe it is set if a later call may change what the node denotes, as in
	// a[i] = g(). A probe around the node would read a sooner than the compiler does.
	// Instead a copy of the node is probed when operand, a variable in it, is reached.
	operand ast.Expr
	// argument is the key of a touchProbe of a map, or the list of a lessProbe or compareProbe.
	argument string
	captures []capture // of a closureProbe
}

type probeKind int

// The kinds of probe, with the function of package audit that each calls.
const (
	closureProbe    probeKind = iota // Keep, for each variable that a function literal captures; at it or before its statement
	receiverProbe                    // Keep, for the receiver of a method value or the variable of a Param
	useProbe                         // Use, for an operand that may refer to a chart's data
	touchProbe                       // Touch, in place of Use; TouchEntry if it has an argument
	outsideProbe                     // Outside, at a function or before a statement
	funcProbe                        // Func, for a function value that has no probes inside
	madeProbe                        // Made, for a call that returns such a function
	newChannelProbe                  // NewChannel, for the result of make
	channelProbe                     // Channel, for the operand of a channel operation
	timerProbe                       // Timer, for an interface whose Stop or Reset is called
	rangeProbe                       // NewLoop, for the map of a range clause
	mapsCallProbe                    // NewLoop, for a call of a function of package maps that ranges
	lessProbe                        // Sorts, for the function by which package sort orders what a loop has collected
	compareProbe                     // Sorts, for that by which package slices does
	keyProbe                         // Wrote, for the key or index under which a loop writes
)

// A capture is a variable to register, and its index in the plan's Variables.
type capture struct {
	variable *types.Var
	id       int
}

type cursor = inspector.Cursor

type analysis struct {
	*Result
	info  *types.Info
	root  cursor
	local map[*types.Package]*Package

	uses        map[*types.Var][]cursor
	reassigned  map[*types.Var]bool
	addressed   map[*types.Var]bool
	variables   map[*types.Var]int // indexes in the plan
	needs       map[*types.Var][][]int
	loops       map[ast.Node]loop    // by the map or the function of package maps
	collectors  map[ast.Node]bool    // the mentions of a slice to which a loop only appends, before it is sorted
	visiting    map[*types.Func]bool // the functions whose callers are being looked at
	stores      int                  // how many assignments of constants have a number
	boundCharts bool                 // a method of package statechart whose order matters is used as a value
	numbered    int                  // how many functions of libraries have a number
	reachable   *sideEffects         // of the code that any model may run

	graph
}

// Analyze finds the probes that a program needs.
func Analyze(p *Program) *Result {
	a := &analysis{
		Result:     &Result{probes: map[*ast.File][]probe{}, globals: map[*Package][]capture{}, program: p, ranging: map[*ast.File]bool{}},
		info:       p.Info,
		local:      map[*types.Package]*Package{},
		uses:       map[*types.Var][]cursor{},
		reassigned: map[*types.Var]bool{},
		addressed:  map[*types.Var]bool{},
		variables:  map[*types.Var]int{},
		needs:      map[*types.Var][][]int{},
		loops:      map[ast.Node]loop{},
		visiting:   map[*types.Func]bool{},
		collectors: map[ast.Node]bool{},
	}
	var files []*ast.File
	for _, pkg := range p.Packages {
		a.local[pkg.Types] = pkg
		files = append(files, pkg.Files...)
	}
	a.root = inspector.New(files).Root()

	a.planPackages()
	a.indexVariables()
	a.buildGraph()
	models := a.findModels()
	for _, m := range models {
		a.markTracked(m)
	}
	a.reachable = a.newSideEffects(slices.DeleteFunc(slices.Clone(a.units), func(u *unit) bool { return !u.step && !u.build }))
	for _, u := range a.units {
		for _, c := range u.code {
			a.probeRoots(u, c)
			a.probeSharing(u, c)
			a.probeOutside(u, c)
			a.probeOrder(u, c)
			a.probeOrdered(u, c)
		}
	}
	a.planMethods()
	a.planNamings()
	a.Plan.Models = map[string]audit.Scope{}
	for _, m := range models {
		scope := m.scope(a.variables)
		if scope.Objects {
			scope.Unrepeatable = append(scope.Unrepeatable, a.unauditedInObjects(m)...)
		}
		scope.Remembers = a.remembered(m)
		scope.Slices = a.sliceDetail(m)
		scope.Calls = a.callsInto(m)
		a.Plan.Models[m.name] = scope
	}
	return a.Result
}

func (a *analysis) add(u *unit, p probe) {
	a.probes[u.file] = append(a.probes[u.file], p)
}

func (a *analysis) site(u *unit, n ast.Node, reach audit.Reach) int {
	a.Plan.Sites = append(a.Plan.Sites, audit.Site{Place: a.place(n.Pos()), Package: u.pkg.Types.Path(), Unit: a.number(u), Reach: reach})
	return len(a.Plan.Sites) - 1
}

func (a *analysis) place(pos token.Pos) string {
	p := a.program.Fset.Position(pos)
	return p.Filename + ":" + strconv.Itoa(p.Line)
}

// Own is [audit.Own].
func Own(path string) bool { return audit.Own(path) }
