package fsp

import (
	"fmt"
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
		for _, f := range target.Formulas {
			got = append(got, fmt.Sprintf("%s%v", f.Name, f.Events))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
