package assembly

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// A Minimisation is compositional minimisation. It replaces one group of pieces after another by
// their minimised product, in which the actions that no other piece has are hidden.
type Minimisation struct {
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
func (m *Minimisation) Begin(pieces []*Piece) {
	m.Current = nil
	m.users = map[string][]*Piece{}
	m.rank = map[*Piece]int{}
	for _, p := range pieces {
		m.add(p)
	}
}

func (m *Minimisation) add(p *Piece) {
	m.Current = append(m.Current, p)
	m.rank[p] = m.added
	m.added++
	for _, name := range p.Alphabet() {
		m.users[name] = append(m.users[name], p)
	}
}

// index finds a piece among the current ones, or among the users of an action.
func (m *Minimisation) index(pieces []*Piece, p *Piece) int {
	i, _ := slices.BinarySearchFunc(pieces, m.rank[p], func(q *Piece, rank int) int { return m.rank[q] - rank })
	return i
}

// within reports whether only pieces of a small group have an action.
func (m *Minimisation) within(group []*Piece, name string) bool {
	users := m.users[name]
	return len(users) <= len(group) && !slices.ContainsFunc(users, func(p *Piece) bool { return !slices.Contains(group, p) })
}

// Show returns how the product of a group shows each action.
func (m *Minimisation) Show(group []*Piece) func(string) string {
	shown, byClass := map[string]string{}, map[string]string{vm.Tau: vm.Tau}
	inside := make(map[string]int, len(group[0].Alphabet()))
	for _, p := range group {
		for _, name := range p.Alphabet() {
			inside[name]++
		}
	}
	for _, p := range group {
		for _, name := range p.Alphabet() {
			if _, ok := shown[name]; ok || inside[name] < len(m.users[name]) {
				continue
			}
			class := m.Class(name)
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
func (m *Minimisation) try(ctx context.Context, group []*Piece, budget int) error {
	p, err := m.Merge(ctx, group, m.Show(group), budget)
	if err != nil {
		return err
	}
	names := map[string]bool{}
	for _, member := range group {
		delete(m.rank, member)
		for _, name := range member.Alphabet() {
			names[name] = true
		}
	}
	gone := func(p *Piece) bool {
		_, ok := m.rank[p]
		return !ok
	}
	if len(group) <= mostInGroup { // which is faster than a map
		gone = func(p *Piece) bool { return slices.Contains(group, p) }
	}
	m.Current = slices.DeleteFunc(m.Current, gone)
	for name := range names {
		m.users[name] = slices.DeleteFunc(m.users[name], gone)
	}
	m.add(p)
	return nil
}

// aggregate replaces a group by one piece.
func (m *Minimisation) aggregate(ctx context.Context, group ...*Piece) error {
	return m.Explain(m.try(ctx, slices.Clone(group), m.Limit), group)
}

// Explain adds the name of a group to an [lts.ErrLimit], and returns any other error as it is.
func (m *Minimisation) Explain(err error, group []*Piece) error {
	if !errors.Is(err, lts.ErrLimit) {
		return err
	}
	what := group[0].Name + " alone"
	if len(group) > 1 {
		what = fmt.Sprintf("a group of %d with %s", len(group), group[0].Name)
	}
	return vm.Limit(fmt.Sprintf("%v in %s", lts.Exceeded(m.Limit), what))
}

// Leaves minimises each piece by itself.
func (m *Minimisation) Leaves(ctx context.Context) error {
	return m.replaceEach(func(p *Piece) (*Piece, error) {
		alone := []*Piece{p}
		merged, err := m.Merge(ctx, alone, m.Show(alone), m.Limit)
		return merged, m.Explain(err, alone)
	})
}

// replaceEach replaces each piece by one that shares the same actions, or keeps it if that is
// nil. The new pieces come last. A call of try for each would take quadratic time.
func (m *Minimisation) replaceEach(replace func(*Piece) (*Piece, error)) error {
	var kept, fresh []*Piece
	for _, p := range m.Current {
		switch q, err := replace(p); {
		case err != nil:
			return err
		case q == nil:
			kept = append(kept, p)
		default:
			fresh = append(fresh, q)
		}
	}
	m.Begin(append(kept, fresh...))
	return nil
}

// Nodes aggregates the pieces of each set of parts in turn.
func (m *Minimisation) Nodes(ctx context.Context, groups [][]int) error {
	for _, parts := range groups {
		inside := map[int]bool{}
		for _, part := range parts {
			inside[part] = true
		}
		group := slices.DeleteFunc(slices.Clone(m.Current), func(p *Piece) bool {
			return !slices.ContainsFunc(p.Parts, func(part int) bool { return inside[part] })
		})
		if len(group) > 1 {
			if err := m.aggregate(ctx, group...); err != nil {
				return err
			}
		}
	}
	return nil
}

// Finish aggregates what is left, and returns it.
func (m *Minimisation) Finish(ctx context.Context) (*Piece, error) {
	if len(m.Current) > 1 || m.Current[0].LTS() == nil {
		if err := m.aggregate(ctx, m.Current...); err != nil {
			return nil, err
		}
	}
	return m.Current[0], nil
}
