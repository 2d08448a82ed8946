package timing

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/vm/dbm"
	"github.com/proviso-go/proviso/vm/timed"
)

// A Revalidation is the answer to whether an assumption covers a changed component.
type Revalidation struct {
	// Doubt is empty if the assumption covers it. Otherwise it says what the assumption
	// cannot follow, which need not be a defect.
	Doubt string
	Pairs int // of states of the two that were looked at
}

// Revalidate tells whether the assumption simulates a changed component, whatever the environment
// does to the variables that they share. If so, the changed network can reach forbidden labels only
// if the assumption's can. The environments must be the same, and are not explored.
//
// It solves a simulation game. The component waits or takes an edge, and the assumption must wait
// as long, or take an edge with the same event and the same effect on what is shared. It may answer
// an event that the component takes alone with any such event of its own, or with none. Each has
// its own copy of the clocks and integers that the environment does not use. The environment may at
// any time give any value to a variable that it assigns to anywhere.
func Revalidate(ctx context.Context, assumption, changed Side, patient bool) *Revalidation {
	g := &game{effort: newEffort(ctx, patient), byKey: map[string]*position{}}
	reason := g.setUp(assumption, changed)
	if reason == "" {
		reason = g.play()
	}
	if g.err != nil {
		reason = g.err.Error()
	}
	return &Revalidation{reason, len(g.positions)}
}

// A Side is one process of a network.
type Side struct {
	Network   *timed.Network
	Component int
}

type game struct {
	*effort
	arena
	positions []*position
	byKey     map[string]*position
	losses    int
}

// A position is the states of the component and the assumption, less their clocks.
type position struct {
	m, a       place
	stays      []set // for each value of the environment's variables, where the component may be
	challenges []*challenge
	before     []*position

	lost    set // the valuations from which the component can do what the assumption cannot follow
	losses  []loss
	queued  bool
	updated bool // at least once
}

// A challenge is an edge of the component, and where it can be taken.
type challenge struct {
	event   string
	zones   set
	answers []answer
}

type answer struct {
	guard  []dbm.Constraint
	resets []dbm.Reset // of both
	to     *position
}

// A loss is why some valuations are lost: at once, by a challenge, or else by waiting.
type loss struct {
	zone   dbm.Zone
	number int // a loss rests only on earlier ones
	reason string
	by     *challenge
}

func (g *game) position(m, a place) *position {
	key := fmt.Sprint(m, a)
	if g.byKey[key] == nil {
		g.byKey[key] = &position{m: m, a: a, queued: true}
		g.positions = append(g.positions, g.byKey[key])
	}
	return g.byKey[key]
}

func (g *game) play() (reason string) {
	var starts [][]*position
	for _, m := range g.m.initial() {
		var ways []*position
		for _, a := range g.a.initial() {
			ways = append(ways, g.position(m, a))
		}
		starts = append(starts, ways)
	}
	for i := 0; i < len(g.positions) && g.err == nil; i++ {
		g.expand(g.positions[i])
	}
	for work := slices.Clone(g.positions); len(work) > 0 && g.err == nil; work = work[1:] {
		p := work[0]
		p.queued = false
		if !g.update(p) {
			continue
		}
		for _, q := range p.before {
			if !q.queued {
				q.queued = true
				work = append(work, q)
			}
		}
	}
	origin := dbm.Origin(g.universe.Size() - 1)
	for _, ways := range starts {
		if !slices.ContainsFunc(ways, func(p *position) bool { return !slices.ContainsFunc(p.lost, origin.Within) }) {
			return g.explain(ways[0], origin)
		}
	}
	return ""
}

// lose adds to what is lost, and reports whether that has grown. The environment chooses the values
// of the clocks that it sets.
func (g *game) lose(p *position, zones set, why loss) (grown bool) {
	for _, z := range g.each(zones, g.forget) {
		if !g.covers(p.lost, z) {
			g.losses++
			why.zone, why.number, grown = z, g.losses, true
			p.losses = append(p.losses, why)
			g.add(&p.lost, z)
		}
	}
	return grown
}

// update finds what is lost in a position, given what is in the others.
func (g *game) update(p *position) (grown bool) {
	grown = len(p.losses) > 0 && !p.updated
	p.updated = true
	for _, c := range p.challenges {
		unanswered := c.zones
		for _, a := range c.answers {
			useless := g.each(a.to.lost, func(z dbm.Zone) bool { return z.Undo(a.resets...) })
			unanswered = g.minus(unanswered, g.minus(g.where(unanswered, a.guard...), useless))
		}
		grown = g.lose(p, unanswered, loss{by: c}) || grown
	}
	for again := grown && !g.m.at(p.m).urgent(); again && g.err == nil; {
		again = false
		for _, stay := range p.stays {
			earlier := g.each(g.intersect(p.lost, stay), func(z dbm.Zone) bool { z.Past(); return true })
			again = g.lose(p, g.intersect(earlier, stay), loss{}) || again
		}
	}
	return grown
}

// explain follows the losses from some valuations of a position, down to one that is plain.
func (g *game) explain(p *position, z dbm.Zone) string {
	var events []string
	first := func(p *position, zones set, before int) (loss, set) {
		for _, l := range p.losses {
			if common := g.intersect(zones, set{l.zone}); common != nil && l.number < before {
				return l, common
			}
		}
		return loss{}, nil
	}
	l, zones := first(p, set{z}, g.losses+1)
steps:
	for l.reason == "" && zones != nil {
		if l.by == nil {
			l, zones = first(p, g.each(zones, func(z dbm.Zone) bool { g.forget(z); z.Future(); return g.forget(z) }), l.number)
			continue
		}
		zones = g.intersect(g.each(zones, g.forget), l.by.zones)
		for _, a := range l.by.answers {
			after := g.each(g.where(zones, a.guard...), func(z dbm.Zone) bool { z.Apply(a.resets...); return true })
			if next, common := first(a.to, after, l.number); common != nil {
				events = append(events, l.by.event)
				p = a.to
				l = next
				zones = common
				continue steps
			}
		}
		l.reason = "can take " + l.by.event + " at a time when the assumption cannot"
		if l.by.answers == nil {
			l.reason = "can take " + l.by.event + ", and the assumption cannot, or not with the same effect on what is shared"
		}
	}
	when := "at the start"
	if events != nil {
		when = "after " + strings.Join(events, ", ")
	}
	return fmt.Sprintf("%s, %s in %s %s (the assumption is in %s)", when, g.m.Name, g.m.at(p.m).Name, l.reason, g.a.at(p.a).Name)
}
