package script

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/proviso-go/proviso/vm"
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
		return p.name.matches(vm.EventOf(label))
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
	texts := make([]string, len(p.arguments))
	for i, w := range p.arguments {
		texts[i] = vm.QuoteArgument(w.String())
		if !w.quoted {
			texts[i] = byValue(texts[i])
		}
	}
	return vm.JoinLabel(p.name.String(), texts)
}

// split returns the name of a label and its arguments, without their quotes.
func split(label string) (name string, arguments []string) {
	name, arguments = vm.SplitLabel(label)
	if len(arguments) == 1 && arguments[0] == "" { // as in a()
		return name, nil
	}
	for i, a := range arguments {
		arguments[i] = vm.UnquoteArgument(a)
	}
	return name, arguments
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
