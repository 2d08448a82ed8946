package statechart_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A reference interprets a design with sets of states, by the algorithm in appendix D
// of W3C SCXML. For a design of the DSL it has the DSL's rules of completion,
// ambiguity and Step.Goto instead.
//
// It departs from the appendix in one thing. A transition to a history enters only
// states inside the domain that it left, where the appendix may enter an ancestor
// that is still active.
type reference struct {
	*design
	logging bool
	lenient bool // ambiguities are filtered out

	active  set
	history map[*node][]*node
	n, log  int

	// These tell of one step.
	queue         []string
	left, entered []*node
	end           ending
	choose        func(n int) int
	seen          map[string]int // counts the features that were used
}

type set map[*node]bool

// An ending says why a step has no successor.
type ending string

const (
	ambiguous ending = "ambiguous"
	endless   ending = "endless"
	// A filtered ambiguity that an action causes when states are already left must
	// end in a legal configuration, and nothing more is promised.
	unspecified ending = "unspecified"
)

func (s set) sorted() []*node {
	return slices.SortedFunc(maps.Keys(s), func(a, b *node) int { return a.order - b.order })
}

func (r *reference) leaves() []*node {
	return slices.DeleteFunc(r.active.sorted(), func(n *node) bool { return n.children != nil })
}

// key identifies the state between steps.
func (r *reference) key() string {
	key := fmt.Sprint(ids(r.leaves()), r.n)
	for _, n := range r.nodes {
		if recorded := r.history[n]; recorded != nil {
			key += ";" + n.id + "=" + ids(recorded)
		}
	}
	return key
}

// successors takes an event, or starts if it is empty, with every series of choices.
func (r *reference) successors(event string) (all []*reference) {
	for pending := [][]int{nil}; len(pending) > 0; pending = pending[1:] {
		next, choices, used := *r, pending[0], 0
		next.active, next.history = maps.Clone(r.active), maps.Clone(r.history)
		next.queue, next.left, next.entered = nil, nil, nil
		next.choose = func(n int) int {
			if used == len(choices) {
				for i := 1; i < n; i++ {
					pending = append(pending, append(slices.Clone(choices), i))
				}
				choices = append(slices.Clone(choices), 0)
			}
			used++
			return choices[used-1]
		}
		next.macrostep(event)
		if all = append(all, &next); next.end == endless || len(all) > 200 {
			next.end = endless
			break
		}
	}
	return all
}

func (r *reference) macrostep(event string) {
	defer func() {
		switch end := recover().(type) {
		case nil:
		case ending:
			r.end = end
		default:
			panic(end)
		}
	}()
	if event == "" {
		r.enterStates([]*firing{{r.root.initial, r.root.initial.targets, r.root, nil}})
	} else {
		r.microstep(r.enabled(event))
	}
	for range 40 {
		enabled := r.enabled("")
		for ; enabled == nil; r.queue = r.queue[1:] {
			if len(r.queue) == 0 {
				return
			}
			if enabled = r.enabled(r.queue[0]); enabled != nil {
				r.seen["raised "+strings.Split(r.queue[0], ".")[0]]++
			}
		}
		r.microstep(enabled)
	}
	panic(endless)
}

func matches(descriptor, event string) bool {
	want := strings.FieldsFunc(descriptor, func(c rune) bool { return c == '.' || c == '*' })
	got := strings.Split(event, ".")
	return len(want) <= len(got) && slices.Equal(want, got[:len(want)])
}

func (r *reference) triggers(e *edge, event string) bool {
	switch {
	case event == "":
		return e.events == nil && (r.scxml || e.source.children == nil || r.inFinal(e.source))
	case r.scxml:
		return slices.ContainsFunc(e.events, func(descriptor string) bool { return matches(descriptor, event) })
	}
	return slices.Contains(e.events, event)
}

// enabled returns the enabled edges of each state that a leaf gives the event to.
func (r *reference) enabled(event string) (groups [][]*edge) {
	for _, leaf := range r.leaves() {
		var group []*edge
		for s := leaf; s != nil && group == nil; s = s.parent {
			for _, e := range s.edges {
				if r.triggers(e, event) && (e.guard == nil || e.guard.holds(r.n, func(n *node) bool { return r.active[n] })) {
					group = append(group, e)
				}
			}
		}
		if group != nil && !slices.ContainsFunc(groups, func(g []*edge) bool { return g[0] == group[0] }) {
			groups = append(groups, group)
		}
	}
	return groups
}

