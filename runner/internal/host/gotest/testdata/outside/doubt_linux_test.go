package outside

import (
	"syscall"
	"testing"
)

func TestIncompleteRawWait(t *testing.T) {
	syscall.Select(0, nil, nil, nil, &syscall.Timeval{Usec: 1000})
}
