package fsp

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/proviso-go/proviso/vm"
)

func TestLanguage(t *testing.T) {
	for text, want := range map[string]string{
		// Expressions.
		"P = (a[1+2*3-4][2-1-1][1|2^7&5][1<2==1][-8>>1][1<<33][!-1][- -2][0&&1/0] -> P).": `a.3.0.7.1.-4.2.1.2.0>0`,
		"const A = 'x.y const B = A==A P = ([A].b[B][A=='x['y]] -> P).":                   `x.y.b.1.1>0`,
		"P = (a[v:{[1],[2]}] -> b[v+1] -> STOP).":                                         `a.1>1 a.2>2; b.2>3; b.3>3; `,
		"P(L='go,N=2) = ([L][N] -> P).":                                                   `go.2>0`,
		"P = (a[N] -> P). const N = 2":                                                    `a.2>0`,
		"const N = 1\n||C = (P).\nrange R = 0..N\n||D = (P). P = (a[R] -> P).":            `a.0>0 a.1>0`,
		// Labels and local processes.
		"P = (a[i:1..2][j:i..2] -> P).":                                                                   `a.1.1>0 a.1.2>0 a.2.2>0`,
		"set S = {a,b} P = (S.{x} -> P | c[S] -> P | S\\{a} -> P).":                                       `a.x>0 b.x>0 b>0 c.a>0 c.b>0`,
		"P = Q['a], Q.a = (x -> Q['b]), Q['b] = (y -> P).":                                                `x>1; y>0`,
		"P = Q[0], Q[0] = (a -> Q[1]), Q[i:1..1] = if i then Q[0].":                                       `a>0`,
		"P = (a -> if 0 then P else if 1 then (b -> P) else ERROR).":                                      `a>1; b>0`,
		"P = (a[1].x -> a[2].x -> P)/{forall[i:1..2]{b[i]/a[i]}}.":                                        `b.1.x>1; b.2.x>0`,
		"P = (a[1] -> a[2] -> P)/{b[i:1..2].c/a[i]}.":                                                     `b.1.c>1; b.2.c>0`,
		"P = (e__Send['v__1_2e5] -> e__tau -> P).":                                                        `Send.1.5>1; tau>0`,
		"P = (a.[1] -> a['v__1] -> e__ -> P).":                                                            `a.1>1; a.v__1>2; e__>0`,
		"Q = END. P = (a -> Q;Q;P).":                                                                      `a>0`,
		"Q = (a -> END | b -> ERROR). P = (c -> ERROR | d -> Q;P). ||T = P.":                              `c>-1 d>1; a>0 b>-1`,
		"Q = (a -> END). ||C = (x:Q || y:Q). P = C;P. ||T = P.":                                           `x.a>1 y.a>2; y.a>0; x.a>0`,
		"Q(N=0) = (a[N] -> Q). ||P = (x[i:1..2]:Q(i)).":                                                   `x.1.a.1>0 x.2.a.2>0`,
		"Q = (a -> Q). ||P(N=2) = if N>0 then ([N]:Q || P(N-1)).":                                         `1.a>0 2.a>0`,
		"Q = (a -> Q). ||Q = (x:Q).":                                                                      `x.a>0`,
		"Q = (a -> Q). Unused = (b[1/0] -> Unused). ||P = (Q || () ).":                                    `a>0`,
		"minimal P = (a -> Q | b -> R), Q = (c -> ERROR | c -> H), R = (c -> H), H = (h -> ERROR) \\{h}.": `a>1 b>1; c>-1 c>2; τ>-1`,
	} {
		_, got, _ := strings.Cut(describe(generate(t, mustCompile(t, text, "").Model).LTS), "; ")
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestErrors(t *testing.T) {
	for text, want := range map[string]string{
		"":                                      "f:1:1: DEFAULT has no processes",
		"||C = if 0 then P.":                    "f:1:3: C has no processes",
		"proprety P = STOP.":                    `f:1:1: expected a declaration or a process, whose name starts with a capital, found "proprety"; did you mean "property"?`,
		"Buff = STOP.\n||C = (Buf).":            `f:2:8: process Buf is not defined; did you mean "Buff"?`,
		"const Max = 1 P = (a[Mx] -> P).":       `f:1:22: constant Mx is not defined; did you mean "Max"?`,
		"P = (a[id:0..1] -> b[di] -> P).":       `f:1:22: variable di is not defined; did you mean "id"?`,
		"range Ids = 0..1 P = (a[i:Id] -> P).":  `f:1:27: no range or set Id is defined before here; did you mean "Ids"?`,
		"set Acts = {a} P = STOP + Act.":        `f:1:27: set Act is not defined; did you mean "Acts"?`,
		"P = (a[R] -> P). range R = 0..1":       "f:1:8: R is no constant",
		"P = STOP. P = END.":                    "f:1:11: process P is defined twice",
		"P(N=1,N=2) = STOP.":                    "f:1:7: parameter N is defined twice",
		"P[i:0..1] = STOP.":                     "f:1:2: a process cannot have indices",
		"P(N=1) = (a -> P(2)).":                 `f:1:20: expected ";"`,
		"P(N=1) = STOP. ||C = P(1,2).":          "f:1:22: P(N) needs one argument for each parameter, but has 2",
		"P = (a['x+1] -> P).":                   "f:1:10: expected an integer, found the label x",
		"P = (a[@({x},1)] -> P).":               "f:1:10: this set has no member 1",
		"P = (a['{x,y}] -> P).":                 "f:1:8: a label constant must be one label",
		"P = P;END.":                            "f:1:5: P is defined in terms of itself",
		"||C = (D). ||D = (C).":                 "f:1:8: D is defined in terms of itself",
		"P(N=0) = P(N+1);END.":                  "f:1:10: processes name each other more than 1000 deep",
		"Q = END. P = Q;P.":                     "f:1:10: P is defined only by a circle of names",
		"constraint A = <>a P = STOP.":          "f:1:12: constraint A cannot be a process: it is not a safety formula",
		"assert A = []a ||C = (A).":             "f:1:23: assert A is not a process",
		`import A = "a.aut" ||C = (A).`:         "f:1:27: the target needs import A as a process",
		"animation A = \"a\nP = STOP.":          "f:1:15: this string is never closed",
		"assert A = [](a -> ) P = STOP.":        `f:1:20: expected a formula, found ")"`,
		"const N = " + strings.Repeat("!", 2e3): "nest more than 1000 deep",
	} {
		_, err := compile(text, "")
		if err == nil || !strings.Contains(err.Error(), want) || errors.As(err, new(vm.Limit)) {
			t.Errorf("%.60s: %v, want %s", text, err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	if testing.Short() {
		t.Skip("builds models up to the limits")
	}
	for text, want := range map[string]string{
		"P = Q[0], Q[i:0..100] = (a -> Q[i+1]).":                     "f:1:11: P has more than 50 states",
		"P = (a[0..2000000000] -> P).":                               "f:1:7: the ranges and sets here multiply out",
		"P = (a[0..1000][0..1000][0..1000] -> P).":                   "multiply out",
		"P = (a -> b -> P). minimal ||C = (x[1..9]:P).":              "f:1:30: C cannot be built",
		"P = STOP. ||C(N=40) = if N then (C(N-1) || C(N-1)) else P.": "more than 100000 processes",
		"P(L='a) = P('[L][L]);END.":                                  "a label or a name is longer than 65536 bytes",
		"deterministic P = ({a,b} -> P | a -> Q[0]), Q[i:0..9] = (when i<9 {a,b} -> Q[i+1] | when i==9 c -> P).": "P has more than 50 states",
	} {
		spec, err := Parse(0, File{"f", text})
		if err == nil {
			_, err = spec.Compile(context.Background(), "", nil, 50)
		}
		if !errors.As(err, new(vm.Limit)) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want the limit %s", text, err, want)
		}
	}
	if _, err := compile("property P = (a[1..5000] -> b -> P).", ""); err != vm.Limit("f:1:10: the model expands to more than 16777216 labels and transitions; a higher search.max_states allows more") {
		t.Errorf("25 million transitions: %v", err)
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	cancel(errors.New("interrupted"))
	spec, _ := Parse(0, File{"f", "P = STOP."})
	if _, err := spec.Compile(ctx, "", nil, 0); err != vm.Limit("interrupted") {
		t.Errorf("after an interrupt: %v", err)
	}
}

func TestTargets(t *testing.T) {
	spec, err := Parse(0, File{"one", "const N = 2 P(A=1,B='x) = (a[A][B] -> P)."}, File{"two", "Q = (q -> Q).\n||C = (P). ||D = (P(N,N))."})
	if err != nil {
		t.Fatal(err)
	}
	if got := spec.targets(); !slices.Equal(got, []string{"P", "Q", "C", "D"}) {
		t.Errorf("the targets are %q", got)
	}
	for command, want := range map[string]string{
		"":          "D [a.2.2] [two:2:14: no process was named, so the target is D, the last of 2 composites]",
		"DEFAULT":   "DEFAULT [a.1.x q] []",
		"C":         "C [a.1.x] []",
		"P(N+1,'y)": "P(3,y) [a.3.y] []",
		"P -4 z":    "P(-4,z) [a.-4.z] []",
		"P 1":       "one:1:13: P(A,B) needs one argument for each parameter, but has 1",
		"Q(1)":      "two:1:1: Q has no parameters",
		"P(1,2) 3":  "P(1,2) has its arguments already, so target.args must be empty",
		"P(1,":      "target:1:5: expected an expression, found the end of the file",
		"P 1 2)":    `target.args:1:2: unexpected ")"`,
		"Default":   `one has no process Default; did you mean "DEFAULT"?`,
		"System":    "one has no process System; the targets are P, Q, C, D, DEFAULT",
	} {
		words := strings.Split(command, " ")
		target, err := spec.Compile(context.Background(), words[0], words[1:], 0)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(target.Name, " ", generate(t, target.Model).LTS.Alphabet(), target.Notes)
		}
		if got != want {
			t.Errorf("%q:\n got %s\nwant %s", command, got, want)
		}
	}
}

func TestNotesAndProgress(t *testing.T) {
	target := mustCompile(t, `menu M = {a}
animation A = "a.xml" target C compose {B || D/{x/y}} actions {a/b} controls {forall[i:0..1]{c[i]/d}}
fluent F[i:0..1] = <{a,b}, c[i]> initially i==0
assert G(N=1) = forall[i:0..N] []<>(F[i] -> X !a U (rigid N <-> exists[j:0..1] c[j])) + {z}
assert H = G(2) || F[0]
U = (a -> Count[0]), Count[i:0..1] = (e__Up -> Count[i+1] | b -> Cuont[0]).
assert I = H
||C(N=1) = (U).
progress P[i:0..1] = {c[i]}
progress Q = if {a}\{a} then e__Up`, "")
	want := []string{
		"f:1:1: menu M is not checked", "f:2:1: animation A is not checked",
		`f:6:66: Cuont[0] is not defined, and is taken as ERROR; did you mean "Count"?`,
		"f:6:48: Count[2] is out of range, and is taken as ERROR",
	}
	if !slices.Equal(target.Notes, want) {
		t.Errorf("the notes are\n%s", strings.Join(target.Notes, "\n"))
	}
	progress := []Progress{{"P[0]", "f:9", nil, []string{"c.0"}}, {"P[1]", "f:9", nil, []string{"c.1"}}, {"Q", "f:10", []string{}, []string{"Up"}}}
	if !reflect.DeepEqual(target.Progress, progress) {
		t.Errorf("the progress properties are %#v", target.Progress)
	}
}

func TestViolations(t *testing.T) {
	for text, want := range map[string]string{
		"P = C[0],\nC[i:0..1] = (up -> tick ->\nC[i+1]).": "f:3: P in C[1] after up reaches ERROR by tick, as C[2] is out of range" +
			"; P >C[0]; P C[0]>C[0] after up; P C[0] after up>C[1]; P C[1]>C[1] after up; P C[1] after up>",
		"P = (a -> Q).":            "f:1: P in P reaches ERROR by a, as Q is not defined; P >P; P P>",
		"P = (a ->\nERROR) \\{a}.": "f:2: P in P reaches ERROR by a hidden step; P >P; P P>",
		"property S = (a -> T),\nT = (b -> S). Q = (x.a -> Q) + {x.b}. ||C = (x:S || Q).": "f:2: property x:S in T does not allow x.a" +
			"; x:S >S; Q >Q; x:S S>T; Q Q>Q; x:S T>; Q Q>Q",
		"Q = (a -> ERROR). P = (b -> Q2),\nQ2 = R;END. R = (c -> END | d ->\nERROR). ||C = (P).": "f:3: P in R reaches ERROR by d; P >P; P P>R; P R>",
	} {
		v := generate(t, mustCompile(t, text, "").Model).Result.Violations[0]
		got := v.Place + ": " + v.Message
		for _, record := range v.Trace {
			for _, e := range record.Effects {
				got += fmt.Sprintf("; %s %s>%s", e.Component, strings.Join(e.Left, ""), strings.Join(e.Entered, ""))
			}
		}
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestNetwork(t *testing.T) {
	model := mustCompile(t, "B(N=1) = (a -> B). ||Two = (B || B). ||C = (p[0..1]:B(3) || {x,y}::Two || B).", "").Model
	net, err := model()
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, c := range net.Components {
		names = append(names, c.Name())
	}
	want := "[p.0:B(3) p.1:B(3) {x,y}::B {x,y}::B#2 B] [[2 3] [0 1 2 3 4]]"
	if got := fmt.Sprint(names, net.Groups); got != want || !net.Trusted || net.Syncs != nil {
		t.Errorf("got %s, want %s, trusted and without vectors", got, want)
	}
	if other, err := model(); err != nil || other.Components[0] == net.Components[0] {
		t.Errorf("two instances share a component, %v", err)
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(`const N = 2 range R = 0..N set S = {a,b.c[R]}
P(K=1) = C[0], C[i:R] = (when i<K up[v:S] -> [v] -> C[i+1] | x[#S][@(S,1)] -> if i then END else STOP) +{z} /{y/x} \{z}.
Q = P(2);Q. property Safe = (y -> up -> Safe). progress G[i:R] = if {a[i]} then S\{a}
minimal ||M = (forall[i:0..1] p[i]:P || {u,v}::Safe)/{forall[i:R]{q/p[i]}} <<{q} @{q,u}.
deterministic ||D = if N>1 then (M || Q) else Q.`)
	f.Add(`menu M = {a} fluent F = <a,b> initially 1 assert A = [](F -> <>b) animation X = "x" actions {a/b} P = ERROR. ||C = (P||P)>>{a}.`)
	f.Add(`P = (a -> h -> END | a -> END | b -> X)\{h}. property ||C = (x:P). minimal S = P;P;END. compose ||D = (C || S).`)
	f.Fuzz(func(t *testing.T, text string) {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		spec, err := Parse(0, File{"f", text})
		var target *Target
		if err == nil {
			target, err = spec.Compile(ctx, "", nil, 200)
		}
		if err != nil {
			if ctx.Err() == nil && !place.MatchString(err.Error()) {
				t.Errorf("an error without a place: %v", err)
			}
			return
		}
		if _, err := vm.Search(ctx, target.Model, vm.Options{Workers: 1, Deadlock: true, AllErrors: true, MaxStates: 200}); err != nil && ctx.Err() == nil {
			t.Error(err)
		}
	})
}

// arbiter returns a server with n² transitions, its n clients, and a property.
func arbiter(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "C%[1]d = (think%[1]d -> (grant%[1]d -> enter%[1]d -> leave%[1]d -> release%[1]d -> C%[1]d | deny%[1]d -> C%[1]d)).\n", i)
	}
	each := func(format, separator string) string {
		items := make([]string, n)
		for i := range items {
			items[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(items, separator)
	}
	fmt.Fprintf(&b, "SERVER = (%s)", each("grant%[1]d -> Q%[1]d", " | "))
	for i := range n {
		fmt.Fprintf(&b, ",\nQ%[1]d = (release%[1]d -> SERVER | %s)", i, each("deny%d -> Q"+fmt.Sprint(i), " | "))
	}
	fmt.Fprintf(&b, ".\nproperty SAFE = (%s).\n", each("enter%[1]d -> leave%[1]d -> SAFE", " | "))
	return b.String() + "||SYS = (" + each("C%d", " || ") + " || SERVER || SAFE)."
}

func BenchmarkCompile(b *testing.B) {
	for _, n := range []int{200, 600} {
		text := arbiter(n)
		b.Run(fmt.Sprint("arbiter", n), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				mustCompile(b, text, "SYS")
			}
		})
	}
}
