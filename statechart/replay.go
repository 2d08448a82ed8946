package statechart

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/proviso-go/proviso/statechart/internal/replay"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/object"
)

// A Replay is one fresh instance of an object that cannot be saved, as one that holds functions
// cannot. Give [Object] a function that makes one:
//
//	statechart.Object(func() statechart.Replay {
//		m := newDoor() // a *fsm.FSM
//		send := func(event string) error { return m.Event(context.Background(), event) }
//		return statechart.Replay{Key: m.Current, Can: m.Can, Send: send}
//	}, "open", "close")
//
// The chart has a state for each key. Proviso returns to a state by making another instance, and
// repeating the calls that led there. So all that the calls change must be made by the function.
type Replay struct {
	// Key names the instance's state. Two instances with the same key must behave alike from then
	// on. That is tested and cannot be proved, as the verdict says.
	Key func() string

	// Send takes one of the listed events. An error or a panic is a violation.
	Send func(event string) error
	// Value stands in place of Send. Its methods are the events, as those of any [Object] are.
	Value any

	// Can, if not nil, says whether an event is enabled. Otherwise every event always is.
	Can func(event string) bool
	// Check, if not nil, is an invariant. An error is a violation.
	Check func() error
	// Rests, if not nil, says whether waiting forever is no deadlock. Otherwise it never is one.
	Rests func() bool

	// Name is the chart's. The default is the name of Value's type, or "object".
	Name string
	// Budget is the most calls for finding the states, and sets the size of the tests. The default
	// is a million, and a tenth of that in the interpreter.
	Budget int
}

func defaultBudget() int {
	if InterpretedStack != nil { // each call takes far longer
		return 100_000
	}
	return 1_000_000
}

// A replayed is what makes a chart that of a [Replay]. The chart gets its states when it is compiled.
type replayed struct {
	fresh  func() Replay
	events []string
	notes  []string // for the verdict
}

// subject returns what there is to explore, going by a first instance.
func (r *replayed) subject(place string) (s replay.Subject, err error) {
	first, err := r.instance(place)
	if err != nil {
		return s, err
	}
	return replay.Subject{
		Name: first.Name, Events: first.events, Budget: cmp.Or(first.Budget, defaultBudget()),
		Fresh: func() (replay.Instance, error) { return r.instance(place) },
	}, nil
}

// A replayInstance is a [replay.Instance].
type replayInstance struct {
	Replay
	events []string
	place  string
	object *object.Object // of Value
}

func (r *replayed) instance(place string) (in *replayInstance, err error) {
	in = &replayInstance{events: r.events, place: place}
	if v := guarded(func() { in.Replay = r.fresh() }); v != nil {
		return nil, fmt.Errorf("the function that makes the object panics at %s: %s", v.Place, v.Message)
	}
	switch {
	case in.Key == nil:
		return nil, errors.New("a Replay needs a Key, which says when two instances are in the same state")
	case (in.Send == nil) == (in.Value == nil):
		return nil, errors.New("a Replay needs either Send or Value")
	case in.Budget < 0:
		return nil, errors.New("the Budget of a Replay is negative")
	case in.Send != nil && len(r.events) == 0:
		return nil, errors.New("list the events for Send after the function, as in Object(f, \"open\", \"close\")")
	case in.Send != nil:
		in.Name = cmp.Or(in.Name, "object")
		return in, nil
	}
	if in.object, err = object.Of(in.Value, r.events...); err != nil {
		return nil, err
	}
	in.Name, in.events = cmp.Or(in.Name, in.object.Name()), in.object.Events()
	return in, nil
}

// guarded runs the user's code, and returns its panic, if any.
func guarded(f func()) (v *vm.Violation) {
	returned := false // recover may not tell of panic(nil)
	defer func() {
		if r := recover(); !returned {
			place := caller()
			v = &vm.Violation{Kind: vm.Panic, Message: fmt.Sprint(r), Place: place, Site: place}
		}
	}()
	f()
	returned = true
	return nil
}

func (in *replayInstance) Call(event int) (fault *vm.Violation) {
	if in.object != nil {
		return in.object.Call(event)
	}
	panicked := guarded(func() {
		if err := in.Send(in.events[event]); err != nil {
			fault = &vm.Violation{Kind: "error", Message: err.Error(), Place: in.place, Site: in.place + " " + in.events[event]}
		}
	})
	return cmp.Or(panicked, fault)
}

func (in *replayInstance) Look() (v replay.View) {
	if panicked := guarded(func() { v = in.look() }); panicked != nil {
		return replay.View{Fault: panicked}
	}
	return v
}

func (in *replayInstance) look() replay.View {
	if in.Check != nil {
		if err := in.Check(); err != nil {
			return replay.View{Fault: &vm.Violation{Kind: vm.Invariant, Message: err.Error(), Place: in.place, Site: in.place + " Check"}}
		}
	}
	v := replay.View{Key: in.Key(), Can: make([]bool, len(in.events)), Rests: in.Rests == nil || in.Rests()}
	for i, event := range in.events {
		v.Can[i] = in.Can == nil || in.Can(event)
	}
	return v
}

