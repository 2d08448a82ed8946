package fsp

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/vm/lts"
)

// describe lists the sorted alphabet and then the edges of each state, by label.
func describe(l *lts.LTS) string {
	parts := []string{fmt.Sprintf("%q", slices.Sorted(slices.Values(l.Alphabet())))}
	for s := range int32(l.States()) {
		var edges []string
		for _, e := range l.Edges(s) {
			name := "τ"
			if e.Label != lts.Tau {
				name = l.Alphabet()[e.Label]
			}
			edges = append(edges, fmt.Sprintf("%s>%d", name, e.To))
		}
		slices.Sort(edges)
		parts = append(parts, strings.Join(edges, " "))
	}
	return strings.Join(parts, "; ")
}

func mustParse(t *testing.T, text string) *lts.LTS {
	t.Helper()
	l, err := ParseAutomaton("f", text)
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return l
}

func TestLayout(t *testing.T) {
	b := lts.NewBuilder([]string{"output", "send", "acknowledge", "never", "abort(1)"})
	b.Add(lts.Edge{Label: 2, To: 1}, lts.Edge{Label: 1, To: 0})
	b.Add(lts.Edge{Label: 0, To: 2}, lts.Edge{Label: 1, To: lts.Error})
	b.Add()
	want := `S0 = ( send -> S0
     | acknowledge -> S1 ),
S1 = ( output -> S2
     | send -> ERROR ),
S2 = STOP + {never, abort[1]}.
`
	if got := Format(b.LTS()); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	b = lts.NewBuilder([]string{"a"})
	b.Add(lts.Edge{Label: lts.Tau, To: 0})
	if got, want := Format(b.LTS()), "S0 = ( v__hidden -> S0 ) + {a} \\ {v__hidden}.\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
}

func TestSpelling(t *testing.T) {
	for _, c := range [][2][]string{
		{{"p0.take.f1", "door.is_open.true"}, {"p0.take.f1", "door.is_open.true"}},
		{{"abort(5000,true)", "move(-3)", "say(hi)"}, {"abort[5000]['true]", "move[-3]", "say['hi]"}},
		{{"fork.1.get", "fork.1", "fork.1(2)", "1.a"}, {"fork[1].get", "fork.[1]", "fork.[1][2]", "e__1.a"}},
		{{"Send", "tau", "door.set", "go home", "é"}, {"e__Send", "e__tau", "door.e__set", "e__go_20home", "e___c3_a9"}},
		{{"f(1.5)", "f(2147483648)", `f("a,b")`}, {"f['v__1_2e5]", "f['v__2147483648]", "f['v___22a_2cb_22]"}},
		{{"put(f(1,2),3)", `put(f("(,"))`}, {"put['v__f_281]['v__2_29][3]", "put['v__f_28_22_28_2c_22_29]"}},
		{{"a.1", "a(1)", "a.b(c)", "a(b,c)"}, {"a.[1]", "a['v__1]", "a.b['v__c]", "a['v__b]['c]"}},
	} {
		if got := spell(c[0]); !slices.Equal(got, c[1]) {
			t.Errorf("%q is spelt %q, want %q", c[0], got, c[1])
		}
	}
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"S0 = ( a -> S0\n    ),\nS1 = ( a -> S1\n | b -> S0\n ).":      `["a" "b"]; a>0; a>1 b>0`,
		"/* c */ property P = Q, Q = B, A = END, B = (a->A). // end":   `["a"]; a>1; `,
		"P = (a -> b -> P | c -> (d -> STOP | e -> ERROR | f->STOP)).": `["a" "b" "c" "d" "e" "f"]; a>1 c>2; b>0; d>3 e>-1 f>3; `,
		"P = ({a, b.{x,y}}[1] -> c -> P) + {z.2, a[1]}.":               `["a(1)" "b.x(1)" "b.y(1)" "c" "z.2"]; a(1)>1 b.x(1)>1 b.y(1)>1; c>0`,
		"P = (a['b] -> P | a.b -> STOP | set -> P | put[007] -> P).":   `["a(b)" "put(7)" "set"]; a(b)>0 a(b)>1 put(7)>0 set>0; `,
		"P = ERROR + {a}.": `["a"]; τ>-1`,
		"const N = 1 set S = {x,y} P = C[0], C[i:0..N] = (put[i] -> C[i+1] | when (i>0) get[S] -> C[i-1]).": `["get(x)" "get(y)" "put(0)" "put(1)"]; put(0)>1; get(x)>0 get(y)>0 put(1)>-1`,
		"P(N=2) = (a[i:1..N] -> b[i] -> P | when -> if -> P).":                                              `["a(1)" "a(2)" "b(1)" "b(2)" "if" "when"]; a(1)>1 a(2)>2 when>3; b(1)>0; b(2)>0; if>0`,
	} {
		l := mustParse(t, text)
		if got := describe(l); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
		roundTrip(t, l)
	}
}

