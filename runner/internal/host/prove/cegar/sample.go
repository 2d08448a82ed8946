package cegar

import (
	"context"
	"math/bits"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/proviso-go/proviso/runner/internal/host/prove/flow"
	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
)

// A guesser holds the heuristics. From sample runs of a program, it finds likely invariants and
// counterexamples.
type guesser struct {
	*flow.Program
	solver   *smt.Solver
	random   *rand.Rand
	hasLoops bool
	sites    map[*flow.Location]*site
	// constants are those of the code, with their signs.
	constants []int64

	effort   int         // spent on sampling so far
	hit      []flow.Step // a run to a goal
	taken    map[*flow.Edge]bool
	facts    []Fact // that have been proved
	longest  uint64 // the steps of the longest sample run
	searches map[searchKey]*invariantSearch
	examples map[*flow.Edge][]example
}

// A site is a location that is compiled for concrete runs, with the samples taken there.
type site struct {
	*flow.Location
	into []*flow.Edge
	// tests are the program's own atoms over its variables, and derived those that it suggests.
	tests, derived []*smt.Term

	circuit      *smt.Circuit
	guards, bits []int32 // bits are the tests, and then the conditions of the calls
	next         [][]int32
	usual        smt.Model

	visits []*visit
	seen   map[uint64]bool
}

// A visit is a state that a run has reached, and how.
type visit struct {
	at       *site
	state    []uint64
	previous *visit
	step     flow.Step
	calls    uint64 // a hash of those of the step
	depth    uint64
}

func newGuesser(p *flow.Program, s *smt.Solver) *guesser {
	g := &guesser{
		Program: p, solver: s, random: rand.New(rand.NewPCG(1, 2)), sites: map[*flow.Location]*site{},
		taken: map[*flow.Edge]bool{}, searches: map[searchKey]*invariantSearch{}, examples: map[*flow.Edge][]example{},
	}
	open := map[*flow.Location]bool{}
	var visit func(*flow.Location)
	visit = func(l *flow.Location) {
		g.sites[l], open[l] = &site{Location: l, seen: map[uint64]bool{}}, true
		for _, e := range l.Edges {
			g.hasLoops = g.hasLoops || open[e.To]
			if e.To != nil && g.sites[e.To] == nil {
				visit(e.To)
			}
		}
		open[l] = false
	}
	visit(p.Locations[0])
	for _, l := range p.Locations {
		for _, e := range l.Edges {
			if e.To != nil {
				g.sites[e.To].into = append(g.sites[e.To].into, e)
			}
		}
	}
	return g
}

// prepare compiles the sites. It is put off since a program without loops never needs it.
func (g *guesser) prepare() {
	if g.constants != nil {
		return
	}
	g.findConstants()
	g.findTests()
	for _, s := range g.sites {
		var guards []*smt.Term
		s.circuit = smt.Compile(slices.Concat(s.Vars, s.Inputs), append(s.Terms(), s.tests...)...)
		for _, e := range s.Edges {
			guards, s.next = append(guards, e.Guard), append(s.next, s.circuit.Slots(e.Next...))
		}
		s.guards = s.circuit.Slots(guards...)
		s.bits = s.circuit.Slots(slices.Concat(s.tests, s.Conditions())...)
		s.usual = smt.Model{}
		for _, f := range smt.Conjuncts(s.Usual) {
			v := smt.Vars(f)[0]
			if f.Op == smt.OpEq {
				s.usual[v] = f.Args[1].Value
			} else {
				s.usual[v] = map[bool]uint64{true: 1}[f == v]
			}
		}
	}
}

// shortenTimeout shortens the solver's time for queries that may go unanswered, until its result is called.
func shortenTimeout(s *smt.Solver, effort int) func() {
	limit := s.Limit
	s.Limit = min(limit, time.Duration(4*effort*effort)*s.Unit)
	return func() { s.Limit = limit }
}

