package strategy

// These tests are for the race detector too.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/proviso-go/proviso/assumptions"
	"github.com/proviso-go/proviso/assumptions/internal/subcheck"
	"github.com/proviso-go/proviso/assumptions/proof"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// rings returns a system that holds, and one in which a member passes the token on too early.
func rings(n int) (good, bad []proof.Component) {
	g := ring(n)
	good = append(g.Others, g.Property)
	bad = slices.Clone(good)
	bad[2] = cycle("member2", "token2", "token3", "work2")
	return good, bad
}

// checkAnswer requires a proof that passes the checker, or else a real counterexample.
func checkAnswer(t *testing.T, who string, system []proof.Component, answer Answer, err error) {
	t.Helper()
	if err != nil {
		t.Errorf("%s: %v", who, err)
	} else if answer.Proof == nil && !naiveFails(system, append([]string{}, answer.Trace...)) {
		t.Errorf("%s: %q is no counterexample", who, answer.Trace)
	} else if answer.Proof != nil {
		if _, err := proof.Check(t.Context(), proofOf(system, answer.Proof), system, vm.Options{}); err != nil {
			t.Errorf("%s: %v", who, err)
		}
	}
}

// portfolio gives the kind of job that each strategy of a race needs, and a fold does not.
var portfolio = map[string]subcheck.Kind{
	"monolithic": subcheck.Explore, "random paths": subcheck.RandomWalk, "reduce": subcheck.Traces, "lstar": subcheck.Compose,
}

// favouring returns a prover on which the other strategies of the portfolio reach a limit.
func favouring(winner string) *Prover {
	return &Prover{Workers: 3, Limit: 1000, run: func(ctx context.Context, j subcheck.Job) (subcheck.Outcome, error) {
		for name, kind := range portfolio {
			if kind == j.Kind && name != winner {
				return subcheck.Outcome{Exceeded: true}, nil
			}
		}
		return subcheck.Run(ctx, j)
	}}
}

// Each strategy of the portfolio gets to win, while the first goroutine keeps the same prover busy.
func TestEachStrategyCanWinTheRace(t *testing.T) {
	good, bad := rings(5)
	for want := range portfolio {
		systems := [][]proof.Component{bad, good}
		if want == "random paths" { // which prove nothing
			systems = systems[:1]
		}
		for _, system := range systems {
			p := favouring(want)
			stopped := false
			answer, winner, err := p.Race(t.Context(), system, 0, "endless", func(ctx context.Context) (Answer, error) {
				for ctx.Err() == nil {
					_, _ = p.Each(ctx, (*Prover).Fold, system)
				}
				stopped = true
				return Answer{}, ctx.Err()
			})
			checkAnswer(t, want, system, answer, err)
			if winner != want || !stopped {
				t.Errorf("%q has won, want %q; the loser has stopped: %v", winner, want, stopped)
			}
		}
	}
}

func TestHowARaceEnds(t *testing.T) {
	system, _ := rings(5)
	defect := errors.New("defect")
	ended, stop := context.WithCancel(t.Context())
	stop()
	for _, c := range []struct {
		name     string
		ctx      context.Context
		favoured string
		first    error // the result of the first goroutine
		winner   string
		want     error
	}{
		{"the first reaches a limit", t.Context(), "monolithic", lts.ErrLimit, "monolithic", nil},
		{"the others reach a limit", t.Context(), "", nil, "first", nil},
		{"all reach a limit", t.Context(), "", lts.ErrLimit, "", lts.ErrLimit},
		{"the first has an error", t.Context(), "", defect, "", defect},
		{"interrupt", ended, "monolithic", context.Canceled, "", context.Canceled},
	} {
		p := favouring(c.favoured)
		_, winner, err := p.Race(c.ctx, system, 0, "first", func(context.Context) (Answer, error) { return Answer{Proof: Whole(system)}, c.first })
		if !errors.Is(err, c.want) || err == nil && winner != c.winner {
			t.Errorf("%s: %q gives %v, want %q and %v", c.name, winner, err, c.winner, c.want)
		}
	}
}

// A repair offers the old tables to L*, which may be running in the other goroutine.
func TestRepairRacesWithLearning(t *testing.T) {
	system, bad := rings(5)
	answer, err := new(Prover).Each(t.Context(), (*Prover).Learn, system)
	if err != nil {
		t.Fatal(err)
	}
	old := proofOf(system, answer.Proof)
	for range 10 {
		p := new(Prover)
		var wg sync.WaitGroup
		wg.Go(func() {
			answer, err := p.Each(t.Context(), (*Prover).Learn, bad)
			checkAnswer(t, "lstar", bad, answer, err)
		})
		answer, err := p.Repair(t.Context(), old, bad, (*Prover).Fold)
		checkAnswer(t, "repair", bad, answer, err)
		wg.Wait()
	}
}

func TestStrategiesShareAProver(t *testing.T) {
	var rounds []assumptions.Round
	p := &Prover{Round: func(r assumptions.Round) { rounds = append(rounds, r) }}
	good, bad := rings(5)
	var wg sync.WaitGroup
	for i, s := range []strategy{
		each((*Prover).Weakest), each((*Prover).Learn), each((*Prover).Refine), each((*Prover).Symmetric), each((*Prover).Separate), (*Prover).Reduce,
	} {
		for _, system := range [][]proof.Component{good, bad} {
			wg.Go(func() {
				answer, err := s(p, t.Context(), system)
				checkAnswer(t, fmt.Sprint("strategy ", i), system, answer, err)
			})
		}
	}
	wg.Wait()
	for i, r := range rounds {
		if r.Number != i+1 || i > 0 && (r.Queries < rounds[i-1].Queries || r.Largest < rounds[i-1].Largest) {
			t.Fatalf("round %d is %+v, after %+v", i+1, r, rounds[max(0, i-1)])
		}
	}
	if len(rounds) < 12 {
		t.Errorf("there were only %d rounds", len(rounds))
	}
}

// The cycles are independent and all different, so the levels of the search are wide enough to
// share out.
func TestSubChecksWithSeveralWorkers(t *testing.T) {
	good, bad := rings(4)
	var cycles []proof.Component
	for _, length := range []int{19, 20, 21} {
		var labels []string
		for i := range length {
			labels = append(labels, fmt.Sprint("step", length, ".", i))
		}
		cycles = append(cycles, cycle(fmt.Sprint("cycle", length), labels...))
	}
	good, bad = append(good, cycles...), append(bad, cycles...)
	p := new(Prover)
	answer, err := p.Monolithic(t.Context(), bad, 4)
	checkAnswer(t, "monolithic", bad, answer, err)
	answer, err = p.Monolithic(t.Context(), good, 4)
	if err != nil || answer.Proof == nil {
		t.Fatalf("got %+v, %v", answer, err)
	}
	checked, err := proof.Check(t.Context(), proofOf(good, answer.Proof), good, vm.Options{Workers: 4})
	if _, searched := p.Figures(); err != nil || checked != searched || searched != 8*19*20*21 {
		t.Errorf("%d states were searched, and %d checked: %v", searched, checked, err)
	}
}
