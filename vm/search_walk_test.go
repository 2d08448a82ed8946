package vm_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	sc "github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
)

func TestWalksAgreeWithReference(t *testing.T) {
	defects, found, steps, fewest := 0, 0, 0, 0
	eachDesign(t, 360, func(t *testing.T, d design, model vm.Model, want truth) {
		opts := d.options()
		opts.Random, opts.Seed, opts.AllErrors, opts.MaxStates = true, uint64(want.states), true, 5000
		result := search(t, model, opts)
		if result.Incomplete == "" {
			t.Error("the result is complete")
		}
		checkTraces(t, d, result)
		seen := map[defect]bool{}
		for _, v := range result.Violations {
			if !seen[defectOf(v)] {
				seen[defectOf(v)] = true
				steps, fewest = steps+len(v.Labels()), fewest+want.shortest[defectOf(v)]
			}
		}
		defects, found = defects+len(want.shortest), found+len(seen)
	})
	t.Logf("found %d of %d defects, in %d steps where %d would do", found, defects, steps, fewest)
	if found < defects*95/100 || steps > fewest*3/2 {
		t.Error("the walks find too little, or their traces are too long")
	}
}

func TestWalksDoNotDependOnWorkers(t *testing.T) {
	eachDesign(t, 120, func(t *testing.T, d design, model vm.Model, want truth) {
		opts := d.options()
		opts.Random, opts.Seed, opts.AllErrors, opts.MaxStates, opts.Workers = true, 7, want.states%2 == 0, 3000, 1
		alone := search(t, model, opts)
		opts.Workers = 5
		if shared := search(t, model, opts); !reflect.DeepEqual(alone, shared) {
			t.Errorf("one worker has %+v, and five have %+v", alone, shared)
		}
	})
}

// climber must climb to a height without a slip, while other events do nothing to help.
func climber(height int, onClimb func(height int)) vm.Model {
	return func() (*vm.Network, error) {
		at, noise := 0, 0
		c := sc.New("climber").Data(&at, &noise)
		s := c.State("climbing")
		s.On("climb").Do(func(*sc.Step) { at++; onClimb(at) })
		s.On("slip").Do(func(*sc.Step) { at = 0 })
		s.On("whistle").Do(func(s *sc.Step) { noise += s.Choose(1000) })
		return sc.Compile(c.Invariant("below the top", func() bool { return at < height }), sc.Options{})
	}
}

func TestWalksFindWhatAnEvenChoiceWouldNot(t *testing.T) {
	const height = 200 // which even choices reach once in 2²⁰⁰ tries
	lengths := map[int]bool{}
	for seed := range uint64(4) {
		result := search(t, climber(height, func(int) {}), vm.Options{Random: true, Seed: seed, MaxStates: 1_000_000})
		if len(result.Violations) != 1 || result.Incomplete != "" {
			t.Fatalf("seed %d: got %+v", seed, result)
		}
		if got := strings.Join(result.Violations[0].Labels(), ""); got != strings.Repeat("climb", height) {
			t.Errorf("seed %d: the trace is not the shortest: %s", seed, got)
		}
		lengths[result.Walks.Steps] = true
	}
	if len(lengths) == 1 {
		t.Error("the seed has no effect")
	}
}

func TestWalksKeepToTheirLimits(t *testing.T) {
	result := search(t, climber(20, func(int) {}), vm.Options{Random: true, MaxDepth: 19, MaxStates: 10_000})
	if result.Violations != nil || result.Depth != 19 || result.States != 10_000 || !strings.Contains(result.Incomplete, "cannot show") {
		t.Errorf("got %+v", result)
	}

	ctx, cancel := context.WithCancelCause(t.Context())
	model := climber(1<<30, func(height int) {
		if height == 500 {
			cancel(errors.New("interrupted"))
		}
	})
	result, err := vm.Search(ctx, model, vm.Options{Random: true})
	if err != nil || !strings.HasPrefix(result.Incomplete, "interrupted") {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestWalksGoOnWithoutAStepThatHangs(t *testing.T) {
	model := func() (*vm.Network, error) {
		c := sc.New("c")
		first, second := c.State("first"), c.State("second")
		first.On("hang").Do(func(*sc.Step) { <-t.Context().Done() })
		first.On("next").Goto(second)
		second.On("fail").Fail("failed")
		return sc.Compile(c, sc.Options{})
	}
	result := search(t, model, vm.Options{Random: true, MaxStates: 1000, StepTimeout: 200 * time.Millisecond})
	if len(result.Violations) != 1 || fmt.Sprint(result.Violations[0].Labels()) != "[next fail]" {
		t.Errorf("got %+v", result)
	}
}

func TestWalkThatDoesNotRepeatIsAnError(t *testing.T) {
	model := func() (*vm.Network, error) {
		hidden := 0
		c := sc.New("c")
		c.State("s").On("count").Do(func(s *sc.Step) { hidden++; s.Assert(hidden < 100, "too many") })
		return sc.Compile(c, sc.Options{})
	}
	if _, err := vm.Search(t.Context(), model, vm.Options{Random: true, MaxDepth: 10, Workers: 1}); !errors.Is(err, vm.ErrUnrepeatable) {
		t.Errorf("got %v", err)
	}
}
