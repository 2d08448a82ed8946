package prove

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
	// firstSlice is how long the plain search gets at first. With one core less it should
	// still finish what it would do alone in a second.
	firstSlice = 2500 * time.Millisecond
	growth     = 2
)

// An attempt is one try at a system. It gives a [vm.Limit] if it backs out.
type attempt struct {
	strategy string
	answer   Answer
	err      error
}

// Auto returns an answer, and the strategy that gave it. It first joins the neighbours that
// are no larger together than apart.
func (p *Prover) Auto(ctx context.Context, system []proof.Component, delay time.Duration) (Answer, string, error) {
	g := p.newGrouping(system)
	fewer, err := g.absorb(ctx, system)
	if err != nil {
		return Answer{}, "", err
	}
	answer, strategy, err := p.Race(ctx, fewer, delay, "weakest", func(ctx context.Context) (Answer, error) { return p.Each(ctx, (*Prover).Fold, fewer) })
	if err == nil {
		answer, err = g.restore(ctx, answer, fewer)
	}
	return answer, strategy, err
}

// Race runs two lanes, and returns the first answer. One lane has a strategy. The other, which
// starts after a delay, has the remaining cores, and takes ever longer turns at the plain
// search, random paths, reduction and learning.
func (p *Prover) Race(ctx context.Context, system []proof.Component, delay time.Duration, strategy string, lane func(context.Context) (Answer, error)) (Answer, string, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	done := make(chan attempt)
	go func() {
		answer, err := lane(ctx)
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
	if !backsOut(first.err) {
		stop()
	}
	if second := <-done; backsOut(first.err) {
		first = second
	}
	return first.answer, first.strategy, first.err
}

func backsOut(err error) bool { return errors.As(err, new(vm.Limit)) }

// takeTurns ends when all its strategies have backed out for good.
func (p *Prover) takeTurns(ctx context.Context, system []proof.Component) attempt {
	workers := max(1, cmp.Or(p.Workers, runtime.GOMAXPROCS(0))-1)
	type turn struct {
		strategy string
		time     time.Duration
		try      func(context.Context) (Answer, error)
	}
	queue := []turn{
		{"monolithic", firstSlice, func(ctx context.Context) (Answer, error) { return p.Monolithic(ctx, system, workers) }},
		{"random paths", firstSlice, func(ctx context.Context) (Answer, error) { return p.wander(ctx, system) }},
		{"reduce", firstSlice / 2, func(ctx context.Context) (Answer, error) { return p.Reduce(ctx, system) }},
		{"lstar", firstSlice / 2, func(ctx context.Context) (Answer, error) { return p.Each(ctx, (*Prover).Learn, system) }},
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
		case err == nil || !late && !backsOut(err):
			return attempt{t.strategy, answer, err}
		case late:
			queue = append(queue, turn{t.strategy, t.time * growth, t.try})
		}
	}
	return attempt{err: p.exceeded()}
}
