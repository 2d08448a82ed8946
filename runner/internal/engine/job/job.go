// Package job does what a configuration asks of a model: properties in, report
// out. It reads and writes no files, and uses only the standard library, so it
// runs alike in the command, in a model's driver and in a user's test.
package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/folder"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/engine/trace"
	"github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
	"github.com/proviso-go/proviso/vm/object"
)

// A Request is a job. Its verb is the configuration's shell.
type Request struct {
	Config *config.Config
	// Files holds the text of each of the configuration's [Inputs].
	Files map[string]string
	// Proof is what the folder of verify.proof holds, for a job that reads it.
	Proof Stored
	// Old is what the job on the model before an upgrade has found.
	Old Baseline
	// Abstractions stand for the Go functions that keys name.
	Abstractions map[string]Abstraction
	// Terminal says that a person can be asked.
	Terminal bool
}

// Stored is the files of a proof, or the Problem with reading them.
type Stored struct {
	Files   folder.Files
	Problem string
}

// Inputs returns the files that a configuration names for the job to read, by key.
func Inputs(cfg *config.Config) map[string]string {
	keys := []string{"sc.script", "sc.constraint", "trace.file", "assumption.file"}
	for _, prefix := range cfg.Indexed("safetyListener") {
		keys = append(keys, prefix+".assumption", prefix+".property")
	}
	for _, prefix := range cfg.Indexed("include") {
		keys = append(keys, prefix+".file")
	}
	inputs := map[string]string{}
	for _, key := range keys {
		if path := cfg.Path(key); path != "" {
			inputs[key] = path
		}
	}
	if path, _ := cfg.Target(); IsFSP(path) || IsTCK(path) {
		inputs["target"] = path
	}
	for _, prefix := range cfg.Indexed("part") {
		if path, _ := config.SplitTarget(cfg.Get(prefix + ".target")); IsFSP(path) || IsAut(path) {
			inputs[prefix+".target"] = path
		}
	}
	return inputs
}

// A Response is a report, and the text of each file that the job wants written.
type Response struct {
	Report *report.Report
	Files  map[string]string
	// Graphs are to be written too. One that has no file is under "".
	Graphs map[string]*lts.LTS
	// Proof is to replace that in the folder of verify.proof.
	Proof folder.Files
	// Outlines are those of the model before an upgrade.
	Outlines Baseline
	// Picture has the parts that draw has found, or the proof for a page.
	Picture *report.Picture
}

// A Host is how a job reaches the world. Any field may be nil.
type Host struct {
	Log      func(Entry)
	Progress func(line string)
	// Open streams a file that may be too large for [Request.Files], in UTF-8.
	Open func(path string) (io.ReadCloser, error)
	// Loaded is called once the model and the files that shape it have been read.
	Loaded func()
	// An interactive simulation prints to Prompts, and reads from Answers.
	Answers io.Reader
	Prompts io.Writer
	// Calling is told of each call of a real object, as in [assumptions.ObjectProblem].
	Calling func(after int, event string)
}

// A Source is where a job's model comes from.
type Source struct {
	// Build returns a fresh model. It is nil if the target is FSP or .aut.
	Build func() (statechart.Model, error)
	// Listener returns a listener of the user's. It may be nil.
	Listener func(name string) (vm.Listener, error)
	// AnyEvent says that the model may be given events that it does not name.
	AnyEvent bool

	funcs  map[string]any                 // of the package from which a script takes its Go models
	object func() (*object.Object, error) // if the model is a real object
}

// ErrInterrupted is the cause with which a job is cancelled on Ctrl-C.
var ErrInterrupted = errors.New("interrupted")

// A job is a request that is being served.
type job struct {
	cfg      *config.Config
	files    map[string]string
	stored   Stored
	old      Baseline
	terminal bool
	source   Source
	host     Host

	abstractions map[string]Abstraction

	subject
	report   *report.Report
	warned   map[string]bool
	outputs  map[string]string
	graphs   map[string]*lts.LTS
	proof    folder.Files
	saved    *trace.Trace // see savedTrace
	outlines Baseline
	picture  report.Picture
	rounds   struct {
		sync.Mutex // a search that has hung leaves its goroutines behind
		count      int
		last       []report.Round
	}
}

var verbs = map[string]func(*job, context.Context) error{
	"check":        (*job).check,
	"learn":        (*job).learn,
	"simulate":     (*job).simulate,
	"replay":       (*job).replay,
	"export":       (*job).export,
	"reduce":       (*job).reduce,
	"verify":       (*job).verify,
	"recheck":      (*job).recheck,
	"upgrade":      (*job).upgrade,
	"revalidate":   (*job).revalidate,
	config.OldSide: (*job).outlineOld,
	"draw":         (*job).draw,
	"svl":          (*job).svl,
}

