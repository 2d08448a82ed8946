package rules

import (
	"context"

	"github.com/proviso-go/proviso/vm/lts"
)

// A Refusal is an edge to Error.
type Refusal struct{ State, Label int32 }

// Blame returns the rules that explain each refusal: one that is broken however the
// state was reached, or else several of which one is. If some way to a refusal may
// break no rule, it has none.
func (s *Set) Blame(ctx context.Context) (map[Refusal][]*Rule, error) {
	certain, possible := map[Refusal][]*Rule{}, map[Refusal][]*Rule{}
	for _, r := range s.Rules {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for at, always := range s.breaks(r) {
			possible[at] = append(possible[at], r)
			if always && certain[at] == nil {
				certain[at] = []*Rule{r}
			}
		}
	}
	for at, list := range possible {
		if s.Complete && certain[at] == nil {
			certain[at] = list
		}
	}
	return certain, nil
}

// breaks returns the refusals that may break a rule, and for each whether it always does.
func (s *Set) breaks(r *Rule) map[Refusal]bool {
	l := s.whole
	type pair struct {
		state int32
		rule  int
	}
	broken, kept := map[Refusal]bool{}, map[Refusal]bool{}
	queue, seen := []pair{{}}, map[pair]bool{{}: true}
	// A rule that counts may have no end of states.
	for most := 1<<12 + 16*l.States(); len(queue) > 0 && len(seen) < most; queue = queue[1:] {
		for _, e := range l.Edges(queue[0].state) {
			next, allowed := r.step(queue[0].rule, e.Label)
			switch at, to := (Refusal{queue[0].state, e.Label}), (pair{e.To, next}); {
			case e.To == lts.Error:
				kept[at] = kept[at] || allowed
				if !allowed {
					broken[at] = true
				}
			case !seen[to]:
				seen[to] = true
				queue = append(queue, to)
			}
		}
	}
	for at := range broken {
		broken[at] = !kept[at]
	}
	if len(queue) > 0 {
		for state := range int32(l.States()) {
			for _, e := range l.Edges(state) {
				if e.To == lts.Error && r.guards(e.Label) {
					broken[Refusal{state, e.Label}] = false
				}
			}
		}
	}
	return broken
}
