package audit

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"

	"github.com/proviso-go/proviso/vm/heap"
)

// Building is true while packages are initialised, and while a model is built.
var Building atomic.Bool

func init() { Building.Store(true) }

// A capture is a variable's address or value, as the plan says.
type capture struct {
	variable int
	value    any
}

var (
	keptMu sync.Mutex // a model may be built on several goroutines
	kept   []capture

	// initial holds the package-level variables, and what closures captured
	// during package initialisation. All instances have these in common.
	initial []capture
)

// Keep registers a variable that outlives the steps. It returns true.
func Keep(variable int, value any) bool {
	keptMu.Lock()
	defer keptMu.Unlock()
	kept = append(kept, capture{variable, value})
	return true
}

func takeKept() []capture {
	keptMu.Lock()
	defer keptMu.Unlock()
	list := kept
	kept = nil
	return slices.DeleteFunc(list, capture.trusted)
}

// plainSink reports whether a logger writes to a buffer or to another logger. Such a sink needs
// no watch: a step can read it only through a variable, which is watched.
func (c capture) plainSink() bool {
	if c.variable < 0 || !plan.Variables[c.variable].Sink {
		return false
	}
	switch c.value.(type) {
	case nil, *bytes.Buffer, *strings.Builder:
		return true
	}
	t := reflect.TypeOf(c.value)
	isHandler := t.NumMethod() > 0
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return isHandler && Logs(t.PkgPath())
}

// listening says that the job has a listener of the user's.
var listening atomic.Bool

// Listen says that the job has a listener of the user's. Its code is not in the plan, and
// may change anything, so all that steps read is then watched.
func Listen() { listening.Store(true) }

// roots are the variables through which the steps of an instance can change memory.
type roots struct {
	constants []heap.Root
	variables map[string]int // by the name of the root
	mentions  []Mention
	sinks     []capture // what its loggers write to
	readOnly  []capture // those that are left out
	common    []capture // those that all instances have, read-only or not
	params    []any     // pointers to the variables of the Params
	// sharesParam says that all instances have one of those in common.
	sharesParam bool
	// racy says that steps may change memory that all instances have in common, in
	// a way that would crash, or mislead the watch, if two ran at once.
	racy bool
}

// newRoots picks the roots of an instance. Of the variables that its steps only
// read, it takes the aliases alone.
func newRoots(scope Scope, own []capture, aliases map[int]bool) *roots {
	r := &roots{variables: map[string]int{}}
	read, exposed, written := map[int]bool{}, map[int]bool{}, map[int]bool{}
	for _, id := range scope.Mentions {
		m := plan.Mentions[id]
		if m.Read {
			read[m.Variable] = true
			continue
		}
		r.mentions = append(r.mentions, m)
		exposed[m.Variable] = true
		written[m.Variable] = written[m.Variable] || m.Write
	}
	if listening.Load() {
		for _, id := range scope.Reads {
			exposed[id] = true
		}
	}
	for _, c := range own {
		if c.variable == ParamVariable && reflect.ValueOf(c.value).Kind() == reflect.Pointer {
			r.params = append(r.params, c.value)
		}
	}
	for _, c := range initial {
		if read[c.variable] || exposed[c.variable] {
			r.common = append(r.common, c)
		}
		if exposed[c.variable] && !c.plainSink() {
			v := plan.Variables[c.variable]
			r.racy = r.racy || written[c.variable] || v.HasLock || v.HasMap && scope.WritesMaps
		}
	}

	var all []capture
	for _, c := range slices.Concat(r.common, own) {
		if exposed[c.variable] && plan.Variables[c.variable].Sink {
			r.sinks = append(r.sinks, c)
		}
		if c.plainSink() {
			continue
		}
		if exposed[c.variable] || aliases[c.variable] {
			all = append(all, c)
		} else if read[c.variable] {
			r.readOnly = append(r.readOnly, c)
		}
	}
	slices.SortStableFunc(all, func(a, b capture) int { return a.variable - b.variable })
	seen, uses := map[any]bool{}, map[string]int{}
	for _, c := range all {
		pointer, identity := rootOf(c.value)
		if pointer == nil || seen[identity] {
			continue
		}
		seen[identity] = true
		// Names are made unique, so that a changed path leads back to its variable.
		name := plan.Variables[c.variable].Name
		uses[name]++
		if uses[name] > 1 {
			name += "#" + strconv.Itoa(uses[name])
		}
		r.constants = append(r.constants, heap.Root{Name: name, Pointer: pointer})
		r.variables[name] = c.variable
	}
	return r
}

