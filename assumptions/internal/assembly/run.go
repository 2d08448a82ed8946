package assembly

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// Show is Replay for the pieces of a watch. It gives a violation the run, and the components that starve
// in its loop. It returns the name of each step's action, and of the start if that is an action.
func (w *Watch) Show(ctx context.Context, whole *Piece, l lts.Lasso, ends bool, v *vm.Violation) (word []string, err error) {
	a := w.Assembly
	path, repeat, err := a.path(ctx, whole, l, ends)
	if err != nil {
		return nil, err
	}
	trace, other, err := a.unfolding.Replay(path)
	if other != nil || err != nil {
		return nil, cmp.Or(err, errLost)
	}
	v.Trace, v.Loop, v.Ends = trace, repeat, ends
	states, moves := make([]int, len(a.names)), map[int]int{}
	for i, step := range path {
		if step.Sync == vm.None {
			for part := range step.To {
				states[part] = vm.None
			}
		}
		if step.Sync != vm.None || a.starts {
			word = append(word, a.variant(step, states))
		}
		for part, to := range step.To {
			states[part] = to
		}
		if i >= len(path)-repeat {
			maps.Copy(moves, step.To)
		}
	}
	for part, c := range a.unfolding.Network().Components {
		if _, ok := moves[part]; ok || repeat == 0 {
			continue
		}
		if local, err := a.unfolding.Local(part, states[part]); err != nil {
			return nil, err
		} else if !local.Rests {
			v.Starved = append(v.Starved, c.Name())
		}
	}
	return word, nil
}

// variant names the action of a step, given the state of each part before it.
func (a *Assembly) variant(step vm.JointStep, states []int) string {
	return a.Actions[slices.IndexFunc(a.Actions, func(action Action) bool {
		return action.index == step.Sync && !slices.ContainsFunc(action.Parties, func(p vm.Party) bool {
			return action.changes[p.Part] != a.watch.change(p.Part, states[p.Part], step.To[p.Part])
		})
	})].Name
}
