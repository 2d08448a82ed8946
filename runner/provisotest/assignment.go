//go:build !proviso

package provisotest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/proviso-go/proviso/runner/internal/engine/audit"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
)

// taskVariable names the file of the copy's task.
const taskVariable = "PROVISO_TEST_TASK"

// A task is the one call that a copy of the test binary is to answer.
type task struct {
	Test     string
	Number   int
	Question question
	Deadline time.Time
	// Earlier holds, by test, what the calls before this one returned. The copy
	// returns the same, so that its test takes the same course.
	Earlier map[string][]Result
	Answer  string // the file to write
}

// assignment is nil unless this process is a copy.
var (
	assignment = readTask()
	answered   atomic.Bool
)

func readTask() *task {
	path := os.Getenv(taskVariable)
	if path == "" {
		return nil
	}
	t := new(task)
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, t)
	}
	if err == nil {
		err = os.Unsetenv(taskVariable) // a test may start its own binary
	}
	if err != nil {
		panic(fmt.Sprintf("%s is for package provisotest to set: %v", taskVariable, err))
	}
	// No search is to run on after the test that wants it has been killed.
	parent := os.Stdin
	os.Stdin, _ = os.Open(os.DevNull)
	go func() {
		_, _ = io.Copy(io.Discard, parent)
		os.Exit(2)
	}()
	return t
}

// attend stands in for a helper in the copy. Once it has answered it skips the
// rest of the test, so that all clean-up still runs.
func (t *task) attend(c *call) Result {
	if c.t.Name() == t.Test && c.number == t.Number {
		reply, err := json.Marshal(t.serve(c))
		if err == nil {
			err = os.WriteFile(t.Answer, reply, 0o600)
		}
		if err != nil {
			panic(err)
		}
		answered.Store(true)
	}
	if answered.Load() {
		c.t.SkipNow()
	}
	if earlier := t.Earlier[c.t.Name()]; c.number <= len(earlier) {
		return earlier[c.number-1]
	}
	return Result{}
}

func (t *task) serve(c *call) (a answer) {
	var cancel context.CancelFunc
	c.ctx, cancel = until(t.Deadline)
	defer cancel()
	if t.Question.Unaudited {
		return t.Question.answer(c.ctx, c.model)
	}
	audited, err := audit.InstallTest(topLevel(t.Test), c.model)
	if err != nil {
		a.Report = report.Failure(err)
		return a
	}
	if a = t.Question.answer(c.ctx, audited); needsFingerprint(a.Report, t.Question) {
		a.Fingerprint = c.fingerprint(t.Question)
	}
	return a
}

func topLevel(test string) string {
	name, _, _ := strings.Cut(test, "/")
	return name
}

var history = resultLog{results: map[string][]Result{}, open: map[string]bool{}}

// A resultLog holds the results of each test's calls, in the latest run of that test.
type resultLog struct {
	mu      sync.Mutex
	results map[string][]Result
	open    map[string]bool // the test has not ended
}

// begin returns the number of a new call.
func (l *resultLog) begin(t testing.TB) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	name := t.Name()
	if !l.open[name] {
		l.open[name], l.results[name] = true, nil
		t.Cleanup(func() {
			l.mu.Lock()
			defer l.mu.Unlock()
			delete(l.open, name)
		})
	}
	l.results[name] = append(l.results[name], Result{})
	return len(l.results[name])
}

func (l *resultLog) end(t testing.TB, number int, r Result) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.results[t.Name()][number-1] = r
}

// of returns the results within a top-level test.
func (l *resultLog) of(test string) map[string][]Result {
	l.mu.Lock()
	defer l.mu.Unlock()
	found := map[string][]Result{}
	for name, results := range l.results {
		if topLevel(name) == test {
			found[name] = slices.Clone(results)
		}
	}
	return found
}
