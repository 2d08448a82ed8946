package check_test

import (
	"testing"

	"github.com/proviso-go/proviso/runner/internal/engine/job/jobtest"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/check"
	sc "github.com/proviso-go/proviso/statechart"
)

func TestFormulasOfFiles(t *testing.T) {
	files := jobtest.Files{
		"m.lts": `P = (ask -> W), W = (wait -> W | answer[0..1] -> P).
			HIDES = (ask -> h -> answer[0] -> HIDES)\{h}.
			STOPS = (ask -> answer[0] -> STOP).
			minimal SPINS = (ask -> S), S = (h -> S | answer[0] -> SPINS)\{h}.
			||TWICE = (HIDES || H)\{h}. H = (h -> STOP).
			assert ANSWERED = [](ask -> <>answer[0..1])`,
		"plain.lts": "P = (a -> b -> P | c -> STOP). Q = (b -> Q).",
		"c.lts":     "P = (a -> P | b -> P). constraint C = []!b assert A = []a",
		"l.lts":     "P = (a -> P). ltl_property L = []!a ||ALONE = P.",
		"s.lts":     "P = (a -> P). ltl_property L = []!a ||S = (P || L).",
		"typo.lts":  "P = (ask -> answer -> P). assert A = [](ask -> <>anwser)",
		"loops.lts": `minimal SPINS = (ask -> S), S = (h -> S | answer -> SPINS)\{h}.
			minimal SWAYS = (ask -> S), S = (h -> T), T = (h -> S | answer -> SWAYS)\{h}.
			minimal STEPS = (ask -> h -> answer -> STEPS)\{h}.
			deterministic SURE = (ask -> S), S = (h -> S | answer -> SURE)\{h}.
			deterministic TRAP = (ask -> S | ask -> answer -> TRAP), S = (h -> S)\{h}.
			W = (ask -> S), S = (h -> S | answer -> W). minimal ||INNER = (W)\{h}.
			||A = (SPINS). ||B = (SWAYS). ||C = (STEPS). ||D = (SURE). ||E = (TRAP). ||F = (INNER).`,
		"coin.lts":  "P = (a -> P | b -> P). Q = (a -> Q | b -> Q | c -> R), R = (a -> R).",
		"empty.lts": "P = (a -> P | b -> P). constraint C = (a && X rigid(0)) ltl_property L = rigid(0) ||S = (P || C). ||T = (P || L).",
		"no.fsp":    "S0 = STOP + {b}.",
		"f.lts":     "fluent On = <a, b> assert OFF = []<>!On",
		"c.scxml":   `<scxml xmlns="http://www.w3.org/2005/07/scxml" version="1.0"><state id="s"><transition event="a" target="t"/></state><state id="t"><transition event="a"/><transition event="b" target="s"/></state></scxml>`,
		"t.tck":     "system:s\nevent:e\nclock:1:x\nprocess:P\nlocation:P:l{initial:}\n",
	}
	const unfair = "target=m.lts:P fair.choice=false "
	jobtest.Check(t, check.Verb, files, nil, []jobtest.Case{
		{Settings: "target=m.lts:P", Want: "holds: with fair choice"},
		{Settings: unfair, Want: `violated: "trace":["ask","wait"],"loop":1,"untaken":["answer.0","answer.1"]`},
		{Settings: unfair + "fair.weak=answer", Want: "holds: with weak fairness for answer.0, answer.1"},
		{Settings: unfair + "fair.weak=wiat", Want: "error: did you mean"},
		{Settings: unfair + "search.formulas=false", Want: "holds: without the formula ANSWERED"},
		{Settings: unfair + "ltl=[]<>(wait||ask)", Want: `holds: "formulas":[{"name":"[]`},
		{Settings: unfair + "ltl=[]!wiat", Want: `error: ltl:1:4: the model has no event wiat; did you mean \"wait\"?`},
		{Settings: unfair + "ltl=ANSWERD", Want: `error: did you mean \"ANSWERED\"?`},
		{Settings: unfair + "ltl=[]((ask&&wait)->X(ask))", Want: "holds: is never true"},
		{Settings: unfair + "target.hide=answer fair.weak=answer", Want: "holds:"},
		{Settings: unfair + "target.hide=answer,wait", Want: `violated: "trace":["ask","tau"]`},
		{Settings: "target=m.lts:P search.reduction=true", Want: "holds: search.reduction has no effect"},
		{Settings: "target=m.lts:P search.max_states=1", Want: "incomplete: the limit of 1 state"},
		{Settings: "target=m.lts:HIDES ltl=[](ask->X(h))", Want: "holds:"},
		{Settings: "target=m.lts:TWICE ltl=[]<>h", Want: `violated: "kind":"ltl"`},
		{Settings: "target=m.lts:SPINS ltl=[]<>ask fair.choice=false", Want: `violated: "trace":["ask","tau"],"loop":1`},
		{Settings: "target=m.lts:HIDES ltl=<>h sc.events=ask", Want: "error: cannot name the hidden event h"},
		{Settings: "target=m.lts:STOPS ltl=<>ask", Want: `violated: "kind":"deadlock"`},
		{Settings: "target=m.lts:STOPS ltl=[]<>ask search.deadlock=false", Want: `violated: "trace":["ask","answer.0"],"ends":true`},
		{Settings: "target=plain.lts:P part1.target=plain.lts:Q ltl=[](a->X(b)) search.deadlock=false", Want: "holds:"},
		{Settings: "target=plain.lts:Q fair.weak=b", Want: "holds: fair.weak has no effect without a formula"},
		{Settings: "target=plain.lts:Q ltl=[]!b safetyListener1.assumption=no.fsp search.deadlock=false", Want: `incomplete: "verdict":"incomplete"}]`},
		{Settings: "target=loops.lts:A ltl=[]<>answer fair.choice=false", Want: `violated: "trace":["ask","tau"],"loop":1`},
		{Settings: "target=loops.lts:A ltl=[]<>answer", Want: "holds:"},
		{Settings: "target=loops.lts:B ltl=[]<>answer fair.choice=false fair.weak=answer", Want: `violated: "loop":2`},
		{Settings: "target=loops.lts:C ltl=[](ask->X(answer))", Want: "holds:"},
		{Settings: "target=loops.lts:D ltl=[]<>answer fair.choice=false", Want: `violated: "trace":["ask","tau"],"loop":1`},
		{Settings: "target=loops.lts:D ltl=[]<>answer", Want: "holds:"},
		{Settings: "target=loops.lts:E ltl=[]<>answer", Want: `violated: "kind":"ltl"`},
		{Settings: "target=loops.lts:F ltl=[]<>answer fair.choice=false", Want: `violated: "kind":"ltl"`},
		{Settings: "target=coin.lts:P ltl=[]<>a fair.weak=b safetyListener1.assumption=no.fsp", Want: "incomplete: no fair run exists under the assumption"},
		{Settings: "target=coin.lts:P ltl=[]<>b fair.strong=b safetyListener1.assumption=no.fsp", Want: "incomplete: no fair run exists"},
		{Settings: "target=coin.lts:P ltl=<>a fair.weak=b sc.events=a", Want: "incomplete: no fair run exists under the script"},
		{Settings: "target=coin.lts:P ltl=[]!a fair.weak=b safetyListener1.assumption=no.fsp", Want: `violated: "trace":["a"]`},
		{Settings: "target=coin.lts:P ltl=[]!b fair.weak=b safetyListener1.assumption=no.fsp", Want: "holds:"},
		{Settings: "target=coin.lts:Q ltl=[]<>a fair.weak=b safetyListener1.assumption=no.fsp", Want: "holds:"},
		{Settings: "target=coin.lts:Q ltl=<>c fair.weak=b fair.choice=false safetyListener1.assumption=no.fsp", Want: `violated: "loop":1`},
		{Settings: "target=empty.lts:S ltl=[]<>b", Want: "incomplete: no run satisfies constraint C"},
		{Settings: "target=empty.lts:T", Want: "error: ltl_property L cannot be a process: no run satisfies it"},
		{Settings: "target=coin.lts:P ltl=[](a->X(b))&&[](a->X(a))", Want: `violated: "trace":["a"]`},
		{Settings: "target=coin.lts:P ltl=[]<>a search.class=dfs", Want: "holds: search.class has no effect on"},
		{Settings: "target=c.lts", Want: `holds: "name":"A"`},
		{Settings: "target=l.lts:ALONE", Want: "incomplete: is part of no composite"},
		{Settings: "target=s.lts:P", Want: "holds: the target does not compose the formula L"},
		{Settings: "target=typo.lts", Want: `holds: A is left out, since no process has anwser; did you mean \"answer\"?`},
		{Settings: "target=l.lts:DEFAULT", Want: `violated: "kind":"property"`},
		{Settings: "target=l.lts:ALONE ltl=L", Want: `violated: "kind":"ltl"`},
		{Settings: "target=c.scxml ltl=s&&X(a&&t)", Want: "holds:"},
		{Settings: "target=c.scxml ltl=[]<>s", Want: `violated: "untaken":["b"]`},
		{Settings: "target=c.scxml ltl=[]<>s fair.choice=true", Want: "holds:"},
		{Settings: "target=c.scxml include1.file=f.lts", Want: "violated: OFF is violated"},
		{Settings: "target=c.scxml include1.file=f.lts fair.weak=b", Want: `holds: "name":"OFF"`},
		{Settings: "target=t.tck ltl=[]e", Want: "error: does not apply to a model with clocks"},
	})
}

