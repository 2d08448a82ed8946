package svl

import (
	"slices"
	"strings"

	"github.com/proviso-go/proviso/assumptions/compositional"
	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

func (a *abstraction) evaluate(e evaluation) (*value, error) {
	body, err := a.body.evaluate(e)
	if err != nil {
		return nil, err
	}
	e.exact = false // only the traces of an interface count
	iface, err := a.iface.evaluate(e)
	if err != nil {
		return nil, err
	}
	spelling, _ := spellingsOf(body.labels)
	if iface, err = e.generate(iface.relabelled(spelling.of), titleOf(a.iface)); err != nil {
		return nil, err
	}
	e.warnOfUnused(a.sync, body.labels)
	gated := a.gated(body.labels, iface.labels)
	if a.sync == nil && len(gated) == 0 {
		e.warn(a.place, "the interface has no gate in common with what it is to restrict")
	}
	return e.restrict(body, titleOf(a), compositional.Interface{
		Name: describe(a.iface), Place: a.place, LTS: iface.graph, Gate: func(label string) bool { return gated[label] },
	})
}

// gated returns the labels of the body that its interface must allow.
func (a *abstraction) gated(labels, iface []string) map[string]bool {
	part := func(label string) string {
		if a.byGate {
			return gateOf(label)
		}
		return label
	}
	shown, gated := map[string]bool{}, map[string]bool{}
	for _, label := range iface {
		shown[part(label)] = true
	}
	for _, label := range labels {
		if rule, _ := first(a.sync, label); rule != nil || a.sync == nil && shown[part(label)] {
			gated[label] = true
		}
	}
	return gated
}

func (e evaluation) restrict(body *value, name string, by compositional.Interface) (*value, error) {
	b, err := compositional.Restrict(e.ctx, e.problem(body, compositional.Whole), by)
	if err != nil {
		return nil, err
	}
	v, err := e.explored(body, name, b)
	if err != nil {
		return nil, err
	}
	v.graph = nil // whether a fail transition can be reached is yet to be seen
	return v, nil
}

// surroundings lead from a behaviour out to the nearest composition.
type surroundings struct {
	*composition
	branch  int
	values  []*value       // of the branches, as far as they are known
	between []*relabelling // outermost first
}

// outward returns a label as the composition sees it.
func (s surroundings) outward(label string) string {
	for _, r := range slices.Backward(s.between) {
		if label != vm.Tau {
			label = r.apply(label)
		}
	}
	return label
}

// evaluate makes an interface that cannot be wrong. In the whole system the neighbours take a
// path of their own composition, and the body takes a shared label only when they do.
func (r *refinement) evaluate(e evaluation) (*value, error) {
	body, err := r.body.evaluate(e)
	if err != nil {
		return nil, err
	}
	around := e.around
	gated, inward := map[string]bool{}, map[string][]string{}
	for _, label := range body.labels {
		outer := around.outward(label)
		if outer != vm.Tau && around.meets(around.branch, outer) && slices.ContainsFunc(r.neighbours, func(n int) bool { return around.meets(n, outer) }) {
			gated[label] = true
			inward[fsp.Dotted(outer)] = append(inward[fsp.Dotted(outer)], label)
		}
	}
	var names []string
	for _, w := range r.names {
		names = append(names, w.text)
	}
	name := "from " + strings.Join(names, ", ")
	if len(gated) == 0 {
		e.warn(r.place, "the interface %s has no gate in common with what it is to restrict", name)
	}

	neighbours := around.part(r.neighbours)
	table := map[string][]string{}
	for _, label := range neighbours.labels {
		if inner := inward[fsp.Dotted(label)]; inner != nil {
			table[label] = inner
		}
	}
	iface, err := e.minimise(neighbours.renamed(body.labels, table), name, compositional.Smart, lts.Branching)
	if err != nil {
		return nil, err
	}
	return e.restrict(body, titleOf(r), compositional.Interface{
		Name: name, Place: r.place, LTS: withoutErrors(iface.graph), Gate: func(label string) bool { return gated[label] },
	})
}

// part composes some of the branches. A step that one of them takes alone is hidden, since it may
// have a label on which others synchronise.
func (s surroundings) part(branches []int) *value {
	values := make([]*value, len(branches))
	for i, n := range branches {
		values[i] = s.values[n].relabelled(func(label string) string {
			if s.meets(n, label) {
				return label
			}
			return vm.Tau
		})
	}
	labels := harmonise(values)
	meets := make([]map[string]bool, len(branches))
	for i, n := range branches {
		meets[i] = s.meetsAmong(n, labels)
	}
	return composed(values, labels, meets)
}

// withoutErrors leads each failing step to a state without edges. The interface then allows
// it, so that the system shows the neighbour's failure and not a cut.
func withoutErrors(l *lts.LTS) *lts.LTS {
	b := lts.NewBuilder(l.Alphabet())
	end := int32(l.States())
	for state := range end {
		edges := slices.Clone(l.Edges(state))
		for i, e := range edges {
			if e.To == lts.Error {
				edges[i].To = end
			}
		}
		b.Add(edges...)
	}
	b.Add()
	return b.LTS()
}
