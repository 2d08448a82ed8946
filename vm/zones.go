package vm

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/proviso-go/proviso/vm/dbm"
	"github.com/proviso-go/proviso/vm/internal/limit"
	"github.com/proviso-go/proviso/vm/internal/store"
	"github.com/proviso-go/proviso/vm/timed"
)

var errNoStart = errors.New("the model has no initial state: its invariants do not hold when all clocks are 0")

// A Timed is a model with clocks. [UnfoldTimed] makes one from components.
type Timed struct {
	*timed.Network
	unfolded  *timedParts // nil if the network is all that there is
	recording Recording
}

// recordedAs returns the same network, with the traces that the options ask for.
func (t *Timed) recordedAs(opts Options) *Timed { return &Timed{t.Network, t.unfolded, opts.Recording} }

// Search is [Search] over dense time. A state is the locations and the integers, with a zone
// of clock values, and one whose zone lies in another's is dropped. It has one worker, and of
// the listeners it uses those that observe violations and the end. A state from which time
// cannot pass without bound is a deadlock too. A step that does not finish before anything is
// found gives an [Unfinished], since only the caller can unfold the model again without it.
func (t *Timed) Search(ctx context.Context, opts Options) (*Result, error) {
	listeners, err := newListenerSet(opts.Listeners)
	if err != nil {
		return nil, err
	}
	if listeners.followsEdges() || listeners.guide != nil {
		return nil, errors.New("a search with clocks cannot be guided by a script, nor observed step by step")
	}
	if opts.Temporal != nil {
		return nil, errors.New("a search with clocks cannot check a temporal formula")
	}
	t = t.recordedAs(opts)
	listeners.searchStarted(t.alphabet())
	s, err := t.explore(ctx, opts, nil)
	// A step that is left out counts as a way to let time pass, so a time-lock that is found is real.
	whole := s.result.Incomplete == "" || s.result.Incomplete == omitted.Message
	if err == nil && opts.Deadlock && !s.done() && whole {
		err = s.seekTimelock()
	}
	if errors.As(err, new(Unfinished)) && s.findings == nil {
		return nil, err
	}
	if errors.As(err, new(Limit)) {
		s.result.Incomplete = err.Error()
	} else if err != nil {
		return nil, err
	}
	if err := s.conclude(); err != nil {
		return nil, err
	}
	result := s.result
	listeners.searchFinished(&result)
	return &result, nil
}

// explore runs a search for violations or, with locks, for a time-lock alone.
func (t *Timed) explore(ctx context.Context, opts Options, locks *timed.Divergence) (*zoneSearch, error) {
	s := newZoneSearch(ctx, t, opts)
	s.locks = locks
	if err := s.run(); err != nil || !s.droppedShallower || len(s.findings) == 0 {
		return s, err
	}
	// There may be a shorter way. If it is much harder to find, this one will do.
	again := newZoneSearch(ctx, t, opts)
	again.locks, again.shortest = locks, true
	again.most = int32(min(10*int64(s.nodes.count)+100_000, math.MaxInt32))
	if again.run() == nil && len(again.findings) >= len(s.findings) {
		return again, nil
	}
	return s, nil
}