// Run does a job.
func Run(ctx context.Context, req Request, source Source, host Host) Response {
	j := newJob(req, source, host)
	return j.serve(ctx, func(ctx context.Context) error {
		verb := verbs[j.cfg.Get("shell")]
		if verb == nil {
			return j.keyError("shell", fmt.Errorf("only the command can %s", j.cfg.Get("shell")))
		}
		if j.source.object != nil && (j.cfg.Get("shell") == "learn" || j.drawsInterface()) {
			return j.learnObject(ctx)
		}
		if err := j.prepare(ctx); err != nil {
			return err
		}
		if j.host.Loaded != nil {
			j.host.Loaded()
		}
		verb, err := j.forClocks(verb)
		if err != nil {
			return err
		}
		if err := j.heedDoubt(verb(j, ctx)); err != nil {
			return err
		}
		return j.review(ctx)
	})
}

func newJob(req Request, source Source, host Host) *job {
	return &job{
		cfg: req.Config, files: req.Files, stored: req.Proof, old: req.Old, terminal: req.Terminal, source: source, host: host,
		report: &report.Report{}, warned: map[string]bool{}, outputs: map[string]string{}, graphs: map[string]*lts.LTS{}, abstractions: req.Abstractions,
	}
}

// serve does work within the limits. One that is hit makes the verdict incomplete, unless a
// violation has been found.
func (j *job) serve(ctx context.Context, work func(context.Context) error) Response {
	if limit := j.cfg.Duration("search.max_time"); limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("the time limit of %v was reached", limit))
		defer cancel()
	}
	// A search watches its memory by itself, and knows better what it will need.
	if !j.is("check", "svl") {
		var stop context.CancelFunc
		ctx, stop = vm.WithMemoryBudget(ctx, j.cfg.Bytes("search.max_memory"))
		defer stop()
	}
	err := work(ctx)
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		err = vm.Limit(context.Cause(ctx).Error())
	} else if errors.Is(err, lts.ErrLimit) {
		err = vm.Limit(fmt.Sprintf("the limit of %d states was reached", j.cfg.Int("search.max_states")))
	}
	switch {
	case errors.As(err, new(vm.Limit)):
		j.report.Reason = err.Error()
		if j.report.Verdict != report.Violated {
			j.report.Verdict = report.Incomplete
		}
	case err != nil:
		j.report, j.outputs = &report.Report{Error: err.Error(), Warnings: j.report.Warnings}, nil
	}
	if j.report.Verdict == report.Holds {
		j.qualify()
	}
	return Response{Report: j.report, Files: j.outputs, Graphs: j.graphs, Proof: j.proof, Outlines: j.outlines, Picture: &j.picture}
}

// warn adds a warning, once.
func (j *job) warn(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !j.warned[text] {
		j.warned[text] = true
		j.report.Warnings = append(j.report.Warnings, text)
	}
}

// narrow adds to the verdict's line something that the check left out.
func (j *job) narrow(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(j.report.Narrowed, text) {
		j.report.Narrowed = append(j.report.Narrowed, text)
	}
}

// keyError says which setting an error is about.
func (j *job) keyError(key string, err error) error {
	return fmt.Errorf("%s: %s: %w", j.cfg.Origin(key), key, err)
}

// refuse returns an error if a key asks for a check that this verb does not make.
func (j *job) refuse(keys ...string) error {
	verb := j.cfg.Get("shell")
	if j.cfg.IsSet("compare.target") { // the job is one side of it
		verb = "compare"
	}
	if key := j.asked(keys); key != "" {
		return j.keyError(key, fmt.Errorf("%s cannot heed this key; use check, or unset it with +%s=", verb, key))
	}
	return nil
}

// refuseWith returns an error if a key asks for what another rules out.
func (j *job) refuseWith(other string, keys ...string) error {
	if key := j.asked(keys); key != "" {
		return j.keyError(key, fmt.Errorf("this key cannot be heeded together with %s; unset one of them", other))
	}
	return nil
}

func (j *job) asked(keys []string) string {
	for _, key := range keys {
		if value := j.cfg.Get(key); value != "" && value != "false" && (value != "0" || key == "sc.events") {
			return key
		}
	}
	return ""
}

// input returns the name and text of the file that a key names.
func (j *job) input(key string) (path, text string, ok bool) {
	path = j.cfg.Path(key)
	return path, j.files[path], path != ""
}

// write asks for a file to be written, if the key names one.
func (j *job) write(key, text string) {
	if path := j.cfg.Path(key); path != "" {
		j.outputs[path] = text
	}
}
