package vm_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/vm"
)

var scale = flag.Uint64("scale", 1, "try so many times more random networks")

// A global is a state of the reference explorer.
type global struct {
	charts   [6]local
	monitors [2]int
}

// A defect is what the reference knows of a violation: its kind, and whose it is.
type defect struct{ kind, owner string }

func defectOf(v *vm.Violation) defect {
	switch words := strings.Fields(v.Message); {
	case v.Kind == vm.Deadlock:
		return defect{v.Kind, ""}
	case words[0] == "property":
		return defect{v.Kind, words[1]}
	default:
		return defect{v.Kind, words[0]}
	}
}

func (d design) initial() []global {
	states := []global{{}}
	for i, c := range d.charts {
		for _, g := range slices.Clone(states) {
			for g.charts[i].count = 1; g.charts[i].count < c.starts; g.charts[i].count++ {
				states = append(states, g)
			}
		}
	}
	return states
}

func (d design) events() []string {
	var events []string
	for _, c := range d.charts {
		events = append(events, c.events...)
	}
	for _, w := range d.monitors {
		events = append(events, w.events...)
	}
	slices.Sort(events)
	return slices.Compact(events)
}

func (d design) move(g global, chart int, event string) (moveDesign, bool) {
	m, ok := d.charts[chart].moves[g.charts[chart].state][event]
	return m, ok && m.unless != g.charts[chart].count
}

// possible reports whether no component holds an event back, and whether any has it.
func (d design) possible(g global, event string) (possible, shared bool) {
	for i, c := range d.charts[:d.components] {
		if slices.Contains(c.events, event) {
			if _, ok := d.move(g, i, event); !ok {
				return false, true
			}
			shared = true
		}
	}
	return true, shared
}

// inState returns the defect of a state, and whether steps may still follow it.
func (d design) inState(g global) (found []defect, goesOn bool) {
	for i, c := range d.charts {
		if c.broken == g.charts[i] {
			return []defect{{vm.Invariant, fmt.Sprint("c", i)}}, false
		}
	}
	if d.apart != nil && !slices.ContainsFunc(d.apart, func(at [2]int) bool { return g.charts[at[0]].state != at[1] }) {
		return []defect{{vm.Invariant, "apart"}}, false
	}
	for _, event := range d.events() {
		if possible, shared := d.possible(g, event); possible && shared {
			return nil, true
		}
	}
	for i, c := range d.charts[:d.components] {
		if !c.rests[g.charts[i].state] {
			return []defect{{vm.Deadlock, ""}}, true
		}
	}
	return nil, true
}

func (d design) step(g global, event string) (next []global, found []defect) {
	if possible, _ := d.possible(g, event); !possible {
		return nil, nil
	}
	after, objected := g, false
	for i, w := range d.monitors {
		switch to, hears := w.table[g.monitors[i]][event]; {
		case !hears:
		case to == prune:
			return nil, nil
		case to == object:
			found, objected = append(found, defect{vm.Property, w.name}), true
		default:
			after.monitors[i] = to
		}
	}
	states := map[global]bool{after: true}
	for i, c := range d.charts {
		if !slices.Contains(c.events, event) {
			continue
		}
		m, ok := d.move(g, i, event)
		if !ok {
			m.outcomes, found = nil, append(found, defect{vm.Property, fmt.Sprint("c", i)})
		}
		longer := map[global]bool{}
		for _, o := range m.outcomes {
			if o.fails {
				found = append(found, defect{vm.Assertion, fmt.Sprint("c", i)})
				continue
			}
			for h := range states {
				h.charts[i].state = o.to
				if c.storage != noData {
					h.charts[i].count = (h.charts[i].count + o.add) % modulus
				}
				longer[h] = true
			}
		}
		states = longer
	}
	if objected {
		return nil, found
	}
	return slices.Collect(maps.Keys(states)), found
}

// A truth is what the reference explorer finds.
type truth struct {
	states, transitions int
	shortest            map[defect]int
}

// mostStates keeps the tests quick.
const mostStates = 1000

