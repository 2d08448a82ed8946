// Package rules puts an automaton into flight rules: plain sentences such as "send only after open".
//
// It works on a deterministic LTS whose paths are the words that every rule must
// allow, and whose edges to Error end the words that some rule should refuse. A
// missing edge is of no concern.
package rules

import (
	"fmt"
	"slices"
	"strings"
)

// A form is a kind of sentence. Y may be several events.
type form uint8

const (
	quota         form = iota // at most N X, ever or since the latest Y
	after                     // X only after N Y
	ban                       // never X after Z, ever or until Y
	within                    // X only between Y and Z
	alternate                 // X and Z alternate
	lead                      // at most N more X than Z
	stretch                   // the same, in any stretch of the word
	rightAfter                // X only right after Y
	notRightAfter             // never X right after Z
	while                     // X only while there have been more Y than Z
	opening                   // never X right after one word
)

// A Rule is a sentence, and the automaton that gives it its meaning.
type Rule struct {
	v    *vocabulary
	form form
	x, z event
	y    [3]event // alternatives, then noEvent
	n    int
	word *[]int32 // of an opening
}

// step is the automaton, which starts in state 0.
func (r *Rule) step(state int, label int32) (next int, allowed bool) {
	exact, bare := r.v.exact[label], r.v.bare[label]
	is := func(e event) bool { return e == exact || e == bare }
	x := is(r.x)
	y := is(r.y[0]) || is(r.y[1]) || is(r.y[2])
	z := is(r.z)
	next = state
	switch r.form {
	case quota:
		next += count(x)
		if y {
			next = 0
		}
		allowed = state < r.n
	case after:
		next, allowed = min(state+count(y), r.n), state == r.n
	case ban:
		next, allowed = count(z || state == 1 && !y), state == 0
	case within:
		next, allowed = count(y || state == 1 && !z), state == 1
	case alternate:
		next = state + count(x) - count(z)
		return next, next == 0 || next == 1
	case lead:
		next, allowed = state+count(x)-count(z), state < r.n
	case stretch:
		next, allowed = max(state+count(x)-count(z), 0), state < r.n
	case rightAfter:
		next, allowed = count(y), state == 1
	case notRightAfter:
		next, allowed = count(z), state == 0
	case while:
		next, allowed = state+count(y)-count(z), state > 0
	case opening:
		word := *r.word
		next, allowed = len(word)+1, state != len(word)
		if state < len(word) && r.v.exact[word[state]] == exact {
			next = state + 1
		}
	}
	return next, allowed || !x
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// refuses reports whether some event of the word breaks the rule.
func (r *Rule) refuses(word []int32) bool {
	state := 0
	for _, label := range word {
		next, allowed := r.step(state, label)
		if !allowed {
			return true
		}
		state = next
	}
	return false
}

// guarded returns the labels that the rule can refuse, one for each class.
func (r *Rule) guarded() []int32 {
	if r.form == alternate {
		return slices.Concat(r.v.labels[r.x], r.v.labels[r.z])
	}
	return r.v.labels[r.x]
}

func (r *Rule) guards(label int32) bool {
	e := r.v.exact[label]
	return r.v.overlap(e, r.x) || r.form == alternate && r.v.overlap(e, r.z)
}

func (r *Rule) alternatives() int {
	return count(r.y[0] != noEvent) + count(r.y[1] != noEvent) + count(r.y[2] != noEvent)
}

// cost ranks sentences by the effort of reading them.
func (r *Rule) cost() int {
	ys := r.alternatives()
	cost := [...]int{quota: 8, after: 10, ban: 11, alternate: 12, lead: 13, stretch: 17, within: 15, rightAfter: 16, notRightAfter: 15, while: 18, opening: 60}[r.form]
	switch {
	case r.form == quota:
		cost += 2*min(r.n, 2) + 4*min(ys, 1)
	case r.form == after && r.n > 1:
		cost += 8
	case r.form == ban && ys > 0:
		cost += 3
	case r.form == opening && len(*r.word) == 0:
		cost = 14
	}
	for _, e := range [...]event{r.y[0], r.y[1], r.y[2], r.z} {
		if e != noEvent {
			cost += min(strings.Count(r.v.names[e], ", "), 20)
		}
	}
	return cost + 6*max(ys-1, 0)
}

// Positional reports whether the sentence speaks of neighbouring events, so that
// its reader must know that those outside the alphabet do not count.
func (r *Rule) Positional() bool {
	return r.form == rightAfter || r.form == notRightAfter || r.form == opening
}

// Opening reports whether the sentence is about a single word of two events or more.
func (r *Rule) Opening() bool { return r.form == opening && len(*r.word) > 0 }

// String returns the sentence.
func (r *Rule) String() string {
	var ys []string
	for _, y := range r.y[:r.alternatives()] {
		ys = append(ys, r.v.names[y])
	}
	x, y, z := r.v.names[r.x], strings.Join(ys, " or "), ""
	if r.z != noEvent {
		z = r.v.names[r.z]
	}
	switch f := r.form; {
	case f == quota && r.n == 0:
		return "never " + x
	case f == quota && y == "" && r.n == 1:
		return x + " at most once"
	case f == quota && y == "":
		return fmt.Sprintf("%s at most %d times", x, r.n)
	case f == quota && r.n == 1:
		return fmt.Sprintf("between two %s there is a %s", x, y)
	case f == quota:
		return fmt.Sprintf("at most %d %s without a %s in between", r.n, x, y)
	case f == after && r.n == 1:
		return x + " only after " + y
	case f == after:
		return fmt.Sprintf("%s only after %s has happened %d times", x, y, r.n)
	case f == ban && y == "":
		return fmt.Sprintf("never %s after %s", x, z)
	case f == ban && r.v.branching != nil: // which reads better before "next returned true"
		return fmt.Sprintf("never %s after %s until %s", x, z, y)
	case f == ban:
		return fmt.Sprintf("never %s after %s until the next %s", x, z, y)
	case f == within:
		return fmt.Sprintf("%s only between %s and %s", x, y, z)
	case f == alternate:
		return fmt.Sprintf("%s and %s alternate, %s first", x, z, x)
	case f == lead && r.n == 0:
		return fmt.Sprintf("never more %s than %s", x, z)
	case f == lead:
		return fmt.Sprintf("at most %d more %s than %s", r.n, x, z)
	case f == stretch:
		return fmt.Sprintf("at most %d more %s than %s in any stretch of events", r.n, x, z)
	case f == rightAfter:
		return x + " only right after " + y
	case f == notRightAfter && x == z:
		return fmt.Sprintf("never %s twice in a row", x)
	case f == notRightAfter:
		return fmt.Sprintf("never %s right after %s", x, z)
	case f == while:
		return fmt.Sprintf("%s only while there have been more %s than %s", x, y, z)
	case len(*r.word) == 0:
		return fmt.Sprintf("never %s as the first event", x)
	}
	return fmt.Sprintf("never %s right after the opening sequence %s", x, r.v.spell(*r.word))
}

// spell lists the labels of a word, and counts those that repeat.
func (v *vocabulary) spell(word []int32) string {
	var parts []string
	for len(word) > 0 {
		n := 1
		for n < len(word) && word[n] == word[0] {
			n++
		}
		part := v.names[v.exact[word[0]]]
		if n > 2 {
			part += fmt.Sprintf(" %d times", n)
		} else {
			n = 1
		}
		parts = append(parts, part)
		word = word[n:]
	}
	return strings.Join(parts, ", ")
}
