//go:build proviso

package schedules

import (
	"context"
	"testing"
)

// A leak on cancellation: the caller has gone, and the worker waits for ever to hand over its result.

func ask(ctx context.Context, answer chan int) (int, error) {
	go func() { answer <- 42 }()
	select {
	case n := <-answer:
		return n, nil
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

func TestCancel(t *testing.T) { askAndCancel(t, make(chan int)) }

// With room for the result, the worker needs no receiver.
func TestCancelMended(t *testing.T) { askAndCancel(t, make(chan int, 1)) }

func askAndCancel(t *testing.T, answer chan int) {
	ctx, cancel := context.WithCancel(context.Background())
	go cancel()
	if n, err := ask(ctx, answer); err == nil && n != 42 {
		t.Errorf("the answer is %d", n)
	}
}
