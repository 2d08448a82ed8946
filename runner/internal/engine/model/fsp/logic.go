package fsp

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/engine/model"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/compose"
	"github.com/proviso-go/proviso/vm/ltl"
)

// A logic is the [model.Logic] of some files.
type logic struct {
	spec     *Spec
	limit    int
	composed map[useKey]*machine // the processes of the target
}

// Logic returns the formulas and fluents of files that define no model of a job. Without any
// files, it still reads formulas.
func Logic(files ...File) (_ model.Logic, err error) {
	defer rescue(&err)
	return logic{spec: parse(files, 0)}, nil
}

// Read implements [model.Logic]. Declarations may come before the formula, each with a semicolon
// after it, and the formula needs no parentheses around it.
func (l logic) Read(ctx context.Context, origin, text string, words model.Vocabulary) (f model.Formula, err error) {
	defer rescue(&err)
	s := *l.spec
	s.constants, s.ranges, s.sets = maps.Clone(s.constants), maps.Clone(s.ranges), maps.Clone(s.sets)
	s.propositions, s.propositionsByName = nil, maps.Clone(s.propositionsByName)
	e := newEvaluator(ctx, &s, l.limit)
	p := newParser(e, File{origin, text})
	for p.outside = true; slices.Contains([]string{"const", "range", "set", "fluent", "assert"}, p.token.text) && p.atDeclaration(); p.accept(";") {
		p.declaration()
	}
	d := &proposition{}
	top := p.formula(d)
	if p.expectEnd(); d.mistake != nil {
		return f, d.mistake
	}
	r := newResolver(e, words)
	if f.Formula = r.formula(top, nil); top.name.text != "" {
		f.Name, f.Place = text, e.place(s.propositionsByName[top.name.text][0].name.at)
	}
	f.Lacking = r.lacking
	return f, nil
}

// atDeclaration tells a keyword from an event of that name, which only U or W could follow.
func (p *parser) atDeclaration() bool {
	name := p.peek()
	return name.kind == upper && (name.text != "U" && name.text != "W" || p.after(name).text == "=")
}

// Empty implements [model.Logic].
func (l logic) Empty() bool {
	return !slices.ContainsFunc(l.spec.propositions, func(d *proposition) bool { return d.formula != nil })
}

// Declared implements [model.Logic].
func (l logic) Declared(ctx context.Context, words model.Vocabulary) (all []model.Formula) {
	e := newEvaluator(ctx, l.spec, l.limit) // so that no formula uses up the target's budget
	elsewhere := newCompiler(ctx, l.spec, l.limit).anyProcessHas()
	for _, d := range l.spec.outermost() {
		if d.isProcess() && l.composes(d) {
			continue
		}
		each := []instance{{}}
		err := attempt(func() { each = e.expand(d.indices, d.bind(nil)) })
		for _, one := range each {
			f := model.Formula{Name: d.title(nil, one), Place: e.place(d.name.at), Err: err}
			r := newResolver(e, words)
			if err == nil {
				f.Err = attempt(func() { f.Formula = r.instance(d, f.Name, one.scope) })
			}
			f.Lacking = r.lacking
			if f.Err == nil && r.lacking != nil {
				// A set with one misspelt event is still about this target.
				f.Homeless = slices.DeleteFunc(slices.Clone(r.lacking), elsewhere)
				f.Foreign = len(f.Homeless) == 0 || lacksAtom(f.Formula, r.lacking)
			}
			if d.isProcess() {
				f.Uncomposed, f.Foreign = true, f.Foreign || l.spec.called[d.name.text]
			}
			all = append(all, f)
		}
	}
	return all
}

// lacksAtom reports whether all the events of some set or fluent are among those lacking.
func lacksAtom(f *ltl.Formula, lacking []string) bool {
	var absent alphabet
	absent.numberAll(lacking)
	return slices.ContainsFunc(f.Atoms(), func(a *ltl.Atom) bool {
		return a.Labels != nil && !slices.ContainsFunc(slices.Concat(a.Labels, a.Ends), func(label string) bool {
			_, lacks := absent.numbers[label]
			return !lacks
		})
	})
}

func (l logic) composes(d *proposition) bool {
	for u := range l.composed {
		if u.formula == d {
			return true
		}
	}
	return false
}

// attempt runs f, and returns its mistake or its limit, which must not keep a target from being exported.
func attempt(f func()) (err error) {
	defer rescue(&err)
	f()
	return nil
}

// anyProcessHas returns the test for the events that a formula could see in some process or
// composite of the files. It compiles them only as far as it must.
func (c *compiler) anyProcessHas() func(event string) bool {
	known := map[string]bool{}
	rest := c.spec.definitions
	return func(event string) bool {
		for ; !known[event] && len(rest) > 0; rest = rest[1:] {
			// A process with a mistake has no events, so more formulas are checked.
			_ = attempt(func() {
				root := c.nodeOf(c.use(rest[0], rest[0].name.at, nil))
				for _, label := range slices.Concat(c.alphabetOf(root), root.inner) {
					known[label] = true
				}
			})
		}
		return known[event]
	}
}

// outermost returns the formulas that no other names, and one of each cycle that those do not reach.
// A constraint checks nothing, so it is left out and does not stand in for what it names.
func (s *Spec) outermost() (roots []*proposition) {
	named, reached := map[string]bool{}, map[*proposition]bool{}
	checks := slices.DeleteFunc(slices.Clone(s.propositions), func(p *proposition) bool { return p.keyword.text == "constraint" })
	for _, p := range checks {
		for _, name := range p.names {
			named[name] = true
		}
	}
	for _, helpers := range []bool{false, true} {
		for _, p := range checks {
			if p.formula == nil || reached[p] || named[p.name.text] != helpers {
				continue
			}
			roots = append(roots, p)
			reached[p] = true
			for queue := []*proposition{p}; len(queue) > 0; queue = queue[1:] {
				for _, name := range queue[0].names {
					for _, q := range s.propositionsByName[name] {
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

// forFormulas implements [model.Model.ForFormulas].
func (c *compiler) forFormulas(u use) (_ vm.Model, err error) {
	defer rescue(&err)
	c.keepsLoops = true
	selected, open := func(string) bool { return false }, *u.definition
	if u.hiding != nil {
		selected = c.selected(u.hiding, u.scope)
	}
	open.hiding, u.definition = nil, &open
	root := c.nodeOf(u)
	labels := c.alphabetOf(root)
	shown, hides := c.unescape(root), map[string]bool{}
	for _, label := range labels {
		hides[cmp.Or(shown[label], label)] = selected(label)
	}
	build := c.model(root)
	return func() (*vm.Network, error) {
		net, err := build()
		if err != nil {
			return nil, err
		}
		net.Syncs = slices.Clone(net.Vectors())
		for i := range net.Syncs {
			net.Syncs[i].Hidden = ""
		}
		return compose.Hide(net, func(label string) bool { return hides[label] }), nil
	}, nil
}
