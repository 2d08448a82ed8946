package proof

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/lts"
)

// graph reads edges such as "0 send 1, 1 tau E" over an alphabet. E is Error.
func graph(alphabet, edges string) *lts.LTS {
	labels := strings.Fields(alphabet)
	states := make([][]lts.Edge, 1)
	state := func(name string) int32 {
		if name == "E" {
			return lts.Error
		}
		n := int32(name[0] - '0')
		for int(n) >= len(states) {
			states = append(states, nil)
		}
		return n
	}
	for edge := range strings.FieldsFuncSeq(edges, func(r rune) bool { return r == ',' }) {
		f := strings.Fields(edge)
		label := slices.Index(labels, f[1]) // which is lts.Tau for tau
		if label < 0 && f[1] != "tau" {
			panic(f[1] + " is not in the alphabet " + alphabet)
		}
		from, to := state(f[0]), state(f[2])
		states[from] = append(states[from], lts.Edge{Label: int32(label), To: to})
	}
	b := lts.NewBuilder(labels)
	for _, own := range states {
		b.Add(own...)
	}
	return b.LTS()
}

// premise reads components such as "order! sender", of which those with a ! are watched. The
// guarantee may be nil. Premises count from 1, as in messages.
func premise(components string, guarantee *lts.LTS, assumes ...int) Premise {
	var p Premise
	for field := range strings.FieldsSeq(components) {
		name, watched := strings.CutSuffix(field, "!")
		p.Components = append(p.Components, name)
		if watched {
			p.Watches = append(p.Watches, name)
		}
	}
	for _, number := range assumes {
		p.Assumes = append(p.Assumes, number-1)
	}
	if guarantee != nil {
		p.Guarantee = func() (*lts.LTS, error) { return guarantee, nil }
	}
	return p
}

func proofOf(system []Component, premises ...Premise) *Proof {
	p := &Proof{Hashes: map[string]string{}, Premises: premises}
	for _, c := range system {
		p.Hashes[c.Name] = Hash(c.Graph)
	}
	return p
}

// A channel must give each output after its input. A hasty receiver acknowledges too early, and an
// eager sender does not wait for that.
var (
	order    = Component{"order", graph("in out", "0 in 1, 0 out E, 1 out 0, 1 in E")}
	sender   = Component{"sender", graph("in send ack", "0 in 1, 1 send 2, 2 ack 0")}
	receiver = Component{"receiver", graph("send out ack", "0 send 1, 1 out 2, 2 ack 0")}

	channel = []Component{order, sender, receiver}
	hasty   = []Component{order, sender, {"receiver", graph("send out ack", "0 send 1, 1 ack 2, 2 out 0")}}
	eager   = []Component{order, {"sender", graph("in send ack", "0 in 1, 1 send 0, 0 ack 0")}, receiver}

	receives   = receiver.Graph
	alternates = graph("in out", "0 in 1, 1 out 0")
	// sends is the traces of the sender with the property.
	sends = graph("send out ack", "0 send 1, 0 out E, 0 tau 0, 1 out 2, 1 ack E, 2 ack 0, 2 out E")
	// sendsSafely is deterministic, and fails no later.
	sendsSafely = graph("send out ack", "0 send 1, 0 out E, 1 out 2, 1 ack E, 2 ack 0, 2 out E")
)

// Two sides vote with l or r. Each consents to bad only after its own vote, so only the circular
// rule shows from both that it never happens. A lax right side consents after either.
var (
	alarm = Component{"alarm", graph("bad", "0 bad E")}
	left  = Component{"left", graph("l r bad", "0 l 1, 1 bad 1, 0 r 2")}

	vote    = []Component{alarm, left, {"right", graph("l r bad", "0 r 1, 1 bad 1, 0 l 2")}}
	laxVote = []Component{alarm, left, {"right", graph("l r bad", "0 r 1, 1 bad 1, 0 l 1")}}

	unlessL  = graph("l r", "0 l E, 0 r 1")
	unlessR  = graph("l r", "0 r E, 0 l 1")
	anyVote  = graph("l r", "0 l E, 0 r E")
	nothing  = graph("", "")
	hopeless = graph("", "0 tau E")
)

func with(system []Component, more ...Component) []Component { return slices.Concat(system, more) }

type premises = []Premise

