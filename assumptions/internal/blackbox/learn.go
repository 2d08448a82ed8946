package blackbox

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/assumptions/internal/lstar"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
	"github.com/proviso-go/proviso/vm/object"
)

// A Bound says how far a conjecture is tested.
type Bound struct {
	// ExtraStates is that of the Wp-method: it finds any difference from an interface that
	// has at most so many more states.
	ExtraStates int
	// Walks is the number of random walks, and WalkLength the most calls in one.
	Walks, WalkLength int
	Seed              uint64
}

// A Learner runs L# with tests in place of a model checker.
type Learner struct {
	CallLog *CallLog
	// Fresh returns a new instance.
	Fresh func() (Instance, error)
	// Letters says what each label of the log's alphabet stands for. If it is nil, each is a call that succeeds.
	Letters []Letter
	// ByTable selects L*.
	ByTable bool
	// Explored, if not nil, is a search that did not finish. What it has seen is tested first.
	Explored *Exploration
	Bound
	// Time, if not 0, is for the tests of one conjecture, which then stop short of the bound.
	Time time.Duration
	// MaxStates is the size beyond which an interface counts as growing forever. 0 is no limit.
	MaxStates int
	// Last, if not nil, gives more words to test when a conjecture has passed all others.
	Last func(context.Context, *lts.LTS) ([][]int32, error)
	// Round is called with each conjecture and its counterexample, which is empty if it has none.
	Round func(conjecture *lts.LTS, counterexample []string, legal bool)

	// Queries counts those of the learner that took a run, and Calls the calls in these runs. Tests do not count.
	Queries, Calls int
	// Reached is the bound to which the latest conjecture has been tested.
	Reached Bound

	*oracle
	learner lstar.Learner
	latest  *lts.LTS // conjecture
	began   time.Time
}

// An object whose calls are slow would take hours to outgrow MaxStates. It is given up after
// so many times the Time of one conjecture, once it has had more queries than a small interface needs.
const (
	mostTimes   = 3
	manyQueries = 300
)

// Learn returns the first conjecture that passes the tests. It must run under [CallLog.Supervise].
func (l *Learner) Learn(ctx context.Context) (_ *lts.LTS, err error) {
	l.oracle, l.began = newOracle(l.CallLog, l.Fresh, l.Letters), time.Now()
	if l.ByTable {
		l.learner, err = lstar.Resume(ctx, l.CallLog.Alphabet, l, nil)
	} else {
		l.learner, err = lstar.NewTree(ctx, l.CallLog.Alphabet, l)
	}
	if err != nil {
		return nil, err
	}
	for {
		conjecture, err := lts.Minimise(ctx, l.learner.Conjecture(), 0)
		if err != nil {
			return nil, err
		}
		l.latest = conjecture
		if err := l.checkGrowth(); err != nil {
			return nil, err
		}
		word, err := l.counterexample(ctx, conjecture)
		if err != nil {
			return nil, err
		}
		l.Round(conjecture, l.CallLog.labels(word), l.Why(word) == nil)
		if word == nil {
			return conjecture, nil
		}
		if err := l.learner.Refine(ctx, word); err != nil {
			return nil, err
		}
	}
}

// Confirm takes the random walks against an interface that was found in another way. It returns
// a word on which that is wrong, or nil. It must run under [CallLog.Supervise].
func (l *Learner) Confirm(ctx context.Context, found *lts.LTS) ([]string, error) {
	l.oracle = newOracle(l.CallLog, l.Fresh, l.Letters)
	word, err := l.testWalks(ctx, found)
	if word == nil {
		return nil, err
	}
	return l.CallLog.labels(word), err
}

// RefusesAnswer reports whether an interface refuses a call whose error is a normal answer. It must run under [CallLog.Supervise].
func (l *Learner) RefusesAnswer(ctx context.Context, found *lts.LTS, answers []string) (bool, error) {
	l.oracle = newOracle(l.CallLog, l.Fresh, l.Letters)
	for state, access := range accessWords(found) {
		for letter := range int32(len(found.Alphabet())) {
			if _, ok := found.Next(int32(state), letter); ok {
				continue
			}
			if _, why, err := l.ask(ctx, append(slices.Clip(access), letter)); err != nil || isAnswer(why, answers) {
				return err == nil, err
			}
		}
	}
	return false, nil
}

// Member implements [lstar.Oracle].
func (l *Learner) Member(ctx context.Context, word []int32) (lstar.Verdict, error) {
	_, why, known := l.lookUp(word)
	if !known {
		err := l.checkGrowth()
		if err == nil {
			var calls int
			why, calls, err = l.query(ctx, word)
			l.Queries, l.Calls = l.Queries+1, l.Calls+calls
		}
		if err != nil {
			return lstar.Out, err
		}
	}
	if why != nil {
		return lstar.Out, nil
	}
	return lstar.In, nil
}

// Why returns the violation of a word that has been tested, or nil if it is legal.
func (l *Learner) Why(word []int32) *vm.Violation {
	_, why, _ := l.lookUp(word)
	return why
}

