package smt_test

import (
	"errors"
	"flag"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
	"github.com/proviso-go/proviso/runner/internal/host/prove/smt/smttest"
	"github.com/proviso-go/proviso/vm"
)

var seeds = flag.Int("seeds", 100, "how many random terms to give to the solver")

// A generator makes terms, and works out their values in one model with big integers.
type generator struct {
	*rand.Rand
	vars  []*smt.Term
	model smt.Model
}

func newGenerator(seed int) (g *generator, width int) {
	g = &generator{Rand: rand.New(rand.NewPCG(uint64(seed), 9)), model: smt.Model{}}
	for _, w := range []int{8, 8, 32, 32, 64, 64} {
		v := smt.Var("v", w, g.IntN(2) == 0)
		g.vars = append(g.vars, v)
		g.model[v] = g.value(w)
	}
	return g, g.width()
}

func (g *generator) width() int { return g.vars[g.IntN(len(g.vars))].Width }

func (g *generator) value(w int) uint64 {
	return ([]uint64{0, 1 << (w - 1), 1 << g.IntN(w), g.Uint64(), 3}[g.IntN(5)] + g.Uint64N(3) - 1) & smt.Mask(w)
}

func read(w int, value uint64, signed bool) *big.Int {
	n := new(big.Int).SetUint64(value)
	if signed && n.Bit(w-1) == 1 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(w)))
	}
	return n
}

func wrap(w int, n *big.Int) uint64 { return n.And(n, new(big.Int).SetUint64(smt.Mask(w))).Uint64() }

func (g *generator) integer(w, depth int) (*smt.Term, uint64) {
	signed := g.IntN(2) == 0
	switch kind := g.IntN(8); {
	case depth == 0 && kind < 3:
		value := g.value(w)
		return smt.Const(w, value), value
	case depth == 0:
		v := g.vars[slices.IndexFunc(g.vars, func(v *smt.Term) bool { return v.Width == w })+g.IntN(2)]
		return v, g.model[v]
	case kind == 0:
		a, x := g.integer(g.width(), depth-1)
		return smt.Resize(a, w, signed), wrap(w, read(a.Width, x, signed))
	}
	a, p := g.integer(w, depth-1)
	b, q := g.integer(w, g.IntN(depth))
	x, y, z := read(w, p, signed), read(w, q, signed), new(big.Int)
	either := func(s, u smt.Op) smt.Op { return map[bool]smt.Op{true: s, false: u}[signed] }
	switch kind := g.IntN(13); {
	case kind == 0:
		return smt.Binary(smt.OpMul, a, b), wrap(w, z.Mul(x, y))
	case kind == 1 && q != 0:
		return smt.Binary(either(smt.OpSDiv, smt.OpUDiv), a, b), wrap(w, z.Quo(x, y))
	case kind == 2 && q != 0:
		return smt.Binary(either(smt.OpSRem, smt.OpURem), a, b), wrap(w, z.Rem(x, y))
	case kind == 3:
		return smt.Binary(smt.OpBitAnd, a, b), p & q
	case kind == 4:
		return smt.Binary(smt.OpBitOr, a, b), p | q
	case kind == 5:
		return smt.Binary(smt.OpBitXor, a, b), p ^ q
	case kind == 6:
		return smt.Binary(smt.OpShl, a, b), wrap(w, z.Lsh(x, uint(min(q, 99))))
	case kind == 7:
		return smt.Binary(either(smt.OpAShr, smt.OpLShr), a, b), wrap(w, z.Rsh(x, uint(min(q, 99))))
	case kind < 10:
		c, holds := g.formula(depth - 1)
		return smt.Ite(c, a, b), map[bool]uint64{true: p, false: q}[holds]
	case kind == 10:
		return smt.Sub(a, b), wrap(w, z.Sub(x, y))
	}
	return smt.Add(a, b), wrap(w, z.Add(x, y))
}

func (g *generator) formula(depth int) (*smt.Term, bool) {
	if depth == 0 || g.IntN(2) == 0 {
		w, signed := g.width(), g.IntN(2) == 0
		a, x := g.integer(w, depth)
		b, y := g.integer(w, 0)
		if g.IntN(3) == 0 {
			return smt.Eq(a, b), x == y
		}
		return smt.Less(a, b, signed), read(w, x, signed).Cmp(read(w, y, signed)) < 0
	}
	a, x := g.formula(depth - 1)
	b, y := g.formula(depth - 1)
	i := g.IntN(4)
	return []*smt.Term{smt.And(a, smt.Not(b)), smt.Or(a, b), smt.Eq(a, b), smt.Ite(a, b, a)}[i], []bool{x && !y, x || y, x == y, x && y}[i]
}

