package statechart_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
)

func TestWholeLabelHoldsNoOtherBack(t *testing.T) {
	worker := func(label string) *Chart {
		c := statechart.New("worker")
		c.State("idle").MayRest().On(label).Fail("boom")
		return c
	}
	wantViolations(t, check(t, func() Model { return statechart.Compose(worker("job(0)"), worker("job(1)")) }),
		"assertion [job(0)] boom", "assertion [job(1)] boom")
	wantViolations(t, check(t, func() Model { return statechart.Compose(worker("job(0)"), worker("job(1)").Alphabet("job")) }),
		"assertion [job(1)] boom")
}

func TestPropertyWatchesOnlyItsWholeLabels(t *testing.T) {
	require := func(alphabet ...string) func() Model {
		return func() Model {
			return statechart.Compose(offering(1, 2)).Require(cycle("p", "put(1)").Alphabet(alphabet...))
		}
	}
	wantCounts(t, check(t, require()), 1, 2)
	wantViolations(t, check(t, require("put")), "property [put(2)]")
	wantViolations(t, check(t, require("put(2)")), "property [put(2)]")
}

func TestWholeLabelThatNoParamOffers(t *testing.T) {
	producer := func() *Chart { return offering("a", "b c", 1.0) }
	for label, right := range map[string]string{`put("a")`: "put(a)", "put('a')": "put(a)", "put(1.0)": "put(1)", `put("1")`: "put(1)"} {
		_, err := statechart.Compile(statechart.Compose(producer(), cycle("x", label)), statechart.Options{})
		wantError(t, err, label+" would never meet a Param's label; write "+right)
		_, err = statechart.Compile(statechart.Compose(producer()).Require(cycle("p", "e").Alphabet(label)), statechart.Options{})
		wantError(t, err, "chart p: "+label, "write "+right)
	}
	var v int
	open := statechart.New("open")
	s := open.State("s")
	s.On("put").Param(&v, 1)
	s.On("put")
	for i, test := range []struct {
		model Model
		want  string
	}{
		{statechart.Compose(producer(), cycle("x", "put(aa)", "put(aa)", "put(a)", `put("b c")`)), "put(aa)"},
		{statechart.Compose(producer()).Require(cycle("p", "put(7)")), "put(7)"},
		{statechart.Compose(producer(), offering(2), cycle("x", "put(2)")), ""},
		{statechart.Compose(cycle("x", "put(7)")).Require(producer()), ""},
		{statechart.Compose(open, cycle("x", "put(1.0)")), ""},
	} {
		net, err := statechart.Compile(test.model, statechart.Options{})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, item := range net.Coverage() {
			if item.Kind == vm.UnofferedItem {
				got = append(got, item.Name)
			}
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("model %d: %q are not offered, want %q", i, got, test.want)
		}
	}
}

func TestInternalWholeLabel(t *testing.T) {
	var j journal
	var v int
	c := statechart.New("c").Internal("put(2)")
	s := c.State("s")
	s.On("put").Param(&v, 1, 2, 3).Do(func(*Step) { j = append(j, fmt.Sprint(v)) })
	s.On("send").Do(func(s *Step) { s.Send("put(2)") })
	begin(t, statechart.Compose(c, cycle("bare", "put"))).offers("put(1) put(3) send").take("send", "put(3)")
	j.want(t, "2 3")
}

// A mention is how a chart speaks of the event e: by its name, by a whole label, or with a
// Param of one value. It is a transition, or else only in the Alphabet.
type mention struct {
	value             int // 0 for the name alone
	param, transition bool
}

func (m mention) covers(value int) bool { return m.value == value || m.value == 0 }

// TestLabelsFollowTheirMentions compares the labels that a system offers with the rules as
// the manual gives them.
func TestLabelsFollowTheirMentions(t *testing.T) {
	for seed := range rounds(300) {
		r := rand.New(rand.NewPCG(seed, 3))
		var charts []Model
		mentions := make([][]mention, 2+r.IntN(2))
		for i := range mentions {
			c := statechart.New("c")
			s := c.State("s").MayRest()
			for range 1 + r.IntN(2) {
				m := mention{value: r.IntN(4), transition: r.IntN(4) > 0}
				m.param = m.value > 0 && m.transition && r.IntN(4) == 0
				label := strings.TrimSuffix(fmt.Sprintf("e(%d)", m.value), "(0)")
				switch {
				case m.param:
					s.On("e").Param(new(int), m.value)
				case m.transition:
					s.On(label)
				default:
					c.Alphabet(label)
				}
				mentions[i] = append(mentions[i], m)
			}
			charts = append(charts, c)
		}
		var want []string
		for value := 1; value < 4; value++ {
			offered := slices.ContainsFunc(slices.Concat(mentions...), func(m mention) bool { return m.value == value })
			refused := slices.ContainsFunc(mentions, func(own []mention) bool {
				has := slices.ContainsFunc(own, func(m mention) bool { return m.param || m.covers(value) })
				return has && !slices.ContainsFunc(own, func(m mention) bool { return m.transition && m.covers(value) })
			})
			if offered && !refused {
				want = append(want, fmt.Sprintf("e(%d)", value))
			}
		}
		got := slices.DeleteFunc(begin(t, statechart.Compose(charts...)).Labels(), func(label string) bool { return label == "e" })
		slices.Sort(got)
		if !slices.Equal(got, want) {
			t.Fatalf("seed %d: %+v offer %q, want %q", seed, mentions, got, want)
		}
	}
}
