package statechart_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	sc "github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/compose"
)

// latch has the propositions locked and free.
func latch() *Chart {
	c := sc.New("latch")
	free, held := c.State("free"), c.State("held")
	free.On("lock").Goto(held)
	held.On("unlock").Goto(free)
	return c.Proposition("locked", held.Active).Proposition("free", free.Active)
}

// scribe writes whenever it likes.
func scribe() *Chart {
	var value int
	c := sc.New("scribe")
	c.State("s").On("write").Param(&value, 0, 1)
	return c
}

// watching returns a property with one state.
func watching(edit func(*State)) *Chart {
	c := sc.New("p")
	edit(c.State("s"))
	return c
}

func watched(edit func(*State)) func() Model {
	return func() Model { return sc.Compose(latch(), scribe()).Require(watching(edit)) }
}

func TestConditions(t *testing.T) {
	refuses := func(label string) string { return " property p in s does not allow " + label }
	for name, c := range map[string]struct {
		edit func(*State)
		want []string
	}{
		"the owner takes no part": {
			func(s *State) { s.On("write").When("locked") },
			[]string{"property [write(0)]" + refuses("write(0)[!locked]"), "property [write(1)]" + refuses("write(1)[!locked]")},
		},
		"the values are those before the step": {
			func(s *State) { s.On("lock").When("free").Unless("locked"); s.On("unlock").When("locked") }, nil,
		},
		"one label of an event": {
			func(s *State) { s.On("write(0)"); s.On("write(1)").Unless("locked") },
			[]string{"property [lock write(1)]" + refuses("write(1)[locked]")},
		},
		"with a Param and a guard": {
			func(s *State) {
				var v int
				s.On("write").Param(&v, 0, 1).When("locked").If(func() bool { return v == 1 })
				s.On("write").When("free")
			},
			[]string{"property [lock write(0)]" + refuses("write(0)[!free,locked]")},
		},
		"an outer state takes what an inner one does not": {
			func(s *State) {
				s.On("write(0)")
				s.On("write(1)").Fail("unlocked")
				s.State("in").On("write").When("locked")
			},
			[]string{"assertion [write(1)] unlocked"},
		},
		"overlapping conditions are ambiguous": {
			func(s *State) { s.On("unlock").When("locked"); s.On("unlock").Unless("free") },
			[]string{"ambiguity [lock unlock]"},
		},
	} {
		t.Run(name, func(t *testing.T) { wantViolations(t, check(t, watched(c.edit)), c.want...) })
	}
}

func TestPrefixRenamesPropositions(t *testing.T) {
	r := check(t, func() Model {
		return sc.Compose(sc.Prefix("a", latch()), sc.Prefix("b", latch())).
			Require(watching(func(s *State) { s.On("a.lock").Unless("b.locked") }))
	})
	wantViolations(t, r, "property [b.lock a.lock]")
}

func TestARunOffersEachEventOnce(t *testing.T) {
	model := watched(func(s *State) { s.On("write").When("locked", "free"); s.On("lock").When("free") })
	begin(t, model()).offers("lock write(0) write(1)").take("lock").offers("unlock write(0) write(1)")
}

// addressed is a guide that sends its events in turn, all to the same states.
type addressed struct{ events, receivers []string }

func (a addressed) Offer(state int, _, _ []string) []vm.Offer {
	if state == len(a.events) {
		return nil
	}
	return []vm.Offer{{Label: a.events[state], Receivers: a.receivers, Next: state + 1}}
}

func TestConditionsUnderAGuide(t *testing.T) {
	model := watched(func(s *State) { s.On("write").When("locked") })
	for _, receivers := range [][]string{nil, {"latch.free", "latch.held", "scribe.s"}} {
		guide := addressed{[]string{"lock", "write(0)", "unlock", "write(1)"}, receivers}
		wantViolations(t, check(t, model, guide), "property [lock write(0) unlock write(1)]")
	}
}

