package vm

import "slices"

// Acceptance and fairness are duties of a cycle: to have an edge, to pay each debt of the automaton,
// to take or somewhere disable each weakly fair label, and to take each strongly fair label that is
// enabled on it. Each duty is a bit, so sixty cost no more than one.

// A tally sums up some states and edges. Its first half has the duties that they meet, and its
// second those that they incur.
type tally []uint64

// hasEdge is the bit of the first duty.
const hasEdge = 1

// duties says what states and edges add to a tally.
type duties struct {
	words    int
	fair     bool   // some label is
	ofState  tally  // of a state where no fair label is enabled
	paid     bitset // by debt, in words: the duties that an edge meets whatever its label
	ofAction []int  // the duty of its label, or None
	strong   bitset
}

func newDuties(c *claim, w *wiring) *duties {
	d := &duties{ofAction: slices.Repeat([]int{None}, len(w.actions))}
	firstFair, labels := 1+c.Debts(), slices.Concat(c.property.Strong, c.property.Weak)
	d.words, d.fair = (firstFair+len(labels)+63)/64, len(labels) > 0
	d.ofState, d.strong = make(tally, 2*d.words), make(bitset, d.words)
	met, due := bitset(d.ofState[:d.words]), bitset(d.ofState[d.words:])
	for duty := range firstFair {
		due.set(duty)
	}
	for i, label := range labels {
		actions := slices.Clip(w.byLabel[label])
		for other, as := range c.property.As {
			if as == label {
				actions = append(actions, w.byLabel[other]...)
			}
		}
		if label == Tau || actions == nil || d.ofAction[actions[0]] != None {
			continue
		}
		for _, a := range actions {
			d.ofAction[a] = firstFair + i
		}
		if i < len(c.property.Strong) {
			d.strong.set(firstFair + i)
		} else {
			met.set(firstFair + i)
			due.set(firstFair + i)
		}
	}
	for _, owed := range c.Owed() {
		paid := make(bitset, d.words)
		for duty := range firstFair {
			if duty == 0 || owed.Bit(duty-1) == 0 {
				paid.set(duty)
			}
		}
		d.paid = append(d.paid, paid...)
	}
	return d
}

// appendState appends the tally of the state that has just been expanded.
func (d *duties) appendState(tallies tally, state *tracker) tally {
	tallies = append(tallies, d.ofState...)
	if !d.fair {
		return tallies
	}
	t := tallies[len(tallies)-2*d.words:]
	for _, action := range state.possible {
		d.enable(t, action)
	}
	for _, a := range state.steps.actions {
		d.enable(t, a.index)
	}
	for _, f := range state.steps.faults {
		if actions := state.e.byLabel[f.label]; actions != nil {
			d.enable(t, actions[0])
		}
	}
	return tallies
}

func (d *duties) enable(t tally, action int) {
	if action >= 0 && d.ofAction[action] != None {
		bitset(t).clear(d.ofAction[action])
		bitset(t[d.words:]).set(d.ofAction[action])
	}
}

func (d *duties) addEdge(t tally, m mark) {
	for i, paid := range d.paid[int(m.debt)*d.words:][:d.words] {
		t[i] |= paid
	}
	if m.action >= 0 && d.ofAction[m.action] != None {
		bitset(t).set(d.ofAction[m.action])
	}
}

// at returns one of several tallies that lie in a row.
func (d *duties) at(tallies tally, i int) tally { return tallies[2*d.words*i:][:2*d.words] }

func (t tally) add(u tally) {
	for i, word := range u {
		t[i] |= word
	}
}

// unmet returns one word of the duties that are incurred and not met.
func (t tally) unmet(word int) uint64 { return t[len(t)/2+word] &^ t[word] }

// met reports whether a cycle through all that is tallied is accepted and fair.
func (t tally) met() bool {
	for i := range len(t) / 2 {
		if t.unmet(i) != 0 {
			return false
		}
	}
	return true
}

// hopeful reports whether only strong fairness is unmet, which a cycle through less may escape.
func (d *duties) hopeful(t tally) bool {
	for i, strong := range d.strong {
		if t.unmet(i)&^strong != 0 {
			return false
		}
	}
	return true
}
