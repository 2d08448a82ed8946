package instrument

import (
	"cmp"
	"go/constant"
	"go/types"
	"maps"
	"slices"
	"strconv"

	"github.com/proviso-go/proviso/vm/heap"
)

// planNamings tells the traces which constants each type has, and whose String methods to leave alone.
func (a *analysis) planNamings() {
	var declared []*types.Named
	var constants []*types.Const
	for _, obj := range a.info.Defs {
		if obj == nil || a.local[obj.Pkg()] == nil {
			continue
		}
		switch obj := obj.(type) {
		case *types.TypeName:
			if t, ok := obj.Type().(*types.Named); ok && !obj.IsAlias() && !types.IsInterface(t) {
				declared = append(declared, t)
			}
		case *types.Const:
			constants = append(constants, obj)
		}
	}
	names := a.constantNames(constants)
	h := a.newHarmless(declared)
	a.Plan.Namings = map[string]heap.Naming{"errors.joinError": {Unsafe: !h.errors}} // it calls the Error of each that it holds
	for _, t := range declared {
		name := t.Obj()
		naming := heap.Naming{Constants: names[name], Unsafe: !a.inLibrary(name.Pkg()) && !h.prints(types.NewPointer(t))}
		// Package reflect cannot tell apart types of one name that different functions declare.
		key := reflectedPath(name.Pkg()) + "." + name.Name()
		if other, ok := a.Plan.Namings[key]; ok {
			naming.Unsafe = naming.Unsafe || other.Unsafe
			if !maps.Equal(naming.Constants, other.Constants) {
				naming.Constants = nil
			}
		}
		a.Plan.Namings[key] = naming
	}
	maps.DeleteFunc(a.Plan.Namings, func(_ string, n heap.Naming) bool { return n.Constants == nil && !n.Unsafe })
}

// constantNames returns, for each type, the first name of each value. Only the constants that
// are declared beside their type count: one in a function or another package has a meaning only there.
func (a *analysis) constantNames(constants []*types.Const) map[*types.TypeName]map[string]string {
	slices.SortFunc(constants, func(x, y *types.Const) int { return cmp.Compare(x.Pos(), y.Pos()) })
	names := map[*types.TypeName]map[string]string{}
	for _, c := range constants {
		t, ok := types.Unalias(c.Type()).(*types.Named)
		if !ok || c.Name() == "_" || c.Parent() != t.Obj().Parent() {
			continue
		}
		value := c.Val().ExactString()
		switch {
		case c.Val().Kind() == constant.String:
			value = strconv.Quote(constant.StringVal(c.Val()))
		case !isBasic(t, types.IsInteger|types.IsBoolean):
			continue
		}
		if names[t.Obj()] == nil {
			names[t.Obj()] = map[string]string{}
		}
		names[t.Obj()][value] = cmp.Or(names[t.Obj()][value], c.Name())
	}
	return names
}
