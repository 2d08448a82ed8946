package instrument_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/host/backend/instrument"
	"github.com/proviso-go/proviso/vm/heap"
)

var (
	slicePrograms = flag.Int("slice-programs", 180, "how many random programs to compare")
	sliceSeed     = flag.Uint64("slice-seed", 1, "the seed of the random programs")
)

// ordinary holds statements that cannot tell more than the elements, even all together.
// In each, P and Q stand for places that hold a []int.
var ordinary = []string{
	"P = append(P, 1)",
	"P = append(P, 2, 3)",
	"P = append(P, Q...)",
	"if len(P) > 0 { P = P[1:] }",
	"if len(P) > 0 { P = P[:len(P)-1] }",
	"if len(P) > 0 { d.x, P = P[0], P[1:] }",
	"if n := len(P); n > 0 { d.x, P = P[n-1], P[:n-1] }",
	"if len(P) > 0 { P = append(P[1:], P[0]) }",
	"if len(P) > 0 { P = slices.Delete(P, 0, 1) }",
	"P = slices.Insert(P, 0, 5)",
	"P = slices.DeleteFunc(P, func(v int) bool { return v == 1 })",
	"if len(P) > 0 { P[0] = 9 }",
	"if len(P) > 2 { P = P[:2] }",
	"if i := slices.Index(P, 1); i >= 0 { P = P[:i] }",
	"for i, v := range P { if v == 1 { P = append(P[:i], P[i+1:]...); break } }",
	"for i := range P { if P[i] == 2 { P = P[:i]; break } }",
	"P = P[:min(len(P), 1)]",
	"if d.x >= len(P) { return }; P = P[:d.x+1]",
	"for len(P) > 0 && P[0] > 1 { P = P[:1]; P[0]-- }",
	"P = append(P[:d.i], P[d.i+1:]...)",
	"t := make([]int, 0, 2); t = append(t[:d.i], 1); d.x = cap(t)",
	"P = P[:0]",
	"P = nil",
	"P = make([]int, 1, 4)",
	"P = slices.Clone(Q)",
	"P = append([]int{7}, Q...)",
	"slices.Sort(P)",
	"sort.Slice(P, func(i, j int) bool { return P[i] < P[j] })",
	"d.x = len(fmt.Sprint(P)) + total(Q)",
	"P = with(P, 4)",
	"P = rest(P)",
	"var kept []int; for _, v := range P { if v != 1 { kept = append(kept, v) } }; P = kept",
	"kept := P[:0]; for _, v := range P { if v != 1 { kept = append(kept, v) } }; P = kept",
	"old := P; n := len(old); d.x = old[n-1]; P = old[:n-1]",
	"batch := P; P = nil; for _, v := range batch { P = append(P, v%2) }",
	"q := P; q = append(q, 6); P = q",
	"if len(P) > 0 { p := &P[0]; *p = 8 }",
	"n := d.nodes[0]; n.q = append(n.q, 1); d.nodes[0] = n",
	"d.n.push(2)",
	"push(&d.a, 3)",
	"d.i = 1 - d.i",
	"d.buf.WriteByte(byte(d.i))",
	"d.buf.WriteString(`forty bytes, which soon fill small rooms`)",
	"_, _ = d.buf.ReadByte()",
	"d.x = len(d.buf.Next(30))",
	"d.text = slices.Clone(d.buf.Bytes())",
}

