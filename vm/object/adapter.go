package object

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// An adapter may have a method of this name and this result, which is no event. It lists further
// arguments for the real object's methods, by their names.
const samplesMethod = "Samples"

type table = map[string][][]any

// constructors is the entry of the table whose samples are each a function that makes another real object.
const constructors = "new"

// Bypassed begins a list of calls that may have gone straight to the real object, past the guards of its adapter.
const Bypassed = "(bypassed)"

// An adapter is what is known of the real object behind one.
type adapter struct {
	real reflect.Value // a pointer or an interface; not valid if there is none
	// samples returns a table whose values no call has had yet. It is nil if there is no such method.
	samples func() table
}

// Adapt looks for the real object that this one stands for. It must be called before the methods in this file.
func (o *Object) Adapt() {
	o.adapter = new(adapter)
	if lister, ok := o.Pointer().(interface{ Samples() table }); ok {
		o.adapter.samples = lister.Samples
	}
	const depth = 3
	o.adapter.real = o.search(o.pointer.Elem(), depth, true)
	if !o.adapter.real.IsValid() && o.HasSamples() {
		o.adapter.real = o.search(o.pointer.Elem(), depth, false)
	}
}

// search returns the first field below a value that the object stands for.
func (o *Object) search(v reflect.Value, depth int, needsArguments bool) reflect.Value {
	if v.Kind() == reflect.Pointer && !v.IsNil() {
		v = v.Elem()
	}
	if v.Kind() != reflect.Struct || depth == 0 {
		return reflect.Value{}
	}
	for i := range v.NumField() {
		address := reflect.NewAt(v.Field(i).Type(), v.Field(i).Addr().UnsafePointer()) // it need not be exported
		for _, candidate := range []reflect.Value{address.Elem(), address} {
			if o.standsFor(concrete(candidate), needsArguments) {
				return candidate
			}
		}
		if real := o.search(address.Elem(), depth-1, needsArguments); real.IsValid() {
			return real
		}
	}
	return reflect.Value{}
}

// concrete returns what a pointer or an interface holds. The result is not valid for nil, or any other value.
func concrete(v reflect.Value) reflect.Value {
	switch {
	case v.Kind() == reflect.Interface:
		return v.Elem()
	case v.Kind() == reflect.Pointer && !v.IsNil():
		return v
	}
	return reflect.Value{}
}

// namesake returns the method that a value has of some name.
func namesake(v reflect.Value, name string) (method, bool) {
	if !v.IsValid() {
		return method{}, false
	}
	all := methodsOf(v.Type())
	if i := slices.IndexFunc(all, func(m method) bool { return m.name == name }); i >= 0 {
		return all[i], true
	}
	return method{}, false
}

// standsFor reports whether a value has most of the object's events as methods and, if that is needed, takes arguments in one.
func (o *Object) standsFor(v reflect.Value, needsArguments bool) bool {
	events, shared, supplies := 0, 0, !needsArguments
	for _, m := range o.all() {
		if !m.takesNothing {
			continue
		}
		events++
		if theirs, ok := namesake(v, m.name); ok {
			shared++
			supplies = supplies || !theirs.takesNothing
		}
	}
	return supplies && 2*shared > events
}

// HasSamples reports whether the adapter lists further arguments.
func (o *Object) HasSamples() bool { return o.adapter.samples != nil }

// TakesArguments reports whether the real object's method for an event does.
func (o *Object) TakesArguments(event int) bool {
	m, ok := namesake(concrete(o.adapter.real), o.methods[event].name)
	return ok && !m.takesNothing
}

// realMethod returns the real object's method for an event, which must have one.
func (o *Object) realMethod(event int) reflect.Value {
	real := concrete(o.adapter.real)
	m, _ := namesake(real, o.methods[event].name)
	return real.Method(m.index)
}

func (o *Object) listed(name string) [][]any {
	if o.adapter.samples == nil {
		return nil
	}
	return o.adapter.samples()[name]
}

// Samples returns how many an event has. The first is the adapter's own method.
func (o *Object) Samples(event int) int { return 1 + len(o.listed(o.methods[event].name)) }

