package lower

import (
	"fmt"
	"go/types"
	"os"
	"reflect"
	"runtime"
	"strings"
	"unsafe"
	"weak"

	"golang.org/x/tools/go/ssa"

	"github.com/proviso-go/proviso/runner/internal/host/backend/interpret/rtype"
)

// A prepared call has its function and arguments. If it was deferred, it is given
// the frame that deferred it.
type prepared func(deferrer *Frame) []reflect.Value

func (l *lowering) call(instr *ssa.Call) {
	to := l.register(instr)
	prepare := l.prepare(instr.Common())
	l.add(func(f *Frame) {
		var deferrer *Frame
		if f.fn.wrapper { // it is not a call of its own, as far as recover goes
			deferrer = f.deferrer
		}
		copy(f.registers[to:], prepare(f)(deferrer))
	})
}

func (l *lowering) deferCall(instr *ssa.Defer) {
	prepare := l.prepare(instr.Common())
	stack := -1
	if instr.DeferStack != nil { // the body of a range over a function defers for the function around it
		stack = l.register(instr.DeferStack)
	}
	l.add(func(f *Frame) {
		call := prepare(f)
		if stack >= 0 {
			f = (*Frame)(f.registers[stack].UnsafePointer())
		}
		f.deferred = append(f.deferred, func() { call(f) })
	})
}

func (l *lowering) prepare(call *ssa.CallCommon) func(*Frame) prepared {
	operands := l.registers(call.Args)
	switch callee := call.Value.(type) {
	case *ssa.Builtin:
		do := l.builtin(callee.Name(), call)
		return func(f *Frame) prepared {
			args := f.values(operands)
			return func(*Frame) []reflect.Value {
				if result := do(f, args); result.IsValid() {
					return []reflect.Value{result}
				}
				return nil
			}
		}
	case *ssa.Function:
		fn := l.function(callee)
		return func(f *Frame) prepared {
			args := f.values(operands)
			return func(deferrer *Frame) []reflect.Value { return fn.call(args, nil, deferrer) }
		}
	}
	if call.IsInvoke() {
		return l.prepareMethod(call.Method, append([]int{l.register(call.Value)}, operands...))
	}
	r := l.register(call.Value)
	return func(f *Frame) prepared {
		callee, args := f.registers[r], f.values(operands)
		return func(deferrer *Frame) []reflect.Value {
			if deferrer != nil && !callee.IsNil() {
				if c, ok := l.recoverers.Load(weak.Make(identity(callee))); ok {
					return c.(closure).fn.call(args, c.(closure).captured, deferrer)
				}
			}
			return callValue(callee, args)
		}
	}
}

// prepareMethod is for a call through the interface value in the first register.
func (l *lowering) prepareMethod(method *types.Func, operands []int) func(*Frame) prepared {
	id := method.Id()
	return func(f *Frame) prepared {
		args := f.values(operands)
		x := args[0]
		if x.IsNil() {
			panicNil()
		}
		args[0] = x.Elem()
		if fn := l.methods[args[0].Type()][id]; fn != nil {
			return func(deferrer *Frame) []reflect.Value { return fn.call(args, nil, deferrer) }
		}
		m, _ := x.Type().MethodByName(method.Name())
		return func(*Frame) []reflect.Value { return rtype.Compiled(x, m.Index)(args[1:]) }
	}
}

type closure struct {
	fn       *function
	captured []reflect.Value
}

// funcValue returns a func that compiled code can call.
func (p *Program) funcValue(fn *function, t reflect.Type, captured []reflect.Value) reflect.Value {
	if fn.compiled.IsValid() {
		return fn.compiled
	}
	v := reflect.MakeFunc(t, func(args []reflect.Value) []reflect.Value { return fn.call(args, captured, nil) })
	if fn.recovers || fn.wrapper {
		key := weak.Make(identity(v))
		p.recoverers.Store(key, closure{fn, captured})
		runtime.AddCleanup(identity(v), p.recoverers.Delete, any(key))
	}
	return v
}

