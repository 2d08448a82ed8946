package svl_test

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/svl"
	sc "github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// run gives an error of any kind in the report, and files by their names.
func run(t *testing.T, text string, load func(*svl.Input) (svl.Model, error)) (*report.Report, map[string]*lts.LTS) {
	t.Helper()
	r, files := &report.Report{}, map[string]*lts.LTS{}
	script, err := svl.Parse("s.svl", text)
	if err == nil {
		err = script.Run(t.Context(), svl.Host{
			Load: load, Search: vm.Options{MaxStates: 5000, Workers: 1}, Progress: func(string) {},
			Write: func(path string, l *lts.LTS) { files[filepath.Base(path)] = l },
		}, r)
	}
	if err != nil {
		r.Error = err.Error()
	}
	return r, files
}

const processes = `
AB = (a -> b -> AB).
BA = (b -> a -> BA).
A = (a -> A).
ONCE = (a -> STOP).
DONE = (a -> END).
BAD = (a -> ERROR).
SPIN = (a -> IDLE), IDLE = (h -> IDLE) \ {h}.
LATE = (a -> b -> LATE | a -> c -> LATE).
EARLY = (a -> (b -> EARLY | c -> EARLY)).
ALL = ({put[0..1], put_a, get[1], phil[0..1].eat, in} -> ALL).
TWO = (put[1] -> put[1] -> get[1] -> get[1] -> TWO).
ONE = (put[1] -> get[1] -> ONE).
N(K=1) = (n[K] -> N).
ORDER = (a -> b -> c -> ORDER | d -> e -> ORDER) + {z}.
GUARDED = G[0], G[i:0..1] = (when (i > 0) down -> G[0] | when (i < 1) up -> G[1]).
property SAFE = (b -> a -> SAFE | c -> SAFE).
||BOTH = (GUARDED || ORDER) / {x/b} \ {c}.
`

var shared int

var charts = map[string]func() sc.Model{
	"Counter": func() sc.Model {
		var n, v int
		c := sc.New("counter").Data(&n).Alphabet("reset")
		s := c.State("s")
		s.On("put").Param(&v, 1).Do(func(*sc.Step) { n++ })
		s.On("get").Param(&v, 1).If(func() bool { return n > 0 }).Do(func(*sc.Step) { n-- })
		return c
	},
	"Watched": func() sc.Model {
		c, p := sc.New("stuck"), sc.New("watcher")
		c.State("s").On("a").Goto(c.State("t"))
		p.State("s").On("tick")
		return sc.Compose(c).Require(p)
	},
	"Global": func() sc.Model {
		c := sc.New("global").Data(&shared)
		c.State("s").On("flip").Do(func(*sc.Step) { shared = 1 - shared })
		return c
	},
	"Twice": func() sc.Model {
		var v int
		c := sc.New("twice")
		s := c.State("s")
		s.On("put").Param(&v, 1)
		s.On("put.1")
		return c
	},
}

func load(in *svl.Input) (svl.Model, error) {
	if build := charts[in.Name]; build != nil {
		return svl.Model{Build: func() (*vm.Network, error) { return sc.Compile(build(), sc.Options{}) }}, nil
	}
	spec, err := fsp.Parse(0, fsp.File{Name: "p.lts", Text: processes})
	if err != nil {
		return svl.Model{}, err
	}
	target, err := spec.Compile(context.Background(), in.Name, in.Args, 0)
	if err != nil {
		return svl.Model{}, err
	}
	return svl.Model{Build: target.Model, Order: target.Mentioned()}, nil
}

const preamble = "% DEFAULT_PROCESS_FILE=\"p.lts\"\n"

