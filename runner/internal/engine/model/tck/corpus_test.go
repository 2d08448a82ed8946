package tck_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/engine/model/tck"
	"github.com/proviso-go/proviso/vm"
)

const shared = "../../../../../../shared/timed"

func readShared(tb testing.TB, name string) string {
	tb.Helper()
	text, err := os.ReadFile(filepath.Join(shared, name))
	if err != nil && os.Getenv("CI") == "true" {
		tb.Fatal(err)
	} else if err != nil {
		tb.Skip("needs ../shared/timed")
	}
	return string(text)
}

func search(tb testing.TB, text, labels string, opts vm.Options) (*vm.Result, error) {
	f, err := tck.Parse("m.tck", text)
	if err != nil {
		return nil, err
	}
	if labels != "-" {
		f.Forbidden = strings.Split(labels, ",")
	}
	return (&vm.Timed{Network: f.Network}).Search(tb.Context(), opts)
}

// TestAgainstTChecker requires its verdicts, and no more zones, of each file as it is written again.
func TestAgainstTChecker(t *testing.T) {
	rows := strings.Split(strings.TrimSpace(readShared(t, "corpus/expected.tsv")), "\n")[1:]
	if len(rows) < 80 {
		t.Fatalf("only %d rows", len(rows))
	}
	for _, row := range rows {
		want := strings.Split(row, "\t")
		stored, _ := strconv.Atoi(want[3])
		if testing.Short() && stored > 1000 {
			continue
		}
		text := readShared(t, "corpus/"+want[0])
		f, err := tck.Parse(want[0], text)
		if err != nil || f.Warnings != nil {
			t.Fatal(err, f)
		}
		for _, text := range []string{text, tck.Format(f.Network)} {
			r, err := search(t, text, want[1], vm.Options{})
			if err != nil || r.Incomplete != "" {
				t.Fatal(row, r, err)
			}
			if reached := r.Violations != nil; strconv.FormatBool(reached) != want[2] || !reached && r.States > stored {
				t.Errorf("%s: reachable is %v, with %d zones", row, reached, r.States)
			}
		}
	}
}

func BenchmarkZones(b *testing.B) {
	for _, name := range []string{"fischer_9", "csmacd_10", "fddi_12"} {
		b.Run(name, func(b *testing.B) {
			text := readShared(b, "large/"+name+".tck")
			for b.ReportAllocs(); b.Loop(); {
				if _, err := search(b, text, "-", vm.Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
