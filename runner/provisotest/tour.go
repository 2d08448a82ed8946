//go:build !proviso

package provisotest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/report"
)

const (
	// mostPaths is about how many paths a tour may have, unless the charts' own
	// transitions take more.
	mostPaths = 5000
	// attempts is how often a path is driven while an event's outcomes are not all seen.
	attempts = 8
)

// A reach says what a tour covers.
type reach int

const (
	keyEdges reach = iota // an edge for each transition of the charts
	allEdges
	// allPairs follows each edge with every event, which shows the state that an
	// implementation has and does not report.
	allPairs
)

// A tour is a transition tour. It drives paths in order of length, so the first that fails is
// the shortest. Each extends one that has been driven, and so follows the implementation
// wherever a chart leaves it a choice.
type tour struct {
	*driver
	limit  string // why the space is not whole, if it is not
	reach  reach
	wanted map[edgeID]bool // unless all are

	queue   []plannedPath
	planned map[step]bool
	// taken holds the edges that fitted a step; true if no other did.
	taken map[edgeID]bool
	paths int
}

// A step is an event in a node.
type step struct {
	node  int
	event string
}

// A plannedPath is one that is still to be driven.
type plannedPath struct {
	events []string
	from   []int // the nodes in which its last event is new, if there are any
}

func newTour(d *driver, limit string) *tour {
	return &tour{driver: d, limit: limit, planned: map[step]bool{}, taken: map[edgeID]bool{}}
}

func (t *tour) replay(events []string) (*departure, error) {
	if unknown := without(events, t.Labels); len(unknown) > 0 {
		return nil, fmt.Errorf("%s: the chart has no event %s", pathVariable, unknown[0])
	}
	r, d, err := t.drive(events)
	if d == nil && err == nil && len(r.events) < len(events) {
		err = fmt.Errorf("%s: the chart does not say what step %d, %s, does in %s", pathVariable, len(r.events)+1, events[len(r.events)], t.viewOf(r.at[0], true, nil))
	}
	return d, err
}

func (t *tour) run() (*departure, error) {
	for t.queue = []plannedPath{{}}; len(t.queue) > 0; t.queue = t.queue[1:] {
		next := t.queue[0]
		for attempt := 0; attempt == 0 || attempt < attempts && t.unseen(next); attempt++ {
			r, d, err := t.drive(next.events)
			if d != nil || err != nil {
				return d, err
			}
			t.paths++
			if t.paths == 1 {
				t.measure() // now that the policy is known
			}
			for _, fit := range r.fits {
				for _, id := range fit {
					t.taken[id] = t.taken[id] || len(fit) == 1
				}
			}
			t.extend(r, attempt == 0 && next.from != nil && len(r.events) == len(next.events))
		}
	}
	return nil, nil
}

// unseen reports whether a path is for an edge that has not been taken, or for one of several starts.
func (t *tour) unseen(p plannedPath) bool {
	if len(p.events) == 0 {
		return len(t.Starts) > 1
	}
	for _, node := range p.from {
		for i, e := range t.Nodes[node].Edges {
			if _, ok := t.taken[edgeID{node, i}]; !ok && e.Label == p.events[len(p.events)-1] && t.wants(edgeID{node, i}) {
				return true
			}
		}
	}
	return false
}

func (t *tour) wants(id edgeID) bool { return t.reach != keyEdges || t.wanted[id] }

// measure picks the widest reach that is affordable.
func (t *tour) measure() {
	steps := func(n node) int {
		if t.policy == Unsent {
			return len(n.Edges)
		}
		return max(len(n.Edges), len(t.Labels))
	}
	var edges, pairs int
	for _, n := range t.Nodes {
		edges, pairs = edges+steps(n), pairs+(steps(n)-len(n.Edges))*steps(n)
		for _, e := range n.Edges {
			if e.Fault == "" {
				pairs += steps(t.Nodes[e.To])
			}
		}
	}
	switch {
	case t.limit != "" || edges > mostPaths:
		t.wantKeys()
	case pairs > mostPaths:
		t.reach = allEdges
	default:
		t.reach = allPairs
	}
}

