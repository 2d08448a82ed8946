package aut

import (
	"flag"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/vm/lts"
)

var all = flag.Bool("all", false, "also make the quotients of over 100,000 states")

// TestAgainstMCRL2 requires the sizes that mCRL2 gives, for each equivalence.
func TestAgainstMCRL2(t *testing.T) {
	const corpus = "../../../../../../shared/lts/corpus"
	table, err := os.ReadFile(filepath.Join(corpus, "expected.tsv"))
	if err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal(err)
		}
		t.Skip("needs ../shared/lts/corpus")
	}
	rows := strings.Split(strings.TrimSpace(string(table)), "\n")
	if len(rows) < 20 {
		t.Fatalf("only %d rows", len(rows))
	}
	for _, row := range rows[1:] {
		want := map[string]string{}
		for i, field := range strings.Split(row, "\t") {
			want[strings.Split(rows[0], "\t")[i]] = field
		}
		t.Run(want["file"], func(t *testing.T) {
			text, err := os.ReadFile(filepath.Join(corpus, want["file"]))
			if err != nil {
				t.Fatal(err)
			}
			if testing.Short() && len(text) > 20<<10 {
				t.Skip("a large graph")
			}
			l, err := Read(t.Context(), want["file"], strings.NewReader(string(text)))
			if refused := want["strong_states"] == "error"; refused != (err != nil) {
				t.Fatalf("got %v, but mCRL2 says %s", err, want["strong_states"])
			} else if refused {
				return
			}
			for eq := lts.Strong; eq <= lts.WeakTrace; eq++ {
				states, _ := strconv.Atoi(want[eq.String()+"_states"])
				if states > 100_000 && !*all || states > 2000 && testing.Short() {
					t.Logf("%v is slow, and needs -all without -short", eq)
					continue
				}
				q, _, err := lts.Reduce(t.Context(), l, eq, 0)
				if err != nil {
					t.Fatal(err)
				}
				transitions, _ := strconv.Atoi(want[eq.String()+"_transitions"])
				// A weak quotient has no canonical transitions, but ours must not have more.
				if q.States() != states || q.Transitions() != transitions && (eq != lts.Weak || q.Transitions() > transitions) {
					t.Errorf("%v: %d states and %d transitions, want %d and %d", eq, q.States(), q.Transitions(), states, transitions)
				}
			}
		})
	}
}
