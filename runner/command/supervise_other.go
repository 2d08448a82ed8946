//go:build !linux

package command

import (
	"context"
	"errors"
)

// Only Linux enforces a cap on the address space.

func isCapped() bool { return false }

func supervise(context.Context, []string) (status int, outOfMemory bool, err error) {
	return 0, false, errors.ErrUnsupported
}

func joinSupervisor(string, func()) bool { return false }
