package lts

import (
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/internal/limit"
)

// ErrLimit is the [vm.Limit] of an operation that needs more states, or more work, than its
// caller has allowed. A limit of 0 is none. Test for it with [errors.Is] to try another way: the
// end of the time or the memory never matches it.
var ErrLimit error = vm.Limit("the limit on the size of a graph was reached")

// Exceeded returns an [ErrLimit] that reads "the limit of n states was reached".
func Exceeded(n int) error { return exceeded(n) }

type exceeded int

func (n exceeded) Error() string { return limit.States(int(n)).Error() }

func (exceeded) Unwrap() error { return ErrLimit }
