// Package lower turns a program in SSA form into a small subset of Go, and runs
// that under yaegi.
//
// The SSA form has settled loop variables, ranges, constants, generics and
// promoted methods. What yaegi gets of a function is labels, goto, if, variables
// of basic types, and one operator in each assignment. Every other value stays in
// a register of the function's [Frame], with its true type, and is worked on by
// compiled operations that the text calls by number. So none of yaegi's own types,
// closures, interfaces or calls ever come into play.
package lower

import (
	"bytes"
	"errors"
	"fmt"
	"go/token"
	"io"
	"reflect"
	"slices"
	"sync"

	"github.com/traefik/yaegi/interp"
	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/proviso-go/proviso/runner/internal/host/backend/interpret/library"
	"github.com/proviso-go/proviso/runner/internal/host/backend/interpret/rtype"
)

// A Source is a program to lower.
type Source struct {
	SSA     *ssa.Program // built, with generics instantiated
	Library *library.Library
	// Files holds the user's own files. Only these appear in [Stack].
	Files map[*token.File]*File
	// Pure lists the packages whose functions change nothing that the user's code reads.
	Pure []string
	// Refuse is called when running code does what cannot be interpreted
	// faithfully. It must not return, or panic: the code might recover.
	Refuse func(error)
}

// A Program is functions that are ready to run.
type Program struct {
	Source
	functions map[*ssa.Function]*function
	globals   map[*ssa.Global]reflect.Value
	types     typeutil.Map
	// methods holds those of the interpreted types, by [types.Func.Id].
	methods map[reflect.Type]map[string]*function
	writers map[*ssa.Function]bool

	// recoverers maps func values that may call recover to their closures.
	recoverers sync.Map

	pending  []func()
	text     bytes.Buffer
	refusals []error
}

// Lower prepares the given functions, and all that they can reach.
func Lower(source Source, roots []*ssa.Function) (*Program, error) {
	if err := rtype.Check(); err != nil {
		return nil, err
	}
	p := &Program{
		Source: source, functions: map[*ssa.Function]*function{}, globals: map[*ssa.Global]reflect.Value{},
		methods: map[reflect.Type]map[string]*function{}, writers: map[*ssa.Function]bool{},
	}
	p.text.WriteString("package lowered\n\nimport \"frame\"\n")
	for _, root := range roots {
		p.function(root)
	}
	for i := 0; i < len(p.pending); i++ {
		p.pending[i]()
	}
	if err := errors.Join(p.refusals...); err != nil {
		return nil, err
	}

	yaegi := interp.New(interp.Options{Stdout: io.Discard, Stderr: io.Discard})
	err := yaegi.Use(interp.Exports{"frame/frame": exports()})
	if err == nil {
		_, err = yaegi.Eval(p.text.String())
	}
	if err != nil {
		return nil, fmt.Errorf("yaegi does not take the rewritten model. This is a bug in Proviso; please report it: %w", err)
	}
	bodies := yaegi.Symbols("lowered")["lowered"]
	for _, f := range p.functions {
		if f.name != "" {
			f.body = bodies[f.name].Interface().(func(*Frame))
		}
	}
	return p, nil
}

// Call runs one of the roots, which takes nothing.
func (p *Program) Call(root *ssa.Function) { p.functions[root].call(nil, nil, nil) }

// Global returns the address of a package-level variable.
func (p *Program) Global(g *ssa.Global) reflect.Value {
	if compiled, ok := p.Library.Value(g.Object()); ok {
		return compiled
	}
	if _, ok := p.globals[g]; !ok {
		p.globals[g] = reflect.New(p.typeOf(g.Type()).Elem())
	}
	return p.globals[g]
}

func (p *Program) function(fn *ssa.Function) *function {
	if known := p.functions[fn]; known != nil {
		return known
	}
	f := &function{}
	p.functions[fn] = f
	switch compiled, ok := p.Library.Value(fn.Object()); {
	case fn.Blocks != nil:
		f.name = fmt.Sprint("F", len(p.functions))
		f.recovers = callsRecover(fn)
		f.wrapper = isWrapper(fn)
		p.pending = append(p.pending, func() { lowerFunction(p, fn, f) })
	case ok:
		f.compiled = compiled
	case fn.Name() == "init": // of a compiled package
		f.compiled = reflect.ValueOf(func() {})
	default:
		p.refuse(fn.Pos(), "has no code for "+fn.String())
	}
	return f
}

// isWrapper reports whether a function only adapts the receiver of a method.
func isWrapper(fn *ssa.Function) bool {
	return fn.Object() != nil && fn.Syntax() == nil
}

func callsRecover(fn *ssa.Function) bool {
	return anyInstruction(fn, func(instr ssa.Instruction) bool {
		call, ok := instr.(*ssa.Call)
		return ok && builtinName(call.Common()) == "recover"
	})
}

func anyInstruction(fn *ssa.Function, test func(ssa.Instruction) bool) bool {
	return slices.ContainsFunc(fn.Blocks, func(b *ssa.BasicBlock) bool { return slices.ContainsFunc(b.Instrs, test) })
}

func builtinName(call *ssa.CallCommon) string {
	if b, ok := call.Value.(*ssa.Builtin); ok {
		return b.Name()
	}
	return ""
}

func (p *Program) place(pos token.Pos) string {
	at := p.SSA.Fset.Position(pos)
	return fmt.Sprintf("%s:%d", at.Filename, at.Line)
}

func (p *Program) refusal(pos token.Pos, reason string) error {
	return fmt.Errorf("%s: the yaegi back end %s", p.place(pos), reason)
}

// refuse notes code that cannot be lowered.
func (p *Program) refuse(pos token.Pos, reason string) {
	err := p.refusal(pos, reason+"; use vm.backend=native")
	if !slices.ContainsFunc(p.refusals, func(known error) bool { return known.Error() == err.Error() }) {
		p.refusals = append(p.refusals, err)
	}
}
