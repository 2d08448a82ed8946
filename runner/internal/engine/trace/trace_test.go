package trace

import (
	"os"
	"slices"
	"testing"
)

// FuzzParse requires that what is read is written in a form that reads back.
func FuzzParse(f *testing.F) {
	f.Add(`{"format": "proviso trace", "version": 1, "settings": {"target": "m.lts"}, "violation": {"kind": "livelock", "loop": 1},
		"steps": [{}, {"event": "a", "variant": 1, "choices": [{"taken": 0, "of": 2}]}]}`)
	f.Add(`{"version": "1"}`)
	f.Fuzz(func(t *testing.T, text string) {
		read, err := Parse("t", text)
		if err != nil {
			return
		}
		if text, err = read.Text(); err != nil {
			t.Fatal(err)
		}
		if again, err := Parse("t", text); err != nil || len(again.Events()) != len(read.Events()) {
			t.Errorf("%s reads back as %v, %v", text, again, err)
		}
	})
}

// The file was saved by the first release that had this version, and must not be renewed.
func TestVersion2Opens(t *testing.T) {
	text, err := os.ReadFile("testdata/version2.trace")
	if err != nil {
		t.Fatal(err)
	}
	read, err := Parse("t", string(text))
	if err != nil || !IsOfTest(string(text)) {
		t.Fatal(err)
	}
	want := []Deviation{{Process: 3005325013783589, Count: 6, Take: 1208411020742642}}
	if test := read.Test; test.Name != "TestLocks" || test.Epoch != 1798692450195693232 || !slices.Equal(test.Schedule, want) || len(read.Events()) != 10 {
		t.Errorf("got %+v, with the events %q", test, read.Events())
	}
}

// Nor must this one.
func TestVersion4Opens(t *testing.T) {
	text, err := os.ReadFile("testdata/version4.trace")
	if err != nil {
		t.Fatal(err)
	}
	read, err := Parse("t", string(text))
	if err != nil {
		t.Fatal(err)
	}
	if taken := read.Steps[4].Messages[0]; taken.Fate != "taken" || taken.Number != 5 || taken.From != "s3" || read.Steps[5].Crashed != "s3" {
		t.Errorf("got %+v", read.Steps)
	}
}
