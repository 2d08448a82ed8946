package script_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/listeners/script"
	sc "github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
)

func compiled(build func() sc.Model) vm.Model {
	return func() (*vm.Network, error) { return sc.Compile(build(), sc.Options{}) }
}

func describe(t *testing.T, build func() sc.Model) script.Model {
	t.Helper()
	net, err := compiled(build)()
	if err != nil {
		t.Fatal(err)
	}
	var m script.Model
	for _, c := range net.Components {
		m.Labels = append(m.Labels, c.Alphabet()...)
	}
	for _, item := range net.Coverage() {
		if item.Kind == "state" {
			if len(net.Components) > 1 {
				item.Name = item.Component + "." + item.Name
			}
			m.States = append(m.States, item.Name)
		}
	}
	return m
}

func search(t *testing.T, build func() sc.Model, opts vm.Options, listeners ...vm.Listener) *vm.Result {
	t.Helper()
	opts.Deadlock, opts.Listeners = true, listeners
	r, err := vm.Search(t.Context(), compiled(build), opts)
	if err != nil {
		t.Fatal(err)
	}
	if r.Incomplete != "" && opts.MaxStates == 0 {
		t.Fatal(r.Incomplete)
	}
	return r
}

// violations returns each as its trace and its message.
func violations(r *vm.Result) (list []string) {
	for _, v := range r.Violations {
		list = append(list, strings.Join(v.Labels(), " ")+": "+v.Message)
	}
	return list
}

func mustParse(t *testing.T, text string, m script.Model) *script.Script {
	t.Helper()
	s, err := script.Parse("t.es", text, m)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return s
}

func mustConstrain(t *testing.T, text string, m script.Model) *script.Constraints {
	t.Helper()
	c, err := script.ParseConstraints("t.ec", text, m)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return c
}

// play returns what a script offers, one step for each set of active leaves, as in
// "a b|c". A step without offers shows as a dash.
func play(s *script.Script, enabled []string, leaves ...string) string {
	var shown []string
	state := 0
	for _, active := range leaves {
		var labels []string
		for _, o := range s.Offer(state, strings.Fields(active), enabled) {
			state = o.Next
			if o.Receivers != nil && !script.IsNone(o) {
				o.Label = strings.Join(o.Receivers, "+") + ":" + o.Label
			}
			labels = append(labels, o.Label)
		}
		if labels == nil {
			return strings.Join(append(shown, "-"), " ")
		}
		shown = append(shown, strings.Join(labels, "|"))
	}
	return strings.Join(shown, " ")
}

func allows(c *script.Constraints, path string) bool {
	state := 0
	for label := range strings.FieldsSeq(path) {
		var err error
		if state, err = c.Advance(state, label); err != nil {
			return false
		}
	}
	return true
}

func equal(t *testing.T, what string, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}
