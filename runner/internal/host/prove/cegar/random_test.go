package cegar_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/host/prove/cegar"
	"github.com/proviso-go/proviso/runner/internal/host/prove/flow"
	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

var (
	seeds     = flag.Int("seeds", 8, "how many random programs to try")
	firstSeed = flag.Int("first", 109, "the first seed")
)

// An author writes random code over 8-bit values.
type author struct{ *rand.Rand }

func newAuthor(seed int) author { return author{rand.New(rand.NewPCG(uint64(seed), 9))} }

func (a author) pick(options ...string) string { return options[a.IntN(len(options))] }

func (a author) place(signed bool) string {
	if signed {
		return a.pick("a", "x", "x", "s.i")
	}
	return a.pick("b", "y", "y", "s.u", "*p", "r[b%3]", "r[1]")
}

func (a author) number(signed bool, depth int) string {
	if depth == 0 {
		return a.place(signed)
	}
	x, y := a.number(signed, depth-1), a.pick("1", "2", "3", "7", "100", a.number(signed, a.IntN(depth)))
	switch kind := a.IntN(40); {
	case kind < 4:
		return map[bool]string{true: "int8(", false: "uint8("}[signed] + a.number(!signed, depth-1) + ")"
	case kind < 6:
		return fmt.Sprintf("%s(%s, %s)", a.pick("min", "max", "mean"), x, y)
	case kind < 8:
		return fmt.Sprintf("(%s %s)", a.pick("-", "^"), x)
	case kind < 11:
		return fmt.Sprintf("(%s %s %s)", x, a.pick("<<", ">>"), a.pick("1", "3", "(b & 15)", a.place(kind == 8)))
	case kind < 15:
		return fmt.Sprintf("(%s %s %s)", x, a.pick("/", "%"), a.pick("3", "4", "("+y+" | 1)", y))
	case kind == 15 && !signed:
		return "r[" + a.place(a.IntN(2) == 0) + " % 3]"
	}
	return fmt.Sprintf("(%s %s %s)", x, a.pick("+", "+", "-", "-", "*", "&", "|", "^", "&^"), y)
}

func (a author) condition(depth int) string {
	signed := a.IntN(2) == 0
	if depth == 0 {
		return fmt.Sprintf("%s %s %s", a.number(signed, a.IntN(2)), a.pick("<", "<=", ">", "==", "!="), a.pick("0", "5", "90", a.place(signed)))
	}
	return fmt.Sprintf("(%s %s %s)", a.condition(depth-1), a.pick("&&", "&&", "||"), a.condition(0))
}

func (a author) block(depth int) (code string) {
	for range 1 + a.IntN(3) {
		switch signed, kind := a.IntN(2) == 0, a.IntN(12); {
		case kind == 0:
			code += a.pick("p = &s.u", "p = &r[y%3]", "p = &b", "s.swap(p)", "s, t = t, s", "if s == t { y++ }") + "\n"
		case depth == 0 || kind < 5:
			code += fmt.Sprintf("%s %s %s\n", a.place(signed), a.pick("=", "+="), a.number(signed, a.IntN(3)))
		case kind < 7:
			code += fmt.Sprintf("if %s {\n%s} else {\n%s}\n", a.condition(a.IntN(2)), a.block(depth-1), a.block(0))
		case kind == 7:
			code += fmt.Sprintf("switch %s {\ncase 0, 2:\n%s%s\ncase 1:\n%s}\n", a.number(signed, 1), a.block(0), a.pick("fallthrough", "return", ""), a.block(depth-1))
		default:
			head := a.pick("range 3", "range b % 8", "range a & 5", "n := y; n > 0; n >>= 2", "n := x; n > 0 && n < 12; n++")
			code += fmt.Sprintf("for %s {\nif %s { %s }\n%s}\n", head, a.condition(1), a.pick("break", "continue", "x++"), a.block(depth-1))
		}
	}
	return code
}

