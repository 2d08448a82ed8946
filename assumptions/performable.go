package assumptions

import (
	"context"
	"errors"
	"slices"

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
	b := lts.NewBuilder(l.Alphabet())
	for state := range int32(l.States()) {
		b.Add(slices.DeleteFunc(slices.Clone(l.Edges(state)), func(e lts.Edge) bool { return e.To == lts.Error })...)
	}
	return lts.Minimise(ctx, b.LTS(), 0)
}
