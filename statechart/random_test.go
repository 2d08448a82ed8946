package statechart_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
)

// A design is a random chart, which can be built with the DSL or written as SCXML.
// It has two variables: n counts from 0 to 2, and log is a hash of all actions.
type design struct {
	*rand.Rand
	scxml     bool
	root      *node
	nodes     []*node // in document order, without the root
	marks     int
	ambiguity int // one in how many transitions may have a rival
	fuel      int // if positive, how many more actions may run
}

type node struct {
	id, kind            string // the kind is an element's name, or "shallow" or "deep"
	order               int
	parent              *node
	children, histories []*node
	entry, exit         *deed
	edges               []*edge
	initial             *edge // of a compound state, or the default of a history
}

type edge struct {
	source   *node
	events   []string // none for a completion or an eventless transition
	guard    *guard
	deed     *deed
	targets  []*node
	rival    *node // a second call of Transition.Goto
	picked   *node // by Step.Goto
	internal bool
}

// A guard asks whether a state is active, or else whether n has a value.
type guard struct {
	in     *node
	n      int
	negate bool
}

// A deed logs its mark and whether a state is active, and may count and raise.
type deed struct {
	mark  int
	probe *node
	count bool
	raise string
}

func hashed(log, mark int, active bool) int {
	if active {
		mark++
	}
	return (log*1009 + mark) % 1000003
}

func (n *node) isHistory() bool  { return n.kind == "shallow" || n.kind == "deep" }
func (n *node) isCompound() bool { return n.kind != "parallel" && n.children != nil }

func (n *node) inside(outer *node) bool {
	return n.parent != nil && (n.parent == outer || n.parent.inside(outer))
}

func pick[T any](d *design, list ...T) T { return list[d.IntN(len(list))] }

func (d *design) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d *design) where(ok func(*node) bool) []*node {
	return slices.DeleteFunc(slices.Clone(d.nodes), func(n *node) bool { return !ok(n) })
}

func newDesign(seed uint64, scxml bool) *design {
	d := &design{Rand: rand.New(rand.NewPCG(seed, 1)), scxml: scxml, root: &node{kind: "scxml"}}
	d.ambiguity = pick(d, 2, 6, 30)
	d.grow(d.root, 0)
	d.chooseInitial(d.root)
	for _, n := range d.nodes {
		d.chooseInitial(n)
		if n.isHistory() {
			continue
		}
		n.entry, n.exit = d.newDeed(16), d.newDeed(16)
		for range d.IntN(4) {
			if n.kind != "final" {
				d.addEdge(n)
			}
		}
	}
	return d
}

func (d *design) grow(parent *node, depth int) {
	add := func(kind string) *node {
		n := &node{id: fmt.Sprint("s", len(d.nodes)), kind: kind, order: len(d.nodes), parent: parent}
		d.nodes = append(d.nodes, n)
		return n
	}
	for i := range pick(d, 1, 2, 2, 2, 3) {
		n := add(pick(d, "state", "state", "parallel"))
		parent.children = append(parent.children, n)
		switch {
		case parent.kind != "parallel" && depth > 0 && d.oneIn(8-3*min(i, 2)), depth == 0 && i == 2:
			n.kind = "final"
		case depth < 4 && len(d.nodes) < 18 && (d.IntN(4) >= depth || parent.kind == "parallel" && !d.oneIn(4)):
			d.grow(n, depth+1)
		default:
			n.kind = "state"
		}
	}
	for _, kind := range []string{"shallow", "deep"} {
		if depth > 0 && d.oneIn(4) {
			parent.histories = append(parent.histories, add(kind))
		}
	}
}

func (d *design) chooseInitial(n *node) {
	of := n
	if n.isHistory() {
		of = n.parent
	} else if !n.isCompound() {
		return
	}
	n.initial = &edge{source: n, targets: of.children[:1]}
	switch {
	case d.scxml && (n.isHistory() || d.oneIn(2)):
		n.initial.targets = d.legalSet(d.where(func(t *node) bool { return t.inside(of) && (n == of || !t.isHistory() || t.parent != of) }))
		if n != d.root {
			n.initial.deed = d.newDeed(16)
		}
	case of.kind == "parallel":
		n.initial.targets = of.children
	}
}

// legalSet picks one target, and for SCXML maybe more in other regions.
func (d *design) legalSet(from []*node) []*node {
	set := []*node{pick(d, from...)}
	for i := 0; d.scxml && i < 3; i++ {
		if n := pick(d, from...); !slices.ContainsFunc(set, func(m *node) bool { return !apart(n, m) }) {
			set = append(set, n)
		}
	}
	return set
}

