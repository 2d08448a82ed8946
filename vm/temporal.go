package vm

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/vm/ltl"
)

// A claim is a formula, bound to a network. The search follows its automaton through all states,
// as it does a monitor, and so finds the violations that are finite. From the states where the
// automaton could accept, a [cycleSearch] looks for the endless ones.
type claim struct {
	*ltl.Automaton
	*duties
	property   *ltl.Property
	violation  *Violation // without a trace
	classes    []int      // by action
	conditions []condition
}

// A condition is a proposition or a state that a formula names.
type condition struct {
	atom *ltl.Atom
	part int // the only one that it reads, or None
	// holds needs the data of that part, or of all. If inspects is set, Enabled must have seen it.
	holds    func(in *instance) (bool, error)
	inspects bool
}

func newClaim(ctx context.Context, p *ltl.Property, in *instance, w *wiring) (*claim, error) {
	automaton, err := ltl.Translate(ctx, p.Formula)
	if err != nil {
		return nil, err
	}
	c := &claim{Automaton: automaton, property: p, violation: ViolationOf(p)}
	c.duties = newDuties(c, w)
	for _, a := range w.actions {
		c.classes = append(c.classes, c.Class(a.label))
	}
	for _, atom := range c.Conditions() {
		bound, ok := bind(atom, in)
		if !ok {
			return nil, fmt.Errorf("the formula %s names %s, which the model lacks", p.Title(), atom.Name)
		}
		bound.atom = atom
		c.conditions = append(c.conditions, bound)
	}
	return c, nil
}

// ViolationOf returns a violation of a property, which has no trace yet.
func ViolationOf(p *ltl.Property) *Violation {
	return &Violation{Kind: Temporal, Message: p.Title() + " is violated", Place: p.Place, Site: "formula " + p.Title()}
}

func bind(atom *ltl.Atom, in *instance) (condition, bool) {
	if atom.Kind == ltl.StateAtom {
		return bindState(atom.Name, in)
	}
	return bindProposition(atom.Name, in)
}

func bindProposition(name string, in *instance) (condition, bool) {
	if c, ok := in.net.Conditions[name]; ok {
		return condition{
			part:  slices.IndexFunc(in.parts, func(p Component) bool { return c.Reads != nil && p.Data() == c.Reads.Data() }),
			holds: func(in *instance) (bool, error) { return in.net.Conditions[name].Holds() },
		}, true
	}
	for part, l := range in.net.Labellings {
		if i := slices.Index(l.Propositions, name); i >= 0 {
			return condition{part: part, inspects: true, holds: func(in *instance) (bool, error) { return in.net.holds(part)[i], nil }}, true
		}
	}
	return condition{}, false
}

func bindState(name string, in *instance) (condition, bool) {
	var parts []int
	inside := map[int]map[string]bool{}
	for part, c := range in.net.Components {
		if own, ok := strings.CutPrefix(name, in.qualifier(c)); ok {
			parts, inside[part] = append(parts, part), statesInside(own, c, in.net)
		}
	}
	bound := condition{part: None, holds: func(in *instance) (bool, error) {
		return slices.ContainsFunc(parts, func(part int) bool {
			return slices.ContainsFunc(in.net.Components[part].Active(), func(active string) bool { return inside[part][active] })
		}), nil
	}}
	if len(parts) == 1 {
		bound.part = parts[0]
	}
	return bound, parts != nil
}

// statesInside returns a state of a component, and all those within it. Their names cannot tell,
// since they need not be paths.
func statesInside(state string, c Component, net *Network) map[string]bool {
	children := map[string][]string{}
	if net.Coverage != nil {
		for _, item := range net.Coverage() {
			if item.Kind == StateItem && item.Within != "" && item.Component == c.Name() {
				children[item.Within] = append(children[item.Within], item.Name)
			}
		}
	}
	inside := map[string]bool{}
	for queue := []string{state}; len(queue) > 0; queue = queue[1:] {
		if !inside[queue[0]] {
			inside[queue[0]] = true
			queue = append(queue, children[queue[0]]...)
		}
	}
	return inside
}

// optional reports whether a run may end although it could take an action. No formula should hold
// only because a message is lost or a component crashes, unless that is said to be fair.
func (c *claim) optional(a *action) bool {
	return a != nil && (a.role == losing || a.role == crashing) && c.ofAction[a.index] == None && !c.property.Choice
}

// mayEnd reports whether a run may end in its current state.
func (c *claim) mayEnd(r *Run) bool {
	return r.bound == "" && !slices.ContainsFunc(r.options, func(o option) bool { return !c.optional(o.action) })
}

func (c *claim) classOf(a *action) int {
	if a.index < 0 {
		return 0
	}
	return c.classes[a.index]
}

// HasFairRun reports whether some run is fair although the steps that listeners hold back count as
// enabled. If none is, the listeners or the constraints contradict the fairness. A path to a violation
// counts as a run.
func HasFairRun(ctx context.Context, model Model, opts Options, fair ltl.Fairness) (bool, error) {
	fair.Possible = true
	// Every run violates this, since no model has the label, but no prefix does.
	opts.Temporal = &ltl.Property{Name: "a fair run", Formula: ltl.Eventually(ltl.Event("\x00")), Fairness: fair}
	opts.Listeners = Unobserved(opts.Listeners)
	opts.Deadlock, opts.AllErrors, opts.NoProfile = false, false, true
	result, err := Search(ctx, model, opts)
	switch {
	case err != nil:
		return false, err
	case result.Violations == nil && result.Incomplete != "":
		return false, Limit(result.Incomplete)
	}
	return result.Violations != nil, nil
}

// checkVacuity asks why a formula holds. Each premise gets a search, which ends where it is true.
func checkVacuity(ctx context.Context, model Model, opts Options, result *Result) error {
	// Any path goes on to a fair run or to a violation, since only possible steps count as enabled.
	if result.States == 0 {
		result.Incomplete = "no fair run exists: the model has no initial state"
		return nil
	}
	never := *opts.Temporal
	opts.Temporal, opts.Listeners = &never, Unobserved(opts.Listeners)
	opts.AllErrors, opts.DepthFirst, opts.NoProfile = false, false, true
	for _, p := range never.Formula.Premises() {
		never.Formula = p.Never
		found, err := attempt(ctx, model, opts)
		if found == nil {
			if LimitOf(ctx, err) != "" {
				return nil
			}
			return err
		}
		if found.Violations == nil && found.Incomplete == "" {
			result.Vacuous = append(result.Vacuous, p.Formula)
		}
		if cmp.Or(err, ctx.Err()) != nil {
			break
		}
	}
	return nil
}
