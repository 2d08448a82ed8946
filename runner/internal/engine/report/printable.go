package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// This file keeps a user's names from breaking a line of the text, or from steering the terminal.

// A Printable text may be written as it is.
type Printable string

// Sprintf formats a text, with Go's escapes for the control characters in the arguments.
func Sprintf(format string, args ...any) Printable {
	args = slices.Clone(args)
	for i, arg := range args {
		switch arg.(type) {
		case string, fmt.Stringer, error:
			args[i] = escape(fmt.Sprint(arg))
		}
	}
	return Printable(fmt.Sprintf(format, args...))
}

// Paragraph escapes a text that may have several lines. Those after the first get the indent,
// unless they begin with a tab.
func Paragraph(text, indent string) Printable {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = escape(line)
		if i > 0 && !strings.HasPrefix(line, "\t") {
			lines[i] = indent + lines[i]
		}
	}
	return Printable(strings.Join(lines, "\n"))
}

func escape(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) && r != '\t' {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
