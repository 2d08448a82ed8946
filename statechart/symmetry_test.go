package statechart_test

import (
	"fmt"
	"strings"
	"testing"

	sc "github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
)

// A club is some clients, which take turns with a lock by rendezvous, and remember who had it before.
type club struct {
	ids     []sc.ID
	clients []*Chart
	inside  []*State
	lock    *Chart
}

func newClub(n int) *club {
	b := &club{lock: sc.New("lock")}
	var holder, who sc.ID
	b.lock.Data(&holder)
	free, held := b.lock.State("free"), b.lock.State("held")
	for i := range n {
		c := sc.New(fmt.Sprint("c", i))
		idle, waiting, inside := c.State("idle"), c.State("waiting"), c.State("inside")
		idle.On(fmt.Sprint("want", i)).Goto(waiting)
		waiting.On(fmt.Sprintf("enter(%s)", c.ID())).Goto(inside)
		inside.On(fmt.Sprint("leave", i)).Goto(idle)
		held.On(fmt.Sprint("leave", i)).If(func() bool { return holder == c.ID() }).Goto(free)
		free.On("enter").Param(&who, c.ID()).Goto(held).Do(func(*Step) { holder = who })
		b.ids, b.clients, b.inside = append(b.ids, c.ID()), append(b.clients, c), append(b.inside, inside)
	}
	return b
}

func (b *club) system() *sc.System {
	parts := []Model{b.lock}
	for _, c := range b.clients {
		parts = append(parts, c)
	}
	return sc.Compose(parts...).Symmetric(b.ids...)
}

func TestSymmetryOfSharedEvents(t *testing.T) {
	// Before anybody has entered, some wait. After that the last holder is idle, waiting or inside.
	const n = 6
	r := check(t, func() Model { return newClub(n).system() })
	if wantViolations(t, r); r.States != n+1+3*n || r.Asymmetric != "" {
		t.Errorf("got %d states and %q", r.States, r.Asymmetric)
	}
	for _, item := range r.Coverage {
		if !item.Covered {
			t.Errorf("%+v is not covered", item)
		}
	}
}

func TestTwoGroupsAndTies(t *testing.T) {
	// Each chart of one group points at one of the other, or at none. Partners tie on every count.
	r := check(t, func() Model {
		groups := [2][]sc.ID{{"a", "b", "c"}, {"x", "y", "z"}}
		var charts []Model
		for _, id := range groups[0] {
			var partner sc.ID
			c := sc.New(string(id)).Data(&partner)
			c.State("single").On("pick_" + string(id)).Goto(c.Final("done")).Do(func(s *Step) { partner = s.Pick(groups[1]).(sc.ID) })
			charts = append(charts, c)
		}
		for _, id := range groups[1] {
			c := sc.New(string(id))
			c.Final("done")
			charts = append(charts, c)
		}
		return sc.Compose(charts...).Symmetric(groups[0]...).Symmetric(groups[1]...)
	})
	if wantViolations(t, r); r.States != 1+1+2+3 { // the partitions of 0 to 3
		t.Errorf("%d states", r.States)
	}
}

func TestFalseSymmetry(t *testing.T) {
	for want, spoil := range map[string]func(b *club) *sc.System{
		"only c1 has a state like extra": func(b *club) *sc.System { b.clients[1].State("extra"); return b.system() },
		"differs in type or size":        func(b *club) *sc.System { b.clients[1].Data(new(int)); return b.system() },
		"only c2 takes a message":        func(b *club) *sc.System { b.inside[2].OnMessage(new(int)); return b.system() },
		"only one of them may crash":     func(b *club) *sc.System { return b.system().Crashes(1, "c0") },
		"no event takes the place of":    func(b *club) *sc.System { b.lock.Alphabet("want2"); return b.system() },
		"may not rest":                   func(b *club) *sc.System { b.inside[2].MayRest(); return b.system() },
		"has no event of its own enabled": func(b *club) *sc.System {
			b.inside[0].On("linger")
			return b.system()
		},
		"fails with invariant: out": func(b *club) *sc.System {
			b.clients[2].Invariant("out", func() bool { return !b.inside[2].Active() })
			return b.system()
		},
		`the invariant "out"`: func(b *club) *sc.System {
			return b.system().Invariant("out", func() bool { return !b.inside[1].Active() })
		},
		`the constraint "out"`: func(b *club) *sc.System {
			return b.system().Constraint("out", func() bool { return !b.inside[1].Active() })
		},
		`Sometimes "in"`: func(b *club) *sc.System { return b.system().Sometimes("in", b.inside[1].Active) },
		"it would start with": func(b *club) *sc.System {
			favourite := b.ids[0]
			b.lock.Data(&favourite)
			return b.system()
		},
	} {
		_, err := explore(t, compiled(func() Model { return spoil(newClub(3)) }, sc.Options{}))
		wantError(t, err, "are not symmetric", want)
	}
}

