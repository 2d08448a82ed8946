package job

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
)

// This file keeps "holds" from saying more than was checked.

// is reports whether the job's verb is one of these.
func (j *job) is(verbs ...string) bool { return slices.Contains(verbs, j.cfg.Get("shell")) }

// judges reports whether the verb's "holds" is about the model's properties. That of the others
// says only that they have their result.
func (j *job) judges() bool { return j.is("check", "verify", "recheck", "upgrade", "revalidate") }

// review takes back a verdict of "holds" if the check was empty, or has passed over something
// that the model declares. A violation stands.
func (j *job) review(ctx context.Context) error {
	if j.report.Verdict != report.Holds || j.is("draw", "svl", config.OldSide) {
		return nil
	}
	err := j.checkVacuity(ctx)
	if err != nil {
		j.report.Assumption, j.report.Assertions, j.report.Property = nil, nil, ""
		j.outputs, j.graphs, j.proof = nil, nil, nil
	} else if j.judges() {
		err = j.checkRest(ctx)
	}
	switch {
	case j.report.Compatibility == "":
	case err != nil:
		j.report.Compatibility = report.Incomplete
	default:
		j.report.Compatibility = j.report.Verdict
	}
	return err
}

// checkRest makes the checks that are due and that the verb has not made. For the declared
// formulas it can only return a [vm.Limit].
func (j *job) checkRest(ctx context.Context) error {
	for _, check := range []func(context.Context) error{j.checkAskedDeadlock, j.checkDeclaredProgress} {
		if err := check(ctx); err != nil {
			return err
		}
		if j.report.Verdict != report.Holds {
			j.report.Reason, j.proof = "", nil
			return nil
		}
	}
	if j.formulas == nil || !j.cfg.Bool("search.formulas") {
		return nil
	}
	return vm.Limit(fmt.Sprintf("no violation was found, but Proviso cannot check the temporal %s; to do without, set search.formulas=false", wordFormulas(j.formulas)))
}

func wordFormulas(formulas []fsp.Formula) string {
	if len(formulas) == 1 {
		return fmt.Sprintf("formula %s (%s)", formulas[0].Name, formulas[0].Place)
	}
	var names []string
	for _, f := range formulas {
		names = append(names, f.Name)
	}
	return "formulas " + report.Abridge(names, mostNamed)
}

// selectFormulas tells the model's formulas from those that a file holds for its other targets.
// It is called before target.hide takes effect.
func (j *job) selectFormulas() {
	if j.declaring == nil {
		return
	}
	labels := map[string]bool{}
	for _, label := range j.labels {
		labels[fsp.Dotted(label)] = true
	}
	// A script may compose the processes of a file in any way.
	has := func(label string) bool { return j.is("svl") || labels[fsp.Dotted(label)] }
	seen := map[string]bool{} // several parts may come from one file
	add := func(list, formulas []fsp.Formula) []fsp.Formula {
		for _, f := range formulas {
			if key := fmt.Sprint(f); !seen[key] {
				seen[key], list = true, append(list, f)
			}
		}
		return list
	}
	for _, m := range j.declaring {
		due, foreign := m.formulas(has)
		j.formulas, j.foreign = add(j.formulas, due), add(j.foreign, foreign)
	}
}

// qualify adds to the verdict's line the settings that have narrowed the check.
func (j *job) qualify() {
	if j.is("replay", "draw", config.OldSide) {
		return
	}
	named := map[string]bool{}
	narrowBy := func(key, text string) {
		named[key] = true
		if j.cfg.Settings[key].Inherited {
			text += " (" + j.cfg.Origin(key) + ")"
		}
		j.narrow("%s", text)
	}
	ignoresDeadlock := j.is("simulate") || j.is("learn") && !j.timed
	if j.is("check", "upgrade") && !j.cfg.Bool("search.deadlock") || ignoresDeadlock && j.asksForDeadlock() {
		narrowBy("search.deadlock", "deadlock is not checked")
	}
	if j.goals != nil && (j.is("svl") || j.judges() && !j.checksProgress()) {
		narrowBy("search.progress", "progress is not checked")
	}
	switch {
	case j.formulas == nil:
	case j.judges() && !j.cfg.Bool("search.formulas"):
		narrowBy("search.formulas", "without the "+wordFormulas(j.formulas))
	case j.is("learn", "simulate", "svl"):
		j.narrow("without the %s", wordFormulas(j.formulas))
	}
	if j.judges() && j.foreign != nil {
		j.narrow("the model lacks events of the %s", wordFormulas(j.foreign))
	}
	if j.cfg.IsSet("sc.script") && !j.is("simulate") {
		narrowBy("sc.script", "under the script "+j.cfg.Path("sc.script"))
	}
	if j.cfg.IsSet("sc.events") && !j.is("simulate") {
		narrowBy("sc.events", "on the events "+report.Abridge(j.cfg.List("sc.events"), mostNamed))
	}
	if j.cfg.IsSet("sc.constraint") {
		narrowBy("sc.constraint", "under the constraints "+j.cfg.Path("sc.constraint"))
	}
	if j.cfg.IsSet("assertionFilter.include") {
		narrowBy("assertionFilter.include", "assertions count only during "+report.Abridge(j.cfg.List("assertionFilter.include"), mostNamed))
	}
	var assumed, inherited, replaced []string
	for _, prefix := range j.cfg.Indexed("safetyListener") {
		if key := prefix + ".assumption"; j.cfg.IsSet(key) && !j.cfg.Settings[key].Inherited {
			assumed = append(assumed, j.cfg.Path(key))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(j.cfg.Settings)) {
		s := j.cfg.Settings[key]
		if s.Inherited && config.IsScope(key) && !named[key] {
			inherited = append(inherited, fmt.Sprintf("%s = %s (%s)", key, s.Value, s.Origin))
		}
		if s.Replaced != "" {
			replaced = append(replaced, fmt.Sprintf("%s (%s)", key, s.Replaced))
		}
	}
	j.narrowByList("no Param offers", j.unoffered)
	j.narrowByList("assuming", assumed)
	j.narrowByList("inheriting", inherited)
	j.narrowByList("overriding", replaced)
}

func (j *job) narrowByList(verb string, items []string) {
	if items != nil {
		j.narrow("%s %s", verb, report.Abridge(items, mostNamed))
	}
}
