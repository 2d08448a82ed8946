//go:build !proviso

package provisotest

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// The limits on the runs of one call of StandIn.
const (
	mostRuns    = 10_000
	mostFaults  = 200    // in one run
	mostChoices = 10_000 // likewise
)

// choicesVariable holds the choices of the only run that StandIn is to make.
const choicesVariable = "PROVISO_CHOICES"

// standing has the names of the tests that are within StandIn.
var standing sync.Map

// StandIn calls f with a [Double] that runs the model, in a subtest for each combination of the model's
// choices. Those with the fewest faults come first, where a fault is any choice but the first: so let
// that stand for success. It stops at the first subtest that fails.
//
// The test fails if the double is misused, or if f leaves a chart that has a final or resting state in
// none of them. It also fails if there are too many combinations to try, or if f does not make the same
// calls each time. To try the schedules of its goroutines too, use it within [Explore] or under "proviso test".
// Then f is called once in each execution, and the choices are those of [Choose].
//
// The model is a function without parameters. For several dependencies, compose their charts.
func StandIn(t *testing.T, model any, f func(*testing.T, *Double)) {
	t.Helper()
	if assignment != nil { // this copy is only to audit a model
		return
	}
	for name := t.Name(); name != ""; name = name[:max(strings.LastIndexByte(name, '/'), 0)] {
		if _, within := standing.Load(name); within {
			t.Fatal("StandIn is called within StandIn; for several dependencies, compose their charts")
		}
	}
	standing.Store(t.Name(), nil)
	defer standing.Delete(t.Name())

	listed, err := listedChoices()
	if err != nil {
		t.Fatal(err)
	}
	runs := 0
	for queue := []*plan{{listed: listed}}; len(queue) > 0; queue = queue[1:] {
		if runs == mostRuns {
			t.Errorf("incomplete: the double's choices have more than %d combinations; %s", mostRuns, boundFaults)
			return
		}
		runs++
		p := queue[0]
		queue[0] = nil
		if !p.run(t, model, f) {
			return
		}
		if listed != nil {
			t.Logf("warning: %s is set, so only one combination is tried", choicesVariable)
			return
		}
		if len(queue) <= mostRuns {
			queue = append(queue, p.others()...)
		}
	}
	t.Logf("all combinations of the double's choices were tried: %d", runs)
}

const boundFaults = "let the chart count its faults, and stop making them"

// A plan is the choices of one run. Beyond those that are given, it takes the first way each time.
type plan struct {
	// The given choices are the kept ones, which it shares with other plans, and then the new fault.
	kept  []choice
	fault *choice
	// listed has the ways that the environment gives in their place, in the order of the run.
	listed []int

	// These are of the run.
	given map[point]choice // those that have yet to be made
	times map[string]int
	made  []choice
	free  []choice // those of them that were not given
}

// A point is a choice in a run. It does not go by position, so goroutines may make their calls in any order.
type point struct {
	call string
	time int // how many choices such calls have made before
}

type choice struct {
	point
	taken, count int
}

func listedChoices() (ways []int, err error) {
	text := os.Getenv(choicesVariable)
	if text == "" {
		return nil, nil
	}
	for word := range strings.SplitSeq(text, ",") {
		n, err := strconv.Atoi(word)
		if err != nil || n < 0 {
			return nil, fmt.Errorf("%s is %q, and must list numbers, as in 0,2,1", choicesVariable, text)
		}
		ways = append(ways, n)
	}
	return ways, nil
}

var errUnrepeatable = errors.New("the test does not make the same calls each time, so its faults cannot all be tried; if it has goroutines, put StandIn within Explore")

// choices returns those that are given.
func (p *plan) choices() []choice {
	if p.fault == nil {
		return nil
	}
	return append(slices.Clip(p.kept), *p.fault)
}

func (p *plan) choose(call string, n int) (int, error) {
	c := choice{point: point{call, p.times[call]}, count: n}
	p.times[call]++
	given, ok := p.given[c.point]
	switch i := len(p.made); {
	case i == mostChoices:
		return 0, fmt.Errorf("one run makes more than %d choices; the first way of each should stand for success", mostChoices)
	case i < len(p.listed) && p.listed[i] >= n:
		return 0, fmt.Errorf("%s has %d for a choice among %d ways", choicesVariable, p.listed[i], n)
	case i < len(p.listed):
		c.taken = p.listed[i]
	case !ok:
		p.free = append(p.free, c)
	case given.count != n:
		return 0, errUnrepeatable
	default:
		c.taken = given.taken
		delete(p.given, c.point)
	}
	p.made = append(p.made, c)
	return c.taken, nil
}

// run runs the subtest of a plan, and reports whether to go on.
func (p *plan) run(t *testing.T, model any, f func(*testing.T, *Double)) bool {
	t.Helper()
	p.given, p.times = map[point]choice{}, map[string]int{}
	for _, c := range p.choices() {
		p.given[c.point] = c
	}
	var started, ended bool
	passed := t.Run(p.name(), func(inner *testing.T) {
		inner.Helper()
		started = true
		inner.Cleanup(func() { ended = true })
		play(inner, model, f, p.choose)
	})
	switch {
	case !started:
		t.Log("warning: -run or -skip leaves out a combination, and all that follow from it")
		return true
	case !ended:
		t.Error("the function that StandIn calls must not call t.Parallel: each run tells which is next")
	case !passed:
		t.Log("To repeat:\n    " + (&call{t: t}).goTest(choicesVariable, spellChoices(p.made)))
	case len(p.given) > 0:
		t.Error(errUnrepeatable)
	case p.faults() > mostFaults:
		t.Errorf("incomplete: one run has more than %d faults, so there may be no end of them; %s", mostFaults, boundFaults)
	default:
		return true
	}
	return false
}

func (p *plan) faults() (n int) {
	for _, c := range p.made {
		n += min(c.taken, 1)
	}
	return n
}

func (p *plan) name() string {
	switch {
	case p.listed != nil:
		return "choices_" + os.Getenv(choicesVariable)
	case p.fault == nil:
		return "no_faults"
	}
	return "choices_" + spellChoices(p.choices())
}

// spellChoices leaves out the first ways at the end, which are taken anyway.
func spellChoices(choices []choice) string {
	var words []string
	for _, c := range choices {
		words = append(words, strconv.Itoa(c.taken))
	}
	for len(words) > 1 && words[len(words)-1] == "0" {
		words = words[:len(words)-1]
	}
	return strings.Join(words, ",")
}

// others returns the plans that have one more fault than this one, in a choice that it has left free.
func (p *plan) others() (plans []*plan) {
	all := slices.Concat(p.choices(), p.free)
	for i := len(all) - len(p.free); i < len(all); i++ {
		for taken := 1; taken < all[i].count && len(plans) <= mostRuns; taken++ {
			plans = append(plans, &plan{kept: all[:i], fault: &choice{all[i].point, taken, all[i].count}})
		}
	}
	return plans
}

// quietly matters only where schedules are explored.
func quietly(f func()) { f() }
