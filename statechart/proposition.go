package statechart

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/vm"
)

// A proposition is a named condition on one chart.
type proposition struct {
	name, place string
	holds       func() bool
}

// Proposition names a condition on the chart's own states and data, and returns c. A property
// can then ask about it with [Transition.When] and [Transition.Unless]:
//
//	lock.Proposition("locked", held.Active)
//	idle.On("write").When("locked") // in a property: any other write is a violation
//
// Like a guard, the function must change nothing. Names must be unique in a model, once
// [Prefix] has been put before each.
func (c *Chart) Proposition(name string, holds func() bool) *Chart {
	place := c.edit()
	switch {
	case strings.TrimSpace(name) == "" || strings.ContainsAny(name, "[]!,"):
		c.mistake(place, "%q cannot name a proposition: it is blank, or has one of [ ] ! and a comma", name)
	case holds == nil:
		c.mistake(place, "proposition %q has no function", name)
	default:
		c.propositions = append(c.propositions, proposition{name, place, holds})
	}
	return c
}

// A literal says that a proposition has a value.
type literal struct {
	name  string
	value bool
}

// A valuation gives some propositions their values.
type valuation []literal

// String is as in [locked,!full].
func (v valuation) String() string {
	texts := make([]string, len(v))
	for i, l := range v {
		texts[i] = l.name
		if !l.value {
			texts[i] = "!" + l.name
		}
	}
	return "[" + strings.Join(texts, ",") + "]"
}

// An owner is the component of a chart that has propositions. After the machine's own labels it
// has copies such as write[locked], which are enabled only under their valuation.
type owner struct {
	*machine
	values []bool // of the propositions, as the latest call of Enabled found them
	failed bool   // one of them panicked instead
	copies []guardedLabel
	byKey  map[labelKey]int
}

// A guardedLabel is one of the machine's labels, or a test, under a valuation.
type guardedLabel struct {
	original int
	wants    []want
}

// test stands for the original of a label such as [locked], whose step does nothing. A chart has
// one if it is asked about an event that it takes no part in.
const test = -1

// A want is a literal, by the index of its proposition.
type want struct {
	proposition int
	value       bool
}

type labelKey struct {
	original  int
	valuation string
}

func newOwner(m *machine) *owner {
	slices.SortFunc(m.chart.propositions, func(a, b proposition) int { return strings.Compare(a.name, b.name) })
	return &owner{machine: m, values: make([]bool, len(m.chart.propositions)), byKey: map[labelKey]int{}}
}

// guarded returns the copy of a label for a valuation, and adds it if it is new.
func (o *owner) guarded(original int, wants []want) int {
	v := make(valuation, len(wants))
	for i, w := range wants {
		v[i] = literal{o.chart.propositions[w.proposition].name, w.value}
	}
	key := labelKey{original, v.String()}
	label, ok := o.byKey[key]
	if !ok {
		label, o.byKey[key] = len(o.alphabet), len(o.alphabet)
		o.alphabet = append(o.alphabet, o.event(original)+key.valuation)
		o.copies = append(o.copies, guardedLabel{original, wants})
	}
	return label
}

func (o *owner) event(original int) string {
	if original == test {
		return vm.Tau
	}
	return o.labels[original]
}

func (o *owner) original(label int) int {
	if label < o.visible {
		return label
	}
	return o.copies[label-o.visible].original
}

// Enabled evaluates every proposition, asked for or not, so that the audit of guards covers them.
func (o *owner) Enabled(labels []int) ([]int, error) {
	err := o.evaluate()
	if o.failed = err != nil; o.failed {
		return labels, err
	}
	start := len(labels)
	if labels, err = o.machine.Enabled(labels); err != nil {
		return labels, err
	}
	own := labels[start:]
	for i, c := range o.copies {
		if _, ok := slices.BinarySearch(own, c.original); (ok || c.original == test) && !slices.ContainsFunc(c.wants, o.denies) {
			labels = append(labels, o.visible+i)
		}
	}
	return labels, nil
}

func (o *owner) denies(w want) bool { return o.values[w.proposition] != w.value }

func (o *owner) evaluate() (err error) {
	o.system.running = o.index
	defer o.finish(&err)
	for i, p := range o.chart.propositions {
		o.doing.what, o.doing.index = inProposition, int32(i)
		o.values[i] = p.holds()
	}
	return nil
}

func (o *owner) Take(label int, step *vm.Step) error {
	if label = o.original(label); label == test {
		return nil
	}
	return o.machine.Take(label, step)
}

// Selected is [machine.Selected], followed by the propositions that hold.
func (o *owner) Selected(labels []int) []int {
	if o.failed {
		return nil
	}
	own, _ := slices.BinarySearch(labels, o.visible)
	list := append(o.machine.Selected(labels[:own]), -3)
	for i, holds := range o.values {
		if holds {
			list = append(list, i)
		}
	}
	return list
}

func (o *owner) labelling(prefix string) *vm.Labelling {
	l := &vm.Labelling{Holds: func() []bool { return o.values }}
	for _, p := range o.chart.propositions {
		l.Propositions = append(l.Propositions, prefix+p.name)
	}
	for label := range o.alphabet {
		l.Events = append(l.Events, o.event(o.original(label)))
	}
	return l
}

// checkPropositions notes the mistakes in how a model names propositions and asks about them.
func (flat *flatModel) checkPropositions() {
	places := map[string]string{}
	names := []string(nil)
	for _, c := range flat.charts {
		for _, p := range c.propositions {
			name := flat.scopes[c].prefix + p.name
			if first, ok := places[name]; ok {
				flat.mistake(p.place, fmt.Sprintf("chart %s: duplicate proposition %s, first declared at %s; Prefix keeps copies of a chart apart", c.name, name, first))
				continue
			}
			places[name] = p.place
			names = append(names, name)
		}
		for _, t := range c.transitions {
			if t.conditions != nil {
				flat.mistake(t.conditions[0].place, fmt.Sprintf("chart %s: When and Unless are only for a chart given to Require; use If, or meet on an event", c.name))
			}
		}
	}
	for _, c := range flat.properties {
		for _, p := range c.propositions {
			flat.mistake(p.place, fmt.Sprintf("chart %s: a property only watches, and cannot have propositions of its own; use If", c.name))
		}
		for _, t := range c.transitions {
			for _, asked := range t.conditions {
				if name := flat.scopes[c].prefix + asked.name; places[name] == "" {
					flat.mistake(asked.place, fmt.Sprintf("chart %s: there is no proposition %s; the model has %s", c.name, name, listOrNone(names)))
				}
			}
		}
	}
}

func listOrNone(names []string) string {
	if names == nil {
		return "none"
	}
	return strings.Join(names, ", ")
}
