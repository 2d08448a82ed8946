package vm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/proviso-go/proviso/vm/heap"
	"github.com/proviso-go/proviso/vm/internal/limit"
	"github.com/proviso-go/proviso/vm/internal/store"
)

// maxPerSite is how many messages are kept for one site.
const maxPerSite = 20

// Search explores the states of a model, and reports the violations in them.
//
// A limit, or the end of ctx, gives a result that is Incomplete. So does a step that does not
// finish, but the search then starts again without that step, to look for violations. Observers of
// transitions are not told of that second search. An error means that the model cannot be checked.
func Search(ctx context.Context, model Model, opts Options) (*Result, error) {
	listeners, err := newListenerSet(opts.Listeners)
	if err != nil {
		return nil, err
	}
	result, err := attempt(ctx, model, opts)
	if u := (Unfinished{}); result != nil && errors.As(err, &u) {
		if !opts.NoRetry && (result.Violations == nil || opts.AllErrors) {
			result = u.searchAgain(ctx, model, opts, result)
		}
	} else if err != nil {
		return nil, err
	}
	if opts.Temporal != nil && result.Violations == nil && result.Incomplete == "" {
		if err := checkVacuity(ctx, model, opts, result); err != nil {
			return nil, err
		}
	}
	listeners.searchFinished(result)
	return result, nil
}

// attempt makes one search. If a call that does not finish ends it, it returns both that
// error and what has been found until then.
func attempt(ctx context.Context, model Model, opts Options) (*Result, error) {
	listeners, err := newListenerSet(opts.Listeners)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s := &search{
		opts:    opts,
		ctx:     ctx,
		factory: *newFactory(model, listeners, opts),
	}
	m := newProgressMeter(opts)
	err = s.watchdog.run(ctx, s.run, func() { s.poll(&m, stop) })
	if u := (Unfinished{}); s.watchdog.gaveUp.Load() && errors.As(err, &u) {
		s.space.stop.Store(true)
		return s.partialResult(ctx, u), u
	}
	if err != nil {
		return nil, err
	}
	return &s.result, s.unfinished
}

// A search is what both strategies share: the visited states and the findings.
type search struct {
	factory
	opts    Options
	ctx     context.Context
	space   space
	workers []*expander
	cycles  *cycleSearch // nil unless a formula needs it
	options stateLabels  // for the observers of choices

	width int // of a key, in words

	result     Result
	rested     int
	uncounted  int // of the result's states so far, those that a constraint cuts off
	sites      siteMessages
	unfinished error // of the step that has ended the search, if one has

	mu        sync.Mutex // guards what the watchdog's goroutine reads
	published status
	findings  []finding
	pathTo    func(state int) []int // for one that is being expanded
}

type site struct{ kind, name string }

// siteMessages holds the messages of the findings, so that a search keeps each only once.
type siteMessages map[site][]string

// add reports whether a violation is new, and its site has room for it.
func (m siteMessages) add(v *Violation) bool {
	at := site{v.Kind, v.Site}
	if len(m[at]) == maxPerSite || slices.Contains(m[at], v.Message) {
		return false
	}
	m[at] = append(m[at], v.Message)
	return true
}

// A finding is a counterexample that is yet to be confirmed: a fault, and the path to its
// state, which has a [successors.link] for each step from the origin.
type finding struct {
	fault
	path  []int
	lasso *lasso // goes on from that state, if a formula's violation is endless
}

func (f finding) length() int {
	if f.lasso != nil {
		return len(f.path) + len(f.lasso.path)
	}
	if f.inState {
		return len(f.path)
	}
	return len(f.path) + 1
}

// A failure is an error in the expansion of the state at the end of a path.
type failure struct {
	error
	path []int
}

func (f failure) Unwrap() error { return f.error }

