package models

import (
	"slices"

	"example.com/third"
	sc "github.com/proviso-go/proviso/statechart"
)

// want 3 states
func PureLibrary() *sc.Chart {
	n := 0
	box := third.NewBox(&n)
	return ticker("a", func(s *sc.Step) {
		keys := third.Keys(upTo(3))
		slices.Sort(keys)
		box.Set(keys[(box.Get()+1)%3])
		s.Assert(third.Scale(n) == 10*n && third.Parse("two") == 2, "pure")
	}).Data(&n)
}

// want incomplete:
// want event a.tick of chart a calls third.Next, which changes the library's own variable third.issued
// want +vm.trusted=example.com/third
func StateOfALibrary() *sc.Chart {
	return ticker("a", func(*sc.Step) {
		third.Parse("one")
		third.Next() // here
	})
}

// want 1 states
// trusting example.com/...
func VouchedLibrary() *sc.Chart {
	return ticker("a", func(*sc.Step) { _, _, _ = third.Next(), third.Late(), third.Pooled() })
}

// The final walks are the net under a wrong word.
//
// want error: hidden nondeterminism
// trusting example.com/third
func WronglyVouchedLibrary() *sc.Chart {
	next := third.Counter()
	return ticker("a", func(s *sc.Step) { s.Assert(next() < 450, "many") })
}

// want incomplete:
// want a step calls third.Late, which calls time.Now
func ClockOfALibrary() *sc.Chart {
	return asker("a", func() bool {
		return third.Late() // here
	})
}

// want error: a guard of chart b uses
func SharingThroughALibrary() *sc.System {
	n := 0
	box := third.NewBox(&n)
	return sc.Compose(owner(&n), asker("b", func() bool { return box.Get() > 0 }))
}
