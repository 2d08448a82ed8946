package script

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/vm"
)

// A Model is what a file is checked against. The zero Model stands for one that is
// not known yet: no name is an error then.
type Model struct {
	Labels []string
	// States holds every state's dotted path, as [vm.Run.Active] names leaves.
	States []string
}

func (m Model) known() bool { return len(m.Labels)+len(m.States) > 0 }

// leaves returns the states that have none inside them.
func (m Model) leaves() []string {
	inner := map[string]bool{}
	for _, path := range m.States {
		inner[parentOf(path)] = true
	}
	return slices.DeleteFunc(slices.Clone(m.States), func(path string) bool { return inner[path] })
}

// A vocabulary finds the labels that a pattern names.
type vocabulary struct {
	names   []string
	byName  map[string][]string
	byText  map[string][]string // by key
	byValue map[string][]string // by key, with numbers in one spelling
}

func newVocabulary(labels []string) *vocabulary {
	v := &vocabulary{byName: map[string][]string{}, byText: map[string][]string{}, byValue: map[string][]string{}}
	for _, label := range labels {
		name, arguments := split(label)
		if v.byName[name] == nil {
			v.names = append(v.names, name)
		}
		text, value := keys(name, arguments)
		v.byName[name] = append(v.byName[name], label)
		v.byText[text] = append(v.byText[text], label)
		v.byValue[value] = append(v.byValue[value], label)
	}
	return v
}

func keys(name string, arguments []string) (text, value string) {
	values := make([]string, len(arguments))
	for i, a := range arguments {
		values[i] = byValue(a)
	}
	return fmt.Sprintf("%q%q", name, arguments), fmt.Sprintf("%q%q", name, values)
}

// resolve gives labels to each pattern of an event that is not wild.
func (v *vocabulary) resolve(e *event) {
	for i := range e.patterns {
		p := &e.patterns[i]
		if p.wild() || p.idle() {
			continue
		}
		if p.labels = v.find(*p); p.labels == nil {
			p.labels, p.unknown = []string{p.spell()}, true
		}
	}
}

func (v *vocabulary) find(p pattern) []string {
	if p.arguments == nil {
		return v.byName[p.name.String()]
	}
	text, value := keys(p.name.String(), texts(p.arguments))
	if labels := v.byText[text]; labels != nil {
		return labels
	}
	return v.byValue[value]
}

// others tells which arguments an event does have, if the model knows its name.
func (v *vocabulary) others(label string) string {
	if labels := v.byName[vm.EventOf(label)]; labels != nil {
		return "; it has " + brief(labels)
	}
	return ""
}

// withAncestors adds to the states all that encloses them, such as a system's charts.
func withAncestors(states []string) map[string]bool {
	set := map[string]bool{}
	for _, path := range states {
		for ; path != "" && !set[path]; path = parentOf(path) {
			set[path] = true
		}
	}
	return set
}

func parentOf(path string) string { return path[:max(0, strings.LastIndexByte(path, '.'))] }

// suggest offers the names that end as a mistaken one does, or else lists them all.
func suggest(mistake, kind string, names []string) string {
	ending := strings.ToLower("." + mistake[strings.LastIndexByte(mistake, '.')+1:])
	near := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !strings.HasSuffix(strings.ToLower("."+name), ending)
	})
	switch {
	case len(names) == 0:
		return "it has no " + kind
	case len(near) == 1:
		return "did you mean " + near[0] + "?"
	case len(near) > 1:
		return "did you mean one of " + brief(near) + "?"
	}
	// What shares the longest start with the mistake comes first.
	names = slices.Clone(names)
	slices.SortStableFunc(names, func(a, b string) int { return sharedStart(b, mistake) - sharedStart(a, mistake) })
	return "its " + kind + " are " + brief(names)
}

func sharedStart(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// brief lists names, or the first of many.
func brief(names []string) string {
	const shown = 12
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

func texts(words []word) []string {
	list := make([]string, len(words))
	for i, w := range words {
		list[i] = w.String()
	}
	return list
}

// distinct drops the repeats from a list, and keeps its order.
func distinct(list []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(list, func(s string) (repeat bool) {
		repeat, seen[s] = seen[s], true
		return repeat
	})
}
