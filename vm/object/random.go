package object

import (
	"context"
	"errors"
	"io"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
)

// This file makes up arguments. Most are small, so that sizes often match, and no string is empty,
// or a likely name of a file or a host.

var (
	numbers = []int64{0, 0, 1, 1, 1, 2, 2, 3, 5, 8, 16, 100, 200, 404, 512, 4096, 70000, -1}
	texts   = []string{"zq", "zq", "zq", "zr", "zq/", "zq zr\n", "éz", "7193"}
	// fitting has values for the commonest interfaces.
	fitting = []func(*rand.Rand) any{
		func(*rand.Rand) any { return context.Background() },
		func(*rand.Rand) any { return io.Discard },
		func(r *rand.Rand) any { return strings.NewReader(pick(r, texts)) },
		func(*rand.Rand) any { return errors.New("a") },
		func(r *rand.Rand) any { return pick(r, []any{1, "zq", new(any), new(any), new(string), new(int)}) },
	}
)

func pick[T any](r *rand.Rand, list []T) T { return list[r.IntN(len(list))] }

// Vary may replace the real object by one that another of the adapter's constructors makes.
func (o *Object) Vary(r *rand.Rand) {
	others := o.listed(constructors)
	if len(others) == 0 || r.IntN(2) == 0 {
		return
	}
	f, _ := o.constructor(pick(r, others)) // CheckSamples has passed it
	if made, failed := o.invoke(&o.methods[0], f, nil); failed == nil && !made[0].IsZero() {
		o.adapter.real.Set(made[0])
	}
}

// TryRandom calls an event's method with one of its samples, with a sample that it has changed, or with made-up arguments.
// If it is to be cautious, it takes a sample.
func (o *Object) TryRandom(event int, r *rand.Rand, cautious bool) Result {
	if cautious || !o.TakesArguments(event) || r.IntN(4) == 0 {
		return o.Try(event, r.IntN(o.Samples(event)))
	}
	m, f := o.methods[event], o.realMethod(event)
	g := generator{Rand: r}
	if o.HasSamples() && r.IntN(2) == 0 {
		g.table = o.adapter.samples()
	}
	t := f.Type()
	var args []reflect.Value
	if samples := g.table[m.name]; len(samples) > 0 && r.IntN(2) == 0 {
		if args, _ = bind(t, pick(r, samples)); len(args) > 0 {
			i := r.IntN(len(args))
			args[i] = g.changed(args[i])
		}
		return o.try(m, f, args)
	}
	n := t.NumIn()
	if t.IsVariadic() {
		n += pick(r, []int{-1, -1, 0, 0, 1, 2, 3, 4})
	}
	for i := range n {
		args = append(args, g.value(parameter(t, i), 0))
	}
	return o.try(m, f, args)
}

// A generator may also draw on the values that any method has in its samples.
type generator struct {
	*rand.Rand
	table table
}

// known returns one of those that has a type, if it finds any.
func (g generator) known(t reflect.Type) (v reflect.Value, ok bool) {
	var found []reflect.Value
	for _, name := range slices.Sorted(maps.Keys(g.table)) {
		for _, value := range slices.Concat(g.table[name]...) {
			if v := reflect.ValueOf(value); name != constructors && v.IsValid() && v.Type().AssignableTo(t) {
				found = append(found, v.Convert(t))
			}
		}
	}
	if found == nil {
		return v, false
	}
	return pick(g.Rand, found), true
}

// changed returns another value, or the same struct with another value in one field.
func (g generator) changed(v reflect.Value) reflect.Value {
	if v.Kind() != reflect.Pointer || v.IsNil() || v.Elem().Kind() != reflect.Struct {
		return g.value(v.Type(), 0)
	}
	g.fill(v.Elem(), 0)
	return v
}

