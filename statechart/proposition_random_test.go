package statechart_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/assumptions/compositional"
	sc "github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/compose"
)

// A kripke is a random system with propositions, as tables. Its first machines are charts,
// and the others properties.
type kripke struct {
	machines []table
	charts   int
	facts    []fact
	hidden   string // an event, or empty
	prefixed bool
}

const tableStates = 3

var tableEvents = []string{"a", "b", "c", "d"}

type table struct {
	alphabet []string
	rows     []tableRow
}

type tableRow struct {
	from  int
	event string
	wants map[int]bool // by fact
	to    []int
}

// A fact holds in the states of a chart whose bits are set.
type fact struct{ chart, states int }

func randomKripke(r *rand.Rand) *kripke {
	k := &kripke{charts: 1 + r.IntN(3), prefixed: r.IntN(3) == 0}
	for range 1 + r.IntN(3) {
		k.facts = append(k.facts, fact{r.IntN(k.charts), r.IntN(1 << tableStates)})
	}
	var events []string
	for range k.charts {
		t := table{alphabet: someOf(r, tableEvents)}
		for from := range tableStates {
			for _, event := range t.alphabet {
				if r.IntN(4) > 0 {
					t.rows = append(t.rows, tableRow{from, event, nil, r.Perm(tableStates)[:1+r.IntN(2)]})
				}
			}
		}
		k.machines = append(k.machines, t)
		events = append(events, t.alphabet...)
	}
	events = slices.Compact(slices.Sorted(slices.Values(events)))
	for range 1 + r.IntN(2) {
		t := table{alphabet: someOf(r, events)}
		for from := range tableStates {
			for _, event := range t.alphabet {
				t.decide(r, tableRow{from, event, map[int]bool{}, nil}, r.Perm(len(k.facts)))
			}
		}
		k.machines = append(k.machines, t)
	}
	if r.IntN(3) == 0 {
		k.hidden = events[r.IntN(len(events))]
	}
	return k
}

func someOf(r *rand.Rand, events []string) (some []string) {
	for _, i := range r.Perm(len(events))[:1+r.IntN(min(3, len(events)))] {
		some = append(some, events[i])
	}
	return some
}

// decide adds the leaves of a decision tree over some facts, but leaves a few out.
func (t *table) decide(r *rand.Rand, row tableRow, facts []int) {
	if len(facts) > 0 && r.IntN(2) == 0 {
		for _, value := range []bool{false, true} {
			row.wants = maps.Clone(row.wants)
			row.wants[facts[0]] = value
			t.decide(r, row, facts[1:])
		}
		return
	}
	row.to = []int{r.IntN(tableStates)}
	if len(row.wants) == 0 || r.IntN(7) > 0 {
		t.rows = append(t.rows, row)
	}
}

func (k *kripke) build() Model {
	var charts []Model
	var properties []*Chart
	for i, t := range k.machines {
		c := sc.New(fmt.Sprint("m", i)).Alphabet(t.alphabet...)
		var states []*State
		for s := range tableStates {
			states = append(states, c.State(fmt.Sprint("s", s)))
		}
		for _, row := range t.rows {
			on := states[row.from].On(row.event).Do(func(s *Step) { s.Goto(states[row.to[s.Choose(len(row.to))]]) })
			for f := range k.facts {
				if value, ok := row.wants[f]; ok && value {
					on.When(fmt.Sprint("f", f))
				} else if ok {
					on.Unless(fmt.Sprint("f", f))
				}
			}
		}
		for n, f := range slices.Backward(k.facts) {
			if f.chart == i {
				c.Proposition(fmt.Sprint("f", n), func() bool { return f.states>>slices.IndexFunc(states, (*State).Active)&1 == 1 })
			}
		}
		if i < k.charts {
			charts = append(charts, c)
		} else {
			properties = append(properties, c)
		}
	}
	system := sc.Compose(charts...)
	for _, p := range properties {
		system.Require(p)
	}
	if k.hidden != "" {
		system = sc.Hide(system, k.hidden)
	}
	if k.prefixed {
		system = sc.Prefix("x", system)
	}
	return system
}

// A tuple has the state of each machine.
type tuple [5]int

// step lets the properties simply read the facts. It returns where an event leads, the rows
// that it takes, and whether a property refuses it.
func (k *kripke) step(from tuple, event string) (next []tuple, taken [][2]int, refused bool) {
	if !slices.ContainsFunc(k.machines, func(t table) bool { return slices.Contains(t.alphabet, event) }) {
		return nil, nil, false
	}
	next = []tuple{from}
	for i, t := range k.machines {
		if !slices.Contains(t.alphabet, event) {
			continue
		}
		n := slices.IndexFunc(t.rows, func(row tableRow) bool {
			for f, value := range row.wants {
				if k.facts[f].states>>from[k.facts[f].chart]&1 == 1 != value {
					return false
				}
			}
			return row.from == from[i] && row.event == event
		})
		if n < 0 && i < k.charts {
			return nil, nil, false
		} else if n < 0 {
			refused = true
			continue
		}
		var longer []tuple
		for _, to := range next {
			for _, to[i] = range t.rows[n].to {
				longer = append(longer, to)
			}
		}
		next = longer
		taken = append(taken, [2]int{i, n})
	}
	return next, taken, refused
}

