package vm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/proviso-go/proviso/vm/dbm"
	"github.com/proviso-go/proviso/vm/heap"
	"github.com/proviso-go/proviso/vm/timed"
)

// This file takes paths with concrete delays. It works with exact numbers, so that it checks
// the search.

var errUntimely = errors.New("a path of zones cannot be taken with exact delays; this is a defect of Proviso")

// A timedRun is one path through a network.
type timedRun struct {
	*Timed
	stepper *timed.Stepper
	state   timed.State // nil before the start
	stay    timed.Stay
	clocks  timed.Valuation
	waited  *big.Rat // since the last step
	taken   []timedStep
}

// A timedStep is a step of a run, and the clocks as they were just before it.
type timedStep struct {
	*timed.Step
	delay  *big.Rat
	clocks timed.Valuation
	choice Choice
}

func (t *Timed) newRun() *timedRun {
	return &timedRun{Timed: t, stepper: timed.NewStepper(t.Network), clocks: t.Zero(), stay: timed.Stay{Urgent: true}, waited: new(big.Rat)}
}

// wait lets time pass, and reports whether that is allowed.
func (r *timedRun) wait(delay *big.Rat) bool {
	later, ok := r.clocks.After(delay, r.stay)
	if ok {
		r.clocks, r.waited = later, delay
	}
	return ok
}

// options returns the steps that can be taken at this instant, and their labels.
func (r *timedRun) options() (steps []*timed.Step, labels []string) {
	for step := range r.stepper.Steps(r.state) {
		if r.clocks.Meets(step.Guard...) && (step.Err != nil || r.clocks.With(step.Resets...).Meets(step.Invariant...) && !r.unfolded.holdsBack(step)) {
			steps, labels = append(steps, step.Clone()), append(labels, Tau)
			if step.Sync != timed.Start {
				labels[len(labels)-1] = r.Syncs[step.Sync].Label
			}
		}
	}
	return steps, labels
}

func (r *timedRun) take(steps []*timed.Step, labels []string, i int) error {
	step := steps[i]
	if step.Err != nil {
		return step.Err
	}
	r.taken = append(r.taken, timedStep{step, r.waited, r.clocks, Choice{State: None, Kind: "event", Taken: i, Count: len(steps), Options: labels}})
	r.state = step.To
	r.stay = step.Stay
	r.clocks = r.clocks.With(step.Resets...)
	r.waited = nil
	return nil
}

// follow takes a path, as early as it can, until the clocks meet some constraints.
func (r *timedRun) follow(path []*timed.Step, end []dbm.Constraint) error {
	delays := r.Schedule(path, end)
	if delays == nil {
		return errUntimely
	}
	for n, step := range path {
		steps, labels := r.options()
		i := slices.IndexFunc(steps, func(s *timed.Step) bool {
			return s.Sync == step.Sync && slices.Equal(s.Shares, step.Shares) && slices.Equal(s.To, step.To)
		})
		if i < 0 || r.take(steps, labels, i) != nil || !r.wait(delays[n]) {
			return errUntimely
		}
	}
	return nil
}

// deadlock returns the deadlock in which the run stands, if it does.
func (r *timedRun) deadlock(d *timed.Divergence) (*Violation, error) {
	here := r.describeState(r.state)
	message := "no step is possible, now or later, for " + here
	if slices.ContainsFunc(r.enablingGuards(r.stepper, r.state, r.stay), func(way []dbm.Constraint) bool { return r.clocks.Awaits(way, r.stay) }) {
		lock, err := d.Locked(r.state, r.clocks.Region())
		if lock == nil {
			return nil, err
		}
		message = "time cannot pass without bound, whatever steps follow, for " + here
		if last := r.describeState(lock.Last); last != here {
			message += ", and later for " + last
		}
	}
	return &Violation{Kind: Deadlock, Site: Deadlock, Message: message}, nil
}

