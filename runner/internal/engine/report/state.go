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

// StateLines words the whole state after the step, if the step has it.
func (s Step) StateLines() (lines []string) {
	for _, chart := range s.State {
		head := chart.Chart
		if len(chart.Active) > 0 {
			head += " in " + strings.Join(chart.Active, ", ")
		}
		lines = append(lines, head)
		for _, v := range chart.Data {
			lines = append(lines, "  "+v.Field+" = "+v.Value)
		}
	}
	for _, m := range s.InFlight {
		lines = append(lines, "in flight from "+m.From+" to "+m.To+": "+m.Text)
	}
	return lines
}
