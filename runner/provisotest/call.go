//go:build !proviso

package provisotest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/engine/verb"
	"github.com/proviso-go/proviso/runner/internal/host/files"
	"github.com/proviso-go/proviso/runner/internal/host/guard"
	"github.com/proviso-go/proviso/statechart"
)

// A call is one use of a helper.
type call struct {
	t        testing.TB
	ctx      context.Context
	number   int    // among the calls of its test, from 1
	place    string // of the call, without its folder
	model    any
	settings []string
	cfg      *config.Config

	// What repeats a failure, where the test's name and the settings are not all.
	path   string   // the value of pathVariable
	verb   string   // the command's
	events []string // for the verb simulate
}

// do numbers a call, and reports the error of its body.
func do(t testing.TB, model any, settings []string, body func(*call) (Result, error)) Result {
	t.Helper()
	_, file, line, _ := runtime.Caller(2)
	c := &call{t: t, number: history.begin(t), place: fmt.Sprintf("%s:%d", filepath.Base(file), line), model: model, settings: settings}
	if assignment != nil {
		return assignment.attend(c)
	}
	var cancel context.CancelFunc
	c.ctx, cancel = until(deadlineOf(t))
	defer cancel()
	var result Result
	err := c.configure()
	if err == nil {
		result, err = body(c)
	}
	if err != nil {
		t.Error(report.Shorten(err.Error(), packageDir) + "\n" + c.repeat())
	}
	history.end(t, c.number, result)
	return result
}

// deadlineOf leaves a test some of its time, to report in. It is zero if there is no limit.
func deadlineOf(t testing.TB) time.Time {
	if timed, ok := t.(interface{ Deadline() (time.Time, bool) }); ok {
		if deadline, ok := timed.Deadline(); ok {
			return deadline.Add(-min(10*time.Second, time.Until(deadline)/4))
		}
	}
	return time.Time{}
}

var errDeadline = errors.New("the test's deadline is near (go test -timeout)")

func until(deadline time.Time) (context.Context, context.CancelFunc) {
	if deadline.IsZero() {
		return context.WithCancel(context.Background())
	}
	return context.WithDeadlineCause(context.Background(), deadline, errDeadline)
}

// modelName is what messages call the function that a helper is given.
const modelName = "model"

func (c *call) configure() error {
	if v := reflect.ValueOf(c.model); v.Kind() != reflect.Func || v.IsNil() {
		return fmt.Errorf("the model is a %T; pass the function that builds it, since a search needs several copies", c.model)
	}
	b, err := c.builder()
	if err != nil {
		return err
	}
	if b.IsSet(config.Target.Name) {
		return errors.New("target cannot be set: the model is the function that is passed")
	}
	b.Set(config.Target.Name, ".:"+modelName, settingsPlace())
	if c.cfg, err = b.Config(); err != nil {
		return err
	}
	if c.cfg.Word(config.Backend) == "yaegi" {
		return errors.New("vm.backend cannot be yaegi: a test's model is compiled with it")
	}
	c.verb = c.cfg.Word(config.Shell)
	return nil
}

func settingsPlace() config.Place {
	dir, _ := os.Getwd() // without it, a relative path stays so
	return config.Place{Origin: "settings", Dir: dir}
}

// builder returns one that has the call's settings.
func (c *call) builder() (*config.Builder, error) {
	var b config.Builder
	for _, s := range c.settings {
		key, value, ok := strings.Cut(strings.TrimPrefix(s, "+"), "=")
		if !ok {
			return nil, fmt.Errorf("the setting %q is not of the form key=value", s)
		}
		b.Set(strings.TrimSpace(key), strings.TrimSpace(value), settingsPlace())
	}
	return &b, nil
}

// job does what the configuration asks. Its report has a verdict.
func (c *call) job() (*report.Report, error) {
	c.t.Helper()
	v := job.Find(verb.Table, c.verb)
	if v == nil || v.Summary == "" || v.Lead != nil || v.Script != nil {
		return nil, c.cfg.Errorf(config.Shell, "only the command can %s", c.verb)
	}
	if _, err := guard.New(v, c.cfg); err != nil {
		return nil, err
	}
	req := job.Request{Config: c.cfg}
	if _, err := files.Read(v, &req); err != nil {
		return nil, err
	}
	a, err := c.ask(question{Verb: v.Name, Job: req})
	if err != nil {
		return nil, err
	}
	files.Write(c.cfg, a.Response, func(string) {})
	if a.Report.Error != "" {
		return nil, errors.New(a.Report.Error)
	}
	return a.Report, nil
}

func (c *call) warn(warnings []string) {
	c.t.Helper()
	for _, w := range warnings {
		c.t.Log("warning: " + report.Shorten(w, packageDir))
	}
}

// word returns the text of a report.
func (c *call) word(r *report.Report) string {
	topics := []string{"error", "trace", "result", "statistics"}
	if slices.Contains(c.cfg.List(config.ViolationTopics), "snapshot") {
		topics = append(topics, "snapshot")
	}
	if slices.Contains(c.cfg.List(config.Listener), "Coverage") {
		topics = append(topics, "coverage")
	}
	return strings.TrimSpace(r.Text(report.Style{Topics: topics, Dir: packageDir}))
}

// A question is the part of a call that runs the model.
type question struct {
	Verb  string
	Job   job.Request
	Space bool // chart the state space, in place of the job
	// Unaudited asks the copy to leave its probes off.
	Unaudited bool
}

// An answer has a report with an error or a verdict.
type answer struct {
	job.Response
	Space       *space
	Log         []job.Entry
	Fingerprint string
}

// running lets one model run at a time, as the audit requires.
var running sync.Mutex

func (q question) answer(ctx context.Context, model any) (a answer) {
	running.Lock()
	defer running.Unlock()
	if !q.Space {
		host := job.Host{Funcs: map[string]any{modelName: model}, Log: func(e job.Entry) { a.Log = append(a.Log, e) }}
		a.Response = job.Run(ctx, job.Find(verb.Table, q.Verb), q.Job, host)
		return a
	}
	charts, err := chartsOf(ctx, model, q.Job.Config)
	if err == nil {
		a.Space, a.Report, err = explore(ctx, charts, q.Job.Config)
	}
	if err != nil {
		a.Report = report.Failure(err)
	}
	return a
}

// chartsOf gives a model's function its arguments.
func chartsOf(ctx context.Context, function any, cfg *config.Config) (func() (statechart.Model, error), error) {
	m, err := job.LoadGo(ctx, cfg, map[string]any{modelName: function})
	if err != nil {
		return nil, err
	}
	return m.Charts, nil
}

// ask returns an answer with a verdict.
func (c *call) ask(q question) (a answer, err error) {
	c.t.Helper()
	switch mode := os.Getenv(auditVariable); mode {
	case "", "on":
		if a, err = c.askCopy(q); err != nil {
			return a, err
		}
	case "off":
		c.t.Logf("warning: %s=off, so a model that keeps state outside its Data may wrongly pass", auditVariable)
		a = q.answer(c.ctx, c.model)
	default:
		return a, fmt.Errorf("%s is %q, and must be on or off", auditVariable, mode)
	}
	c.warn(c.cfg.Notes)
	for _, e := range a.Log {
		c.t.Log(e.Logger + ": " + e.Message)
	}
	if a.Report.Error != "" {
		return a, errors.New(a.Report.Error)
	}
	return a, nil
}
