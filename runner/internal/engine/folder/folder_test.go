package folder

import (
	"strings"
	"testing"
)

func TestNameOf(t *testing.T) {
	const text = "S0 = ( a -> S1 ),\nS1 = ( b -> S0 ).\n"
	want := "assumption-" + digest(text)[:32] + ".fsp"
	for _, saved := range []string{text, strings.TrimSpace(text), strings.ReplaceAll(text, "\n", " \t\r\n") + "\n"} {
		if got := nameOf(saved); got != want {
			t.Errorf("%q is named %s, want %s", saved, got, want)
		}
	}
	if nameOf(strings.Replace(text, "a", "c", 1)) == want {
		t.Error("another automaton has the same name")
	}
}

// FuzzDecode requires that no manifest is taken without its digest.
func FuzzDecode(f *testing.F) {
	f.Add(`{"format": "proviso proof", "version": 1, "premises": [{"components": ["A"], "assumes": [1]}], "digest": ""}`)
	f.Add("{\n\"format\": ")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Decode("", Files{Manifest: text}); err == nil {
			t.Errorf("%q is accepted", text)
		}
	})
}
