package lts

import "context"

// Project returns what an environment with this alphabet can see of l. It hides
// all other labels, collapses each cycle of hidden edges into one state, and
// propagates errors backwards: a state from which hidden edges lead to [Error]
// becomes Error itself. Labels that l lacks get no edges.
//
// The result has the language that hiding alone would give. It does not keep
// deadlocks or divergence.
func Project(ctx context.Context, l *LTS, alphabet []string) (*LTS, error) {
	// Shifted by one, so that Tau has an entry too.
	rename := append([]int32{Tau}, indices(l.alphabet, alphabet)...)
	c, err := hiddenCycles(ctx, l, rename)
	if err != nil {
		return nil, err
	}
	if c.reachesError[c.of(0)] {
		return failing(alphabet), nil
	}

	type image struct {
		state int32 // in the result, plus one
		from  int32 // the latest edge to it, which spares sorting most duplicates
		label int32
	}
	images := make([]image, len(c.reachesError))
	queue := []int32{c.of(0)}
	images[queue[0]] = image{state: 1, from: -1}
	b := NewBuilder(alphabet)
	var edges []Edge
	var p contextPoller
	for from := int32(0); int(from) < len(queue); from++ {
		class := queue[from]
		edges = edges[:0]
		for _, s := range c.members[c.first[class]:c.first[class+1]] {
			if err := p.err(ctx); err != nil {
				return nil, err
			}
			for _, e := range l.Edges(s) {
				label := rename[e.Label+1]
				if e.To == Error || c.reachesError[c.of(e.To)] {
					edges = append(edges, Edge{label, Error})
					continue
				}
				to := c.of(e.To)
				if label == Tau && to == class {
					continue
				}
				im := &images[to]
				if im.state == 0 {
					queue = append(queue, to)
					im.state = int32(len(queue))
				} else if im.from == from && im.label == label {
					continue
				}
				im.from, im.label = from, label
				edges = append(edges, Edge{label, im.state - 1})
			}
		}
		b.Add(edges...)
	}
	return b.LTS(), nil
}

// cycles are the strongly connected components of the hidden edges, here called classes.
type cycles struct {
	// low is 0 for a new state, Tarjan's low link while the state is on the stack,
	// and from then on the complement of its class.
	low          []int32
	members      []int32 // class c has members[first[c]:first[c+1]]
	first        []int32
	reachesError []bool // hidden edges lead from the class to Error
}

func (c *cycles) of(state int32) int32 { return ^c.low[state] }

// hiddenCycles is Tarjan's algorithm with an explicit stack.
func hiddenCycles(ctx context.Context, l *LTS, rename []int32) (*cycles, error) {
	n := l.States()
	c := &cycles{low: make([]int32, n), members: make([]int32, 0, n), first: make([]int32, 1, n+1), reachesError: make([]bool, 0, n)}
	type call struct {
		state        int32
		height       int32 // of the stack with this state on top; it serves as the index
		done         int32 // edges
		reachesError bool
	}
	var calls []call
	var stack []int32
	enter := func(s int32) {
		stack = append(roomFor(stack, 1), s)
		c.low[s] = int32(len(stack))
		calls = append(roomFor(calls, 1), call{state: s, height: c.low[s]})
	}
	var p contextPoller
	for root := range int32(n) {
		if c.low[root] == 0 {
			enter(root)
		}
	descend:
		for len(calls) > 0 {
			if err := p.err(ctx); err != nil {
				return nil, err
			}
			f := &calls[len(calls)-1]
			for edges := l.Edges(f.state); int(f.done) < len(edges); f.done++ {
				switch e := edges[f.done]; {
				case rename[e.Label+1] != Tau:
				case e.To == Error:
					f.reachesError = true
				case c.low[e.To] == 0:
					enter(e.To) // and come back to this edge
					continue descend
				case c.low[e.To] > 0:
					c.low[f.state] = min(c.low[f.state], c.low[e.To])
				case c.reachesError[c.of(e.To)]:
					f.reachesError = true
				}
			}
			calls = calls[:len(calls)-1]
			if c.low[f.state] < f.height {
				caller := &calls[len(calls)-1]
				caller.reachesError = caller.reachesError || f.reachesError
				continue
			}
			class := stack[f.height-1:]
			for _, s := range class {
				c.low[s] = ^int32(len(c.reachesError))
			}
			c.members = append(c.members, class...)
			c.first = append(c.first, int32(len(c.members)))
			c.reachesError = append(c.reachesError, f.reachesError)
			stack = stack[:f.height-1]
		}
	}
	return c, nil
}

// Trim keeps the initial state, and the states from which a path leads to
// [Error]. The words that lead to Error stay the same.
func Trim(ctx context.Context, l *LTS) (*LTS, error) {
	in, err := l.incoming(ctx)
	if err != nil {
		return nil, err
	}
	n := int32(l.States())
	keep := make([]bool, n)
	var p contextPoller
	for stack := []int32{n}; len(stack) > 0; {
		if err := p.err(ctx); err != nil {
			return nil, err
		}
		s := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		for _, from := range in.from[in.first[s]:in.first[s+1]] {
			if !keep[from] {
				keep[from] = true
				stack = append(stack, from)
			}
		}
	}

	kept, number := []int32{0}, make([]int32, n)
	for s := int32(1); s < n; s++ {
		if keep[s] {
			number[s] = int32(len(kept))
			kept = append(kept, s)
		}
	}
	b := NewBuilder(l.alphabet)
	var edges []Edge
	for _, s := range kept {
		edges = edges[:0]
		for _, e := range l.Edges(s) {
			if e.To == Error {
				edges = append(edges, e)
			} else if keep[e.To] {
				edges = append(edges, Edge{e.Label, number[e.To]})
			}
		}
		b.Add(edges...)
	}
	return b.LTS(), nil
}

// reversed lists edges by target, with Error as one more state after the last.
type reversed struct {
	first []int32 // the edges to s are numbered from first[s] up to first[s+1]
	from  []int32
}

func (l *LTS) incoming(ctx context.Context) (*reversed, error) {
	n := int32(l.States())
	target := func(e Edge) int32 {
		if e.To == Error {
			return n
		}
		return e.To
	}
	r := &reversed{make([]int32, n+2), make([]int32, len(l.edges))}
	for _, e := range l.edges {
		r.first[target(e)]++
	}
	for s := range n + 1 {
		r.first[s+1] += r.first[s]
	}
	var p contextPoller
	for s := range n {
		if err := p.err(ctx); err != nil {
			return nil, err
		}
		for _, e := range l.Edges(s) {
			at := &r.first[target(e)]
			*at--
			r.from[*at] = s
		}
	}
	return r, nil
}
