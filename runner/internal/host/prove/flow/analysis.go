package flow

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// An analysis is what is known of one function's code, whoever calls it.
type analysis struct {
	// rank orders the blocks so that only edges to the head of a loop go back.
	rank  map[*ssa.BasicBlock]int
	loops map[*ssa.BasicBlock]*loop // by head
	// values has all that the function names or computes, and liveIn those that a block needs
	// after its φ-nodes.
	values []ssa.Value
	liveIn map[*ssa.BasicBlock]map[ssa.Value]bool
	names  map[ssa.Value]string
	// unordered has, for a call, the addresses that its statement reads in an order that Go leaves open.
	unordered map[ssa.Instruction][]ssa.Value
	// calls has those that are not of built-in functions, and statements the syntax around each.
	// Both go by the position of the call's parenthesis.
	calls      map[token.Pos]*ssa.Call
	statements map[token.Pos]ast.Node
}

type loop struct {
	blocks map[*ssa.BasicBlock]bool // nil if it can be entered in the middle
	last   int                      // rank
}

func (p *Package) analyse(f *ssa.Function) *analysis {
	if p.analyses[f] == nil {
		a := &analysis{}
		a.findLoops(f)
		a.findNames(f)
		a.findUnordered(f)
		a.findLive(f)
		p.analyses[f] = a
	}
	return p.analyses[f]
}

func (a *analysis) findLoops(f *ssa.Function) {
	a.rank, a.loops = map[*ssa.BasicBlock]int{}, map[*ssa.BasicBlock]*loop{}
	depth := map[*ssa.BasicBlock]int{}
	for _, head := range f.Blocks {
		blocks := map[*ssa.BasicBlock]bool{head: true}
		for queue := slices.Clone(head.Preds); len(queue) > 0; queue = queue[1:] {
			if b := queue[0]; head.Dominates(b) {
				a.loops[head] = (&loop{blocks: blocks})
				if !blocks[b] {
					blocks[b] = true
					queue = append(queue, b.Preds...)
				}
			}
		}
		if a.loops[head] != nil {
			for b := range blocks {
				depth[b]++
			}
		}
	}
	// In reverse postorder, with the ways out of a loop after its body.
	next := len(f.Blocks)
	var visit func(*ssa.BasicBlock)
	visit = func(b *ssa.BasicBlock) {
		a.rank[b] = 0
		for _, s := range slices.SortedStableFunc(slices.Values(b.Succs), func(x, y *ssa.BasicBlock) int { return cmp.Or(depth[x]-depth[y], y.Index-x.Index) }) {
			if rank, seen := a.rank[s]; !seen {
				visit(s)
			} else if rank == 0 && !s.Dominates(b) {
				a.loops[s] = &loop{}
			}
		}
		a.rank[b] = next
		next--
	}
	visit(f.Blocks[0])
	for _, l := range a.loops {
		for b := range l.blocks {
			l.last = max(l.last, a.rank[b])
		}
	}
}

func (a *analysis) findNames(f *ssa.Function) {
	a.names = map[ssa.Value]string{}
	for _, p := range f.Params {
		a.values = append(a.values, p)
		a.names[p] = p.Name()
	}
	for _, v := range f.FreeVars {
		a.values = append(a.values, v)
		a.names[v] = v.Name()
	}
	expressions := map[ssa.Value]string{}
	for instr := range instructions(f) {
		switch v := instr.(type) {
		case *ssa.Phi:
			if token.IsIdentifier(v.Comment) {
				a.names[v] = v.Comment
			} else if strings.HasPrefix(v.Comment, "range") {
				expressions[v] = "rounds"
			}
		case *ssa.DebugRef:
			if id, ok := v.Expr.(*ast.Ident); ok && a.names[v.X] == "" {
				a.names[v.X] = id.Name
			} else if _, ok := v.Expr.(*ast.BinaryExpr); ok {
				expressions[v.X] = "(" + types.ExprString(v.Expr) + ")"
			} else {
				expressions[v.X] = types.ExprString(v.Expr)
			}
		}
		if v, ok := instr.(ssa.Value); ok {
			a.values = append(a.values, v)
		}
	}
	for _, v := range a.values {
		a.names[v] = cmp.Or(a.names[v], expressions[v], v.Name())
	}
}

func instructions(f *ssa.Function) func(yield func(ssa.Instruction) bool) {
	return func(yield func(ssa.Instruction) bool) {
		for _, b := range f.Blocks {
			for _, instr := range b.Instrs {
				if !yield(instr) {
					return
				}
			}
		}
	}
}