func (s *search) run() error {
	err := s.prepare()
	if s.wiring != nil && errors.As(err, new(Limit)) { // of the formula's automaton
		s.result.Incomplete = err.Error()
		return nil
	}
	if err != nil {
		return err
	}
	defer s.reset()
	sp := &s.space
	s.listeners.searchStarted(s.wiring.alphabet)
	if s.opts.Random {
		return s.walkAtRandom()
	}

	// Most data keeps its shape, and is then searched many times faster. If it
	// does not, the search starts again, which observers of its edges would notice.
	if s.listeners.followsEdges() {
		sp.shape = shapeless
	}
	for err = s.explore(); errors.Is(err, errReshaped); err = s.explore() {
		sp.shape++
	}
	if s.forgoSymmetry(err) {
		err = s.explore()
	}
	if s.watchdog.gaveUp.Load() {
		return errStopped
	}
	if f := (failure{}); errors.As(err, &f) {
		err = s.locate(f)
	}
	if errors.As(err, new(Unfinished)) {
		s.unfinished = err
	}
	if errors.As(err, new(Limit)) {
		s.result.Incomplete = err.Error()
	} else if err != nil {
		return err
	}
	return s.conclude()
}

// prepare builds the first instance.
func (s *search) prepare() (err error) {
	if _, err := s.build(); err != nil {
		return err
	}
	sp := &s.space
	if err := s.prepareSymmetry(); err != nil {
		return err
	}
	if s.opts.Reduce {
		s.result.Unreduced = s.unreducible()
		sp.reduce = s.result.Unreduced == ""
	}
	sp.wiring, sp.listeners, sp.deadlock = s.wiring, s.listeners, s.opts.Deadlock
	sp.oneEnd = s.first.net.OneEnd
	if s.opts.Temporal != nil && sp.claim == nil {
		sp.claim, err = newClaim(s.ctx, s.opts.Temporal, s.first, s.wiring)
	}
	return err
}

// begin forgets all that has been found.
func (s *search) begin() {
	sp := &s.space
	s.reset()
	s.mu.Lock()
	sp.layout, sp.sections = nil, make([]store.Interner, heap.MaxSections)
	sp.locals = make([]store.Interner, len(s.first.parts))
	sp.inboxes, sp.letters = make([]store.Interner, len(s.wiring.boxes())), &store.Interner{}
	s.findings = nil
	s.mu.Unlock()
	sp.firstFault.Store(nil)
	s.width = 1
	s.workers = []*expander{newExpander(sp, s.first)}
	s.sites = siteMessages{}
	s.result, s.rested, s.uncounted = Result{Unreduced: s.result.Unreduced}, 0, 0
}

// stopOnCancel lets the end of the context stop the workers, until its result is called. They can
// then go on, because what was found is confirmed even after an interrupt.
func (s *search) stopOnCancel() (ignore func()) {
	stop, stopped := &s.space.stop, make(chan struct{})
	stop.Store(s.ctx.Err() != nil)
	cancel := context.AfterFunc(s.ctx, func() {
		stop.Store(true)
		close(stopped)
	})
	return func() {
		if !cancel() {
			<-stopped
		}
		stop.Store(false)
	}
}

// explore runs the strategy, and then lets go of the visited states.
func (s *search) explore() (err error) {
	sp := &s.space
	s.begin()
	defer s.stopOnCancel()()
	sp.visited = store.NewSet(s.width, s.numbered())
	needsCycles := sp.claim != nil && !sp.claim.Safety()
	s.result.Cyclic = needsCycles
	if s.opts.DepthFirst && !needsCycles {
		d := &depthFirst{search: s}
		s.pathTo = func(int) []int { return d.path() }
		err = d.run()
	} else {
		b := &breadthFirst{search: s}
		s.pathTo = b.parents.Path
		if needsCycles {
			s.cycles = newCycleSearch(b)
		}
		if err = b.run(); needsCycles {
			err, s.cycles = s.cycles.finish(err), nil
		}
	}
	s.mu.Lock()
	s.pathTo = nil // it holds on to the queue
	s.mu.Unlock()
	if errors.Is(err, errStopped) {
		err = Stopped(s.ctx)
	}
	if sp.oneEnd && s.rested > 0 {
		s.result.States -= s.rested - 1
	}
	s.result.States, s.uncounted = s.result.States-s.uncounted, 0
	s.result.Asymmetric = sp.asymmetric
	if sp.disorder != "" {
		s.result.Asymmetric = "Symmetric saves less than it might: " + sp.disorder
	}
	s.noteScope(err == nil && s.result.Incomplete == "" && (s.findings == nil || s.opts.AllErrors))
	s.publish(0, 0)
	s.result.Coverage = s.coverage()
	_, limited := err.(Limit)
	limited = limited || err == nil && s.result.Incomplete != ""
	if limited && !s.opts.NoProfile && !s.first.net.Trusted && !s.watchdog.gaveUp.Load() {
		s.result.Profile = s.profile()
	}
	sp.visited.Release()
	s.mu.Lock()
	sp.visited = nil
	sp.tree = nil
	s.width = sp.layout.Width()
	s.mu.Unlock()
	s.overflowed()
	return err
}

