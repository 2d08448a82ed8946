// Package jobtest does jobs in a test's own process, on files that are given as text.
package jobtest

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
)

// Files are the inputs of a job, by the names that its settings use.
type Files map[string]string

// A Case is a job, and what it must report.
type Case struct {
	// Settings are key=value words, separated by blanks.
	Settings string
	// Want begins with the verdict or "error", and a colon. The rest is part of the report's JSON.
	Want string
}

// Run does a job as the command would, and any that it delegates in this process too.
// A Go target is looked up among funcs.
func Run(t *testing.T, v *job.Verb, files Files, funcs map[string]any, settings string) job.Response {
	t.Helper()
	cfg, err := config.New(append(strings.Fields(settings), "shell="+v.Name)...)
	if err != nil {
		t.Fatal(err)
	}
	inputs := map[string]string{}
	for name, text := range files {
		inputs[Path(t, name)] = text
	}
	host := job.Host{Funcs: funcs}
	host.Delegate = func(ctx context.Context, v *job.Verb, req job.Request) job.Response {
		req.Inputs = inputs
		return job.Run(ctx, v, req, job.Host{Funcs: funcs})
	}
	return job.Lead(t.Context(), v, job.Request{Config: cfg}, host)
}

// Path returns the name under which a job knows a file.
func Path(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs(name)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Check runs some cases.
func Check(t *testing.T, v *job.Verb, files Files, funcs map[string]any, cases []Case) {
	t.Helper()
	for _, c := range cases {
		r := Run(t, v, files, funcs, c.Settings).Report
		text, err := json.Marshal(r)
		if err != nil {
			t.Fatal(err)
		}
		verdict, part, _ := strings.Cut(c.Want, ":")
		if cmp.Or(r.Verdict, "error") != verdict || !strings.Contains(string(text), strings.TrimSpace(part)) {
			t.Errorf("%s %s gives\n\t%s\nwant\n\t%s", v.Name, c.Settings, text, c.Want)
		}
	}
}
