//go:build !proviso

package provisotest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/audit"
	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/heap"
)

// defaultStates bounds a space unless search.max_states does.
const defaultStates = 20_000

// A space is a model's state space, with what can be seen in each state.
type space struct {
	Labels []string
	Starts []int
	Nodes  []node
	Views  []view
	// Untaken names the charts' transitions that the search never took.
	Untaken []string
	// Unplaced says that the search took some transition only on edges that cannot be driven.
	Unplaced bool
}

// A node is a state. It has no views if it breaks an invariant, or lies beyond a limit.
type node struct {
	Views []int // one for each chart
	Edges []edge
	Fault string `json:",omitempty"`
}

// An edge leads to a node, or has a fault.
type edge struct {
	Label string
	To    int
	Fault string `json:",omitempty"`
	// Key marks edges that, between them, take every transition of the charts.
	Key bool `json:",omitempty"`
}

// A view is the state of one chart. If there are several, names begin with the chart's.
type view struct {
	Active []string
	Fields []heap.Field
}

// explore searches a model, past its violations. The report has the counts, and
// the reason if the search is incomplete.
func explore(ctx context.Context, charts func() (statechart.Model, error), cfg *config.Config) (*space, *report.Report, error) {
	s := &surveyor{views: map[string]int{}, keys: map[move]bool{}, covered: map[int]bool{}}
	model := audit.Model(charts, statechart.Options{})
	result, err := vm.Search(ctx, func() (*vm.Network, error) { return s.tap(model()) }, vm.Options{
		Workers: 1, AllErrors: true, Listeners: []vm.Listener{s},
		MaxStates:   statesOf(cfg),
		MaxMemory:   cfg.Bytes(config.MaxMemory),
		StepTimeout: cfg.Duration(config.StepTimeout),
	})
	if err != nil {
		return nil, nil, errors.New(unmarked(err))
	}
	if why := audit.WhyIncomplete(); why != "" {
		return nil, nil, errors.New("incomplete: the chart may have behaviours that the search has missed: " + why)
	}
	if s.failedStart != nil {
		return nil, nil, fmt.Errorf("the chart fails at its start: %w", s.failedStart)
	}
	for _, item := range result.Coverage {
		if item.Kind == vm.TransitionItem && !item.Covered && slices.Contains(s.charts, item.Component) {
			s.Untaken = append(s.Untaken, s.qualifier(item.Component)+item.Name)
		}
	}
	s.markKeys()
	r := &report.Report{Verdict: report.Holds, Counts: &report.Counts{States: result.States}, Reason: result.Incomplete}
	for _, n := range s.Nodes {
		r.Transitions += len(n.Edges)
	}
	if r.Reason != "" {
		r.Verdict = report.Incomplete
	}
	return &s.space, r, nil
}

// A surveyor writes down a search. An observer hears only the numbers of states, so
// as a guide it adds to each state a last, idle step whose label lists the views.
type surveyor struct {
	space
	charts      []string
	views       map[string]int // by chart and saved state
	failedStart error

	covered map[int]bool // by index in a network's coverage
	keys    map[move]bool
	batches []*batch
}

// A move is a step of one chart, between views.
type move struct {
	from  int
	label string
	to    int
}

// marker begins a view's number among active states, and in a label.
const marker = "\x00"

var listedView = regexp.MustCompile(", " + marker + `\d+`)

// unmarked returns a message of the VM without the views that it has taken for states.
func unmarked(err error) string { return listedView.ReplaceAllString(err.Error(), "") }

func (s *surveyor) qualifier(chart string) string {
	if len(s.charts) == 1 {
		return ""
	}
	return chart + "."
}

func (s *surveyor) SearchStarted(alphabet []string) { s.Labels = alphabet }

func (s *surveyor) Offer(_ int, active, enabled []string) []vm.Offer {
	var offers []vm.Offer
	for _, label := range enabled {
		offers = append(offers, vm.Offer{Label: label})
	}
	look := vm.Offer{Receivers: []string{}}
	for _, name := range active {
		if _, number, ok := strings.Cut(name, marker); ok {
			look.Label += marker + number
		}
	}
	return append(offers, look)
}

func (s *surveyor) StateAdvanced(t vm.Transition) {
	for len(s.Nodes) <= max(t.From, t.To) {
		s.Nodes = append(s.Nodes, node{})
	}
	var fault string
	if t.Violation != nil {
		fault = unmarked(t.Violation)
	}
	switch numbers, look := strings.CutPrefix(t.Label, marker); {
	case t.From == vm.None && fault != "":
		s.failedStart = errors.New(fault)
	case t.From == vm.None:
		s.Starts = append(s.Starts, t.To)
	case look:
		for number := range strings.SplitSeq(numbers, marker) {
			i, _ := strconv.Atoi(number)
			s.Nodes[t.From].Views = append(s.Nodes[t.From].Views, i)
		}
	case t.Label == vm.Tau:
		s.Nodes[t.From].Fault = fault
		if slices.Contains(s.Starts, t.From) {
			s.failedStart = errors.New(fault)
		}
	default:
		s.Nodes[t.From].Edges = append(s.Nodes[t.From].Edges, edge{Label: t.Label, To: t.To, Fault: fault})
	}
}

