// Package report holds what a job found, in the form that --json prints, and
// words it for people.
package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/assumptions"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/heap"
	"github.com/proviso-go/proviso/vm/lts"
)

// The verdicts.
const (
	Holds      = "holds"
	Violated   = "violated"
	Incomplete = "incomplete"
)

// A Report has a Verdict, unless the job checks nothing and has only Written a file. It may have
// an Error instead, or as well if a result could not be written.
type Report struct {
	Verdict string `json:"verdict,omitempty"`
	Reason  string `json:"reason,omitempty"` // why something was left out
	// Narrowed lists what made the check ask less than it seems to, as in "without deadlocks".
	Narrowed []string `json:"narrowed,omitempty"`
	Error    string   `json:"error,omitempty"`
	Written  string   `json:"written,omitempty"` // the file that the job was for
	*Counts
	*Watched
	*Proved
	PeakStates     int                 `json:"peak_states,omitempty"`
	Queries        *int                `json:"queries,omitempty"`
	Statements     []Statement         `json:"statements,omitempty"`
	Property       string              `json:"property,omitempty"` // the verdict of a timed model that learn has made an assumption for
	Containment    string              `json:"containment,omitempty"`
	Compatibility  string              `json:"compatibility,omitempty"`
	Changes        []Component         `json:"changes,omitempty"`
	Premises       *Premises           `json:"premises,omitempty"`
	Strategy       string              `json:"strategy,omitempty"`
	Rounds         []assumptions.Round `json:"rounds,omitempty"`
	Formulas       []Formula           `json:"formulas,omitempty"`
	Violations     []Violation         `json:"violations,omitempty"`
	Tests          []Test              `json:"tests,omitempty"`
	Skipped        []Skipped           `json:"skipped,omitempty"`
	Assumption     *Assumption         `json:"assumption,omitempty"`
	Assertions     []Assertion         `json:"assertions,omitempty"`
	Path           []Step              `json:"path,omitempty"` // of a simulation or replay that did not fail
	Configurations [][]string          `json:"configurations,omitempty"`
	Coverage       *Coverage           `json:"coverage,omitempty"`
	Explosion      *Explosion          `json:"explosion,omitempty"`
	Walks          *Walks              `json:"walks,omitempty"`
	Advice         string              `json:"advice,omitempty"` // what to try after a limit
	Warnings       []string            `json:"warnings,omitempty"`
}

// Failure returns the report of a job that could not be done.
func Failure(err error) *Report { return &Report{Error: err.Error()} }

// ExitStatus returns the status with which the command ends.
func (r *Report) ExitStatus() int {
	status, ok := map[string]int{Holds: 0, Violated: 1, Incomplete: 3}[r.Verdict]
	if !ok && r.Written == "" || r.Error != "" {
		return 2
	}
	return status
}

// Counts measure a search.
type Counts struct {
	States      int `json:"states"`
	Transitions int `json:"transitions"`
	Depth       int `json:"depth,omitempty"`
}

// Walks measure a search by random walks.
type Walks struct {
	Count int `json:"count"`
	Steps int `json:"steps"`
	Depth int `json:"depth"` // of the longest
	Seed  int `json:"seed"`
}

// TryWalks is the advice for a search that has run out of room.
const TryWalks = "Random walks look for violations in constant memory: add --search random."

// A Statement is the outcome of one statement of an SVL script.
type Statement struct {
	Place   string `json:"place"`
	Action  string `json:"action"`
	Verdict string `json:"verdict"`
	Reason  string `json:"reason,omitempty"`
	Note    string `json:"note,omitempty"`
	File    string `json:"file,omitempty"` // that it has made
	*Counts
	PeakStates int `json:"peak_states,omitempty"`
}

// A Component is one that an upgrade has changed, added or removed.
type Component struct {
	Name      string   `json:"name"`
	Change    string   `json:"change"`
	Lost      []string `json:"lost,omitempty"`
	New       []string `json:"new,omitempty"`
	Undecided string   `json:"undecided,omitempty"`
}

// Premises tells how those of a proof were come by after an upgrade.
type Premises struct {
	Kept    int `json:"kept"`
	Checked int `json:"checked"`
	Proved  int `json:"proved"`
}

