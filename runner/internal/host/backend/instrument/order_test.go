package instrument_test

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/engine/audit"
	"github.com/proviso-go/proviso/runner/internal/host/backend/instrument"
)

const loopModel = `package p

import (
	"maps"
	"slices"
)

var _, _ = maps.Keys[map[int]int], slices.Sort[[]int]

type T struct{ n, total int }

func (t *T) big() bool { return t.n > 9 }
func (t *T) sum() int  { return t.total }
func (t *T) bump() int { t.n++; return t.n }

func (t *T) digits(v int) (n int) {
	for ; v > t.n; v /= 10 {
		n++
	}
	return n
}

func (t *T) compare(a, b int) int { return a%t.n - b%t.n }

func (t T) zero() bool { return t == T{} }

type M struct{ step any }

func (M) Go() {}

func Model() M {
	return M{func(m, other map[int]int, nodes map[int]*T, d *T, p *int, list []int) (r int) {
		var sum, last int
		var found bool
		var real float64
		var text string
		_, _, _, _, _ = sum, last, found, real, text
		LOOP
		return
	}}
}
`

func TestWhichLoopsAreProbed(t *testing.T) {
	const (
		none   = "no probe"
		sorted = "one order"
		tests  = "each entry first, for a panic"
		finds  = "each entry first"
		ties   = "all orders at a tie"
		all    = "all orders, unless its iterations are seen to commute"
	)
	for loop, want := range map[string]string{
		"for k, v := range m { sum += k * v; sum-- }":                                                           none,
		"for _, v := range m { if v > 0 { found = true } else { last = max(last, v) } }":                        none,
		"for _, n := range nodes { if n.big() { d.total += n.n } }":                                             none,
		"for k, v := range m { if v == 0 { delete(m, k); continue }; other[k] += v }":                           none,
		"for _, v := range m { if v > 0 { return 1 } }":                                                         none,
		"var ks []int; for k := range m { ks = append(ks, k) }; slices.Sort(ks)":                                none,
		"list = slices.Sorted(maps.Keys(m))":                                                                    none,
		"ks := slices.Collect(maps.Values(m)); slices.Sort(ks)":                                                 none,
		"for _, n := range nodes { if n.big() { found = true; break } }":                                        tests,
		"for k := range m { if list[k] > 0 { return 1 } }":                                                      tests,
		"for _, v := range m { if 1/v > 0 { return 1 } }":                                                       tests,
		"for k := range maps.Keys(m) { other[k] = k }":                                                          none,
		"for v := range maps.Values(m) { other[v] = other[v]*2 + m[v] }":                                        all,
		"for k := range m { last = k }":                                                                         all,
		"for last = range m {}":                                                                                 all,
		"for k := range m { return k }":                                                                         finds,
		"for k := range m { sum += k; sum *= 2 }":                                                               all,
		"for k := range m { sum += k; last += sum }":                                                            all,
		"for k := range m { sum += k; if k > 1 { break } }":                                                     all,
		"for k := range m { if sum < 3 { sum += k } }":                                                          all,
		"for k := range m { real += float64(k) }":                                                               all,
		"for k := range m { text += string(rune(k)) }":                                                          all,
		"for k := range m { if k > 0 { last = 1 } else { last = 2 } }":                                          all,
		"for k := range m { if k > 0 { return 1 }; if k < 0 { return 2 } }":                                     finds,
		"for k := range m { if k > 0 { last = 1; break }; if k < 0 { last = 2; break } }":                       finds,
		"for k := range m { if k > 0 { found = true }; if k < 0 { break } }":                                    all,
		"for k := range m { d.total += k * *p }":                                                                all,
		"for k := range m { d.total += k * d.sum() }":                                                           all,
		"for k := range m { if *d == (T{}) { d.total += k } }":                                                  all,
		"for k := range m { sum += k * d.bump() }":                                                              all,
		"for k, v := range m { other[v] = k }":                                                                  all,
		"for k := range m { m[k] = m[0] + 1 }":                                                                  all,
		"for k := range m { if len(m) > 1 { delete(m, k) } }":                                                   all,
		"for k := range m { delete(m, k+1); sum++ }":                                                            all,
		"for k := range m { list = append(list, k) }":                                                           all,
		"ks := list[:0]; for k := range m { ks = append(ks, k+list[0]) }; slices.Sort(ks)":                      all,
		"var ks []int; for k := range m { ks = append(ks, k) }; slices.Sort(list)":                              all,
		"list = slices.Collect(maps.Keys(m))":                                                                   all,
		"list = slices.SortedFunc(maps.Keys(m), func(a, b int) int { return a%2 - b%2 })":                       ties,
		"list = slices.SortedFunc(maps.Keys(m), func(a, b int) int { sum++; return a - b })":                    all,
		"for _, v := range m { if v > last { last = v } }":                                                      none,
		"for k, v := range m { if v > last { last, sum = v, k } }":                                              all,
		"for _, v := range m { if float64(v) > real { real = float64(v) } }":                                    all,
		"count := map[int]int{}; for _, v := range m { count[v]++ }":                                            none,
		"for _, v := range m { other[v]++ }":                                                                    all,
		"for _, v := range m { list[v] += v }":                                                                  none,
		"for _, v := range m { list[v] += list[0] }":                                                            all,
		"for _, v := range m { list[v] += *p }":                                                                 all,
		"seen := map[int]struct{}{}; for _, v := range m { seen[v] = struct{}{} }":                              none,
		"back := map[int]int{}; for k, v := range m { back[v] = k }":                                            ties,
		"back := map[int]int{}; for k, v := range m { back[v] = k + len(back) }":                                all,
		"for k := range m { list[0] = k }":                                                                      all,
		"for k, n := range nodes { x := n.n; x *= 2; if x > 3 { x = 3 }; other[k] = x }":                        none,
		"for _, v := range m { for i := range v { if i == 3 { break }; sum += i } }":                            none,
		"for _, v := range m { switch v { case 1: sum++; default: sum += 2 } }":                                 none,
		"for _, v := range m { sum += d.digits(v) }":                                                            none,
		"for k, v := range m { for j, w := range m { if k != j && v == w { return 1 } } }":                      sorted,
		"for k, n := range nodes { if n.big() { d.total = k; delete(nodes, k); break } }":                       finds,
		"for k := range m { if k > 0 { sum++; if k > 1 { continue }; break } }":                                 all,
		"for k := range m { for range 2 { last = k; break } }":                                                  all,
		"defer func() { recover() }(); for _, v := range m { sum += 1 / v }":                                    all,
		"maps.DeleteFunc(m, func(k, v int) bool { return v > k })":                                              none,
		"maps.DeleteFunc(m, func(k, v int) bool { return len(m) > 1 })":                                         all,
		"list = slices.SortedFunc(maps.Keys(m), d.compare)":                                                     ties,
		"for k, n := range nodes { println(k, n); sum++ }":                                                      none,
		"ks := make([]int, len(m)); i := 0; for k := range m { ks[i] = k; i++ }; slices.Sort(ks)":               none,
		"ks := make([]int, len(m)); i := 0; for k := range m { ks[i] = k; i++; sum += i * k }; slices.Sort(ks)": all,
		"for k, n := range nodes { d.total += k; d.n = max(d.n, n.total) }":                                     all,
		"for k, v := range m { d.total += k; d.n = max(d.n, v) }":                                               none,
		"for k := range m { row := list[k:]; row[k] = k }":                                                      all,
		"for k := range m { if d.zero() { d.total += k } }":                                                     all,
		"var t T; for k, v := range m { t.total += k; t.n = max(t.n, v) }":                                      none,
	} {
		got := none
		if shape, ok := firstShape(t, strings.Replace(loopModel, "LOOP", loop, 1)); ok {
			got = []string{audit.AnyShape: all, audit.Finds: finds, audit.Tests: tests, audit.Ties: ties, audit.Tracked: all, audit.Commutes: sorted}[shape]
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", loop, got, want)
		}
	}
}

