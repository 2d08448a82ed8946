package flow

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
)

// A snapshot turns a state into the one from which a location starts. It keeps what is live,
// numbers the objects in the order in which it meets them, takes one alternative of each
// reference, and puts a variable in the place of each term.
type snapshot struct {
	*translator
	old, new *state
	// choices says which alternative to take of each reference that has several, and counts
	// how many there are.
	choices, counts []int
	conditions      []*smt.Term

	shape      strings.Builder
	instances  map[string]int
	renamed    map[*object]*object
	vars, next []*smt.Term
}

// cut ends an edge at a cut point, or one for each way in which the references may point.
func (t *translator) cut(s *state) {
	t.at = s.top().instruction()
	for choices := []int{}; ; choices[len(choices)-1]++ {
		c := &snapshot{translator: t, old: s, choices: choices, instances: map[string]int{}, renamed: map[*object]*object{}}
		c.take()
		if guard := smt.And(s.guard(), smt.And(c.conditions...)); guard != smt.False {
			t.from.Edges = append(t.from.Edges, &Edge{From: t.from, To: c.location(), Guard: guard, Next: c.next, Event: s.event, Place: s.place})
		}
		for choices = c.choices; len(choices) > 0 && choices[len(choices)-1]+1 == c.counts[len(choices)-1]; {
			choices = choices[:len(choices)-1]
		}
		t.instructions += 100
		if len(choices) == 0 {
			return
		} else if t.instructions > mostInstructions {
			t.refuse("this many ways for pointers to point")
		}
	}
}

func (c *snapshot) location() *Location {
	l := c.locations[c.shape.String()]
	if l != nil {
		return l
	}
	if len(c.program.Locations) == mostLocations {
		c.refuse("having more than %d loops and events, counted once for each call and each way that pointers point,", mostLocations)
	}
	l = &Location{Name: "the loop at " + filepath.Base(c.place(c.loopPosition())), Vars: c.vars, Usual: smt.True}
	if c.old.event != "" {
		l.Name = c.old.event + " at " + filepath.Base(c.old.place)
	}
	c.nameCounts[l.Name]++
	if c.nameCounts[l.Name] > 1 {
		l.Name += fmt.Sprintf(" (case %d)", c.nameCounts[l.Name])
	}
	c.locations[c.shape.String()] = l
	c.starts[l] = c.new
	c.program.Locations = append(c.program.Locations, l)
	return l
}

// loopPosition returns that of the first code in the loop at whose head the state is.
func (c *snapshot) loopPosition() token.Pos {
	f, first := c.old.top(), token.NoPos
	if l := f.loops[f.block]; l != nil {
		for b := range l.blocks {
			for _, instr := range b.Instrs[len(phis(b)):] {
				if pos := instr.Pos(); pos.IsValid() && (pos < first || !first.IsValid()) {
					first = pos
				}
			}
		}
	}
	return cmp.Or(first, position(c.at))
}

func (c *snapshot) take() {
	c.new = newState()
	c.shape.WriteString(c.old.control())
	for depth, f := range c.old.stack {
		g := &frame{analysis: f.analysis, block: f.block, next: f.next, env: map[ssa.Value]value{}, iterations: map[*ssa.BasicBlock]int{}}
		live := f.live(f.block, f.next)
		if depth < len(c.old.stack)-1 { // the call has used its operands
			live = f.live(f.block, f.next+1)
			for _, address := range f.unordered[f.instruction()] {
				live[address] = true
			}
			if call, ok := f.instruction().(*ssa.Call); ok {
				delete(live, call)
			}
		}
		for _, v := range f.values {
			if live[v] {
				g.env[v] = c.copy(f.env[v], fmt.Sprintf("%d %p", depth, v), f.names[v], v.Type())
			}
		}
		for i, d := range f.deferred {
			g.deferred = append(g.deferred, deferral{d.Defer, c.copy(d.operands, fmt.Sprint(depth, " defer ", i), "deferred", nil).(record)})
		}
		c.new.stack = append(c.new.stack, g)
	}
	for _, g := range c.variables {
		c.object(g.object)
	}
}

// copy handles a value with a key that tells it from all others, and a name and type to show.
func (c *snapshot) copy(v value, key, name string, of types.Type) value {
	switch v := v.(type) {
	case *smt.Term:
		key = fmt.Sprint(key, " ", v.Width)
		if c.translator.vars[key] == nil {
			signed := true
			if of != nil {
				_, signed, _ = c.scalar(of)
			}
			for slices.ContainsFunc(c.vars, func(other *smt.Term) bool { return other.Name == name }) {
				name += "'"
			}
			c.translator.vars[key] = smt.Var(name, v.Width, signed)
		}
		c.vars, c.next = append(c.vars, c.translator.vars[key]), append(c.next, v)
		c.shape.WriteByte('.')
		return c.translator.vars[key]
	case record:
		copied := make(record, len(v))
		for i, part := range v {
			name, of := member(name, of, i)
			copied[i] = c.copy(part, fmt.Sprint(key, " ", i), name, of)
		}
		return copied
	case reference:
		a := c.pick(v)
		fmt.Fprintf(&c.shape, "(%v %p %p %d", a.path, a.function, a.callback, c.typeNumber(a.dynamic))
		if a.object != nil {
			a.object = c.object(a.object)
			fmt.Fprintf(&c.shape, " %p", a.object)
		}
		a.parts = c.copy(a.parts, key, name, nil).(record)
		c.shape.WriteByte(')')
		return only(a)
	}
	c.shape.WriteByte('?')
	return v
}

func (c *snapshot) pick(r reference) alternative {
	if len(r) == 1 {
		return r[0]
	}
	if len(c.counts) == len(c.choices) {
		c.choices = append(c.choices, 0)
	}
	a := r[c.choices[len(c.counts)]]
	c.counts, c.conditions = append(c.counts, len(r)), append(c.conditions, a.when)
	return a
}

func (t *translator) typeNumber(of types.Type) int {
	if of == nil {
		return 0
	}
	if t.dynamics.At(of) == nil {
		t.dynamics.Set(of, t.dynamics.Len()+1)
	}
	return t.dynamics.At(of).(int)
}

// object returns the one that stands for o at every location.
func (c *snapshot) object(o *object) *object {
	if _, constant := c.constants[o]; constant {
		return o
	}
	if c.renamed[o] == nil {
		key := o.site
		c.instances[o.site]++
		if c.instances[o.site] > 1 {
			key = fmt.Sprint(o.site, "#", c.instances[o.site])
		}
		if c.instances[o.site] > mostInstances {
			c.refuse("a loop in which linked data keeps growing")
		}
		if c.objects[key] == nil {
			c.objects[key] = c.allocate(o.site, o.name, o.of)
			c.objects[key].addressed = o.addressed
		}
		c.renamed[o] = c.objects[key]
		if c.old.published[o] {
			c.new.published[c.renamed[o]] = true
			c.shape.WriteByte('!')
		}
		c.new.memory[c.renamed[o]] = c.copy(c.old.memory[o], key, o.name, o.of)
	}
	return c.renamed[o]
}
