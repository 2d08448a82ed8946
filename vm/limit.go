package vm

import (
	"context"
	"errors"

	"github.com/proviso-go/proviso/vm/internal/limit"
)

// A Limit is an error that makes the verdict incomplete. It is a string that says which limit
// was hit, in the words of the report. To say where, wrap it:
//
//	fmt.Errorf("%w in a sub-check", err)
type Limit = limit.Error

// Stopped returns the [Limit] that has ended ctx, such as a time limit or an interrupt, or nil.
func Stopped(ctx context.Context) error {
	if ctx.Err() == nil {
		return nil
	}
	return Limit(context.Cause(ctx).Error())
}

// LimitOf returns the whole text of an error that wraps a [Limit], and the cause of the end of
// ctx for one that wraps ctx.Err(). For any other error, and for nil, it returns "".
func LimitOf(ctx context.Context, err error) Limit {
	switch {
	case ctx.Err() != nil && errors.Is(err, ctx.Err()):
		return Limit(context.Cause(ctx).Error())
	case errors.As(err, new(Limit)):
		return Limit(err.Error())
	}
	return ""
}
