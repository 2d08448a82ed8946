package statechart

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/compose"
	"github.com/proviso-go/proviso/vm/ltl"
)

// Satisfy adds a formula of linear temporal logic that every fair run must satisfy, and returns c.
// It has FSP's syntax, over the chart's events, propositions and states:
//
//	c.Satisfy("answered", "[](request -> <>reply)")
//
// The runs are those of the whole model, of which the chart may be a part.
func (c *Chart) Satisfy(name, formula string) *Chart {
	c.temporal.add(c.edit(), satisfy(name, formula))
	return c
}

// LeadsTo asks that whenever from holds, to holds then or later, and returns c. The functions
// are bound by the same rules as that of [Chart.Invariant]. Reports give the name.
func (c *Chart) LeadsTo(name string, from, to func() bool) *Chart {
	c.temporal.add(c.edit(), leadsTo(name, from, to))
	return c
}

// Eventually asks that a condition holds at some time in every fair run, and returns c.
func (c *Chart) Eventually(name string, holds func() bool) *Chart {
	c.temporal.add(c.edit(), eventually(name, holds))
	return c
}

// AlwaysEventually asks that a condition holds again and again in every fair run, and returns c.
// A run that ends stays in its last state, where the condition must then hold.
func (c *Chart) AlwaysEventually(name string, holds func() bool) *Chart {
	c.temporal.add(c.edit(), alwaysEventually(name, holds))
	return c
}

// Fair leaves out the runs in which one of the events stays enabled and never happens, and
// returns c. This is weak fairness. An event is enabled when the whole model can take it, and a
// name such as "put" makes each of its labels fair. Only formulas are affected, but all of them.
func (c *Chart) Fair(events ...string) *Chart {
	c.temporal.weak = mention(c.temporal.weak, c.edit(), events)
	return c
}

// StronglyFair is like [Chart.Fair], but it is enough that an event is enabled again and again.
func (c *Chart) StronglyFair(events ...string) *Chart {
	c.temporal.strong = mention(c.temporal.strong, c.edit(), events)
	return c
}

// Satisfy is as [Chart.Satisfy], over the events, propositions and states of all the system's charts.
func (s *System) Satisfy(name, formula string) *System {
	s.temporal.add(caller(), satisfy(name, formula))
	return s
}

// LeadsTo is as [Chart.LeadsTo]. The functions may read all the system's charts.
func (s *System) LeadsTo(name string, from, to func() bool) *System {
	s.temporal.add(caller(), leadsTo(name, from, to))
	return s
}

// Eventually is as [Chart.Eventually]. The function may read all the system's charts.
func (s *System) Eventually(name string, holds func() bool) *System {
	s.temporal.add(caller(), eventually(name, holds))
	return s
}

// AlwaysEventually is as [Chart.AlwaysEventually]. The function may read all the system's charts.
func (s *System) AlwaysEventually(name string, holds func() bool) *System {
	s.temporal.add(caller(), alwaysEventually(name, holds))
	return s
}

// Fair is as [Chart.Fair].
func (s *System) Fair(events ...string) *System {
	s.temporal.weak = mention(s.temporal.weak, caller(), events)
	return s
}

// StronglyFair is as [Chart.StronglyFair].
func (s *System) StronglyFair(events ...string) *System {
	s.temporal.strong = mention(s.temporal.strong, caller(), events)
	return s
}

// temporal is what a chart or a system says about whole runs.
type temporal struct {
	demands      []demand
	weak, strong []ltl.Mention
}

// A demand is the text of a formula, or a pattern over some conditions.
type demand struct {
	name, place string
	text        string
	conditions  []func() bool
	pattern     func(conditions []*ltl.Formula) *ltl.Formula
	violation   string
}

func satisfy(name, formula string) demand {
	return demand{name: name, text: formula, violation: "a run violates " + formula}
}

func leadsTo(name string, from, to func() bool) demand {
	return demand{
		name: name, conditions: []func() bool{from, to},
		pattern:   func(c []*ltl.Formula) *ltl.Formula { return ltl.Always(ltl.Implies(c[0], ltl.Eventually(c[1]))) },
		violation: "the first condition holds, and the second never follows",
	}
}

func eventually(name string, holds func() bool) demand {
	return demand{
		name: name, conditions: []func() bool{holds},
		pattern:   func(c []*ltl.Formula) *ltl.Formula { return ltl.Eventually(c[0]) },
		violation: "the condition never holds",
	}
}

func alwaysEventually(name string, holds func() bool) demand {
	return demand{
		name: name, conditions: []func() bool{holds},
		pattern:   func(c []*ltl.Formula) *ltl.Formula { return ltl.Always(ltl.Eventually(c[0])) },
		violation: "from some step on, the condition never holds again",
	}
}

func (t *temporal) add(place string, c demand) {
	c.place = place
	t.demands = append(t.demands, c)
}

func mention(list []ltl.Mention, place string, events []string) []ltl.Mention {
	for _, event := range events {
		list = append(list, ltl.Mention{Event: event, Place: place})
	}
	return list
}

// A declarer is a chart or a system that has something to say about runs, or that hides events
// which a formula on the whole model may see.
type declarer struct {
	*temporal
	model Model
	scope
}

