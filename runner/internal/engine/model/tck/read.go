// Package tck reads and writes networks of timed automata in TChecker's format.
// docs/guides/timed.md describes it.
package tck

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
	"github.com/proviso-go/proviso/vm/timed"
)

// The limits of a file.
const (
	maxClocks       = 1000
	maxIntegers     = 1 << 16 // also of the local ones of an edge
	maxProcesses    = 10_000
	maxDeclarations = 1_000_000
	maxDepth        = 1000 // of an expression, or of statements
)

// A File is a network, and what was ignored in its text.
type File struct {
	*timed.Network
	Warnings []string
}

type reader struct {
	scanner
	File
	processes, events map[string]int
	locations         []map[string]int
	variables         map[string]*timed.Variable
	declared          []int // the offset of each process's declaration
	integers          int
	declarations      int
	guarded           map[timed.Party]int // the offset of an edge with a guard, which a weak synchronisation cannot have
	ignored, wasLocal map[string]bool

	locals map[string]*timed.Variable
	edge   *timed.Edge
	depth  int
}

// Parse reads the text of a file, whose line breaks are LF. Errors start with file:line:column.
func Parse(path, text string) (f *File, err error) {
	r := &reader{
		scanner: scanner{path: path, text: text, end: len(text), lines: []int{0}}, File: File{Network: &timed.Network{}},
		processes: map[string]int{}, events: map[string]int{}, variables: map[string]*timed.Variable{}, guarded: map[timed.Party]int{},
		ignored: map[string]bool{}, wasLocal: map[string]bool{},
	}
	for line := range strings.Lines(text) {
		if strings.HasSuffix(line, "\n") {
			r.lines = append(r.lines, r.lines[len(r.lines)-1]+len(line))
		}
	}
	defer func() {
		if p := recover(); p != nil {
			m, ok := p.(mistake)
			if !ok {
				panic(p)
			}
			f, err = nil, m.error
		}
	}()
	for r.skip(true) < r.end {
		if r.text[r.at] != '#' {
			r.declaration()
		}
		if r.accept("#") {
			comment, _, _ := strings.Cut(r.text[r.at:], "\n")
			r.at += len(comment)
		} else if r.at < r.end && !r.accept("\n") {
			r.expected("the end of the line")
		}
	}
	r.finish()
	return &r.File, nil
}

func (r *reader) declaration() {
	kind, at := r.name("a declaration")
	r.declarations++
	switch {
	case r.declarations > maxDeclarations:
		r.fail(at, "there are more than %d declarations", maxDeclarations)
	case !slices.Contains(timed.Reserved, kind):
		r.fail(at, "%s is not a declaration%s", kind, suggest.Hint(kind, timed.Reserved))
	case kind == "system" && r.Name != "":
		r.fail(at, "a file has only one system")
	case kind != "system" && r.Name == "":
		r.fail(at, "the file must begin with system:NAME")
	}
	var attribute func(key string) bool
	switch kind {
	case "system":
		r.Name, _ = r.field("the system's name")
	case "event":
		r.Events = append(r.Events, r.declare(r.events, "event"))
	case "process":
		if len(r.Processes) == maxProcesses {
			r.fail(at, "there are more than %d processes", maxProcesses)
		}
		r.Processes = append(r.Processes, &timed.Process{Name: r.declare(r.processes, "process")})
		r.locations = append(r.locations, map[string]int{})
		r.declared = append(r.declared, at)
	case "clock", "int":
		r.variable(kind, at)
	case "location":
		attribute = r.location(at)
	case "edge":
		attribute = r.readEdge(at)
	case "sync":
		r.sync(at)
	}
	r.attributes(kind, attribute)
}

func (r *reader) field(what string) (string, int) {
	r.expect(":")
	return r.name(what)
}

func (r *reader) number() int {
	r.expect(":")
	return r.integer()
}

func (r *reader) declare(known map[string]int, what string) string {
	name, at := r.field("the name of the " + what)
	if _, ok := known[name]; ok {
		r.fail(at, "%s %s is declared twice", what, name)
	}
	known[name] = len(known)
	return name
}

