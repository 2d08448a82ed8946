package vm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/vm/dbm"
	"github.com/proviso-go/proviso/vm/timed"
)

// This file turns components into timed automata. A location is a state of one part, and an
// edge is one run of a step from it, guarded by the answers that the run got about the clocks.

// Each part is unfolded this far before a search, so that the search can know where a clock
// does not matter. The rest is unfolded when it is reached.
const (
	lookaheadRuns  = 1 << 14
	lookaheadBytes = 1 << 20
)

// FailureLabel is what a [Timed.Complete] network calls the locations of violations.
const FailureLabel = "error"

// UnfoldTimed is [Unfold] for a model that may have clocks. Each part and each monitor
// becomes a process.
func UnfoldTimed(ctx context.Context, model Model, opts Options, work func(*Timed) error) error {
	return unfold(ctx, model, opts, true, func(u *Unfolding) error {
		net := u.first.net
		if net.Priorities != nil || slices.ContainsFunc(net.Syncs, func(s Sync) bool { return s.Fails != nil }) {
			return errors.New("a model with clocks cannot have priorities or forbidden steps")
		}
		c := &timedParts{Unfolding: u, net: &timed.Network{Name: "model"}}
		c.declare()
		for _, p := range c.parts {
			if err := p.lookAhead(); err != nil {
				return err
			}
		}
		return work(&Timed{Network: c.net, unfolded: c})
	})
}

// timedParts are the components behind the processes of a network.
type timedParts struct {
	*Unfolding
	net     *timed.Network
	parts   []*timedPart
	actions int // the syncs after those of the wiring are the deadlines of properties
	prunes  bool
	fired   map[int]bool
}

// A timedPart is a component, property or monitor, and its process.
type timedPart struct {
	*timedParts
	*timed.Process
	index    int
	clockSet *ClockSet
	clocked  *clockedPart // nil for a monitor
	events   map[int]int  // by action, unless an earlier one has the same edges
	late     int          // the event of a deadline that passes

	locals  []localState // by location
	byState map[int]int
	byFault map[[3]string]int
	names   timed.Names
	origins map[*timed.Edge]*origin
	size    int // of the states, in bytes
	runs    int // of steps
}

// A localState is the state of a part that a location stands for.
type localState struct {
	state     int    // or None
	active    string // the leaves, for messages
	enabled   []int
	deadlines []ClockBound
	start     *origin // if it is initial
}

// An origin is the runs of a step that gave an edge. There are none for a refusal or a monitor.
type origin struct {
	from, action, label int
	choices             [][]int // of each run, but for those about clocks
	guard               []dbm.Constraint
	reset               []int
	taken               bool
}

// declare makes the processes, clocks, events and syncs.
func (c *timedParts) declare() {
	names, clocks := timed.Names{}, timed.Names{}
	for i, name := range c.Names() {
		p := &timedPart{
			timedParts: c, index: i, Process: &timed.Process{Name: names.New(name), Watches: i >= c.wiring.components, Largest: map[int]int{}},
			clockSet: cmp.Or(c.first.net.Clocks[i], &ClockSet{Stay: func() ([]ClockBound, bool) { return nil, false }}),
			events:   map[int]int{}, byState: map[int]int{}, byFault: map[[3]string]int{}, names: timed.Names{}, origins: map[*timed.Edge]*origin{},
		}
		p.Unfold = p.unfold
		if i < len(c.steppers) {
			p.clocked = &clockedPart{Component: c.steppers[i].Component, first: len(c.net.Clocks) + 1, count: len(p.clockSet.Clocks), property: p.Watches}
			c.steppers[i].Component = p.clocked
		}
		for x, clock := range p.clockSet.Clocks {
			v := &timed.Variable{Name: clocks.New(strings.ReplaceAll(p.Name+"_"+clock, ".", "_")), Kind: timed.Clock, First: len(c.net.Clocks) + 1, Size: 1}
			c.net.Clocks = append(c.net.Clocks, v)
			p.Largest[v.First] = p.clockSet.Largest[x]
		}
		c.parts, c.net.Processes = append(c.parts, p), append(c.net.Processes, p.Process)
	}

	type use struct {
		Party
		label string
		alone bool
	}
	events, byName, own := map[use]int{}, map[string]int{}, map[int]timed.Names{}
	event := func(part int, text string) int {
		if own[part] == nil {
			own[part] = timed.Names{}
		}
		name := own[part].New(text)
		if _, ok := byName[name]; !ok {
			byName[name] = len(c.net.Events)
			c.net.Events = append(c.net.Events, name)
		}
		return byName[name]
	}
	parts := c.first.net.Parts()
	for action, s := range c.Syncs() {
		sync := timed.Sync{Label: s.Label}
		for _, party := range s.Parties {
			p, key, text := c.parts[party.Part], use{party, s.Label, len(s.Parties) == 1}, s.Label
			if p.clocked != nil {
				text = cmp.Or(parts[party.Part].Alphabet()[party.Label], p.clockSet.Timers[party.Label], "tau")
			}
			if _, ok := events[key]; !ok {
				events[key] = event(p.index, text)
				p.events[action] = events[key]
			}
			sync.Parties = append(sync.Parties, timed.Party{Process: p.index, Event: events[key]})
		}
		c.net.Syncs = append(c.net.Syncs, sync)
	}
	c.actions, c.fired = len(c.net.Syncs), map[int]bool{}
	for _, p := range c.parts {
		if p.Watches && p.clockSet.Clocks != nil {
			p.late = event(p.index, "overdue")
			c.net.Syncs = append(c.net.Syncs, timed.Sync{Label: "(overdue)", Parties: []timed.Party{{Process: p.index, Event: p.late}}})
		}
	}
	if c.first.net.Check != nil {
		c.net.Check = c.check
	}
}

