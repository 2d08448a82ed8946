package flow

import (
	"go/token"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/proviso-go/proviso/runner/internal/host/prove/smt"
)

// This file has what other code may do to the function's memory: a callback while it is called,
// and a goroutine at any time.

// A mutation is a way in which other code may change a package-level variable.
type mutation struct {
	assignment
	// direct says that any package can make the assignment, and setter that calling its function does.
	direct, setter bool
}

// A change is a mutation that a caller's function can be made to perform, when a formula holds.
type change struct {
	mutation
	when     *smt.Term
	variable *ssa.Global
	to       value
}

// mutations returns the ways in which a variable may change once its package is initialised.
func (t *translator) mutations(v *ssa.Global, assignments []assignment) (found []mutation) {
	if isPublic(v) {
		return []mutation{{direct: true}}
	}
	for _, a := range assignments {
		m := mutation{assignment: a, setter: t.isSetter(a.by)}
		repeats := func(other mutation) bool {
			return !m.setter && slices.Equal(other.path, m.path) && t.fixed(other.assignment) == t.fixed(a)
		}
		if !t.survey().isInit(a.by) && !slices.ContainsFunc(found, repeats) {
			found = append(found, m)
		}
	}
	return found
}

func isPublic(v *ssa.Global) bool { return token.IsExported(v.Name()) && v.Pkg.Pkg.Name() != "main" }

// fixed returns the boolean or integer constant that is assigned, or nil.
func (t *translator) fixed(a assignment) *smt.Term {
	c, ok := a.value.(*ssa.Const)
	if !ok || a.by.TypeParams().Len() > 0 { // there, SSA may fold a conversion wrongly
		return nil
	}
	term, _ := t.constant(c.Value, c.Type()).(*smt.Term)
	return term
}

// isSetter reports whether a caller can name a function, and it can do nothing but assign
// package-level variables. No other function is run to confirm a panic.
func (t *translator) isSetter(f *ssa.Function) bool {
	if f == nil || f.Parent() != nil || f.Signature.Recv() != nil || f.TypeParams().Len() > 0 || len(f.Blocks) != 1 {
		return false
	}
	target := t.program.function.ssa
	inside := f.Pkg == target.Pkg && (!token.IsExported(target.Name()) || f.Pkg.Pkg.Name() == "main")
	if !token.IsExported(f.Name()) && !inside {
		return false
	}
	isVariable := func(address ssa.Value) bool {
		_, global := address.(*ssa.Global)
		_, field := address.(*ssa.FieldAddr)
		return global || field
	}
	harmful := func(instr ssa.Instruction) bool {
		switch instr := instr.(type) {
		case *ssa.DebugRef, *ssa.Return:
			return false
		case *ssa.Store:
			return !isVariable(instr.Addr)
		case *ssa.FieldAddr:
			return !isVariable(instr.X)
		case *ssa.UnOp:
			return instr.Op != token.MUL || !isVariable(instr.X)
		case *ssa.BinOp:
			return instr.Op != token.ADD && instr.Op != token.SUB
		}
		return true
	}
	return !has([]*ssa.Function{f}, harmful) && !slices.ContainsFunc(f.Params, func(p *ssa.Parameter) bool {
		_, _, scalar := t.scalar(p.Type())
		return !scalar
	})
}

// isExact reports whether a caller can give the variable just the value that it is meant to have.
func (t *translator) isExact(m mutation) bool {
	return m.direct || m.setter && (t.fixed(m.assignment) != nil || slices.ContainsFunc(m.by.Params, func(p *ssa.Parameter) bool { return m.value == p }))
}

// perhaps returns a new input for something that may happen, but usually does not.
func (t *translator) perhaps(name string) *smt.Term {
	happens := t.input(name, types.Typ[types.Bool]).(*smt.Term)
	t.program.Loose, t.from.Usual = true, smt.And(t.from.Usual, smt.Not(happens))
	return happens
}