// explore stops once it has seen more than mostStates.
func (d design) explore() truth {
	t := truth{shortest: map[defect]int{}}
	note := func(found []defect, length int) {
		for _, f := range found {
			if old, ok := t.shortest[f]; !ok || length < old {
				t.shortest[f] = length
			}
		}
	}
	queue, depth := d.initial(), map[global]int{}
	for _, g := range queue {
		depth[g] = 0
	}
	for ; len(queue) > 0 && len(depth) <= mostStates; queue = queue[1:] {
		g := queue[0]
		found, goesOn := d.inState(g)
		note(found, depth[g])
		if !goesOn {
			continue
		}
		for _, event := range d.events() {
			next, found := d.step(g, event)
			note(found, depth[g]+1)
			t.transitions += len(next) + min(1, len(found))
			for _, h := range next {
				if _, seen := depth[h]; !seen {
					depth[h], queue = depth[g]+1, append(queue, h)
				}
			}
		}
	}
	t.states = len(depth)
	return t
}

// leadsTo reports whether some run with a violation's labels ends in its defect.
func (d design) leadsTo(v *vm.Violation) bool {
	states := d.initial()
	var found []defect
	for _, event := range v.Labels() {
		reached := map[global]bool{}
		found = nil
		for _, g := range states {
			if _, goesOn := d.inState(g); goesOn {
				next, defects := d.step(g, event)
				found = append(found, defects...)
				for _, h := range next {
					reached[h] = true
				}
			}
		}
		states = slices.Collect(maps.Keys(reached))
	}
	for _, g := range states {
		defects, _ := d.inState(g)
		found = append(found, defects...)
	}
	return slices.Contains(found, defectOf(v))
}