// conclude replays the findings, or else checks the search against random walks.
func (s *search) conclude() error {
	findings := slices.SortedStableFunc(slices.Values(s.findings), func(a, b finding) int { return cmp.Compare(a.length(), b.length()) })
	if !s.opts.AllErrors && len(findings) > 0 {
		findings, s.result.Incomplete, s.result.Profile = findings[:1], "", nil
	} else if s.result.Incomplete == "" && !s.first.net.Trusted {
		if err := s.checkByWalks(); err != nil {
			return err
		}
	}
	for _, f := range findings {
		v, err := s.confirm(f)
		if err != nil {
			return err
		}
		s.result.Violations = append(s.result.Violations, v)
	}
	return nil
}

// locate adds to an error the steps that led to it, if they can be taken again.
func (s *search) locate(f failure) error {
	states, err := s.retrace(f.path)
	if err != nil || len(states) < 3 {
		return f.error
	}
	var labels []string
	for _, stop := range states[2:] {
		labels = append(labels, cmp.Or(stop.label, "tau"))
	}
	return after(f.error, labels)
}

func after(err error, labels []string) error {
	const shown = 20
	if len(labels) == 0 {
		return err
	}
	if len(labels) > shown {
		labels = append([]string{fmt.Sprintf("%d steps", len(labels)-shown)}, labels[len(labels)-shown:]...)
	}
	return fmt.Errorf("%w (after %s)", err, strings.Join(labels, ", "))
}

// note keeps a fault of a state, unless one like it has been kept.
func (s *search) note(f fault, path func() []int) {
	if f.Violation == omitted {
		s.result.Incomplete = f.Message
		return
	}
	if !s.sites.add(f.Violation) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.findings = append(s.findings, finding{fault: f, path: path()})
}

// count counts new states, up to the limit.
func (s *search) count(states, depth int) (err error) {
	if room := max(0, s.opts.MaxStates-s.result.States+s.uncounted); states > room && s.opts.MaxStates > 0 {
		states, err = room, limit.States(s.opts.MaxStates)
	}
	if states > 0 {
		s.result.States += states
		s.result.Depth = max(s.result.Depth, depth)
	}
	return err
}

func (s *search) tally(out *successors) {
	s.result.Transitions += out.transitions
	s.rested += out.rested
	s.uncounted += out.uncounted
}

// cut is given the successors of states at the depth limit. If any step leads on,
// it drops the steps, and marks the result as incomplete.
func (s *search) cut(out *successors) {
	ofStep := func(f fault) bool { return !f.inState }
	leadsOn := slices.ContainsFunc(out.faults, ofStep)
	for key := range slices.Chunk(out.keys, s.width) {
		_, known := s.space.visited.Number(key)
		leadsOn = leadsOn || !known
	}
	if leadsOn {
		s.result.Incomplete = limit.Depth(s.opts.MaxDepth).Error()
		out.keys, out.actions, out.faults, out.transitions = out.keys[:0], out.actions[:0], slices.DeleteFunc(out.faults, ofStep), 0
		clear(out.ends)
	}
}

// visit follows one successor of a state, with the observers listening. The actions
// are those of all its successors.
func (s *search) visit(from, ordinal, depth int, key []uint64, actions []*action) (number int, added bool, err error) {
	if number, added = s.space.visited.Insert(key, s.result.States); added {
		if err := s.count(1, depth); err != nil {
			return 0, false, err
		}
		number = s.result.States - 1
	}
	if s.listeners.followsEdges() {
		if from != None && s.listeners.choices != nil {
			s.listeners.choiceAdvanced(from, ordinal, s.options.of(from, actions))
		}
		s.listeners.stateAdvanced(Transition{From: from, To: number, Label: actions[ordinal].label, New: added})
	}
	return number, added, nil
}

