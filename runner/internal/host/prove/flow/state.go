package flow

import (
	"fmt"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
)

// A state is a symbolic state of the function, which merges some of the paths from a location.
type state struct {
	path   []*smt.Term // the conditions for getting here, in the order in which they were met
	stack  []*frame
	memory map[*object]value
	// published has the objects that other code may have reached through a package-level variable.
	published map[*object]bool
	// event has just happened, at a place, and ends the edge.
	event, place string
}

func newState() *state {
	return &state{memory: map[*object]value{}, published: map[*object]bool{}}
}

// A frame is a call under way. Below the top one, next is the instruction that made the call.
type frame struct {
	*analysis
	block *ssa.BasicBlock
	next  int
	// wait says that it has come to the head of a loop, and how.
	wait     wait
	env      map[ssa.Value]value
	deferred []deferral
	// iterations tells how many more times each loop may go round without a location.
	iterations map[*ssa.BasicBlock]int
}

type wait int

const (
	running wait = iota
	entering
	returning
)

// A deferral has the function and then the arguments of a deferred call.
type deferral struct {
	*ssa.Defer
	operands record
}

func (s *state) top() *frame { return s.stack[len(s.stack)-1] }

func (f *frame) instruction() ssa.Instruction { return f.block.Instrs[f.next] }

func (s *state) guard() *smt.Term { return smt.And(s.path...) }

// assume narrows the state, and reports whether anything may be left of it.
func (s *state) assume(f *smt.Term) bool {
	if f == smt.True || slices.Contains(s.path, f) {
		return true
	}
	s.path = append(slices.Clip(s.path), f)
	return s.guard() != smt.False
}

// fork returns a copy of the state in which f holds, or nil.
func (s *state) fork(f *smt.Term) *state {
	other := *s
	if !other.assume(f) {
		return nil
	}
	other.stack = nil
	other.memory = maps.Clone(s.memory)
	other.published = maps.Clone(s.published)
	for _, f := range s.stack {
		copied := *f
		copied.env, copied.iterations = maps.Clone(f.env), maps.Clone(f.iterations)
		other.stack = append(other.stack, &copied)
	}
	return &other
}

// progress orders states so that none can come to where an earlier one has been, loops aside.
func (s *state) progress() (key []int) {
	for _, f := range s.stack {
		switch f.wait {
		case returning:
			key = append(key, f.loops[f.block].last+1, -2-f.rank[f.block], 0)
		case entering:
			key = append(key, f.rank[f.block], -1, 0)
		default:
			key = append(key, f.rank[f.block], f.next, -len(f.deferred))
		}
	}
	return key
}

// control is a key for where each frame is. Only states that agree on it can be joined.
func (s *state) control() (key string) {
	for _, f := range s.stack {
		key += fmt.Sprintf("%p %d %d", f.block, f.next, f.wait)
		for _, d := range f.deferred {
			key += fmt.Sprintf(" %p", d.Defer)
		}
		key += ";"
	}
	return key + s.event
}

// callers is a key for the chain of calls that leads to the top frame.
func (s *state) callers() (key string) {
	for _, f := range s.stack[:len(s.stack)-1] {
		key += fmt.Sprintf("%p>", f.instruction())
	}
	return key
}

func (s *state) shared(other *state) (n int) {
	for n < min(len(s.path), len(other.path)) && s.path[n] == other.path[n] {
		n++
	}
	return n
}

// join makes one state of several, and begins with those that parted last.
func join(states []*state) *state {
	for len(states) > 1 {
		x, y := 0, 1
		for i, s := range states {
			for j := i + 1; j < min(len(states), i+32); j++ {
				if s.shared(states[j]) > states[x].shared(states[y]) {
					x, y = i, j
				}
			}
		}
		states[x].absorb(states[y])
		states = slices.Delete(states, y, y+1)
	}
	return states[0]
}

func (s *state) absorb(other *state) {
	n := s.shared(other)
	own := smt.And(s.path[n:]...)
	s.path = s.path[:n]
	s.assume(smt.Or(own, smt.And(other.path[n:]...)))
	for i, f := range s.stack {
		g := other.stack[i]
		for _, v := range f.values {
			if f.env[v] != nil && g.env[v] != nil {
				f.env[v] = choose(own, f.env[v], g.env[v])
			} else {
				delete(f.env, v)
			}
		}
		f.deferred = slices.Clone(f.deferred)
		for j, d := range f.deferred {
			f.deferred[j].operands = choose(own, d.operands, g.deferred[j].operands).(record)
		}
		for head, iterations := range f.iterations {
			f.iterations[head] = min(iterations, g.iterations[head])
		}
	}
	maps.Copy(s.published, other.published)
	for _, o := range slices.SortedFunc(maps.Keys(other.memory), byAge) {
		if v, ok := s.memory[o]; ok {
			s.memory[o] = choose(own, v, other.memory[o])
		} else {
			s.memory[o] = other.memory[o]
		}
	}
}
