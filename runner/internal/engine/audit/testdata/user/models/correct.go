package models

import (
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/old"
	sc "github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
)

// want 3 states
// want unwrapped
func Plain() *sc.Chart {
	n, limit := 0, 3
	return ticker("a", func(*sc.Step) { n = (n + 1) % limit }).Data(&n)
}

// want 3 states
// want unwrapped
func ByPointer() *sc.Chart {
	c := &counter{}
	return ticker("a", c.inc).Data(c)
}

var successor = map[int]int{0: 1, 1: 2}

// want 3 states
// want unwrapped
func ConstantTables() *sc.Chart {
	n, names, rows := 0, []string{"a", "b", "c"}, [][]int{{1}, {2}, {3}}
	return ticker("a", func(s *sc.Step) {
		_, ok := successor[n]
		s.Assert(slices.Contains(names, names[n]) && ok == (n < len(names)-1), "tables")
		for _, x := range rows[n] {
			s.Assert(x == n+1, "rows")
		}
		n = successor[n]
	}).Data(&n)
}

// want 2 states
// want unwrapped
func StatesAndBuildHelpers() *sc.Chart {
	c := sc.New("a")
	var states []*sc.State
	add := func(name string) { states = append(states, c.State(name)) }
	add("x")
	add("y")
	states[0].On("go").Do(func(s *sc.Step) { s.Goto(states[1]) })
	states[1].On("back").If(states[1].Active).Goto(states[0])
	return c
}

type level struct{ n int }

func (l *level) value() int { return l.n }

// want 3 states
func Params() *sc.Chart {
	var arg level
	n := 0
	c := sc.New("a").Data(&n)
	c.State("s").On("set").Param(&arg.n, 1, 2).If(func() bool { return arg.value() > 0 }).Do(func(*sc.Step) { n = arg.value() })
	return c
}

var digit int

// Several workers would overwrite each other's argument.
//
// want 20000 states
func PackageLevelParam() *sc.Chart {
	n := 0
	c := sc.New("a").Data(&n)
	c.State("s").On("add").Param(&digit, 0, 1, 2, 3).Do(func(s *sc.Step) {
		before := digit
		n = (4*n + digit) % 20000
		_ = fmt.Sprint(n)
		s.Assert(digit == before, "the argument changed")
	})
	return c
}

var slot = new(int)

// want 20000 states
func ParamInCommonMemory() *sc.Chart {
	n, digit := 0, slot
	c := sc.New("a").Data(&n)
	c.State("s").On("add").Param(digit, 0, 1, 2, 3).Do(func(s *sc.Step) {
		before := *digit
		n = (4*n + *digit) % 20000
		_ = fmt.Sprint(n)
		s.Assert(*digit == before, "the argument changed")
	})
	return c
}

var stock int

// want 3 states
func PackageLevelData() *sc.Chart { return ticker("a", func(*sc.Step) { cycle(&stock) }).Data(&stock) }

var latest *counter

// want 3 states
func PackageLevelPointerAsData() *sc.Chart {
	latest = &counter{}
	return ticker("a", func(s *sc.Step) { latest.inc(s) }).Data(&latest)
}

func each(n int, f func(int)) {
	for i := range n {
		f(i)
	}
}

// want 3 states
func LocalsOfAnAction() *sc.Chart {
	n := 0
	return ticker("a", func(*sc.Step) {
		sum, seen := 0, map[int]bool{}
		each(2, func(i int) { sum += i; seen[i] = true })
		n = (n + sum) % 3
	}).Data(&n)
}

func sumTo(n int) int {
	sum := 0
	each(n, func(i int) { sum += i })
	return sum
}

// want 3 states
func NoAllocations() *sc.System {
	var c counter
	c.n = sumTo(0)
	return sc.Compose(owner(), ticker("a", func(s *sc.Step) {
		c.inc(s)
		work := func() {
			local := [3]int{3, c.n, sumTo(4)}
			slices.Sort(local[:])
			each(2, func(i int) { local[i]++ })
		}
		// The count is that of all goroutines.
		s.Assert(testing.AllocsPerRun(20, work) == 0 || testing.AllocsPerRun(2000, work) == 0, "a step allocates")
	}).Data(&c))
}

