package flow

import (
	"context"
	"fmt"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
	"github.com/proviso-go/proviso/vm"
)

// The limits of a translation.
const (
	mostInstances    = 100 // of one variable that are live, and of deferred calls
	mostLocations    = 2000
	mostInstructions = 2_000_000
	largestVariable  = 1 << 30 // bytes
)

// A translator executes a function symbolically, from each location to the next ones.
type translator struct {
	*Package
	ctx     context.Context
	program *Program
	visible func(event string) bool

	locations  map[string]*Location
	nameCounts map[string]int // how many locations have a name
	starts     map[*Location]*state
	vars       map[string]*smt.Term
	objects    map[string]*object
	globals    map[*ssa.Global]*global
	variables  []*global // those that can change
	constants  map[*object]value
	dynamics   typeutil.Map // numbers the types in interfaces

	from     *Location
	waiting  []*state
	failures map[string]*Edge // by callers and place
	at       ssa.Instruction  // that is being run

	instructions, allocations int
}

// A refusal is the panic by which a translation ends early.
type refusal struct{ error }

// Program translates the function. Calls of its func() parameters are events if visible says so,
// and it may be nil. A construct that cannot be translated gives an error with its place.
func (f *Function) Program(ctx context.Context, visible func(event string) bool) (p *Program, err error) {
	defer func() {
		if r := recover(); r != nil {
			reason, ok := r.(refusal)
			if !ok {
				panic(r)
			}
			p, err = nil, reason.error
		}
	}()
	start := &Location{Name: "the start", Usual: smt.True}
	p = &Program{Name: f.ssa.Name(), Locations: []*Location{start}, function: f}
	t := &translator{
		Package: f.Package, ctx: ctx, program: p, visible: visible, from: start, nameCounts: map[string]int{},
		locations: map[string]*Location{}, starts: map[*Location]*state{}, vars: map[string]*smt.Term{}, objects: map[string]*object{},
	}
	s := newState()
	t.findGlobals(f.ssa, s)
	for _, param := range f.ssa.Params {
		p.params = append(p.params, t.parameter(param.Name(), param.Type()))
	}
	if f.ssa.Blocks == nil {
		return nil, fmt.Errorf("%s: %s has no body in Go", f.place(f.ssa.Pos()), p.Name)
	}
	if tau := report.Label(vm.Tau); slices.Contains(p.Events, tau) {
		return nil, fmt.Errorf("%s: %s means a hidden step, so %s needs another name for that event", f.place(f.ssa.Pos()), tau, p.Name)
	}
	t.push(s, f.ssa, nil, p.params)
	for i := 0; i < len(p.Locations); i++ {
		t.from = p.Locations[i]
		if i > 0 {
			s = t.starts[t.from]
		}
		t.explore(s)
	}
	p.slice()
	return p, nil
}

func (t *translator) here() string {
	if t.at.Pos().IsValid() {
		return t.place(t.at.Pos())
	}
	return t.place(position(t.at))
}

// refuse ends the translation at the current instruction.
func (t *translator) refuse(format string, args ...any) {
	panic(refusal{fmt.Errorf("%s: %s cannot be analysed, as %s is not supported", t.here(), t.program.Name, fmt.Sprintf(format, args...))})
}

func (t *translator) note(place, text string) {
	if text = place + ": " + text; !slices.Contains(t.program.Notes, text) {
		t.program.Notes = append(t.program.Notes, text)
	}
}

func (t *translator) input(name string, of types.Type) value {
	width, signed, ok := t.scalar(of)
	if !ok {
		return opaque{}
	}
	t.from.Inputs = append(t.from.Inputs, smt.Var(name, width, signed))
	return t.from.Inputs[len(t.from.Inputs)-1]
}

// supplied returns a new input for a value that a caller gives. Of an error, all that is known is whether it is nil.
func (t *translator) supplied(name string, of types.Type) value {
	if !types.Identical(of, types.Universe.Lookup("error").Type()) {
		return t.input(name, of)
	}
	failed := t.input("("+name+" != nil)", types.Typ[types.Bool]).(*smt.Term)
	return reference{{when: failed, dynamic: foreignError, parts: record{opaque{}}}, {when: smt.Not(failed)}}
}

// parameter returns any value that a caller can give.
func (t *translator) parameter(name string, of types.Type) value {
	return assemble(name, of, func(name string, of types.Type) value {
		signature, ok := of.Underlying().(*types.Signature)
		if !ok {
			return t.supplied(name, of)
		}
		o := &callback{name, signature}
		t.program.callbacks = append(t.program.callbacks, o)
		if t.shows(o) {
			t.program.Events = append(t.program.Events, name)
		} else if t.visible != nil && signature.Results().Len() == 0 && !o.isEvent() {
			t.note(t.place(t.program.function.ssa.Pos()), "calls of "+name+" are no events, since it has parameters")
		}
		return only(alternative{callback: o})
	})
}

