package smt

import "math/bits"

// A linear is a sum of multiples of terms, which are in order of age and are no sums.
type linear struct {
	width    int
	terms    []*Term
	factors  []uint64
	constant uint64
}

func (t *Term) linear() linear {
	switch t.Op {
	case OpConst, OpSum:
		return linear{t.Width, t.Args, t.Factors, t.Value}
	}
	return linear{t.Width, []*Term{t}, []uint64{1}, 0}
}

// plus returns a + k*b.
func (a linear) plus(b linear, k uint64) linear {
	sum := linear{width: a.width, constant: (a.constant + k*b.constant) & Mask(a.width)}
	for i, j := 0, 0; i < len(a.terms) || j < len(b.terms); {
		var t *Term
		var factor uint64
		if j == len(b.terms) || i < len(a.terms) && a.terms[i].id <= b.terms[j].id {
			t, factor = a.terms[i], a.factors[i]
			i++
		}
		if j < len(b.terms) && (t == nil || t == b.terms[j]) {
			t, factor = b.terms[j], factor+k*b.factors[j]
			j++
		}
		factor &= Mask(a.width)
		if factor != 0 {
			sum.terms, sum.factors = append(sum.terms, t), append(sum.factors, factor)
		}
	}
	return sum
}

func (a linear) term() *Term {
	switch constant := a.constant & Mask(a.width); {
	case len(a.terms) == 0:
		return Const(a.width, constant)
	case len(a.terms) == 1 && a.factors[0] == 1 && constant == 0:
		return a.terms[0]
	default:
		return intern(Term{Op: OpSum, Width: a.width, Args: a.terms, Factors: a.factors, Value: constant})
	}
}

// Sum returns the constant, plus each term times its factor.
func Sum(width int, constant uint64, factors []uint64, terms []*Term) *Term {
	sum := linear{width: width, constant: constant}
	for i, t := range terms {
		sum = sum.plus(t.linear(), factors[i])
	}
	return sum.term()
}

// Add returns a + b.
func Add(a, b *Term) *Term { return a.linear().plus(b.linear(), 1).term() }

// Sub returns a - b.
func Sub(a, b *Term) *Term { return a.linear().plus(b.linear(), Mask(64)).term() }

// Offset returns a + k.
func Offset(a *Term, k int64) *Term { return Add(a, Const(a.Width, uint64(k))) }

func scale(a *Term, k uint64) *Term { return linear{width: a.Width}.plus(a.linear(), k).term() }

// Binary applies one of the operators from [OpMul] to [OpAShr] to two integers of one width.
func Binary(op Op, a, b *Term) *Term {
	commutes := op == OpMul || op == OpBitAnd || op == OpBitOr || op == OpBitXor
	if commutes && !b.IsConst() && (a.IsConst() || a.id > b.id) {
		a, b = b, a
	}
	switch {
	case a.IsConst() && b.IsConst():
		return Const(a.Width, apply(op, a.Width, a.Value, b.Value))
	case b.IsConst():
		if t := withConstant(op, a, b.Value); t != nil {
			return t
		}
	case op == OpMul && (b.Op == OpUDiv || b.Op == OpSDiv) && b.Args[1] == a: // a quotient is younger than its divisor
		return Sub(b.Args[0], Binary(map[Op]Op{OpUDiv: OpURem, OpSDiv: OpSRem}[b.Op], b.Args[0], a))
	case op == OpMul && b.choosesConstant():
		return Ite(b.Args[0], scale(a, b.Args[1].Value), scale(a, b.Args[2].Value))
	case op == OpMul && a.choosesConstant():
		return Ite(a.Args[0], scale(b, a.Args[1].Value), scale(b, a.Args[2].Value))
	case op == OpMul && a.Op == OpSum && len(a.Args) <= 2:
		return distribute(a, b)
	case op == OpMul && b.Op == OpSum && len(b.Args) <= 2:
		return distribute(b, a)
	case a == b && op == OpBitXor:
		return Const(a.Width, 0)
	case a == b && (op == OpBitAnd || op == OpBitOr):
		return a
	}
	return intern(Term{Op: op, Width: a.Width, Args: []*Term{a, b}})
}

// distribute multiplies out, if that gives few products.
func distribute(sum, t *Term) *Term {
	product := scale(t, sum.Value)
	for i, arg := range sum.Args {
		product = Add(product, scale(Binary(OpMul, arg, t), sum.Factors[i]))
	}
	return product
}

// withConstant returns a cheaper form of an operation with a constant, or nil.
func withConstant(op Op, a *Term, k uint64) *Term {
	w := a.Width
	power, log := bits.OnesCount64(k) == 1, Const(w, uint64(bits.TrailingZeros64(k)))
	switch {
	case op == OpMul:
		return scale(a, k)
	case op == OpShl:
		return scale(a, 1<<k)
	case k == 0 && op == OpBitAnd, k >= uint64(w) && op == OpLShr:
		return Const(w, 0)
	case k == 0 && op >= OpBitOr, k == Mask(w) && op == OpBitAnd:
		return a
	case k == Mask(w) && op == OpBitXor:
		return Sub(Const(w, k), a)
	case power && op == OpUDiv:
		return Binary(OpLShr, a, log)
	case power && op == OpURem:
		return Binary(OpBitAnd, a, Const(w, k-1))
	}
	return nil
}

// Resize converts an integer, which is signed or not, to a width.
func Resize(a *Term, width int, signed bool) *Term {
	op := OpZeroExtend
	switch {
	case width == a.Width:
		return a
	case width < a.Width:
		op = OpTruncate
	case signed:
		op = OpSignExtend
	}
	switch {
	case a.IsConst():
		return Const(width, apply(op, a.Width, a.Value, 0))
	case a.Op == OpZeroExtend, a.Op == OpSignExtend && op != OpZeroExtend:
		return Resize(a.Args[0], width, a.Op == OpSignExtend)
	case a.Op == OpTruncate && op == OpTruncate:
		return Resize(a.Args[0], width, false)
	case a.Op == OpSum && op == OpTruncate:
		sum := linear{width: width, constant: a.Value}
		for i, arg := range a.Args {
			sum = sum.plus(Resize(arg, width, false).linear(), a.Factors[i])
		}
		return sum.term()
	}
	return intern(Term{Op: op, Width: width, Args: []*Term{a}})
}

// apply computes an operation on operands of a width. The result may have bits beyond its own.
func apply(op Op, width int, a, b uint64) uint64 {
	x, y := Signed(width, a), Signed(width, b)
	holds := false
	switch op {
	case OpEq:
		holds = a == b
	case OpULess:
		holds = a < b
	case OpSLess:
		holds = x < y
	case OpMul:
		return a * b
	case OpUDiv, OpSDiv, OpURem, OpSRem:
		return divide(op, a, b, x, y)
	case OpBitAnd:
		return a & b
	case OpBitOr:
		return a | b
	case OpBitXor:
		return a ^ b
	case OpShl:
		return a << b
	case OpLShr:
		return a >> b
	case OpAShr:
		return uint64(x >> b)
	case OpSignExtend:
		return uint64(x)
	default:
		return a
	}
	if holds {
		return 1
	}
	return 0
}

func divide(op Op, a, b uint64, x, y int64) uint64 {
	switch {
	case b == 0 && (op == OpURem || op == OpSRem):
		return a
	case b == 0 && op == OpSDiv && x < 0:
		return 1
	case b == 0:
		return Mask(64)
	case op == OpUDiv:
		return a / b
	case op == OpURem:
		return a % b
	case op == OpSDiv:
		return uint64(x / y)
	}
	return uint64(x % y)
}
