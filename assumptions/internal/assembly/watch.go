package assembly

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/ltl"
	"github.com/proviso-go/proviso/vm/lts"
)

// This file restates a formula in terms of actions alone, since minimisation forgets states. What
// the formula asks of a part's state becomes a flag. Each action is split into one for each way in
// which it changes the flags, and so a flag is a fluent.

// mostVariants bounds the actions into which one is split.
const mostVariants = 1 << 12

// A flag is true in some states of one part.
type flag struct {
	holds func(state int) (bool, error)
	atom  *ltl.Atom // the fluent
}

// A change has a letter for each flag of a part: 1 if it is set, 0 if it is cleared, and - if it
// stays. It is empty if they all stay.
type change string

// A Watch is a model in pieces that show what a property asks about.
type Watch struct {
	*Assembly
	*ltl.Property

	flags  map[int][]flag             // by part
	values map[int]map[int]change     // by part and state, as the change that gives them
	atoms  map[*ltl.Atom]*ltl.Formula // in terms of actions
	events []*ltl.Atom                // those of them that are events or the user's fluents
	states map[string]*ltl.Formula    // and the flags of propositions and states
}

// Watch takes a model apart anew, for a property. The model must be known never to fail, since the new
// pieces have no edges to [lts.Error].
//
// The error is a [vm.Limit] if the property cannot be restated, or a part that it asks about has more
// states than a limit that is not 0.
func (a *Assembly) Watch(ctx context.Context, p *ltl.Property, limit int) (w *Watch, err error) {
	w = &Watch{Assembly: a, Property: p, flags: map[int][]flag{}, values: map[int]map[int]change{}, atoms: map[*ltl.Atom]*ltl.Formula{}, states: map[string]*ltl.Formula{}}
	for _, atom := range p.Formula.Atoms() {
		if w.atoms[atom], err = w.atom(*atom); err != nil {
			return nil, err
		}
	}
	for _, label := range slices.Concat(p.Weak, p.Strong) {
		if err := w.watchEnabled(label); err != nil {
			return nil, err
		}
	}
	w.Assembly, err = assemble(a.unfolding, nil, func(b *Assembly) error {
		b.watch, b.failure = w, a.failure
		return b.split(ctx, limit)
	})
	if err != nil {
		return nil, err
	}
	for _, atom := range w.events {
		atom.Labels, atom.Ends = w.namesOf(atom.Labels), w.namesOf(atom.Ends)
	}
	w.defineFlags()
	return w, w.omitPassive(ctx)
}

// Restate returns a property of the names of actions, which holds exactly if a formula over the watched
// atoms does.
func (w *Watch) Restate(f *ltl.Formula) *ltl.Property {
	f = w.restate(f, map[*ltl.Formula]*ltl.Formula{})
	if w.starts {
		f = w.afterStart(f, w.Initial)
	}
	fair := ltl.Fairness{As: map[string]string{}, Choice: w.Choice}
	fair.Weak, fair.Strong = w.fairNames(w.Weak, fair.As), w.fairNames(w.Strong, fair.As)
	return &ltl.Property{Formula: f, Initial: w.Initial && !w.starts, Fairness: fair}
}

func (w *Watch) restate(f *ltl.Formula, done map[*ltl.Formula]*ltl.Formula) *ltl.Formula {
	switch {
	case f == nil:
	case f.Op == ltl.OpAtom:
		return w.atoms[f.Atom]
	case done[f] == nil:
		done[f] = &ltl.Formula{Op: f.Op, Left: w.restate(f.Left, done), Right: w.restate(f.Right, done)}
	}
	return done[f]
}

// atom returns what stands for an atom. That gets its actions once they are known.
func (w *Watch) atom(atom ltl.Atom) (*ltl.Formula, error) {
	if atom.Kind == ltl.EventAtom || atom.Kind == ltl.FluentAtom {
		w.events = append(w.events, &atom)
		return ltl.Of(&atom), nil
	}
	key := fmt.Sprint(atom.Kind, atom.Name)
	if w.states[key] == nil {
		part, holds, err := w.unfolding.Atom(&atom)
		if err != nil {
			return nil, err
		}
		w.states[key] = w.flag(part, holds)
	}
	return w.states[key], nil
}

func (w *Watch) flag(part int, holds func(state int) (bool, error)) *ltl.Formula {
	atom := &ltl.Atom{Kind: ltl.FluentAtom, Name: fmt.Sprintf("flag %d of part %d", len(w.flags[part]), part)}
	w.flags[part] = append(w.flags[part], flag{holds, atom})
	return ltl.Of(atom)
}

// watchEnabled gives a flag to each party to an action of a fair label. A step that changes where the
// label is enabled is then never hidden, and so a minimal graph has it enabled just where the model has.
func (w *Watch) watchEnabled(label string) error {
	for _, action := range w.Actions {
		if action.Label != label || w.isTest(action.index) {
			continue
		}
		if action.Yields != nil {
			return vm.Limit(fmt.Sprintf("the formula may need the fairness of %s, which a priority can hold back", label))
		}
		for _, p := range action.Parties {
			w.flag(p.Part, func(state int) (bool, error) {
				local, err := w.unfolding.Local(p.Part, state)
				return slices.ContainsFunc(local.Moves, func(m vm.Move) bool { return m.Sync == action.index }), err
			})
		}
	}
	return nil
}

