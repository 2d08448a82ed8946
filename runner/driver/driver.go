// Package driver is what the proviso command compiles together with a model. It
// is exported only because that program lies in the user's module, and it uses
// only the standard library, so that the user's go.sum has all that it needs.
package driver

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"sync"
	"syscall"
	"time"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/journal"
	"github.com/proviso-go/proviso/runner/internal/engine/verb"
	"github.com/proviso-go/proviso/runner/internal/engine/wire"
)

// Main is for generated code only. It serves the command's request with the
// functions of the model's package, and ends the process.
func Main(funcs map[string]any) {
	postponeCollection()
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		cancel(job.ErrInterrupted)
	}()
	if err := serve(ctx, funcs); err != nil {
		fmt.Fprintln(os.Stderr, "this program is for the proviso command to run:", err)
		os.Exit(2)
	}
	os.Exit(0)
}

// postponeCollection lets the heap grow to 12 MiB, instead of 4, before the first garbage
// collection. A small job ends before that, and saves a fifth of its time.
func postponeCollection() {
	const usual = 100
	if percent := debug.SetGCPercent(3 * usual); percent != usual { // GOGC or the model has chosen
		debug.SetGCPercent(percent)
		return
	}
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}

func serve(ctx context.Context, funcs map[string]any) error {
	text, err := os.ReadFile(os.Getenv(wire.RequestVariable))
	if err != nil {
		return err
	}
	var req wire.Request
	if err := json.Unmarshal(text, &req.Envelope); err != nil {
		return err
	}
	out := &sender{file: os.Stdout, token: req.Token}
	os.Stdout = os.Stderr // so that what the model prints cannot land inside a message
	if req.Version != wire.Version {
		out.send(wire.Message{Refusal: fmt.Sprintf(
			"the model's module has a Proviso that speaks version %d, and the command speaks version %d; use the same release for both", wire.Version, req.Version)})
		return nil
	}
	if err := json.Unmarshal(text, &req); err != nil {
		return err
	}
	go func() {
		for range time.Tick(time.Second) {
			out.send(wire.Message{})
		}
	}()

	v, err := verbOf(req)
	if err != nil {
		out.send(wire.Message{Refusal: fmt.Sprintf("the model's module has a Proviso that %v; use the same release for it and the command", err)})
		return nil
	}
	response := job.Run(ctx, v, req.Job, job.Host{
		Log:      func(e job.Entry) { out.send(wire.Message{Log: &e}) },
		Progress: func(line string) { out.send(wire.Message{Progress: line}) },
		Answers:  os.Stdin,
		Console:  os.Stderr,
		Funcs:    funcs,
		Calling:  journal.Writer(journal.Beside(os.Getenv(wire.RequestVariable))),
	})
	out.send(wire.Message{Response: &response})
	return nil
}

// verbOf returns the verb of a request, unless this Proviso is too old for that or for a key.
func verbOf(req wire.Request) (*job.Verb, error) {
	for name := range req.Job.Config.Settings {
		if !config.IsKey(name) {
			return nil, fmt.Errorf("lacks the key %s", name)
		}
	}
	v := job.Find(verb.Table, req.Verb)
	if v == nil {
		return nil, fmt.Errorf("lacks the verb %s", req.Verb)
	}
	return v, nil
}

type sender struct {
	mu    sync.Mutex
	file  *os.File
	token string
}

// send ends the process if the command has gone, so that no search runs on unseen.
func (s *sender) send(m wire.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	text, err := json.Marshal(m)
	if err == nil {
		_, err = fmt.Fprintf(s.file, "%s%s\n", s.token, text)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
}
