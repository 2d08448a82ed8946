package assumptions

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/assumptions/internal/rules"
	"github.com/proviso-go/proviso/vm/lts"
)

// Blame finds the flight rules of an interface, and returns a function that
// tells which of them an event breaks when a state refuses it. It gives several rules if the
// one that is broken depends on the way to the state. Where no simple rule is sure to be broken,
// it gives a sentence about just that state. With calls set, the arguments of labels are outcomes.
func Blame(ctx context.Context, a *lts.LTS, calls bool) (func(state, label int32) []string, error) {
	set, err := exactRules(ctx, a, nil, calls)
	if err != nil {
		return nil, err
	}
	blamed, err := set.Blame(ctx)
	places := nameStates(a)
	return func(state, label int32) (texts []string) {
		for _, r := range blamed[rules.Refusal{State: state, Label: label}] {
			texts = append(texts, r.String())
		}
		if texts == nil {
			return []string{"never " + a.Alphabet()[label] + " in " + places[state]}
		}
		return texts
	}, err
}

// nameStates calls each state after the shortest way to it or, if that is long, as FSP does.
func nameStates(a *lts.LTS) []string {
	const longest = 8
	names, ways := make([]string, a.States()), make([][]string, a.States())
	names[0] = "the initial state"
	for queue := []int32{0}; len(queue) > 0; queue = queue[1:] {
		way := ways[queue[0]]
		for _, e := range a.Edges(queue[0]) {
			if names[e.To] != "" {
				continue
			}
			names[e.To] = fmt.Sprintf("state S%d", e.To)
			ways[e.To] = way
			queue = append(queue, e.To)
			if len(way) < longest {
				ways[e.To] = append(slices.Clip(way), a.Alphabet()[e.Label])
				names[e.To] = "the state reached by " + strings.Join(ways[e.To], ", ")
			}
		}
	}
	return names
}
