package assumptions_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/assumptions"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/ltl"
	"github.com/proviso-go/proviso/vm/lts"
)

// drawn makes a graph of edges such as "0 open 1".
func drawn(edges string) *lts.LTS {
	var labels []string
	all := make([][]lts.Edge, 1)
	for text := range strings.SplitSeq(edges, ",") {
		var from, to int32
		var label string
		if _, err := fmt.Sscan(text, &from, &label, &to); err != nil {
			panic(err)
		}
		if !slices.Contains(labels, label) {
			labels = append(labels, label)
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

func liveness(t *testing.T, l *lts.LTS, alphabet []string, p *ltl.Property) *assumptions.Liveness {
	t.Helper()
	problem := assumptions.Problem{Model: l.Model("m"), Alphabet: alphabet, Search: vm.Options{Workers: 1}}
	safe, err := assumptions.Learn(t.Context(), problem)
	if err != nil {
		t.Fatal(err)
	}
	live, err := assumptions.LearnLiveness(t.Context(), problem, safe.Automaton, p)
	if err != nil {
		t.Fatal(err)
	}
	return live
}

func leadsTo(a, b string) *ltl.Formula {
	return ltl.Always(ltl.Implies(ltl.Event(a), ltl.Eventually(ltl.Event(b))))
}

func TestLiveRules(t *testing.T) {
	const file = "0 open 1, 1 write 1, 1 close 2, 2 flush 0, 0 write -1"
	recurs := ltl.Always(ltl.Eventually(ltl.Event("flush")))
	for _, c := range []struct {
		edges, alphabet string
		property        ltl.Property
		want            string
	}{
		{file, "open write close", ltl.Property{Formula: leadsTo("open", "flush")}, "each open is eventually followed by close"},
		{file, "open write close", ltl.Property{Formula: leadsTo("write", "flush")}, "each write is eventually followed by close"},
		{file, "open write close", ltl.Property{Formula: leadsTo("close", "flush")}, ""},
		{file, "open write close", ltl.Property{Formula: recurs}, "open happens again and again"},
		{file, "open write close", ltl.Property{Formula: ltl.Eventually(ltl.Event("flush"))}, "close eventually happens"},
		{file + ", 1 abort 2", "open write close abort", ltl.Property{Formula: leadsTo("open", "flush")}, "each open is eventually followed by close or abort"},
		{"0 flush 0, 0 reset 0", "reset", ltl.Property{Formula: recurs}, "reset happens only finitely often"},
		// The environment's events are not made fair by a key, or by random choice.
		{file, "open write close", ltl.Property{Formula: leadsTo("open", "flush"), Fairness: ltl.Fairness{Strong: []string{"close"}, Choice: true}}, "each open is eventually followed by close"},
		{"0 open 1, 1 retry 1, 1 flush 0", "open", ltl.Property{Formula: leadsTo("open", "flush"), Fairness: ltl.Fairness{Choice: true}}, ""},
		// A rule would suffice only if no run could obey it after the trouble has begun.
		{"0 open 1, 1 retry 1, 1 flush 0", "open", ltl.Property{Formula: ltl.Always(ltl.Not(ltl.Event("retry")))}, "none"},
		{file + ", 1 jam 3", "open write close", ltl.Property{Formula: leadsTo("open", "flush")}, "none"},
	} {
		live := liveness(t, drawn(c.edges), strings.Fields(c.alphabet), &c.property)
		var got []string
		for _, rule := range live.Rules {
			got = append(got, rule.Text)
		}
		if live.Unexcluded != nil {
			got = append(got, "none")
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s of %s needs %q, want %q", c.property.Formula, c.edges, got, c.want)
		}
	}
}

// TestLiveRulesSuffice composes random models with random environments. Wherever the whole obeys the
// rules, it must satisfy the formula.
func TestLiveRulesSuffice(t *testing.T) {
	seeds, ruled := uint64(1000), 0
	if testing.Short() {
		seeds = 60
	}
	for seed := range seeds {
		r := rand.New(rand.NewPCG(seed, 5))
		random := func(labels ...string) *lts.LTS {
			var edges []string
			for _, label := range slices.Concat(labels, labels[:2], labels) {
				edges = append(edges, fmt.Sprint(r.IntN(4), " ", label, " ", r.IntN(4)))
			}
			return drawn(strings.Join(edges, ","))
		}
		model, f := random("a", "b", "c", "done"), leadsTo("a", "done")
		live := liveness(t, model, []string{"a", "b", "c"}, &ltl.Property{Formula: f})
		if live.Unexcluded != nil {
			continue
		}
		var rules []*ltl.Formula
		for _, rule := range live.Rules {
			rules, ruled = append(rules, rule.Formula), ruled+1
		}
		// An environment that spins for ever takes the model's turn away, which no rule is about.
		rules = append(rules, ltl.Always(ltl.Eventually(ltl.Not(ltl.Event("own")))))
		for range 10 {
			environment := random("a", "b", "c", "own")
			result, err := vm.Search(t.Context(), func() (*vm.Network, error) {
				m, err := lts.NewComponent("m", model)
				if err != nil {
					return nil, err
				}
				e, err := lts.NewComponent("e", environment)
				return &vm.Network{Components: []vm.Component{m, e}, Trusted: true}, err
			}, vm.Options{Workers: 1, Temporal: &ltl.Property{Formula: ltl.Implies(ltl.And(rules...), f)}})
			if err != nil || result.Violations != nil {
				t.Fatalf("seed %d: under %v the search gives %+v, %v", seed, rules, result, err)
			}
		}
	}
	if ruled < int(seeds/10) {
		t.Errorf("only %d rules were found", ruled)
	}
}