// server may retry for ever.
func server() (c *sc.Chart, idle, busy *sc.State) {
	var n int
	c = sc.New("server")
	idle, busy = c.State("idle"), c.State("busy")
	idle.On("ask").Param(&n, 0, 1).Goto(busy)
	busy.On("retry")
	busy.On("answer").Goto(idle)
	return c.Proposition("working", busy.Active), idle, busy
}

func TestFormulasOfCharts(t *testing.T) {
	plain := func() *sc.Chart { c, _, _ := server(); return c }
	answers := func() *sc.Chart { return plain().Satisfy("answers", "[](ask -> <>answer)") }
	fair := func() *sc.Chart { return answers().Fair("answer") }
	// Each server gets its turn, so that the other cannot run alone.
	busy := func() *sc.Chart { return fair().Fair("ask") }
	never := func() bool { return false }
	models := map[string]func() sc.Model{
		"Plain":  func() sc.Model { return plain() },
		"Hidden": func() sc.Model { return sc.Hide(plain(), "answer") },
		"Deep":   func() sc.Model { return sc.Compose(sc.Hide(plain(), "answer")) },
		"Copies": func() sc.Model {
			return sc.Compose(sc.Prefix("a", sc.Hide(fair(), "answer")), sc.Prefix("b", sc.Hide(answers(), "answer")))
		},
		"Renamed": func() sc.Model { return sc.Rename(fair(), map[string]string{"answer": "retry", "retry": "answer"}) },
		"Merged":  func() sc.Model { return sc.Rename(answers(), map[string]string{"retry": "answer"}) },
		"Twins":   func() sc.Model { return sc.Par(sc.Gated(answers()), sc.Gated(loop("answer"))) },
		"Shadowed": func() sc.Model {
			return sc.Compose(sc.Hide(answers(), "answer", "ask", "retry"), sc.Prefix("x", sc.Rename(plain(), map[string]string{"ask": "go"})), loop("answer"))
		},
		"Pair":     func() sc.Model { return sc.Compose(sc.Prefix("a", busy()), sc.Prefix("b", busy())) },
		"Misspelt": func() sc.Model { return plain().Satisfy("f", "<>bsuy") },
		"Unfair":   func() sc.Model { return answers().Fair("anwser") },
		"Twice":    func() sc.Model { return answers().Eventually("answers", never) },
		"Nil":      func() sc.Model { return plain().LeadsTo("f", never, nil) },
		"Watcher":  func() sc.Model { return sc.Compose(plain()).Require(loop("retry").Fair("retry")) },
		"Leads":    func() sc.Model { c, idle, busy := server(); return c.LeadsTo("done", busy.Active, idle.Active) },
		"Vacuous":  func() sc.Model { return plain().LeadsTo("done", never, never) },
		"Comes": func() sc.Model {
			c, _, busy := server()
			return sc.Compose(c, loop("tick")).Eventually("starts", busy.Active)
		},
		"Recurs": func() sc.Model { c, idle, _ := server(); return c.AlwaysEventually("rests", idle.Active) },
		"Panics": func() sc.Model { return plain().Eventually("f", func() bool { panic("oops") }) },
		"Peeks": func() sc.Model {
			c, idle, _ := server()
			return sc.Compose(c, loop("tick").Eventually("f", idle.Active))
		},
		"Argument": func() sc.Model {
			c, n := sc.New("c"), 0
			idle, busy := c.State("idle"), c.State("busy")
			idle.On("ask").Param(&n, 0, 1, 2).Goto(busy)
			busy.On("retry")
			return sc.Compose(c).LeadsTo("f", func() bool { return busy.Active() && n == 2 }, idle.Active)
		},
		"Proposed": func() sc.Model {
			c, name := sc.New("c"), ""
			c.State("on").On("ask").Param(&name, "x")
			return c.Proposition("quiet", func() bool { return name == "" }).Satisfy("f", "[]quiet")
		},
		"Limited": func() sc.Model {
			c, n := sc.New("c"), 0
			c.State("on").On("ask").Param(&n, 1, 200)
			return c.Invariant("small", func() bool { return n < 100 })
		},
		"Copied": func() sc.Model {
			c, n, last := sc.New("c"), 0, 0
			c.Data(&last).State("on").On("ask").Param(&n, 1, 2).Do(func(*sc.Step) { last = n })
			return c.Eventually("f", func() bool { return last > 0 })
		},
		"Bounded": func() sc.Model {
			c, n := sc.New("c"), 0
			on := c.Data(&n).State("on")
			on.On("up").Do(func(*sc.Step) { n++ })
			on.On("idle")
			return sc.Compose(c).Constraint("small", func() bool { return n < 3 })
		},
		"Both": func() sc.Model {
			c, idle, _ := server()
			return c.AlwaysEventually("rests", idle.Active).Invariant("idle", func() bool { return true }).Satisfy("asked", "<>ask")
		},
		"Timed": func() sc.Model { c := loop("tick"); c.Clock("x"); return c.Satisfy("f", "<>tick") },
	}
	funcs := map[string]any{}
	for name, build := range models {
		funcs[name] = build
	}
	funcs["NewLatch"] = func() *latch { return new(latch) }
	jobtest.Check(t, check.Verb, jobtest.Files{"p.lts": "P = (ask[0..1] -> P)."}, funcs, []jobtest.Case{
		{Settings: "target=.:Plain ltl=idle&&!ask&&X(ask)", Want: "holds:"},
		{Settings: "target=.:Plain ltl=[]((working<->server.busy)&&(ask(1)->busy))", Want: "holds:"},
		{Settings: "target=.:Plain ltl=[]!ask[1]", Want: `violated: "trace":["ask(1)"]`},
		{Settings: "target=.:Plain ltl=[]!ask(2)", Want: "error: ltl:1:4:"},
		{Settings: "target=.:Hidden ltl=[]!answer", Want: `violated: "trace":["ask(0)","answer"]`},
		{Settings: "target=.:Deep ltl=[]!answer", Want: "error: no event, proposition or state answer"},
		{Settings: "target=.:Copies", Want: `violated: [{"name":"a.answers","verdict":"holds"},{"name":"b.answers","verdict":"violated"}]`},
		{Settings: "target=.:Renamed", Want: "holds: with weak fairness for retry"},
		{Settings: "target=.:Merged", Want: "error: answer cannot be told from retry"},
		{Settings: "target=.:Twins", Want: "error: which other charts take by themselves too"},
		{Settings: "target=.:Shadowed fair.weak=answer", Want: `violated: "kind":"ltl"`},
		{Settings: "target=.:Pair ltl=[]<>a.server.busy&&[]<>!b.working", Want: "holds:"},
		{Settings: "target=.:Pair ltl=<>busy", Want: "error: could be any of a.server.busy, b.server.busy"},
		{Settings: "target=.:Misspelt", Want: `error: formula f:1:3: the model has no event, proposition or state bsuy; did you mean \"busy\"?`},
		{Settings: "target=.:Unfair", Want: "error: formulas_test.go:"},
		{Settings: "target=.:Twice", Want: "error: duplicate formula"},
		{Settings: "target=.:Nil", Want: "error: has no function"},
		{Settings: "target=.:Watcher", Want: "error: a property only watches"},
		{Settings: "target=.:Leads", Want: "violated: done: the first condition holds, and the second never follows"},
		{Settings: "target=.:Leads part1.target=p.lts", Want: `violated: "untaken":["answer"]`},
		{Settings: "target=.:Leads ltl=done fair.weak=answer", Want: "holds:"},
		{Settings: "target=.:Vacuous", Want: `holds: the first condition of \"done\" is never true`},
		{Settings: "target=.:Comes", Want: `violated: "starved":["server"]`},
		{Settings: "target=.:Comes fair.weak=ask(0)", Want: "holds:"},
		{Settings: "target=.:Recurs", Want: "violated: never holds again"},
		{Settings: "target=.:Recurs fair.strong=answer", Want: "holds:"},
		{Settings: "target=.:NewLatch object.trusted=true ltl=[]<>reset", Want: `violated: "untaken":["reset"]`},
		{Settings: "target=.:Panics", Want: `violated: "kind":"panic","message":"oops"`},
		{Settings: "target=.:Peeks", Want: "error: charts share only events"},
		{Settings: "target=.:Argument", Want: `error: the first condition of \"f\" reads a Param's variable`},
		{Settings: "target=.:Proposed", Want: `error: proposition \"quiet\" reads a Param's variable`},
		{Settings: "target=.:Limited", Want: `error: invariant \"small\" reads a Param's variable`},
		{Settings: "target=.:Copied", Want: "holds:"},
		{Settings: "target=.:Bounded ltl=[]<>idle", Want: "holds: small"},
		{Settings: "target=.:Bounded ltl=<>[]!idle fair.weak=up", Want: "incomplete: no fair run exists within"},
		{Settings: "target=.:Bounded ltl=<>[]!idle fair.choice=true", Want: "incomplete: no fair run exists within"},
		{Settings: "target=.:Both", Want: `violated: "states":2,"transitions":4`},
		{Settings: "target=.:Both fair.weak=answer", Want: `holds: "states":2,"transitions":4`},
		{Settings: "target=.:Timed", Want: "error: a model with clocks cannot have the temporal formula f"},
		{Settings: "target=.:Timed search.formulas=false", Want: "holds: without the formula f"},
	})
}

type latch struct{ on bool }

func (l *latch) Set()   { l.on = true }
func (l *latch) Reset() { l.on = false }

func loop(event string) *sc.Chart {
	c := sc.New(event)
	c.State("on").On(event)
	return c
}
