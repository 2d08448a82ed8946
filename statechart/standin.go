package statechart

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/heap"
	"github.com/proviso-go/proviso/vm/standin"
)

// This file runs a model as a test double. Nothing is restored, so there is nothing to audit.

// StandIn is for package provisotest, whose function of that name makes a test double of a chart.
func (c *Chart) StandIn(choose standin.Choose) (standin.Run, error) { return startDouble(c, choose) }

// StandIn is like [Chart.StandIn].
func (s *System) StandIn(choose standin.Choose) (standin.Run, error) { return startDouble(s, choose) }

// A double is a [standin.Run].
type double struct {
	run    *vm.Run
	net    *vm.Network
	choose standin.Choose
}

func startDouble(model Model, choose standin.Choose) (standin.Run, error) {
	net, err := Compile(model, Options{})
	if err != nil {
		return nil, err
	}
	if net.Clocks != nil || net.Mail != nil || slices.ContainsFunc(net.Vectors(), func(s vm.Sync) bool { return s.Label == vm.Tau }) {
		return nil, errors.New("a double takes a step only when it is called, so its model cannot have clocks, messages or hidden events")
	}
	d := &double{net: net, choose: choose}
	d.run, err = vm.NewRun(context.Background(), func() (*vm.Network, error) { return net, nil }, vm.Options{StepTimeout: vm.Unwatched})
	if err != nil {
		return nil, err
	}
	_, err = d.step("the start", func(choose func(vm.Choice) int) ([]*vm.Violation, error) {
		return d.run.Start(context.Background(), choose)
	})
	return d, err
}

// step takes the step of a call, and returns the choices of its actions.
func (d *double) step(call string, take func(choose func(vm.Choice) int) ([]*vm.Violation, error)) (choices []int, err error) {
	var refused error
	faults, err := take(func(c vm.Choice) (taken int) {
		if refused == nil && c.Count > 1 {
			taken, refused = d.choose(call, c.Count)
		}
		choices = append(choices, taken)
		return taken
	})
	switch {
	case refused != nil:
		return nil, refused
	case err == nil && len(faults) > 0:
		return nil, faults[0]
	}
	return choices, err
}

// plainArguments returns those of a label, with strings as they are and not quoted.
func plainArguments(label string) []string {
	_, args := vm.SplitLabel(label)
	for i, arg := range args {
		if plain, err := strconv.Unquote(arg); err == nil && arg[0] == '"' {
			args[i] = plain
		}
	}
	return args
}

func (d *double) Take(event string, args []string) (standin.Step, error) {
	fits := func(label string) bool {
		if label == event && args == nil {
			return true
		}
		all := plainArguments(label)
		return vm.EventOf(label) == event && slices.Equal(all[:min(len(all), len(args))], args)
	}
	var options []int
	enabled := d.run.Labels()
	for i, label := range enabled {
		if fits(label) {
			options = append(options, i)
		}
	}
	if options == nil {
		return standin.Step{}, d.refusal(event, fits, enabled)
	}
	call, picked := fmt.Sprintf("%s%q", event, args), 0
	if len(options) > 1 {
		var err error
		if picked, err = d.choose(call, len(options)); err != nil {
			return standin.Step{}, err
		}
	}
	label := enabled[options[picked]]
	choices, err := d.step(call, func(choose func(vm.Choice) int) ([]*vm.Violation, error) {
		return d.run.Take(context.Background(), options[picked], choose)
	})
	if err != nil {
		return standin.Step{Label: label}, err
	}
	return standin.Step{Label: label, Args: plainArguments(label), Choices: choices, Active: d.run.Active(), Data: d.data()}, nil
}

// refusal says why no step fits a call.
func (d *double) refusal(event string, fits func(label string) bool, enabled []string) error {
	alphabet := d.run.Alphabet()
	others := slices.DeleteFunc(slices.Clone(alphabet), func(label string) bool { return vm.EventOf(label) != vm.EventOf(event) })
	switch {
	case len(others) == 0:
		return fmt.Errorf("the model has no such event, only %s", eventsOf(alphabet))
	case !slices.ContainsFunc(others, fits):
		return fmt.Errorf("no Param offers these arguments; the model has %s", strings.Join(others, ", "))
	case d.run.Bound() != "":
		return fmt.Errorf("the model has gone beyond its constraint %q", d.run.Bound())
	case slices.ContainsFunc(enabled, func(label string) bool { return slices.Contains(others, label) }):
		return fmt.Errorf("in %s the model takes only %s", d.state(), strings.Join(enabled, ", "))
	case len(enabled) == 0:
		return fmt.Errorf("in %s the model takes no event", d.state())
	}
	return fmt.Errorf("in %s the model takes only %s", d.state(), eventsOf(enabled))
}

func (d *double) state() string { return strings.Join(d.run.Active(), ", ") }

func eventsOf(labels []string) string {
	var events []string
	for _, label := range labels {
		if event := vm.EventOf(label); !slices.Contains(events, event) {
			events = append(events, event)
		}
	}
	return strings.Join(events, ", ")
}

func (d *double) data() map[string]string {
	data := map[string]string{}
	for _, c := range d.net.Components {
		for _, f := range c.Data().FieldsIn(heap.Printed) {
			if len(d.net.Components) > 1 {
				f.Path = c.Name() + "." + f.Path
			}
			data[f.Path] = f.Value
		}
	}
	return data
}

func (d *double) End() error {
	for _, c := range d.net.Components {
		m := c.(*machine)
		canRest := slices.ContainsFunc(m.states, func(s *State) bool { return s.mayRest || s.kind == final && s.parent == m.chart.root })
		if canRest && !m.Rests() {
			return fmt.Errorf("the test leaves %s in %s, which is neither final nor a state that it may rest in", m.name, strings.Join(m.Active(), ", "))
		}
	}
	return nil
}
