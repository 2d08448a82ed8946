package flow

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
)

func (t *translator) get(f *frame, v ssa.Value) value {
	switch v := v.(type) {
	case *ssa.Const:
		return t.constant(v.Value, v.Type())
	case *ssa.Function:
		return only(alternative{function: v})
	case *ssa.Global:
		return only(alternative{object: t.use(v)})
	case *ssa.Builtin:
		return opaque{}
	}
	return f.env[v]
}

func (t *translator) getAll(f *frame, values []ssa.Value) record {
	r := make(record, len(values))
	for i, v := range values {
		r[i] = t.get(f, v)
	}
	return r
}

// execute runs the current instruction, and reports whether the next one follows.
func (t *translator) execute(s *state, f *frame) bool {
	switch instr := t.at.(type) {
	case *ssa.DebugRef:
		t.checkFolding(instr)
		return !dereferences(instr) || t.nonNil(s, t.get(f, instr.X)) != nil
	case *ssa.Jump:
		t.jump(s, f.block.Succs[0])
	case *ssa.If:
		condition := t.get(f, instr.Cond).(*smt.Term)
		t.jump(s.fork(condition), f.block.Succs[0])
		if s.assume(smt.Not(condition)) {
			t.jump(s, f.block.Succs[1])
		}
	case *ssa.Panic:
		t.require(s, smt.False)
	case *ssa.Return:
		results := t.getAll(f, instr.Results)
		if s.stack = s.stack[:len(s.stack)-1]; len(s.stack) > 0 {
			t.resume(s, results)
		}
	case *ssa.Call:
		t.call(s, &instr.Call, t.operands(f, &instr.Call))
	case *ssa.Defer:
		t.deferCall(f, instr)
		return true
	case *ssa.RunDefers:
		if len(f.deferred) == 0 {
			return true
		}
		d := f.deferred[len(f.deferred)-1]
		f.deferred, t.at = f.deferred[:len(f.deferred)-1], d.Defer
		t.call(s, &d.Call, d.operands)
	case *ssa.Store:
		return t.store(s, t.get(f, instr.Addr), t.get(f, instr.Val), instr.Val.Type())
	case ssa.Value:
		f.env[instr] = t.compute(s, f, instr)
		return f.env[instr] != nil
	default:
		t.refuse("%s", construct(instr))
	}
	return false
}

// dereferences reports whether a DebugRef is all that SSA has of a check for nil, as in (*p).method().
func dereferences(ref *ssa.DebugRef) bool {
	_, star := ref.Expr.(*ast.StarExpr)
	return star && ref.IsAddr
}

// checkFolding refuses a conversion that SSA gets wrong. It neither wraps nor rounds a value that
// is constant to it but not to Go, such as T(-1) in generic code.
func (t *translator) checkFolding(ref *ssa.DebugRef) {
	c, folded := ref.X.(*ssa.Const)
	call, converts := ref.Expr.(*ast.CallExpr)
	if !folded || !converts || c.Value == nil || len(call.Args) != 1 {
		return
	}
	width, signed, _ := t.scalar(c.Type())
	if width == 0 {
		return
	}
	wrong := smt.Number(width, t.constant(c.Value, c.Type()).(*smt.Term).Value, signed) != constant.ToInt(c.Value).ExactString()
	for _, instr := range ref.Block().Instrs {
		if operand, ok := instr.(*ssa.DebugRef); ok && operand.Expr == ast.Unparen(call.Args[0]) {
			_, _, exact := t.scalar(operand.X.Type())
			wrong = wrong || !exact
		}
	}
	if name, ok := call.Fun.(*ast.Ident); wrong && (!ok || name.Name != "len" && name.Name != "cap") {
		t.refuse("a conversion that may change a fixed value, unless a variable holds that,")
	}
}

