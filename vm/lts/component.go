package lts

import (
	"slices"
	"strconv"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/heap"
)

// A Component runs an LTS in the VM. An edge to [Error] is a violation of kind
// property, and a state without edges is a deadlock unless it rests.
type Component struct {
	// State is the current state, and the component's only data.
	State int32
	// Legend, if not nil, names the component's states and violations.
	Legend Legend
	// Property says that the LTS is a safety property of the other components.
	Property bool

	name     string
	lts      *LTS
	alphabet []string
	shift    int32 // from the labels of the LTS to those of the component
	data     *heap.Data
}

// A Legend explains an LTS in the terms of the text that it was made from.
type Legend interface {
	// State names a state.
	State(state int32) string
	// Failure gives the message and the file:line of an edge to [Error].
	Failure(state, label int32) (message, place string)
}

// NewComponent returns a fresh instance of l.
func NewComponent(name string, l *LTS) (*Component, error) {
	c := &Component{name: name, lts: l, alphabet: l.alphabet}
	if l.hidden {
		c.alphabet, c.shift = slices.Insert(slices.Clone(l.alphabet), 0, vm.Tau), -Tau
	}
	var err error
	c.data, err = heap.New([]heap.Root{{Pointer: &c.State}}, nil)
	return c, err
}

// Model returns the model whose one component is l.
func (l *LTS) Model(name string) vm.Model {
	return func() (*vm.Network, error) {
		c, err := NewComponent(name, l)
		return &vm.Network{Components: []vm.Component{c}, Trusted: true}, err
	}
}

// Name implements [vm.Component].
func (c *Component) Name() string { return c.name }

// Alphabet implements [vm.Component]. It has [vm.Tau] if any edge is hidden.
func (c *Component) Alphabet() []string { return c.alphabet }

// Data implements [vm.Component].
func (c *Component) Data() *heap.Data { return c.data }

// Start implements [vm.Component].
func (c *Component) Start(s *vm.Step) error {
	c.enter(0, s)
	return nil
}

func (c *Component) enter(state int32, s *vm.Step) {
	c.State = state
	if e := s.Effect(); e != nil {
		e.Entered = c.Active()
	}
}

// Enabled implements [vm.Component].
func (c *Component) Enabled(labels []int) ([]int, error) {
	edges := c.lts.Edges(c.State)
	for i, e := range edges {
		if i == 0 || e.Label != edges[i-1].Label {
			labels = append(labels, int(e.Label+c.shift))
		}
	}
	return labels, nil
}

// Take implements [vm.Component]. Edges with one label are a choice.
func (c *Component) Take(label int, s *vm.Step) error {
	edges := c.lts.On(c.State, int32(label)-c.shift)
	i := 0
	if len(edges) > 1 {
		i = s.Choose(len(edges))
	}
	if e := s.Effect(); e != nil {
		e.Left = c.Active()
	}
	if edges[i].To != Error {
		c.enter(edges[i].To, s)
		return nil
	}
	v := &vm.Violation{Kind: vm.Property, Message: c.name + " reaches ERROR", Site: "ERROR in " + c.name}
	if c.Legend != nil {
		v.Message, v.Place = c.Legend.Failure(c.State, edges[i].Label)
	}
	return v
}

// Check implements [vm.Component].
func (c *Component) Check() error { return nil }

// Rests implements [vm.Component].
func (c *Component) Rests() bool { return c.lts.Rests(c.State) }

// Active implements [vm.Component].
func (c *Component) Active() []string { return []string{c.stateName(c.State)} }

func (c *Component) stateName(state int32) string {
	if c.Legend != nil {
		return c.Legend.State(state)
	}
	return "S" + strconv.Itoa(int(state))
}

// Lasso returns the edges of a violation that a search of l's [LTS.Model] has found, and that does
// not lead to [Error].
func (l *LTS) Lasso(v *vm.Violation) Lasso {
	var path []Edge
	for _, r := range v.Trace[1:] {
		to, _ := strconv.Atoi(r.Effects[0].Entered[0][1:]) // as stateName has written it
		path = append(path, Edge{int32(slices.Index(l.alphabet, r.Label)), int32(to)})
	}
	return Lasso{path[:len(path)-v.Loop], path[len(path)-v.Loop:]}
}
