package strategy

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"time"

	"github.com/proviso-go/proviso/assumptions/proof"
	"github.com/proviso-go/proviso/vm"
)

const (
	// firstTurn is how long the plain search gets at first. With one core less it should
	// still finish what it would do alone in a second.
	firstTurn = 2500 * time.Millisecond
	growth    = 2
)

// An attempt is the result of one strategy. Its error is a [vm.Limit] if the strategy has given up.
type attempt struct {
	strategy string
	answer   Answer
	err      error
}

// Auto returns an answer, and the strategy that gave it. It first joins the neighbours that
// are no larger together than apart.
func (p *Prover) Auto(ctx context.Context, system []proof.Component, delay time.Duration) (Answer, string, error) {
	g := p.newGrouping(system)
	fewer, err := g.joinPairs(ctx, system)
	if err != nil {
		return Answer{}, "", err
	}
	answer, strategy, err := p.Race(ctx, fewer, delay, "weakest", func(ctx context.Context) (Answer, error) { return p.Each(ctx, (*Prover).Fold, fewer) })
	if err == nil {
		answer, err = g.restore(ctx, answer, fewer)
	}
	return answer, strategy, err
}

// Race runs a portfolio of strategies, and returns the first answer. One goroutine runs the given
// strategy. Another, which starts after a delay and has the remaining cores, takes ever longer
// turns at the plain search, random walks, compositional minimisation and learning.
func (p *Prover) Race(ctx context.Context, system []proof.Component, delay time.Duration, strategy string, run func(context.Context) (Answer, error)) (Answer, string, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	done := make(chan attempt)
	go func() {
		answer, err := run(ctx)
		done <- attempt{strategy, answer, err}
	}()
	go func() {
		select {
		case <-time.After(delay):
			done <- p.takeTurns(ctx, system)
		case <-ctx.Done():
			done <- attempt{err: ctx.Err()}
		}
	}()
	first := <-done
	if !isLimit(first.err) {
		stop()
	}
	second := <-done
	if isLimit(first.err) {
		first = second
	}
	return first.answer, first.strategy, first.err
}

func isLimit(err error) bool { return errors.As(err, new(vm.Limit)) }

// takeTurns ends when all its strategies have reached a limit other than their time.
func (p *Prover) takeTurns(ctx context.Context, system []proof.Component) attempt {
	workers := max(1, cmp.Or(p.Workers, runtime.GOMAXPROCS(0))-1)
	type turn struct {
		strategy string
		time     time.Duration
		try      func(context.Context) (Answer, error)
	}
	queue := []turn{
		{"monolithic", firstTurn, func(ctx context.Context) (Answer, error) { return p.Monolithic(ctx, system, workers) }},
		{"random paths", firstTurn, func(ctx context.Context) (Answer, error) { return p.randomWalk(ctx, system) }},
		{"reduce", firstTurn / 2, func(ctx context.Context) (Answer, error) { return p.Reduce(ctx, system) }},
		{"lstar", firstTurn / 2, func(ctx context.Context) (Answer, error) { return p.Each(ctx, (*Prover).Learn, system) }},
	}
	for ; len(queue) > 0; queue = queue[1:] {
		t := queue[0]
		timed, stop := context.WithTimeout(ctx, t.time)
		answer, err := t.try(timed)
		late := timed.Err() != nil
		stop()
		switch {
		case err != nil && ctx.Err() != nil: // the turn's own deadline may have come first
			return attempt{err: ctx.Err()}
		case err == nil || !late && !isLimit(err):
			return attempt{t.strategy, answer, err}
		case late:
			queue = append(queue, turn{t.strategy, t.time * growth, t.try})
		}
	}
	return attempt{err: p.exceeded()}
}
