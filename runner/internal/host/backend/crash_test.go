package backend

import (
	"strings"
	"testing"
)

func TestCrashFilter(t *testing.T) {
	for _, test := range []struct {
		writes       []string
		shown, cause string
		noMemory     bool
	}{
		{[]string{"a\nnext> "}, "a\nnext> ", "", false},
		{[]string{"fatal error: ", "concurrent map writes", "\nstack\n"}, "fatal error: concurrent map writes\nstack\n", "fatal error: concurrent map writes", false},
		{[]string{"a\nfatal error: ", "runtime: out of memory", "\nstack\n"}, "a\n", "fatal error: runtime: out of memory", true},
		{[]string{"runtime: out of memory: cannot allocate ", "8", "-byte block\nstack\n"}, "", "", true},
		{[]string{"panic: out of memory\n"}, "panic: out of memory\n", "panic: out of memory", false},
	} {
		var shown strings.Builder
		w := &CrashFilter{To: &shown}
		for _, text := range test.writes {
			_, _ = w.Write([]byte(text))
		}
		if shown.String() != test.shown || w.cause != test.cause || w.OutOfMemory != test.noMemory {
			t.Errorf("%q: shown %q, cause %q, noMemory %v", test.writes, &shown, w.cause, w.OutOfMemory)
		}
	}
}