func TestSoundProofs(t *testing.T) {
	for _, c := range []struct {
		name     string
		system   []Component
		premises premises
	}{
		{"monolithic", channel, premises{premise("order! sender receiver", nil)}},
		{"asymmetric rule", channel, premises{premise("receiver", receives), premise("order! sender", nil, 1)}},
		{"chain of assumptions", channel, premises{premise("receiver", receives), premise("sender", alternates, 1), premise("order!", nil, 2)}},
		{"minimised group that can fail", channel, premises{premise("order! sender", sendsSafely), premise("receiver", nil, 1)}},
		{"circular rule", vote, premises{premise("alarm! left", unlessL), premise("alarm! right", unlessR), premise("alarm!", nil, 1, 2)}},
		{"circular rule below the root", vote, premises{
			premise("alarm! left", unlessL), premise("alarm! right", unlessR), premise("", nothing, 1, 2), premise("", nil, 3),
		}},
		{"a goal for each property", with(channel, vote...), premises{
			premise("order! sender receiver", nil), premise("alarm! left right", nil), premise("", nil, 1, 2),
		}},
		{"premise that two others assume", channel, premises{
			premise("receiver", receives), premise("sender", alternates, 1), premise("order!", nil, 1, 2),
		}},

		{"nothing can fail", []Component{sender, receiver}, premises{premise("", nil)}},
		{"unused component", with(channel, left), premises{premise("order! sender receiver", nil)}},
		{"unused premise", channel, premises{premise("receiver", receives), premise("order! sender receiver", nil)}},
		{"doubled component", channel, premises{premise("order! order! sender sender receiver", nil)}},
		{"doubled assumption", channel, premises{premise("receiver", receives), premise("order! sender", nil, 1, 1)}},
		{"guarantee allows a label that the product lacks", channel, premises{
			premise("receiver", graph("send out ack in", "0 send 1, 1 out 2, 2 ack 0, 0 in 0, 1 in 1, 2 in 2")), premise("order! sender", nil, 1),
		}},
		{"failure where nothing watches it", channel, premises{premise("order receiver", receives), premise("order! sender", nil, 1)}},
		{"component stops where it fails", channel, premises{premise("order", graph("in out", "0 in 1, 0 out 2, 1 out 0, 1 in 2")), premise("order! sender receiver", nil)}},
		{"assumption fails, and watches nothing", channel, premises{premise("", graph("in", "0 in E")), premise("order! sender receiver", nil, 1)}},
		{"guarantee fails at once", channel, premises{premise("order!", graph("in", "0 tau E")), premise("order! sender receiver", nil, 1)}},
		{"guarantee allows everything after it fails", channel, premises{premise("order!", graph("in out", "0 in E, 0 out E")), premise("order! sender receiver", nil, 1)}},
	} {
		largest, err := Check(t.Context(), proofOf(c.system, c.premises...), c.system, vm.Options{})
		if err != nil || largest == 0 {
			t.Errorf("%s: %d states, %v", c.name, largest, err)
		}
	}
}