func TestRewritingKeepsValues(t *testing.T) {
	for seed := range 40 * *seeds {
		g, w := newGenerator(seed)
		term, want := g.integer(w, 3)
		constants, circuit := smt.Substitution{}, smt.Compile(g.vars, term)
		for i, v := range g.vars {
			constants[v], circuit.Memory[i] = smt.Const(v.Width, g.model[v]), g.model[v]
		}
		circuit.Run()
		for _, got := range append(g.model.Values(term, smt.Cases(term, 9), constants.Apply(term)), circuit.Memory[circuit.Slots(term)[0]]) {
			if got != want {
				t.Fatalf("seed %d: %v is %d, want %d", seed, term, got, want)
			}
		}
		f := smt.Eq(term, smt.Const(w, want))
		implicant, other := smt.And(smt.Implicant(f, g.model)...), smt.Model{}
		for _, v := range g.vars {
			other[v] = g.value(v.Width)
		}
		if !g.model.Holds(implicant) || other.Holds(implicant) && !other.Holds(f) {
			t.Fatalf("seed %d: %v is no implicant of %v", seed, implicant, f)
		}
	}
}

func TestEncodingsKeepValues(t *testing.T) {
	s := smttest.Solver(t)
	for seed := range *seeds {
		g, w := newGenerator(seed)
		term, value := g.integer(w, 2)
		var fixed []*smt.Term
		for _, v := range smt.Vars(term) {
			fixed = append(fixed, smt.Eq(v, smt.Const(v.Width, g.model[v])))
		}
		right := smt.Eq(term, smt.Const(w, value))
		for _, vectors := range []bool{false, true} {
			for f, want := range map[*smt.Term]bool{right: true, smt.Not(right): false} {
				if got, err := s.Satisfiable(smt.And(f, smt.And(fixed...)), vectors); err != nil || got != want && (want || vectors || smt.Exact(f)) {
					t.Fatalf("seed %d, vectors %v: %v under %v: %v, %v", seed, vectors, f, fixed, got, err)
				}
			}
		}
	}
}

func TestMinimalCore(t *testing.T) {
	x, y := smt.Var("x", 64, true), smt.Var("y", 64, true)
	less, zero := func(a, b *smt.Term) *smt.Term { return smt.Less(a, b, true) }, smt.Const(64, 0)
	_, core, err := smttest.Solver(t).MinimalCore(less(x, y), []*smt.Term{less(zero, x), less(x, smt.Const(64, 9)), less(y, zero)})
	if got := smt.And(core...).String(); err != nil || got != "x > 0 && y < 0" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestText(t *testing.T) {
	x, n := smt.Var("x", 8, true), smt.Var("n", 32, false)
	wide := smt.Resize(x, 32, true)
	for want, term := range map[string]*smt.Term{
		"n%10 >= uint32(x)-1":      smt.Not(smt.Less(smt.Binary(smt.OpURem, n, smt.Const(32, 10)), smt.Offset(wide, -1), false)),
		"int32(n)/3 == -2":         smt.Eq(smt.Binary(smt.OpSDiv, n, smt.Const(32, 3)), smt.Const(32, 1<<32-2)),
		"x != 1 || uint8(x) > 200": smt.Or(smt.Not(smt.Eq(x, smt.Const(8, 1))), smt.Less(smt.Const(8, 200), x, false)),
	} {
		if got := term.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestBrokenSolverDecidesNothing(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-ins for z3 are shell scripts")
	}
	answers := func(text string) string {
		return `while read -r line; do case "$line" in *check-sat*) echo '` + text + `';; *get-value*) echo '()';; esac; done`
	}
	for _, script := range []string{"exit 1", answers("unknown"), answers(`(error "no (")`), answers("sat"), answers("unsupported")} {
		dir := t.TempDir()
		t.Setenv("PATH", dir)
		if _, err := smt.Start(t.Context(), time.Second); !errors.Is(err, smt.ErrMissing) {
			t.Fatalf("without z3: %v", err)
		}
		if err := os.WriteFile(filepath.Join(dir, "z3"), []byte("#!/bin/sh\n"+script), 0o777); err != nil {
			t.Fatal(err)
		}
		s, err := smt.Start(t.Context(), 50*time.Millisecond)
		if err != nil {
			t.Fatal(err)
		}
		if m, err := s.Solve(smt.Var("b", 0, false)); !errors.As(err, new(vm.Limit)) {
			t.Errorf("%s: got %v, %v", script, m, err)
		}
		s.Close()
	}
}
