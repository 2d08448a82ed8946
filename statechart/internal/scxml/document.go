// Package scxml reads the part of W3C SCXML that Proviso can check.
//
// Inside the package a mistake is a panic with an *[Error], which [Parse] returns.
// A condition or an action panics in the same way if a value leaves the integers.
package scxml

import (
	"fmt"
	"slices"
	"strings"
)

// A Document is a checked chart, together with the memory of its variables.
type Document struct {
	Name      string // may be empty
	Root      *State
	States    []*State // in document order, from the root
	Variables []*Variable
	Raised    []string // the events of all <raise> elements

	byID     map[string]*State
	scope    map[string]*Variable
	language string // of expressions, if it is not ECMAScript
}

// A Kind tells the elements that are states apart.
type Kind uint8

// The kinds of state. The root is Ordinary.
const (
	Ordinary Kind = iota
	Parallel
	Final
	ShallowHistory
	DeepHistory
)

// A State is the root, a state or a history.
type State struct {
	ID, Place   string
	Index       int // in the document's States
	Kind        Kind
	Parent      *State
	Entry, Exit []Action
	Transitions []*Transition
	// Initial is the default way into a state, or on from a history. It is nil
	// where that is the first child.
	Initial *Transition
	// Bound records that the state's data has got its first values. It is nil unless the
	// document has binding="late".
	Bound *bool

	source *element
}

// A Transition has targets that can be active together.
type Transition struct {
	Place    string
	Events   Descriptors // none if it is eventless
	Cond     Expr        // may be nil
	CondText string
	Action   Action // may be nil
	Targets  []*State
	Internal bool
}

// A Host is the machine that runs a document.
type Host interface {
	In(s *State) bool
	Raise(event string)
}

// Parse reads a document in UTF-8. The filename is only for messages.
func Parse(filename, text string) (d *Document, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *Error:
			d, err = nil, r
		default:
			panic(r)
		}
	}()
	root := readRoot(filename, text)
	root.oneOf("version", "1.0")
	d = &Document{Name: strings.TrimSpace(root.attributes["name"]), byID: map[string]*State{}, scope: map[string]*Variable{}}
	if language := root.attributes["datamodel"]; language != "ecmascript" && language != "null" {
		d.language = language
	}
	d.Root = d.declare(root, nil)
	d.nameTheRest()
	d.bind(root.oneOf("binding", "early", "late") == "late")
	for _, s := range d.States {
		d.define(s)
	}
	return d, nil
}

func (s *State) isHistory() bool { return s.Kind >= ShallowHistory }

// contains reports whether d is a proper descendant.
func (s *State) contains(d *State) bool {
	return d.Parent != nil && (d.Parent == s || s.contains(d.Parent))
}

// declare builds the tree of states, so that anything may then refer to any of them.
func (d *Document) declare(e *element, parent *State) *State {
	s := &State{Place: e.place, Index: len(d.States), Parent: parent, source: e}
	d.States = append(d.States, s)
	switch e.name {
	case "parallel":
		s.Kind = Parallel
	case "final":
		s.Kind = Final
	case "history":
		s.Kind = ShallowHistory
		if e.oneOf("type", "shallow", "deep") == "deep" {
			s.Kind = DeepHistory
		}
	}
	if _, ok := e.attributes["id"]; ok {
		if s.ID = e.required("id"); len(strings.Fields(s.ID)) > 1 || strings.ContainsAny(s.ID, "()") {
			panic(e.errorf("the id %q must be one word without parentheses", s.ID))
		}
		if first := d.byID[s.ID]; first != nil {
			panic(e.errorf("duplicate id %s, first declared at %s", s.ID, first.Place))
		}
		d.byID[s.ID] = s
	}
	if len(e.all("state", "parallel", "final")) == 0 {
		if parent == nil || s.Kind == Parallel {
			panic(e.errorf("it has no states"))
		}
		if histories := e.all("history"); len(histories) > 0 {
			panic(histories[0].errorf("its parent has no children to remember"))
		}
	}
	for _, child := range e.all("state", "parallel", "final", "history") {
		d.declare(child, s)
	}
	return s
}

