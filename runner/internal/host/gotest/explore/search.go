package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/protocol"
)

// slice is how long a process works on one request. The reduced search has the first to itself.
const slice = 40 * time.Millisecond

// Options bound a search.
type Options struct {
	Budget       time.Duration // 0 is no limit
	MaxSchedules int           // 0 is no limit
	Workers      int           // at least 1
	Seed         int64
	Progress     func(schedules int)
}

// A Result is what a search has found. The test holds if it is Exhausted, and has no Doubts and no Limit.
type Result struct {
	// Schedules counts the executions. If the search is exhausted, it counts only those that the proof took.
	Schedules      int
	Counterexample *Counterexample
	Exhausted      bool
	Skipped        bool // in every execution
	Parallel       bool // the test would run beside others
	Restarts       bool // executions have needed processes of their own
	Doubts         []protocol.Doubt
	Samples        []string // as in a reply
	// Ranged is where init or TestMain ranges over a map, whose orders multiply the schedules.
	Ranged protocol.Place
	// Limit says what has ended the search, unless that was the test's own doing.
	Limit  string
	Output string // of a process that has ended badly
}

// A search is the state that the workers share.
type search struct {
	*Test
	Options
	sampling bool // the reduced search cannot finish, so the leader takes random schedules too

	mu sync.Mutex
	Result
	reduced     int  // schedules of the reduced search
	reserved    int  // schedules that have run, or have been asked for
	sampled     bool // the reduced search has passed over random values
	sampleUntil time.Time
	ran         bool // an execution was not skipped
	seeds       *rand.Rand
	finding     *protocol.Finding // not yet confirmed
}

// errOver ends a round that has its answer.
var errOver = errors.New("the search is over")

// Search explores the test's schedules, until they are exhausted, one fails or a limit is reached.
func (t *Test) Search(ctx context.Context, opts Options) Result {
	budget, cancel := opts.budgeted(ctx)
	defer cancel()
	r := t.search(ctx, budget, opts)
	if _, t.once = t.notes.LoadAndDelete(protocol.Inspects); t.once && r.Exhausted {
		return t.search(ctx, budget, opts)
	}
	return r
}

func (t *Test) search(ctx, budget context.Context, opts Options) Result {
	s := &search{Test: t, Options: opts, seeds: rand.New(rand.NewPCG(uint64(opts.Seed), 0))}
	for s.round(budget); s.finding != nil; s.round(budget) {
		if c := s.confirm(ctx, s.finding); c != nil {
			return Result{Schedules: s.Schedules, Counterexample: c}
		}
		// The processes may have met in a file or at a port, so from now on there is only one.
		s.finding, s.Workers, s.sampling = nil, 1, true
	}
	s.Skipped = s.Skipped && !s.ran
	if s.Exhausted && (!s.sampled || s.Doubts == nil) {
		s.Schedules = s.reduced
	}
	return s.Result
}

func (o Options) budgeted(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, cmp.Or(o.Budget, math.MaxInt64), fmt.Errorf("the budget of %v was used up", o.Budget))
}

// round runs the workers until there is a finding, or the search is over. One worker leads, with the
// reduced search. If it is alone, it also takes random schedules in turn.
func (s *search) round(budget context.Context) {
	ctx, stop := context.WithCancelCause(budget)
	defer stop(nil)
	var helpers sync.WaitGroup
	startHelpers := sync.OnceFunc(func() {
		for range s.Workers - 1 {
			helpers.Go(func() { s.work(ctx, stop, func() protocol.Strategy { return protocol.Random }) })
		}
	})
	began, requests := time.Now(), 0
	s.work(ctx, stop, func() protocol.Strategy {
		requests++
		isLarge := requests > 1 && time.Since(began) >= slice
		if isLarge {
			startHelpers()
		}
		if s.samples() || isLarge && s.Workers == 1 && requests%2 == 0 {
			return protocol.Random
		}
		return protocol.Reduced
	})
	helpers.Wait()
	if cause := context.Cause(ctx); cause != errOver && !s.Exhausted && s.Limit == "" {
		s.Limit = cmp.Or(cause, fmt.Errorf("the limit of %s was reached", report.Count(s.MaxSchedules, "schedule"))).Error()
	}
}

func (s *search) samples() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sampling
}

