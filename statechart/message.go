package statechart

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/heap"
)

// An ID is a chart's name, as the address of a message. Data and messages should name a chart by
// this type, and not by a number or a plain string, so that [System.Symmetric] can find it.
type ID string

// String returns the name, so that a trace shows it without quotes.
func (id ID) String() string { return string(id) }

// ID returns the chart's name. ID(name) is the same, for a chart that is yet to be built.
func (c *Chart) ID() ID { return ID(c.name) }

// A Network says what may happen to the messages in flight. The zero Network delivers each message
// at most once and in any order, and loses none.
type Network struct {
	// Ordered keeps a queue for each sender and receiver, of which only the head can be taken.
	Ordered bool
	// Lossy adds a step that drops any one message. It has a label such as server.lose.
	Lossy bool
	// Duplicating leaves a message in flight when it is taken. Unless the network is Ordered,
	// equal messages to one receiver are then one.
	Duplicating bool
	// Capacity, if above 0, is a constraint on the number of messages in flight; see [System.Constraint].
	Capacity int
}

// Over says which network carries the messages, and returns s. A model has one for all its charts.
func (s *System) Over(network Network) *System {
	place := caller()
	if network.Capacity < 0 {
		s.mistake(place, fmt.Sprintf("the capacity of a network cannot be %d; 0 is no bound", network.Capacity))
	}
	s.networks = append(s.networks, placedNetwork{network, place})
	return s
}

type placedNetwork struct {
	Network
	place string
}

// Post puts a copy of the message in flight to a chart, which may be this one. The copy shares no
// memory with the original. A message may be any value that [Chart.Data] could hold.
func (s *Step) Post(to ID, message any) {
	m := s.m
	m.mustBeActing("Post")
	if problem := m.post(to, message); problem != "" {
		m.abort(fmt.Errorf("%s: chart %s: %s", caller(), m.name, problem))
	}
}

// OnMessage adds a transition that takes one message in flight to the chart, and returns it.
// The message has the type of the variable at pointer, or implements it.
//
// The variable holds the message from before the guard runs until the step ends, so it need not be in
// [Chart.Data]. A message that no transition takes stays in flight. The step has a label such as
// server.Request, by which formulas, fairness and properties can name it.
func (s *State) OnMessage(pointer any) *Transition {
	t := s.addTransition()
	p := reflect.ValueOf(pointer)
	if p.Kind() != reflect.Pointer || p.IsNil() {
		s.chart.mistake(t.place, "OnMessage takes a pointer to the variable that is to hold the message, and is given a %T", pointer)
		p = reflect.New(reflect.TypeFor[any]())
	}
	t.message, t.event = p.Elem(), typeName(p.Type().Elem())
	return t
}

// typeName returns a name for a type that can be part of a label.
func typeName(t reflect.Type) string {
	for t.Kind() == reflect.Pointer && t.Name() == "" {
		t = t.Elem()
	}
	switch name, _, _ := strings.Cut(t.Name(), "["); {
	case name != "":
		return name
	case t.Kind() == reflect.Interface:
		return "any"
	}
	return t.Kind().String()
}

// An inlet is a type of message that a chart takes.
type inlet struct {
	typ       reflect.Type
	label     string
	handled   int             // the label of its handlers, which is not in the alphabet
	variables []reflect.Value // that hold such a message
	place     string          // of the first OnMessage
	latest    []byte          // the message that was last taken
	readLater bool            // the chart has been seen to read a variable after the step
}

// bindings returns those that put a message into the variables.
func (in *inlet) bindings(message any) (all []binding) {
	for _, v := range in.variables {
		all = append(all, messageBinding(v, message))
	}
	return all
}

func messageBinding(variable reflect.Value, message any) binding {
	value := reflect.New(variable.Type()).Elem()
	value.Set(reflect.ValueOf(message))
	return newBinding(variable, value)
}

// A mailbox is a chart's share of the labels that the VM controls.
type mailbox struct {
	inlets      []inlet
	lose, crash string
	first       int // the number of the first of these labels; the rest follow it
}

// labels returns them in their order.
func (b *mailbox) labels() (labels []string) {
	for _, in := range b.inlets {
		labels = append(labels, in.label)
	}
	return slices.DeleteFunc(append(labels, b.lose, b.crash), func(label string) bool { return label == "" })
}

// hasMail reports whether the model can post messages, or crash.
func (flat *flatModel) hasMail() bool {
	return flat.networks != nil || flat.crashes != nil || slices.ContainsFunc(flat.charts, func(c *Chart) bool { return c.receives() != nil })
}

