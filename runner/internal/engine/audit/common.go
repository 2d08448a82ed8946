package audit

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/proviso-go/proviso/vm/heap"
)

// commonVariables are those that steps read and that all instances have in common, such as
// package-level ones. Building one more instance must not change them under those that run.
type commonVariables []*commonVariable

// A commonVariable is one variable of all instances, or else all that the closures of the first
// have captured, which may point into such a variable.
type commonVariable struct {
	captures []capture
	// replaceable says that steps read only plain values from the one variable, and so
	// cannot tell it from an equal copy.
	replaceable bool
	watch       *heap.Watch
	old         reflect.Value // of a replaceable variable, before the build
}

func watchCommon(scope Scope, own []capture, data []*heap.Data) (list commonVariables) {
	unread := func(c capture) bool { return !slices.Contains(scope.Reads, c.variable) }
	for _, c := range slices.DeleteFunc(slices.Clone(initial), unread) {
		v := plan.Variables[c.variable]
		list = append(list, &commonVariable{captures: []capture{c}, replaceable: v.ByAddress && v.Table && !slices.Contains(scope.Exposes, c.variable)})
	}
	list = append(list, &commonVariable{captures: slices.DeleteFunc(slices.Clone(own), unread)})
	for _, c := range list {
		c.rewatch(data)
	}
	return slices.DeleteFunc(list, func(c *commonVariable) bool { return c.watch == nil })
}

// rewatch leaves out the data, which is restored before each step. A root is named by its variable's index.
func (c *commonVariable) rewatch(data []*heap.Data) {
	var roots []heap.Root
	for _, captured := range c.captures {
		pointer, _ := rootOf(captured.value)
		roots = append(roots, heap.Root{Name: strconv.Itoa(captured.variable) + " ", Pointer: pointer})
	}
	if roots != nil {
		c.watch = heap.WatchRoots(roots, data...)
	}
}

// mark notes the values before a build.
func (list commonVariables) mark() {
	for _, c := range list {
		c.watch.Reset()
		if c.replaceable {
			c.old = copyOf(c.variable())
		}
	}
}

func (c *commonVariable) variable() reflect.Value { return reflect.ValueOf(c.captures[0].value).Elem() }

// check reports a variable that has changed since it was marked.
func (list commonVariables) check(data []*heap.Data) error {
	for _, c := range list {
		path, changed := c.watch.Changed()
		if !changed {
			continue
		}
		if !c.replaceable || !c.replacedByEqual() {
			root, rest, _ := strings.Cut(path, " ")
			id, err := strconv.Atoi(root)
			if err != nil {
				id = c.captures[0].variable
			}
			how := "changes when the model is built again, under the steps of the copies that are running"
			if rest != "" {
				how += "\n\twhat changes is " + plan.Variables[id].Name + rest
			}
			if err := overwritten(id, how); err != nil {
				return err
			}
		}
		c.rewatch(data)
	}
	return nil
}

// replacedByEqual reports whether the variable has an equal value, and its old one is intact.
func (c *commonVariable) replacedByEqual() bool {
	variable := c.variable()
	now := copyOf(variable)
	variable.Set(c.old)
	_, changed := c.watch.Changed()
	variable.Set(now)
	return !changed && reflect.DeepEqual(c.old.Interface(), now.Interface())
}

func copyOf(v reflect.Value) reflect.Value {
	c := reflect.New(v.Type()).Elem()
	c.Set(v)
	return c
}

// overwritten is the error for a variable that each call of the model's function sets anew.
// It is nil for a library's, which only makes the audit incomplete.
func overwritten(variable int, how string) error {
	v := plan.Variables[variable]
	if v.Library {
		markLibraryState(builder, variable, nil)
		return nil
	}
	kind := "variable"
	if v.Global {
		kind = "package-level variable"
	}
	return fmt.Errorf("the %s %s %s\n\t%[2]s is declared at %[4]s\n\tdeclare it, and all that it points to, inside the function that builds the model", kind, v.Name, how, v.Place)
}
