package control

import (
	"math"
	"slices"
)

// This file is about a test's circumstances, which are no part of a schedule, but which it may come to depend on.
// The exhaustive search takes one setting of them. If the test seems to care, random schedules try others.

var samples []string

// sample notes that only some values of a circumstance are tried.
func sample(what string) {
	if !slices.Contains(samples, what) {
		samples, reply.Samples = append(samples, what), append(reply.Samples, what)
	}
}

var (
	limited  bool // as many subtests run at once as go test allows by default
	subtests int  // that are parallel
)

// vary comes before the test starts. It may let up to a second pass, which changes the last digits of the clock.
func vary() {
	limited = false
	if searching() || !request.Vary && !precise {
		return
	}
	limited = machine.Vary(2, "lets only GOMAXPROCS subtests run at once") == 1
	if d := machine.Vary(1<<30, "starts the test a little later"); d > 0 {
		machine.Sleep(int64(d))
	}
}

// MaxParallel returns how many subtests may run at once.
func MaxParallel() int {
	if limited {
		return first.World.Procs
	}
	return math.MaxInt
}

// Parallel notes that the test, or else a subtest, has asked to run beside others.
func Parallel(isTop bool) {
	if isTop {
		reply.Parallel = true
	} else if subtests++; testing && subtests == first.World.Procs+1 {
		defer Off().End()
		sample("the limit on parallel subtests")
		machine.Tape.Sampled = true
	}
}

// rotated is 1 if the init of dependencies ranges over each map from its first entry, 2 if from its last, and 0 before it has.
var rotated int

// initOrder returns where the init of a dependency starts to range over a map.
func initOrder(entries int) int {
	if entries < 2 || explored {
		return 0
	}
	if rotated == 0 {
		sample("the order of maps in the init of dependencies")
		rotated = 1 + machine.Choose(2, "ranges over the maps of dependencies in order number ")
	}
	return (rotated - 1) * (entries - 1)
}

var (
	numbered   bool
	numberedAt int // the step
)

// formats are the packages that hand their caller the text of a time.
var formats = []string{"fmt.", "encoding/", "text/template."}

// Number notes that a time, or the process's ID, is turned into a number.
func Number() {
	if !Controlled() {
		return
	}
	defer Off().End()
	if inStandard(formats...) {
		return
	}
	numbered, numberedAt = true, machine.Steps()
	machine.Number()
	sampleStart()
}

// Round notes that a time is rounded or printed, so that it matters when the next second begins.
func Round() {
	if Controlled() && machine.HasRead() && !Standard() {
		defer Off().End()
		sampleStart()
	}
}

func sampleStart() {
	if machine.HasRead() && testing {
		sample("the time at which a test starts")
		machine.Tape.Sampled = true
	}
}

// Clocked is the reason to doubt a generator whose seed FromClock suspects.
const Clocked = "draws numbers from a generator that it may have seeded from the clock or its process's ID"

// FromClock reports whether a seed may be such a number. A small one is taken to be a constant, unless it follows at once.
func FromClock(seed uint64) bool { return numbered && (seed >= 1<<12 || numberedAt == machine.Steps()) }

// Compare notes that two times are compared. They are in nanoseconds since 1970.
func Compare(a, b int64) {
	defer Off().End()
	machine.Compare(a, b)
}

// Subtract notes that the distance between them is taken. What the standard library does with one is known.
func Subtract(a, b int64) {
	if !Standard() {
		defer Off().End()
		machine.Subtract(a, b)
	}
}
