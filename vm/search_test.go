package vm_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/proviso-go/proviso/examples/philosophers"
	"github.com/proviso-go/proviso/examples/twophase"
	sc "github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/internal/tuning"
)

func compiled[M sc.Model](build func() M) vm.Model {
	return func() (*vm.Network, error) { return sc.Compile(build(), sc.Options{}) }
}

// looping returns a model with one state, whose event tick runs the action on a
// number. With a partner, the number's chart is one of two.
func looping(partner bool, action func(s *sc.Step, n *int)) vm.Model {
	return compiled(func() sc.Model {
		var n int
		c := sc.New("loop").Data(&n)
		c.State("only").On("tick").Do(func(s *sc.Step) { action(s, &n) })
		if !partner {
			return c
		}
		other := sc.New("partner")
		other.State("idle").On("tick")
		return sc.Compose(c, other)
	})
}

func countUp(_ *sc.Step, n *int) { *n++ }

func TestKnownCounts(t *testing.T) {
	for _, test := range []struct {
		model               vm.Model
		states, transitions int
	}{
		{compiled(func() *sc.Chart { return twophase.Commit(3) }), 288, 1145},
		{compiled(func() *sc.Chart { return twophase.Commit(6) }), 50816, 402305},
		{compiled(func() *sc.System { return philosophers.Table(9) }), 19683, 118098},
	} {
		for _, opts := range []vm.Options{{Workers: 1}, {Workers: 4}, {DepthFirst: true}} {
			if testing.Short() && test.states > 10_000 && opts.Workers != 4 {
				continue
			}
			if r := search(t, test.model, opts); r.States != test.states || r.Transitions != test.transitions || r.Violations != nil {
				t.Errorf("%+v: %d states, %d transitions, %v; want %d and %d", opts, r.States, r.Transitions, r.Violations, test.states, test.transitions)
			}
		}
	}
}

func TestLongTrace(t *testing.T) {
	const steps = 9000 // more than a block of the queue, and two of the parents
	model := looping(false, func(s *sc.Step, n *int) { *n++; s.Assert(*n < steps, "far") })
	if v := search(t, model, vm.Options{}).Violations; len(v) != 1 || len(v[0].Labels()) != steps {
		t.Errorf("got %v, want a trace of %d steps", v, steps)
	}
}

func TestWideStatesAreFolded(t *testing.T) {
	if testing.Short() {
		t.Skip("needs 160,000 wide states; the tests under stress fold keys too")
	}
	// Two tokens move right along 400 cells, so the keys pass through every width.
	const cells = 400
	model := compiled(func() *sc.Chart {
		var d struct{ rows [2][cells]bool }
		d.rows[0][0], d.rows[1][0] = true, true
		c := sc.New("tokens").Data(&d)
		c.Invariant("not both at the end", func() bool { return !d.rows[0][cells-1] || !d.rows[1][cells-1] })
		s := c.State("moving")
		for i := range d.rows {
			row := &d.rows[i]
			s.On(fmt.Sprint("move", i)).If(func() bool { return !row[cells-1] }).Do(func(*sc.Step) {
				at := slices.Index(row[:], true)
				row[at], row[at+1] = false, true
			})
		}
		return c
	})
	r := search(t, model, vm.Options{Workers: 2})
	if r.States != cells*cells || len(r.Violations) != 1 || len(r.Violations[0].Labels()) != 2*(cells-1) {
		t.Errorf("%d states and %v, want %d and one violation", r.States, r.Violations, cells*cells)
	}
}

func TestCancelledSearchIsIncomplete(t *testing.T) {
	for _, depthFirst := range []bool{false, true} {
		ctx, cancel := context.WithCancelCause(context.Background())
		r, err := vm.Search(ctx, looping(false, func(_ *sc.Step, n *int) {
			*n++
			if *n == 1000 {
				cancel(errors.New("enough"))
			}
		}), vm.Options{DepthFirst: depthFirst})
		if err != nil || r.Incomplete != "enough" || r.States < 1000 {
			t.Errorf("got %+v, %v; want an incomplete search", r, err)
		}
	}
}

func TestMemoryBudget(t *testing.T) {
	r := search(t, looping(false, countUp), vm.Options{MaxMemory: 1 << 20})
	if !strings.Contains(r.Incomplete, "memory budget of 1 MiB") || r.States == 0 {
		t.Errorf("got %q after %d states", r.Incomplete, r.States)
	}
}

