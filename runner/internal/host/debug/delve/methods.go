//go:build ((linux || darwin) && (amd64 || arm64)) || (windows && amd64)

package delve

import (
	"debug/dwarf"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-delve/delve/pkg/proc"

	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
	"github.com/proviso-go/proviso/runner/internal/host/debug/watch"
)

// rebuild is the advice for all that the compiler's optimisations hide.
const rebuild = `build the program with -gcflags="all=-N -l"`

// A watchedType is a named type, as a program's debug information has it.
type watchedType struct {
	*process
	pkg, base string
	functions map[string][]*proc.Function // by method; a generic one has several
	generic   bool
	source    *source // nil if it is not at hand
	// suspects are methods that the compiler may have inlined without a trace.
	suspects []string
	programs map[string]bool // whether each file that a child may run has the type
}

// A method is compiled code that stands for an event.
type method struct {
	*proc.Function
	event watch.Method
	results
	receiver  string // the type, with its arguments
	size      int64  // of that type
	byPointer bool
	// stopsAtReturn is set if a call that is not seen to return has panicked.
	stopsAtReturn bool
}

func (t *watchedType) String() string { return strings.ReplaceAll(t.pkg, "%2e", ".") + "." + t.base }

var receiverMarks = strings.NewReplacer("(", "", "*", "", ")", "")

// receiverOf returns the name of a method's type, without arguments.
func receiverOf(fn *proc.Function) string {
	name, _, _ := strings.Cut(fn.ReceiverName(), "[")
	return receiverMarks.Replace(name)
}

// declares reports whether a function is a method of the type, or a literal in one.
func (t *watchedType) declares(fn *proc.Function) bool {
	return fn.PackageName() == t.pkg && receiverOf(fn) == t.base
}

// findType looks a type up by its package's path or name, and its own name.
func findType(p *process, given string) (*watchedType, error) {
	bi := p.BinInfo()
	name, _, _ := strings.Cut(receiverMarks.Replace(given), "[")
	dot := strings.LastIndexByte(name, '.')
	if dot < 0 {
		return nil, fmt.Errorf("monitor.type: %s lacks its package, as in main.%[1]s", given)
	}
	pkg, base := name[:dot], name[dot+1:]

	known := map[string]*watchedType{}
	add := func(pkg, base string) {
		t := &watchedType{process: p, pkg: pkg, base: base, functions: map[string][]*proc.Function{}, programs: map[string]bool{}}
		known[t.String()] = t
	}
	for i := range bi.Functions {
		if fn := &bi.Functions[i]; fn.ReceiverName() != "" && !closure.MatchString(fn.Name) {
			add(fn.PackageName(), receiverOf(fn))
		}
	}
	types, _ := bi.Types() // it never fails
	for _, typ := range types {
		if path, ok := strings.CutSuffix(typ, "."+base); ok && !strings.ContainsAny(path, "*[ ") {
			add(path, base)
		}
	}
	var matches []string
	for full, t := range known {
		if t.base == base && slices.Contains(bi.PackageMap[pkg], t.pkg) {
			matches = append(matches, full)
		}
	}
	t := known[name]
	slices.Sort(matches)
	switch {
	case t != nil:
	case len(matches) == 1:
		t = known[matches[0]]
	case len(matches) > 1:
		return nil, fmt.Errorf("monitor.type: %s may be %s; give its package's whole path", given, strings.Join(matches, " or "))
	default:
		hint := suggest.Hint(name, slices.Sorted(maps.Keys(known)))
		if hint == "" {
			hint = "; if it does use the type, the compiler has inlined it away: " + rebuild
		}
		return nil, fmt.Errorf("monitor.type: %s has no type %s%s", p.name, name, hint)
	}
	for i := range bi.Functions {
		if fn := &bi.Functions[i]; t.declares(fn) && !strings.ContainsAny(fn.BaseName(), ".-") {
			t.functions[fn.BaseName()] = append(t.functions[fn.BaseName()], fn)
			t.generic = t.generic || strings.Contains(fn.Name, "[")
		}
	}
	t.source = readSource(t)
	return t, nil
}

// isWrapper reports whether a function only passes a call on to the method as it was written.
func (t *watchedType) isWrapper(fn *proc.Function) bool {
	if fn.Entry == 0 {
		return false
	}
	file, _ := t.BinInfo().EntryLineForFunc(fn)
	return fn.Trampoline || file == generatedFile || t.generic && !strings.Contains(fn.Name, "go.shape")
}