// receives returns the chart's first transition on a message, or nil.
func (c *Chart) receives() *Transition {
	for _, t := range c.transitions {
		if t.message.IsValid() {
			return t
		}
	}
	return nil
}

func (flat *flatModel) network() Network {
	if flat.networks == nil {
		return Network{}
	}
	return flat.networks[0].Network
}

// checkMail notes the mistakes in how a model uses messages.
func (flat *flatModel) checkMail() {
	for _, n := range flat.networks {
		if first := flat.networks[0]; n.Network != first.Network {
			flat.mistake(n.place, "a model has one network for all its charts, and this is not the one at "+first.place)
		}
	}
	for _, c := range flat.properties {
		if t := c.receives(); t != nil {
			flat.mistake(t.place, fmt.Sprintf("chart %s: a property only watches, and cannot take a message; On(\"receiver.%s\") hears one being taken", c.name, t.event))
		}
	}
	if !flat.hasMail() {
		return
	}
	names := map[string]bool{}
	for _, c := range flat.charts {
		if name := flat.scopes[c].prefix + c.name; names[name] {
			flat.mistake(c.place, fmt.Sprintf("two charts are called %s; in a model with messages or crashes, a name is an address", name))
		} else {
			names[name] = true
		}
	}
}

// addMailboxes names the labels of each chart's messages, losses and crashes, and adds them to
// its alphabet. They get a number if another chart's event has the name, so only properties meet them.
func (flat *flatModel) addMailboxes() {
	taken := map[string]bool{}
	for _, c := range flat.charts {
		for _, event := range c.events() {
			taken[flat.scopes[c].prefix+vm.EventOf(event)] = true
		}
	}
	for _, c := range flat.charts {
		name := func(what string) string {
			label := c.name + "." + what
			for n := 2; taken[flat.scopes[c].prefix+label]; n++ {
				label = fmt.Sprint(c.name, ".", what, n)
			}
			taken[flat.scopes[c].prefix+label] = true
			return label
		}
		b := &mailbox{inlets: c.inlets()}
		for i := range b.inlets {
			b.inlets[i].label = name(typeName(b.inlets[i].typ))
		}
		if flat.network().Lossy {
			b.lose = name("lose")
		}
		if flat.mayCrash(c) {
			b.crash = name("crash")
		}
		c.mailbox = b
	}
}

// inlets returns one for each type of the variables of OnMessage, in an order that does not
// depend on that of the transitions.
func (c *Chart) inlets() (inlets []inlet) {
	var variables []reflect.Value
	for _, t := range c.transitions {
		if v := t.message; v.IsValid() && !slices.ContainsFunc(variables, func(w reflect.Value) bool { return w.Addr().Equal(v.Addr()) }) {
			variables = append(variables, v)
		}
	}
	for _, v := range variables {
		if slices.ContainsFunc(inlets, func(in inlet) bool { return in.typ == v.Type() }) {
			continue
		}
		holders := slices.DeleteFunc(slices.Clone(variables), func(w reflect.Value) bool { return !holds(w.Type(), v.Type()) })
		first := slices.IndexFunc(c.transitions, func(t *Transition) bool { return t.message.IsValid() && t.message.Type() == v.Type() })
		inlets = append(inlets, inlet{typ: v.Type(), variables: holders, place: c.transitions[first].place})
	}
	slices.SortStableFunc(inlets, func(a, b inlet) int { return strings.Compare(a.typ.String(), b.typ.String()) })
	return inlets
}

// holds reports whether a variable of OnMessage takes every message of a type.
func holds(variable, message reflect.Type) bool {
	return variable == message || variable.Kind() == reflect.Interface && message.Implements(variable)
}

// declareMailbox numbers the labels of the mailbox, as the last of the alphabet.
func (m *machine) declareMailbox() {
	if b := m.chart.mailbox; b != nil {
		b.first = len(m.labels)
		m.labels = append(m.labels, b.labels()...)
	}
}

// declareInlets numbers the labels that the transitions on messages are filed under.
func (m *machine) declareInlets() {
	for i := 0; m.chart.mailbox != nil && i < len(m.chart.mailbox.inlets); i++ {
		in := &m.chart.mailbox.inlets[i]
		in.handled = len(m.labels)
		m.labels = append(m.labels, in.label)
	}
}

// addMail gives the network its mail.
func (sys *system) addMail(net *vm.Network, flat *flatModel, constants *heap.Constants) {
	n := flat.network()
	sys.copier = heap.NewCopier("the message", constants)
	net.Mail = &vm.Mail{Ordered: n.Ordered, Duplicating: n.Duplicating, Capacity: n.Capacity, Copier: sys.copier, TryStale: sys.tryStale}
	sys.mailTrials = mailTrials{seen: map[string]bool{}, isData: sys.dataTest()}
	if flat.crashes != nil {
		net.Mail.Crashes = flat.crashes[0].most
	}
	for _, m := range sys.machines[:sys.components] {
		b := m.chart.mailbox
		net.Mail.Boxes = append(net.Mail.Boxes, vm.Mailbox{Takes: b.labels()[:len(b.inlets)], Lose: b.lose, Crash: b.crash})
	}
}

