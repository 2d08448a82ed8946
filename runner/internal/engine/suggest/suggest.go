// Package suggest finds the name that a user probably meant.
package suggest

import (
	"fmt"
	"strings"
)

// Hint returns the end of an error message that proposes the known name closest
// to word, or "" if none is close. Of equally close names, the first wins.
func Hint(word string, known []string) string {
	w := []rune(strings.ToLower(word))
	best, limit := "", tolerance(len(w))
	for _, name := range known {
		n := []rune(strings.ToLower(name))
		if name == word || max(len(n)-len(w), len(w)-len(n)) > limit {
			continue
		}
		// A name that has nothing in common with the word is no help, however short.
		if d := distance(w, n); d <= limit && d < max(len(w), len(n)) {
			best, limit = name, d-1
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// tolerance is the number of typos that a word of this length may have.
func tolerance(length int) int { return min(3, max(1, (length+1)/3)) }

// distance is the restricted Damerau-Levenshtein distance: the insertions, deletions,
// substitutions and swaps of neighbours that turn a into b, editing no part twice.
func distance(a, b []rune) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range b {
			d := old[j]
			if a[i] != b[j] {
				d = 1 + min(d, old[j+1], row[j])
			}
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				d = min(d, older[j-1]+1)
			}
			row[j+1] = d
		}
	}
	return row[len(b)]
}