// finish returns the trace of the run, and the violation in which it stands. A deadlock is one
// only if d is not nil.
func (r *timedRun) finish(d *timed.Divergence) ([]Record, *Violation, error) {
	found, err := asViolation(r.fault(r.state))
	if found == nil && err == nil && d != nil {
		found, err = r.deadlock(d)
	}
	if err != nil {
		return nil, nil, err
	}
	steps, wait := r.taken, r.waited
	if last := steps[len(steps)-1]; r.unfolded.overdue(last.Step) {
		steps, wait = steps[:len(steps)-1], last.delay
	}
	var trace []Record
	if r.unfolded == nil {
		trace = r.record(steps)
	} else if trace, found, err = r.unfolded.record(steps, found); err != nil {
		return nil, nil, err
	}
	for i, s := range steps {
		trace[i].Choices, trace[i].Delay = slices.Insert(trace[i].Choices, 0, s.choice), s.delay
	}
	if found == nil {
		return trace, nil, nil
	}
	v := *found
	v.Trace = trace
	if wait != nil && wait.Sign() > 0 {
		v.Wait = wait
	}
	return trace, &v, nil
}

// record returns the trace of a network that has no components behind it.
func (t *Timed) record(steps []timedStep) []Record {
	trace := make([]Record, len(steps))
	for p, process := range t.Processes {
		trace[0].Effects = append(trace[0].Effects, Effect{Component: process.Name, Entered: []string{t.Location(steps[0].To, p).Name}})
	}
	var eval timed.Evaluator
	integers, clockNames := timed.Elements(t.Integers), timed.Elements(t.Clocks)
	for i, s := range steps[1:] {
		r, from, clocks := &trace[i+1], steps[i].To, s.clocks
		r.Label = t.Syncs[s.Sync].Label
		values := slices.Clone(from[len(t.Processes):])
		for _, share := range s.Shares {
			effect := Effect{Component: t.Processes[share.Process].Name, Left: []string{t.Location(from, share.Process).Name}, Entered: []string{t.Location(s.To, share.Process).Name}}
			old := slices.Clone(values)
			resets, _ := eval.Run(share.Edge, values, nil) // as when the step was taken
			for n, name := range integers {
				if old[n] != values[n] {
					effect.Changes = append(effect.Changes, heap.Change{Path: name, Old: strconv.Itoa(int(old[n])), New: strconv.Itoa(int(values[n]))})
				}
			}
			next := clocks.With(resets...)
			effect.Changes = append(effect.Changes, clockChanges(clockNames, clocks[1:], next[1:])...)
			effect.Unnamed = effect.Changes
			r.Effects, clocks = append(r.Effects, effect), next
		}
	}
	for i, s := range steps {
		trace[i].State = t.snapshots(s.To)
	}
	return trace
}

// snapshots returns the locations and the integers, if the whole state is asked for.
func (t *Timed) snapshots(state timed.State) (parts []Snapshot) {
	if !t.recording.WholeState {
		return nil
	}
	for p, process := range t.Processes {
		parts = append(parts, Snapshot{Component: process.Name, Active: []string{t.Location(state, p).Name}})
	}
	shared := Snapshot{Component: "integers"}
	for n, name := range timed.Elements(t.Integers) {
		shared.Fields = append(shared.Fields, heap.Field{Path: name, Value: strconv.Itoa(int(state[len(t.Processes)+n]))})
	}
	if shared.Fields != nil {
		parts = append(parts, shared)
	}
	return parts
}

func clockChanges(names []string, before, after []*big.Rat) (changes []heap.Change) {
	for x, name := range names {
		if before[x].Cmp(after[x]) != 0 {
			changes = append(changes, heap.Change{Path: name, Old: before[x].RatString(), New: after[x].RatString()})
		}
	}
	return changes
}

// deadEnd returns what the clocks must meet after a path, for that to end in a deadlock.
func (r *timedRun) deadEnd(path []*timed.Step, d *timed.Divergence) ([]dbm.Constraint, error) {
	z := dbm.Origin(r.ClockCount())
	last := path[len(path)-1]
	if slices.ContainsFunc(path, func(s *timed.Step) bool { return !s.Forward(z) }) {
		return nil, errUntimely
	}
	if stuck := r.stuck(r.stepper, last.To, last.Stay, z); stuck != nil {
		return stuck[0].Constraints(), nil
	}
	lock, err := d.Locked(last.To, z)
	if lock == nil {
		return nil, cmp.Or(err, errUntimely)
	}
	return lock.Where, nil
}

