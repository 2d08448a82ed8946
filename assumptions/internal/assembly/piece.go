package assembly

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/vm/lts"
)

// A Piece stands for some of a model's parts. Its labels are the names of actions.
type Piece struct {
	Name  string
	Parts []int
	Graph

	// A piece is a leaf, or the product of its children, or a quotient of that.
	leaf     *leaf
	children []*Piece
	show     func(string) string
	reduced  bool
	by       lts.Equivalence

	// A quotient drops these, and makes them again if a path is to be lifted.
	product *Product
	class   []int32
	at      int32 // the state of the product that the lifted paths have reached
}

// LTS returns the piece's graph, or nil if that is not yet explored.
func (p *Piece) LTS() *lts.LTS {
	l, _ := p.Graph.(*lts.LTS)
	return l
}

// Join composes pieces on the fly. It shows each action as show says, which must give
// the same answer each time. Only an action that no other piece has may be hidden, or shown as
// another.
func (a *Assembly) Join(children []*Piece, show func(name string) string) *Piece {
	p := &Piece{Name: children[0].Name, children: children, show: show}
	for _, c := range children {
		p.Parts = append(p.Parts, c.Parts...)
	}
	if len(children) > 1 {
		p.Name = fmt.Sprintf("%s and %d more", a.names[slices.Min(p.Parts)], len(p.Parts)-1)
	}
	p.product = a.productOf(p)
	p.Graph = &lazyProduct{product: p.product}
	return p
}

func (a *Assembly) productOf(p *Piece) *Product {
	graphs := make([]Graph, len(p.children))
	for i, c := range p.children {
		graphs[i] = c.Graph
	}
	product := NewProduct(graphs, p.show)
	for i := range product.joints {
		product.joints[i].fails = a.Action(product.name(int32(i))).Fails != nil
	}
	return product
}

// Generate is Join, with the whole graph worked out. Its states are at most the limit,
// unless that is 0.
func (a *Assembly) Generate(ctx context.Context, children []*Piece, show func(string) string, limit int) (*Piece, error) {
	p := a.Join(children, show)
	l, err := p.product.Explore(ctx, limit)
	p.Graph = l
	return p, cmp.Or(a.Err(), err)
}

// Minimise replaces the graph that Generate gave a piece by its quotient.
func (p *Piece) Minimise(ctx context.Context, by lts.Equivalence, limit int) error {
	quotient, _, err := lts.Reduce(ctx, p.LTS(), by, limit)
	if err == nil {
		p.Graph = quotient
		p.reduced = true
		p.by = by
		p.product = nil
	}
	return err
}

// restore undoes what Minimise has dropped. Both steps give the same numbers each time.
func (a *Assembly) restore(ctx context.Context, p *Piece) error {
	if p.product != nil {
		return nil
	}
	p.product = a.productOf(p)
	if p.by == lts.Trace || p.by == lts.WeakTrace {
		return nil
	}
	l, err := p.product.Explore(ctx, 0)
	if err == nil {
		_, p.class, err = lts.Reduce(ctx, l, p.by, 0)
	}
	return err
}

// represents reports whether a state of the piece's graph stands for one of its product.
// Where only traces are kept, any does.
func (p *Piece) represents(own, state int32) bool {
	switch {
	case !p.reduced:
		return own == state
	case p.class == nil:
		return true
	}
	return p.class[state] == own
}
