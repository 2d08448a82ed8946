package lower

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"unsafe"

	"golang.org/x/tools/go/ssa"
)

// Go leaves it open whether "x + f()" reads x before or after the call. The SSA
// form reads it before, and the compiler mostly after. Rather than guess, such a
// read is repeated after the call, and the program is refused if the two differ.

// A File is what lowering needs to know of a file's syntax.
type File struct {
	// spans holds the ranges within which the order of reads and calls is open: simple
	// statements, the expressions of other statements, calls, and operands of && and ||.
	// Each comes after those that enclose it.
	spans []span
}

type span struct {
	from, to token.Pos
	call     token.Pos // its opening parenthesis, if it is a call
}

func (s span) contains(pos token.Pos) bool { return s.from <= pos && pos < s.to }

// NewFile prepares a type-checked file.
func NewFile(file *ast.File, info *types.Info) *File {
	f := &File{}
	ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool {
		s := span{from: n.Pos(), to: n.End()}
		wanted := false
		switch n := n.(type) {
		case *ast.AssignStmt, *ast.ReturnStmt, *ast.SendStmt, *ast.IncDecStmt, *ast.ValueSpec:
			wanted = true
		case *ast.BlockStmt:
			s.call = closed
			wanted = true
		case *ast.CallExpr:
			wanted = !info.Types[n.Fun].IsType()
			if wanted {
				s.call = n.Lparen
			}
		}
		if _, ok := n.(ast.Expr); ok && len(stack) > 0 {
			switch parent := stack[len(stack)-1].(type) {
			case *ast.BinaryExpr:
				wanted = wanted || parent.Op == token.LAND || parent.Op == token.LOR
			case *ast.IfStmt, *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.CaseClause, *ast.ExprStmt:
				wanted = true
			}
		}
		if wanted {
			f.spans = append(f.spans, s)
		}
		return true
	})
	return f
}

// closed stands in the field call of a block, whose statements are in a fixed order.
const closed = token.Pos(-1)

// around returns the innermost span that holds pos, and the outermost in the same statement.
func (f *File) around(pos token.Pos) (inner, outer span) {
	for _, s := range f.spans {
		switch {
		case !s.contains(pos):
		case s.call == closed:
			inner, outer = span{}, span{}
		case outer == span{}:
			inner, outer = s, s
		default:
			inner = s
		}
	}
	return inner, outer
}

// A read is a load or a look-up, with the calls that may come before or after it.
type read struct {
	value ssa.Value
	pos   token.Pos
	calls []*ssa.Call
}

// unorderedCalls returns the later calls that may write, and whose order with the
// instruction at hand is open.
func (l *lowering) unorderedCalls(instr ssa.Instruction) (calls []*ssa.Call) {
	file := l.Files[l.SSA.Fset.File(l.pos)]
	if file == nil || l.target.wrapper {
		return nil
	}
	s, statement := file.around(l.pos)
	if !instr.Pos().IsValid() { // the place is a guess, so only the operands can tell
		s = span{from: statement.from, to: statement.to}
	}
	dependent := map[ssa.Value]bool{instr.(ssa.Value): true}
	for _, block := range l.source.DomPreorder() {
		later := block.Instrs
		if block == instr.Block() {
			later = later[slices.Index(later, instr)+1:]
		} else if !instr.Block().Dominates(block) {
			continue
		}
		for _, other := range later {
			call, isCall := other.(*ssa.Call)
			if v, ok := other.(ssa.Value); ok && !instr.Pos().IsValid() {
				dependent[v] = slices.ContainsFunc(other.Operands(nil), func(x *ssa.Value) bool { return dependent[*x] })
			}
			switch {
			case !isCall || !s.contains(call.Pos()) || call.Pos() < l.pos:
			case dependent[call] || call.Pos() == s.call:
				return calls
			case l.mayWrite(call.Common()):
				calls = append(calls, call)
			}
		}
	}
	return calls
}

