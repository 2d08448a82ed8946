package timing

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/proviso-go/proviso/vm/dbm"
	"github.com/proviso-go/proviso/vm/timed"
)

// This file lays out the game of [Revalidate]: its positions, and the moves in them.

// An arena is the two players, and what they share with the environment.
type arena struct {
	m, a      *player
	forbidden []string
	universe  dbm.Zone
	shared    map[int]bool // clocks, by the game's numbers
	open      []int        // those of them that the environment sets
	integers  []sharedInteger
	openInts  []sharedInteger
	// preceded has the events on which another process may change a shared integer between the
	// component's guard and its statements.
	preceded map[string]bool
	targets  map[string]set
}

// A sharedInteger has its numbers in the networks of the component and of the assumption.
type sharedInteger struct {
	at       [2]int
	min, max int32
}

// A player is the component or the assumption.
type player struct {
	*timed.Process
	net    *timed.Network
	side   int
	clocks map[int]int  // the game's number for each of its own
	joint  map[int]bool // the events that it takes with others
	weak   map[int]bool
	eval   timed.Evaluator
}

// A place is a location, and the integers of its network.
type place struct {
	location int
	values   []int32
}

type location struct{ *timed.Location }

func (l location) urgent() bool { return l.Urgent || l.Committed }

func (p *player) at(here place) location { return location{p.Locations[here.location]} }

func (p *player) initial() (places []place) {
	for i, l := range p.Locations {
		if l.Initial {
			places = append(places, place{i, p.net.InitialValues()})
		}
	}
	return places
}

func newPlayer(s Side, side int) *player {
	p := &player{
		Process: s.Network.Processes[s.Component], net: s.Network, side: side,
		clocks: map[int]int{0: 0}, joint: map[int]bool{}, weak: weakEvents(s.Network, s.Component),
	}
	for _, sync := range s.Network.Syncs {
		for _, party := range sync.Parties {
			if party.Process == s.Component && (len(sync.Parties) > 1 || party.Weak) {
				p.joint[party.Event] = true
			}
		}
	}
	return p
}

func (g *game) setUp(assumption, changed Side) (reason string) {
	g.m, g.a = newPlayer(changed, 0), newPlayer(assumption, 1)
	g.forbidden = assumption.Network.Forbidden
	g.shared = map[int]bool{}
	g.preceded = map[string]bool{}
	g.targets = map[string]set{}
	theirs, used := map[string]bool{}, map[string]bool{}
	for v, sets := range usesOfOthers(assumption.Network, assumption.Component) {
		theirs[v.Name] = sets
	}
	for _, p := range []*player{g.m, g.a} {
		for v := range p.Uses() {
			used[v.Name] = true
		}
		for _, l := range p.Locations {
			for _, e := range l.Edges {
				timed.Walk(e.Do, func(s *timed.Statement) {
					if s.From != nil {
						reason = e.Place + ": one clock is set from another, which revalidation does not cover"
					}
				})
			}
		}
	}
	g.numberClocks(theirs)
	for _, v := range g.a.net.Integers {
		sets, shared := theirs[v.Name]
		for i := 0; i < v.Size && shared && used[v.Name]; i++ {
			own := g.m.net.Integers[slices.IndexFunc(g.m.net.Integers, func(w *timed.Variable) bool { return w.Name == v.Name })]
			n := sharedInteger{[2]int{own.First + i, v.First + i}, int32(v.Min), int32(v.Max)}
			g.integers = append(g.integers, n)
			if sets {
				g.openInts = append(g.openInts, n)
			}
		}
	}
	for _, s := range g.a.net.Syncs {
		at := slices.IndexFunc(s.Parties, func(p timed.Party) bool { return p.Process == assumption.Component })
		for _, p := range s.Parties[:max(at, 0)] {
			for v, sets := range g.a.net.Processes[p.Process].Uses() {
				if sets && v.Kind == timed.Integer && used[v.Name] {
					g.preceded[g.a.net.Events[s.Parties[at].Event]] = true
				}
			}
		}
	}
	return reason
}

