package layout

import (
	"math"
	"slices"
)

// placeColumns sets each x by the method of Brandes and Köpf, which keeps long edges straight. It
// makes four drawings, each biased towards one corner, and takes their median.
func (g *graph) placeColumns() {
	g.markYielding()
	directions := []direction{{+1, +1}, {+1, -1}, {-1, +1}, {-1, -1}}
	var drawings [][]int
	narrowest := math.MaxInt
	for _, d := range directions {
		x := g.compact(g.align(d), d)
		drawings = append(drawings, x)
		narrowest = min(narrowest, g.flushLeft(x))
	}
	for i, x := range drawings {
		if directions[i].x < 0 {
			shift(x, narrowest-g.flushLeft(x))
		}
	}
	median := make([]int, len(g.vertices))
	for i := range median {
		x := []int{drawings[0][i], drawings[1][i], drawings[2][i], drawings[3][i]}
		slices.Sort(x)
		median[i] = (x[1] + x[2]) >> 1 // rounds down, also below zero
	}

	width := g.flushLeft(median)
	title := g.frame.Size.X
	margin := padding + max(0, title-width)/2
	if ports := g.layers[0]; ports != nil {
		margin = max(margin, padding+title+edgeGap-median[ports[0].id])
	}
	for _, v := range g.vertices {
		v.x = margin + median[v.id]
	}
	g.size.X = max(margin+width, padding+title) + padding
}

// A direction is that in which a drawing is built up: rightwards or leftwards, and down or up.
type direction struct{ x, y int }

// inOrder returns a list as it is, or reversed if the step is negative.
func inOrder[T any](list []T, step int) []T {
	if step < 0 {
		list = slices.Clone(list)
		slices.Reverse(list)
	}
	return list
}

// flushLeft makes a drawing begin at zero, and returns its width.
func (g *graph) flushLeft(x []int) (width int) {
	if len(x) > 0 {
		shift(x, -slices.Min(x))
	}
	for _, v := range g.vertices {
		width = max(width, x[v.id]+v.size.X)
	}
	return width
}

func shift(x []int, by int) {
	for i := range x {
		x[i] += by
	}
}

// markYielding finds the segments that cross one between two dummies.
func (g *graph) markYielding() {
	for _, layer := range g.layers {
		for _, step := range []int{+1, -1} {
			furthest := math.MinInt
			for _, v := range inOrder(layer, step) {
				for _, s := range v.down {
					if v.node == nil && s.lower.node == nil {
						furthest = max(furthest, step*s.lower.order)
					} else if step*s.lower.order < furthest {
						s.yields = true
					}
				}
			}
		}
	}
}

// A member is a vertex as part of a block: a run of vertices whose segments are vertical.
type member struct {
	block  int // the id of its first vertex
	offset int // from that vertex
}

// align puts each vertex in the block of a median neighbour, unless two blocks would cross.
func (g *graph) align(d direction) []member {
	members := make([]member, len(g.vertices))
	for _, layer := range inOrder(g.layers, d.y) {
		taken := math.MinInt
		for _, v := range inOrder(layer, d.x) {
			members[v.id] = member{block: v.id}
			behind := v.up
			if d.y < 0 {
				behind = v.down
			}
			if behind == nil {
				continue
			}
			for _, s := range inOrder(behind[(len(behind)-1)/2:len(behind)/2+1], d.x) {
				near, far := s.lower, s.upper
				if d.y < 0 {
					near, far = far, near
				}
				if !s.yields && d.x*far.order > taken {
					members[v.id] = members[far.id]
					members[v.id].offset += far.offset - near.offset
					taken = d.x * far.order
					break
				}
			}
		}
	}
	return members
}

// compact packs the blocks, and returns the x of each vertex.
func (g *graph) compact(members []member, d direction) []int {
	type constraint struct{ block, distance int }
	before := make([][]constraint, len(members))
	after := make([][]constraint, len(members))
	for _, layer := range g.layers {
		for i := 1; i < len(layer); i++ {
			left, right := layer[i-1], layer[i]
			gap := edgeGap
			if left.node != nil && right.node != nil {
				gap = boxGap
			}
			first, second := members[left.id], members[right.id]
			distance := first.offset + left.size.X + gap - second.offset
			if d.x < 0 {
				first, second = second, first
			}
			before[second.block] = append(before[second.block], constraint{first.block, distance})
			after[first.block] = append(after[first.block], constraint{second.block, distance})
		}
	}

	// Each block goes as far back as it can, and then closes up to those that follow it.
	at := make([]int, len(members))
	placed := make([]bool, len(members))
	var sorted []int
	var place func(block int)
	place = func(block int) {
		if placed[block] {
			return
		}
		placed[block] = true
		for _, c := range before[block] {
			place(c.block)
			at[block] = max(at[block], at[c.block]+c.distance)
		}
		sorted = append(sorted, block)
	}
	for _, m := range members {
		place(m.block)
	}
	for _, block := range slices.Backward(sorted) {
		if after[block] != nil {
			at[block] = math.MaxInt
		}
		for _, c := range after[block] {
			at[block] = min(at[block], at[c.block]-c.distance)
		}
	}

	x := make([]int, len(members))
	for i, m := range members {
		x[i] = d.x*at[m.block] + m.offset
	}
	return x
}

// placeRows gives each layer its band. Edges bend only between bands, so they cross no box or label.
func (g *graph) placeRows() {
	y := 0
	for i, layer := range g.layers {
		b := band{top: y}
		height, gap := 0, layerGap
		for _, v := range layer {
			height = max(height, v.size.Y)
			b.framed = b.framed || v.inside != nil
			for _, s := range v.down {
				run := math.Abs(float64(s.upper.column() - s.lower.column()))
				gap = max(gap, int(math.Sqrt(7*run))) // a wide bend needs more room
			}
		}
		switch {
		case i == 0:
			height = g.frame.Size.Y + 1
		case i == len(g.layers)-1:
			height = 1
		}
		b.bottom = y + height
		g.bands = append(g.bands, b)
		g.size.Y = b.bottom
		y = b.bottom + gap
	}
}
