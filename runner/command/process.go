package command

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
	"github.com/proviso-go/proviso/runner/internal/engine/wire"
)

// windDown is how long an interrupted driver has to report what it had.
const windDown = 10 * time.Second

// runDriver does a job in a model's driver, given its command line.
func runDriver(ctx context.Context, program []string, req job.Request, console *console) (job.Response, error) {
	request := wire.Request{Envelope: wire.Envelope{Version: wire.Version, Token: rand.Text()}, Job: req}
	file, err := writeRequest(request)
	if err != nil {
		return job.Response{}, err
	}
	defer func() { _, _ = os.Remove(file), os.Remove(journal.Beside(file)) }()

	cmd := exec.CommandContext(ctx, program[0], program[1:]...)
	cmd.Env = append(os.Environ(), wire.RequestVariable+"="+file)
	stderr := &lastWords{to: console}
	cmd.Stdin, cmd.Stderr = os.Stdin, stderr
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, windDown
	output, err := cmd.StdoutPipe()
	if err != nil {
		return job.Response{}, err
	}
	if err := cmd.Start(); err != nil {
		return job.Response{}, err
	}
	response, err := listen(output, []byte(request.Token), console)
	if err != nil {
		_ = cmd.Process.Kill() // it has most likely ended
	}
	ended := cmd.Wait()
	stderr.flush()
	if !errors.Is(err, io.EOF) {
		return response, err
	}
	call, isObject := latestCall(journal.Beside(file))
	switch {
	case stderr.starved || cmd.ProcessState.ExitCode() < 0:
		reason := outOfMemory
		if !stderr.starved {
			reason = fmt.Sprintf("the search was ended from outside (%v), perhaps for lack of memory", ended)
		}
		if ctx.Err() != nil {
			reason = context.Cause(ctx).Error()
		} else if isObject {
			reason += ", at " + call
		}
		return recoverViolation(ctx, program, req, console, reason), nil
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
func recoverViolation(ctx context.Context, program []string, req job.Request, console *console, reason string) job.Response {
	const key = "search.multiple_errors"
	if ctx.Err() == nil && req.Config.Get("shell") == "check" && req.Config.Bool(key) {
		req.Config = req.Config.With(key, config.Setting{Value: "false", Origin: req.Config.Origin(key)})
		response, err := runDriver(ctx, program, req, console)
		if err == nil && response.Report.Verdict == report.Violated {
			response.Report.Reason = "only the first violation is known, as " + reason
			return response
		}
	}
	return job.Response{Report: &report.Report{Verdict: report.Incomplete, Reason: reason}}
}

func writeRequest(request wire.Request) (string, error) {
	file, err := os.CreateTemp("", "proviso-request-*.json")
	if err != nil {
		return "", err
	}
	return file.Name(), errors.Join(json.NewEncoder(file).Encode(request), file.Close())
}

// listen follows a driver's output up to its response. It returns io.EOF if there
// is none.
func listen(output io.Reader, token []byte, console *console) (job.Response, error) {
	lines := bufio.NewReader(output)
	for {
		line, err := lines.ReadBytes('\n')
		own, message, found := bytes.Cut(line, token)
		_, _ = console.Write(own) // as the model's own printing would fail: in silence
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
			console.log(*m.Log)
		case m.Progress != "":
			console.progress(m.Progress)
		}
	}
}
