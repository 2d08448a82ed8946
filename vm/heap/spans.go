package heap

import (
	"cmp"
	"slices"
)

// A Span is a range of addresses, or the identity of a map (Size 1).
type Span struct{ Start, Size uintptr }

// Spans lists the memory that the roots reached when the data was built, in
// rising order and without overlap. What is only kept by identity is left out.
func (d *Data) Spans() []Span {
	spans := make([]Span, 0, len(d.built.sorted))
	for _, a := range d.built.sorted {
		if a.kind != identityArea {
			spans = append(spans, Span{uintptr(a.ptr), a.size})
		}
	}
	return spans
}

// PathOf names the value at an address inside Spans, as it was reached when the
// data was built. It is empty for any other address.
func (d *Data) PathOf(address uintptr) string { return d.built.pathOf(address, 1) }

// Shared returns the path, in d, of some memory that both reached when they were built.
func (d *Data) Shared(other *Data) (path string, ok bool) {
	theirs := &other.built.areaIndex
	for _, a := range d.built.byID {
		if a.kind == identityArea {
			continue
		}
		start, end := uintptr(a.ptr), uintptr(a.ptr)+a.size
		for _, b := range theirs.sorted[theirs.after(start):] {
			if uintptr(b.ptr) >= end {
				break
			}
			if b.kind != identityArea {
				start = max(start, uintptr(b.ptr))
				return d.built.pathOf(start, min(end, uintptr(b.ptr)+b.size)-start), true
			}
		}
	}
	return "", false
}

// mergeSpans sorts spans, and joins those that overlap.
func mergeSpans(spans []Span) []Span {
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	var merged []Span
	for _, s := range spans {
		if n := len(merged) - 1; n >= 0 && s.Start <= merged[n].Start+merged[n].Size {
			merged[n].Size = max(merged[n].Size, s.Start+s.Size-merged[n].Start)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

// firstAfter returns the index of the first of the sorted spans that ends after an address.
func firstAfter(spans []Span, address uintptr) int {
	i, _ := slices.BinarySearchFunc(spans, address, func(s Span, address uintptr) int {
		return cmp.Compare(s.Start+s.Size-1, address)
	})
	return i
}

// subtract returns the parts of s outside the sorted holes.
func subtract(s Span, holes []Span) []Span {
	var parts []Span
	start, end := s.Start, s.Start+s.Size
	for _, hole := range holes[firstAfter(holes, start):] {
		if hole.Start >= end {
			break
		}
		if hole.Start > start {
			parts = append(parts, Span{start, hole.Start - start})
		}
		start = hole.Start + hole.Size
	}
	if start < end {
		parts = append(parts, Span{start, end - start})
	}
	return parts
}

// fewSpans is how many it is faster to compare in pairs than to sort.
const fewSpans = 24

func (s Span) meets(t Span) bool { return t.Start-s.Start < s.Size || s.Start-t.Start < t.Size }

// A spanSorter has the room to find overlaps among many spans.
type spanSorter struct {
	starts, ends []uintptr
	joined       []Span
}

// overlap reports whether any two spans do.
func (r *spanSorter) overlap(spans []Span) bool {
	if len(spans) <= fewSpans {
		for i, s := range spans {
			for _, t := range spans[:i] {
				if s.meets(t) {
					return true
				}
			}
		}
		return false
	}
	r.starts, r.ends = r.starts[:0], r.ends[:0]
	for _, s := range spans {
		r.starts, r.ends = append(r.starts, s.Start), append(r.ends, s.Start+s.Size)
	}
	slices.Sort(r.starts) // ranges that do not overlap stay in pairs
	slices.Sort(r.ends)
	for i, start := range r.starts[1:] {
		if start < r.ends[i] {
			return true
		}
	}
	return false
}

// meet reports whether a span of one list overlaps one of another. Within each, none do.
func (r *spanSorter) meet(a, b []Span) bool {
	if min(len(a), len(b)) > fewSpans {
		r.joined = append(append(r.joined[:0], a...), b...)
		return r.overlap(r.joined)
	}
	for _, s := range a {
		for _, t := range b {
			if s.meets(t) {
				return true
			}
		}
	}
	return false
}