// addTemporal notes the declarations of a chart or a system, and their mistakes.
func (flat *flatModel) addTemporal(m Model, t *temporal, at scope) {
	if _, s := m.self(); t.demands == nil && t.weak == nil && t.strong == nil && (at.around != nil || s == nil || !s.hides) {
		return
	}
	flat.declarers = append(flat.declarers, declarer{t, m, at})
	for i, c := range t.demands {
		switch {
		case strings.TrimSpace(c.name) == "":
			flat.mistake(c.place, "a formula needs a name")
		case slices.ContainsFunc(t.demands[:i], func(other demand) bool { return other.name == c.name }):
			flat.mistake(c.place, fmt.Sprintf("duplicate formula %q", c.name))
		case slices.ContainsFunc(c.conditions, func(holds func() bool) bool { return holds == nil }):
			flat.mistake(c.place, fmt.Sprintf("a condition of %q has no function", c.name))
		}
	}
}

// declare gives the network the declarations, in the names of their own charts and systems. The
// machines must not yet have labels for propositions.
func (sys *system) declare(net *vm.Network, declarers []declarer) (err error) {
	trials := sync.OnceValue(sys.trials)
	sys.addTrials(net, trials)
	names := map[string]int{}
	for _, d := range declarers {
		all := ltl.Declarations{Weak: d.weak, Strong: d.strong, Whole: d.around == nil, Prefix: d.prefix}
		if all.Events, all.Parts, err = d.events(); err != nil {
			return err
		}
		for _, c := range d.demands {
			f := ltl.Declared{Name: d.prefix + c.name, Place: c.place, Text: c.text, Words: c.violation}
			if names[f.Name]++; names[f.Name] > 1 {
				f.Name = fmt.Sprintf("%s#%d", f.Name, names[f.Name])
			}
			if c.pattern != nil {
				chart, _ := d.model.self()
				f.Formula = c.pattern(sys.addConditions(net, chart, f, c.conditions, trials()))
			}
			all.Formulas = append(all.Formulas, f)
		}
		net.Declarations = append(net.Declarations, all)
	}
	return nil
}

// events returns the labels that the declarations can name, and the parts that take them.
// Those that the declarer itself hides are among them.
func (d declarer) events() (aliases []ltl.Alias, parts []int, err error) {
	m, around := d.model, slices.Clip(d.around)
	for _, s := m.self(); s != nil && s.hides; _, s = m.self() {
		m, around = s.parts[0], append(around, s)
	}
	net, err := synchronise(m)
	if err != nil {
		return nil, nil, err
	}
	for _, part := range net.Parts() {
		parts = append(parts, part.(*machine).index)
	}
	takers := map[string][]int{}
	for _, s := range net.Vectors() {
		for _, p := range s.Parties {
			takers[s.Label] = append(takers[s.Label], parts[p.Part])
		}
	}
	for _, name := range compose.Alphabet(net) {
		a := ltl.Alias{Name: name, Label: name, Parts: append([]int{}, takers[name]...)}
		for _, s := range slices.Backward(around) {
			switch {
			case a.Hidden != "" || s.rename == nil:
				a.Label = s.prefix + a.Label
			case s.rename(a.Label) == vm.Tau:
				a.Hidden = a.Label
			default:
				a.Label = s.rename(a.Label)
			}
		}
		aliases = append(aliases, a)
	}
	return aliases, parts, nil
}

// addConditions gives the network the conditions of a formula, and returns their atoms. The chart
// is nil if they are a system's.
func (sys *system) addConditions(net *vm.Network, chart *Chart, f ltl.Declared, conditions []func() bool, trials []trial) (atoms []*ltl.Formula) {
	if net.Conditions == nil {
		net.Conditions = map[string]vm.Condition{}
	}
	for i, holds := range conditions {
		which := "the condition"
		if len(conditions) > 1 {
			which = [...]string{"the first condition", "the second condition"}[i]
		}
		test := &invariant{fmt.Sprintf("%s of %q", which, f.Name), f.Place, holds}
		test.holds = sys.withTrials(net, trials, *test)
		c := vm.Condition{Holds: func() (bool, error) { return sys.test(test) }}
		if chart != nil {
			c = vm.Condition{Holds: func() (bool, error) { return chart.machine.test(test) }, Reads: chart.machine}
		}
		net.Conditions[test.name] = c
		atoms = append(atoms, ltl.Proposition(test.name))
	}
	return atoms
}

// test evaluates a condition that may read every chart.
func (sys *system) test(c *invariant) (holds bool, err error) {
	sys.running, sys.condition = everything, c
	read := len(sys.read)
	defer func() {
		if r := sys.cause(recover()); r != nil {
			err = recovered(r, sys.doing())
		}
		sys.running, sys.condition, sys.read = nobody, nil, sys.read[:read]
	}()
	return c.holds(), nil
}

// test evaluates a condition on the machine's own states and data.
func (m *machine) test(c *invariant) (holds bool, err error) {
	m.system.running, m.system.condition = m.index, c
	defer func() { m.system.condition = nil }()
	defer m.finish(&err)
	m.doing.what = inCondition
	return c.holds(), nil
}
