package user

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/proviso-go/proviso/runner/provisotest"
	sc "github.com/proviso-go/proviso/statechart"
)

var (
	limit    = flag.Int("limit", 0, "a flag of the user's")
	fromMain func(*sc.Step)
	ticks    atomic.Int64
)

func TestMain(m *testing.M) {
	calls := 0
	fromMain = func(*sc.Step) { calls++ }
	m.Run()
}

func nothing(*sc.Step) {}

func counter(limit int) func() *sc.Chart { return func() *sc.Chart { return Counter(limit, nothing) } }

func TestHiddenPackageVariable(t *testing.T) { provisotest.Check(t, Leaky) }

func TestHiddenLocal(t *testing.T) {
	provisotest.Check(t, func() *sc.Chart {
		seen := false
		return Counter(2, func(s *sc.Step) { s.Assert(!seen, "twice"); seen = true })
	})
}

func TestHiddenInTheTest(t *testing.T) {
	n := 0
	provisotest.Check(t, func() *sc.Chart { return Counter(2, func(*sc.Step) { n++ }) })
}

func TestHiddenInAnEarlierClosure(t *testing.T) {
	n := 0
	action := func(*sc.Step) { n++ }
	provisotest.Check(t, func() *sc.Chart { return Counter(2, action) })
}

func TestHiddenBehindAHook(t *testing.T) {
	old, n := Hook, 0
	defer func() { Hook = old }()
	Hook = func(*sc.Step) { n++ }
	provisotest.Check(t, Hooked)
}

func TestOverwrittenByEachBuild(t *testing.T) {
	var shared struct{ ok func() bool }
	provisotest.Check(t, func() *sc.Chart {
		ok := true
		shared.ok = func() bool { return ok }
		return Counter(2, func(s *sc.Step) { s.Assert(shared.ok(), "ok") })
	})
}

func TestMapOrderInConform(t *testing.T) {
	provisotest.Conform(t, func() *sc.Chart {
		last := 0
		c := sc.New("c").Data(&last)
		c.State("s").On("e").Do(func(*sc.Step) {
			for last = range map[int]bool{1: true, 2: true} {
			}
		})
		return c
	}, func() provisotest.Implementation {
		return provisotest.Implementation{Send: func(provisotest.Event) error { return nil }, Disabled: provisotest.Refused}
	})
}

func TestPassesWithARecordOfBuilds(t *testing.T) {
	var log []string
	provisotest.Check(t, func() *sc.Chart {
		log = append(log, "built")
		return Counter(2, nothing)
	})
}

func TestHiddenByTestMain(t *testing.T) {
	provisotest.Check(t, func() *sc.Chart { return Counter(2, fromMain) })
}

type fixture struct{ log []string }

func (f *fixture) note(*sc.Step)    { f.log = append(f.log, "act") }
func (f *fixture) chart() *sc.Chart { return Counter(2, f.note) }

func TestHiddenInAReceiver(t *testing.T) { provisotest.Check(t, new(fixture).chart) }

type suite struct{ t *testing.T }

func (s suite) CheckCounter() {
	n := 0
	action := func(*sc.Step) { n++ }
	provisotest.Check(s.t, func() *sc.Chart { return Counter(2, action) })
}

func TestHiddenInASuite(t *testing.T) { reflect.ValueOf(suite{t}).Method(0).Call(nil) }

func init() {
	n := 0
	flag.Func("action", "", func(string) error { n++; return nil })
}

func TestHiddenWithALibrary(t *testing.T) {
	stored := flag.Lookup("action").Value.Set
	provisotest.Check(t, func() *sc.Chart { return Counter(2, func(*sc.Step) { _ = stored("") }) })
}

func TestHiddenInTheThirdCall(t *testing.T) {
	for _, model := range []func() *sc.Chart{counter(1), counter(2), Leaky} {
		provisotest.Check(t, model)
	}
}

func TestHiddenFromInterface(t *testing.T) { provisotest.Interface(t, Leaky, "none.fsp") }

func TestHiddenFromViolates(t *testing.T) { provisotest.Violates(t, Leaky, "") }

func TestHiddenFromConform(t *testing.T) { provisotest.Conform(t, Leaky, nil) }

func TestShared(t *testing.T) {
	provisotest.Check(t, func() *sc.System {
		var on bool
		lamp := sc.New("lamp").Data(&on)
		lamp.State("s").On("flip").Do(func(*sc.Step) { on = !on })
		eye := sc.New("eye")
		eye.State("s").On("see").If(func() bool { return on })
		return sc.Compose(lamp, eye)
	})
}

