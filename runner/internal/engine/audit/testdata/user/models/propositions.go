package models

import (
	"time"

	sc "github.com/proviso-go/proviso/statechart"
)

// asking composes charts with a property that asks about p when chart a ticks.
func asking(charts ...sc.Model) *sc.System {
	c := sc.New("watch")
	s := c.State("s")
	s.On("a.tick").When("p")
	s.On("a.tick").Unless("p")
	return sc.Compose(charts...).Require(c)
}

// want 9 states
func PropositionOfOwnData() *sc.System {
	m, n := 0, 0
	b := ticker("b", func(*sc.Step) { cycle(&n) }).Data(&n).Proposition("p", func() bool { return n > 0 })
	return asking(ticker("a", func(*sc.Step) { cycle(&m) }).Data(&m), b)
}

// want error: a guard or proposition of chart b uses n, which is data of chart a
func PropositionReads() *sc.System {
	n := 0
	return asking(ticker("a", func(*sc.Step) { cycle(&n) }).Data(&n), ticker("b", func(*sc.Step) {}).Proposition("p", func() bool {
		return n > 0 // here
	}))
}

// want error: a guard or proposition of chart a changes asked
func PropositionCounts() *sc.System {
	asked := 0
	return asking(ticker("a", func(*sc.Step) {}).Proposition("p", func() bool {
		asked++ // here
		return true
	}))
}

// want error:
// want time.Now
func PropositionReadsTheClock() *sc.Chart {
	return ticker("a", func(*sc.Step) {}).Proposition("p", func() bool {
		return time.Now().IsZero() // here
	})
}

// want error: hidden nondeterminism in a in s: its guards or propositions give different answers
func OrderInAProposition() *sc.Chart {
	n := 0
	return walker(&n).Proposition("p", func() bool { return n == 4321 && anyKey(upTo(2)) == 1 })
}

// want error: hidden nondeterminism in a in s: its guards or propositions give different answers
func OrderMakesAPropositionPanic() *sc.Chart {
	n := 0
	return walker(&n).Proposition("p", func() bool { return n == 4321 && []bool{false}[anyKey(upTo(2))] })
}
