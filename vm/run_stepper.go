package vm

import (
	"bytes"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/proviso-go/proviso/vm/heap"
)

const (
	// maxRuns bounds the combinations of choices in one step.
	maxRuns = 1 << 24
	// maxCycles bounds those that end in a livelock. There is one for each path to a cycle.
	maxCycles = 1 << 12
)

var errStopped = errors.New("the search was stopped")

// A stepper is the successor function of one part. It runs the part's code with every choice.
type stepper struct {
	Component
	in      *instance
	index   int // of the part
	data    *heap.Data
	stop    *atomic.Bool
	repeats *repeater // nil for trusted code
	counts  []uint32  // how often each label has been taken; after the inspections and the starts

	enabled []int
	scratch []byte
	got     outcomes
}

func newStepper(in *instance, part int, stop *atomic.Bool, repeats *repeater) stepper {
	c := in.parts[part]
	return stepper{Component: c, in: in, index: part, data: c.Data(), stop: stop, repeats: repeats, counts: make([]uint32, len(c.Alphabet())+2)}
}

// outcomes are the distinct ways in which a step ends.
type outcomes struct {
	text   []byte // the states, one after another; in a model with mail, each with what was posted
	ends   []int
	faults []*Violation
	pruned bool // no receiver took the event
	stays  bool // the data now holds the state that the step began in
	index  map[string]bool
}

func (o *outcomes) state(i int) []byte {
	if i == 0 {
		return o.text[:o.ends[0]]
	}
	return o.text[o.ends[i-1]:o.ends[i]]
}

// add counts the text from start on as a state, unless it is known.
func (o *outcomes) add(start int) {
	const few = 16
	state, known := o.text[start:], false
	if len(o.ends) < few {
		for i := range o.ends {
			known = known || bytes.Equal(o.state(i), state)
		}
	} else {
		if o.index == nil {
			o.index = map[string]bool{}
			for i := range o.ends {
				o.index[string(o.state(i))] = true
			}
		}
		known, o.index[string(state)] = o.index[string(state)], true
	}
	if known {
		o.text = o.text[:start]
	} else {
		o.ends = append(o.ends, len(o.text))
	}
}

func (o *outcomes) fail(v *Violation) {
	site := 0
	for _, w := range o.faults {
		if w.same(v) {
			site++
			if site == maxPerSite || w.Message == v.Message {
				return
			}
		}
	}
	o.faults = append(o.faults, v)
}

// A saver saves and restores a part's data.
type saver interface {
	Save(text []byte) ([]byte, error)
	Load(state []byte)
}

// explore takes a label with every combination of choices. The data must hold
// the state from, and Enabled must last have been called in it.
func (s *stepper) explore(data saver, from []byte, label int, o *outcomes) error {
	*o = outcomes{text: o.text[:0], ends: o.ends[:0], stays: true}
	step := &s.in.step
	step.rewind()
	defer step.rewind()
	for runs, cycles := 1, 0; ; runs++ {
		if !o.stays {
			data.Load(from)
		}
		o.stays = false
		fault, err := asViolation(s.in.take(s.Component, label))
		start := len(o.text)
		switch {
		case fault != nil:
			o.fail(fault)
			if fault.Kind == Livelock {
				cycles++
			}
		case errors.Is(err, ErrPrune):
			o.pruned = true
		case err != nil:
			return err
		default:
			if o.text, err = data.Save(o.text); err != nil {
				return fmt.Errorf("%s, after %s: %w", s.Name(), s.describe(label), err)
			}
			o.stays = bytes.Equal(o.text[start:], from)
			if step.bag != nil {
				o.text = step.bag.appendPosted(o.text)
			}
			o.add(start)
		}
		switch more := step.backtrack(); {
		case step.diverged:
			data.Load(from)
			return s.unrepeatable(s.describe(label) + " makes different choices")
		case !more:
			return nil
		case cycles == maxCycles:
			o.fail(omitted)
			return nil
		case runs == maxRuns:
			return Limit(fmt.Sprintf("%s of %s has more than %d combinations of choices", s.describe(label), s.Name(), maxRuns))
		case s.stop.Load():
			return errStopped
		}
	}
}

// inspect tests the invariants and lists the enabled labels of the state that the
// data holds.
func (s *stepper) inspect() (fault *Violation, err error) {
	s.enabled, err = s.in.inspect(s.Component, s.enabled)
	return asViolation(err)
}

// impure is the error of a guard or invariant that has just changed the data.
func (s *stepper) impure(undo func()) error {
	after := s.data.Fields()
	undo()
	what := "its data"
	if changes := heap.Diff(s.data.Fields(), after); len(changes) > 0 {
		what = changes[0].Path
	}
	who := "a guard or invariant"
	if s.in.net.holds(s.index) != nil {
		who = "a guard, invariant or proposition"
	}
	return fmt.Errorf("%s changes %s of %s; only actions may change data", who, what, describeState(s.Component))
}

// unchanged checks that the data still holds the state.
func (s *stepper) unchanged(state []byte) (err error) {
	if s.data.Untouched(state) {
		return nil
	}
	if s.scratch, err = s.data.Save(s.scratch[:0]); err != nil || !bytes.Equal(s.scratch, state) {
		return s.impure(func() { s.data.Load(state) })
	}
	return nil
}

func (s *stepper) describe(label int) string {
	switch {
	case label == starting:
		return "the start"
	case s.Alphabet()[label] == Tau:
		return "a hidden step"
	}
	return "event " + s.Alphabet()[label]
}
