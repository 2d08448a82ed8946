package automata

import (
	"encoding/binary"

	"github.com/proviso-go/proviso/vm/lts"
)

// Index returns the place of each label in an alphabet.
func Index(alphabet []string) map[string]int32 {
	index := make(map[string]int32, len(alphabet))
	for i, label := range alphabet {
		index[label] = int32(i)
	}
	return index
}

// LabelClasses returns, for each label of a graph, the first label that has the same edges.
func LabelClasses(l *lts.LTS) []int32 {
	columns := make([][]byte, len(l.Alphabet()))
	for s := range int32(l.States()) {
		for _, e := range l.Edges(s) {
			if e.Label != lts.Tau {
				columns[e.Label] = binary.AppendVarint(binary.AppendVarint(columns[e.Label], int64(s)), int64(e.To))
			}
		}
	}
	classes, first := make([]int32, len(columns)), map[string]int32{}
	for label, column := range columns {
		if _, ok := first[string(column)]; !ok {
			first[string(column)] = int32(label)
		}
		classes[label] = first[string(column)]
	}
	return classes
}

// Moves reports whether a label leads from any state of a deterministic graph to another.
func Moves(l *lts.LTS, label int32) bool {
	for state := range int32(l.States()) {
		if to, ok := l.Next(state, label); ok && to != state {
			return true
		}
	}
	return false
}

// Relabel returns a graph over another alphabet. An edge with the label i gives way to one
// for each label of become[i].
func Relabel(l *lts.LTS, alphabet []string, become [][]int32) *lts.LTS {
	b := lts.NewBuilder(alphabet)
	var edges []lts.Edge
	for s := range int32(l.States()) {
		edges = edges[:0]
		for _, e := range l.Edges(s) {
			if e.Label == lts.Tau {
				edges = append(edges, e)
				continue
			}
			for _, label := range become[e.Label] {
				edges = append(edges, lts.Edge{Label: label, To: e.To})
			}
		}
		b.Add(edges...)
	}
	return b.LTS()
}