func (t *translator) shows(o *callback) bool {
	return o.isEvent() && o.name != "_" && t.visible != nil && t.visible(o.name)
}

// unknown returns any value at all, in place of one that is not followed.
func (t *translator) unknown(of types.Type, what string) value {
	return assemble("unknown", of, func(name string, of types.Type) value {
		v := t.input(name, of)
		if term, ok := v.(*smt.Term); ok {
			t.note(t.here(), what+" is not followed, and may be any value")
			t.program.Loose = true
			t.from.Usual = smt.And(t.from.Usual, smt.Eq(term, smt.Const(term.Width, 0)))
		}
		return v
	})
}

// explore finds the edges of a location. It always runs the state that is furthest behind, so
// that ways which meet again become one.
func (t *translator) explore(s *state) {
	t.failures = map[string]*Edge{}
	for t.run(s); len(t.waiting) > 0; {
		first := slices.MinFunc(t.waiting, func(a, b *state) int { return slices.Compare(a.progress(), b.progress()) })
		control, met := first.control(), []*state(nil)
		t.waiting = slices.DeleteFunc(t.waiting, func(s *state) bool {
			if s.control() == control {
				met = append(met, s)
			}
			return s.control() == control
		})
		if s = join(met); s.event != "" || s.top().wait != running && !t.unrolls(s) {
			t.cut(s)
		} else {
			t.run(s)
		}
	}
}

// run executes instructions until control passes elsewhere.
func (t *translator) run(s *state) {
	for f := s.top(); ; f.next++ {
		t.at = f.instruction()
		if t.ctx.Err() != nil {
			panic(refusal{t.ctx.Err()})
		}
		t.instructions++
		if t.instructions > mostInstructions {
			panic(refusal{vm.Limit(fmt.Sprintf("%s has more than %d instructions with its calls inlined", t.program.Name, mostInstructions))})
		}
		if !t.execute(s, f) {
			return
		}
	}
}

func (t *translator) push(s *state, callee *ssa.Function, bindings, args record) {
	f := &frame{analysis: t.analyse(callee), block: callee.Blocks[0], env: map[ssa.Value]value{}, iterations: map[*ssa.BasicBlock]int{}}
	for i, v := range callee.FreeVars {
		f.env[v] = bindings[i]
	}
	for i, v := range callee.Params {
		f.env[v] = args[i]
	}
	s.stack = append(s.stack, f)
}

func (t *translator) jump(s *state, to *ssa.BasicBlock) {
	if s == nil {
		return
	}
	f, nodes := s.top(), phis(to)
	values := make(record, len(nodes))
	for i, phi := range nodes {
		values[i] = t.get(f, phi.Edges[slices.Index(to.Preds, f.block)])
	}
	for i, phi := range nodes {
		f.env[phi] = values[i]
	}
	maps.DeleteFunc(f.env, func(v ssa.Value, _ value) bool { return !f.liveIn[to][v] })
	if f.loops[to] != nil {
		f.wait = entering
		if f.rank[to] <= f.rank[f.block] {
			f.wait = returning
		}
	}
	f.block, f.next = to, len(nodes)
	t.waiting = append(t.waiting, s)
}

// require adds a panic for when a condition does not hold, and reports whether it can hold.
func (t *translator) require(s *state, condition *smt.Term) bool {
	if guard := smt.And(s.guard(), smt.Not(condition)); guard != smt.False {
		site := s.callers() + t.here()
		if t.failures[site] == nil {
			t.failures[site] = &Edge{From: t.from, Guard: smt.False, Place: t.here()}
			t.from.Edges = append(t.from.Edges, t.failures[site])
		}
		e := t.failures[site]
		e.Guard = smt.Or(e.Guard, guard)
		unwinds := slices.ContainsFunc(s.stack, func(f *frame) bool { return len(f.deferred) > 0 })
		t.program.Unwinds = t.program.Unwinds || unwinds
		if t.visible != nil {
			e.Unfinished = e.Unfinished || unwinds || slices.ContainsFunc(s.top().laterCalls(t.at), t.mayHaveEvents)
		}
	}
	return s.assume(condition)
}

// mayHaveEvents reports whether a call within an expression may. One of a parameter with results is none.
func (t *translator) mayHaveEvents(call *ssa.Call) bool {
	if p, ok := call.Call.Value.(*ssa.Parameter); ok && p.Parent() == t.program.function.ssa {
		return false
	}
	return t.mayCallOut(call)
}
