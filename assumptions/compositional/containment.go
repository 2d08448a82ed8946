package compositional

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/proviso-go/proviso/assumptions/internal/assembly"
	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// mostAlone is how many states a component may have by itself, unless the options say.
const mostAlone = 1 << 18

// An Outline is what the rest of a system can see of a component.
type Outline struct {
	Name string
	// Interface has the events that it shares with other components or a property, and Events
	// all its own.
	Interface, Events, Propositions []string
	Property                        bool
	// Graph is over the interface, with a loop in each state that tells the values of the
	// propositions. It is nil if the component is too large by itself.
	Graph *lts.LTS
}

// Outlines returns those of a model's components and properties.
func Outlines(ctx context.Context, model vm.Model, opts vm.Options) (outlines []Outline, err error) {
	err = Problem{Model: model, Search: opts}.open(ctx, func(ctx context.Context, a *assembly.Assembly) error {
		outlines = nil
		for _, part := range a.Parts() {
			l, err := view(ctx, a, part, part.Shared, part.Propositions, opts)
			if err != nil && !errors.Is(err, lts.ErrLimit) {
				return err
			}
			outlines = append(outlines, Outline{part.Name, part.Shared, part.Events, part.Propositions, part.Property, l})
		}
		return nil
	})
	return outlines, err
}

func view(ctx context.Context, a *assembly.Assembly, part assembly.Part, events, propositions []string, opts vm.Options) (*lts.LTS, error) {
	l, err := a.View(ctx, part, events, propositions, cmp.Or(opts.MaxStates, mostAlone))
	if err == nil {
		l, _, err = lts.Reduce(ctx, l, lts.Branching, 0)
	}
	return l, err
}

// A Change says what an upgrade has done to one component.
type Change struct {
	Name string
	Kind ChangeKind
	// Lost is a shortest trace that only the old one has, and New one that only the new one has.
	// Either may be nil. A property has neither.
	Lost, New []string
	// Undecided says why the two could not be compared.
	Undecided string
}

// A ChangeKind says whether a component is in both systems.
type ChangeKind string

// The kinds of change.
const (
	Changed ChangeKind = "changed"
	Added   ChangeKind = "added"
	Removed ChangeKind = "removed"
)

// family matches what tells the instances of one chart or process apart: BUF(2), worker#3.
var family = regexp.MustCompile(`(\(.*\))?(#\d+)*$`)

// changes matches components by name, and leaves out those whose behaviour is the same.
// Within a family, an old one is first matched with a new one that is no different, then with
// the one of its very name, and then with any that is left.
func changes(ctx context.Context, a *assembly.Assembly, old []Outline, opts vm.Options) (found []Change, err error) {
	left, families := map[string]bool{}, map[string][]assembly.Part{}
	all := a.Parts()
	for _, part := range all {
		name := family.ReplaceAllString(part.Name, "")
		left[part.Name] = true
		families[name] = append(families[name], part)
	}
	results, matched := make([]*Change, len(old)), make([]bool, len(old))
	for _, pass := range []struct{ sameName, unchanged bool }{{true, true}, {false, true}, {true, false}, {false, false}} {
		for i, before := range old {
			for _, part := range families[family.ReplaceAllString(before.Name, "")] {
				if matched[i] || !left[part.Name] || pass.sameName != (part.Name == before.Name) || pass.unchanged && !slices.Equal(part.Events, before.Events) {
					continue
				}
				c, err := changeOf(ctx, a, before, &part, opts)
				if err != nil {
					return nil, err
				}
				if c == nil || !pass.unchanged {
					results[i], matched[i], left[part.Name] = c, true, false
				}
			}
		}
	}
	for i, c := range results {
		if !matched[i] {
			if c, err = changeOf(ctx, a, old[i], nil, opts); err != nil {
				return nil, err
			}
		}
		if c != nil {
			found = append(found, *c)
		}
	}
	for _, part := range all {
		if left[part.Name] {
			found = append(found, Change{Name: part.Name, Kind: Added})
		}
	}
	return found, nil
}

// changeOf returns nil if there is none. The part is nil if the component has been removed.
func changeOf(ctx context.Context, a *assembly.Assembly, before Outline, part *assembly.Part, opts vm.Options) (_ *Change, err error) {
	c, differs := &Change{Name: before.Name, Kind: Changed}, true
	if part == nil {
		c.Kind = Removed
	}
	switch {
	case before.Graph == nil:
		err = lts.ErrLimit
	case part != nil:
		differs, err = c.compare(ctx, a, before, *part, opts)
	case !before.Property:
		c.Lost, err = extraTrace(ctx, before.Graph, automata.Stop(nil), opts)
	}
	switch {
	case errors.Is(err, lts.ErrLimit) && !before.Property:
		c.Undecided = fmt.Sprintf("%s has more than %d states by itself", c.Name, cmp.Or(opts.MaxStates, mostAlone))
	case errors.Is(err, lts.ErrLimit):
	case err != nil || !differs:
		return nil, err
	}
	return c, nil
}

func (c *Change) compare(ctx context.Context, a *assembly.Assembly, before Outline, part assembly.Part, opts vm.Options) (differs bool, err error) {
	after, err := view(ctx, a, part, before.Interface, before.Propositions, opts)
	if err != nil {
		return false, err
	}
	// An event that the old one kept to itself is not new behaviour, even if it is now shared.
	brought := slices.DeleteFunc(slices.Clone(part.Shared), func(event string) bool { return slices.Contains(before.Events, event) })
	if d, err := lts.Compare(ctx, before.Graph, after, lts.Branching, 0); err != nil || d == nil && len(brought) == 0 {
		return false, err
	}
	wider := after
	if len(brought) > 0 {
		if wider, err = view(ctx, a, part, slices.Concat(before.Interface, brought), before.Propositions, opts); err != nil {
			return false, err
		}
	}
	lost, err := extraTrace(ctx, before.Graph, after, opts)
	if err != nil {
		return false, err
	}
	gained, err := extraTrace(ctx, wider, before.Graph, opts)
	if err != nil {
		return false, err
	}
	if !before.Property {
		c.Lost, c.New = lost, gained
	}
	if lost != nil || gained != nil || len(brought) > 0 {
		return true, nil
	}
	failures, err := lts.Compare(ctx, before.Graph, after, lts.WeakTrace, cmp.Or(opts.MaxStates, mostAlone))
	return failures != nil, err
}

// extraTrace returns a shortest trace of one graph that another lacks, or nil. A step that fails
// makes no trace.
func extraTrace(ctx context.Context, l, other *lts.LTS, opts vm.Options) ([]string, error) {
	succeeds := func(_ int32, e lts.Edge) (lts.Edge, bool) { return e, e.To != lts.Error }
	d, err := lts.Includes(ctx, rewrite(l, l.Alphabet(), succeeds), rewrite(other, other.Alphabet(), succeeds), lts.WeakTrace, cmp.Or(opts.MaxStates, 4*mostAlone))
	if d == nil {
		return nil, err
	}
	return d.Trace, nil
}
