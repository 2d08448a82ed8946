package listeners

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// Assume returns a monitor that restricts a search to the words that the automaton allows: it
// prunes every step that the automaton refuses. Events outside its alphabet pass. The name,
// such as that of the automaton's file, is for messages.
//
// The automaton may be nondeterministic. It refuses a word if it has no path for it, or if
// some path for it leads to [lts.Error].
func Assume(name string, a *lts.LTS) vm.Listener { return &safety{follow(a), name, true} }

// Require is like [Assume], but checks the automaton as a safety property: a step that it
// refuses is a violation of kind [vm.Property].
func Require(name string, a *lts.LTS) vm.Listener { return &safety{follow(a), name, false} }

// An automaton is a deterministic LTS that takes labels by name.
type automaton struct {
	lts    *lts.LTS
	labels map[string]int32
}

func follow(l *lts.LTS) automaton {
	l, _ = lts.Determinise(context.Background(), l, 0) // only a context or a limit makes it fail
	a := automaton{l, make(map[string]int32, len(l.Alphabet()))}
	for i, label := range l.Alphabet() {
		a.labels[label] = int32(i)
	}
	return a
}

// next returns [lts.Error] for a label that is refused.
func (a automaton) next(state int, label string) int {
	i, ok := a.labels[label]
	if !ok {
		return lts.Error
	}
	to, _ := a.lts.Next(int32(state), i)
	return int(to)
}

type safety struct {
	automaton
	name  string
	prune bool
}

func (s *safety) String() string { return s.name }

func (s *safety) Alphabet() []string {
	if s.lts.Fails() && !s.prune {
		// A monitor is called only for steps. A label that no model has can always happen,
		// so the failure shows even in a model that never moves.
		return append(slices.Clip(s.lts.Alphabet()), "<start>")
	}
	return s.lts.Alphabet()
}

func (s *safety) Advance(state int, label string) (int, error) {
	if to := s.next(state, label); to != lts.Error {
		return to, nil
	}
	if s.prune {
		return state, vm.ErrPrune
	}
	message := fmt.Sprintf("%s is violated: %s", s.name, s.refusal(state, label))
	return state, &vm.Violation{Kind: vm.Property, Message: message, Site: "property " + s.name}
}

func (s *safety) refusal(state int, label string) string {
	if s.lts.Fails() {
		return "it reaches ERROR before any event"
	}
	var allowed []string
	for _, e := range s.lts.Edges(int32(state)) {
		if e.To != lts.Error {
			allowed = append(allowed, s.lts.Alphabet()[e.Label])
		}
	}
	const shown = 10
	switch n := len(allowed); {
	case n == 0:
		return "it refuses " + label + " here, and allows none of its events"
	case n > shown:
		allowed = append(allowed[:shown], fmt.Sprintf("and %d more", n-shown))
	}
	return "it refuses " + label + " here, and allows only " + strings.Join(allowed, ", ")
}
