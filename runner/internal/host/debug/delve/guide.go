//go:build ((linux || darwin) && (amd64 || arm64)) || (windows && amd64)

package delve

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-delve/delve/pkg/proc"
	"github.com/go-delve/delve/service/api"
	"github.com/go-delve/delve/service/rpc2"

	"github.com/proviso-go/proviso/runner/internal/host/backend/instrument"
)

// The functions of a driver by which a guide finds its way.
const (
	stepHook = instrument.Module + "/runner/internal/engine/verb/simulate.betweenSteps"
	inStep   = instrument.Module + "/vm.(*Run).advance"
)

// failures are called when a step has failed, before any other chart takes its part.
var failures = []string{instrument.Module + "/statechart.(*machine).abort", instrument.Module + "/statechart.recovered"}

// A guide leads a driver to the place in a step where the user takes over.
type guide struct {
	*rpc2.RPCClient
	ctx   context.Context
	frame int // of the stack, in which the user is to land
}

// stopIn leaves the program stopped and without breakpoints, and says where.
func (g *guide) stopIn(r Replay) (where string, err error) {
	stop, err := g.atFailure(r)
	if err == nil && stop == nil {
		stop, err = g.atAction(r.Step)
	}
	if err == nil && stop != nil {
		stop, err = g.settle(stop)
	}
	if err != nil {
		return "", err
	}
	where = fmt.Sprintf("Stopped after step %d, which runs none of your code. --step picks another.", r.Step)
	if stop != nil {
		where = fmt.Sprintf("Stopped in step %d, at %s:%d", r.Step, stop.File, stop.Line)
		if text, err := os.ReadFile(stop.File); err == nil {
			if lines := strings.Split(string(text), "\n"); stop.Line <= len(lines) {
				where += "\n=>\t" + strings.TrimSpace(lines[stop.Line-1])
			}
		}
	}
	return where, g.clear()
}

// atFailure stops at the failing line, if the step runs it. That may be more than once, so a
// first run counts, and a second stops the last time.
func (g *guide) atFailure(r Replay) (*api.Thread, error) {
	colon := strings.LastIndexByte(r.Place, ':')
	line, err := strconv.Atoi(r.Place[colon+1:])
	if colon < 0 || err != nil {
		return nil, nil
	}
	steps := []int{r.Step}
	if r.Panics && r.Step > 0 { // guards are asked at the end of the step before
		steps = append(steps, r.Step-1)
	}
	at := api.Breakpoint{File: r.Place[:colon], Line: line}
	for _, step := range steps {
		switch n, _, err := g.pass(step, at, unlimited); {
		case err != nil:
			return nil, err
		case n > 0:
			_, stop, err := g.pass(step, at, n)
			return stop, err
		}
	}
	return nil, nil
}

const unlimited = -1

// pass runs a step until it has come to a line so many times, or fails, or ends.
func (g *guide) pass(step int, line api.Breakpoint, times int) (n int, stop *api.Thread, err error) {
	if err := g.before(step, times == unlimited); err != nil {
		return 0, nil, err
	}
	at, err := g.CreateBreakpoint(&line)
	if err != nil {
		return 0, nil, nil // the line has no code
	}
	g.breakIn(failures)
	for n != times {
		var stack []api.Stackframe
		if stop, stack, err = g.next(); err != nil || stop == nil || stop.Breakpoint.ID != at.ID {
			return n, nil, err
		}
		if isIn(stack, inStep) {
			n++
		}
	}
	return n, stop, nil
}

// atAction stops where a step first calls the user's code, or else after the step.
func (g *guide) atAction(step int) (*api.Thread, error) {
	if err := g.before(step, false); err != nil {
		return nil, err
	}
	functions, err := g.usersFunctions()
	if err != nil {
		return nil, err
	}
	g.breakIn(functions)
	for {
		stop, stack, err := g.next()
		if stop == nil {
			return nil, err
		}
		// Not these: a probe, a String method that words the data, a guard of the next step.
		if _, err := os.Stat(stop.File); err == nil && isIn(stack, inStep) && !isIn(stack, instrument.Module+"/vm/heap.") && !isIn(stack, ").Enabled") {
			return stop, nil
		}
	}
}

