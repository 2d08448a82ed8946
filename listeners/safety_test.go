package listeners_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/listeners"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// sketch builds an LTS from edges such as "0a1": a digit, a label's letter or "-"
// for a hidden edge, and a digit or "E" for Error.
func sketch(alphabet, edges string) *lts.LTS {
	states := make([][]lts.Edge, 10)
	for _, e := range strings.Fields(edges) {
		edge := lts.Edge{Label: int32(strings.IndexByte(alphabet, e[1])), To: int32(e[2] - '0')}
		if e[2] == 'E' {
			edge.To = lts.Error
		}
		states[e[0]-'0'] = append(states[e[0]-'0'], edge)
	}
	b := lts.NewBuilder(strings.Split(alphabet, ""))
	for _, edges := range states {
		b.Add(edges...)
	}
	return b.LTS()
}

// firstViolation returns a shortest violation's trace as one word, and its message.
func firstViolation(t *testing.T, model *lts.LTS, listeners ...vm.Listener) (trace, message string) {
	t.Helper()
	result, err := vm.Search(t.Context(), model.Model("model"), vm.Options{Listeners: listeners})
	if err != nil || result.Incomplete != "" {
		t.Fatal(result, err)
	}
	if len(result.Violations) == 0 {
		return "holds", ""
	}
	v := result.Violations[0]
	if v.Kind != vm.Property {
		t.Errorf("the kind is %s", v.Kind)
	}
	return strings.Join(v.Labels(), ""), v.Message
}

func TestSafety(t *testing.T) {
	anything := sketch("abc", "0a0 0b0 0c0")
	alternate := sketch("ab", "0a1 1b0")
	for _, c := range []struct {
		name           string
		model          *lts.LTS
		listeners      []vm.Listener
		trace, message string
	}{
		{"a property reports", sketch("abc", "0a1 1c0"), []vm.Listener{listeners.Require("turns.fsp", alternate)},
			"aca", "turns.fsp is violated: it refuses a here, and allows only b"},
		{"a property holds", sketch("abc", "0a1 1c2 2b0"), []vm.Listener{listeners.Require("p", alternate)}, "holds", ""},
		{"an assumption prunes", sketch("ab", "0a1 0bE 1aE 1b0"), []vm.Listener{listeners.Assume("a", alternate)}, "holds", ""},
		{"other events pass", sketch("abc", "0a1 0bE 1cE"), []vm.Listener{listeners.Assume("a", alternate)}, "ac", "model reaches ERROR"},
		{"an assumption discharges a property", anything, []vm.Listener{listeners.Require("p", alternate), listeners.Assume("a", alternate)}, "holds", ""},
		{"each has its own state", anything,
			[]vm.Listener{listeners.Assume("a", alternate), listeners.Assume("b", sketch("bc", "0c1 1b0")), listeners.Require("p", sketch("b", "0b1"))},
			"acbacb", "p is violated: it refuses b here, and allows none of its events"},
		{"any path may spell the word", sketch("abc", "0a1 1b0 1c0"), []vm.Listener{listeners.Require("p", sketch("abc", "0a1 0a2 1b0 2-3 3c0"))}, "holds", ""},
		{"any path may fail", sketch("ab", "0a1 1b0"), []vm.Listener{listeners.Require("p", sketch("ab", "0a1 0a2 1b0 1a0 2b3 3-E"))},
			"ab", "p is violated: it refuses b here, and allows only a"},
		{"a property that fails at once", sketch("a", ""), []vm.Listener{listeners.Require("p", sketch("a", "0-E"))},
			"<start>", "p is violated: it reaches ERROR before any event"},
		{"a long list is cut", sketch("z", "0z0"), []vm.Listener{listeners.Require("p", sketch("abcdefghijklz", "0a0 0b0 0c0 0d0 0e0 0f0 0g0 0h0 0i0 0j0 0k0 0l0"))},
			"z", "p is violated: it refuses z here, and allows only a, b, c, d, e, f, g, h, i, j, and 2 more"},
	} {
		trace, message := firstViolation(t, c.model, c.listeners...)
		if trace != c.trace || message != c.message {
			t.Errorf("%s: got %s, %q; want %s, %q", c.name, trace, message, c.trace, c.message)
		}
	}
}

func TestConformance(t *testing.T) {
	// After a and after b the model and the conjecture are in the same states, but c
	// is legal only after b, which the search meets second.
	model, legal := sketch("abc", "0a1 0b1 1c2"), sketch("abc", "0a1 0b2 2c3")
	var asked []int
	memo := func(node int, label int32) (int, bool) {
		asked = append(asked, node)
		next, ok := legal.Next(int32(node), label)
		return int(next), ok
	}
	if trace, _ := firstViolation(t, model, listeners.Conform(sketch("abc", "0a1 0b1"), memo)); trace != "bc" {
		t.Errorf("got %s, want bc", trace)
	}
	if trace, _ := firstViolation(t, model, listeners.Conform(legal, memo)); trace != "holds" {
		t.Errorf("the language itself is refuted by %s", trace)
	}
	if slices.Contains(asked, lts.Error) {
		t.Error("an illegal word was extended")
	}
}