func (t *Timed) alphabet() []string {
	if t.unfolded != nil {
		return t.unfolded.wiring.alphabet
	}
	var labels []string
	for _, s := range t.Syncs {
		labels = append(labels, s.Label)
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}

// A zoneSearch is one search of the zone graph, with subsumption.
type zoneSearch struct {
	*Timed
	ctx   context.Context
	opts  Options
	meter progressMeter
	locks *timed.Divergence // if not nil, the search is for a time-lock alone
	// shortest expands a waiting zone even if a deeper one subsumes it, which can take far
	// longer. Without it, droppedShallower says that a trace may not be a shortest one.
	shortest, droppedShallower bool

	stepper, lookahead *timed.Stepper
	limits             *timed.Limits
	states             store.Interner
	faulty             map[int]*Violation // by state
	zones              *store.Zones
	nodes              zoneNodes
	popped, most       int32   // nodes
	stack              []int32 // of a depth-first search
	moved              bool    // the node that is being expanded has a step
	text               []byte

	result   Result
	findings []zoneFinding
	sites    siteMessages
}

// A zoneNode is a state of the search, and the step of its parent that led to it.
type zoneNode struct {
	state, entry    int32
	parent, ordinal int32
	depth           int32
	waits, covered  bool
}

// zoneNodes grow without copying.
type zoneNodes struct {
	pages []*[nodesPerPage]zoneNode
	count int32
}

const nodesPerPage = 1 << 8

func (l *zoneNodes) at(id int32) *zoneNode { return &l.pages[id/nodesPerPage][id%nodesPerPage] }

func (l *zoneNodes) add(n zoneNode) {
	if l.count%nodesPerPage == 0 {
		l.pages = append(l.pages, new([nodesPerPage]zoneNode))
	}
	*l.at(l.count) = n
	l.count++
}

type zoneFinding struct {
	node     int32
	deadlock bool
}

func newZoneSearch(ctx context.Context, t *Timed, opts Options) *zoneSearch {
	return &zoneSearch{
		Timed: t, ctx: ctx, opts: opts, most: math.MaxInt32, meter: newProgressMeter(opts),
		stepper: timed.NewStepper(t.Network), lookahead: timed.NewStepper(t.Network), limits: timed.NewLimits(t.Network, opts.Deadlock),
		faulty: map[int]*Violation{}, zones: store.NewZones(t.ClockCount() + 1), sites: siteMessages{},
	}
}

func (s *zoneSearch) run() error {
	s.stepper.Poll = s.poll
	z := dbm.Origin(s.ClockCount())
	expand := s.expander(z)
	if err := expand(None, nil); err != nil {
		return err
	}
	if s.nodes.count == 0 {
		return errNoStart
	}
	state := make(timed.State, len(s.Processes)+len(s.InitialValues()))
	var stay timed.Stay
	for s.queued() > 0 && !s.done() {
		id := s.pop()
		n := s.nodes.at(id)
		if !n.waits {
			continue
		}
		s.zones.Load(n.entry, z)
		if n.covered {
			s.zones.Release(n.entry)
		}
		n.waits = false
		s.unpack(int(n.state), state)
		stay, _, _ = s.stepper.Stay(state, stay) // as when the state was reached
		z.Constrain(stay.Invariant...)
		s.moved = false
		if err := expand(id, state); err != nil {
			return err
		}
		if !s.moved && s.result.Timelock == "" && stay.Bounded() {
			s.result.Timelock = s.describeState(state)
		}
	}
	return nil
}

func (s *zoneSearch) done() bool { return len(s.findings) > 0 && !s.opts.AllErrors }

func (s *zoneSearch) queued() int { return int(s.nodes.count - s.popped) }

func (s *zoneSearch) pop() (id int32) {
	id, s.popped = s.popped, s.popped+1
	if s.opts.DepthFirst {
		id, s.stack = s.stack[len(s.stack)-1], s.stack[:len(s.stack)-1]
	}
	return id
}

// poll checks the limits on time and memory, and reports progress.
func (s *zoneSearch) poll() error {
	if err := Stopped(s.ctx); err != nil {
		return err
	}
	if time.Since(s.meter.began) < time.Duration(s.meter.ticks+1)*tick {
		return nil
	}
	const bytesPerEntry = 32
	growth := int64(max(s.zones.Rows(), s.states.Len())) * bytesPerEntry
	return s.meter.onTick(Progress{States: s.zones.Len(), Depth: s.result.Depth, Queue: s.queued()}, growth)
}

// expander returns a function that follows the steps of a node from the zone that z then has. That
// allocates nothing, as garbage would come to outweigh the zones.
func (s *zoneSearch) expander(z dbm.Zone) func(parent int32, state timed.State) error {
	var n zoneNode
	var err error
	next := z.Clone()
	follow := func(step *timed.Step) bool {
		n.ordinal++
		if slices.ContainsFunc(step.Guard, func(c dbm.Constraint) bool { return !z.Admits(c) }) {
			return true
		}
		next.Set(z)
		if step.Err != nil && next.Constrain(step.Guard...) {
			err = s.locate(step.Err, n.parent)
		} else if step.Err == nil && step.Forward(next) {
			s.moved = true
			if !s.unfolded.holdsBack(step) {
				err = s.visit(n, step, next)
			}
		}
		return err == nil && !s.done()
	}
	return func(parent int32, state timed.State) error {
		n = (zoneNode{parent: parent, ordinal: -1})
		if parent != None {
			n.depth = s.nodes.at(parent).depth + 1
		}
		s.stepper.Steps(state)(follow)
		return err
	}
}

func (s *zoneSearch) visit(n zoneNode, step *timed.Step, z dbm.Zone) error {
	known := s.states.Len()
	state := s.pack(step.To)
	if state == known {
		v, err := asViolation(s.fault(step.To))
		if err != nil {
			return s.locate(err, n.parent)
		} else if v != nil {
			s.faulty[state] = v
		}
	}
	// What includes the zone once it is extrapolated includes it now, and most zones are known.
	isNew := !s.zones.Covers(state, z)
	switch {
	case isNew && s.opts.MaxDepth > 0 && int(n.depth) > s.opts.MaxDepth:
		s.result.Incomplete = limit.Depth(s.opts.MaxDepth).Error()
		return nil
	case isNew && (s.zones.Len() == s.opts.MaxStates && s.opts.MaxStates > 0 || s.nodes.count == s.most):
		return limit.States(s.zones.Len())
	case n.parent != None:
		s.result.Transitions++
	}
	s.unfolded.take(step)
	if !isNew {
		return nil
	}

	id, v := s.nodes.count, s.faulty[state]
	switch {
	case v != nil:
		if s.locks == nil {
			s.note(v, zoneFinding{node: id})
		}
	case s.locks != nil:
		lock, err := s.locks.Locked(step.To, z)
		if err != nil {
			return s.locate(err, n.parent)
		}
		if lock != nil {
			s.findings = append(s.findings, zoneFinding{id, true})
			s.result.Timelock = s.describeState(lock.Last)
		}
	case s.opts.Deadlock && s.stuck(s.lookahead, step.To, step.Stay, z) != nil:
		s.note(&Violation{Kind: Deadlock, Site: Deadlock, Message: s.describeState(step.To)}, zoneFinding{id, true})
	}
	z.Extrapolate(s.limits.At(step.To))
	n.state, n.waits = int32(state), v == nil
	n.entry = s.zones.Add(state, z, id, func(covered int32) { s.cover(s.nodes.at(covered), n.depth) })
	s.nodes.add(n)
	if s.opts.DepthFirst {
		s.stack = append(s.stack, id)
	}
	s.result.States, s.result.Depth = s.zones.Len(), max(s.result.Depth, int(n.depth))
	if s.done() {
		return nil
	}
	return s.poll()
}

// cover drops a node whose zone a new one subsumes.
func (s *zoneSearch) cover(n *zoneNode, byDepth int32) {
	n.covered = true
	if n.waits && n.depth < byDepth && !s.opts.DepthFirst {
		if s.shortest || s.opts.MaxDepth > 0 {
			return
		}
		s.droppedShallower = true
	}
	n.waits = false
	s.zones.Release(n.entry)
}

func (s *zoneSearch) pack(state timed.State) int {
	s.text = s.text[:0]
	for _, value := range state {
		s.text = binary.AppendVarint(s.text, int64(value))
	}
	return int(s.states.ID(s.text))
}

func (s *zoneSearch) unpack(number int, state timed.State) {
	text := s.states.Text(uint32(number))
	for i := range state {
		value, n := binary.Varint(text)
		state[i], text = int32(value), text[n:]
	}
}

func (s *zoneSearch) note(v *Violation, f zoneFinding) {
	if v == omitted {
		s.result.Incomplete = v.Message
	} else if s.sites.add(v) {
		s.findings = append(s.findings, f)
	}
}

// path finds the steps to a node again.
func (s *zoneSearch) path(id int32) (path []*timed.Step) {
	var ordinals []int32
	for ; id != None; id = s.nodes.at(id).parent {
		ordinals = append(ordinals, s.nodes.at(id).ordinal)
	}
	var state timed.State
	for _, skip := range slices.Backward(ordinals) {
		for step := range s.lookahead.Steps(state) {
			skip--
			if skip < 0 {
				path = append(path, step.Clone())
				break
			}
		}
		state = path[len(path)-1].To
	}
	return path
}

// locate adds to an error the steps that led to the node in which it arose.
func (s *zoneSearch) locate(err error, id int32) error {
	if _, ok := err.(Limit); ok {
		return err // a limit of the search, which no step is to blame for
	}
	var labels []string
	for _, step := range s.path(id) {
		if step.Sync != timed.Start {
			labels = append(labels, cmp.Or(s.Syncs[step.Sync].Label, "tau"))
		}
	}
	return after(err, labels)
}

// conclude replays the findings, or else checks the components against random walks.
func (s *zoneSearch) conclude() (err error) {
	if s.done() {
		s.findings, s.result.Incomplete = s.findings[:1], ""
	}
	for _, f := range s.findings {
		var d *timed.Divergence
		if f.deadlock {
			d = s.divergence()
		}
		v, err := s.confirm(s.path(f.node), d)
		if err != nil {
			return err
		}
		s.result.Violations = append(s.result.Violations, v)
	}
	slices.SortStableFunc(s.result.Violations, func(a, b *Violation) int { return cmp.Compare(len(a.Trace), len(b.Trace)) })
	if s.unfolded == nil {
		return nil
	}
	if s.result.Coverage, err = s.unfolded.coverage(); err != nil || s.done() || s.result.Incomplete != "" {
		return err
	}
	return s.checkByWalks()
}
