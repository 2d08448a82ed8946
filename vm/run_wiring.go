package vm

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math/bits"
	"slices"
)

// starting stands for a label in the step that starts a component.
const starting = -1

// idling is the index of an action that stands for a guide's event which the model does not take.
const idling = -2

// An action is one way for a network to step: who takes part, under which label.
type action struct {
	label     string
	parties   []party // components before properties
	monitors  []int
	index     int
	cacheable uint64 // knownDelta if no monitor hears it and it need not fail, and otherwise 0
	hidden    string
	fails     *Violation
	asked     []int // the parties that only tell the values of their propositions

	role     role
	receiver party // that takes or loses a message, or crashes
	kind     int   // of the message that it takes
	alone    bool  // no other party and no monitor has a say, and it need not fail
}

// A party is a part in an action, and the index of the label in that part's alphabet.
type party struct{ part, label int }

// A wiring is the synchronisation vectors of a network, indexed for the search.
// All instances of the network share one.
type wiring struct {
	components int // the parts after them are properties
	start      action
	actions    []action // one for each Sync, then those of the priorities and the monitors
	alphabet   []string
	byLabel    map[string][]int // the actions of each label
	actionOf   [][]int          // by part and label
	routes     []route          // by part; nil if the parts meet on shared labels
	priorities []priority
	ambiguous  bool // some label has several actions
	mail       *Mail
	postal     []*action // those that have a role

	// Sets of actions.
	absent      bitset // those that never happen, and the bits past the last
	ofComponent bitset // those in which a component takes part
	ofMail      bitset // those that have a role
	crashes     bitset
	progress    bitset // those of a component, less losses and crashes, which need never happen
}

// A priority has actions that are never taken, and only tell whether others must yield.
type priority struct{ tests, yielding bitset }

func newWiring(net *Network, monitors []Monitor) (*wiring, error) {
	w := &wiring{components: len(net.Components), start: action{index: starting}, byLabel: map[string][]int{}, mail: net.Mail}
	steps := net.Vectors()
	syncs := slices.Concat(steps, slices.Concat(net.Priorities...))
	if err := w.connect(net, syncs); err != nil {
		return nil, err
	}
	for i, s := range steps {
		w.name(i, s.Label)
	}
	w.addMonitors(monitors)

	words := (len(w.actions) + 63) / 64
	w.absent, w.ofComponent = make(bitset, words), make(bitset, words)
	for i := range words * 64 {
		if i >= len(w.actions) || i < len(syncs) && len(syncs[i].Parties) == 0 {
			w.absent.set(i)
			continue
		}
		a := &w.actions[i]
		if a.monitors == nil && a.fails == nil {
			a.cacheable = knownDelta
		}
		if len(a.parties) > 0 && a.parties[0].part < w.components {
			w.ofComponent.set(i)
		}
	}
	if err := w.addMail(net, steps); err != nil {
		return nil, err
	}
	next := len(steps)
	for _, tests := range net.Priorities {
		p := priority{make(bitset, words), make(bitset, words)}
		for range tests {
			p.tests.set(next)
			next++
		}
		w.priorities = append(w.priorities, p)
	}
	for i, s := range syncs {
		for _, p := range s.Yields {
			w.priorities[p].yielding.set(i)
		}
	}
	return w, nil
}

// connect makes an action of each Sync.
func (w *wiring) connect(net *Network, syncs []Sync) error {
	parts := net.Parts()
	for _, s := range syncs {
		if err := net.checkSync(s, parts); err != nil {
			return err
		}
	}
	routes := newRoutes(parts, syncs)
	if net.Syncs != nil || net.Priorities != nil {
		w.routes = routes
	}
	next := make([][]int, len(parts)) // by part and label: the first copy that no action has
	for i, r := range routes {
		w.start.parties = append(w.start.parties, party{i, starting})
		w.actionOf = append(w.actionOf, make([]int, len(r.alphabet)))
		next[i] = slices.Clone(r.first)
	}
	for i, s := range syncs {
		a := action{label: s.Label, hidden: s.Hidden, fails: s.Fails, index: i}
		for _, p := range s.Parties {
			label := next[p.Part][p.Label]
			next[p.Part][p.Label]++
			a.parties = append(a.parties, party{p.Part, label})
			w.actionOf[p.Part][label] = i
			if net.Labellings[p.Part] != nil && net.Event(p) == Tau {
				a.asked = append(a.asked, p.Part)
			}
		}
		w.actions = append(w.actions, a)
	}
	return nil
}

