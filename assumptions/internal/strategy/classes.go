package strategy

import (
	"encoding/binary"
	"strconv"

	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/vm/lts"
)

// A classed graph has one label for each class of labels that it treats alike. A server that
// counts its clients has two, however many they are.
type classed struct {
	graph   *lts.LTS
	classes [][]string // by label of the graph
}

func numerals(n int) []string {
	labels := make([]string, n)
	for i := range labels {
		labels[i] = strconv.Itoa(i)
	}
	return labels
}

func classify(l *lts.LTS) classed {
	classes := make([][]string, len(l.Alphabet()))
	for i, label := range l.Alphabet() {
		classes[i] = []string{label}
	}
	return classed{l, classes}.merged(false)
}

// merged joins the classes that have the same edges. It can also drop those that do nothing
// but loop in every state, which a product need not know of.
func (c classed) merged(dropIdle bool) classed {
	loops := make([]int, len(c.classes))
	for s := range int32(c.graph.States()) {
		for _, e := range c.graph.Edges(s) {
			if e.Label != lts.Tau && e.To == s {
				loops[e.Label]++
			} else if e.Label != lts.Tau {
				loops[e.Label] = -c.graph.States()
			}
		}
	}
	var classes [][]string
	become := make([][]int32, len(c.classes))
	for label, first := range automata.LabelClasses(c.graph) {
		if dropIdle && loops[label] == c.graph.States() {
			continue
		}
		if int(first) == label {
			become[label] = []int32{int32(len(classes))}
			classes = append(classes, nil)
		}
		classes[become[first][0]] = append(classes[become[first][0]], c.classes[label]...)
	}
	return classed{automata.Relabel(c.graph, numerals(len(classes)), become), classes}
}

// expanded returns the graph over its real labels. If wanted is not nil, others are left out.
func (c classed) expanded(wanted func(string) bool) *lts.LTS {
	var alphabet []string
	become := make([][]int32, len(c.classes))
	for label, class := range c.classes {
		for _, name := range class {
			if wanted == nil || wanted(name) {
				become[label] = append(become[label], int32(len(alphabet)))
				alphabet = append(alphabet, name)
			}
		}
	}
	return automata.Relabel(c.graph, alphabet, become)
}

// align returns graphs that meet as the classed ones would, and the real labels behind each
// of theirs. Labels stay in one class if all the graphs, and keep, treat them alike.
func align(parts []classed, keep func(string) bool) (graphs []*lts.LTS, kept []string, classes map[string][]string) {
	// The last graph is the largest. Numbering its labels first keeps its edges in order.
	var names []string
	roles := map[string][]byte{}
	for i := len(parts) - 1; i >= 0; i-- {
		for label, class := range parts[i].classes {
			for _, name := range class {
				if roles[name] == nil {
					names = append(names, name)
					roles[name] = strconv.AppendBool(nil, keep(name))
				}
				roles[name] = binary.AppendUvarint(binary.AppendUvarint(roles[name], uint64(i)), uint64(label))
			}
		}
	}
	byRole, classes := map[string]string{}, map[string][]string{}
	for _, name := range names {
		joint, ok := byRole[string(roles[name])]
		if !ok {
			joint = strconv.Itoa(len(byRole))
			byRole[string(roles[name])] = joint
			if keep(name) {
				kept = append(kept, joint)
			}
		}
		classes[joint] = append(classes[joint], name)
	}
	for _, part := range parts {
		var alphabet []string
		become := make([][]int32, len(part.classes))
		for label, class := range part.classes {
			for _, name := range class {
				if joint := byRole[string(roles[name])]; classes[joint][0] == name {
					become[label] = append(become[label], int32(len(alphabet)))
					alphabet = append(alphabet, joint)
				}
			}
		}
		graphs = append(graphs, automata.Relabel(part.graph, alphabet, become))
	}
	return graphs, kept, classes
}
