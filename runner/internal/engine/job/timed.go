package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/vm"
)

// This file has what verbs share for a model with clocks.

// allowClocks notes that the model has clocks, unless the verb would have to ignore them.
func (s *Subject) allowClocks() error {
	if s.verb.Supports&config.Clocks == 0 {
		return fmt.Errorf("%w, which %s cannot take; check can", vm.ErrClocks, s.Config.Word(config.Shell))
	}
	s.HasClocks = true
	return nil
}

// refuseForClocks refuses the keys that do not suit a model with clocks, or one without.
func (s *Subject) refuseForClocks() error {
	if !s.HasClocks {
		return s.Config.Refuse("a model without clocks", config.Clocks)
	}
	const what = "a model with clocks"
	return cmp.Or(
		s.Config.RefuseKeys(what, config.Composition),
		s.Config.Refuse(what, config.NoClocks|config.Paths|config.Cycles|config.Progress|config.Temporal),
	)
}

// WithClocks gives the model to some work, which is left behind if the model's code hangs.
func (s *Subject) WithClocks(ctx context.Context, work func(*vm.Timed) error) error {
	if s.Target.Timed != nil {
		return work(&vm.Timed{Network: s.Target.Timed})
	}
	return vm.UnfoldTimed(ctx, s.Model, s.Options, work)
}

// AsksForDeadlock reports whether the user has asked for that check, where it is not the default.
func (j *Job) AsksForDeadlock() bool {
	return j.Config.IsSet(config.Deadlock) && j.Config.Bool(config.Deadlock)
}

// SeeksTimedDeadlock reports whether a deadlock is a violation. A .tck file cannot say where a
// process may rest, and often ends a run by stopping time, so there it must be asked for.
func (s *Subject) SeeksTimedDeadlock() bool {
	return s.AsksForDeadlock() || s.Target.Timed == nil && s.Config.Bool(config.Deadlock)
}

// A time-lock that is no violation gets this much work: enough for a small model, and for a large
// one a small share of what its search has taken.
const (
	timelockSteps = 25_000
	timelockShare = 100
)

// NoteTimelock says on the verdict's line if time can stop, after a search that has found nothing
// and has not looked for deadlock. What would have come later is then not reached, and seems safe.
func (s *Subject) NoteTimelock(ctx context.Context, t *vm.Timed, result *vm.Result) (err error) {
	if result.Violations != nil || result.Incomplete != "" {
		return nil
	}
	where := result.Timelock
	if where == "" {
		where, err = t.Timelock(ctx, s.Options, timelockSteps+result.Transitions/timelockShare)
	}
	switch {
	case errors.As(err, new(vm.Limit)):
		s.Narrow("time-locks are not ruled out (check +search.deadlock=true looks for them)")
	case err != nil:
		return err
	case where != "":
		s.Narrow("time stops with %s (check +search.deadlock=true shows how)", strings.ReplaceAll(where, ";", ","))
	}
	return nil
}
