package svl_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/svl"
	"github.com/proviso-go/proviso/vm/lts"
)

// A graph is worked out by the textbook rules. Its labels are dotted, and "" is hidden.
type graph []node

type node struct {
	steps []step
	rests bool
}

type step struct {
	label string
	to    int // negative for a failure
}

var (
	gates  = []string{"a", "b", "c"}
	labels = []string{"a", "b.0", "b.1", "c.0"}
)

func gate(label string) string { return label[:min(1, len(label))] }

func (g graph) relabel(to func(string) string) (h graph) {
	for _, n := range g {
		n.steps = slices.Clone(n.steps)
		for i, s := range n.steps {
			if s.label != "" {
				n.steps[i].label = to(s.label)
			}
		}
		h = append(h, n)
	}
	return h
}

// product returns the reachable part of a par.
func product(parts []graph, meets [][]string) (g graph) {
	tuples, numbers := [][]int{make([]int, len(parts))}, map[string]int{fmt.Sprint(make([]int, len(parts))): 0}
	for len(g) < len(tuples) {
		from, n := tuples[len(g)], node{rests: true}
		var fire func(label string, parties, to []int)
		fire = func(label string, parties, to []int) {
			if len(parties) > 0 {
				for _, s := range parts[parties[0]][from[parties[0]]].steps {
					next := slices.Clone(to)
					if s.label == label {
						next[parties[0]] = s.to
						fire(label, parties[1:], next)
					}
				}
			} else if slices.Min(to) < 0 {
				n.steps = append(n.steps, step{label, -1})
			} else {
				if _, ok := numbers[fmt.Sprint(to)]; !ok {
					numbers[fmt.Sprint(to)] = len(tuples)
					tuples = append(tuples, to)
				}
				n.steps = append(n.steps, step{label, numbers[fmt.Sprint(to)]})
			}
		}
		var offered []string
		for i, p := range parts {
			n.rests = n.rests && p[from[i]].rests
			for _, s := range p[from[i]].steps {
				offered = append(offered, s.label)
			}
		}
		for _, label := range slices.Compact(slices.Sorted(slices.Values(offered))) {
			var together []int
			for i := range parts {
				if slices.Contains(meets[i], gate(label)) {
					together = append(together, i)
				} else {
					fire(label, []int{i}, from)
				}
			}
			if together != nil {
				fire(label, together, from)
			}
		}
		g = append(g, n)
	}
	return g
}

func (g graph) defects() (fails, deadlock, livelock bool) {
	g = product([]graph{g}, [][]string{nil})
	diverges := slices.Repeat([]bool{true}, len(g))
	for changed := true; changed; {
		changed = false
		for i, n := range g {
			if diverges[i] && !slices.ContainsFunc(n.steps, func(s step) bool { return s.label == "" && s.to >= 0 && diverges[s.to] }) {
				diverges[i], changed = false, true
			}
		}
	}
	for _, n := range g {
		fails = fails || slices.ContainsFunc(n.steps, func(s step) bool { return s.to < 0 })
		deadlock = deadlock || len(n.steps) == 0 && !n.rests
	}
	return fails, deadlock, slices.Contains(diverges, true)
}

func (g graph) lts() *lts.LTS {
	var alphabet []string
	for _, n := range g {
		for _, s := range n.steps {
			if s.label != "" && !slices.Contains(alphabet, s.label) {
				alphabet = append(alphabet, s.label)
			}
		}
	}
	b := lts.NewBuilder(alphabet)
	for _, n := range g {
		var edges []lts.Edge
		for _, s := range n.steps {
			edges = append(edges, lts.Edge{Label: int32(slices.Index(alphabet, s.label)), To: int32(s.to)})
		}
		b.Add(edges...)
		if n.rests {
			b.Rest()
		}
	}
	return b.LTS()
}

func dotted(l *lts.LTS) *lts.LTS {
	var alphabet []string
	for _, label := range l.Alphabet() {
		alphabet = append(alphabet, fsp.Dotted(label))
	}
	b := lts.NewBuilder(alphabet)
	for state := range int32(l.States()) {
		b.Add(l.Edges(state)...)
	}
	return b.LTS()
}

// A writer makes a script, and the graphs that its expressions would have if nothing were
// minimised or restricted.
type writer struct {
	*rand.Rand
	by      lts.Equivalence
	leaves  map[string]*lts.LTS
	script  strings.Builder
	files   int
	guesses bool // some interface may be wrong
}

func (w *writer) pick(among ...string) string { return among[w.IntN(len(among))] }

func (w *writer) gates() []string {
	return slices.DeleteFunc(slices.Clone(gates), func(string) bool { return w.IntN(2) == 0 })
}

func (w *writer) leaf() (string, graph) {
	g := make(graph, 1+w.IntN(3))
	for i := range g {
		g[i].rests = w.IntN(3) == 0
		for range w.IntN(3) + w.IntN(3) {
			s := step{w.pick(labels...), w.IntN(len(g))}
			if w.IntN(8) == 0 {
				s.label = ""
			}
			if w.IntN(60) == 0 {
				s.to = -1
			}
			g[i].steps = append(g[i].steps, s)
		}
	}
	name := fmt.Sprint("P", len(w.leaves))
	w.leaves[name] = g.lts()
	if w.IntN(2) == 0 {
		w.leaves[name] = g.relabel(strings.NewReplacer(".0", "(0)", ".1", "(1)").Replace).lts()
	}
	return name, g
}

