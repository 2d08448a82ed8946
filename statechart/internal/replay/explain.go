package replay

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/vm"
)

// This file finds the cause when an instance departs from the graph.

// A departure is the first point at which an instance is not as the graph says.
type departure struct {
	calls     int // so far
	got, want View
}

// run makes the calls of two words on a fresh instance, and looks at it after the first and within the second.
func (r *runner) run(start, rest []int) (*departure, error) {
	in, err := r.start(start)
	if err != nil {
		return nil, err
	}
	state := r.follow(start)
	got, want := in.Look(), r.States[state].View
	for i := 0; got.same(want); i++ {
		if i == len(rest) {
			return nil, nil
		}
		e := r.edge(state, rest[i])
		got, want, state = r.step(in, rest[i]), r.after(e), e.To
	}
	return &departure{len(r.word), got, want}, nil
}

// repeats is how often two words must give the same results, before the key is blamed.
const repeats = 30

// explain returns the error for a word whose last call departs from the graph.
//
// As in Rivest and Schapire's analysis of a counterexample, it replaces ever longer prefixes by the
// shortest ways to their states. At some point the departure is gone, and the merge there is wrong.
func (r *runner) explain(word []int) error {
	var failed error
	depart := func(word []int) *departure {
		d, err := r.run(nil, word)
		if err != nil {
			failed = err
		}
		return d
	}
	word = r.shorten(word, depart)
	shortcut := func(i int) []int { return slices.Concat(r.wayTo(r.follow(word[:i])), word[i:]) }
	low, high := 0, len(word)
	if r.follow(word) == vm.None {
		high--
	}
	for high-low > 1 {
		if middle := (low + high) / 2; depart(shortcut(middle)) != nil {
			low = middle
		} else {
			high = middle
		}
	}

	odd, usual := shortcut(low), shortcut(high)
	d, after := depart(odd), len(word)-high
	for range repeats {
		again := depart(odd)
		switch {
		case failed != nil:
			return failed
		case d == nil || again == nil || again.calls != d.calls || !again.got.same(d.got) || d.calls < len(odd)-after:
			return r.unrepeatable(odd)
		case depart(usual) != nil:
			return r.unrepeatable(usual)
		}
	}
	one, other := usual[:len(usual)-after], odd[:len(odd)-after]
	then := "then"
	if rest := odd[len(other):d.calls]; len(rest) > 0 {
		then = "then, after " + r.spell(rest) + ","
	}
	first, second := r.contrast(d.want, d.got)
	return fmt.Errorf("the key of %s merges two states that behave differently\n\tboth have the key %q\n\tthe first is reached by %s\n\tthe second is reached by %s\n\t%s the first %s, and the second %s\n\tadd to the key what tells them apart",
		r.Name, r.States[r.follow(one)].Key, r.spell(one), r.spell(other), then, first, second)
}

// shorten cuts cycles out of a word for as long as it still departs, the longest first.
func (r *runner) shorten(word []int, depart func([]int) *departure) []int {
	r.allow(r.Budget / 5)
	for i := 0; i < len(word); i++ {
		states := []int{0}
		for _, event := range word {
			states = append(states, r.edge(states[len(states)-1], event).To)
		}
		for j := len(word); j > i && !r.spent(); j-- {
			if states[i] != states[j] {
				continue
			}
			shorter := slices.Concat(word[:i], word[j:])
			if d := depart(shorter); d != nil {
				word = shorter[:d.calls]
				i--
				break
			}
		}
	}
	return word
}

// contrast words the difference between two views.
func (r *runner) contrast(a, b View) (string, string) {
	describe := func(v, other View) string {
		switch {
		case v.Fault != nil:
			return fmt.Sprintf("fails (%s: %s)", v.Fault.Kind, v.Fault.Message)
		case other.Fault != nil:
			return "does not fail"
		case v.Key != other.Key:
			return fmt.Sprintf("has the key %q", v.Key)
		}
		for event, can := range v.Can {
			if can && !other.Can[event] {
				return "can take " + r.Events[event]
			} else if !can && other.Can[event] {
				return "cannot take " + r.Events[event]
			}
		}
		if v.Rests {
			return "may rest"
		}
		return "may not rest"
	}
	return describe(a, b), describe(b, a)
}

func (r *runner) unrepeatable(word []int) error {
	return fmt.Errorf("%s is not repeatable: two fresh instances differ after %s\n\tit may use the time, random numbers, the order of a map or a variable that outlives it; or its key shows an address, or looking at it changes it",
		r.Name, r.spell(word))
}

// spell lists calls, and counts those that repeat: "open, (read, seek) 9 times".
func (r *runner) spell(word []int) string {
	if len(word) == 0 {
		return "no calls"
	}
	names := func(word []int) string {
		var list []string
		for _, event := range word {
			list = append(list, r.Events[event])
		}
		return strings.Join(list, ", ")
	}
	var parts []string
	for len(word) > 0 {
		length, times := repetition(word)
		switch round := names(word[:length]); {
		case times == 1:
			parts = append(parts, round)
		case length == 1:
			parts = append(parts, fmt.Sprintf("%s %d times", round, times))
		default:
			parts = append(parts, fmt.Sprintf("(%s) %d times", round, times))
		}
		word = word[length*times:]
	}
	return `"` + strings.Join(parts, ", ") + `"`
}

// repetition returns the shortest start of a word that comes three times or more in a row, or else its first call.
func repetition(word []int) (length, times int) {
	const longest = 16
	for length := 1; length <= longest; length++ {
		times := 1
		for (times+1)*length <= len(word) && slices.Equal(word[:length], word[times*length:][:length]) {
			times++
		}
		if times >= 3 {
			return length, times
		}
	}
	return 1, 1
}
