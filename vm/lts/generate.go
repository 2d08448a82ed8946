package lts

import (
	"context"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/vm"
)

// A Space is the state space of a model.
type Space struct {
	// LTS has the network's labels, and an edge to [Error] for each violation. A
	// model with several ways to start gets a new initial state with hidden edges.
	// It is nil if the search was incomplete.
	LTS    *LTS
	Result *vm.Result

	failures []failure // in order of their states
}

// A failure is an edge to Error.
type failure struct {
	from, label int32
	kind, site  string
}

// Generate explores a model in one breadth-first search, which goes on after
// violations, whatever the options say. A deadlock is no edge to [Error]. If the
// options look for it, the states without edges that are no deadlock rest.
func Generate(ctx context.Context, model vm.Model, opts vm.Options) (*Space, error) {
	r := &recorder{marksRests: opts.Deadlock}
	opts.DepthFirst, opts.AllErrors = false, true
	opts.Listeners = append(slices.Clip(opts.Listeners), r)
	result, err := vm.Search(ctx, model, opts)
	if err != nil {
		return nil, err
	}
	if result.Incomplete == "" && result.Bounds != nil {
		result.Incomplete = "the state space is cut short by " + strings.Join(result.Bounds, " and ") + ", which its graph would show as dead ends"
	}
	space := &Space{Result: result}
	if result.Incomplete == "" {
		r.leaveStart()
		r.reach(r.states + r.shift)
		space.LTS, space.failures = r.builder.LTS(), r.failures
	}
	return space, nil
}

// Only returns the LTS in which just the violations with the kind and site of v
// lead to [Error]. Any other ends its run in a new state without edges.
func (s *Space) Only(v *vm.Violation) *LTS {
	end := int32(s.LTS.States())
	b := NewBuilder(s.LTS.alphabet)
	b.l.edges = slices.Grow(b.l.edges, s.LTS.Transitions())
	var edges []Edge
	failures := s.failures
	for state := range end {
		edges = slices.DeleteFunc(append(edges[:0], s.LTS.Edges(state)...), func(e Edge) bool { return e.To == Error })
		for ; len(failures) > 0 && failures[0].from == state; failures = failures[1:] {
			if f := failures[0]; f.kind == v.Kind && f.site == v.Site {
				edges = append(edges, Edge{f.label, Error})
			} else {
				edges = append(edges, Edge{f.label, end})
			}
		}
		b.Add(edges...)
	}
	b.Add()
	return b.LTS()
}

// A recorder is the observer that writes down a search.
type recorder struct {
	builder  *Builder
	labels   map[string]int32
	edges    []Edge // of the state that the builder expects next
	failures []failure
	started  bool  // all ways to start have been heard
	shift    int32 // from the search's numbers to ours
	states   int32 // that the search has found

	marksRests bool
	deadlocked bool // the state that the builder expects next
}

func (r *recorder) SearchStarted(alphabet []string) {
	r.builder, r.shift = NewBuilder(alphabet), 1
	r.labels = map[string]int32{vm.Tau: Tau}
	for i, label := range alphabet {
		r.labels[label] = int32(i)
	}
}

func (r *recorder) StateAdvanced(t vm.Transition) {
	from := int32(0)
	if t.From != vm.None {
		r.leaveStart()
		from = int32(t.From) + r.shift
		r.reach(from)
	}
	if t.New {
		r.states++
	}
	if t.Violation != nil && t.Violation.Kind == vm.Deadlock {
		r.deadlocked = true
		return
	}
	label, ok := r.labels[t.Label]
	if !ok { // a guide may offer any event
		l := &r.builder.l
		label = int32(len(l.alphabet))
		l.alphabet = append(l.alphabet, t.Label)
		r.labels[t.Label] = label
	}
	e := Edge{label, int32(t.To) + r.shift}
	if t.To == vm.None {
		e.To = Error
		r.failures = append(r.failures, failure{from, e.Label, t.Violation.Kind, t.Violation.Site})
	}
	r.edges = append(r.edges, e)
}

// leaveStart drops the new initial state if the model has just one way to start.
func (r *recorder) leaveStart() {
	if r.started {
		return
	}
	r.started = true
	if len(r.edges) > 0 && !slices.ContainsFunc(r.edges, func(e Edge) bool { return e.To != r.shift }) {
		r.edges, r.shift = r.edges[:0], 0
	}
}

// reach adds all states before this one.
func (r *recorder) reach(state int32) {
	for int32(r.builder.l.States()) < state {
		r.builder.Add(r.edges...)
		if r.marksRests && len(r.edges) == 0 && !r.deadlocked {
			r.builder.Rest()
		}
		r.edges, r.deadlocked = r.edges[:0], false
	}
}
