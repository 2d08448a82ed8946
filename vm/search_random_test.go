package vm_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	sc "github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
)

// A design is a random network, as tables. Both the charts and the reference
// explorer are made from it.
type design struct {
	charts     []chartDesign
	components int // the rest are properties
	monitors   []tableMonitor
	// The system's invariant forbids these pairs of chart and state to hold together.
	apart [][2]int
}

type chartDesign struct {
	events  []string
	moves   []map[string]moveDesign // by state
	rests   []bool
	starts  int   // how many values the counter may start with
	broken  local // where its invariant fails
	storage int   // how the counter is kept
}

type moveDesign struct {
	unless   int // the value of the counter that disables it
	outcomes []outcomeDesign
}

type outcomeDesign struct {
	to, add int
	fails   bool
}

// local is the state of one chart.
type local struct{ state, count int }

const modulus = 3

// A tableMonitor is a monitor. Its table has the next state, or one of the below.
type tableMonitor struct {
	name   string
	events []string
	table  []map[string]int
}

const (
	prune = -1 - iota
	object
)

func (w tableMonitor) Alphabet() []string { return w.events }

func (w tableMonitor) Advance(state int, label string) (int, error) {
	switch next := w.table[state][label]; next {
	case prune:
		return 0, vm.ErrPrune
	case object:
		return 0, errors.New(w.name)
	default:
		return next, nil
	}
}

func newDesign(seed uint64) design {
	r := rand.New(rand.NewPCG(seed, 7))
	d := design{components: 1 + r.IntN(5)}
	// In half of the networks little goes wrong, so that searches get far.
	rarely := func() bool { return r.IntN([]int{12, 150}[seed%2]) == 0 }
	pool := 2 + 2*d.components
	someEvents := func() []string {
		var events []string
		for _, i := range r.Perm(pool)[:1+r.IntN(3)] {
			events = append(events, fmt.Sprint("e", i))
		}
		return events
	}
	for i := range d.components + r.IntN(2) {
		states := 1 + r.IntN(4)
		c := chartDesign{events: someEvents(), starts: 1 + r.IntN(6)/5, broken: local{-1, -1}, storage: r.IntN(noData)}
		if rarely() {
			c.broken = local{r.IntN(states), r.IntN(modulus)}
		}
		for range states {
			moves := map[string]moveDesign{}
			for _, event := range c.events {
				m := moveDesign{unless: r.IntN(4 * modulus)}
				if i >= d.components && !rarely() {
					m.unless = modulus
				} else if r.IntN(4) == 0 {
					continue
				}
				for range 1 + r.IntN(5)/3 {
					m.outcomes = append(m.outcomes, outcomeDesign{r.IntN(states), r.IntN(modulus) * r.IntN(2), rarely()})
				}
				moves[event] = m
			}
			c.moves, c.rests = append(c.moves, moves), append(c.rests, r.IntN(3) > 0)
		}
		if r.IntN(2) == 0 { // without data, an invariant is known not to read it
			c.storage, c.starts = noData, 1
		}
		d.charts = append(d.charts, c)
	}
	for i := range r.IntN(5) / 2 {
		w := tableMonitor{name: fmt.Sprint("tableMonitor", i), events: someEvents(), table: make([]map[string]int, 1+r.IntN(3))}
		for state := range w.table {
			w.table[state] = map[string]int{}
			for _, event := range w.events {
				w.table[state][event] = r.IntN(len(w.table))
				switch {
				case rarely():
					w.table[state][event] = object
				case r.IntN(6) == 0:
					w.table[state][event] = prune
				}
			}
		}
		d.monitors = append(d.monitors, w)
	}
	if r.IntN(4) == 0 {
		for _, i := range r.Perm(d.components)[:min(d.components, 2+r.IntN(2))] {
			d.apart = append(d.apart, [2]int{i, len(d.charts[i].moves) - 1})
		}
	}
	return d
}

const noData = 6

