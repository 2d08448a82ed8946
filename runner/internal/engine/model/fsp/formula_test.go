package fsp

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestFormulas(t *testing.T) {
	const p = "P = (a -> b -> P). "
	for text, want := range map[string]string{
		p + "fluent F = <a, b> menu M = {a}":                                      "",
		p + "assert A = [](a -> <>{b, c[1..2]})":                                  "A[a b c.1 c.2]",
		p + "||S = P. ltl_property L = []!a constraint C = []!b":                  "L[a] C[b]",
		p + "assert A = (B && F) assert B = []z fluent F = <a, b>":                "A[a b z]",
		p + "fluent F[i:1..3] = <on[i], off[i]> assert A = forall[i:1..2] []F[i]": "A[off.1 off.2 on.1 on.2]",
		p + "assert H(N=1) = x[N] assert A = (H(2) U H(3))":                       "A[x.2 x.3]",
		p + "assert A[i:1..2] = []x[i]":                                           "A[1][x.1] A[2][x.2]",
		p + "assert A = (a && B) assert B = (b && A)":                             "A[a b]",
		p + "assert A(N=0) = (a && A(N+1))":                                       "A[a]",
		p + "assert A = (a && Undefined && x[Nothing])":                           "A[a]",
		p + `||C = P\{a, z}. assert A = (a && b && z)`:                            "A[b z]",
		p + `||D = P\{a}. ||C = D. assert A = (a && b)`:                           "A[a b]",
		"P = (e__Go -> P). assert A = []e__Go":                                    "A[Go]",
	} {
		spec, err := Parse(0, File{"f", text})
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		target, err := spec.Compile(t.Context(), "", nil, 0)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		var got []string
		due, _ := target.Formulas(func(string) bool { return true })
		for _, f := range due {
			got = append(got, fmt.Sprintf("%s%v", f.Name, f.Events))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestForeignFormulas(t *testing.T) {
	const q = "Q = (other -> Q). "
	for text, want := range map[string]string{
		"assert A = []!typo":                                   "A /",
		"fluent F = <bad, reset> assert A = []!F":              "A /",
		"assert A = forall[i:0..2] []!x[i]":                    "A /",
		"assert A = []!bad assert B = (A && []<>other)":        "B /",
		q + "assert A = []!{bad, other}":                       "/ A",
		q + "assert A = []!{other, typo}":                      "A /",
		q + "R = (z -> R). assert A = []!{other, z}":           "/ A",
		q + `||C = (c:Q)\{c}. assert A = []!c.other`:           "/ A",
		q + "fluent F = <bad, x[0]> assert A = [](F -> other)": "/ A",
		"||C = (c:P || Undefined). assert A = []!c.bad":        "A /",
		"Q = (other -> Q)@{other}. assert A = []!typo":         "A /",

		q + "assert A = []!bad assert B = (A && other)":                        "A / B",
		q + "assert A = []!other assert B = (A && bad)":                        "/ B A",
		q + "assert A = []!bad assert B = (A && other) assert C = !A":          "C / B",
		q + "assert A = []!bad assert B = !A assert C = (B && other)":          "B / C",
		q + "assert H(N=7) = []!x[N] assert B = (H(1) && other)":               "H(1) / B",
		q + "assert H[i:0..1] = []!x[i] assert B = (H[1] && other)":            "H[1] / B",
		q + "assert A = (B && other) assert B = (A && bad)":                    "/ A B",
		"Q = (x[2] -> Q). assert A[i:1..3] = []!x[i] assert B = (bad && x[2])": "A[1] A[3] / A[2] B",
	} {
		spec, err := Parse(0, File{"f", "P = ({bad, x[0..1]} -> P). " + text})
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		target, err := spec.Compile(t.Context(), "P", nil, 0)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		due, foreign := target.Formulas(func(label string) bool { return slices.Contains(target.Mentioned(), label) })
		var got []string
		for _, f := range slices.Concat(due, []Formula{{Name: "/"}}, foreign) {
			got = append(got, f.Name)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
