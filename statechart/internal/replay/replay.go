// Package replay finds the states of an object that cannot be saved. It returns to a state by making
// a fresh instance, and repeating the calls that first led there.
//
// The user's key says which states are the same. No number of calls can prove it right, so each
// merge, an edge that leads to a known key, is tested: whatever follows it must go as the graph says.
package replay

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/proviso-go/proviso/vm"
)

// A Subject is a kind of object.
type Subject struct {
	Name   string
	Events []string
	Fresh  func() (Instance, error)
	// Budget is the number of calls for finding the states. The tests take shares of as many again.
	Budget int
}

// An Instance is one object.
type Instance interface {
	// Call returns nil unless the event has failed.
	Call(event int) *vm.Violation
	Look() View
}

// A View is all that can be seen of an instance. One that has a Fault has nothing else.
type View struct {
	Key   string
	Can   []bool // by event
	Rests bool
	Fault *vm.Violation
}

// same lets the messages of two faults differ, since a run ends with either.
func (v View) same(w View) bool {
	if v.Fault != nil || w.Fault != nil {
		return v.Fault != nil && w.Fault != nil && v.Fault.Kind == w.Fault.Kind
	}
	return v.Key == w.Key && v.Rests == w.Rests && slices.Equal(v.Can, w.Can)
}

// A Graph has a state for each key. The first is initial. It does not change once it is made.
type Graph struct {
	States []State
	// Tested says how the key has been tested.
	Tested string
}

// A State is what the first instance with its key has done.
type State struct {
	View
	Edges []Edge // for the events that it can take, in their order

	parent, event int // the last edge of the shortest way to it
}

// An Edge leads to a state, or has a Fault, or is unknown because the budget has run out.
type Edge struct {
	Event, To int
	Fault     *vm.Violation
}

// Unknown reports whether the edge has not been explored, or not been tested.
func (e Edge) Unknown() bool { return e.To == vm.None && e.Fault == nil }

// mostStates is below the most children that a state of a chart can have.
const mostStates = 50_000

// Explore returns the graph of a subject. It is an error if the key merges two states that
// behave differently, or if the same calls give different results.
func Explore(s Subject) (*Graph, error) {
	r := &runner{Subject: s, Graph: &Graph{}}
	defer vm.LongBuild(&r.calls, r.doing)()
	in, err := r.start(nil)
	if err != nil {
		return nil, err
	}
	r.add(in.Look(), vm.None, vm.None)
	if err := r.explore(); err != nil {
		return nil, err
	}
	return r.Graph, r.testKey()
}

// A runner makes calls, and compares their results with a graph.
type runner struct {
	Subject
	*Graph
	calls atomic.Int64
	limit int64 // on calls, for the work at hand
	word  []int // the calls of the latest instance, the running one included
}

// allow starts a piece of work that may make so many calls.
func (r *runner) allow(calls int) { r.limit = r.calls.Load() + int64(calls) }

func (r *runner) spent() bool { return r.calls.Load() > r.limit }

// doing is called from another goroutine, when a call has not returned.
//
//go:norace
func (r *runner) doing() string {
	if len(r.word) == 0 {
		return "the function that makes " + r.Name
	}
	return fmt.Sprintf("the last call of %s on %s", r.spell(r.word), r.Name)
}

func (r *runner) add(v View, parent, event int) {
	s := State{View: v, parent: parent, event: event}
	for e, can := range v.Can {
		if can {
			s.Edges = append(s.Edges, Edge{Event: e, To: vm.None})
		}
	}
	r.States = append(r.States, s)
}

// explore fills in the edges, breadth first.
func (r *runner) explore() error {
	r.allow(r.Budget / 2) // the rest is for the first test of each merge
	known := map[string]int{r.States[0].Key: 0}
	for from := 0; from < len(r.States); from++ {
		way := r.wayTo(from)
		for i, e := range r.States[from].Edges {
			if r.spent() || len(r.States) == mostStates {
				return nil
			}
			in, err := r.restore(from)
			if err != nil {
				return err
			}
			got := r.step(in, e.Event)
			to, merges := known[got.Key]
			switch {
			case got.Fault != nil:
				r.States[from].Edges[i].Fault = got.Fault
				continue
			case !merges:
				to = len(r.States)
				known[got.Key] = to
				r.add(got, from, e.Event)
			}
			r.States[from].Edges[i].To = to
			if !got.same(r.States[to].View) {
				return r.explain(append(way, e.Event))
			}
		}
	}
	return nil
}

// wayTo returns the shortest word that leads to a state.
func (g *Graph) wayTo(state int) (word []int) {
	for ; state != 0; state = g.States[state].parent {
		word = append(word, g.States[state].event)
	}
	slices.Reverse(word)
	return slices.Clip(word)
}

// edge returns the one for an event that the state can take.
func (g *Graph) edge(state, event int) Edge {
	edges := g.States[state].Edges
	return edges[slices.IndexFunc(edges, func(e Edge) bool { return e.Event == event })]
}

// after returns what should be seen after an edge.
func (g *Graph) after(e Edge) View {
	if e.Fault != nil {
		return View{Fault: e.Fault}
	}
	return g.States[e.To].View
}

// follow returns the state that a word leads to.
func (g *Graph) follow(word []int) (state int) {
	for _, event := range word {
		state = g.edge(state, event).To
	}
	return state
}

// start returns a fresh instance that has taken a word, which has gone as the graph says before.
func (r *runner) start(word []int) (Instance, error) {
	r.word = r.word[:0]
	r.calls.Add(1)
	in, err := r.Fresh()
	if err != nil {
		return nil, err
	}
	for _, event := range word {
		if r.call(in, event) != nil {
			return nil, r.unrepeatable(r.word)
		}
	}
	return in, nil
}

// restore returns a fresh instance in a state.
func (r *runner) restore(state int) (Instance, error) {
	way := r.wayTo(state)
	in, err := r.start(way)
	if err == nil && !in.Look().same(r.States[state].View) {
		err = r.unrepeatable(way)
	}
	return in, err
}

func (r *runner) call(in Instance, event int) *vm.Violation {
	r.word = append(r.word, event)
	r.calls.Add(1)
	return in.Call(event)
}

// step makes a call, and looks at the result.
func (r *runner) step(in Instance, event int) View {
	if fault := r.call(in, event); fault != nil {
		return View{Fault: fault}
	}
	return in.Look()
}

// A Cursor makes the calls of a chart's steps on real instances.
type Cursor struct {
	runner
	live Instance // nil unless it can go on
	at   int      // its state
}

// NewCursor returns one for a subject that is like the one whose graph this is.
func NewCursor(s Subject, g *Graph) *Cursor { return &Cursor{runner: runner{Subject: s, Graph: g}} }

// Take takes a known edge, and returns its fault, if any. If the steps follow one path, the same instance takes
// them all, so that a trace is a real run and does not rest on the key.
func (c *Cursor) Take(from, event int, onePath bool) (fault *vm.Violation, err error) {
	in := c.live
	c.live = nil
	if in == nil || c.at != from || !onePath {
		if in, err = c.restore(from); err != nil {
			return nil, err
		}
	}
	e := c.edge(from, event)
	got := c.step(in, event)
	if !got.same(c.after(e)) {
		return nil, c.explain(slices.Clone(c.word))
	}
	if onePath && got.Fault == nil {
		c.live, c.at = in, e.To
	}
	return got.Fault, nil
}
