package aut

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/proviso-go/proviso/vm/lts"
)

// Write writes an LTS, with tau for its hidden edges. If edges lead to [lts.Error],
// that becomes one more state, with a loop labelled <ERROR>. The format has no place
// for unused labels, or for which states rest.
//
// It writes nothing if a label would not read back as itself.
func Write(w io.Writer, l *lts.LTS) error {
	n := int32(l.States())
	middles := make([]string, 1+len(l.Alphabet())) // of the lines, by label plus one
	middles[0] = `,"tau",`
	extra := 0
	for s := range n {
		for _, e := range l.Edges(s) {
			if e.To == lts.Error {
				extra = 1
			}
			if middles[e.Label+1] == "" {
				label := l.Alphabet()[e.Label]
				if why := unwritable(label); why != "" {
					return fmt.Errorf("cannot write the label %q as .aut: %s", label, why)
				}
				middles[e.Label+1] = `,"` + label + `",`
			}
		}
	}

	out := bufio.NewWriterSize(w, 64<<10)
	line := fmt.Appendf(nil, "des (0,%d,%d)\n", l.Transitions()+extra, l.States()+extra)
	if _, err := out.Write(line); err != nil {
		return err
	}
	for s := range n {
		line = strconv.AppendInt(append(line[:0], '('), int64(s), 10)
		start := len(line)
		for _, e := range l.Edges(s) {
			if e.To == lts.Error {
				e.To = n
			}
			line = append(strconv.AppendInt(append(line[:start], middles[e.Label+1]...), int64(e.To), 10), ")\n"...)
			if _, err := out.Write(line); err != nil {
				return err
			}
		}
	}
	if extra > 0 {
		if _, err := fmt.Fprintf(out, "(%d,%q,%d)\n", n, errorLabel, n); err != nil {
			return err
		}
	}
	return out.Flush()
}

// unwritable says why the format cannot hold a visible label, if it cannot.
func unwritable(label string) string {
	switch {
	case label == "i" || label == "tau":
		return "the format takes it for the hidden action"
	case label == errorLabel:
		return "it would stand for a violation"
	case label == "":
		return "it is empty"
	case strings.ContainsAny(label, "\n\r"):
		return "it has a line break"
	case !utf8.ValidString(label):
		return "it is not UTF-8"
	case len(label) > longestLine-64:
		return "it is too long"
	}
	return ""
}
