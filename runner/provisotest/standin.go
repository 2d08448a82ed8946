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
	mostRuns   = 10_000
	mostFaults = 200 // in one run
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
// calls each time. If the calls come from several goroutines, use it within [Explore] or under "proviso test".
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

	first, only, err := givenChoices()
	if err != nil {
		t.Fatal(err)
	}
	runs := 0
	for queue := []*plan{first}; len(queue) > 0; queue = queue[1:] {
		if runs == mostRuns {
			t.Errorf("incomplete: the double's choices have more than %d combinations; %s", mostRuns, boundFaults)
			return
		}
		runs++
		p := queue[0]
		if !p.run(t, model, f) {
			return
		}
		if only {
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
	given []choice
	made  []choice
}

// A choice that comes from the environment has no count.
type choice struct {
	what         string
	taken, count int
}

func givenChoices() (p *plan, given bool, err error) {
	p = &plan{}
	text := os.Getenv(choicesVariable)
	if text == "" {
		return p, false, nil
	}
	for word := range strings.SplitSeq(text, ",") {
		n, err := strconv.Atoi(word)
		if err != nil || n < 0 {
			return nil, false, fmt.Errorf("%s is %q, and must list numbers, as in 0,2,1", choicesVariable, text)
		}
		p.given = append(p.given, choice{taken: n})
	}
	return p, true, nil
}

var errUnrepeatable = errors.New("the test does not make the same calls each time, so its faults cannot all be tried; if it has goroutines, put StandIn within Explore")

func (p *plan) choose(what string, n int) (int, error) {
	c := choice{what: what, count: n}
	if i := len(p.made); i < len(p.given) {
		c.taken = p.given[i].taken
		if c.taken >= n || p.given[i].count > 0 && c != p.given[i] {
			return 0, errUnrepeatable
		}
	}
	p.made = append(p.made, c)
	return c.taken, nil
}

// run runs the subtest of a plan, and reports whether to go on.
func (p *plan) run(t *testing.T, model any, f func(*testing.T, *Double)) bool {
	t.Helper()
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
	case len(p.made) < len(p.given) && p.given[0].count > 0:
		t.Error(errUnrepeatable)
	case p.faults() > mostFaults:
		t.Errorf("incomplete: one run has more than %d faults, so there may be no end of them; %s", mostFaults, boundFaults)
	default:
		return true
	}
	return false
}

func (p *plan) faults() (n int) {
	for _, c := range p.given {
		n += min(c.taken, 1)
	}
	return n
}

func (p *plan) name() string {
	if len(p.given) == 0 {
		return "no_faults"
	}
	return "choices_" + spellChoices(p.given)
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

// others returns the plans that have one more fault than this one, after all of its own.
func (p *plan) others() (plans []*plan) {
	for i := len(p.given); i < len(p.made) && len(plans) <= mostRuns; i++ {
		for c := p.made[i]; c.taken+1 < c.count && len(plans) <= mostRuns; {
			c.taken++
			plans = append(plans, &plan{given: append(slices.Clone(p.made[:i]), c)})
		}
	}
	return plans
}

// quietly matters only where schedules are explored.
func quietly(f func()) { f() }
