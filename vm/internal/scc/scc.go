// Package scc finds the strongly connected components of a graph.
package scc

// Find returns the component of each of n vertices, and how many there are. No edge leads to a
// component with a higher number. Edge i of vertex v leads to target(v, i), and is left out if that
// is negative.
func Find(n int, degree func(v int) int, target func(v, i int) int) (component []int32, count int) {
	type frame struct{ v, next, low int32 }
	var (
		frames  []frame
		open    []int32
		visited int32
	)
	const closed = 1<<31 - 1
	order := make([]int32, n) // from 1
	component = make([]int32, n)
	enter := func(v int) {
		visited++
		order[v] = visited
		frames, open = append(frames, frame{int32(v), 0, visited}), append(open, int32(v))
	}
	for root := range n {
		if order[root] == 0 {
			enter(root)
		}
		for len(frames) > 0 {
			top := &frames[len(frames)-1]
			if int(top.next) < degree(int(top.v)) {
				w := target(int(top.v), int(top.next))
				top.next++
				if w >= 0 && order[w] == 0 {
					enter(w)
				} else if w >= 0 {
					top.low = min(top.low, order[w])
				}
				continue
			}
			frames = frames[:len(frames)-1]
			if top.low < order[top.v] {
				parent := &frames[len(frames)-1]
				parent.low = min(parent.low, top.low)
				continue
			}
			for w := int32(-1); w != top.v; open = open[:len(open)-1] {
				w = open[len(open)-1]
				component[w], order[w] = int32(count), closed
			}
			count++
		}
	}
	return component, count
}
