package lower

import (
	"fmt"
	"go/token"
	"go/types"
	"reflect"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/tools/go/ssa"
)

// operate queues the compiled operation of an instruction.
func (l *lowering) operate(instr ssa.Instruction) {
	switch instr := instr.(type) {
	case *ssa.Phi, *ssa.Extract, *ssa.DebugRef:
	case *ssa.Call:
		l.call(instr)
	case *ssa.Defer:
		l.deferCall(instr)
	case *ssa.Go:
		prepare := l.prepare(instr.Common())
		l.add(func(f *Frame) { go prepare(f)(nil) })
	case *ssa.RunDefers:
		l.add((*Frame).runDeferred)
	case *ssa.Return:
		results := l.registers(instr.Results)
		l.addSafe(func(f *Frame) { f.results = f.values(results) })
	case *ssa.Panic:
		x := l.register(instr.X)
		implicit := !instr.Pos().IsValid()
		l.add(func(f *Frame) {
			if implicit {
				panicRange(f.registers[x].Elem().String())
			}
			panic(f.registers[x].Interface())
		})
	case *ssa.Store:
		address, x := l.register(instr.Addr), l.register(instr.Val)
		l.add(func(f *Frame) { target(f.registers[address]).Set(f.registers[x]) })
	case *ssa.MapUpdate:
		m, key, x := l.register(instr.Map), l.register(instr.Key), l.register(instr.Value)
		l.add(func(f *Frame) { f.registers[m].SetMapIndex(f.registers[key], f.registers[x]) })
	case *ssa.Send:
		c, x := l.register(instr.Chan), l.register(instr.X)
		l.add(func(f *Frame) { f.registers[c].Send(f.registers[x]) })
	case *ssa.Select:
		l.selectCase(instr)
	case *ssa.Next:
		iterator, to := l.register(instr.Iter), l.register(instr)
		l.addSafe(func(f *Frame) { f.registers[iterator].Interface().(next)(f.registers[to:]) })
	case ssa.Value:
		l.evaluate(instr)
	}
}

func (l *lowering) evaluate(v ssa.Value) {
	to := l.register(v)
	if _, ok := v.Type().(*types.Tuple); ok {
		get := l.commaOK(v)
		l.add(func(f *Frame) {
			x, ok := get(f)
			f.registers[to], f.registers[to+1] = x, reflect.ValueOf(ok)
		})
	} else if get := l.expression(v); get != nil {
		l.add(l.guardOrder(v, func(f *Frame) { f.registers[to] = get(f) }))
	} else {
		l.refuse(l.pos, "cannot run the operation "+v.String())
	}
}

// commaOK returns the function that evaluates what has a form with two results.
func (l *lowering) commaOK(v ssa.Value) func(*Frame) (reflect.Value, bool) {
	switch v := v.(type) {
	case *ssa.Lookup:
		m, key := l.register(v.X), l.register(v.Index)
		zero := reflect.Zero(l.typeOf(v.X.Type()).Elem())
		return func(f *Frame) (reflect.Value, bool) {
			if x := f.registers[m].MapIndex(f.registers[key]); x.IsValid() {
				return x, true
			}
			return zero, false
		}
	case *ssa.TypeAssert:
		x := l.register(v.X)
		t := l.typeOf(v.AssertedType)
		return func(f *Frame) (reflect.Value, bool) {
			switch held := f.registers[x].Elem(); {
			case !held.IsValid():
			case held.Type() == t:
				return held, true
			case t.Kind() == reflect.Interface && held.Type().Implements(t):
				return assigned(t, held), true
			}
			return reflect.Zero(t), false
		}
	}
	c := l.register(v.(*ssa.UnOp).X)
	return func(f *Frame) (reflect.Value, bool) { return f.registers[c].Recv() }
}

type expression = func(*Frame) reflect.Value

func (l *lowering) unary(x ssa.Value, do func(x reflect.Value) reflect.Value) expression {
	r := l.register(x)
	return func(f *Frame) reflect.Value { return do(f.registers[r]) }
}

func (l *lowering) binary(x, y ssa.Value, do func(x, y reflect.Value) reflect.Value) expression {
	r, s := l.register(x), l.register(y)
	return func(f *Frame) reflect.Value { return do(f.registers[r], f.registers[s]) }
}

