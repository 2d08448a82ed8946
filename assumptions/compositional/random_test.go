package compositional_test

import (
	"fmt"
	"math/rand/v2"
	"slices"

	sc "github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/compose"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A builder makes the same random system from the same seed.
type builder struct {
	*rand.Rand
	pool   int
	rarity int
	fancy  bool // it has invariants, several starts and priorities
	states [][]*sc.State
}

func (b *builder) rarely() bool { return b.IntN(b.rarity) == 0 }

func (b *builder) chart(property bool) (*sc.Chart, []string) {
	var events []string
	for _, i := range b.Perm(b.pool)[:1+b.IntN(3)] {
		events = append(events, fmt.Sprint("e", i))
	}
	c := sc.New("c").Alphabet(events...)
	states := make([]*sc.State, 1+b.IntN(4))
	if b.fancy && !property && b.IntN(10) == 0 {
		c.State("boot").OnDone().Do(func(s *sc.Step) { s.Goto(states[s.Choose(len(states))]) })
	}
	for i := range states {
		states[i] = c.State(fmt.Sprint("s", i))
		if b.IntN(3) > 0 {
			states[i].MayRest()
		}
	}
	for _, from := range states {
		for _, event := range events {
			if property && b.IntN(b.rarity/3) == 0 || !property && b.IntN(4) == 0 {
				continue
			}
			targets, fails := b.Perm(len(states))[:min(len(states), 1+b.IntN(5)/3)], b.rarely()
			from.On(event).Do(func(s *sc.Step) {
				i := s.Choose(len(targets))
				s.Assert(!fails || i > 0, "bad")
				s.Goto(states[targets[i]])
			})
		}
	}
	if b.fancy && b.rarely() {
		c.Invariant("never last", func() bool { return !states[len(states)-1].Active() })
	}
	b.states = append(b.states, states)
	return c, events
}

// system returns a model of that many charts, and its events.
func (b *builder) system(charts int) (sc.Model, []string) {
	if charts == 1 {
		return b.chart(false)
	}
	left := 1 + b.IntN(charts-1)
	p, pe := b.system(left)
	q, qe := b.system(charts - left)
	events := slices.Compact(slices.Sorted(slices.Values(slices.Concat(pe, qe))))
	some := func() []string {
		return slices.DeleteFunc(slices.Clone(events), func(string) bool { return b.IntN(3) > 0 })
	}
	s := sc.Compose(p, q)
	gates := some()
	if b.IntN(4) == 0 {
		s = sc.Par(sc.Gated(p, gates...), sc.Gated(q, gates...))
	}
	if b.IntN(4) == 0 {
		property, own := b.chart(true)
		s = s.Require(property)
		events = append(events, own...)
	}
	hidden := some()
	if b.IntN(2) == 0 {
		return sc.Hide(s, hidden...), slices.DeleteFunc(events, func(e string) bool { return slices.Contains(hidden, e) })
	}
	return s, events
}

// randomModel has fancy features for one seed in four.
func randomModel(seed uint64) vm.Model {
	return func() (*vm.Network, error) {
		b := &builder{Rand: rand.New(rand.NewPCG(seed, 11)), rarity: []int{15, 100, 400}[seed%3], fancy: seed%4 == 0}
		charts := 1 + b.IntN(5)
		b.pool = 2 + 2*charts
		model, _ := b.system(charts)
		if b.fancy && b.IntN(3) == 0 {
			x, y := b.states[b.IntN(len(b.states))], b.states[b.IntN(len(b.states))]
			model = sc.Compose(model).Invariant("apart", func() bool { return len(x) == 1 || !x[len(x)-1].Active() || !y[0].Active() })
		}
		net, err := sc.Compile(model, sc.Options{})
		if err != nil {
			return nil, err
		}
		net.Trusted = seed%16 > 0
		if b.fancy && b.IntN(3) == 0 {
			net = compose.Prefer(net, func(label string) bool { return label == "e0" || label == "e1" })
		}
		return net, nil
	}
}
