package statechart_test

import (
	"testing"

	"github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
)

func TestNilPanicIsAPanic(t *testing.T) {
	t.Setenv("GODEBUG", "panicnil=1")
	for _, where := range []string{"nowhere", "guard", "action", "entry", "invariant", "system"} {
		at := func(place string) bool {
			var nothing any
			if place == where {
				panic(nothing)
			}
			return true
		}
		r := check(t, func() Model {
			c := statechart.New("c").Invariant("i", func() bool { return at("invariant") })
			s := c.State("s").MayRest().Entry(func(*Step) { at("entry") })
			s.On("e").If(func() bool { return at("guard") }).Do(func(*Step) { at("action") })
			return statechart.Compose(c).Invariant("j", func() bool { return at("system") })
		})
		if panics := len(r.Violations) > 0 && r.Violations[0].Kind == vm.Panic; panics == (where == "nowhere") {
			t.Errorf("%s: got %v", where, r.Violations)
		}
	}
}
