package rules

import (
	"cmp"
	"slices"
)

// Guesses name only the latest events of a word, so that their number does not
// grow with the alphabet.
const (
	recentEvents = 24
	recentPairs  = 10 // for sentences that name two events besides X
)

func (v *vocabulary) rule(f form, x event) *Rule {
	return &Rule{v: v, form: f, x: x, z: noEvent, y: [3]event{noEvent, noEvent, noEvent}}
}

// events returns the ways to name a label, the more general first.
func (v *vocabulary) events(label int32) []event {
	return slices.Compact([]event{v.bare[label], v.exact[label]})
}

// recent returns the events of a word but for its last label, the latest first.
func (v *vocabulary) recent(word []int32) []event {
	var events []event
	for i := len(word) - 2; i >= 0 && len(events) < recentEvents; i-- {
		if !slices.Contains(events, v.exact[word[i]]) {
			events = union(events, v.events(word[i]))
		}
	}
	return events
}

func union(a, b []event) []event {
	for _, e := range b {
		if !slices.Contains(a, e) {
			a = append(slices.Clip(a), e)
		}
	}
	return a
}

// guesses returns sentences, simplest first, that refuse the last label of a bad
// word and nothing before it. The good word is legal and ends in the same label,
// or is nil if there is none. A sentence that tells them apart names their events,
// and perhaps one of the disablers, which lead to states that forbid the label.
func (v *vocabulary) guesses(bad, good []int32, disablers []event) []*Rule {
	var rules []*Rule
	try := func(f form, x, y, z event) {
		r := *v.rule(f, x)
		r.y[0], r.z = y, z
		if r.unambiguous() && r.fit(bad) {
			rules = append(rules, new(Rule))
			*rules[len(rules)-1] = r
		}
	}
	helps, harms := v.recent(good), v.recent(bad)
	all, undo := union(helps, harms), union(harms, disablers)
	for _, x := range v.events(bad[len(bad)-1]) {
		try(quota, x, noEvent, noEvent)
		if len(bad) == 1 {
			first := v.rule(opening, x)
			first.word = new([]int32)
			rules = append(rules, first)
		}
		for _, e := range all {
			try(after, x, e, noEvent)
			try(quota, x, e, noEvent)
			try(ban, x, noEvent, e)
			try(alternate, x, noEvent, e)
			try(alternate, e, noEvent, x)
			try(lead, x, noEvent, e)
			try(stretch, x, noEvent, e)
			try(rightAfter, x, e, noEvent)
			try(notRightAfter, x, noEvent, e)
		}
		for _, z := range undo[:min(len(undo), recentPairs)] {
			for _, y := range all[:min(len(all), recentPairs)] {
				try(ban, x, y, z)
				try(within, x, y, z)
				try(while, x, y, z)
			}
		}
	}
	slices.SortStableFunc(rules, byCost)
	return rules
}

func byCost(a, b *Rule) int { return cmp.Compare(a.cost(), b.cost()) }

// relax returns the variants of a rule that name one more event, and so allow the
// legal word which refuted it, but that still refuse the bad word.
func (r *Rule) relax(bad, against []int32) []*Rule {
	var rules []*Rule
	add := func(wider Rule) {
		if wider.unambiguous() && wider.fit(bad) && !wider.refuses(against) {
			rules = append(rules, &wider)
		}
	}
	ys := r.alternatives()
	for _, e := range r.v.recent(against) {
		wider := *r
		if ys < len(r.y) && (r.form == quota || r.form == after || r.form == ban || r.form == rightAfter) {
			wider.y[ys] = e
			slices.Sort(wider.y[:ys+1])
			add(wider)
		}
		// The word may be the first to show what makes up for an X.
		if r.form == quota && ys == 0 {
			for _, f := range []form{alternate, lead, stretch} {
				other := *r.v.rule(f, r.x)
				other.z = e
				add(other)
			}
		}
	}
	return rules
}

// unambiguous reports whether the sentence has just one reading, as it may not when
// one label plays two parts.
func (r *Rule) unambiguous() bool {
	ys := r.y[:r.alternatives()]
	for i, y := range ys {
		if r.v.branching[y] || r.v.overlap(y, r.z) || r.form != rightAfter && r.v.overlap(y, r.x) ||
			slices.ContainsFunc(ys[:i], func(e event) bool { return r.v.overlap(e, y) }) {
			return false
		}
	}
	if r.form == notRightAfter || r.form == ban && len(ys) == 0 && r.x != r.z {
		return true
	}
	return !r.v.overlap(r.x, r.z)
}

// fit reports whether the rule refuses the last label of a word and nothing
// before it, once it has the only number with which it can.
func (r *Rule) fit(word []int32) bool {
	counts := r.form == quota || r.form == lead || r.form == stretch || r.form == after
	r.n = 0
	if counts {
		r.n = len(word) // out of reach, so that the state is the count
	}
	state, last := 0, len(word)-1
	for _, label := range word[:last] {
		state, _ = r.step(state, label)
	}
	if counts {
		r.n = state + count(r.form == after)
	}
	ys := r.alternatives()
	switch {
	case r.n < 0,
		r.n == 0 && (r.form == stretch || r.form == quota && ys > 0), // "never X" in more words
		r.n > 1 && r.form == after && ys > 1:
		return false
	}
	return r.refuses(word) && !r.refuses(word[:last])
}
