package audit_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
)

var (
	seed   = flag.Uint64("seed", 1, "of the random models")
	rounds = flag.Int("rounds", 1, "how many times as many random models to try")
)

// A hiddenCounter lies outside the data. The declarations stand in the model's function or at
// package level, and the statements raise the counter and leave it in n. A # is made unique.
type hiddenCounter struct{ declarations, statements string }

var counters = []hiddenCounter{
	{`var x# int`, `x#++; n = x#`},
	{`var x# = new(int)`, `*x#++; n = *x#`},
	{`var x# = map[int]int{}`, `x#[0]++; n = x#[0]`},
	{`var x# = make([]int, 0, 1)`, `x#[:1][0]++; n = x#[:1][0]`},
	{`var x# any = &[1]int{}`, `p := x#.(*[1]int); p[0]++; n = p[0]`},
	{`var x# = func() func() int { k := 0; return func() int { k++; return k } }()`, `n = x#()`},
	{`var x# = make(chan int, 1)`, `select { case n = <-x#: default: }; x# <- n + 1`},
	{`var x# atomic.Int64`, `n = int(x#.Add(1))`},
	{`var x# atomic.Value`, `n, _ = x#.Load().(int); x#.Store(n + 1)`},
	{`var x# atomic.Pointer[int]`, `if p := x#.Load(); p != nil { n = *p + 1 }; k := n; x#.Store(&k)`},
	{`var x# sync.Map`, `v, _ := x#.Load(0); n, _ = v.(int); x#.Store(0, n+1)`},
	{`var x# = sync.Pool{New: func() any { return new(int) }}`, `p := x#.Get().(*int); *p++; n = *p; x#.Put(p)`},
	{`var x# interface{ Get() any; Put(any) } = &sync.Pool{}`, `n, _ = x#.Get().(int); x#.Put(n + 1)`},
	{`var x# = new(sync.Pool).Get`, `n, _ = x#().(int)`},
	{`var x# = sync.OnceValue(func() *int { return new(int) })`, `*x#()++; n = *x#()`},
	{`var x#, _ = iter.Pull(func(yield func(int) bool) { for i := 0; yield(i); i++ {} })`, `n, _ = x#()`},
	{`var x# = strings.SplitSeq(strings.Repeat(",", 1<<20), ",")`, `n = 1 << 30; for range x# { n = 0; break }`},
	{`var x# = maps.Values(map[int]*int{0: new(int)})`, `for p := range x# { *p++; n = *p }`},
	{`var x# = slices.Values([]*int{new(int)})`, `for p := range x# { *p++; n = *p }`},
	{`var x# = unsafe.Pointer(new(int))`, `*(*int)(x#)++; n = *(*int)(x#)`},
	{`var x# = reflect.New(reflect.TypeFor[int]()).Elem()`, `x#.SetInt(x#.Int() + 1); n = int(x#.Int())`},
	{`var x# = reflect.ValueOf(new(atomic.Int32)).MethodByName("Add").Interface().(func(int32) int32)`, `n = int(x#(1))`},
	{`var x# = context.WithValue(context.Background(), 0, new(int))`, `p := x#.Value(0).(*int); *p++; n = *p`},
	{`var x# = list.New()`, `x#.PushBack(0); n = x#.Len()`},
	{`var x# = big.NewInt(0)`, `n = int(x#.Add(x#, big.NewInt(1)).Int64())`},
	{`var x# = rand.New(rand.NewPCG(1, 2))`, `n = x#.IntN(1<<20 + 1)`},
	{`var x# io.ByteReader = bufio.NewReader(strings.NewReader(strings.Repeat("x", 1<<20)))`, `if _, err := x#.ReadByte(); err != nil { n = 1 << 30 }`},
	{`var x# = sha256.New()`, `x#.Write([]byte{0}); n = int(x#.Sum(nil)[0])`},
	{`var x# io.Seeker = file()`, `at, _ := x#.Seek(1, io.SeekCurrent); n = int(at)`},
	{`var x# = io.MultiWriter(file())`, `n, _ = fmt.Fprint(x#, "x")`},
	{`var x# = struct{ *os.File }{file()}`, `n, _ = io.WriteString(x#, "x")`},
	{`var x# = file().Write`, `n, _ = x#([]byte{0})`},
	{``, `n, _ = strconv.Atoi(os.Getenv("X#")); syscall.Setenv("X#", strconv.Itoa(n+1))`},
	{``, `n = log.Flags() + 1; log.SetFlags(n)`},
	{`var x# = log.New(io.Discard, "", 0)`, `x#.SetPrefix(x#.Prefix() + "x"); n = len(x#.Prefix())`},
	{`var x# = new(lines); var y# = log.New(x#, "", 0)`, `y#.Print(); n = x#.n`},
	{`var x# = new(lines); var y# = slog.New(slog.NewTextHandler(x#, nil))`, `y#.Info(""); n = x#.n`},
	{`var x# = new(bytes.Buffer); var y# = log.New(x#, "", 0)`, `y#.Print(); n = x#.Len()`},
	{`var x# = log.New(new(bytes.Buffer), "", 0)`, `x#.Print(); n = x#.Writer().(*bytes.Buffer).Len()`},
	{`var x# = new(lines); var y# = log.New(bufio.NewWriterSize(x#, 16), "", 0)`, `y#.Print(); n = x#.n`},
	{`var x# = unique.Make(new(int))`, `*x#.Value()++; n = *x#.Value()`},
	{`var x# = regexp.MustCompile("0")`, `n, _ = strconv.Atoi(x#.String()); p := x#; *p = *regexp.MustCompile(strconv.Itoa(n + 1))`},
	{`var x# = new(lines); var y# = slog.New(slog.NewTextHandler(io.Discard, &slog.HandlerOptions{Level: x#}))`, `y#.Info(""); n = x#.n`},
	{`var x# = new(lines); var y# = log.New; var z# = y#(x#, "", 0)`, `z#.Print(); n = x#.n`},
	{`var y# = strings.Lines; var x# = y#(strings.Repeat("\n", 1<<20))`, `n = 1 << 30; for range x# { n = 0; break }`},
	{`var x#, y# = context.WithCancelCause(context.Background()); var _ = func() int { y#(&lines{}); return 0 }()`, `l := context.Cause(x#).(*lines); l.n++; n = l.n`},
	{`var x# slog.LevelVar`, `x#.Set(x#.Level() + 1); n = int(x#.Level())`},
	{`var x# = flag.NewFlagSet("", 0); var y# = x#.Int("n", 0, "")`, `x#.Set("n", strconv.Itoa(*y#+1)); n = *y#`},
	{``, `n = debug.SetMaxStack(1 << 28); debug.SetMaxStack(n + 1); n -= 1e9`},
	{``, `os.Args = append(os.Args, ""); n = len(os.Args)`},
	{``, `unicode.Upper.LatinOffset++; n = unicode.Upper.LatinOffset`},
	{``, `n = third.Next()`},
	{``, `n = third.Count("#")`},
	{`var x# = third.Counter()`, `n = x#()`},
	{``, `n = third.Pooled()`},
	{``, `n = third.Stored()`},
	{`var x# = third.NewBox(new(int))`, `x#.Set(x#.Get() + 1); n = x#.Get()`},
}