func (c *timedParts) check(state timed.State) error {
	for i, p := range c.parts[:len(c.steppers)] {
		c.steppers[i].data.Load(p.text(int(state[i])))
	}
	v, err := c.first.ask(c.first.net.Check)
	for i := 0; i < len(c.steppers) && err == nil; i++ {
		err = c.steppers[i].unchanged(c.parts[i].text(int(state[i])))
	}
	if v != nil && err == nil {
		return v
	}
	return err
}

// text returns the data of a location.
func (p *timedPart) text(location int) []byte {
	if location == None {
		return p.first.built[p.index]
	}
	return p.states[p.index].Text(uint32(p.locals[location].state))
}

// lookAhead finds the initial locations, and unfolds those near them.
func (p *timedPart) lookAhead() error {
	if p.clocked == nil {
		p.Locations[p.monitorAt(0)].Initial = true
	} else if err := p.follow(None, starting, starting); err != nil {
		return err
	}
	for l := 0; l < len(p.Locations) && p.runs+len(p.origins) < lookaheadRuns && p.size < lookaheadBytes; l++ {
		if err := p.unfold(l); err != nil {
			return err
		}
	}
	return nil
}

func (p *timedPart) add(l *timed.Location, s localState) int {
	l.Name = p.names.New(l.Name)
	p.Locations, p.locals = append(p.Locations, l), append(p.locals, s)
	return len(p.Locations) - 1
}

// failure returns the location that stands for a step that has failed.
func (p *timedPart) failure(err error) int {
	key := [3]string{err.Error()}
	if v, _ := asViolation(err); v != nil {
		key[1], key[2] = v.Kind, v.Site
	}
	if _, ok := p.byFault[key]; !ok {
		p.byFault[key] = p.add(&timed.Location{Name: "failed", Fault: err}, localState{state: None})
	}
	return p.byFault[key]
}

// at returns the location of a state, and inspects it if it is new.
func (p *timedPart) at(text []byte) int {
	state := int(p.states[p.index].ID(text))
	if l, ok := p.byState[state]; ok {
		return l
	}
	s := &p.steppers[p.index]
	v, err := p.enter(s, text)
	if v != nil && err == nil {
		err = v
	}
	s.data.Load(text)
	l := &timed.Location{Name: strings.Join(s.Active(), "_"), Rests: s.Rests(), Fault: err, Pending: err == nil}
	here := localState{state: state, active: strings.Join(s.Active(), ", "), enabled: slices.Clone(s.enabled)}
	here.deadlines, l.Urgent = p.clockSet.Stay()
	if !p.Watches {
		for _, b := range here.deadlines {
			l.Invariant = append(l.Invariant, p.net.Condition(b.constraint(p.clocked.first))...)
		}
		here.deadlines = nil
	}
	p.byState[state] = p.add(l, here)
	p.size = p.size + len(text)
	return p.byState[state]
}

func (p *timedPart) monitorAt(state int) int {
	if _, ok := p.byState[state]; !ok {
		p.byState[state] = p.add(&timed.Location{Name: fmt.Sprint("s", state), Pending: true}, localState{state: state})
	}
	return p.byState[state]
}

func (p *timedPart) connect(to, event int, o *origin) {
	e := &timed.Edge{Event: event, To: to, Guard: p.net.Condition(o.guard...)}
	for _, clock := range o.reset {
		e.Do = append(e.Do, timed.Statement{Op: timed.Assign, Target: p.net.ClockExpr(clock), Value: timed.Number(0)})
	}
	p.Locations[o.from].Edges = append(p.Locations[o.from].Edges, e)
	p.origins[e] = o
}

func (p *timedPart) unfold(from int) error {
	l, here := p.Locations[from], p.locals[from]
	if !l.Pending {
		return nil
	}
	l.Pending = false
	if p.clocked == nil {
		p.unfoldMonitor(from)
		return nil
	}
	s := &p.steppers[p.index]
	for label, action := range p.wiring.actionOf[p.index] {
		event, first := p.events[action]
		if _, enabled := slices.BinarySearch(here.enabled, label); first && enabled {
			if err := p.follow(from, action, label); err != nil {
				return err
			}
		} else if first && p.Watches {
			s.data.Load(p.text(from))
			p.connect(p.failure(refusal(s, label)), event, &origin{from: from})
		}
	}
	for _, b := range here.deadlines {
		s.data.Load(p.text(from))
		v := &Violation{
			Kind: Property, Place: b.Place, Site: "deadline " + s.Name() + " " + b.Place,
			Message: fmt.Sprintf("property %s misses its deadline %s", describeState(s), b.Text),
		}
		p.connect(p.failure(v), p.late, &origin{from: from, guard: []dbm.Constraint{b.constraint(p.clocked.first).Not()}})
	}
	return nil
}