func TestUnfoldingHasPropositions(t *testing.T) {
	model := func() (*vm.Network, error) {
		other, _ := sc.Compile(sc.Prefix("other", scribe()), sc.Options{})
		inner := watched(func(s *State) { s.On("write").When("locked"); s.On("lock").When("free") })
		net, err := sc.Compile(sc.Prefix("x", inner()), sc.Options{})
		if err != nil {
			return nil, err
		}
		return compose.Parallel(other, net)
	}
	const owner = 1
	err := vm.Unfold(t.Context(), model, vm.Options{}, func(u *vm.Unfolding) error {
		wantWords(t, u.Propositions(0), "")
		wantWords(t, u.Propositions(owner), "x.free x.locked")
		for state, want := range [][]bool{nil, {true, false}, {false, true}} {
			if local, err := u.Local(owner, state-1); err != nil || !slices.Equal(local.Holds, want) {
				t.Errorf("in state %d: %v, %v; want %v", state-1, local.Holds, err, want)
			}
		}
		var names []string
		for _, s := range u.Network().Vectors() {
			if i := slices.IndexFunc(s.Parties, func(p vm.Party) bool { return p.Part == owner }); i >= 0 && s.Label != "x.write(1)" {
				names = append(names, s.Label+":"+u.Network().Components[owner].Alphabet()[s.Parties[i].Label]+":"+u.Network().Event(s.Parties[i]))
			}
		}
		wantWords(t, names, "x.lock:lock[!free]:lock x.lock:lock[free]:lock x.unlock:unlock:unlock x.write(0):[!locked]: x.write(0):[locked]:")
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

// Even a proposition that no property asks about is checked.
func TestFaultyPropositions(t *testing.T) {
	for _, alone := range []bool{true, false} {
		with := func(holds func(n *int) bool) func() Model {
			return func() Model {
				n := 0
				c := sc.New("c").Data(&n).Proposition("p", func() bool { return holds(&n) })
				c.State("s").On("tick").Do(func(*Step) { n = (n + 1) % 3 })
				if alone {
					return c
				}
				return sc.Compose(c, latch())
			}
		}
		wantViolations(t, check(t, with(func(n *int) bool { return 1/(*n-2) > 0 })), "panic [tick tick] runtime error: integer divide by zero")
		_, err := explore(t, compiled(with(func(n *int) bool { *n = 2; return true }), sc.Options{}))
		wantError(t, err, "a guard, invariant or proposition changes n")
		calls := 0
		_, err = explore(t, compiled(with(func(*int) bool { calls++; return calls%2 == 0 }), sc.Options{}))
		wantError(t, err, "a proposition holds on one run and not on another")
	}
}

func TestMistakesWithPropositions(t *testing.T) {
	yes := func() bool { return true }
	var many []string
	wide := func() *Chart {
		c := scribe()
		for _, name := range many {
			c.Proposition(name, yes)
		}
		return c
	}
	for i := range 11 {
		many = append(many, fmt.Sprint("p", i))
	}
	watchedWidely := func(edit func(*State)) func() Model {
		return func() Model { return sc.Compose(wide()).Require(watching(edit)) }
	}
	watchedInternally := func(edit func(*State)) func() Model {
		return func() Model { return sc.Compose(latch()).Require(watching(edit).Internal("a")) }
	}
	peeks := func(at func(*State) *Chart) func() Model {
		return func() Model {
			c := sc.New("p")
			return sc.Compose(at(c.State("s")), c)
		}
	}
	// Each model is on the line that its mistake must name.
	for _, c := range []struct {
		want, place string
		build       func() Model
	}{
		{"cannot name a proposition", here(), func() Model { return latch().Proposition(" ", yes) }},
		{"cannot name a proposition", here(), func() Model { return latch().Proposition("!a", yes) }},
		{"has no function", here(), func() Model { return latch().Proposition("a", nil) }},
		{"duplicate proposition locked, first declared at", here(), func() Model { return sc.Compose(latch(), scribe().Proposition("locked", yes)) }},
		{"duplicate proposition a.free", here(), func() Model { return sc.Compose(sc.Prefix("a", latch()), scribe().Proposition("a.free", yes)) }},
		{"cannot have propositions", here(), func() Model { return sc.Compose(latch()).Require(scribe().Proposition("a", yes)) }},
		{"only for a chart given to Require", here(), func() Model { return sc.Compose(latch(), watching(func(s *State) { s.On("a").When("free") })) }},
		{"no proposition lokced; the model has locked, free", here(), watched(func(s *State) { s.On("write").When("lokced") })},
		{"need a proposition", here(), watched(func(s *State) { s.On("write").Unless() })},
		{"in both When and Unless", here(), watched(func(s *State) { s.On("write").When("free").Unless("free") })},
		{"not for a completion", here(), watched(func(s *State) { s.OnDone().Goto(s).When("free") })},
		{"or an internal event", here(), watchedInternally(func(s *State) { s.On("a").When("free") })},
		{"event wirte has a condition, but no chart takes part", here(), watched(func(s *State) { s.On("wirte").When("free") })},
		{"sends itself write(7)", here(), watched(func(s *State) { s.On("write").When("free").Do(func(s *Step) { s.Send("write(7)") }) })},
		{"more than 10 propositions", here(), watchedWidely(func(s *State) { s.On("write").When(many...) })},
		{"chart scribe reads state s of chart p", here(), peeks(func(s *State) *Chart { return scribe().Proposition("a", s.Active) })},
	} {
		if _, err := explore(t, compiled(c.build, sc.Options{})); err == nil || !strings.HasPrefix(err.Error(), c.place+":") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q at %s", err, c.want, c.place)
		}
	}
	_, err := sc.Compile(sc.Compose(wide()).
		Require(watching(func(s *State) { s.On("write").When(many[:6]...) })).
		Require(watching(func(s *State) { s.On("write").When(many[5:]...) })), sc.Options{})
	wantError(t, err, "more than 10 propositions on event write(0)")
}
