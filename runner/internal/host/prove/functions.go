package prove

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/assumptions"
	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/verify"
	"github.com/proviso-go/proviso/runner/internal/host/prove/cegar"
	"github.com/proviso-go/proviso/runner/internal/host/prove/flow"
	"github.com/proviso-go/proviso/vm"
)

// This file has verify and upgrade for systems in which plain Go functions are components.

// Verify and Upgrade replace the engine's entries in the command's table of verbs.
var (
	Verify  = withFunctions(verify.Verb)
	Upgrade = withFunctions(verify.Upgrade)
)

// withFunctions returns a verb that works by abstraction if a job involves functions, and else like v.
func withFunctions(v *job.Verb) *job.Verb {
	extended := *v
	extended.Lead = func(ctx context.Context, j *job.Job) error {
		cfg := j.Config
		keys := FunctionKeys(cfg)
		isFunction := slices.Contains(keys, config.Target)
		isUpgrade := v == verify.Upgrade
		if isUpgrade && cfg.IsSet(verify.Old) && flow.IsPlain(cfg.Model(verify.Old)) != isFunction {
			return fmt.Errorf("only one of %s and %s is a function with events; upgrade needs two of a kind", cfg.Setting(verify.Old).Value, cfg.Setting(config.Target).Value)
		}
		if keys == nil || isUpgrade && !cfg.IsSet(verify.Old) {
			j.Response = job.Lead(ctx, v, j.Request, j.Host)
			return nil
		}
		refused := []config.Key{config.Proof, config.SaveTrace}
		if isFunction {
			refused = append(refused, cfg.Needing(config.Arguments)...)
		}
		if err := cfg.RefuseKeys("a function as a component", refused...); err != nil {
			return err
		}
		refine(ctx, j, func(ctx context.Context, r *refinement) error {
			if isUpgrade && isFunction {
				return r.upgrade(ctx, keys)
			}
			return r.verify(ctx, v, keys)
		})
		return nil
	}
	return &extended
}

// FunctionKeys returns the keys that name plain Go functions.
func FunctionKeys(cfg *config.Config) (keys []config.Model) {
	if flow.IsPlain(cfg.Model(config.Target)) {
		keys = append(keys, config.Target)
	}
	for _, key := range config.Numbered(cfg, config.Part) {
		dir, _ := cfg.Model(key)
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			keys = append(keys, key)
		}
	}
	return keys
}

// A component is a function in a system.
type component struct {
	*cegar.Abstraction
	key, name string
}

func everyEvent(string) bool { return true }

// verify does a job with abstractions in the place of the functions, until it holds or its
// counterexample is real.
func (r *refinement) verify(ctx context.Context, v *job.Verb, keys []config.Model) error {
	var components []component
	for _, key := range keys {
		p, err := r.program(ctx, key, everyEvent)
		if err != nil {
			return err
		}
		name := p.Name
		for n := 2; slices.ContainsFunc(components, func(c component) bool { return c.name == name }); n++ {
			name = fmt.Sprintf("%s#%d", p.Name, n)
		}
		components = append(components, component{cegar.Abstract(p, r.options), key.Name, name})
	}
	for round := 1; ; round++ {
		if err := r.options.CheckRound(round); err != nil {
			return err
		}
		inner := job.Request{Config: r.Config, Abstractions: map[string]job.Abstraction{}}
		searched := assumptions.Round{What: "the abstractions are safe together", Abstraction: &assumptions.Abstraction{Predicates: []string{}}}
		for _, c := range components {
			graph, err := c.Graph(ctx)
			if err != nil {
				return err
			}
			inner.Abstractions[c.key] = job.Abstraction{Name: c.name, Graph: graph}
			searched.States += graph.States()
			searched.Transitions += graph.Transitions()
			for _, predicate := range c.Predicates() {
				searched.Predicates = append(searched.Predicates, c.name+": "+predicate)
			}
		}
		found := job.Lead(ctx, v, inner, r.Host).Report
		if err := ctx.Err(); err != nil { // the inner job would take a limit of this one for an interrupt
			return err
		}
		r.warn(found.Warnings)
		if found.Error != "" {
			return errors.New(found.Error)
		}
		if found.Verdict == report.Incomplete {
			searched.What = "the abstractions could not be checked"
		}
		var spurious string
		if i := slices.IndexFunc(found.Violations, func(v report.Violation) bool { return v.Steps != nil }); i >= 0 {
			var err error
			if spurious, err = realise(ctx, components, &found.Violations[i]); err != nil {
				return err
			}
			searched.What = cmp.Or(spurious, "the counterexample is real")
		}
		r.round(searched)
		if spurious == "" {
			own := *r.Report
			*r.Report = *found
			r.Report.Rounds, r.Report.Warnings, r.Report.Assumption = own.Rounds, own.Warnings, nil
			r.narrow(own.Narrowed)
			return nil
		}
	}
}

