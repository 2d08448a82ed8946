package ltl

import (
	"context"
	"errors"
)

// ErrNotSafety says that only an endless run shows some violation of a formula.
var ErrNotSafety = errors.New("it is not a safety formula")

// Bad stands for the state after a bad prefix.
const Bad = -1

// BadPrefixes returns the deterministic automaton of a safety formula over events and fluents, in
// which each position has a label of the alphabet. Its start is state 0, and next[state][i] is
// the state after alphabet[i], or [Bad]. Any other formula gives [ErrNotSafety].
func BadPrefixes(ctx context.Context, f *Formula, alphabet []string) (next [][]int, err error) {
	return nil, errors.ErrUnsupported
}
