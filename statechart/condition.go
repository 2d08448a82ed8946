package statechart

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/proviso-go/proviso/vm"
)

// This file turns a property's conditions into synchronisation, so that the property reads no
// other chart. If it asks about locked on the event write, it gets a copy of that label for each
// valuation: write[locked] and write[!locked]. Each synchronisation vector for write is split
// likewise. The chart that has the proposition joins both, and enables only the one that is true.

const (
	// maxAsked bounds the propositions that properties ask about in one step.
	maxAsked = 10
	// maxSplit bounds the vectors that splitting makes.
	maxSplit = 1 << 20
)

// A condition is one argument of When or Unless.
type condition struct {
	literal
	place string
}

// When adds a guard on the propositions of other charts: all of them must hold in the state
// from which the event happens. Those charts need not take part in the event. See
// [Chart.Proposition].
//
// Only a property, which is a chart given to [System.Require], can have such a guard.
func (t *Transition) When(propositions ...string) *Transition { return t.want(propositions, true) }

// Unless is like [Transition.When], but none of the propositions may hold.
func (t *Transition) Unless(propositions ...string) *Transition { return t.want(propositions, false) }

func (t *Transition) want(names []string, value bool) *Transition {
	c := t.source.chart
	place := c.edit()
	if len(names) == 0 {
		c.mistake(place, "When and Unless need a proposition")
	}
	for _, name := range names {
		if t.conditions.has(literal{name, !value}) {
			c.mistake(place, "proposition %s is in both When and Unless, so the transition could never be taken", name)
		}
		t.conditions = append(t.conditions, condition{literal{name, value}, place})
	}
	return t
}

type conditions []condition

func (cs conditions) has(l literal) bool {
	return slices.ContainsFunc(cs, func(c condition) bool { return c.literal == l })
}

func (cs conditions) String() string {
	if cs == nil {
		return ""
	}
	v := make(valuation, len(cs))
	for i, c := range cs {
		v[i] = c.literal
	}
	return v.String()
}

// asksOn reports whether a transition on a label's event has conditions.
func (c *Chart) asksOn(label string) bool {
	return slices.ContainsFunc(c.transitions, func(t *Transition) bool { return t.conditions != nil && vm.EventOf(t.event) == vm.EventOf(label) })
}

// A question is the set of propositions that a property asks about on one label, in any of its
// states. The copy of the label for a valuation has the number first+bits, where bit i says that
// names[i] holds.
type question struct {
	names []string // sorted
	first int
	place string
}

func (q *question) valuation(bits int) valuation {
	v := make(valuation, len(q.names))
	for i, name := range q.names {
		v[i] = literal{name, bits>>i&1 == 1}
	}
	return v
}

// copies returns the copies of the label on which a transition can be taken.
func (q *question) copies(t *Transition) (labels []int) {
	mask, wanted := 0, 0
	for _, c := range t.conditions {
		i, _ := slices.BinarySearch(q.names, c.name)
		mask |= 1 << i
		if c.value {
			wanted |= 1 << i
		}
	}
	for bits := range 1 << len(q.names) {
		if bits&mask == wanted {
			labels = append(labels, q.first+bits)
		}
	}
	return labels
}

// addCopies appends to the machine's labels the copies of each that has conditions.
func (m *machine) addCopies(offered *labelSet) error {
	for _, t := range m.chart.transitions {
		if t.conditions == nil {
			continue
		}
		labels := m.named[t.event]
		if calls := offered.calls[t]; calls != nil {
			labels = nil
			for _, call := range calls {
				labels = append(labels, m.named[call.label]...) // none if it is internal
			}
		}
		if m.questions == nil {
			m.questions = make([]*question, len(m.labels))
		}
		for _, label := range labels {
			q := cmp.Or(m.questions[label], &question{place: t.conditions[0].place})
			for _, c := range t.conditions {
				if i, ok := slices.BinarySearch(q.names, c.name); !ok {
					q.names = slices.Insert(q.names, i, c.name)
				}
			}
			m.questions[label] = q
			if len(q.names) > maxAsked {
				return tooManyAsked(t.conditions[0].place, m.labels[label])
			}
		}
	}
	for label, q := range m.questions {
		if q == nil {
			continue
		}
		if q.first = len(m.labels); q.first+1<<len(q.names) > maxSplit {
			return tooManyValuations(q.place)
		}
		m.labels = append(m.labels, slices.Repeat(m.labels[label:label+1], 1<<len(q.names))...)
	}
	return nil
}

func tooManyAsked(place, label string) error {
	return fmt.Errorf("%s: properties ask about more than %d propositions on event %s; join those of one chart into one proposition", place, maxAsked, label)
}

