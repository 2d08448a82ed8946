package assembly

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// This file orders compositional minimisation as Crouzen and Lang's "smart reduction" does. The
// next group is the one that hides the most of its estimated transitions, and interleaves the least.
//
// Each attempt has a budget. A group that exceeds it is put aside for the next best, and
// after a few such failures the budget grows. A part that is too large alone thus waits
// until it is explored together with the neighbours that restrain it.

const (
	firstBudget  = 1 << 12
	growth       = 4
	mostFailures = 4
	mostInGroup  = 4
	// mostGrown is how many of the best pairs are tried with more members.
	mostGrown = 4
	// manyParties is the number of parties to an action beyond which not all their pairs are rated.
	manyParties = 8
)

// wide is the number of actions beyond which a piece may be a hub, and of edges beyond which a
// product does not go through all those of a state.
var wide = 1 << 10

// A profile counts the states and transitions of a piece.
type profile struct {
	states, hidden float64
	edges          map[string]float64
	// private sums the edges of actions that no other piece has, and shared the rest.
	private, shared float64
}

// A candidate is a group that may be composed next, or a single piece that is not yet explored.
type candidate struct {
	group []*Piece
	score float64
}

type smart struct {
	*Minimisation
	budget    int
	profiles  map[*Piece]*profile
	scores    map[[mostInGroup]*Piece]float64
	failed    [][]*Piece
	exploring bool // only groups with a piece that is not yet explored count
}

// Smart aggregates groups until one piece is left.
func (m *Minimisation) Smart(ctx context.Context) error { return m.smart(ctx, false) }

// ExploreAll builds the whole graph of each piece by itself. One that is too large for that is
// aggregated with as few others as it takes.
func (m *Minimisation) ExploreAll(ctx context.Context) error { return m.smart(ctx, true) }

func (m *Minimisation) smart(ctx context.Context, exploring bool) error {
	s := &smart{Minimisation: m, budget: firstBudget, profiles: map[*Piece]*profile{}, scores: map[[mostInGroup]*Piece]float64{}, exploring: exploring}
	err := m.replaceEach(func(p *Piece) (*Piece, error) {
		if p.LTS() != nil {
			return nil, nil
		}
		alone := []*Piece{p}
		merged, err := m.Merge(ctx, alone, m.Show(alone), s.allowance())
		if errors.Is(err, lts.ErrLimit) {
			return nil, nil
		}
		return merged, err
	})
	if err != nil {
		return err
	}
	for s.largeLeaf() != nil || !exploring && len(m.Current) > 1 {
		group := s.choose(ctx)
		if err := ctx.Err(); err != nil {
			return err
		}
		atLimit := s.allowance() == m.Limit
		if group == nil && atLimit {
			return m.Explain(lts.ErrLimit, s.failed[0])
		}
		if group == nil || len(s.failed) >= mostFailures && !atLimit {
			s.budget, s.failed = s.budget*growth, nil
			group = s.largeLeaf()
		}
		if group == nil {
			continue
		}
		switch err := s.try(ctx, group, s.allowance()); {
		case errors.Is(err, lts.ErrLimit):
			s.failed = append(s.failed, group)
			if atLimit && len(s.failed) > growth*mostFailures {
				return m.Explain(err, s.failed[0])
			}
		case err != nil:
			return err
		}
	}
	return nil
}

func (s *smart) allowance() int {
	if s.Limit > 0 {
		return min(s.budget, s.Limit)
	}
	return s.budget
}

// largeLeaf returns a piece that a larger budget may let us explore by itself.
func (s *smart) largeLeaf() []*Piece {
	if i := slices.IndexFunc(s.Current, func(p *Piece) bool { return p.LTS() == nil }); i >= 0 {
		return []*Piece{s.Current[i]}
	}
	return nil
}

// choose returns the best group that has not failed, or nil. Once the context has ended, its
// result means nothing.
func (s *smart) choose(ctx context.Context) []*Piece {
	candidates := s.pairs(ctx)
	for _, c := range candidates[:min(len(candidates), mostGrown)] {
		for len(c.group) < mostInGroup && ctx.Err() == nil {
			if c = s.grow(c.group); c.group == nil {
				break
			}
			candidates = append(candidates, c)
		}
	}
	slices.SortStableFunc(candidates, byScore)
	if candidates == nil && s.exploring {
		candidates = []candidate{{group: s.largeLeaf()}}
	} else if candidates == nil { // nothing meets, so the smallest go first
		group := slices.SortedStableFunc(slices.Values(s.Current), func(p, q *Piece) int { return cmp.Compare(s.profile(p).states, s.profile(q).states) })
		candidates = []candidate{{group: group[:min(2, len(group))]}}
	}
	if len(s.Current) > 2 && s.largeLeaf() != nil { // it may take all the others to restrain it
		candidates = append(candidates, candidate{group: slices.Clone(s.Current)})
	}
	for _, c := range candidates {
		if !slices.ContainsFunc(s.failed, func(g []*Piece) bool { return sameMembers(g, c.group) }) {
			return c.group
		}
	}
	return nil
}

func byScore(a, b candidate) int { return cmp.Compare(b.score, a.score) }

