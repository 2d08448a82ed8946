package cegar

import (
	"math/bits"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/host/prove/flow"
	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
)

// A table has the values of a location's candidates in its samples.
type table struct {
	*pool
	vars    []*smt.Term
	circuit *smt.Circuit
	slots   []int32
	rows    [][]uint64
	// columns has a bit for each distinct row of values.
	columns  [][]uint64
	count    int
	distinct map[uint64]bool
	banned   map[*smt.Term]bool
	related  int // how often equations have been sought anew
}

func (q *invariantSearch) table(l *flow.Location) *table {
	if q.tables[l] == nil {
		t := &table{pool: q.candidates(l), vars: l.Vars, banned: map[*smt.Term]bool{}}
		for _, v := range q.sites[l].visits {
			t.rows = append(t.rows, v.state)
		}
		t.fill()
		q.tables[l] = t
	}
	return q.tables[l]
}

func (t *table) fill() {
	formulas, rows := t.formulas(), t.rows
	t.circuit = smt.Compile(t.vars, formulas...)
	t.slots = t.circuit.Slots(formulas...)
	t.rows = nil
	t.columns = make([][]uint64, len(formulas))
	t.count = 0
	t.distinct = map[uint64]bool{}
	for _, row := range rows {
		t.add(row)
	}
}

// relate adds the equations that the samples obey now.
func (t *table) relate() {
	t.related++
	if t.related > 20 {
		return
	}
	before := len(t.atoms)
	t.pool.add(derivedCost, relations(t.vars, t.rows, 1000)...)
	if len(t.atoms) > before {
		slices.SortStableFunc(t.atoms, func(a, b candidate) int { return a.cost - b.cost })
		t.fill()
	}
}

func (t *table) values(state []uint64) []uint64 {
	copy(t.circuit.Memory, state)
	t.circuit.Run()
	values := make([]uint64, len(t.slots))
	for i, slot := range t.slots {
		values[i] = t.circuit.Memory[slot]
	}
	return values
}

func (t *table) add(state []uint64) {
	values, hash := t.values(state), uint64(0)
	for _, value := range values {
		hash = mix(hash, value)
	}
	t.rows = append(t.rows, state)
	if t.distinct[hash] {
		return
	}
	for i, value := range values {
		if t.count%64 == 0 {
			t.columns[i] = append(t.columns[i], 0)
		}
		t.columns[i][t.count/64] |= value << (t.count % 64)
	}
	t.distinct[hash] = true
	t.count++
}

// ban keeps a clause that the solver cannot handle from being proposed again.
func (t *table) ban(clause *smt.Term) {
	for _, literal := range smt.Conjuncts(smt.Not(clause)) {
		t.banned[literal], t.banned[smt.Not(literal)] = true, true
	}
}

// An option is a literal, and the samples in which it does not hold.
type option struct {
	literal *smt.Term
	cost    int
	misses  []uint64
}

// separate returns the cheapest clause of at most so many literals that holds in all samples but
// not in a state, or nil.
func (t *table) separate(state []uint64, width int) *smt.Term {
	all := make([]uint64, (t.count+63)/64)
	for i := range t.count {
		all[i/64] |= 1 << (i % 64)
	}
	var options []option
	for i, value := range t.values(state) {
		// Each literal costs something, so that a shorter clause is preferred.
		o := option{t.atoms[i].formula, 3 + t.atoms[i].cost, slices.Clone(t.columns[i])}
		if value == 1 {
			o.literal = smt.Not(o.literal)
			if t.atoms[i].formula.Op == smt.OpEq { // x != y is a weak fact
				o.cost += 2
			}
		} else {
			for j := range o.misses {
				o.misses[j] ^= all[j]
			}
		}
		if !t.banned[o.literal] && !slices.Equal(o.misses, all) {
			options = append(options, o)
		}
	}
	slices.SortStableFunc(options, func(a, b option) int { return a.cost - b.cost })
	seen := map[uint64]bool{}
	options = slices.DeleteFunc(options, func(o option) bool {
		hash := uint64(0)
		for _, word := range o.misses {
			hash = mix(hash, word)
		}
		defer func() { seen[hash] = true }()
		return seen[hash]
	})
	c := cover{options: options, cost: 1 << 30}
	for w := 0; w <= width; w++ {
		c.search(all, nil, 0, w)
	}
	return c.clause
}

// A cover is a branch-and-bound search for the cheapest literals that between them hold in all samples.
type cover struct {
	options []option
	clause  *smt.Term
	cost    int
}

func (c *cover) search(missed []uint64, chosen []*smt.Term, cost, room int) {
	word := slices.IndexFunc(missed, func(w uint64) bool { return w != 0 })
	if word < 0 {
		c.clause, c.cost = smt.Or(chosen...), cost
		return
	}
	sample, rest := uint64(1)<<bits.TrailingZeros64(missed[word]), make([]uint64, len(missed))
	for i, o := range c.options {
		if room == 0 || cost+o.cost >= c.cost || room > 2 && i > 40 {
			return
		}
		if o.misses[word]&sample != 0 {
			continue
		}
		left := uint64(0)
		for j := word; j < len(rest) && (room > 1 || left == 0); j++ {
			rest[j] = missed[j] & o.misses[j]
			left |= rest[j]
		}
		if room > 1 || left == 0 {
			c.search(rest, append(chosen, o.literal), cost+o.cost, room-1)
		}
	}
}