// wrap puts a prefix operator around an expression.
func (w *writer) wrap(text string, g graph) (string, graph) {
	listed := w.gates()
	switch w.IntN(6) {
	case 0:
		but := w.pick("", "all but ")
		return fmt.Sprintf("hide %s%s in %s end hide", but, strings.Join(listed, ", "), text), g.relabel(func(l string) string {
			if slices.Contains(listed, gate(l)) == (but == "") {
				return ""
			}
			return l
		})
	case 1:
		from, to := w.pick(gates...), w.pick(gates...)
		rule := w.pick(`rename %s -> %s`, `rename "[%s]" -> %s`, `total rename "%s(.*)" -> "%s\1"`, `single rename %s -> %s`)
		return fmt.Sprintf(rule+" in %s end rename", from, to, text), g.relabel(strings.NewReplacer(from, to).Replace)
	case 2:
		return "(generation of " + text + ")", g
	}
	return fmt.Sprintf("(%s %s reduction of %s)", w.pick("", "root", "leaf", "root leaf", "node", "smart"), w.pick("strong", w.by.String(), w.by.String()), text), g
}

func (w *writer) expression(depth int) (string, graph) {
	switch kind := w.IntN(8); {
	case depth == 0:
		return w.leaf()
	case kind < 3:
		return w.wrap(w.expression(depth - 1))
	case kind == 3:
		text, g := w.expression(depth - 1)
		w.files++
		fmt.Fprintf(&w.script, "\"f%d.aut\" = %s;\n", w.files, text)
		return fmt.Sprintf(`"f%d.aut"`, w.files), g
	case kind == 4:
		left, g := w.expression(depth - 1)
		right, h := w.leaf()
		listed := w.gates()
		operator := map[int]string{0: "|||", len(gates): "||"}[len(listed)]
		if operator == "" {
			operator = "|[" + strings.Join(listed, ", ") + "]|"
		}
		return "(" + left + operator + right + ")", product([]graph{g, h}, [][]string{listed, listed})
	}
	return w.par(depth)
}

func (w *writer) par(depth int) (string, graph) {
	texts, parts := make([]string, 2+w.IntN(2)), []graph{}
	var names []string
	for i := range texts {
		var g graph
		if i > 0 {
			texts[i], g = w.leaf()
			names = append(names, texts[i])
			if w.IntN(3) == 0 {
				texts[i], g = w.wrap(texts[i], g)
			}
		} else {
			texts[i], g = w.expression(depth - 1)
		}
		parts = append(parts, g)
	}
	switch w.IntN(5) {
	case 0, 1:
		refined := fmt.Sprintf("(refined abstraction %s of %s)", strings.Join(names[w.IntN(len(names)):], ", "), texts[0])
		texts[0], parts[0] = w.wrap(refined, parts[0])
	case 2:
		guide, _ := w.leaf()
		texts[0], w.guesses = fmt.Sprintf("(%s abstraction %s %s of %s)", w.pick("", "user"), guide, w.pick("", "sync a", "sync b, c"), texts[0]), true
	}
	head, meets := "par ", make([][]string, len(texts))
	for i := range texts {
		if meets[i] = w.gates(); len(meets[i]) > 0 {
			texts[i] = strings.Join(meets[i], ", ") + " -> " + texts[i]
		}
	}
	if w.IntN(4) == 0 {
		common := w.pick(gates...)
		head += common + " in "
		for i := range meets {
			meets[i] = append(meets[i], common)
		}
	}
	return head + strings.Join(texts, " || ") + " end par", product(parts, meets)
}

func TestRandomScriptsAgreeWithTheTextbook(t *testing.T) {
	seen := map[string]int{}
	seeds := 600
	if testing.Short() {
		seeds = 90
	}
	for seed := range uint64(seeds) {
		w := &writer{Rand: rand.New(rand.NewPCG(seed, 5)), by: lts.Equivalence(seed % 6), leaves: map[string]*lts.LTS{}}
		w.script.WriteString("% DEFAULT_PROCESS_FILE=p.lts\n")
		text, want := w.expression(3)
		fmt.Fprintf(&w.script, "\"out.aut\" = %s;\ndeadlock of %[1]s;\nlivelock of %[1]s;\ndeadlock of \"out.aut\";\nlivelock of \"out.aut\"", text)
		r, files := run(t, w.script.String(), func(in *svl.Input) (svl.Model, error) {
			return svl.Model{Build: w.leaves[in.Name].Model(in.Name), Graph: w.leaves[in.Name]}, nil
		})
		fail := func(format string, args ...any) {
			t.Fatalf("seed %d: %s\n%s\n%s", seed, fmt.Sprintf(format, args...), &w.script, r.Text(report.Style{}))
		}
		if r.Error != "" {
			fail("%s", r.Error)
		}
		if slices.ContainsFunc(r.Violations, func(v report.Violation) bool { return v.Kind == "interface" }) {
			seen["cut"]++
			if !w.guesses {
				fail("a refined interface is wrong")
			}
			continue
		}
		if w.guesses {
			seen["right guess"]++
		}
		if slices.ContainsFunc(r.Statements, func(s report.Statement) bool { return strings.HasPrefix(s.Reason, "the limit of") }) {
			continue // determinising can blow up, here and in the comparison
		}
		if d, err := lts.Compare(t.Context(), dotted(files["out.aut"]), want.lts(), w.by, 20000); d != nil || err != nil && !errors.Is(err, lts.ErrLimit) {
			fail("under %v: %+v, %v", w.by, d, err)
		}
		fails, deadlock, livelock := want.defects()
		for i, s := range r.Statements[w.files+1:] {
			verdict := report.Holds
			if fails || []bool{deadlock, livelock}[i%2] {
				verdict = report.Violated
			}
			seen[fmt.Sprint(i, verdict)]++
			if s.Verdict != verdict {
				fail("%s should be %s", s.Place, verdict)
			}
		}
	}
	for what, times := range seen {
		if times < seeds/30 || len(seen) != 10 {
			t.Errorf("%s came up %d times, among %v", what, times, seen)
		}
	}
}