func TestProgressIsReported(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	var last vm.Progress
	_, err := vm.Search(ctx, looping(false, countUp), vm.Options{Progress: func(p vm.Progress) {
		last = p
		if p.States > 0 {
			cancel()
		}
	}})
	if err != nil || last.Depth != last.States-1 || last.Memory == 0 || last.Elapsed == 0 {
		t.Errorf("got %+v, %v", last, err)
	}
}

func TestProfileNamesWhatGrows(t *testing.T) {
	model := compiled(func() *sc.Chart {
		var d struct {
			flag  bool
			total int
		}
		c := sc.New("meter").Data(&d)
		c.State("on").On("tick").Do(func(*sc.Step) { d.flag, d.total = !d.flag, d.total+1 })
		return c
	})
	got := search(t, model, vm.Options{MaxStates: 50}).Profile
	if got == nil || !slices.Contains(got.Values, vm.ValueCount{Component: "meter", Field: "d.flag", Count: 2}) ||
		!slices.Contains(got.Values, vm.ValueCount{Component: "meter", Field: "d.total", Count: got.Sample}) {
		t.Errorf("got %+v", got)
	}
}

func TestStepThatHangs(t *testing.T) {
	release := make(chan struct{})
	r := search(t, looping(true, func(_ *sc.Step, n *int) {
		*n++
		if *n == 3 {
			<-release
		}
	}), vm.Options{StepTimeout: 100 * time.Millisecond})
	if !strings.Contains(r.Incomplete, "only on tick") || !strings.Contains(r.Incomplete, "has not returned") {
		t.Errorf("got %q", r.Incomplete)
	}
}

func TestEndlessChoices(t *testing.T) {
	for _, again := range []int{0, 1} {
		r := search(t, trusted(looping(false, func(s *sc.Step, _ *int) {
			for s.Choose(2) == again {
			}
		})), vm.Options{})
		if !strings.Contains(r.Incomplete, "choices") {
			t.Errorf("got %q", r.Incomplete)
		}
	}
}

func TestViolationOutlivesALimit(t *testing.T) {
	model := compiled(func() *sc.Chart {
		c := sc.New("c")
		s := c.State("s")
		s.On("bad").Fail("bad")
		s.On("endless").Do(func(s *sc.Step) {
			for s.Choose(2) == 0 {
			}
		})
		return c
	})
	for _, depthFirst := range []bool{false, true} {
		if r := search(t, model, vm.Options{DepthFirst: depthFirst}); len(r.Violations) != 1 {
			t.Errorf("got %+v, want the violation", r)
		}
	}
}

func TestModelsThatCannotBeChecked(t *testing.T) {
	calls, builds := 0, 0
	for _, test := range []struct {
		name, want string
		model      func(partner bool) vm.Model
	}{
		{"random", "hidden nondeterminism in loop in only: event tick leaves n as", func(p bool) vm.Model {
			return looping(p, func(_ *sc.Step, n *int) { *n = rand.IntN(3) })
		}},
		{"map order", "hidden nondeterminism", func(p bool) vm.Model {
			return looping(p, func(_ *sc.Step, n *int) {
				for k := range map[int]bool{1: true, 2: true, 3: true} {
					*n = k
				}
			})
		}},
		{"varying choices", "hidden nondeterminism", func(p bool) vm.Model {
			return looping(p, func(s *sc.Step, _ *int) { calls++; s.Choose(2 + calls%2) })
		}},
		{"memory of the path", "hidden nondeterminism", func(p bool) vm.Model {
			return func() (*vm.Network, error) {
				previous := 0
				return looping(p, func(_ *sc.Step, n *int) { *n, previous = (*n+1+previous)%5, *n })()
			}
		}},
		{"ended goroutine", "ended its goroutine", func(p bool) vm.Model {
			return looping(p, func(*sc.Step, *int) { runtime.Goexit() })
		}},
		{"guard with an effect", "guard or invariant changes n of loop in only", func(p bool) vm.Model {
			return compiled(func() sc.Model {
				var n int
				c, other := sc.New("loop").Data(&n), sc.New("partner")
				c.State("only").On("tick").If(func() bool { n = 1; return false })
				other.State("idle")
				if p {
					return sc.Compose(c, other)
				}
				return c
			})
		}},
		{"invariant with an effect", "guard or invariant changes n of loop in only", func(p bool) vm.Model {
			return compiled(func() sc.Model {
				var n int
				c, other := sc.New("loop").Data(&n), sc.New("partner")
				c.State("only").On("tick").Do(func(*sc.Step) { n++ })
				parts := []sc.Model{c}
				other.State("idle")
				if p {
					parts = append(parts, other)
				}
				return sc.Compose(parts...).Invariant("meddling", func() bool { n = min(n, 5000); return true })
			})
		}},
		{"varying build", "not built the same way twice: the data of loop differs", func(bool) vm.Model {
			return compiled(func() *sc.Chart {
				builds++
				n := builds
				c := sc.New("loop").Data(&n)
				c.Final("end")
				return c
			})
		}},
	} {
		for _, partner := range []bool{false, true} {
			if r, err := vm.Search(context.Background(), test.model(partner), vm.Options{}); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("%s, partner %v: got %+v, %v; want %q", test.name, partner, r, err, test.want)
			}
		}
	}
}