// Most of these systems fail, so that to accept the proof would be to give a wrong verdict.
func TestWrongProofs(t *testing.T) {
	stuck := graph("send out ack", "")
	for _, c := range []struct {
		name     string
		system   []Component
		premises premises
		want     string
	}{
		// A false premise, for each premise of each rule.
		{"monolithic", hasty, premises{premise("order! sender receiver", nil)}, "premise 1 does not hold, after [in, send, ack, in]"},
		{"asymmetric: the environment breaks the assumption", hasty, premises{premise("receiver", receives), premise("order! sender", nil, 1)},
			"premise 1 does not hold, after [send, ack]"},
		{"asymmetric: the assumption is too weak", eager, premises{premise("receiver", receives), premise("order! sender", nil, 1)},
			"premise 2 does not hold, after [in, send, in]"},
		{"chain: the last link", hasty, premises{premise("receiver", receives), premise("sender", alternates, 1), premise("order!", nil, 2)}, "premise 1 does not hold"},
		{"chain: the middle link", eager, premises{premise("receiver", receives), premise("sender", alternates, 1), premise("order!", nil, 2)}, "premise 2 does not hold"},
		{"chain: the first link", eager, premises{premise("receiver", receives), premise("sender", graph("in out", "0 in 0, 0 out 0"), 1), premise("order!", nil, 2)},
			"premise 3 does not hold, after [out]"},
		{"group: it lacks a trace", hasty, premises{premise("order! sender", graph("send out ack", "0 send 1, 0 out E, 1 out 2, 2 ack 0, 2 out E")), premise("receiver", nil, 1)},
			"premise 1 does not hold, after [in, send, ack]"},
		{"group: it hides every failure", hasty, premises{premise("order! sender", nothing), premise("receiver", nil, 1)}, "premise 1 does not hold, after [out]"},
		{"group: it hides one failure", eager, premises{
			premise("order! sender", graph("send out", "0 send 1, 0 out E, 1 out 0, 1 send E")), premise("receiver", nil, 1),
		}, "premise 1 does not hold"},
		{"group: it fails a step too late", []Component{alarm, {"once", graph("bad", "0 bad 1")}}, premises{
			premise("alarm!", graph("bad", "0 bad 1, 1 bad E")), premise("once", nil, 1),
		}, "premise 1 does not hold, after [bad]"},
		{"group: the rest makes it fail", hasty, premises{premise("order! sender", sendsSafely), premise("receiver", nil, 1)}, "premise 2 does not hold, after [send, ack]"},
		{"circular: the first side", laxVote, premises{premise("alarm! left", unlessR), premise("alarm! right", anyVote), premise("alarm!", nil, 1, 2)},
			"premise 1 does not hold, after [l, bad]"},
		{"circular: the second side", laxVote, premises{premise("alarm! left", unlessL), premise("alarm! right", unlessR), premise("alarm!", nil, 1, 2)},
			"premise 2 does not hold, after [l, bad]"},
		{"circular: both assumptions refuse a bad word", laxVote, premises{premise("alarm! left", unlessL), premise("alarm! right", anyVote), premise("alarm!", nil, 1, 2)},
			"premise 3 does not hold"},
		{"circular: one side twice", laxVote, premises{premise("alarm! left", unlessL), premise("alarm!", nil, 1, 1)}, "premise 2 does not hold"},
		{"circular: a side that does not watch the property", laxVote, premises{premise("alarm! left", unlessL), premise("alarm right", unlessR), premise("alarm!", nil, 1, 2)},
			"premise 3 does not hold"},
		{"circular: the sides watch different properties", with(laxVote, channel...), premises{
			premise("alarm! left", unlessL), premise("order! sender receiver", graph("l r", "0 r E, 0 l 1, 1 l 1, 1 r 1")), premise("", nil, 1, 2),
		}, "premise 3 does not hold"},
		{"circular: one of an operand's properties has no other witness", with(laxVote, channel...), premises{
			premise("order! sender receiver", nil), premise("alarm! left", unlessL, 1), premise("", nil, 1, 2),
		}, "premise 3 does not hold"},
		{"circular: the same, for a property from further down", with(laxVote, channel...), premises{
			premise("alarm! left", unlessL), premise("order! sender receiver", unlessL, 1), premise("order! sender receiver", nil), premise("", nil, 2, 3),
		}, "premise 4 does not hold"},
		{"one of several goals", with(hasty, vote...), premises{premise("alarm! left right", nil), premise("order! sender receiver", nil), premise("", nil, 1, 2)},
			"premise 2 does not hold"},
		{"a premise that nothing uses", channel, premises{premise("receiver", stuck), premise("order! sender receiver", nil)}, "premise 1 does not hold, after [send]"},

		// Alphabets and hidden steps.
		{"guarantee blocks a label that it has no edge for", hasty, premises{premise("receiver", graph("ack", "")), premise("order! sender", nil, 1)}, "premise 1 does not hold, after [send, ack]"},
		{"guarantee blocks a label that the product lacks", hasty, premises{premise("receiver", graph("in", "")), premise("order! sender", nil, 1)}, "premise 1 does not hold, after [in]"},
		{"guarantee from no components", hasty, premises{premise("", stuck), premise("order! sender", nil, 1)}, "premise 1 does not hold"},
		{"assumption lacks a label that is needed", channel, premises{premise("receiver", graph("send out", "0 send 1, 1 out 0")), premise("order! sender", nil, 1)}, "premise 2 does not hold"},
		{"hidden step breaks the guarantee", []Component{alarm, {"c", graph("bad", "0 tau 1, 1 bad 1")}}, premises{premise("c", graph("bad", "")), premise("alarm!", nil, 1)},
			"premise 1 does not hold, after [bad]"},
		{"hidden step fails", []Component{{"c", graph("", "0 tau 1, 1 tau E")}}, premises{premise("c!", nil)}, "premise 1 does not hold, after []"},
		{"one of two choices fails", []Component{{"c", graph("a", "0 a 0, 0 a E")}}, premises{premise("c!", nil)}, "premise 1 does not hold, after [a]"},

		// What Error means in a guarantee, and in a component that is not watched.
		{"assumption blocks after it has failed", hasty, premises{premise("", graph("in", "0 in E")), premise("order! sender receiver", nil, 1)}, "premise 2 does not hold"},
		{"assumption blocks although it fails at once", hasty, premises{premise("", graph("in", "0 tau E")), premise("order! sender receiver", nil, 1)}, "premise 2 does not hold"},
		{"group fails at once", hasty, premises{premise("order!", hopeless), premise("", nil, 1)}, "premise 2 does not hold, after []"},
		{"two fail in one step", []Component{alarm, {"echo", alarm.Graph}}, premises{premise("alarm! echo", nil), premise("echo! alarm", nil), premise("", nil, 1, 2)}, "premise 1 does not hold"},
		{"doubled component vouches for itself", hasty, premises{premise("order! order! sender receiver", nil)}, "premise 1 does not hold"},
		{"guarantee has two edges with one label", channel, premises{premise("receiver", graph("send", "0 send 0, 0 send 1")), premise("order! sender receiver", nil, 1)},
			"the guarantee of premise 1 is not deterministic"},
		{"guarantee has a hidden step", channel, premises{premise("order! sender", sends), premise("receiver", nil, 1)}, "the guarantee of premise 1 is not deterministic"},
		{"guarantee is nondeterministic in a later state", channel, premises{premise("", graph("a", "0 a 1, 1 a 1, 1 a E")), premise("order! sender receiver", nil, 1)},
			"the guarantee of premise 1 is not deterministic"},

		// The shape of the tree.
		{"no premises", hasty, nil, "does not end in a premise without a guarantee"},
		{"root has a guarantee", hasty, premises{premise("order!", hopeless)}, "does not end in a premise without a guarantee"},
		{"property is left out", hasty, premises{premise("sender receiver", nil)}, "no premise shows that order never fails"},
		{"property is not watched", hasty, premises{premise("order sender receiver", nil)}, "no premise shows that order never fails"},
		{"second property is left out", with(channel, laxVote...), premises{premise("order! sender receiver", nil)}, "no premise shows that alarm never fails"},
		{"watched only where the root does not reach", hasty, premises{premise("order!", hopeless), premise("sender receiver", nil)}, "no premise shows that order never fails"},
		{"watched, but no component of the premise", hasty, premises{{Components: []string{"sender"}, Watches: []string{"order"}}}, "premise 1 watches order, which is not one of its components"},
		{"needed component is left out", channel, premises{premise("order! sender", nil)}, "premise 1 does not hold"},
		{"needed assumption is left out", channel, premises{premise("receiver", receives), premise("order! sender", nil)}, "premise 2 does not hold"},
		{"unknown component", hasty, premises{premise("order! brake", nil)}, "premise 1 has the component brake, which the system lacks"},
		{"assumes itself", hasty, premises{premise("receiver", stuck, 1), premise("order! sender", nil, 1)}, "premise 1 assumes one that does not come before it"},
		{"cycle", hasty, premises{premise("receiver", stuck, 2), premise("sender", stuck, 1), premise("order!", nil, 2)}, "premise 1 assumes one that does not come before it"},
		{"reference past the end", hasty, premises{premise("order!", nil, 7)}, "premise 1 assumes one that does not come before it"},
		{"reference before the start", hasty, premises{premise("order!", nil, 0)}, "premise 1 assumes one that does not come before it"},
	} {
		_, err := Check(t.Context(), proofOf(c.system, c.premises...), c.system, vm.Options{})
		if !errors.As(err, new(Flaw)) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want the flaw %q", c.name, err, c.want)
		}
	}
}

