package smt

import (
	"fmt"
	"math/big"
	"math/bits"
	"slices"
	"strings"
)

// This file writes terms in linear arithmetic over unbounded integers, with each wrap-around
// spelt out. Z3 decides that far faster than wide bit vectors. Of an operation that is not
// linear only some bounds are stated, so "unsat" is always right, but a model may be spurious.

// A number is an expression with its bounds. It is congruent to the term for which it stands.
type number struct {
	text      string
	low, high *big.Int
}

func literal(n *big.Int) number {
	if n.Sign() < 0 {
		return number{"(- " + new(big.Int).Neg(n).String() + ")", n, n}
	}
	return number{n.String(), n, n}
}

func power(n int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(n)) }

func plus(a, b *big.Int) *big.Int  { return new(big.Int).Add(a, b) }
func times(a, b *big.Int) *big.Int { return new(big.Int).Mul(a, b) }
func pred(a *big.Int) *big.Int     { return plus(a, big.NewInt(-1)) }

func bounds(width int, signed bool) (low, high *big.Int) {
	if signed {
		return new(big.Int).Neg(power(width - 1)), pred(power(width - 1))
	}
	return new(big.Int), pred(power(width))
}

type reading struct {
	*Term
	signed bool
}

type division struct{ dividend, divisor string }

type integers struct {
	declarations, lets, facts strings.Builder
	names, depth              int

	formulas  map[*Term]string
	numbers   map[*Term]number
	readings  map[reading]number
	divisions map[division][2]number
	// loose has an operand of each operation that is not stated exactly. Were it constant, it would be.
	loose []*Term
}

// asIntegers returns the declarations and assertions that say that f holds, and each optional
// formula if the boolean named by its index does.
func asIntegers(f *Term, optional []*Term) (text string, loose []*Term) {
	e := &integers{formulas: map[*Term]string{}, numbers: map[*Term]number{}, readings: map[reading]number{}, divisions: map[division][2]number{}}
	Walk(func(t *Term) {
		if t.Width == 0 {
			e.formulas[t] = e.formula(t)
		} else {
			e.numbers[t] = e.number(t)
		}
	}, append([]*Term{f}, optional...)...)
	for i, o := range optional {
		fmt.Fprintf(&e.declarations, "(declare-const o%d Bool)\n", i)
		e.state("(=> o%d %s)", i, e.formulas[o])
	}
	return e.declarations.String() + "(assert " + e.lets.String() + "(and " + e.formulas[f] + e.facts.String() + ")" + strings.Repeat(")", e.depth) + ")\n", e.loose
}

func (e *integers) state(format string, args ...any) { fmt.Fprintf(&e.facts, "\n"+format, args...) }

func (e *integers) let(format string, args ...any) string {
	e.names++
	e.depth++
	fmt.Fprintf(&e.lets, "(let ((n%d %s))\n", e.names, fmt.Sprintf(format, args...))
	return fmt.Sprint("n", e.names)
}

func (e *integers) declare(name string, low, high *big.Int) number {
	fmt.Fprintf(&e.declarations, "(declare-const %s Int)\n", name)
	e.state("(<= %s %s %s)", literal(low).text, name, literal(high).text)
	return number{name, low, high}
}

func (e *integers) fresh(low, high *big.Int) number {
	e.names++
	return e.declare(fmt.Sprint("n", e.names), low, high)
}

func (e *integers) formula(t *Term) string {
	switch {
	case t.IsConst():
		return Number(0, t.Value, false)
	case t.Op == OpVar:
		fmt.Fprintf(&e.declarations, "(declare-const %s Bool)\n", t.symbol())
		return t.symbol()
	case t.Op == OpEq:
		signed := t.Args[0].isSigned()
		return e.let("(= %s %s)", e.read(t.Args[0], signed).text, e.read(t.Args[1], signed).text)
	case t.isComparison():
		return e.let("(< %s %s)", e.read(t.Args[0], t.Op == OpSLess).text, e.read(t.Args[1], t.Op == OpSLess).text)
	}
	text := operators[t.Op]
	for _, arg := range t.Args {
		text += " " + e.formulas[arg]
	}
	return e.let("(%s)", text)
}

// read returns the very value of a term, as a signed or an unsigned integer.
func (e *integers) read(t *Term, signed bool) number {
	n, ok := e.readings[reading{t, signed}]
	if !ok {
		n = e.wrap(t, signed)
		e.readings[reading{t, signed}] = n
	}
	return n
}

