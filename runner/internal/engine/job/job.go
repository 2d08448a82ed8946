// Package job has what every verb shares: the request and the response, the limits, the
// subject that is loaded from them, and the review that keeps "holds" from saying too much.
//
// Like all of the engine, it reads and writes no files and uses only the standard library,
// so it runs alike in the command, in a model's driver and in a user's test.
package job

import (
	"context"
	"fmt"
	"io"

	"github.com/proviso-go/proviso/assumptions/compositional"
	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/folder"
	"github.com/proviso-go/proviso/runner/internal/engine/model"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// A Request is what a job is given. It can be sent to another process.
type Request struct {
	Config *config.Config
	// Inputs holds the text of each file that the job reads, by path.
	Inputs map[string]string
	// Stored is what the folder of verify.proof holds, for a verb that reads it.
	Stored Stored
	// Old is what is known of the model before an upgrade.
	Old Baseline
	// Abstractions stand for Go functions, by the name of the key that names each.
	Abstractions map[string]Abstraction
	// Fatal tells how random arguments for a real object have ended an earlier process for this job.
	Fatal string `json:",omitempty"`
	// Terminal says that a person can be asked.
	Terminal bool
	// Dir, if not empty, is the working folder of a Go model's process.
	Dir string `json:"-"`
}

// Stored is the files of a proof, or the Problem with reading them.
type Stored struct {
	Files   folder.Files
	Problem string
}

// A Baseline is what is known of the model before an upgrade.
type Baseline struct {
	Components []compositional.Outline
	// Unfinished says which step has kept the components from being outlined, if one has.
	Unfinished string `json:",omitempty"`
	// Deadlocks says that the model has a deadlock, and Unsearched why it may have one if not.
	Deadlocks  bool   `json:",omitempty"`
	Unsearched string `json:",omitempty"`
}

// An Abstraction stands for a Go function, which only the command can read.
type Abstraction struct {
	Name  string
	Graph *lts.LTS
}

// A Response is a report, and all that the job wants written.
type Response struct {
	Report *report.Report
	// Files holds the text of each, by path.
	Files map[string]string
	// Graphs are written in the format that their path names. One that has no file is under "".
	Graphs map[string]*lts.LTS
	// Proof is to replace that in the folder of verify.proof.
	Proof folder.Files
	// Baseline is of the model before an upgrade.
	Baseline Baseline
	// Picture has the parts that are to be drawn, or the proof for a page.
	Picture report.Picture
}

// A Host is how a job reaches the world. Any field may be nil.
type Host struct {
	Log      func(Entry)
	Progress func(line string)
	// An interactive simulation prints to Console, and reads from Answers. What a model prints goes to Console too.
	Answers io.Reader
	Console io.Writer

	// Funcs are the functions of the Go package that is compiled into this process.
	Funcs map[string]any
	// Calling is told of each call of a real object, as in [assumptions.ObjectProblem].
	Calling func(after int, event string)
	// Open streams a file that is not among [Request.Inputs], in UTF-8.
	Open func(path string) (io.ReadCloser, error)
	// Loading is called before a subject is loaded, and its result after that.
	Loading func() (loaded func())

	// The rest is for [Verb.Lead], in the command.

	// Delegate reads the inputs of a job, and has [Verb.Run] called wherever the model can run.
	Delegate func(context.Context, *Verb, Request) Response
	// Timing counts the time until its result is called as the job's.
	Timing func() (done func())
	// Program is what follows -- on the command line.
	Program []string
}

// ErrInterrupted is the cause with which a job is cancelled on Ctrl-C.
const ErrInterrupted = vm.Limit("interrupted")

// A Job is a request that is being served. A verb fills in its response.
type Job struct {
	Request
	Response
	Host Host

	verb    *Verb
	subject *Subject // once it is loaded
	charted bool     // charts have been loaded, so the audit has a say
	warned  map[string]bool
	omitted []omission
	models  map[string]*model.Model // the first of each file, by path
}

func newJob(v *Verb, req Request, host Host) *Job {
	return &Job{
		Request: req, Host: host, verb: v,
		Response: Response{Report: &report.Report{}, Files: map[string]string{}, Graphs: map[string]*lts.LTS{}},
		warned:   map[string]bool{}, models: map[string]*model.Model{},
	}
}

// Run does a verb's work in this process, which must be able to load the model.
func Run(ctx context.Context, v *Verb, req Request, host Host) Response {
	j := newJob(v, req, host)
	j.Limited(ctx, func(ctx context.Context) error {
		if err := j.Supporting(v.Supports); err != nil {
			return err
		}
		err := v.Run(ctx, j)
		if j.subject == nil {
			return err
		}
		return j.subject.review(ctx, err)
	})
	return j.Response
}

// Lead does a verb's work in the command. Unless the verb says otherwise, that is to delegate it.
func Lead(ctx context.Context, v *Verb, req Request, host Host) Response {
	j := newJob(v, req, host)
	err := j.Supporting(v.Supports)
	switch {
	case err != nil:
	case v.Lead == nil:
		j.Response = j.Delegate(ctx, req)
	default:
		err = v.Lead(ctx, j)
	}
	if ctx.Err() != nil && (err != nil || j.Report.Error != "") { // it is the interrupt that has broken something
		return Incomplete(context.Cause(ctx).Error())
	}
	j.conclude(ctx, err)
	return j.Response
}

// Delegate has the verb's own [Verb.Run] do a job. It is for [Verb.Lead].
func (j *Job) Delegate(ctx context.Context, req Request) Response {
	return j.Host.Delegate(ctx, j.verb, req)
}

// Failure returns the response of a job that could not be done.
func Failure(err error) Response { return Response{Report: report.Failure(err)} }

// Incomplete returns the response of a job that was ended before it had found anything.
func Incomplete(reason string) Response {
	return Response{Report: &report.Report{Verdict: report.Incomplete, Reason: reason}}
}

// Supporting refuses the keys that need any other than these features.
func (j *Job) Supporting(f config.Feature) error {
	return j.Config.Refuse(j.Config.Word(config.Shell), ^f)
}

// Limited does work within the limits on time and memory, and puts its error into the report.
func (j *Job) Limited(ctx context.Context, work func(context.Context) error) {
	if j.Host.Timing != nil {
		defer j.Host.Timing()()
	}
	if limit := j.Config.Duration(config.MaxTime); limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("the time limit of %v was reached", limit))
		defer cancel()
	}
	if !j.verb.SearchesWhole {
		var stop context.CancelFunc
		ctx, stop = vm.WithMemoryBudget(ctx, j.Config.Bytes(config.MaxMemory))
		defer stop()
	}
	j.conclude(ctx, work(ctx))
	if j.Report.Verdict == report.Holds {
		j.qualify()
	}
}

