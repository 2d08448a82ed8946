// Package label reads labels and lists of them as people write them, in keys and in logs.
// It allows more than [vm.SplitLabel], which is for the labels of a model.
package label

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
	"github.com/proviso-go/proviso/vm"
)

// separators may stand between arguments. JPF writes #.
const separators = ",#"

// ParseLoosely splits a label as a person may write it. Its arguments lose their blanks and
// quotes. The label e() has no arguments, but they are not nil.
func ParseLoosely(label string) (event string, args []string) {
	event, args = vm.SplitLabelAt(label, separators)
	if len(args) == 1 && strings.TrimSpace(args[0]) == "" {
		return event, []string{}
	}
	for i, arg := range args {
		args[i] = vm.UnquoteArgument(arg)
	}
	return event, args
}

// quoted returns the length of the double-quoted string that s starts with, or 0.
func quoted(s string) int {
	if !strings.HasPrefix(s, `"`) {
		return 0
	}
	q, _ := strconv.QuotedPrefix(s)
	return len(q)
}

// Split splits a list at the commas and semicolons outside parentheses and
// quotes. It trims blanks, drops empty items and keeps quotes. A backtick makes
// the next character ordinary.
func Split(list string) []string {
	var (
		items []string
		item  []byte
		kept  int // length of item without its trailing blanks
		depth int
		next  int // where the last quoted string ends
		plain bool
	)
	finish := func() {
		if kept > 0 {
			items = append(items, string(item[:kept]))
		}
		item, kept = item[:0], 0
	}
	for i, r := range list {
		// Elsewhere a quote is part of an event's name, as in: eject 5" disk.
		if i >= next && !plain && (depth > 0 || kept == 0) {
			next = i + quoted(list[i:])
		}
		switch {
		case plain || i < next:
			plain = false
		case r == '`' && i+1 < len(list):
			plain = true
			continue
		case r == '(':
			depth++
		case r == ')':
			depth = max(depth-1, 0)
		case depth == 0 && (r == ',' || r == ';'):
			finish()
			continue
		case unicode.IsSpace(r):
			if kept > 0 {
				item = append(item, string(r)...)
			}
			continue
		}
		item = append(item, string(r)...)
		kept = len(item)
	}
	finish()
	return items
}

// Join returns a list that [Split] takes apart into these items.
func Join(items []string) string {
	var list strings.Builder
	for i, item := range items {
		if i > 0 {
			list.WriteByte(',')
		}
		for _, r := range item {
			if strings.ContainsRune("`,;()\"", r) {
				list.WriteByte('`')
			}
			list.WriteRune(r)
		}
	}
	return list.String()
}

// IsEmpty reports whether [Split] would find no item. It stops at the first.
func IsEmpty(list string) bool {
	return !strings.ContainsFunc(list, func(r rune) bool { return r != ',' && r != ';' && !unicode.IsSpace(r) })
}

// Resolve expands names to labels of the alphabet, in the order given and
// without repeats. A bare event stands for all its labels, and e() for e alone.
// Arguments may have blanks around them, and JPF's # between them.
func Resolve(names, alphabet []string) ([]string, error) {
	var events []string
	labelsOf, known := map[string][]string{}, map[string]bool{}
	for _, l := range alphabet {
		known[l] = true
		event := vm.EventOf(l)
		if labelsOf[event] == nil {
			events = append(events, event)
		}
		labelsOf[event] = append(labelsOf[event], l)
	}
	var resolved []string
	seen := map[string]bool{}
	for _, name := range names {
		event, args := vm.SplitLabelAt(name, separators)
		if labelsOf[event] == nil {
			event = vm.UnquoteArgument(event)
		}
		labels := labelsOf[event]
		if labels == nil {
			return nil, fmt.Errorf("unknown event %q%s", event, advice(event, events, "the events are"))
		}
		if args != nil && known[name] {
			labels = []string{name}
		} else if args != nil {
			l, ok := withArguments(labels, args)
			if !ok {
				return nil, fmt.Errorf("event %q has no label %s%s", event, name, advice(name, labels, "its labels are"))
			}
			labels = []string{l}
		}
		for _, l := range labels {
			if !seen[l] {
				seen[l] = true
				resolved = append(resolved, l)
			}
		}
	}
	return resolved, nil
}

// withArguments picks one of an event's labels. Quotes count only where they
// tell two labels apart, as in e(1) and e("1").
func withArguments(labels []string, args []string) (string, bool) {
	for i := range args {
		args[i] = strings.TrimSpace(args[i])
	}
	if len(args) == 1 && args[0] == "" {
		args = nil
	}
	for _, same := range []func(a, b string) bool{
		func(a, b string) bool { return a == b },
		func(a, b string) bool { return vm.UnquoteArgument(a) == vm.UnquoteArgument(b) },
	} {
		for _, l := range labels {
			if _, have := vm.SplitLabel(l); slices.EqualFunc(args, have, same) {
				return l, true
			}
		}
	}
	return "", false
}

// advice ends a message with the closest known name, or else with the first few.
func advice(word string, known []string, intro string) string {
	const few = 12
	if hint := suggest.Hint(word, known); hint != "" {
		return hint
	}
	switch {
	case len(known) == 0:
		return "; the model has no events"
	case len(known) > few:
		return fmt.Sprintf("; %s %s and %d more", intro, strings.Join(known[:few], ", "), len(known)-few)
	}
	return fmt.Sprintf("; %s %s", intro, strings.Join(known, ", "))
}