func (e *integers) wrap(t *Term, signed bool) number {
	n, modulus := e.numbers[t], power(t.Width)
	low, high := bounds(t.Width, signed)
	turns := func(value *big.Int) *big.Int { return new(big.Int).Div(new(big.Int).Sub(value, low), modulus) }
	first, last := turns(n.low), turns(n.high)
	one, back := big.NewInt(1), new(big.Int).Neg(modulus)
	switch {
	case first.Cmp(last) == 0:
		return e.sum(times(first, back), []*big.Int{one}, n)
	case first.CmpAbs(one) <= 0 && last.CmpAbs(one) <= 0:
		text := n.text
		if first.Sign() < 0 {
			text = fmt.Sprintf("(ite (< %[1]s %s) (+ %[1]s %[3]s) %s)", n.text, literal(low).text, modulus, text)
		}
		if last.Sign() > 0 {
			text = fmt.Sprintf("(ite (> %[1]s %s) (- %[1]s %[3]s) %s)", n.text, high, modulus, text)
		}
		return number{e.let("%s", text), low, high}
	}
	value := e.fresh(low, high)
	e.state("(= %s (+ %s (* %s %s)))", n.text, value.text, modulus, e.fresh(first, last).text)
	return value
}

func (e *integers) sum(constant *big.Int, factors []*big.Int, terms ...number) number {
	sum := literal(constant)
	for i, t := range terms {
		low, high := times(factors[i], t.low), times(factors[i], t.high)
		if factors[i].Sign() < 0 {
			low, high = high, low
		}
		sum = number{fmt.Sprintf("%s (* %s %s)", sum.text, literal(factors[i]).text, t.text), plus(sum.low, low), plus(sum.high, high)}
	}
	if sum.low.Cmp(sum.high) == 0 {
		return literal(sum.low)
	}
	sum.text = e.let("(+ %s)", sum.text)
	return sum
}

// combine returns a + k*b.
func (e *integers) combine(a number, k int64, b number) number {
	return e.sum(new(big.Int), []*big.Int{big.NewInt(1), big.NewInt(k)}, a, b)
}

// floor divides by a positive constant, and rounds down.
func (e *integers) floor(n number, k *big.Int) (quotient, remainder number) {
	key := division{n.text, k.String()}
	if _, ok := e.divisions[key]; !ok {
		q, r := e.fresh(new(big.Int).Div(n.low, k), new(big.Int).Div(n.high, k)), e.fresh(new(big.Int), pred(k))
		e.state("(= %s (+ (* %s %s) %s))", n.text, k, q.text, r.text)
		e.divisions[key] = [2]number{q, r}
	}
	return e.divisions[key][0], e.divisions[key][1]
}

func (e *integers) choose(condition string, a, b number) number {
	n := number{e.let("(ite %s %s %s)", condition, a.text, b.text), a.low, a.high}
	if b.low.Cmp(n.low) < 0 {
		n.low = b.low
	}
	if b.high.Cmp(n.high) > 0 {
		n.high = b.high
	}
	return n
}

func (e *integers) number(t *Term) number {
	signed := func(value uint64) *big.Int { return big.NewInt(Signed(t.Width, value)) }
	switch t.Op {
	case OpConst:
		return literal(signed(t.Value))
	case OpVar:
		low, high := bounds(t.Width, t.Signed)
		return e.declare(t.symbol(), low, high)
	case OpIte:
		return e.choose(e.formulas[t.Args[0]], e.read(t.Args[1], t.isSigned()), e.read(t.Args[2], t.isSigned()))
	case OpSum:
		factors, terms := make([]*big.Int, len(t.Args)), make([]number, len(t.Args))
		for i, arg := range t.Args {
			factors[i], terms[i] = signed(t.Factors[i]), e.numbers[arg]
		}
		return e.sum(signed(t.Value), factors, terms...)
	case OpZeroExtend, OpSignExtend:
		return e.read(t.Args[0], t.Op == OpSignExtend)
	case OpTruncate:
		return e.numbers[t.Args[0]]
	case OpBitAnd, OpBitOr, OpBitXor:
		both := e.bitAnd(t.Args[0], t.Args[1])
		if t.Op == OpBitAnd {
			return both
		}
		all := e.combine(e.read(t.Args[0], false), 1, e.read(t.Args[1], false))
		return e.combine(all, map[Op]int64{OpBitOr: -1, OpBitXor: -2}[t.Op], both)
	}
	switch a, k := t.Args[0], t.Args[1]; {
	case !k.IsConst() || k.Value == 0:
	case t.Op == OpLShr || t.Op == OpAShr:
		q, _ := e.floor(e.read(a, t.Op == OpAShr), power(int(min(k.Value, 64))))
		return q
	case t.Op >= OpUDiv && t.Op <= OpSRem:
		return e.divide(t.Op, e.read(a, t.isSigned()), e.read(k, t.isSigned()).low)
	}
	return e.bound(t)
}