// work keeps one process busy, and replaces it when it is spent.
func (s *search) work(ctx context.Context, stop context.CancelCauseFunc, next func() protocol.Strategy) {
	var p *process
	var frontier []byte
	for ctx.Err() == nil {
		req := s.request(next())
		if req.Runs == 0 {
			break
		}
		var reply *protocol.Reply
		var err error
		if p == nil {
			req.Frontier = frontier
			p, err = s.start()
		}
		if err == nil {
			reply, err = p.ask(ctx, req)
		}
		if s.record(req, reply, err) {
			stop(errOver)
		}
		if err != nil {
			return
		}
		if reply.Spent {
			if reply.Frontier != nil {
				frontier = reply.Frontier
			}
			s.retire(p, reply.Finding == nil && !reply.Hopeless && !reply.Late)
			p = nil
		}
	}
	if p != nil {
		s.retire(p, true)
	}
}

// request returns one for a slice of work. It has no runs if the limit on schedules leaves none.
func (s *search) request(strategy protocol.Strategy) protocol.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	const plenty = 1 << 20
	left := cmp.Or(s.MaxSchedules, math.MaxInt) - s.reserved
	runs := min(left, max(left/s.Workers, 1), plenty)
	s.reserved += runs
	return protocol.Request{Strategy: strategy, Seed: s.seeds.Int64(), Vary: s.sampled, Runs: runs, Time: int64(slice)}
}

// record takes in the outcome of a request, and reports whether that ends the round.
func (s *search) record(req protocol.Request, reply *protocol.Reply, err error) (over bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		if !errors.Is(err, errOver) && s.Limit == "" {
			s.Limit, s.Output = err.Error(), Output(err)
		}
		return true
	}
	s.reserved -= req.Runs - reply.Schedules
	s.Schedules += reply.Schedules
	if s.Progress != nil {
		s.Progress(s.Schedules)
	}
	if req.Strategy == protocol.Reduced {
		s.reduced += reply.Schedules
		s.Exhausted = reply.Exhausted && reply.Finding == nil
		s.sampled = s.sampled || reply.Sampled
		s.sampling = reply.Abandoned || s.Exhausted && s.sampled
		s.sampleUntil = time.Now().Add(cmp.Or(s.Budget, 10*time.Second) / 10)
		s.Restarts = s.Restarts || reply.Spent && reply.Schedules == 1 && reply.Frontier != nil
	}
	s.Ranged = cmp.Or(s.Ranged, reply.Ranged)
	s.Parallel = s.Parallel || reply.Parallel
	s.Skipped = s.Skipped || reply.Skipped
	s.ran = s.ran || reply.Schedules > 0 && !reply.Skipped
	for _, d := range reply.Doubts {
		s.doubt(d)
	}
	s.Samples = append(s.Samples, slices.DeleteFunc(reply.Samples, func(what string) bool { return slices.Contains(s.Samples, what) })...)
	s.finding = cmp.Or(s.finding, reply.Finding)
	// With all orders tried, a few samples of the other values will do: there can be no proof for those.
	const enough = 200
	isDone := s.Exhausted && (!s.sampled || s.Schedules >= s.reduced+enough || time.Now().After(s.sampleUntil))
	return s.finding != nil || isDone || reply.Hopeless
}

func (s *search) doubt(d protocol.Doubt) {
	if !slices.Contains(s.Doubts, d) {
		s.Doubts = append(s.Doubts, d)
	}
}

// retire ends a process. If its executions have passed, so must the rest of TestMain.
func (s *search) retire(p *process, passed bool) {
	p.end()
	var reason string
	switch {
	case !passed:
		return
	case p.failed():
		reason = fmt.Sprintf("is followed by a failure of its binary, with %v", p.cmd.ProcessState)
	case context.Cause(p.killed) == errLingers:
		reason = fmt.Sprintf("is followed by more than %v of work in TestMain, which was stopped", teardown)
	default:
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.doubt(protocol.Doubt{Reason: reason})
	s.Output = p.output.String()
}

// confirm returns a finding in its shortest form, if a fresh process makes it too when it runs alone.
func (s *search) confirm(ctx context.Context, f *protocol.Finding) *Counterexample {
	c, err := s.narrate(ctx, f.Schedule)
	if err == nil && c != nil && c.Kind == f.Kind {
		return s.shorten(ctx, c)
	}
	why := "did not when that schedule was replayed"
	if err != nil {
		why = "the replay failed: " + err.Error()
	}
	s.Exhausted = false
	s.doubt(protocol.Doubt{Reason: fmt.Sprintf("once ended in %s, but %s", f.Kind, why), Place: f.Place})
	return nil
}

// narrate replays a schedule within a budget of its own.
func (s *search) narrate(ctx context.Context, schedule []protocol.Deviation) (*Counterexample, error) {
	ctx, cancel := s.budgeted(ctx)
	defer cancel()
	return s.Replay(ctx, schedule)
}