func apart(a, b *node) bool {
	regions := func(n *node) map[*node]*node { // by parallel ancestor
		of := map[*node]*node{}
		for ; n.parent != nil; n = n.parent {
			if n.parent.kind == "parallel" && !n.isHistory() {
				of[n.parent] = n
			}
		}
		return of
	}
	other := regions(b)
	for p, region := range regions(a) {
		if other[p] != nil && other[p] != region {
			return true
		}
	}
	return false
}

func (d *design) someState() *node {
	return pick(d, d.where(func(n *node) bool { return !n.isHistory() })...)
}

func (d *design) newDeed(raiseOneIn int) *deed {
	d.marks += 2
	deed := &deed{mark: d.marks, probe: d.someState(), count: d.oneIn(6)}
	if d.oneIn(raiseOneIn) {
		deed.raise = pick(d, "a", "b", "hidden", "hidden", "a.x.y", "nobody")
	}
	return deed
}

func (d *design) addEdge(n *node) {
	e := &edge{source: n, deed: d.newDeed(6), internal: d.scxml && d.oneIn(3)}
	switch {
	case d.oneIn(12) || !d.scxml && n.children != nil && d.oneIn(4):
	case !d.scxml:
		e.events = []string{pick(d, "a", "a", "b", "b", "c", "hidden")}
	case n.children != nil && d.oneIn(3):
		e.events = []string{pick(d, "done.state."+n.id, "done.state."+n.id, "done.*")}
	default:
		for range pick(d, 1, 1, 1, 2) {
			e.events = append(e.events, pick(d, "a", "a", "a.*", "a.x", "ab", "b", "b.", "hidden", "error.a", "c", "*"))
		}
		if slices.Contains(e.events, "*") { // it would take what it raises, for ever
			e.deed.raise, e.guard = "", &guard{in: d.someState()}
		}
	}
	if !d.scxml && slices.ContainsFunc(n.edges, func(o *edge) bool { return slices.Equal(o.events, e.events) }) && !d.oneIn(d.ambiguity) {
		return
	}
	if d.oneIn(3) || e.events == nil && n.children == nil {
		e.guard = (&guard{n: d.IntN(3), negate: d.oneIn(3)})
		if d.oneIn(2) {
			e.guard.in = d.someState()
		}
	}
	// Most targets are near, or regions would seldom move together.
	around := n.parent
	for around.parent != nil && d.oneIn(4) {
		around = around.parent
	}
	near := d.where(func(t *node) bool { return t.inside(around) })
	switch {
	case e.events != nil && d.oneIn(6):
		e.deed.raise = pick(d, "", "", e.deed.raise)
	case !d.scxml && d.oneIn(4):
		e.picked = pick(d, near...)
	default:
		e.targets = d.legalSet(near)
		if d.scxml || !d.oneIn(5*d.ambiguity) {
			break
		}
		if d.oneIn(2) {
			e.rival = pick(d, near...)
		} else {
			e.picked = pick(d, near...)
		}
	}
	n.edges = append(n.edges, e)
}

// build returns the chart. A search must not log, or it would never end.
func (d *design) build(logging bool) *Chart {
	if d.scxml {
		c, err := statechart.ParseSCXML("random.scxml", d.text(logging))
		if err != nil {
			panic(fmt.Sprint(err, "\n", d.text(logging)))
		}
		return c.Internal("hidden")
	}
	var n, log int
	c := statechart.New("random").Data(&n, &log).Internal("hidden")
	states := map[*node]*State{}
	action := func(deed *deed, picked *node) func(*Step) {
		return func(s *Step) {
			d.fuel--
			if d.fuel == 0 {
				panic(vm.Limit("out of fuel"))
			}
			if logging {
				log = hashed(log, deed.mark, states[deed.probe].Active())
			}
			if deed.count {
				n = (n + 1) % 3
			}
			if deed.raise != "" {
				s.Send(deed.raise)
			}
			if picked != nil {
				s.Goto(states[picked])
			}
		}
	}
	for _, s := range d.nodes {
		states[s] = declare(c, states[s.parent], s)
		if !s.isHistory() {
			states[s].Entry(action(s.entry, nil)).Exit(action(s.exit, nil))
		}
	}
	for _, s := range d.nodes {
		for _, e := range s.edges {
			var t *statechart.Transition
			if e.events == nil {
				t = states[s].OnDone()
			} else {
				t = states[s].On(e.events[0])
			}
			t.Do(action(e.deed, e.picked))
			if e.guard != nil {
				t.If(func() bool { return e.guard.holds(n, func(in *node) bool { return states[in].Active() }) })
			}
			for _, target := range append(slices.Clone(e.targets), e.rival) {
				if target != nil {
					t.Goto(states[target])
				}
			}
		}
	}
	return c.Invariant("the configuration is legal", func() bool {
		return d.isLegal(d.root, true, func(n *node) bool { return states[n].Active() })
	})
}