// divide divides by a constant, and rounds toward zero.
func (e *integers) divide(op Op, a number, k *big.Int) number {
	size := new(big.Int).Abs(k)
	q, r := e.floor(a, size)
	up, one := fmt.Sprintf("(and (< %s 0) (> %s 0))", a.text, r.text), []*big.Int{big.NewInt(1)}
	switch op {
	case OpUDiv:
		return q
	case OpURem:
		return r
	case OpSRem:
		return e.choose(up, e.sum(new(big.Int).Neg(size), one, r), r)
	}
	return e.sum(new(big.Int), []*big.Int{big.NewInt(int64(k.Sign()))}, e.choose(up, e.sum(one[0], one, q), q))
}

func (e *integers) bitAnd(a, b *Term) number {
	if edges := b.Value ^ b.Value<<1; b.IsConst() && bits.OnesCount64(edges) <= 6 {
		// Each run of ones is the difference of two remainders.
		result := literal(new(big.Int))
		for i := 1; i <= a.Width; i++ {
			if step := int64(b.Value>>(i-1)&1) - int64(b.Value>>i&1); step != 0 {
				_, r := e.floor(e.numbers[a], power(i))
				result = e.combine(result, step, r)
			}
		}
		return number{result.text, new(big.Int), new(big.Int).SetUint64(b.Value)}
	}
	e.loose = append(e.loose, b)
	both, x, y := e.fresh(bounds(a.Width, false)), e.read(a, false), e.read(b, false)
	e.state("(<= %[1]s %[2]s) (<= %[1]s %[3]s) (<= (+ %[2]s %[3]s) (+ %[1]s %[4]s))", both.text, x.text, y.text, both.high)
	return both
}

// known has what is stated of r, the result of an operation on a and b.
var known = map[Op]string{
	OpMul: "(= (or (= $a 0) (= $b 0)) (= $r 0)) (=> (= $a 1) (= $r $b)) (=> (= $b 1) (= $r $a)) " +
		"(=> (not (= $r 0)) (and (= (> $r 0) (= (> $a 0) (> $b 0))) (>= (abs $r) (- (+ (abs $a) (abs $b)) 1))))",
	OpUDiv: "(=> (> $b 0) (and (<= $r $a) (= (< $a $b) (= $r 0))))",
	OpURem: "(<= $r $a) (=> (> $b 0) (< $r $b)) (=> (< $a $b) (= $r $a)) (=> (and (<= $b $a) (< $a (* 2 $b))) (= $r (- $a $b)))",
	OpSDiv: "(=> (and (> $b 0) (>= $a 0)) (and (<= 0 $r $a) (= (< $a $b) (= $r 0)))) (=> (and (> $b 0) (< $a 0)) (<= $a $r 0))",
	OpSRem: "(ite (< $a 0) (<= $a $r 0) (<= 0 $r $a)) (=> (> $b 0) (< (- $b) $r $b)) (=> (< $b 0) (< $b $r (- $b))) " +
		"(=> (< (- 1) $a $b) (= $r $a)) (=> (and (<= $b $a) (< $a (* 2 $b))) (= $r (- $a $b)))",
	OpShl:  "(=> (= $b 0) (= $r $a))",
	OpLShr: "(<= $r $a)",
	OpAShr: "(ite (< $a 0) (<= $a $r (- 1)) (<= 0 $r $a))",
}

func (e *integers) bound(t *Term) number {
	e.loose = append(e.loose, t.Args[1])
	signed := t.isSigned()
	a, b := e.read(t.Args[0], signed), e.read(t.Args[1], signed)
	low, high := bounds(t.Width, signed)
	if t.Op == OpMul { // the whole product
		corners := []*big.Int{times(a.low, b.low), times(a.low, b.high), times(a.high, b.low), times(a.high, b.high)}
		low = slices.MinFunc(corners, (*big.Int).Cmp)
		high = slices.MaxFunc(corners, (*big.Int).Cmp)
	}
	r := e.fresh(low, high)
	e.state("%s", strings.NewReplacer("$r", r.text, "$a", a.text, "$b", b.text).Replace(known[t.Op]))
	return r
}
