package flow

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
)

// operands returns what is called, and then the arguments.
func (t *translator) operands(f *frame, c *ssa.CallCommon) record {
	return append(record{t.get(f, c.Value)}, t.getAll(f, c.Args)...)
}

func (t *translator) deferCall(f *frame, d *ssa.Defer) {
	operands := t.operands(f, &d.Call)
	if d.DeferStack != nil {
		t.refuse("defer in a range over a function")
	} else if len(f.deferred) == mostInstances {
		t.refuse("defer in a long loop")
	} else if _, builtIn := d.Call.Value.(*ssa.Builtin); builtIn || d.Call.IsInvoke() {
		t.refuse("deferring a built-in function or a method of an interface")
	}
	// A panic ends the analysis of its path, which is right only if nothing recovers from it.
	for _, a := range t.followed(operands[0]) {
		if a.function != nil {
			t.refuseRecover(a.function)
		}
	}
	f.deferred = append(slices.Clip(f.deferred), deferral{d, operands})
}

func (t *translator) refuseRecover(deferred *ssa.Function) {
	for instr := range instructions(deferred) {
		if call, ok := instr.(*ssa.Call); ok {
			if b, ok := call.Call.Value.(*ssa.Builtin); ok && b.Name() == "recover" {
				t.at = instr
				t.refuse("recover")
			} else if wrapped := call.Call.StaticCallee(); wrapped != nil && deferred.Synthetic != "" && deferred.Syntax() == nil {
				t.refuseRecover(wrapped)
			}
		}
	}
}

// resume goes on after the call that the top frame has made.
func (t *translator) resume(s *state, results record) {
	f := s.top()
	if call, ok := f.instruction().(*ssa.Call); ok { // else there may be more deferred calls
		f.env[call] = results
		if len(results) == 1 {
			f.env[call] = results[0]
		}
		f.next++
	}
	t.waiting = append(t.waiting, s)
}

func (t *translator) call(s *state, c *ssa.CallCommon, operands record) {
	if b, ok := c.Value.(*ssa.Builtin); ok {
		if results, ok := t.builtIn(s, b.Name(), c, operands[1:]); ok {
			t.resume(s, results)
		}
		return
	}
	for _, a := range t.nonNil(s, operands[0]) {
		s, args := s.fork(a.when), operands[1:]
		switch {
		case s == nil:
		case a.callback != nil:
			t.callParameter(s, a.callback, args)
		case a.dynamic == foreignError:
			t.refuse("a method of an error from outside")
		case c.IsInvoke():
			t.enter(s, t.code.LookupMethod(a.dynamic, c.Method.Pkg(), c.Method.Name()), nil, slices.Concat(a.parts, args))
		default:
			t.enter(s, a.function, a.parts, args)
		}
	}
}

func (t *translator) enter(s *state, callee *ssa.Function, bindings, args record) {
	switch {
	case callee.Blocks == nil:
		t.resume(s, t.library(s, callee, args))
	case slices.ContainsFunc(s.stack, func(f *frame) bool { return f.block.Parent() == callee }):
		t.refuse("the recursive call of %s", callee.Name())
	default:
		t.push(s, callee, bindings, args)
		t.waiting = append(t.waiting, s)
	}
}

// callParameter calls a callback, whose results become inputs.
func (t *translator) callParameter(s *state, o *callback, args record) {
	if sharesMemory(args) || hidesMemory(args, o.signature.Params()) {
		t.refuse("giving %s a pointer, a slice or a function", o.name)
	}
	results := assemble(o.name+"()", o.signature.Results(), t.supplied).(record)
	if changes := t.callOut(s, o.name, true); len(results)+len(changes) > 0 {
		t.from.Calls = append(t.from.Calls, Call{s.guard(), o, results, changes})
	}
	if t.shows(o) {
		s.event, s.place = o.name, t.here()
	}
	t.resume(s, results)
}

// sharesMemory reports whether whoever has a value could change the state with it.
func sharesMemory(v value) bool {
	switch v := v.(type) {
	case record:
		return slices.ContainsFunc(v, sharesMemory)
	case reference:
		return slices.ContainsFunc(v, func(a alternative) bool {
			return a.object != nil || a.function != nil || a.callback != nil || a.dynamic != foreignError && sharesMemory(a.parts)
		})
	}
	return false
}

// hidesMemory reports whether an opaque part of a value may point into the state.
func hidesMemory(v value, of types.Type) bool {
	switch v := v.(type) {
	case record:
		for i, part := range v {
			if _, partType := member("", of, i); hidesMemory(part, partType) {
				return true
			}
		}
	case reference:
		return slices.ContainsFunc(v, func(a alternative) bool {
			return a.dynamic != nil && a.dynamic != foreignError && hidesMemory(a.parts[0], a.dynamic)
		})
	case opaque:
		return holdsPointers(of)
	}
	return false
}

func holdsPointers(of types.Type) bool {
	switch of := of.Underlying().(type) {
	case *types.Basic:
		return isUnsafePointer(of)
	case *types.Array:
		return holdsPointers(of.Elem())
	}
	return true
}

// builtIn returns the results of a built-in function, unless it always panics.
func (t *translator) builtIn(s *state, name string, c *ssa.CallCommon, args record) (record, bool) {
	switch name {
	case "print", "println":
		return nil, true
	case "ssa:wrapnilchk":
		r := t.nonNil(s, args[0])
		return record{r}, r != nil
	case "min", "max":
		_, signed, exact := t.scalar(c.Args[0].Type())
		if !exact {
			return record{opaque{}}, true
		}
		best := args[0].(*smt.Term)
		for _, arg := range args[1:] {
			x := arg.(*smt.Term)
			if name == "min" {
				best = smt.Ite(smt.Less(x, best, signed), x, best)
			} else {
				best = smt.Ite(smt.Less(best, x, signed), x, best)
			}
		}
		return record{best}, true
	case "len", "cap":
		width, _, _ := t.scalar(types.Typ[types.Int])
		return record{smt.Resize(t.measure(name, args[0], c.Args[0].Type()), width, true)}, true
	}
	t.refuse("%s", name)
	return nil, false
}

func (t *translator) measure(name string, v value, of types.Type) *smt.Term {
	switch of := of.Underlying().(type) {
	case *types.Pointer:
		return t.measure(name, v, of.Elem())
	case *types.Array:
		return index(of.Len())
	case *types.Slice:
		length, capacity := t.followed(v).size()
		return map[string]*smt.Term{"len": length, "cap": capacity}[name]
	}
	t.refuse("%s of a %s", name, of)
	return nil
}

// foreignError is the dynamic type of the errors that the standard library makes. Each holds a
// pointer that only tells it from the others. It also stands for the unknown type of a caller's error.
var foreignError types.Type = types.NewNamed(types.NewTypeName(token.NoPos, nil, "foreignError", nil), types.NewStruct(nil, nil), nil)

func newError(identity *object) value {
	return only(alternative{dynamic: foreignError, parts: record{only(alternative{object: identity})}})
}

// isSuppliedError reports whether it is an error of the caller's, which may be of any type.
func (a alternative) isSuppliedError() bool {
	return a.dynamic == foreignError && a.parts[0] == opaque{}
}
