// Package gofunc is the format of models in Go: a function that returns a chart, a system
// or a real object.
package gofunc

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/audit"
	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/model"
	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
	"github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
)

// FileFormat is Go's entry in the table of formats.
var FileFormat = &model.Format{
	Name: "a Go model", Form: "DIR:Func", Reading: model.Source,
	Has:  model.Features,
	Load: load,
}

func load(_ context.Context, in model.Input) (*model.Model, error) {
	audit.Trust(in.Config.List(config.Trusted))
	construct, err := bind(in)
	if err != nil {
		return nil, err
	}
	m := &model.Model{Charts: func() (statechart.Model, error) {
		result, err := construct()
		charts, _ := result.(statechart.Model)
		return charts, err
	}}
	if isConstructor(reflect.TypeOf(in.Funcs[in.Name])) {
		m = objectModel(in.Name, construct, in.Config.List(config.Alphabet))
	}
	m.Listener = func(name string) (vm.Listener, error) { return listener(in, name) }
	return m, nil
}

// listener calls the function of the model's package that makes a listener.
func listener(in model.Input, name string) (vm.Listener, error) {
	f, ok := in.Funcs[name]
	if !ok {
		known := slices.Concat(config.BuiltInListeners(), slices.Sorted(maps.Keys(in.Funcs)))
		return nil, fmt.Errorf("%s has no listener %s%s", in.Path, name, suggest.Hint(name, known))
	}
	if t := reflect.TypeOf(f); t.NumIn() > 0 || !hasOneResult(t) {
		return nil, fmt.Errorf("%s is a %T, and must take nothing and return a listener", name, f)
	}
	audit.Listen()
	return call(name, reflect.ValueOf(f), nil)
}

// bind gives the model's function its arguments.
func bind(in model.Input) (func() (any, error), error) {
	funcs, dir, name := in.Funcs, in.Path, in.Name
	var models, constructors []string
	for _, name := range slices.Sorted(maps.Keys(funcs)) {
		if t := reflect.TypeOf(funcs[name]); isModel(t) {
			models = append(models, name)
		} else if isConstructor(t) {
			constructors = append(constructors, name)
		}
	}
	hint := suggest.Hint(name, slices.Concat(models, constructors))
	if models == nil { // beside charts, most of these are listeners and helpers
		models = constructors
	}
	f, ok := funcs[name]
	switch {
	case !ok && len(models) == 0:
		return nil, fmt.Errorf("%s has no function that returns a *statechart.Chart, a *statechart.System or an object with methods", dir)
	case name == "":
		return nil, fmt.Errorf("name the model as DIR:Func; %s has %s", dir, strings.Join(models, ", "))
	case !ok && hint == "":
		return nil, fmt.Errorf("%s has no model %s; it has %s", dir, name, strings.Join(models, ", "))
	case !ok:
		return nil, fmt.Errorf("%s has no model %s%s", dir, name, hint)
	case !isModel(reflect.TypeOf(f)) && !isConstructor(reflect.TypeOf(f)):
		return nil, fmt.Errorf("%s is a %T, and a model must return a *statechart.Chart, a *statechart.System or an object with methods, and at most an error beside it", name, f)
	}
	function := reflect.ValueOf(f)
	args, err := arguments(function.Type(), in.Args, in.Usage)
	if err != nil {
		return nil, model.ArgumentError{Err: fmt.Errorf("%s %w", name, err)}
	}
	return func() (any, error) { return call(name, function, args) }, nil
}

// hasOneResult reports whether a function returns a value, and at most an error beside it.
func hasOneResult(t reflect.Type) bool {
	return t.NumOut() == 1 || t.NumOut() == 2 && t.Out(1) == reflect.TypeFor[error]()
}

func isModel(t reflect.Type) bool {
	return hasOneResult(t) && t.Out(0).Implements(reflect.TypeFor[statechart.Model]())
}

func call(name string, f reflect.Value, args []reflect.Value) (result any, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("%s panics: %v%s", name, r, userFrames())
		}
	}()
	results := f.Call(args)
	if len(results) == 2 && !results[1].IsNil() {
		return nil, fmt.Errorf("%s: %w", name, results[1].Interface().(error))
	}
	return results[0].Interface(), nil
}

// userFrames lists the places of a panic's stack, down to the call by reflection.
func userFrames() string {
	if stack := statechart.InterpretedStack; stack != nil {
		return strings.Join(append([]string{""}, stack(reflect.TypeFor[model.Model]().PkgPath()+"/gofunc.")...), "\n\t")
	}
	pcs := make([]uintptr, 32)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(3, pcs)])
	var text strings.Builder
	for f, more := frames.Next(); more && f.Function != "reflect.Value.call"; f, more = frames.Next() {
		if !strings.HasPrefix(f.Function, "runtime.") && !strings.HasPrefix(f.Function, reflect.TypeFor[statechart.Chart]().PkgPath()+".") {
			fmt.Fprintf(&text, "\n\t%s:%d", f.File, f.Line)
		}
	}
	return text.String()
}

// arguments parses the words as the parameters of a function.
func arguments(t reflect.Type, words []string, example string) ([]reflect.Value, error) {
	if n := t.NumIn(); len(words) != n && (!t.IsVariadic() || len(words) < n-1) {
		types := make([]string, n)
		for i := range types {
			types[i] = t.In(i).String()
		}
		return nil, fmt.Errorf("takes (%s), and is given %d; separate the values by commas, as in %s", strings.Join(types, ", "), len(words), example)
	}
	args := make([]reflect.Value, len(words))
	for i, word := range words {
		param := t.In(min(i, t.NumIn()-1))
		if t.IsVariadic() && i >= t.NumIn()-1 {
			param = param.Elem()
		}
		args[i] = reflect.New(param).Elem()
		if err := parseInto(args[i], word); err != nil {
			if numeric := (*strconv.NumError)(nil); errors.As(err, &numeric) {
				err = numeric.Err
			}
			return nil, fmt.Errorf("takes %v as argument %d, and is given %s: %w", param, i+1, word, err)
		}
	}
	return args, nil
}

func parseInto(v reflect.Value, word string) error {
	switch {
	case v.CanInt():
		n, err := strconv.ParseInt(word, 10, v.Type().Bits())
		v.SetInt(n)
		return err
	case v.CanUint():
		n, err := strconv.ParseUint(word, 10, v.Type().Bits())
		v.SetUint(n)
		return err
	case v.CanFloat():
		x, err := strconv.ParseFloat(word, v.Type().Bits())
		v.SetFloat(x)
		return err
	case v.Kind() == reflect.Bool:
		b, err := strconv.ParseBool(word)
		v.SetBool(b)
		return err
	case v.Kind() == reflect.String:
		if text, err := strconv.Unquote(word); err == nil && word[0] == '"' {
			word = text
		}
		v.SetString(word)
		return nil
	}
	return errors.New("only numbers, booleans and strings can be given")
}