// callPaths lead from a step to the statements, by way of a variable f that is a func() int.
var callPaths = []string{
	`f := func() (n int) { STATEMENTS; return n }`,
	`g := func() (n int) { defer func() { STATEMENTS }(); return }; f := g`,
	`f := map[string]func() int{"f": func() (n int) { STATEMENTS; return n }}["f"]`,
	`f := caller(func() (n int) { STATEMENTS; return n }).call`,
	`var i interface{ call() int } = caller(func() (n int) { STATEMENTS; return n }); f := func() int { return i.call() }`,
	`g := caller(func() (n int) { STATEMENTS; return n }); f := func() int { return caller.call(g) }`,
	`g := caller(func() (n int) { STATEMENTS; return n }); f := func() int { return len(fmt.Sprint(g)) }`,
	`f := func() (n int) { for range func(yield func() bool) { yield() } { STATEMENTS }; return n }`,
	`f := func() (n int) { strings.Map(func(r rune) rune { STATEMENTS; return r }, "x"); return n }`,
	`f := func() int { return apply(func() (n int) { STATEMENTS; return n }) }`,
}

// uses say where a chart calls f. Far more steps than any walk takes would be needed to fail.
var uses = []string{
	`s.On("e").Do(func(s *sc.Step) { s.Assert(f() < 1<<20, "") })`,
	`s.On("e").If(func() bool { return f() < 1<<20 })`,
	`s.On("e"); c.Invariant("", func() bool { return f() < 1<<20 })`,
	`s.Entry(func(s *sc.Step) { s.Assert(f() < 1<<20, "") }).On("e").Goto(s)`,
}