// callOut lets code that is not read change all that it can reach. It returns the changes that
// a function parameter could be made to perform.
func (t *translator) callOut(s *state, who string, parameter bool) (changes []change) {
	for _, g := range t.variables {
		for _, m := range g.mutations {
			t.note(t.here(), who+" may change "+g.name)
			name, of := g.name, g.of
			for _, i := range m.path {
				name, of = member(name, of, i)
			}
			c := change{mutation: m, variable: g.variable, to: t.fixed(m.assignment)}
			if t.fixed(m.assignment) == nil {
				c.to = assemble(name, of, t.supplied)
			}
			if parameter && t.isExact(m) {
				c.when = t.input("("+name+" changes)", types.Typ[types.Bool]).(*smt.Term)
			} else {
				c.when = t.perhaps("(" + name + " changes)")
			}
			s.memory[g.object] = write(s.memory[g.object], m.path, nil, c.when, c.to)
			if m.direct || m.setter {
				changes = append(changes, c)
			}
		}
	}
	for _, o := range slices.SortedFunc(maps.Keys(s.published), byAge) {
		t.note(t.here(), who+" may change "+o.name+", to which a package-level variable has led")
		t.checkOrder(s, alternative{object: o})
		s.memory[o] = choose(t.perhaps("("+o.name+" changes)"), assemble(o.name, o.of, t.supplied), s.memory[o])
	}
	return changes
}

// publish marks all that a value points to as escaped: other code can reach it.
func (t *translator) publish(s *state, v value, of types.Type) {
	if hidesMemory(v, of) {
		for _, o := range slices.SortedFunc(maps.Keys(s.memory), byAge) {
			if o.addressed {
				t.publishObject(s, o)
			}
		}
	}
	switch v := v.(type) {
	case record:
		for i, part := range v {
			_, partType := member("", of, i)
			t.publish(s, part, partType)
		}
	case reference:
		for _, a := range v {
			if a.object != nil {
				t.publishObject(s, a.object)
			} else if a.function != nil {
				for i, binding := range a.parts {
					t.publish(s, binding, a.function.FreeVars[i].Type())
				}
			} else if a.dynamic != nil && a.dynamic != foreignError {
				t.publish(s, a.parts[0], a.dynamic)
			}
		}
	}
}

func (t *translator) publishObject(s *state, o *object) {
	if o.variable == nil && !s.published[o] {
		s.published[o] = true
		t.publish(s, s.memory[o], o.of)
	}
}

// interfere returns what a load may see in the place of v. A goroutine may write at any moment, and
// in a statement such as n + hook() the compiler may read n after the call.
func (t *translator) interfere(s *state, at alternative, v value, of types.Type) value {
	var writes []assignment
	who := "a goroutine"
	if s.published[at.object] && t.survey().spawns {
		writes = []assignment{{}}
	} else if g := t.globals[at.object.variable]; g != nil {
		writes = g.races
		if len(g.mutations) > 0 && slices.ContainsFunc(s.top().laterCalls(t.at), t.mayCallOut) {
			who, writes = "a call in the same statement", slices.Clip(writes)
			for _, m := range g.mutations {
				writes = append(writes, m.assignment)
			}
		}
	}
	for _, a := range writes {
		n := min(len(a.path), len(at.path))
		if !slices.Equal(a.path[:n], at.path[:n]) {
			continue
		}
		t.note(t.here(), who+" may change "+at.object.name)
		var other value = t.fixed(a)
		if t.fixed(a) == nil || len(a.path) != len(at.path) {
			other = assemble(at.object.name, of, t.supplied)
		}
		v = choose(t.perhaps("("+at.object.name+" changes)"), other, v)
	}
	return v
}

// mayCallOut reports whether a call may lead to code that is not read.
func (t *translator) mayCallOut(call *ssa.Call) bool {
	seen := map[*ssa.Function]bool{}
	var leads func(ssa.Instruction) bool
	leads = func(instr ssa.Instruction) bool {
		call, ok := instr.(ssa.CallInstruction)
		if !ok {
			return false
		}
		_, builtIn := call.Common().Value.(*ssa.Builtin)
		callee := call.Common().StaticCallee()
		if builtIn || seen[callee] {
			return false
		}
		seen[callee] = true
		return callee == nil || callee.Blocks == nil && callee.Signature.Variadic() || has([]*ssa.Function{callee}, leads)
	}
	return leads(call)
}
