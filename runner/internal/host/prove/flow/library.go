package flow

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
)

// formatters are the functions of the standard library that only format their arguments.
var formatters = []string{
	"errors.New", "fmt.Errorf", "fmt.Sprint", "fmt.Sprintf", "fmt.Sprintln", "fmt.Print", "fmt.Printf", "fmt.Println",
	"log.Print", "log.Printf", "log.Println", "strconv.Itoa",
}

// library returns the results of a function whose code is not read.
func (t *translator) library(s *state, callee *ssa.Function, args record) record {
	name := callee.String()
	if !slices.Contains(formatters, name) {
		t.refuse("a call of %s, whose code is not read,", name)
	}
	if callee.Signature.Variadic() {
		for _, a := range t.followed(args[len(args)-1]) {
			if a.isNil() {
				continue
			}
			operands, known := s.memory[a.object].(record)
			switch {
			case sharesMemory(operands):
				t.refuse("giving %s a pointer, a slice or a function", name)
			case endsInPanic(t.at.Block()):
			case !known || slices.ContainsFunc(operands, t.hasFormatMethod):
				t.refuse("giving %s a value that may have its own String, Error or Format method", name)
			case slices.ContainsFunc(operands, mayBeCyclic):
				t.refuse("giving %s a slice or a map that may contain itself", name)
			case holdsSuppliedError(operands):
				t.callOut(s, "the Error method of a caller's error", false)
			}
		}
	}
	if strings.HasPrefix(name, "log.") {
		t.callOut(s, "the writer of package log", false)
		if t.survey().redirects {
			t.note(t.here(), "the writer of package log is not followed, and may panic")
			t.require(s, smt.Not(t.perhaps("(the writer panics)")))
		}
	}
	switch results := callee.Signature.Results(); {
	case name == "errors.New" || name == "fmt.Errorf":
		identity := t.allocate(t.here(), "error", foreignError)
		s.memory[identity] = record{}
		return record{newError(identity)}
	case results.Len() == 2: // a count and an error, which hardly anybody reads
		if call, ok := t.at.(*ssa.Call); ok && slices.ContainsFunc(*call.Referrers(), func(use ssa.Instruction) bool { _, ref := use.(*ssa.DebugRef); return !ref }) {
			return t.unknown(results, "the result of "+name).(record)
		}
		return t.zero(results).(record)
	default:
		return t.zero(results).(record)
	}
}

func holdsSuppliedError(operands record) bool {
	return slices.ContainsFunc(operands, func(v value) bool {
		r, _ := v.(reference)
		return slices.ContainsFunc(r, alternative.isSuppliedError)
	})
}

// mayBeCyclic reports whether formatting an interface may overflow the stack. Only a pointer at
// the top is followed by package fmt.
func mayBeCyclic(v value) bool {
	var nests func(of types.Type, outer []types.Type) bool
	nests = func(of types.Type, outer []types.Type) bool {
		if slices.Contains(outer, of) {
			return true
		}
		inner := append(outer, of)
		switch of := of.Underlying().(type) {
		case *types.Pointer:
			return outer == nil && nests(of.Elem(), inner)
		case *types.Struct:
			return slices.ContainsFunc(slices.Collect(of.Fields()), func(f *types.Var) bool { return nests(f.Type(), inner) })
		case interface{ Elem() types.Type }:
			return nests(of.Elem(), inner)
		}
		return false
	}
	r, _ := v.(reference)
	return slices.ContainsFunc(r, func(a alternative) bool {
		return a.dynamic != nil && hidesMemory(a.parts[0], a.dynamic) && nests(a.dynamic, nil)
	})
}

func endsInPanic(b *ssa.BasicBlock) bool {
	_, ok := b.Instrs[len(b.Instrs)-1].(*ssa.Panic)
	return ok
}

// hasFormatMethod reports whether formatting an interface may run code of the user's, which can do anything.
func (t *translator) hasFormatMethod(v value) bool {
	seen := map[types.Type]bool{foreignError: true, nil: true}
	var has func(types.Type) bool
	has = func(of types.Type) bool {
		if seen[of] {
			return false
		}
		seen[of] = true
		for _, name := range []string{"String", "GoString", "Error", "Format"} {
			if method := t.code.MethodSets.MethodSet(of).Lookup(nil, name); method != nil && t.sources[method.Obj().Pkg()] != nil {
				return true
			}
		}
		switch of := of.Underlying().(type) {
		case *types.Struct:
			return slices.ContainsFunc(slices.Collect(of.Fields()), func(f *types.Var) bool { return has(f.Type()) })
		case *types.Map:
			return has(of.Key()) || has(of.Elem())
		case interface{ Elem() types.Type }:
			return has(of.Elem())
		}
		// Through these, a method of the standard library may come to the user's, as reflect.Value does.
		_, function := of.Underlying().(*types.Signature)
		return function || isUnsafePointer(of) || types.IsInterface(of)
	}
	r, followed := v.(reference)
	return !followed || slices.ContainsFunc(r, func(a alternative) bool { return has(a.dynamic) })
}
