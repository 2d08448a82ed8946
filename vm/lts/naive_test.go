package lts

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/proviso-go/proviso/vm"
)

// A naive graph has named steps, and knows the equivalences by their definitions.
// Its state 0 stands for Error.
type naive [][]namedStep

type namedStep struct {
	label string
	to    int
}

// include adds an LTS, and returns the number of its initial state.
func (g *naive) include(l *LTS) int {
	if len(*g) == 0 {
		*g = append(*g, nil)
	}
	base := len(*g)
	for s := range int32(l.States()) {
		var steps []namedStep
		for _, e := range l.Edges(s) {
			step := namedStep{vm.Tau, base + int(e.To)}
			if e.Label != Tau {
				step.label = l.alphabet[e.Label]
			}
			if e.To == Error {
				step = namedStep{step.label + " fails", 0}
			}
			steps = append(steps, step)
		}
		if l.Rests(s) {
			steps = append(steps, namedStep{" rests", base + int(s)})
		}
		*g = append(*g, steps)
	}
	return base
}

func (g naive) after(states []int, label string) (targets []int) {
	for _, s := range states {
		for _, step := range g[s] {
			if step.label == label && !slices.Contains(targets, step.to) {
				targets = append(targets, step.to)
			}
		}
	}
	return targets
}

// silently returns where any number of hidden steps lead.
func (g naive) silently(states ...int) []int {
	for i := 0; i < len(states); i++ {
		for _, t := range g.after(states[i:i+1], vm.Tau) {
			if !slices.Contains(states, t) {
				states = append(slices.Clip(states), t)
			}
		}
	}
	return states
}

func (g naive) weakly(s int, label string) []int {
	if label == vm.Tau {
		return g.silently(s)
	}
	return g.silently(g.after(g.silently(s), label)...)
}

// divergesAvoiding reports whether s has an endless hidden path without such a state.
func (g naive) divergesAvoiding(s int, such func(int) bool) bool {
	states := []int{s}
	for range len(g) + 1 {
		states = g.after(slices.DeleteFunc(states, such), vm.Tau)
	}
	return len(states) > 0
}

// bisimilarity removes pairs from the full relation until it is a bisimulation.
func (g naive) bisimilarity(eq Equivalence) [][]bool {
	related := make([][]bool, len(g))
	for s := range related {
		related[s] = slices.Repeat([]bool{true}, len(g))
	}
	among := func(s int, states []int) bool {
		return slices.ContainsFunc(states, func(t int) bool { return related[s][t] })
	}
	answers := func(s int, step namedStep, t int) bool {
		switch eq {
		case Strong:
			return among(step.to, g.after([]int{t}, step.label))
		case Weak:
			return among(step.to, g.weakly(t, step.label))
		}
		return step.label == vm.Tau && related[step.to][t] || slices.ContainsFunc(g.silently(t), func(u int) bool {
			return related[s][u] && among(step.to, g.after([]int{u}, step.label))
		})
	}
	for changed := true; changed; {
		changed = false
		for s := range g {
			for t := range g {
				if !related[s][t] {
					continue
				}
				ok := !slices.ContainsFunc(g[s], func(step namedStep) bool { return !answers(s, step, t) })
				if ok && eq == DivBranching {
					later := g.silently(g.after([]int{t}, vm.Tau)...)
					ok = !g.divergesAvoiding(s, func(u int) bool { return among(u, later) })
				}
				if !ok {
					related[s][t], related[t][s], changed = false, false, true
				}
			}
		}
	}
	return related
}

// A run is where a word can lead.
type run struct {
	states []int
	fails  bool
}

func (r run) outcome() wordOutcome {
	if r.fails {
		return fails
	}
	return wordOutcome(min(len(r.states), int(spelt)))
}

func (g naive) begin(eq Equivalence, states ...int) run {
	if eq.seesTau() {
		return run{states: states}
	}
	states = g.silently(states...)
	return run{states, len(g.after(states, vm.Tau+" fails")) > 0}
}

