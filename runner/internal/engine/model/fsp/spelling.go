package fsp

import (
	"encoding/hex"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/proviso-go/proviso/vm"
)

// An FSP label is a path of lower-case words and integers. A model's label is
// any text, and is spelt so:
//
//	p0.take.f1          p0.take.f1
//	abort(5000,true)    abort[5000]['true]     indexes at the end are arguments
//	fork.1.get, fork.1  fork[1].get, fork.[1]  unless a dot comes first
//	Send, go home       e__Send, e__go_20home  an escaped part of an event
//	set(1.5)            e__set['v__1_2e5]      an escaped argument
//
// LTSA sees only the path, so it would confuse say(hi) with say.hi. Where one
// alphabet has such a pair, the first argument is always escaped: say['v__hi]. No
// part of an event starts with v__, so that marks where the arguments begin.
const (
	eventEscape = "e__"
	valueEscape = "v__"
)

// reserved holds the words that LTSA does not take as labels.
var reserved = strings.Fields(`actions animation assert compose const constraint controls deterministic
	else exists fluent forall if import initially ltl_property menu minimal progress property range
	rigid safe set target tau then when`)

var lowerWord = regexp.MustCompile(`^[a-z][A-Za-z0-9_]*$`)

// A part is one word or integer of an FSP label.
type part struct {
	text  string
	index bool // in brackets, with no dot before them
}

type path []part

// split takes the text of a label apart.
func split(text string) (p path) {
	for piece := range strings.SplitSeq(text, dot) {
		for i, word := range strings.Split(piece, bracket) {
			p = append(p, part{word, i > 0})
		}
	}
	return p
}

// name is what LTSA calls the label. Paths of one name are one label there.
func (p path) name() string {
	texts := make([]string, len(p))
	for i, part := range p {
		texts[i] = part.text
	}
	return strings.Join(texts, ".")
}

// String returns the path as FSP source.
func (p path) String() string {
	var b strings.Builder
	for i, part := range p {
		if i > 0 && !part.index {
			b.WriteByte('.')
		}
		switch {
		case isInteger(part.text):
			b.WriteString("[" + part.text + "]")
		case part.index:
			b.WriteString("['" + part.text + "]")
		default:
			b.WriteString(part.text)
		}
	}
	return b.String()
}

// label returns the model's label that the path spells.
func (p path) label() string {
	end := len(p)
	for end > 1 && p[end-1].index {
		end--
	}
	var event, args []string
	for _, part := range p[:end] {
		event = append(event, unescape(eventEscape, part.text))
	}
	for _, part := range p[end:] {
		args = append(args, unescape(valueEscape, part.text))
	}
	return vm.JoinLabel(strings.Join(event, "."), args)
}

// unescaped returns the labels of a model for those of LTSA's names that have escapes. A
// name keeps them if it would otherwise be empty, or the same as another.
func unescaped(names []string) map[string]string {
	labels, uses := map[string]string{}, map[string]int{"": 1}
	for _, name := range names {
		uses[name]++
		if !strings.Contains(name, "__") {
			continue
		}
		words := strings.Split(name, dot)
		for i, word := range words {
			if words[i] = unescape(eventEscape, word); words[i] == word {
				words[i] = unescape(valueEscape, word)
			}
		}
		labels[name] = strings.Join(words, dot)
		uses[labels[name]]++
	}
	maps.DeleteFunc(labels, func(_, label string) bool { return uses[label] > 1 })
	return labels
}

// spell returns the FSP for each label. Different labels get different names.
func spell(alphabet []string) []string {
	paths := make([]path, len(alphabet))
	uses := map[string]int{}
	for i, l := range alphabet {
		paths[i] = pathOf(l, false)
		uses[paths[i].name()]++
	}
	spelt := make([]string, len(alphabet))
	for i, p := range paths {
		if uses[p.name()] > 1 {
			p = pathOf(alphabet[i], true)
		}
		spelt[i] = p.String()
	}
	return spelt
}

// splitFlat is [vm.SplitLabel], except that commas in inner parentheses count too. Stored
// files give put(f(1,2),3) three indexes, and must go on meeting that label.
func splitFlat(l string) (event string, args []string) {
	event, args = vm.SplitLabel(l)
	if args == nil {
		return event, nil
	}
	rest := l[len(event)+1:]
	if !strings.Contains(rest, "(") {
		return event, args
	}
	// A copy in which no parenthesis opens gives the length of each piece.
	_, args = vm.SplitLabel("(" + strings.ReplaceAll(rest, "(", ")"))
	for i, piece := range args {
		args[i], rest = rest[:len(piece)], rest[len(piece)+1:]
	}
	return event, args
}

func pathOf(l string, markArguments bool) path {
	event, args := splitFlat(l)
	var p path
	words := strings.Split(event, ".")
	for i, word := range words {
		number := i > 0 && isInteger(word)
		if !number && !isWord(word) {
			word = escape(eventEscape, word)
		}
		// An index reads back as part of the event only if a later part has a dot.
		p = append(p, part{word, number && i < len(words)-1})
	}
	for i, arg := range args {
		if i == 0 && markArguments || !isInteger(arg) && !isWord(arg) {
			arg = escape(valueEscape, arg)
		}
		p = append(p, part{arg, true})
	}
	return p
}

func isWord(s string) bool {
	return lowerWord.MatchString(s) && !slices.Contains(reserved, s) &&
		!strings.HasPrefix(s, eventEscape) && !strings.HasPrefix(s, valueEscape)
}

// isInteger reports whether LTSA would read s as a number, and print it the same.
func isInteger(s string) bool {
	n, err := strconv.ParseInt(strings.TrimPrefix(s, "-"), 10, 32)
	if strings.HasPrefix(s, "-") {
		n = -n
	}
	return err == nil && strconv.FormatInt(n, 10) == s
}

// escape keeps ASCII letters and digits, and writes each other byte as _ and two hex digits.
func escape(prefix, s string) string {
	b := []byte(prefix)
	for _, c := range []byte(s) {
		if isLetter(c) || isDigit(c) {
			b = append(b, c)
		} else {
			b = fmt.Appendf(b, "_%02x", c)
		}
	}
	return string(b)
}

var escapedByte = regexp.MustCompile(`_[0-9a-fA-F]{2}`)

func unescape(prefix, s string) string {
	rest, ok := strings.CutPrefix(s, prefix)
	if !ok {
		return s
	}
	return escapedByte.ReplaceAllStringFunc(rest, func(e string) string {
		b, _ := hex.DecodeString(e[1:]) // the pattern admits only hex digits
		return string(b)
	})
}
