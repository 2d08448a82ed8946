package vm

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// An instance is one copy of a network. It is used by one goroutine at a time.
type instance struct {
	// heartbeat counts the calls into the model and the returns from it, so it is odd
	// while the model's code runs. The watchdog reads it.
	heartbeat uint64
	net       *Network
	parts     []Component
	built     [][]byte // each part's data, as it was built
	step      Step
}

// A factory builds the instances of a model, and checks that they are alike.
type factory struct {
	model     Model
	listeners *listenerSet
	watchdog  *watchdog
	recording Recording
	clocks    bool // the caller can deal with clocks
	first     *instance
	wiring    *wiring
}

func newFactory(model Model, listeners *listenerSet, opts Options) *factory {
	return &factory{model: model, listeners: listeners, watchdog: &watchdog{timeout: opts.StepTimeout}, recording: opts.Recording}
}

// build returns an instance that has not been started. No other may be running.
func (f *factory) build() (*instance, error) {
	if f.watchdog.gaveUp.Load() {
		return nil, errStopped
	}
	f.reset()
	in := &instance{heartbeat: 1, step: Step{listeners: f.listeners}}
	f.watchdog.add(in)
	net, err := f.model()
	in.heartbeat++
	if err != nil {
		return nil, err
	}
	if net.Clocks != nil && !f.clocks {
		return nil, ErrClocks
	}
	if stale, err := abandoned.reclaim(net.Parts()); err != nil {
		return nil, err
	} else if stale {
		return f.build()
	}
	f.watchdog.mu.Lock() // the watchdog may ask the network what it is doing
	in.net, in.parts = net, net.Parts()
	f.watchdog.mu.Unlock()
	for _, c := range in.parts {
		state, err := c.Data().Save(nil)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.Name(), err)
		}
		in.built = append(in.built, state)
	}
	if f.first == nil {
		if f.wiring, err = newWiring(net, f.listeners.monitors); err != nil {
			return nil, err
		}
		f.first = in
	} else if difference := in.differs(f.first); difference != "" {
		return nil, fmt.Errorf("the model is not built the same way twice: %s; it must not depend on time, random numbers, the order of a map or an earlier call", difference)
	}
	in.step.wiring = f.wiring
	if net.Mail != nil {
		in.step.bag = &postbag{Mail: net.Mail}
	}
	for i, r := range f.wiring.routes {
		in.parts[i] = &routed{Component: in.parts[i], route: r}
	}
	return in, nil
}

// reset puts the first instance back as it was built. Data in package-level
// variables is common to all instances, and the next one starts from it.
func (f *factory) reset() {
	if f.first != nil && !f.watchdog.gaveUp.Load() {
		f.first.reset()
	}
}

func (in *instance) reset() {
	for i, c := range in.parts {
		c.Data().Load(in.built[i])
	}
}

func (in *instance) differs(other *instance) string {
	if len(in.parts) != len(other.parts) || len(in.net.Properties) != len(other.net.Properties) {
		return "the number of its parts differs"
	}
	others := other.net.Parts()
	for i, c := range in.net.Parts() {
		switch o := others[i]; {
		case c.Name() != o.Name():
			return fmt.Sprintf("part %d is %s, and was %s", i+1, c.Name(), o.Name())
		case !slices.Equal(c.Alphabet(), o.Alphabet()):
			return fmt.Sprintf("the events of %s differ, or come in another order", c.Name())
		case !bytes.Equal(in.built[i], other.built[i]):
			return fmt.Sprintf("the data of %s differs", c.Name())
		}
	}
	if !slices.EqualFunc(in.net.Syncs, other.net.Syncs, func(a, b Sync) bool { return a.Label == b.Label && slices.Equal(a.Parties, b.Parties) }) {
		return "its parts meet in other ways"
	}
	return ""
}

// sharesData reports whether the parts of another instance keep data in the same memory.
func (in *instance) sharesData(others []Component) bool {
	for i, c := range in.parts {
		if _, ok := c.Data().Shared(others[i].Data()); ok {
			return true
		}
	}
	return false
}

// take runs one part's side of a step once.
func (in *instance) take(c Component, label int) (err error) {
	if bag := in.step.bag; bag != nil {
		bag.posted = bag.posted[:0]
	}
	in.heartbeat++
	if label == starting {
		err = c.Start(&in.step)
	} else {
		err = c.Take(label, &in.step)
	}
	in.heartbeat++
	return err
}

// inspect tests a part's invariants and, if they hold, lists its enabled labels.
func (in *instance) inspect(c Component, labels []int) ([]int, error) {
	in.heartbeat++
	err := c.Check()
	labels = labels[:0]
	if err == nil {
		labels, err = c.Enabled(labels)
	}
	in.heartbeat++
	return labels, err
}

// ask calls one of the network's tests, if it has it.
func (in *instance) ask(test func() error) (*Violation, error) {
	if test == nil {
		return nil, nil
	}
	in.heartbeat++
	err := test()
	in.heartbeat++
	return asViolation(err)
}

// asViolation tells a defect of the system from a failure to check it.
func asViolation(err error) (*Violation, error) {
	if err == nil {
		return nil, nil
	}
	if v := (*Violation)(nil); errors.As(err, &v) {
		return v, nil
	}
	return nil, err
}

// qualifier is what stands before the names of a component's states.
func (in *instance) qualifier(c Component) string {
	if len(in.net.Components) == 1 {
		return ""
	}
	return c.Name() + "."
}

// active names the control states of all components.
func (in *instance) active() []string {
	var names []string
	for _, c := range in.net.Components {
		for _, name := range c.Active() {
			names = append(names, in.qualifier(c)+name)
		}
	}
	return names
}

// address directs the next step of a part at those receivers that lie in it.
func (in *instance) address(part int, receivers []string) {
	in.step.receivers = nil
	if receivers == nil || part >= len(in.net.Components) {
		return
	}
	c := in.parts[part]
	for _, name := range c.Active() {
		if slices.Contains(receivers, in.qualifier(c)+name) {
			in.step.receivers = append(in.step.receivers, name)
		}
	}
}

// deadlock is called when no component can step. It returns nil if all may rest.
func (in *instance) deadlock() *Violation {
	var waiting []string
	for _, c := range in.net.Components {
		if !c.Rests() {
			waiting = append(waiting, describeState(c))
		}
	}
	if waiting == nil {
		return nil
	}
	return &Violation{Kind: Deadlock, Site: Deadlock, Message: "no step is possible for " + strings.Join(waiting, "; ")}
}

// refusal is the violation of a property that cannot take a label.
func refusal(property Component, label int) *Violation {
	return &Violation{
		Kind:    Property,
		Site:    "property " + property.Name(),
		Message: fmt.Sprintf("property %s does not allow %s", describeState(property), property.Alphabet()[label]),
	}
}

func describeState(c Component) string {
	active := c.Active()
	if len(active) == 0 {
		return c.Name()
	}
	return c.Name() + " in " + strings.Join(active, ", ")
}
