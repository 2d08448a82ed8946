package rtype_test

import (
	"fmt"
	"reflect"
	"runtime"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/host/backend/interpret/rtype"
)

// Many types take many stubs, whose arguments fill both kinds of register and the stack.
func TestCompiledCodeCallsMethods(t *testing.T) {
	if err := rtype.Check(); err != nil {
		t.Fatal(err)
	}
	type mixer interface {
		Mix(a int8, b float64, c string, d [3]int, e ...any) string
	}
	var values []mixer
	for i := range 300 {
		d := rtype.Declare(fmt.Sprint("p.T", i), "p", true, reflect.TypeFor[int](), 1)
		err := d.SetMethods([]rtype.Method{{Name: "Mix", Type: reflect.TypeFor[mixer]().Method(0).Type, Call: func(args []reflect.Value) []reflect.Value {
			return []reflect.Value{reflect.ValueOf(fmt.Sprint(i, args[0].Int(), args[1], args[2], args[3], args[4], args[5]))}
		}}})
		if err != nil {
			t.Fatal(err)
		}
		values = append(values, reflect.ValueOf(-i).Convert(d.Type).Interface().(mixer))
	}
	runtime.GC()
	for i, v := range values {
		if got, want := v.Mix(1, 2.5, "c", [3]int{4, 5, 6}, 7), fmt.Sprint(i, -i, " 1 2.5 c [4 5 6] [7]"); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
		if _, ok := v.(fmt.Stringer); ok {
			t.Fatalf("%T has a method that it was not given", v)
		}
	}
}