// take returns the edge that is taken with these values, and where it leads. It is nil if none is.
func (s *site) take(state, inputs []uint64) (*flow.Edge, []uint64) {
	memory := s.circuit.Memory
	copy(memory[copy(memory, state):], inputs)
	s.circuit.Run()
	for i, guard := range s.guards {
		if memory[guard] == 1 {
			next := make([]uint64, len(s.next[i]))
			for j, slot := range s.next[i] {
				next[j] = memory[slot]
			}
			return s.Edges[i], next
		}
	}
	return nil, nil
}

func mix(hash, value uint64) uint64 { return bits.RotateLeft64(hash^value, 23)*0x9e3779b97f4a7c15 + 1 }

func (s *site) hash(slots []int32) (hash uint64) {
	for _, slot := range slots {
		hash = mix(hash, s.circuit.Memory[slot])
	}
	return hash
}

// keep stores the visit whose step has just been computed, if the tests have a new combination of
// outcomes in it. While there is room, new small values or new magnitudes of large ones are enough.
func (s *site) keep(v *visit) {
	const room = 300
	coarse := s.hash(s.bits[:len(s.tests)])
	fine := mix(coarse, 1)
	for i, value := range v.state {
		if n := signedValue(s.Vars[i], value); n < -4 || n > 12 {
			value = uint64(100 + bits.Len64(value))
		}
		fine = mix(fine, value)
	}
	if !s.seen[coarse] && len(s.visits) < 3*room || !s.seen[fine] && len(s.visits) < room {
		s.seen[coarse], s.seen[fine], s.visits = true, true, append(s.visits, v)
	}
}

func signedValue(v *smt.Term, value uint64) int64 {
	if v.Signed {
		return smt.Signed(v.Width, value)
	}
	return int64(value)
}

// sample runs the program on random inputs, from the start and from states that it has kept. It
// returns a run to a goal, if it has met one.
func (g *guesser) sample(ctx context.Context, effort int) []flow.Step {
	g.prepare()
	for ; g.effort < effort && g.hit == nil; g.effort++ {
		budget := 1 << (20 + 2*min(g.effort, 3))
		for work, n := 0, 0; work < budget && g.hit == nil && ctx.Err() == nil; n++ {
			from := &visit{at: g.sites[g.Locations[0]]}
			if kept := g.sites[g.Locations[g.random.IntN(len(g.Locations))]].visits; len(kept) > 0 && n > 50 && n%3 > 0 {
				from = kept[max(g.random.IntN(len(kept)), g.random.IntN(len(kept)))]
			}
			// Most runs are short, and short ones come first.
			w := walk{length: min(8<<bits.TrailingZeros(uint(n+1)), 1<<14), smallInputs: n < 50 || n%2 == 0, change: g.change()}
			work += 100 + g.walk(from, w)
		}
	}
	return g.hit
}

// sampleLong makes runs from the start that may be very long.
func (g *guesser) sampleLong(ctx context.Context, effort int) []flow.Step {
	for work, n := 0, 0; work < effort*effort<<25 && n < 20_000 && g.hit == nil && ctx.Err() == nil; n++ {
		w := walk{length: effort * effort << 18}
		if n%3 == 2 {
			w.length, w.change = 1<<15, g.change()
		}
		work += 1000 + g.walk(&visit{at: g.sites[g.Locations[0]]}, w)
	}
	return g.hit
}

// enumerate runs a program on all its inputs, if these are few and all come at the start. It
// returns a run to a goal, or else the steps of the longest run. Both are zero if it cannot tell.
func (g *guesser) enumerate(ctx context.Context) (steps []flow.Step, length int) {
	start, width := g.sites[g.Locations[0]], 0
	for _, v := range start.Inputs {
		width += max(v.Width, 1)
	}
	if width > 18 || g.Loose || slices.ContainsFunc(g.Locations[1:], func(l *flow.Location) bool { return len(l.Inputs) > 0 }) {
		return nil, 0
	}
	work := 0
	for n := range uint64(1) << width {
		var inputs []uint64
		for _, v := range start.Inputs {
			inputs = append(inputs, n&smt.Mask(v.Width))
			n = n >> max(v.Width, 1)
		}
		for v := (&visit{at: start}); ; inputs = nil {
			work += len(v.at.circuit.Memory) + 20
			if work > 1<<29 || v.depth > 1<<17 || ctx.Err() != nil {
				return nil, 0
			}
			e, next := v.at.take(v.state, inputs)
			length = max(length, int(v.depth)+1)
			if e == nil {
				break
			}
			v = g.extend(v, e, inputs, next)
			if e.To == nil {
				return v.steps(), 0
			}
		}
	}
	return nil, length
}