func declare(c *Chart, parent *State, n *node) *State {
	switch {
	case parent == nil && n.kind == "final":
		return c.Final(n.id)
	case parent == nil:
		return c.State(n.id)
	case n.kind == "final":
		return parent.Final(n.id)
	case n.kind == "shallow":
		return parent.History(n.id)
	case n.kind == "deep":
		return parent.DeepHistory(n.id)
	case n.parent.kind == "parallel":
		return parent.Region(n.id)
	}
	return parent.State(n.id)
}

func (g *guard) holds(n int, active func(*node) bool) bool {
	if g.in != nil {
		return active(g.in) != g.negate
	}
	return (n == g.n) != g.negate
}

func (d *design) isLegal(n *node, on bool, active func(*node) bool) bool {
	missing := 0
	if on && n.kind == "parallel" {
		missing = len(n.children)
	} else if on && n.children != nil {
		missing = 1
	}
	for _, child := range n.children {
		if !d.isLegal(child, active(child), active) {
			return false
		}
		if active(child) {
			missing--
		}
	}
	return missing == 0
}

// text writes the design as SCXML. For one of the DSL that is only a picture.
func (d *design) text(logging bool) string {
	w := &writer{logging: logging}
	w.printf(`<scxml xmlns="http://www.w3.org/2005/07/scxml" initial="%s">`, ids(d.root.initial.targets))
	w.printf(`<datamodel><data id="n" expr="0"/><data id="log" expr="0"/></datamodel>`)
	for _, n := range d.root.children {
		w.node(n)
	}
	w.printf("</scxml>")
	return w.String()
}

func ids(nodes []*node) string {
	var list []string
	for _, n := range nodes {
		list = append(list, n.id)
	}
	return strings.Join(list, " ")
}

type writer struct {
	strings.Builder
	logging bool
}

func (w *writer) printf(format string, args ...any) { fmt.Fprintf(&w.Builder, format+"\n", args...) }

func (w *writer) node(n *node) {
	if n.isHistory() {
		w.printf(`<history id="%s" type="%s">%s</history>`, n.id, n.kind, w.edge(n.initial))
		return
	}
	w.printf(`<%s id="%s"><onentry>%s</onentry><onexit>%s</onexit>`, n.kind, n.id, w.deed(n.entry), w.deed(n.exit))
	if n.initial != nil && n.initial.deed != nil {
		w.printf("<initial>%s</initial>", w.edge(n.initial))
	}
	for _, child := range slices.Concat(n.histories, n.children) {
		w.node(child)
	}
	for _, e := range n.edges {
		w.printf("%s", w.edge(e))
	}
	w.printf("</%s>", n.kind)
}

func (w *writer) edge(e *edge) string {
	text := fmt.Sprintf(`<transition event="%s" target="%s"`, strings.Join(e.events, " "), ids(e.targets))
	if g := e.guard; g != nil {
		cond := fmt.Sprint("n == ", g.n)
		if g.in != nil {
			cond = "In('" + g.in.id + "')"
		}
		if g.negate {
			cond = "!(" + cond + ")"
		}
		text += ` cond="` + cond + `"`
	}
	if e.internal {
		text += ` type="internal"`
	}
	if e.rival != nil {
		text += ` rival="` + e.rival.id + `"`
	}
	if e.picked != nil {
		text += ` picked="` + e.picked.id + `"`
	}
	return text + ">" + w.deed(e.deed) + "</transition>"
}

func (w *writer) deed(d *deed) (text string) {
	if d == nil {
		return ""
	}
	if w.logging {
		text = fmt.Sprintf(`<assign location="log" expr="(log*1009 + %d + In('%s')) %% 1000003"/>`, d.mark, d.probe.id)
	}
	if d.count {
		text += `<if cond="n == 2"><assign location="n" expr="0"/><else/><assign location="n" expr="n + 1"/></if>`
	}
	if d.raise != "" {
		text += `<raise event="` + d.raise + `"/>`
	}
	return text
}