// findings are what a search that goes past violations sees.
type findings struct {
	states, transitions int
	// The lengths of the shortest traces, or -1.
	refusal, deadlock int
	// covered has a character for each row of each machine.
	covered string
}

func (k *kripke) findings() findings {
	c := findings{refusal: -1, deadlock: -1}
	depth, covered := map[tuple]int{{}: 0}, map[[2]int]bool{}
	for queue := []tuple{{}}; len(queue) > 0; queue = queue[1:] {
		from, before := queue[0], c.transitions
		for _, event := range tableEvents {
			next, taken, refused := k.step(from, event)
			for _, row := range taken {
				covered[row] = true
			}
			if refused {
				c.transitions++
				if c.refusal < 0 {
					c.refusal = depth[from] + 1
				}
				continue
			}
			c.transitions += len(next)
			for _, to := range next {
				if _, seen := depth[to]; !seen {
					depth[to] = depth[from] + 1
					queue = append(queue, to)
				}
			}
		}
		if c.transitions == before && c.deadlock < 0 {
			c.deadlock = depth[from]
		}
	}
	for i, t := range k.machines {
		for n := range t.rows {
			c.covered += fmt.Sprint(covered[[2]int{i, n}])[:1]
		}
	}
	c.states = len(depth)
	return c
}

func findingsOf(r *vm.Result) findings {
	c := findings{states: r.States, transitions: r.Transitions, refusal: -1, deadlock: -1}
	for _, v := range slices.Backward(r.Violations) {
		if v.Kind == vm.Deadlock {
			c.deadlock = len(v.Labels())
		} else {
			c.refusal = len(v.Labels())
		}
	}
	for _, item := range r.Coverage {
		if item.Kind == vm.TransitionItem {
			c.covered += fmt.Sprint(item.Covered)[:1]
		}
	}
	return c
}

// checkRefusal follows a trace through the tables. Only the machines that have a step's event
// may show in it.
func (k *kripke) checkRefusal(t *testing.T, v *vm.Violation) {
	var at tuple
	for n, record := range v.Trace[1:] {
		event := strings.TrimPrefix(record.Label+record.Hidden, "x.")
		next, taken, refused := k.step(at, event)
		if last := n == len(v.Trace)-2; refused != last || len(record.Effects) != len(taken) {
			t.Fatalf("step %d of %v: refused: %v; rows %v; effects %v", n+1, v.Labels(), refused, taken, record.Effects)
		}
		for i, e := range record.Effects {
			at[taken[i][0]] = int(e.Entered[0][1] - '0')
		}
		if !slices.Contains(next, at) {
			t.Fatalf("step %d of %v leads to %v, which is not among %v", n+1, v.Labels(), at, next)
		}
	}
}

func TestPropositionsAgainstTables(t *testing.T) {
	seeds := int(rounds(150))
	violated := 0
	for seed := range uint64(seeds) {
		k := randomKripke(rand.New(rand.NewPCG(seed, 7)))
		want := k.findings()
		if want.refusal >= 0 {
			violated++
		}
		model := func() (*vm.Network, error) {
			net, err := sc.Compile(k.build(), sc.Options{})
			if err != nil {
				return nil, err
			}
			net.Trusted = seed%25 > 0 // saves the time of repeating steps
			return compose.Parallel(net)
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r, err := explore(t, model)
			if err != nil || findingsOf(r) != want {
				t.Fatalf("error %v\ngot  %+v\nwant %+v", err, findingsOf(r), want)
			}
			bad := want.refusal >= 0 || want.deadlock >= 0
			if r, err = vm.Search(t.Context(), model, vm.Options{Workers: 1, Reduce: true, Deadlock: true}); err != nil || len(r.Violations) > 0 != bad {
				t.Fatalf("a reduced search gives %+v, %v; want %+v", r, err, want)
			}
			f, err := compositional.Safety(t.Context(), compositional.Problem{Model: model, Strategy: compositional.Smart, Search: vm.Options{Deadlock: true}})
			if err != nil || f.Violation != nil != bad {
				t.Fatalf("a check by parts gives %+v, %v; want %+v", f, err, want)
			}
			for _, strategy := range []string{"monolithic", "weakest", "reduce"} {
				v, err := compositional.Verify(t.Context(), compositional.Verification{Model: model, Strategy: strategy, Search: vm.Options{Workers: 1}})
				if err != nil || v.Incomplete != "" || v.Violation != nil != (want.refusal >= 0) {
					t.Fatalf("%s gives %+v, %v; want %+v", strategy, v, err, want)
				}
				if v.Violation != nil {
					k.checkRefusal(t, v.Violation)
				}
			}
		})
	}
	if violated < seeds/5 || violated > seeds*4/5 {
		t.Errorf("%d of %d systems are violated, which says little of one verdict", violated, seeds)
	}
}