// A walk says how to make a run.
type walk struct {
	length      int
	smallInputs bool    // prefers small inputs
	change      float64 // the chance of new inputs; with the old ones, a loop goes round for longer
	// note, if not nil, is called with each state and the edge from it. The walk may then have begun in
	// an unreachable state, so it records nothing itself.
	note func(*site, []uint64, *flow.Edge)
}

func (g *guesser) change() float64 { return []float64{1, 0.3, 0.05, 0}[g.random.IntN(4)] }

// walk makes one run, and returns the work that it took.
func (g *guesser) walk(v *visit, w walk) (work int) {
	latest := map[*site][]uint64{}
	for n := 0; n < w.length && work < 1<<26; n++ {
		s, inputs := v.at, latest[v.at]
		var e *flow.Edge
		var next []uint64
		for try := 0; try < 4 && e == nil && (try == 0 || len(inputs) > 0); try++ {
			if inputs == nil || try > 0 || g.random.Float64() < w.change {
				inputs = g.draw(s, v.state, w.smallInputs)
				latest[s] = inputs
			}
			e, next = s.take(v.state, inputs)
			work += len(s.circuit.Memory) + 20
		}
		if w.note != nil {
			w.note(s, v.state, e)
		} else {
			s.keep(v)
			if e != nil {
				g.taken[e] = true
				g.longest = max(g.longest, v.depth+1)
			}
		}
		if e == nil || e.To == s.Location && w.change == 0 && slices.Equal(next, v.state) {
			break
		}
		v = g.extend(v, e, inputs, next)
		if e.To == nil {
			if w.note == nil {
				g.hit = v.steps()
			}
			break
		}
	}
	return work
}

// extend returns the visit after the step that has just been computed.
func (g *guesser) extend(v *visit, e *flow.Edge, inputs, next []uint64) *visit {
	calls := v.at.hash(v.at.bits[len(v.at.tests):])
	if last := v.step; last.Edge == e && v.calls == calls && slices.Equal(last.Inputs, inputs) {
		last.Times++
		return &visit{v.at, next, v.previous, last, calls, v.depth + 1}
	}
	return &visit{g.sites[e.To], next, v, flow.Step{Edge: e, State: v.state, Inputs: inputs, Times: 1}, calls, v.depth + 1}
}

func (v *visit) steps() (steps []flow.Step) {
	for ; v.previous != nil; v = v.previous {
		steps = append(steps, v.step)
	}
	slices.Reverse(steps)
	return steps
}

// draw picks inputs: small ones, or near the program's constants and variables, or extreme ones.
func (g *guesser) draw(s *site, state []uint64, smallInputs bool) []uint64 {
	inputs := make([]uint64, len(s.Inputs))
	for i, v := range s.Inputs {
		value, near := g.random.Uint64N(12), g.random.Uint64N(3)-1
		switch kind := g.random.IntN(10); {
		case v.Width == 0 || kind < 2 || smallInputs && kind < 6:
		case kind == 2:
			value = []uint64{g.random.Uint64() >> g.random.IntN(64), -value, 1<<(v.Width-1) + near}[g.random.IntN(3)]
		case kind == 3 || kind == 4:
			c := g.constants[g.random.IntN(len(g.constants))]
			value = uint64(int64(float64(c) * g.random.Float64()))
		case kind%2 == 0 && len(state)+i > 0:
			others := slices.Concat(state, inputs[:i])
			value = others[g.random.IntN(len(others))] + near*g.random.Uint64N(2)
		default:
			value = uint64(g.constants[g.random.IntN(len(g.constants))]) + near*g.random.Uint64N(2)
		}
		if usual, ok := s.usual[v]; ok {
			value = usual
		}
		inputs[i] = value & smt.Mask(v.Width)
	}
	return inputs
}
