package statechart

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/proviso-go/proviso/vm"
)

// A param is a variable, and the values that an event gives it.
type param struct {
	variable reflect.Value
	values   []reflect.Value
	texts    []string
}

func newParam(pointer any, values []any) (param, error) {
	p := reflect.ValueOf(pointer)
	if p.Kind() != reflect.Pointer || p.IsNil() {
		return param{}, fmt.Errorf("the first argument must point to a variable, and is %#v", pointer)
	}
	if len(values) == 0 {
		return param{}, errors.New("there are no values, so the event could never happen")
	}
	result := param{variable: p.Elem()}
	seen := map[string]reflect.Value{}
	for _, value := range values {
		v, err := convert(value, p.Type().Elem())
		if err != nil {
			return param{}, err
		}
		text, err := spell(v)
		if err != nil {
			return param{}, err
		}
		if earlier, ok := seen[text]; ok {
			if !reflect.DeepEqual(earlier.Interface(), v.Interface()) {
				return param{}, fmt.Errorf("two different values both read %s in a label", text)
			}
			continue
		}
		seen[text] = v
		result.values = append(result.values, v)
		result.texts = append(result.texts, text)
	}
	return result, nil
}

// convert treats a value as Go treats an untyped constant: 5 fits a uint8, and
// 300 does not.
func convert(value any, to reflect.Type) (reflect.Value, error) {
	v := reflect.ValueOf(value)
	result := reflect.New(to).Elem()
	switch {
	case value == nil:
		if k := to.Kind(); k == reflect.Pointer || k == reflect.Interface {
			return result, nil
		}
	case v.Type().AssignableTo(to):
		result.Set(v)
		return result, nil
	case v.Kind() == to.Kind() && v.CanConvert(to):
		return v.Convert(to), nil
	case v.CanFloat() && result.CanFloat():
		if !result.OverflowFloat(v.Float()) {
			return v.Convert(to), nil
		}
	case isNumber(v) && isNumber(result):
		if w := v.Convert(to); w.Convert(v.Type()).Equal(v) && isNegative(w) == isNegative(v) {
			return w, nil
		}
	}
	return result, fmt.Errorf("the value %#v does not fit a variable of type %v", value, to)
}

func isNumber(v reflect.Value) bool { return v.CanInt() || v.CanUint() || v.CanFloat() }

func isNegative(v reflect.Value) bool {
	return v.CanInt() && v.Int() < 0 || v.CanFloat() && math.Signbit(v.Float())
}

// spell returns a value as a label shows it.
func spell(v reflect.Value) (string, error) {
	switch value := v.Interface().(type) {
	case nil:
		return "nil", nil
	case fmt.Stringer, error:
	default:
		if v.Kind() == reflect.Pointer && v.IsNil() {
			return "nil", nil
		}
		if !isValue(reflect.TypeOf(value)) {
			return "", fmt.Errorf("a %T cannot be shown in a label; use numbers, booleans or strings, or give the type a String method", value)
		}
	}
	return vm.QuoteArgument(fmt.Sprint(v.Interface())), nil
}

// isValue reports whether a type holds no reference to changeable memory.
func isValue(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return isValue(t.Elem())
	case reflect.Struct:
		for i := range t.NumField() {
			if !isValue(t.Field(i).Type) {
				return false
			}
		}
		return true
	}
	return t.Kind() <= reflect.Complex128 || t.Kind() == reflect.String
}

func (t *Transition) sets(p param) bool {
	return slices.ContainsFunc(t.params, func(q param) bool {
		return q.variable.Addr().Interface() == p.variable.Addr().Interface()
	})
}

// maxLabels bounds the combinations of one transition's arguments.
const maxLabels = 100_000

// A call is a label, and the arguments that it gives a transition.
type call struct {
	label     string
	arguments []binding
}

// calls returns the labels that a transition offers, with the first argument
// changing slowest. It returns none if the transition takes what others offer.
func (t *Transition) calls() ([]call, error) {
	if t.event != vm.EventOf(t.event) {
		return []call{{label: t.event}}, nil
	}
	if len(t.params) == 0 {
		return nil, nil
	}
	calls := []call{{label: t.event + "("}}
	for i, p := range t.params {
		if len(calls)*len(p.values) > maxLabels {
			return nil, fmt.Errorf("%s: the Params of %s have more than %d combinations", t.place, t.event, maxLabels)
		}
		after := ","
		if i == len(t.params)-1 {
			after = ")"
		}
		var longer []call
		for _, c := range calls {
			for j, v := range p.values {
				longer = append(longer, call{c.label + p.texts[j] + after, append(slices.Clip(c.arguments), newBinding(p.variable, v))})
			}
		}
		calls = longer
	}
	return calls, nil
}

// A binder sets the variables of Params, and gives them their old values back.
type binder struct {
	bound []binding
	shape int // of those that rebind has left
}

// A binding gives a variable a value. Those of up to eight bytes without pointers, which
// are nearly all, are set without reflection.
type binding struct {
	at   unsafe.Pointer
	size uintptr // 0 if it needs reflection
	bits uint64
	*reflected
}

type reflected struct{ variable, value reflect.Value }

func newBinding(variable, value reflect.Value) binding {
	b := binding{at: variable.Addr().UnsafePointer()}
	if variable.Kind() > reflect.Float64 {
		b.reflected = &reflected{variable, value}
		return b
	}
	b.size = variable.Type().Size()
	holder := reflect.New(variable.Type())
	holder.Elem().Set(value)
	b.bits = binding{at: holder.UnsafePointer(), size: b.size}.apply().bits
	return b
}

func (b binding) sameVariable(c binding) bool {
	return b.at == c.at && b.size == c.size && (b.size > 0 || b.variable.Type() == c.variable.Type())
}

// apply sets the variable, and returns the binding that undoes that.
func (b binding) apply() binding {
	switch b.size {
	case 1:
		b.bits = swap((*uint8)(b.at), b.bits)
	case 2:
		b.bits = swap((*uint16)(b.at), b.bits)
	case 4:
		b.bits = swap((*uint32)(b.at), b.bits)
	case 8:
		b.bits = swap((*uint64)(b.at), b.bits)
	default:
		old := reflect.New(b.variable.Type()).Elem()
		old.Set(b.variable)
		b.variable.Set(b.value)
		b.reflected = &reflected{b.variable, old}
	}
	return b
}

// store sets a variable that needs no reflection.
func (b *binding) store() {
	switch b.size {
	case 8:
		*(*uint64)(b.at) = b.bits
	case 4:
		*(*uint32)(b.at) = uint32(b.bits)
	case 2:
		*(*uint16)(b.at) = uint16(b.bits)
	default:
		*(*uint8)(b.at) = uint8(b.bits)
	}
}

// appendValue appends what the variable holds now.
func (b binding) appendValue(text []byte) []byte {
	if b.size == 0 {
		return fmt.Appendf(text, "%#v,", b.variable)
	}
	return append(text, unsafe.Slice((*byte)(b.at), b.size)...)
}

func swap[T uint8 | uint16 | uint32 | uint64](at *T, bits uint64) (old uint64) {
	old, *at = uint64(*at), T(bits)
	return old
}

func (b *binder) bind(o *option) {
	for _, argument := range o.arguments {
		b.bound = append(b.bound, argument.apply())
	}
}

// unbind undoes all but the first n bindings.
func (b *binder) unbind(n int) {
	b.shape = 0
	for len(b.bound) > n {
		last := len(b.bound) - 1
		b.bound[last].apply()
		b.bound = b.bound[:last]
	}
}
