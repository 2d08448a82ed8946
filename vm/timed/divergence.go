package timed

import (
	"encoding/binary"
	"errors"
	"iter"
	"slices"

	"github.com/proviso-go/proviso/vm/dbm"
)

// A Divergence finds time-locks: states from which no run lets time pass without bound.
//
// If one unit of time can pass from every reachable state, then so can any number. It is
// therefore enough to look for a state from which one unit cannot, and that is a question of
// reachability, with one more clock for the time elapsed. A search from a zone finds a path for
// some of its valuations. Going back along the path gives all the valuations that can take it,
// which are called an escape. The rest of the zone is searched again, until nothing is left or
// a search finds no path.
//
// Properties and monitors play no part, so a step that one of them would hold back is followed
// too. A run that ends in a violation counts as an escape.
type Divergence struct {
	poll    func(zones int) error
	net     *Network // with the properties and monitors idle, and the extra clock
	elapsed int      // that clock
	stepper *Stepper
	limits  *Limits
	all     []dbm.Zone // the escapes of a discrete state that is free
	states  map[string]*discreteState
	key     []byte
}

// A discreteState is the locations and integers of a state, and what is known of them.
type discreteState struct {
	state State
	Stay
	escapes []dbm.Zone // closed under going back in time
	free    bool       // every valuation that can be reached escapes
	pending int        // zones that AnyLocked has yet to look at
}

// A searchNode is a node of the search for an escape.
type searchNode struct {
	*discreteState
	zone   dbm.Zone
	step   *Step // from the parent
	parent *searchNode
}

var errNoEscape = errors.New("a path of zones cannot be taken backward; this is a defect of Proviso")

// NewDivergence returns an analysis of a network. It calls poll at each step, with the number of
// zones in its present search, and gives up at an error.
func NewDivergence(net *Network, poll func(zones int) error) *Divergence {
	d := &Divergence{poll: poll, net: withoutProperties(net), elapsed: net.ClockCount() + 1, states: map[string]*discreteState{}}
	d.net.Clocks = append(slices.Clip(net.Clocks), &Variable{Kind: Clock, First: d.elapsed, Size: 1})
	d.stepper, d.limits = NewStepper(d.net), NewLimits(d.net, false)
	d.stepper.Poll = func() error { return poll(0) }
	d.all = []dbm.Zone{dbm.Universe(d.elapsed)}
	return d
}

// withoutProperties returns a network in which each property and monitor has one location, and
// no steps.
func withoutProperties(net *Network) *Network {
	bare := *net
	bare.Processes = slices.Clone(net.Processes)
	bare.Syncs = nil
	for i, p := range net.Processes {
		if p.Watches {
			bare.Processes[i] = &Process{Watches: true, Locations: []*Location{{}}}
		}
	}
	for _, s := range net.Syncs {
		s.Parties = slices.DeleteFunc(slices.Clone(s.Parties), func(p Party) bool { return net.Processes[p.Process].Watches })
		if len(s.Parties) > 0 {
			bare.Syncs = append(bare.Syncs, s)
		}
	}
	return &bare
}

// discrete returns the entry for a state whose invariants hold.
func (d *Divergence) discrete(state State) *discreteState {
	d.key = d.key[:0]
	for i, value := range state {
		if i >= len(d.net.Processes) || !d.net.Processes[i].Watches {
			d.key = binary.AppendVarint(d.key, int64(value))
		}
	}
	if at := d.states[string(d.key)]; at != nil {
		return at
	}
	at := &discreteState{state: slices.Clone(state)}
	failed := false
	for i, p := range d.net.Processes {
		if p.Watches {
			at.state[i] = 0
		}
		failed = failed || d.net.Location(at.state, i).Fault != nil
	}
	at.Stay, _, _ = d.stepper.Stay(at.state, Stay{}) // as when the state was reached
	if failed || d.net.Forbids(at.state) || !at.Bounded() {
		d.markFree(at)
	}
	d.states[string(d.key)] = at
	return at
}

// markFree notes that a discrete state has no time-lock.
func (d *Divergence) markFree(at *discreteState) { at.free, at.escapes = true, d.all }

// escapes returns those that are known of a discrete state. The first is to wait there.
func (d *Divergence) escapes(at *discreteState) []dbm.Zone {
	if at.escapes == nil {
		z := d.all[0].Clone()
		z.Constrain(dbm.Constraint{J: d.elapsed, Bound: dbm.AtMost(-1)})
		at.addEscape(z)
	}
	return at.escapes
}

// addEscape adds to a zone the valuations that reach it by waiting, and notes it as an escape.
// It reports whether any of them meets the invariant.
func (at *discreteState) addEscape(z dbm.Zone) bool {
	if !z.Constrain(at.Invariant...) {
		return false
	}
	if !at.Urgent {
		z.Past()
	}
	if !slices.ContainsFunc(at.escapes, z.Within) {
		at.escapes = slices.DeleteFunc(at.escapes, func(old dbm.Zone) bool { return old.Within(z) })
		at.escapes = append(at.escapes, z.Clone())
	}
	return true
}

