package vm

import (
	"encoding/binary"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"time"
)

// This file checks a search that has found nothing. Random walks through fresh instances must
// take only steps that the search knew, or else the model keeps state outside its Data.

// Limits on the walks. The first is long, for what shows only after many steps.
const (
	walkCount     = 16
	walkSteps     = 200
	longWalkSteps = 2000
	walkTime      = 100 * time.Millisecond
)

// A walkLength says when a random walk ends.
type walkLength struct {
	least, most int // steps
	deadline    time.Time
}

// newWalkLength is for the walk with this number, which takes the least steps even if time is up.
func newWalkLength(number, least int, deadline time.Time) walkLength {
	if number == 0 {
		return walkLength{least, longWalkSteps, deadline}
	}
	return walkLength{least, least, deadline}
}

func (l walkLength) ends(steps int) bool {
	return steps > l.most || steps > l.least && time.Now().After(l.deadline)
}

// path yields the start, and then the option that pick gives in each state, until one has none.
// The caller takes each step, and inspects the state that it reaches.
func (r *Run) path(pick func() int) iter.Seq[option] {
	return func(yield func(option) bool) {
		for o := (option{action: &r.start}); yield(o) && len(r.options) > 0; {
			o = r.options[pick()]
		}
	}
}

// checkByWalks follows random paths through fresh instances, and checks that the search
// knew each of their steps.
func (s *search) checkByWalks() error {
	defer s.workers[0].track(ignoring)()
	defer s.workers[0].plainly()()
	random := rand.New(rand.NewPCG(1, 2))
	expanded := expansions{}
	for i, began := 0, time.Now(); i < min(walkCount, s.result.Transitions+1) && (i == 0 || time.Since(began) < walkTime); i++ {
		in, err := s.build()
		if err != nil {
			return err
		}
		r := s.factory.run(in, s.opts.Deadlock)
		visited, err := s.randomWalk(r, newWalkLength(i, min(walkSteps, 2*s.result.States), began.Add(walkTime)), random)
		if err == nil {
			err = s.checkWalk(r, visited, expanded)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A walkState is what a run found after one step.
type walkState struct {
	key    []uint64 // nil if the step failed
	faults []*Violation
}

func (s *search) randomWalk(r *Run, l walkLength, random *rand.Rand) ([]walkState, error) {
	e := s.workers[0]
	r.in.step.walking = true
	r.in.step.choose = func(c Choice) int { return random.IntN(c.Count) }
	var visited []walkState
	for o := range r.path(func() int { return random.IntN(len(r.options)) }) {
		r.trace = append(r.trace, Record{Label: o.label()})
		faults, err := r.take(o, nil)
		if err != nil || faults != nil {
			return append(visited, walkState{faults: faults}), err
		}
		key := e.pack(r, s.space.layout.Width())
		if key == nil { // the path has a bit that the search did not need
			key = e.pack(r, s.space.layout.Width())
		}
		if faults, err = r.inspect(); err != nil {
			return nil, err
		}
		if !slices.Equal(key, e.pack(r, len(key))) {
			return nil, fmt.Errorf("a guard or invariant changes data in %v; only actions may change data", r.Active())
		}
		visited = append(visited, walkState{key, faults})
		if l.ends(len(visited)) {
			break
		}
	}
	return visited, nil
}

// checkWalk checks that the expander gives what a run saw.
func (s *search) checkWalk(r *Run, visited []walkState, expanded expansions) error {
	s.width = s.space.layout.Width()
	out, err := s.successorsOf(s.origin(), true, true)
	for i, seen := range visited {
		if err != nil {
			return err
		}
		known := seen.key == nil || out.find(seen.key, s.width) >= 0
		if seen.key != nil && known {
			if out, err = expanded.successorsOf(s, seen.key); err != nil {
				return err
			}
		}
		for _, v := range seen.faults {
			known = known && slices.ContainsFunc(out.faults, func(f fault) bool { return f.same(v) })
		}
		if !known {
			return notReproduced(r.trace[:i+1])
		}
	}
	return nil
}

// expansions keep the successors of some states, since a long walk comes to the same ones again
// and again.
type expansions map[string]*successors

func (known expansions) successorsOf(s *search, key []uint64) (*successors, error) {
	const most = 1000
	// Keys that were found at one width cannot be compared at another.
	text := binary.AppendUvarint(nil, uint64(s.width))
	for _, word := range key {
		text = binary.LittleEndian.AppendUint64(text, word)
	}
	if out, ok := known[string(text)]; ok {
		return out, nil
	}
	out, err := s.successorsOf(key, false, true)
	if len(known) < most {
		known[string(text)] = out
	}
	return out, err
}

// notReproduced is the error for a walk whose last step the search did not know.
func notReproduced(trace []Record) error {
	const most = 10
	labels := (&Violation{Trace: trace}).Labels()
	if len(labels) > most {
		return fmt.Errorf("%w (after %d steps that end in %q)", errNotReproduced, len(labels), labels[len(labels)-most:])
	}
	return fmt.Errorf("%w (after %q)", errNotReproduced, labels)
}
