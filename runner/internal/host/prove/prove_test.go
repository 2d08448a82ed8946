package prove

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/host/prove/smt/smttest"
)

// Time is virtual here.
func TestDefaultTimeLimit(t *testing.T) {
	smttest.Need(t)
	for setting, want := range map[string]string{
		"shell=prove":         "the default time limit of 1m0s was reached; raise it with --max-time",
		"shell=verify":        "the default time limit of 1m0s",
		"search.max_time=10m": "the time limit of 10m0s",
		"search.max_time=0":   "",
	} {
		cfg, err := config.New(setting, "search.max_memory=100G")
		if err != nil {
			t.Fatal(err)
		}
		synctest.Test(t, func(t *testing.T) {
			wait := func(ctx context.Context, _ *refinement) error {
				select {
				case <-ctx.Done():
				case <-time.After(11 * time.Minute):
				}
				return ctx.Err()
			}
			v := &job.Verb{Lead: func(ctx context.Context, j *job.Job) error {
				refine(ctx, j, wait)
				return nil
			}}
			r := job.Lead(t.Context(), v, job.Request{Config: cfg}, job.Host{}).Report
			if !strings.HasPrefix(r.Reason, want) || (r.Verdict == report.Incomplete) != (want != "") {
				t.Errorf("%s: got %s: %s", setting, r.Verdict, r.Reason)
			}
			time.Sleep(time.Minute) // for the watch on memory to end
		})
	}
}
