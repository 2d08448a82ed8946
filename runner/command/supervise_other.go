//go:build !linux

package command

import (
	"context"
	"errors"
)

// Only Linux enforces a cap on the address space.

func isCapped() bool { return false }

func supervise(context.Context, []string) (status int, starved bool, err error) {
	return 0, false, errors.ErrUnsupported
}

func heedSupervisor(string, func()) bool { return false }
