package assembly

import (
	"slices"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// This file deals with what no equivalence preserves: priorities, and invariants that
// read several parts. The parts concerned are explored together, as one piece.

// readsMore lists parts that an invariant has read, and that lie outside that piece.
type readsMore []int

func (readsMore) Error() string { return "an invariant reads more parts" }

// A fusion filters the steps of that piece: it drops those that yield to a priority, and leads a
// state that breaks an invariant to Error.
type fusion struct {
	*Assembly
	product *Product
	leaves  []*leaf
	// testOf gives, for an action that only tells whether others must yield, its priority.
	testOf map[string]int
	checks bool // the invariants
}

// fuse makes that piece, if one is needed. The invariants are known to read the given parts.
func (a *Assembly) fuse(read []int) {
	net, f := a.unfolding.Network(), &fusion{Assembly: a, testOf: map[string]int{}}
	tied, next := slices.Clone(read), a.steps
	for priority, tests := range net.Priorities {
		for range tests {
			f.testOf[a.Actions[next].Name] = priority
			next++
		}
	}
	for _, action := range a.Actions {
		if _, tests := f.testOf[action.Name]; tests || action.Yields != nil {
			for _, p := range action.Parties {
				tied = append(tied, p.Part)
			}
		}
	}
	f.checks = net.Check != nil && a.watch == nil
	if len(tied) == 0 && !f.checks {
		return
	}
	if len(tied) == 0 {
		tied = []int{0} // some piece must ask the invariants what they read
	}
	slices.Sort(tied)
	var members []*Piece
	for _, part := range slices.Compact(tied) {
		members = append(members, a.Pieces[part])
		f.leaves = append(f.leaves, a.Pieces[part].leaf)
	}
	fused := a.Join(members, func(name string) string {
		if _, tests := f.testOf[name]; tests {
			return vm.Tau
		}
		return name
	})
	f.product, fused.product.filter = fused.product, f.filter
	a.Pieces[tied[0]] = fused
	a.Pieces = slices.DeleteFunc(a.Pieces, func(p *Piece) bool { return slices.Contains(members, p) })
}

func (f *fusion) filter(state int32, steps []Step) []Step {
	if f.checks && !f.holds(state) {
		return []Step{{lts.Edge{Label: lts.Tau, To: lts.Error}, nobody}}
	}
	prevails := make([]bool, len(f.unfolding.Network().Priorities))
	yields := func(s Step) bool {
		return s.joint >= 0 && slices.ContainsFunc(f.Action(f.product.name(s.joint)).Yields, func(p int) bool { return prevails[p] })
	}
	tests := func(s Step) (priority int, ok bool) {
		if s.joint >= 0 {
			priority, ok = f.testOf[f.product.name(s.joint)]
		}
		return priority, ok
	}
	for priority := range prevails {
		prevails[priority] = slices.ContainsFunc(steps, func(s Step) bool {
			p, ok := tests(s)
			return ok && p == priority && !yields(s)
		})
	}
	return slices.DeleteFunc(steps, func(s Step) bool {
		_, isTest := tests(s)
		return isTest || yields(s)
	})
}

func (f *fusion) holds(state int32) bool {
	var parts, states []int
	for i, s := range f.product.Tuple(state) {
		l := f.leaves[i]
		if l.own(s) == vm.None { // nothing has started
			return true
		}
		if net := f.unfolding.Network(); l.part < len(net.Components)+len(net.Properties) {
			parts, states = append(parts, l.part), append(states, l.own(s))
		}
	}
	holds, read, err := f.unfolding.Check(parts, states)
	if more := slices.DeleteFunc(read, func(part int) bool { return slices.Contains(parts, part) }); len(more) > 0 {
		err = readsMore(more)
	}
	if err != nil {
		f.fail(err)
	}
	return holds && err == nil
}
