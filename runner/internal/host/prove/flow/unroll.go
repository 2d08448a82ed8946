package flow

import (
	"go/token"
	"math"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
)

// The limits on unrolling.
const (
	fewIterations  = 4   // of any loop
	manyIterations = 64  // of one that indexes by its counter, or calls no parameter
	mostIterations = 512 // of nested loops together
)

// unrolls reports whether a state at the head of a loop goes on without a location. Either
// answer is right, but a short loop is easier to reason about as straight code.
func (t *translator) unrolls(s *state) bool {
	f := s.top()
	if f.wait == entering {
		f.iterations[f.block] = 0
		iterations, all := t.iterations(f), 1
		for _, outer := range s.stack {
			for head, n := range outer.iterations {
				if outer.loops[head].blocks[outer.block] {
					all *= max(n, 1)
				}
			}
		}
		if iterations*all <= mostIterations {
			f.iterations[f.block] = iterations
		}
	}
	f.wait = running
	f.iterations[f.block]--
	return f.iterations[f.block] >= 0
}

// iterations guesses a bound on the visits to the head of a loop, or returns 0 if that is not low.
func (t *translator) iterations(f *frame) int {
	blocks, most := f.loops[f.block].blocks, manyIterations
	latch := slices.IndexFunc(f.block.Preds, func(b *ssa.BasicBlock) bool { return blocks[b] })
	for b := range blocks {
		if slices.ContainsFunc(b.Instrs, mayCallParameter) {
			most = fewIterations
		}
	}
	for _, phi := range phis(f.block) {
		if latch < 0 {
			break
		}
		next, ok := phi.Edges[latch].(*ssa.BinOp)
		if !ok || next.X != phi {
			continue
		}
		limit, uses := most, slices.Concat(*phi.Referrers(), *next.Referrers())
		if slices.ContainsFunc(uses, func(use ssa.Instruction) bool { _, ok := use.(*ssa.IndexAddr); return ok }) {
			limit = manyIterations
		}
		for _, use := range uses {
			if test, ok := use.(*ssa.BinOp); ok && blocks[test.Block()] && leaves(test, blocks) {
				if n := t.rounds(f, next, test); n > 0 && n <= uint64(limit)+1 {
					return int(n) + 1
				}
			}
		}
	}
	return 0
}

func mayCallParameter(instr ssa.Instruction) bool {
	call, ok := instr.(*ssa.Call)
	return ok && call.Call.StaticCallee() == nil && len(call.Call.Args) == 0
}

// rounds tells how often a variable can take a step before a test stops it, or returns 0. It
// counts between constants, or else runs out of bits.
func (t *translator) rounds(f *frame, step, test *ssa.BinOp) uint64 {
	known := func(v ssa.Value) (int64, bool) {
		term, ok := f.env[v].(*smt.Term)
		if c, isConst := v.(*ssa.Const); isConst {
			term, ok = t.get(f, c).(*smt.Term)
		}
		if !ok || !term.IsConst() || term.Width == 0 {
			return 0, false
		}
		return smt.Signed(term.Width, term.Value), true
	}
	width, _, _ := t.scalar(step.Type())
	by, _ := known(step.Y)
	from, fixed := known(step.X)
	switch op := step.Op; {
	case (op == token.SHR || op == token.SHL) && by > 0:
		return uint64(width)/uint64(by) + 1
	case (op == token.QUO || op == token.MUL) && by > 1:
		return uint64(float64(width)/math.Log2(float64(by))) + 1
	case op == token.AND:
		return uint64(width) + 1
	case (op == token.ADD || op == token.SUB) && by > 0 && fixed:
		for _, bound := range []ssa.Value{test.X, test.Y} {
			if to, ok := known(bound); ok && bound != step.X {
				return uint64(max(to-from, from-to))/uint64(by) + 1
			}
		}
	}
	return 0
}

// leaves reports whether a test decides on leaving a loop.
func leaves(test ssa.Value, loop map[*ssa.BasicBlock]bool) bool {
	return slices.ContainsFunc(*test.Referrers(), func(use ssa.Instruction) bool {
		_, ok := use.(*ssa.If)
		return ok && loop[use.Block().Succs[0]] != loop[use.Block().Succs[1]]
	})
}
