// Package label reads the event labels that users write in keys.
//
// A label is an event, or an event with arguments: send, p0.take.f1,
// abort(5000,true), say("a, b"). An event is any text without parentheses.
package label

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
)

// Parse takes a label apart, so that [Join] gives it back exactly.
func Parse(label string) (event string, args []string) { return parse(label, ",") }

// ParseLoosely is [Parse] for a label as a person may write it. Its arguments lose their blanks and
// quotes, and may have JPF's # between them. The label e() has no arguments, but they are not nil.
func ParseLoosely(label string) (event string, args []string) {
	event, args = parse(label, ",#")
	if len(args) == 1 && strings.TrimSpace(args[0]) == "" {
		return event, []string{}
	}
	for i, arg := range args {
		args[i] = unquote(strings.TrimSpace(arg))
	}
	return event, args
}

// Join makes a label.
func Join(event string, args []string) string {
	if len(args) == 0 {
		return event
	}
	return event + "(" + strings.Join(args, ",") + ")"
}

func parse(label, separators string) (event string, args []string) {
	event, rest, _ := strings.Cut(label, "(")
	rest, closed := strings.CutSuffix(rest, ")")
	if !closed {
		return label, nil
	}
	start := 0
	for i := 0; i < len(rest); i++ {
		if n := quoted(rest[i:]); n > 0 {
			i += n - 1
		} else if strings.IndexByte(separators, rest[i]) >= 0 {
			args = append(args, rest[start:i])
			start = i + 1
		}
	}
	return event, append(args, rest[start:])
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
		event, _ := Parse(l)
		if labelsOf[event] == nil {
			events = append(events, event)
		}
		labelsOf[event] = append(labelsOf[event], l)
	}
	var resolved []string
	seen := map[string]bool{}
	for _, name := range names {
		event, args := parse(name, ",#")
		if labelsOf[event] == nil {
			event = unquote(strings.TrimSpace(event))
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
		func(a, b string) bool { return unquote(a) == unquote(b) },
	} {
		for _, l := range labels {
			if _, have := Parse(l); slices.EqualFunc(args, have, same) {
				return l, true
			}
		}
	}
	return "", false
}

func unquote(s string) string {
	if u, err := strconv.Unquote(s); err == nil && s[0] == '"' {
		return u
	}
	return s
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
