package vm

import (
	"strconv"
	"strings"
)

// A label is an event, or an event with arguments: send, abort(5000,true), say("a, b").
// Text that does not end in a parenthesis is all event.

// EventOf returns a label without its arguments.
func EventOf(label string) string {
	if event, rest, _ := strings.Cut(label, "("); strings.HasSuffix(rest, ")") {
		return event
	}
	return label
}

// SplitLabel splits a label at the commas outside quotes and inner parentheses. The arguments
// keep their blanks and quotes, so [JoinLabel] gives the label back exactly.
func SplitLabel(label string) (event string, args []string) { return SplitLabelAt(label, ",") }

// SplitLabelAt is [SplitLabel] with any of the given bytes between arguments.
func SplitLabelAt(label, separators string) (event string, args []string) {
	event = EventOf(label)
	if event == label {
		return label, nil
	}
	list := label[len(event)+1 : len(label)-1]
	start, depth := 0, 0
	for i := 0; i < len(list); i++ {
		switch c := list[i]; {
		case c == '"':
			if quoted, err := strconv.QuotedPrefix(list[i:]); err == nil {
				i += len(quoted) - 1
			}
		case c == '(':
			depth++
		case c == ')':
			depth = max(depth-1, 0)
		case depth == 0 && strings.IndexByte(separators, c) >= 0:
			args = append(args, list[start:i])
			start = i + 1
		}
	}
	return event, append(args, list[start:])
}

// JoinLabel makes a label.
func JoinLabel(event string, args []string) string {
	if len(args) == 0 {
		return event
	}
	return event + "(" + strings.Join(args, ",") + ")"
}

// QuoteArgument returns text as an argument of a label. It is quoted only if it could be
// mistaken for the punctuation of a label, a list or a script.
func QuoteArgument(text string) string {
	quoted := strconv.Quote(text)
	if text == "" || strings.ContainsAny(text, "(),;#` ") || quoted != `"`+text+`"` {
		return quoted
	}
	return text
}

// UnquoteArgument returns an argument without the blanks around it, and without its quotes.
func UnquoteArgument(arg string) string {
	arg = strings.TrimSpace(arg)
	if text, err := strconv.Unquote(arg); err == nil && arg[0] == '"' {
		return text
	}
	return arg
}
