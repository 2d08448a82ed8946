//go:build !proviso

package provisotest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"hash"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	_ "github.com/proviso-go/proviso/runner/driver" // the probes call it, so it must be vendored too
	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/model/tck"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/host/backend/native"
	"github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
)

// This file puts a question to a copy of the test binary that has the audit's
// probes. assignment.go is that copy's side.

const auditVariable = "PROVISO_AUDIT"

// The copy starts as this process did, whatever its tests have changed since.
var (
	packageDir, _ = os.Getwd()
	environment   = os.Environ()
	tempDir       = os.TempDir()
)

// windDown is how long the copy has to answer after the deadline.
const windDown = 2 * time.Second

var compiled struct {
	once    sync.Once
	program string
	err     error
}

func (c *call) askCopy(q question) (answer, error) {
	compiled.once.Do(func() { compiled.program, compiled.err = native.BuildTests(c.ctx, packageDir, buildOptions()) })
	var a answer
	err := compiled.err
	if err == nil {
		a, err = c.runCopy(q)
	} else {
		err = fmt.Errorf("%w\nthe audit needs the go command, and the test's source in the working folder", err)
	}
	if err == nil {
		err = c.checkSameModel(q, a)
	}
	switch {
	case err == nil:
		return a, nil
	case c.ctx.Err() != nil:
		return a, fmt.Errorf("incomplete: %w", context.Cause(c.ctx))
	}
	return a, fmt.Errorf("the model cannot be audited: %w\n%s=off does without the audit, but may pass a model that keeps state outside its Data", err, auditVariable)
}

var errAnotherModel = errors.New("the test built another model when it was run again, on its own; a model must not depend on other tests, on chance, " +
	"or on the order of a map (give each entry a subtest); if the test was built with -overlay, -modfile or -ldflags, put them in GOFLAGS")

// checkSameModel makes sure that the copy has answered for the model of this process. The copy's
// test has run alone, and not every flag of this binary's build can be found out.
func (c *call) checkSameModel(q question, audited answer) error {
	if audited.Fingerprint != "" && audited.Fingerprint != c.fingerprint(q) {
		return errAnotherModel
	}
	if q.Space || audited.Report.Verdict != report.Holds {
		return nil
	}
	// A fingerprint covers only the start of a search, so the job has to hold here too.
	own := outcome(q.answer(c.ctx, c.model).Report)
	if own == outcome(audited.Report) {
		return nil
	}
	// The audit also makes a search more exact, which may be all the difference.
	q.Unaudited = true
	unaudited, err := c.runCopy(q)
	if err == nil && (own != outcome(unaudited.Report) || unaudited.Report.Verdict == report.Incomplete) {
		return errAnotherModel
	}
	return err
}

// outcome returns the part of a report on which a test's passing rests.
func outcome(r *report.Report) string {
	if r.Assumption == nil {
		return r.Verdict
	}
	return r.Verdict + "\n" + r.Assumption.FSP
}

func (c *call) runCopy(q question) (a answer, err error) {
	dir, err := os.MkdirTemp(tempDir, "provisotest-")
	if err != nil {
		return a, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	deadline, _ := c.ctx.Deadline()
	order, err := json.Marshal(task{
		Test: c.t.Name(), Number: c.number, Question: q, Deadline: deadline,
		Earlier: history.of(topLevel(c.t.Name())), Answer: filepath.Join(dir, "answer"),
	})
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "task"), order, 0o600)
	}
	if err != nil {
		return a, err
	}

	if !deadline.IsZero() {
		deadline = deadline.Add(windDown)
	}
	ctx, cancel := until(deadline)
	defer cancel()
	cmd := exec.CommandContext(ctx, compiled.program, append([]string{"-test.run=" + pattern(c.t.Name())}, ownArguments()...)...)
	cmd.Dir, cmd.WaitDelay = packageDir, time.Second
	cmd.Env = append(slices.Clip(environment), taskVariable+"="+filepath.Join(dir, "task"))
	if _, err := cmd.StdinPipe(); err != nil { // which closes if this process dies
		return a, err
	}
	output, ended := cmd.CombinedOutput()
	reply, err := os.ReadFile(filepath.Join(dir, "answer"))
	if err != nil {
		if ended == nil {
			ended = errors.New("it did not come to this call")
		}
		return a, fmt.Errorf("the test was run again, on its own, and gave no verdict: %w\n%s", ended, indent(string(output)))
	}
	return a, json.Unmarshal(reply, &a)
}