func TestSymmetryGivesWay(t *testing.T) {
	const all, classes = 8 + 3*3*4, 4 + 3*3
	watched := func(events ...string) func() Model {
		return func() Model {
			p := sc.New("watcher")
			s := p.State("s")
			for _, event := range events {
				s.On(event)
			}
			return newClub(3).system().Require(p)
		}
	}
	for _, c := range []struct {
		build     func() Model
		listeners []vm.Listener
		states    int
		warning   string
	}{
		{watched("enter"), nil, classes, ""},
		{watched("want0", "want1", "want2"), nil, classes, ""},
		{watched("want1"), nil, all, "a property tells the charts apart"},
		{watched("enter"), []vm.Listener{keepAll{}}, all, "filter"},
		{func() Model {
			b := newClub(3)
			b.lock.Data(&b.ids)
			return b.system()
		}, nil, all, "the order of b.ids in lock"},
		{func() Model {
			b := newClub(3)
			marks := map[sc.ID]*int{"c0": new(int), "c1": new(int), "c2": new(int)}
			b.lock.Data(&marks)
			return b.system()
		}, nil, classes, ""},
	} {
		if r := check(t, c.build, c.listeners...); r.States != c.states || !strings.Contains(r.Asymmetric, c.warning) || (c.warning == "") != (r.Asymmetric == "") {
			t.Errorf("got %d states and %q, want %d and %q", r.States, r.Asymmetric, c.states, c.warning)
		}
	}
}

// A crash brings the order of a list back, which says nothing against the charts.
func TestSymmetryGivesWayToAListOfPeers(t *testing.T) {
	r := check(t, func() Model {
		var charts []Model
		for _, name := range []string{"a", "b"} {
			all := []sc.ID{"a", "b"}
			c := sc.New(name).Data(&all)
			c.State("up").MayRest()
			charts = append(charts, c)
		}
		return sc.Compose(charts...).Crashes(1).Symmetric("a", "b")
	})
	if wantCounts(t, r, 2, 2); !strings.HasPrefix(r.Asymmetric, "Symmetric has no effect: the order of all") {
		t.Error(r.Asymmetric)
	}
}

type keepAll struct{}

func (keepAll) Keep(string, *vm.Violation) bool { return true }

func TestSymmetryOfEventsBetweenTwo(t *testing.T) {
	ids := []sc.ID{"n1", "n10", "n2"}
	r := check(t, func() Model {
		var charts []Model
		for _, id := range ids {
			c := sc.New(string(id))
			free, caller, called := c.State("free").MayRest(), c.Final("caller"), c.Final("called")
			for _, other := range ids {
				if other != id {
					free.On(fmt.Sprintf("call.%s.%s", id, other)).Goto(caller)
					free.On(fmt.Sprintf("call.%s.%s", other, id)).Goto(called)
				}
			}
			charts = append(charts, c)
		}
		return sc.Compose(charts...).Symmetric(ids...)
	})
	wantCounts(t, r, 2, 6)
}

func TestSymmetryGivesWayToPropositions(t *testing.T) {
	r := check(t, func() Model {
		b := newClub(3)
		for i, c := range b.clients {
			c.Proposition(fmt.Sprint("in", i), b.inside[i].Active)
		}
		p := sc.New("watcher")
		p.State("s").On("enter").Unless("in0", "in1", "in2")
		return b.system().Require(p)
	})
	if wantViolations(t, r); !strings.Contains(r.Asymmetric, "a property tells the charts apart") {
		t.Errorf("got %q", r.Asymmetric)
	}
}

func TestSymmetryWithATestForEachChart(t *testing.T) {
	for _, ordered := range []bool{false, true} {
		r := check(t, func() Model {
			b := newClub(3)
			if ordered {
				b.lock.Data(&b.ids)
			}
			s := b.system()
			for i, inside := range b.inside {
				s.Sometimes(fmt.Sprint("in", i), inside.Active).Constraint(fmt.Sprint("out", i), func() bool { return !inside.Active() })
			}
			return s
		})
		if want := map[bool]int{false: 4, true: 8}[ordered]; r.States != want || r.Unmet != nil || len(r.Bounds) != 3 {
			t.Errorf("got %d states, %v and %q", r.States, r.Unmet, r.Bounds)
		}
	}
}