// fairNames returns one name for each label, and lets its other actions count as that.
func (w *Watch) fairNames(labels []string, as map[string]string) (fair []string) {
	for _, label := range labels {
		names := w.namesOf([]string{label})
		for i, name := range names {
			if i == 0 {
				fair = append(fair, name)
			} else {
				as[name] = names[0]
			}
		}
	}
	return fair
}

// Needed returns the sorted names of the actions that must not be hidden.
func (w *Watch) Needed() []string {
	names := slices.Concat(w.Restate(w.Formula).Formula.Labels(), w.namesOf(w.Weak), w.namesOf(w.Strong))
	for _, action := range w.Actions {
		if slices.ContainsFunc(action.Parties, func(p vm.Party) bool { return action.changes[p.Part] != "" }) {
			names = append(names, action.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// isTest reports whether a sync only serves a priority.
func (a *Assembly) isTest(sync int) bool { return a.steps <= sync && sync < a.tests }

// split replaces each action by its variants. The first keeps the action's place.
func (a *Assembly) split(ctx context.Context, limit int) error {
	for _, part := range slices.Sorted(maps.Keys(a.watch.flags)) {
		changes, err := a.changes(ctx, part, limit)
		if err != nil {
			return err
		}
		variants := map[int]int{}
		for i, action := range slices.Clone(a.Actions) {
			for j, c := range changes[action.index] {
				action.changes = maps.Clone(action.changes)
				if action.changes == nil {
					action.changes = map[int]change{}
				}
				action.changes[part] = c
				if j == 0 {
					a.Actions[i] = action
				} else {
					a.Actions = append(a.Actions, action)
				}
				if variants[action.index]++; variants[action.index] > mostVariants {
					return vm.Limit("one step changes what the formula asks about in too many ways")
				}
			}
		}
	}
	return nil
}

// changes explores a part, and returns what each sync can do to its flags.
func (a *Assembly) changes(ctx context.Context, part, limit int) (map[int][]change, error) {
	flags := a.watch.flags[part]
	values := map[int]change{vm.None: change(strings.Repeat("0", len(flags)))}
	a.watch.values[part] = values
	changes := map[int][]change{}
	for queue := []int{vm.None}; len(queue) > 0; queue = queue[1:] {
		if limit > 0 && len(values) > limit+1 {
			return nil, vm.Limit(fmt.Sprintf("%v in %s alone", lts.Exceeded(limit), a.names[part]))
		}
		local, err := a.unfolding.Local(part, queue[0])
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return nil, err
		}
		for _, m := range local.Moves {
			if m.To == vm.None || a.isTest(m.Sync) {
				continue
			}
			if values[m.To] == "" {
				if values[m.To], err = evaluate(flags, m.To); err != nil {
					return nil, err
				}
				queue = append(queue, m.To)
			}
			if c := a.watch.change(part, queue[0], m.To); !slices.Contains(changes[m.Sync], c) {
				changes[m.Sync] = append(changes[m.Sync], c)
			}
		}
	}
	return changes, nil
}

func evaluate(flags []flag, state int) (change, error) {
	values := []byte(strings.Repeat("0", len(flags)))
	for i, f := range flags {
		if holds, err := f.holds(state); err != nil {
			return "", err
		} else if holds {
			values[i] = '1'
		}
	}
	return change(values), nil
}

func (w *Watch) change(part, from, to int) change {
	before, after := w.values[part][from], w.values[part][to]
	if before == after {
		return ""
	}
	letters := []byte(after)
	for i := range letters {
		if letters[i] == before[i] {
			letters[i] = '-'
		}
	}
	return change(letters)
}

// namesOf returns the actions that have one of some labels.
func (a *Assembly) namesOf(labels []string) (names []string) {
	for _, action := range a.Actions {
		if action.Label != vm.Tau && slices.Contains(labels, action.Label) {
			names = append(names, action.Name)
		}
	}
	return names
}

// defineFlags gives each flag's fluent its actions and its first value.
func (a *Assembly) defineFlags() {
	for _, action := range a.Actions {
		for part, c := range action.changes {
			for i, letter := range c {
				switch atom := a.watch.flags[part][i].atom; letter {
				case '1':
					atom.Labels = append(atom.Labels, action.Name)
				case '0':
					atom.Ends = append(atom.Ends, action.Name)
				}
			}
		}
	}
	for part, flags := range a.watch.flags {
		for i, f := range flags {
			f.atom.Initially = !a.starts && a.watch.values[part][0][i] == '1'
		}
	}
}

// afterStart reads a formula from the joint start on, which is the position of the initial state, or
// else from the step after that.
func (a *Assembly) afterStart(f *ltl.Formula, initial bool) *ltl.Formula {
	var names []string
	for _, action := range a.Actions {
		if action.index == vm.None {
			names = append(names, action.Name)
		}
	}
	start := ltl.Event(names...)
	if !initial {
		f = ltl.Until(start, ltl.And(ltl.Not(start), f))
	}
	return ltl.Until(ltl.Not(start), ltl.And(start, f))
}