// mailLabels appends those of the mailbox that the chart does not rule out by itself.
func (m *machine) mailLabels(labels []int) []int {
	b := m.chart.mailbox
	end := b.first + len(b.inlets)
	if b.lose != "" {
		end++
	}
	if b.crash != "" && !m.ended() {
		end++
	}
	for label := b.first; label < end; label++ {
		labels = append(labels, label)
	}
	return labels
}

// takeMail takes a label of the mailbox.
func (m *machine) takeMail(label int) error {
	b := m.chart.mailbox
	if label-b.first >= len(b.inlets) {
		return m.crash()
	}
	in := &b.inlets[label-b.first]
	text, offered := m.step.Message()
	for _, v := range in.variables { // each gets its own copy
		m.bound = append(m.bound, messageBinding(v, m.system.copier.Decode(text)).apply())
	}
	m.selectFor(in.handled, m.step.Receivers())
	switch {
	case len(m.inner) == 0:
		return vm.ErrPrune
	case !offered:
		if m.stale == nil {
			in.latest = append(in.latest[:0], text...)
		}
		m.microstep(m.inner, in.handled)
		m.runToCompletion()
	}
	return nil
}

// post puts a message in flight, or says why it cannot.
func (m *machine) post(to ID, message any) (problem string) {
	sys := m.system
	switch {
	case m.index >= sys.components:
		return "a property only watches, and cannot post a message"
	case sys.copier == nil:
		return "it posts a message, but no chart has OnMessage"
	case message == nil:
		return "the message is nil"
	}
	receiver, problem := sys.find(to, m.prefix)
	if receiver == nil {
		return "Post: " + problem
	}
	kind, problem := receiver.kindOf(reflect.TypeOf(message))
	if problem != "" {
		return problem
	}
	if kind == vm.None {
		receiver.dropped.add(vm.Item{Component: receiver.name, Kind: vm.UntakenItem, Name: fmt.Sprintf("%T", message)})
	} else {
		m.posts.add(vm.Item{Component: m.name, Kind: vm.PostItem, Name: receiver.chart.mailbox.inlets[kind].label, Within: receiver.name})
	}
	var err error
	if sys.text, err = sys.copier.Encode(sys.text[:0], message); err != nil {
		return err.Error()
	}
	if kind != vm.None {
		sys.notePost(&receiver.chart.mailbox.inlets[kind], sys.text)
	}
	m.step.Post(m.index, receiver.index, kind, sys.text)
	return ""
}

// find returns the chart that an ID names, as seen from under a prefix. Of the copies that Prefix
// has made, that is the nearest.
func (sys *system) find(id ID, prefix string) (found *machine, problem string) {
	charts := sys.machines[:sys.components]
	for {
		for _, m := range charts {
			if m.name == prefix+string(id) {
				return m, ""
			}
		}
		for _, m := range charts {
			if m.chart.ID() != id || !strings.HasPrefix(m.prefix, prefix) {
				continue
			}
			if found != nil {
				return nil, fmt.Sprintf("%q could be %s or %s", id, found.name, m.name)
			}
			found = m
		}
		if found != nil {
			return found, ""
		}
		if prefix == "" {
			break
		}
		prefix = prefix[:strings.LastIndex(prefix[:len(prefix)-1], ".")+1]
	}
	var names []string
	for _, m := range charts {
		names = append(names, m.name)
	}
	return nil, fmt.Sprintf("there is no chart %q; the model has %s", id, strings.Join(names, ", "))
}

// kindOf returns the index of the inlet for a type of message, or [vm.None]. That is the one whose
// messages every other that fits would take too.
func (m *machine) kindOf(t reflect.Type) (kind int, problem string) {
	inlets := m.chart.mailbox.inlets
	kind = vm.None
	for i, in := range inlets {
		if holds(in.typ, t) && (kind == vm.None || holds(inlets[kind].typ, in.typ)) {
			kind = i
		}
	}
	for _, in := range inlets {
		if holds(in.typ, t) && !holds(in.typ, inlets[kind].typ) {
			return kind, fmt.Sprintf("chart %s could take a %v as a %v or as a %v; give it an OnMessage for the type itself", m.name, t, inlets[kind].typ, in.typ)
		}
	}
	return kind, ""
}
