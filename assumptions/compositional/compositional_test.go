package compositional_test

import (
	"errors"
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/assumptions/compositional"
	"github.com/proviso-go/proviso/examples/philosophers"
	"github.com/proviso-go/proviso/listeners"
	sc "github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/compose"
	"github.com/proviso-go/proviso/vm/lts"
)

var scale = flag.Uint64("scale", 1, "try so many times more random models")

var strategies = []compositional.Strategy{compositional.Whole, compositional.Leaf, compositional.Node, compositional.Smart}

// eachModel runs a test on random models, with the graph that a search gives. The test says
// whether it has found something, and both answers must be common.
func eachModel(t *testing.T, count uint64, test func(p compositional.Problem, space *lts.Space, seed uint64) bool) {
	count *= *scale
	if testing.Short() {
		count /= 8
	}
	var found uint64
	for seed := range count {
		p := compositional.Problem{Model: randomModel(seed), Strategy: strategies[seed/4%4], Search: vm.Options{Deadlock: seed%5 > 0}}
		if test(p, must(lts.Generate(t.Context(), p.Model, p.Search)), seed) {
			found++
		}
		if t.Failed() {
			t.Fatalf("seed %d, strategy %s", seed, p.Strategy)
		}
	}
	if found < count/10 || found > count*9/10 {
		t.Errorf("%d of %d have a finding, so one answer is hardly tested", found, count)
	}
}

// after returns the states of l in which a trace can end, Error included.
func after(l *lts.LTS, from []int32, labels []string) []int32 {
	for _, label := range labels {
		var next []int32
		for _, s := range from {
			if s == lts.Error {
				continue
			}
			for _, e := range l.On(s, int32(slices.Index(l.Alphabet(), label))) {
				next = append(next, e.To)
			}
		}
		from = slices.Compact(slices.Sorted(slices.Values(next)))
	}
	return from
}

func performs(l *lts.LTS, labels []string) bool {
	// A model with several starts has a hidden step before them.
	return len(labels) == 0 || after(l, []int32{0}, labels) != nil || after(l, []int32{0}, append([]string{vm.Tau}, labels...)) != nil
}

func TestSafetyAgreesWithTheSearch(t *testing.T) {
	eachModel(t, 640, func(p compositional.Problem, space *lts.Space, _ uint64) bool {
		v, want := must(compositional.Safety(t.Context(), p)).Violation, space.Result.Violations
		if (v == nil) != (len(want) == 0) {
			t.Errorf("got %v, want one of %v", v, want)
		}
		if v != nil && (!performs(space.LTS, v.Labels()) || !slices.ContainsFunc(want, func(w *vm.Violation) bool { return w.Kind == v.Kind })) {
			t.Errorf("%v after %q is none of %v", v, v.Labels(), want)
		}
		return v != nil
	})
}

func TestMonitorsTakePart(t *testing.T) {
	b := lts.NewBuilder([]string{"e0", "e1"})
	b.Add(lts.Edge{Label: 0, To: 1})
	b.Add(lts.Edge{Label: 1, To: 0}, lts.Edge{Label: 0, To: 1})
	eachModel(t, 200, func(p compositional.Problem, _ *lts.Space, seed uint64) bool {
		p.Search = vm.Options{Listeners: []vm.Listener{[]func(string, *lts.LTS) vm.Listener{listeners.Assume, listeners.Require}[seed%2]("m", b.LTS())}}
		v := must(compositional.Safety(t.Context(), p)).Violation
		want := must(vm.Search(t.Context(), p.Model, p.Search)).Violations
		if (v == nil) != (len(want) == 0) {
			t.Errorf("got %v, want %v", v, want)
		}
		return v != nil
	})
}

func TestLassosAgreeWithTheWholeGraph(t *testing.T) {
	eachModel(t, 480, func(p compositional.Problem, space *lts.Space, seed uint64) bool {
		if slices.ContainsFunc(space.Result.Violations, func(v *vm.Violation) bool { return v.Kind != vm.Deadlock }) {
			return false
		}
		var v *vm.Violation
		var want *lts.Lasso
		goal := (lts.Progress{Then: []string{"e0", "e2"}})
		if seed%2 == 0 {
			_, want, _ = lts.Starves(t.Context(), space.LTS, []lts.Progress{goal})
			v = must(compositional.Progress(t.Context(), p, []compositional.Goal{{Progress: goal}})).Violation
		} else {
			want = must(lts.Livelock(t.Context(), space.LTS))
			v = must(compositional.Livelock(t.Context(), p)).Violation
		}
		if (v == nil) != (want == nil) {
			t.Errorf("got %v, want %v", v, want)
		}
		if v == nil {
			return false
		}
		loop := v.Labels()[len(v.Labels())-v.Loop:]
		if !performs(space.LTS, slices.Concat(v.Labels(), slices.Repeat(loop, 5))) || slices.Contains(loop, "e0") ||
			v.Kind == vm.Livelock && (v.Loop == 0 || strings.Join(loop, "") != "") {
			t.Errorf("%v after %q, of which %d repeat", v, v.Labels(), v.Loop)
		}
		return true
	})
}

