// Package simulate has the verbs that follow one path: simulate and replay.
package simulate

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
)

// Verb is the entry of simulate in the table of verbs.
var Verb = &job.Verb{
	Name: "simulate", Operands: "MODEL|FILE.jpf",
	Summary: "Run one path: scripted, random or interactive",
	Example: "proviso simulate examples/cev:Mission --events srbIgnition,stage1Separation",
	Flags: slices.Concat(job.ModelFlags, job.Shared("max-memory"), []job.Flag{
		{Name: "events", Key: config.EventList, Usage: "take these `events`"},
		{Name: "seed", Key: config.Seed, Usage: "take random steps, from this `number`"},
		{Name: "max-steps", Key: config.MaxSteps, Usage: "end the path after this `number` of steps"},
	}),
	Supports: config.Untimed | config.Paths | config.Depth, Claim: job.OnePath,
	Run: run,
}

var mode = config.NewChoice("sc.sim_mode", []string{"auto", "interactive", "random"}, "Who picks the steps of a simulation: interactive, random, or auto, which asks at a terminal.")

// Where a simulation ends if nothing else ends it, and sc.max_steps is not set.
const (
	randomSteps = 100
	scriptSteps = 10_000
)

func run(ctx context.Context, j *job.Job) error {
	s, err := j.Load(ctx, job.Loading{})
	if err != nil {
		return err
	}
	if s.AsksForDeadlock() {
		s.OmitDeadlock()
	}
	s.OmitFormulas()
	who := s.Config.Word(mode)
	if who == "auto" && s.Config.IsSet(config.Seed) {
		who = "random"
	}
	events := len(s.Config.List(config.EventList))
	if events == 0 && (who == "interactive" || who == "auto" && s.Terminal) {
		return interact(ctx, s, who == "auto" && s.Script != nil)
	}
	var bound int
	switch {
	case events > 0:
		bound = events
	case s.Script != nil:
		bound = scriptSteps
	case who == "random":
		bound = randomSteps
	}
	if steps := s.Config.Int(config.MaxSteps); steps > 0 && bound > 0 {
		bound = steps
	}
	if events > 0 {
		bound = min(bound, events)
	}
	return s.Retrying(func() error { return takeSteps(ctx, s, bound, events) })
}

// takeSteps takes up to so many steps: those of the listed events if there are any, and else random ones.
func takeSteps(ctx context.Context, s *job.Subject, bound, events int) error {
	random := rand.New(rand.NewPCG(uint64(s.Config.Int(config.Seed)), 0))
	choose := func(c vm.Choice) int { return random.IntN(c.Count) }
	w, err := startWalk(ctx, s, s.Options, choose)
	taken, left := 0, true
	for ; err == nil && w.faults == nil && taken < bound; taken++ {
		if events > 0 {
			left, err = w.give(ctx, random, choose)
		} else if left = len(w.Labels()) > 0; left {
			err = w.take(ctx, random.IntN(len(w.Labels())), choose)
		}
		if !left {
			break
		}
	}
	if err != nil {
		return err
	}
	switch {
	case w.faults != nil, w.Bound() != "", events > 0 && taken == events:
	case left && bound > 0 && len(w.Labels()) > 0:
		s.Narrow("the path was ended after %s (sc.max_steps)", report.Count(w.steps(), "step"))
	case taken < events:
		endBefore(s, s.Config.List(config.EventList)[taken])
	case len(w.Labels()) == 0 && len(w.HeldBack()) > 0:
		endBefore(s, w.HeldBack()[0])
	}
	return finishWalk(s, w)
}

func endBefore(s *job.Subject, event string) {
	s.Narrow("the path ends before %s, which an assumption or constraint holds back", event)
}
