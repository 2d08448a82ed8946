package script_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/listeners/script"
	sc "github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
)

var sample = script.Model{
	Labels: []string{"a", "b", "e1", "e2", "g(1,true)", "g(2,true)", "g(2,false)", `say("a, b")`, "say(hi)", `say("")`, "put(1, 2)", "id(007)", "id(7)", "p0.take.f1"},
	States: []string{"p", "p.x", "p.y", "pp", "q", "q.x", "r[0]"},
}

func TestSteps(t *testing.T) {
	enabled := []string{"a", "e1", "e2", "g(1,true)", "g(2,false)"}
	for _, c := range [][2]string{
		{"", "-"},
		{"a,b;;e1", "a b e1 -"},
		{"a() b ( )", "a b -"},
		{"// x\na\t/* y\n*/b// z", "a b -"},
		{"a // x\nb\u00a0e1\u202fe2", "a b e1 e2 -"},
		{"e*/* x */a", "e1|e2 a -"},
		{`p0.take.f1 arrêt-1 "door open" "ANY" ANYone "e*"`, "p0.take.f1 arrêt-1 door open ANY ANYone e* -"},
		{"g", "g(1,true)|g(2,true)|g(2,false) -"},
		{`say("a, b") say("hi") say(hi) say("") say("x y") "say(\"a, b\")"`, `say("a, b") say(hi) say(hi) say("") say("x y") say("a, b") -`},
		{"put(1,2) id(007) id(7) id(7.0)", "put(1, 2) id(007) id(7) id(007)|id(7) -"},
		{"a|b <a|b> a | b < a | b >", "a|b a|b a|b a|b -"},
		{"x<a|b<1|2>|>y", "xay|xb1y|xb2y|xy -"},
		{"g(1|2, true) g(1,true)|a|b", "g(1,true)|g(2,true) g(1,true)|a|b -"},
		{"<h|k>([0-1] <x|y>)", "h(0,x)|h(0,y)|h(1,x)|h(1,y)|k(0,x)|k(0,y)|k(1,x)|k(1,y) -"},
		{"e[9-11] h([-1-1]) [a-c] e[08-10] r[0]", "e9|e10|e11 h(-1)|h(0)|h(1) a|b|c e08|e09|e10 r[0] -"},
		{"ANY {e*, b} ANY {b, e*, e1}", "e1|e2|b b|e1|e2 -"},
		{"* g(*,true) g(2.0,*) *1 g*", "a|e1|e2|g(1,true)|g(2,false) g(1,true) g(2,false) e1 g(1,true)|g(2,false) -"},
		{"a z* a", "a -"},
		{"ANY {z*, NONE} a", "NONE a -"},
		{"REPEAT 0 {a} b", "b -"},
		{"REPEAT 2 {a REPEAT 2 {b}} e1", "a b b a b b e1 -"},
		{"REPEAT 1000000000 { REPEAT 1000000000 { } } a", "a -"},
		{"REPEAT 1000000000 { REPEAT 100000000 {a b} }", "a b a b a b a b"},
		{"e1 REPEAT 3 {a REPEAT {b e2} e1}", "e1 a b e2 b e2 b e2"},
		{"p.y:a p*:a p:a *.x:a <p.x|q.x> : a", "p.y:a p.x+p.y:a :a p.x+q.x:a p.x:a|q.x:a -"},
		{"p.y:e* z:*", "p.y:e1|p.y:e2 -"},
	} {
		if got := play(mustParse(t, c[0], sample), enabled, slices.Repeat([]string{"p.x p.y q.x"}, 8)...); got != c[1] {
			t.Errorf("%q:\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestSections(t *testing.T) {
	for _, c := range []struct{ name, text, leaves, want string }{
		{"longest prefix", "SECTION p {a a} SECTION p.y {b}", "p.x,p.y", "a b"},
		{"whole segments", "SECTION p {a} b", "pp", "b"},
		{"keeps its place", "SECTION p {a b}", "p.x,p.y,p.x", "a b -"},
		{"starts over", "SECTION p {a b} e1 e2", "p.x,q.x,p.x,q.x,q.x", "a e1 a e1 e2"},
		{"outside items join", "e1 SECTION p {a} e2", "q.x,q.x", "e1 e2"},
		{"exhausted does not fall back", "SECTION p {a} b b", "p.x,p.x", "a -"},
		{"empty", "SECTION p {} b", "p.x", "-"},
		{"several names", "SECTION p, q {a b}", "p.x,q.x", "a b"},
		{"expanded names", "SECTION <p|q>.x r[0] {a b e1}", "p.x,q.x,r[0]", "a b e1"},
		{"default", "SECTION default {a b} SECTION p {e1}", "q.x,pp,p.x", "a b e1"},
		{"regions", "SECTION p {a} SECTION q {e1 e2 b}", "p.x q.x,p.x q.x,p.x q.x,p.x q.x", "a|e1 e2 b -"},
		{"regions of one section", "SECTION p {a b}", "p.x p.y,p.x p.y", "a b"},
		{"no control states", "a b", ",", "a b"},
	} {
		if got := play(mustParse(t, c.text, sample), nil, strings.Split(c.leaves, ",")...); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
	if got := play(mustParse(t, `SECTION "default" {a} b`, script.Model{States: []string{"default", "p"}}), nil, "default", "p"); got != "a b" {
		t.Errorf("a state named default: got %s", got)
	}
}

func TestEvents(t *testing.T) {
	const text = `SECTION nowhere { a e* NONE x|a } REPEAT 0 {never} g h(2.0, "x y") g(3,true)`
	equal(t, "no model", mustParse(t, text, script.Model{}).Events(), []string{"a", "x", "g", `h(2,"x y")`, "g(3,true)"})
	s := mustParse(t, strings.Replace(text, "nowhere", "p", 1), sample)
	equal(t, "events", s.Events(), []string{"a", "x", "g(1,true)", "g(2,true)", "g(2,false)", `h(2,"x y")`, "g(3,true)"})
	var unknown []string
	for _, warning := range s.Lacking() {
		_, label, _ := strings.Cut(warning, "has no event ")
		label, _, _ = strings.Cut(label, ";")
		unknown = append(unknown, label)
	}
	equal(t, "unknown", unknown, []string{"x", `h(2,"x y")`, "g(3,true)"})
}

// failing is a chart of one state, in which nop does nothing and the given events fail.
func failing(events ...string) func() sc.Model {
	return func() sc.Model {
		c := sc.New("c")
		s := c.State("s")
		s.On("nop")
		for _, e := range events {
			s.On(e).Fail("failed")
		}
		return c
	}
}

func check(t *testing.T, build func() sc.Model, text string) *vm.Result {
	t.Helper()
	return search(t, build, vm.Options{AllErrors: true}, mustParse(t, text, describe(t, build)))
}

func TestThePlaceIsPartOfTheState(t *testing.T) {
	for _, c := range [][2]string{
		{"nop nop bad", "nop nop bad: failed"},
		{"other other bad", "other other bad: failed"},
		{"NONE NONE bad", "NONE NONE bad: failed"},
		{"REPEAT 3 {nop} bad", "nop nop nop bad: failed"},
	} {
		equal(t, c[0], violations(check(t, failing("bad"), c[0])), c[1:])
	}
	for text, want := range map[string]int{"REPEAT {nop}": 1, "nop REPEAT {nop nop nop} bad": 4, "REPEAT 5000 {nop}": 5001} {
		if r := check(t, failing("bad"), text); r.States != want || r.Violations != nil {
			t.Errorf("%s: %d states and %q, want %d and none", text, r.States, violations(r), want)
		}
	}
	s := mustParse(t, "REPEAT 1000000000 {nop} bad", script.Model{})
	if r := search(t, failing("bad"), vm.Options{MaxStates: 100}, s); r.Incomplete == "" {
		t.Error("a search that stops before bad must be incomplete")
	}
}

func TestNoneIsIdleEvenIfTheModelHasIt(t *testing.T) {
	equal(t, "keyword", violations(check(t, failing("NONE"), "NONE")), nil)
	equal(t, "quoted", violations(check(t, failing("NONE"), `"NONE"`)), []string{"NONE: failed"})
	offers := mustParse(t, `ANY {NONE "NONE" z:a}`, script.Model{}).Offer(0, nil, nil)
	if len(offers) != 3 || !script.IsNone(offers[0]) || script.IsNone(offers[1]) || script.IsNone(offers[2]) {
		t.Errorf("got %+v", offers)
	}
}

func TestArgumentsReachTheChart(t *testing.T) {
	build := func() sc.Model {
		var x float64
		var n int64
		c := sc.New("c")
		s := c.State("s")
		s.On("f").Param(&x, -1, 1.5, 2, 1e6, 1e-7).Do(func(s *sc.Step) { s.Assert(false, "%g", x) })
		s.On("n").Param(&n, int64(1<<53), int64(1<<53+1)).Do(func(s *sc.Step) { s.Assert(false, "%d", n) })
		return c
	}
	for text, want := range map[string][]string{
		"f(-1)": {"f(-1): -1"}, "f(1.50)": {"f(1.5): 1.5"}, "f(2.0)": {"f(2): 2"}, "f(+2)": {"f(2): 2"},
		"f(1000000)": {"f(1e+06): 1e+06"}, "f(0.0000001)": {"f(1e-07): 1e-07"}, "f(1)": nil,
		"f(-1|2)":              {"f(-1): -1", "f(2): 2"},
		"n(+9007199254740993)": {"n(9007199254740993): 9007199254740993"},
	} {
		equal(t, text, violations(check(t, build, text)), want)
	}
}

func TestReceiversAndSystems(t *testing.T) {
	build := func() sc.Model {
		c := sc.New("left")
		p := c.State("p")
		p.Region("one").State("x").On("e")
		p.Region("two").State("y").On("e").Fail("y got it")
		return sc.Compose(c, failing("bad")())
	}
	for text, want := range map[string][]string{
		"e": {"e: y got it"}, "left.p.one.x:e": nil, "left.p:e": nil, "*.y:e": {"e: y got it"},
		"SECTION c { nop bad }":                      {"nop bad: failed"},
		"SECTION left.p.one { *.x:e } SECTION c { }": nil,
	} {
		equal(t, text, violations(check(t, build, text)), want)
	}
}

func TestWarnings(t *testing.T) {
	const nothing = "t.es:1: the script matched nothing: the model took none of its events"
	for text, want := range map[string][]string{
		"srbIgnition NONE ANY {stage1Separation}": nil,
		"":                                      {nothing},
		"nop nop":                               {nothing, "t.es:1: the model has no event nop"},
		"srbIgnition\ntliBurn":                  {"t.es:2: tliBurn was never enabled when its turn came, and so changed nothing"},
		"failure(10|3)":                         {"t.es:1: the model has no event failure(3); it has failure(10), failure(1)"},
		"srbIgnition\nlsam*\ntliBurn\nloiBurn":  {"t.es:2: lsam* matched no enabled event", "t.es:3: no path got as far as tliBurn"},
		"REPEAT {srbIgnition}\ntliBurn":         {"t.es:2: no path got as far as tliBurn"},
		"SECTION ascent {srbIgnition}\ntliBurn": {"t.es:2: the items outside all sections were never used"},
		"srbIgnition\nSECTION entry {tliBurn}":  {"t.es:2: SECTION entry was never used: between steps, no active leaf had it as its nearest section"},
		"ascent:srbIgnition": {nothing,
			"t.es:1: the receiver of ascent:srbIgnition matched no active leaf; it must match a leaf's whole path, as in p.y or p.*"},
	} {
		s := mustParse(t, text, describe(t, mission))
		search(t, mission, vm.Options{}, s)
		equal(t, text, s.Warnings(), want)
	}
}
