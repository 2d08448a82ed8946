package journal

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestLatestFollowsOneObject(t *testing.T) {
	if _, ok := Latest(filepath.Join(t.TempDir(), "absent")); ok {
		t.Error("an absent journal has a call")
	}
	for text, want := range map[string][]string{
		"0 \n1 open\n1 use\n2 close\n": {"open", "close"},
		"0 \n1 open\n0 \n":             {},
		"0 \n2 open\n":                 nil,
		"open\n":                       nil,
	} {
		path := filepath.Join(t.TempDir(), "calls")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, ok := Latest(path); !slices.Equal(got, want) || ok != (want != nil) {
			t.Errorf("%q gives %q, %v", text, got, ok)
		}
	}
}
