package rules

import (
	"slices"
	"strings"

	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
	"github.com/proviso-go/proviso/vm/object"
)

// An event is what a sentence can name: a label, by its index in the alphabet; a
// bare name, which stands for all its labels; or a class of labels that
// have the same edges.
type event int32

const noEvent event = -1

// minClass is the least size of a class that is named as a set. Fewer read better
// with a sentence each.
const minClass = 5

// A vocabulary holds the events of an automaton.
type vocabulary struct {
	names  []string  // by event
	labels [][]int32 // by event; the first of a class stands for the others
	exact  []event   // by label: the narrowest event that holds it
	bare   []event   // by label: the widest
	// branching are the bare names of calls whose results matter. It is too weak to say that something must follow one.
	branching map[event]bool
}

// newVocabulary gives no bare name to an event of which some labels are hidden:
// a sentence with it would speak of those too.
func newVocabulary(l *lts.LTS, hidden []string) *vocabulary {
	alphabet := l.Alphabet()
	family, partly := map[string][]int32{}, map[string]bool{"": true}
	for _, label := range hidden {
		partly[vm.EventOf(label)] = true
	}
	v := &vocabulary{names: slices.Clone(alphabet)}
	for i, label := range alphabet {
		family[vm.EventOf(label)] = append(family[vm.EventOf(label)], int32(i))
		v.labels = append(v.labels, []int32{int32(i)})
		v.exact = append(v.exact, event(i))
	}
	v.bare = slices.Clone(v.exact)
	for i, label := range alphabet {
		name := vm.EventOf(label)
		labels := family[name]
		if label == name && (len(labels) > 1 || partly[name]) {
			v.names[i] += "()"
		}
		if len(labels) > 1 && labels[0] == int32(i) && !partly[name] {
			v.add(name, labels, v.bare)
		}
	}
	v.addClasses(l)
	return v
}

var outcomes = map[object.Outcome]string{
	object.Succeeded: " succeeded", object.True: " returned true", object.False: " returned false", object.Failed: " failed",
}

// wordOutcomes names the labels as in "next returned true".
func (v *vocabulary) wordOutcomes(alphabet []string) {
	v.branching = map[event]bool{}
	for i, label := range alphabet {
		if name, outcome := object.Split(label); v.names[i] != name {
			v.names[i] = name + outcomes[outcome]
			v.branching[v.bare[i]] = v.bare[i] != v.exact[i]
		}
	}
}

// add makes an event of the labels, and enters it for each of them.
func (v *vocabulary) add(name string, labels []int32, into []event) {
	for _, label := range labels {
		into[label] = event(len(v.names))
	}
	v.names, v.labels = append(v.names, name), append(v.labels, labels)
}

// addClasses loses no rule: what holds for one label holds for its class. A class
// lies within one bare name or outside all, so two events nest or are disjoint.
func (v *vocabulary) addClasses(l *lts.LTS) {
	type key struct {
		bare  event
		class int32
	}
	var keys []key
	classes := map[key][]int32{}
	for label, class := range automata.LabelClasses(l) {
		k := key{v.bare[label], class}
		if k.bare == event(label) {
			k.bare = noEvent
		}
		if classes[k] == nil {
			keys = append(keys, k)
		}
		classes[k] = append(classes[k], int32(label))
	}
	for _, k := range keys {
		labels := classes[k]
		switch {
		case k.bare != noEvent && len(labels) == len(v.labels[k.bare]):
			for _, label := range labels {
				v.exact[label] = k.bare
			}
		case len(labels) >= minClass:
			names := make([]string, len(labels))
			for i, label := range labels {
				names[i] = v.names[label]
			}
			v.add("{"+strings.Join(names, ", ")+"}", labels, v.exact)
			for _, label := range labels {
				if k.bare == noEvent {
					v.bare[label] = v.exact[label]
				}
			}
		}
	}
}

// keepRepresentatives returns the automaton with just the first label of each class.
func (v *vocabulary) keepRepresentatives(l *lts.LTS) *lts.LTS {
	spare := func(label int32) bool { return v.labels[v.exact[label]][0] != label }
	for e, labels := range v.labels {
		if e >= len(v.exact) {
			v.labels[e] = slices.DeleteFunc(labels, spare)
		}
	}
	b := lts.NewBuilder(l.Alphabet())
	var edges []lts.Edge
	for s := range int32(l.States()) {
		edges = append(edges[:0], l.Edges(s)...)
		b.Add(slices.DeleteFunc(edges, func(e lts.Edge) bool { return spare(e.Label) })...)
	}
	return b.LTS()
}

func (v *vocabulary) overlap(a, b event) bool {
	if a == noEvent || b == noEvent {
		return false
	}
	return a == b || v.bare[v.labels[a][0]] == b || v.bare[v.labels[b][0]] == a
}
