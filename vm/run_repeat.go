package vm

import (
	"bytes"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"time"

	"github.com/proviso-go/proviso/vm/heap"
)

// A repeater decides which steps are run again to see that they end alike. The
// search assumes that they do, and code that reads the clock or ranges over a
// map, where the audit does not see it, would hide behaviours from it.
//
// Every step is repeated at first. Then only those are whose label has been taken
// a power of two times, which covers rare labels as well as common ones.
type repeater struct {
	spent time.Duration
	// began, if set, keeps the later repeats to a share of the time since then. Parts alone have
	// few states for their many labels, so repeating would otherwise be nearly all the work.
	began time.Time
}

const (
	// repetitions is set for a map of two entries, whose order is the less common
	// one about once in eight times.
	repetitions  = 32
	eagerBudget  = 5 * time.Millisecond
	sparseBudget = 500 * time.Millisecond
)

// inspecting stands for a label where only guards and invariants are run.
const inspecting = -2

// due counts one use of a label, and reports whether to repeat it.
func (s *stepper) due(label int) bool {
	n := s.counts[label-inspecting] + 1
	s.counts[label-inspecting] = n
	r := s.repeats
	return r != nil && (r.spent < eagerBudget || n&(n-1) == 0 && r.spent < sparseBudget && (r.began.IsZero() || r.spent < time.Since(r.began)/4))
}

// usesUntilDue returns how often a label may now be used without asking due, and counts
// those uses.
func (s *stepper) usesUntilDue(label int) uint32 {
	if s.repeats != nil && s.repeats.spent < eagerBudget {
		return 0
	}
	n := &s.counts[label-inspecting]
	uses := uint32(1)<<bits.Len32(*n) - *n - 1
	*n += uses
	return uses
}

// A trial is all that one run from a state showed.
type trial struct {
	enabled []int
	holds   []bool
	fault   *Violation
	outcomes
}

// repeat runs a label from a state several times. It leaves the data in that
// state, and has called Enabled there.
func (s *stepper) repeat(from []byte, label int) error {
	began := time.Now()
	defer func() { s.repeats.spent += time.Since(began) }()
	var first, next trial
	if err := s.try(from, label, &first); err != nil {
		return err
	}
	for i := 0; i < repetitions && (i < 2 || time.Since(began) < eagerBudget); i++ {
		if err := s.try(from, label, &next); err != nil {
			return err
		}
		if difference := s.compare(label, &first, &next); difference != "" {
			s.data.Load(from)
			return s.unrepeatable(difference)
		}
	}
	if label == starting {
		s.data.Load(from)
		return nil
	}
	if mail := s.in.net.Mail; mail != nil && mail.TryStale != nil && s.index < len(mail.Boxes) {
		mail.TryStale(s.index, func() bool { return s.try(from, label, &next) == nil && s.compare(label, &first, &next) == "" })
	}
	if err := s.try(from, inspecting, &next); err != nil {
		return err
	}
	if !slices.Equal(first.enabled, next.enabled) || label >= 0 && !slices.Contains(next.enabled, label) {
		return s.unrepeatable("its guards give different answers")
	}
	return nil
}

// reorder takes a label again for each other order of its loops over maps. All must give the
// outcomes in s.got.
func (s *stepper) reorder(from []byte, label int) (err error) {
	next := s.in.net.Reorder
	if next == nil {
		return nil
	}
	var other trial
	for loops := next(s.index); loops != ""; loops = next(s.index) {
		if err != nil {
			continue // to the first order, in which the instance may yet retrace a path
		}
		s.data.Load(from)
		if err = s.explore(s.data, from, label, &other.outcomes); err == nil && !s.got.alike(&other.outcomes) {
			difference := s.compare(label, &trial{outcomes: s.got}, &other)
			s.data.Load(from)
			err = fmt.Errorf("hidden nondeterminism in %s: %s; it depends on %s", describeState(s.Component), difference, loops)
		}
		s.got.stays = s.got.stays && other.stays
	}
	return err
}

// alike reports whether two steps differ at most in which choices give which outcome.
func (o *outcomes) alike(p *outcomes) bool {
	covers := func(a, b []*Violation) bool {
		return !slices.ContainsFunc(a, func(v *Violation) bool { return !slices.ContainsFunc(b, v.same) })
	}
	return o.pruned == p.pruned && covers(o.faults, p.faults) && covers(p.faults, o.faults) &&
		(slices.Equal(o.ends, p.ends) && bytes.Equal(o.text, p.text) || slices.EqualFunc(o.sorted(), p.sorted(), bytes.Equal))
}

func (o *outcomes) sorted() [][]byte {
	states := make([][]byte, len(o.ends))
	for i := range states {
		states[i] = o.state(i)
	}
	slices.SortFunc(states, bytes.Compare)
	return states
}

func (s *stepper) try(from []byte, label int, t *trial) (err error) {
	s.data.Load(from)
	if label != starting {
		if t.fault, err = s.inspect(); err != nil {
			return err
		}
		t.enabled, t.holds = append(t.enabled[:0], s.enabled...), append(t.holds[:0], s.in.net.holds(s.index)...)
		if !slices.Contains(t.enabled, label) {
			return s.unchanged(from)
		}
	}
	return s.explore(s.data, from, label, &t.outcomes)
}

// compare says how two trials differ, if they do.
func (s *stepper) compare(label int, a, b *trial) string {
	switch {
	case (a.fault == nil) != (b.fault == nil):
		return "an invariant holds on one run and not on another"
	case !slices.Equal(a.holds, b.holds):
		return "a proposition holds on one run and not on another"
	case !slices.Equal(a.enabled, b.enabled):
		return "its guards give different answers"
	case !slices.EqualFunc(a.faults, b.faults, (*Violation).same):
		return s.describe(label) + " fails on one run and not on another"
	case slices.Equal(a.ends, b.ends) && bytes.Equal(a.text, b.text):
		return ""
	}
	for i := range min(len(a.ends), len(b.ends)) {
		s.data.Load(a.state(i))
		one := s.data.Fields()
		s.data.Load(b.state(i))
		if changes := heap.Diff(one, s.data.Fields()); len(changes) > 0 {
			c := changes[0]
			return fmt.Sprintf("%s leaves %s as %s on one run and as %s on another", s.describe(label), c.Path, c.Old, c.New)
		}
	}
	if s.in.net.Mail != nil {
		return s.describe(label) + " ends in different states, or posts different messages"
	}
	return s.describe(label) + " ends in different states"
}

// ErrUnrepeatable is in the error for code that has done two different things from one state,
// for no known reason.
var ErrUnrepeatable = errors.New("the model depends on something outside its Data, such as the time, random numbers, the order of a map or a variable that Data does not reach")

func (s *stepper) unrepeatable(how string) error {
	return fmt.Errorf("hidden nondeterminism in %s: %s; %w", describeState(s.Component), how, ErrUnrepeatable)
}
