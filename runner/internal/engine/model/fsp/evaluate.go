package fsp

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/proviso-go/proviso/vm"
)

// A value is a label or, if that is empty, an integer.
type value struct {
	n     int32
	label string
}

// valueOf reads the text of a label, which may be a number.
func valueOf(text string) value {
	if isDigit(text[len(text)-1]) && !isLetter(text[0]) {
		if n, err := strconv.ParseInt(text, 10, 32); err == nil {
			return value{n: int32(n)}
		}
	}
	return value{label: text}
}

func (v value) String() string {
	if v.label != "" {
		return v.label
	}
	return strconv.Itoa(int(v.n))
}

func truth(b bool) value {
	if b {
		return value{n: 1}
	}
	return value{}
}

// nameOf returns LTSA's name for a label's text, in which an index is joined by a dot: put.1.
func nameOf(text string) string { return strings.ReplaceAll(text, bracket, dot) }

// A scope binds a variable or a parameter, in addition to those of an outer scope.
type scope struct {
	name  string
	value value
	outer *scope
}

// DefaultLimit is the bound on the states of an explicit LTS, unless the caller has one.
const DefaultLimit = 1 << 20

// The unit of work is the evaluation of one operator. An item, which is a label or a
// transition, costs more, since it takes memory.
const (
	itemCost      = 8
	itemsPerState = 16
)

// An evaluator finds the values of expressions and labels, within a budget.
type evaluator struct {
	sources
	spec  *Spec
	ctx   context.Context
	limit int // on states
	work  int64
	pause int64 // the work at which to look at the context and the budget again
}

func newEvaluator(ctx context.Context, s *Spec, limit int) *evaluator {
	if limit <= 0 {
		limit = DefaultLimit
	}
	return &evaluator{sources: slices.Clip(s.sources), spec: s, ctx: ctx, limit: min(limit, 1<<30)}
}

// exceed gives up at a limit.
func (e *evaluator) exceed(at pos, format string, args ...any) {
	panic(bailout{vm.Limit(e.sprintf(at, format, args...))})
}

// outgrow gives up at a limit that rises with the one on states.
func (e *evaluator) outgrow(at pos, format string, args ...any) {
	e.exceed(at, format+"; a higher search.max_states allows more", args...)
}

func (e *evaluator) checkContext() {
	if err := vm.Stopped(e.ctx); err != nil {
		panic(bailout{err})
	}
}

// spend charges some items to the budget, and now and then checks that and the context.
func (e *evaluator) spend(at pos, items int) {
	e.work += int64(items) * itemCost
	if e.work < e.pause {
		return
	}
	e.pause = e.work + 1<<14
	e.checkContext()
	if most := itemsPerState * int64(max(e.limit, DefaultLimit)); e.work > most*itemCost {
		e.outgrow(at, "the model expands to more than %d labels and transitions", most)
	}
}

// step counts one operator.
func (e *evaluator) step(at pos) {
	e.work++
	e.spend(at, 0)
}

func (e *evaluator) find(name string, in *scope) (value, bool) {
	for ; in != nil; in = in.outer {
		e.work++
		if in.name == name {
			return in.value, true
		}
	}
	return value{}, false
}

func (e *evaluator) lookUp(name token, in *scope) value {
	e.step(name.at)
	v, ok := e.find(name.text, in)
	if !ok {
		v, ok = e.spec.constants[name.text]
	}
	if ok {
		return v
	}
	var known []string
	for ; in != nil; in = in.outer {
		known = append(known, in.name)
	}
	_, isRange := e.spec.ranges[name.text]
	if _, isSet := e.spec.sets[name.text]; isSet || isRange {
		e.fail(name.at, "%s is no constant; a range or a set stands alone in an index, and after its declaration", name.text)
	}
	if name.kind == lower {
		e.fail(name.at, "variable %s is not defined%s", name.text, hint(name.text, e.spec.constants, known...))
	}
	known = slices.Concat(known, slices.Sorted(maps.Keys(e.spec.ranges)), slices.Sorted(maps.Keys(e.spec.sets)))
	e.fail(name.at, "constant %s is not defined%s", name.text, hint(name.text, e.spec.constants, known...))
	return value{}
}

func (e *evaluator) integer(at pos, x expr, in *scope) int32 { return e.numeric(at, e.value(x, in)) }

func (e *evaluator) holds(at pos, condition expr, in *scope) bool {
	e.step(at)
	return e.integer(at, condition, in) != 0
}

func (e *evaluator) numeric(at pos, v value) int32 {
	if v.label != "" {
		e.fail(at, "expected an integer, found the label %s", nameOf(v.label))
	}
	return v.n
}

func (e *evaluator) value(x expr, in *scope) value {
	switch x := x.(type) {
	case token:
		return e.lookUp(x, in)
	case *unary:
		e.step(x.operator.at)
		n := e.integer(x.operator.at, x.operand, in)
		switch x.operator.text {
		case "-":
			return value{n: -n}
		case "!":
			return truth(n <= 0) // as in LTSA
		default:
			return value{n: n}
		}
	case *chain:
		v := e.value(x.first, in)
		for _, next := range x.rest {
			v = e.apply(v, next.operator, next.operand, in)
		}
		return v
	case *quote:
		all := e.expand(x.labels, in)
		if x.operator.text == "#" {
			return value{n: int32(len(all))}
		}
		if len(all) != 1 {
			e.fail(x.operator.at, "a label constant must be one label, but this is %d", len(all))
		}
		return valueOf(all[0].text)
	case *pick:
		at := x.labels[0].at
		all := e.expand(x.labels, in)
		i := e.integer(at, x.index, in)
		if i < 0 || int(i) >= len(all) {
			e.fail(at, "this set has no member %d: it has %d, counted from 0", i, len(all))
		}
		return valueOf(all[i].text)
	}
	return x.(value)
}

// apply evaluates a binary operator as Java does.
func (e *evaluator) apply(left value, operator token, right expr, in *scope) value {
	at := operator.at
	e.step(at)
	switch operator.text {
	case "==", "!=":
		v := e.value(right, in)
		return truth((left.n == v.n && nameOf(left.label) == nameOf(v.label)) == (operator.text == "=="))
	case "&&":
		return truth(e.numeric(at, left) != 0 && e.integer(at, right, in) != 0)
	case "||":
		return truth(e.numeric(at, left) != 0 || e.integer(at, right, in) != 0)
	}
	a, b := e.numeric(at, left), e.integer(at, right, in)
	if b == 0 && (operator.text == "/" || operator.text == "%") {
		e.fail(at, "division by zero")
	}
	switch operator.text {
	case "<":
		return truth(a < b)
	case "<=":
		return truth(a <= b)
	case ">":
		return truth(a > b)
	case ">=":
		return truth(a >= b)
	case "+":
		a += b
	case "-":
		a -= b
	case "*":
		a *= b
	case "/":
		a /= b
	case "%":
		a %= b
	case "&":
		a &= b
	case "|":
		a |= b
	case "^":
		a ^= b
	case "<<":
		a <<= b & 31
	case ">>":
		a >>= b & 31
	}
	return value{n: a}
}