func tooManyValuations(place string) error {
	return fmt.Errorf("%s: the events with conditions have more than %d combinations of arguments and propositions", place, maxSplit)
}

// question returns what the chart asks on a label, or nil.
func (m *machine) question(label int) *question {
	if label < len(m.questions) {
		return m.questions[label]
	}
	return nil
}

// A source is where a proposition gets its value.
type source struct{ part, proposition int }

// A splitter splits the synchronisation vectors of a model by valuation.
type splitter struct {
	*system
	scopes  map[*Chart]scope
	owners  map[int]*owner // by part
	sources map[string]source
}

// addPropositions gives the network its propositions, and lets its properties ask about them.
func (sys *system) addPropositions(net *vm.Network, scopes map[*Chart]scope) error {
	s := splitter{sys, scopes, map[int]*owner{}, map[string]source{}}
	for part, m := range sys.machines {
		if m.chart.propositions != nil {
			s.owners[part] = newOwner(m)
		}
		for i, p := range m.chart.propositions {
			s.sources[scopes[m.chart].prefix+p.name] = source{part, i}
		}
	}
	if len(s.owners) == 0 {
		return nil
	}
	if slices.ContainsFunc(sys.machines, func(m *machine) bool { return m.questions != nil }) {
		var err error
		if net.Syncs, err = s.splitAll(net.Vectors()); err != nil {
			return err
		}
	}
	net.Labellings = map[int]*vm.Labelling{}
	for part, m := range sys.machines {
		if o := s.owners[part]; o != nil {
			net.Replace(part, o)
			net.Labellings[part] = o.labelling(scopes[m.chart].prefix)
		} else if m.questions != nil {
			m.showCopies()
			net.Labellings[part] = &vm.Labelling{Events: m.labels[:m.visible]}
		}
	}
	return nil
}

// showCopies adds a property's copies to its alphabet, which until now had only its events.
func (m *machine) showCopies() {
	for label, q := range m.questions {
		for bits := 0; q != nil && bits < 1<<len(q.names); bits++ {
			m.alphabet = append(m.alphabet, m.labels[label]+q.valuation(bits).String())
		}
	}
}

func (s splitter) splitAll(whole []vm.Sync) (split []vm.Sync, err error) {
	for _, sync := range whole {
		asked, place := s.asked(sync)
		label := cmp.Or(sync.Label, sync.Hidden)
		switch {
		case asked == nil:
			split = append(split, sync)
			continue
		case sync.Parties[0].Part >= s.components:
			return nil, fmt.Errorf("%s: event %s has a condition, but no chart takes part in it, only properties", place, label)
		case len(asked) > maxAsked:
			return nil, tooManyAsked(place, label)
		case len(split)+1<<len(asked) > maxSplit:
			return nil, tooManyValuations(place)
		}
		for bits := range 1 << len(asked) {
			piece := sync
			piece.Parties = s.parties(sync.Parties, asked, bits)
			split = append(split, piece)
		}
	}
	return split, nil
}

// asked returns the propositions that a vector's parties ask about, in order, and one place
// where they do.
func (s splitter) asked(sync vm.Sync) (asked []source, place string) {
	for _, p := range sync.Parties {
		if q := s.machines[p.Part].question(p.Label); q != nil {
			for _, name := range q.names {
				asked = append(asked, s.source(p.Part, name))
				place = q.place
			}
		}
	}
	slices.SortFunc(asked, func(a, b source) int { return cmp.Or(a.part-b.part, a.proposition-b.proposition) })
	return slices.Compact(asked), place
}

// source finds a proposition by the name that a property gives it.
func (s splitter) source(property int, name string) source {
	return s.sources[s.scopes[s.machines[property].chart].prefix+name]
}

// parties returns the parties of one piece of a split vector: that in which asked[i] holds if
// bit i is set.
func (s splitter) parties(whole []vm.Party, asked []source, bits int) []vm.Party {
	parties := slices.Clone(whole)
	for i, p := range parties {
		if q := s.machines[p.Part].question(p.Label); q != nil {
			parties[i].Label = q.first
			for j, name := range q.names {
				parties[i].Label += (bits >> slices.Index(asked, s.source(p.Part, name)) & 1) << j
			}
		}
	}
	for i := 0; i < len(asked); {
		part := asked[i].part
		wants := []want(nil)
		for ; i < len(asked) && asked[i].part == part; i++ {
			wants = append(wants, want{asked[i].proposition, bits>>i&1 == 1})
		}
		at, takesPart := slices.BinarySearchFunc(parties, part, func(p vm.Party, part int) int { return p.Part - part })
		if !takesPart {
			parties = slices.Insert(parties, at, vm.Party{Part: part, Label: test})
		}
		parties[at].Label = s.owners[part].guarded(parties[at].Label, wants)
	}
	return parties
}