func (g naive) extend(eq Equivalence, r run, label string) run {
	next := g.begin(eq, g.after(r.states, label)...)
	next.fails = next.fails || r.fails || len(g.after(r.states, label+" fails")) > 0
	return next
}

// shortestApart returns the length of a shortest word with such outcomes, or -1.
func (g naive) shortestApart(eq Equivalence, s, t int, labels []string, apart func(x, y wordOutcome) bool) int {
	if eq.seesTau() {
		labels = append(slices.Clip(labels), vm.Tau)
	}
	seen := map[string]bool{}
	level := [][2]run{{g.begin(eq, s), g.begin(eq, t)}}
	for length := 0; len(level) > 0; length++ {
		var next [][2]run
		for _, r := range level {
			if apart(r[0].outcome(), r[1].outcome()) {
				return length
			}
			key := fmt.Sprint(slices.Sorted(slices.Values(r[0].states)), slices.Sorted(slices.Values(r[1].states)))
			if seen[key] || r[0].fails || r[1].fails {
				continue
			}
			seen[key] = true
			for _, label := range labels {
				next = append(next, [2]run{g.extend(eq, r[0], label), g.extend(eq, r[1], label)})
			}
		}
		level = next
	}
	return -1
}

var (
	modality = regexp.MustCompile(`^(<<?)(tau[*?]?|[\w.]+|"[^"]*")>>?(ERROR)?`)
	atom     = regexp.MustCompile(`^\w+`)
)

// evaluate returns by state whether a formula holds.
func (g naive) evaluate(formula string) (truth []bool) {
	where := func(holds func(s int) bool) []bool {
		truth := make([]bool, len(g))
		for s := range truth {
			truth[s] = holds(s)
		}
		return truth
	}
	named := map[string][]bool{
		"true":     where(func(int) bool { return true }),
		"diverges": where(func(s int) bool { return slices.Contains(g.silently(g.after([]int{s}, vm.Tau)...), s) }),
	}
	var text string
	eat := func(prefix string) (ok bool) {
		text, ok = strings.CutPrefix(text, prefix)
		return ok
	}
	var parse func() []bool
	parse = func() []bool {
		if eat("!") {
			inner := parse()
			return where(func(s int) bool { return !inner[s] })
		}
		if eat("(") {
			all := parse()
			if eat(" until ") {
				goal, reached := parse(), make([]bool, len(g))
				for range g {
					reached = where(func(s int) bool {
						return all[s] && (goal[s] || slices.ContainsFunc(g.after([]int{s}, vm.Tau), func(t int) bool { return reached[t] }))
					})
				}
				all = reached
			}
			for !eat(")") {
				eat(" && ")
				more := parse()
				all = where(func(s int) bool { return all[s] && more[s] })
			}
			return all
		}
		m := modality.FindStringSubmatch(text)
		if m == nil {
			name := atom.FindString(text)
			eat(name)
			if named[name] == nil {
				panic("bad formula: " + formula)
			}
			return named[name]
		}
		eat(m[0])
		label, inner := m[2], named["true"]
		if label == "tau" {
			label = vm.Tau
		} else if label[0] == '"' {
			label = must(strconv.Unquote(label))
		}
		if m[3] != "" {
			label += " fails"
		} else {
			inner = parse()
		}
		return where(func(s int) bool {
			targets := g.after([]int{s}, label)
			switch {
			case m[1] == "<<":
				targets = g.weakly(s, label)
			case m[2] == "tau*":
				targets = g.silently(s)
			case m[2] == "tau?":
				targets = append(g.after([]int{s}, vm.Tau), s)
			}
			return slices.ContainsFunc(targets, func(t int) bool { return inner[t] })
		})
	}
	for i, line := range slices.Backward(strings.Split(formula, "\n")) {
		var name string
		text = line
		if i > 0 {
			name, text, _ = strings.Cut(line, " = ")
		}
		truth = parse()
		if text != "" {
			panic("bad formula: " + formula)
		}
		named[name] = truth
	}
	return truth
}
