package vm

import (
	"context"
	"slices"

	"github.com/proviso-go/proviso/vm/dbm"
	"github.com/proviso-go/proviso/vm/internal/limit"
	"github.com/proviso-go/proviso/vm/timed"
)

// This file looks for time-locks in which steps are still possible, and yet no run lets time
// pass without bound. The search itself finds the states that have no step.

// divergence returns an analysis that keeps to the limits of the search.
func (s *zoneSearch) divergence() *timed.Divergence {
	return timed.NewDivergence(s.Network, func(zones int) error {
		if most := s.opts.MaxStates; most > 0 && zones > most {
			return limit.States(most)
		}
		return s.poll()
	})
}

// seekTimelock adds a time-lock to the result of a whole search that has found no deadlock.
func (s *zoneSearch) seekTimelock() error {
	if slices.ContainsFunc(s.findings, func(f zoneFinding) bool { return f.deadlock }) || s.Settles() {
		return nil
	}
	d := s.divergence()
	// The zones lack what lies beyond a violation, or beyond a step that is held back.
	if s.findings == nil && (s.unfolded == nil || !s.unfolded.prunes) {
		if locked, err := d.AnyLocked(s.stored); !locked {
			return err
		}
	}
	opts := s.opts
	opts.AllErrors, opts.Progress = false, nil
	first, err := s.explore(s.ctx, opts, d)
	if err != nil || first.findings == nil {
		return err
	}
	v, err := s.confirm(first.path(first.findings[0].node), s.divergence())
	if err != nil {
		return err
	}
	s.result.Violations = append(s.result.Violations, v)
	return nil
}

// stored gives the zones of the search, the last first. Each is overwritten by the next.
func (s *zoneSearch) stored(yield func(timed.State, dbm.Zone) bool) {
	state, z := make(timed.State, len(s.Processes)+len(s.InitialValues())), dbm.Origin(s.ClockCount())
	for id := s.nodes.count - 1; id >= 0; id-- {
		n := s.nodes.at(id)
		if n.covered {
			continue
		}
		s.unpack(int(n.state), state)
		s.zones.Load(n.entry, z)
		if !yield(state, z) {
			return
		}
	}
}

// Timelock names a state from which time cannot pass without bound, or returns "" if none can
// be reached. It gives up with a [Limit] once it has tried about so many steps.
func (t *Timed) Timelock(ctx context.Context, opts Options, steps int) (string, error) {
	if t.Settles() {
		return "", nil
	}
	opts.Deadlock, opts.AllErrors, opts.DepthFirst, opts.MaxDepth, opts.Progress = true, false, false, 0, nil
	s := newZoneSearch(ctx, t, opts)
	s.locks = timed.NewDivergence(t.Network, func(int) error {
		steps--
		if steps < s.result.Transitions {
			return Limit("the bound on the work was reached")
		}
		return s.poll()
	})
	err := s.run()
	return s.result.Timelock, err
}
