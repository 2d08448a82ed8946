package cegar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"sort"
	"time"

	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/host/prove/flow"
	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// Lost returns a run of one program with a trace that another lacks, or nil if there is
// none. It compares an over-approximation of the first with an under-approximation of the second,
// and refines the one that is at fault. An open answer is a [vm.Limit].
func Lost(ctx context.Context, first, second *flow.Program, opts Options) (*flow.Witness, error) {
	c := &comparison{opts, Abstract(first, opts), Abstract(second, opts), newUnder(second, opts)}
	for round := 1; ; round++ {
		if err := opts.CheckRound(round); err != nil {
			return nil, err
		}
		word, err := c.extraTrace(ctx)
		if err != nil {
			return nil, err
		} else if word == nil {
			opts.report(fmt.Sprintf("%s must have each trace that %s may have", second.Name, first.Name), &c.kept.predicates, c.kept.size)
			return nil, c.checkExact(ctx)
		}
		if lost, err := c.examine(ctx, word); lost != nil || err != nil {
			return lost, err
		}
		if round == simulationRound {
			c.kept.enrich(ctx, c.replacement.guesser)
			if shown, err := simulates(opts.Solver, first, second); err != nil {
				return nil, err
			} else if shown {
				opts.report(fmt.Sprintf("%s can match each step of %s, and keep the same data", second.Name, first.Name), &predicates{}, graphSize{})
				return nil, c.checkExact(ctx)
			}
		}
		if round%simulationRound == 0 && bits.OnesCount(uint(round/simulationRound)) == 1 {
			if lost, err := c.pump(ctx, word, time.Duration(round)*opts.Solver.Unit/5); lost != nil || err != nil {
				return lost, err
			}
		}
	}
}

type comparison struct {
	Options
	old, replacement *Abstraction
	kept             *underApproximation // of the replacement
}

// examine returns a run of the old program with this trace, if the replacement has none. Otherwise
// it refines the approximation that was wrong about the trace.
func (c *comparison) examine(ctx context.Context, word []string) (*flow.Witness, error) {
	first, second, over, trace := c.old.Program.Name, c.replacement.Program.Name, c.old.predicates, report.Abridge(word, 12)
	run, err := c.old.Perform(ctx, word, false)
	if err != nil {
		return nil, err
	} else if run == nil {
		c.report(fmt.Sprintf("%s is over-approximated: it cannot do %s", first, trace), &over, c.old.size)
		return nil, nil
	}
	match, err := c.replacement.Perform(ctx, word, false)
	if err != nil {
		return nil, err
	} else if match != nil {
		c.report(fmt.Sprintf("%s is under-approximated: it can do %s", second, trace), &c.kept.predicates, c.kept.size)
		return nil, c.kept.include(match)
	}
	return c.confirmLost(ctx, run)
}

// longestPumped is the length to which a word that repeats itself is continued.
const longestPumped = 1100

// pump looks for a long trace that is lost, by repeating the period in which a word ends, as
// a b b becomes a b b b b. Refinement would take a round for each event.
func (c *comparison) pump(ctx context.Context, word []string, limit time.Duration) (*flow.Witness, error) {
	n, period := len(word), 1
	for 2*period <= n && !slices.Equal(word[n-period:], word[n-2*period:n-period]) {
		period++
	}
	if 2*period > n {
		return nil, nil
	}
	word = slices.Concat(word, slices.Repeat(word[n-period:], longestPumped/period))
	defer shortenTimeout(c.Solver, 1)()
	var failure error
	lacks := func(length int) bool {
		_, certain, err := c.replacement.attempt(word[:length])
		if !errors.Is(err, smt.ErrUnknown) {
			failure = cmp.Or(failure, err)
		}
		return certain
	}
	low, high, began := 0, n, time.Now()
	for ; !lacks(high); low, high = high, min(2*high, len(word)) {
		if high == len(word) || failure != nil || time.Since(began) > limit {
			return nil, failure
		}
	}
	word = word[:low+1+sort.Search(high-low-1, func(i int) bool { return lacks(low + 1 + i) })]
	run, _, err := c.old.attempt(word)
	if errors.Is(err, smt.ErrUnknown) {
		return nil, failure
	} else if run == nil || failure != nil {
		return nil, cmp.Or(err, failure)
	}
	return c.confirmLost(ctx, run)
}

func (c *comparison) confirmLost(ctx context.Context, run *flow.Witness) (*flow.Witness, error) {
	if err := c.replacement.checkFinished(ctx); err != nil {
		return nil, err
	}
	what := fmt.Sprintf("%s can do %s, and %s cannot", c.old.Program.Name, report.Abridge(run.Events(), 12), c.replacement.Program.Name)
	c.report(what, &c.kept.predicates, c.kept.size)
	if _, err := c.old.Confirm(ctx, run); err != nil {
		return nil, err
	}
	return run, nil
}

// simulationRound is the round after which a simulation between the two programs is also tried.
const simulationRound = 6

// checkExact returns a [vm.Limit] unless containment between the programs implies containment
// between the Go functions that they were translated from.
func (c *comparison) checkExact(ctx context.Context) error {
	if p := c.replacement.Program; p.Loose {
		return vm.Limit(p.Name + " has values that are not followed, so it is not certain what it can do")
	}
	return c.old.checkFinished(ctx)
}

// checkFinished returns a [vm.Limit] if the function may have traces that its program lacks,
// because the program ends at a panic after which the function has further events.
func (a *Abstraction) checkFinished(ctx context.Context) error {
	p, found := a.prover(nil), false
	for _, l := range a.Program.Locations {
		for _, e := range l.Edges {
			p.skipped[e] = e.To == nil && !e.Unfinished
			found = found || e.Unfinished
		}
	}
	if !found {
		return nil
	}
	steps, err := p.reach(ctx)
	if steps != nil {
		return vm.Limit(fmt.Sprintf("%s: %s may panic, and the events of its deferred calls, or of other calls in that statement, are then not followed", steps[len(steps)-1].Edge.Place, a.Program.Name))
	}
	return err
}

// extraTrace returns a shortest trace that only the over-approximation has, or nil.
func (c *comparison) extraTrace(ctx context.Context) ([]string, error) {
	a, u := c.old, c.kept
	succeeds := func(from *smt.Term, e *flow.Edge) ([]*smt.Term, error) {
		if e.To == nil { // a panic makes no trace
			return nil, nil
		}
		return a.post(from, e)
	}
	may, size, err := (&system{post: succeeds}).graph(ctx, a.Program, a.MaxStates)
	a.size = size
	if err != nil {
		return nil, err
	}
	must, err := u.graph(ctx)
	if err != nil {
		return nil, err
	}
	d, err := lts.Includes(ctx, may, must, lts.WeakTrace, a.MaxStates)
	if d == nil {
		return nil, err
	}
	return d.Trace, nil
}
