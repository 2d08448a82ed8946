package assumptions

import (
	"context"
	"errors"

	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/vm/lts"
)

// performable returns the minimal automaton of the legal words that a projected graph can
// perform, or nil if that would cost far more than the search did.
//
// The interface cannot tell them. Its state that allows everything is reached both by words
// that the model cannot perform, and by words after which it can no longer fail. One edge may
// even serve both kinds.
func performable(ctx context.Context, graph *lts.LTS) (*lts.LTS, error) {
	l, err := lts.DeterminiseQuickly(ctx, graph)
	if errors.Is(err, lts.ErrLimit) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return lts.Minimise(ctx, automata.WithoutErrors(l), 0)
}
