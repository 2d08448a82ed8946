package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/host/prove/cegar"
	"github.com/proviso-go/proviso/runner/internal/host/prove/flow"
	"github.com/proviso-go/proviso/vm"
)

// This file has verify and upgrade for systems in which plain Go functions are components.

// functionKeys returns the keys that name such functions.
func functionKeys(cfg *config.Config) (keys []string) {
	if flow.IsPlain(cfg.Target()) {
		keys = append(keys, "target")
	}
	for _, prefix := range cfg.Indexed("part") {
		dir, _ := config.SplitTarget(cfg.Get(prefix + ".target"))
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			keys = append(keys, prefix+".target")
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

// verifyOrUpgrade does either job, by abstraction if it involves functions.
func (c *invocation) verifyOrUpgrade(ctx context.Context, cfg *config.Config, console *console) (job.Response, error) {
	keys := functionKeys(cfg)
	isFunction, upgrade := slices.Contains(keys, "target"), cfg.Get("shell") == "upgrade"
	if upgrade && cfg.IsSet("upgrade.old") && flow.IsPlain(config.SplitTarget(cfg.Get("upgrade.old"))) != isFunction {
		return job.Response{}, fmt.Errorf("only one of %s and %s is a function with events; upgrade needs two of a kind", cfg.Get("upgrade.old"), cfg.Get("target"))
	}
	if keys == nil || upgrade && !cfg.IsSet("upgrade.old") {
		return c.serveModel(ctx, cfg, console)
	}
	unheeded := []string{"verify.proof", "trace.outputFile"}
	if isFunction {
		unheeded = append(unheeded, "target.args", "upgrade.args")
	}
	if err := job.Refuse(cfg, "a function as a component", unheeded...); err != nil {
		return job.Response{}, err
	}
	return c.refine(ctx, cfg, console, func(ctx context.Context, r *refinement) error {
		if upgrade && isFunction {
			return r.upgrade(ctx, keys)
		}
		return r.verify(ctx, cfg, keys)
	}), nil
}

// verify does a job with abstractions in the place of the functions, until it holds or its
// counterexample is real.
func (r *refinement) verify(ctx context.Context, cfg *config.Config, keys []string) error {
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
		components = append(components, component{cegar.Abstract(p, r.Options), key, name})
	}
	for round := 1; ; round++ {
		if err := r.CheckRound(round); err != nil {
			return err
		}
		inner, searched := &invocation{abstractions: map[string]job.Abstraction{}}, cegar.Round{What: "the abstractions are safe together", Predicates: []string{}}
		for _, c := range components {
			graph, err := c.Graph(ctx)
			if err != nil {
				return err
			}
			inner.abstractions[c.key] = job.Abstraction{Name: c.name, Graph: graph}
			searched.States, searched.Transitions = searched.States+graph.States(), searched.Transitions+graph.Transitions()
			for _, predicate := range c.Predicates() {
				searched.Predicates = append(searched.Predicates, c.name+": "+predicate)
			}
		}
		response, err := inner.serveModel(ctx, cfg, r.console)
		if err != nil || ctx.Err() != nil { // the inner job would take a limit of this one for an interrupt
			return cmp.Or(ctx.Err(), err)
		}
		found, spurious := response.Report, ""
		r.warn(found.Warnings...)
		if found.Error != "" {
			return errors.New(found.Error)
		} else if found.Verdict == report.Incomplete {
			searched.What = "the abstractions could not be checked"
		}
		if i := slices.IndexFunc(found.Violations, func(v report.Violation) bool { return v.Steps != nil }); i >= 0 {
			if spurious, err = realise(ctx, components, &found.Violations[i]); err != nil {
				return err
			}
			searched.What = cmp.Or(spurious, "the counterexample is real")
		}
		if r.round(searched); spurious == "" {
			found.Rounds, found.Warnings, found.Assumption = r.report.Rounds, r.report.Warnings, nil
			found.Narrowed = appendNew(found.Narrowed, r.report.Narrowed...)
			*r.report = *found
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
		if v.Inputs = append(v.Inputs, inputs(c.name, runs[i])...); outcome.Panicked {
			v.Kind, v.Message, v.Place = vm.Panic, outcome.Message, outcome.Place
		}
	}
	// The states and the hidden steps of an abstraction mean nothing to the user.
	isAbstract := func(e report.Effect) bool {
		return slices.ContainsFunc(components, func(c component) bool { return c.name == e.Chart })
	}
	v.Steps, v.Trace = slices.DeleteFunc(v.Steps, func(s report.Step) bool { return isSilent(s) && slices.ContainsFunc(s.Effects, isAbstract) }), []string{}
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
func (r *refinement) upgrade(ctx context.Context, keys []string) error {
	old, err := r.program(ctx, "upgrade.old", everyEvent)
	if err != nil {
		return err
	}
	replacement, err := r.program(ctx, "target", func(event string) bool { return slices.Contains(old.Events, event) })
	if err != nil {
		return err
	}
	if len(old.Events) == 0 {
		r.warn(old.Name + " has no parameter of type func(), and so no events that an upgrade could lose")
	}
	change, containment := report.Component{Name: replacement.Name, Change: "changed"}, report.Holds
	if old.Name == replacement.Name {
		old.Name, replacement.Name = "the old "+old.Name, "the new "+old.Name
	}
	lost, err := cegar.Lost(ctx, old, replacement, r.Options)
	if errors.As(err, new(vm.Limit)) {
		change.Undecided, containment = err.Error(), report.Incomplete
	} else if err != nil {
		return err
	}
	err = r.verify(ctx, r.cfg.As("verify"), keys)
	result := r.report
	result.Narrowed = appendNew(result.Narrowed, "deadlock is not checked, as a function is a component")
	if result.Compatibility = cmp.Or(result.Verdict, report.Incomplete); lost != nil {
		change.Lost, containment, result.Verdict = lost.Events(), report.Violated, report.Violated
		result.Violations = append(result.Violations, report.Violation{
			Kind: "containment", Message: fmt.Sprintf("%s can no longer do %s", change.Name, strings.Join(change.Lost, ", ")),
			Trace: change.Lost, Inputs: inputs(old.Name, lost),
		})
	} else if containment == report.Incomplete && result.Verdict == report.Holds {
		result.Verdict, result.Reason = report.Incomplete, change.Undecided
	}
	if result.Containment = containment; containment != report.Holds || r.cfg.Get("target") != r.cfg.Get("upgrade.old") {
		result.Changes = []report.Component{change}
	}
	return err
}
