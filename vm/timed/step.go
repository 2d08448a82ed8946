package timed

import (
	"fmt"
	"iter"
	"slices"

	"github.com/proviso-go/proviso/vm/dbm"
)

// Start is the Sync of a step that leads to an initial state.
const Start = -1

// A Step is a move of the whole network that its integers allow.
type Step struct {
	Sync   int
	Shares []Share
	Guard  []dbm.Constraint
	Resets []dbm.Reset
	To     State
	Stay   // in that state
	// Err, if not nil, is why the step cannot be worked out. It matters only if the clocks
	// meet the Guard, and the fields after that one mean nothing.
	Err error
}

// A Share is the edge that one process takes in a step.
type Share struct {
	Process int
	*Edge
}

// A Stay says how time may pass in a state.
type Stay struct {
	Invariant []dbm.Constraint
	Urgent    bool
}

// Bounded reports whether the stay cannot last forever.
func (s Stay) Bounded() bool {
	return s.Urgent || slices.ContainsFunc(s.Invariant, func(c dbm.Constraint) bool { return c.J == 0 })
}

// Clone returns a step that outlasts the enumeration that gave this one.
func (s *Step) Clone() *Step {
	return &Step{
		s.Sync, slices.Clone(s.Shares), slices.Clone(s.Guard), slices.Clone(s.Resets), slices.Clone(s.To),
		Stay{slices.Clone(s.Invariant), s.Urgent}, s.Err,
	}
}

// Forward takes the step from a zone and then lets time pass. It reports whether any
// valuation could take it.
func (s *Step) Forward(z dbm.Zone) bool {
	if !z.Constrain(s.Guard...) {
		return false
	}
	z.Apply(s.Resets...)
	if !z.Constrain(s.Invariant...) {
		return false
	}
	if !s.Urgent {
		z.Future(s.Invariant...)
	}
	return true
}

// Enabling returns what the clocks must meet for the step to be taken: its guard, and what will
// make the next invariant hold.
func (s *Step) Enabling() []dbm.Constraint {
	if s.Err != nil {
		return s.Guard
	}
	all := slices.Clip(s.Guard)
	for _, c := range s.Invariant {
		all = append(all, Before(c, s.Resets))
	}
	return all
}

// Before returns what must hold before some resets, for a constraint to hold after them.
func Before(c dbm.Constraint, resets []dbm.Reset) dbm.Constraint {
	for _, r := range slices.Backward(resets) {
		if c.I == r.Clock {
			c.I, c.Bound = r.From, c.Bound.Plus(dbm.AtMost(-r.Value))
		}
		if c.J == r.Clock {
			c.J, c.Bound = r.From, c.Bound.Plus(dbm.AtMost(r.Value))
		}
	}
	return c
}

// A Stepper finds the steps of a network's states, one state at a time.
type Stepper struct {
	// Poll, if not nil, is called now and then. Its error is the Err of a last step, with no guard.
	Poll  func() error
	tries int

	net      *Network
	eval     Evaluator
	byLeader []map[int][]int // by process and event: the syncs whose first strong party that is
	allWeak  []int           // the syncs that have only weak parties
	exits    [][]*exits      // by process and location

	from      State
	here      []*exits
	committed bool
	step      Step
	yield     func(*Step) bool
}

// exits are the edges of a location, by event.
type exits struct {
	events []int
	edges  [][]*Edge
	syncs  []int // the syncs to try
}

func (x *exits) on(event int) []*Edge {
	if i, ok := slices.BinarySearch(x.events, event); ok {
		return x.edges[i]
	}
	return nil
}

// NewStepper returns a stepper for a network.
func NewStepper(net *Network) *Stepper {
	n := len(net.Processes)
	s := &Stepper{net: net, byLeader: make([]map[int][]int, n), exits: make([][]*exits, n), here: make([]*exits, n)}
	for p := range s.byLeader {
		s.byLeader[p] = map[int][]int{}
	}
	for i, sync := range net.Syncs {
		if first := slices.IndexFunc(sync.Parties, func(p Party) bool { return !p.Weak }); first >= 0 {
			p := sync.Parties[first]
			s.byLeader[p.Process][p.Event] = append(s.byLeader[p.Process][p.Event], i)
		} else {
			s.allWeak = append(s.allWeak, i)
		}
	}
	return s
}

func (s *Stepper) exitsOf(process, location int) (*exits, error) {
	if known := s.exits[process]; location < len(known) && known[location] != nil {
		return known[location], nil
	}
	p := s.net.Processes[process]
	if p.Locations[location].Pending {
		if err := p.Unfold(location); err != nil {
			return nil, err
		}
	}
	x := &exits{}
	for _, e := range p.Locations[location].Edges {
		i, ok := slices.BinarySearch(x.events, e.Event)
		if !ok {
			x.events, x.edges = slices.Insert(x.events, i, e.Event), slices.Insert(x.edges, i, nil)
			x.syncs = append(x.syncs, s.byLeader[process][e.Event]...)
		}
		x.edges[i] = append(x.edges[i], e)
	}
	s.exits[process] = append(s.exits[process], make([]*exits, len(p.Locations)-len(s.exits[process]))...)
	s.exits[process][location] = x
	return x, nil
}