// CheckSamples returns an error if one does not suit its method.
func (o *Object) CheckSamples() error {
	if o.adapter.samples == nil {
		return nil
	}
	real, all := concrete(o.adapter.real), o.adapter.samples()
	place := o.Name() + "." + samplesMethod
	if !real.IsValid() {
		return fmt.Errorf("%s: the adapter has no field that holds the object to which these arguments go", place)
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		f := real.MethodByName(name)
		for i, sample := range all[name] {
			var err error
			switch {
			case name == constructors:
				_, err = o.constructor(sample)
			case !f.IsValid():
				return fmt.Errorf("%s: %v has no method %s", place, real.Type(), name)
			default:
				_, err = bind(f.Type(), sample)
			}
			if err != nil {
				return fmt.Errorf("%s: sample %d of %s %w", place, i+1, name, err)
			}
		}
	}
	return nil
}

// bind gives values the types of a function's parameters. A constant in a table has lost its type.
func bind(f reflect.Type, values []any) ([]reflect.Value, error) {
	if n := f.NumIn(); len(values) != n && (!f.IsVariadic() || len(values) < n-1) {
		return nil, fmt.Errorf("has %d arguments, and the method is a %v", len(values), f)
	}
	args := make([]reflect.Value, len(values))
	for i, value := range values {
		t, v := parameter(f, i), reflect.ValueOf(value)
		switch {
		case !v.IsValid():
			args[i] = reflect.Zero(t)
		case v.Type().AssignableTo(t), v.CanConvert(t) && (t.Kind() != reflect.String || v.Kind() == reflect.String):
			args[i] = v.Convert(t)
		default:
			return nil, fmt.Errorf("has a %T where the method takes a %v", value, t)
		}
	}
	return args, nil
}

func parameter(f reflect.Type, i int) reflect.Type {
	if last := f.NumIn() - 1; f.IsVariadic() && i >= last {
		return f.In(last).Elem()
	}
	return f.In(i)
}

// Try calls an event's method with one of its samples.
func (o *Object) Try(event, sample int) Result {
	m := o.methods[event]
	theirs, ok := namesake(concrete(o.adapter.real), m.name)
	if ok && o.HasSamples() { // the adapter's line says less
		m.place = theirs.place
	}
	if sample == 0 || !ok { // the adapter may have let go of its object
		return o.try(m, o.pointer.Method(m.index), nil)
	}
	f := o.realMethod(event)
	args, _ := bind(f.Type(), o.listed(m.name)[sample-1]) // CheckSamples has passed it
	return o.try(m, f, args)
}

// Describe names a sample for a message, as in Write([]byte("ab")).
func (o *Object) Describe(event, sample int) string {
	name := o.methods[event].name
	if sample == 0 {
		return o.Name() + "." + name
	}
	var args []string
	for _, value := range o.listed(name)[sample-1] {
		switch v := reflect.ValueOf(value); {
		case !v.IsValid():
			args = append(args, "nil")
		case v.Kind() == reflect.String:
			args = append(args, fmt.Sprintf("%q", value))
		case v.Kind() <= reflect.Complex128:
			args = append(args, fmt.Sprint(value))
		case v.Type() == reflect.TypeFor[[]byte]():
			args = append(args, fmt.Sprintf("[]byte(%q)", value))
		default:
			args = append(args, "a "+v.Type().String())
		}
	}
	return name + "(" + strings.Join(args, ", ") + ")"
}

// constructor returns the function in a sample that makes a real object.
func (o *Object) constructor(sample []any) (reflect.Value, error) {
	want := o.adapter.real.Type()
	if len(sample) == 1 {
		f := reflect.ValueOf(sample[0])
		if f.Kind() == reflect.Func && f.Type().NumIn() == 0 && f.Type().NumOut() > 0 && f.Type().Out(0).AssignableTo(want) && o.adapter.real.CanSet() {
			return f, nil
		}
	}
	return reflect.Value{}, fmt.Errorf("must be one func() %v", want)
}