// conclude puts an error into the report. A limit makes the verdict incomplete, unless a violation has been found.
func (j *Job) conclude(ctx context.Context, err error) {
	if limit := vm.LimitOf(ctx, err); limit != "" {
		j.Report.Reason = string(limit)
		if j.Report.Verdict != report.Violated {
			j.Report.Verdict = report.Incomplete
		}
	} else if err != nil {
		j.Report = &report.Report{Error: err.Error(), Warnings: j.Report.Warnings}
		j.Files = nil
	}
}

// SearchOptions returns what the keys say about any search. It has no listeners.
func (j *Job) SearchOptions() vm.Options {
	return vm.Options{
		DepthFirst:  j.Config.Word(config.Order) == "dfs",
		Workers:     j.Config.Int(config.Workers),
		NoSymmetry:  !j.Config.Bool(config.Symmetry),
		AllErrors:   j.Config.Bool(config.AllErrors),
		MaxStates:   j.Config.Int(config.MaxStates),
		MaxDepth:    j.Config.Int(config.MaxDepth),
		MaxMemory:   j.Config.Bytes(config.MaxMemory),
		StepTimeout: j.Config.Duration(config.StepTimeout),
		Progress:    j.searchProgress,
		Recording:   vm.Recording{WholeState: j.Config.Bool(config.WholeState)},
	}
}

// Warn adds a warning, once.
func (j *Job) Warn(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if !j.warned[text] {
		j.warned[text] = true
		j.Report.Warnings = append(j.Report.Warnings, text)
	}
}

// Input returns the name and the text of the file that a key names, if it names one.
func (j *Job) Input(key config.Path) (path, text string, ok bool) {
	path = j.Config.Path(key)
	text, ok = j.Inputs[path]
	if path != "" && !ok {
		panic("job: " + j.verb.Name + " reads " + key.Name + ", which is not among its keys")
	}
	return path, text, ok
}

// Write asks for a file to be written, if the key names one.
func (j *Job) Write(key config.Path, text string) {
	if path := j.Config.Path(key); path != "" {
		if j.Files == nil {
			j.Files = map[string]string{}
		}
		j.Files[path] = text
	}
}

// dropOutputs takes back all that was to be written, with the verdict that it rested on.
func (j *Job) dropOutputs() { j.Files, j.Graphs, j.Proof = nil, nil, nil }
