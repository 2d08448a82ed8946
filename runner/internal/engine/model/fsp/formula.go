package fsp

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/model"
	"github.com/proviso-go/proviso/vm/ltl"
	"github.com/proviso-go/proviso/vm/lts"
)

// A resolver expands the quantifiers and names of a formula, and has a vocabulary find its atoms.
type resolver struct {
	*evaluator
	words   model.Vocabulary
	known   map[string]*ltl.Formula // by title; nil while it is being expanded
	depth   int
	lacking []string // the events of the files' own declarations that it has not
}

func newResolver(e *evaluator, words model.Vocabulary) *resolver {
	return &resolver{evaluator: e, words: words, known: map[string]*ltl.Formula{}}
}

// bind gives the parameters some values, and the rest their initial ones.
func (d *proposition) bind(values []value) (in *scope) {
	for i, parameter := range d.parameters {
		if i < len(values) {
			parameter.initial = values[i]
		}
		in = &scope{parameter.name, parameter.initial, in}
	}
	return in
}

// title names an instance of a proposition, as in SAFE[1](2).
func (d *proposition) title(values []value, indices instance) string {
	title := d.name.text
	if indices.text != "" {
		title += indexed(dot + nameOf(indices.text))
	}
	if len(values) == 0 {
		return title
	}
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = nameOf(v.String())
	}
	return title + "(" + strings.Join(texts, ",") + ")"
}

// instance returns what a proposition means where its parameters and indices are bound.
func (r *resolver) instance(d *proposition, title string, in *scope) *ltl.Formula {
	f, ok := r.known[title]
	switch {
	case f != nil:
		return f
	case ok:
		r.fail(d.name.at, "%s is defined in terms of itself", title)
	case r.depth > maxNesting:
		r.fail(d.name.at, "formulas name each other more than %d deep", maxNesting)
	case d.mistake != nil:
		panic(bailout{d.mistake})
	}
	r.known[title] = nil
	r.depth++
	if d.formula == nil {
		f = r.fluent(d, title, in)
	} else {
		f = r.formula(d.formula, in)
	}
	r.depth--
	r.known[title] = f
	return f
}

func (r *resolver) fluent(d *proposition, title string, in *scope) *ltl.Formula {
	events := func(l labels) (all []string) {
		names := r.names(l, in)
		if len(names) == 0 {
			r.fail(l[0].at, "fluent %s has an empty set of events", title)
		}
		for _, name := range names {
			a := r.atom(l[0].at, name)
			if a.Kind != ltl.EventAtom {
				r.fail(l[0].at, "a fluent is set by events, and %s is none", name)
			}
			all = append(all, a.Labels...)
		}
		return all
	}
	starts, ends := events(d.starts), events(d.ends)
	var started alphabet
	started.numberAll(starts)
	for _, label := range ends {
		if _, both := started.numbers[label]; both {
			r.fail(d.name.at, "fluent %s is both started and ended by %s", title, label)
		}
	}
	return ltl.Fluent(title, starts, ends, d.initially != nil && r.integer(d.name.at, d.initially, in) > 0)
}

func (r *resolver) formula(f *formula, in *scope) *ltl.Formula {
	if f == nil {
		return nil
	}
	r.spend(f.at, 1)
	switch {
	case f.rigid != nil:
		return ltl.Constant(r.integer(f.at, f.rigid, in) > 0)
	case f.bound != nil:
		var each []*ltl.Formula
		for _, one := range r.expand(f.bound, in) {
			each = append(each, r.formula(f.left, one.scope))
		}
		if f.op == ltl.OpAnd {
			return ltl.And(each...)
		}
		return ltl.Or(each...)
	case f.literal != "":
		return ltl.Of(r.atom(f.at, f.literal))
	case f.events != nil:
		return r.anyOf(f.at, r.names(f.events, in))
	case f.op == ltl.OpAtom:
		return r.named(f, in)
	}
	return &ltl.Formula{Op: f.op, Left: r.formula(f.left, in), Right: r.formula(f.right, in)}
}

// anyOf makes one atom of the events among some names.
func (r *resolver) anyOf(at pos, names []string) *ltl.Formula {
	if len(names) == 1 {
		return ltl.Of(r.atom(at, names[0]))
	}
	var events []string
	var each []*ltl.Formula
	for _, name := range names {
		if a := r.atom(at, name); a.Kind == ltl.EventAtom {
			events = append(events, a.Labels...)
		} else {
			each = append(each, ltl.Of(a))
		}
	}
	if events != nil {
		each = append(each, ltl.Event(events...))
	}
	return ltl.Or(each...)
}