// unfoldMonitor gives a location of a monitor its edges.
func (p *timedPart) unfoldMonitor(from int) {
	for _, action := range slices.Sorted(maps.Keys(p.events)) {
		var to int
		switch r := p.listeners.askMonitor(p.index-len(p.steppers), p.locals[from].state, p.wiring.actions[action].label); {
		case r.pruned:
			to, p.prunes = p.failure(ErrPrune), true
		case r.fault != nil:
			to = p.failure(r.fault)
		default:
			to = p.monitorAt(r.next)
		}
		p.connect(to, p.events[action], &origin{from: from})
	}
}

// A stepRun is one run of a step: the state that it has reached, or its error.
type stepRun struct {
	*origin
	text []byte
	err  error
}

// stepRuns takes a label with every combination of choices and of answers about the clocks.
func (p *timedPart) stepRuns(from, action, label int) (all []stepRun, err error) {
	s := &p.steppers[p.index]
	d := p.clocked
	text := p.text(from)
	s.data.Load(text)
	if from != None {
		if _, err := s.inspect(); err != nil {
			return nil, err
		}
	}
	p.first.step.action = action
	defer func() { d.ended = nil }()
	timings := map[string]bool{}
	d.ended = func(step *Step, err error) {
		e := stepRun{origin: &origin{from: from, action: action, label: label, choices: [][]int{d.ownChoices(step)}, guard: slices.Clone(d.known)}, err: err}
		if err == nil {
			e.reset = slices.Sorted(slices.Values(d.reset))
			e.text, e.err = s.data.Save(nil)
		}
		all, timings[d.timing()] = append(all, e), true
	}
	if err := s.explore(s.data, text, label, &s.got); errors.Is(err, errStopped) {
		return nil, err
	} else if err != nil { // the whole may never come here
		return []stepRun{{origin: &origin{from: from}, err: err}}, nil
	}
	steady := true
	d.ended = func(*Step, error) { steady = steady && timings[d.timing()] }
	if err := s.recheck(text, label); err != nil || steady {
		return all, err
	}
	s.data.Load(text)
	return nil, s.unrepeatable(s.describe(label) + " treats its clocks in different ways")
}

// follow adds the edges of one label or, from None, marks the initial locations.
func (p *timedPart) follow(from, action, label int) error {
	endings, err := p.stepRuns(from, action, label)
	if err != nil {
		return err
	}
	edges := map[string]*origin{}
	p.runs += len(endings)
	for _, e := range endings {
		var to int
		switch {
		case errors.Is(e.err, ErrPrune):
			continue
		case e.err != nil:
			to = p.failure(e.err)
		default:
			to = p.at(e.text)
		}
		key := fmt.Sprint(to, e.guard, e.reset)
		switch first := edges[key]; {
		case first != nil:
			first.choices = append(first.choices, e.choices...)
		case from == None:
			edges[key], p.Locations[to].Initial, p.locals[to].start = e.origin, true, e.origin
		default:
			edges[key] = e.origin
			p.connect(to, p.events[action], e.origin)
		}
	}
	return nil
}

// Complete returns the whole network as one that needs no component's code. A violation is a
// location with the [FailureLabel]. No process may have more than so many locations.
func (t *Timed) Complete(ctx context.Context, most int) (*timed.Network, error) {
	if t.unfolded == nil {
		return t.Network, nil
	}
	if t.Check != nil {
		return nil, errors.New("a system's invariant reads several charts, which timed automata cannot say; use a property that asks about propositions")
	}
	net := *t.Network
	net.Processes, net.Forbidden = nil, []string{FailureLabel}
	for _, p := range t.unfolded.parts {
		whole := &timed.Process{Name: p.Name, Watches: p.Watches}
		for i := 0; i < len(p.Locations); i++ {
			if len(p.Locations) > most {
				return nil, Limit(fmt.Sprintf("%s has more than %d states when it is taken by itself", p.Name, most))
			}
			if err := cmp.Or(ctx.Err(), p.unfold(i)); err != nil {
				return nil, err
			}
			l := *p.Locations[i]
			l.Edges = slices.DeleteFunc(slices.Clone(l.Edges), func(e *timed.Edge) bool { return p.Locations[e.To].Fault == ErrPrune })
			if l.Fault != nil {
				l.Labels = net.Forbidden
				l.Note = l.Fault.Error()
				l.Fault = nil
			}
			whole.Locations = append(whole.Locations, &l)
		}
		net.Processes = append(net.Processes, whole)
	}
	return &net, t.checkByWalks()
}
