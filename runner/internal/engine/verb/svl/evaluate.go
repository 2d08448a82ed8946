package svl

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/assumptions/compositional"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// An evaluation is the context in which a behaviour is evaluated.
type evaluation struct {
	*run
	ctx  context.Context
	line *report.Statement
	// exact puts divbranching in place of each equivalence that loses deadlocks or livelocks.
	exact bool
	// around is the nearest composition, for a refinement.
	around surroundings
}

func (e evaluation) problem(v *value, strategy compositional.Strategy) compositional.Problem {
	return compositional.Problem{Model: v.model, Strategy: strategy, Search: e.host.Search, Built: func(name string, product, minimal compositional.Size) {
		e.host.Progress(fmt.Sprintf("%s: %s, reduced to %s", name, report.Count(product.States, "state"), report.Number(minimal.States)))
	}}
}

// built notes the size of a graph.
func (e evaluation) built(states int) { e.line.PeakStates = max(e.line.PeakStates, states) }

// explored returns the value of a graph that was made from v.
func (e evaluation) explored(v *value, name string, b *compositional.Behaviour) (*value, error) {
	net, err := v.model()
	if err != nil {
		return nil, err
	}
	e.built(b.Largest.States)
	idles := slices.ContainsFunc(net.Vectors(), func(s vm.Sync) bool { return len(s.Parties) > 0 && s.Parties[0].Part >= len(net.Components) })
	return &value{model: b.Model(name), labels: v.labels, graph: b.LTS, cut: b.Cut, masked: v.masked || idles}, nil
}

func (e evaluation) generate(v *value, name string) (*value, error) {
	if v.graph != nil {
		return v, nil
	}
	b, err := compositional.Generate(e.ctx, e.problem(v, compositional.Whole))
	if err != nil {
		return nil, err
	}
	return e.explored(v, name, b)
}

func (e evaluation) minimise(v *value, name string, strategy compositional.Strategy, by lts.Equivalence) (*value, error) {
	if v.graph == nil || v.cut != nil {
		b, err := compositional.Reduce(e.ctx, e.problem(v, strategy), by)
		if err != nil {
			return nil, err
		}
		return e.explored(v, name, b)
	}
	l, _, err := lts.Reduce(e.ctx, v.graph, by, e.host.Search.MaxStates)
	if err != nil {
		return nil, err
	}
	e.built(max(v.graph.States(), l.States()))
	reduced := valueOf(name, l)
	reduced.masked = v.masked
	return reduced, nil
}

// titleOf names the graph of a behaviour in traces.
func titleOf(b behaviour) string { return cmp.Or(nameOf(b), "par") }

func (o *operand) evaluate(e evaluation) (*value, error) {
	if o.stored == nil {
		return e.operands[o], nil
	}
	made := e.files[o.stored]
	switch {
	case made == nil:
		return nil, o.unmade()
	case !e.exact || o.stored.coarse == nil:
		return made.value, nil
	case made.exact == nil:
		v, err := o.stored.subject.evaluate(e)
		if err == nil {
			made.exact, err = e.generate(v, o.text)
		}
		return made.exact, err
	}
	return made.exact, nil
}

func (o *operand) unmade() error {
	return vm.Limit(fmt.Sprintf("%s was not made at %s", o.text, o.stored.place))
}

// instantiate gives a model its actual gates. The formal ones are in the order of its labels.
func (o *operand) instantiate(v *value) (*value, error) {
	if o.actuals == nil {
		return v, nil
	}
	var formals []string
	isFormal := map[string]bool{}
	for _, label := range v.labels {
		if gate := gateOf(label); !isFormal[gate] {
			isFormal[gate] = true
			formals = append(formals, gate)
		}
	}
	list := "[" + strings.Join(formals, ", ") + "]"
	positional := o.actuals[0].formal.text == ""
	if positional && len(o.actuals) != len(formals) {
		return nil, errorAt(o.place, "%s has the gates %s, and is given %d", o.name, list, len(o.actuals))
	}
	given := map[string]string{}
	for i, a := range o.actuals {
		switch formal := a.formal.text; {
		case positional:
			given[formals[i]] = a.gate.text
		case !isFormal[formal]:
			return nil, errorAt(a.formal.place, "%s has the gates %s, and no %s%s", o.name, list, formal, suggest.Hint(formal, formals))
		case given[formal] != "":
			return nil, errorAt(a.formal.place, "the gate %s is given twice", formal)
		default:
			given[formal] = a.gate.text
		}
	}
	return v.relabelled(func(label string) string {
		gate := gateOf(label)
		return cmp.Or(given[gate], gate) + label[len(gate):]
	}), nil
}

func (g *generation) evaluate(e evaluation) (*value, error) {
	v, err := g.body.evaluate(e)
	if err != nil {
		return nil, err
	}
	return e.generate(v, titleOf(g))
}

func (r *reduction) evaluate(e evaluation) (*value, error) {
	v, err := r.body.evaluate(e)
	if err != nil {
		return nil, err
	}
	by := r.by
	if e.exact && !r.keepsDeadlocks() {
		by = lts.DivBranching
	}
	return e.minimise(v, titleOf(r), r.strategy, by)
}

func (r *relabelling) evaluate(e evaluation) (*value, error) {
	e.around.between = append(slices.Clip(e.around.between), r)
	v, err := r.body.evaluate(e)
	if err != nil {
		return nil, err
	}
	typo := e.warnOfUnused(r.rules, v.labels)
	if r.hides && !r.allBut {
		e.unhidden = cmp.Or(e.unhidden, typo)
	} else {
		e.unmatched = cmp.Or(e.unmatched, typo)
	}
	for _, label := range v.labels {
		if rule, to := first(r.rules, label); !r.hides && to == vm.Tau {
			return nil, errorAt(rule.place, "this rule leaves nothing of the label %s; use hide", label)
		} else if !r.hides && len(to) > max(maxLabel, len(label)) {
			return nil, errorAt(rule.place, "this rule makes a label of more than %d bytes", maxLabel)
		}
	}
	return v.relabelled(r.apply), nil
}

// warnOfUnused warns of each rule that matches no label, and describes the first, if any.
func (r *run) warnOfUnused(rules []*rule, labels []string) (typo string) {
	for _, rule := range rules {
		if !slices.ContainsFunc(labels, func(label string) bool { _, ok := rule.apply(label); return ok }) {
			typo = cmp.Or(typo, r.warnOfUnmatched(rule.word, labels))
		}
	}
	return typo
}

func (r *run) warnOfUnmatched(w word, labels []string) (typo string) {
	r.warn(w.place, "%s matches nothing among %s", w.text, report.Abridge(labels, 8))
	return w.place + ": " + w.text + " matches nothing"
}