func indent(lines string) string {
	return "    " + strings.ReplaceAll(strings.TrimSpace(lines), "\n", "\n    ")
}

// ownArguments returns this binary's arguments, less those that pick tests or ask for output.
func ownArguments() (kept []string) {
	for args := os.Args[1:]; len(args) > 0; args = args[1:] {
		name, _, hasValue := strings.Cut(strings.TrimLeft(args[0], "-"), "=")
		f := flag.Lookup(name)
		if f == nil || !strings.HasPrefix(name, "test.") || name == "test.short" {
			kept = append(kept, args[0])
		} else if _, isSwitch := f.Value.(interface{ IsBoolFlag() bool }); !hasValue && !isSwitch && len(args) > 1 {
			args = args[1:]
		}
	}
	return kept
}

// fingerprintStates bounds the cost of a fingerprint.
const fingerprintStates = 10_000

// fingerprint sums up a call and the start of its model's state space, so that the
// copy's verdict is not taken for that of another model. It runs the model unaudited.
func (c *call) fingerprint(q question) string {
	req, limit := q.Job, min(cmp.Or(q.Job.Config.Int(config.MaxStates), fingerprintStates), fingerprintStates)
	if q.Space { // all of which is driven
		limit = statesOf(req.Config)
	}
	running.Lock()
	defer running.Unlock()
	d := digest{sha256.New()}
	_, file, line := c.function()
	d.add(c.place, filepath.Base(file), line)
	charts, err := chartsOf(c.ctx, c.model, req.Config)
	if err == nil {
		shared := statechart.Options{Replays: &statechart.Replays{}}
		model := func() (*vm.Network, error) {
			model, err := charts()
			if err != nil {
				return nil, err
			}
			return statechart.Compile(model, shared)
		}
		opts := vm.Options{
			Workers: 1, AllErrors: true, Deadlock: true, Listeners: []vm.Listener{d},
			MaxStates:   limit,
			StepTimeout: req.Config.Duration(config.StepTimeout),
		}
		if _, err = vm.Search(c.ctx, model, opts); errors.Is(err, vm.ErrClocks) {
			err = d.addTimed(c.ctx, model, opts)
		}
	}
	return fmt.Sprintf("%x %t", d.Sum(nil), err == nil)
}

// needsFingerprint reports whether a test may pass on the strength of a report.
func needsFingerprint(r *report.Report, q question) bool {
	return r.Error == "" && (q.Space || r.Verdict != report.Incomplete)
}

// A digest is the observer that hashes a search.
type digest struct{ hash.Hash }

func (d digest) add(values ...any) { _, _ = fmt.Fprintln(d, values...) } // a hash takes all

// addTimed hashes the automata of a model with clocks, as far as a search unfolds them.
func (d digest) addTimed(ctx context.Context, model vm.Model, opts vm.Options) error {
	opts.Listeners = nil
	var text string
	err := vm.UnfoldTimed(ctx, model, opts, func(t *vm.Timed) error {
		result, err := t.Search(ctx, opts)
		if err == nil {
			text = fmt.Sprint(result.Violations, tck.Format(t.Network))
		}
		return err
	})
	if err == nil { // work that hangs is left behind, and may yet write
		d.add(text)
	}
	return err
}

func (d digest) SearchStarted(alphabet []string) { d.add(alphabet) }
func (d digest) StateAdvanced(t vm.Transition)   { d.add(t.From, t.Label, t.To) }