// methods returns the code of each event. It fails where calls would be missed.
func (t *watchedType) methods(w *watch.Watcher, std library, namedByField bool) (methods []method, err error) {
	inlining, err := t.readInlining(std)
	if err != nil {
		return nil, err
	}
	var inlined []string
	for _, event := range w.Methods() {
		label := event.Name
		name := watch.MethodOf(label)
		if !t.has(name) && t.has(label) {
			name = label
		}
		written := slices.DeleteFunc(slices.Clone(t.functions[name]), t.isWrapper)
		switch {
		case len(written) > 0 || t.source.declares(name):
		case t.functions[name] != nil:
			return nil, fmt.Errorf("%s has its method %s from an embedded field, whose calls do not pass through it; watch that field's type", t, name)
		case t.source != nil:
			return nil, fmt.Errorf("the event %s names no method that %s declares%s", label, t, suggest.Hint(name, t.source.methods))
		default:
			w.Incomplete("%s has no code for %s.%s, and without its source there is no telling whether that is never called or is misspelt", t.name, t, name)
			continue
		}
		if slices.ContainsFunc(written, func(fn *proc.Function) bool { return len(fn.InlinedCalls) > 0 || inlining.inlined[fn.Name] }) {
			inlined = append(inlined, name)
			continue
		}
		// All callers of package main's methods are in that package, which records what it inlines.
		if !inlining.off && (t.pkg != "main" || t.generic || len(written) == 0) {
			t.suspects = append(t.suspects, name)
		}
		for _, fn := range written {
			m := t.method(fn, event)
			if m.results, err = t.resultsOf(fn); err != nil {
				return nil, unwatchable{fmt.Errorf("cannot tell what %s returns: %w", fn.Name, err)}
			}
			if event.Branches && m.truth == nil {
				return nil, fmt.Errorf("the interface tells %s(true) from %[1]s(false), and %s has no result of type bool", label, fn.Name)
			}
			methods = append(methods, m)
		}
	}
	if inlined != nil {
		return nil, t.inlinedError(inlined)
	}
	for _, m := range methods {
		switch {
		case namedByField:
		case !m.byPointer:
			return nil, unwatchable{fmt.Errorf("%s has a value receiver, which is a copy with no address of its own; name a field that tells objects apart with --instance (monitor.instance), or use a pointer receiver", m.Name)}
		case m.size == 0:
			return nil, unwatchable{fmt.Errorf("%s has size zero, so its objects may share one address; give it a field", t)}
		}
	}
	return methods, nil
}

// isSealed reports whether the program has no method that can change the type but the watched ones.
func (t *watchedType) isSealed(watched map[*proc.Function]bool) bool {
	for _, fns := range t.functions {
		for _, fn := range fns {
			if !watched[fn] && !t.isWrapper(fn) && strings.HasPrefix(fn.ReceiverName(), "(*") {
				return false
			}
		}
	}
	return true
}

func (t *watchedType) has(method string) bool {
	return t.functions[method] != nil || t.source.declares(method)
}

func (t *watchedType) method(fn *proc.Function, event watch.Method) method {
	receiver, byPointer := strings.CutPrefix(fn.ReceiverName(), "(*")
	if byPointer {
		receiver = strings.TrimSuffix(receiver, ")")
	}
	m := method{Function: fn, event: event, receiver: t.pkg + "." + receiver, size: 1, byPointer: byPointer}
	if typ, err := t.BinInfo().FindType(m.receiver); err == nil {
		m.size = typ.Size()
	}
	return m
}

func (t *watchedType) inlinedError(methods []string) error {
	return unwatchable{fmt.Errorf("the compiler inlines %s of %s, so not every call can be seen; %s", strings.Join(methods, ", "), t, rebuild)}
}

// An inlining is what the debug information says of the type's package.
type inlining struct {
	off     bool            // no code that could have inlined a method was allowed to
	inlined map[string]bool // functions that are inlined, even if no instruction is left of it
}

func (t *watchedType) readInlining(std library) (inlining, error) {
	result, found := inlining{off: true, inlined: map[string]bool{}}, false
	for entries := t.BinInfo().Images[0].DwarfReader(); ; {
		e, err := entries.Next()
		if e == nil {
			result.off = result.off && found
			return result, err
		}
		name, _ := e.Val(dwarf.AttrName).(string)
		if e.Tag == dwarf.TagCompileUnit {
			producer, _ := e.Val(dwarf.AttrProducer).(string)
			own := name == strings.ReplaceAll(t.pkg, "%2e", ".")
			// A package that is compiled with -l exports no bodies, unless they are generic.
			if strings.Contains(producer, ";") && (own || t.generic && !std.hasPackage(name)) {
				found = true
				result.off = result.off && slices.Contains(strings.Fields(producer), "-l")
			}
			if own {
				continue
			}
		} else if e.Tag == dwarf.TagSubprogram && e.Val(dwarf.AttrInline) != nil {
			result.inlined[name] = true
		}
		entries.SkipChildren()
	}
}