// firstShape returns the shape of the first loop that has a probe, which is that probe's last argument.
func firstShape(t *testing.T, source string) (shape int, ok bool) {
	p := load(t, source)
	pkg := p.Packages[0]
	probed, err := instrument.Analyze(p).Rewrite(pkg, map[*ast.File][]byte{pkg.Files[0]: []byte(source)})
	if err != nil {
		t.Fatal(err)
	}
	text, ok := probed.Files[pkg.Files[0]]
	if !ok {
		return 0, false
	}
	file, err := parser.ParseFile(token.NewFileSet(), "", text, 0)
	if err != nil {
		t.Fatal(err)
	}
	probes := []string{"proviso.All", "proviso.Keys", "proviso.Values", "proviso.DeleteFunc"}
	for n := range ast.Preorder(file) {
		if call, ok := n.(*ast.CallExpr); ok && slices.Contains(probes, types.ExprString(call.Fun)) {
			shape, err := strconv.Atoi(types.ExprString(call.Args[len(call.Args)-1]))
			return shape, err == nil
		}
	}
	return 0, false
}

var standard = importer.Default()

// load type-checks the files of one package.
func load(t *testing.T, sources ...string) *instrument.Program {
	t.Helper()
	pkg := &instrument.Package{}
	p := &instrument.Program{Fset: token.NewFileSet(), Packages: []*instrument.Package{pkg}, Info: &types.Info{
		Types:        map[ast.Expr]types.TypeAndValue{},
		Defs:         map[*ast.Ident]types.Object{},
		Uses:         map[*ast.Ident]types.Object{},
		Selections:   map[*ast.SelectorExpr]*types.Selection{},
		Instances:    map[*ast.Ident]types.Instance{},
		FileVersions: map[*ast.File]string{},
	}}
	for _, source := range sources {
		file, err := parser.ParseFile(p.Fset, "p.go", source, 0)
		if err != nil {
			t.Fatal(err)
		}
		pkg.Files = append(pkg.Files, file)
	}
	var err error
	if pkg.Types, err = (&types.Config{Importer: standard}).Check("p", p.Fset, pkg.Files, p.Info); err != nil {
		t.Fatal(err)
	}
	return p
}
