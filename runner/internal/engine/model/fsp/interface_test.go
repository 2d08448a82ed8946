package fsp

import (
	"strings"
	"testing"
)

// A file that was pasted from a page may have other blanks, and its mark must still count.
func TestMarksSurviveOtherBlanks(t *testing.T) {
	strict, err := ParseAutomaton("strict", "S0 = (put -> S1), S1 = (get -> S0).")
	if err != nil {
		t.Fatal(err)
	}
	general, err := ParseAutomaton("general", "S0 = (put -> S0 | get -> S0).")
	if err != nil {
		t.Fatal(err)
	}
	for _, blank := range []string{" ", "\t", "\u00a0"} {
		text := strings.ReplaceAll(FormatGeneral(strict, general), " ", blank)
		if got, err := ParseInterface(t.Context(), "file", text); err != nil || !got.Marked || got.Automaton.States() != 1 {
			t.Errorf("with %q: %+v, %v", blank, got, err)
		}
	}
}