// realise adds to a violation the inputs with which the functions play their parts in it. If one
// cannot, it is refined, and the result says so.
func realise(ctx context.Context, components []component, v *report.Violation) (spurious string, err error) {
	runs := make([]*flow.Witness, len(components))
	for i, c := range components {
		word, panics := c.part(v.Steps[1:])
		if len(word) == 0 && !panics {
			continue
		}
		if runs[i], err = c.Perform(ctx, word, panics); err != nil {
			return "", err
		} else if runs[i] == nil && panics {
			return fmt.Sprintf("%s is refined: it cannot panic after %s", c.name, report.Abridge(word, 12)), nil
		} else if runs[i] == nil {
			return fmt.Sprintf("%s is refined: it cannot do %s", c.name, report.Abridge(word, 12)), nil
		}
	}
	for i, c := range components {
		if runs[i] == nil {
			continue
		}
		outcome, err := c.Confirm(ctx, runs[i])
		if err != nil {
			return "", err
		}
		v.Inputs = append(v.Inputs, inputs(c.name, runs[i])...)
		if outcome.Panicked {
			v.Kind, v.Message, v.Place = vm.Panic, outcome.Message, outcome.Place
		}
	}
	// The states and the hidden steps of an abstraction mean nothing to the user.
	isAbstract := func(e report.Effect) bool {
		return slices.ContainsFunc(components, func(c component) bool { return c.name == e.Chart })
	}
	v.Steps = slices.DeleteFunc(v.Steps, func(s report.Step) bool { return isSilent(s) && slices.ContainsFunc(s.Effects, isAbstract) })
	v.Trace = []string{}
	for i := range v.Steps {
		s := &v.Steps[i]
		if s.Effects = slices.DeleteFunc(s.Effects, isAbstract); len(s.Effects) == 0 {
			s.Choices = nil
		}
		if i > 0 {
			v.Trace = append(v.Trace, s.Event)
		}
	}
	return "", nil
}

func isSilent(s report.Step) bool { return s.Event == report.Label(vm.Tau) && s.Hidden == "" }

// part returns the component's events among the steps of a counterexample, and whether that ends
// with its panic, which is the only hidden step of an abstraction that can fail.
func (c component) part(steps []report.Step) (word []string, panics bool) {
	for i, s := range steps {
		own := slices.ContainsFunc(s.Effects, func(e report.Effect) bool { return e.Chart == c.name })
		if event := cmp.Or(s.Hidden, s.Event); slices.Contains(c.Program.Events, event) && (own || i == len(steps)-1) {
			word = append(word, event)
		}
		panics = own && isSilent(s)
	}
	return word, panics
}

// upgrade checks that the target has every trace of the old function, and is safe in its place.
func (r *refinement) upgrade(ctx context.Context, keys []config.Model) error {
	old, err := r.program(ctx, verify.Old, everyEvent)
	if err != nil {
		return err
	}
	replacement, err := r.program(ctx, config.Target, func(event string) bool { return slices.Contains(old.Events, event) })
	if err != nil {
		return err
	}
	if len(old.Events) == 0 {
		r.Warn("%s has no parameter of type func(), and so no events that an upgrade could lose", old.Name)
	}
	change := report.Component{Name: replacement.Name, Change: "changed"}
	containment := report.Holds
	if old.Name == replacement.Name {
		old.Name, replacement.Name = "the old "+old.Name, "the new "+old.Name
	}
	lost, err := cegar.Lost(ctx, old, replacement, r.options)
	if errors.As(err, new(vm.Limit)) {
		change.Undecided, containment = err.Error(), report.Incomplete
	} else if err != nil {
		return err
	}
	err = r.verify(ctx, verify.Verb, keys)
	result := r.Report
	r.Narrow("deadlock is not checked, as a function is a component")
	result.Compatibility = cmp.Or(result.Verdict, report.Incomplete)
	if lost != nil {
		change.Lost = lost.Events()
		containment, result.Verdict = report.Violated, report.Violated
		result.Violations = append(result.Violations, report.Violation{
			Kind: "containment", Message: fmt.Sprintf("%s can no longer do %s", change.Name, strings.Join(change.Lost, ", ")),
			Trace: change.Lost, Inputs: inputs(old.Name, lost),
		})
	} else if containment == report.Incomplete && result.Verdict == report.Holds {
		result.Verdict, result.Reason = report.Incomplete, change.Undecided
	}
	result.Containment = containment
	if containment != report.Holds || r.Config.Setting(config.Target).Value != r.Config.Setting(verify.Old).Value {
		result.Changes = []report.Component{change}
	}
	return err
}
