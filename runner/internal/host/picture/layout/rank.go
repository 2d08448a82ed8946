package layout

import "slices"

// An arc is an edge between two children of one frame, or between nodes that they hold.
type arc struct {
	edge     *Edge
	from, to *vertex
}

// neighbours returns, by their ids, the successors and the predecessors of the vertices.
func neighbours(vertices []*vertex, arcs []arc) (next, previous [][]*vertex) {
	next = make([][]*vertex, len(vertices))
	previous = make([][]*vertex, len(vertices))
	for _, a := range arcs {
		next[a.from.id] = append(next[a.from.id], a.to)
		previous[a.to.id] = append(previous[a.to.id], a.from)
	}
	return next, previous
}

// breakCycles reverses each arc that lies on a cycle and leads back, in the order of a
// breadth-first search from the sources. A depth-first order would string a state space out.
func breakCycles(vertices []*vertex, arcs []arc) {
	next, previous := neighbours(vertices, arcs)
	search := func(from *vertex, found map[*vertex]int) {
		for queue := []*vertex{from}; len(queue) > 0; queue = queue[1:] {
			if v := queue[0]; found[v] == 0 {
				found[v] = len(found) + 1
				queue = append(queue, next[v.id]...)
			}
		}
	}
	sources := slices.DeleteFunc(slices.Clone(vertices), func(v *vertex) bool { return previous[v.id] != nil })
	number := map[*vertex]int{}
	for _, v := range slices.Concat(sources, vertices) {
		search(v, number)
	}
	for i, a := range arcs {
		if number[a.from] < number[a.to] {
			continue
		}
		reached := map[*vertex]int{}
		search(a.to, reached)
		if reached[a.from] > 0 {
			arcs[i].from, arcs[i].to = a.to, a.from
			a.edge.upward = true
		}
	}
}

// rank puts the vertices in odd layers so that all arcs descend, and returns the lowest layer.
func rank(vertices []*vertex, arcs []arc) (lowest int) {
	next, previous := neighbours(vertices, arcs)
	var sorted []*vertex // topologically
	var visit func(*vertex)
	visit = func(v *vertex) {
		if v.layer > 0 {
			return
		}
		v.layer = 1
		for _, above := range previous[v.id] {
			visit(above)
			v.layer = max(v.layer, above.layer+2)
		}
		sorted = append(sorted, v)
	}
	for _, v := range vertices {
		visit(v)
		lowest = max(lowest, v.layer)
	}
	// Each is now as high as it can be. Lower those for which that makes the arcs shorter.
	for _, v := range slices.Backward(sorted) {
		if len(next[v.id]) > len(previous[v.id]) {
			v.layer = slices.MinFunc(next[v.id], func(a, b *vertex) int { return a.layer - b.layer }).layer - 2
		}
	}
	return lowest
}
