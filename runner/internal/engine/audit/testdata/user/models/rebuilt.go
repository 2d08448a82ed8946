package models

import (
	"sync"

	sc "github.com/proviso-go/proviso/statechart"
)

// deep returns a chart that runs the action in one state of 5,000, far from the start.
func deep(action func(*sc.Step)) *sc.Chart {
	n := 0
	return ticker("a", func(s *sc.Step) {
		if n == 4321 {
			action(s)
		}
		n = (4*n + s.Choose(4)) % 5000
	}).Data(&n)
}

var lit *sc.State

// want error: the package-level variable lit changes when the model is built again
// want rebuilt.go:20
func StateInAPackageLevelVariable() *sc.Chart {
	c := sc.New("a")
	dark := c.State("dark")
	lit = c.State("lit").MayRest()
	dark.On("on").Goto(lit)
	return c.Invariant("dark", func() bool { return !lit.Active() })
}

var tooMany func() bool

// want error: the package-level variable tooMany changes
func ClosureInAPackageLevelVariable() *sc.Chart {
	n := 0
	tooMany = func() bool { return n == 4321 }
	return ticker("a", func(s *sc.Step) {
		s.Assert(!tooMany(), "too many")
		n = (4*n + s.Choose(4)) % 5000
	}).Data(&n)
}

var tests = map[string]func() bool{}

// want error: the package-level variable tests changes
func ClosureInAPackageLevelMap() *sc.Chart {
	n := 0
	tests["full"] = func() bool { return n == 4321 }
	return ticker("a", func(s *sc.Step) {
		s.Assert(!tests["full"](), "full")
		n = (4*n + s.Choose(4)) % 5000
	}).Data(&n)
}

var levels []*level

// want error: the package-level variable levels changes
func IdentityInAPackageLevelSlice() *sc.Chart {
	mine := &level{}
	levels = []*level{mine}
	return deep(func(s *sc.Step) { s.Assert(levels[0] != mine, "the same") })
}

var argument *int

// want error: the package-level variable argument leads to
func ParamBehindAPackageLevelPointer() *sc.Chart {
	var x int
	argument = &x
	c := sc.New("a")
	c.State("s").On("set").Param(&x, 0, 1).Do(func(s *sc.Step) { s.Assert(*argument == 0, "set") })
	return c
}

var hooks struct{ full func() bool }

// want error: the variable h changes
// want what changes is h.full
func ThroughALocalPointer() *sc.Chart {
	n, h := 0, &hooks // here
	h.full = func() bool { return n == 4321 }
	return ticker("a", func(s *sc.Step) {
		s.Assert(!h.full(), "full")
		n = (4*n + s.Choose(4)) % 5000
	}).Data(&n)
}

var (
	once         sync.Once
	firstState   *sc.State
	firstPointer *int
	firstTest    func() bool
	lazyTable    []func(int) int
)

// want error: the package-level variable firstState leads to what an earlier call
func StateOfTheFirstCall() *sc.System {
	c := sc.New("a")
	dark, lit := c.State("dark"), c.State("lit").MayRest()
	if dark.On("on").Goto(lit); firstState == nil {
		firstState = lit
	}
	return sc.Compose(c).Invariant("dark", func() bool { return !firstState.Active() })
}

// want error: the package-level variable firstPointer leads to what an earlier call
func DataOfTheFirstCall() *sc.Chart {
	n := 0
	once.Do(func() { firstPointer = &n })
	return ticker("a", func(s *sc.Step) { cycle(&n); s.Assert(*firstPointer != 2, "two") }).Data(&n)
}

// want error: only the first call of the model's function makes a closure over n,
func ClosureOfTheFirstCall() *sc.Chart {
	n := 0 // here
	once.Do(func() { firstTest = func() bool { return n != 2 } })
	return ticker("a", func(s *sc.Step) { cycle(&n); s.Assert(firstTest(), "two") }).Data(&n)
}

// want error: only the first call of the model's function makes a closure over lit,
func MethodValueOfTheFirstCall() *sc.System {
	c := sc.New("a")
	dark, lit := c.State("dark"), c.State("lit").MayRest()
	if dark.On("on").Goto(lit); firstTest == nil {
		firstTest = lit.Active
	}
	return sc.Compose(c).Invariant("dark", func() bool { return !firstTest() })
}

// want error: only the first call of the model's function makes a closure over count,
func HelperOfTheFirstCall() *sc.Chart {
	n := 0
	count := func() int { return n }
	if firstTest == nil {
		firstTest = func() bool { return count() != 2 }
	}
	return ticker("a", func(s *sc.Step) { cycle(&n); s.Assert(firstTest(), "two") }).Data(&n)
}

// want 3 states
func TableOfTheFirstCall() *sc.Chart {
	for i := len(lazyTable); i < 3; i++ {
		lazyTable = append(lazyTable, func(n int) int { return (n + i) % 3 })
	}
	n := 0
	return ticker("a", func(*sc.Step) { n = lazyTable[1](n) }).Data(&n)
}

var builds int

// want error: the package-level variable builds changes
func CountOfBuilds() *sc.Chart {
	builds++
	return deep(func(s *sc.Step) { s.Assert(builds > 0, "built") })
}

var (
	bound   int
	squares map[int]int
	config  *struct{ steps []int }
	made    int
)

// want 5000 states
func EqualTablesOnEachCall() *sc.Chart {
	bound, squares, config = 2, map[int]int{2: 4}, &struct{ steps []int }{[]int{4}}
	made++
	return deep(func(s *sc.Step) { s.Assert(squares[bound] == config.steps[0], "tables") })
}

var world struct {
	queue []int
	seen  map[int]bool
	size  int
}

// want 2 states
func PackageLevelDataThatEachCallResets() *sc.Chart {
	world.queue, world.seen, world.size = []int{1}, map[int]bool{}, 1
	return ticker("a", func(*sc.Step) { world.seen[world.queue[0]] = world.size > 0 }).Data(&world.queue, &world.seen)
}