var packageLevel struct{ a, b uint8 }

func TestDataInPackageLevelVariable(t *testing.T) {
	stress(t, 4)
	model := compiled(func() *sc.Chart {
		c := sc.New("global").Data(&packageLevel)
		s := c.State("s")
		s.On("a").Do(func(*sc.Step) { packageLevel.a = (packageLevel.a + 1) % 30 })
		s.On("b").Do(func(*sc.Step) { packageLevel.b = (packageLevel.b + 1) % 30 })
		return c.Invariant("not last", func() bool { return packageLevel.a+packageLevel.b < 58 })
	})
	for range 2 {
		r := search(t, model, vm.Options{Workers: 2, AllErrors: true})
		if r.States != 900 || len(r.Violations) != 1 || len(r.Violations[0].Labels()) != 58 {
			t.Errorf("%d states, %v", r.States, r.Violations)
		}
	}
}

func TestObserversHearTheSearch(t *testing.T) {
	model := compiled(func() *sc.Chart {
		c := sc.New("fork")
		root, left, right := c.State("root"), c.State("left"), c.State("right")
		root.On("l").Goto(left)
		root.On("r").Goto(right)
		left.On("back").Goto(root)
		right.On("boom").Fail("boom")
		return c
	})
	const (
		start = "started [l r back boom]; advanced -1  0 true false; choice 0 l; advanced 0 l 1 true false; "
		left  = "choice 1 back; advanced 1 back 0 false false; back 1; "
		toR   = "choice 0 r; advanced 0 r 2 true false; "
		right = "advanced 2 boom -1 false true; back 2; "
		end   = "found assertion [r boom]; finished 3; "
	)
	for depthFirst, want := range map[bool]string{
		false: start + toR + "back 0; " + left + right + end,
		true:  start + left + toR + right + "back 0; " + end,
	} {
		var heard transcript
		search(t, model, vm.Options{DepthFirst: depthFirst, AllErrors: true, Listeners: []vm.Listener{&heard}})
		if got := strings.ReplaceAll(strings.Join(heard.lines, ""), "\n", "; "); got != want {
			t.Errorf("depth-first %v:\n got %s\nwant %s", depthFirst, got, want)
		}
	}
}

type misspelt struct{ transcript }

func (*misspelt) Advance(int, string) (int, bool) { return 0, false }

func TestListenersThatWouldNotBeHeard(t *testing.T) {
	for want, listener := range map[string]vm.Listener{
		"implements none":     42,
		"only as a pointer":   transcript{},
		"Advance of listener": &misspelt{},
		"a listener is nil":   nil,
	} {
		_, err := vm.Search(context.Background(), looping(false, countUp), vm.Options{MaxStates: 1, Listeners: []vm.Listener{listener}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestReductionOfIndependentCharts(t *testing.T) {
	const charts = 12
	model := compiled(func() *sc.System {
		var parts []sc.Model
		var ends []*sc.State
		for i := range charts {
			c := sc.New(fmt.Sprint("c", i))
			begin, end := c.State("begin"), c.Final("end")
			begin.On(fmt.Sprint("go", i)).Goto(end)
			parts, ends = append(parts, c), append(ends, end)
		}
		return sc.Compose(parts...).Invariant("trivial", func() bool { return ends[3].Active() || !ends[3].Active() })
	})
	if r := search(t, model, vm.Options{Reduce: true, Deadlock: true}); r.States != charts+1 || r.Unreduced != "" {
		t.Errorf("%d states (%s), want %d", r.States, r.Unreduced, charts+1)
	}
}

// stress makes small searches behave like large ones for the rest of a test: every level
// is shared among the workers, caches overflow, three labels are many, and keys of more than
// that many words are folded.
func stress(t *testing.T, words int) {
	set(t, &tuning.MinParallelWork, 0)
	set(t, &tuning.SmallBlock, 3)
	set(t, &tuning.CacheWords, 64)
	set(t, &tuning.ManyLabels, 2)
	set(t, &tuning.Widest, words)
}

func set[T any](t *testing.T, variable *T, value T) {
	old := *variable
	t.Cleanup(func() { *variable = old })
	*variable = value
}