// numberClocks gives the players one copy of a clock of the environment's, and each its own copy of
// any other.
func (g *game) numberClocks(theirs map[string]bool) {
	count, common := 0, map[string]int{}
	for _, p := range []*player{g.m, g.a} {
		own := p.Uses()
		for _, v := range p.net.Clocks {
			sets, shared := theirs[v.Name]
			if _, uses := own[v]; !uses {
				continue
			}
			for i := range v.Size {
				x, known := common[v.Element(i)]
				if !known {
					count++
					x = count
				}
				p.clocks[v.First+i], g.shared[x] = x, shared
				if shared {
					common[v.Element(i)] = x
				}
				if sets && !known {
					g.open = append(g.open, x)
				}
			}
		}
	}
	g.universe = dbm.Universe(count)
}

// forget frees the clocks that the environment sets.
func (g *game) forget(z dbm.Zone) bool {
	for _, x := range g.open {
		z.Free(x)
	}
	return true
}

// choices gives each way in which the environment may have left its integers.
func (g *game) choices() iter.Seq[[]int32] {
	return func(yield func([]int32) bool) {
		choice := make([]int32, len(g.openInts))
		for i, n := range g.openInts {
			choice[i] = n.min
		}
		for g.spend(2000) && yield(choice) {
			i := 0
			for ; i < len(choice) && choice[i] == g.openInts[i].max; i++ {
				choice[i] = g.openInts[i].min
			}
			if i == len(choice) {
				return
			}
			choice[i]++
		}
	}
}

// under returns a player's integers under a choice or, for nil, as a position has them.
func (g *game) under(p *player, values, choice []int32) []int32 {
	values = slices.Clone(values)
	for i, n := range g.openInts {
		values[n.at[p.side]] = n.min
		if choice != nil {
			values[n.at[p.side]] = choice[i]
		}
	}
	return values
}

// test is [timed.Evaluator.Test] with the game's clocks.
func (p *player) test(c timed.Condition, values []int32) ([]dbm.Constraint, bool, error) {
	constraints, ok, err := p.eval.Test(c, values, nil)
	for i, c := range constraints {
		constraints[i].I, constraints[i].J = p.clocks[c.I], p.clocks[c.J]
	}
	return constraints, ok, err
}

// An outcome is what an edge does for given integers.
type outcome struct {
	guard  []dbm.Constraint
	resets []dbm.Reset
	to     place
	effect string // on what is shared
	fails  bool
}

// take tests an edge's guard under one choice, and runs its statements under another.
func (g *game) take(p *player, from place, e *timed.Edge, tested, run []int32) (o outcome, ok bool) {
	g.spend(2000)
	var err error
	if o.guard, ok, err = p.test(e.Guard, g.under(p, from.values, tested)); !ok {
		o.effect, o.fails = "the guard fails", true
		return o, err != nil
	}
	values := g.under(p, from.values, run)
	if o.resets, err = p.eval.Run(e, values, nil); err != nil {
		o.effect, o.fails = "a statement fails", true
		return o, true
	}
	var integers []int32
	for _, n := range g.integers {
		integers = append(integers, values[n.at[p.side]])
	}
	clocks := map[int]int{}
	for i, r := range o.resets {
		if o.resets[i].Clock = p.clocks[r.Clock]; g.shared[o.resets[i].Clock] {
			clocks[o.resets[i].Clock] = r.Value
		}
	}
	o.to, o.effect = place{e.To, g.under(p, values, nil)}, fmt.Sprint(integers, clocks)
	return o, true
}

// enterable returns the valuations with which the environment can let the component be in a place.
func (g *game) enterable(here place) set {
	key := fmt.Sprint(here)
	if all, ok := g.targets[key]; ok {
		return all
	}
	var all set
	for choice := range g.choices() {
		if invariant, ok, err := g.m.test(g.m.at(here).Invariant, g.under(g.m, here.values, choice)); err != nil {
			all = set{g.universe}
		} else if z := g.universe.Clone(); ok && z.Constrain(invariant...) && g.forget(z) {
			g.add(&all, z)
		}
	}
	g.targets[key] = all
	return all
}

