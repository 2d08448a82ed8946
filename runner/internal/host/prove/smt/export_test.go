package smt

import (
	"errors"
	"time"
)

// Satisfiable asks in one encoding alone. Over the integers it errs toward yes.
func (s *Solver) Satisfiable(f *Term, vectors bool) (bool, error) {
	if vectors {
		m, err := s.overVectors(f, s.Limit)
		return m != nil, err
	}
	m, _, err := s.overIntegers(f, nil, time.Second)
	if errors.Is(err, ErrUnknown) {
		return s.Satisfiable(f, true)
	}
	if _, loose := asIntegers(f, nil); errors.Is(err, errLoose) && loose != nil {
		return true, nil
	}
	return m != nil, err
}

// Exact reports whether the encoding over the integers says all about a formula.
func Exact(f *Term) bool {
	_, loose := asIntegers(f, nil)
	return loose == nil
}
