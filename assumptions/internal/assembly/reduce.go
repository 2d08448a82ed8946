package assembly

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// A Reduction puts pieces together. Each time it hides what no other piece needs.
type Reduction struct {
	// Merge returns one piece for a group, with its actions shown as show says. It returns
	// [lts.ErrLimit] if that needs more states than a budget that is not 0.
	Merge func(ctx context.Context, group []*Piece, show func(string) string, budget int) (*Piece, error)
	// Class returns [vm.Tau] for an action that may be hidden. Actions of any other class
	// may come to share the name of one of them.
	Class func(name string) string
	// Limit, unless it is 0, bounds the states of each graph.
	Limit int

	// Current holds the pieces so far.
	Current []*Piece
	users   map[string][]*Piece // those of them that have each action, in the same order
	rank    map[*Piece]int      // which rises in that order
	added   int
}

// Begin starts from these pieces, which must hold all the parts.
func (r *Reduction) Begin(pieces []*Piece) {
	r.Current, r.users, r.rank = nil, map[string][]*Piece{}, map[*Piece]int{}
	for _, p := range pieces {
		r.add(p)
	}
}

func (r *Reduction) add(p *Piece) {
	r.Current, r.rank[p] = append(r.Current, p), r.added
	r.added++
	for _, name := range p.Alphabet() {
		r.users[name] = append(r.users[name], p)
	}
}

// index finds a piece among the current ones, or among the users of an action.
func (r *Reduction) index(pieces []*Piece, p *Piece) int {
	i, _ := slices.BinarySearchFunc(pieces, r.rank[p], func(q *Piece, rank int) int { return r.rank[q] - rank })
	return i
}

// within reports whether only pieces of a small group have an action.
func (r *Reduction) within(group []*Piece, name string) bool {
	users := r.users[name]
	return len(users) <= len(group) && !slices.ContainsFunc(users, func(p *Piece) bool { return !slices.Contains(group, p) })
}

// Show returns how the product of a group shows each action.
func (r *Reduction) Show(group []*Piece) func(string) string {
	shown, byClass := map[string]string{}, map[string]string{vm.Tau: vm.Tau}
	inside := make(map[string]int, len(group[0].Alphabet()))
	for _, p := range group {
		for _, name := range p.Alphabet() {
			inside[name]++
		}
	}
	for _, p := range group {
		for _, name := range p.Alphabet() {
			if _, ok := shown[name]; ok || inside[name] < len(r.users[name]) {
				continue
			}
			class := r.Class(name)
			if _, ok := byClass[class]; !ok {
				byClass[class] = name
			}
			shown[name] = byClass[class]
		}
	}
	return func(name string) string {
		if as, ok := shown[name]; ok {
			return as
		}
		return name
	}
}

// try replaces a group by one piece, unless that needs more states than the budget.
func (r *Reduction) try(ctx context.Context, group []*Piece, budget int) error {
	p, err := r.Merge(ctx, group, r.Show(group), budget)
	if err != nil {
		return err
	}
	names := map[string]bool{}
	for _, member := range group {
		delete(r.rank, member)
		for _, name := range member.Alphabet() {
			names[name] = true
		}
	}
	gone := func(p *Piece) bool {
		_, ok := r.rank[p]
		return !ok
	}
	if len(group) <= mostInGroup { // which is faster than a map
		gone = func(p *Piece) bool { return slices.Contains(group, p) }
	}
	r.Current = slices.DeleteFunc(r.Current, gone)
	for name := range names {
		r.users[name] = slices.DeleteFunc(r.users[name], gone)
	}
	r.add(p)
	return nil
}

// Aggregate replaces a group by one piece.
func (r *Reduction) Aggregate(ctx context.Context, group ...*Piece) error {
	return r.Explain(r.try(ctx, slices.Clone(group), r.Limit), group)
}

// Explain names the group in the error of a limit.
func (r *Reduction) Explain(err error, group []*Piece) error {
	if !errors.Is(err, lts.ErrLimit) {
		return err
	}
	what := group[0].Name + " alone"
	if len(group) > 1 {
		what = fmt.Sprintf("a group of %d with %s", len(group), group[0].Name)
	}
	return vm.Limit(fmt.Sprintf("%v in %s", lts.Exceeded(r.Limit), what))
}

// Leaves minimises each piece by itself.
func (r *Reduction) Leaves(ctx context.Context) error {
	return r.replaceEach(func(p *Piece) (*Piece, error) {
		alone := []*Piece{p}
		merged, err := r.Merge(ctx, alone, r.Show(alone), r.Limit)
		return merged, r.Explain(err, alone)
	})
}

// replaceEach replaces each piece by one that shares the same actions, or keeps it if that is
// nil. The new pieces come last. One try for each would take time in the square of their number.
func (r *Reduction) replaceEach(replace func(*Piece) (*Piece, error)) error {
	var kept, fresh []*Piece
	for _, p := range r.Current {
		switch q, err := replace(p); {
		case err != nil:
			return err
		case q == nil:
			kept = append(kept, p)
		default:
			fresh = append(fresh, q)
		}
	}
	r.Begin(append(kept, fresh...))
	return nil
}

// Nodes aggregates the pieces of each set of parts in turn.
func (r *Reduction) Nodes(ctx context.Context, groups [][]int) error {
	for _, parts := range groups {
		inside := map[int]bool{}
		for _, part := range parts {
			inside[part] = true
		}
		group := slices.DeleteFunc(slices.Clone(r.Current), func(p *Piece) bool {
			return !slices.ContainsFunc(p.Parts, func(part int) bool { return inside[part] })
		})
		if len(group) > 1 {
			if err := r.Aggregate(ctx, group...); err != nil {
				return err
			}
		}
	}
	return nil
}

// Finish aggregates what is left, and returns it.
func (r *Reduction) Finish(ctx context.Context) (*Piece, error) {
	if len(r.Current) > 1 || r.Current[0].LTS() == nil {
		if err := r.Aggregate(ctx, r.Current...); err != nil {
			return nil, err
		}
	}
	return r.Current[0], nil
}
