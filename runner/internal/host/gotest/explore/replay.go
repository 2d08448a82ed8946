package explore

import (
	"context"
	"slices"
	"time"

	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/protocol"
)

// shortening bounds the time that is spent on making a counterexample shorter.
const shortening = 3 * time.Second

// Replay runs one schedule in a fresh process, and returns its finding with the story, or nil.
func (t *Test) Replay(ctx context.Context, schedule []protocol.Deviation) (*Counterexample, error) {
	return t.replay(ctx, protocol.Request{Schedule: schedule, Narrate: true})
}

func (t *Test) replay(ctx context.Context, req protocol.Request) (*Counterexample, error) {
	p, err := t.start()
	if err != nil {
		return nil, err
	}
	req.Strategy, req.Runs = protocol.Replay, 1
	reply, err := p.ask(ctx, req)
	p.end()
	if err != nil || reply.Finding == nil {
		return nil, err
	}
	return &Counterexample{Finding: *reply.Finding, Output: p.output.String(), Input: p.input}, nil
}

// shorten returns a counterexample of the same kind and place, with as few deviations as it can find.
func (s *search) shorten(ctx context.Context, c *Counterexample) *Counterexample {
	isSame := func(other *Counterexample) bool {
		return other != nil && other.Kind == c.Kind && other.Place == c.Place
	}
	limited, cancel := context.WithTimeout(ctx, shortening)
	defer cancel()
	schedule := minimise(limited, c.Schedule, func(fewer []protocol.Deviation) ([]protocol.Deviation, bool) {
		other, _ := s.replay(limited, protocol.Request{Schedule: fewer}) // an error is no finding
		if !isSame(other) {
			return nil, false
		}
		return other.Schedule, true
	})
	if len(schedule) < len(c.Schedule) {
		if short, _ := s.narrate(ctx, schedule); isSame(short) {
			return short
		}
	}
	return c
}

// minimise is delta debugging: it drops ever smaller parts of a list while that still fails, until no
// single item can go. A failure comes with those of the items that had any effect.
func minimise[T any](ctx context.Context, list []T, fails func([]T) (effective []T, ok bool)) []T {
	for size := len(list); size > 0; {
		before := len(list)
		// The last ones are the likeliest to be needless, and nothing depends on them.
		for end := len(list); end > 0 && ctx.Err() == nil; end = min(end-size, len(list)) {
			fewer := slices.Concat(list[:max(end-size, 0)], list[end:])
			if effective, ok := fails(fewer); ok && len(effective) < len(list) {
				list = effective
			}
		}
		if size > 1 || len(list) == before {
			size = min(size/2, len(list))
		}
	}
	return list
}