func TestParseErrors(t *testing.T) {
	for text, want := range map[string]string{
		"":                               "f:1:1: expected a process, found the end of the file",
		"Idle = (a -> Idel).":            `f:1:14: state Idel is not defined; did you mean "Idle"?`,
		"P = (a -> P),\n/*é*/ P = STOP.": "f:2:7: state P is defined twice",
		"P = Q, Q = P.":                  "f:1:1: P is defined only by a circle",
		"STOP = (a -> STOP).":            "f:1:1: STOP is predefined",
		"P = (a -> P)":                   `f:1:13: expected "," or the final "."`,
		"P = (a -> P). Q = (b -> Q).":    "f:1:15: expected the end of the file after its one process",
		"P = (a -> p).":                  "f:1:11: expected a state",
		"P = (a -> Send -> P).":          `f:1:11: FSP cannot have "Send" in a label; an event of that name is spelt e__Send`,
		"P = (tau -> P).":                "f:1:6: FSP cannot have \"tau\"",
		"P = (put(1) -> P).":             "f:1:9: an event's arguments are spelt as indexes",
		"P = (a[4294967296] -> P).":      "f:1:8: FSP's integers have 32 bits",
		"P = (a -> P) \\ {a}.":           "cannot have hiding",
		"P = (a -> P) / {b/a}.":          "cannot have relabelling",
		"const N = 1":                    "f:1:12: expected a process",
		"P = STOP. progress G = {a}":     "f:1:20: a flat automaton cannot have a progress property",
		"P = STOP. assert A = []a":       "f:1:11: assert A is not checked, so a flat automaton cannot have it",
		"Q = END. P = Q;END.":            "f:1:15: a flat automaton cannot have sequential composition",
		"minimal P = STOP.":              "f:1:1: a flat automaton cannot have minimisation",
		"P = Q[0].":                      "f:1:5: state Q[0] is not defined",
		"property P = (a->P | a->b->P).": "f:1:22: a property must be deterministic",
		"P = STOP. /* open":              "f:1:11: this comment is never closed",
		"P = (café -> P).":               "f:1:9: FSP has only ASCII letters",
		"P\x00":                          "f:1:2: this is not UTF-8 text",
		"P = (a → P).":                   "f:1:8: unexpected character '→'",

		"P = " + strings.Repeat("(a->", 2000):                                "nest more than 1000 deep",
		"P = (a" + strings.Repeat(".{a,b}", 10) + "[1..2000000]" + " -> P).": "multiply out",
	} {
		if _, err := ParseAutomaton("f", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: %v, want %s", text, err, want)
		}
	}
}