func TestForeign(t *testing.T) { provisotest.Check(t, sc.New, "target.args=name") }

func TestAnotherModel(t *testing.T) {
	n := 1
	t.Run("first", func(*testing.T) { n = 2 })
	t.Run("second", func(t *testing.T) { provisotest.Check(t, counter(n)) })
}

// The models differ only beyond what a fingerprint covers.
func TestAnotherLargeModel(t *testing.T) {
	fails := false
	t.Run("first", func(*testing.T) { fails = true })
	t.Run("second", func(t *testing.T) {
		ok := !fails
		provisotest.Check(t, func() *sc.Chart { return Counter(12_000, func(s *sc.Step) { s.Assert(ok, "late") }) })
	})
}

func TestBuiltAsAsked(t *testing.T) { provisotest.Check(t, Linked) }

func deadline(most int) func() *sc.System {
	return func() *sc.System {
		c, p := sc.New("c"), sc.New("p")
		set, due := c.State("set"), c.State("due").Urgent()
		set.After(3).Goto(due)
		due.On("ring").Goto(set)
		x := p.Clock("x")
		p.State("s").While(x.AtMost(most)).On("ring").Reset(x)
		return sc.Compose(c).Require(p)
	}
}

func TestPassesWithClocks(t *testing.T) { provisotest.Check(t, deadline(3)) }

func TestAnotherTimedModel(t *testing.T) {
	most := 3
	t.Run("first", func(*testing.T) { most = 2 })
	t.Run("second", func(t *testing.T) { provisotest.Check(t, deadline(most)) })
}

func TestUnreached(t *testing.T) {
	ready := false
	t.Run("first", func(*testing.T) { ready = true })
	t.Run("second", func(t *testing.T) {
		if ready {
			provisotest.Check(t, counter(1))
		}
	})
}

func TestExits(t *testing.T) {
	provisotest.Check(t, func() *sc.Chart { return Counter(1, func(*sc.Step) { os.Exit(3) }) })
}

func TestPassesInATable(t *testing.T) {
	if provisotest.Check(t, counter(7)).States != 8 {
		t.Fatal("a call before the subtests")
	}
	for n, name := range []string{"same", "same", "a (b|c) [d]/e", ""} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for more := range 2 {
				if got := provisotest.Check(t, counter(n+more)).States; got != n+more+1 {
					t.Fatalf("%d states", got)
				}
			}
		})
	}
}

func TestPassesWithGlobalData(t *testing.T) {
	for range 2 {
		if got := provisotest.Check(t, Global).States; got != 3 {
			t.Errorf("%d states", got)
		}
	}
}

// The audit must not blame the chart for what another goroutine does to the implementation.
func TestPassesBesideAGoroutine(t *testing.T) {
	var work sync.WaitGroup
	t.Cleanup(work.Wait)
	work.Go(func() {
		for t.Context().Err() == nil {
			ticks.Add(1)
			time.Sleep(50 * time.Microsecond)
		}
	})
	provisotest.Check(t, counter(20_000))
}

func TestPassesAfterSetUp(t *testing.T) {
	if os.Getenv("USER_SET_UP") != "" {
		t.Fatal("the set-up has leaked into a new run")
	}
	if _, err := os.Stat("user.go"); err != nil {
		t.Fatal(err)
	}
	// The copy's set-up must be undone too.
	mark := filepath.Join(os.Getenv("USER_MARKS"), fmt.Sprint(os.Getpid()))
	t.Cleanup(func() { _ = os.Remove(mark) })
	t.Setenv("USER_SET_UP", "done")
	t.Chdir(t.TempDir())
	for _, name := range []string{mark, "up.es"} {
		if err := os.WriteFile(name, []byte("up\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if got := provisotest.Check(t, counter(5), "sc.script=up.es").States; got != 2 {
		t.Errorf("%d states", got)
	}
	if got := provisotest.Check(t, counter(*limit)).States; got != 5 {
		t.Errorf("%d states", got)
	}
}

// Only the audit knows that the table is constant, and keeps pointers into it as they are.
func TestPassesWithConstants(t *testing.T) {
	provisotest.Check(t, func() *sc.Chart {
		table := []int{1, 2}
		var at *int
		c := sc.New("c").Data(&at)
		c.State("s").On("point").Do(func(s *sc.Step) { at = &table[s.Choose(2)] })
		return c.Invariant("in the table", func() bool { return at == nil || at == &table[0] || at == &table[1] })
	})
}