// A Violation is a defect and the way to it.
type Violation struct {
	Kind    string   `json:"kind"`
	Message string   `json:"message"`
	Place   string   `json:"place,omitempty"`
	Trace   []string `json:"trace"`
	Loop    int      `json:"loop,omitempty"`    // so many steps at the end repeat forever
	Ends    bool     `json:"ends,omitempty"`    // a formula is violated because no step follows
	Starved []string `json:"starved,omitempty"` // the charts that take no step in the loop
	Untaken []string `json:"untaken,omitempty"` // the events that are enabled there, and never taken
	Wait    string   `json:"wait,omitempty"`    // the time that passes after the last step
	Formula string   `json:"formula,omitempty"`
	Walked  int      `json:"walked,omitempty"`  // the steps of the random walk that the trace was shortened from
	Steps   []Step   `json:"steps,omitempty"`   // the start, and then one for each label of Trace
	Choices []string `json:"choices,omitempty"` // from the choice tracker
	Inputs  []Input  `json:"inputs,omitempty"`  // of Go functions
	Story   *Story   `json:"story,omitempty"`   // of goroutines
	*Misuse
}

// A Step is what happened on one event. The start has no event.
type Step struct {
	Delay    string     `json:"delay,omitempty"` // the time since the step before, as in 3/2
	Event    string     `json:"event,omitempty"`
	Hidden   string     `json:"hidden,omitempty"` // what a tau was before it was hidden
	Idle     bool       `json:"idle,omitempty"`   // no state took the event
	Choices  []Choice   `json:"choices,omitempty"`
	Effects  []Effect   `json:"effects,omitempty"`
	State    []Snapshot `json:"state,omitempty"`     // after the step, on request
	InFlight []Message  `json:"in_flight,omitempty"` // likewise
	// Messages has what the step took or lost, and then what it posted.
	Messages []Message `json:"messages,omitempty"`
	Crashed  string    `json:"crashed,omitempty"` // the chart that crashes and restarts
}

// A Message is what a step did with one message. Its fields are those of [vm.Message].
type Message struct {
	Fate   string `json:"fate"`
	Number int    `json:"number"`
	From   string `json:"from"`
	To     string `json:"to"`
	Text   string `json:"text"`
}

// A Choice is a value that a step drew, from 0 to Of-1.
type Choice struct {
	Taken int    `json:"taken"`
	Of    int    `json:"of"`
	Name  string `json:"name,omitempty"`
}

// An Effect is what a step did to one chart.
type Effect struct {
	Chart   string   `json:"chart"`
	Left    []string `json:"left,omitempty"`
	Entered []string `json:"entered,omitempty"`
	Changes []Change `json:"changes,omitempty"`
}

// A Change is a field of the data that a step changed, added or removed.
type Change struct {
	Field string `json:"field"`
	Old   string `json:"old,omitempty"`
	New   string `json:"new,omitempty"`
}

// NewViolation words a violation of the VM.
func NewViolation(v *vm.Violation) Violation {
	result := Violation{Kind: v.Kind, Message: v.Message, Place: v.Place, Trace: []string{}, Loop: v.Loop, Wait: exact(v.Wait), Steps: NewSteps(v.Trace)}
	result.Ends, result.Starved = v.Ends, v.Starved
	for _, label := range v.Untaken {
		result.Untaken = append(result.Untaken, Label(label))
	}
	for _, label := range v.Labels() {
		result.Trace = append(result.Trace, Label(label))
	}
	return result
}

// NewDifference words what tells two models apart.
func NewDifference(d *lts.Difference) Violation {
	v, which := Violation{Kind: "difference", Trace: []string{}, Formula: d.Formula}, "second"
	if d.First {
		which = "first"
	}
	for _, label := range d.Trace {
		v.Trace = append(v.Trace, Label(label))
	}
	switch steps := strings.Join(v.Trace, ", "); {
	case d.Formula != "":
		v.Message = "only the " + which + " model satisfies the formula"
	case d.Error && steps == "":
		v.Message = "only the " + which + " model can fail at the start"
	case d.Error:
		v.Message = "only the " + which + " model can fail after " + steps
	default:
		v.Message = "only the " + which + " model has the trace " + steps
	}
	return v
}