// wantKeys picks the key edges, and a shortest way to each.
func (t *tour) wantKeys() {
	t.wanted = map[edgeID]bool{}
	way := map[int]edgeID{}
	queue := slices.Clone(t.Starts)
	for _, start := range queue {
		way[start] = edgeID{start, stays}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		from := queue[0]
		for i, e := range t.Nodes[from].Edges {
			if t.obstacle(t.Nodes[from], e.Label) != "" {
				continue
			}
			if _, ok := way[e.To]; !ok {
				way[e.To] = edgeID{from, i}
				queue = append(queue, e.To)
			}
			for id := (edgeID{from, i}); e.Key && id.index != stays && !t.wanted[id]; id = way[id.node] {
				t.wanted[id] = true
			}
		}
	}
	for from, n := range t.Nodes { // one that has no way is reported as not driven
		for i, e := range n.Edges {
			if e.Key {
				t.wanted[edgeID{from, i}] = true
			}
		}
	}
}

// extend plans the paths that are one event longer than one that was driven.
func (t *tour) extend(r *pathRun, endsInNewStep bool) {
	for _, event := range t.Labels {
		if !t.canSend(r.at, event) {
			continue
		}
		var from []int
		for _, node := range r.at {
			if s := (step{node, event}); !t.planned[s] && t.needs(s) {
				t.planned[s] = true
				from = append(from, node)
			}
		}
		if from != nil || endsInNewStep && t.reach == allPairs {
			t.queue = append(t.queue, plannedPath{append(slices.Clip(r.events), event), from})
		}
	}
}

func (t *tour) needs(s step) bool {
	for i, e := range t.Nodes[s.node].Edges {
		if e.Label == s.event && t.wants(edgeID{s.node, i}) {
			return true
		}
	}
	return !t.Nodes[s.node].enables(s.event)
}

// summary says what a tour without a departure has shown. It is an error if that
// falls short for another reason than the implementation's choices.
func (t *tour) summary() (string, error) {
	var edges, driven int
	var failing, unsure, untaken []string
	for from, n := range t.Nodes {
		for i, e := range n.Edges {
			edges++
			sure, fitted := t.taken[edgeID{from, i}]
			name := func() string { return fmt.Sprintf("%s in %s", e.Label, t.viewOf(from, true, nil)) }
			switch obstacle := t.obstacle(n, e.Label); {
			case sure:
				driven++
			case obstacle != "" && obstacle != beyond:
				failing = append(failing, fmt.Sprintf("%s (%s)", name(), obstacle))
			case !t.wants(edgeID{from, i}):
			case fitted:
				unsure = append(unsure, fmt.Sprintf("%s, to %s", name(), t.viewOf(e.To, true, nil)))
			default:
				untaken = append(untaken, fmt.Sprintf("%s, to %s", name(), t.viewOf(e.To, true, nil)))
			}
		}
	}
	aim := map[reach]string{
		keyEdges: "each transition of the chart, since the state space is large",
		allEdges: "each edge of the state space",
		allPairs: "each edge of the state space, and each event after it",
	}[t.reach]
	text := fmt.Sprintf("conforms on %s, chosen to cover %s (%s of %s driven, in %s)",
		report.Count(t.paths, "path"), aim, report.Number(driven), report.Count(edges, "edge"), report.Count(len(t.Nodes), "state"))
	for _, group := range []struct {
		why   string
		names []string
	}{
		{"not driven, since the chart itself can fail there", failing},
		{"not driven, since the implementation never went that way", untaken},
		{"perhaps not driven, since Active and Data do not tell it from another edge", unsure},
		{"never taken by the chart", t.Untaken},
	} {
		slices.Sort(group.names)
		if names := slices.Compact(group.names); len(names) > 0 {
			if len(names) > mostShown {
				names = append(names[:mostShown], fmt.Sprintf("and %d more", len(names)-mostShown))
			}
			text += "\nwarning: " + group.why + ":\n" + indent(strings.Join(names, "\n"))
		}
	}
	switch {
	case t.limit != "" && (len(t.Untaken) > 0 || t.Unplaced):
		return text, fmt.Errorf("incomplete: %s, before the search had followed every transition of the chart", t.limit)
	case len(t.taken) == 0:
		return text, errors.New("no event could be sent, so nothing was tested")
	case t.limit != "":
		text += "\nwarning: the state space was not searched to its end: " + t.limit
	}
	return text, nil
}
