package timed

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/proviso-go/proviso/vm/dbm"
	"github.com/proviso-go/proviso/vm/internal/limit"
)

// maxTurns bounds the turns of all the loops of one edge.
const maxTurns = 1 << 20

// errEndless is the limit of statements that were given up.
var errEndless = limit.Error(fmt.Sprintf("a while loop has not ended after %d turns", maxTurns))

// An Evaluator tests conditions and runs statements. Its zero value is ready. A value outside
// its variable's range or 32 bits, an index outside its array and a division by zero are errors.
type Evaluator struct {
	values, locals []int32
	resets         []dbm.Reset
	turns          int
	err            error // the first; what is computed after it means nothing
}

// Test reports whether the integers let a condition hold, and appends what it asks of the
// clocks. It stops at the first test that fails.
func (v *Evaluator) Test(c Condition, values []int32, clocks []dbm.Constraint) ([]dbm.Constraint, bool, error) {
	v.values, v.err = values, nil
	for _, e := range c {
		if !e.OnClock() {
			if v.value(e) == 0 || v.err != nil {
				return clocks, false, v.err
			}
			continue
		}
		x, bound := v.element(e.X), int(v.value(e.Y))
		if v.err != nil {
			return clocks, false, v.err
		}
		switch e.Op {
		case Less:
			clocks = append(clocks, dbm.Constraint{I: x, Bound: dbm.Below(bound)})
		case AtMost:
			clocks = append(clocks, dbm.Constraint{I: x, Bound: dbm.AtMost(bound)})
		case Equal:
			clocks = append(clocks, dbm.Constraint{I: x, Bound: dbm.AtMost(bound)}, dbm.Constraint{J: x, Bound: dbm.AtMost(-bound)})
		case AtLeast:
			clocks = append(clocks, dbm.Constraint{J: x, Bound: dbm.AtMost(-bound)})
		case Greater:
			clocks = append(clocks, dbm.Constraint{J: x, Bound: dbm.Below(-bound)})
		}
	}
	return clocks, true, nil
}

// Run runs an edge's statements on the integers, and appends what they do to the clocks.
func (v *Evaluator) Run(e *Edge, values []int32, resets []dbm.Reset) ([]dbm.Reset, error) {
	v.values, v.resets, v.turns, v.err = values, resets, 0, nil
	v.locals = slices.Grow(v.locals[:0], e.Locals)[:e.Locals]
	clear(v.locals)
	v.run(e.Do)
	return v.resets, v.err
}

func (v *Evaluator) fail(err error) {
	if v.err == nil {
		v.err = err
	}
}

func (v *Evaluator) run(statements []Statement) {
	for i := 0; i < len(statements) && v.err == nil; i++ {
		switch s := &statements[i]; {
		case s.Op == If && v.value(s.Value) != 0:
			v.run(s.Then)
		case s.Op == If:
			v.run(s.Else)
		case s.Op == While:
			for v.value(s.Value) != 0 && v.err == nil {
				v.turns++
				if v.turns > maxTurns {
					v.fail(errEndless)
				}
				v.run(s.Then)
			}
		case s.Value == nil:
			clear(v.locals[s.Target.Variable.First:][:s.Target.Variable.Size])
		default:
			v.assign(s)
		}
	}
}

func (v *Evaluator) assign(s *Statement) {
	to, at, value := s.Target.Variable, v.element(s.Target), v.value(s.Value)
	switch {
	case to.Kind == Local:
		v.locals[at] = int32(value)
	case to.Kind == Clock && value < 0:
		v.fail(fmt.Errorf("%s sets a clock by the negative value %d", s, value))
	case to.Kind == Clock && s.From != nil:
		v.resets = append(v.resets, dbm.Reset{Clock: at, From: v.element(s.From), Value: int(value)})
	case to.Kind == Clock:
		v.resets = append(v.resets, dbm.Reset{Clock: at, Value: int(value)})
	case value < int64(to.Min) || value > int64(to.Max):
		v.fail(fmt.Errorf("%s would give %s the value %d, outside its range %d..%d", s, to.Element(at-to.First), value, to.Min, to.Max))
	default:
		v.values[at] = int32(value)
	}
}

