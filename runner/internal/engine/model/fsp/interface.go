package fsp

import (
	"context"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/proviso-go/proviso/vm/lts"
)

// A learned interface allows every word that its model cannot perform, since no such word leads
// to a violation. A real program that performs one has departed from the model, and run-time
// checking should say so. So a comment after the automaton, the mark, lists what the model can
// perform. To LTSA, and to a search, the file means what it would without the comment.
const (
	// PerformableMark begins a comment whose further lines are the automaton of the legal
	// words that the model can perform.
	PerformableMark = "// proviso:performable"
	// UnlistedMark stands in its place if that automaton is too large.
	UnlistedMark = "// proviso:unlisted"
	// GeneralMark begins a comment whose further lines are the interface of a real object for any
	// arguments and results. Run-time checking takes that in place of the file's own automaton, whose
	// checksum follows the mark.
	GeneralMark = "// proviso:general"
)

// mostPerformable bounds the edges in the comment, which keeps it to a few megabytes.
const mostPerformable = 1 << 16

// FormatInterface is [Format] for a learned interface, with the mark. Both
// automata are minimal, and performable is nil if it is not known. A model that can perform
// every legal word needs no mark.
func FormatInterface(automaton, performable *lts.LTS) string {
	text := Format(automaton)
	switch {
	case performable != nil && identical(automaton, performable):
		return text
	case performable == nil || performable.Transitions() > mostPerformable:
		return text + "\n" + UnlistedMark + " - what the model can perform is too much to list\n"
	}
	return text + "\n" + PerformableMark + " - the model can perform only this, and monitors refuse the rest\n" + asComment(performable, "P")
}

// FormatGeneral is like [FormatInterface], for a real object.
func FormatGeneral(automaton, general *lts.LTS) string {
	return fmt.Sprintf("%s\n%s %s - with other arguments and results only this is true, and monitors enforce it instead\n%s",
		Format(automaton), GeneralMark, checksum(automaton), asComment(general, "G"))
}

func asComment(l *lts.LTS, prefix string) string {
	var states, comment strings.Builder
	writeStates(&states, l, func(s int32) string { return prefix + strconv.Itoa(int(s)) }, "STOP")
	for line := range strings.Lines(states.String()) {
		put(&comment, "// ", line)
	}
	return comment.String()
}

// checksum is the same for minimal automata that allow the same words.
func checksum(l *lts.LTS) string {
	lines := slices.Clone(l.Alphabet())
	for state := range int32(l.States()) {
		for _, e := range l.Edges(state) {
			lines = append(lines, fmt.Sprintln(state, l.Alphabet()[e.Label], e.To))
		}
	}
	slices.Sort(lines)
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(strings.Join(lines, "\n"))))
}

func identical(a, b *lts.LTS) bool {
	same := a.States() == b.States()
	for s := int32(0); same && int(s) < a.States(); s++ {
		same = slices.Equal(a.Edges(s), b.Edges(s))
	}
	return same
}

// An Interface is an interface file as run-time checking reads it.
type Interface struct {
	// Automaton refuses what the file forbids, and what its mark says that the model cannot
	// perform. It is deterministic if the file has a mark.
	Automaton *lts.LTS
	// Marked says that the file has a second automaton, and Unlisted that this would have been too large.
	Marked, Unlisted bool

	departures map[[2]int32]bool // by state and label
}

// Departs reports whether a state refuses a label only because the model cannot perform it.
func (f *Interface) Departs(state, label int32) bool { return f.departures[[2]int32{state, label}] }

var (
	mark        = regexp.MustCompile(`(?m)^[\t\p{Zs}]*//[\t\p{Zs}]*proviso:(performable|unlisted|general)\b.*\n?((?:[\t\p{Zs}]*//.*\n?)*)`)
	commentSign = regexp.MustCompile(`(?m)^([\t\p{Zs}]*)//`)
)

// HasMark reports whether a file has any of the marks.
func HasMark(text string) bool { return mark.MatchString(text) }

// ParseInterface is like [ParseAutomaton], but also reads the mark.
func ParseInterface(ctx context.Context, filename, text string) (*Interface, error) {
	automaton, err := ParseAutomaton(filename, text)
	if err != nil {
		return nil, err
	}
	at := mark.FindStringSubmatchIndex(text)
	if at == nil || automaton.Fails() {
		return &Interface{Automaton: automaton}, nil
	}
	if automaton, err = lts.Determinise(ctx, automaton, 0); err != nil {
		return nil, err
	}
	if text[at[2]:at[3]] == "unlisted" {
		return &Interface{Automaton: automaton, Unlisted: true}, nil
	}
	// Blanks keep the lines and columns of errors right.
	before, comment := text[:at[4]], text[at[4]:at[5]]
	listed, err := ParseAutomaton(filename, strings.Repeat("\n", strings.Count(before, "\n"))+commentSign.ReplaceAllString(comment, "$1  "))
	if err != nil {
		return nil, err
	}
	if listed, err = lts.Determinise(ctx, listed, 0); err != nil {
		return nil, err
	}
	if text[at[2]:at[3]] == "performable" {
		return restrict(automaton, listed), nil
	}
	if automaton, err = lts.Minimise(ctx, automaton, 0); err != nil {
		return nil, err
	}
	if !strings.Contains(text[at[3]:at[4]], checksum(automaton)) {
		return nil, fmt.Errorf("%s:%d: the automaton has been edited, and this comment would be enforced in its place; delete the comment, or learn the interface again",
			filename, strings.Count(text[:at[3]], "\n")+1)
	}
	return &Interface{Automaton: listed, Marked: true}, nil
}

// restrict is the product of two deterministic automata. As learn writes them it is just the
// second, but a user may have edited the first. An event that only the first has is free.
func restrict(automaton, performable *lts.LTS) *Interface {
	f := &Interface{Marked: true, departures: map[[2]int32]bool{}}
	labels := map[string]int32{}
	for i, label := range performable.Alphabet() {
		labels[label] = int32(i)
	}
	b := lts.NewBuilder(automaton.Alphabet())
	pairs := [][2]int32{{0, 0}}
	numbers := map[[2]int32]int32{{0, 0}: 0}
	for state := int32(0); int(state) < len(pairs); state++ {
		var edges []lts.Edge
		for _, e := range automaton.Edges(pairs[state][0]) {
			if e.To == lts.Error {
				continue
			}
			to := [2]int32{e.To, pairs[state][1]}
			if label, ok := labels[automaton.Alphabet()[e.Label]]; ok {
				to[1], _ = performable.Next(to[1], label)
			}
			if to[1] == lts.Error {
				f.departures[[2]int32{state, e.Label}] = true
				continue
			}
			if _, ok := numbers[to]; !ok {
				numbers[to] = int32(len(pairs))
				pairs = append(pairs, to)
			}
			edges = append(edges, lts.Edge{Label: e.Label, To: numbers[to]})
		}
		b.Add(edges...)
	}
	f.Automaton = b.LTS()
	return f
}

var (
	writtenLabel = regexp.MustCompile(`^\w+(\.\w+|\.?\[ *'?-?\w+ *\])*$`)
	indexSigns   = strings.NewReplacer(".['", dot, ".[", dot, "['", bracket, "]", "")
)

// ReadLabel returns the label that a text spells in an interface file: put(1) for put[1]. Any
// other text stays as it is.
func ReadLabel(text string) string {
	if !writtenLabel.MatchString(text) {
		return text
	}
	return split(indexSigns.Replace(strings.ReplaceAll(text, " ", ""))).label()
}
