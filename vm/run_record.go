package vm

import "github.com/proviso-go/proviso/vm/heap"

// A Recording says what the records of a trace hold, besides what each step has changed.
type Recording struct {
	// WholeState asks for [Record.State].
	WholeState bool
	// Unnamed asks for [Effect.Unnamed].
	Unnamed bool
}

// A Snapshot is the state of one part.
type Snapshot struct {
	Component string
	Active    []string
	Fields    []heap.Field
}

// watch is called before a part steps. Its result notes in an effect how the data has changed since.
func (o Recording) watch(data *heap.Data) (note func(*Effect)) {
	before := data.Fields()
	var unnamed []heap.Field
	if o.Unnamed {
		unnamed = data.FieldsIn(heap.Unnamed)
	}
	return func(e *Effect) {
		e.Changes = heap.Diff(before, data.Fields())
		if o.Unnamed {
			e.Unnamed = heap.DiffWhole(unnamed, data.FieldsIn(heap.Unnamed))
		}
	}
}

// noteState gives a record the state that the run is in, if that is asked for.
func (r *Run) noteState(record *Record) {
	if !r.recording.WholeState {
		return
	}
	for _, c := range r.in.parts {
		record.State = append(record.State, Snapshot{c.Name(), c.Active(), c.Data().Fields()})
	}
	for _, f := range r.flight.letters {
		record.InFlight = append(record.InFlight, r.describe(f, unrelated))
	}
}
