package heap

import (
	"strconv"
	"strings"
)

// A Change is a field that differs between two states. Old or New is empty if the field is
// absent there.
type Change struct{ Path, Old, New string }

// Diff lists the changes from one list of fields to another, in their order. A short slice
// is one change if all its elements differ, and otherwise has one for each that does.
func Diff(before, after []Field) []Change {
	return DiffWhole(split(before, after), split(after, before))
}

// split gives a field to each element of the short slices that keep one in the other list.
func split(fields, others []Field) []Field {
	byPath := make(map[string]Field, len(others))
	for _, f := range others {
		byPath[f.Path] = f
	}
	var list []Field
	for _, f := range fields {
		if !f.keepsElement(byPath) {
			list = append(list, f)
			continue
		}
		for i, value := range f.unpack() {
			list = append(list, Field{Path: elementPath(f.Path, i), Value: value})
		}
	}
	return list
}

func (f Field) keepsElement(others map[string]Field) bool {
	short := others[f.Path].unpack()
	for i, value := range f.unpack() {
		// A long slice has a field for each element already.
		if i < len(short) && short[i] == value || others[elementPath(f.Path, i)].Value == value {
			return true
		}
	}
	return false
}

// packElements makes one string of them, so that fields can be compared.
func packElements(elements []string) string {
	var b strings.Builder
	for _, text := range elements {
		b.WriteString(strings.ReplaceAll(text, "\x00", `\x00`) + "\x00")
	}
	return b.String()
}

func (f Field) unpack() []string {
	if f.elements == "" {
		return nil
	}
	return strings.Split(f.elements[:len(f.elements)-1], "\x00")
}

func elementPath(path string, index int) string { return path + "[" + strconv.Itoa(index) + "]" }

// DiffWhole is like [Diff], but a short slice is always one change.
func DiffWhole(before, after []Field) []Change {
	unmatched := map[string][]int{} // a path may repeat, if roots have the same name
	for i, f := range before {
		unmatched[f.Path] = append(unmatched[f.Path], i)
	}
	partners, kept := make([]int, len(after)), make([]bool, len(before))
	for i, f := range after {
		partners[i] = -1
		if olds := unmatched[f.Path]; len(olds) > 0 {
			partners[i], kept[olds[0]], unmatched[f.Path] = olds[0], true, olds[1:]
		}
	}
	var changes []Change
	next := 0
	listRemoved := func(end int) {
		for ; next < len(before) && (next < end || !kept[next]); next++ {
			if !kept[next] {
				changes = append(changes, Change{Path: before[next].Path, Old: before[next].Value})
			}
		}
	}
	for i, f := range after {
		listRemoved(partners[i])
		if partners[i] < 0 {
			changes = append(changes, Change{Path: f.Path, New: f.Value})
			continue
		}
		if old := before[partners[i]].Value; old != f.Value {
			changes = append(changes, Change{f.Path, old, f.Value})
		}
		next = max(next, partners[i]+1)
	}
	listRemoved(len(before))
	return changes
}