// compute returns the value of an instruction, or nil if it always panics.
func (t *translator) compute(s *state, f *frame, instr ssa.Value) value {
	switch v := instr.(type) {
	case *ssa.Alloc:
		site, name := s.callers()+fmt.Sprintf("%p", v), v.Comment
		if name == "complit" || name == "new" || !token.IsIdentifier(name) {
			name = f.names[v]
		}
		o := t.allocate(site, name, v.Type().Underlying().(*types.Pointer).Elem())
		if size := t.sizes.Sizeof(o.of); size < 0 || size > largestVariable {
			t.refuse("a variable of more than %d GiB, for which there may be no room,", largestVariable>>30)
		}
		o.addressed, s.memory[o] = v.Heap, t.zero(o.of)
		return only(alternative{object: o})
	case *ssa.BinOp:
		return t.binary(s, v, t.get(f, v.X), t.get(f, v.Y))
	case *ssa.UnOp:
		return t.unary(s, v, t.get(f, v.X))
	case *ssa.Convert:
		return t.convert(v, t.get(f, v.X))
	case *ssa.ChangeType:
		return t.get(f, v.X)
	case *ssa.ChangeInterface:
		return t.get(f, v.X)
	case *ssa.MakeInterface:
		return only(alternative{dynamic: v.X.Type(), parts: record{t.get(f, v.X)}})
	case *ssa.MakeClosure:
		return only(alternative{function: v.Fn.(*ssa.Function), parts: t.getAll(f, v.Bindings)})
	case *ssa.Extract:
		return t.get(f, v.Tuple).(record)[v.Index]
	case *ssa.Field:
		return t.get(f, v.X).(record)[v.Field]
	case *ssa.FieldAddr:
		return t.narrow(s, t.get(f, v.X), func(a *alternative) { a.path = append(slices.Clip(a.path), v.Field) })
	case *ssa.Index:
		elements, length := t.get(f, v.X), int64(0)
		if array, ok := v.X.Type().Underlying().(*types.Array); ok {
			length = array.Len()
		} else if text, ok := constantBytes(v.X); ok {
			elements, length = text, int64(len(text))
		} else {
			break
		}
		if i := t.index(f, v.Index); t.require(s, smt.Less(i, index(length), false)) {
			return t.read(elements, []int{computed}, record{i}, v.Type())
		}
		return nil
	case *ssa.IndexAddr:
		return t.element(s, t.asSlice(s, t.get(f, v.X), v.X.Type()), t.index(f, v.Index))
	case *ssa.Slice:
		if _, text := v.X.Type().Underlying().(*types.Basic); !text {
			return t.slice(s, t.asSlice(s, t.get(f, v.X), v.X.Type()), t.index(f, v.Low), t.index(f, v.High), t.index(f, v.Max))
		}
	}
	t.refuse("%s", construct(t.at))
	return nil
}

// constantBytes returns those of a constant string, which may serve as a table.
func constantBytes(v ssa.Value) (bytes record, ok bool) {
	c, ok := v.(*ssa.Const)
	if !ok || c.Value == nil || c.Value.Kind() != constant.String {
		return nil, false
	}
	for _, b := range []byte(constant.StringVal(c.Value)) {
		bytes = append(bytes, smt.Const(8, uint64(b)))
	}
	return bytes, true
}

// construct names the kind of an instruction that is refused.
func construct(instr ssa.Instruction) string {
	switch instr := instr.(type) {
	case *ssa.Go:
		return "a go statement"
	case *ssa.MakeChan, *ssa.Send, *ssa.Select, *ssa.UnOp:
		return "a channel"
	case *ssa.MakeMap, *ssa.MapUpdate, *ssa.Lookup:
		return "a map"
	case *ssa.Range, *ssa.Next:
		return "a range over a map or a string"
	case *ssa.Index, *ssa.Slice:
		return "a part of a string that is not constant"
	case *ssa.MakeSlice:
		return "make with a size that is not constant"
	case *ssa.TypeAssert:
		return "a type assertion or a type switch"
	case *ssa.SliceToArrayPointer:
		return "the conversion of a slice to an array"
	default:
		return "the operation " + strings.TrimPrefix(fmt.Sprintf("%T", instr), "*ssa.")
	}
}

// index returns an operand as 64 bits, so that a negative one is too large. It may be absent.
func (t *translator) index(f *frame, v ssa.Value) *smt.Term {
	if v == nil {
		return nil
	}
	_, signed, _ := t.scalar(v.Type())
	return smt.Resize(t.get(f, v).(*smt.Term), 64, signed)
}

func (t *translator) unary(s *state, v *ssa.UnOp, x value) value {
	term, exact := x.(*smt.Term)
	switch {
	case v.Op == token.MUL:
		return t.load(s, x, v.Type())
	case v.Op == token.ARROW:
		t.refuse("%s", construct(v))
	case !exact:
		return opaque{}
	case v.Op == token.NOT:
		return smt.Not(term)
	case v.Op == token.XOR:
		return complement(term)
	}
	return smt.Sub(smt.Const(term.Width, 0), term)
}

func complement(x *smt.Term) *smt.Term { return smt.Sub(smt.Const(x.Width, smt.Mask(64)), x) }

func (t *translator) convert(v *ssa.Convert, x value) value {
	from, _ := v.X.Type().Underlying().(*types.Basic)
	to, _ := v.Type().Underlying().(*types.Basic)
	if from == nil || to == nil || from.Kind() == types.UnsafePointer || to.Kind() == types.UnsafePointer {
		t.refuse("the conversion of %s to %s", v.X.Type(), v.Type())
	}
	_, signed, exact := t.scalar(from)
	if width, _, ok := t.scalar(to); ok && exact {
		return smt.Resize(x.(*smt.Term), width, signed)
	}
	return t.unknown(to, "an integer made from a floating-point number")
}

