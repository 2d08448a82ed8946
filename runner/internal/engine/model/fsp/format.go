package fsp

import (
	"bufio"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/proviso-go/proviso/vm/lts"
)

// hidden stands for lts.Tau, which FSP has no label for. No label is spelt like it.
const hidden = valueEscape + "hidden"

const hiding = ` \ {` + hidden + "}"

// Format writes an interface as flat FSP, which LTSA and [ParseAutomaton] read.
//
// An interface has no hidden edges. Those of another LTS are written with FSP's
// hiding, which only [ParseGraph] reads.
func Format(l *lts.LTS) string {
	var b strings.Builder
	writeStates(&b, l, stateName, "STOP")
	return b.String()
}

// ParseGraph is [ParseAutomaton] for what [Format] writes of any LTS, hidden edges included.
func ParseGraph(filename, text string) (*lts.LTS, error) {
	flat, hides := strings.CutSuffix(strings.TrimSpace(text), hiding+".")
	if !hides {
		return ParseAutomaton(filename, text)
	}
	l, err := ParseAutomaton(filename, flat+".")
	if err != nil {
		return nil, err
	}
	visible := slices.DeleteFunc(slices.Clone(l.Alphabet()), func(label string) bool { return label == hidden })
	labels := make([]int32, len(l.Alphabet()))
	for i, label := range l.Alphabet() {
		labels[i] = int32(slices.Index(visible, label)) // lts.Tau if it is not there
	}
	b := lts.NewBuilder(visible)
	for s := range int32(l.States()) {
		edges := slices.Clone(l.Edges(s))
		for i, e := range edges {
			if e.Label != lts.Tau {
				edges[i].Label = labels[e.Label]
			}
		}
		b.Add(edges...)
	}
	return b.LTS(), nil
}

// Write exports any LTS as a process, which LTSA and [Parse] read. A name that FSP does not
// allow is changed into one that it does.
//
// FSP has one END, which has no edges. So all resting states without edges read back as one,
// and any other does not rest.
func Write(w io.Writer, name string, l *lts.LTS) error {
	b := bufio.NewWriterSize(w, 1<<16)
	put(b, processName(name), " = S0,\n")
	// All STOPs read back as one state, so each further stuck state is a choice with a false guard.
	writeStates(b, l, stateName, "( when (0) "+hidden+" -> STOP )")
	return b.Flush()
}

// processName makes a name that starts with a capital, and is not that of a state.
func processName(name string) string {
	name = strings.Trim(strings.Map(func(r rune) rune {
		if r > 'z' || !inWord(byte(r)) {
			return '_'
		}
		return r
	}, name), "_")
	if name == "" || !isLetter(name[0]) {
		name = "P" + name
	}
	name = strings.ToUpper(name[:1]) + name[1:]
	if isTerminal(name) || name == "ERROR" || name[0] == 'S' && isInteger(name[1:]) {
		name += "_"
	}
	return name
}

// put writes to a buffer that cannot fail, or that keeps its error.
func put(w io.StringWriter, texts ...string) {
	for _, text := range texts {
		_, _ = w.WriteString(text)
	}
}

// writeStates writes a local process for each state. The first state that is stuck is STOP,
// and the others have the body given.
func writeStates(w io.StringWriter, l *lts.LTS, name func(int32) string, stuckAgain string) {
	labels := append([]string{hidden}, spell(l.Alphabet())...) // by label, less lts.Tau
	used := make([]bool, len(labels))
	stuck := "STOP"
	for s := range int32(l.States()) {
		if s > 0 {
			put(w, ",\n")
		}
		head := name(s) + " = "
		switch edges := l.Edges(s); {
		case len(edges) == 0 && l.Rests(s):
			put(w, head, "END")
		case len(edges) == 0:
			put(w, head, stuck)
			stuck = stuckAgain
		case l.States() == 1 && slices.Equal(edges, failure):
			put(w, head, "ERROR")
		default:
			before := head + "( "
			between := "\n" + strings.Repeat(" ", len(head)) + "| "
			for _, e := range edges {
				put(w, before, labels[e.Label-lts.Tau], " -> ", name(e.To))
				before = between
				used[e.Label-lts.Tau] = true
			}
			put(w, " )")
		}
	}
	var forbidden []string
	for i, name := range labels[1:] {
		if !used[1+i] {
			forbidden = append(forbidden, name)
		}
	}
	if forbidden != nil {
		put(w, " + {", strings.Join(forbidden, ", "), "}")
	}
	if used[0] {
		put(w, hiding)
	}
	put(w, ".\n")
}

// failure holds the edges of the process that starts in ERROR.
var failure = []lts.Edge{{Label: lts.Tau, To: lts.Error}}

func stateName(s int32) string {
	if s == lts.Error {
		return "ERROR"
	}
	return "S" + strconv.Itoa(int(s))
}
