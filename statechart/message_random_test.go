package statechart_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	sc "github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
)

// A protocol is some members, and perhaps a hub, whose rules a seed decides.
type protocol struct {
	seed    uint64
	ids     []sc.ID
	network sc.Network
	crashes int
	// odd is a member that follows other rules in some states, and biased one that the invariant ignores.
	odd, biased sc.ID
}

const hub = sc.ID("hub")

// A peer is the state of one chart. Only its vote survives a crash.
type peer struct {
	busy bool
	vote sc.ID
	seen map[sc.ID]bool
}

// A note is a message, which charts post as an ask or a tell.
type note struct {
	asks  bool
	about sc.ID
}

type (
	ask  struct{ About []sc.ID }
	tell struct{ About map[sc.ID]any }
)

func randomProtocol(seed uint64) *protocol {
	r := rand.New(rand.NewPCG(seed, 0))
	p := &protocol{seed: seed, ids: []sc.ID{"a", "b", "c"}[:2+r.IntN(2)], crashes: r.IntN(4) / 2}
	if r.IntN(3) == 0 {
		p.ids = slices.Insert(p.ids, r.IntN(3), hub)
	}
	p.network = sc.Network{Ordered: seed&1 != 0, Lossy: seed&2 != 0, Duplicating: seed&4 != 0, Capacity: 2 + r.IntN(2)}
	return p
}

func (p *protocol) members() []sc.ID {
	return slices.DeleteFunc(slices.Clone(p.ids), func(id sc.ID) bool { return id == hub })
}

// dice returns numbers that depend on the seed and on some facts.
func (p *protocol) dice(facts ...bool) *rand.Rand {
	var bits uint64 = 1
	for _, fact := range facts {
		if bits *= 2; fact {
			bits++
		}
	}
	return rand.New(rand.NewPCG(p.seed, bits*0x9e3779b97f4a7c15))
}

// rule returns the dice for a reaction, which no permutation of the members changes unless one is odd.
func (p *protocol) rule(id sc.ID, n peer, in *note, choice bool) *rand.Rand {
	facts := []bool{id == hub, n.busy, n.vote == "", choice, id == p.odd && len(n.seen) > 0}
	if in != nil {
		facts = append(facts, in.asks, in.about == id, in.about == n.vote)
	}
	return p.dice(facts...)
}

// choices returns the number of ways to take a note, or a tick if that is nil.
func (p *protocol) choices(id sc.ID, n peer, in *note) int {
	if in == nil && !n.busy && n.vote == "" {
		return 1
	}
	if in == nil {
		return p.rule(id, n, in, false).IntN(5) / 4
	}
	return [...]int{0, 1, 1, 1, 1, 1, 1, 2}[p.rule(id, n, in, false).IntN(8)]
}

func (p *protocol) react(id sc.ID, n peer, in *note, choice int) (peer, []envelope) {
	r, other := p.rule(id, n, in, choice == 1), id
	r.Uint64()
	if in != nil {
		other = in.about
	}
	n.busy = r.IntN(3) == 0
	n.vote = [...]sc.ID{n.vote, n.vote, other, other, id, ""}[r.IntN(6)]
	switch n.seen = maps.Clone(n.seen); r.IntN(6) {
	case 0:
		n.seen = nil
	case 1:
		n.seen = map[sc.ID]bool{other: true}
	case 2:
		n.seen = map[sc.ID]bool{other: true, id: true}
	}
	var posts []envelope
	for range [...]int{0, 1, 1, 1, 2}[r.IntN(5)] {
		out := note{r.IntN(2) == 0, [...]sc.ID{id, id, other}[r.IntN(3)]}
		others := slices.DeleteFunc(slices.Clone(p.ids), func(to sc.ID) bool { return to == id })
		for _, to := range [...][]sc.ID{{other}, {other}, others, slices.Sorted(maps.Keys(n.seen))}[r.IntN(4)] {
			posts = append(posts, envelope{id, to, out})
		}
	}
	return n, posts
}

// greetings returns what a chart posts when it starts.
func (p *protocol) greetings(id sc.ID) []envelope {
	if id == hub || p.network.Capacity < len(p.members()) || p.dice().IntN(3) > 0 {
		return nil
	}
	return []envelope{{id, id, note{true, id}}}
}

// count counts the peers that have some facts, which the dice pick.
func (p *protocol) count(peers map[sc.ID]peer, r *rand.Rand, ignored sc.ID) (count int) {
	busy, seen := r.IntN(2) == 0, r.IntN(3)
	for id, n := range peers {
		if id != ignored && n.busy == busy && len(n.seen) == seen && n.vote != "" && (n.vote != id || seen > 0) {
			count++
		}
	}
	return count
}

func (p *protocol) invariant(peers map[sc.ID]peer) bool {
	r := p.dice(true)
	return r.IntN(2) == 0 && p.biased == "" || p.count(peers, r, p.biased) < 2
}

func (p *protocol) constraint(peers map[sc.ID]peer) bool {
	r := p.dice(false)
	return r.IntN(2) == 0 || p.count(peers, r, "") < 1+r.IntN(2)
}

func (p *protocol) goal(peers map[sc.ID]peer) bool { return p.count(peers, p.dice(true, true), "") > 0 }