// subtle holds statements that can tell more, alone or beside ordinary ones.
var subtle = []string{
	"P = Q",
	"P = Q[:len(Q)/2]",
	"P = append(Q, 1)",
	"P = append(Q[:len(Q):len(Q)], 1)",
	"P = append(Q[:len(Q):len(Q)], P...)",
	"P, Q = Q, P",
	"P, Q = Q, nil",
	"P = Q; Q = nil",
	"P, Q = Q[:1], Q[1:]",
	"P = with(Q, 1)",
	"P = with(Q, 1); Q = with(Q, 2)",
	"P = rest(Q)",
	"P = same(Q)",
	"P = d.n.get()",
	"P = slices.Insert(Q, 0, 5)",
	"P = slices.Grow(P, 2)",
	"P = slices.Clip(Q)",
	"P = slices.Delete(Q, 0, 1)",
	"snap := P; P = append(P, 0); P[0] = 9; d.x = total(snap)",
	"t := append(P, 0); t[0] = 9",
	"t := P; t = append(t, 0); t[0] = 9",
	"t := P; t = append(t, 0); t[0] = 9; d.x = total(P); P = t",
	"t := P; t = append(t, 0); t[0] = 9; if d.i == 0 { return }; P = t",
	"t := P; d.i = 1 - d.i; P = t",
	"t := P; Q, P = P, nil; P = t",
	"t := slices.Clone(P); P = t; Q = t",
	"t := make([]int, 1, 3); for range 2 { P, Q = Q, t }",
	"t := P[:0]; for _, v := range P { t = append(t, v); t = append(t, v+1) }; P = t",
	"_ = append(P[:0], 5, 6)",
	"d.x = total(slices.Insert(P, 0, 5))",
	"for _, v := range P { P = append(P[:0], 3, 4, 5); d.x = v }",
	"for v := range slices.Values(P) { P = append(P[:0], 3, 4, 5); d.x = v }",
	"P[0], P = 9, append(P, 1)",
	"grow := func() int { P = append(P, 1); P[0] = 6; return 0 }; t := P; grow(); d.x = total(t)",
	"f := func(t []int) { P = append(P, 1); P[0] = 6; d.x = total(t) }; f(P)",
	"f := func(t []int) []int { t = append(t, 1); t[0] = 6; d.x = total(P); return t }; P = f(P)",
	"t := P; defer func() { d.x = total(t) }(); P = append(P, 1); P[0] = 6",
	"p := &P[0]; P = append(P, 1); *p = 7",
	"d.p = &P[0]",
	"d.p = &(*[1]int)(P)[0]",
	"d.box = P",
	"if t, ok := d.box.([]int); ok { P = t }",
	"switch t := d.box.(type) { case []int: d.box = append(t, 1); P = t }",
	"d.o = d.n",
	"d.o = node{P}",
	"d.nodes[d.i] = d.n",
	"n := d.nodes[0]; n.q = append(n.q, 1); d.nodes[1] = n",
	"n := d.n; n.push(1); n.q[0] = 5",
	"d.rows = append(d.rows[1:], P)",
	"copy(d.rows[1:], d.rows)",
	"d.rows = slices.Repeat(d.rows[:1], 2)",
	"for _, row := range d.rows { P = row }",
	"for _, P = range d.rows { break }",
	"d.m[1] = maps.Clone(d.m)[0]",
	"m := maps.Clone(d.m); m[0] = append(m[0], 1); m[0][0] = 4",
	"f := func(t, u []int) []int { t = append(t, 1); t[0] = 6; d.x = total(u); return t }; P = f(P, P)",
	"u := P; P = nil; t := u; t = append(t, 0); t[0] = 9; d.x = total(u); u = t; P = u",
	"t := P; for _, v := range t { P = append(P[:0], 3, 4, 5); d.x = v }",
	"var t []int; t = append(t, 1, 2, 3); P = t[:1]; t = append(t, 4); Q = t",
	"k := struct{ i int }{}; t := d.rows[k.i]; k.i = 1; d.rows[k.i] = t",
	"n := len(P); n++; P = P[:n]",
	"for i := range P { i += 2; P = P[:i]; break }",
	"d.x = cap(P)",
	"k := len(P); P = P[:k+1]",
	"k := len(P); P = P[:0]; P = P[:k]",
	"if len(P) > 1 { P = P[:0]; P = P[:2] }",
	"for i := range P { P = P[:i] }",
	"P = P[:d.i]",
	"if d.i <= len(P) { P = P[:d.i+1] }",
	"if d.i > len(P) { return }; P = P[:d.i+1]",
	"if len(P) < 2 { d.x = 0 }; P = P[:2]",
	"if len(P) > 1 || d.i == 0 { P = P[:2] }",
	"if len(P) > 1 { d.x = 0 } else { P = P[:2] }",
	"if len(P) > 1 { for range 2 { P = P[:2]; d.x = P[1]; P = P[:0] } }",
	"cut := func() bool { P = P[:0]; return true }; if len(P) > 0 && cut() { P = P[:1] }",
	"if len(P) > 0 { switch { case true: P = P[:0]; fallthrough; default: P = P[:1] } }",
	"if len(P) > 0 { if P = P[:0]; P[:1][0] > 0 { d.x = 1 } }",
	"P = append(P[:d.i+1], P[d.i:]...)",
	"P = P[:len(Q)]",
	"P = P[:len(P)-1+2*d.i]",
	"d.text = d.buf.Bytes()",
	"t := d.buf.Next(39); d.buf.WriteString(`another forty bytes, or very nearly so.`); d.text = slices.Clone(t)",
	"_ = d.buf.UnreadByte()",
	"d.x = d.buf.Cap()",
}