// nameTheRest calls each state without an id after its element and line.
func (d *Document) nameTheRest() {
	count := map[string]int{}
	for _, s := range d.States[1:] {
		for name := fmt.Sprintf("%s@%d", s.source.name, s.source.line); s.ID == ""; {
			id := name
			count[name]++
			if count[name] > 1 {
				id = fmt.Sprintf("%s#%d", name, count[name])
			}
			if d.byID[id] == nil {
				s.ID = id
			}
		}
	}
}

// define reads what a state does.
func (d *Document) define(s *State) {
	e := s.source
	if s.isHistory() {
		s.Initial = d.defaultTransition(e, s.Parent)
		if target := s.Initial.Targets[0]; target.isHistory() && target.Parent == s.Parent {
			panic(e.errorf("its default must not be a history of the same state, as %s is", target.ID))
		}
		return
	}
	if _, ok := e.attributes["initial"]; ok {
		s.Initial = &Transition{Place: e.place, Targets: d.targetsInside(s, e, e.required("initial"))}
	}
	for _, child := range e.children {
		switch child.name {
		case "initial":
			if s.Initial != nil {
				panic(child.errorf("the initial state is already given at %s", s.Initial.Place))
			}
			s.Initial = d.defaultTransition(child, s)
		case "onentry":
			s.Entry = append(s.Entry, d.block(child.children))
		case "onexit":
			s.Exit = append(s.Exit, d.block(child.children))
		case "transition":
			s.Transitions = append(s.Transitions, d.transition(child))
		}
	}
}

func (d *Document) transition(e *element) *Transition {
	t := &Transition{
		Place:    e.place,
		Events:   descriptors(e),
		Targets:  d.targets(e, e.attributes["target"]),
		Internal: e.oneOf("type", "external", "internal") == "internal",
	}
	if _, ok := e.attributes["cond"]; ok {
		t.Cond = d.expression(e, "cond")
		t.CondText = e.attributes["cond"]
	}
	if t.Events == nil && t.Cond == nil && t.Targets == nil {
		panic(e.errorf("it needs an event, a cond or a target"))
	}
	if len(e.children) > 0 {
		t.Action = d.block(e.children)
	}
	return t
}

// defaultTransition reads the transition of an <initial> or a <history> of a state.
func (d *Document) defaultTransition(holder *element, of *State) *Transition {
	if len(holder.children) != 1 {
		panic(holder.errorf("it must have exactly one <transition>"))
	}
	e := holder.children[0]
	d.targetsInside(of, e, e.required("target"))
	t := d.transition(e)
	if t.Events != nil || t.Cond != nil {
		panic(e.errorf("in <%s> it cannot have an event or a cond", holder.name))
	}
	return t
}

func (d *Document) targetsInside(s *State, e *element, ids string) []*State {
	targets := d.targets(e, ids)
	for _, target := range targets {
		if !s.contains(target) {
			panic(e.errorf("the target %s is not inside %s", target.ID, s.ID))
		}
	}
	return targets
}

func (d *Document) targets(e *element, ids string) []*State {
	var targets []*State
	seen := map[*State]bool{}
	for _, id := range strings.Fields(ids) {
		target := d.byID[id]
		if target == nil {
			panic(e.errorf("the target %s is not the id of a state", id))
		}
		if !seen[target] {
			seen[target] = true
			targets = append(targets, target)
		}
	}
	// If neighbours in document order are orthogonal, then all pairs are.
	sorted := slices.SortedStableFunc(slices.Values(targets), func(a, b *State) int { return a.extent().Index - b.extent().Index })
	for i := 1; i < len(sorted); i++ {
		if a, b := sorted[i-1], sorted[i]; !orthogonal(a.extent(), b.extent()) {
			panic(e.errorf("the targets %s and %s are not in different regions of a <parallel>", a.ID, b.ID))
		}
	}
	return targets
}

// extent returns the state in which a target lies. A history may stand for anything
// inside its parent.
func (s *State) extent() *State {
	if s.isHistory() {
		return s.Parent
	}
	return s
}

// orthogonal reports whether two states lie in different regions.
func orthogonal(a, b *State) bool {
	if a == b || a.contains(b) || b.contains(a) {
		return false
	}
	for !a.contains(b) {
		a = a.Parent
	}
	return a.Kind == Parallel
}
