package fsp

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/engine/model"
	"github.com/proviso-go/proviso/vm/ltl"
)

// only is the vocabulary of some events.
func only(events ...string) model.Vocabulary {
	return func(name string) (*ltl.Atom, error) {
		if !slices.Contains(events, name) {
			return nil, fmt.Errorf("no %s", name)
		}
		return ltl.Event(name).Atom, nil
	}
}

func TestDeclaredFormulas(t *testing.T) {
	const q = "Q = (other -> Q). "
	for text, want := range map[string]string{
		"fluent F = <a, b> menu M = {a}":                                   "",
		"assert A = [](a -> <>{b, x[0..1]})":                               "A: [](a -> <>{b, x.0, x.1})",
		"assert A = (a || b -> a && X b)":                                  "A: (a || (b -> (a && X b)))",
		"assert A = (B && F) assert B = []b fluent F = <a, b>":             "A: ([]b && F)",
		"fluent F[i:0..1] = <x[i], a> assert A = forall[i:0..1] []F[i]":    "A: ([]F[0] && []F[1])",
		"assert H(N=7) = x[N] assert A = (H(0) U H(1))":                    "A: (x.0 U x.1)",
		"assert A[i:0..1] = []x[i]":                                        "A[0]: []x.0; A[1]: []x.1",
		"assert A = []e__Go":                                               "A: []Go",
		"ltl_property L = []!a constraint C = []!b":                        "L is not composed",
		"assert A = (a && B) assert B = (b && A)":                          "f:2:8: A is defined in terms of itself",
		"assert A(N=0) = (a && A(N+1))":                                    "f:2:8: formulas name each other more than 1000 deep",
		"fluent Held = <a, b> assert A = []Hled":                           `f:2:35: no fluent or assertion Hled is defined; did you mean "Held"?`,
		"fluent F[i:0..1] = <x[i], a> assert A = F[2]":                     "f:2:41: F[2] is not defined; see the indices of F at f:2",
		"fluent F = <a, b> fluent F = <b, a> assert A = F":                 "f:2:26: F is defined twice",
		"assert H(N=0) = x[N] assert A = H(0, 1)":                          "f:2:33: H(N) needs one argument for each parameter, but has 2",
		"assert A = []!typo":                                               "A is foreign",
		"assert A = []!{a, typo}":                                          "A: []!{a, typo}",
		"assert A = [](a -> <>typo)":                                       "A is foreign",
		"ltl_property L = []!a ||C = (P || L).":                            "L is foreign",
		q + "assert A = []!{a, other}":                                     "A is foreign",
		q + "assert A = []!{a, other, typo}":                               "A: []!{a, other, typo}",
		q + `||C = (c:Q)\{c}. assert A = [](a -> c.other)`:                 "A is foreign",
		q + "fluent F = <a, other> assert A = []F":                         "A is foreign",
		q + "assert A = []!a assert B = (A && other) assert C = (b || !A)": "B is foreign; C: (b || ![]!a)",
	} {
		target := mustCompile(t, "P = ({a, b, x[0..1], e__Go} -> P).\n"+text, "P")
		var got []string
		for _, f := range target.Logic.Declared(t.Context(), only("a", "b", "x.0", "x.1", "Go")) {
			switch {
			case f.Err != nil:
				got = append(got, f.Err.Error())
			case f.Foreign:
				got = append(got, f.Name+" is foreign")
			case f.Uncomposed:
				got = append(got, f.Name+" is not composed")
			default:
				got = append(got, f.Name+": "+f.Formula.String())
			}
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestReadFormula(t *testing.T) {
	logic, err := Logic(File{"f", "const N = 1 fluent F = <a, b> assert LAX = []z"})
	if err != nil {
		t.Fatal(err)
	}
	words := only("a", "b", "x.0", "x.1", "Door.Open", "go home", `say("a)",1.5)`, "set", "X")
	for text, want := range map[string]string{
		"[]<>a && []<>F":                  "([]<>a && []<>F)",
		"forall[i:0..N] <>x[i]":           "(<>x.0 && <>x.1)",
		`Door.Open U "go home"`:           "(Door.Open U go home)",
		`X "X" -> <>say("a)",1.5)`:        `(X X -> <>say("a)",1.5))`,
		"set U (a)":                       "(set U a)",
		"fluent G = <b, a>; [](F <-> !G)": "[](F <-> !G)",
		"LAX":                             "[]z",
		"G":                               "ltl:1:1: no G",
		"[]z":                             "ltl:1:3: no z",
		"a -> b -> a":                     "ltl:1:8: U, W, -> and <-> do not chain; add parentheses",
		"a b":                             `ltl:1:3: unexpected "b"`,
		"x(1":                             "ltl:1:2: this parenthesis is never closed",
		"[](a -> )":                       `ltl:1:9: expected a formula, found ")"`,
	} {
		f, err := logic.Read(t.Context(), "ltl", text, words)
		got := fmt.Sprint(err)
		if err == nil {
			got = f.Formula.String()
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
