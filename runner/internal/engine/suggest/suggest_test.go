package suggest

import (
	"math/rand/v2"
	"testing"
)

func TestHint(t *testing.T) {
	known := []string{"a", "bfs", "dfs", "lasJettison", "search.max_time", "search.max_states", "été"}
	for word, want := range map[string]string{
		"bsf":              "bfs",
		"xfs":              "bfs",
		"DFS":              "dfs",
		"A":                "a",
		"lasjetison":       "lasJettison",
		"search.max_state": "search.max_states",
		"ÉTE":              "été",
		"b":                "",
		"":                 "",
		"best":             "",
		"search.workers":   "",
		"lasJettison":      "",
	} {
		if want != "" {
			want = `; did you mean "` + want + `"?`
		}
		if got := Hint(word, known); got != want {
			t.Errorf("Hint(%q) = %q, want %q", word, got, want)
		}
	}
}

// naive is the definition of the distance.
func naive(a, b []rune) int {
	if len(a) == 0 || len(b) == 0 {
		return len(a) + len(b)
	}
	d := naive(a[1:], b[1:])
	if a[0] != b[0] {
		d++
	}
	d = min(d, naive(a[1:], b)+1, naive(a, b[1:])+1)
	if len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] {
		d = min(d, naive(a[2:], b[2:])+1)
	}
	return d
}

func TestDistance(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	word := func() []rune {
		w := make([]rune, r.IntN(7))
		for i := range w {
			w[i] = 'a' + r.Int32N(3)
		}
		return w
	}
	for range 2000 {
		a, b := word(), word()
		if got, want := distance(a, b), naive(a, b); got != want {
			t.Fatalf("distance(%q, %q) = %d, want %d", string(a), string(b), got, want)
		}
	}
}
