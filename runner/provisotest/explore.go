//go:build !proviso

package provisotest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/host/files"
	"github.com/proviso-go/proviso/runner/internal/host/gotest"
	"github.com/proviso-go/proviso/runner/internal/host/guard"
)

// Emit gives an event, such as "open" or "put(1)", to the safety properties of "proviso test" or
// [Explore], which check it on every schedule. Anywhere else it does nothing.
func Emit(event string) {}

// Choose returns each number from 0 to n-1, in some execution of "proviso test" or [Explore].
// Anywhere else it returns 0, so let that stand for no fault. It panics if n is less than 1.
func Choose(n int) int {
	checked(n)
	return 0
}

// Explore runs f on every schedule of its goroutines, as "proviso test" does, and fails the test with the
// story of one that goes wrong. Settings are that verb's keys, such as test.budget=1s or
// safetyListener1.property=testdata/rule.fsp.
//
// The test also fails if the search is incomplete. With the setting expect=incomplete, it is enough
// that the search finds nothing; with expect=violated, it must find something.
//
// It is the whole test or subtest that is explored, in a copy of the test binary. So a test calls Explore
// once, and what it does before and after the call happens in each execution.
func Explore(t *testing.T, f func(*testing.T), settings ...string) {
	t.Helper()
	if assignment != nil { // this copy is only to audit a model
		return
	}
	c := &call{t: t}
	r, expected, err := c.exploreSchedules(settings)
	switch {
	case err != nil:
		t.Error(report.Shorten(err.Error(), packageDir))
	case r.Tests == nil && r.Skipped != nil:
		t.Skip("the test skips itself")
	case r.Verdict == expected, r.Verdict == report.Holds && expected == report.Incomplete:
		t.Log(c.word(r))
	case r.Verdict == report.Incomplete && expected == report.Holds:
		t.Error(c.word(r) + "\nGive it a longer test.budget, or accept a search that finds nothing with the setting expect=incomplete.")
	default:
		t.Errorf("the verdict is not %q:\n%s", expected, c.word(r))
	}
}

// explored has the tests that have called Explore.
var explored sync.Map

// exploreSchedules returns the report on the call's test, and the verdict that the settings expect.
func (c *call) exploreSchedules(settings []string) (r *report.Report, expected string, err error) {
	if _, again := explored.LoadOrStore(c.t, true); again {
		return nil, "", errors.New("a test can call Explore only once; give each call a subtest")
	}
	expected = report.Holds
	for _, s := range settings {
		if verdict, ok := strings.CutPrefix(strings.TrimPrefix(s, "+"), "expect="); ok {
			expected = verdict
		} else {
			c.settings = append(c.settings, s)
		}
	}
	if !slices.Contains([]string{report.Holds, report.Violated, report.Incomplete}, expected) {
		return nil, "", fmt.Errorf("expect: %q is not one of holds, violated, incomplete", expected)
	}
	b, err := c.builder()
	if err != nil {
		return nil, "", err
	}
	if c.cfg, err = b.Config(); err != nil {
		return nil, "", err
	}
	if err := c.cfg.RefuseKeys("Explore", config.Shell, config.Page, config.Sequence, gotest.Packages, gotest.Pattern); err != nil {
		return nil, "", err
	}
	c.warn(c.cfg.Notes)
	c.cfg = c.cfg.With(config.Shell, gotest.Verb.Name).With(gotest.Pattern, pattern(c.t.Name()))
	v := gotest.For(gotest.Caller{Name: c.t.Name(), Dir: packageDir, Build: buildOptions(), Args: ownArguments(), Env: environment})
	if _, err := guard.New(v, c.cfg); err != nil {
		return nil, "", err
	}
	running.Lock() // it takes all cores
	defer running.Unlock()
	ctx, cancel := until(deadlineOf(c.t))
	defer cancel()
	response := job.Lead(ctx, v, job.Request{Config: c.cfg}, job.Host{})
	files.Write(c.cfg, response, func(string) {})
	if response.Report.Error != "" {
		return nil, "", errors.New(response.Report.Error)
	}
	return response.Report, expected, nil
}
