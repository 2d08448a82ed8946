package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/proviso-go/proviso/assumptions"
	"github.com/proviso-go/proviso/runner/internal/engine/audit"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
	"github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/object"
)

// isConstructor reports whether a function may return a real object.
func isConstructor(t reflect.Type) bool {
	if !hasOneResult(t) || isModel(t) {
		return false
	}
	result := t.Out(0)
	return result.Kind() == reflect.Interface || result.NumMethod() > 0 || reflect.PointerTo(result).NumMethod() > 0
}

// objectSource returns the source of a constructor's objects, which have the events of the alphabet.
func objectSource(name string, construct func() (any, error), alphabet []string) Source {
	fresh := func() (*object.Object, error) {
		value, err := construct()
		if err != nil {
			return nil, err
		}
		if _, ok := value.(statechart.Model); ok {
			return nil, fmt.Errorf("%s returns a %T, and must declare its result as that or as a statechart.Model", name, value)
		}
		o, err := object.Of(value, alphabet...)
		if err == nil {
			return o, nil
		}
		all, unfit := object.Of(value)
		if unfit != nil {
			return nil, fmt.Errorf("%s: %w", name, unfit)
		}
		known, hint := slices.Concat(all.Events(), uncallable(all)), ""
		if i := slices.IndexFunc(alphabet, func(event string) bool { return !slices.Contains(known, event) }); i >= 0 {
			hint = suggest.Hint(alphabet[i], known)
		}
		return nil, fmt.Errorf("assumption.alphabet: %w%s", err, hint)
	}
	return Source{object: fresh, Build: func() (statechart.Model, error) {
		o, err := fresh()
		if err != nil {
			return nil, err
		}
		return statechart.Object(o.Pointer(), alphabet...), nil
	}}
}

// uncallable returns the names that an object's methods with parameters would have as events.
func uncallable(o *object.Object) (names []string) {
	t := reflect.TypeOf(o.Pointer())
	for i := range t.NumMethod() {
		if m := t.Method(i); m.Type.NumIn() > 1 {
			names = append(names, eventOf(m.Name))
		}
	}
	return names
}

func eventOf(method string) string {
	first, size := utf8.DecodeRuneInString(method)
	return string(unicode.ToLower(first)) + method[size:]
}

// learnObject is the verb learn for a real object, which may have no model to prepare.
func (j *job) learnObject(ctx context.Context) error {
	keys := []string{
		"assumption.perAssertion", "assertionFilter.include", "target.hide", "listener", "search.progress", "search.livelock", "progress.events",
		"sc.script", "sc.constraint", "sc.events", "sc.never", "sc.always", "sc.required", "sc.forbidden", "sc.no_active",
	}
	for _, prefix := range j.cfg.Indexed("safetyListener") {
		keys = append(keys, prefix+".assumption", prefix+".property")
	}
	for _, prefix := range j.cfg.Indexed("part") {
		keys = append(keys, prefix+".target")
	}
	if key := j.asked(keys); key != "" {
		return j.keyError(key, errors.New("learn cannot heed this key for a real object; unset it, or make the object a chart with statechart.Object"))
	}
	p := assumptions.ObjectProblem{
		New: j.source.object, Capture: j.capture, Calling: j.host.Calling,
		Search: vm.Options{
			MaxStates: min(j.cfg.Int("object.max_states"), cmp.Or(j.cfg.Int("search.max_states"), j.cfg.Int("object.max_states"))),
			MaxDepth:  j.cfg.Int("search.depth_limit"), MaxMemory: j.cfg.Bytes("search.max_memory"),
			StepTimeout: j.cfg.Duration("vm.step_timeout"), Progress: j.searchProgress,
		},
		Direct: j.cfg.Get("assumption.method") == "direct",
		Round:  j.conjectured,
		Bound: assumptions.Bound{
			ExtraStates: j.cfg.Int("object.extra_states"), Walks: j.cfg.Int("object.walks"),
			WalkLength: j.cfg.Int("object.walk_length"), Seed: uint64(j.cfg.Int("object.seed")),
		},
		MaxInterface: j.cfg.Int("object.max_interface"),
	}
	// Whoever names a bound wants it reached.
	if j.cfg.IsSet("object.test_time") || !slices.ContainsFunc([]string{"object.extra_states", "object.walks", "object.walk_length", "object.max_interface"}, j.cfg.IsSet) {
		p.TestTime = j.cfg.Duration("object.test_time")
	}
	found, err := assumptions.LearnObject(ctx, p)
	if cut := (*assumptions.IncompleteError)(nil); errors.As(err, &cut) {
		return vm.Limit(cut.Reason)
	} else if err != nil {
		return err
	}
	j.report.Verdict, j.report.Assumption = report.Holds, wordInterface(&found.Interface)
	j.write("assumption.outputFile", j.report.Assumption.FSP)
	if found.Unproved == nil {
		j.count(found.States, found.Transitions, found.Queries)
		j.narrowToTrusted()
		j.report.Reason = "exact: every state of the object was explored"
		return nil
	}
	b := found.Tested
	j.report.Queries = &found.Queries
	j.report.Assumption.Tested = &report.Tested{
		Because: uncaptured(found.Unproved), ExtraStates: b.ExtraStates, Walks: b.Walks, WalkLength: b.WalkLength, Seed: b.Seed,
	}
	j.report.Reason = fmt.Sprintf("tested, not proved: by the Wp-method for up to %s, and by %s of up to %s from seed %d",
		report.Count(b.ExtraStates, "extra state"), report.Count(b.Walks, "random walk"), report.Count(b.WalkLength, "call"), b.Seed)
	if b.ExtraStates < p.Bound.ExtraStates || b.Walks < p.Bound.Walks && p.Bound.WalkLength > 0 {
		j.report.Reason += ", which is as far as object.test_time allowed"
	}
	return nil
}

// capture returns the model of an object, unless its code may keep state where no model has it.
func (j *job) capture(o *object.Object) (vm.Model, error) {
	if left := uncallable(o); left != nil && !j.cfg.IsSet("assumption.alphabet") {
		j.narrowToEvents(o)
		j.warn("methods with parameters are no events, so the interface says nothing of %s; \"proviso adapter\" writes a type that supplies arguments", report.Abridge(left, 8))
	}
	if j.cfg.Int("object.max_states") == 0 {
		return nil, errors.New("object.max_states is 0")
	}
	if !j.cfg.Bool("object.trusted") {
		if _, constructor := j.cfg.Target(); !audit.Examined(constructor) {
			return nil, errors.New("only the command examines a constructor's source")
		}
		audit.Strict()
	}
	return audit.Model(j.source.Build, statechart.Options{}), nil
}

// narrowToEvents names on the verdict's line the methods of an object that are never called.
func (j *job) narrowToEvents(o *object.Object) {
	var left []string
	t := reflect.TypeOf(o.Pointer())
	for i := range t.NumMethod() {
		if name := t.Method(i).Name; !slices.Contains(o.Events(), eventOf(name)) {
			left = append(left, name)
		}
	}
	j.narrowWithout(left)
}

func (j *job) narrowWithout(methods []string) {
	if len(methods) > 0 {
		j.narrow("without calls of %s", report.Abridge(methods, 8))
	}
}

// uncaptured shortens a message that was meant for the author of a chart.
func uncaptured(err error) string {
	reason, _, _ := strings.Cut(err.Error(), "\n")
	if before, rest, ok := strings.Cut(reason, ": chart "); ok && !strings.Contains(before, " ") {
		_, reason, _ = strings.Cut(rest, ": ")
	}
	return reason
}
