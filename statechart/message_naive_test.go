package statechart_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	sc "github.com/proviso-go/proviso/statechart"
)

// This file searches a random protocol in the plainest way, with no chart and no VM.

// A world is a state of a protocol.
type world struct {
	peers   map[sc.ID]peer
	mail    []envelope // in the order of posting
	crashes int
}

type envelope struct {
	from, to sc.ID
	note
}

// renamed spells the world after a renaming, in the same way for all worlds that are one state.
func (w world) renamed(p *protocol, names map[sc.ID]sc.ID) string {
	name := func(id sc.ID) sc.ID {
		if other, ok := names[id]; ok {
			return other
		}
		return id
	}
	var lines []string
	for id, n := range w.peers {
		var seen []sc.ID
		for other := range n.seen {
			seen = append(seen, name(other))
		}
		slices.Sort(seen)
		lines = append(lines, fmt.Sprint(name(id), " ", n.busy, " ", name(n.vote), " ", seen))
	}
	queued := map[string]int{}
	for _, e := range w.mail {
		line := fmt.Sprint("to ", name(e.to), " ", e.asks, " ", name(e.about))
		if p.network.Ordered {
			queue := fmt.Sprint(name(e.from), ">", name(e.to))
			queued[queue]++
			line += fmt.Sprint(" ", queue, " ", queued[queue])
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return fmt.Sprint(w.crashes, strings.Join(lines, ";"))
}

// after returns the world in which a peer has changed and posted.
func (w world) after(p *protocol, id sc.ID, n peer, posts []envelope) world {
	w.peers, w.mail = maps.Clone(w.peers), slices.Clone(w.mail)
	w.peers[id] = n
	for _, e := range posts {
		known := slices.ContainsFunc(w.mail, func(f envelope) bool { return f.to == e.to && f.note == e.note })
		if !known || !p.network.Duplicating || p.network.Ordered {
			w.mail = append(w.mail, e)
		}
	}
	return w
}

type naiveStep struct {
	label    string
	to       world
	optional bool
}

func (p *protocol) steps(w world) (steps []naiveStep) {
	react := func(w world, id sc.ID, label string, in *note) {
		for choice := range p.choices(id, w.peers[id], in) {
			n, posts := p.react(id, w.peers[id], in, choice)
			steps = append(steps, naiveStep{label: label, to: w.after(p, id, n, posts)})
		}
	}
	for _, id := range p.ids {
		react(w, id, "tick_"+string(id), nil)
		if w.crashes < p.crashes && id != hub {
			crashed := w.after(p, id, peer{vote: w.peers[id].vote}, p.greetings(id))
			crashed.crashes++
			steps = append(steps, naiveStep{string(id) + ".crash", crashed, true})
		}
	}
	for i, e := range w.mail {
		without := w
		without.mail = slices.Delete(slices.Clone(w.mail), i, i+1)
		if p.network.Lossy {
			steps = append(steps, naiveStep{string(e.to) + ".lose", without, true})
		}
		if p.network.Ordered && slices.ContainsFunc(w.mail[:i], func(f envelope) bool { return f.from == e.from && f.to == e.to }) {
			continue
		}
		if p.network.Duplicating {
			without = w
		}
		react(without, e.to, string(e.to)+map[bool]string{true: ".ask", false: ".tell"}[e.asks], &e.note)
	}
	return steps
}

func (p *protocol) start() world {
	w := world{peers: map[sc.ID]peer{}}
	for _, id := range p.ids {
		w = w.after(p, id, peer{}, p.greetings(id))
	}
	return w
}

// A survey is what the naive search finds.
type survey struct {
	states, classes int
	closed          bool           // under the permutations of the members
	shortest        map[string]int // the steps to each kind of violation
	bounds          map[string]bool
	met             bool
}

// survey returns nil if there are more than so many states.
func (p *protocol) survey(most int) *survey {
	c := &survey{shortest: map[string]int{}, bounds: map[string]bool{}, closed: true}
	note := func(kind string, depth int) {
		if _, ok := c.shortest[kind]; !ok {
			c.shortest[kind] = depth
		}
	}
	seen, classes, images := map[string]bool{}, map[string]bool{}, map[string]bool{}
	level := []world{p.start()}
	for depth := 0; len(level) > 0; depth++ {
		var next []world
		for _, w := range level {
			if seen[w.renamed(p, nil)] {
				continue
			}
			seen[w.renamed(p, nil)] = true
			if !p.invariant(w.peers) {
				note("invariant", depth)
				continue
			}
			c.met = c.met || p.goal(w.peers)
			overfull, outside := len(w.mail) > p.network.Capacity, !p.constraint(w.peers)
			c.bounds["capacity"], c.bounds["constraint"] = c.bounds["capacity"] || overfull, c.bounds["constraint"] || outside
			if overfull || outside {
				continue
			}
			if c.states++; c.states > most {
				return nil
			}
			var orbit []string
			for _, names := range renamings(p.members()) {
				orbit = append(orbit, w.renamed(p, names))
				images[orbit[len(orbit)-1]] = true
			}
			classes[slices.Min(orbit)] = true
			steps := p.steps(w)
			if p.deadlocked(w, steps) {
				note("deadlock", depth)
			}
			for _, s := range steps {
				next = append(next, s.to)
			}
		}
		level = next
	}
	c.classes, c.closed = len(classes), len(images) == c.states
	return c
}

func (p *protocol) deadlocked(w world, steps []naiveStep) bool {
	return !slices.ContainsFunc(steps, func(s naiveStep) bool { return !s.optional }) &&
		slices.ContainsFunc(p.ids, func(id sc.ID) bool { return w.peers[id].busy })
}

// renamings returns all permutations of some IDs.
func renamings(ids []sc.ID) []map[sc.ID]sc.ID {
	all := []map[sc.ID]sc.ID{{}}
	for _, from := range ids {
		var longer []map[sc.ID]sc.ID
		for _, names := range all {
			for _, to := range ids {
				if !slices.Contains(slices.Collect(maps.Values(names)), to) {
					longer = append(longer, maps.Clone(names))
					longer[len(longer)-1][from] = to
				}
			}
		}
		all = longer
	}
	return all
}

// follow returns the worlds that some labels can lead to.
func (p *protocol) follow(labels []string) []world {
	worlds := []world{p.start()}
	for _, label := range labels {
		next := map[string]world{}
		for _, w := range worlds {
			for _, s := range p.steps(w) {
				if s.label == label {
					next[s.to.renamed(p, nil)] = s.to
				}
			}
		}
		worlds = slices.Collect(maps.Values(next))
	}
	return worlds
}
