package assembly

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// This file turns a path of a piece into a run of the model. A path of a quotient is
// matched by one of the product with the same labels and the same end. That is projected
// on each child, and so on down to the parts.

// A modelStep is a step of the model, and whether it is visible in the piece that is being lifted.
type modelStep struct {
	vm.JointStep
	visible bool
}

var errLost = errors.New("internal error: a path of a reduced graph has no counterpart in the model")

// maxLaps bounds how often a loop is taken before the model's own state must repeat.
const maxLaps = 10_000

// Replay returns the run of the model for a path of a piece that holds all its parts, and
// the violation in which that ends, if any. With settle, the run goes on until no hidden
// step is left. If there is a loop, the run takes it until it is back where it has been,
// and the last so many steps repeat.
func (a *Assembly) Replay(ctx context.Context, whole *Piece, l lts.Lasso, settle bool) (trace []vm.Record, repeat int, v *vm.Violation, err error) {
	path, repeat, err := a.path(ctx, whole, l, settle)
	if err != nil {
		return nil, 0, nil, err
	}
	trace, v, err = a.unfolding.Replay(path)
	return trace, repeat, v, err
}

func (a *Assembly) path(ctx context.Context, whole *Piece, l lts.Lasso, settle bool) (path []vm.JointStep, repeat int, err error) {
	whole.rewind()
	states := slices.Repeat([]int{vm.None}, len(a.names))
	if !a.starts {
		path = []vm.JointStep{{Sync: vm.None}}
		clear(states)
	}
	follow := func(edges []lts.Edge, settle bool) error {
		modelSteps, err := a.lift(ctx, whole, edges, settle)
		for _, s := range modelSteps {
			if err := a.accompany(s.JointStep, states); err != nil {
				return err
			}
			path = append(path, s.JointStep)
			for part, to := range s.To {
				states[part] = to
			}
		}
		return err
	}
	err = follow(l.Stem, settle)
	for seen := map[string]int{}; err == nil && len(l.Loop) > 0; err = follow(l.Loop, false) {
		key := fmt.Sprint(states)
		if length, ok := seen[key]; ok {
			repeat = len(path) - length
			break
		}
		seen[key] = len(path)
		if len(seen) > maxLaps {
			return nil, 0, vm.Limit(fmt.Sprintf("the reduced system has a loop, which the model does not close in %d laps", maxLaps))
		}
	}
	return path, repeat, err
}

func (p *Piece) rewind() {
	p.at = 0
	for _, c := range p.children {
		c.rewind()
	}
}

// lift follows a path from where the last one ended.
func (a *Assembly) lift(ctx context.Context, p *Piece, path []lts.Edge, settle bool) ([]modelStep, error) {
	if p.leaf != nil || len(path) == 0 && !settle {
		return p.leaf.modelSteps(path), nil
	}
	if err := a.restore(ctx, p); err != nil {
		return nil, err
	}
	steps, err := p.match(ctx, path, settle)
	if err != nil {
		return nil, err
	}
	shares := make([][]modelStep, len(p.children))
	for i, own := range p.share(steps) {
		if shares[i], err = a.lift(ctx, p.children[i], own, settle); err != nil {
			return nil, err
		}
	}
	return p.product.merge(steps, shares), nil
}

// match finds a shortest path of the product with the visible labels of the given one,
// and the same end.
func (p *Piece) match(ctx context.Context, path []lts.Edge, settle bool) ([]Step, error) {
	word := slices.DeleteFunc(slices.Clone(path), func(e lts.Edge) bool { return e.Label == lts.Tau })
	end := p.at
	if len(path) > 0 {
		end = path[len(path)-1].To
	} else if p.class != nil {
		end = p.class[p.at]
	}
	type place struct{ state, done int32 }
	type arrival struct {
		place
		by     Step
		before int
	}
	// A hidden loop must be matched by at least one step.
	moves := len(path) > 0 && (!p.reduced || p.class != nil)
	queue := []arrival{{place: place{state: p.at}}}
	seen := map[place]bool{{state: p.at}: !moves}
	var steps []Step
	for i := 0; i < len(queue); i++ {
		if i%256 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		here := queue[i].place
		steps = steps[:0]
		if here.state != lts.Error {
			steps = p.product.Steps(steps, here.state)
		}
		arrived := int(here.done) == len(word) && (i > 0 || !moves) && (here.state == lts.Error) == (end == lts.Error)
		if arrived && (end == lts.Error || p.represents(end, here.state)) && (!settle || !slices.ContainsFunc(steps, Step.hidden)) {
			for steps = nil; i > 0; i = queue[i].before {
				steps = append(steps, queue[i].by)
			}
			slices.Reverse(steps)
			return steps, nil
		}
		for _, s := range steps {
			next := place{s.To, here.done}
			if !s.hidden() {
				next.done++
				if int(next.done) > len(word) || s.Label != word[here.done].Label {
					continue
				}
			}
			if !seen[next] {
				seen[next] = true
				queue = append(queue, arrival{next, s, i})
			}
		}
	}
	return nil, errLost
}

func (s Step) hidden() bool { return s.Label == lts.Tau }

func (p *Product) parties(s Step) []party {
	switch {
	case s.joint == nobody:
		return nil
	case s.joint < 0:
		return []party{{^s.joint, lts.Tau}}
	}
	return p.joints[s.joint].parties
}

// share projects the steps of the product on each child, and moves the piece to their end.
func (p *Piece) share(steps []Step) [][]lts.Edge {
	paths := make([][]lts.Edge, len(p.children))
	for _, s := range steps {
		for _, party := range p.product.parties(s) {
			// In a failing step, each takes its first edge, which leads to Error if any does.
			e := on(p.children[party.graph].Edges(p.product.Tuple(p.at)[party.graph]), party.label)[0]
			if s.To != lts.Error {
				e.To = p.product.Tuple(s.To)[party.graph]
			}
			paths[party.graph] = append(paths[party.graph], e)
		}
		p.at = s.To
	}
	return paths
}

// merge makes one run of the children's. Their visible steps come in the order of the steps.
func (p *Product) merge(steps []Step, shares [][]modelStep) (run []modelStep) {
	for _, s := range steps {
		if s.joint < 0 {
			continue
		}
		joint := modelStep{vm.JointStep{To: map[int]int{}}, !s.hidden()}
		for _, party := range p.parties(s) {
			share := shares[party.graph]
			n := slices.IndexFunc(share, func(s modelStep) bool { return s.visible })
			run = append(run, share[:n]...)
			joint.Sync = share[n].Sync
			shares[party.graph] = share[n+1:]
			maps.Copy(joint.To, share[n].To)
		}
		run = append(run, joint)
	}
	return append(run, slices.Concat(shares...)...)
}
