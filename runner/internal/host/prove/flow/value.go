package flow

import (
	"fmt"
	"go/constant"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
)

// A value is a *smt.Term for a boolean or an integer, a record, a reference, or opaque. It
// never changes.
type value any

// A record is a struct, an array or several results.
type record []value

// An opaque value is one of which nothing is known.
type opaque struct{}

// A reference is a pointer, a slice, a function or an interface: one of some alternatives.
type reference []alternative

// An alternative is what a reference is when a formula holds. With nothing else set, it is nil.
type alternative struct {
	when *smt.Term
	// A pointer leads into an object by a path of fields and indexes.
	object *object
	path   []int
	// A function is the program's, or a parameter.
	function *ssa.Function
	callback *callback
	// An interface has a dynamic type.
	dynamic types.Type
	// parts has a pointer's computed indexes, followed for a slice by its offset, length and
	// capacity; or a closure's bindings; or an interface's value.
	parts record
}

// computed stands in a path for the next of the parts.
const computed = -1

// An object is one instance of a variable in memory.
type object struct {
	site string // the same for all instances that one instruction makes in one chain of calls
	name string
	of   types.Type
	age  int
	// variable is set if it is a package-level one, and addressed if a pointer may lead to it.
	variable  *ssa.Global
	addressed bool
}

func byAge(a, b *object) int { return a.age - b.age }

// A callback is a function parameter. Its code is unknown, so it may return anything.
type callback struct {
	name      string
	signature *types.Signature
}

func (o *callback) isEvent() bool { return o.signature.Params().Len()+o.signature.Results().Len() == 0 }

// mostCells is how many booleans and integers an array may have for its contents to be followed.
const mostCells = 4096

func only(a alternative) reference {
	a.when = smt.True
	return reference{a}
}

func (a alternative) isNil() bool {
	return a.object == nil && a.function == nil && a.callback == nil && a.dynamic == nil
}

// resembles reports whether two alternatives differ at most in their parts.
func (a alternative) resembles(b alternative) bool {
	return a.object == b.object && slices.Equal(a.path, b.path) && a.function == b.function && a.callback == b.callback &&
		(a.dynamic == b.dynamic || a.dynamic != nil && b.dynamic != nil && types.Identical(a.dynamic, b.dynamic))
}

// choose returns a if the condition holds, and else b.
func choose(condition *smt.Term, a, b value) value {
	switch {
	case condition == smt.True:
		return a
	case condition == smt.False:
		return b
	case a == opaque{} || b == opaque{}:
		return opaque{}
	}
	switch a := a.(type) {
	case record:
		b := b.(record)
		if len(a) == 0 || &a[0] == &b[0] {
			return a
		}
		chosen := make(record, len(a))
		for i := range a {
			chosen[i] = choose(condition, a[i], b[i])
		}
		return chosen
	case reference:
		return a.or(condition, b.(reference))
	}
	return smt.Ite(condition, a.(*smt.Term), b.(*smt.Term))
}

func (r reference) or(condition *smt.Term, other reference) (chosen reference) {
	for _, a := range r {
		if i := slices.IndexFunc(other, a.resembles); i >= 0 {
			a.when = smt.Ite(condition, a.when, other[i].when)
			a.parts = choose(condition, a.parts, other[i].parts).(record)
		} else {
			a.when = smt.And(condition, a.when)
		}
		chosen = append(chosen, a)
	}
	for _, b := range other {
		if !slices.ContainsFunc(r, b.resembles) {
			b.when = smt.And(smt.Not(condition), b.when)
			chosen = append(chosen, b)
		}
	}
	return chosen
}

// scalar returns the width of a boolean or integer type.
func (p *Package) scalar(t types.Type) (width int, signed, ok bool) {
	basic, ok := types.Default(t).Underlying().(*types.Basic)
	if !ok || basic.Info()&types.IsInteger == 0 {
		return 0, false, ok && basic.Info()&types.IsBoolean != 0
	}
	return 8 * int(p.sizes.Sizeof(basic)), basic.Info()&types.IsUnsigned == 0, true
}

func cells(t types.Type) int64 {
	switch t := t.Underlying().(type) {
	case *types.Array:
		return min(t.Len(), mostCells+1) * max(1, min(cells(t.Elem()), mostCells+1))
	case *types.Struct:
		var n int64
		for f := range t.Fields() {
			n += cells(f.Type())
		}
		return n
	}
	return 1
}

// member returns the name and type of a part of a record. The type is nil if the record's is,
// or if it has no such part.
func member(name string, t types.Type, i int) (string, types.Type) {
	if t != nil {
		switch t := t.Underlying().(type) {
		case *types.Struct:
			if i < t.NumFields() {
				return name + "." + t.Field(i).Name(), t.Field(i).Type()
			}
		case *types.Array:
			if int64(i) < t.Len() {
				return fmt.Sprintf("%s[%d]", name, i), t.Elem()
			}
		case *types.Tuple:
			if i < t.Len() {
				return fmt.Sprintf("%s#%d", name, i), t.At(i).Type()
			}
		}
	}
	return fmt.Sprintf("%s#%d", name, i), nil
}

// assemble makes a value of a type out of those of its leaves.
func assemble(name string, t types.Type, leaf func(name string, t types.Type) value) value {
	switch u := t.Underlying().(type) {
	case *types.Array, *types.Struct, *types.Tuple:
		if _, ok := u.(*types.Array); ok && cells(t) > mostCells {
			return opaque{}
		}
		r := record{}
		for inner, part := member(name, t, 0); part != nil; inner, part = member(name, t, len(r)) {
			r = append(r, assemble(inner, part, leaf))
		}
		return r
	}
	return leaf(name, t)
}

func (p *Package) zero(t types.Type) value {
	return assemble("", t, func(_ string, t types.Type) value {
		if width, _, ok := p.scalar(t); ok {
			return smt.Const(width, 0)
		}
		switch t.Underlying().(type) {
		case *types.Pointer, *types.Slice, *types.Signature, *types.Interface:
			return only(alternative{})
		}
		return opaque{}
	})
}

// constant returns the zero value if c is nil.
func (p *Package) constant(c constant.Value, t types.Type) value {
	width, _, ok := p.scalar(t)
	switch {
	case c == nil || !ok:
		return p.zero(t)
	case width == 0 && constant.BoolVal(c):
		return smt.True
	case width == 0:
		return smt.False
	}
	if n, exact := constant.Int64Val(constant.ToInt(c)); exact {
		return smt.Const(width, uint64(n))
	}
	n, _ := constant.Uint64Val(constant.ToInt(c))
	return smt.Const(width, n)
}

// index returns a constant of the width in which indexes are computed.
func index(i int64) *smt.Term { return smt.Const(64, uint64(i)) }
