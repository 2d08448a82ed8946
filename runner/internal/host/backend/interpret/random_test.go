package interpret_test

import (
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"
)

var (
	seed     = flag.Uint64("seed", 1, "the seed of the random programs")
	programs = flag.Int("programs", 40, "how many random programs to run")
)

// The grammar of the programs. <name> stands for one of that name's forms, and # for
// a number that is new in each use of a form. The first two forms of each name do
// not lead back to it.
var grammar = map[string][]string{
	"T":     {"int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "uint", "uintptr", "color", "int"},
	"op":    {"+", "-", "*", "&", "|", "^", "&^"},
	"cmp":   {"==", "!=", "<", "<=", ">", ">="},
	"digit": {"0", "1", "2", "3", "7", "31", "64", "100"},
	"var":   {"a", "b", "p.x", "q.y", "bx.x", "arr[1]", "*ip", "m[s]", "bx.next.x", "xs[<index>]", "arr[<index>]"},
	"index": {"0", "a&1", "uint(<int>)%3", "uint8(<int>)%3", "b&3"},
	"int": {"a", "b", "<var>", "<var>", "(<int> <op> <int>)", "(<int> <op> <digit>)", "int(<T>(<int>))", "int(<small>)", "int(<wide>>>3)",
		"(<int> / (<int> | 1))", "(<int> % (b | 1))", "(<int> << (<int> & 71))", "(<int> >> uint8(<int>))", "(1<<(<int>&7) - 1)", "(-(<int>))", "(^<int>)",
		"len(<string>)", "len(xs)", "len(m)", "min(<int>, <int>, 5)", "max(<int>, <int>)", "<shape>.area()", "<point>.area()", "bx.area()", "point.area(<point>)",
		"sum(<int>, <int>)", "sum(xs...)", "f(<int>)", "int(float64(int16(<int>)) / 3)", "func() int { return <int> }()", "q.bump()", "next()",
		"int([4]uint16{1<<(<int>&31) - 1}[0])", "int(bx.grid[<index>])"},
	"small": {"i8", "int8(a)", "(<small> <op> <small>)", "(<small> / (<small> | 1))", "(-(<small>))", "(<small> >> (b & 15))", "(<small> << (u & 7))", "int8(<int>)", "sum(<small>, -128)"},
	"wide":  {"u", "uint64(b)", "(<wide> <op> <wide>)", "(<wide> <op> 18446744073709551615)", "(<wide> % 1000003)", "(-(<wide>))", "(^<wide>)", "(<wide> << (<wide> % 70))", "uint64(<small>)"},
	"float": {"fl", "float32(a)", "(<float> * 1.1)", "(float32(<float>) + <float>)", "(<float> / <float>)", "(-(<float>))", "float32(<wide>)", "min(<float>, 0)"},
	"bool": {"ok", "(a < b)", "(<int> <cmp> <int>)", "(<small> <cmp> -3)", "(<wide> <cmp> <wide>)", "(<float> <cmp> <float>)", "(<string> <cmp> <string>)", "(<bool> && <bool>)", "(<bool> || <bool>)",
		"!<bool>", "(<bool> != <bool>)", "(<point> == <point>)", "(<any> == <any>)", "(sh == nil)", "(q == &p)", "(arr == [3]int{a, b})", "errors.Is(err, errOdd)"},
	"string": {"s", "bx.tag", "(<string> + \"é\\xff\")", "fmt.Sprint(<any>)", "fmt.Sprintf(\"%+v %[1]T\", <any>)", "string(rune(<int> & 0x1ff))", "s[min(len(s), 1):]", "string([]rune(<string>))", "strings.ToUpper(<string>)", "<point>.c.String()"},
	"point":  {"p", "bx.point", "(*q)", "(point{<int>, <int>, color(<int>)})", "(point{y: <int>})", "<point>.moved()", "ps[<index>]", "pm[<bool>]"},
	"shape":  {"shape(p)", "shape(color(a))", "sh", "shape(&bx.point)", "shape(box{point: <point>})"},
	"any":    {"any(a)", "any(p)", "v", "any(<small>)", "any(<string>)", "any(<shape>)", "any(color(<int>))", "any(nil)", "any(arr)", "any(<float>)", "any(pair[color, string]{color(a), <string>})", "any([2]color{1, color(<int>)})"},
	"block":  {"<stmt>", "<stmt>\n<stmt>", "<stmt>\n<stmt>\n<stmt>"},
	"stmt": {"<var> = <int>", "j.log(<any>)", "<var> <op>= <int>", "<var>++", "<var>, <var> = <int>, <int>", "a, b = b, a", "a, xs[a&1] = <int>, <int>",
		"i8 = <small>", "u = <wide>", "fl = <float>", "ok = <bool>", "s = <string>; s = s[:min(len(s), 20)]", "v = <any>", "sh = <shape>", "p = <point>", "*q = <point>", "p = point{p.y, p.x, p.c}",
		"bx = box{next: q}", "func() { p = point{} }()", "q = &ps[<index>]", "q = &bx.point", "ip = &arr[<index>]", "ip = &xs[0]", "bx.move(<int>)", "ps[<index>].move(<int>)", "pm[<bool>] = <point>",
		"arr = [3]int{arr[2], <int>, arr[0]}", "{ c := arr; c[0]++; j.log(c, arr) }", "{ c := bx; c.grid[1]--; c.x++; j.log(c.grid, c.point) }", "bx.grid[<index>] = int16(<int>)",
		"xs = append(xs[:2], <int>, <int>)", "xs = arr[:]", "copy(xs, xs[1:])", "clear(xs[2:])", "delete(m, s)", "clear(m)", "m[<string>] += <int>",
		"if n, found := m[<string>]; found { a = n }", "if n, is := v.(int); is { b = n }", "b, s = pair[string, int]{<string>, <int>}.swap()", "err = fmt.Errorf(\"%d: %w\", <int>, errOdd)",
		"if <bool> {\n<block>\n}", "if <bool> {\n<block>\n} else {\n<block>\n}",
		"for i := 0; i < 3; i++ {\nfs = append(fs, func() int { i++; return i })\nif <bool> { continue }\n<block>\n}",
		"for i := range <int> & 3 {\nfs = append(fs, func() int { return i })\n<block>\n}", "for i, x := range arr {\narr[2] += i; a += x\n<block>\n}", "for i, r := range <string> { b += i * int(r) }",
		"for x, y, n := <int>, <small>, 0; n < 3; x, y, n = int(y), int8(x), n+1 { j.log(x, y) }", "for x, y, n := p, *q, 0; n < 3; x, y, n = y, x, n+1 { j.log(x, y) }",
		"L#: for i := range 3 {\nfor _, c := range upTo(3) {\nif <bool> { continue L# }\nif int(c)+i == 3 { break L# }\n<block>\n}\n}",
		"for i := range upTo(2) {\ndefer func() { j.log(i, a) }()\nif <bool> && <bool> { return }\n}",
		"{\nn := 0\nL#: n++\n{\n<block>\n}\nif n < 2 { goto L# }\n}",
		"switch <int> & 3 {\ncase 0:\n<block>\nfallthrough\ncase 1, 2:\nif <bool> { break }\n<block>\ndefault:\n<block>\n}",
		"switch x := <any>.(type) {\ncase nil:\n<stmt>\ncase int8, string:\nj.log(x)\ncase fmt.Stringer:\ns = x.String()\ncase shape:\na = x.area()\n}",
		"func() {\ndefer j.catch()\n<block>\n<risk>\n<block>\n}()", "func() {\ndefer j.catch()\n<risk>\n}()", "defer j.log(<any>)",
		"b = func() (n int) {\ndefer func() { j.log(recover()); n += <int> }()\nn = <int>\n<risk>\nreturn n * 2\n}()",
		"{ k := <int>; f = func(n int) int { return n <op> k } }", "{ g := p.area; p.x++; a = g() }", "{ g := q.move; q = &p; g(<int>) }", "fs = append(fs, <shape>.area)"},
	"risk": {"a /= b & 1", "panic(v)", "b = xs[a&7]", "xs = xs[:2+a&7]", "j.log(arr[a&3:])", "j.log(s[a&7:b&7])", "a = v.(int)", "sh = v.(shape)", "a <<= i8", "var z *box; a = z.y", "var z map[int]int; z[a] = 1",
		"var z shape; a = z.area()", "ok = any(xs) == any(xs)", "j.log(len(make([]int, i8)))", "defer func() { panic(errOdd) }(); panic(a)", "j.log([4]int(xs))", "var z func(); defer z()"},
}

const program = `func(j *journal) {
a, b, i8, u, fl, ok, s := <digit>, -<digit>, int8(-<digit>), uint64(<digit>), float32(0.1), true, "go"
p, ps, arr, m, pm := point{1, 2, 3}, make([]point, 3), [3]int{4, 5, 6}, map[string]int{}, map[bool]point{}
q, ip, xs, bx := &point{x: 7}, &b, make([]int, 4, 8), box{next: &p}
v, sh, err, fs := any(nil), shape(p), error(nil), []func() int(nil)
f, next := func(n int) int { return n + a }, func() int { b++; return b }
_, _, _ = errors.Is, strings.ToUpper, next
defer func() {
j.log(a, b, i8, u, fl, ok, s, p, ps, arr, m, pm, *q, *ip, xs, bx.point, bx.grid, v, sh, err, f(1), len(fs))
for _, g := range fs { j.log(g()) }
}()
defer j.catch()
<block>
<block>
<block>
<block>
},
`

var placeholder = regexp.MustCompile(`<[A-Za-z]+>`)

type generator struct {
	*rand.Rand
	labels int
}

func (g *generator) expand(form string, depth int) string {
	g.labels++
	return placeholder.ReplaceAllStringFunc(strings.ReplaceAll(form, "#", strconv.Itoa(g.labels)), func(name string) string {
		forms := grammar[strings.Trim(name, "<>")]
		if depth > 3+g.IntN(4) {
			forms = forms[:2]
		}
		return g.expand(forms[g.IntN(len(forms))], depth+1)
	})
}

// A program gives the compiler's result, or is refused for the order of its calls.
func TestRandomPrograms(t *testing.T) {
	if testing.Short() {
		t.Skip("is slow")
	}
	t.Parallel()
	g := &generator{Rand: rand.New(rand.NewPCG(*seed, 0))}
	dir := userModule(t, "random")
	var texts []string
	for range *programs {
		texts = append(texts, g.expand(program, 0))
	}
	text := "package main\n\nimport (\"errors\"; \"fmt\"; \"strings\")\n\nvar programs = []func(*journal){\n" + strings.Join(texts, "") + "}\n"
	must(t, os.WriteFile(filepath.Join(dir, "programs.go"), []byte(text), 0o666))
	want := strings.Split(goRun(t, dir), "\n")

	results := make(chan string)
	run := load(t, dir, func(err error) {
		results <- err.Error()
		runtime.Goexit()
	})["Run"].(func(int) string)
	refused := 0
	for i, text := range texts {
		go func() { results <- strconv.Quote(run(i)) }()
		if got := <-results; strings.Contains(got, "in which order") {
			refused++
		} else if got != want[i] {
			t.Errorf("program %d of seed %d:\n%s\n got %s\nwant %s", i, *seed, text, got, want[i])
		}
	}
	t.Log(refused, "refused")
	if refused > len(texts)/4 {
		t.Error("too many are refused for the test to mean much")
	}
}
