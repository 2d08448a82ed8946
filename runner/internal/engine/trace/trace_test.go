package trace

import "testing"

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
