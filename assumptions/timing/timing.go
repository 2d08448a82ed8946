// Package timing makes small assumptions about timed automata, after Finkbeiner, Peter and Schewe,
// "Automatic Assumption Synthesis from Timed Automata for Compositional Model Checking".
//
// One process of a network is the component M. The others are its environment E, and the
// forbidden labels are the property P. An assumption A is M with some locations merged, so that
// E‖A meets P exactly when E‖M does. [Revalidate] checks a changed component against A alone.
//
// [Synthesise] and [Revalidate] are for users, as the production cell among the examples shows.
package timing

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/proviso-go/proviso/assumptions"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/timed"
)

// A Problem asks for an assumption about one process.
type Problem struct {
	Network   *timed.Network // with no pending locations, and no faults
	Component int
	// Holds says whether the network meets its property.
	Holds bool
	// Modal finds the equivalences from an abstraction of the environment, which is refined for
	// at most so many Rounds. 0 is no limit.
	Modal  bool
	Rounds int
	// Patient lifts the bound on the work, so that only the context can end it.
	Patient bool
	Search  vm.Options
	// Round, if not nil, is called after each merging. What is "forward" or "backward", States
	// counts the locations that are left, and Largest the blocks of the modal abstraction.
	Round func(assumptions.Round)
}

// An Assumption is the network with A in the place of M.
type Assumption struct {
	*timed.Network
	Forward int // the locations after forward equivalence alone
	// Check is the search that found its verdict to be that of the problem.
	Check *vm.Result
	// Cut says why merging ended early, if it did. The assumption is sound, but may be larger.
	Cut string
}

// grace is how long the last check may take, once the context has ended.
const grace = 10 * time.Second

// Synthesise merges locations by forward equivalence, and then by backward equivalence.
func Synthesise(ctx context.Context, p Problem) (*Assumption, error) {
	s := &synthesis{Problem: p}
	stages, cut := []*timed.Network{p.Network}, ""
	var before *graph
	for _, backward := range []bool{false, true} {
		net := stages[len(stages)-1]
		m := newMerger(net, p.Component)
		g := newGraph(net, p.Component, backward, newEffort(ctx, p.Patient))
		if backward {
			g.inherit(before)
		}
		before = g
		classes, err := s.classes(g, m)
		stages = append(stages, net.With(p.Component, m.quotient(classes)))
		if err == nil && g.partial {
			err = errTooMany
		}
		if err != nil {
			cut = err.Error()
			if err != errEffort && err != errTooMany {
				break
			}
		}
	}
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(context.WithoutCancel(ctx), grace, context.Cause(ctx))
		defer cancel()
	}
	opts := p.Search
	opts.Listeners = nil
	opts.Deadlock = false
	opts.AllErrors = false
	for i := len(stages) - 1; ; i-- {
		result, err := (&vm.Timed{Network: stages[i]}).Search(ctx, opts)
		switch {
		case err == nil && result.Incomplete != "":
			return nil, vm.Limit(result.Incomplete)
		case err == nil && p.Holds == (result.Violations == nil):
			return &Assumption{stages[i], len(stages[min(i, 1)].Processes[p.Component].Locations), result, cut}, nil
		case i == 0 && err != nil:
			return nil, err
		case i == 0:
			return nil, errors.New("the network and its model differ in their verdicts; this is a defect of Proviso")
		}
		// Where the property fails, an assumption may meet an error before the violation.
		cut = "a smaller assumption did not give the same verdict"
	}
}

type synthesis struct {
	Problem
	rounds   int // of refinement, which Rounds bounds
	reported int
}

// classes returns the locations to merge. With an error, they are those of the last round.
func (s *synthesis) classes(g *graph, m *merger) ([][]int, error) {
	best := m.singletons()
	direction := "forward"
	if g.backward {
		direction = "backward"
	}
	report := func(blocks int) {
		if classes := m.classes(g); len(classes) < len(best) {
			best = classes
		}
		s.reported++
		if s.Round != nil {
			s.Round(assumptions.Round{Number: s.reported, What: direction, States: len(best), Largest: blocks})
		}
	}
	if !s.Modal {
		g.solve()
		if g.err == nil {
			report(0)
		}
		return best, g.err
	}
	for a, exact := newAbstraction(g), false; !exact && g.err == nil; s.rounds++ {
		if s.rounds == s.Rounds && s.Rounds > 0 {
			return best, fmt.Errorf("the abstraction was not refined beyond round %d", s.rounds)
		}
		exact = a.refine()
		if g.err == nil {
			report(a.blocks)
		}
	}
	return best, g.err
}
