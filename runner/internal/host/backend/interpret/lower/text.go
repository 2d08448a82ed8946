package lower

import (
	"bytes"
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A lowering writes one function's text for yaegi, and its batches of operations.
type lowering struct {
	*Program
	source *ssa.Function
	target *function

	registerOf map[ssa.Value]int
	variables  map[string]bool
	head, body bytes.Buffer
	waiting    []operation // not yet in a batch
	pos        token.Pos   // of the instruction at hand
	reads      []read
}

func lowerFunction(p *Program, source *ssa.Function, target *function) {
	l := &lowering{Program: p, source: source, target: target, registerOf: map[ssa.Value]int{}, variables: map[string]bool{}, pos: source.Pos()}
	defer func() { // as package reflect does for a type that is beyond it
		if r := recover(); r != nil {
			p.refuse(l.pos, fmt.Sprintf("cannot rewrite this (%v)", r))
		}
	}()
	target.batches = [][]operation{nil}
	for _, v := range source.Params {
		l.register(v)
	}
	for _, v := range source.FreeVars {
		l.register(v)
	}
	for _, block := range source.DomPreorder() {
		if block != source.Recover {
			l.block(block)
		}
	}
	if target.defers = source.Recover != nil; target.defers {
		for _, instr := range source.Recover.Instrs { // it only loads the results
			l.operate(instr)
		}
		target.epilogue = l.takeBatch()
	}
	fmt.Fprintf(&p.text, "\nfunc %s(f *frame.Frame) {\n%s%s}\n", target.name, &l.head, &l.body)
}

func (l *lowering) line(format string, args ...any) { fmt.Fprintf(&l.body, format+"\n", args...) }

func (l *lowering) block(block *ssa.BasicBlock) {
	if len(block.Preds) > 0 {
		l.line("b%d:", block.Index)
	}
	for i, instr := range block.Instrs {
		l.pos = l.position(block.Instrs[i:])
		switch instr := instr.(type) {
		case *ssa.Jump:
			l.flush()
			l.edge(block, 0)
		case *ssa.If:
			condition := l.operand(instr.Cond, "x")
			l.flush()
			l.line("if %s {", condition)
			l.edge(block, 0)
			l.line("}")
			l.edge(block, 1)
		case *ssa.Return, *ssa.Panic:
			l.operate(instr)
			l.flush()
			l.line("return")
		default:
			if v, ok := instr.(ssa.Value); ok && l.computed(v) {
				l.compute(v)
			} else {
				l.operate(instr)
				l.checkOrder(instr)
			}
		}
	}
}

// position returns the place of the first instruction. One that is implicit has
// the place of what it leads up to.
func (l *lowering) position(instrs []ssa.Instruction) token.Pos {
	for _, instr := range instrs {
		if _, isPhi := instr.(*ssa.Phi); instr.Pos().IsValid() && !isPhi {
			return instr.Pos()
		}
		if _, ok := instr.(*ssa.Return); ok && l.source.Syntax() != nil {
			return l.source.Syntax().End() - 1
		}
	}
	return l.pos
}

// edge jumps to a successor, and gives all its phis their values at once.
func (l *lowering) edge(from *ssa.BasicBlock, successor int) {
	to := from.Succs[successor]
	index := slices.Index(to.Preds, from)
	if successor == 1 && from.Succs[0] == to {
		index += 1 + slices.Index(to.Preds[index+1:], from)
	}
	var targets, sources []int
	var assignments []string
	for i, instr := range to.Instrs {
		switch phi, ok := instr.(*ssa.Phi); {
		case !ok:
		case l.computed(phi):
			value := l.operand(phi.Edges[index], fmt.Sprint("e", i))
			if edge, ok := phi.Edges[index].(*ssa.Phi); ok && edge.Block() == to {
				saved := l.variable(fmt.Sprint("e", i), l.basic(phi))
				l.line("%s = %s", saved, value)
				value = saved
			}
			assignments = append(assignments, l.own(phi)+" = "+value)
		default:
			targets = append(targets, l.register(phi))
			sources = append(sources, l.register(phi.Edges[index]))
		}
	}
	for _, assignment := range assignments {
		l.line("%s", assignment)
	}
	if targets != nil {
		l.addSafe(func(f *Frame) {
			for i, v := range f.values(sources) {
				f.registers[targets[i]] = v
			}
		})
		l.flush()
	}
	l.line("goto b%d", to.Index)
}

// basic returns the name of a value's underlying type, if yaegi may hold such a value.
func (l *lowering) basic(v ssa.Value) string {
	if t, ok := v.Type().Underlying().(*types.Basic); ok && t.Info()&(types.IsOrdered|types.IsBoolean) != 0 {
		return l.typeOf(t).Name()
	}
	return ""
}

func isBasic(t types.Type, info types.BasicInfo) bool {
	b, ok := t.Underlying().(*types.Basic)
	return ok && b.Info()&info != 0
}

// computed reports whether yaegi computes a value, and so has a variable for it.
func (l *lowering) computed(v ssa.Value) bool {
	switch v := v.(type) {
	case *ssa.Phi:
		return l.basic(v) != ""
	case *ssa.BinOp:
		return l.basic(v.X) != ""
	case *ssa.UnOp:
		return l.basic(v.X) != ""
	case *ssa.Convert:
		return isBasic(v.X.Type(), types.IsInteger) && isBasic(v.Type(), types.IsInteger)
	}
	return false
}

func (l *lowering) variable(prefix, basic string) string {
	name := prefix + "_" + basic
	if !l.variables[name] {
		l.variables[name] = true
		fmt.Fprintf(&l.head, "var %s %s\n", name, basic)
	}
	return name
}

func (l *lowering) own(v ssa.Value) string { return l.variable(v.Name(), l.basic(v)) }

// operand returns a variable that holds v: its own, or the given temporary. An
// operator never meets a literal, so yaegi neither folds constants nor infers types.
func (l *lowering) operand(v ssa.Value, temporary string) string {
	if l.computed(v) {
		return l.own(v)
	}
	name := l.variable(temporary, l.basic(v))
	if c, ok := v.(*ssa.Const); ok && isBasic(v.Type(), types.IsInteger|types.IsBoolean) {
		l.line("%s = %v", name, retyped(l.typeOf(v.Type().Underlying()), l.constant(c)))
	} else {
		l.line("%s = frame.Get_%s(f, %d, %d)", name, l.basic(v), l.takeBatch(), l.register(v))
	}
	return name
}

func (l *lowering) compute(v ssa.Value) {
	switch v := v.(type) {
	case *ssa.UnOp:
		l.line("%s = %s%s", l.own(v), v.Op, l.operand(v.X, "x"))
	case *ssa.Convert:
		l.line("%s = %s(%s)", l.own(v), l.basic(v), l.operand(v.X, "x"))
	case *ssa.BinOp:
		x, y := l.operand(v.X, "x"), l.operand(v.Y, "y")
		c, _ := v.Y.(*ssa.Const)
		positive := c != nil && c.Value != nil && isBasic(c.Type(), types.IsInteger) && constant.Sign(c.Value) > 0
		switch v.Op {
		case token.QUO, token.REM:
			if !positive && isBasic(v.Type(), types.IsInteger) {
				l.failIf(y, token.EQL, v, panicDivide)
			}
		case token.SHL, token.SHR:
			if !positive && !isBasic(v.Y.Type(), types.IsUnsigned) {
				l.failIf(y, token.LSS, v, panicShift)
			}
			count := l.variable("n", "uint64")
			l.line("%s = uint64(%s)", count, y)
			y = count
		}
		l.line("%s = %s %s %s", l.own(v), x, v.Op, y)
	}
	if slices.ContainsFunc(*v.Referrers(), l.readsRegisters) {
		r := l.register(v)
		l.target.types[r] = l.typeOf(v.Type())
		l.line("frame.Set_%s(f, %d, %s)", l.basic(v), r, l.own(v))
	}
}

func (l *lowering) readsRegisters(instr ssa.Instruction) bool {
	v, isValue := instr.(ssa.Value)
	_, isIf := instr.(*ssa.If)
	return !isIf && (!isValue || !l.computed(v))
}

// failIf compares a variable, which holds v's right operand, with zero. No panic starts in yaegi.
func (l *lowering) failIf(variable string, op token.Token, v *ssa.BinOp, fail func()) {
	l.flush()
	test := l.variable("z", "bool")
	l.line("%s = %s %s %s", test, variable, op, l.variable("zero", l.basic(v.Y)))
	l.line("if %s {", test)
	l.add(l.guardOrder(v, func(*Frame) { fail() }))
	l.flush()
	l.line("}")
}

// add queues an operation that may panic or make a call.
func (l *lowering) add(run func(*Frame)) {
	op := operation{run: run}
	if l.Files[l.SSA.Fset.File(l.pos)] != nil && !l.target.wrapper {
		op.place = placeNumber(l.place(l.pos))
	}
	l.waiting = append(l.waiting, op)
}

func (l *lowering) addSafe(run func(*Frame)) { l.waiting = append(l.waiting, operation{run: run}) }

func (l *lowering) takeBatch() int {
	if l.waiting == nil {
		return 0
	}
	l.target.batches = append(l.target.batches, l.waiting)
	l.waiting = nil
	return len(l.target.batches) - 1
}

func (l *lowering) flush() {
	if batch := l.takeBatch(); batch != 0 {
		l.line("frame.Do(f, %d)", batch)
	}
}

// register returns where a frame keeps a value. A tuple has one register for each part.
func (l *lowering) register(v ssa.Value) int {
	if part, ok := v.(*ssa.Extract); ok {
		return l.register(part.Tuple) + part.Index
	}
	if r, ok := l.registerOf[v]; ok {
		return r
	}
	values := make([]reflect.Value, 1)
	switch v := v.(type) {
	case *ssa.Const:
		values[0] = l.constant(v)
	case *ssa.Global:
		values[0] = l.Global(v)
	case *ssa.Function:
		values[0] = l.funcValue(l.function(v), l.typeOf(v.Type()), nil)
	default:
		if tuple, ok := v.Type().(*types.Tuple); ok {
			values = make([]reflect.Value, tuple.Len())
		}
	}
	t := l.target
	l.registerOf[v] = len(t.registers)
	t.registers = append(t.registers, values...)
	t.types = append(t.types, make([]reflect.Type, len(values))...)
	return l.registerOf[v]
}

func (l *lowering) registers(values []ssa.Value) []int {
	list := make([]int, len(values))
	for i, v := range values {
		list[i] = l.register(v)
	}
	return list
}

func (l *lowering) constant(c *ssa.Const) reflect.Value {
	v := reflect.New(l.typeOf(c.Type())).Elem()
	switch {
	case c.Value == nil:
	case v.CanInt():
		v.SetInt(c.Int64())
	case v.CanUint():
		v.SetUint(c.Uint64())
	case v.Kind() == reflect.Float32:
		x, _ := constant.Float32Val(constant.ToFloat(c.Value))
		v.SetFloat(float64(x))
	case v.CanFloat():
		v.SetFloat(c.Float64())
	case v.CanComplex():
		v.SetComplex(c.Complex128())
	case v.Kind() == reflect.Bool:
		v.SetBool(constant.BoolVal(c.Value))
	default:
		v.SetString(constant.StringVal(c.Value))
	}
	return v
}
