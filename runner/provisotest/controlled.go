//go:build proviso

package provisotest

import (
	"strings"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/protocol"
)

// This file is all that the package does in a binary whose schedules are explored. The model checker stays
// out of that, since it would be compiled with the race detector, and initialised for each fresh process.

// Emit gives an event to the safety properties.
func Emit(event string) { testing.ProvisoEmit(event) }

// Choose returns each number from 0 to n-1, in some execution.
func Choose(n int) int { return testing.ProvisoChoose(checked(n)) }

// Explore calls f, since its test is being explored already. It tells the command that it has come here.
func Explore(t *testing.T, f func(*testing.T), settings ...string) {
	t.Helper()
	if testing.ProvisoControlled() {
		println(protocol.Note, t.Name(), strings.Join(settings, " ")) // unlike fmt, this takes no lock
	}
	f(t)
}

// StandIn calls f once, and leaves the double's choices to the search of schedules.
func StandIn(t *testing.T, model any, f func(*testing.T, *Double)) {
	t.Helper()
	play(t, model, f, func(_ string, n int) (int, error) { return Choose(n), nil })
}

// Check skips the test.
func Check(t testing.TB, _ any, _ ...string) Result { return skip(t) }

// Violates skips the test.
func Violates(t testing.TB, _ any, _ string, _ ...string) Result { return skip(t) }

// Interface skips the test.
func Interface(t testing.TB, _ any, _ string, _ ...string) { skip(t) }

// Conform skips the test.
func Conform(t testing.TB, _ any, _ func() Implementation, _ ...string) { skip(t) }

// Departs skips the test.
func Departs(t testing.TB, _ any, _ func() Implementation, _ ...string) Result { return skip(t) }

func skip(t testing.TB) Result {
	t.Skip("a model is checked by go test, and not on each schedule")
	return Result{}
}

// quietly keeps the locks and maps of a double's model out of the schedule.
func quietly(f func()) { testing.ProvisoQuietly(f) }