// Replays is not for users. It keeps what the first instance of a model has found out about its
// replayed objects, so that the others need not.
type Replays struct {
	// Around, if not nil, runs each exploration, and may find fault with it.
	Around func(explore func() error) error

	mu    sync.Mutex
	found []explored // in the order of the charts
}

type explored struct {
	subject replay.Subject
	graph   *replay.Graph
	err     error
}

// grow gives their states to those of the charts that are replayed objects.
func (known *Replays) grow(charts []*Chart) {
	if known == nil {
		known = &Replays{}
	}
	known.mu.Lock()
	defer known.mu.Unlock()
	n := 0
	for _, c := range charts {
		r := c.replayed
		if r == nil || r.notes != nil || len(c.mistakes) > 0 {
			continue
		}
		if n == len(known.found) {
			known.found = append(known.found, known.explore(c))
		}
		x := known.found[n]
		n++
		c.name = cmp.Or(x.subject.Name, c.name)
		switch {
		case x.err != nil:
			c.mistakes = append(c.mistakes, fmt.Errorf("%s: %w", c.place, x.err))
			c.root.adopt(&State{chart: c, parent: c.root})
		case len(c.root.children) > 0:
			c.mistake(c.root.children[0].place, "its states are the keys of its object, so none can be added")
		default:
			x.subject.Fresh = func() (replay.Instance, error) { return r.instance(c.place) }
			c.addGraph(x.subject, x.graph)
		}
	}
}

func (known *Replays) explore(c *Chart) (x explored) {
	run := func() (err error) {
		if x.subject, err = c.replayed.subject(c.place); err == nil {
			x.graph, err = replay.Explore(x.subject)
		}
		return err
	}
	if known.Around == nil {
		x.err = run()
	} else {
		x.err = known.Around(run)
	}
	return x
}

// addGraph makes the states and transitions. Each of those still makes its call on a real
// instance: the audit sees only steps, and a trace must not rest on the key.
func (c *Chart) addGraph(subject replay.Subject, g *replay.Graph) {
	for _, event := range subject.Events {
		c.alphabet = append(c.alphabet, declaration{event, c.place})
	}
	for _, s := range g.States {
		name := stateName(s.Key)
		c.root.adopt(&State{chart: c, parent: c.root, name: name, path: name, place: c.place, mayRest: s.Rests})
	}
	states := c.root.children
	if v := g.States[0].Fault; v != nil {
		states[0].entry = append(states[0].entry, func(s *Step) {
			fault := *v // the VM adds its trace
			s.m.abort(&fault)
		})
	}
	cursor, never := replay.NewCursor(subject, g), slices.Clone(subject.Events)
	for from, s := range g.States {
		for _, e := range s.Edges {
			t := &Transition{source: states[from], place: c.place, event: subject.Events[e.Event], illegal: e.Fault != nil}
			t.action = func(s *Step) { s.m.replay(cursor, from, e) }
			if e.To != vm.None {
				t.goals = [][]*State{{states[e.To]}}
			}
			t.source.transitions = append(t.source.transitions, t)
			c.transitions = append(c.transitions, t)
			never[e.Event] = ""
		}
	}
	c.replayed.notes = []string{"tested, not proved: " + g.Tested}
	if never = slices.DeleteFunc(never, func(event string) bool { return event == "" }); len(never) > 0 {
		c.replayed.notes = append(c.replayed.notes, c.name+" never enables "+strings.Join(never, ", "))
	}
}

// stateName returns a key as it is, unless that would be hard to see. No two keys have the same name.
func stateName(key string) string {
	if quoted := strconv.Quote(key); key == "" || quoted[1:len(quoted)-1] != key {
		return quoted
	}
	return key
}

// replay is the action of an edge.
func (m *machine) replay(cursor *replay.Cursor, from int, e replay.Edge) {
	if e.Unknown() {
		limit := fmt.Sprintf("%s has more states than a Budget of %d calls could explore and test, which was %d; bound it with Can, leave counters out of its Key, or raise the Budget", m.name, cursor.Budget, len(cursor.States))
		m.abort(vm.Unfinished{Limit: vm.Limit(limit)})
	}
	var fault *vm.Violation
	var err error
	take := func() { fault, err = cursor.Take(from, e.Event, m.step.Effect() != nil || m.step.Walking()) }
	// The tests have run its loops over maps in Go's own orders. To try all of them would multiply with each call that is replayed.
	if aside := m.system.net.Aside; aside != nil {
		aside(take)
	} else {
		take()
	}
	if err != nil {
		m.abort(fmt.Errorf("%s: %w", m.chart.place, err))
	}
	if fault != nil {
		m.abort(fault)
	}
}
