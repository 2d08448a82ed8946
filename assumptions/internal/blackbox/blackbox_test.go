package blackbox

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/proviso-go/proviso/assumptions/internal/automata"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
	"github.com/proviso-go/proviso/vm/object"
)

var alphabet = []string{"a", "b"}

// A table is an object's states: by state and event, the next, or -1 if the call is illegal.
type table [][2]int32

func randomTable(random *rand.Rand, states int) table {
	t := make(table, states)
	for state := range t {
		for event := range t[state] {
			t[state][event] = random.Int32N(int32(states))
			if random.IntN(6) == 0 {
				t[state][event] = -1
			}
		}
	}
	return t
}

func (t table) minimal(tb testing.TB) *lts.LTS {
	b := lts.NewBuilder(alphabet)
	for _, row := range t {
		b.Add(slices.DeleteFunc([]lts.Edge{{Label: 0, To: row[0]}, {Label: 1, To: row[1]}}, func(e lts.Edge) bool { return e.To < 0 })...)
	}
	l, err := lts.Minimise(tb.Context(), b.LTS(), 0)
	if err != nil {
		tb.Fatal(err)
	}
	return l
}

func differ(tb testing.TB, a, b *lts.LTS) bool {
	_, differ, err := lts.Distinguish(tb.Context(), a, b, 0)
	if err != nil {
		tb.Fatal(err)
	}
	return differ
}

type machine struct {
	table
	state int32
}

func (m *machine) call(event int) (r object.Result) {
	if m.state = m.table[m.state][event]; m.state < 0 {
		r.Violation = &vm.Violation{}
	}
	return r
}

// The mutants copy states, and so agree with the conjecture on all but one edge.
func TestWpFindsEveryDifferenceWithinItsBound(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	needed := map[int]int{}
	for range 3000 {
		conjecture, extra := randomTable(random, 1+random.IntN(6)).minimal(t), random.IntN(4)
		mutant := make(table, conjecture.States())
		for state := range mutant {
			for event := range int32(2) {
				mutant[state][event], _ = conjecture.Next(int32(state), event)
			}
		}
		at := random.IntN(len(mutant))
		for range extra {
			if edge := &mutant[at][random.IntN(2)]; *edge >= 0 {
				original := mutant[*edge]
				at, *edge = len(mutant), int32(len(mutant))
				mutant = append(mutant, original)
			}
		}
		mutant[at][random.IntN(2)] = random.Int32N(int32(len(mutant))+1) - 1

		truth := mutant.minimal(t)
		s := newSuite(conjecture)
		found := false
		for level := 0; level <= extra && !found; level++ {
			for word := range s.level(level) {
				want := automata.Follow(conjecture, 0, word)
				got := automata.Follow(truth, 0, word)
				if found = got != want; found {
					needed[level]++
					break
				}
			}
		}
		if found != differ(t, conjecture, truth) {
			t.Fatalf("with %d extra states, found is %v for %v", extra, found, mutant)
		}
	}
	if len(needed) != 4 {
		t.Errorf("some level was never needed: %v", needed)
	}
}

func learner(fresh func() Instance, bound Bound) *Learner {
	return &Learner{
		CallLog: &CallLog{Alphabet: alphabet}, Bound: bound,
		Fresh: func() (Instance, error) { return fresh(), nil },
		Round: func(*lts.LTS, []string, bool) {},
	}
}

func TestLearnsRandomObjects(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		truth := randomTable(random, 1+random.IntN(7))
		l := learner(func() Instance { return (&machine{table: truth}).call }, Bound{ExtraStates: len(truth) - 1})
		got, err := l.Learn(t.Context())
		if want := truth.minimal(t); err != nil || differ(t, got, want) || got.States() != want.States() {
			t.Fatalf("%v: %v", truth, err)
		}
	}
}

// One event counts and the other clears, so a uniform walk would need 2^30 steps.
func TestWalksFindADeepCount(t *testing.T) {
	truth := make(table, 30)
	for state := range truth {
		truth[state][0] = int32(state + 1)
	}
	truth[29][0] = -1
	for seed := range uint64(3) {
		got, err := learner(func() Instance { return (&machine{table: truth}).call }, Bound{Walks: 100, WalkLength: 100, Seed: seed}).Learn(t.Context())
		if err != nil || got.States() != len(truth) {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}

func TestTheBoundIsWhatWasReached(t *testing.T) {
	l := learner(func() Instance { return (&machine{table: table{{0, 0}}}).call }, Bound{ExtraStates: 60, Walks: 1 << 30, WalkLength: 100})
	l.Time = time.Millisecond
	if _, err := l.Learn(t.Context()); err != nil || l.Reached.ExtraStates >= 60 || l.Reached.Walks >= 1<<30 {
		t.Errorf("reached %+v: %v", l.Reached, err)
	}
}