// addMail gives the actions their roles.
func (w *wiring) addMail(net *Network, syncs []Sync) error {
	w.ofMail, w.crashes, w.progress = make(bitset, len(w.absent)), make(bitset, len(w.absent)), slices.Clone(w.ofComponent)
	if w.mail == nil {
		return nil
	}
	if net.Priorities != nil {
		return errors.New("a model with messages or crashes cannot have priorities")
	}
	for i, s := range syncs {
		a := &w.actions[i]
		for j, p := range s.Parties {
			role, kind := w.mail.roleOf(p.Part, net.Event(p))
			if role == unrelated {
				continue
			}
			if a.role != unrelated {
				return fmt.Errorf("in the step %s, two charts would take a message, lose one or crash; each does so alone", cmp.Or(s.Label, s.Hidden))
			}
			a.role, a.kind, a.receiver = role, kind, a.parties[j]
			a.alone, a.cacheable = a.cacheable != 0 && len(a.parties) == 1, 0
			w.postal = append(w.postal, a)
			w.ofMail.set(i)
			if role == crashing {
				w.crashes.set(i)
			}
			if role != taking {
				w.progress.clear(i)
			}
		}
	}
	return nil
}

func (w *wiring) boxes() []Mailbox {
	if w.mail == nil {
		return nil
	}
	return w.mail.Boxes
}

// name lists an action under its label.
func (w *wiring) name(action int, label string) {
	if w.byLabel[label] != nil {
		w.ambiguous = true
	} else if label != Tau {
		w.alphabet = append(w.alphabet, label)
	}
	w.byLabel[label] = append(w.byLabel[label], action)
}

// A selective monitor hears only some labels.
type selective interface{ Alphabet() []string }

func (w *wiring) addMonitors(monitors []Monitor) {
	heard := make([][]string, len(monitors))
	var hearAll []int
	for i, m := range monitors {
		if s, ok := m.(selective); ok {
			heard[i] = s.Alphabet()
		} else {
			hearAll = append(hearAll, i)
		}
		for _, label := range heard[i] {
			if label != Tau && w.byLabel[label] == nil {
				w.name(len(w.actions), label)
				w.actions = append(w.actions, action{label: label, index: len(w.actions)})
			}
		}
	}
	for _, i := range hearAll {
		heard[i] = w.alphabet
	}
	for i, labels := range heard {
		for _, label := range labels {
			for _, n := range w.byLabel[label] {
				if label != Tau && !slices.Contains(w.actions[n].monitors, i) {
					w.actions[n].monitors = append(w.actions[n].monitors, i)
				}
			}
		}
	}
}

// prioritise adds to the blocked actions those that must yield.
func (w *wiring) prioritise(blocked bitset) {
	for _, p := range w.priorities {
		var possible uint64
		for i, tests := range p.tests {
			possible, blocked[i] = possible|tests&^blocked[i], blocked[i]|tests
		}
		if possible != 0 {
			for i, yielding := range p.yielding {
				blocked[i] |= yielding
			}
		}
	}
}

// stuck reports whether no component can take a step.
func (w *wiring) stuck(blocked bitset) bool {
	for i, word := range blocked {
		if w.progress[i]&^word != 0 {
			return false
		}
	}
	return true
}

// enabledLabels returns the visible labels that are not blocked, in the order of the alphabet.
func (w *wiring) enabledLabels(blocked bitset) []string {
	var labels []string
	for i := range blocked.others() {
		if label := w.actions[i].label; label != Tau {
			labels = append(labels, label)
		}
	}
	if w.ambiguous {
		slices.SortFunc(labels, func(a, b string) int { return w.byLabel[a][0] - w.byLabel[b][0] })
	}
	return slices.Compact(labels)
}

// offered returns the actions that a guide's offer asks for. If the model cannot take
// it, that is a single nil.
func (w *wiring) offered(o Offer, blocked bitset) []*action {
	var actions []*action
	for _, i := range w.byLabel[o.Label] {
		if o.Label != Tau && !blocked.has(i) && (o.Receivers == nil || len(o.Receivers) > 0) {
			actions = append(actions, &w.actions[i])
		}
	}
	if actions == nil {
		return []*action{nil}
	}
	return actions
}

type bitset []uint64

func (b bitset) set(i int)      { b[i>>6] |= 1 << (i & 63) }
func (b bitset) clear(i int)    { b[i>>6] &^= 1 << (i & 63) }
func (b bitset) has(i int) bool { return b[i>>6]>>(i&63)&1 != 0 }

// others yields the numbers that are not in the set, up to the end of its last word.
func (b bitset) others() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range b {
			for word = ^word; word != 0; word &= word - 1 {
				if !yield(i<<6 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}
