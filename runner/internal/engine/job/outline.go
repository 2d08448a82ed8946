package job

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
	"github.com/proviso-go/proviso/vm"
)

// An Outline is what a model is made of.
type Outline struct {
	Labels     []string // of the whole network
	Own        []string // those that some chart takes part in, sorted
	unoffered  []string // those that are named and cannot happen, with their places
	caveats    []string
	states     []string
	Charts     []string
	Properties []Property
}

// A Property is a chart or an automaton that reports violations.
type Property struct {
	Name   string
	Labels []string
}

func outlineOf(net *vm.Network, labels []string) Outline {
	o := Outline{Labels: labels}
	for _, c := range net.Components {
		o.Charts = append(o.Charts, c.Name())
	}
	for _, c := range net.Properties {
		o.Properties = append(o.Properties, Property{Name: c.Name()})
	}
	for _, s := range net.Vectors() {
		if len(s.Parties) == 0 || s.Parties[0].Part < len(net.Components) {
			o.Own = append(o.Own, s.Label)
		}
		for _, p := range s.Parties {
			if i := p.Part - len(net.Components); i >= 0 {
				o.Properties[i].Labels = append(o.Properties[i].Labels, s.Label)
			}
		}
	}
	slices.Sort(o.Own)
	o.Own = slices.Compact(o.Own)
	// What a property hears of hidden steps cannot be told from the labels.
	o.Properties = slices.DeleteFunc(o.Properties, func(p Property) bool { return slices.Contains(p.Labels, vm.Tau) })
	if net.Coverage == nil {
		return o
	}
	for _, item := range net.Coverage() {
		if item.Kind == vm.StateItem && slices.Contains(o.Charts, item.Component) {
			o.states = append(o.states, o.NameOf(item))
		}
		if item.Kind == vm.CaveatItem {
			o.caveats = append(o.caveats, item.Name)
		}
		if item.Kind == vm.UnofferedItem {
			o.unoffered = append(o.unoffered, fmt.Sprintf("%s (%s)", item.Name, item.Place))
		}
	}
	return o
}

// NameOf returns the name by which keys and reports call a state or transition.
func (o *Outline) NameOf(item vm.Item) string {
	if len(o.Charts) == 1 && o.Charts[0] == item.Component {
		return item.Name
	}
	return item.Component + "." + item.Name
}

// findStates returns the states with these paths. As a prefix, a path also stands
// for the states inside it or, if it is no state's, for all that begin with it.
func (o *Outline) findStates(paths []string, prefix bool) ([]string, error) {
	var found []string
	for _, path := range paths {
		before := len(found)
		start := path
		if slices.Contains(o.states, path) {
			start += "."
		}
		for _, state := range o.states {
			if state == path || prefix && strings.HasPrefix(state, start) {
				found = append(found, state)
			}
		}
		if len(found) == before {
			return nil, fmt.Errorf("the model has no state %s%s", path, o.stateHint(path))
		}
	}
	return found, nil
}

func (o *Outline) stateHint(path string) string {
	for _, state := range o.states {
		if strings.HasSuffix(state, "."+path) {
			return fmt.Sprintf("; did you mean %q?", state)
		}
	}
	return suggest.Hint(path, o.states)
}

// IsOwn reports whether some chart takes part in a label. Any other is only a property's or an assumption's.
func (o *Outline) IsOwn(label string) bool {
	_, ok := slices.BinarySearch(o.Own, label)
	return ok
}
