package proof

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/ltl"
	"github.com/proviso-go/proviso/vm/lts"
)

// drawn makes a graph of an alphabet and edges such as "0 a 1". The label "-" is hidden.
func drawn(alphabet string, edges ...string) *lts.LTS {
	labels, all := strings.Fields(alphabet), make([][]lts.Edge, 1)
	for _, text := range edges {
		var from, to int32
		var label string
		if _, err := fmt.Sscan(text, &from, &label, &to); err != nil {
			panic(err)
		}
		for len(all) <= int(max(from, to)) {
			all = append(all, nil)
		}
		all[from] = append(all[from], lts.Edge{Label: int32(slices.Index(labels, label)), To: to})
	}
	b := lts.NewBuilder(labels)
	for _, edges := range all {
		b.Add(edges...)
	}
	return b.LTS()
}

func promising(l *lts.LTS, components string, assumes ...int) Premise {
	return Premise{Components: strings.Fields(components), Assumes: assumes, Guarantee: func() (*lts.LTS, error) { return l, nil }}
}

func TestClaimsThatAreWrong(t *testing.T) {
	client := drawn("go ask reply", "0 go 1", "1 ask 2", "2 reply 0")
	server := drawn("ask work reply", "0 ask 1", "1 work 2", "2 reply 0")
	spins := drawn("ask work reply", "0 ask 1", "1 work 1", "1 reply 0")
	stops := drawn("ask work reply", "0 ask 1", "1 work 2", "1 reply 0")
	answers, goes := drawn("ask reply", "0 ask 1", "1 reply 0"), drawn("go", "0 go 0")
	right := []Premise{promising(answers, "server"), promising(goes, "client", 0)}
	recurs := func(label string) *ltl.Formula { return ltl.Always(ltl.Eventually(ltl.Event(label))) }
	for _, c := range []struct {
		name     string
		server   *lts.LTS
		premises []Premise
		formula  *ltl.Formula
		want     string
	}{
		{"right", server, right, recurs("go"), ""},
		{"divergence is lost", spins, right, recurs("go"), "premise 1 is not the minimal"},
		{"deadlock is lost", stops, right, recurs("go"), "premise 1 is not the minimal"},
		{"a trace is lost", server, []Premise{promising(drawn("ask reply", "0 ask 1"), "server"), right[1]}, recurs("go"), "premise 1 is not the minimal"},
		{"a hidden step is made up", server, []Premise{right[0], promising(drawn("go", "0 go 1", "1 - 0"), "client", 0)}, recurs("go"), "premise 2 is not the minimal"},
		{"a guarantee fails", server, []Premise{right[0], promising(drawn("go", "0 go -1"), "client", 0)}, recurs("go"), "premise 2 is not the minimal"},
		{"a shared label is hidden", server, []Premise{promising(drawn("ask", "0 ask 0"), "server"), right[1]}, recurs("go"), "hides reply"},
		{"the formula's label is hidden", server, right, ltl.Always(ltl.Not(ltl.Event("work"))), "hides work"},
		{"a label is made up", server, []Premise{promising(drawn("ask reply go", "0 ask 1", "1 reply 0"), "server"), right[1]}, recurs("go"), "has go, which its operands lack"},
		{"a component is left out", stops, []Premise{promising(client, "client")}, recurs("go"), "does not cover"},
		{"a premise is left out", stops, []Premise{promising(stops, "server"), promising(client, "client")}, recurs("go"), "does not cover"},
		{"a component is used twice", server, []Premise{right[0], promising(goes, "client server", 0)}, recurs("go"), "already used"},
		{"a premise assumes itself", server, []Premise{promising(goes, "client server", 0)}, recurs("go"), "unknown"},
		{"a guarantee is missing", server, []Premise{{Components: []string{"client", "server"}}}, recurs("go"), "no guarantee"},
		{"there is no premise", server, nil, recurs("go"), "does not cover"},
		{"the formula is false", server, right, ltl.Not(recurs("go")), "does not satisfy"},
		{"only the guarantee has no hidden step", server, right, ltl.Always(ltl.Event("go")), "does not satisfy"},
		{"the formula has X", server, right, ltl.Next(ltl.Event("go")), "does not satisfy"},
	} {
		for _, choice := range []bool{false, true} {
			claim, p := Claim{Premises: c.premises}, &ltl.Property{Formula: c.formula, Fairness: ltl.Fairness{Choice: choice}}
			_, _, err := claim.Check(t.Context(), []Component{{"client", client}, {"server", c.server}}, p, nil, vm.Options{})
			if c.want == "" && err != nil || c.want != "" && (!errors.As(err, new(Flaw)) || !strings.Contains(err.Error(), c.want)) {
				t.Errorf("%s, with fair choice %t: got %v, want %q", c.name, choice, err, c.want)
			}
		}
	}
}

// The server may spin where it cannot reply. Its minimal graph does not tell that from where it can.
func TestClaimMustShowWhatFairnessNeeds(t *testing.T) {
	server := drawn("flip reply", "0 flip 1", "1 flip 0", "1 reply 1")
	claim := Claim{Premises: []Premise{promising(drawn("reply", "0 - 0", "0 reply 0"), "server")}}
	p := &ltl.Property{Formula: ltl.Eventually(ltl.Event("reply")), Fairness: ltl.Fairness{Weak: []string{"reply"}}}
	_, _, err := claim.Check(t.Context(), []Component{{"server", server}}, p, []string{"flip", "reply"}, vm.Options{})
	if !errors.As(err, new(Flaw)) || !strings.Contains(err.Error(), "hides flip") {
		t.Errorf("got %v", err)
	}
}

func TestClassesAgreeWithReduce(t *testing.T) {
	for seed := range uint64(3000) {
		r := rand.New(rand.NewPCG(seed, 3))
		n, b := 1+r.Int32N(10), lts.NewBuilder([]string{"a", "b"})
		g := make(edgeLists, n)
		for s := range g {
			for range r.IntN(4) {
				g[s] = append(g[s], lts.Edge{Label: max(lts.Tau, r.Int32N(4)-2), To: r.Int32N(n)})
			}
			b.Add(g[s]...)
		}
		_, want, err := lts.Reduce(t.Context(), b.LTS(), lts.DivBranching, 0)
		got, other := g.classes(t.Context())
		if err != nil || other != nil {
			t.Fatal(err, other)
		}
		for s := range n {
			for u := range s {
				if want[s] >= 0 && want[u] >= 0 && (want[s] == want[u]) != (got[s] == got[u]) {
					t.Fatalf("seed %d: the classes are %v, want %v", seed, got, want)
				}
			}
		}
	}
}
