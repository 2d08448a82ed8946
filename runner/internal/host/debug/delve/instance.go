//go:build ((linux || darwin) && (amd64 || arm64)) || (windows && amd64)

package delve

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/go-delve/delve/pkg/proc"
	"github.com/go-delve/delve/service/api"
)

// Under --instance, two receivers are one object if their fields are equal. A pointer, a channel
// or a map in the field counts by its address, and only for as long as that is in use.

// addressMark stands for the first address in a field's text, since that may be on a stack.
const addressMark = "\x00"

func (r receiver) name() string {
	return strings.Replace(r.field, addressMark, fmt.Sprintf("%#x", r.at), 1)
}

// readInstance reads the field that names a receiver.
func (m *methodTracer) readInstance(method method, thread proc.Thread, frame proc.Stackframe) (r receiver, err error) {
	scope, err := proc.GoroutineScope(m.Target, thread)
	if err != nil {
		return r, err
	}
	expression := fmt.Sprintf("(*%q)(%#x)", method.receiver, m.argument(frame, 0))
	if !method.byPointer {
		args, err := scope.FunctionArguments(proc.LoadConfig{})
		if err != nil || len(args) == 0 {
			return r, unwatchable{fmt.Errorf("cannot read the receiver of %s; %s", method.Name, rebuild)}
		}
		expression = args[0].Name
	}
	const limit = 1 << 20
	v, err := scope.EvalExpression(expression+"."+m.instance, proc.LoadConfig{MaxStringLen: limit, MaxArrayValues: limit, MaxStructFields: -1, MaxVariableRecurse: 8})
	if err == nil {
		err = v.Unreadable
	}
	if err != nil {
		return r, fmt.Errorf("monitor.instance: cannot read the field %s in %s: %w", m.instance, method.Name, err)
	}
	k := &key{frame: frame}
	k.add(v)
	if k.flaw == "" && k.nils > 0 && k.at == 0 && k.values == 0 {
		k.flaw = "is nil"
	}
	if k.flaw != "" {
		return r, unwatchable{fmt.Errorf("in a call of %s the field %s %s, so it does not tell objects apart; name another with --instance", method.Name, m.instance, k.flaw)}
	}
	k.field = k.text.String()
	return k.receiver, nil
}

// A key collects the identity in a field.
type key struct {
	receiver
	frame        proc.Stackframe
	text         strings.Builder
	values, nils int
	flaw         string // why it cannot serve
}

func (k *key) add(v *proc.Variable) {
	if v.Unreadable != nil {
		k.flaw = "cannot be read"
		return
	}
	switch v.Kind {
	case reflect.Pointer, reflect.UnsafePointer:
		target := &v.Children[0]
		if target.Addr != 0 && v.Kind == reflect.Pointer && target.RealType.Size() == 0 {
			k.flaw = "points to something of size zero"
		}
		k.addAddress(target.Addr, target.RealType.Size())
	case reflect.Chan, reflect.Map:
		k.addAddress(v.Base, 1)
	case reflect.Func:
		k.flaw = "holds a function"
	case reflect.Interface:
		if data := &v.Children[0]; data.Kind == reflect.Invalid {
			k.addAddress(0, 0)
		} else {
			k.addList(data.TypeString()+"(", v.Children, ")")
		}
	case reflect.Struct, reflect.Array, reflect.Slice:
		if int64(len(v.Children)) < v.Len {
			k.flaw = "is too large"
		}
		k.addList("{", v.Children, "}")
	default:
		k.values++
		k.text.WriteString(api.ConvertVar(v).SinglelineString())
	}
}

func (k *key) addList(open string, parts []proc.Variable, end string) {
	k.text.WriteString(open)
	for i := range parts {
		if i > 0 {
			k.text.WriteString(", ")
		}
		k.add(&parts[i])
	}
	k.text.WriteString(end)
}

func (k *key) addAddress(address uint64, size int64) {
	switch {
	case address == 0:
		k.nils++
		k.text.WriteString("nil")
	case k.at == 0:
		k.at, k.size = address, max(size, 1)
		k.text.WriteString(addressMark)
	case onStack(address, k.frame):
		k.flaw = "has several pointers, and points into a stack"
	default:
		k.anchors = append(k.anchors, address)
		fmt.Fprintf(&k.text, "%#x", address)
	}
}
