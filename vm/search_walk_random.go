package vm

import (
	"cmp"
	"errors"
	"math/bits"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
)

// This file looks for violations by random walks, which store no states.
//
// A walk depends only on the seed and its own number. Walks are taken in rounds, and each round is
// finished before its result is looked at, so the workers have no bearing on what is found.

// Walks sums up the random walks of a search.
type Walks struct {
	Count, Steps int
	// Found has the number of steps that each violation had on its walk, before it was shortened.
	Found []int
	// Unseen names those of [Network.Sometimes] that were true on no walk.
	Unseen []string
}

// errOnlyWalks is why random walks never end in "holds".
const errOnlyWalks = Limit("random walks have found no violation, and cannot show that there is none")

const (
	// Without a depth limit, a walk may take shortestWalk steps, or that doubled up to so many times.
	shortestWalk  = 64
	mostDoublings = 10

	// A round grows until it has both so many steps and so many walks, to keep many workers busy.
	roundSteps = 1 << 22
	roundWalks = 64
)

// A walker takes walks on an instance of its own.
type walker struct {
	*Run
	search *search
	source rand.PCG
	random *rand.Rand
	bias   uint64 // from which each action gets its weight; 0 if all weigh the same
	draws  int    // of the step that is being taken
	// notable and overfull are as in an [examiner].
	notable  []bool
	overfull bool
	fired    []bool     // by action
	moves    []walkStep // of the walk so far, unless that is nil

	// These are for the round.
	walks, steps, deepest int
	ends                  map[site]walkEnd
	failure               walkEnd
}

// A walkEnd is where a walk has met a violation, or an error.
type walkEnd struct {
	walk, steps int
	fault       *Violation
	err         error
}

func (a walkEnd) compare(b walkEnd) int {
	return cmp.Or(a.steps-b.steps, a.walk-b.walk, cmp.Compare(a.fault.Kind, b.fault.Kind), cmp.Compare(a.fault.Site, b.fault.Site))
}

// walkAtRandom takes rounds of walks, until one has a violation or a limit is reached.
func (s *search) walkAtRandom() error {
	if s.listeners.followsEdges() || s.opts.Temporal != nil {
		return errors.New("random walks cannot check a temporal formula, nor be observed step by step")
	}
	walkers, err := s.newWalkers()
	if err != nil {
		return err
	}
	defer s.stopOnCancel()()
	total := &Walks{}
	s.result.Walks = total
	var found []shortened
	for size := 1; err == nil && size > 0 && (found == nil || s.opts.AllErrors); size = s.nextRound() {
		var ends []walkEnd
		ends, err = s.takeRound(walkers, size)
		for _, end := range ends {
			isNew := !slices.ContainsFunc(found, func(f shortened) bool { return f.fault.same(end.fault) })
			if isNew && (found == nil || s.opts.AllErrors) {
				found = append(found, walkers[0].shorten(end))
			}
		}
	}
	err = cmp.Or(err, Stopped(s.ctx))
	if s.watchdog.gaveUp.Load() {
		return errStopped
	}
	if errors.As(err, new(Unfinished)) {
		s.unfinished = err
	}
	if err != nil && !errors.As(err, new(Limit)) {
		return err
	}
	s.sumUp(walkers)
	switch {
	case found == nil && err == nil:
		s.result.Incomplete = errOnlyWalks.Error()
	case found == nil:
		s.result.Incomplete = err.Error() + "; " + errOnlyWalks.Error()
	case s.opts.AllErrors:
		s.result.Incomplete = "random walks may have missed other violations"
	}
	slices.SortStableFunc(found, func(a, b shortened) int { return len(a.moves) - len(b.moves) })
	for _, f := range found {
		v, err := s.confirmWalk(f)
		if err != nil {
			return err
		}
		s.result.Violations, total.Found = append(s.result.Violations, v), append(total.Found, f.steps)
	}
	return nil
}

