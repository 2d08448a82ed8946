package statechart

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/heap"
)

// Options adapt a model to the job at hand. The zero value checks it as written.
type Options struct {
	// Labels are offered from outside the model, such as by an assumption. A transition
	// without a Param takes those of its event. A chart from SCXML takes part in each
	// that one of its event descriptors matches.
	Labels []string
	// Constants point to memory outside Data that must keep its identity when an action
	// stores a pointer to it.
	Constants []heap.Root
	// Slices says how much of a slice, besides its elements, is part of the state.
	Slices heap.Detail
	// ListAssertions adds each Assert that runs to the coverage, so that those which never
	// fail are listed too. It slows the search.
	ListAssertions bool

	// Never lists states that it is a violation to enter, and Always states that
	// a path must have entered when it ends. They are named as in the coverage,
	// after their chart's name and a dot if the model has several charts.
	Never, Always []string
	// MustFinish makes it a violation if a path ends before every chart has.
	MustFinish bool

	// Replays, if not nil, is shared by all instances of one model. It is not for users.
	Replays *Replays
}

// Compile turns a model into a network that package [vm] can search, or returns all its
// mistakes as one error. The command calls it; a program needs it only to run an analysis
// of its own.
//
// The network runs the model's own closures, so a model can be compiled only once.
// A [vm.Model] must therefore build it anew on each call.
func Compile(model Model, opts Options) (*vm.Network, error) {
	flat, err := flatten(model, opts.Replays)
	if err != nil {
		return nil, err
	}
	charts := slices.Concat(flat.charts, flat.properties)
	if flat.hasMail() {
		flat.addMailboxes()
	}
	labels, err := offeredLabels(model, flat, opts.Labels)
	if err != nil {
		return nil, err
	}
	sys := &system{running: nobody, invariants: flat.invariants, components: len(flat.charts), mustFinish: opts.MustFinish, hidesNilPanics: hidesNilPanics()}
	taken := map[string]int{}
	for i, c := range charts {
		m := &machine{chart: c, system: sys, index: i, prefix: flat.scopes[c].prefix, name: flat.scopes[c].prefix + c.name}
		taken[m.name]++
		if taken[m.name] > 1 {
			m.name = fmt.Sprintf("%s#%d", m.name, taken[m.name])
		}
		if opts.ListAssertions {
			m.assertions = &itemSet{}
		}
		m.handle.m = m
		m.number(c.root)
		if c.timed {
			m.addClocks()
		}
		outside := opts.Labels
		if flat.scopes[c].renamed {
			outside = nil
		}
		if err := m.numberLabels(labels[c], outside); err != nil {
			return nil, err
		}
		if c.timed {
			m.hideTimers()
		}
		c.machine = m
		sys.machines = append(sys.machines, m)
	}
	if err := sys.markStates(opts); err != nil {
		return nil, err
	}
	constants := sys.constants(opts)
	if err := sys.planData(constants); err != nil {
		return nil, err
	}
	isData := sys.dataTest()
	for _, m := range sys.machines {
		m.planDirect(isData)
	}
	met, err := synchronise(model)
	if err != nil {
		return nil, err
	}
	net := sys.network()
	sys.net = net
	net.Syncs = met.Syncs
	net.Groups = met.Groups
	net.Clocks = sys.clockSets()
	if flat.hasMail() {
		sys.addMail(net, flat, constants)
	}
	net.Constraints, net.Sometimes = sys.addPredicates(net, "the constraint", flat.constraints), sys.addPredicates(net, "Sometimes", flat.sometimes)
	if net.Symmetry, err = sys.symmetry(flat.groups, opts); err != nil {
		return nil, err
	}
	if err := sys.declare(net, flat.declarers); err != nil {
		return nil, err
	}
	if err := sys.addPropositions(net, flat.scopes); err != nil {
		return nil, err
	}
	return net, nil
}

