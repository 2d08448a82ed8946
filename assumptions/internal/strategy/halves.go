package strategy

import (
	"context"
	"fmt"

	"github.com/proviso-go/proviso/assumptions/proof"
	"github.com/proviso-go/proviso/vm/lts"
)

// halves are the two sides of a goal, of which the first is nearer to the property.
type halves struct {
	Goal
	sides  [2][]proof.Component
	shared []string // between the sides, where the property counts as part of the first
}

// inHalves answers a goal with a rule for two sides. It begins with the components nearest to
// the property, and takes twice as many while a counterexample has labels that the rest could block.
func inHalves(ctx context.Context, g Goal, rule func(context.Context, halves) (Answer, error)) (Answer, error) {
	order := g.ordered()
	for n := 2; ; n *= 2 {
		if 2*n > len(order) {
			n = len(order)
		}
		h := halves{Goal: g, sides: [2][]proof.Component{order[:(n+1)/2], order[(n+1)/2 : n]}}
		h.shared = setOf(labelsOf(graphsOf(h.sides[1]))).project(labelsOf(h.withProperty(0)))
		answer, err := rule(ctx, h)
		if err != nil || answer.Proof != nil || len(setOf(labelsOf(graphsOf(order[n:]))).project(answer.Trace)) == 0 {
			return answer, err
		}
	}
}

func (h halves) withProperty(side int) []*lts.LTS {
	return append(graphsOf(h.sides[side]), h.Property.Graph)
}

// name names a side in the text of a round.
func (h halves) name(side int) string {
	switch own := h.sides[side]; len(own) {
	case 0:
		return h.Property.Name
	case 1:
		return own[0].Name
	default:
		return fmt.Sprintf("%s and %d more", own[0].Name, len(own)-1)
	}
}