func TestMatch(t *testing.T) {
	model := []string{"put(1)", "put(2)", "get", "get(1)", "fork.1", "say(hi)", "a.b(c)", "a(b,c)", "p.1.go(x)"}
	for text, want := range map[string]string{
		"P = (put.1 -> put[2] -> P).":          `["put(1)" "put(2)"]; put(1)>1; put(2)>0`,
		"P = (fork[1] -> P) + {say.hi}.":       `["fork.1" "say(hi)"]; fork.1>0`,
		"P = (put -> get -> P).":               `["get" "put(1)" "put(2)"]; put(1)>1 put(2)>1; get>0`,
		"P = (put -> ERROR | put[2]->put->P).": `["put(1)" "put(2)"]; put(1)>-1 put(2)>1; put(1)>0 put(2)>0`,
		"P = (p[1].go -> P) + {put}.":          `["p.1.go(x)" "put(1)" "put(2)"]; p.1.go(x)>0`,
		"P = (a.b.c -> P | put[3] -> P).":      `["a.b.c" "put(3)"]; a.b.c>0 put(3)>0`,
		"P = ERROR + {say}.":                   `["say(hi)"]; τ>-1`,
	} {
		if got := describe(Match(mustParse(t, text), model)); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

// ltsaLabel is the grammar of a label in FSP.
var ltsaLabel = regexp.MustCompile(`^[a-z]\w*(\.[a-z]\w*|\.?\[-?\d+\]|\['[a-z]\w*\])*$`)

func roundTrip(t *testing.T, l *lts.LTS) {
	t.Helper()
	text := Format(l)
	back := mustParse(t, text)
	if got, want := describe(back), describe(l); got != want {
		t.Fatalf("%s got %s\nwant %s", text, got, want)
	}
	if again := Format(back); again != text {
		t.Fatalf("%s is written again as\n%s", text, again)
	}
	if got := describe(Match(back, l.Alphabet())); got != describe(l) {
		t.Fatalf("%s is matched to %s", text, got)
	}
	for _, s := range spell(l.Alphabet()) {
		if !ltsaLabel.MatchString(s) {
			t.Fatalf("%s is not an FSP label", s)
		}
	}
}

func randomAutomaton(r *rand.Rand) *lts.LTS {
	// Few plain words, so that labels often have one name in LTSA.
	words := []string{"a", "b", "1"}
	if r.IntN(2) == 0 {
		words = append(words, "", "-1", "-0", "01", "1.5", "2147483647", "-2147483648", "true", "Send", "tau", "when", "STOP",
			"e__a", "v__1", "_2e", "go home", "é", "*/", "\n", "\xff", `"a, b)"`, `"`, "(")
	}
	some := func(separator string) string {
		picked := make([]string, 1+r.IntN(3))
		for i := range picked {
			picked[i] = words[r.IntN(len(words))]
		}
		return strings.Join(picked, separator)
	}
	var alphabet []string
	for range r.IntN(25) {
		l := some(".")
		if r.IntN(2) == 0 {
			l += "(" + some(",") + ")"
		}
		if !slices.Contains(alphabet, l) {
			alphabet = append(alphabet, l)
		}
	}
	b := lts.NewBuilder(alphabet)
	states := 1 + r.Int32N(12)
	for range states {
		var edges []lts.Edge
		for range r.IntN(len(alphabet) + 1) {
			edges = append(edges, lts.Edge{Label: r.Int32N(int32(len(alphabet))), To: r.Int32N(states+1) - 1})
		}
		b.Add(edges...)
	}
	return b.LTS()
}

func TestRoundTrip(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	for range rounds(1000) {
		roundTrip(t, randomAutomaton(r))
	}
}

var place = regexp.MustCompile(`^f:\d+:\d+: `)

func FuzzParseAutomaton(f *testing.F) {
	f.Add("property P = Q, /* c */ Q = ({a,b.1}['x] -> e__C_2e -> (d[-1].e -> END | f -> ERROR)) + {g}.")
	f.Add(Format(randomAutomaton(rand.New(rand.NewPCG(1, 1)))))
	f.Fuzz(func(t *testing.T, text string) {
		if l, err := ParseAutomaton("f", text); err == nil {
			roundTrip(t, l)
		} else if !place.MatchString(err.Error()) {
			t.Errorf("an error without a place: %v", err)
		}
	})
}

func FuzzSpelling(f *testing.F) {
	f.Add("a.1", "a(1)")
	f.Add(`say("a, b")`, "Go home")
	f.Fuzz(func(t *testing.T, x, y string) {
		b := lts.NewBuilder(slices.Compact([]string{x, y}))
		b.Add(lts.Edge{})
		roundTrip(t, b.LTS())
	})
}