var places = []string{"d.a", "d.b", "d.m[0]", "d.m[d.i]", "d.rows[0]", "d.rows[d.i]", "d.n.q", "d.o.q"}

func fill(statement, p, q string) string {
	return strings.NewReplacer("P", p, "Q", q).Replace(statement)
}

// program returns the source of a model with one step for each list of statements.
func program(name string, room int, steps ...[]string) string {
	text := fmt.Sprintf("\nfunc %s() *Program {\n\td := newData(%d)\n\treturn &Program{d, []func(){\n", name, room)
	for _, step := range steps {
		text += "\t\tfunc() { {" + strings.Join(step, "}; {") + "} },\n"
	}
	return text + "\t}}\n}\n"
}

const preamble = `package main
import ("fmt"; "maps"; "slices"; "sort")
var _, _, _, _ = fmt.Sprint, maps.Clone[map[int]int], slices.Max[[]int], sort.Ints
`

// details analyses the programs, along with testdata/slices/main.go.
func details(t *testing.T, programs string) func(name string) heap.Detail {
	t.Helper()
	text, err := os.ReadFile("testdata/slices/main.go")
	if err != nil {
		t.Fatal(err)
	}
	shared, _, _ := strings.Cut(string(text), "func (p *Program) capture")
	shared = strings.NewReplacer(`"github.com/proviso-go/proviso/vm/heap"`, "", `"slices"`, "").Replace(shared)
	models := instrument.Analyze(load(t, shared, preamble+programs)).Plan.Models
	return func(name string) heap.Detail { return models[name].Slices }
}

func TestOrdinarySlicesAreTheirElements(t *testing.T) {
	places := places
	if testing.Short() {
		places = []string{"d.a", "d.m[d.i]"}
	}
	var source strings.Builder
	for i, place := range places {
		var steps [][]string
		for j, statement := range ordinary {
			step := []string{fill(statement, place, "d.b")}
			steps = append(steps, step)
			source.WriteString(program(fmt.Sprintf("P%d_%d", i, j), 0, step, []string{fill(ordinary[0], place, "")}))
		}
		source.WriteString(program(fmt.Sprintf("All%d", i), 0, steps...))
	}
	detail := details(t, source.String())
	for i, place := range places {
		for j, statement := range ordinary {
			if got := detail(fmt.Sprintf("P%d_%d", i, j)); got != heap.Elements {
				t.Errorf("%s needs detail %d", fill(statement, place, "d.b"), got)
			}
		}
		if got := detail(fmt.Sprintf("All%d", i)); got != heap.Elements {
			t.Errorf("together on %s they need detail %d", place, got)
		}
	}
}

// Each random program has a subtle statement among ordinary ones, mostly on the same two places.
func TestSliceDetailIsExact(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles and runs its programs")
	}
	r := rand.New(rand.NewPCG(*sliceSeed, 0))
	sources := map[string]string{}
	var all strings.Builder
	for i := range *slicePrograms {
		two := []string{places[r.IntN(len(places))], places[r.IntN(len(places))]}
		spell := func(statement string) string { first := r.IntN(2); return fill(statement, two[first], two[1-first]) }
		steps := [][]string{
			{spell(subtle[i%len(subtle)])},
			{spell(ordinary[r.IntN(2)]), spell(ordinary[r.IntN(len(ordinary))])},
			{spell(ordinary[r.IntN(len(ordinary))]), spell("if len(P) > 0 { P[0]++ }")},
		}
		switch {
		case strings.Contains(steps[0][0], "d.buf"):
			steps[1][0], steps[2][0] = "d.buf.WriteString(`forty bytes, which soon fill small rooms`)", "d.buf.Next(30)"
		case r.IntN(3) == 0:
			steps[2][0] = spell(subtle[r.IntN(len(subtle))])
		}
		name := fmt.Sprint("P", i)
		sources[name] = program(name, []int{0, 1, 4}[r.IntN(3)], steps...)
		all.WriteString(sources[name])
	}
	detail := details(t, all.String())
	all.WriteString("func init() { trials = []trial{\n")
	for name := range sources {
		fmt.Fprintf(&all, "{%q, %s, %d},\n", name, name, detail(name))
	}
	all.WriteString("}}\n")

	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/slices")); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "programs.go"), []byte(preamble+all.String()), 0o666); err != nil {
		t.Fatal(err)
	}
	out, err := exec.Command("go", "run", filepath.Join(dir, "main.go"), filepath.Join(dir, "programs.go")).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for line := range strings.Lines(string(out)) {
		t.Error(line, sources[strings.Fields(line)[0]])
	}
}