// Stay returns how time may pass in a state, and whether its integers meet its invariants.
// It reuses the memory of an earlier result.
func (s *Stepper) Stay(state State, room Stay) (stay Stay, ok bool, err error) {
	stay.Invariant = room.Invariant[:0]
	for p := range s.net.Processes {
		l := s.net.Location(state, p)
		stay.Urgent = stay.Urgent || l.Urgent || l.Committed
		if l.Invariant == nil {
			continue
		}
		if stay.Invariant, ok, err = s.eval.Test(l.Invariant, state[len(s.here):], stay.Invariant); !ok {
			return stay, false, placed(l.Place, err)
		}
	}
	return stay, true, nil
}

func placed(place string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", place, err)
}

// Steps gives the steps of a state or, for nil, those that start the network. They always come
// in the same order, and each is overwritten by the next.
func (s *Stepper) Steps(from State) iter.Seq[*Step] {
	return func(yield func(*Step) bool) {
		s.from, s.yield, s.committed = from, yield, false
		t := &s.step
		t.Sync, t.Shares, t.Guard, t.Resets, t.Err = Start, t.Shares[:0], t.Guard[:0], t.Resets[:0], nil
		if from == nil {
			t.To = append(make(State, len(s.here)), s.net.InitialValues()...)
			s.start(0)
			return
		}
		for p := range s.here {
			if s.here[p], t.Err = s.exitsOf(p, int(from[p])); t.Err != nil {
				yield(t)
				return
			}
			s.committed = s.committed || s.net.Location(from, p).Committed
		}
		for _, x := range s.here {
			if !s.try(x.syncs) {
				return
			}
		}
		s.try(s.allWeak)
	}
}

// Like yield, the methods below report whether to go on.

func (s *Stepper) goOn() bool {
	s.tries++
	if s.tries%32 != 0 || s.Poll == nil {
		return true
	}
	err := s.Poll()
	if err != nil {
		s.yield(&Step{Err: err})
	}
	return err == nil
}

func (s *Stepper) start(process int) bool {
	if process == len(s.here) {
		return s.arrive()
	}
	for i, l := range s.net.Processes[process].Locations {
		s.step.To[process] = int32(i)
		if l.Initial && (!s.goOn() || !s.start(process+1)) {
			return false
		}
	}
	return true
}

func (s *Stepper) try(syncs []int) bool {
	for _, sync := range syncs {
		if parties := s.net.Syncs[sync].Parties; s.possible(parties) {
			s.step.Sync = sync
			if !s.gather(parties) {
				return false
			}
		}
	}
	return true
}

// possible reports whether the locations let some parties step, guards aside.
func (s *Stepper) possible(parties []Party) (ok bool) {
	for _, p := range parties {
		if s.here[p.Process].on(p.Event) != nil {
			ok = ok || !s.committed || s.net.Location(s.from, p.Process).Committed
		} else if !p.Weak {
			return false
		}
	}
	return ok
}

// gather picks an edge for each party, in every way.
func (s *Stepper) gather(parties []Party) bool {
	if len(parties) == 0 {
		return s.take()
	}
	t, process := &s.step, parties[0].Process
	edges := s.here[process].on(parties[0].Event)
	if edges == nil {
		return s.gather(parties[1:])
	}
	shares, guard := len(t.Shares), len(t.Guard)
	for _, e := range edges {
		if !s.goOn() {
			return false
		}
		var ok bool
		var err error
		t.Shares = append(t.Shares, Share{process, e})
		if t.Guard, ok, err = s.eval.Test(e.Guard, s.from[len(s.here):], t.Guard); err != nil && !s.fail(e, err) || ok && !s.gather(parties[1:]) {
			return false
		}
		t.Shares, t.Guard = t.Shares[:shares], t.Guard[:guard]
	}
	return true
}

func (s *Stepper) fail(e *Edge, err error) bool {
	s.step.Err = placed(e.Place, err)
	return s.yield(&s.step)
}

func (s *Stepper) take() bool {
	t := &s.step
	t.To, t.Resets = append(t.To[:0], s.from...), t.Resets[:0]
	for _, share := range t.Shares {
		t.To[share.Process] = int32(share.To)
		if share.Do == nil {
			continue
		}
		var err error
		if t.Resets, err = s.eval.Run(share.Edge, t.To[len(s.here):], t.Resets); err != nil {
			return s.fail(share.Edge, err)
		}
	}
	return s.arrive()
}

func (s *Stepper) arrive() bool {
	t, ok := &s.step, false
	t.Stay, ok, t.Err = s.Stay(t.To, t.Stay)
	return !ok && t.Err == nil || s.yield(t)
}
