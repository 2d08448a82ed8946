package ltl

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/vm/internal/limit"
)

// ErrNotSafety says that only an endless run shows some violation of a formula.
var ErrNotSafety = errors.New("it is not a safety formula")

// ErrUnsatisfiable says that even the empty prefix is bad.
var ErrUnsatisfiable = errors.New("no run satisfies it")

// Bad stands for the state after a bad prefix.
const Bad = -1

// maxPrefixEdges bounds the table of [BadPrefixes].
const maxPrefixEdges = 1 << 24

// BadPrefixes returns the deterministic automaton of a safety formula over events and fluents, in
// which each position has a label of the alphabet. Its start is state 0, and next[state][i] is
// the state after alphabet[i], or [Bad]. Any other formula gives [ErrNotSafety] or [ErrUnsatisfiable].
func BadPrefixes(ctx context.Context, f *Formula, alphabet []string) (next [][]int, err error) {
	a, err := Translate(ctx, f)
	switch {
	case err != nil:
		return nil, err
	case a.conditions != nil:
		return nil, fmt.Errorf("%v is neither an event nor a fluent", a.Conditions()[0])
	case !a.Safety():
		return nil, ErrNotSafety
	}
	// A prefix is bad only if nothing can mend it, not even a position without an event.
	if next, err = a.determinise(ctx, append(slices.Clip(alphabet), "")); err != nil {
		return nil, err
	}
	bad := make([]bool, len(next))
	isGood := func(q int) bool { return q != Bad && !bad[q] }
	for changed := true; changed; {
		changed = false
		for q, row := range slices.Backward(next) {
			if !bad[q] && !slices.ContainsFunc(row, isGood) {
				bad[q], changed = true, true
			}
		}
	}
	if bad[0] {
		return nil, ErrUnsatisfiable
	}
	kept, numbers := [][]int{next[0]}, map[int]int{0: 0}
	for q := 0; q < len(kept); q++ {
		kept[q] = kept[q][:len(alphabet)]
		for i, to := range kept[q] {
			if !isGood(to) {
				kept[q][i] = Bad
				continue
			}
			if _, ok := numbers[to]; !ok {
				numbers[to], kept = len(kept), append(kept, next[to])
			}
			kept[q][i] = numbers[to]
		}
	}
	return kept, nil
}

// determinise is the subset construction on nodes.
func (a *Automaton) determinise(ctx context.Context, alphabet []string) (next [][]int, err error) {
	t := a.Tracker()
	sets, numbers := [][]int{{0}}, map[string]int{"[0]": 0}
	for q := 0; q < len(sets); q++ {
		if ctx.Err() != nil {
			return nil, limit.Error(context.Cause(ctx).Error())
		}
		if len(sets)*len(alphabet) > maxPrefixEdges {
			return nil, errTooLarge
		}
		row := make([]int, len(alphabet))
		for i, label := range alphabet {
			var set []int
			for _, n := range sets[q] {
				for _, m := range t.Row(n, nil).On(a.Class(label)).Follow {
					set = append(set, m.Node)
				}
			}
			if slices.ContainsFunc(set, func(n int) bool { return t.Row(n, nil).Doomed }) {
				row[i] = Bad
				continue
			}
			set = slices.DeleteFunc(set, func(n int) bool { return a.nodes.node(n).state == a.lost })
			slices.Sort(set)
			set = slices.Compact(set)
			key := fmt.Sprint(set)
			if _, ok := numbers[key]; !ok {
				numbers[key], sets = len(sets), append(sets, set)
			}
			row[i] = numbers[key]
		}
		next = append(next, row)
	}
	return next, nil
}