// flatten returns the parts of a model as one system, or all its mistakes.
func flatten(model Model, replays *Replays) (*flatModel, error) {
	if model == nil {
		return nil, errors.New("the model is nil")
	}
	flat := &flatModel{scopes: map[*Chart]scope{}}
	model.addTo(flat, scope{place: "the model"})
	replays.grow(slices.Concat(flat.charts, flat.properties))
	seen := map[*Chart]bool{}
	for _, c := range slices.Concat(flat.charts, flat.properties) {
		switch {
		case seen[c]:
			flat.mistake(c.place, fmt.Sprintf("chart %s is part of the model twice; build it once for each use", c.name))
		case c.machine != nil:
			flat.mistake(c.place, fmt.Sprintf("chart %s has been used before; a model's function must build fresh charts on each call", c.name))
		default:
			c.validate()
			flat.mistakes = append(flat.mistakes, c.mistakes...)
		}
		seen[c] = true
	}
	if len(seen) == 0 && len(flat.mistakes) == 0 {
		return nil, errors.New("the model has no charts")
	}
	if len(flat.mistakes) == 0 {
		flat.checkPropositions()
		flat.checkTime()
		flat.checkMail()
		flat.checkCrashes()
		flat.checkScope()
	}
	return flat, errors.Join(flat.mistakes...)
}

// validate notes the mistakes that show only once a chart is whole.
func (c *Chart) validate() {
	if len(c.root.children) == 0 {
		c.mistake(c.place, "it has no states")
	}
	declared := map[string]*State{}
	var visit func(s *State)
	visit = func(s *State) {
		if len(s.histories) > 0 && len(s.children) == 0 {
			c.mistake(s.histories[0].place, "%s has a history, but no children to remember", s)
		}
		if len(s.children) >= math.MaxUint16 {
			c.mistake(s.place, "a state has more than %d children; keep such a number in Data", math.MaxUint16-1)
		}
		for _, child := range slices.Concat(s.children, s.histories) {
			if first, ok := declared[child.path]; ok {
				c.mistake(child.place, "duplicate state %s, first declared at %s", child, first.place)
				continue
			}
			declared[child.path] = child
			visit(child)
		}
	}
	visit(c.root)
	for _, t := range c.transitions {
		if t.onDone && t.goals == nil && t.action == nil && t.failure == nil {
			c.mistake(t.place, "%s", t.needsTarget())
		}
		if t.conditions != nil && (t.onDone || c.isInternal(t.event)) {
			c.mistake(t.conditions[0].place, "When and Unless are for an event that the chart watches, not for a completion or an internal event")
		}
	}
	for _, d := range c.alphabet {
		if c.isInternal(d.event) {
			c.mistake(d.place, "event %s is both internal and in the alphabet", d.event)
		}
	}
	for _, d := range c.data {
		if v := reflect.ValueOf(d.pointer); v.Kind() != reflect.Pointer || v.IsNil() {
			c.mistake(d.place, "%s takes pointers that are not nil, and %s is %T; pass its address", d.method(), d.name(), d.pointer)
		}
	}
}

func (t *Transition) needsTarget() string {
	return fmt.Sprintf("the completion transition of %s needs a target, or it would be taken forever", t.source)
}

// isInternal reports whether Internal lists a label, or its event.
func (c *Chart) isInternal(label string) bool {
	return slices.ContainsFunc(c.internal, func(d declaration) bool { return d.event == label || d.event == vm.EventOf(label) })
}

// number gives the states their document order, and their cells in control.
func (m *machine) number(s *State) {
	s.order = len(m.states)
	s.cell = m.cells
	m.states = append(m.states, s)
	if len(s.children) > 0 {
		m.cells++
	}
	for i, child := range s.children {
		child.rank = uint16(i + 1)
		m.number(child)
	}
	for _, h := range s.histories {
		h.order, h.end = len(m.states), len(m.states)+1
		m.states = append(m.states, h)
	}
	s.end = len(m.states)
	s.cells = m.cells - s.cell
	if s.parent != nil {
		return
	}
	for _, h := range m.states {
		if h.kind.isHistory() {
			h.cell, h.cells = m.cells, 1
			if h.kind == deepHistory {
				h.cells = h.parent.cells
			}
			m.cells += h.cells
		}
	}
}