// expression returns the function that evaluates v, or nil if there is none.
func (l *lowering) expression(v ssa.Value) expression {
	t := l.typeOf(v.Type())
	switch v := v.(type) {
	case *ssa.Alloc:
		return func(*Frame) reflect.Value { return reflect.New(t.Elem()) }
	case *ssa.UnOp:
		switch v.Op {
		case token.MUL:
			return l.unary(v.X, func(p reflect.Value) reflect.Value { return copyOf(target(p)) })
		case token.ARROW:
			return first(l.commaOK(v))
		}
	case *ssa.BinOp:
		if v.Op == token.EQL || v.Op == token.NEQ {
			return l.binary(v.X, v.Y, func(x, y reflect.Value) reflect.Value {
				return retyped(t, reflect.ValueOf(equal(x, y) == (v.Op == token.EQL)))
			})
		}
	case *ssa.Lookup:
		return first(l.commaOK(v))
	case *ssa.TypeAssert:
		x := l.register(v.X)
		assert := l.commaOK(v)
		onlyChecks := len(*v.Referrers()) == 0 && types.Identical(v.X.Type(), v.AssertedType) // as a method value does
		return func(f *Frame) reflect.Value {
			result, ok := assert(f)
			if !ok && onlyChecks {
				panicNil()
			} else if !ok {
				l.panicAssertion(f.registers[x], t, v.AssertedType)
			}
			return result
		}
	case *ssa.FieldAddr:
		field := l.typeOf(v.X.Type()).Elem().Field(v.Field)
		return l.unary(v.X, func(p reflect.Value) reflect.Value {
			target(p)              // panics at nil
			if field.Name == "_" { // what a literal gives it is dropped
				return reflect.New(field.Type)
			}
			return reflect.NewAt(field.Type, unsafe.Add(p.UnsafePointer(), field.Offset))
		})
	case *ssa.Field:
		offset := l.typeOf(v.X.Type()).Field(v.Field).Offset
		return l.unary(v.X, func(x reflect.Value) reflect.Value { return reflect.NewAt(t, unsafe.Add(addressOf(x), offset)).Elem() })
	case *ssa.IndexAddr:
		return l.binary(v.X, v.Index, func(x, i reflect.Value) reflect.Value { return element(x, i).Addr() })
	case *ssa.Index:
		return l.binary(v.X, v.Index, element)
	case *ssa.Slice:
		return l.slice(v, t)
	case *ssa.MakeInterface:
		return l.unary(v.X, func(x reflect.Value) reflect.Value { return assigned(t, x) })
	case *ssa.ChangeInterface:
		return l.unary(v.X, func(x reflect.Value) reflect.Value { return convert(t, x) })
	case *ssa.ChangeType:
		return l.unary(v.X, func(x reflect.Value) reflect.Value { return convert(t, x) })
	case *ssa.Convert:
		return l.unary(v.X, func(x reflect.Value) reflect.Value { return convert(t, x) })
	case *ssa.SliceToArrayPointer:
		return l.unary(v.X, func(x reflect.Value) reflect.Value {
			if x.Len() < t.Elem().Len() {
				panic(runtimeError(fmt.Sprintf("runtime error: cannot convert slice with length %d to array or pointer to array with length %d", x.Len(), t.Elem().Len())))
			}
			return retyped(t, reflect.NewAt(t.Elem(), x.UnsafePointer()))
		})
	case *ssa.MakeSlice:
		return l.binary(v.Len, v.Cap, func(length, capacity reflect.Value) reflect.Value {
			checked := make([]struct{}, integer(length), integer(capacity))
			return reflect.MakeSlice(t, len(checked), cap(checked))
		})
	case *ssa.MakeMap:
		return func(*Frame) reflect.Value { return reflect.MakeMap(t) }
	case *ssa.MakeChan:
		both := reflect.ChanOf(reflect.BothDir, t.Elem())
		return l.unary(v.Size, func(size reflect.Value) reflect.Value {
			return retyped(t, reflect.MakeChan(both, cap(make(chan struct{}, integer(size)))))
		})
	case *ssa.MakeClosure:
		fn := l.function(v.Fn.(*ssa.Function))
		captured := l.registers(v.Bindings)
		return func(f *Frame) reflect.Value { return l.funcValue(fn, t, f.values(captured)) }
	case *ssa.Range:
		return l.unary(v.X, func(x reflect.Value) reflect.Value { return reflect.ValueOf(iterate(x)) })
	}
	return nil
}

func first(get func(*Frame) (reflect.Value, bool)) expression {
	return func(f *Frame) reflect.Value {
		x, _ := get(f)
		return x
	}
}

func target(pointer reflect.Value) reflect.Value {
	if pointer.IsNil() {
		panicNil()
	}
	return pointer.Elem()
}

func integer(v reflect.Value) int {
	if v.CanInt() {
		return int(v.Int())
	}
	return int(v.Uint())
}

func equal(x, y reflect.Value) bool {
	switch x.Kind() {
	case reflect.Func, reflect.Map, reflect.Slice: // one of them is nil
		return x.IsNil() && y.IsNil()
	case reflect.Pointer, reflect.Chan:
		return x.UnsafePointer() == y.UnsafePointer()
	case reflect.Struct, reflect.Array:
		y = retyped(x.Type(), y)
	}
	return x.Interface() == y.Interface()
}