// A Lock is some valuations of a zone, from which less than one unit of time can pass.
type Lock struct {
	Where []dbm.Constraint
	// Last is a state that lies farthest from them, and so nearest to the cause. The locations of
	// its properties and monitors mean nothing.
	Last State
}

// Locked returns a lock in a zone of a state, or nil if there is none.
func (d *Divergence) Locked(state State, z dbm.Zone) (*Lock, error) {
	at := d.discrete(state)
	if at.free {
		return nil, d.poll(0)
	}
	z = z.Extended()
	if !z.Constrain(at.Invariant...) {
		return nil, nil
	}
	for left := []dbm.Zone{z}; len(left) > 0; {
		if err := d.poll(0); err != nil {
			return nil, err
		}
		piece := left[len(left)-1]
		escape, known := firstMet(d.escapes(at), piece)
		if !known {
			end, escapes, err := d.search(at, piece)
			if err != nil {
				return nil, err
			}
			if !escapes {
				where := slices.DeleteFunc(piece.Constraints(), func(c dbm.Constraint) bool { return max(c.I, c.J) == d.elapsed })
				return &Lock{where, end.state}, nil
			}
			if escape, err = end.retrace(piece); err != nil {
				return nil, err
			}
		}
		left = piece.Minus(escape, left[:len(left)-1])
	}
	return nil, nil
}

// AnyLocked reports whether any of some zones has a [Lock]. They must be all that the
// network can reach, for then a step to a state whose zones have passed is an escape by itself.
// That saves the most work if the deepest come first.
func (d *Divergence) AnyLocked(reachable iter.Seq2[State, dbm.Zone]) (bool, error) {
	for state := range reachable {
		if err := d.poll(0); err != nil {
			return false, err
		}
		d.discrete(state).pending++
	}
	for state, z := range reachable {
		if lock, err := d.Locked(state, z); lock != nil || err != nil {
			return lock != nil, err
		}
		at := d.discrete(state)
		at.pending--
		if at.pending == 0 {
			d.markFree(at)
		}
	}
	return false, nil
}

// firstMet returns a zone that has a valuation of z, by preference one that has them all.
func firstMet(zones []dbm.Zone, z dbm.Zone) (dbm.Zone, bool) {
	i := slices.IndexFunc(zones, z.Within)
	if i < 0 {
		i = slices.IndexFunc(zones, z.Meets)
	}
	if i < 0 {
		return dbm.Zone{}, false
	}
	return zones[i], true
}

// search follows the steps from a zone until one meets an escape. Otherwise it returns the last
// node that it has found.
func (d *Divergence) search(from *discreteState, z dbm.Zone) (end *searchNode, escapes bool, err error) {
	start := &searchNode{discreteState: from, zone: z.Clone()}
	if !from.Urgent {
		start.zone.Future(from.Invariant...)
	}
	queue, seen := []*searchNode{start}, map[*discreteState][]dbm.Zone{from: {start.zone}}
	next := z.Clone()
	for i := 0; i < len(queue); i++ {
		for step := range d.stepper.Steps(queue[i].state) {
			if err := d.poll(len(queue)); err != nil {
				return nil, false, err
			}
			next.Set(queue[i].zone)
			if step.Err != nil && next.Constrain(step.Guard...) {
				return nil, false, step.Err
			}
			if step.Err != nil || !step.Forward(next) {
				continue
			}
			to := d.discrete(step.To)
			if end != nil && !to.free || slices.ContainsFunc(seen[to], next.Within) {
				continue
			}
			t := &searchNode{to, next.Clone(), step.Clone(), queue[i]}
			switch {
			case to.free: // no other step gives a wider escape
				return t, true, nil
			case slices.ContainsFunc(d.escapes(to), next.Meets):
				end = t
			default:
				d.widen(t)
				queue, seen[to] = append(queue, t), append(seen[to], t.zone)
			}
		}
		if end != nil {
			return end, true, nil
		}
	}
	return queue[len(queue)-1], false, nil
}

// widen extrapolates the zone of a node. Of the time elapsed, all that matters is whether it
// has reached 1.
func (d *Divergence) widen(t *searchNode) {
	limits := d.limits.At(t.state)
	limits.Lower[d.elapsed] = 1
	t.zone.Extrapolate(limits)
	t.zone.Constrain(t.Invariant...)
}

// retrace turns an escape that the end of a path meets into one for the zone at its start, and
// notes those between.
func (t *searchNode) retrace(start dbm.Zone) (dbm.Zone, error) {
	met, _ := firstMet(t.escapes, t.zone)
	escape := met.Clone()
	for ; t.parent != nil; t = t.parent {
		if !escape.Undo(t.step.Resets...) || !escape.Constrain(t.step.Enabling()...) || !t.parent.addEscape(escape) {
			return escape, errNoEscape
		}
	}
	if !escape.Meets(start) {
		return escape, errNoEscape
	}
	return escape, nil
}