// rootOf returns a pointer to all that a registered value reaches, and a key
// that is the same for values which reach the same. Where it can, it leaves out
// the value itself, which cannot change but would be watched.
func rootOf(value any) (pointer, identity any) {
	v := reflect.ValueOf(value)
	switch kind := v.Kind(); {
	case kind == reflect.Invalid, (kind == reflect.Pointer || kind == reflect.Map) && v.IsNil(), kind == reflect.Slice && v.Cap() == 0:
		return nil, nil
	case kind == reflect.Pointer:
		return value, value
	case kind == reflect.Slice:
		pointer = reflect.NewAt(reflect.ArrayOf(v.Cap(), v.Type().Elem()), v.UnsafePointer()).Interface()
		return pointer, pointer
	}
	holder := copyOf(v).Addr()
	if v.Kind() == reflect.Map {
		return holder.Interface(), v.UnsafePointer()
	}
	return holder.Interface(), holder.Interface()
}

// untouchedBy explores a replayed object, which must change nothing that outlives its instances.
// The watch on steps comes too late for that: it would not see a flag being set again.
func (r *roots) untouchedBy(explore func() error) error {
	replays.Store(true)
	exploring.Store(true)
	defer exploring.Store(false)
	if len(r.constants) == 0 {
		return explore()
	}
	watch := heap.WatchRoots(r.constants)
	err := explore()
	path, changed := watch.Changed()
	id, ok := r.variables[r.rootAt(path)]
	switch {
	case !changed || !ok:
		return err
	case plan.Variables[id].Library:
		markLibraryState("a replayed object", id, r.mentions)
		return err
	}
	v := plan.Variables[id]
	return fmt.Errorf("a replayed object changes %s, which outlives it, so a fresh instance would not start afresh\n\t%s is declared at %s\n\tdeclare it inside the function that makes the Replay, and test it in Check", path, v.Name, v.Place)
}

// hidden returns the error for a change, by the given code, to the value at a path of the watch.
func (r *roots) hidden(culprit, path string) error {
	root := r.rootAt(path)
	if root == "" {
		return fmt.Errorf("%s changes %s, which no chart's Data reaches, so backtracking cannot restore it\n\tit belongs to a value of a Param; pass that value to Data too", culprit, path)
	}
	id := r.variables[root]
	v := plan.Variables[id]
	before, after, _ := strings.Cut(path, root)
	if listening.Load() {
		culprit += ", or a listener,"
	}
	return fmt.Errorf("%s changes %s, which no chart's Data reaches, so backtracking cannot restore it\n\t%s is declared at %s%s\n\tpass it to Data, or declare it inside the action if it is only a temporary",
		culprit, before+v.Name+after, v.Name, v.Place, r.suspects(id, after))
}

// rootAt returns the name of the root that a path starts at, or "".
func (r *roots) rootAt(path string) (root string) {
	path = strings.TrimLeft(path, "(*")
	for name := range r.variables {
		rest, ok := strings.CutPrefix(path, strings.TrimLeft(name, "(*"))
		if ok && len(name) > len(root) && (rest == "" || strings.ContainsAny(rest[:1], ".[)")) {
			root = name
		}
	}
	return root
}

// suspects names the lines that best explain a change to a variable, along the rest of a path.
func (r *roots) suspects(variable int, rest string) string {
	fields := strings.FieldsFunc(rest, func(c rune) bool { return c != '_' && !unicode.IsLetter(c) && !unicode.IsDigit(c) })
	onPath := func(m Mention) bool {
		return !slices.ContainsFunc(m.Fields, func(f string) bool { return !slices.Contains(fields, f) })
	}
	for _, kind := range []struct {
		verb     string
		variable int
		write    bool
	}{{"written", variable, true}, {"written", NoVariable, true}, {"used", variable, false}} {
		var places []string
		for _, m := range r.mentions {
			if m.Variable == kind.variable && m.Write == kind.write && onPath(m) && !slices.Contains(places, m.Place) {
				places = append(places, m.Place)
			}
		}
		if most := 3; len(places) > most {
			places = append(places[:most], "elsewhere")
		}
		if len(places) > 0 {
			return "\n\tit is " + kind.verb + " at " + strings.Join(places, " or ")
		}
	}
	return ""
}
