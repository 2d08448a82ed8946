// Package fsp reads and writes FSP, the notation of LTSA.
//
// [Parse] reads the whole process language, and [Spec.Compile] makes a model of one target:
// each primitive process becomes a machine, each composite a tree of them, and the tree a
// network. [ParseAutomaton] and [Format] are for interfaces, and [Write] exports any LTS.
package fsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/proviso-go/proviso/runner/internal/engine/model"
	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
	"github.com/proviso-go/proviso/vm"
)

// A Spec holds the declarations of some files. It does not change, and may be shared.
type Spec struct {
	sources   sources
	constants map[string]value
	ranges    map[string][2]value
	sets      map[string][]string

	definitions           []*definition // in the order of the text
	processes, composites map[string]*definition
	progress              []progress
	progressNames         map[string]bool
	propositions          []*proposition // in the order of the text
	propositionsByName    map[string][]*proposition
	constraints           []*definition // and each ltl_property

	called  map[string]bool // the names that composites have as members
	imports []token
	notes   notes
}

// A Target is a process or a composite, ready to be searched.
type Target struct {
	Name string
	// Model is cheap to call, also concurrently.
	Model vm.Model
	// Mentioned returns the visible labels, in the order in which the text has their steps.
	Mentioned func() []string
	// Progress holds the declared properties. If it is nil, LTSA asks for every action.
	Progress []Progress
	// Logic has the files' formulas and fluents.
	Logic model.Logic
	// ForFormulas is as in [model.Model].
	ForFormulas func() (vm.Model, error)
	// Notes are warnings that start with file:line:column.
	Notes []string
}

// A Progress property asks that one of Then recurs. Unless If is nil, it does so only
// where one of If recurs.
type Progress struct {
	Name, Place string
	If, Then    []string
}

// defaultTarget stands for all primitive processes in parallel.
const defaultTarget = "DEFAULT"

// Parse reads files, which share one name space, in order. Errors start with
// file:line:column. The limit is that of [Spec.Compile], and bounds the declared sets.
func Parse(limit int, files ...File) (_ *Spec, err error) {
	if len(files) == 0 {
		return nil, errors.New("there is no FSP file to read")
	}
	defer rescue(&err)
	return parse(files, limit), nil
}

// targets returns the names of the processes and composites, in the order of the text.
func (s *Spec) targets() []string {
	var names alphabet
	for _, d := range s.definitions {
		names.number(d.name.text)
	}
	return names.labels
}

// Compile makes a model of a target, and compiles nothing that it does not need.
//
// The target is NAME, NAME(3,4) or DEFAULT. If it is empty it is the last composite, or
// DEFAULT if there is none. The args may give the parameters instead of the target.
//
// The limit bounds the states of each LTS that must be built, and 0 asks for [DefaultLimit].
// Exceeding it, like the end of ctx, gives a [vm.Limit].
func (s *Spec) Compile(ctx context.Context, target string, args []string, limit int) (_ *Target, err error) {
	defer rescue(&err)
	c := newCompiler(ctx, s, limit)
	u, err := c.target(target, args)
	if err != nil {
		return nil, err
	}
	root := c.nodeOf(u)
	shown := c.unescape(root)
	t := &Target{Name: u.name, Model: c.model(root), Mentioned: root.mentioned, Progress: c.progress(shown), Logic: logic{s, limit, c.machines}}
	if u.hiding != nil || c.hasLoops {
		t.ForFormulas = sync.OnceValues(func() (vm.Model, error) { return newCompiler(ctx, s, limit).forFormulas(u) })
	}
	t.Notes = slices.Concat(s.notes.list, c.notes.list)
	return t, nil
}

// unescape gives a target the labels that its escapes spell, and returns those.
func (c *compiler) unescape(root *node) map[string]string {
	shown := unescaped(c.alphabetOf(root))
	if len(shown) > 0 {
		c.relabel(root, func(label string) []string { return []string{cmp.Or(shown[label], label)} })
	}
	return shown
}

func newCompiler(ctx context.Context, s *Spec, limit int) *compiler {
	return &compiler{evaluator: newEvaluator(ctx, s, limit), machines: map[useKey]*machine{}, open: map[useKey]bool{}}
}