// identity returns the object that a func value points to.
func identity(f reflect.Value) *byte { return *(**byte)(addressOf(f)) }

// A builtin returns the zero Value if it has no result.
type builtin func(f *Frame, args []reflect.Value) reflect.Value

func effect(do func(args []reflect.Value)) builtin {
	return func(_ *Frame, args []reflect.Value) reflect.Value {
		do(args)
		return reflect.Value{}
	}
}

func (l *lowering) builtin(name string, call *ssa.CallCommon) builtin {
	switch name {
	case "len", "cap":
		size := map[string]func(reflect.Value) int{"len": reflect.Value.Len, "cap": reflect.Value.Cap}[name]
		return func(_ *Frame, args []reflect.Value) reflect.Value { return reflect.ValueOf(size(args[0])) }
	case "append":
		return func(_ *Frame, args []reflect.Value) reflect.Value {
			return reflect.AppendSlice(args[0], convert(args[0].Type(), args[1]))
		}
	case "copy":
		return func(_ *Frame, args []reflect.Value) reflect.Value {
			return reflect.ValueOf(reflect.Copy(args[0], args[1]))
		}
	case "min", "max":
		return func(_ *Frame, args []reflect.Value) reflect.Value { return extreme(name == "min", args) }
	case "delete":
		return effect(func(args []reflect.Value) { args[0].SetMapIndex(args[1], reflect.Value{}) })
	case "clear":
		return effect(func(args []reflect.Value) { args[0].Clear() })
	case "close":
		return effect(func(args []reflect.Value) { args[0].Close() })
	case "panic":
		return effect(func(args []reflect.Value) { panic(args[0].Interface()) })
	case "print", "println":
		return effect(func(args []reflect.Value) { printValues(name == "println", args) })
	case "recover":
		return func(f *Frame, _ []reflect.Value) reflect.Value {
			var r any
			if f.deferrer != nil {
				r, f.deferrer.panicking = f.deferrer.panicking, nil
			}
			return reflect.ValueOf(&r).Elem()
		}
	case "ssa:deferstack":
		return func(f *Frame, _ []reflect.Value) reflect.Value {
			return reflect.ValueOf((*struct{})(unsafe.Pointer(f)))
		}
	case "ssa:wrapnilchk":
		return func(_ *Frame, args []reflect.Value) reflect.Value {
			t := args[0].Type().Elem()
			if args[0].IsNil() {
				panic(runtimeError(fmt.Sprintf("value method %s.%s.%s called using nil *%[2]s pointer", t.PkgPath(), t.Name(), args[2])))
			}
			return args[0]
		}
	}
	l.refuse(call.Pos(), "cannot run the built-in function "+name)
	return nil
}

func extreme(least bool, args []reflect.Value) reflect.Value {
	best := copyOf(args[0])
	for _, x := range args[1:] {
		switch {
		case x.CanInt():
			best.SetInt(pick(least, best.Int(), x.Int()))
		case x.CanUint():
			best.SetUint(pick(least, best.Uint(), x.Uint()))
		case x.CanFloat():
			best.SetFloat(pick(least, best.Float(), x.Float()))
		default:
			best.SetString(pick(least, best.String(), x.String()))
		}
	}
	return best
}

func pick[T int64 | uint64 | float64 | string](least bool, a, b T) T {
	if least {
		return min(a, b)
	}
	return max(a, b)
}

func printValues(line bool, args []reflect.Value) {
	texts := make([]string, len(args))
	for i, x := range args {
		texts[i] = fmt.Sprintf("%#v", x)
		if x.Kind() == reflect.String {
			texts[i] = x.String()
		} else if x.CanUint() {
			texts[i] = fmt.Sprint(x.Uint())
		}
	}
	if line {
		fmt.Fprintln(os.Stderr, strings.Join(texts, " "))
	} else {
		fmt.Fprint(os.Stderr, strings.Join(texts, ""))
	}
}
