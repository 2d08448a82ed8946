package audit

import "github.com/proviso-go/proviso/vm/heap"

// A Plan holds the results of the static analysis, and is compiled into the program as JSON.
// Probes name its sites and variables by index.
type Plan struct {
	Packages  []string // the paths of those that have probes
	Libraries []string // those among them that are not the user's own
	// Imports has an entry for each of the Packages, with those among them that it imports.
	Imports   map[string][]string
	Calls     []Call
	Variables []Variable
	Mentions  []Mention
	Sites     []Site
	// Models has an entry for each function that can build a model.
	Models map[string]Scope
	// Methods tells how a call through an interface uses its receiver, by
	// "path.Type" and method name. It leaves out what the method's own probes see.
	Methods map[string]map[string]Reach
	// Namings says how traces write the values of types, by "path.Type".
	Namings map[string]heap.Naming
}

// A Call is a place where the user's code enters a library.
type Call struct{ Place, Name, Package string }

// A Variable outlives the steps that use it. The receiver of a method value
// counts as one.
type Variable struct {
	Name, Place string
	Global      bool
	Package     string // whose state it is
	Library     bool   // that is not the user's
	// Sink says that it is what a logger writes to.
	Sink bool
	// ByAddress says that [Keep] gets a pointer to the variable, not its value.
	ByAddress bool
	// HasMap and HasLock say that the variable can reach a map, or a type of
	// package sync.
	HasMap, HasLock bool
	// Helper says that it is a local variable of the model's function, and holds a function.
	Helper bool
	// Table says that all it can reach is plain values, which DeepEqual tells apart.
	Table bool
}

// ParamVariable stands for a variable's index when [Keep] gets the first argument of a Param.
const ParamVariable = -2

// NoVariable is the Variable of a [Mention] that writes through a parameter or
// a local pointer.
const NoVariable = -1

// A Mention is a place where step code uses a variable, other than to read a
// value without pointers from it.
type Mention struct {
	Variable int
	Place    string
	Unit     int      // the function that it is in, if that is a library's
	Fields   []string // those that the expression selects, in order
	// Write is set for an assignment, and Read for a read through a pointer.
	// Any other mention lets a pointer escape, as f(&v) does.
	Write, Read bool
}

// A Scope sums up the code that the steps of one model can run.
type Scope struct {
	Mentions []int
	// Reads lists the variables that outlive its steps, and that these may read. Exposes
	// lists those from which they may take a pointer.
	Reads, Exposes []int
	Ranges         bool // it may loop over a map so that the order matters
	Shares         bool // it may have several charts, and data
	Outside        bool // it may consult the world outside
	WritesMaps     bool
	// Slices is how much of a slice its steps can tell.
	Slices heap.Detail
	// Foreign says that its steps may hold values of types whose methods are not known.
	Foreign bool
	// Unrepeatable lists the sites that make its function unrepeatable, if they are reached while
	// it is built or packages are initialised. Loops lists those of the loops over maps there.
	Unrepeatable, Loops []int
	// Remembers lists the variables that its function reads, and that may change from one call to the next.
	Remembers []int
	// Calls has, for the functions of libraries, an index into the plan's Calls.
	Calls map[int]int
	// Objects says that it has a real object. Uncallable names the methods of such objects
	// that have parameters, and so are not events, unless the model lists the events itself.
	Objects    bool
	Uncallable []string
}

// A Site is the place of a probe.
type Site struct {
	Place   string
	Package string // that it is in
	Unit    int    // the function that it is in, if that is a library's
	// Source, if not empty, says what the code does here that the audit cannot follow, and
	// Uses is the package by which it does so.
	Source, Uses string
	InStep       Severity
	// Always says that the site has no probe, and counts as reached while the model is built.
	Always bool
	// Probed says that the function of a [Func] is a method expression whose body has probes.
	Probed bool
	// Access is what the site does to the memory that it uses. Ordered says that its effect
	// cannot be seen, so that no two iterations of a loop that reach it commute.
	Access  Access
	Ordered bool
	Reach
}

// A Severity says what it means that a step reaches a site.
type Severity int

// The severities.
const (
	Harmless  Severity = iota
	Unaudited          // the verdict is incomplete
	Mistake            // the step fails with an error
)

// A Reach says which memory an operation uses, given its operand. The zero
// Reach uses what the operand refers to: a pointer's target, a slice's elements
// or a map.
type Reach struct {
	// Paths, if not nil, narrows the use to these fields of the operand or its
	// target. Each is a list of field indexes, and may cross embedded pointers.
	Paths [][]int
	// Library says that the operand, or each of the fields, goes to code without
	// probes, which may follow the pointers in it.
	Library bool
	// Inspection says how far that code looks by reflection.
	Inspection Inspection
	// Method, if not empty, is called on the operand or field, an interface.
	Method string
	// Appends adds the element after a slice's last.
	Appends bool
}

// An Inspection is a way in which a library walks a value of any type.
type Inspection int

// The inspections.
const (
	Logged   Inspection = iota + 1 // not at all, as far as a step can tell
	Printed                        // as package fmt does, which follows only the first pointer
	Encoded                        // through all exported fields
	Compared                       // through everything
)

// AnyMethod is the Method of an operand that a library takes as an interface.
const AnyMethod = "*"
