package script

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A pattern is one alternative of an event: put(1|2) has two. It is wild if it has a wildcard.
type pattern struct {
	receiver  *word
	name      word
	arguments []word // none stands for any

	// A vocabulary sets these, unless the pattern is wild.
	labels  []string
	unknown bool // the model lacks the label
}

func (p pattern) withReceiver(w word) pattern {
	p.receiver = &w
	return p
}

// withName takes a quoted label such as "put(1)" apart.
func (p pattern) withName(w word) pattern {
	p.name = w
	if w.quoted && !w.wild() {
		name, arguments := split(w.String())
		p.name.parts = []string{name}
		for _, a := range arguments {
			p.arguments = append(p.arguments, word{[]string{a}, true})
		}
	}
	return p
}

func (p pattern) withArgument(w word) pattern {
	p.arguments = append(slices.Clip(p.arguments), w)
	return p
}

// size estimates the memory that the pattern takes, with its label.
func (p pattern) size() int {
	size := 64 + p.name.size()
	for _, a := range p.arguments {
		size += a.size()
	}
	return size
}

func (p pattern) wild() bool { return p.name.wild() || slices.ContainsFunc(p.arguments, word.wild) }

func (p pattern) idle() bool { return p.name.is(none) && p.arguments == nil }

// matches reports whether the pattern stands for a label.
func (p pattern) matches(label string) bool {
	if p.arguments == nil {
		return p.name.matches(nameOf(label))
	}
	if !p.wild() {
		return slices.Contains(p.labels, label)
	}
	name, arguments := split(label)
	return p.name.matches(name) && slices.EqualFunc(p.arguments, arguments, func(w word, text string) bool {
		return w.matches(text) || !w.wild() && !w.quoted && byValue(w.String()) == byValue(text)
	})
}

// spell writes a label as a statechart would.
func (p pattern) spell() string {
	if p.arguments == nil {
		return p.name.String()
	}
	texts := make([]string, len(p.arguments))
	for i, w := range p.arguments {
		text := w.String()
		if quoted := strconv.Quote(text); text == "" || strings.ContainsAny(text, "(),;#` ") || quoted != `"`+text+`"` {
			text = quoted
		} else if !w.quoted {
			text = byValue(text)
		}
		texts[i] = text
	}
	return p.name.String() + "(" + strings.Join(texts, ",") + ")"
}

// nameOf returns a label without its arguments.
func nameOf(label string) string {
	if name, _, ok := strings.Cut(label, "("); ok && strings.HasSuffix(label, ")") {
		return name
	}
	return label
}

// split returns the name of a label and its arguments, without their quotes.
func split(label string) (name string, arguments []string) {
	if name = nameOf(label); name == label {
		return name, nil
	}
	for list := label[len(name)+1 : len(label)-1]; list != ""; {
		end := endOfArgument(list)
		text := strings.TrimSpace(list[:end])
		if unquoted, err := strconv.Unquote(text); err == nil && text[0] == '"' {
			text = unquoted
		}
		arguments = append(arguments, text)
		list = list[min(end+1, len(list)):]
	}
	return name, arguments
}

// endOfArgument finds the first comma outside quotes and parentheses.
func endOfArgument(list string) int {
	for i, depth := 0, 0; i < len(list); i++ {
		switch list[i] {
		case '"':
			if quoted, err := strconv.QuotedPrefix(list[i:]); err == nil {
				i += len(quoted) - 1
			}
		case '(':
			depth++
		case ')':
			depth--
		case ',':
			if depth == 0 {
				return i
			}
		}
	}
	return len(list)
}

var (
	integer = regexp.MustCompile(`^[-+]?\d+$`)
	decimal = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
)

// byValue gives all spellings of one number the same text, and leaves other text alone.
func byValue(text string) string {
	if integer.MatchString(text) { // of any size, where a float would round
		digits := strings.TrimLeft(text, "+-0")
		switch {
		case digits == "":
			return "0"
		case text[0] == '-':
			return "-" + digits
		}
		return digits
	}
	f, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil || !decimal.MatchString(text):
		return text
	case f == 0:
		return "0"
	case f == math.Trunc(f):
		return strconv.FormatFloat(f, 'f', -1, 64)
	}
	return strconv.FormatFloat(f, 'g', -1, 64)
}