// stateLabels are the labels of the steps of one state.
type stateLabels struct {
	state  int
	labels []string
}

func (l *stateLabels) of(state int, actions []*action) []string {
	if l.labels == nil || l.state != state {
		l.state, l.labels = state, make([]string, len(actions))
		for i, a := range actions {
			l.labels[i] = a.label
		}
	}
	return l.labels
}

// report notes a fault of a state, and tells the observers.
func (s *search) report(state int, f fault, path func() []int) {
	s.note(f, path)
	if f.Violation != omitted {
		s.listeners.stateAdvanced(Transition{From: state, To: None, Label: f.label, Violation: f.Violation})
	}
}

// A status is what a search tells the watchdog's goroutine.
type status struct {
	Progress
	transitions int
	stack       int64 // in bytes
}

func (s *search) publish(queue int, stack int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.published = status{Progress{States: s.result.States - s.uncounted, Depth: s.result.Depth, Queue: queue}, s.result.Transitions, stack}
}

// partialResult returns the result so far of a search in which a call hangs. Its findings are
// confirmed on fresh instances.
func (s *search) partialResult(ctx context.Context, u Unfinished) *Result {
	s.mu.Lock()
	result := &Result{States: s.published.States, Transitions: s.published.transitions, Depth: s.published.Depth, Incomplete: u.Error()}
	findings := slices.Clone(s.findings)
	shape, symmetric := s.space.shape, s.space.swaps != nil
	if f := s.space.firstFault.Load(); f != nil && f.Violation != omitted && findings == nil && s.pathTo != nil {
		findings = []finding{{fault: *f, path: s.pathTo(f.from)}}
	}
	s.mu.Unlock()
	if len(findings) == 0 {
		return result
	}
	again := &search{opts: s.opts, factory: *newFactory(s.model, s.listeners, s.opts)}
	again.opts.NoSymmetry = !symmetric
	again.space.shape, again.space.claim = shape, s.space.claim
	err := again.watchdog.run(ctx, func() error {
		if err := again.prepare(); err != nil {
			return err
		}
		defer again.reset()
		again.begin()
		again.findings = findings
		again.result.Incomplete = u.Error()
		return again.conclude()
	}, func() {})
	if err == nil {
		result.Violations, result.Incomplete = again.result.Violations, again.result.Incomplete
	}
	return result
}

// numbered reports whether the number of each successor must be known.
func (s *search) numbered() bool { return s.listeners.followsEdges() || s.space.reduce }

// coverage merges what the workers' instances have run.
func (s *search) coverage() []Item {
	var instances []*instance
	for _, e := range s.workers {
		instances = append(instances, e.in)
	}
	return s.mergeCoverage(instances, func(a int) bool { return slices.ContainsFunc(s.workers, func(e *expander) bool { return e.fired[a] }) })
}

func (f *factory) mergeCoverage(instances []*instance, fired func(action int) bool) []Item {
	var merged []Item
	index := map[Item]int{}
	for _, in := range instances {
		if in.net.Coverage == nil {
			break
		}
		for _, item := range in.net.Coverage() {
			name := item
			name.Covered = false
			if i, ok := index[name]; ok {
				merged[i].Covered = merged[i].Covered || item.Covered
			} else {
				index[name] = len(merged)
				merged = append(merged, item)
			}
		}
	}
	if merged == nil {
		return nil
	}
	return f.withLabels(merged, fired)
}

// withLabels adds an item for each label.
func (f *factory) withLabels(items []Item, fired func(action int) bool) []Item {
	for _, label := range f.wiring.alphabet {
		if actions := f.wiring.byLabel[label]; f.wiring.actions[actions[0]].parties != nil {
			items = append(items, Item{Kind: LabelItem, Name: label, Covered: slices.ContainsFunc(actions, fired)})
		}
	}
	return items
}
