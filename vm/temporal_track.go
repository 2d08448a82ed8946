package vm

import (
	"slices"

	"github.com/proviso-go/proviso/vm/internal/store"
	"github.com/proviso-go/proviso/vm/ltl"
)

// A tracker makes an expander's successors those of the model's product with an automaton.
type tracker struct {
	e      *expander
	rows   *ltl.Tracker
	slot   int
	mode   tracking
	values []bool     // of the conditions, in the state being expanded
	known  [][]answer // by condition and local state, if it reads one cached part
	steps  successors // of the model alone
	// possible has the fair actions that the components could take, if the fairness asks for those.
	possible []int
}

// A tracking says which moves of the automaton an expander takes.
type tracking uint8

const (
	following tracking = iota // those for the search of all states
	staying                   // those for the search of cycles
	ignoring                  // none: the node stays as it is
)

type answer uint8

const (
	unasked answer = iota
	denied
	affirmed
)

// A stay is an edge within an accepting component of the automaton.
type stay struct {
	step int32 // the index among the model's successors
	mark
}

// A mark is what an edge means for acceptance and fairness.
type mark struct{ action, debt int32 }

func newTracker(e *expander) *tracker {
	n := len(e.claim.conditions)
	return &tracker{e: e, rows: e.claim.Tracker(), slot: e.guideSlot() + 1, values: make([]bool, n), known: make([][]answer, n), steps: successors{detailed: true}}
}

func (e *expander) tracks() bool { return e.tracker != nil && e.tracker.mode != ignoring }

// track sets the mode, until its result is called.
func (e *expander) track(mode tracking) (undo func()) {
	t := e.tracker
	if t == nil {
		return func() {}
	}
	t.mode, mode = mode, t.mode
	return func() { t.mode = mode }
}

// strip sets the node of an unfolded key to 0, which leaves the state of the model. It returns the node.
func (t *tracker) strip(key []uint64) int {
	t.e.codec.Unpack(key)
	node := t.e.codec.Slots[t.slot]
	t.e.codec.Flip(key, t.slot, node)
	return int(node)
}

// moved appends a key, with another node in place of that of the state being expanded.
func (t *tracker) moved(keys, key []uint64, node int) []uint64 {
	keys = store.Append(keys, key)
	if flipped := t.e.codec.Slots[t.slot] ^ uint64(node); flipped != 0 {
		t.e.codec.Flip(keys[len(keys)-len(key):], t.slot, flipped)
	}
	return keys
}

// begin appends the initial states. The automaton reads the step to them only if they are a position.
func (t *tracker) begin(from []uint64, out *successors) error {
	e := t.e
	if !e.claim.property.Initial {
		_, err := e.fire(&e.start, from, nil, out)
		return err
	}
	t.steps.reset()
	_, err := e.fire(&e.start, from, nil, &t.steps)
	t.follow(t.rows.Row(0, t.values), len(from), out) // the first letter's conditions are never read
	return err
}

// advance appends the successors of the state that the expander has entered.
func (t *tracker) advance(from []uint64, out *successors) error {
	e := t.e
	if v, err := t.evaluate(); v != nil || err != nil {
		out.failState(v)
		return err
	}
	if e.claim.property.Possible {
		t.findPossible()
	}
	row := t.rows.Row(int(e.codec.Slots[t.slot]), t.values)
	if t.mode == staying {
		if row.Leaves {
			return nil
		}
		t.steps.reset()
		err := e.fireModel(from, &t.steps)
		t.stay(row, len(from), out)
		return err
	}
	var err error
	before := out.transitions
	if row.Steady {
		err = e.fireModel(from, out)
	} else {
		t.steps.reset()
		err = e.fireModel(from, &t.steps)
		t.follow(row, len(from), out)
	}
	if err != nil {
		return err
	}
	ends := out.transitions == before && len(t.possible) == 0 || e.office != nil && t.mayEnd()
	if row.Doomed || ends && row.DoomedAtEnd() {
		out.failState(e.claim.violation)
		e.noteFirstFault(out)
	}
	for _, node := range row.Seeds {
		out.seeds, out.seeded = t.moved(out.seeds, from, node), append(out.seeded, len(out.ends))
	}
	return nil
}

// mayEnd reports whether all the steps that are possible are optional.
func (t *tracker) mayEnd() bool {
	for a := range t.e.blocked.others() {
		if !t.e.claim.optional(&t.e.actions[a]) {
			return false
		}
	}
	return true
}

func (t *tracker) findPossible() {
	e := t.e
	t.possible = t.possible[:0]
	if e.inlineOnly { // it has no listener
		return
	}
	for action := range e.blocked.others() {
		if e.claim.ofAction[action] != None && e.ofComponent.has(action) {
			t.possible = append(t.possible, action)
		}
	}
}

// follow appends the model's steps, each with every move that the automaton has for it.
func (t *tracker) follow(row *ltl.Row, width int, out *successors) {
	for i, a := range t.steps.actions {
		for _, m := range row.On(t.e.claim.classOf(a)).Follow {
			out.keys = t.moved(out.keys, t.steps.keys[i*width:][:width], m.Node)
		}
		out.tag(a, width)
	}
	for _, f := range t.steps.faults {
		out.failStep(f.label, f.Violation)
	}
	out.transitions += t.steps.transitions
}

// stay is follow for the search of cycles, which also reads the model's steps.
func (t *tracker) stay(row *ltl.Row, width int, out *successors) {
	c, node, keys, moves := t.e.claim, int(t.e.codec.Slots[t.slot]), out.keys, out.moves
	for i, a := range t.steps.actions {
		for _, m := range row.On(c.classOf(a)).Stay {
			if m.Node == node && width == 1 { // as nearly always
				keys = append(keys, t.steps.keys[i])
			} else {
				keys = t.moved(keys, t.steps.keys[i*width:][:width], m.Node)
			}
			moves = append(moves, stay{int32(i), mark{int32(a.index), m.Debt}})
		}
	}
	out.keys, out.moves = keys, moves
}

// evaluate finds the values of the conditions.
func (t *tracker) evaluate() (*Violation, error) {
	e := t.e
	for i := range e.claim.conditions {
		c := &e.claim.conditions[i]
		if c.part == None || e.parts[c.part] == nil {
			if v, err := t.ask(i, e.cached); v != nil || err != nil {
				return v, err
			}
			continue
		}
		p := e.parts[c.part]
		id := int(e.codec.Slots[p.slot])
		if id >= len(t.known[i]) {
			t.known[i] = slices.Grow(t.known[i], id+1-len(t.known[i]))[:id+1]
		}
		if known := t.known[i][id]; known != unasked {
			t.values[i] = known == affirmed
			continue
		}
		if c.inspects && p.inspected != uint32(id+1) {
			p.load(uint32(id))
			if v, err := p.inspect(); v != nil || err != nil {
				return v, err
			}
			p.inspected = uint32(id + 1)
		}
		if v, err := t.ask(i, e.parts[c.part:c.part+1]); v != nil || err != nil {
			return v, err
		}
		if t.known[i][id] = denied; t.values[i] {
			t.known[i][id] = affirmed
		}
	}
	return nil, nil
}

func (t *tracker) ask(i int, reads []*cached) (*Violation, error) {
	return t.e.test(func() (err error) {
		t.values[i], err = t.e.claim.conditions[i].holds(t.e.in)
		return err
	}, reads)
}