func search(t *testing.T, model vm.Model, opts vm.Options) *vm.Result {
	t.Helper()
	result, err := vm.Search(context.Background(), model, opts)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// eachDesign runs a test on seeded random networks.
func eachDesign(t *testing.T, count uint64, test func(t *testing.T, d design, model vm.Model, want truth)) {
	count *= *scale
	if testing.Short() {
		count /= 12
	}
	holding := uint64(0)
	for seed := range count {
		d := newDesign(seed)
		want, model := d.explore(), trusted(d.model)
		if want.states > mostStates {
			continue
		}
		if seed%32 < 2 {
			model = d.model
		}
		if len(want.shortest) == 0 {
			holding++
		}
		test(t, d, model, want)
		if t.Failed() {
			t.Fatalf("seed %d", seed)
		}
	}
	if holding < count/5 || holding > count*4/5 {
		t.Errorf("%d of %d networks hold, so one verdict is hardly tested", holding, count)
	}
}

func checkTraces(t *testing.T, d design, result *vm.Result) {
	t.Helper()
	for _, v := range result.Violations {
		if !d.leadsTo(v) {
			t.Errorf("%q does not lead to %v", v.Labels(), v)
		}
	}
}

func TestWholeSearchAgreesWithReference(t *testing.T) {
	eachDesign(t, 400, func(t *testing.T, d design, model vm.Model, want truth) {
		for _, depthFirst := range []bool{false, true} {
			opts := d.options()
			opts.AllErrors, opts.DepthFirst = true, depthFirst
			result := search(t, model, opts)
			got := truth{result.States, result.Transitions, map[defect]int{}}
			for _, v := range slices.Backward(result.Violations) {
				got.shortest[defectOf(v)] = len(v.Labels())
				if depthFirst {
					got.shortest[defectOf(v)] = want.shortest[defectOf(v)]
				}
			}
			if !reflect.DeepEqual(got, want) || result.Incomplete != "" {
				t.Errorf("depth-first %v: got %v %s, want %v", depthFirst, got, result.Incomplete, want)
			}
			checkTraces(t, d, result)
		}
	})
}

func TestFirstViolationIsShortest(t *testing.T) {
	eachDesign(t, 400, func(t *testing.T, d design, model vm.Model, want truth) {
		result := search(t, model, d.options())
		if len(result.Violations) != min(1, len(want.shortest)) {
			t.Fatalf("got %v, want one of %v", result.Violations, want.shortest)
		}
		for _, v := range result.Violations {
			if shortest := slices.Min(slices.Collect(maps.Values(want.shortest))); len(v.Labels()) != shortest {
				t.Errorf("trace %q, want %d steps", v.Labels(), shortest)
			}
		}
		checkTraces(t, d, result)
	})
}

func TestLimitsNeverHideAViolation(t *testing.T) {
	eachDesign(t, 200, func(t *testing.T, d design, model vm.Model, want truth) {
		for _, limit := range []vm.Options{{MaxStates: 5}, {MaxStates: want.states}, {MaxDepth: 2}, {MaxDepth: 3, DepthFirst: true}} {
			opts := d.options()
			opts.MaxStates, opts.MaxDepth, opts.DepthFirst = limit.MaxStates, limit.MaxDepth, limit.DepthFirst
			result := search(t, model, opts)
			holds := result.Incomplete == "" && len(result.Violations) == 0
			if holds && (len(want.shortest) > 0 || result.States != want.states || result.Transitions != want.transitions) {
				t.Errorf("%+v: holds with %d states, but the truth is %v", limit, result.States, want)
			}
			if limit.MaxStates == want.states && result.Incomplete != "" || limit.MaxStates > 0 && result.States > limit.MaxStates {
				t.Errorf("%+v: %d of %d states, %q", limit, result.States, want.states, result.Incomplete)
			}
			for _, length := range want.shortest {
				if !limit.DepthFirst && limit.MaxDepth > 0 && length <= limit.MaxDepth && len(result.Violations) == 0 {
					t.Errorf("%+v: missed a violation of %d steps", limit, length)
				}
			}
			checkTraces(t, d, result)
		}
	})
}

// A transcript records all that observers hear of a search.
type transcript struct{ lines []string }

func (d *transcript) note(what ...any)                 { d.lines = append(d.lines, fmt.Sprintln(what...)) }
func (d *transcript) SearchStarted(labels []string)    { d.note("started", labels) }
func (d *transcript) ChoiceAdvanced(c vm.Choice)       { d.note("choice", c.State, c.Options[c.Taken]) }
func (d *transcript) StateBacktracked(state int)       { d.note("back", state) }
func (d *transcript) ViolationFound(v *vm.Violation)   { d.note("found", v.Kind, v.Labels()) }
func (d *transcript) SearchFinished(result *vm.Result) { d.note("finished", result.States) }
func (d *transcript) StateAdvanced(t vm.Transition) {
	d.note("advanced", t.From, t.Label, t.To, t.New, t.Violation != nil)
}

func TestResultDoesNotDependOnWorkers(t *testing.T) {
	eachDesign(t, 80, func(t *testing.T, d design, model vm.Model, want truth) {
		for _, variant := range []vm.Options{{}, {AllErrors: true}, {Reduce: true}, {MaxStates: 20}, {AllErrors: true, Listeners: []vm.Listener{nil}}} {
			var first *vm.Result
			var firstHeard transcript
			for workers := 1; workers <= 3; workers++ {
				stress(t, []int{4, 4, 1, 2}[workers])
				opts, heard := d.options(), transcript{}
				opts.Workers, opts.AllErrors, opts.Reduce, opts.MaxStates = workers, variant.AllErrors, variant.Reduce, variant.MaxStates
				if variant.Listeners != nil {
					opts.Listeners = append(opts.Listeners, &heard)
				}
				result := search(t, model, opts)
				if variant.AllErrors && (result.States != want.states || result.Transitions != want.transitions) {
					t.Errorf("%d workers: %d states and %d transitions, want %v", workers, result.States, result.Transitions, want)
				}
				result.Profile = nil
				if workers == 1 {
					first, firstHeard = result, heard
				}
				if !reflect.DeepEqual(result, first) || !reflect.DeepEqual(heard, firstHeard) {
					t.Errorf("%+v: %d workers give %+v, and one gives %+v", variant, workers, result, first)
				}
			}
		}
	})
}

func TestReductionKeepsTheVerdict(t *testing.T) {
	full, reduced := 0, 0
	eachDesign(t, 600, func(t *testing.T, d design, model vm.Model, want truth) {
		opts := d.options()
		opts.Reduce = true
		plain := search(t, model, d.options())
		for _, opts.DepthFirst = range []bool{false, true} {
			result := search(t, model, opts)
			if len(result.Violations) != min(1, len(want.shortest)) || result.Incomplete != "" {
				t.Errorf("depth-first %v: got %v, want one of %v", opts.DepthFirst, result.Violations, want.shortest)
			}
			checkTraces(t, d, result)
			if len(want.shortest) == 0 {
				if !slices.Equal(result.Coverage, plain.Coverage) {
					t.Errorf("depth-first %v: coverage %v, want %v", opts.DepthFirst, result.Coverage, plain.Coverage)
				}
				full, reduced = full+want.transitions, reduced+result.Transitions
			}
		}
	})
	if reduced > full*3/4 {
		t.Errorf("reduction leaves %d of %d transitions", reduced, full)
	}
}