func sameMembers(a, b []*Piece) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(p *Piece) bool { return !slices.Contains(b, p) })
}

// neighbours returns pieces that meet p, and at most so many.
func (s *smart) neighbours(p *Piece, most int) []*Piece {
	var found []*Piece
	seen := map[*Piece]bool{p: true}
	for _, name := range p.Alphabet() {
		users := s.users[name]
		if len(users) > manyParties {
			i := s.index(users, p)
			users = users[max(0, i-1):min(len(users), i+2)]
		}
		for _, q := range users {
			if !seen[q] {
				seen[q] = true
				found = append(found, q)
			}
		}
		if len(found) >= most {
			return found[:most]
		}
	}
	return found
}

// pairs rates those that meet, and returns the best first.
func (s *smart) pairs(ctx context.Context) (candidates []candidate) {
	done := map[*Piece]bool{}
	for _, p := range s.Current {
		done[p] = true
		for _, q := range s.neighbours(p, len(s.Current)) {
			if ctx.Err() != nil {
				return nil
			}
			if done[q] || s.exploring && p.LTS() != nil && q.LTS() != nil {
				continue
			}
			pair := []*Piece{p, q}
			candidates = append(candidates, candidate{pair, s.score(pair)})
		}
	}
	slices.SortStableFunc(candidates, byScore)
	return candidates
}

// grow returns the best group with one more neighbour.
func (s *smart) grow(group []*Piece) (best candidate) {
	for _, p := range group {
		for _, q := range s.neighbours(p, manyParties) {
			if slices.Contains(group, q) {
				continue
			}
			larger := append(slices.Clip(group), q)
			if score := s.score(larger); best.group == nil || score > best.score {
				best = candidate{larger, score}
			}
		}
	}
	return best
}

// score rates a group once. What its members can hide does not change while they all remain.
func (s *smart) score(group []*Piece) float64 {
	var key [mostInGroup]*Piece
	copy(key[:], group)
	score, ok := s.scores[key]
	if !ok {
		score = s.rate(group)
		s.scores[key] = score
	}
	return score
}

// rate is the sum of the hiding metric and the interleaving metric. An action is taken to
// fire in every combination of states in which its parties offer it. All counts are
// divided by the product of the members' states, which keeps them small.
func (s *smart) rate(group []*Piece) float64 {
	var all, hidden, interleaved float64
	scale, hub := 1.0, hubOf(group)
	profiles := make([]*profile, len(group))
	for i, p := range group {
		profiles[i] = s.profile(p)
	}
	for i, p := range group {
		own := profiles[i]
		scale /= own.states
		all += (own.hidden + own.private) / own.states
		interleaved += (own.hidden + own.private) / own.states
		hidden += own.hidden / own.states
		if p == hub { // as if it met no other member; those correct that below
			all += own.shared / own.states
			interleaved += own.shared / own.states
			continue
		}
		for _, name := range p.Alphabet() {
			if len(s.users[name]) == 1 {
				continue
			}
			interleaved += own.edges[name] / own.states
			joint, counted := 1.0, false
			for j, q := range group {
				if edges, has := profiles[j].edges[name]; has {
					joint *= edges / profiles[j].states
					counted = counted || j < i && q != hub
				}
			}
			if counted {
				continue
			}
			all += joint
			if hub != nil {
				centre := profiles[slices.Index(group, hub)]
				all -= centre.edges[name] / centre.states
			}
			if joint > 0 && s.within(group, name) && s.Class(name) == vm.Tau {
				hidden += joint
			}
		}
	}
	return (hidden/(scale+all) + 1 - all/(scale+interleaved)) / float64(len(group))
}

// hubOf returns the member whose actions rate does not go through, or nil. A server is rated
// with each of its clients, which would take quadratic time. Small groups
// have no hub, since the components of stored proofs depend on how their sums are rounded.
func hubOf(group []*Piece) *Piece {
	hub := slices.MaxFunc(group, func(p, q *Piece) int { return cmp.Compare(len(p.Alphabet()), len(q.Alphabet())) })
	if len(hub.Alphabet()) <= wide {
		return nil
	}
	return hub
}

// profile judges a piece that is not yet explored by its first states.
func (s *smart) profile(p *Piece) *profile {
	if known := s.profiles[p]; known != nil {
		return known
	}
	order, whole := []int32{0}, p.LTS()
	counts := make([]float64, 1+len(p.Alphabet()))
	seen := map[int32]bool{0: true, lts.Error: true}
	for state := int32(1); whole != nil && int(state) < whole.States(); state++ {
		order = append(order, state)
	}
	for i := 0; i < len(order); i++ {
		for _, e := range p.Edges(order[i]) {
			counts[e.Label+1]++
			if whole == nil && len(order) < firstBudget && !seen[e.To] {
				seen[e.To] = true
				order = append(order, e.To)
			}
		}
	}
	own := &profile{states: float64(len(order)), hidden: counts[0], edges: make(map[string]float64, len(p.Alphabet()))}
	for label, name := range p.Alphabet() {
		own.edges[name] = counts[label+1]
		if len(s.users[name]) == 1 {
			own.private += counts[label+1]
		} else {
			own.shared += counts[label+1]
		}
	}
	s.profiles[p] = own
	return own
}