func lookUp[T any](r *reader, known map[string]T, what string) T {
	name, at := r.name("the name of the " + what)
	found, ok := known[name]
	if !ok {
		r.fail(at, "%s %s has not been declared%s", what, name, suggest.Hint(name, slices.Sorted(maps.Keys(known))))
	}
	return found
}

func (r *reader) reference(known map[string]int, what string) int {
	r.expect(":")
	return lookUp(r, known, what)
}

func (r *reader) variable(kind string, at int) {
	v := &timed.Variable{Size: r.number()}
	if v.Size < 1 {
		r.fail(at, "the size must be at least 1")
	}
	if kind == "clock" {
		v.Kind, v.First = timed.Clock, r.ClockCount()+1
		if v.Size > maxClocks-r.ClockCount() {
			r.fail(at, "there are more than %d clocks", maxClocks)
		}
		r.Clocks = append(r.Clocks, v)
	} else {
		v.Min, v.Max, v.Initial = r.number(), r.number(), r.number()
		if v.Initial < v.Min || v.Initial > v.Max {
			r.fail(at, "the initial value %d is outside the range %d..%d", v.Initial, v.Min, v.Max)
		}
		if v.Size > maxIntegers-r.integers {
			r.fail(at, "there are more than %d integers", maxIntegers)
		}
		v.First = r.integers
		r.integers = r.integers + v.Size
		r.Integers = append(r.Integers, v)
	}
	r.expect(":")
	// Format declares all variables first, so the local one would clash when it is read back.
	if v.Name = r.newVariable(); r.wasLocal[v.Name] {
		r.fail(r.at-len(v.Name), "variable %s is declared twice: an edge has it as a local one", v.Name)
	}
	r.variables[v.Name] = v
}

func (r *reader) newVariable() string {
	name, at := r.name("the name of the variable")
	if r.variables[name] != nil || r.locals[name] != nil {
		r.fail(at, "variable %s is declared twice", name)
	}
	return name
}

func (r *reader) location(at int) (attribute func(key string) bool) {
	p := r.reference(r.processes, "process")
	l := &timed.Location{Name: r.declare(r.locations[p], "location"), Place: r.place(at)}
	r.Processes[p].Locations = append(r.Processes[p].Locations, l)
	return func(key string) bool {
		switch key {
		case "initial":
			l.Initial = true
		case "urgent":
			l.Urgent = true
		case "committed":
			l.Committed = true
		case "invariant":
			l.Invariant = append(l.Invariant, r.condition()...)
		case "labels":
			for label := range strings.SplitSeq(r.text[r.at:r.end], ",") {
				if label = strings.TrimSpace(label); strings.ContainsFunc(label, unicode.IsSpace) {
					r.fail(r.skip(true), "labels are separated by commas, and have no blanks")
				} else if label != "" {
					l.Labels = append(l.Labels, label)
				}
			}
			r.at = r.end
		default:
			return false
		}
		return true
	}
}

func (r *reader) readEdge(at int) (attribute func(key string) bool) {
	p := r.reference(r.processes, "process")
	from := r.Processes[p].Locations[r.reference(r.locations[p], "location")]
	e := &timed.Edge{To: r.reference(r.locations[p], "location"), Place: r.place(at)}
	e.Event = r.reference(r.events, "event")
	from.Edges = append(from.Edges, e)
	locals := map[string]*timed.Variable{}
	return func(key string) bool {
		switch key {
		case "provided":
			if e.Guard = append(e.Guard, r.condition()...); e.Guard != nil {
				r.guarded[timed.Party{Process: p, Event: e.Event, Weak: true}] = at
			}
		case "do":
			r.edge, r.locals = e, locals
			if r.skip(true) < r.end {
				e.Do = append(e.Do, r.statements()...)
			}
			r.locals = nil
		default:
			return false
		}
		return true
	}
}

