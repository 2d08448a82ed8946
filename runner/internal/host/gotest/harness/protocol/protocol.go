// Package protocol has the messages between the command and a test binary that it controls.
//
// The command sends a [Request], and the binary answers with a [Reply]. Both are built from the same
// source by the same command, so the messages need no version.
package protocol

// Variable names the environment variable that puts a binary under control. Its value is the path
// from which to read requests, a newline, and the path to which to write replies. At the end of the
// requests, the binary runs the rest of TestMain and exits.
const Variable = "PROVISO_CONTROL"

// Crash begins the line on which a binary that the runtime aborts prints the schedule so far, to its
// standard error. The numbers that follow are the fields of each [Deviation].
const Crash = "proviso: schedule"

// Note begins a line that a binary prints for the command, to standard error.
const Note = "proviso: note"

// These notes are about what TestMain does after m.Run. The others are those of package provisotest.
const (
	RunAgain = "m.Run"   // it calls that a second time
	Inspects = "inspect" // it looks at memory that some execution has changed
	Overlaps = "overlap" // it does so, and the test has not waited for all its goroutines
	Races    = "race"    // it races, and the line and the file follow
)

// Root is the last element of the GOROOT with which a binary is built. The rest differs from build to build,
// and the go command's cache may have a file under an earlier one.
const Root = "proviso-goroot"

// A Strategy is a way to pick schedules.
type Strategy int

// The strategies.
const (
	Replay  Strategy = iota // one given schedule
	Reduced                 // one schedule of each class of equivalent ones
	Random                  // a mix of random walks, POS and PCT
	Plain                   // every schedule
)

// A World is what a test sees of its machine. A schedule means the same only in the same world.
type World struct {
	Epoch   int64 // the time at the start, in nanoseconds since 1970
	Procs   int   // what GOMAXPROCS and NumCPU return
	Horizon int64 // a timer that is due within so many nanoseconds may fire early
}

// A Request asks for executions of one test. Of a process's later requests, only Strategy, Seed,
// Vary, Runs and Time count. A Replay must be the first.
type Request struct {
	Test  string // a top-level test
	World World
	// Variables are the bounds of the binary's variables, as ascending offsets from the symbol
	// runtime.noptrdata. Without them, an execution that writes a variable spends its process.
	Variables []int64
	Unseen    []Span // to doubt, if it runs
	Once      bool   // spend the process on one execution
	Monitored bool   // ask about each emitted event
	Frontier  []byte // from the last process of this search

	Strategy Strategy
	Seed     int64
	Vary     bool  // when the test starts, and how many of its subtests run at once
	Runs     int   // reply after so many executions,
	Time     int64 // or after the first that ends later than so many nanoseconds from now

	Schedule []Deviation // to replay
	Narrate  bool        // give the finding its story
}

// A Span is some lines of source that do what the harness cannot see.
type Span struct {
	File     string // or just its name, for any file of that name
	From, To int
	Reason   string // for the doubt
	// Shared is set if it matters only when the test has goroutines or choices, and Early if it matters in init too.
	Shared, Early bool
	Misleads      bool // it behaves otherwise under control, so that a failure may be the search's own doing
}

// A Deviation is a decision that differs from the default, which is to let a goroutine run until it
// waits, to fire no timer early, and to take the first option of a choice. Processes are named by
// their ancestry, so a deviation keeps its meaning when others are dropped. One that does not apply
// is ignored.
type Deviation struct {
	Process int64 // that took the last step, or makes the choice
	Count   int   // of its steps so far, or of its choices
	Choice  bool
	Take    int64 // the process to run, or the option
}

// A Reply says what the executions since the last one have found, unless it is a Question.
type Reply struct {
	Question *Question

	Schedules int
	Exhausted bool    // the strategy has no more schedules; with no doubts, the test holds
	Abandoned bool    // the strategy cannot go on, and a doubt says why
	Hopeless  bool    // no strategy can
	Late      bool    // a timer has failed after the test's end, and a doubt says so
	Skipped   bool    // the test skipped itself in each of them
	Sampled   bool    // an exhaustive strategy has passed over values that a random one varies
	Parallel  bool    // the test would run beside others
	Doubts    []Doubt // each is sent once by a process
	// Samples names circumstances of which only some are tried. They are no part of a schedule, so they raise no doubt.
	Samples []string
	Ranged  Place // where init or TestMain ranges over a map in all orders, if it does
	Finding *Finding

	Spent    bool   // this process can run no more executions
	Frontier []byte // if it is spent, and the strategy is Reduced or Plain
}

// A Question asks what an emitted event does to the monitor, whose first state is 0. The command sends an [Answer].
type Question struct {
	State int
	Event string
}

// An Answer has the monitor's next state, or else the violation.
type Answer struct {
	State     int
	Violation string
}

// A Doubt is a reason why finding nothing proves nothing.
type Doubt struct {
	Reason string // completes "the test ...", as in "draws random numbers"
	Place  Place
}

// A Place is a line of source: the innermost on the stack that is outside the standard library, if there is one.
type Place struct {
	File     string
	Line     int
	Function string
}

// The kinds of finding.
const (
	Deadlock  = "deadlock"
	Leak      = "leak"
	Race      = "race"
	Panic     = "panic"
	Assertion = "assertion"
	Livelock  = "livelock"
	Property  = "property"
)

// A Finding is the first thing that went wrong in an execution. It spends the process.
type Finding struct {
	Kind     string
	Message  string
	Place    Place
	Schedule []Deviation
	Story    Story // if it was asked for
}

// A Story tells an execution up to its finding.
type Story struct {
	Goroutines []Goroutine // a Step's Goroutine is an index of these
	Omitted    int         // so many steps are left out, none of them among the last
	Steps      []Step
	// Culprits are the two accesses of a race, the goroutines that wait or spin for ever, or the one that failed.
	Culprits []Step
}

// A Goroutine is a lane of a story. The first is the main goroutine, which runs init and TestMain.
type Goroutine struct {
	Function string
	Parent   int
	Created  Place
}

// Timer stands for the goroutine of a step that a timer takes. Its place is where the timer was set.
const Timer = -1

// A Step is one thing that a goroutine did.
type Step struct {
	Goroutine int
	Action    string // as in "locks mutex 1"
	Place     Place
	From      Place // the innermost line of the user's own, if Place is in a dependency
	Library   bool  // the standard library did it, in a call at Place
	Time      int64 // since the start, in nanoseconds
	Deviates  bool  // the schedule departs from the default here
	Blocks    bool  // the goroutine then had to wait
	WaitsFor  []int // the goroutines that hold what it waits for, if they are known
}
