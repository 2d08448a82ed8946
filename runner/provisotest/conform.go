//go:build !proviso

package provisotest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/label"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
)

func newEvent(text string) (e Event) {
	e.Name, e.Args = vm.SplitLabel(text)
	for i, arg := range e.Args {
		if plain, err := strconv.Unquote(arg); err == nil && arg[0] == '"' {
			e.Args[i] = plain
		}
	}
	return e
}

// Conform drives implementations along paths that cover the model's transitions,
// a fresh one for each path, and compares them with the model after every step.
// The test fails with the shortest path found on which they differ.
//
// Steps on which the model itself fails are not driven: that is for [Check]. The
// settings may be target.args, search.max_states, search.max_memory and
// vm.step_timeout, which also bounds each call into the implementation.
func Conform(t testing.TB, model any, fresh func() Implementation, settings ...string) {
	t.Helper()
	do(t, model, settings, func(c *call) (Result, error) {
		t.Helper()
		d, err := c.conform(fresh)
		if d != nil {
			c.path = strconv.Itoa(c.number) + ":" + strings.Join(d.events, ",")
			c.verb, c.events = "simulate", d.events
			return Result{}, errors.New(d.text)
		}
		return Result{}, err
	})
}

// Departs is [Conform] for an implementation with a known defect. The test fails
// unless it differs from the model, and the result's Trace is the path.
func Departs(t testing.TB, model any, fresh func() Implementation, settings ...string) Result {
	t.Helper()
	return do(t, model, settings, func(c *call) (Result, error) {
		t.Helper()
		d, err := c.conform(fresh)
		if d != nil {
			t.Log("as expected, " + report.Shorten(d.text, packageDir))
			return Result{Trace: d.events}, nil
		}
		if err == nil {
			err = errors.New("the implementation conforms to the chart, and was expected not to")
		}
		return Result{}, err
	})
}

// pathVariable holds the number of a call within its test, a colon, and the events
// of the only path that this call is to drive.
const pathVariable = "PROVISO_PATH"

var conformKeys = []string{config.Target.Name, config.Args.Name, config.MaxStates.Name, config.MaxMemory.Name, config.StepTimeout.Name}

// statesOf returns the most states that a space may have.
func statesOf(cfg *config.Config) int { return cmp.Or(cfg.Int(config.MaxStates), defaultStates) }

// conform returns a departure or an error, or neither.
func (c *call) conform(fresh func() Implementation) (*departure, error) {
	c.t.Helper()
	c.verb = ""
	if others := without(slices.Sorted(maps.Keys(c.cfg.Settings)), conformKeys); len(others) > 0 {
		return nil, fmt.Errorf("%s has no effect on an implementation's paths; the keys that do are %s", others[0], strings.Join(conformKeys[1:], ", "))
	}
	a, err := c.ask(question{Job: job.Request{Config: c.cfg}, Space: true})
	if err != nil {
		return nil, err
	}
	if len(a.Space.Starts) == 0 || slices.ContainsFunc(a.Space.Starts, func(i int) bool { return a.Space.Nodes[i].Views == nil }) {
		return nil, errors.New("incomplete: " + a.Report.Reason)
	}
	c.warn(a.Report.Warnings)
	tour := newTour(&driver{space: a.Space, ctx: c.ctx, fresh: fresh, timeout: c.cfg.Duration(config.StepTimeout)}, a.Report.Reason)

	if only := os.Getenv(pathVariable); only != "" {
		number, events, _ := strings.Cut(only, ":")
		if n, err := strconv.Atoi(number); err != nil {
			return nil, fmt.Errorf("%s is %q, and must be a call's number and its events, as in 1:open,shut", pathVariable, only)
		} else if n == c.number {
			c.t.Logf("warning: %s is set, so only one path is driven", pathVariable)
			return tour.replay(label.Split(events))
		}
	}
	d, err := tour.run()
	if d != nil || err != nil {
		return d, err
	}
	summary, err := tour.summary()
	c.t.Log(summary)
	if err == nil && a.Report.Reason != "" && a.Report.States < statesOf(c.cfg) {
		err = errors.New("incomplete: " + a.Report.Reason) // a step has hung, say, and it is not the size of the space that ended the search
	}
	return nil, err
}