func (r *reader) sync(at int) {
	var s timed.Sync
	var events []string
	taking := map[int]bool{}
	for r.accept(":") {
		here := r.skip(false)
		p := timed.Party{Process: lookUp(r, r.processes, "process")}
		r.expect("@")
		p.Event = lookUp(r, r.events, "event")
		p.Weak = r.accept("?")
		if taking[p.Process] {
			r.fail(here, "process %s takes part twice", r.Processes[p.Process].Name)
		}
		s.Parties = append(s.Parties, p)
		taking[p.Process] = true
		if !slices.Contains(events, r.Events[p.Event]) {
			events = append(events, r.Events[p.Event])
		}
	}
	s.Label = strings.Join(events, "+")
	if s.Parties == nil {
		r.fail(at, "a synchronisation needs its parties, as in sync:P@a:Q@a")
	}
	r.Syncs = append(r.Syncs, s)
}

var knownAttributes = map[string][]string{
	"location": {"initial", "urgent", "committed", "invariant", "labels"},
	"edge":     {"provided", "do"},
}

// operand matches a name, with any index, that is compared or assigned to.
var operand = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([\pL_][\pL\d_.]*)\s*(?:\[.*?\])?\s*[<>=!]|[<>=]\s*([\pL_][\pL\d_.]*)`)
})

// ignore passes over an attribute that is for another tool. One that seems meant for the model
// is refused, for without it another model would be checked.
func (r *reader) ignore(kind, key string, at int) {
	if hint := suggest.Hint(key, knownAttributes[kind]); hint != "" {
		r.fail(at, "there is no %s attribute %s%s", kind, key, hint)
	}
	for owner, known := range knownAttributes {
		if slices.Contains(known, key) {
			r.fail(at, "the attribute %s is for each %s, and means nothing for this %s", key, owner, kind)
		}
	}
	for _, m := range operand().FindAllStringSubmatch(r.text[r.at:r.end], -1) {
		if name := m[1] + m[2]; r.variables[name] != nil {
			r.fail(at, "there is no %s attribute %s, so what it says of %s would be lost; use invariant, provided or do", kind, key, name)
		}
	}
	r.at = r.end
	if !r.ignored[kind+" "+key] {
		r.ignored[kind+" "+key] = true
		r.Warnings = append(r.Warnings, fmt.Sprintf("%s: the %s attribute %s is ignored", r.place(at), kind, key))
	}
}

// attributes reads the braces of a declaration, and gives each value to read.
func (r *reader) attributes(kind string, read func(key string) bool) {
	open := r.skip(false)
	if !r.accept("{") {
		return
	}
	r.skip(true)
	if r.accept("}") {
		return
	}
	for more := true; more; r.at++ {
		r.skip(true)
		key, at := r.name("an attribute")
		r.expect(":")
		length := strings.IndexAny(r.text[r.at:], ":{}#")
		if length < 0 || r.text[r.at+length] == '{' || r.text[r.at+length] == '#' {
			r.fail(open, "this brace is not closed")
		}
		r.end = r.at + length
		if read == nil || !read(key) {
			r.ignore(kind, key, at)
		}
		if r.skip(true) < r.end {
			r.expected("the end of the attribute " + key)
		}
		more = r.text[r.at] == ':'
		r.end = len(r.text)
	}
}

// finish checks the whole, and lets each process take alone the events that no sync names for it.
func (r *reader) finish() {
	if r.Name == "" || r.Processes == nil {
		r.fail(r.at, "the file has no system with a process")
	}
	named := map[timed.Party]bool{}
	for _, s := range r.Syncs {
		for _, p := range s.Parties {
			if at, ok := r.guarded[p]; ok {
				r.fail(at, "this edge has a guard, but %s@%s is synchronised weakly", r.Processes[p.Process].Name, r.Events[p.Event])
			}
			named[timed.Party{Process: p.Process, Event: p.Event}] = true
		}
	}
	for i, p := range r.Processes {
		if !slices.ContainsFunc(p.Locations, func(l *timed.Location) bool { return l.Initial }) {
			r.fail(r.declared[i], "process %s has no initial location", p.Name)
		}
		for _, l := range p.Locations {
			for _, e := range l.Edges {
				if alone := (timed.Party{Process: i, Event: e.Event}); !named[alone] {
					named[alone] = true
					r.Syncs = append(r.Syncs, timed.Sync{Label: r.Events[e.Event], Parties: []timed.Party{alone}})
				}
			}
		}
	}
}
