package lower

import (
	"fmt"
	"go/types"
	"reflect"
	"strings"
)

// Where they can, these functions repeat the interpreted code's mistake in compiled code, so that
// the panic has the runtime's own value.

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

// panicRange turns the SSA form's message about a faulty iterator into the runtime's.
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
	bounds := make([]struct{}, x.Cap())
	if full {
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
		held := x.Elem().Type()
		why := ""
		if held.String() == t.String() {
			why = " (types from different scopes)"
			if held.PkgPath() != t.PkgPath() {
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
