package statechart_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
)

var seeds = flag.Uint64("seeds", 160, "how many random charts each property test draws")

// rounds returns n, or fewer under -short.
func rounds(n uint64) uint64 {
	if testing.Short() {
		return n / 5
	}
	return n
}

func TestRandomCharts(t *testing.T) {
	compareRandom(t, false, false, "two enabled", "two targets", "conflict", "Step.Goto")
}

func TestRandomChartsWithAmbiguitiesFiltered(t *testing.T) {
	compareRandom(t, false, true, "two enabled", "two targets", "conflict", "Step.Goto", "legality alone")
}

func TestRandomDocuments(t *testing.T) {
	compareRandom(t, true, false, "conflict", "internal", "raised done", "parallel done")
}

func compareRandom(t *testing.T, scxml, lenient bool, features ...string) {
	seen := map[string]int{}
	for seed := range rounds(*seeds) {
		d := newDesign(seed, scxml)
		r := reference{design: d, lenient: lenient, active: set{}, history: map[*node][]*node{}, seen: seen}
		if err := compare(t, r); err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, d.text(false))
		}
	}
	t.Log(seen)
	for _, feature := range append(features, "compared", "regions together", "raised hidden", "shallow history", "deep history", "empty history") {
		if seen[feature] < 10 && !testing.Short() {
			t.Errorf("the random charts have too little of %q: %d", feature, seen[feature])
		}
	}
}

// alphabet returns the events of a design that come from outside.
func (d *design) alphabet() []string {
	events := map[string]bool{}
	for _, n := range d.nodes {
		for _, e := range n.edges {
			for _, event := range e.events {
				if event != "hidden" && event != "error.a" && !strings.HasPrefix(event, "done.") {
					events[strings.TrimSuffix(strings.TrimSuffix(event, ".*"), ".")] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(events))
}

func (r *reference) offered() []string {
	return slices.DeleteFunc(r.alphabet(), func(event string) bool { return r.enabled(event) == nil })
}

// A census counts states, and edges by label.
type census map[string]int

func (c census) StateAdvanced(t vm.Transition) {
	switch {
	case t.Violation != nil:
		c[t.Label+" "+t.Violation.Kind]++
	case t.New:
		c["states"]++
		fallthrough
	default:
		c[t.Label]++
	}
}

// search returns the census of the whole state space, or the ending that prevents one.
func (r *reference) search() (census, ending) {
	c, known := census{}, map[string]bool{}
	queue := []*reference{r}
	for events := []string{""}; len(queue) > 0; {
		for _, event := range events {
			reached := map[string]bool{}
			for _, next := range queue[0].successors(event) {
				switch key := next.key(); {
				case next.end == ambiguous:
					c[event+" "+vm.Ambiguity]++
				case next.end != "":
					return nil, next.end
				case !known[key]:
					known[key] = true
					queue = append(queue, next)
					c["states"]++
					fallthrough
				case !reached[key]:
					reached[key] = true
					c[event]++
				}
			}
		}
		if queue = queue[1:]; len(queue) > 0 {
			events = queue[0].offered()
		}
	}
	return c, ""
}

func compare(t *testing.T, r reference) error {
	want, end := r.search()
	var filter []vm.Listener
	if r.lenient {
		filter = append(filter, keepOn{"nothing"})
	}
	model := compiled(func() Model { return r.build(false) }, statechart.Options{})
	switch end {
	case endless:
		return nil
	case unspecified:
		r.seen["legality alone"]++
		return wander(t, r.design, model, filter)
	}
	got := census{}
	result, err := vm.Search(t.Context(), model, vm.Options{Workers: 1, AllErrors: true, DepthFirst: r.oneIn(2), Listeners: append(filter, got)})
	if err != nil {
		return err
	}
	if result.Incomplete != "" || !maps.Equal(got, want) {
		return fmt.Errorf("the search counts %v, want %v %s", got, want, result.Incomplete)
	}
	r.seen["compared"]++
	r.logging = true
	return compareWalk(t, &r, filter)
}

// wander follows one random path, on which the invariant of legality must hold.
func wander(t *testing.T, d *design, model vm.Model, listeners []vm.Listener) error {
	run, err := vm.NewRun(t.Context(), model, vm.Options{Listeners: listeners})
	if err != nil {
		return err
	}
	d.fuel = 3000
	choose := func(c vm.Choice) int { return d.IntN(c.Count) }
	found, err := run.Start(t.Context(), choose)
	for err == nil && found == nil && len(run.Labels()) > 0 {
		found, err = run.Take(t.Context(), d.IntN(len(run.Labels())), choose)
	}
	if found != nil && found[0].Kind != vm.Livelock {
		return fmt.Errorf("after %v: %w", found[0].Labels(), found[0])
	}
	if errors.As(err, new(vm.Limit)) {
		return nil
	}
	return err
}

// compareWalk follows one random path, and compares all that each step does.
func compareWalk(t *testing.T, r *reference, listeners []vm.Listener) error {
	run, err := vm.NewRun(t.Context(), compiled(func() Model { return r.build(true) }, statechart.Options{}), vm.Options{Listeners: listeners})
	if err != nil {
		return err
	}
	choose := func(c vm.Choice) int { return r.IntN(c.Count) }
	found, err := run.Start(t.Context(), choose)
	for path := []string{""}; err == nil && len(path) < 20; {
		got, wants := story(run), []string{}
		if found != nil {
			got = found[0].Kind
		}
		successors := r.successors(path[len(path)-1])
		for _, next := range successors {
			wants = append(wants, next.story(r))
		}
		i := slices.Index(wants, got)
		if i < 0 {
			return fmt.Errorf("after %v:\ngot  %s\nwant %s", path, got, strings.Join(wants, "\nor   "))
		}
		r = successors[i]
		if found != nil {
			break
		}
		labels := run.Labels()
		if got := slices.Sorted(slices.Values(labels)); !slices.Equal(got, r.offered()) {
			return fmt.Errorf("after %v: %v are enabled, want %v", path, got, r.offered())
		}
		if len(labels) == 0 {
			break
		}
		i = r.IntN(len(labels))
		path = append(path, labels[i])
		found, err = run.Take(t.Context(), i, choose)
	}
	return err
}

const storyFormat = "left %s, entered %s, now in %s with %v"

func story(run *vm.Run) string {
	names := func(paths []string) string {
		var list []string
		for _, path := range paths {
			list = append(list, lastName(path))
		}
		return strings.Join(list, " ")
	}
	effect := run.Trace()[len(run.Trace())-1].Effects[0]
	return fmt.Sprintf(storyFormat, names(effect.Left), names(effect.Entered), names(run.Active()), changes(run))
}

func (r *reference) story(before *reference) string {
	if r.end == ambiguous {
		return vm.Ambiguity
	}
	var changed []string
	if r.n != before.n {
		changed = append(changed, fmt.Sprint("n=", r.n))
	}
	if r.log != before.log {
		changed = append(changed, fmt.Sprint("log=", r.log))
	}
	return fmt.Sprintf(storyFormat, ids(r.left), ids(r.entered), ids(r.leaves()), changed)
}
