package strategy

import (
	"maps"
	"slices"

	"github.com/proviso-go/proviso/vm/lts"
)

// A labelSet is a set of labels.
type labelSet map[string]bool

func setOf(lists ...[]string) labelSet {
	set := labelSet{}
	for _, labels := range lists {
		for _, label := range labels {
			set[label] = true
		}
	}
	return set
}

// project returns the labels of a word that are in the set.
func (set labelSet) project(word []string) []string {
	return slices.DeleteFunc(slices.Clone(word), func(label string) bool { return !set[label] })
}

// interleave merges the words of two sides that meet on a set of labels, and agree on those.
// If one has fewer of them, the other is cut short there.
func (set labelSet) interleave(a, b []string) (woven []string) {
	shared := func(label string) bool { return set[label] }
	for {
		i, j := slices.IndexFunc(a, shared), slices.IndexFunc(b, shared)
		if i < 0 || j < 0 {
			if i >= 0 {
				a = a[:i]
			}
			if j >= 0 {
				b = b[:j]
			}
			return slices.Concat(woven, a, b)
		}
		woven = append(append(woven, a[:i]...), b[:j+1]...)
		a = a[i+1:]
		b = b[j+1:]
	}
}

// labelsOf returns each label of some graphs once.
func labelsOf(graphs []*lts.LTS) (labels []string) {
	seen := labelSet{}
	for _, g := range graphs {
		for _, label := range g.Alphabet() {
			if !seen[label] {
				seen[label] = true
				labels = append(labels, label)
			}
		}
	}
	return labels
}

// widen is alphabet refinement. The traces a and b of two sides agree on an assumption's alphabet,
// but not on all the labels that the sides share. Cut at the labels of the alphabet, they fall into
// stretches. It adds to the set the labels of the first stretch in which they differ.
func (set labelSet) widen(alphabet, shared, a, b []string) {
	known, both := setOf(alphabet), setOf(shared)
	stretch := func(word []string) (first, rest []string) {
		if i := slices.IndexFunc(word, func(label string) bool { return known[label] }); i >= 0 {
			return word[:i], word[i+1:]
		}
		return word, nil
	}
	for a, b = both.project(a), both.project(b); len(a)+len(b) > 0; {
		var x, y []string
		x, a = stretch(a)
		y, b = stretch(b)
		if !slices.Equal(x, y) {
			maps.Copy(set, setOf(x, y))
			return
		}
	}
}