// newWalkers returns one for each worker, or only one if instances share their data.
func (s *search) newWalkers() (walkers []*walker, err error) {
	for in := s.first; ; {
		w := &walker{Run: s.factory.run(in, s.opts.Deadlock), search: s, fired: make([]bool, len(s.wiring.actions))}
		w.random, w.moved = rand.New(&w.source), make(bitset, len(in.parts)/64+1)
		w.notable = make([]bool, len(w.values))
		walkers = append(walkers, w)
		if len(walkers) >= cmp.Or(s.opts.Workers, runtime.GOMAXPROCS(0)) {
			return walkers, nil
		}
		if in, err = s.build(); err != nil || in.sharesData(s.first.parts) {
			return walkers, err
		}
	}
}

// nextRound returns how many walks to take next: as many as so far, if the limits allow that.
func (s *search) nextRound() int {
	total := s.result.Walks
	if s.ctx.Err() != nil {
		return 0
	}
	visited := total.Count + total.Steps
	average := visited / total.Count
	room := max(roundSteps, roundWalks*average)
	if s.opts.MaxStates > 0 {
		room = min(room, s.opts.MaxStates-visited)
	}
	if room <= 0 {
		return 0
	}
	return min(total.Count, max(room/average, 1))
}

// takeRound takes so many walks. It returns the shortest one to each site of a violation, the shortest first.
func (s *search) takeRound(walkers []*walker, size int) (ends []walkEnd, err error) {
	const batch = 8
	total := s.result.Walks
	first := total.Count
	for _, w := range walkers {
		w.ends, w.failure = map[site]walkEnd{}, walkEnd{}
	}
	var tally sync.Mutex
	each := min(batch, max(size/len(walkers)/batch, 1))
	err = inParallel((size+each-1)/each, len(walkers), func(i, worker int) {
		w := walkers[worker]
		for n := i * each; n < min((i+1)*each, size) && w.failure.err == nil && !s.space.stop.Load(); n++ {
			w.note(w.walk(first + n))
		}
		tally.Lock()
		defer tally.Unlock()
		total.Count, total.Steps, s.result.Depth = total.Count+w.walks, total.Steps+w.steps, max(s.result.Depth, w.deepest)
		w.walks, w.steps = 0, 0
		s.result.States = total.Count + total.Steps
		s.publish(0, 0)
	})
	failure := walkEnd{walk: first + size}
	for _, w := range walkers {
		if w.failure.err != nil && w.failure.walk < failure.walk {
			failure = w.failure
		}
		for _, end := range w.ends {
			ends = append(ends, end)
		}
	}
	slices.SortFunc(ends, walkEnd.compare)
	if failure.err != nil && !errors.As(failure.err, new(Limit)) {
		return nil, after(failure.err, walkers[0].labels(failure))
	}
	return ends, cmp.Or(err, failure.err)
}

// note keeps what the round needs of a walk.
func (w *walker) note(end walkEnd, faults []*Violation) {
	w.walks, w.steps, w.deepest = w.walks+1, w.steps+end.steps, max(w.deepest, end.steps)
	if end.err != nil {
		w.failure = end
	}
	for _, end.fault = range faults {
		at := site{end.fault.Kind, end.fault.Site}
		if best, ok := w.ends[at]; !omitted.same(end.fault) && (!ok || end.compare(best) < 0) {
			w.ends[at] = end
		}
	}
}

// walk takes the walk with this number, and returns the violations in which it ends.
//
// Each length gets the same share of the steps, since a bug may lie deep, or behind an early choice
// that cannot be undone. Half of the walks favour some actions and all but shun others, as in swarm
// testing, which reaches states that an even choice all but never would, such as a full queue.
func (w *walker) walk(number int) (end walkEnd, faults []*Violation) {
	opts := &w.search.opts
	w.source.Seed(opts.Seed, mix(uint64(number)))
	w.bias = w.random.Uint64() * w.random.Uint64N(2)
	most := cmp.Or(opts.MaxDepth, shortestWalk<<min(bits.TrailingZeros(uint(number+1)), mostDoublings))
	most = min(most, cmp.Or(opts.MaxStates, most))
	w.restart(w.choose)
	end = walkEnd{walk: number, steps: -1}
	for o := range w.path(w.pick) {
		end.steps++
		if w.moves != nil {
			w.moves = append(w.moves, w.moveOf(o))
		}
		if o.action != nil && o.action != &w.start {
			w.fired[o.action.index] = true
		}
		faults, end.err = w.step(o)
		if faults == nil && end.err == nil {
			w.noteScope()
		}
		// A walk that is being recorded has been taken before, and must go as far again.
		if faults != nil || end.err != nil || end.steps == most || w.moves == nil && w.search.space.stop.Load() {
			break
		}
	}
	return end, faults
}