// counter gives a chart a counter, kept in one of several kinds of data.
func (c chartDesign) counter(chart *sc.Chart) (get func() int, set func(int)) {
	switch c.storage {
	case 0:
		var n uint8
		chart.Data(&n)
		return func() int { return int(n) }, func(v int) { n = uint8(v) }
	case 1: // many bits vary, and padding lies between them
		var wide [5]struct {
			small uint8
			large uint64
		}
		chart.Data(&wide)
		return func() int { return int(wide[0].small) }, func(v int) {
			for i := range wide {
				wide[i].small, wide[i].large = uint8(v), uint64(v)*0x9e3779b97f4a7c15<<i
			}
		}
	case 2:
		var items []string
		chart.Data(&items)
		return func() int { return len(items) }, func(v int) { items = append([]string(nil), make([]string, v)...) }
	case 3: // long enough to be stored in pieces
		table := map[string]*[4][8]int64{"n": {}}
		chart.Data(&table)
		return func() int { return int(table["n"][3][0]) }, func(v int) { table["n"][3][0] = int64(v) }
	case 4: // pointers and slices that never change
		cells := [][]*int16{{new(int16), new(int16)}, make([]*int16, 0, 2)}
		chart.Data(&cells)
		return func() int { return int(-*cells[0][1]) }, func(v int) { *cells[0][1] = int16(-v) }
	case 5: // a slice that changes only at the highest value
		digits := make([]byte, 1, 3)
		chart.Data(&digits)
		return func() int { return int(digits[0]) }, func(v int) { digits = append(digits[:0], make([]byte, 1+v/2)...); digits[0] = byte(v) }
	}
	return func() int { return 0 }, func(int) {}
}

func (d design) model() (*vm.Network, error) {
	var components []sc.Model
	var properties []*sc.Chart
	var states [][]*sc.State
	for i, c := range d.charts {
		chart := sc.New(fmt.Sprint("c", i)).Alphabet(c.events...)
		get, set := c.counter(chart)
		top := chart.State("top").Entry(func(s *sc.Step) { set(s.Choose(c.starts)) })
		var own []*sc.State
		for j, rests := range c.rests {
			own = append(own, top.State(fmt.Sprint("s", j)))
			if rests {
				own[j].MayRest()
			}
		}
		for j, moves := range c.moves {
			for _, event := range c.events {
				if m, ok := moves[event]; ok {
					own[j].On(event).If(func() bool { return get() != m.unless }).Do(func(s *sc.Step) {
						o := m.outcomes[0]
						if len(m.outcomes) > 1 {
							o = m.outcomes[s.Choose(len(m.outcomes))]
						}
						s.Assert(!o.fails, "c%d", i)
						set((get() + o.add) % modulus)
						s.Goto(own[o.to])
					})
				}
			}
		}
		if c.broken.state >= 0 {
			chart.Invariant(chart.String(), func() bool { return !own[c.broken.state].Active() || get() != c.broken.count })
		}
		states = append(states, own)
		if i < d.components {
			components = append(components, chart)
		} else {
			properties = append(properties, chart)
		}
	}
	system := sc.Compose(components...)
	for _, p := range properties {
		system.Require(p)
	}
	if d.apart != nil {
		system.Invariant("apart", func() bool {
			return slices.ContainsFunc(d.apart, func(at [2]int) bool { return !states[at[0]][at[1]].Active() })
		})
	}
	return sc.Compile(system, sc.Options{})
}

func (d design) options() vm.Options {
	opts := vm.Options{Deadlock: true, Workers: 1}
	for _, w := range d.monitors {
		opts.Listeners = append(opts.Listeners, w)
	}
	return opts
}

// trusted spares a model the repetitions and sample paths, which take most of the
// time of a tiny search.
func trusted(model vm.Model) vm.Model {
	return func() (*vm.Network, error) {
		net, err := model()
		if err == nil {
			net.Trusted = true
		}
		return net, err
	}
}
