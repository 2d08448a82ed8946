package fsp

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Formula is a temporal property that the files declare.
type Formula struct {
	Name, Place string
	// Events are those that it names, also through fluents and other formulas, in sorted order.
	// Those that the target itself hides are left out, since a formula sees them.
	Events []string
}

// A proposition is the declaration of a fluent or a formula. Only its atoms are kept.
type proposition struct {
	keyword, name token
	indices       labels
	parameters    []parameter
	atoms         []atom
}

// An atom is some events, or else the name of a proposition.
type atom struct {
	bound  labels // by the quantifiers around it
	events labels
	call
	indices labels
}

// An occurrence is a formula with values for its parameters and indices.
type occurrence struct {
	occurrenceKey
	scope *scope
}

type occurrenceKey struct {
	*proposition
	title string // as in SAFE(2)[1]
}

func (p *proposition) occurrence(values []value, indices instance) occurrence {
	o := occurrence{occurrenceKey{p, p.name.text}, indices.scope}
	if len(values) > 0 {
		texts := make([]string, len(values))
		for i, v := range values {
			texts[i] = nameOf(v.String())
		}
		o.title += "(" + strings.Join(texts, ",") + ")"
	}
	if indices.text != "" {
		o.title += indexed(dot + nameOf(indices.text))
	}
	return o
}

// formulas implements [Target.Formulas]. The map shown says how the target spells its labels.
func (c *compiler) formulas(hidden func(string) bool, shown map[string]string, has func(string) bool) (due, foreign []Formula) {
	e := newEvaluator(c.ctx, c.spec, c.limit) // so that no formula uses up the target's budget
	var queue []occurrence
	for _, p := range c.spec.outermost() {
		in := p.bind(nil)
		each := []instance{{scope: in}}
		attempt(func() { each = e.expand(p.indices, in) })
		for _, one := range each {
			queue = append(queue, p.occurrence(nil, one))
		}
	}
	elsewhere := newCompiler(c.ctx, c.spec, c.limit).anyProcessHas()
	covered := map[occurrenceKey]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		o := queue[0]
		if covered[o.occurrenceKey] {
			continue
		}
		w := &eventWalk{evaluator: e, events: map[string]bool{}, seen: map[string]bool{}}
		attempt(func() { w.atoms(o.proposition, o.scope, 0) })
		f := Formula{Name: o.title, Place: c.place(o.name.at)}
		var lacking []string
		for _, event := range slices.Sorted(maps.Keys(w.events)) {
			if hidden(event) {
				continue
			}
			label := cmp.Or(shown[event], event)
			f.Events = append(f.Events, label)
			if !has(label) {
				lacking = append(lacking, event)
			}
		}
		covered[o.occurrenceKey] = true
		if lacking != nil && !slices.ContainsFunc(lacking, func(event string) bool { return !elsewhere(event) }) {
			foreign = append(foreign, f)
			queue = append(queue, w.named...)
			continue
		}
		due = append(due, f)
		for _, part := range w.named {
			covered[part.occurrenceKey] = true
		}
	}
	return due, foreign
}

// anyProcessHas returns the test for the events that a formula could see in some process or
// composite of the files. It compiles them only as far as it must.
func (c *compiler) anyProcessHas() func(event string) bool {
	known := map[string]bool{}
	rest := c.spec.definitions
	return func(event string) bool {
		for ; !known[event] && len(rest) > 0; rest = rest[1:] {
			attempt(func() {
				root := c.nodeOf(c.use(rest[0], rest[0].name.at, nil))
				for _, label := range slices.Concat(c.alphabetOf(root), root.inner) {
					known[label] = true
				}
			})
		}
		return known[event]
	}
}

// attempt runs f, and ignores a mistake or a limit in it, which must not keep a target from being
// exported. A formula or a process then has fewer events, so more formulas count as applying to the
// target. That is the safe side, since such a formula is reported as unchecked.
func attempt(f func()) {
	var ignored error
	defer rescue(&ignored)
	f()
}

// hiddenBy returns the test for the events that a target's own hiding removes.
func (c *compiler) hiddenBy(target use, root *node) func(event string) bool {
	if target.hiding == nil {
		return func(string) bool { return false }
	}
	selected := c.selected(target.hiding, target.scope)
	if root.machine != nil { // it no longer knows which labels it had
		return selected
	}
	var inner alphabet
	inner.numberAll(root.inner)
	return func(event string) bool {
		_, has := inner.numbers[event]
		return has && selected(event)
	}
}

// outermost returns the formulas that no other names, and one of each cycle that those do not reach.
func (s *Spec) outermost() (roots []*proposition) {
	named, reached := map[string]bool{}, map[*proposition]bool{}
	for _, p := range s.propositions {
		for _, a := range p.atoms {
			named[a.name.text] = true
		}
	}
	for _, helpers := range []bool{false, true} {
		for _, p := range s.propositions {
			if p.keyword.text == "fluent" || reached[p] || named[p.name.text] != helpers {
				continue
			}
			roots = append(roots, p)
			reached[p] = true
			for queue := []*proposition{p}; len(queue) > 0; queue = queue[1:] {
				for _, a := range queue[0].atoms {
					for _, q := range s.propositionsByName[a.name.text] {
						if !reached[q] {
							queue = append(queue, q)
							reached[q] = true
						}
					}
				}
			}
		}
	}
	return roots
}

// bind gives the parameters some values, and the rest their initial ones.
func (p *proposition) bind(values []value) (in *scope) {
	for i, parameter := range p.parameters {
		if i < len(values) {
			parameter.initial = values[i]
		}
		in = &scope{parameter.name, parameter.initial, in}
	}
	return in
}

// An eventWalk gathers the events of one formula.
type eventWalk struct {
	*evaluator
	events map[string]bool
	seen   map[string]bool // the propositions, each with its arguments and indices
	named  []occurrence    // the formulas among those
}

func (w *eventWalk) atoms(p *proposition, in *scope, depth int) {
	if depth > maxNesting {
		w.fail(p.name.at, "formulas name each other more than %d deep", maxNesting)
	}
	for _, a := range p.atoms {
		for _, one := range w.expand(a.bound, in) {
			w.spend(p.name.at, 1)
			if a.events == nil {
				w.follow(a, one.scope, depth+1)
				continue
			}
			for _, event := range w.names(a.events, one.scope) {
				w.events[event] = true
			}
		}
	}
}

// follow visits the propositions that an atom names.
func (w *eventWalk) follow(a atom, in *scope, depth int) {
	var values []value
	for _, argument := range a.arguments {
		values = append(values, w.value(argument, in))
	}
	wanted := map[string]bool{}
	for _, one := range w.expand(a.indices, in) {
		key := fmt.Sprint(a.name.text, values, one.text)
		if !w.seen[key] {
			w.seen[key] = true
			wanted[nameOf(one.text)] = true
		}
	}
	if len(wanted) == 0 {
		return
	}
	for _, p := range w.spec.propositionsByName[a.name.text] {
		for _, one := range w.expand(p.indices, p.bind(values)) {
			if !wanted[nameOf(one.text)] {
				continue
			}
			if p.keyword.text != "fluent" {
				w.named = append(w.named, p.occurrence(values, one))
			}
			w.atoms(p, one.scope, depth)
		}
	}
}
