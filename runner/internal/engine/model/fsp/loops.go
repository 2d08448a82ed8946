package fsp

import (
	"slices"

	"github.com/proviso-go/proviso/vm/lts"
)

// The keywords minimal and deterministic drop loops of hidden steps, as they do in LTSA. To a
// formula such a loop is a run, so the network that formulas see keeps them.

// hiddenLoops says which states can take hidden steps for ever, and which can do nothing else.
func (m *machine) hiddenLoops() (can, must []bool) {
	before, exits := make([][]int32, len(m.states)), make([]int, len(m.states))
	var stable, open []int32
	for i, s := range m.states {
		for _, e := range s.edges {
			if e.label == lts.Tau && e.to >= 0 {
				before[e.to] = append(before[e.to], int32(i))
				exits[i]++
			}
		}
		if exits[i] == 0 {
			stable = append(stable, int32(i))
		}
		if exits[i] == 0 || exits[i] < len(s.edges) {
			open = append(open, int32(i))
		}
	}
	// allBut goes backwards from some states, to each that is let in.
	allBut := func(queue []int32, letIn func(state int32) bool) []bool {
		rest := slices.Repeat([]bool{true}, len(m.states))
		for ; len(queue) > 0; queue = queue[1:] {
			if s := queue[0]; rest[s] {
				rest[s] = false
				queue = append(queue, slices.DeleteFunc(slices.Clone(before[s]), func(from int32) bool { return !letIn(from) })...)
			}
		}
		return rest
	}
	can = allBut(stable, func(s int32) bool { exits[s]--; return exits[s] == 0 })
	must = allBut(open, func(int32) bool { return true })
	return can, must
}