func (a *analysis) findLive(f *ssa.Function) {
	a.liveIn = map[*ssa.BasicBlock]map[ssa.Value]bool{}
	for changed := true; changed; {
		changed = false
		for _, b := range slices.Backward(f.Blocks) {
			if live := a.live(b, len(phis(b))); len(live) > len(a.liveIn[b]) {
				a.liveIn[b], changed = live, true
			}
		}
	}
}

func phis(b *ssa.BasicBlock) (found []*ssa.Phi) {
	for _, instr := range b.Instrs {
		phi, ok := instr.(*ssa.Phi)
		if !ok {
			break
		}
		found = append(found, phi)
	}
	return found
}

// live returns the values that are needed from an instruction on.
func (a *analysis) live(b *ssa.BasicBlock, from int) map[ssa.Value]bool {
	live := map[ssa.Value]bool{}
	for _, s := range b.Succs {
		needed := map[ssa.Value]bool{}
		maps.Copy(needed, a.liveIn[s])
		for _, phi := range phis(s) {
			delete(needed, phi)
			live[phi.Edges[slices.Index(s.Preds, b)]] = true
		}
		maps.Copy(live, needed)
	}
	for _, instr := range slices.Backward(b.Instrs[from:]) {
		if v, ok := instr.(ssa.Value); ok {
			delete(live, v)
		}
		if ref, ok := instr.(*ssa.DebugRef); !ok || dereferences(ref) {
			for _, operand := range instr.Operands(nil) {
				live[*operand] = true
			}
		}
		for _, address := range a.unordered[instr] {
			live[address] = true
		}
	}
	return live
}

// findUnordered looks for statements such as return x + f(&x). Here x is read before the call,
// but the compiler may read it after.
func (a *analysis) findUnordered(f *ssa.Function) {
	a.unordered = map[ssa.Instruction][]ssa.Value{}
	if f.Syntax() == nil {
		return
	}
	a.calls, a.statements = map[token.Pos]*ssa.Call{}, map[token.Pos]ast.Node{}
	ast.PreorderStack(f.Syntax(), nil, func(n ast.Node, stack []ast.Node) bool {
		if call, ok := n.(*ast.CallExpr); ok {
			for _, outer := range slices.Backward(stack) {
				switch outer.(type) {
				case ast.Expr:
					n = outer
					continue
				case *ast.AssignStmt, *ast.ReturnStmt, *ast.ValueSpec:
					n = outer
				}
				break
			}
			a.statements[call.Lparen] = n
		}
		return true
	})
	var loads []*ssa.UnOp
	for instr := range instructions(f) {
		if load, ok := instr.(*ssa.UnOp); ok && load.Op == token.MUL {
			loads = append(loads, load)
		} else if call, ok := instr.(*ssa.Call); ok && a.statements[call.Pos()] != nil {
			if _, builtIn := call.Call.Value.(*ssa.Builtin); !builtIn { // conversions and built-ins order nothing
				a.calls[call.Pos()] = call
			}
		}
	}
	for _, load := range loads {
		for _, call := range a.laterCalls(load) {
			a.unordered[call] = append(a.unordered[call], load.X)
		}
	}
}

// laterCalls returns the calls that come after an operation in SSA, but that the compiler may make first.
func (a *analysis) laterCalls(instr ssa.Instruction) (calls []*ssa.Call) {
	at := position(instr)
	for pos, call := range a.calls {
		if a.isOpen(at, pos) && precedes(instr, call) {
			calls = append(calls, call)
		}
	}
	return calls
}

func precedes(x, y ssa.Instruction) bool {
	if b := x.Block(); b == y.Block() {
		return slices.Index(b.Instrs, x) < slices.Index(b.Instrs, y)
	}
	return x.Block().Dominates(y.Block())
}

// isOpen reports whether a read is in the statement of a call, and Go leaves their order open.
func (a *analysis) isOpen(read, call token.Pos) bool {
	statement := a.statements[call]
	within := func(n ast.Node, pos token.Pos) bool { return n.Pos() <= pos && pos < n.End() }
	if !within(statement, read) {
		return false
	}
	for n := range ast.Preorder(statement) {
		switch n := n.(type) {
		case *ast.CallExpr:
			if within(n, read) && (n.Lparen == call || n.End() <= call) && a.calls[n.Lparen] != nil {
				return false
			}
		case *ast.BinaryExpr:
			if (n.Op == token.LAND || n.Op == token.LOR) && within(n.X, read) && n.X.End() <= call {
				return false
			}
		}
	}
	return true
}

// position returns that of an instruction, or of the next one that has any.
func position(instr ssa.Instruction) token.Pos {
	all := instr.Block().Instrs
	for _, next := range all[slices.Index(all, instr):] {
		if next.Pos().IsValid() {
			return next.Pos()
		}
	}
	return instr.Parent().Pos()
}