// Restoring the queue must not move its elements under the alias.
//
// want 3 states
func ReadOnlyAlias() *sc.Chart {
	queue := []int{1, 2}
	alias := queue
	return ticker("a", func(s *sc.Step) {
		if s.Choose(2) == 1 && len(queue) > 0 {
			queue = queue[1:]
		}
		s.Assert(alias[0] == 1, "the array has changed")
	}).Data(&queue)
}

var errFull = errors.New("full")

// want 3 states
func Sentinels() *sc.Chart {
	var err error
	return ticker("a", func(*sc.Step) {
		switch err {
		case nil:
			_, err = strings.NewReader("").ReadByte()
		case io.EOF:
			err = errFull
		case errFull:
			err = nil
		default:
			panic("a sentinel has lost its identity")
		}
	}).Data(&err)
}

// want 2 states
func PointersIntoATable() *sc.Chart {
	table := []level{{1}, {1}}
	var at *level
	return ticker("a", func(s *sc.Step) {
		s.Assert(at == nil || at == &table[1], "identity")
		at = &table[1]
	}).Data(&at)
}

var (
	word    = regexp.MustCompile(`\w+`)
	escaper = strings.NewReplacer("a", "b", "cc", "d")
	logger  = log.New(new(strings.Builder), "", 0)
	guard   sync.Mutex
)

// want 20000 states
func LibrariesWithInnerState() *sc.Chart {
	n := 0
	return ticker("a", func(s *sc.Step) {
		guard.Lock()
		defer guard.Unlock()
		logger.Print(word.FindString(escaper.Replace("a")))
		_, _ = fmt.Fprint(os.Stderr, "")
		n = (4*n + s.Choose(4)) % 20000
	}).Data(&n)
}

// want 3 states
func LoggerInAStruct() *sc.Chart {
	service := &struct {
		counter
		log *log.Logger
		out io.Writer
	}{log: log.New(new(strings.Builder), "", 0), out: os.Stderr}
	use := func(any) {}
	return ticker("a", func(s *sc.Step) {
		use(service)
		service.log.Print("tick")
		service.inc(s)
	}).Data(&service.counter)
}

var built []string

// want 20000 states
func ConstructorChangesAPackageLevelVariable() *sc.Chart {
	built = append(built, "a")
	n := 0
	return ticker("a", func(s *sc.Step) {
		if n = (4*n + s.Choose(4)) % 20000; n < 0 {
			built = nil
		}
	}).Data(&n)
}

var (
	heard     map[string]int
	nextEntry = old.Counter()
)

// A Recorder keeps its notes in package-level variables, and reads the clock.
type Recorder struct{}

func NewRecorder() *Recorder {
	heard = map[string]int{}
	return &Recorder{}
}

func (*Recorder) StateAdvanced(t vm.Transition) { heard[t.Label] += nextEntry(); stamp(true) }

func (*Recorder) Keep(string, *vm.Violation) bool { stamp(true); return false }

type Stamper struct{}

func (Stamper) StateBacktracked(int) { total++ }

func stamp(on bool) {
	if on {
		_ = time.Now()
	}
}

// want 3 states
// with NewRecorder
// with Stamper
func WithListeners() *sc.Chart {
	n, table := 0, []int{1}
	return ticker("a", func(s *sc.Step) {
		stamp(false)
		s.Assert(lastOf(table) == 0, "filtered out")
		cycle(&n)
	}).Data(&n)
}

func lastOf(list []int) int { return list[len(list)-1] }

// want 3 states
func OutsideSourcesWhileBuilding() *sc.Chart {
	_, _ = os.ReadFile(os.Getenv("HOME"))
	time.NewTimer(time.Hour).Stop()
	n := 0
	return ticker("a", func(*sc.Step) {
		queue := make(chan int, 1)
		queue <- rand.New(rand.NewPCG(1, 2)).IntN(1) + 1
		select {
		case x := <-queue:
			n = (n + x) % 3
		default:
		}
	}).Data(&n)
}

// want violation: panic: runtime error: integer divide by zero
// want old/old.go:23
func PanicKeepsItsPlace() *sc.System {
	n := 0
	return sc.Compose(owner(), ticker("a", func(*sc.Step) { old.Crash(&n) }).Data(&n))
}