// tap lets the surveyor see into the charts of an instance.
func (s *surveyor) tap(net *vm.Network, err error) (*vm.Network, error) {
	if err != nil {
		return nil, err
	}
	if net.Syncs != nil {
		return nil, errors.New("an implementation cannot be driven from a model that uses Hide, Rename, Prefix, Par or When; give Conform the chart itself")
	}
	if net.Mail != nil || net.Constraints != nil {
		return nil, errors.New("an implementation cannot be driven from a model with messages, crashes or a Constraint; Check can search it")
	}
	b := &batch{surveyor: s, coverage: net.Coverage}
	s.batches, s.charts = append(s.batches, b), nil
	for i, c := range net.Components {
		net.Components[i], s.charts = tapped{c, b}, append(s.charts, c.Name())
	}
	return net, nil
}

// A batch holds the latest moves of an instance. Coverage is too slow to read
// after every move, so if it has grown then all of the batch's moves are keys.
type batch struct {
	*surveyor
	coverage func() []vm.Item
	moves    []move
	total    int
}

func (b *batch) add(m move) {
	b.moves, b.total = append(b.moves, m), b.total+1
	if len(b.moves) > min(b.total/256, 32) {
		b.flush()
	}
}

func (b *batch) flush() {
	for i, item := range b.coverage() {
		if item.Kind == vm.TransitionItem && item.Covered && !b.covered[i] {
			b.covered[i] = true
			for _, m := range b.moves {
				b.keys[m] = true
			}
		}
	}
	b.moves = b.moves[:0]
}

// markKeys marks the first edge that can be driven for each move that is a key,
// and for each way in which an event changes a chart's active states.
func (s *surveyor) markKeys() {
	for _, b := range s.batches {
		b.flush()
	}
	seen := map[string]bool{}
	for _, n := range s.Nodes {
		for i, e := range n.Edges {
			if n.Views == nil || s.obstacle(n, e.Label) != "" {
				continue
			}
			for chart, from := range n.Views {
				m := move{from, e.Label, s.Nodes[e.To].Views[chart]}
				change := fmt.Sprint(chart, s.Views[m.from].Active, m.label, s.Views[m.to].Active)
				if s.keys[m] || !seen[change] && m.from != m.to {
					n.Edges[i].Key, s.keys[m], seen[change] = true, false, true
				}
			}
		}
	}
	s.Unplaced = slices.Contains(slices.Collect(maps.Values(s.keys)), true)
}

// beyond is the obstacle of a step whose end the search did not reach.
const beyond = "beyond the limit of the search"

// obstacle says why an event that a node enables must not be sent: on some edge, the
// chart does not tell what follows.
func (s *space) obstacle(n node, label string) string {
	for _, e := range n.Edges {
		if e.Label == label && (e.Fault != "" || s.Nodes[e.To].Views == nil) {
			if e.Fault != "" {
				return e.Fault
			}
			return cmp.Or(s.Nodes[e.To].Fault, beyond)
		}
	}
	return ""
}

// A tapped chart notes its moves, and lists its view's number among its active states.
type tapped struct {
	vm.Component
	batch *batch
}

func (c tapped) view() int {
	s := c.batch.surveyor
	// Data that cannot be saved ends the search, which saves it too.
	state, _ := c.Data().Save([]byte(c.Name() + marker))
	number, ok := s.views[string(state)]
	if !ok {
		v, prefix := view{c.Component.Active(), c.Data().FieldsIn(heap.Printed)}, s.qualifier(c.Name())
		for i := range v.Active {
			v.Active[i] = prefix + v.Active[i]
		}
		for i := range v.Fields {
			v.Fields[i].Path = prefix + v.Fields[i].Path
		}
		number = len(s.Views)
		s.views[string(state)], s.Views = number, append(s.Views, v)
	}
	return number
}

func (c tapped) Active() []string {
	return append(c.Component.Active(), marker+strconv.Itoa(c.view()))
}

func (c tapped) Take(label int, step *vm.Step) error {
	from := c.view()
	err := c.Component.Take(label, step)
	if err == nil {
		c.batch.add(move{from, c.Alphabet()[label], c.view()})
	}
	return err
}
