package smt

import (
	"fmt"
	"math/bits"
	"strings"
)

// This file writes terms as bit vectors of SMT-LIB. Variables are named by numbers, so no text of
// the user's gets into a query.

func (t *Term) symbol() string { return fmt.Sprint("t", t.id) }

func vectorSort(t *Term) string {
	if t.Width == 0 {
		return "Bool"
	}
	return fmt.Sprintf("(_ BitVec %d)", t.Width)
}

func vector(width int, value uint64) string {
	if width == 0 {
		return Number(0, value, false)
	}
	return fmt.Sprintf("(_ bv%d %d)", value, width)
}

func vectorName(t *Term) string {
	if t.IsConst() {
		return vector(t.Width, t.Value)
	}
	return t.symbol()
}

var operators = map[Op]string{
	OpNot: "not", OpAnd: "and", OpIte: "ite", OpEq: "=", OpULess: "bvult", OpSLess: "bvslt", OpMul: "bvmul",
	OpUDiv: "bvudiv", OpURem: "bvurem", OpSDiv: "bvsdiv", OpSRem: "bvsrem", OpBitAnd: "bvand", OpBitOr: "bvor", OpBitXor: "bvxor",
	OpShl: "bvshl", OpLShr: "bvlshr", OpAShr: "bvashr",
}

// vectorDefinition returns an operation in terms of the names of its arguments.
func vectorDefinition(t *Term) string {
	args := make([]string, len(t.Args))
	for i, arg := range t.Args {
		args[i] = vectorName(arg)
	}
	w := t.Width
	switch t.Op {
	case OpSum:
		return vectorSum(t, args)
	case OpZeroExtend:
		return fmt.Sprintf("((_ zero_extend %d) %s)", w-t.Args[0].Width, args[0])
	case OpSignExtend:
		return fmt.Sprintf("((_ sign_extend %d) %s)", w-t.Args[0].Width, args[0])
	case OpTruncate:
		return fmt.Sprintf("((_ extract %d 0) %s)", w-1, args[0])
	case OpSDiv, OpSRem: // by a power of two, no divider is needed
		if k := t.Args[1]; k.IsConst() && Signed(w, k.Value) > 0 && bits.OnesCount64(k.Value) == 1 {
			rounded := fmt.Sprintf("(ite (bvslt %[1]s %s) (bvadd %[1]s %[3]s) %[1]s)", args[0], vector(w, 0), vector(w, k.Value-1))
			if t.Op == OpSDiv {
				return fmt.Sprintf("(bvashr %s %s)", rounded, vector(w, uint64(bits.TrailingZeros64(k.Value))))
			}
			return fmt.Sprintf("(bvsub %s (bvand %s %s))", args[0], rounded, vector(w, -k.Value&Mask(w)))
		}
	}
	return "(" + operators[t.Op] + " " + strings.Join(args, " ") + ")"
}

func vectorSum(t *Term, args []string) string {
	w := t.Width
	if len(args) == 1 && t.Value == Mask(w) && t.Factors[0] == Mask(w) {
		return "(bvnot " + args[0] + ")"
	}
	sum := vector(w, t.Value)
	for i, arg := range args {
		op, k := "bvadd", t.Factors[i]
		if Signed(w, k) < 0 {
			op, k = "bvsub", -k&Mask(w)
		}
		if k != 1 {
			arg = fmt.Sprintf("(bvmul %s %s)", vector(w, k), arg)
		}
		sum = fmt.Sprintf("(%s %s %s)", op, sum, arg)
	}
	return sum
}

// asVectors returns the declarations and assertions that say that f holds.
func asVectors(f *Term) string {
	var declarations, body strings.Builder
	depth := 0
	Walk(func(t *Term) {
		if t.Op == OpVar {
			fmt.Fprintf(&declarations, "(declare-const %s %s)\n", t.symbol(), vectorSort(t))
		} else if !t.IsConst() {
			fmt.Fprintf(&body, "(let ((%s %s))\n", t.symbol(), vectorDefinition(t))
			depth++
		}
	}, f)
	return declarations.String() + "(assert " + body.String() + vectorName(f) + strings.Repeat(")", depth) + ")\n"
}
