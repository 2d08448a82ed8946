package gofunc

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/engine/model"
	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
	"github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm/object"
)

// isConstructor reports whether a function may return a real object.
func isConstructor(t reflect.Type) bool {
	if !hasOneResult(t) || isModel(t) {
		return false
	}
	result := t.Out(0)
	return result.Kind() == reflect.Interface || result.NumMethod() > 0 || reflect.PointerTo(result).NumMethod() > 0
}

// objectModel returns the model of a constructor's objects, which have the events of the alphabet.
func objectModel(name string, construct func() (any, error), alphabet []string) *model.Model {
	fresh := func() (*object.Object, error) {
		value, err := construct()
		if err != nil {
			return nil, err
		}
		if _, ok := value.(statechart.Model); ok {
			return nil, fmt.Errorf("%s returns a %T, and must declare its result as that or as a statechart.Model", name, value)
		}
		o, err := object.Of(value, alphabet...)
		if err == nil {
			return o, nil
		}
		all, unfit := object.Of(value)
		if unfit != nil {
			return nil, fmt.Errorf("%s: %w", name, unfit)
		}
		known, hint := slices.Concat(all.Events(), all.Uncallable()), ""
		if i := slices.IndexFunc(alphabet, func(event string) bool { return !slices.Contains(known, event) }); i >= 0 {
			hint = suggest.Hint(alphabet[i], known)
		}
		return nil, fmt.Errorf("assumption.alphabet: %w%s", err, hint)
	}
	return &model.Model{Object: fresh, Charts: func() (statechart.Model, error) {
		o, err := fresh()
		if err != nil {
			return nil, err
		}
		return statechart.Object(o.Pointer(), alphabet...), nil
	}}
}
