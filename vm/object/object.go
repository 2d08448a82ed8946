// Package object, which is not for users, sees a Go value as a real object: each exported
// method without parameters is an event, named with a lower-case first letter, and a call is
// illegal if it panics or returns an error. An adapter is an object that stands for another, whose
// methods take arguments.
package object

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/proviso-go/proviso/vm"
)

// An Object is a value, and the methods that may be called on it.
type Object struct {
	pointer reflect.Value
	methods []method
	adapter *adapter // nil until Adapt is called
}

type method struct {
	index              int
	name, event, place string
	takesNothing       bool
	outcomes           []Outcome
}

// methodsByType holds a []method for each type.
var methodsByType sync.Map

// Of returns the object of a value, with these events in this order, or else with all. A value
// that is no pointer is copied to a variable, and so has the methods of its pointer too.
func Of(value any, events ...string) (*Object, error) {
	v := reflect.ValueOf(value)
	switch {
	case !v.IsValid(), v.Kind() == reflect.Pointer && v.IsNil():
		return nil, errors.New("the object is nil")
	case v.Kind() != reflect.Pointer:
		v = reflect.New(v.Type())
		v.Elem().Set(reflect.ValueOf(value))
	}
	o := &Object{pointer: v}
	all := o.all()
	if o.methods = slices.DeleteFunc(slices.Clone(all), func(m method) bool { return !m.takesNothing }); len(o.methods) == 0 {
		return nil, fmt.Errorf("%T has no exported method without parameters, and so no events; %s", value, adapt)
	}
	if len(events) == 0 {
		return o, nil
	}
	var only []method
	for n, event := range events {
		switch i := slices.IndexFunc(all, func(m method) bool { return m.event == event }); {
		case i < 0:
			return nil, fmt.Errorf("%s has no event %q, only %s", o.Name(), event, strings.Join(o.Events(), ", "))
		case !all[i].takesNothing:
			return nil, fmt.Errorf("%s is no event of %s, since its method has parameters; %s", event, o.Name(), adapt)
		case !slices.Contains(events[:n], event):
			only = append(only, all[i])
		}
	}
	o.methods = only
	return o, nil
}

const adapt = `"proviso adapter" writes a type that supplies arguments`

// all returns the exported methods.
func (o *Object) all() []method { return methodsOf(o.pointer.Type()) }

// methodsOf is quicker than reflection, which makes a type for each method that it looks up.
func methodsOf(t reflect.Type) []method {
	if known, ok := methodsByType.Load(t); ok {
		return known.([]method)
	}
	var list []method
	for i := range t.NumMethod() {
		m := t.Method(i)
		if m.Name == samplesMethod && m.Type.NumIn() == 1 && m.Type.NumOut() == 1 && m.Type.Out(0) == reflect.TypeFor[table]() {
			continue
		}
		takesNothing, outcomes := m.Type.NumIn() == 1, outcomesOf(m.Type)
		if t.Kind() == reflect.Pointer {
			if onValue, ok := t.Elem().MethodByName(m.Name); ok && onValue.Func.IsValid() {
				m = onValue // that of the pointer is only a wrapper
			}
		}
		first, size := utf8.DecodeRuneInString(m.Name)
		list = append(list, method{i, m.Name, string(unicode.ToLower(first)) + m.Name[size:], placeOf(m.Func), takesNothing, outcomes})
	}
	methodsByType.Store(t, list)
	return list
}

// placeOf returns "" for a function that has no source, as a promoted method has none.
func placeOf(function reflect.Value) string {
	if f := runtime.FuncForPC(function.Pointer()); f != nil {
		if file, line := f.FileLine(f.Entry()); strings.HasSuffix(file, ".go") {
			return fmt.Sprintf("%s:%d", file, line)
		}
	}
	return ""
}

// Name returns that of the object's type.
func (o *Object) Name() string {
	name, _, _ := strings.Cut(o.pointer.Type().Elem().Name(), "[")
	if name == "" {
		return "object"
	}
	return name
}

// Pointer returns the address of the object.
func (o *Object) Pointer() any { return o.pointer.Interface() }

// Events returns the events. Other methods name one by its index here.
func (o *Object) Events() []string {
	events := make([]string, len(o.methods))
	for i, m := range o.methods {
		events[i] = m.event
	}
	return events
}

// Uncalled returns the names of the methods that are not among the events.
func (o *Object) Uncalled() (names []string) {
	for _, m := range o.all() {
		if !slices.Contains(o.Events(), m.event) {
			names = append(names, m.name)
		}
	}
	return names
}

// Uncallable returns the names that the methods with parameters would have as events.
func (o *Object) Uncallable() (names []string) {
	for _, m := range o.all() {
		if !m.takesNothing {
			names = append(names, m.event)
		}
	}
	return names
}

// Call calls the method of an event, and returns nil if that was legal. Otherwise the
// violation's kind is [vm.Panic] or "error".
func (o *Object) Call(event int) (illegal *vm.Violation) {
	m := &o.methods[event]
	_, illegal = o.invoke(m, o.pointer.Method(m.index), nil)
	return illegal
}

// invoke calls a function for a method.
func (o *Object) invoke(m *method, f reflect.Value, args []reflect.Value) (results []reflect.Value, illegal *vm.Violation) {
	fail := func(kind string, cause any) {
		illegal = &vm.Violation{Kind: kind, Message: fmt.Sprint(cause), Place: m.place, Site: o.pointer.Type().String() + " " + m.event}
	}
	returned := false // before Go 1.21, recover does not tell of panic(nil)
	defer func() {
		r := recover()
		if !returned {
			fail(vm.Panic, r)
		}
	}()
	results = f.Call(args)
	if i := slices.IndexFunc(results, isError); i >= 0 {
		fail("error", results[i].Interface())
	}
	returned = true
	return results, illegal
}

// isError reports whether a result is declared as some kind of error, and is one. The zero
// value of a concrete type, such as a nil *PathError or Errno(0), is none.
func isError(result reflect.Value) bool {
	return result.Type().Implements(reflect.TypeFor[error]()) && !result.IsZero()
}

// Sequence formats calls for a message, and counts those that repeat: "open, read 9 times".
func Sequence(events []string) string {
	var parts []string
	for len(events) > 0 {
		n := slices.IndexFunc(events, func(e string) bool { return e != events[0] })
		if n < 0 {
			n = len(events)
		}
		if n > 4 {
			parts = append(parts, fmt.Sprintf("%s %d times", events[0], n))
		} else {
			parts = append(parts, events[:n]...)
		}
		events = events[n:]
	}
	return `"` + strings.Join(parts, ", ") + `"`
}
