package explore

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/protocol"
)

const (
	// grace is how long a process has to finish its execution once the search is over.
	grace = time.Second
	// teardown is how long it has for its cleanups, and the rest of TestMain.
	teardown = 5 * time.Second
	// aborted is the exit status that the runtime gives.
	aborted = 2
	// memoryPeriod is the time between measurements of a process.
	memoryPeriod = 100 * time.Millisecond
)

// A process is a running test binary.
type process struct {
	test     *Test
	cmd      *exec.Cmd
	temp     string
	requests *os.File
	replies  *os.File
	reader   *bufio.Reader
	output   output
	input    []byte // what a replay has been sent
	asked    bool

	ended  chan struct{} // closed when it has exited, and its output is whole
	killed context.Context
	kill   context.CancelCauseFunc
}

// A death is the exit of a process that still owed a reply.
type death struct {
	error
	output string
}

// Output returns what a process has printed, if an error is about its end and that may explain it.
func Output(err error) string {
	if d := (*death)(nil); errors.As(err, &d) {
		return d.output
	}
	return ""
}

func (t *Test) start() (*process, error) {
	p := &process{test: t, ended: make(chan struct{})}
	p.output.note = func(text string) { t.notes.Store(text, true) }
	// A test may do more for a longer path, so all have one length.
	p.temp = filepath.Join(t.Scratch, fmt.Sprintf("%06x", t.started.Add(1)%(1<<24)))
	if err := os.MkdirAll(p.temp, 0o700); err != nil {
		return nil, err
	}
	theirRequests, requests, err1 := os.Pipe()
	replies, theirReplies, err2 := os.Pipe()
	output, theirOutput, err3 := os.Pipe()
	defer closeAll(theirRequests, theirReplies, theirOutput)
	p.requests, p.replies, p.reader = requests, replies, bufio.NewReader(replies)

	p.cmd = exec.Command(t.Binary, t.Args...)
	p.cmd.Dir, p.cmd.SysProcAttr = t.Dir, ownGroup()
	p.cmd.Env = slices.Concat(t.Env, t.Control("/dev/fd/3", "/dev/fd/4", p.temp))
	p.cmd.ExtraFiles = []*os.File{theirRequests, theirReplies}
	p.cmd.Stdout, p.cmd.Stderr = theirOutput, theirOutput
	err := errors.Join(err1, err2, err3)
	if err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		closeAll(requests, replies, output)
		return nil, err
	}
	p.killed, p.kill = context.WithCancelCause(context.Background())
	go p.watch()
	go p.wait(output)
	return p, nil
}

// Control returns what the environment needs for a process to read its requests from one path,
// write its replies to another, and keep its temporary files in a folder.
func (t *Test) Control(requests, replies, temp string) []string {
	return []string{protocol.Variable + "=" + requests + "\n" + replies, "TMPDIR=" + temp, "GOTMPDIR=" + temp, "PWD=" + t.Dir}
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close() // a pipe has nothing to flush
	}
}

// wait takes in the output of the process, and sees to it that nothing outlives that.
func (p *process) wait(output *os.File) {
	var reading sync.WaitGroup
	reading.Go(func() { _, _ = io.Copy(&p.output, output) })
	_ = p.cmd.Wait() // ProcessState tells how it ended
	killGroup(p.cmd.Process)
	for _, pipe := range []*os.File{output, p.replies} {
		_ = pipe.SetReadDeadline(time.Now().Add(grace)) // a child that has left the group may hold it open
	}
	reading.Wait()
	closeAll(output)
	p.output.flush()
	close(p.ended)
}

// watch kills the process when that is asked for, or when the test takes too much memory.
func (p *process) watch() {
	var charged int64
	defer func() { p.test.resident.Add(-charged) }()
	for ticks := time.Tick(memoryPeriod); ; {
		select {
		case <-p.ended:
			return
		case <-p.killed.Done():
			killGroup(p.cmd.Process)
			return
		case <-ticks:
			now := resident(p.cmd.Process)
			total := p.test.resident.Add(now - charged)
			charged = now
			if limit := p.test.Memory; limit > 0 && total > limit {
				p.kill(fmt.Errorf("the memory budget of %d MiB was reached", limit>>20))
			}
		}
	}
}

// ask sends a request, answers the questions that follow, and returns the reply. If the runtime
// aborts the process, that is the reply's finding. After an error, the process has ended.
func (p *process) ask(ctx context.Context, req protocol.Request) (*protocol.Reply, error) {
	if t := p.test; !p.asked {
		req.Test, req.World, req.Variables, req.Unseen = t.Name, t.World, t.Variables, t.Unseen
		req.Once, req.Monitored = t.once, t.Monitor != nil
	}
	p.asked = true
	answered := make(chan struct{})
	defer close(answered)
	defer context.AfterFunc(ctx, func() {
		select {
		case <-answered:
		case <-time.After(grace):
			p.kill(fmt.Errorf("%w, and an execution had not ended", context.Cause(ctx)))
		}
	})()

	send := func(data []byte) error {
		if req.Strategy == protocol.Replay {
			p.input = append(p.input, data...)
		}
		_, err := p.requests.Write(data)
		return err
	}
	receive := func(data []byte) error {
		_, err := io.ReadFull(p.reader, data)
		return err
	}
	for err := protocol.Send(send, &req); err == nil; {
		var reply protocol.Reply
		if protocol.Receive(receive, &reply) != nil {
			break
		}
		if reply.Question == nil {
			return &reply, nil
		}
		answer := p.test.Monitor(*reply.Question)
		err = protocol.Send(send, &answer)
	}
	return p.autopsy()
}

// autopsy tells why the process has not replied.
func (p *process) autopsy() (*protocol.Reply, error) {
	p.end()
	switch cause := context.Cause(p.killed); {
	case cause != nil:
		return nil, cause
	case p.cmd.ProcessState.ExitCode() != aborted && p.cmd.ProcessState.Exited():
	case p.output.outOfMemory():
		return nil, errors.New("the system had no more memory to give")
	case p.output.fatal != "":
		return &protocol.Reply{Schedules: 1, Spent: true, Finding: p.output.crash()}, nil
	}
	return nil, &death{fmt.Errorf("the test's binary ended before the test did (%v), in init, in TestMain or from outside", p.cmd.ProcessState), p.output.String()}
}

var errLingers = errors.New("the test's binary stopped answering, and did not exit")

// end lets the process finish, and removes what it leaves.
func (p *process) end() {
	closeAll(p.requests)
	defer time.AfterFunc(teardown, func() { p.kill(errLingers) }).Stop()
	<-p.ended
	closeAll(p.replies)
	_ = os.RemoveAll(p.temp) // what is left goes with the scratch folder
}

// failed reports whether a process that has ended did so by itself, and not well.
func (p *process) failed() bool { return p.killed.Err() == nil && !p.cmd.ProcessState.Success() }
