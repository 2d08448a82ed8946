package cegar_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/host/prove/cegar"
	"github.com/proviso-go/proviso/runner/internal/host/prove/flow"
	"github.com/proviso-go/proviso/vm"
)

const reach = "testdata/reach"

// Callbacks, goroutines and the linker change what they can reach, and nothing else.
func TestReach(t *testing.T) {
	slow(t)
	opts := options(t)
	opts.Replay = calm
	for _, dir := range []string{reach, reach + "/aside", reach + "/layout", reach + "/timer"} {
		proveAll(t, dir, named(dir, "Safe", "Unsafe"))
		for _, name := range named(dir, "Open") {
			p := translate(t, load(t, dir), name, nil)
			if result, err := cegar.Prove(t.Context(), p, opts); !errors.As(err, new(vm.Limit)) || p.Notes == nil {
				t.Errorf("%s: got %v, %v, with the notes %q", name, result, err, p.Notes)
			}
		}
		for _, name := range named(dir, "Refused") {
			if _, err := must(load(t, dir).Function(name)).Program(t.Context(), nil); err == nil {
				t.Errorf("%s is not refused", name)
			}
		}
	}
}

func TestCallbacksAreSpeltOut(t *testing.T) {
	opts := options(t)
	for name, want := range map[string]flow.Input{
		"UnsafeReset":    {Name: "hook()", Value: "{Reset()}"},
		"UnsafeSet":      {Name: "hook()", Value: "{Set(77)}"},
		"UnsafeImported": {Name: "hook()", Value: "{other.Level = 0}"},
		"UnsafeResult":   {Name: "next()", Value: "{Reset(); return 5}"},
	} {
		w := must(cegar.Prove(t.Context(), translate(t, load(t, reach), name, nil), opts)).Witness
		if !slices.Contains(w.Inputs(), want) {
			t.Errorf("%s: got %v, want %v", name, w.Inputs(), want)
		}
	}
}

// A function that could do harm, or panic by itself, is never run to confirm a counterexample.
func TestOnlySettersAreCalled(t *testing.T) {
	opts := options(t)
	opts.Replay = func(w *flow.Witness, ctx context.Context) (*flow.Outcome, error) {
		if inputs := w.Inputs(); inputs != nil {
			t.Errorf("the run has the inputs %v", inputs)
		}
		return calm(w, ctx)
	}
	for _, name := range []string{"OpenElement", "OpenPointer", "OpenReentry"} {
		if _, err := cegar.Prove(t.Context(), translate(t, load(t, reach), name, nil), opts); err == nil {
			t.Errorf("%s is decided", name)
		}
	}
}

func TestSentinelIsAnAssumption(t *testing.T) {
	p := translate(t, load(t, reach), "SafeSentinel", nil)
	if len(p.Assumptions) != 1 || !strings.HasSuffix(p.Assumptions[0], "assigns ErrKept") {
		t.Errorf("got %q", p.Assumptions)
	}
}

// A move assigns a value to one of three cells, or divides by it, or calls the hook.
type move struct{ kind, cell, value int }

const (
	assigns = iota
	divides
	hooks
)

// dividesByZero runs the moves on every state, where the hook makes any series of the assignments.
func dividesByZero(moves, assignments []move) bool {
	states := map[[3]int]bool{{}: true}
	for _, m := range moves {
		next := map[[3]int]bool{}
		for s := range states {
			if m.kind == divides && s[m.cell] == 0 {
				return true
			} else if m.kind == assigns {
				s[m.cell] = m.value
			}
			next[s] = true
		}
		states = next
		for size := 0; m.kind == hooks && size < len(states); {
			size = len(states)
			for s := range maps.Clone(states) {
				for _, a := range assignments {
					changed := s
					changed[a.cell] = a.value
					states[changed] = true
				}
			}
		}
	}
	return false
}

func TestCallbacksAgainstAllStates(t *testing.T) {
	const cases = 60
	random, code, unsafe := rand.New(rand.NewPCG(1, 2)), "package p\n", map[string]bool{}
	for i := range cases {
		cells := []string{fmt.Sprint("n", i), fmt.Sprint("s", i, ".a"), fmt.Sprint("s", i, ".inner.b")}
		spell := func(m move) string {
			return []string{fmt.Sprint(cells[m.cell], " = ", m.value), "_ = 1 / " + cells[m.cell], "hook()"}[m.kind] + "\n"
		}
		moves := []move{{assigns, 0, 1}, {assigns, 1, 1}, {assigns, 2, 1}}
		for range 6 {
			moves = append(moves, move{random.IntN(3), random.IntN(3), random.IntN(4)})
		}
		code += fmt.Sprintf("var n%d int\nvar s%[1]d struct{ a int; inner struct{ b int } }\nfunc F%[1]d(hook func()) {\n", i)
		for _, m := range moves {
			code += spell(m)
		}
		other := move{assigns, random.IntN(3), random.IntN(2)}
		homes := []string{"func Set%d() {\n%s}\n", "type t%d int\nfunc (t%[1]d) set() {\n%s}\n", "var Set%d = func() {\n%s}\n"}
		code += "}\n" + fmt.Sprintf(homes[random.IntN(len(homes))], i, spell(other))
		// The hook may also call the function again.
		assignments := slices.DeleteFunc(append(slices.Clone(moves), other), func(m move) bool { return m.kind != assigns })
		unsafe[fmt.Sprint("F", i)] = dividesByZero(moves, assignments)
	}
	dir, opts := t.TempDir(), options(t)
	if err := os.WriteFile(filepath.Join(dir, "p.go"), []byte(code), 0o666); err != nil {
		t.Fatal(err)
	}
	for name, want := range unsafe {
		result := must(cegar.Prove(t.Context(), translate(t, load(t, dir), name, nil), opts))
		if got := result.Witness != nil; got != want {
			t.Errorf("%s: unsafe is %v", name, got)
		}
	}
}
