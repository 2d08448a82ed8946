package smt

import (
	"slices"
	"strconv"
	"strings"
)

// Go's levels of precedence.
const (
	orLevel = iota + 1
	andLevel
	compareLevel
	addLevel
	mulLevel
	unaryLevel
)

// longestText bounds a text, which can be exponentially longer than its term.
const longestText = 1 << 14

// String returns the term as an expression of Go, with ite(c, a, b) for a choice.
func (t *Term) String() string {
	var p speller
	p.spell(t, t.isSigned(), 0)
	if p.Len() > longestText {
		p.WriteString("…")
	}
	return p.String()
}

// isSigned tells how the term is most naturally read.
func (t *Term) isSigned() bool {
	switch t.Op {
	case OpVar:
		return t.Signed
	case OpConst, OpSDiv, OpSRem, OpAShr, OpSignExtend:
		return true
	case OpUDiv, OpURem, OpLShr:
		return false
	}
	i := slices.IndexFunc(t.Args, func(arg *Term) bool { return arg.Width > 0 && !arg.IsConst() })
	return i < 0 || t.Args[i].isSigned()
}

type speller struct{ strings.Builder }

var infixes = map[Op]struct {
	symbol string
	level  int
}{
	OpMul: {"*", mulLevel}, OpUDiv: {"/", mulLevel}, OpSDiv: {"/", mulLevel}, OpURem: {"%", mulLevel}, OpSRem: {"%", mulLevel},
	OpBitAnd: {"&", mulLevel}, OpBitOr: {"|", addLevel}, OpBitXor: {"^", addLevel},
	OpShl: {"<<", mulLevel}, OpLShr: {">>", mulLevel}, OpAShr: {">>", mulLevel},
}

// open begins an operation of a level inside one of another, and returns what ends it.
func (p *speller) open(level, outer int) func() {
	if level >= outer {
		return func() {}
	}
	p.WriteString("(")
	return func() { p.WriteString(")") }
}

func (p *speller) spell(t *Term, signed bool, outer int) {
	switch {
	case p.Len() > longestText:
	case t.IsConst():
		p.WriteString(Number(t.Width, t.Value, signed))
	case t.Op == OpIte:
		for i, before := range []string{"ite(", ", ", ", "} {
			p.WriteString(before)
			p.spell(t.Args[i], signed, 0)
		}
		p.WriteString(")")
	case t.Width == 0:
		p.formula(t, true, outer)
	case t.Op == OpSum:
		p.sum(t, signed, outer)
	case t.Op >= OpZeroExtend:
		p.convert(t.Width, signed, t.Args[0], t.Op == OpSignExtend || t.Op == OpTruncate && t.Args[0].isSigned())
	case signed != t.isSigned():
		p.convert(t.Width, signed, t, !signed)
	case t.Op == OpVar:
		p.WriteString(t.Name)
	default:
		infix := infixes[t.Op]
		defer p.open(infix.level, outer)()
		p.spell(t.Args[0], signed, infix.level)
		p.WriteString(infix.symbol)
		p.spell(t.Args[1], signed && t.Op < OpShl, unaryLevel)
	}
}

func (p *speller) convert(width int, signed bool, t *Term, from bool) {
	if !signed {
		p.WriteString("u")
	}
	p.WriteString("int" + strconv.Itoa(width) + "(")
	p.spell(t, from, 0)
	p.WriteString(")")
}

// formula spells f, or its negation.
func (p *speller) formula(f *Term, positive bool, outer int) {
	either := func(yes, no string) string { return map[bool]string{true: yes, false: no}[positive] }
	switch {
	case p.Len() > longestText:
	case f.Op == OpNot:
		p.formula(f.Args[0], !positive, outer)
	case f.Op == OpAnd:
		level := map[bool]int{true: andLevel, false: orLevel}[positive]
		defer p.open(level, outer)()
		for i, arg := range f.Args {
			if i > 0 {
				p.WriteString(either(" && ", " || "))
			}
			p.formula(arg, positive, compareLevel)
		}
	case f.isComparison():
		a, b, symbol := f.Args[0], f.Args[1], either(" < ", " >= ")
		if f.Op == OpEq {
			symbol = either(" == ", " != ")
		} else if a.IsConst() {
			a, b, symbol = b, a, either(" > ", " <= ")
		}
		signed := f.Op == OpSLess || f.Op == OpEq && a.isSigned()
		p.spell(a, signed, addLevel)
		p.WriteString(symbol)
		p.spell(b, signed, addLevel)
	case f.Op == OpVar:
		p.WriteString(either("", "!") + f.Name)
	default:
		p.WriteString(either("", "!"))
		p.spell(f, false, unaryLevel)
	}
}

func (p *speller) sum(t *Term, signed bool, outer int) {
	defer p.open(addLevel, outer)()
	factors, first := append(slices.Clone(t.Factors), t.Value), true
	for _, sign := range []string{"+", "-"} {
		for i, k := range factors {
			if k == 0 || (Signed(t.Width, k) < 0) != (sign == "-") {
				continue
			}
			if sign == "-" {
				k = -k & Mask(t.Width)
			}
			if !first || sign == "-" {
				p.WriteString(sign)
			}
			first = false
			if i == len(t.Args) {
				p.WriteString(Number(t.Width, k, false))
				continue
			} else if k != 1 {
				p.WriteString(Number(t.Width, k, false) + "*")
			}
			p.spell(t.Args[i], signed, map[bool]int{true: mulLevel, false: unaryLevel}[k == 1])
		}
	}
}

// Number returns a value as a constant of Go.
func Number(width int, value uint64, signed bool) string {
	switch {
	case width == 0:
		return strconv.FormatBool(value == 1)
	case signed:
		return strconv.FormatInt(Signed(width, value), 10)
	}
	return strconv.FormatUint(value, 10)
}