func (g generator) value(t reflect.Type, depth int) reflect.Value {
	v := reflect.New(t).Elem()
	const deepest = 3
	if depth > deepest {
		return v
	}
	if g.table != nil && g.IntN(2) == 0 {
		if known, ok := g.known(t); ok {
			return known
		}
	}
	switch n := pick(g.Rand, numbers); t.Kind() {
	case reflect.Bool:
		v.SetBool(g.IntN(2) == 0)
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64, reflect.Float32, reflect.Float64:
		v.Set(reflect.ValueOf(n).Convert(t))
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		v.SetUint(uint64(max(n, 0)))
	case reflect.Uintptr: // mostly a descriptor, and a small one would be in use
		v.SetUint(1<<64 - 1)
	case reflect.String:
		v.SetString(pick(g.Rand, texts))
	case reflect.Slice:
		v.Set(g.slice(t, int(max(n, 0)), depth))
	case reflect.Map:
		v.Set(reflect.MakeMap(t))
	case reflect.Pointer:
		v.Set(reflect.New(t.Elem()).Convert(t))
		v.Elem().Set(g.value(t.Elem(), depth+1))
	case reflect.Struct:
		for range g.IntN(4) {
			g.fill(v, depth)
		}
	case reflect.Func:
		v.Set(noOp(t))
	case reflect.Interface:
		for _, f := range fitting {
			if value := reflect.ValueOf(f(g.Rand)); value.Type().Implements(t) && (t.NumMethod() > 0 || value.NumMethod() == 0) {
				v.Set(value)
			}
		}
	}
	return v
}

func (g generator) slice(t reflect.Type, n, depth int) reflect.Value {
	if t.Elem() == reflect.TypeFor[byte]() {
		return reflect.ValueOf([]byte(strings.Repeat("ab\n", n/3+1)[:n])).Convert(t)
	}
	v := reflect.MakeSlice(t, n%4, n%4)
	for i := range v.Len() {
		v.Index(i).Set(g.value(t.Elem(), depth+1))
	}
	return v
}

// fill sets one field of a struct. Names and sizes matter most often.
func (g generator) fill(v reflect.Value, depth int) {
	var fields, likely []int
	for i := range v.NumField() {
		if f := v.Type().Field(i); f.IsExported() {
			fields = append(fields, i)
			if IsSize(f.Name) || f.Name == "Name" {
				likely = append(likely, i)
			}
		}
	}
	if likely != nil && g.IntN(3) > 0 {
		fields = likely
	}
	if fields != nil {
		f := v.Field(pick(g.Rand, fields))
		f.Set(g.value(f.Type(), depth+1))
	}
}

// IsSize reports whether a field's name says that it counts what later calls must supply.
func IsSize(name string) bool {
	return slices.ContainsFunc([]string{"Size", "Len", "Length", "Count"}, func(end string) bool { return strings.HasSuffix(name, end) })
}

// noOp returns a function that returns zero values.
func noOp(t reflect.Type) reflect.Value {
	return reflect.MakeFunc(t, func([]reflect.Value) (results []reflect.Value) {
		for i := range t.NumOut() {
			results = append(results, reflect.Zero(t.Out(i)))
		}
		return results
	})
}

// doors are the types through which an object acts on other processes and machines.
var doors = []string{
	"net.Conn", "net.PacketConn", "net.Listener", "net.Dialer", "net.Resolver", "net.netFD",
	"net/http.RoundTripper", "net/http.Transport", "os.Process", "os/exec.Cmd", "syscall.RawConn",
}

// IsDoor reports whether a type, as in net/http.Transport, is one through which made-up arguments could do harm elsewhere.
func IsDoor(name string) bool { return slices.Contains(doors, name) }

// Door returns such a type that the real object has among its fields, at any depth, or "".
func (o *Object) Door() string {
	real := concrete(o.adapter.real)
	if !real.IsValid() {
		return ""
	}
	queue, seen := []reflect.Type{real.Type()}, map[reflect.Type]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		t := queue[0]
		if name := t.PkgPath() + "." + t.Name(); IsDoor(name) {
			return name
		} else if seen[t] {
			continue
		}
		seen[t] = true
		switch t.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map, reflect.Chan:
			queue = append(queue, t.Elem())
		case reflect.Struct:
			for i := range t.NumField() {
				queue = append(queue, t.Field(i).Type)
			}
		}
	}
	return ""
}