// markStates finds the states that opts.Never and opts.Always name.
func (sys *system) markStates(opts Options) error {
	if len(opts.Never)+len(opts.Always) == 0 {
		return nil
	}
	byName := map[string]*State{}
	for _, m := range sys.machines[:sys.components] {
		for _, s := range m.states[1:] {
			byName[m.qualified(s)] = s
		}
	}
	for i, name := range slices.Concat(opts.Never, opts.Always) {
		s := byName[name]
		switch {
		case s == nil || s.kind.isHistory():
			return fmt.Errorf("the model has no state %s", name)
		case i < len(opts.Never):
			s.forbidden = true
		default:
			s.visitCell = s.chart.machine.cells
			s.chart.machine.cells++
			sys.always = append(sys.always, s)
		}
	}
	return nil
}

// constants returns the memory that data and messages may point to without owning it.
func (sys *system) constants(opts Options) *heap.Constants {
	var opaque []any
	roots := slices.Clip(opts.Constants)
	for _, m := range sys.machines {
		opaque = append(opaque, m.chart, &m.handle)
		for _, s := range m.states {
			opaque = append(opaque, s)
		}
		for _, x := range m.chart.clocks {
			opaque = append(opaque, x)
		}
		for _, t := range m.chart.transitions {
			opaque = append(opaque, t)
			roots = append(roots, t.constants()...)
		}
	}
	constants := heap.NewConstants(roots, opaque)
	constants.Keep(opts.Slices)
	return constants
}

// planData plans how the control state and the data of each chart are saved.
func (sys *system) planData(constants *heap.Constants) error {
	for _, m := range sys.machines {
		// The cells are an array, because the VM can copy data directly only if it holds
		// no slice. It is padded to whole words, which the VM compares fastest.
		control := reflect.New(reflect.ArrayOf((m.cells+3)&^3, reflect.TypeFor[uint16]()))
		m.control = control.Elem().Slice(0, m.cells).Interface().([]uint16)
		own := append([]heap.Root{{Pointer: control.Interface()}}, m.chart.variables...)
		for _, d := range m.chart.data {
			own = append(own, heap.Root{Name: d.name(), Pointer: d.pointer})
		}
		var err error
		m.data, err = heap.New(own, constants)
		if b := m.chart.mailbox; err == nil && b != nil && b.crash != "" {
			err = m.planRestart(constants)
		}
		if err != nil {
			if m.chart.isObject {
				err = fmt.Errorf("%w\n\tan object that cannot be saved can be replayed: see statechart.Replay", err)
			}
			return fmt.Errorf("%s: chart %s: %w", m.dataPlace(), m.name, err)
		}
	}
	return sys.checkDisjoint()
}

// constants returns the values of the Params that refer to memory. Such memory
// must keep its identity when an action stores a value in the data.
func (t *Transition) constants() (roots []heap.Root) {
	for _, p := range t.params {
		for i, v := range p.values {
			if !isValue(v.Type()) {
				holder := reflect.New(v.Type())
				holder.Elem().Set(v)
				roots = append(roots, heap.Root{Name: t.event + "(" + p.texts[i] + ")", Pointer: holder.Interface()})
			}
		}
	}
	return roots
}

func (m *machine) dataPlace() string {
	if len(m.chart.data) == 0 {
		return m.chart.place
	}
	return m.chart.data[0].place
}

func (sys *system) checkDisjoint() error {
	type owned struct {
		heap.Span
		owner *machine
	}
	var spans []owned
	for _, m := range sys.machines {
		if len(m.chart.data) > 0 && len(sys.machines) > 1 {
			for _, span := range m.data.Spans() {
				spans = append(spans, owned{span, m})
			}
		}
	}
	slices.SortFunc(spans, func(a, b owned) int { return cmp.Compare(a.Start, b.Start) })
	for i, a := range spans {
		for _, b := range spans[i+1:] {
			if b.Start >= a.Start+a.Size {
				break
			}
			first, second := sys.machines[min(a.owner.index, b.owner.index)], sys.machines[max(a.owner.index, b.owner.index)]
			if first == second {
				continue
			}
			if path, ok := second.data.Shared(first.data); ok {
				return fmt.Errorf("%s: charts %s and %s share the data %s; charts share only events, so keep what never changes out of Data", second.dataPlace(), first.name, second.name, path)
			}
		}
	}
	return nil
}