const prelude = `package main

import "os"

type pair struct { i int8; u uint8 }

func (s *pair) swap(p *uint8) { s.u, *p = *p, s.u }

func mean[T int8 | uint8](x, y T) T { return x/2 + y/2 }

func panics(f func(int8, uint8), a int8, b uint8) (digit byte) {
	defer func() { if recover() != nil { digit = '1' } }()
	f(a, b)
	return '0'
}

func main() {
	for _, f := range all {
		var digits []byte
		for i := range 1 << 16 {
			digits = append(digits, panics(f, int8(i>>8), uint8(i)))
		}
		os.Stdout.Write(append(digits, '\n'))
	}
}
`

func writeModule(t *testing.T, source string) string {
	dir := t.TempDir()
	if err := errors.Join(os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module random\n\ngo 1.25\n"), 0o666), os.WriteFile(filepath.Join(dir, "main.go"), []byte(source), 0o666)); err != nil {
		t.Fatal(err)
	}
	return dir
}

// step returns the edge that a program takes, and the values after it.
func step(l *flow.Location, m smt.Model) (*flow.Edge, []uint64) {
	for _, e := range l.Edges {
		if m.Holds(e.Guard) {
			return e, m.Values(e.Next...)
		}
	}
	return nil, nil
}

// arguments numbers those of a random function as its main does.
func arguments(start *flow.Location, m smt.Model) (n int) {
	for _, v := range start.Inputs {
		n |= int(m[v]) << map[string]int{"a": 8}[v.Name]
	}
	return n
}

// The verdicts, the counterexamples and the translation agree with the compiled code on all inputs.
func TestRandomFunctions(t *testing.T) {
	slow(t)
	opts, source, list, bodies := options(t), prelude, "", []string{}
	for i := range *seeds {
		a := newAuthor(*firstSeed + i)
		body := fmt.Sprintf("%s%sif %s && %s == %d { panic(0) }", a.block(2), a.block(1), a.condition(0), a.number(false, 1), a.IntN(1+a.IntN(256)))
		source += fmt.Sprintf("func F%d(a int8, b uint8) {\nx, y, r, s, t := int8(1), uint8(2), [3]uint8{5, b}, pair{a, 3}, pair{}\np := &y\n_, _, _, _, _ = x, r, s, t, p\n%s\n}\n", i, body)
		list = list + fmt.Sprintf("F%d, ", i)
		bodies = append(bodies, body)
	}
	dir := writeModule(t, source+"var all = []func(int8, uint8){"+list+"}\n")
	run := exec.Command("go", "run", ".")
	run.Dir = dir
	out, err := run.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %.2000s", err, out)
	}
	pkg, verdicts := load(t, dir), map[bool]int{}
	for i, digits := range strings.Fields(string(out)) {
		t.Run(fmt.Sprint(*firstSeed+i), func(t *testing.T) {
			p := translate(t, pkg, fmt.Sprint("F", i), nil)
			for try, a := 0, newAuthor(i); try < 60; try++ {
				n := a.IntN(1 << 16)
				if next := strings.IndexByte(digits[n:], "01"[try%2]); next > 0 {
					n += next
				}
				m := smt.Model{}
				for _, v := range p.Locations[0].Inputs {
					m[v] = uint64(uint8(n >> map[string]int{"a": 8}[v.Name]))
				}
				e, state := step(p.Locations[0], m)
				for e != nil && e.To != nil {
					e, state = step(e.To, smt.Assign(e.To.Vars, state))
				}
				if (e != nil) != (digits[n] == '1') {
					t.Fatalf("the translation differs on %#04x:\n%s", n, bodies[i])
				}
			}
			opts.Searched = logRounds(t)
			result, err := cegar.Prove(t.Context(), p, opts)
			if err != nil {
				t.Fatalf("%v:\n%s", err, bodies[i])
			}
			w := result.Witness
			verdicts[w == nil]++
			if w == nil && strings.Contains(digits, "1") || w != nil && digits[arguments(p.Locations[0], w.Steps[0].Model())] != '1' {
				t.Fatalf("wrong result %v:\n%s", result, bodies[i])
			}
		})
	}
	t.Logf("safe: %v", verdicts)
	if *seeds > 1 && (verdicts[true] == 0 || verdicts[false] == 0) {
		t.Error("the programs are too alike")
	}
}