// element indexes a string, a slice, an array or a pointer to one.
func element(x, i reflect.Value) reflect.Value {
	if x.Kind() == reflect.Pointer {
		x = target(x)
	}
	bounds := make([]struct{}, x.Len())
	if i.CanInt() {
		_ = bounds[i.Int()]
	} else {
		_ = bounds[i.Uint()]
	}
	return x.Index(integer(i))
}

func (l *lowering) slice(v *ssa.Slice, t reflect.Type) expression {
	bound := func(b ssa.Value) func(*Frame, int) int {
		if b == nil {
			return func(_ *Frame, otherwise int) int { return otherwise }
		}
		r := l.register(b)
		return func(f *Frame, _ int) int { return integer(f.registers[r]) }
	}
	operand := l.register(v.X)
	low, high, limit := bound(v.Low), bound(v.High), bound(v.Max)
	return func(f *Frame) reflect.Value {
		x := f.registers[operand]
		if x.Kind() == reflect.String {
			return retyped(t, reflect.ValueOf(x.String()[low(f, 0):high(f, x.Len())]))
		}
		if x.Kind() == reflect.Pointer {
			x = target(x)
		}
		i, j, k := low(f, 0), high(f, x.Len()), limit(f, x.Cap())
		if i < 0 || j < i || k < j || x.Cap() < k {
			panicSlice(x, i, j, k, v.Max != nil)
		}
		return retyped(t, x.Slice3(i, j, k))
	}
}

// convert does every conversion but those between integers.
func convert(t reflect.Type, x reflect.Value) reflect.Value {
	result := reflect.New(t).Elem()
	switch to, from := t.Kind(), x.Kind(); {
	case to == reflect.Interface:
		if !x.IsNil() {
			result.Set(x.Elem())
		}
	case to == from:
		return retyped(t, x)
	case to == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return retyped(t, reflect.ValueOf([]byte(x.String())))
	case to == reflect.Slice:
		return retyped(t, reflect.ValueOf([]rune(x.String())))
	case from == reflect.Slice && x.Type().Elem().Kind() == reflect.Uint8:
		result.SetString(string(*(*[]byte)(addressOf(x))))
	case from == reflect.Slice:
		result.SetString(string(*(*[]rune)(addressOf(x))))
	case to == reflect.Float32 && x.CanInt(): // rounded once
		result.SetFloat(float64(float32(x.Int())))
	case to == reflect.Float32 && x.CanUint():
		result.SetFloat(float64(float32(x.Uint())))
	case x.CanFloat() && to == reflect.Uint32:
		result.SetUint(uint64(uint32(x.Float())))
	case x.CanFloat() && (result.CanInt() || result.CanUint()) && t.Size() <= 4: // the compiler goes through int32
		return reflect.ValueOf(int32(x.Float())).Convert(t)
	default:
		return x.Convert(t)
	}
	return result
}

// A next advances an iteration. It stores whether there is more, the key and the value.
type next func(into []reflect.Value)

func iterate(x reflect.Value) next {
	if x.Kind() == reflect.Map {
		entries := x.MapRange()
		return func(into []reflect.Value) {
			more := entries.Next()
			into[0] = reflect.ValueOf(more)
			if more {
				into[1], into[2] = entries.Key(), entries.Value()
			}
		}
	}
	text := x.String()
	at := 0
	return func(into []reflect.Value) {
		r, size := utf8.DecodeRuneInString(text[at:])
		into[0], into[1], into[2] = reflect.ValueOf(size > 0), reflect.ValueOf(at), reflect.ValueOf(r)
		at += size
	}
}

func (l *lowering) selectCase(v *ssa.Select) {
	type communication struct{ channel, sent, received int }
	var cases []communication
	to := l.register(v)
	received := to + 2
	for _, s := range v.States {
		c := communication{channel: l.register(s.Chan), sent: -1, received: received}
		if s.Dir == types.SendOnly {
			c.sent = l.register(s.Send)
		} else {
			received++
		}
		cases = append(cases, c)
	}
	l.add(func(f *Frame) {
		list := make([]reflect.SelectCase, len(cases))
		for i, c := range cases {
			list[i] = reflect.SelectCase{Dir: reflect.SelectRecv, Chan: f.registers[c.channel]}
			if c.sent >= 0 {
				list[i].Dir, list[i].Send = reflect.SelectSend, f.registers[c.sent]
			}
		}
		if !v.Blocking {
			list = append(list, reflect.SelectCase{Dir: reflect.SelectDefault})
		}
		chosen, x, ok := reflect.Select(list)
		if chosen == len(cases) {
			chosen = -1
		} else if x.IsValid() {
			f.registers[cases[chosen].received] = x
		}
		f.registers[to], f.registers[to+1] = reflect.ValueOf(chosen), reflect.ValueOf(ok)
	})
}