// harmless matches an instruction that changes only a register or the frame.
var harmless = regexp.MustCompile(`^(NOP.*|(MOV|LEA|SUB|STP|LDP).*, (\w+|\(\w+, \w+\)|.*\(R?SP\)))$`)

// settle lets a function that has just been entered fetch the variables that it has captured.
// Until then they cannot be read.
func (g *guide) settle(stop *api.Thread) (*api.Thread, error) {
	text, err := g.DisassemblePC(api.EvalScope{GoroutineID: -1}, stop.PC, api.GoFlavour)
	if err != nil {
		return nil, err
	}
	for _, in := range text {
		if in.Loc.PC < stop.PC {
			continue
		}
		if in.Loc.Line != text[0].Loc.Line || !harmless.MatchString(in.Text) {
			break
		}
		state, err := g.StepInstruction(false)
		if err != nil {
			return nil, err
		}
		stop = state.CurrentThread
	}
	return stop, nil
}

// isIn reports whether a caller's name holds that text.
func isIn(stack []api.Stackframe, name string) bool {
	return slices.ContainsFunc(stack[min(1, len(stack)):], func(f api.Stackframe) bool { return strings.Contains(f.Function.Name(), name) })
}

// usersFunctions lists those that are neither the standard library's nor Proviso's.
func (g *guide) usersFunctions() ([]string, error) {
	sources, err := g.ListSources("")
	if err != nil {
		return nil, err
	}
	folders, library := map[string]bool{}, ""
	for _, file := range sources {
		folders[path.Dir(file)] = true
		if dir, ok := strings.CutSuffix(file, "/runtime/proc.go"); ok {
			library = dir
		}
	}
	functions, err := g.ListFunctions("", 0)
	return slices.DeleteFunc(functions, func(name string) bool {
		pkg := (&proc.Function{Name: name}).PackageName()
		return pkg == "" || instrument.Own(pkg) || folders[library+"/"+pkg]
	}), err
}

// breakIn sets a breakpoint in each of the functions that has code.
func (g *guide) breakIn(functions []string) {
	for _, name := range functions {
		_, _ = g.CreateBreakpoint(&api.Breakpoint{FunctionName: name})
	}
}

// before starts the program afresh, and runs it up to a step. A breakpoint marks that step's end.
func (g *guide) before(step int, quietly bool) error {
	if err := g.clear(); err != nil {
		return err
	}
	streams := [3]string{1: os.DevNull}
	if quietly {
		streams[2] = os.DevNull
	}
	if _, err := g.RestartFrom(false, "", true, nil, streams, false); err != nil {
		return err
	}
	if _, err := g.CreateBreakpoint(&api.Breakpoint{FunctionName: stepHook, HitCond: fmt.Sprint("> ", step)}); err != nil {
		return fmt.Errorf("the model's module has a Proviso that is too old to debug: %w", err)
	}
	_, _, err := g.next()
	return err
}

// next runs to a breakpoint, and returns the thread there, or nil if the step is over.
func (g *guide) next() (*api.Thread, []api.Stackframe, error) {
	if g.ctx.Err() != nil {
		return nil, nil, context.Cause(g.ctx)
	}
	defer context.AfterFunc(g.ctx, func() { _, _ = g.Halt() })()
	var state *api.DebuggerState
	for state = range g.Continue() {
	}
	switch stop := state.CurrentThread; {
	case state.Err != nil:
		return nil, nil, fmt.Errorf("the replay went another way under Delve: %w", state.Err)
	case stop == nil || stop.Breakpoint == nil || stop.Breakpoint.ID < 0:
		return nil, nil, errors.New("the replay was stopped before it came to its step")
	case stop.Breakpoint.FunctionName == stepHook:
		return nil, nil, nil
	default:
		stack, err := g.Stacktrace(stop.GoroutineID, maxFrames, 0, 0, nil)
		return stop, stack, err
	}
}

// clear removes all breakpoints but Delve's own.
func (g *guide) clear() error {
	breakpoints, err := g.ListBreakpoints(false)
	for _, b := range breakpoints {
		if b.ID > 0 && err == nil {
			_, err = g.ClearBreakpoint(b.ID)
		}
	}
	return err
}