// confirm returns the violation at the end of a path, as a run shows it. With d, it is a deadlock.
func (t *Timed) confirm(path []*timed.Step, d *timed.Divergence) (v *Violation, err error) {
	r := t.newRun()
	var end []dbm.Constraint
	if d != nil {
		if end, err = r.deadEnd(path, d); err != nil {
			return nil, err
		}
	}
	if err := r.follow(path, end); err != nil {
		return nil, err
	}
	_, v, err = r.finish(d)
	if v == nil && err == nil {
		err = errUntimely
	}
	return v, err
}

// checkByWalks takes random paths on fresh instances, which must do as the network says.
func (t *Timed) checkByWalks() error {
	random, stepper := rand.New(rand.NewPCG(1, 2)), timed.NewStepper(t.Network)
	for i, began := 0, time.Now(); i < walkCount && time.Since(began) < walkTime/10; i++ {
		var path []*timed.Step
		var state timed.State
		for z := dbm.Origin(t.ClockCount()); len(path) < walkSteps/4 && (state == nil || t.fault(state) == nil); {
			var possible []*timed.Step
			for step := range stepper.Steps(state) {
				if step.Err == nil && step.Forward(z.Clone()) && !t.unfolded.holdsBack(step) {
					possible = append(possible, step.Clone())
				}
			}
			if possible == nil {
				break
			}
			step := possible[random.IntN(len(possible))]
			step.Forward(z)
			path, state = append(path, step), step.To
		}
		if path == nil {
			return errNoStart
		}
		r := t.newRun()
		if err := r.follow(path, nil); err != nil {
			return err
		}
		if _, _, err := r.finish(nil); err != nil {
			return err
		}
	}
	return nil
}

// A ReplayStep asks for a step of a replay: after the Delay, that Variant among the steps with
// the Label which can then be taken. A hidden step is also called tau.
type ReplayStep struct {
	Delay   *big.Rat
	Label   string
	Variant int
}

// A Replay is how far a model has followed some steps.
type Replay struct {
	Trace     []Record
	Violation *Violation
	// Refusal says why the next step, or the last wait, was not possible.
	Refusal string
}

// Replay takes steps, of which the first is the start, and then waits. It stops at a violation.
// To tell whether it ends in a deadlock may take a search, which uses the options.
func (t *Timed) Replay(ctx context.Context, script []ReplayStep, wait *big.Rat, opts Options) (*Replay, error) {
	r, replay := t.recordedAs(opts).newRun(), &Replay{}
	for _, wanted := range append(slices.Clip(script), ReplayStep{Delay: wait}) {
		if r.state != nil && t.fault(r.state) != nil {
			break
		}
		if !r.wait(wanted.Delay) {
			replay.Refusal = fmt.Sprintf("%s cannot wait for %s", t.describeState(r.state), wanted.Delay.RatString())
			break
		}
		steps, labels := r.options()
		i, last := -1, len(r.taken) == len(script)
		for n, seen := 0, 0; n < len(steps) && seen <= wanted.Variant && !last; n++ {
			if cmp.Or(labels[n], "tau") == cmp.Or(wanted.Label, "tau") {
				i, seen = n, seen+1
			}
		}
		if i < 0 || t.unfolded != nil && t.fault(steps[i].To) == nil {
			if late := slices.IndexFunc(steps, t.unfolded.overdue); late >= 0 {
				i = late
			}
		}
		if i < 0 && r.state == nil {
			return nil, errNoStart
		} else if i < 0 && !last {
			replay.Refusal = "the event cannot be taken then, by " + t.describeState(r.state)
		}
		if i < 0 {
			break
		}
		if err := r.take(steps, labels, i); err != nil {
			return nil, err
		}
	}
	var d *timed.Divergence
	if opts.Deadlock {
		d = newZoneSearch(ctx, t, opts).divergence()
	}
	var err error
	replay.Trace, replay.Violation, err = r.finish(d)
	return replay, err
}
