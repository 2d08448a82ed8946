package subcheck

import (
	"github.com/proviso-go/proviso/assumptions/internal/assembly"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// An abstraction builds the part of a product that an environment can keep it in. A state
// is doomed if hidden steps lead from it to Error. Such states are often by far the most,
// and are never expanded in full.
type abstraction struct {
	*run
	// status has an entry for each state of the product: unknown, doomed, safe, or its number in the
	// result plus numbered.
	status []int32
	queue  []int32

	stack   []visit
	pending []assembly.Step
	visited []int32
}

const (
	unknown = iota
	doomed
	visiting
	safe
	numbered
)

type visit struct {
	state int32
	first int // its steps are those of pending from here on
}

func (r *run) abstract() error {
	kept := map[string]bool{}
	for _, label := range r.Keep {
		kept[label] = true
	}
	r.compose(func(label string) string {
		if kept[label] {
			return label
		}
		return vm.Tau
	})
	l, err := (&abstraction{run: r}).build()
	if r.Kind == Compose {
		r.out.Graph = l
		return err
	}
	if err == nil && r.Kind == Failures {
		l, err = lts.Trim(r.ctx, l)
	}
	if err == nil {
		l, err = r.determinise(l)
	}
	if err == nil {
		r.out.Graph, err = lts.Minimise(r.ctx, l, 0)
	}
	return err
}

// determinise keeps within the effort too, taking a set of states to have as many edges as
// one state has on average.
func (r *run) determinise(l *lts.LTS) (*lts.LTS, error) {
	limit, degree := r.Limit, 1+l.Transitions()/l.States()
	if affordable := 1 + r.Effort/degree; r.Effort > 0 && (limit == 0 || affordable < limit) {
		limit = affordable
	}
	l, err := lts.Determinise(r.ctx, l, limit)
	if err != nil {
		r.out.States = limit
		return nil, err
	}
	r.out.States, r.out.Effort = l.States(), max(r.out.Effort, l.Transitions())
	return l, nil
}

func (a *abstraction) build() (*lts.LTS, error) {
	b := lts.NewBuilder(a.product.Alphabet())
	if start, err := a.number(0); err != nil {
		return nil, err
	} else if start == lts.Error {
		b.Add(lts.Edge{Label: lts.Tau, To: lts.Error})
	}
	var steps []assembly.Step
	var edges []lts.Edge
	for i := 0; i < len(a.queue); i++ {
		steps, edges = a.product.Steps(steps[:0], a.queue[i]), edges[:0]
		if err := a.spend(steps); err != nil {
			return nil, err
		}
		for _, s := range steps {
			to, err := a.number(s.To)
			if err != nil {
				return nil, err
			}
			edges = append(edges, lts.Edge{Label: s.Label, To: to})
		}
		b.Add(edges...)
	}
	return b.LTS(), nil
}

func (a *abstraction) at(state int32) *int32 {
	for int(state) >= len(a.status) {
		a.status = append(a.status, unknown)
	}
	return &a.status[state]
}

// number returns a state's number in the result, or Error if it is doomed.
func (a *abstraction) number(state int32) (int32, error) {
	if state == lts.Error {
		return lts.Error, nil
	}
	if *a.at(state) == unknown {
		if err := a.classify(state); err != nil {
			return 0, err
		}
	}
	status := a.at(state)
	if *status == doomed {
		return lts.Error, nil
	}
	if *status == safe {
		*status = numbered + int32(len(a.queue))
		a.queue = append(a.queue, state)
	}
	return *status - numbered, nil
}

// classify searches the hidden steps depth first. If it meets Error, the states on its stack
// are doomed, and the others stay unknown. If not, all are safe.
func (a *abstraction) classify(state int32) error {
	a.stack = a.stack[:0]
	a.pending = a.pending[:0]
	a.visited = a.visited[:0]
	fails := false
	enter := func(state int32) error {
		first := len(a.pending)
		*a.at(state) = visiting
		a.visited = append(a.visited, state)
		a.stack = append(a.stack, visit{state, first})
		a.pending = a.product.HiddenSteps(a.pending, state)
		for _, s := range a.pending[first:] {
			fails = fails || s.To == lts.Error || *a.at(s.To) == doomed
		}
		return a.spend(a.pending[first:])
	}
	err := enter(state)
	for err == nil && !fails && len(a.stack) > 0 {
		last := len(a.pending) - 1
		if last < a.stack[len(a.stack)-1].first {
			a.stack = a.stack[:len(a.stack)-1]
			continue
		}
		next := a.pending[last].To
		a.pending = a.pending[:last]
		if *a.at(next) == unknown {
			err = enter(next)
		}
	}
	for _, s := range a.visited {
		a.status[s] = safe
		if fails {
			a.status[s] = unknown
		}
	}
	for _, v := range a.stack {
		a.status[v.state] = doomed
	}
	return err
}