var labelCases = [][2]string{
	{`hide put, phil.0, "in" in ALL`, "get.1 phil.1.eat put_a"},
	{`hide all but "put.*" in ALL`, "put.0 put.1 put_a"},
	{`hide "p|put" in ALL`, "get.1 in phil.0.eat phil.1.eat put_a"},
	{`total hide "put", "phil\.1.*" in ALL`, "get.1 in phil.0.eat put.0 put.1 put_a"},
	{`partial hide "1", t in ALL`, "in"},
	{`total hide "put\.1" in Counter || ONE`, "get(1) reset"},
	{`rename "put_(.)" -> "\1$", phil.1 -> b, "p.*" -> c in ALL`, "a$ b.eat c.0 c.0.eat c.1 get.1 in"},
	{`multiple rename "[aeiu]" -> "" in hide phil in ALL`, "gt.1 n pt.0 pt.1 pt_"},
	{`rename a -> b, b -> a in rename a → c in AB`, "a c"},
	{`N(3) ||| N [m] (-2) ||| "p.lts:N(4)" [n => k, ...] ||| "p.lts":N ||| "N(5)"`, "k.4 m.-2 n.1 n.3 n.5"},
	{`AB [x, y]||AB [b => y, a => x]`, "x y"},
}

func TestLabels(t *testing.T) {
	for _, c := range labelCases {
		r, files := run(t, preamble+`"x.aut" = `+c[0], load)
		if files["x.aut"] == nil {
			t.Errorf("%s: %+v", c[0], r)
		} else if got := strings.Join(slices.Sorted(slices.Values(files["x.aut"].Alphabet())), " "); got != c[1] {
			t.Errorf("%s has %s, want %s", c[0], got, c[1])
		}
	}
}

// Each case has the verdicts of its statements by their initials, the files that it writes, and
// a pattern for its report.
var runCases = []struct{ script, verdicts, files, report string }{
	{`deadlock of AB || BA; deadlock of AB ||| BA; deadlock of DONE`, "vhh", "", `s.svl:2:1: deadlock: `},
	{`deadlock of BAD; livelock of BAD; deadlock of smart weak trace reduction of BAD`, "vvv", "", `reaches ERROR`},
	{`"b.aut" = reduction of BAD; deadlock of "b.aut"`, "hv", "b.aut", `the model can fail`},
	{`"d.aut" = DONE; deadlock of "d.aut"`, "hh", "d.aut", `proper end`},
	{
		`"s.aut" = branching reduction of SPIN; "t.lts" = reduction of "s.aut" || A; deadlock of "t.lts"; livelock of "t.lts"`,
		"hhhv", "s.aut t.lts", `branching reduction at s.svl:2:11 does not keep`,
	},
	{`"d.aut" = deadlock of ONCE; comparison "d.aut" == ONCE`, "vh", "d.aut", ``},
	{`"d.aut" = livelock of SPIN; comparison "d.aut" == SPIN`, "vh", "d.aut", `and then forever`},
	{`"d.aut" = deadlock of A; deadlock of "d.aut"`, "hi", "", `incomplete: s.svl:2:26: d.aut was not made at s.svl:2:1`},
	{`trace comparison LATE == EARLY; "d.aut" = observational comparison LATE == EARLY`, "hv", "", `d.aut is not written`},
	{`trace comparison AB <= EARLY; trace comparison EARLY >= AB`, "hh", "", ``},
	{`"d.aut" = weak trace comparison AB >= EARLY`, "v", "d.aut", `only the second model has the trace a, c`},
	{`trace comparison EARLY <= AB`, "v", "", `only the first model has the trace a, c`},
	{`deadlock of ONCE ||| ONCE ||| ONCE`, "v", "", `ONCE#3: `},
	{`"c.aut" = Counter; "a.aut" = A; deadlock of "c.aut"; deadlock of ONCE`, "ihiv", "a.aut", `(?m)^violated \(`},
	{`deadlock of Watched; "w.aut" = Watched; deadlock of "w.aut"; deadlock of "w.aut" ||| DONE`, "vhvi", "w.aut", `can mask a deadlock`},

	{`comparison TWO || refined abstraction TWO of Counter == TWO`, "h", "", ``},
	{`comparison TWO |[put, get]| user abstraction TWO of Counter == TWO`, "h", "", ``},
	{`"x.aut" = TWO || abstraction ONE of Counter`, "v", "", `s.svl:2:18: interface: the interface ONE is wrong: it cuts put\(1\)`},
	{`"d.aut" = livelock of TWO || abstraction ONE of Counter`, "v", "", `it cuts put`},
	{`weak comparison TWO == hide put in TWO || abstraction ONE of Counter`, "v", "", `it cuts put`},
	{`"x.aut" = user abstraction ONE of Counter`, "v", "", `it cuts put`},
	{`"x.aut" = abstraction A of TWO || user abstraction ONE of Counter`, "v", "", `ONE is wrong`},
	// Two interfaces of one name cut one label, and only the outer one has no environment.
	{`"x.aut" = abstraction generation of TWO of Counter ||| TWO || abstraction generation of ONE of Counter`, "v", "", `2:63: interface`},
	{
		`"x.aut" = reduction of abstraction ONE of Counter; deadlock of ONE || "x.aut"; deadlock of TWO || "x.aut"`,
		"hhv", "x.aut", `(?s)holds \(2 states, 2 transitions.*x.aut lacks the steps`,
	},
	{`deadlock of BAD || refined abstraction BAD of A`, "v", "", `BAD in BAD reaches ERROR`},

	{`deadlock of hide x, "y.*" in A`, "h", "", `(?s)2:18: x matches nothing among a.*2:21: y\.\* matches nothing.*\nholds`},
	{`livelock of hide x in A`, "h", "", `(?m)^incomplete: s.svl:2:18: x matches nothing, so the check at s.svl:2:1`},
	{`"x.aut" = AB |[x]| BA; deadlock of "x.aut"`, "hh", "x.aut", `(?m)^incomplete: .* x matches nothing`},
	{`weak comparison hide all but x in A end hide == hide b in hide a in AB`, "h", "", `(?m)^incomplete: .* x matches nothing`},
	{`"x.aut" = rename x -> y in A`, "h", "x.aut", `(?m)^holds`},
	{`deadlock of par a -> A || A end par`, "h", "", `2:17: no other operand lists a`},
	{`deadlock of par a, b -> A || a, b -> AB end par`, "v", "", `(?s)2:20: b matches nothing.*2:33: b never happens`},
	{`deadlock of N(1) |[n]| N(2)`, "v", "", `n never happens`},
	{`deadlock of abstraction N of A`, "h", "", `no gate in common`},
	{`deadlock of par a -> reduction of A || a -> hide b in AB || AB end hide || N end par`, "h", "", ``},
	{"(* ; *) deadlock -- of\n of A;\n% DEFAULT_PROCESS_FILE=q.lts # other\ndeadlock of A;", "hh", "", `s.svl:5:1`},
}

