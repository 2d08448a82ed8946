package assembly

import (
	"cmp"
	"context"
	"slices"

	"github.com/proviso-go/proviso/vm"
)

// A part is passive if it holds no step back and takes none of its own, as a property does. Where
// nothing fails it has no bearing on the runs, and would only keep its actions from being hidden.

// mostPassive bounds the states of a part that is tested for that.
const mostPassive = 1 << 16

// omitPassive drops the pieces of passive parts. The last party to an action stays.
func (a *Assembly) omitPassive(ctx context.Context) error {
	for i := len(a.Pieces) - 1; i >= 0 && len(a.Pieces) > 1; i-- {
		l := a.Pieces[i].leaf
		if l == nil || slices.ContainsFunc(l.alphabet, func(name string) bool { return a.needs(a.Action(name), l.part) }) {
			continue
		}
		switch blocks, err := a.mayBlock(ctx, l); {
		case err != nil:
			return err
		case !blocks:
			a.passive = append(a.passive, l.part)
			a.Pieces = slices.Delete(a.Pieces, i, i+1)
		}
	}
	return nil
}

// needs reports whether an action changes a part's flags, or has no other party that is left.
func (a *Assembly) needs(action *Action, part int) bool {
	return action.changes[part] != "" || !slices.ContainsFunc(action.Parties, func(p vm.Party) bool {
		return p.Part != part && !slices.Contains(a.passive, p.Part)
	})
}

func (a *Assembly) mayBlock(ctx context.Context, l *leaf) (bool, error) {
	seen := map[int]bool{vm.None: true}
	for queue := []int{vm.None}; len(queue) > 0; queue = queue[1:] {
		local, err := a.unfolding.Local(l.part, queue[0])
		if err = cmp.Or(ctx.Err(), err); err != nil || len(seen) > mostPassive {
			return true, err
		}
		offered := map[int]bool{vm.None: true}
		for _, m := range local.Moves {
			offered[m.Sync] = true
			if !seen[m.To] {
				seen[m.To] = true
				queue = append(queue, m.To)
			}
		}
		if queue[0] != vm.None && !local.Broken && slices.ContainsFunc(l.syncs, func(sync int) bool { return !offered[sync] }) || len(local.Moves) == 0 && !local.Broken {
			return true, nil
		}
	}
	return false, nil
}

// accompany adds the passive parties to a step, given the state of each part before it.
func (a *Assembly) accompany(step vm.JointStep, states []int) error {
	for _, part := range a.passive {
		if _, takesPart := a.leaves[part].labels[step.Sync]; !takesPart {
			continue
		}
		local, err := a.unfolding.Local(part, states[part])
		i := slices.IndexFunc(local.Moves, func(m vm.Move) bool { return m.Sync == step.Sync })
		if i < 0 {
			return cmp.Or(err, errLost)
		}
		step.To[part] = local.Moves[i].To
	}
	return nil
}