func (r *reference) inFinal(n *node) bool {
	if n.kind == "parallel" {
		return !slices.ContainsFunc(n.children, func(c *node) bool { return !r.inFinal(c) })
	}
	return slices.ContainsFunc(n.children, func(c *node) bool { return c.kind == "final" && r.active[c] })
}

// A firing is an edge that has its targets, and the states that it leaves.
type firing struct {
	*edge
	to     []*node
	domain *node
	exits  set
}

func (r *reference) aim(f *firing, to []*node, active set) {
	f.to, f.exits = to, set{}
	if to == nil {
		return
	}
	holdsAll := func(outer *node) bool {
		return outer.isCompound() && !slices.ContainsFunc(r.effective(to), func(n *node) bool { return !n.inside(outer) })
	}
	f.domain = f.source
	if f.internal && holdsAll(f.source) {
		r.seen["internal"]++
	} else {
		for f.domain = f.source.parent; !holdsAll(f.domain); {
			f.domain = f.domain.parent
		}
	}
	for n := range active {
		if n.inside(f.domain) {
			f.exits[n] = true
		}
	}
}

func (r *reference) effective(targets []*node) (states []*node) {
	for _, n := range targets {
		switch {
		case !n.isHistory():
			states = append(states, n)
		case r.history[n] != nil:
			states = append(states, r.history[n]...)
		default:
			states = append(states, r.effective(n.initial.targets)...)
		}
	}
	return states
}

func (f *firing) conflicts(g *firing) bool {
	return f != g && slices.ContainsFunc(f.exits.sorted(), func(n *node) bool { return g.exits[n] })
}

// decide is an ambiguity, if there is more than one way.
func (r *reference) decide(ways int, feature string) int {
	if ways == 1 {
		return 0
	}
	r.seen[feature]++
	if !r.lenient {
		panic(ambiguous)
	}
	return r.choose(ways)
}

func (r *reference) microstep(groups [][]*edge) {
	before := maps.Clone(r.active)
	var fs []*firing
	for _, group := range groups {
		if r.scxml {
			group = group[:1]
		}
		f := &firing{edge: group[r.decide(len(group), "two enabled")]}
		to := f.targets
		if f.rival != nil && f.rival != to[0] && r.decide(2, "two targets") == 1 {
			to = []*node{f.rival}
		}
		r.aim(f, to, before)
		fs = append(fs, f)
	}
	if r.scxml {
		fs = r.firstWins(fs)
	} else {
		all := fs
		fs = r.anyMaximal(slices.DeleteFunc(slices.Clone(all), func(f *firing) bool {
			return slices.ContainsFunc(all, func(g *firing) bool { return g.source.inside(f.source) && f.conflicts(g) })
		}))
	}
	if len(fs) > 1 {
		r.seen["regions together"]++
	}
	r.exitStates(fs)
	var late []*firing
	for _, f := range fs {
		r.do(f.deed)
		if f.picked != nil && f.to == nil {
			r.aim(f, []*node{f.picked}, before)
			late = append(late, f)
			r.seen["Step.Goto"]++
		} else if f.picked != nil && f.picked != f.to[0] {
			r.decide(2, "two targets")
			panic(unspecified)
		}
	}
	for _, f := range fs {
		if !slices.Contains(late, f) && slices.ContainsFunc(late, f.conflicts) {
			r.decide(2, "conflict")
			panic(unspecified)
		}
	}
	fs = r.anyMaximal(fs)
	r.exitStates(fs)
	r.enterStates(fs)
}

func (r *reference) firstWins(fs []*firing) (kept []*firing) {
next:
	for _, f := range fs {
		var survivors []*firing
		for _, g := range kept {
			if !f.conflicts(g) {
				survivors = append(survivors, g)
				continue
			}
			r.seen["conflict"]++
			if !f.source.inside(g.source) {
				continue next
			}
		}
		kept = append(survivors, f)
	}
	return kept
}

