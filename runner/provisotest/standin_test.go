//go:build !proviso

package provisotest_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/runner/provisotest"
	sc "github.com/proviso-go/proviso/statechart"
)

// store may refuse a key, and may lose what it has taken.
func store() *sc.Chart {
	var key, answer string
	var lost int
	c := sc.New("store").Data(&lost)
	shut, open := c.State("shut").MayRest(), c.State("open")
	ready := open.State("ready")
	shut.On("open").Goto(open)
	open.On("shut").Goto(shut)
	ready.On("put").Param(&key, "a b", "c").Param(&answer, "ok", "full").Do(func(s *sc.Step) {
		if answer == "ok" {
			lost += s.Choose(3)
		}
	})
	ready.On("wipe").Fail("the store is in use")
	return c
}

func TestStandInTriesEachCombinationOnce(t *testing.T) {
	var got []string
	provisotest.StandIn(t, store, func(t *testing.T, d *provisotest.Double) {
		t.Cleanup(func() { _, _ = d.Call("shut") }) // the double is judged after this
		if r, err := d.Call("open"); err != nil || !r.In("open") || !r.In("open.ready") || r.In("ope") {
			t.Errorf("open gives %+v, %v", r, err)
		}
		var run []string
		for _, key := range []string{"a b", "c"} {
			r, err := d.Call("put", key)
			if err != nil || r.Name != "put" || r.Args[0] != key {
				t.Fatalf("put gives %+v, %v", r, err)
			}
			run = append(run, fmt.Sprint(r.Args[1], r.Choices))
			if key == "a b" && len(r.Choices) > 0 && r.Data["lost"] != fmt.Sprint(r.Choices[0]) {
				t.Errorf("the data is %v after %v", r.Data, r.Choices)
			}
		}
		got = append(got, strings.Join(run, " "))
	})

	var want []string
	ways := []string{"ok[0]", "full[]", "ok[1]", "ok[2]"}
	for _, first := range ways {
		for _, second := range ways {
			want = append(want, first+" "+second)
		}
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("the runs are %q", got)
	}
	if !slices.IsSortedFunc(got, func(a, b string) int { return strings.Count(b, "ok[0]") - strings.Count(a, "ok[0]") }) {
		t.Errorf("the runs with fewer faults are not first: %q", got)
	}
}

func TestStandInLetsCallsComeInAnyOrder(t *testing.T) {
	keys, seen := []string{"a b", "c"}, map[string]int{}
	provisotest.StandIn(t, store, func(t *testing.T, d *provisotest.Double) {
		calls("open")(t, d)
		slices.Reverse(keys)
		answers := map[string]string{}
		for _, key := range keys {
			r, _ := d.Call("put", key)
			answers[key] = fmt.Sprint(r.Args, r.Choices)
		}
		seen[fmt.Sprint(answers)]++
		calls("shut")(t, d)
	})
	if len(seen) != 16 || slices.Max(slices.Collect(maps.Values(seen))) > 1 {
		t.Errorf("the runs are %v", seen)
	}
}

// calls returns a test that makes some.
func calls(events ...string) func(*testing.T, *provisotest.Double) {
	return func(_ *testing.T, d *provisotest.Double) {
		for _, event := range events {
			_, _ = d.Call(event)
		}
	}
}

var runs int

// misuses are tests that must fail, by what they must say.
var misuses = map[string]func(*testing.T, *provisotest.Double){
	"refuses put: in shut the model takes only open": calls("put"),
	"refuses opne: the model has no such event":      calls("opne"),
	"the store is in use":                            calls("open", "wipe"),
	"the test leaves store in open.ready":            calls("open"),
	"more than 10000 combinations":                   calls("open", "put", "put", "put", "put", "put", "shut"),
	"refuses put(z): no Param offers":                func(_ *testing.T, d *provisotest.Double) { _, _ = d.Call("put", "z") },
	"must not call t.Parallel":                       func(t *testing.T, _ *provisotest.Double) { t.Parallel() },
	"within StandIn":                                 func(t *testing.T, _ *provisotest.Double) { provisotest.StandIn(t, store, calls()) },
	"PROVISO_CHOICES=1,0,2 go test": func(t *testing.T, d *provisotest.Double) {
		calls("open")(t, d)
		first, _ := d.Call("put", "c")
		if second, _ := d.Call("put", "c"); first.Args[1] == "full" && second.Data["lost"] == "2" {
			t.Error("both")
		}
		calls("shut")(t, d)
	},
	"does not make the same calls each time": func(t *testing.T, d *provisotest.Double) {
		runs++
		if runs == 1 {
			calls("open", "put", "shut")(t, d)
		}
	},
}

// TestStandInFails runs each misuse in a process of its own, since it fails a real test.
func TestStandInFails(t *testing.T) {
	const variable = "PROVISO_TEST_MISUSE"
	if name := os.Getenv(variable); name != "" {
		provisotest.StandIn(t, store, misuses[name])
		return
	}
	for want := range misuses {
		if testing.Short() && strings.Contains(want, "combinations") {
			continue
		}
		cmd := exec.Command(os.Args[0], "-test.run=^TestStandInFails$")
		cmd.Env = append(os.Environ(), variable+"="+want)
		if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), want) {
			t.Errorf("want a failure with %q, and got %v:\n%s", want, err, out)
		}
	}
}
