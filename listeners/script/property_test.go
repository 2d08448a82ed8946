package script_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/listeners/script"
)

// The references here work on a random tree, and the package on its text.

const letters = "abc"

var abc = script.Model{Labels: strings.Split(letters, ""), States: []string{"p", "p.x", "p.y", "q"}}

// A tree is a step among some letters, a gap without them, or a REPEAT.
type tree struct {
	letters string
	gap     bool
	count   int // -1 is endless
	body    []tree
}

func randomStep(r *rand.Rand) (tree, string) {
	x, y := string(letters[r.IntN(3)]), string(letters[r.IntN(3)])
	switch r.IntN(7) {
	case 0:
		return tree{letters: x + y}, fmt.Sprintf([]string{"%s|%s", "<%s|%s>", "ANY {%s, %s()}"}[r.IntN(3)], x, y)
	case 1:
		return tree{letters: letters}, []string{"ANY {*}", "[a-c]", "ANY {b*, a|c}"}[r.IntN(3)]
	}
	return tree{letters: x}, x
}

func randomItems(r *rand.Rand, depth int, gaps bool) (items []tree, text string) {
	for range 1 + r.IntN(3) {
		it, more := randomStep(r)
		switch kind := r.IntN(6); {
		case kind < 2 && depth > 0:
			it = tree{count: r.IntN(4) - 1}
			it.body, more = randomItems(r, depth-1, gaps)
			if it.count >= 0 {
				more = fmt.Sprintf("REPEAT %d {%s}", it.count, more)
			} else if len(written(it.body, 1)) > 0 {
				more = "REPEAT {" + more + "}"
			} else {
				continue
			}
		case kind == 2 && gaps:
			it.gap, more = true, "~"+more
		case kind == 3 && gaps:
			it, more = tree{gap: true}, "*"
		}
		items = append(items, it)
		text += more + []string{" ", ", ", ";\n", "/**/"}[r.IntN(4)]
	}
	return items, text
}

// written writes each REPEAT out: an endless one for so many rounds, or not at all for 0.
func written(items []tree, rounds int) (flat []tree) {
	for _, it := range items {
		switch {
		case it.letters != "" || it.gap || it.count < 0 && rounds == 0:
			flat = append(flat, it)
		case it.count < 0:
			flat = append(flat, slices.Repeat(written(it.body, rounds), rounds)...)
		default:
			flat = append(flat, slices.Repeat(written(it.body, rounds), it.count)...)
		}
	}
	return flat
}

func TestScriptsAgainstTheirExpansion(t *testing.T) {
	const length = 6
	leaves := [][]string{{"p.x"}, {"p.y"}, {"q"}, {"p.x", "q"}, {"p.x", "p.y"}}
	for seed := range uint64(400) {
		r := rand.New(rand.NewPCG(seed, 1))
		text, flat := "", map[string][]tree{}
		for _, leaf := range []string{"p.x", "p.y", "q"} {
			items, body := randomItems(r, 2, false)
			flat[leaf] = written(items, length)
			text += fmt.Sprintf(map[string]string{"p.x": "SECTION p {%s}", "p.y": "SECTION p.y {%s}", "q": "%s"}[leaf], body)
		}
		schedule := [][]string{leaves[r.IntN(len(leaves))]}
		for len(schedule) < length {
			schedule = append(schedule, schedule[len(schedule)-1])
			if r.IntN(4) == 0 {
				schedule[len(schedule)-1] = leaves[r.IntN(len(leaves))]
			}
		}

		// A section's place is the number of steps in a row that have used it.
		want, last := map[string]bool{"": true}, map[string]bool{"": true}
		for i, active := range schedule {
			longer := map[string]bool{}
			for _, leaf := range active {
				place := 0
				for place < i && slices.Contains(schedule[i-place-1], leaf) {
					place++
				}
				if place >= len(flat[leaf]) {
					continue
				}
				for word := range last {
					for _, letter := range flat[leaf][place].letters {
						longer[word+string(letter)] = true
					}
				}
			}
			last = longer
			maps.Copy(want, last)
		}

		s, got := mustParse(t, text, abc), map[string]bool{}
		var walk func(state int, word string)
		walk = func(state int, word string) {
			got[word] = true
			if len(word) < length {
				for _, o := range s.Offer(state, schedule[len(word)], abc.Labels) {
					walk(o.Next, word+o.Label)
				}
			}
		}
		walk(0, "")
		if !maps.Equal(got, want) {
			t.Fatalf("seed %d: %q in %v gives %d sequences, want %d", seed, text, schedule, len(got), len(want))
		}
	}
}

// backwards matches items against the end of a history, and asks done about the rest.
func backwards(items []tree, history string, done func(rest string) bool) bool {
	if len(items) == 0 {
		return done(history)
	}
	it, before := items[len(items)-1], items[:len(items)-1]
	n := len(history)
	switch {
	case it.gap:
		for len(before) > 0 && before[len(before)-1].gap {
			it.letters, before = it.letters+before[len(before)-1].letters, before[:len(before)-1]
		}
		for ; !backwards(before, history[:n], done); n-- {
			if n == 0 || strings.Contains(it.letters, history[n-1:n]) {
				return false
			}
		}
		return true
	case it.letters != "":
		return n > 0 && strings.Contains(it.letters, history[n-1:]) && backwards(before, history[:n-1], done)
	default:
		return backwards(before, history, done) || backwards(written(it.body, 0), history, func(rest string) bool {
			return len(rest) < n && backwards(items, rest, done)
		})
	}
}

func TestConstraintsAgainstReadingBackwards(t *testing.T) {
	type rule struct {
		earlier []tree
		guarded string
	}
	answers := map[bool]int{}
	for seed := range uint64(400) {
		r := rand.New(rand.NewPCG(seed, 2))
		var rules []rule
		text := ""
		for range 1 + r.IntN(3) {
			items, body := randomItems(r, 2, true)
			guarded, last := randomStep(r)
			rules = append(rules, rule{written(items, 0), guarded.letters})
			text = text + "SECTION r {" + body + last + "}\n"
		}
		c := mustConstrain(t, text, abc)
		var walk func(state int, history string)
		walk = func(state int, history string) {
			for _, label := range abc.Labels {
				pruned := slices.ContainsFunc(rules, func(r rule) bool {
					fromStart := len(r.earlier) > 0 && r.earlier[0].gap
					return strings.Contains(r.guarded, label) && !backwards(r.earlier, history, func(rest string) bool { return rest == "" || !fromStart })
				})
				answers[pruned]++
				next, err := c.Advance(state, label)
				if (err != nil) != pruned {
					t.Fatalf("seed %d: %q answers %v to %s after %q", seed, text, err, label, history)
				}
				if !pruned && len(history) < 5 {
					walk(next, history+label)
				}
			}
		}
		walk(0, "")
	}
	if answers[true] < 1000 || answers[false] < 1000 {
		t.Errorf("the random rules are one-sided: %v", answers)
	}
}