// anyMaximal chooses among the subsets without a conflict to which nothing can be added.
func (r *reference) anyMaximal(fs []*firing) []*firing {
	var subsets [][]*firing
	for bits := range 1 << len(fs) {
		var subset []*firing
		for i, f := range fs {
			if bits>>i&1 == 1 {
				subset = append(subset, f)
			}
		}
		if !slices.ContainsFunc(fs, func(f *firing) bool { return slices.Contains(subset, f) == slices.ContainsFunc(subset, f.conflicts) }) {
			subsets = append(subsets, subset)
		}
	}
	return subsets[r.decide(len(subsets), "conflict")]
}

func (r *reference) do(d *deed) {
	if d == nil {
		return
	}
	if r.logging {
		r.log = hashed(r.log, d.mark, r.active[d.probe])
	}
	if d.count {
		r.n = (r.n + 1) % 3
	}
	if d.raise != "" {
		r.queue = append(r.queue, d.raise)
	}
}

func (r *reference) exitStates(fs []*firing) {
	exits := set{}
	for _, f := range fs {
		maps.Copy(exits, f.exits)
	}
	maps.DeleteFunc(exits, func(n *node, _ bool) bool { return !r.active[n] })
	for s := range exits {
		for _, h := range s.histories {
			r.history[h] = slices.DeleteFunc(r.active.sorted(), func(n *node) bool {
				return h.kind == "deep" && (n.children != nil || !n.inside(s)) || h.kind == "shallow" && n.parent != s
			})
		}
	}
	for _, s := range slices.Backward(exits.sorted()) {
		r.do(s.exit)
		delete(r.active, s)
		r.left = append(r.left, s)
	}
}

// An entrySet is what one firing enters.
type entrySet struct {
	*reference
	states, byDefault set
	historyDeeds      map[*node]*deed
}

func (es *entrySet) addAll(targets []*node, upTo *node) {
	for _, n := range targets {
		es.addDescendants(n)
	}
	for _, n := range es.effective(targets) {
		for a := n.parent; a.inside(upTo); a = a.parent {
			es.states[a] = true
			es.fillRegions(a)
		}
	}
}

func (es *entrySet) addDescendants(n *node) {
	switch {
	case n.isHistory() && es.history[n] != nil:
		es.seen[n.kind+" history"]++
		es.addAll(es.history[n], n.parent)
	case n.isHistory():
		es.seen["empty history"]++
		es.historyDeeds[n.parent] = n.initial.deed
		es.addAll(n.initial.targets, n.parent)
	case n.isCompound():
		es.states[n], es.byDefault[n] = true, true
		es.addAll(n.initial.targets, n)
	default:
		es.states[n] = true
		es.fillRegions(n)
	}
}

func (es *entrySet) fillRegions(n *node) {
	for _, region := range n.children {
		if n.kind == "parallel" && !slices.ContainsFunc(es.states.sorted(), func(s *node) bool { return s.inside(region) }) {
			es.addDescendants(region)
		}
	}
}

func (r *reference) enterStates(fs []*firing) {
	entries := map[*node]*entrySet{}
	for _, f := range fs {
		es := &entrySet{r, set{}, set{}, map[*node]*deed{}}
		es.addAll(f.to, f.domain)
		for n := range es.states {
			if n.inside(f.domain) {
				entries[n] = es
			}
		}
	}
	for _, s := range r.where(func(n *node) bool { return entries[n] != nil }) {
		r.active[s] = true
		r.entered = append(r.entered, s)
		r.do(s.entry)
		if entries[s].byDefault[s] {
			r.do(s.initial.deed)
		}
		r.do(entries[s].historyDeeds[s])
		switch p := s.parent; {
		case !r.scxml || s.kind != "final":
		case p == r.root:
			r.do(s.exit)
		default:
			r.queue = append(r.queue, "done.state."+p.id)
			if p.parent.kind == "parallel" && r.inFinal(p.parent) {
				r.queue = append(r.queue, "done.state."+p.parent.id)
				r.seen["parallel done"]++
			}
		}
	}
}