const randomPrelude = `package models

import (
	"bufio"; "bytes"; "container/list"; "context"; "crypto/sha256"; "flag"; "fmt"; "io"; "iter"; "log"; "log/slog"; "maps"; "math/big"
	"math/rand/v2"; "os"; "reflect"; "regexp"; "unique"; "runtime/debug"; "slices"; "strconv"; "strings"; "sync"; "sync/atomic"; "syscall"; "unicode"; "unsafe"

	"example.com/third"
	sc "github.com/proviso-go/proviso/statechart"
)

type caller func() int

func (c caller) call() int      { return c() }
func (c caller) String() string { return strings.Repeat("x", max(0, min(c(), 1<<20))>>20<<20) }

func apply[T any](f func() T) T { return f() }

type lines struct{ n int }

func (l *lines) Write(p []byte) (int, error) { l.n++; return len(p), nil }

func (l *lines) Level() slog.Level { l.n++; return 0 }

func (l *lines) Error() string { return "" }

func file() *os.File {
	f, _ := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	return f
}

type memory struct {
	A, B int
	Cell [3]int
	Map  map[int]int
}

func (m *memory) add(x int) { m.A += x }

// compare prints whether a loop's result varies with the order, and returns a chart that runs it on a map.
func compare(table map[int]int, onMap func(map[int]int) string, inOrder func(iter.Seq2[int, int]) string) *sc.Chart {
	results := map[string]bool{}
	var permute func(done, rest []int)
	permute = func(done, rest []int) {
		if len(rest) == 0 {
			results[inOrder(func(yield func(int, int) bool) {
				for _, k := range done {
					if !yield(k, table[k]) {
						return
					}
				}
			})] = true
		}
		for i, k := range rest {
			permute(append(slices.Clip(done), k), slices.Concat(rest[:i], rest[i+1:]))
		}
	}
	permute(nil, slices.Sorted(maps.Keys(table)))
	fmt.Println("varies:", len(results) > 1)
	result := ""
	c := sc.New("c").Data(&result)
	c.State("s").On("e").Do(func(*sc.Step) { result = onMap(table) })
	return c
}
`

// bodyStatements are statements for the body of a loop over k and v.
var bodyStatements = strings.Split(`a += v|a -= k|a *= v|b += a|b = k|b = 1|b = 2|b = max(b, v)|if v > b { b = v }|if v < a { a = v }|if v > a { a, b = v, k }|`+
	`p.A += v|p.B = v|p.add(k)|*q += k|a += *q|cells[v]++|cells[v] = k|cells[v] = 1|a += cells[0]|p.Cell[v] += k|a += p.Cell[1]|`+
	`fresh[v]++|fresh[v] = k|fresh[k] = v|a += len(fresh)|p.Map[k] = v|p.Map[v] = k|p.Map[v] += k|a += p.Map[1]|delete(p.Map, k)|`+
	`{ x := v; x *= k; a += x }|for i := range v { if i == 1 { break }; a += i }|switch v { case 1: a++; case 2: continue }|`+
	`e := items[k]; e.A += v|items[k].B = k|items[v].B = k|items[k].A = items[1].A + 1|twins[k].A = k|twins[k].A++|a += twins[0].A|bump()|b = peek()|`+
	`list = append(list, k)|rows[k] = append(rows[k], v)|text.WriteByte(byte(k))|copy(cells, rows[k])|for j := range p.Map { a += j }|`+
	`break|continue|return "x"|return fmt.Sprint(k)|b = k; break|b = 1; break|a += 6 / v|if 6/v > 3 { break }`, "|")

func pick[T any](r *rand.Rand, list []T) T { return list[r.IntN(len(list))] }

