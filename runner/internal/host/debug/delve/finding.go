//go:build ((linux || darwin) && (amd64 || arm64)) || (windows && amd64)

package delve

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-delve/delve/service/api"
)

// findingHook is the function that the harness of a test binary calls at the moment of a finding.
const findingHook = "internal/proviso/control.Failure"

// stopAtFinding leaves a test binary stopped at its finding, in the innermost frame of the user's code.
func (g *guide) stopAtFinding(r Replay) (where string, err error) {
	// A crash stops at one of Delve's own breakpoints.
	if _, err := g.CreateBreakpoint(&api.Breakpoint{FunctionName: findingHook}); err != nil {
		return "", err
	}
	defer context.AfterFunc(g.ctx, func() { _, _ = g.Halt() })()
	var state *api.DebuggerState
	for state = range g.Continue() {
	}
	if state.Err != nil {
		return "", fmt.Errorf("the replay went another way under Delve: %w", state.Err)
	}
	if state.CurrentThread == nil || state.CurrentThread.Breakpoint == nil {
		return "", errors.New("the replay was stopped before it came to its failure")
	}
	goroutines, _, err := g.ListGoroutines(0, 0)
	if err != nil {
		return "", err
	}
	ids := []int64{state.CurrentThread.GoroutineID}
	for _, other := range goroutines {
		ids = append(ids, other.ID)
	}
	// The goroutine at the finding's place may be one that has long been waiting.
	atPlace := func(f api.Stackframe) bool { return fmt.Sprint(f.File, ":", f.Line) == r.Place }
	isUsers := func(f api.Stackframe) bool {
		return !strings.Contains(f.File, r.Library) && strings.Contains(f.File, "/")
	}
	for _, isWanted := range []func(api.Stackframe) bool{atPlace, isUsers} {
		for _, id := range ids {
			const depth = 200
			stack, _ := g.Stacktrace(id, depth, 0, 0, nil) // one that cannot be read is passed over
			if i := slices.IndexFunc(stack, isWanted); i >= 0 {
				g.frame = i
				_, err := g.SwitchGoroutine(id)
				return fmt.Sprintf("Stopped at the failure, at %s:%d, in frame %d", stack[i].File, stack[i].Line, i), errors.Join(err, g.clear())
			}
		}
	}
	return "Stopped at the failure, where no goroutine is in your code", g.clear()
}