// operators has the unsigned and the signed form of each.
var operators = map[token.Token][2]smt.Op{
	token.MUL: {smt.OpMul, smt.OpMul}, token.QUO: {smt.OpUDiv, smt.OpSDiv}, token.REM: {smt.OpURem, smt.OpSRem},
	token.AND: {smt.OpBitAnd, smt.OpBitAnd}, token.AND_NOT: {smt.OpBitAnd, smt.OpBitAnd},
	token.OR: {smt.OpBitOr, smt.OpBitOr}, token.XOR: {smt.OpBitXor, smt.OpBitXor},
	token.SHL: {smt.OpShl, smt.OpShl}, token.SHR: {smt.OpLShr, smt.OpAShr},
}

const looseComparison = "a comparison of strings or of floating-point numbers"

func (t *translator) binary(s *state, v *ssa.BinOp, a, b value) value {
	width, signed, exact := t.scalar(v.X.Type())
	switch {
	case v.Op == token.EQL:
		return t.equal(a, b, v.X.Type())
	case v.Op == token.NEQ:
		return smt.Not(t.equal(a, b, v.X.Type()))
	case !exact: // of which no operation panics
		return t.unknown(v.Type(), looseComparison)
	}
	x, y := a.(*smt.Term), b.(*smt.Term)
	switch v.Op {
	case token.LSS:
		return smt.Less(x, y, signed)
	case token.GTR:
		return smt.Less(y, x, signed)
	case token.LEQ:
		return smt.Not(smt.Less(y, x, signed))
	case token.GEQ:
		return smt.Not(smt.Less(x, y, signed))
	case token.ADD:
		return smt.Add(x, y)
	case token.SUB:
		return smt.Sub(x, y)
	case token.AND_NOT:
		y = complement(y)
	case token.QUO, token.REM:
		if !t.require(s, smt.Not(smt.Eq(y, smt.Const(width, 0)))) {
			return nil
		}
	case token.SHL, token.SHR:
		if _, signed, _ := t.scalar(v.Y.Type()); signed && !t.require(s, smt.Not(smt.Less(y, smt.Const(y.Width, 0), true))) {
			return nil
		}
		limit := smt.Const(y.Width, uint64(width))
		if y.Width > width {
			y = smt.Ite(smt.Less(y, limit, false), y, limit)
		}
		y = smt.Resize(y, width, false)
	}
	if signed {
		return smt.Binary(operators[v.Op][1], x, y)
	}
	return smt.Binary(operators[v.Op][0], x, y)
}

func (t *translator) equal(a, b value, of types.Type) *smt.Term {
	if basic, ok := of.Underlying().(*types.Basic); ok && a == (opaque{}) && basic.Kind() != types.UnsafePointer {
		return t.unknown(types.Typ[types.Bool], looseComparison).(*smt.Term)
	} else if a == (opaque{}) || b == (opaque{}) {
		t.refuse("a comparison of unknown values of type %s", of)
	}
	var cases []*smt.Term
	switch a := a.(type) {
	case record:
		for i := range a {
			if name, part := member("", of, i); name != "._" {
				cases = append(cases, t.equal(a[i], b.(record)[i], part))
			}
		}
		return smt.And(cases...)
	case reference:
		for _, x := range a {
			for _, y := range b.(reference) {
				cases = append(cases, smt.And(x.when, y.when, t.same(x, y, of)))
			}
		}
		return smt.Or(cases...)
	}
	return smt.Eq(a.(*smt.Term), b.(*smt.Term))
}

func (t *translator) same(a, b alternative, of types.Type) *smt.Term {
	pointer, isPointer := of.Underlying().(*types.Pointer)
	switch {
	case cmp.Or(a.callback, b.callback) != nil:
		t.refuse("a comparison of the parameter %s with nil", cmp.Or(a.callback, b.callback).name)
	case a.isNil() && b.isNil():
		return smt.True
	case a.isNil() || b.isNil():
		return smt.False
	case isPointer && t.sizes.Sizeof(pointer.Elem()) == 0:
		t.refuse("a comparison of pointers to values of size zero")
	case isPointer && len(a.path) == len(b.path):
		return a.overlaps(b)
	case a.isSuppliedError() || b.isSuppliedError():
		t.refuse("a comparison of an error from outside with anything but nil")
	case a.dynamic == foreignError && b.dynamic == foreignError:
		return a.parts[0].(reference).same(b.parts[0].(reference))
	case a.dynamic != nil && a.resembles(b) && !isPlainData(a.dynamic):
		t.refuse("a comparison of interfaces that hold a %s", a.dynamic)
	case a.dynamic != nil && a.resembles(b):
		return t.equal(a.parts[0], b.parts[0], a.dynamic)
	}
	return smt.False
}

func (r reference) same(other reference) *smt.Term {
	var cases []*smt.Term
	for _, a := range r {
		if i := slices.IndexFunc(other, a.resembles); i >= 0 {
			cases = append(cases, smt.And(a.when, other[i].when))
		}
	}
	return smt.Or(cases...)
}

// isPlainData reports whether comparing values of a type cannot panic.
func isPlainData(of types.Type) bool {
	plain := types.Comparable(of)
	assemble("", of, func(_ string, leaf types.Type) value {
		plain = plain && !types.IsInterface(leaf)
		return nil
	})
	return plain
}
