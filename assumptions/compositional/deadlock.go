package compositional

import (
	"cmp"
	"context"
	"slices"

	"github.com/proviso-go/proviso/vm"
)

// A Probe is what a bounded search for a deadlock has found.
type Probe struct {
	Deadlock *vm.Violation
	States   int
	// Incomplete says why there may be one, although none was found.
	Incomplete string
	// Bounded says that this is the bound on States, and not an interrupt or another limit.
	Bounded bool
}

const (
	// probeWork is a probe's states times the model's parts, with which the cost of a state grows.
	probeWork = 1 << 20
	// depthFirstCost is about how many times more a state costs depth first, where each one that
	// is counted is also expanded.
	depthFirstCost = 8
)

// ProbeDeadlock searches a model of so many parts for a deadlock, at a cost that does not grow with
// its state space. It goes breadth first, for one near the start, and then depth first, for one
// far from it. A step that fails leads nowhere.
func ProbeDeadlock(ctx context.Context, model vm.Model, opts vm.Options, parts int) (Probe, error) {
	bound := max(quickSearch, probeWork/max(parts, 1))
	opts.MaxStates = min(bound, cmp.Or(opts.MaxStates, bound))
	opts.Listeners = vm.Unobserved(opts.Listeners)
	opts.Workers = 1 // building more instances would cost more than they save
	opts.Deadlock = true
	opts.AllErrors = false
	opts.DepthFirst = false
	opts.NoProfile = true
	near, err := seekDeadlock(ctx, model, opts)
	if err != nil || !near.Bounded {
		return near, err
	}
	opts.DepthFirst, opts.MaxStates = true, max(1, opts.MaxStates/depthFirstCost)
	far, err := seekDeadlock(ctx, model, opts)
	if err != nil || !far.Bounded {
		return far, err
	}
	return near, nil
}

func seekDeadlock(ctx context.Context, model vm.Model, opts vm.Options) (Probe, error) {
	result, err := vm.Search(ctx, model, opts)
	if err != nil {
		return Probe{}, err
	}
	if i := slices.IndexFunc(result.Violations, isDeadlock); i >= 0 {
		return Probe{Deadlock: result.Violations[i], States: result.States}, nil
	}
	if result.Violations != nil && !opts.AllErrors {
		opts.AllErrors = true
		return seekDeadlock(ctx, model, opts)
	}
	bounded := result.Incomplete != "" && result.States == opts.MaxStates
	return Probe{States: result.States, Incomplete: result.Incomplete, Bounded: bounded}, nil
}

func isDeadlock(v *vm.Violation) bool { return v.Kind == vm.Deadlock }