// noteScope notes the constraints that the current state breaks, and what must sometimes hold and does.
func (w *walker) noteScope() {
	for i, holds := range w.values {
		if isConstraint := i < len(w.in.net.Constraints); holds != isConstraint {
			w.notable[i] = true
		}
	}
	w.overfull = w.overfull || w.mail != nil && w.mail.Capacity > 0 && len(w.flight.letters) > w.mail.Capacity
}

// restart puts the instance back before its start.
func (w *walker) restart(choose func(Choice) int) {
	w.in.reset()
	clear(w.states)
	w.in.step.choose = func(c Choice) int {
		w.draws++
		if w.draws > maxDraws {
			panic(errTooManyDraws)
		}
		return choose(c)
	}
}

// step takes a step without a record, and returns its violations or those of the state that it reaches.
func (w *walker) step(o option) ([]*Violation, error) {
	w.draws = 0
	faults, err := w.take(o, nil)
	if err != nil || faults != nil {
		return faults, err
	}
	return w.inspect()
}

func (w *walker) choose(c Choice) int {
	value := w.random.IntN(c.Count)
	if w.moves != nil {
		last := &w.moves[len(w.moves)-1]
		last.choices = append(last.choices, value)
	}
	return value
}

// pick chooses among the options by their weights.
func (w *walker) pick() int {
	if w.bias == 0 {
		return w.random.IntN(len(w.options))
	}
	sum := 0
	for _, o := range w.options {
		sum += w.weight(o)
	}
	i := 0
	for left := w.random.IntN(sum); left >= w.weight(w.options[i]); i++ {
		left -= w.weight(w.options[i])
	}
	return i
}

// weight is 1, 16 or 256.
func (w *walker) weight(o option) int {
	if o.action == nil {
		return 1
	}
	return 1 << (4 * (mix(w.bias+uint64(o.action.index)) % 3))
}

// mix spreads the bits of a number, so that neighbours have nothing in common.
func mix(n uint64) uint64 {
	const golden = 0x9e3779b97f4a7c15
	high, low := bits.Mul64(n^golden, golden)
	high, low = bits.Mul64(high^low, golden)
	return high ^ low
}

// sumUp adds to the result what the walkers have run and seen.
func (s *search) sumUp(walkers []*walker) {
	net := s.first.net
	some := func(test func(*walker) bool) bool { return slices.ContainsFunc(walkers, test) }
	var instances []*instance
	for _, w := range walkers {
		instances = append(instances, w.in)
	}
	s.result.Coverage = s.mergeCoverage(instances, func(a int) bool { return some(func(w *walker) bool { return w.fired[a] }) })
	// Each instance lists posts as it meets them, which depends on the walks that it has had.
	name := func(item Item) string {
		if item.Kind != PostItem && item.Kind != UntakenItem {
			return ""
		}
		return item.Kind + " " + item.Component + " " + item.Name
	}
	slices.SortStableFunc(s.result.Coverage, func(a, b Item) int { return cmp.Compare(name(a), name(b)) })
	for i, p := range slices.Concat(net.Constraints, net.Sometimes) {
		switch notable := some(func(w *walker) bool { return w.notable[i] }); {
		case i < len(net.Constraints) && notable:
			s.result.Bounds = append(s.result.Bounds, p.constraintName())
		case i >= len(net.Constraints) && !notable:
			s.result.Walks.Unseen = append(s.result.Walks.Unseen, p.Name)
		}
	}
	if some(func(w *walker) bool { return w.overfull }) {
		s.result.Bounds = append(s.result.Bounds, net.Mail.capacityName())
	}
}
