package backend

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/journal"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/check"
	"github.com/proviso-go/proviso/runner/internal/engine/wire"
)

// windDown is how long an interrupted driver has to report what it had.
const windDown = 10 * time.Second

// RunDriver does a job in a model's driver, given its command line.
func RunDriver(ctx context.Context, program []string, v *job.Verb, req job.Request, host job.Host) job.Response {
	response, err := runDriver(ctx, program, v, req, host)
	if err != nil {
		return job.Failure(err)
	}
	return response
}

func runDriver(ctx context.Context, program []string, v *job.Verb, req job.Request, host job.Host) (job.Response, error) {
	token := rand.Text()
	file, err := WriteRequest("", token, v, req)
	if err != nil {
		return job.Response{}, err
	}
	defer func() {
		_ = os.Remove(file)
		_ = os.Remove(journal.Beside(file)) // there may be none
	}()

	cmd := exec.CommandContext(ctx, program[0], program[1:]...)
	cmd.Dir = req.Dir
	cmd.Env = append(cmd.Environ(), wire.RequestVariable+"="+file)
	stderr := &CrashFilter{To: host.Console}
	cmd.Stdin, cmd.Stderr = os.Stdin, stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = windDown
	output, err := cmd.StdoutPipe()
	if err != nil {
		return job.Response{}, err
	}
	if err := cmd.Start(); err != nil {
		return job.Response{}, err
	}
	response, err := listen(output, []byte(token), host)
	if err != nil {
		_ = cmd.Process.Kill() // it has most likely ended
	}
	ended := cmd.Wait()
	stderr.Flush()
	if !errors.Is(err, io.EOF) {
		return response, err
	}
	call, bypassed, isObject := latestCall(journal.Beside(file))
	switch {
	case bypassed && req.Fatal == "" && ctx.Err() == nil: // the adapter's own calls are sound, and their interface stands
		req.Fatal = fmt.Sprintf("with them the process ended at %s (%s)", call, cmp.Or(stderr.cause, cmd.ProcessState.String()))
		return runDriver(ctx, program, v, req, host)
	case stderr.OutOfMemory || cmd.ProcessState.ExitCode() < 0:
		reason := NoMemory
		if !stderr.OutOfMemory {
			reason = fmt.Sprintf("the search was ended from outside (%v), perhaps for lack of memory", ended)
		}
		if ctx.Err() != nil {
			reason = context.Cause(ctx).Error()
		} else if isObject {
			reason += ", at " + call
		}
		return recoverViolation(ctx, program, v, req, host, reason), nil
	case isObject && strings.HasPrefix(stderr.cause, "panic: "): // that of a call would have been recovered
		return response, fmt.Errorf("the process ended at or after %s, in another goroutine (%s), which an earlier instance may have started; keep its start out of the alphabet, or have an adapter wait for it",
			call, stderr.cause)
	case isObject:
		return response, fmt.Errorf("the process ended at %s (%s); no recover can catch that, so keep the call out of the alphabet, or have an adapter refuse it",
			call, cmp.Or(stderr.cause, cmd.ProcessState.String()))
	}
	return response, fmt.Errorf("the model's code ended the process (%v) before there was a verdict; it may have called os.Exit or log.Fatal, panicked during initialisation, or caused a fatal error", cmd.ProcessState)
}

// recoverViolation gives the response for a driver that was ended for a reason. If it was looking
// for several violations, those that it had are lost with it, so a new one looks for the first.
func recoverViolation(ctx context.Context, program []string, v *job.Verb, req job.Request, host job.Host, reason string) job.Response {
	if ctx.Err() == nil && v.SearchesWhole && v.Claim == job.Properties && req.Config.Bool(config.AllErrors) {
		req.Config = req.Config.With(config.AllErrors, "false")
		response, err := runDriver(ctx, program, v, req, host)
		if err == nil && response.Report.Verdict == report.Violated {
			response.Report.Reason = "only the first violation is known, as " + reason
			return response
		}
	}
	response := job.Incomplete(reason)
	if ctx.Err() == nil && v.Name == check.Verb.Name && req.Config.Word(config.Order) != "random" {
		response.Report.Advice = report.TryWalks
	}
	return response
}

// WriteRequest puts a driver's request in a new file of a folder, or of the temporary one if that is "".
func WriteRequest(dir, token string, v *job.Verb, req job.Request) (path string, err error) {
	req.Config = req.Config.Only(func(k *config.Spec) bool { return !k.Is(config.CommandOnly) })
	request := wire.Request{Envelope: wire.Envelope{Version: wire.Version, Token: token}, Verb: v.Name, Job: req}
	file, err := os.CreateTemp(dir, "proviso-request-*.json")
	if err != nil {
		return "", err
	}
	return file.Name(), errors.Join(json.NewEncoder(file).Encode(request), file.Close())
}

// listen follows a driver's output up to its response. It returns io.EOF if there
// is none.
func listen(output io.Reader, token []byte, host job.Host) (job.Response, error) {
	lines := bufio.NewReader(output)
	for {
		line, err := lines.ReadBytes('\n')
		own, message, found := bytes.Cut(line, token)
		_, _ = host.Console.Write(own) // as the model's own printing would fail: in silence
		if err != nil {
			return job.Response{}, err
		}
		if !found {
			continue
		}
		var m wire.Message
		switch err := json.Unmarshal(message, &m); {
		case err != nil:
			return job.Response{}, fmt.Errorf("the model's driver is not understood: %w", err)
		case m.Refusal != "":
			return job.Response{}, errors.New(m.Refusal)
		case m.Response != nil:
			return *m.Response, nil
		case m.Log != nil:
			host.Log(*m.Log)
		case m.Progress != "":
			host.Progress(m.Progress)
		}
	}
}