func (a author) component(depth int) (code string) {
	for range 1 + a.IntN(3) {
		test := a.pick("coin()", "coin()", "x < 2", "x == y", "x != 0", "y%2 == 0", "x > y && coin()")
		if kind := a.IntN(7); depth > 0 && kind < 3 {
			code += fmt.Sprintf("if %s {\n%s} else {\n%s}\n", test, a.component(depth-1), a.component(0))
		} else if kind < 5 {
			code += a.pick("get()", "put()") + "\n"
		} else {
			code += a.pick("x = (x + 1) % 3", "y = (y + 1) & 3", "x = y", "y = 0", "x, y = y, x", "if x == 3 { return }", "_ = 1 / (3 - x)") + "\n"
		}
	}
	return code
}

// explore returns the exact graph of a program whose inputs are booleans, less its panics.
func explore(p *flow.Program) *lts.LTS {
	type state struct {
		at     *flow.Location
		values []uint64
	}
	b, numbers := lts.NewBuilder(p.Events), map[string]int32{}
	for queue := []state{{at: p.Locations[0]}}; len(queue) > 0; queue = queue[1:] {
		s, edges := queue[0], []lts.Edge{}
		for bits := range uint64(1) << len(s.at.Inputs) {
			m := smt.Assign(s.at.Vars, s.values)
			for i, v := range s.at.Inputs {
				m[v] = bits >> i & 1
			}
			if e, next := step(s.at, m); e != nil && e.To != nil {
				key := fmt.Sprintf("%p %v", e.To, next)
				if numbers[key] == 0 {
					numbers[key] = int32(len(numbers) + 1)
					queue = append(queue, state{e.To, next})
				}
				edges = append(edges, lts.Edge{Label: int32(slices.Index(p.Events, e.Event)), To: numbers[key]})
			}
		}
		b.Add(edges...)
	}
	return b.LTS()
}

func has(t *testing.T, l *lts.LTS, word []string) bool {
	b := lts.NewBuilder(l.Alphabet())
	for i, event := range word {
		b.Add(lts.Edge{Label: int32(slices.Index(l.Alphabet(), event)), To: int32(i + 1)})
	}
	b.Add()
	return must(lts.Includes(t.Context(), b.LTS(), l, lts.WeakTrace, 0)) == nil
}

// Containment agrees with the inclusion of the exact graphs, for a component and a variant of it.
func TestRandomUpgrades(t *testing.T) {
	slow(t)
	opts, source := options(t), "package random\n"
	for i := range *seeds {
		a := newAuthor(*firstSeed + i)
		common, extra := a.component(2), a.component(1)
		for version, body := range []string{common, fmt.Sprintf("if %s {\n%s}\n%s", a.pick("coin()", "x == 2", "y > x"), extra, common)} {
			source += fmt.Sprintf("func F%d_%d(get, put func(), coin func() bool) {\nvar x, y uint8\n_, _ = x, y\nfor {\n%s}\n}\n", i, version, body)
		}
	}
	pkg, verdicts := load(t, writeModule(t, source)), map[string]int{}
	for i := range *seeds {
		versions := []*flow.Program{translate(t, pkg, fmt.Sprint("F", i, "_0"), everyEvent), translate(t, pkg, fmt.Sprint("F", i, "_1"), everyEvent)}
		first, second := versions[i%2], versions[1-i%2]
		want := must(lts.Includes(t.Context(), explore(first), explore(second), lts.WeakTrace, 0))
		t.Run(fmt.Sprint(*firstSeed+i), func(t *testing.T) {
			opts.MaxRounds, opts.Searched = 40, logRounds(t)
			switch lost, err := cegar.Lost(t.Context(), first, second, opts); {
			case errors.As(err, new(vm.Limit)):
				verdicts["open"]++
				t.Log(err)
			case err != nil || (lost == nil) != (want == nil):
				t.Errorf("got %v, %v; want %v", lost, err, want)
			case lost != nil && (!has(t, explore(first), lost.Events()) || has(t, explore(second), lost.Events())):
				t.Errorf("%v is not lost", lost.Events())
			default:
				verdicts[fmt.Sprint(lost == nil)]++
			}
		})
	}
	t.Logf("contained: %v", verdicts)
	if verdicts["true"] == 0 || verdicts["false"] == 0 || verdicts["open"] > *seeds/8 {
		t.Error("too few are decided")
	}
}