func TestProofOfAnotherSystem(t *testing.T) {
	p := proofOf(with(channel, left), premise("order! sender receiver", nil))
	for want, system := range map[string][]Component{
		"receiver has changed or gone": with(hasty, left),
		"left has changed or gone":     channel,
		"it does not know alarm":       with(channel, left, alarm),
	} {
		_, err := Check(t.Context(), p, system, vm.Options{})
		if !errors.As(err, new(Flaw)) || !strings.Contains(err.Error(), "out of date: "+want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// The second component would hide the first, which fails.
func TestComponentsWithOneName(t *testing.T) {
	system := []Component{alarm, {"alarm", nothing}}
	_, err := Check(t.Context(), proofOf(system, premise("alarm!", nil)), system, vm.Options{})
	if err == nil || !strings.Contains(err.Error(), "two components are named alarm") {
		t.Errorf("got %v", err)
	}
}

// With a label twice, a guarantee could allow it as a property and block it as an assumption.
func TestMalformedAlphabet(t *testing.T) {
	p := proofOf(hasty, premise("", graph("in in", "0 in 0")), premise("order! sender receiver", nil, 1))
	if _, err := Check(t.Context(), p, hasty, vm.Options{}); err == nil || !strings.Contains(err.Error(), "takes part in in") {
		t.Errorf("got %v", err)
	}
}

func TestUnreadableGuarantee(t *testing.T) {
	unreadable := errors.New("unreadable")
	p := proofOf(channel, premise("receiver", receives), premise("order! sender", nil, 1))
	p.Premises[0].Guarantee = func() (*lts.LTS, error) { return nil, unreadable }
	c, err := NewChecker(p, channel)
	if err != nil {
		t.Fatal(err)
	}
	for i := range p.Premises {
		if _, err := c.Premise(t.Context(), i, vm.Options{}); !errors.Is(err, unreadable) {
			t.Errorf("premise %d: got %v", i+1, err)
		}
	}
}

// A search that is cut short neither accepts a proof nor refutes it.
func TestLimits(t *testing.T) {
	ended, stop := context.WithCancel(t.Context())
	stop()
	p := proofOf(hasty, premise("order! sender receiver", nil))
	_, interrupted := Check(ended, p, hasty, vm.Options{})
	_, bounded := Check(t.Context(), p, hasty, vm.Options{MaxStates: 2})
	for _, err := range []error{interrupted, bounded} {
		if !errors.As(err, new(vm.Limit)) {
			t.Errorf("got %v, want a limit", err)
		}
	}
}

func TestLargestPremiseIsReported(t *testing.T) {
	p := proofOf(channel, premise("receiver", receives), premise("sender", alternates, 1), premise("order!", nil, 2))
	if largest, err := Check(t.Context(), p, channel, vm.Options{}); largest != 4 || err != nil {
		t.Errorf("got %d states and %v, want the 4 of the second premise", largest, err)
	}
}

// Twenty clients have 2^20 states, or 21 with symmetry reduction. A flaw names their own labels.
func TestInterchangeableComponents(t *testing.T) {
	system := []Component{alarm, {"echo", alarm.Graph}, {"brake", graph("bad", "")}}
	var names, enters, loops []string
	for i := range 20 {
		name, enter := fmt.Sprint("client", i), fmt.Sprint("enter", i)
		system = append(system, Component{name, graph(enter, "0 "+enter+" 1")})
		names = append(names, name)
		enters = append(enters, enter)
		loops = append(loops, "0 "+enter+" 1")
	}
	all := "alarm! echo brake " + strings.Join(names, " ")
	opts := vm.Options{MaxStates: 100}
	if largest, err := Check(t.Context(), proofOf(system, premise(all, nil), premise("echo! brake", nil, 1)), system, opts); largest != 21 || err != nil {
		t.Errorf("got %d states and %v, want 21", largest, err)
	}
	onlyOne := graph(strings.Join(enters, " "), strings.Join(loops, ","))
	_, err := Check(t.Context(), proofOf(system, premise(all, onlyOne), premise("echo! brake", nil, 1)), system, opts)
	if want := Flaw("premise 1 does not hold, after [enter0, enter1]"); !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

func TestHash(t *testing.T) {
	// Stored proofs hold these hashes, so they must never change.
	const want = "c1ce561416e8fbe6c442f5c44b4f5d78f2d0370c3d33d7e3328a9525baf532ae"
	for _, alphabet := range []string{"a b", "b a"} {
		if got := Hash(graph(alphabet, "0 a 1, 0 b E, 1 tau 0")); got != want {
			t.Errorf("over %s: got %s, want %s", alphabet, got, want)
		}
	}
	for _, other := range []*lts.LTS{
		graph("a b c", "0 a 1, 0 b E, 1 tau 0"),
		graph("a c", "0 a 1, 0 c E, 1 tau 0"),
		graph("a b", "0 b 1, 0 a E, 1 tau 0"),
		graph("a b", "0 a 1, 0 b 0, 1 tau 0"),
		graph("a b", "0 a 1, 0 b E, 1 a 0"),
		graph("a b", "0 a 1, 1 b E, 1 tau 0"),
	} {
		if Hash(other) == want {
			t.Errorf("%v has the same hash", other)
		}
	}
}
