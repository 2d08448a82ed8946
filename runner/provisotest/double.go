package provisotest

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/proviso-go/proviso/vm/standin"
)

// A Double is a running model that stands in for a dependency. [StandIn] makes one. Write a small
// type that has the dependency's methods, and let each pass its call to [Double.Call].
//
// It is safe for concurrent use.
type Double struct {
	t *testing.T

	mu    sync.Mutex
	run   standin.Run
	story []string
	ended error // why it takes no more calls
}

// A Reply is what a double has made of a call.
type Reply struct {
	// Event has all the arguments: those of the call, and then those that the double has chosen.
	Event
	// Choices has the result of each Step.Choose.
	Choices []int
	// Active has the paths of the active leaves after the call, and Data the printed values
	// of the data. Both are named as in an [Implementation].
	Active []string
	Data   map[string]string
}

// In reports whether a state is active after the call.
func (r Reply) In(path string) bool {
	return slices.ContainsFunc(r.Active, func(leaf string) bool { return strings.HasPrefix(leaf+".", path+".") })
}

// Call gives the model an event, whose arguments are compared in their printed form. Any that are left
// out at the end are the double's to choose, among those that the model enables.
//
// An error means misuse: the model does not enable the event, or fails on it. The test has then
// failed, and every later call returns the same error.
func (d *Double) Call(event string, args ...any) (Reply, error) {
	d.t.Helper()
	var texts []string
	for _, arg := range args {
		texts = append(texts, fmt.Sprint(arg))
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.ended != nil {
		return Reply{}, d.ended
	}
	var step standin.Step
	var err error
	quietly(func() { step, err = d.run.Take(event, texts) })
	if err != nil {
		call := step.Label
		if call == "" {
			call = strings.TrimSuffix(event+"("+strings.Join(texts, ",")+")", "()")
		}
		d.story = append(d.story, call+", refused")
		d.ended = fmt.Errorf("the double refuses %s: %w", call, err)
		d.t.Error(d.ended)
		return Reply{}, d.ended
	}
	line := step.Label
	for _, c := range step.Choices {
		line += fmt.Sprint(", choosing ", c)
	}
	d.story = append(d.story, line+" -> "+strings.Join(step.Active, ", "))
	name, _, _ := strings.Cut(step.Label, "(")
	return Reply{Event{name, step.Args}, step.Choices, step.Active, step.Data}, nil
}

// play calls f with a fresh double, which is judged once the test's own clean-up has run.
func play(t *testing.T, model any, f func(*testing.T, *Double), choose func(what string, n int) (int, error)) {
	t.Helper()
	d := &Double{t: t}
	var err error
	quietly(func() {
		var built standin.Model
		if built, err = build(model); err == nil {
			d.run, err = built.StandIn(choose)
		}
	})
	if err != nil {
		t.Fatal("the model cannot stand in: ", err)
	}
	t.Cleanup(d.end)
	f(t, d)
}

// build calls a model's function.
func build(model any) (standin.Model, error) {
	f := reflect.ValueOf(model)
	if f.Kind() != reflect.Func || f.IsNil() || f.Type().NumIn() > 0 || f.Type().NumOut() == 0 {
		return nil, fmt.Errorf("it is a %T, and must be a function without parameters that returns a fresh chart or system", model)
	}
	results := f.Call(nil)
	if err, failed := results[len(results)-1].Interface().(error); failed {
		return nil, err
	}
	built, ok := results[0].Interface().(standin.Model)
	if !ok {
		return nil, fmt.Errorf("the model's function returns %T, and must return a *statechart.Chart or a *statechart.System", results[0].Interface())
	}
	return built, nil
}

// mostCallsShown bounds the story of a double.
const mostCallsShown = 40

func (d *Double) end() {
	d.t.Helper()
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.ended == nil && !d.t.Failed() && !d.t.Skipped() {
		if err := d.run.End(); err != nil {
			d.t.Error(err)
		}
	}
	d.ended = errors.New("the double is called after its test has ended")
	text := "the calls of the double:"
	for i := max(len(d.story)-mostCallsShown, 0); i < len(d.story); i++ {
		text += fmt.Sprintf("\n%3d. %s", i+1, d.story[i])
	}
	if len(d.story) > 0 {
		d.t.Log(text) // even a test that panics shows it
	}
}
