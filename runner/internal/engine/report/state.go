package report

import (
	"strings"

	"github.com/proviso-go/proviso/vm"
)

// A Snapshot is the whole state of one chart.
type Snapshot struct {
	Chart  string   `json:"chart"`
	Active []string `json:"active,omitempty"`
	Data   []Value  `json:"data,omitempty"`
}

// A Value is that of a field of the data.
type Value struct {
	Field string `json:"field"`
	Value string `json:"value"`
}

func newState(parts []vm.Snapshot) (state []Snapshot) {
	for _, part := range parts {
		s := Snapshot{Chart: part.Component, Active: part.Active}
		for _, f := range part.Fields {
			s.Data = append(s.Data, Value{f.Path, f.Value})
		}
		state = append(state, s)
	}
	return state
}

// Lines words the state: first the chart with its active states, and then each field.
func (s Snapshot) Lines() []string {
	lines := []string{s.Chart}
	if len(s.Active) > 0 {
		lines[0] += " in " + strings.Join(s.Active, ", ")
	}
	for _, v := range s.Data {
		lines = append(lines, "  "+v.Field+" = "+v.Value)
	}
	return lines
}

// state prints the whole state after a step, if the step has it.
func (p *printer) state(s Step) {
	for _, chart := range s.State {
		for _, line := range chart.Lines() {
			p.line("       | %s", line)
		}
	}
}
