package proof

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

// A premise depends on its watched components only through the sets of operands that watch each.
func TestRepresentativesKeepWitnesses(t *testing.T) {
	witnesses := func(p Premise, watched []map[string]bool) map[string]bool {
		byName := map[string]string{}
		for _, name := range p.Watches {
			byName[name] += name + " "
		}
		for j, below := range p.Assumes {
			for name := range watched[below] {
				byName[name] += fmt.Sprint(j, " ")
			}
		}
		return setOf(slices.Collect(maps.Values(byName)))
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		premises := make([]Premise, 7)
		var all []map[string]bool
		for i := range premises {
			p := &premises[i]
			for range random.IntN(3) {
				p.Watches = append(p.Watches, fmt.Sprint("c", random.IntN(15)))
			}
			all = append(all, setOf(p.Watches))
			for range random.IntN(min(i, 2) + 1) {
				below := random.IntN(i)
				p.Assumes = append(p.Assumes, below)
				maps.Copy(all[i], all[below])
			}
		}
		few := representatives(premises)
		c := &Checker{Proof: &Proof{Premises: premises}, all: map[int]map[string]bool{}}
		for i, p := range premises {
			if got, want := witnesses(p, few), witnesses(p, all); !maps.Equal(got, want) {
				t.Fatalf("premise %d of %+v has the witnesses %v, want %v", i, premises, got, want)
			}
			for n := range 15 {
				if name := fmt.Sprint("c", n); c.Watches(i, name) != all[i][name] {
					t.Fatalf("premise %d of %+v is wrong about %s", i, premises, name)
				}
			}
		}
	}
}

func TestDeepProofKeepsFewNames(t *testing.T) {
	premises := []Premise{{Watches: []string{"first"}}}
	for i := range 100 {
		premises = append(premises, Premise{Watches: []string{fmt.Sprint(i)}, Assumes: []int{i}})
	}
	if got := len(representatives(premises)[100]); got != 1 {
		t.Errorf("the root keeps %d names, want 1", got)
	}
}