// atom looks a name up. In a file, one that the model lacks is an event that never happens.
func (r *resolver) atom(at pos, name string) *ltl.Atom {
	a, err := r.words(name)
	if label := unescaped([]string{name})[name]; err != nil && label != "" {
		a, err = r.words(label)
	}
	switch {
	case err == nil:
		return a
	case r.isOutside(at):
		r.fail(at, "%v%s", err, hint(name, r.spec.propositionsByName))
	}
	r.lacking = append(r.lacking, name)
	return &ltl.Atom{Kind: ltl.EventAtom, Labels: []string{name}}
}

// isOutside reports whether a position lies in a text that is none of the files.
func (e *evaluator) isOutside(at pos) bool {
	n := len(e.spec.sources)
	return n < len(e.sources) && at >= e.sources[n].base
}

// named returns a reference to a proposition. With a range of indices it means any one of them.
func (r *resolver) named(f *formula, in *scope) *ltl.Formula {
	name := f.name.text
	declared := r.spec.propositionsByName[name]
	if declared == nil {
		r.fail(f.at, "no fluent or assertion %s is defined%s", name, hint(name, r.spec.propositionsByName))
	}
	var values []value
	for _, argument := range f.arguments {
		values = append(values, r.value(argument, in))
	}
	var each []*ltl.Formula
	for _, wanted := range r.expand(f.indices, in) {
		title, before := declared[0].title(values, wanted), len(each)
		if known := r.known[title]; known != nil {
			each = append(each, known)
			continue
		}
		for _, d := range declared {
			if values != nil && len(values) != len(d.parameters) {
				r.fail(f.at, "%s", (&definition{name: d.name, parameters: d.parameters}).arity(len(values)))
			}
			for _, one := range r.expand(d.indices, d.bind(values)) {
				if nameOf(one.text) != nameOf(wanted.text) {
					continue
				}
				if len(each) > before {
					r.fail(d.name.at, "%s is defined twice", title)
				}
				each = append(each, r.instance(d, title, one.scope))
			}
		}
		if len(each) == before {
			r.fail(f.at, "%s is not defined; see the indices of %s at %s", title, name, r.place(declared[0].name.at))
		}
	}
	return ltl.Or(each...)
}

// watcher returns the machine of a constraint, which blocks the step that would violate its formula,
// or of an ltl_property, which then fails. It hears only the formula's events.
func (c *compiler) watcher(u use) *machine {
	d := u.formula
	r := newResolver(c.evaluator, func(name string) (*ltl.Atom, error) {
		return &ltl.Atom{Kind: ltl.EventAtom, Labels: []string{name}}, nil
	})
	m := &machine{}
	var each []*ltl.Formula
	for i, one := range c.expand(d.indices, u.scope) {
		each = append(each, r.instance(d, fmt.Sprint(u.name, " ", i), one.scope))
		if d.extension != nil {
			m.numberAll(c.names(labels{{at: d.name.at, values: &values{set: d.extension}}}, one.scope))
		}
	}
	f := ltl.And(each...)
	m.numberAll(f.Labels())
	next, err := ltl.BadPrefixes(c.ctx, f, m.labels)
	switch empty := errors.Is(err, ltl.ErrUnsatisfiable); {
	case empty && d.keyword.text == "constraint":
		c.exceed(d.name.at, "no run satisfies constraint %s, so nothing was checked", d.name.text)
	case empty || errors.Is(err, ltl.ErrNotSafety):
		c.fail(d.name.at, "%s %s cannot be a process: %v; declare it with assert", d.keyword.text, d.name.text, err)
	}
	c.checkLimit(u.definition, err)
	b := lts.NewBuilder(m.labels)
	for _, row := range next {
		var edges []lts.Edge
		for label, to := range row {
			if to != ltl.Bad {
				edges = append(edges, lts.Edge{Label: int32(label), To: int32(to)})
			}
		}
		b.Add(edges...)
	}
	if m = c.imported(b.LTS(), d.name.at); d.keyword.text == "ltl_property" {
		c.complete(m)
	}
	return m
}

// constraint returns the constraint or the ltl_property of a name, or nil.
func (s *Spec) constraint(name string) *definition {
	i := slices.IndexFunc(s.constraints, func(d *definition) bool { return d.name.text == name })
	if i < 0 {
		return nil
	}
	return s.constraints[i]
}