// mismatch says how the assumption's location is unfit to stand for the component's, if it is.
func (g *game) mismatch(m, a location) string {
	names := func(p *player, l location) (events []string) {
		for _, event := range offered(l.Location, p.weak) {
			events = append(events, p.net.Events[event])
		}
		return slices.Sorted(slices.Values(events))
	}
	for _, label := range g.forbidden {
		if slices.Contains(m.Labels, label) && !slices.Contains(a.Labels, label) {
			return "has the label " + label + ", and the assumption has not"
		}
	}
	switch {
	case m.Committed != a.Committed:
		return "differs from the assumption in being committed"
	case !slices.Equal(names(g.m, m), names(g.a, a)):
		return "joins other weak synchronisations than the assumption"
	}
	return ""
}

// expand finds what is lost in a position at once, and its challenges.
func (g *game) expand(p *position) {
	m, a := g.m.at(p.m), g.a.at(p.a)
	mismatch := g.mismatch(m, a)
	stays := map[string]set{}
	challenges := map[string]bool{}
	for choice := range g.choices() {
		own, ok, err := g.m.test(m.Invariant, g.under(g.m, p.m.values, choice))
		other, otherOK, otherErr := g.a.test(a.Invariant, g.under(g.a, p.a.values, choice))
		stay := g.where(set{g.universe}, own...)
		switch {
		case otherErr != nil: // which its search has shown not to happen
			continue
		case err != nil:
			g.lose(p, set{g.universe}, loss{reason: "has an invariant that may fail: " + err.Error()})
			continue
		case !ok || stay == nil:
			continue
		}
		stays[fmt.Sprint(own)] = stay
		if mismatch != "" {
			g.lose(p, stay, loss{reason: mismatch})
			continue
		}
		var allowed set
		if otherOK {
			allowed = g.where(set{g.universe}, other...)
		}
		g.lose(p, g.minus(stay, allowed), loss{reason: "may stay longer than the assumption"})
		if a.urgent() && !m.urgent() {
			g.lose(p, g.where(stay, strictly(own)...), loss{reason: "may wait, and the assumption may not"})
		}
		for _, e := range m.Edges {
			if !g.preceded[g.m.net.Events[e.Event]] {
				g.challenge(p, e, stay, choice, choice, challenges)
				continue
			}
			for later := range g.choices() {
				g.challenge(p, e, stay, choice, later, challenges)
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(stays)) {
		p.stays = append(p.stays, stays[key])
	}
}

// strictly returns the upper bounds of an invariant as they hold where time can still pass.
func strictly(invariant []dbm.Constraint) (strict []dbm.Constraint) {
	for _, c := range invariant {
		c.Bound = dbm.Below(int(c.Bound.Value()))
		if c.J == 0 {
			strict = append(strict, c)
		}
	}
	return strict
}

// challenge adds an edge of the component and its answers, unless the same has been seen.
func (g *game) challenge(p *position, e *timed.Edge, stay set, tested, run []int32, seen map[string]bool) {
	o, ok := g.take(g.m, p.m, e, tested, run)
	if !ok {
		return
	}
	c := &challenge{event: g.m.net.Events[e.Event], zones: g.where(stay, o.guard...)}
	if !o.fails {
		c.zones = g.intersect(c.zones, g.each(g.enterable(o.to), func(z dbm.Zone) bool { return z.Undo(o.resets...) }))
	}
	if c.zones == nil {
		return
	}
	edges := slices.DeleteFunc(slices.Clone(g.a.at(p.a).Edges), func(f *timed.Edge) bool {
		return g.a.joint[f.Event] != g.m.joint[e.Event] || g.a.joint[f.Event] && g.a.net.Events[f.Event] != c.event
	})
	if !g.m.joint[e.Event] {
		edges = append(edges, &timed.Edge{To: p.a.location})
	}
	key := fmt.Sprint(c.event, c.zones)
	for _, f := range edges {
		if reply, ok := g.take(g.a, p.a, f, tested, run); ok && reply.effect == o.effect {
			a := answer{guard: reply.guard, to: &position{}} // a failure that its search has shown not to happen
			if !o.fails {
				a.resets, a.to = slices.Concat(o.resets, reply.resets), g.position(o.to, reply.to)
			}
			c.answers = append(c.answers, a)
			key += fmt.Sprint(a.guard, a.resets, o.to, reply.to)
		}
	}
	if seen[key] {
		return
	}
	seen[key] = true
	p.challenges = append(p.challenges, c)
	for _, a := range c.answers {
		a.to.before = append(a.to.before, p)
	}
}
