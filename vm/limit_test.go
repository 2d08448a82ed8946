package vm_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

func TestLimitOf(t *testing.T) {
	ctx, stop := context.WithCancelCause(t.Context())
	if err := vm.Stopped(ctx); err != nil || vm.LimitOf(ctx, nil) != "" {
		t.Errorf("before the end: %v", err)
	}
	stop(errors.New("interrupted"))
	for _, test := range []struct {
		err   error
		want  vm.Limit
		bound bool // the caller may try another way
	}{
		{nil, "", false},
		{errors.New("bad input"), "", false},
		{ctx.Err(), "interrupted", false},
		{vm.Stopped(ctx), "interrupted", false},
		{vm.Unfinished{Limit: "a step hangs"}, "a step hangs", false},
		{fmt.Errorf("%w in a sub-check", lts.Exceeded(7)), "the limit of 7 states was reached in a sub-check", true},
	} {
		got, bound := vm.LimitOf(ctx, test.err), errors.Is(test.err, lts.ErrLimit)
		if got != test.want || bound != test.bound {
			t.Errorf("%v: got %q and %v, want %q and %v", test.err, got, bound, test.want, test.bound)
		}
	}
}
