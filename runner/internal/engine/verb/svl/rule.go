package svl

import (
	"regexp"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/vm"
)

// gateEnds holds the characters at which the gate of a label ends.
const gateEnds = "(. !"

func gateOf(label string) string {
	if end := strings.IndexAny(label, gateEnds); end > 0 {
		return label[:end]
	}
	return label
}

// afterGate returns the rest of a label that is on a gate. The gate may go on past dots, as
// in phil.0, and so may also be a whole label.
func afterGate(gate, label string) (rest string, ok bool) {
	cut := func(gate, label string) (string, bool) {
		rest, ok := strings.CutPrefix(label, gate)
		return rest, ok && (rest == "" || strings.Contains(gateEnds, rest[:1]))
	}
	if rest, ok = cut(gate, label); ok || gateOf(gate) != gateOf(label) {
		return rest, ok
	}
	return cut(fsp.Dotted(gate), fsp.Dotted(label))
}

// A matching says which part of a label a rule looks at. Those that are not listed look for
// the first place anywhere in it.
type matching string

const (
	byGate   matching = "gate"
	total    matching = "total"
	multiple matching = "multiple"
)

// A rule picks labels, and may say what becomes of them.
type rule struct {
	word
	mode        matching
	pattern     *regexp.Regexp // nil for a bare gate
	replacement string         // a template of package regexp, if there is a pattern
}

func newRule(w word, mode matching) *rule {
	r := &rule{word: w, mode: mode}
	expr := w.text
	if !w.quoted {
		if mode == byGate {
			return r
		}
		expr = regexp.QuoteMeta(expr)
	}
	var err error
	if r.pattern, err = regexp.Compile(expr); err != nil {
		failAt(w.place, "%v", err)
	}
	if mode == byGate || mode == total {
		r.pattern.Longest() // so a match is of the whole text, if any is
	}
	return r
}

// checkVisible refuses the names that would read back from a file as a hidden step.
func checkVisible(w word) {
	if w.text == "i" || w.text == "tau" {
		failAt(w.place, "%s is the name of a hidden step; use hide", w.text)
	}
}

var inReplacement = regexp.MustCompile(`\\.|\$`)

func (r *rule) replaceBy(w word) {
	checkVisible(w)
	r.replacement = inReplacement.ReplaceAllStringFunc(w.text, func(s string) string {
		s = strings.TrimPrefix(s, `\`)
		switch group := int(s[0]) - '0'; {
		case s == "$" && r.pattern != nil:
			return "$$"
		case group < 0 || group > 9:
			return s
		case r.pattern == nil || group > r.pattern.NumSubexp():
			failAt(w.place, `%s has no group \%d; a group is written (...), and \( is a parenthesis`, r.text, group)
		}
		return "${" + s + "}"
	})
}

// apply reports whether the rule picks a label, and returns what it makes of it. A pattern
// that fails on put(1) is tried on put.1.
func (r *rule) apply(label string) (string, bool) {
	switch {
	case r.pattern == nil:
		rest, ok := afterGate(r.text, label)
		return r.replacement + rest, ok
	case r.mode == byGate:
		gate := gateOf(label)
		replaced, ok := r.replace(gate)
		return replaced + label[len(gate):], ok
	}
	if replaced, ok := r.replace(label); ok {
		return replaced, true
	}
	return r.replace(fsp.Dotted(label))
}

func (r *rule) replace(text string) (string, bool) {
	m := r.pattern.FindStringSubmatchIndex(text)
	switch {
	case m == nil, (r.mode == byGate || r.mode == total) && m[1]-m[0] < len(text):
		return "", false
	case r.mode == multiple:
		return r.pattern.ReplaceAllString(text, r.replacement), true
	}
	return text[:m[0]] + string(r.pattern.ExpandString(nil, r.replacement, text, m)) + text[m[1]:], true
}

// first returns the first rule that picks a label, or nil, and what becomes of the label.
func first(rules []*rule, label string) (*rule, string) {
	for _, r := range rules {
		if to, ok := r.apply(label); ok {
			return r, to
		}
	}
	return nil, label
}

// apply returns what becomes of a visible label.
func (r *relabelling) apply(label string) string {
	rule, to := first(r.rules, label)
	switch {
	case !r.hides:
		return to
	case (rule != nil) != r.allBut:
		return vm.Tau
	}
	return label
}
