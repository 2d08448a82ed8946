//go:build !proviso

package provisotest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/engine/report"
)

// Check searches the model's whole state space. The test fails unless the verdict
// is "holds", and so also if the search is incomplete.
func Check(t testing.TB, model any, settings ...string) Result {
	t.Helper()
	return do(t, model, append(slices.Clip(settings), "shell=check"), func(c *call) (Result, error) {
		t.Helper()
		r, err := c.job()
		if err != nil {
			return Result{}, err
		}
		if r.Verdict != report.Holds {
			return resultOf(r), errors.New(c.word(r))
		}
		t.Log(c.word(r))
		return resultOf(r), nil
	})
}

// Violates is [Check] for a model with a known defect. The test fails unless there
// is a violation whose "kind: message" contains want. The setting shell=learn makes
// that a violation which no environment can prevent.
func Violates(t testing.TB, model any, want string, settings ...string) Result {
	t.Helper()
	return do(t, model, settings, func(c *call) (Result, error) {
		t.Helper()
		r, err := c.job()
		if err != nil {
			return Result{}, err
		}
		result := resultOf(r)
		for _, v := range r.Violations {
			if found := v.Kind + ": " + v.Message; strings.Contains(found, want) {
				t.Logf("as expected, %s (%s)", found, report.Abridge(v.Trace, mostShown))
				c.warn(r.Warnings)
				result.Trace, result.Loop = v.Trace, v.Loop
				return result, nil
			}
		}
		return result, fmt.Errorf("no violation says %q:\n%s", want, c.word(r))
	})
}

// mostShown is how many items of a list a message names.
const mostShown = 10

func resultOf(r *report.Report) (result Result) {
	if r.Counts != nil {
		result.States, result.Transitions = r.States, r.Transitions
	}
	if len(r.Violations) > 0 {
		result.Trace, result.Loop = r.Violations[0].Trace, r.Violations[0].Loop
	}
	return result
}