func TestRun(t *testing.T) {
	for _, c := range runCases {
		r, files := run(t, preamble+c.script, load)
		var verdicts string
		for _, s := range r.Statements {
			verdicts += s.Verdict[:1]
		}
		var names []string
		for name := range files {
			names = append(names, name)
		}
		slices.Sort(names)
		text := r.Text(report.Style{Topics: []string{"trace", "error", "result", "statistics"}})
		if r.Error != "" || verdicts != c.verdicts || strings.Join(names, " ") != c.files || !regexp.MustCompile(c.report).MatchString(text) {
			t.Errorf("%s\ngives %s and %v, want %s and [%s], with %s\n%s%s", c.script, verdicts, names, c.verdicts, c.files, c.report, text, r.Error)
		}
	}
}

var errorCases = [][2]string{
	{``, "2:1: the script has no statements"},
	{`% rm -r x`, "2:1: a % line is a shell command"},
	{`% DEFAULT_PROCESS_FILE="a.lts"; rm x`, "2:1: a % line is a shell command"},
	{`% DEFAULT_PROCESS_FILE="$F.lts"`, "2:1: a % line is a shell command"},
	{`% DEFAULT_PROCESS_FILE="a.lnt"`, "2:1: a.lnt: .lnt files are not supported"},
	{`"x.bcg" = A`, "2:1: x.bcg: BCG is CADP's own binary format; use .aut"},
	{`"x.txt" = A`, "2:1: x.txt must end in .aut"},
	{`(* open`, "2:1: this comment has no *)"},
	{`deadlock of "x.aut`, `2:13: this string has no "`},
	{`deadlock of “x.aut”`, "2:13: “ is a typographic quote"},
	{`deadlock of A deadlock of A`, `2:15: expected ";", found "deadlock"`},
	{`deadlock of x.aut`, "2:13: x.aut cannot name a process; a file's name needs quotes"},
	{`deadlock of cut a in A`, `2:13: expected a behaviour, found "cut", which belongs to a part of SVL that is not supported`},
	{`"x.aut" = tau*.a reduction of A`, "not supported"},
	{`deadlock of par a#2 in A || A end par`, "not supported"},
	{`deadlock of hide a, in in A`, "2:21: expected a gate, found the keyword in"},
	{`deadlock of hide in in A`, "2:18: expected a gate, found the keyword in"},
	{`deadlock of hide "(" in A`, "2:18: error parsing regexp"},
	{`deadlock of rename "\(a\)" -> "\1" in A`, `2:31: \(a\) has no group \1`},
	{`deadlock of rename a -> i in A`, "2:25: i is the name of a hidden step"},
	{`deadlock of single rename a -> "" in A`, "2:27: this rule leaves nothing of the label a"},
	{`deadlock of par A end par`, "2:13: a par needs two operands"},
	{`deadlock of par A || reduction of A || A end par`, "2:37: this || may end an operand of the par"},
	{`comparison A <= A`, "2:14: <= is inclusion of traces"},
	{`deadlock of refined abstraction A of AB`, "2:13: a refined abstraction must be an operand"},
	{`deadlock of A || refined abstraction B of AB`, "2:38: B is no neighbour in the nearest composition, whose other operands are named [A]"},
	{`deadlock of (refined abstraction AB of A) || refined abstraction A of AB`, "2:14: a neighbour that is a refined abstraction itself must come earlier"},
	{`deadlock of N(1`, "2:14: these arguments have no )"},
	{`deadlock of AB [x, b => y]`, "2:20: write all the gates as formal => actual, or none"},
	{`deadlock of AB [a => x, a => y]`, "2:25: the gate a is given twice"},
	{`deadlock of AB [c => x]`, "2:17: AB has the gates [a, b], and no c"},
	{`"a.aut" = A; deadlock of "a.aut" [x]`, "2:26: this file is the graph that s.svl:2:1 assigns"},
	{`"a.aut" = A; deadlock of ORDER [x]`, "2:26: ORDER has the gates [a, b, c, d, e, z], and is given 1"},
	{`deadlock of GUARDED [x]`, "[down, up]"},
	{`deadlock of SAFE [x]`, "[b, a, c]"},
	{`deadlock of BOTH [x]`, "[down, up, a, x, d, e, z]"},
	{`deadlock of Counter [x]`, "[put, get, reset]"},
	{`"a.aut" = A; deadlock of MISSING`, "2:26: p.lts has no process MISSING"},
	{`deadlock of Global ||| Global`, "the operands global and global share their data"},
	{`deadlock of Twice`, "2:13: the model has both put.1 and put(1)"},
	{"deadlock of " + strings.Repeat("(", 600), "2:513: operators are nested more than 500 deep"},
	{strings.Repeat("deadlock of A;", 1001), "at most 1000 statements"},
	{"deadlock of " + strings.Repeat(`multiple rename "." -> "aaaaaaaaaa" in `, 30) + "A", "this rule makes a label of more than 65536 bytes"},
	{"deadlock of hide " + strings.Repeat("a,", 1000) + "a in A", "2:2018: a list may have at most 1000 items"},
	{"deadlock of rename " + strings.Repeat("a->b,", 1000) + "a->b in A", "a list may have at most 1000 items"},
}

func TestLargeScript(t *testing.T) {
	if _, err := svl.Parse("s.svl", strings.Repeat("(", 1<<20+1)); err == nil || !strings.Contains(err.Error(), "s.svl is larger than the limit of 1 MiB") {
		t.Error(err)
	}
}

func TestErrors(t *testing.T) {
	for _, c := range errorCases {
		if r, files := run(t, preamble+c[0], load); !strings.Contains(r.Error, c[1]) || len(files) > 0 {
			t.Errorf("%.80s\ngives %q and %d files, want %q", c[0], r.Error, len(files), c[1])
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range labelCases {
		f.Add(preamble + "livelock of " + c[0])
	}
	for _, c := range runCases {
		f.Add(preamble + c.script)
	}
	placed := regexp.MustCompile(`^s\.svl:\d+:\d+: `)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := svl.Parse("s.svl", text); err != nil && !placed.MatchString(err.Error()) {
			t.Errorf("%q has no place", err)
		}
	})
}
