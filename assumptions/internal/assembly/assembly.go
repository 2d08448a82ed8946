// Package assembly takes a network apart into graphs, puts them together a group at a
// time, and turns a path through the result back into a run of the model.
//
// Each synchronisation vector becomes an action with a name of its own. So pieces simply
// meet on the names that they share, whatever was hidden or renamed in the model.
package assembly

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/proviso-go/proviso/vm"
)

// An Action is one way for the network to step.
type Action struct {
	Name string
	vm.Sync
	// Idle says that no component takes part, so that it does not end a deadlock.
	Idle bool

	index   int            // in the unfolding, or vm.None for the start
	changes map[int]change // by part, what it does to the flags of a watch
}

// An Assembly is a model in pieces.
type Assembly struct {
	// Pieces hold one part each. Parts that a priority or an invariant of the whole ties
	// together are one piece.
	Pieces  []*Piece
	Actions []Action

	unfolding *vm.Unfolding
	byName    map[string]int
	repeats   map[string]int // how many names have been made of each label, after the first
	names     []string       // of the parts
	leaves    []*leaf
	// The syncs from steps up to tests belong to priorities.
	steps, tests int
	// watch is set by [Assembly.Watch], and passive has the parts that it has left out.
	watch   *Watch
	passive []int
	// starts says that some part has several ways to start, or fails to. All then begin
	// with a joint action.
	starts bool
	// failure is the first error of the model's code. From then on states lack edges, so
	// nothing that is found counts.
	failure *atomic.Pointer[error]
}

// Open takes a model apart, and calls work on the pieces. It may call work again, on
// other pieces, if an invariant turns out to read more of them.
func Open(ctx context.Context, model vm.Model, opts vm.Options, work func(*Assembly) error) error {
	return vm.Unfold(ctx, model, opts, func(u *vm.Unfolding) error {
		for read := []int{}; ; {
			a, err := assemble(u, read, func(*Assembly) error { return nil })
			if err == nil {
				err = work(a)
				err = cmp.Or(a.Err(), err)
			}
			var more readsMore
			if !errors.As(err, &more) {
				return err
			}
			read = append(read, more...)
		}
	})
}

// Err returns the error that has left the pieces incomplete, if any.
func (a *Assembly) Err() error {
	if err := a.failure.Load(); err != nil {
		return *err
	}
	return nil
}

func (a *Assembly) fail(err error) { a.failure.CompareAndSwap(nil, &err) }

// Action returns the action of a name.
func (a *Assembly) Action(name string) *Action { return &a.Actions[a.byName[name]] }

// assemble lets prepare change the actions before they are named.
func assemble(u *vm.Unfolding, read []int, prepare func(*Assembly) error) (*Assembly, error) {
	names := Distinct(u.Names())
	a := &Assembly{unfolding: u, byName: map[string]int{}, repeats: map[string]int{}, names: names, failure: new(atomic.Pointer[error])}
	leaves := make([]*leaf, len(names))
	a.leaves = leaves
	a.steps = len(u.Network().Vectors())
	a.tests = a.steps + len(slices.Concat(u.Network().Priorities...))
	for part, name := range names {
		start, err := u.Local(part, vm.None)
		if err != nil {
			return nil, err
		}
		a.starts = a.starts || len(start.Moves) != 1 || start.Moves[0].To != 0
		leaves[part] = &leaf{assembly: a, part: part, start: start, labels: map[int][]int32{}}
		a.Pieces = append(a.Pieces, &Piece{Name: name, Parts: []int{part}, Graph: leaves[part], leaf: leaves[part]})
	}
	components := len(u.Network().Components)
	for i, s := range u.Syncs() {
		a.Actions = append(a.Actions, Action{Sync: s, Idle: len(s.Parties) > 0 && s.Parties[0].Part >= components, index: i})
	}
	if a.starts {
		start := Action{Sync: vm.Sync{Hidden: "start"}, index: vm.None}
		for part := range names {
			start.Parties = append(start.Parties, vm.Party{Part: part})
		}
		a.Actions = append(a.Actions, start)
	}
	if err := prepare(a); err != nil {
		return nil, err
	}
	a.nameAll()
	for _, action := range a.Actions {
		for _, p := range action.Parties {
			leaves[p.Part].add(action)
		}
	}
	a.fuse(read)
	return a, nil
}

// Distinct returns names that can serve as keys, also in a file: a number is added to each that
// is taken.
func Distinct(names []string) []string {
	distinct := make([]string, len(names))
	taken := map[string]bool{}
	tried := map[string]int{}
	for i, name := range names {
		name = strings.ToValidUTF8(name, "\uFFFD")
		for distinct[i] = name; taken[distinct[i]]; distinct[i] = fmt.Sprintf("%s#%d", name, tried[name]+1) {
			tried[name]++
		}
		taken[distinct[i]] = true
	}
	return distinct
}

// nameAll calls each action by its label. A visible label goes before a hidden one.
func (a *Assembly) nameAll() {
	for _, hidden := range []bool{false, true} {
		for i, action := range a.Actions {
			if hidden == (action.Label == vm.Tau) {
				a.name(i)
			}
		}
	}
}

// name adds a number where the label is taken.
func (a *Assembly) name(i int) {
	action := &a.Actions[i]
	stem := cmp.Or(action.Label, action.Hidden, "hidden")
	action.Name = stem
	for _, taken := a.byName[stem]; taken; _, taken = a.byName[action.Name] {
		a.repeats[stem]++
		action.Name = fmt.Sprintf("%s#%d", stem, a.repeats[stem]+1)
	}
	a.byName[action.Name] = i
}

// Add makes an action that no piece has, and returns its name.
func (a *Assembly) Add(s vm.Sync) string {
	a.Actions = append(a.Actions, Action{Sync: s})
	a.name(len(a.Actions) - 1)
	return a.Actions[len(a.Actions)-1].Name
}

// Names returns the names of a piece's parts.
func (a *Assembly) Names(p *Piece) []string {
	names := make([]string, len(p.Parts))
	for i, part := range p.Parts {
		names[i] = a.names[part]
	}
	return names
}

// Groups lists the parts of each composition in the model, inner ones first.
func (a *Assembly) Groups() [][]int { return slices.Clip(a.unfolding.Network().Groups) }
