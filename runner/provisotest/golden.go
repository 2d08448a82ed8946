//go:build !proviso

package provisotest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/host/text"
	"github.com/proviso-go/proviso/vm/lts"
)

const updateVariable = "PROVISO_UPDATE"

// Interface learns the model's interface. The test fails unless that has the same
// events, and allows the same sequences, as the FSP automaton in a golden file.
// With PROVISO_UPDATE=1 in the environment, a file that differs is written anew.
func Interface(t testing.TB, model any, golden string, settings ...string) {
	t.Helper()
	do(t, model, append(slices.Clip(settings), "shell=learn"), func(c *call) (Result, error) {
		t.Helper()
		r, err := c.job()
		if err != nil {
			return Result{}, err
		}
		if r.Verdict != report.Holds {
			return Result{}, errors.New(c.word(r))
		}
		if r.Assumption.Merged != nil {
			return Result{}, errors.New("a model with clocks has no interface to compare with an FSP file")
		}
		c.warn(r.Warnings)
		switch err := c.compare(r.Assumption, golden); {
		case err == nil, c.ctx.Err() != nil:
			return Result{}, err
		case os.Getenv(updateVariable) == "1":
			t.Log("writing " + golden)
			return Result{}, text.WriteFile(golden, []byte(r.Assumption.FSP))
		default:
			r.Warnings = nil
			worded := strings.TrimSpace(r.Text(report.Style{Dir: packageDir}))
			return Result{}, fmt.Errorf("%w\n\n%s\n\nTo write this interface to the file:\n    %s", err, worded, c.goTest(updateVariable, "1"))
		}
	})
}

// compare says how an interface differs from a golden file.
func (c *call) compare(found *report.Assumption, golden string) error {
	content, err := text.ReadFile(golden)
	if _, missing := os.Stat(golden); errors.Is(missing, fs.ErrNotExist) {
		return fmt.Errorf("there is no golden file %s", golden)
	} else if err != nil {
		return err
	}
	want, err := fsp.ParseAutomaton(golden, content)
	if err != nil {
		return err
	}
	got, err := fsp.ParseAutomaton("the learned interface", found.FSP)
	if err != nil {
		return err
	}
	want, got = fsp.Match(want, found.Alphabet), fsp.Match(got, found.Alphabet)

	if added, removed := without(got.Alphabet(), want.Alphabet()), without(want.Alphabet(), got.Alphabet()); len(added)+len(removed) > 0 {
		return fmt.Errorf("the interface has other events than %s\n    only in the interface: %s\n    only in the file:      %s",
			golden, report.Abridge(added, mostShown), report.Abridge(removed, mostShown))
	}
	word, differ, err := lts.Distinguish(c.ctx, got, want, 0)
	if err != nil {
		return err
	}
	if !differ {
		return c.compareMarks(found, golden, content)
	}
	now, before := "forbids", "allows"
	if allows(got, word) {
		now, before = before, now
	}
	return fmt.Errorf("the interface now %s a sequence that %s %s:\n    %s", now, golden, before, report.Abridge(word, len(word)))
}

// compareMarks keeps run-time checking from going by a stale list of what the model can perform.
// A golden file need not have one.
func (c *call) compareMarks(found *report.Assumption, golden, content string) error {
	want, err := fsp.ParseInterface(c.ctx, golden, content)
	if err != nil || !want.Marked {
		return err
	}
	got, err := fsp.ParseInterface(c.ctx, "the learned interface", found.FSP)
	if err != nil {
		return err
	}
	word, differ, err := lts.Distinguish(c.ctx, fsp.Match(got.Automaton, found.Alphabet), fsp.Match(want.Automaton, found.Alphabet), 0)
	if err != nil || !differ {
		return err
	}
	return fmt.Errorf("the interface is the same, but the comment in %s is wrong about whether monitors should allow:\n    %s", golden, report.Abridge(word, len(word)))
}

func without(list, others []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(s string) bool { return slices.Contains(others, s) })
}

// allows follows a word in a deterministic automaton.
func allows(l *lts.LTS, word []string) bool {
	var state int32
	for _, label := range word {
		next, ok := l.Next(state, int32(slices.Index(l.Alphabet(), label)))
		if !ok || next == lts.Error {
			return false
		}
		state = next
	}
	return true
}
