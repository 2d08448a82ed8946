package fsp

import (
	"slices"
	"strings"

	"github.com/proviso-go/proviso/vm"
)

// An instance is one of the labels that a pattern stands for, with its variables bound: put[i:0..1]
// has the instances put.0 with i = 0 and put.1 with i = 1.
type instance struct {
	text  string
	scope *scope
}

// expand lists the instances of labels. Without any elements, there is one.
func (e *evaluator) expand(l labels, in *scope) []instance { return e.expandInto(nil, l, in) }

// expandInto is expand, but reuses the memory of a buffer.
func (e *evaluator) expandInto(buffer []instance, l labels, in *scope) []instance {
	all := append(buffer[:0], instance{"", in})
	for i := range l {
		el := &l[i]
		if el.values == nil || el.set == nil && el.high == nil {
			for j, head := range all {
				word := el.word
				if el.values != nil {
					word = e.value(el.low, head.scope).String()
				}
				all[j].text = e.join(el.at, head.text, el.separator, word)
			}
			continue
		}
		var longer []instance
		for _, head := range all {
			longer = e.multiply(longer, head, el)
		}
		all = longer
	}
	return all
}

// multiply appends an instance for each value of a set or a range.
func (e *evaluator) multiply(all []instance, head instance, el *element) []instance {
	if el.variable != "" {
		if _, bound := e.find(el.variable, head.scope); bound {
			e.fail(el.at, "variable %s is already defined", el.variable)
		}
	}
	if el.set != nil {
		members := e.members(el.set, head.scope)
		e.checkWidth(el.at, int64(len(all)+len(members)))
		for _, member := range members {
			all = append(all, e.extend(head, el, valueOf(member)))
		}
		return all
	}
	low, high := int64(e.integer(el.at, el.low, head.scope)), int64(e.integer(el.at, el.high, head.scope))
	if low > high {
		e.fail(el.at, "the range %d..%d is empty", low, high)
	}
	e.checkWidth(el.at, int64(len(all))+high-low+1)
	for n := low; n <= high; n++ {
		all = append(all, e.extend(head, el, value{n: int32(n)}))
	}
	return all
}

func (e *evaluator) checkWidth(at pos, n int64) {
	if most := max(e.limit, DefaultLimit); n > int64(most) {
		e.outgrow(at, "the ranges and sets here multiply out to more than %d values", most)
	}
}

func (e *evaluator) extend(head instance, el *element, v value) instance {
	if el.variable != "" {
		head.scope = &scope{el.variable, v, head.scope}
	}
	head.text = e.join(el.at, head.text, el.separator, v.String())
	return head
}

const maxLabel = 1 << 16 // bytes

// join concatenates, and counts the result as an item, or as several if it is long.
func (e *evaluator) join(at pos, head, separator, tail string) string {
	if len(head)+len(tail) > maxLabel {
		e.exceed(at, "a label or a name is longer than %d bytes", maxLabel)
	}
	e.spend(at, 1+(len(head)+len(tail))/32)
	return head + separator + tail
}

// members lists the texts of a set's labels, without repeats. The result must not be changed.
func (e *evaluator) members(s *set, in *scope) []string {
	if s.listed == nil && s.without == nil {
		return s.members
	}
	var members []string
	seen := map[string]bool{}
	if s.without != nil {
		for _, text := range e.members(s.without, in) {
			seen[nameOf(text)] = true
		}
	}
	add := func(text string) {
		if name := nameOf(text); !seen[name] {
			seen[name] = true
			members = append(members, text)
		}
	}
	for _, text := range s.members {
		add(text)
	}
	for _, l := range s.listed {
		for _, one := range e.expand(l, in) {
			add(one.text)
		}
		e.checkWidth(l[0].at, int64(len(members)))
	}
	e.spend(s.at, len(s.members)+len(seen))
	return members
}

// names lists what LTSA calls each of some labels, without repeats. It is never nil.
func (e *evaluator) names(l labels, in *scope) []string {
	names := []string{}
	for _, text := range e.members(&set{at: l[0].at, listed: []labels{l}}, in) {
		names = append(names, nameOf(text))
	}
	return names
}

// A renaming gives the labels that one turns into. [vm.Tau] hides it.
type renaming func(label string) []string

// longestPrefix finds the longest key that is the label, or its start up to a dot.
func longestPrefix[T any](m map[string]T, label string) (found T, rest string, ok bool) {
	for end := len(label); end > 0; end = strings.LastIndexByte(label[:end], '.') {
		if found, ok = m[label[:end]]; ok {
			return found, label[end:], true
		}
	}
	return found, "", false
}

// selected returns the test for a selection. [vm.Tau] is in no set.
func (e *evaluator) selected(s *selection, in *scope) func(label string) bool {
	prefixes := map[string]bool{}
	for _, text := range e.members(s.set, in) {
		prefixes[nameOf(text)] = true
	}
	e.spend(s.set.at, len(prefixes))
	return func(label string) bool {
		_, _, ok := longestPrefix(prefixes, label)
		return ok != s.inverted
	}
}

func (e *evaluator) hiding(s *selection, in *scope) renaming {
	hidden := e.selected(s, in)
	return func(label string) []string {
		if hidden(label) {
			return []string{vm.Tau}
		}
		return []string{label}
	}
}

func (e *evaluator) relabeling(at pos, relabels []relabel, in *scope) renaming {
	table := map[string][]string{}
	e.tabulate(table, relabels, in)
	return func(label string) []string {
		heads, rest, ok := longestPrefix(table, label)
		if !ok {
			return []string{label}
		}
		renamed := slices.Clone(heads)
		for i, head := range heads {
			renamed[i] = e.join(at, head, "", rest)
		}
		return renamed
	}
}

func (e *evaluator) tabulate(table map[string][]string, relabels []relabel, in *scope) {
	for _, r := range relabels {
		if r.forall != nil {
			for _, one := range e.expand(r.forall, in) {
				e.tabulate(table, r.each, one.scope)
			}
			continue
		}
		for _, to := range e.expand(r.to, in) {
			for _, from := range e.expand(r.from, to.scope) {
				old := nameOf(from.text)
				table[old] = append(table[old], nameOf(to.text))
			}
		}
	}
}

// prefixing returns the renaming that puts each of some prefixes before a label.
func (e *evaluator) prefixing(at pos, prefixes ...string) renaming {
	return func(label string) []string {
		renamed := make([]string, len(prefixes))
		for i, prefix := range prefixes {
			renamed[i] = e.join(at, prefix, dot, label)
		}
		return renamed
	}
}
