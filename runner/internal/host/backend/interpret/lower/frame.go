package lower

import (
	"reflect"
	"slices"
	"unsafe"
)

// A function is one of the program's, or a compiled one.
type function struct {
	compiled reflect.Value

	name string // in yaegi's text
	body func(*Frame)
	// registers holds the constants. The parameters come first, then the captured variables.
	registers []reflect.Value
	types     []reflect.Type // of the registers that yaegi sets
	batches   [][]operation

	defers, recovers, wrapper bool
	epilogue                  int // the batch that loads the results after the deferred calls
}

// An operation is one compiled instruction.
type operation struct {
	run   func(*Frame)
	place int // for [Stack], or 0
}

// A Frame is a call in progress. No register's value is ever changed in place.
type Frame struct {
	fn        *function
	registers []reflect.Value
	results   []reflect.Value

	deferred  []func()
	panicking any
	deferrer  *Frame // the frame whose panic this call may recover
}

func (fn *function) call(args, captured []reflect.Value, deferrer *Frame) []reflect.Value {
	if fn.compiled.IsValid() {
		return callValue(fn.compiled, args)
	}
	f := &Frame{fn: fn, registers: slices.Clone(fn.registers), deferrer: deferrer}
	copy(f.registers[copy(f.registers, args):], captured)
	if !fn.defers {
		f.interpret()
		return f.results
	}
	f.protect(func() {
		f.interpret()
		f.runDeferred() // the SSA form forgets to, if only the body of a range over a function defers
	})
	f.do(fn.epilogue)
	return f.results
}

func callValue(f reflect.Value, args []reflect.Value) []reflect.Value {
	switch {
	case f.IsNil():
		panicNil()
	case f.Type().IsVariadic():
		return f.CallSlice(args)
	}
	return f.Call(args)
}

// A wrappedPanic is a panic on its way through yaegi, which would otherwise call the value's Error method.
type wrappedPanic struct{ value any }

func (f *Frame) interpret() {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case wrappedPanic:
			panic(r.value)
		default:
			panic(r)
		}
	}()
	f.fn.body(f)
}

// batch runs one batch of compiled operations. The interpreted text calls it.
func (f *Frame) batch(n int) {
	if n == 0 {
		return
	}
	defer func() {
		if r := recover(); r != nil {
			panic(wrappedPanic{r})
		}
	}()
	f.do(n)
}

func (f *Frame) do(batch int) {
	for _, op := range f.fn.batches[batch] {
		if op.place == 0 {
			op.run(f)
		} else {
			mark(op.place, op.run, f)
		}
	}
}

// protect calls run. If that panics, the deferred calls are made
// on top of its stack, where the place of the panic can still be found.
func (f *Frame) protect(run func()) {
	defer func() {
		if r := recover(); r != nil {
			f.panicking = r
			f.protect(f.runDeferred)
			if f.panicking != nil {
				panic(f.panicking)
			}
		}
	}()
	run()
}

func (f *Frame) runDeferred() {
	for n := len(f.deferred); n > 0; n = len(f.deferred) {
		call := f.deferred[n-1]
		f.deferred = f.deferred[:n-1]
		call()
	}
}

func (f *Frame) values(registers []int) []reflect.Value {
	list := make([]reflect.Value, len(registers))
	for i, r := range registers {
		list[i] = f.registers[r]
	}
	return list
}

// exports returns all that yaegi's text can name: for each basic type, a function
// that does a batch and then reads a register, and one that sets a register.
func exports() map[string]reflect.Value {
	m := map[string]reflect.Value{"Frame": reflect.ValueOf((*Frame)(nil)), "Do": reflect.ValueOf((*Frame).batch)}
	for _, export := range []func(map[string]reflect.Value){
		exportBasic[bool], exportBasic[string], exportBasic[float32], exportBasic[float64],
		exportBasic[int], exportBasic[int8], exportBasic[int16], exportBasic[int32], exportBasic[int64],
		exportBasic[uint], exportBasic[uint8], exportBasic[uint16], exportBasic[uint32], exportBasic[uint64], exportBasic[uintptr],
	} {
		export(m)
	}
	return m
}

func exportBasic[T any](m map[string]reflect.Value) {
	name := reflect.TypeFor[T]().Name()
	m["Get_"+name] = reflect.ValueOf(func(f *Frame, batch, register int) T {
		f.batch(batch)
		return *(*T)(addressOf(f.registers[register]))
	})
	m["Set_"+name] = reflect.ValueOf(func(f *Frame, register int, x T) {
		f.registers[register] = reflect.NewAt(f.fn.types[register], unsafe.Pointer(&x)).Elem()
	})
}

// copyOf returns a value that later writes to v leave as it is.
func copyOf(v reflect.Value) reflect.Value { return assigned(v.Type(), v) }

// assigned returns a new variable of type t that holds v.
func assigned(t reflect.Type, v reflect.Value) reflect.Value {
	result := reflect.New(t).Elem()
	result.Set(v)
	return result
}

// addressOf returns where a register's value, or a copy of it, lies.
func addressOf(v reflect.Value) unsafe.Pointer {
	if !v.CanAddr() {
		v = copyOf(v)
	}
	return unsafe.Pointer(v.UnsafeAddr())
}

// retyped returns a register's value as another type of the same layout.
func retyped(t reflect.Type, v reflect.Value) reflect.Value {
	if v.Type() == t {
		return v
	}
	return reflect.NewAt(t, addressOf(v)).Elem()
}