// chart returns one, and a function that reads its state.
func (p *protocol) chart(id sc.ID) (*Chart, func() peer) {
	var vote sc.ID
	var asked ask
	var told *tell
	seen := map[sc.ID]bool{}
	c := sc.New(string(id)).Data(&seen).Durable(&vote)
	up := c.State("up")
	idle, busy := up.State("idle").MayRest(), up.State("busy")
	read := func() peer { return peer{busy.Active(), vote, seen} }
	post := func(s *Step, posts []envelope) {
		for _, e := range posts {
			if e.asks {
				s.Post(e.to, ask{[]sc.ID{e.about}})
			} else {
				s.Post(e.to, &tell{map[sc.ID]any{e.about: e.about}})
			}
		}
	}
	up.Entry(func(s *Step) { post(s, p.greetings(id)) })
	handle := func(t *sc.Transition, in func() *note) {
		t.Internal().If(func() bool { return p.choices(id, read(), in()) > 0 }).Do(func(s *Step) {
			n, posts := p.react(id, read(), in(), s.Choose(p.choices(id, read(), in())))
			vote = n.vote
			clear(seen)
			maps.Copy(seen, n.seen)
			post(s, posts)
			s.Goto(map[bool]*State{false: idle, true: busy}[n.busy])
		})
	}
	handle(up.On("tick_"+string(id)), func() *note { return nil })
	handle(up.OnMessage(&asked), func() *note { return &note{true, asked.About[0]} })
	handle(up.OnMessage(&told), func() *note {
		key := slices.Collect(maps.Keys(told.About))[0]
		return &note{false, told.About[key].(sc.ID)}
	})
	return c, read
}

func (p *protocol) system() Model {
	var charts []Model
	readers := map[sc.ID]func() peer{}
	for _, id := range p.ids {
		c, read := p.chart(id)
		charts, readers[id] = append(charts, c), read
	}
	on := func(test func(map[sc.ID]peer) bool) func() bool {
		return func() bool {
			peers := map[sc.ID]peer{}
			for id, read := range readers {
				peers[id] = read()
			}
			return test(peers)
		}
	}
	return sc.Compose(charts...).Over(p.network).Crashes(p.crashes, p.members()...).Symmetric(p.members()...).
		Invariant("invariant", on(p.invariant)).Constraint("constraint", on(p.constraint)).Sometimes("goal", on(p.goal))
}

// agrees says how a search differs from the survey, if it does.
func (p *protocol) agrees(r *vm.Result, opts vm.Options, c *survey) error {
	shortest, violated := c.shortest["invariant"]
	if d, ok := c.shortest["deadlock"]; ok && opts.Deadlock && (!violated || d < shortest) {
		shortest, violated = d, true
	}
	if violated != (r.Violations != nil) || r.Incomplete != "" {
		return fmt.Errorf("got %v and %q, and the naive search %v", r.Violations, r.Incomplete, c.shortest)
	}
	if violated {
		v := r.Violations[0]
		ends := slices.ContainsFunc(p.follow(v.Labels()), func(w world) bool {
			return v.Kind == vm.Invariant && !p.invariant(w.peers) || v.Kind == vm.Deadlock && p.deadlocked(w, p.steps(w))
		})
		if !ends || !opts.DepthFirst && len(v.Labels()) != shortest {
			return fmt.Errorf("%v after %q is no run of %d steps", v, v.Labels(), shortest)
		}
		return nil
	}
	want := c.classes
	if opts.NoSymmetry {
		want = c.states
	}
	bounds := strings.Join(r.Bounds, " ")
	if r.States != want || (r.Unmet == nil) != c.met ||
		strings.Contains(bounds, "capacity") != c.bounds["capacity"] || strings.Contains(bounds, "constraint") != c.bounds["constraint"] {
		return fmt.Errorf("got %d states within %q, and %v unmet; the naive search has %+v", r.States, bounds, r.Unmet, c)
	}
	return nil
}

func protocolSeeds() (seeds uint64, states int) {
	if testing.Short() {
		return 48, 300
	}
	return 400, 1500
}

func TestRandomProtocols(t *testing.T) {
	seeds, most := protocolSeeds()
	var holding, failing int
	for seed := range seeds {
		p := randomProtocol(seed)
		c := p.survey(most)
		if c == nil {
			continue
		}
		for _, plain := range []bool{true, false} {
			opts := vm.Options{NoSymmetry: plain, Deadlock: seed%3 == 0, DepthFirst: seed%5 == 0, Workers: 2}
			r, err := vm.Search(t.Context(), compiled(p.system, sc.Options{}), opts)
			if err == nil {
				err = p.agrees(r, opts, c)
			}
			if err != nil {
				t.Fatalf("%+v with %+v: %v", p, opts, err)
			}
			if r.Violations != nil {
				failing++
			} else if c.states > 20 {
				holding++
			}
		}
	}
	if t.Logf("%d hold and %d fail", holding, failing); holding == 0 || failing == 0 {
		t.Error("the protocols are too tame")
	}
}

// A false claim is refused, unless the search finds a violation first, or the difference never shows.
func TestRandomFalseSymmetry(t *testing.T) {
	seeds, most := protocolSeeds()
	refused := 0
	for seed := range seeds {
		p := randomProtocol(seed)
		if culprit := p.members()[seed/16%2]; seed/8%2 == 0 {
			p.odd = culprit
		} else {
			p.biased = culprit
		}
		c := p.survey(most)
		if c == nil {
			continue
		}
		r, err := vm.Search(t.Context(), compiled(p.system, sc.Options{}), vm.Options{})
		switch {
		case err != nil && strings.Contains(err.Error(), "are not symmetric"):
			refused++
			continue
		case err == nil && r.Violations == nil && !c.closed:
			err = fmt.Errorf("it holds, with %d states", r.States)
		case err == nil:
			err = p.agrees(r, vm.Options{}, c)
		}
		if err != nil {
			t.Fatalf("%+v: %v", p, err)
		}
	}
	if t.Logf("%d are refused", refused); refused == 0 {
		t.Error("no claim was false")
	}
}