// element returns the number of the element that an expression names.
func (v *Evaluator) element(e *Expr) int {
	if e.X == nil {
		return e.Variable.First
	}
	i := v.value(e.X)
	if i < 0 || i >= int64(e.Variable.Size) {
		v.fail(fmt.Errorf("%s has the index %d, outside 0..%d", e, i, e.Variable.Size-1))
		i = 0
	}
	return e.Variable.First + int(i)
}

func (v *Evaluator) value(e *Expr) int64 {
	switch e.Op {
	case Constant:
		return int64(e.Value)
	case Element:
		if e.Variable.Kind == Local {
			return int64(v.locals[v.element(e)])
		}
		return int64(v.values[v.element(e)])
	case Choose:
		if v.value(e.X) != 0 {
			return v.value(e.Y)
		}
		return v.value(e.Z)
	case Not:
		return truth(v.value(e.X) == 0)
	case And:
		return truth(v.value(e.X) != 0 && v.value(e.Y) != 0)
	case Negate:
		return v.fit(e, -v.value(e.X))
	}
	x, y := v.value(e.X), v.value(e.Y)
	switch e.Op {
	case Equal:
		return truth(x == y)
	case Unequal:
		return truth(x != y)
	case Less:
		return truth(x < y)
	case AtMost:
		return truth(x <= y)
	case AtLeast:
		return truth(x >= y)
	case Greater:
		return truth(x > y)
	case Add:
		return v.fit(e, x+y)
	case Subtract:
		return v.fit(e, x-y)
	case Multiply:
		return v.fit(e, x*y)
	}
	if y == 0 {
		v.fail(errors.New(e.String() + " divides by zero"))
		return 0
	}
	if e.Op == Divide {
		return v.fit(e, x/y)
	}
	return x % y
}

func (v *Evaluator) fit(e *Expr, value int64) int64 {
	if value < math.MinInt32 || value > math.MaxInt32 {
		v.fail(fmt.Errorf("%s is %d, which does not fit in 32 bits", e, value))
		return 0
	}
	return value
}

func truth(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// Range returns bounds on the values that an expression can have. They are equal for a constant.
func (e *Expr) Range() (low, high int64) {
	low, high = e.wideRange()
	return min(max(low, math.MinInt32), math.MaxInt32), max(min(high, math.MaxInt32), math.MinInt32)
}

func (e *Expr) wideRange() (low, high int64) {
	switch {
	case e.Op == Constant:
		return int64(e.Value), int64(e.Value)
	case e.Op == Element && e.Variable.Kind == Integer:
		return int64(e.Variable.Min), int64(e.Variable.Max)
	case e.Op == Element:
		return math.MinInt32, math.MaxInt32
	case e.Op == Choose:
		a, b := e.Y.Range()
		c, d := e.Z.Range()
		return min(a, c), max(b, d)
	case e.Op == Not || e.Op == And || e.Op.Compares():
		return 0, 1
	}
	a, b := e.X.Range()
	if e.Op == Negate {
		return -b, -a
	}
	switch c, d := e.Y.Range(); {
	case e.Op == Add:
		return a + c, b + d
	case e.Op == Subtract:
		return a - d, b - c
	case e.Op == Multiply:
		return min(a*c, a*d, b*c, b*d), max(a*c, a*d, b*c, b*d)
	case e.Op == Divide && c*d > 0:
		return min(a/c, a/d, b/c, b/d), max(a/c, a/d, b/c, b/d)
	case e.Op == Remainder && a == b && c == d && c != 0:
		return a % c, a % c
	case e.Op == Remainder:
		most := max(d, -c, 1) - 1
		return max(min(a, 0), -most), min(max(b, 0), most)
	}
	return min(a, -b), max(b, -a)
}

// elements returns the numbers from first up to end, among which is that of the element that an
// expression names.
func (e *Expr) elements() (first, end int) {
	if e.X == nil {
		return e.Variable.First, e.Variable.First + 1
	}
	low, high := e.X.Range()
	size := int64(e.Variable.Size)
	return e.Variable.First + int(min(max(low, 0), size)), e.Variable.First + int(max(min(high+1, size), 0))
}

// fixed returns the number of the element that an expression names, if it is always the same.
func (e *Expr) fixed() (element int, ok bool) {
	first, end := e.elements()
	return first, end == first+1
}
