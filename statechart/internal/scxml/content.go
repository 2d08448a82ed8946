package scxml

import (
	"cmp"
	"slices"
)

// An Action is executable content.
type Action func(Host)

// A Variable is a <data> element.
type Variable struct {
	Name  string
	Value Value

	source *element
	owner  *State
}

// bind declares the variables, and gives them their first values. With late binding, a state's
// variables get theirs when it is first entered.
func (d *Document) bind(late bool) {
	for _, s := range d.States {
		for _, model := range s.source.all("datamodel") {
			for _, e := range model.children {
				d.Variables = append(d.Variables, &Variable{Name: e.required("id"), source: e, owner: s})
			}
		}
	}
	slices.SortFunc(d.Variables, func(a, b *Variable) int { return cmp.Compare(a.source.offset, b.source.offset) })
	var deferred []*Variable
	for _, v := range d.Variables {
		if !isVariableName(v.Name) {
			panic(v.source.errorf("%q cannot be the name of a variable", v.Name))
		}
		if first := d.scope[v.Name]; first != nil {
			panic(v.source.errorf("duplicate id %s, first declared at %s", v.Name, first.source.place))
		}
		// Interpreters differ on a variable that is declared further down, so the
		// scope does not have it yet.
		if late && v.owner != d.Root {
			deferred = append(deferred, v)
		} else {
			v.Value = d.firstValue(v)(unstarted{})
		}
		d.scope[v.Name] = v
	}
	assignments := map[*State][]Action{}
	for _, v := range deferred {
		assignments[v.owner] = append(assignments[v.owner], assignment(v, d.firstValue(v)))
	}
	for s, actions := range assignments {
		assignAll := sequence(actions)
		s.Bound = new(bool)
		s.Entry = []Action{func(h Host) {
			if !*s.Bound {
				*s.Bound = true
				assignAll(h)
			}
		}}
	}
}

func (d *Document) firstValue(v *Variable) Expr {
	if _, ok := v.source.attributes["expr"]; !ok {
		return constant(undefined)
	}
	return d.expression(v.source, "expr")
}

// unstarted is the host before any state is entered.
type unstarted struct{ Host }

func (unstarted) In(*State) bool { return false }

func assignment(v *Variable, value Expr) Action {
	return func(h Host) { v.Value = value(h) }
}

func sequence(actions []Action) Action {
	return func(h Host) {
		for _, action := range actions {
			action(h)
		}
	}
}

// block compiles executable content. A <log> does nothing.
func (d *Document) block(elements []*element) Action {
	var actions []Action
	for _, e := range elements {
		switch e.name {
		case "raise":
			event := e.required("event")
			if !isEventName(event) {
				panic(e.errorf("%q is not the name of an event", event))
			}
			d.Raised = append(d.Raised, event)
			actions = append(actions, func(h Host) { h.Raise(event) })
		case "assign":
			location := e.required("location")
			if d.scope[location] == nil {
				panic(e.errorf("the location %q is not the id of a <data>", location))
			}
			actions = append(actions, assignment(d.scope[location], d.expression(e, "expr")))
		case "if":
			actions = append(actions, d.conditional(e))
		case "log":
			d.checkLog(e)
		}
	}
	return sequence(actions)
}

func (d *Document) conditional(e *element) Action {
	type branch struct {
		cond Expr
		body Action
	}
	var branches []branch
	for head, rest := e, e.children; head != nil; {
		cond := constant(boolean(true))
		if head.name != "else" {
			cond = d.expression(head, "cond")
		}
		body, next := rest, (*element)(nil)
		if i := slices.IndexFunc(rest, func(c *element) bool { return c.name == "elseif" || c.name == "else" }); i >= 0 {
			body, next, rest = rest[:i], rest[i], rest[i+1:]
		}
		if next != nil && head.name == "else" {
			panic(next.errorf("it comes after <else>"))
		}
		branches = append(branches, branch{cond, d.block(body)})
		head = next
	}
	return func(h Host) {
		for _, b := range branches {
			if b.cond(h).Truthy() {
				b.body(h)
				return
			}
		}
	}
}
