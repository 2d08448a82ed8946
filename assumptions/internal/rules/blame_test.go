package rules

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/proviso-go/proviso/vm/lts"
)

// However a refusal is reached, that word breaks one of the rules that are blamed.
func TestBlamedRulesAreBroken(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var blamed int
	for range 150 {
		states, b := 1+random.Int32N(4), lts.NewBuilder([]string{"a", "b", "c"})
		for range states {
			b.Add(lts.Edge{Label: 0, To: random.Int32N(states+1) - 1}, lts.Edge{Label: 1, To: random.Int32N(states+1) - 1}, lts.Edge{Label: 2, To: random.Int32N(states)})
		}
		l, err := lts.Minimise(t.Context(), b.LTS(), 0)
		if err != nil {
			t.Fatal(err)
		}
		set, err := Derive(t.Context(), l, nil, true)
		if err != nil {
			t.Fatal(err)
		}
		blame, err := set.Blame(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		var visit func(state int32, word []int32)
		visit = func(state int32, word []int32) {
			for _, e := range l.Edges(state) {
				word := append(word, e.Label)
				rules := blame[Refusal{state, e.Label}]
				switch {
				case e.To != lts.Error && len(word) < 7:
					visit(e.To, word)
				case e.To != lts.Error, rules == nil && !set.Complete:
				case !slices.ContainsFunc(rules, func(r *Rule) bool { return r.refuses(word) }):
					t.Fatalf("%v breaks none of %v", word, rules)
				default:
					blamed++
				}
			}
		}
		visit(0, nil)
	}
	if blamed == 0 {
		t.Error("no rule was ever blamed")
	}
}
