package smt

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/proviso-go/proviso/vm"
)

// ErrUnknown says that a query was not decided in its time. Others can still be asked.
var ErrUnknown error = vm.Limit(`z3 answers "unknown" within its time limit, prove.solver_timeout`)

// errLoose says that a model of the integer encoding does not satisfy the formula.
var errLoose = errors.New("z3 gives a model that is none")

// A Solver answers queries, each by itself, over one pipe. Its errors are a [vm.Limit], or
// that of the context.
type Solver struct {
	// Limit is the time for one query.
	Limit time.Duration
	// Unit scales the time that heuristics may take. It is a hundredth of the first Limit, and at least 100 ms.
	Unit time.Duration
	// Memory, if not nil, tells before each query how many bytes Z3 may use.
	Memory func() int64

	ctx     context.Context
	process *process
	// hardSize is the size of the latest query over narrow integers that only bit vectors decided, or 0.
	hardSize int
}

// Start starts Z3, which ends with the context or on Close.
func Start(ctx context.Context, limit time.Duration) (*Solver, error) {
	p, err := start(ctx)
	if err != nil {
		return nil, err
	}
	return &Solver{Limit: limit, Unit: max(limit/100, 100*time.Millisecond), ctx: ctx, process: p}, nil
}

// Close ends Z3.
func (s *Solver) Close() {
	if s.process != nil {
		s.process.stop()
		s.process = nil
	}
}

// Solve returns a model of all the formulas, or nil if there is none.
func (s *Solver) Solve(formulas ...*Term) (Model, error) {
	m, _, err := s.Core(And(formulas...), nil)
	return m, err
}

// Implies reports whether a conclusion holds wherever a premise does.
func (s *Solver) Implies(premise, conclusion *Term) (bool, error) {
	m, err := s.Solve(premise, Not(conclusion))
	return m == nil && err == nil, err
}

// Core returns a model of f and the optional formulas. If there is none, it returns some of
// these, in their order, that are enough to contradict f.
func (s *Solver) Core(f *Term, optional []*Term) (m Model, core []*Term, err error) {
	if err := s.ctx.Err(); err != nil || f == False {
		return nil, nil, err
	}
	for _, o := range optional {
		if And(f, o) == False {
			return nil, []*Term{o}, nil
		}
	}
	all := And(f, And(optional...))
	if (Model{}).Holds(all) {
		return Model{}, nil, nil
	}
	// The two encodings take turns, each longer than the last, since each has queries that only it can decide.
	deadline, size := time.Now().Add(s.Limit), Size(all)
	skip, loose := s.hardSize > 0 && size >= s.hardSize*3/4, false
	for turn := 100 * time.Millisecond; time.Now().Before(deadline); turn, skip = 4*turn, false {
		if !loose && !skip {
			m, core, err = s.overIntegers(f, optional, min(turn, time.Until(deadline)))
			if loose = errors.Is(err, errLoose); !loose && !errors.Is(err, ErrUnknown) {
				if size >= s.hardSize*3/4 {
					s.hardSize = 0
				}
				return m, core, err
			}
		}
		left := time.Until(deadline)
		if !loose {
			left = min(left, 3*turn)
		}
		if m, err = s.overVectors(all, left); !errors.Is(err, ErrUnknown) {
			if !loose && !skip && isNarrow(all) {
				s.hardSize = size
			}
			return m, slices.Clone(optional), err
		} else if loose {
			break
		}
	}
	return nil, nil, ErrUnknown
}

func isNarrow(f *Term) bool {
	return !slices.ContainsFunc(Vars(f), func(v *Term) bool { return v.Width > 16 })
}

// MinimalCore is Core, but no formula can be left out of the core. Later ones go first.
func (s *Solver) MinimalCore(f *Term, optional []*Term) (Model, []*Term, error) {
	m, core, err := s.Core(f, optional)
	for needed := 0; m == nil && err == nil && needed < len(core); {
		i := len(core) - 1 - needed
		if witness, smaller, err := s.Core(f, slices.Delete(slices.Clone(core), i, i+1)); err != nil && !errors.Is(err, ErrUnknown) {
			return nil, nil, err
		} else if witness == nil && err == nil {
			core = smaller
		} else {
			needed++
		}
	}
	return m, core, err
}

