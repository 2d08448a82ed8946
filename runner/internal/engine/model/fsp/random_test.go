package fsp

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/vm/lts"
)

// rounds returns n, or fewer under -short.
func rounds(n uint64) uint64 {
	if testing.Short() {
		return n / 5
	}
	return n
}

// An author writes random definitions, and works out what they mean.
type author struct {
	*rand.Rand
	text strings.Builder
	// meanings has the operands that each definition puts in a composition: its members if
	// it is a plain composite, and otherwise just itself.
	meanings [][]naive
}

func (a *author) labels(most int) []string {
	all := []string{"a", "b", "c", "a.x", "x", "x.a", "y.a"}
	a.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all[:1+a.IntN(most)]
}

func braces(labels []string) string { return "{" + strings.Join(labels, ",") + "}" }

// selection returns one of two operators with a set, and the labels that it selects.
func (a *author) selection(plain, inverted string) (string, func(string) bool) {
	set, operator := a.labels(3), []string{plain, inverted}[a.IntN(2)]
	return operator + braces(set), func(label string) bool {
		return slices.ContainsFunc(set, func(prefix string) bool { return startsWith(label, prefix) }) == (operator == plain)
	}
}

func (a *author) hiding(p naive) (string, naive) {
	text, hidden := a.selection(`\`, "@")
	return text, p.rename(func(label string) []string {
		if hidden(label) {
			return []string{""}
		}
		return []string{label}
	})
}

func (a *author) relabeling() (string, func(string) []string) {
	var pairs []string
	table := map[string][]string{}
	for _, old := range a.labels(2) {
		table[old] = a.labels(2)
		pairs = append(pairs, braces(table[old])+"/"+old)
	}
	return "/" + braces(pairs), func(label string) (renamed []string) {
		for _, old := range slices.Backward(slices.Sorted(maps.Keys(table))) {
			if startsWith(label, old) {
				for _, head := range table[old] {
					renamed = append(renamed, head+label[len(old):])
				}
				return renamed
			}
		}
		return []string{label}
	}
}

func (a *author) modifier(p naive) (string, naive) {
	switch a.IntN(10) {
	case 0:
		return "minimal ", p.minimal()
	case 1:
		return "deterministic ", p.deterministic()
	}
	return "", p
}

func (a *author) primitive() {
	names := []string{"ERROR", "A", "B", "STOP", "END"}
	p := naive{alphabet: map[string]bool{}, moves: make([][]move, 4), end: []bool{3: true}}
	text := "A"
	for s := range 2 {
		var choice []string
		for _, label := range a.labels(3) {
			to := []int{-1, 0, 0, 1, 1, 1, 2, 3, 3, 3}[a.IntN(10)]
			p.alphabet[label] = true
			p.moves[s] = append(p.moves[s], move{label, to})
			choice = append(choice, label+" -> "+names[to+1])
		}
		text += ", " + names[s+1] + " = (" + strings.Join(choice, " | ") + ")"
	}
	p = p.rename(func(label string) []string { return []string{label} })
	p.hasEnd = slices.Contains(p.end, true)
	var modifier, operator string
	switch a.IntN(6) {
	case 0:
		modifier, p = "property ", p.property()
	case 1:
		var to func(string) []string
		operator, to = a.relabeling()
		modifier, p = a.modifier(p.rename(to))
	case 2, 3:
		operator, p = a.hiding(p)
		modifier, p = a.modifier(p)
	}
	fmt.Fprintf(&a.text, "%sP%d = %s %s.\n", modifier, len(a.meanings), text, operator)
	a.meanings = append(a.meanings, []naive{p})
}

// term returns the text of a term, and the meanings of the names in it.
func (a *author) term(depth int) (text string, operands [][]naive) {
	if depth == 0 || a.IntN(4) == 0 {
		i := a.IntN(len(a.meanings))
		text, operands = fmt.Sprint("P", i), [][]naive{a.meanings[i]}
	} else {
		left, some := a.term(depth - 1)
		right, others := a.term(0)
		text = "(" + left + " || " + right + ")"
		operands = append(some, others...)
	}
	under := func(prefixes ...string) func(string) []string {
		return func(label string) (all []string) {
			for _, prefix := range prefixes {
				all = append(all, prefix+"."+label)
			}
			return all
		}
	}
	switch a.IntN(12) {
	case 0:
		text, operands = "x:"+text, renameAll(operands, under("x"))
	case 1:
		text = "{x,y}:" + text
		operands = append(renameAll(operands, under("x")), renameAll(operands, under("y"))...)
	case 2:
		text, operands = "{x,y}::"+text, renameAll(operands, under("x", "y"))
	}
	if a.IntN(4) == 0 {
		relabeling, to := a.relabeling()
		text, operands = text+relabeling, renameAll(operands, to)
	}
	return text, operands
}

// renameAll composes the members of an operand first, if labels of theirs come to be one.
func renameAll(operands [][]naive, to func(string) []string) (renamed [][]naive) {
	for _, members := range operands {
		whole, images := parallel(members), 0
		for label := range whole.alphabet {
			images += len(to(label))
		}
		members = slices.Clone(members)
		if len(whole.rename(to).alphabet) < images {
			members = []naive{whole}
		}
		for i, p := range members {
			members[i] = p.rename(to)
		}
		renamed = append(renamed, members)
	}
	return renamed
}

// composite returns false if it would be too large.
func (a *author) composite() bool {
	text, operands := a.term(1 + a.IntN(2))
	members, size := slices.Concat(operands...), 1
	for _, p := range members {
		size = min(size*len(p.moves), 1000)
	}
	if size > 100 {
		return false
	}
	p, priority, hiding, modifier := parallel(members), "", "", ""
	if a.IntN(3) == 0 {
		var preferred func(string) bool
		priority, preferred = a.selection("<<", ">>")
		p = p.prefer(preferred)
	}
	if a.IntN(3) == 0 {
		hiding, p = a.hiding(p)
	}
	switch a.IntN(12) {
	case 0:
		modifier = "compose "
	case 1:
		modifier, p = "property ", p.deterministic().property()
	default:
		modifier, p = a.modifier(p)
	}
	if modifier+priority+hiding != "" {
		members = []naive{p}
	}
	fmt.Fprintf(&a.text, "%s||P%d = %s %s %s.\n", modifier, len(a.meanings), text, priority, hiding)
	a.meanings = append(a.meanings, members)
	return true
}

func TestRandomComposites(t *testing.T) {
	ended := 0
	for seed := range rounds(500) {
		a := &author{Rand: rand.New(rand.NewPCG(seed, 5))}
		for range 3 {
			a.primitive()
		}
		for i := 0; i < 3 && a.composite(); i++ {
			last := len(a.meanings) - 1
			whole := parallel(a.meanings[last])
			if slices.Contains(whole.end, true) {
				ended++
			}
			want := whole.observable()
			got := naiveOf(generate(t, mustCompile(t, a.text.String(), fmt.Sprint("P", last)).Model).LTS).observable()
			if !slices.Equal(got.Alphabet(), want.Alphabet()) || !bisimilar(t, got, want) {
				t.Fatalf("seed %d:\n%s got %s\nwant %s", seed, a.text.String(), describe(got), describe(want))
			}
		}
	}
	if ended < int(rounds(50)) {
		t.Errorf("only %d composites reach END", ended)
	}
}

func TestWriteReadsBack(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	names := []string{"", "sys", "S0", "S1", "END", "my model.aut", "9", "é", "Door"}
	for range rounds(500) {
		// The labels of a model are dotted, so two may not differ in brackets alone.
		var labels alphabet
		for _, label := range randomAutomaton(r).Alphabet() {
			labels.number(Dotted(label))
		}
		spelt := slices.Clone(labels.labels)
		if i := slices.Index(spelt, "a.1"); i >= 0 {
			spelt[i] = "a(1)"
		}
		states, end := 1+r.Int32N(8), r.Int32N(8)
		b := lts.NewBuilder(spelt)
		for s := range states {
			var edges []lts.Edge
			for range r.IntN(5) {
				edges = append(edges, lts.Edge{Label: r.Int32N(int32(len(spelt))+1) - 1, To: r.Int32N(states+1) - 1})
			}
			b.Add(edges...)
			if s == end && edges == nil {
				b.Rest()
			}
		}
		var text strings.Builder
		if err := Write(&text, names[r.IntN(len(names))], b.LTS()); err != nil {
			t.Fatal(err)
		}
		want := naiveOf(b.LTS()).rename(func(label string) []string { return []string{Dotted(label)} }).observable()
		got := naiveOf(generate(t, mustCompile(t, text.String(), "").Model).LTS).observable()
		if !slices.Equal(got.Alphabet(), want.Alphabet()) || got.States() != want.States() ||
			got.Transitions() != want.Transitions() || !bisimilar(t, got, want) {
			t.Fatalf("%s got %s\nwant %s", text.String(), describe(got), describe(want))
		}
	}
}