const openOrder = "cannot tell in which order the compiler would evaluate this, and it matters: a call may change what an earlier operand reads; give the call a statement of its own"

// guardOrder notes a read that the compiler may make after a later call. If an operation panics before
// such a call, it might not have after it, so that is refused too.
func (l *lowering) guardOrder(v ssa.Value, run func(*Frame)) func(*Frame) {
	isRead := false
	switch v := v.(type) {
	case *ssa.UnOp:
		if isRead = v.Op == token.MUL; !isRead {
			return run
		}
	case *ssa.Convert: // of a slice to a string
		if _, isRead = v.X.Type().Underlying().(*types.Slice); !isRead {
			return run
		}
	case *ssa.Lookup:
		isRead = true
	case *ssa.BinOp, *ssa.FieldAddr, *ssa.IndexAddr, *ssa.Index, *ssa.Slice, *ssa.TypeAssert, *ssa.SliceToArrayPointer:
	default:
		return run
	}
	calls := l.unorderedCalls(v.(ssa.Instruction))
	pos := l.pos
	if calls == nil {
		return run
	}
	if isRead {
		l.reads = append(l.reads, read{v, pos, calls})
	}
	return func(f *Frame) {
		defer func() {
			if r := recover(); r != nil {
				l.Refuse(l.refusal(pos, fmt.Sprintf("%s (before the call: %v)", openOrder, r)))
			}
		}()
		run(f)
	}
}

// checkOrder repeats the reads whose order with an instruction is open, if that is a call.
func (l *lowering) checkOrder(instr ssa.Instruction) {
	call, _ := instr.(*ssa.Call)
	for _, r := range l.reads {
		if !slices.Contains(r.calls, call) {
			continue
		}
		before := l.register(r.value)
		again := l.expression(r.value)
		l.addSafe(func(f *Frame) {
			if !identical(f.registers[before], again(f)) {
				l.Refuse(l.refusal(r.pos, openOrder))
			}
		})
	}
}

func identical(x, y reflect.Value) bool {
	bits := func(v reflect.Value) []byte { return unsafe.Slice((*byte)(addressOf(v)), v.Type().Size()) }
	return bytes.Equal(bits(x), bits(y)) || x.Kind() == reflect.String && x.String() == y.String()
}

// mayWrite reports whether a call may change memory that its caller can read.
func (p *Program) mayWrite(call *ssa.CallCommon) bool {
	if name := builtinName(call); name != "" {
		return slices.Contains([]string{"append", "clear", "copy", "delete"}, name)
	}
	fn := call.StaticCallee()
	if fn == nil {
		return true
	}
	if obj := fn.Object(); obj != nil && obj.Pkg() != nil && slices.Contains(p.Pure, obj.Pkg().Path()) {
		return false
	}
	if fn.Blocks == nil { // compiled code reaches the program's memory through its arguments
		return slices.ContainsFunc(call.Args, func(v ssa.Value) bool { return !isBasic(v.Type(), types.IsConstType) })
	}
	if writes, known := p.writers[fn]; known {
		return writes
	}
	p.writers[fn] = true // while a recursive one is looked at
	p.writers[fn] = anyInstruction(fn, func(instr ssa.Instruction) bool {
		switch instr := instr.(type) {
		case *ssa.Store:
			return !isFresh(instr.Addr)
		case *ssa.MapUpdate, *ssa.Send, *ssa.Select:
			return true
		case ssa.CallInstruction:
			return p.mayWrite(instr.Common())
		}
		return false
	})
	return p.writers[fn]
}

// isFresh reports whether an address lies in a variable of the function itself.
func isFresh(address ssa.Value) bool {
	switch a := address.(type) {
	case *ssa.FieldAddr:
		return isFresh(a.X)
	case *ssa.IndexAddr:
		return isFresh(a.X)
	case *ssa.Alloc:
		return true
	}
	return false
}