// randomModels returns the source of a package with so many models Hidden0... and Order0...
func randomModels() (source string, hidden, orders int) {
	r := rand.New(rand.NewPCG(*seed, 0))
	var text strings.Builder
	text.WriteString(randomPrelude)
	for ; hidden < *rounds*len(counters); hidden++ {
		h := counters[hidden%len(counters)]
		outside, inside := "", h.declarations
		if r.IntN(2) == 0 && !strings.Contains(inside, "iter.Pull") { // Go ties a coroutine of initialisation to its thread
			outside, inside = inside, outside
		}
		model := fmt.Sprintf("\n%s\n\nfunc Hidden#() *sc.Chart {\n%s\n%s\nc := sc.New(\"c\")\ns := c.State(\"s\")\n%s\nreturn c\n}\n",
			outside, inside, strings.Replace(pick(r, callPaths), "STATEMENTS", h.statements, 1), pick(r, uses))
		text.WriteString(strings.ReplaceAll(model, "#", fmt.Sprint(hidden)))
	}
	for ; orders < *rounds*24; orders++ {
		var body []string
		for range 1 + r.IntN(3) {
			body = append(body, fmt.Sprintf(pick(r, []string{"{ %s }", "if v == 1 { %s }", "if k > 1 { %s }"}), pick(r, bodyStatements)))
		}
		loop := `(result string) {
			a, b, p := 1, 0, &memory{Map: map[int]int{1: 1}}
			q, cells := &p.A, p.Cell[:]
			items := []*memory{{}, {}, {}, {}}
			twins := []*memory{items[0], items[1], items[1], items[2]}
			rows := [][]int{{1}, {2}, make([]int, 0, 1), nil}
			rows[3] = rows[2]
			bump, peek := func() { b++ }, func() int { return a }
			var list []int
			var text strings.Builder
			fresh := map[int]int{}
			for k, v := range m { _, _ = k, v; ` + strings.Join(body, "; ") + ` }
			_, _, _ = bump, peek, twins
			return fmt.Sprint(a, b, *p, *q, cells, fresh, *items[0], *items[1], *items[2], *items[3], rows, list, text.String())
		}`
		table := fmt.Sprintf("map[int]int{0: %d, 1: %d, 2: %d, 3: %d}", 1+r.IntN(2), 1+r.IntN(2), 1+r.IntN(2), 1+r.IntN(2))
		fmt.Fprintf(&text, "\nfunc Order%d() *sc.Chart {\nreturn compare(%s, func(m map[int]int) %s, func(m iter.Seq2[int, int]) %[3]s)\n}\n", orders, table, loop)
	}
	return text.String(), hidden, orders
}

func output(t *testing.T, program, model string) string {
	t.Helper()
	text, err := exec.Command(program, model).CombinedOutput()
	if err != nil {
		t.Errorf("%s: %v: %s", model, err, text)
	}
	return string(text)
}

// modelText returns the source of one of the random models.
func modelText(source, name string) string {
	_, rest, _ := strings.Cut(source, "func "+name+"(")
	text, _, _ := strings.Cut(rest, "\n}\n")
	return name + "(" + text
}

func testHiddenCounters(t *testing.T, program, source string, count int) {
	for i := range count {
		name := fmt.Sprint("Hidden", i)
		if out := output(t, program, name); !strings.Contains(out, "error: ") && !strings.Contains(out, "incomplete: ") {
			t.Errorf("%s\nis neither refused nor incomplete: %s", modelText(source, name), out)
		}
	}
}

// testOrders holds the audit against every permutation of four entries.
func testOrders(t *testing.T, program, source string, count int) {
	tally := map[bool]int{}
	for i := range count {
		name := fmt.Sprint("Order", i)
		out := output(t, program, name)
		varies := strings.Contains(out, "varies: true")
		tally[varies]++
		if varies != strings.Contains(out, "error: hidden nondeterminism") || !varies && !strings.Contains(out, "2 states") {
			t.Errorf("%s\n%s", modelText(source, name), out)
		}
	}
	if tally[true] < count/10 || tally[false] < count/10 {
		t.Errorf("%d loops vary with the order, and %d do not", tally[true], tally[false])
	}
}