func (s *Solver) overIntegers(f *Term, optional []*Term, limit time.Duration) (Model, []*Term, error) {
	text, loose := asIntegers(f, optional)
	check := "(check-sat-assuming ("
	for i := range optional {
		check += fmt.Sprint(" o", i)
	}
	all := And(f, And(optional...))
	m, err := s.check(text, check+"))", Vars(all), limit)
	switch {
	case err != nil:
		return nil, nil, err
	case m == nil:
		core, err := s.core(optional)
		return nil, core, err
	case m.Holds(all):
		return m, nil, nil
	}
	// With one operand of each loose operation as it is in this model, the query is linear.
	if loose = slices.DeleteFunc(loose, (*Term).IsConst); len(loose) > 0 {
		pinned, pins := Substitution{}, []*Term{}
		for i, value := range m.Values(loose...) {
			pinned[loose[i]] = Const(loose[i].Width, value)
			pins = append(pins, Eq(loose[i], pinned[loose[i]]))
		}
		linear := And(pinned.Apply(all), And(pins...))
		text, _ = asIntegers(linear, nil)
		if m, err = s.check(text, "(check-sat)", Vars(linear), limit); err != nil && !errors.Is(err, ErrUnknown) || m != nil && m.Holds(all) {
			return m, nil, err
		}
	}
	return nil, nil, errLoose
}

func (s *Solver) overVectors(f *Term, limit time.Duration) (Model, error) {
	m, err := s.check(asVectors(f), "(check-sat-using qfbv)", Vars(f), limit)
	if m != nil && !m.Holds(f) {
		return nil, vm.Limit(errLoose.Error())
	}
	return m, err
}

// grace is how long Z3 may overrun a time limit before it is replaced.
const grace = time.Second

func (s *Solver) ask(commands string, limit time.Duration) (words []string, err error) {
	if words, err = s.process.ask(s.ctx, commands, limit+grace); err != nil {
		s.Close()
	}
	if errors.Is(err, errLate) {
		return nil, ErrUnknown
	}
	return words, err
}

// check replaces the assertions, and returns values of the variables if they can be satisfied.
func (s *Solver) check(assertions, command string, vars []*Term, limit time.Duration) (_ Model, err error) {
	prelude := "(pop)"
	if s.process == nil {
		if s.process, err = start(s.ctx); err != nil {
			return nil, vm.Limit(err.Error())
		}
	}
	if !s.process.used {
		s.process.used, prelude = true, "(set-option :produce-unsat-cores true)"
	}
	if s.Memory != nil {
		// Z3 counts only what it asks for, and its process takes a third more. To it, 0 is no limit.
		prelude += fmt.Sprintf("(set-option :memory_max_size %d)", min(max(s.Memory()>>20*3/4, 1), math.MaxInt32))
	}
	// The limit must not apply to anything but the check, or a later push may be cancelled.
	words, err := s.ask(fmt.Sprintf("%s(push)\n%s(set-option :timeout %d)%s(set-option :timeout 4294967295)", prelude, assertions, max(1, limit.Milliseconds()), command), max(limit, 0))
	switch answer := strings.Join(words, " "); {
	case err != nil || answer == "unsat":
		return nil, err
	case answer == "unknown":
		return nil, ErrUnknown
	case answer != "sat":
		s.Close()
		return nil, vm.Limit(fmt.Sprintf("z3 answers %q", answer))
	}
	return s.model(vars)
}

var errGarbled = vm.Limit("z3 gives an answer that cannot be read")

func (s *Solver) model(vars []*Term) (Model, error) {
	m, names := Model{}, ""
	if len(vars) == 0 {
		return m, nil
	}
	for _, v := range vars {
		names += " " + v.symbol()
	}
	words, err := s.ask("(get-value ("+names+"))", s.Limit)
	if err != nil {
		return nil, err
	}
	for _, v := range vars {
		sign := uint64(1)
		if len(words) > 2 && words[1] == "-" {
			sign, words[1] = Mask(64), words[0]
			words = words[1:]
		}
		if len(words) < 2 || words[0] != v.symbol() {
			return nil, errGarbled
		}
		value, err := strconv.ParseUint(numerals.Replace(words[1]), 0, 64)
		if err != nil {
			return nil, errGarbled
		}
		m[v], words = sign*value&Mask(v.Width), words[2:]
	}
	return m, nil
}

var numerals = strings.NewReplacer("#", "0", "true", "1", "false", "0")

func (s *Solver) core(optional []*Term) (core []*Term, err error) {
	if len(optional) == 0 {
		return nil, nil
	}
	words, err := s.ask("(get-unsat-core)", s.Limit)
	for i, o := range optional {
		if slices.Contains(words, fmt.Sprint("o", i)) {
			core = append(core, o)
		}
	}
	if err == nil && len(core) != len(words) {
		return nil, errGarbled
	}
	return core, err
}
