package layout

import "slices"

// sweeps is how often the layers are sorted, downwards and upwards by turns.
const sweeps = 24

// order fills the layers, and sorts each by the barycentre heuristic. The ports keep their order.
func (g *graph) order(layers int) {
	g.layers = make([][]*vertex, layers)
	seen := make([]bool, len(g.vertices))
	var visit func(*vertex) // depth first, which draws a tree without crossings
	visit = func(v *vertex) {
		if seen[v.id] {
			return
		}
		seen[v.id] = true
		g.layers[v.layer] = append(g.layers[v.layer], v)
		for _, s := range v.down {
			visit(s.lower.vertex)
		}
	}
	for _, v := range g.vertices {
		visit(v)
	}
	for _, ports := range [][]*vertex{g.layers[0], g.layers[layers-1]} {
		slices.SortFunc(ports, func(a, b *vertex) int { return a.id - b.id })
	}
	g.renumber()

	best, fewest := g.copyLayers(), g.crossings()
	for sweep := 0; sweep < sweeps && fewest > 0; sweep++ {
		for i := 1; i < layers-1; i++ {
			if sweep%2 == 0 {
				sortLayer(g.layers[i], (*vertex).above)
			} else {
				sortLayer(g.layers[layers-1-i], (*vertex).below)
			}
		}
		for _, layer := range g.layers[1 : layers-1] {
			transpose(layer, sweep%4 >= 2)
		}
		if n := g.crossings(); n < fewest {
			best, fewest = g.copyLayers(), n
		}
	}
	g.layers = best
	g.renumber()
	for _, v := range g.vertices {
		slices.SortFunc(v.up, func(a, b *segment) int { return a.upper.order - b.upper.order })
		slices.SortFunc(v.down, func(a, b *segment) int { return a.lower.order - b.lower.order })
	}
}

func (g *graph) renumber() {
	for _, layer := range g.layers {
		for i, v := range layer {
			v.order = i
		}
	}
}

func (g *graph) copyLayers() (layers [][]*vertex) {
	for _, layer := range g.layers {
		layers = append(layers, slices.Clone(layer))
	}
	return layers
}

// above returns the positions of a vertex's neighbours in the layer above.
func (v *vertex) above() (positions []int) {
	for _, s := range v.up {
		positions = append(positions, s.upper.order)
	}
	return positions
}

// below is like above, for the layer below.
func (v *vertex) below() (positions []int) {
	for _, s := range v.down {
		positions = append(positions, s.lower.order)
	}
	return positions
}

// sortLayer sorts vertices by the mean position of their neighbours. One that has none stays where it is.
func sortLayer(layer []*vertex, neighbours func(*vertex) []int) {
	type entry struct {
		*vertex
		sum, count int
	}
	var entries []entry
	var places []int
	for i, v := range layer {
		e := entry{vertex: v}
		for _, position := range neighbours(v) {
			e.sum += position
			e.count++
		}
		if e.count > 0 {
			entries = append(entries, e)
			places = append(places, i)
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return a.sum*b.count - b.sum*a.count })
	for i, e := range entries {
		e.order = places[i]
		layer[e.order] = e.vertex
	}
}

// transpose swaps neighbours where that saves crossings. Swapping also on a tie leads out of a local minimum.
func transpose(layer []*vertex, onTies bool) {
	inversions := func(left, right []int) (n int) {
		for _, l := range left {
			for _, r := range right {
				if l > r {
					n++
				}
			}
		}
		return n
	}
	crossings := func(left, right *vertex) int {
		return inversions(left.above(), right.above()) + inversions(left.below(), right.below())
	}
	for i := 1; i < len(layer); i++ {
		left, right := layer[i-1], layer[i]
		now, swapped := crossings(left, right), crossings(right, left)
		if swapped < now || onTies && swapped == now && now > 0 {
			layer[i-1], layer[i] = right, left
			left.order, right.order = i, i-1
		}
	}
}

// crossings counts the pairs of segments that cross.
func (g *graph) crossings() (n int) {
	for _, layer := range g.layers {
		var ends []int // of the segments so far, sorted
		for _, v := range layer {
			below := v.below()
			slices.Sort(below)
			for _, position := range below {
				i, _ := slices.BinarySearch(ends, position+1)
				n += len(ends) - i
				ends = slices.Insert(ends, i, position)
			}
		}
	}
	return n
}