func (c *compiler) target(target string, args []string) (use, error) {
	name, _, _ := strings.Cut(target, "(")
	var values []value
	if name != target {
		if len(args) > 0 {
			return use{}, fmt.Errorf("%s has its arguments already, so target.args must be empty", target)
		}
		p := newParser(c.evaluator, File{"target", target})
		p.name("a process")
		p.expect("(")
		p.list(",", ")", func() { values = append(values, p.argument()) })
		p.expectEnd()
	}
	for _, arg := range args {
		p := newParser(c.evaluator, File{"target.args", arg})
		values = append(values, p.argument())
		p.expectEnd()
	}
	d, err := c.named(strings.TrimSpace(name))
	if err != nil {
		return use{}, err
	}
	if values != nil && len(values) != len(d.parameters) {
		c.fail(d.name.at, "%s", d.arity(len(values)))
	}
	return c.use(d, d.name.at, values), nil
}

// argument reads a value from outside the files, where a label needs no quote.
func (p *parser) argument() value {
	if p.token.kind == lower {
		return p.eval.value(&quote{p.token, p.labels()}, nil)
	}
	return p.eval.value(p.expr(), nil)
}

func (p *parser) expectEnd() {
	if p.token.kind != endOfFile {
		p.fail(p.token.at, "unexpected %s", p.token)
	}
}

func (d *definition) arity(given int) string {
	if d.parameters == nil {
		return d.name.text + " has no parameters"
	}
	var names []string
	for _, p := range d.parameters {
		names = append(names, p.name)
	}
	return fmt.Sprintf("%s(%s) needs one argument for each parameter, but has %d", d.name.text, strings.Join(names, ","), given)
}

// named returns the definition of a target. As in LTSA, a composite comes before a process
// of its name.
func (c *compiler) named(name string) (*definition, error) {
	s := c.spec
	if d := cmp.Or(s.composites[name], s.processes[name], s.constraint(name)); d != nil {
		return d, nil
	}
	for _, d := range slices.Backward(s.definitions) {
		if name != "" || d.term == nil {
			continue
		}
		if len(s.composites) > 1 {
			c.notes.add(c.sources, d.name.at, func() string {
				return fmt.Sprintf("no process was named, so the target is %s, the last of %d composites", d.name.text, len(s.composites))
			})
		}
		return d, nil
	}
	if name == "" || name == defaultTarget {
		return c.everything(), nil
	}
	for _, t := range s.imports {
		if t.text == name {
			c.refuseUnchecked(t)
		}
	}
	for _, d := range s.propositionsByName[name] {
		c.refuseUnchecked(d.name)
	}
	targets := append(s.targets(), defaultTarget)
	advice := suggest.Hint(name, targets)
	if advice == "" && len(targets) <= 20 {
		advice = "; the targets are " + strings.Join(targets, ", ")
	}
	return nil, fmt.Errorf("%s has no process %s%s", s.sources[0].Name, name, advice)
}

// everything returns the definition of DEFAULT.
func (c *compiler) everything() *definition {
	for _, name := range c.spec.imports {
		c.refuseUnchecked(name)
	}
	all := &term{}
	for _, d := range slices.Concat(c.spec.definitions, c.spec.constraints) {
		if d.term == nil {
			all.members = append(all.members, &term{at: d.name.at, call: &call{name: d.name}})
		}
	}
	return &definition{name: token{text: defaultTarget}, term: all}
}

// progress expands the declared properties, given how the target shows its labels.
func (c *compiler) progress(shown map[string]string) (all []Progress) {
	names := func(l labels, in *scope) []string {
		if l == nil {
			return nil
		}
		names := c.names(l, in)
		for i, name := range names {
			names[i] = cmp.Or(shown[name], name)
		}
		return names
	}
	for _, d := range c.spec.progress {
		for _, one := range c.expand(d.indices, nil) {
			name := d.name.text
			if d.indices != nil {
				name = indexed(name + dot + nameOf(one.text))
			}
			all = append(all, Progress{name, c.place(d.name.at), names(d.condition, one.scope), names(d.then, one.scope)})
		}
	}
	return all
}