func TestMinimisationGivesTheMinimalGraph(t *testing.T) {
	eachModel(t, 480, func(p compositional.Problem, space *lts.Space, seed uint64) bool {
		// A search stops all parts where an invariant breaks, and the product lets others go on.
		if space.LTS.States() > 60 || slices.ContainsFunc(space.Result.Violations, func(v *vm.Violation) bool { return v.Kind == vm.Invariant || len(v.Trace) == 1 }) {
			return false
		}
		by := lts.Equivalence(seed / 16 % 6)
		b := must(compositional.Reduce(t.Context(), p, by))
		if d := must(lts.Compare(t.Context(), b.LTS, space.LTS, by, 0)); d != nil {
			t.Errorf("%v: %+v", by, d)
		}
		if again, _, _ := lts.Reduce(t.Context(), b.LTS, by, 0); again.States() != b.LTS.States() {
			t.Errorf("%v: %d states, and %d would do", by, b.LTS.States(), again.States())
		}
		if d := must(lts.Compare(t.Context(), must(lts.Generate(t.Context(), b.Model("m"), vm.Options{})).LTS, b.LTS, lts.Strong, 0)); d != nil {
			t.Errorf("the model of the result differs: %+v", d)
		}
		return b.LTS.States() < space.LTS.States()
	})
}

func beside(models ...vm.Model) vm.Model {
	return func() (*vm.Network, error) {
		var nets []*vm.Network
		for _, m := range models {
			nets = append(nets, must(m()))
		}
		return compose.Parallel(nets...)
	}
}

// Whatever the interface, either a cut is found or the whole is unchanged. The environment
// itself is always a right one.
func TestRestrictionIsRightOrCaught(t *testing.T) {
	eachModel(t, 240, func(p compositional.Problem, _ *lts.Space, seed uint64) bool {
		if seed%4 == 0 {
			return false
		}
		environment := randomModel(4*seed + 1)
		guide := must(lts.Generate(t.Context(), environment, vm.Options{}))
		exact := seed%2 == 0 && len(guide.Result.Violations) == 0
		gates := guide.LTS.Alphabet()
		if !exact {
			guide = must(lts.Generate(t.Context(), randomModel(4*rand.New(rand.NewPCG(seed, 0)).Uint64N(1000)+1), vm.Options{}))
		}
		part := must(compositional.Restrict(t.Context(), p, compositional.Interface{Name: "I", LTS: guide.LTS, Gate: func(label string) bool { return slices.Contains(gates, label) }}))
		want := must(lts.Generate(t.Context(), beside(p.Model, environment), vm.Options{})).LTS
		p.Model = beside(part.Model("part"), environment)
		got := must(compositional.Reduce(t.Context(), p, lts.Strong))
		searched := must(vm.Search(t.Context(), p.Model, vm.Options{AllErrors: true})).Violations
		switch cut := slices.ContainsFunc(searched, func(v *vm.Violation) bool { return v.Kind == compositional.Cut }); {
		case cut != (got.Cut != nil), cut && exact:
			t.Errorf("the search finds %v, and the minimisation %v", searched, got.Cut)
		case cut && (got.Cut.Kind != compositional.Cut || !performs(want, got.Cut.Labels())):
			t.Errorf("%v after %q", got.Cut, got.Cut.Labels())
		case !cut && must(lts.Compare(t.Context(), got.LTS, want, lts.Strong, 0)) != nil:
			t.Error("the whole has changed, and no cut was found")
		}
		return got.Cut != nil
	})
}

func compiled(build func() sc.Model) vm.Model {
	return func() (*vm.Network, error) { return sc.Compile(build(), sc.Options{}) }
}

func TestSmartKeepsPhilosophersSmall(t *testing.T) {
	p := compositional.Problem{Model: compiled(func() sc.Model { return philosophers.Table(40) }), Strategy: compositional.Smart, Search: vm.Options{Deadlock: true}}
	if f := must(compositional.Safety(t.Context(), p)); f.Violation != nil || f.Largest.States > 1000 {
		t.Errorf("got %+v", f)
	}
}

// The counter is infinite alone, and its user keeps it below three.
func counted() sc.Model {
	var n int
	counter := sc.New("counter").Data(&n)
	s := counter.State("s")
	s.On("up").Do(func(*sc.Step) { n++ })
	s.On("down").Do(func(s *sc.Step) { n--; s.Assert(n >= 0, "negative") })
	user := sc.New("user")
	none := user.State("none")
	one := user.State("one")
	two := user.State("two")
	none.On("up").Goto(one)
	one.On("up").Goto(two)
	one.On("down").Goto(none)
	two.On("down").Goto(one)
	return sc.Compose(counter, user)
}

func TestPartThatIsInfiniteAlone(t *testing.T) {
	p := compositional.Problem{Model: compiled(counted), Strategy: compositional.Smart, Search: vm.Options{Deadlock: true, MaxStates: 100}}
	if f := must(compositional.Safety(t.Context(), p)); f.Violation != nil || f.Largest.States != 3 {
		t.Errorf("smart: %+v", f)
	}
	p.Strategy = compositional.Leaf
	if _, err := compositional.Safety(t.Context(), p); !errors.As(err, new(vm.Limit)) || !strings.Contains(err.Error(), "100 states was reached in counter alone") {
		t.Errorf("leaf: %v", err)
	}
}
