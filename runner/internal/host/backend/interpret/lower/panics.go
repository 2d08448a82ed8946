package lower

import (
	"fmt"
	"go/types"
	"reflect"
	"strings"
)

// Where they can, these make the same mistake in compiled code, and so panic
// with the runtime's own value.

var (
	nowhere        *int
	none, minusOne = 0, -1
)

func panicNil()    { *nowhere = 0 }
func panicDivide() { none /= none }
func panicShift()  { none <<= minusOne }

// A runtimeError is a [runtime.Error].
type runtimeError string

func (e runtimeError) Error() string { return string(e) }
func (runtimeError) RuntimeError()   {}

// panicRange words as the runtime does what the SSA form says of a faulty iterator.
func panicRange(text string) {
	if strings.HasPrefix(text, "yield") {
		panic(runtimeError("runtime error: range function continued iteration after function for loop body returned false"))
	}
	panic(runtimeError("runtime error: range function recovered a loop body panic and did not resume panicking"))
}

func panicSlice(x reflect.Value, low, high, limit int, full bool) {
	if x.Kind() == reflect.Array {
		defer func() { panic(runtimeError(strings.Replace(fmt.Sprint(recover()), "capacity", "length", 1))) }()
	}
	if bounds := make([]struct{}, x.Cap()); full {
		_ = bounds[low:high:limit]
	} else {
		_ = bounds[low:high]
	}
}

// panicAssertion explains why the interface value x does not hold a t.
func (p *Program) panicAssertion(x reflect.Value, t reflect.Type, asserted types.Type) {
	fail := func(format string, args ...any) {
		panic(runtimeError("interface conversion: " + fmt.Sprintf(format, args...)))
	}
	wanted, toInterface := asserted.Underlying().(*types.Interface)
	switch {
	case x.IsNil() && toInterface:
		fail("interface is nil, not %v", t)
	case x.IsNil():
		fail("%v is nil, not %v", x.Type(), t)
	case !toInterface:
		held, why := x.Elem().Type(), ""
		if held.String() == t.String() {
			if why = " (types from different scopes)"; held.PkgPath() != t.PkgPath() {
				why = " (types from different packages)"
			}
		}
		fail("%v is %v, not %v%s", x.Type(), held, t, why)
	}
	missing := wanted.Method(0).Name()
	for m := range wanted.Methods() {
		if p.methods[x.Elem().Type()][m.Id()] == nil && !x.Elem().MethodByName(m.Name()).IsValid() {
			missing = m.Name()
			break
		}
	}
	fail("%v is not %v: missing method %s", x.Elem().Type(), t, missing)
}
