package smt

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"github.com/proviso-go/proviso/vm"
)

// ErrMissing says that there is no solver.
var ErrMissing = errors.New(`this needs the solver Z3, and there is no z3 on PATH; install it with "apt install z3", "brew install z3", or from https://github.com/Z3Prover/z3/releases`)

// A process is Z3 at the other end of a pipe.
type process struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
	// used says that the assertions of a query are on its stack.
	used bool
}

func start(ctx context.Context) (p *process, err error) {
	path, err := exec.LookPath("z3")
	if err != nil {
		return nil, ErrMissing
	}
	p = &process{cmd: exec.CommandContext(ctx, path, "-in", "-smt2")}
	if p.in, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	out, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p.out = bufio.NewReader(out)
	if err := p.cmd.Start(); err != nil {
		return nil, fmt.Errorf("cannot start z3: %w", err)
	}
	return p, nil
}

func (p *process) stop() {
	_ = p.cmd.Process.Kill() // it may have ended already
	_ = p.cmd.Wait()         // which closes the pipes
}

// errLate says that Z3 has overrun its own time limit.
var errLate = errors.New("z3 does not answer")

var errMemory = vm.Limit("the memory budget was reached, by z3; search.max_memory sets it")

// outOfMemory is the status with which Z3 exits at its limit on memory.
const outOfMemory = 101

// death says why the process has stopped answering.
func (p *process) death() error {
	p.stop()
	if p.cmd.ProcessState.ExitCode() == outOfMemory {
		return errMemory
	}
	return vm.Limit("z3 has crashed")
}

// ask sends commands of which only the last has an answer, and returns its words. After an
// error the process is of no more use.
func (p *process) ask(ctx context.Context, commands string, limit time.Duration) ([]string, error) {
	type reply struct {
		text string
		err  error
	}
	replies := make(chan reply, 1)
	go func() { _, _ = io.WriteString(p.in, commands+"\n") }() // a broken pipe shows in the reply
	go func() {
		text, err := p.expression()
		replies <- reply{text, err}
	}()
	select {
	case r := <-replies:
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case r.err != nil:
			return nil, p.death()
		case strings.Contains(r.text, "out of memory"):
			return nil, errMemory
		case strings.HasPrefix(r.text, "(error") && strings.Contains(r.text, "canceled"):
			return nil, errLate
		case strings.HasPrefix(r.text, "(error"):
			return nil, vm.Limit("z3 answers " + strings.TrimSpace(r.text))
		}
		return strings.Fields(strings.NewReplacer("(", " ", ")", " ").Replace(r.text)), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(limit):
		return nil, errLate
	}
}

// expression reads lines until their parentheses balance.
func (p *process) expression() (string, error) {
	var text strings.Builder
	for depth := 0; ; {
		line, err := p.out.ReadString('\n')
		text.WriteString(line)
		depth += strings.Count(line, "(") - strings.Count(line, ")")
		if err != nil || depth <= 0 || strings.HasPrefix(line, "(error") {
			return text.String(), err
		}
	}
}