func (l *Learner) checkGrowth() error {
	if l.learner == nil {
		return nil
	}
	var size, key string
	switch n := l.learner.States(); {
	case l.MaxStates > 0 && n > l.MaxStates:
		size, key = fmt.Sprintf("more than %d states", l.MaxStates), "object.max_interface"
	case l.Time > 0 && l.Queries > manyQueries && time.Since(l.began) > mostTimes*l.Time:
		size, key = fmt.Sprintf("%d states after %v", n, mostTimes*l.Time), "object.test_time"
	default:
		return nil
	}
	var farthest []int32
	for state := range int32(l.learner.States()) {
		if access := l.learner.Access(state); len(access) > len(farthest) {
			farthest = access
		}
	}
	return growth{vm.Limit(fmt.Sprintf("the interface keeps growing: it has %s, the farthest of them after %s. A counter or a stack has no finite interface; bound it in an adapter, or raise %s",
		size, object.Sequence(l.CallLog.labels(farthest)), key))}
}

type growth struct{ vm.Limit }

func (g growth) Unwrap() error { return g.Limit }

// counterexample returns the first test that the conjecture fails, or nil.
func (l *Learner) counterexample(ctx context.Context, conjecture *lts.LTS) ([]int32, error) {
	l.Reached = Bound{Seed: l.Seed}
	for _, tests := range []func(context.Context, *lts.LTS) ([]int32, error){l.testWp, l.testExplored, l.testWalks, l.testLast} {
		if word, err := tests(ctx, conjecture); word != nil || err != nil {
			return word, err
		}
	}
	return nil, nil
}

// deadline gives half of the time to one kind of test.
func (l *Learner) deadline() time.Time {
	if l.Time == 0 {
		return time.Time{}
	}
	return time.Now().Add(l.Time / 2)
}

func passed(deadline time.Time) bool { return !deadline.IsZero() && time.Now().After(deadline) }

// differs returns the shortest prefix of a word on which the conjecture is wrong, given how
// many of its calls were legal, and whether the next was not.
func differs(conjecture *lts.LTS, word []int32, legal int, why *vm.Violation) []int32 {
	if allowed := automata.Follow(conjecture, 0, word); allowed < legal || allowed > legal && why != nil {
		return slices.Clone(word[:min(allowed, legal)+1])
	}
	return nil
}

func (l *Learner) test(ctx context.Context, conjecture *lts.LTS, word []int32) ([]int32, error) {
	allowed := automata.Follow(conjecture, 0, word)
	word = word[:min(allowed+1, len(word))]
	legal, why, err := l.ask(ctx, word)
	if err != nil {
		return nil, err
	}
	return differs(conjecture, word, legal, why), ctx.Err()
}

// testWp always finishes level 0, so that there is some bound to report.
func (l *Learner) testWp(ctx context.Context, conjecture *lts.LTS) ([]int32, error) {
	s, deadline := newSuite(conjecture), l.deadline()
	for level := range l.ExtraStates + 1 {
		for word := range s.level(level) {
			if level > 0 && passed(deadline) {
				return nil, nil
			}
			if wrong, err := l.test(ctx, conjecture, word); wrong != nil || err != nil {
				return wrong, err
			}
		}
		l.Reached.ExtraStates = level
	}
	return nil, nil
}

// testExplored believes only a fresh instance, since the search may have missed some state.
func (l *Learner) testExplored(ctx context.Context, conjecture *lts.LTS) ([]int32, error) {
	if l.Explored == nil {
		return nil, nil
	}
	return l.test(ctx, conjecture, l.Explored.contradiction(conjecture))
}

// testWalks runs even the words that it knows, which shows answers that do not repeat.
func (l *Learner) testWalks(ctx context.Context, conjecture *lts.LTS) ([]int32, error) {
	random := rand.New(rand.NewPCG(l.Seed, uint64(conjecture.States())))
	deadline := l.deadline()
	for i := 0; i < l.Walks && l.WalkLength > 0; i++ {
		// Short walks come first, for short counterexamples and for slow calls.
		longest := min(l.WalkLength, 8+i*max(1, 2*l.WalkLength/l.Walks))
		word := walk(conjecture, random, longest-random.IntN(longest)*random.IntN(2))
		legal, why, err := l.try(ctx, word, deadline)
		if err != nil {
			return nil, err
		}
		if wrong := differs(conjecture, word, legal, why); wrong != nil || legal < len(word) && why == nil {
			return wrong, nil
		}
		l.Reached.Walks, l.Reached.WalkLength = i+1, longest
	}
	return nil, nil
}

func (l *Learner) testLast(ctx context.Context, conjecture *lts.LTS) ([]int32, error) {
	if l.Last == nil {
		return nil, nil
	}
	words, err := l.Last(ctx, conjecture)
	for _, word := range words {
		if wrong, err := l.test(ctx, conjecture, word); wrong != nil || err != nil {
			return wrong, err
		}
	}
	return nil, err
}
