package vm

import (
	"cmp"
	"fmt"
	"slices"
)

// This file shortens a random walk to a violation, by leaving out steps while it still ends in that.

const (
	// mostShortening bounds the steps that are taken to shorten one walk, and leastShortening
	// is how many of them are taken even after an interrupt.
	mostShortening  = 1 << 22
	leastShortening = 1 << 16
	// fewMoves is the length up to which every stretch of a walk is tried.
	fewMoves = 100
)

// A walkStep is a step, in terms that keep their meaning when earlier steps are left out.
type walkStep struct {
	stepName
	twin    int // how many options of its state have that name, and come before it
	choices []int
}

// A stepName tells the options of a state apart, but for those that a guide offers in several ways.
type stepName struct {
	action *action
	label  string
	letter string // that it takes or loses
}

func (r *Run) nameOf(o option) stepName {
	name := stepName{action: o.action, label: o.label()}
	if o.action != nil && (o.action.role == taking || o.action.role == losing) {
		name.letter = string(r.flight.letters[o.letter].letter)
	}
	return name
}

func (r *Run) moveOf(o option) walkStep {
	m := walkStep{stepName: r.nameOf(o)}
	if o.action == &r.start {
		return m
	}
	for _, other := range r.options[:slices.Index(r.options, o)] {
		if r.nameOf(other) == m.stepName {
			m.twin++
		}
	}
	return m
}

// optionFor returns the option that a move stands for now, if there is one.
func (r *Run) optionFor(m walkStep) (o option, ok bool) {
	if m.action == &r.start {
		return option{action: m.action}, true
	}
	for _, o := range r.options {
		if o.action != m.action || r.nameOf(o) != m.stepName {
			continue
		}
		if m.twin == 0 {
			return o, true
		}
		m.twin--
	}
	return o, false
}

// record takes a walk again, and returns its moves from the start on.
func (w *walker) record(number int) []walkStep {
	w.moves = []walkStep{}
	defer func() { w.moves = nil }()
	w.walk(number)
	return w.moves
}

// labels returns those of a walk's steps.
func (w *walker) labels(end walkEnd) (labels []string) {
	for _, m := range w.record(end.walk)[1:] {
		labels = append(labels, cmp.Or(m.label, "tau"))
	}
	return labels
}

// shortened is a way to the violation at the end of a walk.
type shortened struct {
	walkEnd
	moves []walkStep // from the start on
}

// A shortener holds the shortest way that is known so far.
type shortener struct {
	*walker
	fault *Violation
	best  []walkStep
	spent int // steps
}

// shorten leaves out all steps of one action, and then ever shorter stretches, until nothing more can go.
func (w *walker) shorten(end walkEnd) shortened {
	s := &shortener{walker: w, fault: end.fault, best: w.record(end.walk)}
	for before := 0; before != len(s.best) && !s.isTired(); {
		before = len(s.best)
		s.dropActions()
		for size := (len(s.best) + 1) / 2; size > 0; size /= 2 {
			s.dropStretches(size, size)
		}
		for size := 2; size < len(s.best) && len(s.best) <= fewMoves; size++ {
			s.dropStretches(size, 1)
		}
	}
	return shortened{end, s.best}
}

func (s *shortener) isTired() bool {
	return s.spent > mostShortening || s.spent > leastShortening && s.search.space.stop.Load() || s.watchdog.gaveUp.Load()
}

func (s *shortener) dropActions() {
	tried := map[*action]bool{&s.start: true}
	for _, m := range s.best {
		if !tried[m.action] && !s.isTired() {
			tried[m.action] = true
			s.try(slices.DeleteFunc(slices.Clone(s.best), func(other walkStep) bool { return other.action == m.action }))
		}
	}
}

// dropStretches tries to leave out so many moves, at every so many.
func (s *shortener) dropStretches(size, stride int) {
	for from := 1; from+size <= len(s.best) && !s.isTired(); {
		if !s.try(slices.Concat(s.best[:from], s.best[from+size:])) {
			from += stride
		}
	}
}

// try takes those of some moves that are possible in their turn. If they lead to the violation in
// fewer steps than is known, it keeps them and reports that.
func (s *shortener) try(moves []walkStep) bool {
	var answer func(Choice) int
	s.restart(func(c Choice) int { return answer(c) })
	taken := moves[:0]
	for _, m := range moves {
		s.spent++
		o, ok := s.optionFor(m)
		if !ok {
			continue
		}
		taken, answer = append(taken, m), inTurn(m.choices)
		faults, err := s.step(o)
		if err == nil && slices.ContainsFunc(faults, s.fault.same) && len(taken) < len(s.best) {
			s.best = taken
			return true
		}
		if err != nil || faults != nil {
			break
		}
	}
	return false
}

// confirmWalk returns the violation as a fresh instance shows it, with its trace.
func (s *search) confirmWalk(f shortened) (*Violation, error) {
	in, err := s.build()
	if err != nil {
		return nil, err
	}
	r := s.factory.run(in, s.opts.Deadlock)
	var faults []*Violation
	for _, m := range f.moves {
		o, ok := r.optionFor(m)
		if !ok {
			faults = nil
			break
		}
		if faults, err = r.advance(o, inTurn(m.choices)); err != nil {
			return nil, err
		}
	}
	if i := slices.IndexFunc(faults, f.fault.same); i >= 0 {
		return faults[i], nil
	}
	return nil, fmt.Errorf("%w (a random walk saw %v)", errNotReproduced, f.fault)
}