// Label returns the name under which a label is shown.
func Label(label string) string { return cmp.Or(label, "tau") }

// NewSteps words a trace of the VM.
func NewSteps(trace []vm.Record) []Step {
	steps := make([]Step, len(trace))
	for i, r := range trace {
		steps[i] = NewStep(r, i == 0)
	}
	return steps
}

// NewStep words one step, which may be the start.
func NewStep(r vm.Record, start bool) Step {
	step := Step{Delay: exact(r.Delay), Hidden: r.Hidden, Idle: r.Idle, Crashed: r.Crashed, State: newState(r.State)}
	for _, m := range r.Messages {
		step.Messages = append(step.Messages, Message(m))
	}
	for _, m := range r.InFlight {
		step.InFlight = append(step.InFlight, Message(m))
	}
	if !start {
		step.Event = Label(r.Label)
	}
	for _, c := range r.Choices {
		if c.Kind == "event" {
			continue
		}
		choice := Choice{Taken: c.Taken, Of: c.Count}
		if c.Options != nil {
			choice.Name = c.Options[c.Taken]
		}
		step.Choices = append(step.Choices, choice)
	}
	for _, e := range r.Effects {
		effect := Effect{Chart: e.Component, Left: e.Left, Entered: e.Entered}
		for _, c := range e.Changes {
			// A nil or empty field gives way to what it now holds, and is not gone.
			inside := func(other heap.Change) bool {
				return strings.HasPrefix(other.Path, c.Path+".") || strings.HasPrefix(other.Path, c.Path+"[")
			}
			if c.New != "" || !slices.ContainsFunc(e.Changes, inside) {
				effect.Changes = append(effect.Changes, Change{c.Path, c.Old, c.New})
			}
		}
		step.Effects = append(step.Effects, effect)
	}
	return step
}

// An Assumption is an interface.
type Assumption struct {
	States   int      `json:"states"`
	Alphabet []string `json:"alphabet"`
	RuleSet           // what every legal word obeys
	// Practical rules are obeyed by every legal word that the model can perform.
	Practical *RuleSet  `json:"practical,omitempty"`
	Advice    *Advice   `json:"advice,omitempty"`
	Liveness  *Liveness `json:"liveness,omitempty"`
	FSP       string    `json:"fsp,omitempty"`
	*Merged
	Tested *Tested `json:"tested,omitempty"`
	// Depends names the events of a real object that are allowed where they are legal only for some arguments.
	Depends []string `json:"depends,omitempty"`
	// General is what monitors enforce, if this is true only for an adapter's own arguments and data.
	General *Assumption `json:"general,omitempty"`
}

// A RuleSet is a list of flight rules.
type RuleSet struct {
	Rules    []string    `json:"rules,omitzero"`
	Prevents []Violation `json:"prevents,omitempty"` // one for each rule
	Complete bool        `json:"complete"`
	Summary  string      `json:"summary,omitempty"`
}

// An Assertion is one way to fail, and what prevents it. It has an Assumption, or a
// Violation if no environment can prevent it, or neither if it never fails.
type Assertion struct {
	Kind       string      `json:"kind"`
	Message    string      `json:"message"`
	Place      string      `json:"place,omitempty"`
	Assumption *Assumption `json:"assumption,omitempty"`
	Smallest   bool        `json:"smallest,omitempty"` // no smaller alphabet will do
	Violation  *Violation  `json:"unpreventable,omitempty"`
}

// Coverage says which parts of the model the search ran.
type Coverage struct {
	States      Tally `json:"states"`
	Transitions Tally `json:"transitions"`
}

// A Tally counts the parts of one kind.
type Tally struct {
	Covered int      `json:"covered"`
	Total   int      `json:"total"`
	Missed  []string `json:"missed,omitempty"`
}

// An Explosion names what takes the most values in a sample of the states.
type Explosion struct {
	Sample int          `json:"sample"`
	Fields []ValueCount `json:"fields,omitempty"`
	Charts []ValueCount `json:"charts,omitempty"`
}

// A ValueCount is a field or a chart, and how many values it was seen with.
type ValueCount struct {
	Name   string `json:"name"`
	Values int    `json:"values"`
}
