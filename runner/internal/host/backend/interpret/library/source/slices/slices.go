// Package slices is the interpreter's stand-in for the standard one. Capacities,
// and the order in which sorting leaves equal elements, are the same too.
package slices

import (
	"cmp"
	"iter"
	"sort"
)

func IndexFunc[S ~[]E, E any](s S, wanted func(E) bool) int {
	for i, e := range s {
		if wanted(e) {
			return i
		}
	}
	return -1
}

func Index[S ~[]E, E comparable](s S, wanted E) int {
	for i, e := range s {
		if e == wanted {
			return i
		}
	}
	return -1
}

func Contains[S ~[]E, E comparable](s S, wanted E) bool { return Index(s, wanted) != -1 }

func ContainsFunc[S ~[]E, E any](s S, wanted func(E) bool) bool { return IndexFunc(s, wanted) != -1 }

func same[E comparable](a, b E) bool { return a == b }

func Equal[S ~[]E, E comparable](a, b S) bool { return EqualFunc(a, b, same[E]) }

func EqualFunc[A ~[]E, B ~[]F, E, F any](a A, b B, equal func(E, F) bool) bool {
	ok := len(a) == len(b)
	for i := 0; ok && i < len(a); i++ {
		ok = equal(a[i], b[i])
	}
	return ok
}

func Compare[S ~[]E, E cmp.Ordered](a, b S) int { return CompareFunc(a, b, cmp.Compare[E]) }

func CompareFunc[A ~[]E, B ~[]F, E, F any](a A, b B, compare func(E, F) int) int {
	for i := range min(len(a), len(b)) {
		if order := compare(a[i], b[i]); order != 0 {
			return order
		}
	}
	return cmp.Compare(len(a), len(b))
}

func Clip[S ~[]E, E any](s S) S {
	n := len(s)
	return s[:n:n]
}

func Clone[S ~[]E, E any](s S) S {
	if s != nil {
		s = append(make(S, 0), s...)
	}
	return s
}

func Grow[S ~[]E, E any](s S, room int) S {
	if room < 0 {
		panic("cannot be negative")
	}
	if len(s)+room <= cap(s) {
		return s
	}
	return append(s[:cap(s)], make(S, len(s)+room-cap(s))...)[:len(s)]
}

func Concat[S ~[]E, E any](parts ...S) S {
	total := 0
	for i := range parts {
		total += len(parts[i])
	}
	whole := Grow(S(nil), total)
	for i := range parts {
		whole = append(whole, parts[i]...)
	}
	return whole
}

func Repeat[S ~[]E, E any](s S, times int) S {
	if times < 0 {
		panic("cannot be negative")
	}
	whole := make(S, 0, len(s)*times)
	for len(whole) < cap(whole) {
		whole = append(whole, s...)
	}
	return whole
}

// splice puts values in the place of s[from:to], and zeroes what that vacates.
func splice[S ~[]E, E any](s S, from, to int, values []E) S {
	rest := append(Clone(values), s[to:]...)
	result := append(s[:from], rest...)
	if len(result) < len(s) {
		clear(s[len(result):])
	}
	return result
}

func Insert[S ~[]E, E any](s S, at int, values ...E) S { return splice(s, at, at, values) }

func Delete[S ~[]E, E any](s S, from, to int) S {
	_ = Clip(s)[from:to:len(s)]
	return splice(s, from, to, nil)
}

func Replace[S ~[]E, E any](s S, from, to int, values ...E) S {
	_ = s[from:to]
	return splice(s, from, to, values)
}

func DeleteFunc[S ~[]E, E any](s S, unwanted func(E) bool) S {
	kept := s[:0]
	for _, e := range s {
		if !unwanted(e) {
			kept = append(kept, e)
		}
	}
	clear(s[len(kept):])
	return kept
}

func Compact[S ~[]E, E comparable](s S) S { return CompactFunc(s, same[E]) }

func CompactFunc[S ~[]E, E any](s S, equal func(E, E) bool) S {
	var previous *E
	return DeleteFunc(s, func(e E) bool {
		repeats := previous != nil && equal(e, *previous)
		previous = &e
		return repeats
	})
}

func Reverse[S ~[]E, E any](s S) {
	for i := range len(s) / 2 {
		mirror := len(s) - 1 - i
		s[i], s[mirror] = s[mirror], s[i]
	}
}

func fold[E any](name string, s []E, pick func(best, e E) E) E {
	if len(s) == 0 {
		panic("slices." + name + ": empty list")
	}
	best := s[0]
	for _, e := range s[1:] {
		best = pick(best, e)
	}
	return best
}

func either[E any](first bool, a, b E) E {
	if first {
		return a
	}
	return b
}

func Min[S ~[]E, E cmp.Ordered](s S) E { return fold("Min", s, func(a, b E) E { return min(a, b) }) }

func Max[S ~[]E, E cmp.Ordered](s S) E { return fold("Max", s, func(a, b E) E { return max(a, b) }) }

func MinFunc[S ~[]E, E any](s S, compare func(a, b E) int) E {
	return fold("MinFunc", s, func(best, e E) E { return either(compare(e, best) < 0, e, best) })
}

func MaxFunc[S ~[]E, E any](s S, compare func(a, b E) int) E {
	return fold("MaxFunc", s, func(best, e E) E { return either(compare(e, best) > 0, e, best) })
}

func Sort[S ~[]E, E cmp.Ordered](s S) { SortFunc(s, cmp.Compare[E]) }

func SortFunc[S ~[]E, E any](s S, compare func(a, b E) int) {
	sort.Slice(s, func(i, j int) bool { return compare(s[i], s[j]) < 0 })
}

func SortStableFunc[S ~[]E, E any](s S, compare func(a, b E) int) {
	sort.SliceStable(s, func(i, j int) bool { return compare(s[i], s[j]) < 0 })
}

func IsSorted[S ~[]E, E cmp.Ordered](s S) bool { return IsSortedFunc(s, cmp.Compare[E]) }

func IsSortedFunc[S ~[]E, E any](s S, compare func(a, b E) int) bool {
	return sort.SliceIsSorted(s, func(i, j int) bool { return compare(s[i], s[j]) < 0 })
}

func BinarySearch[S ~[]E, E cmp.Ordered](s S, wanted E) (int, bool) {
	return BinarySearchFunc(s, wanted, cmp.Compare[E])
}

func BinarySearchFunc[S ~[]E, E, T any](s S, wanted T, compare func(E, T) int) (int, bool) {
	at := sort.Search(len(s), func(i int) bool { return compare(s[i], wanted) >= 0 })
	return at, at < len(s) && compare(s[at], wanted) == 0
}

func All[S ~[]E, E any](s S) iter.Seq2[int, E] {
	return func(yield func(int, E) bool) {
		for i := 0; i < len(s) && yield(i, s[i]); {
			i++
		}
	}
}

func Backward[S ~[]E, E any](s S) iter.Seq2[int, E] {
	return func(yield func(int, E) bool) {
		for i := len(s) - 1; i >= 0 && yield(i, s[i]); {
			i--
		}
	}
}

func Values[S ~[]E, E any](s S) iter.Seq[E] {
	return func(yield func(E) bool) { All(s)(func(_ int, e E) bool { return yield(e) }) }
}

func Chunk[S ~[]E, E any](s S, size int) iter.Seq[S] {
	if size < 1 {
		panic("cannot be less than 1")
	}
	return func(yield func(S) bool) {
		for rest := s; len(rest) > 0 && yield(Clip(rest[:min(size, len(rest))])); {
			rest = rest[min(size, len(rest)):]
		}
	}
}

func AppendSeq[S ~[]E, E any](s S, values iter.Seq[E]) S {
	values(func(e E) bool {
		s = append(s, e)
		return true
	})
	return s
}

func Collect[E any](values iter.Seq[E]) []E { return AppendSeq[[]E](nil, values) }

func Sorted[E cmp.Ordered](values iter.Seq[E]) []E { return SortedFunc(values, cmp.Compare[E]) }

func SortedFunc[E any](values iter.Seq[E], compare func(E, E) int) []E {
	list := Collect(values)
	SortFunc(list, compare)
	return list
}

func SortedStableFunc[E any](values iter.Seq[E], compare func(E, E) int) []E {
	list := Collect(values)
	SortStableFunc(list, compare)
	return list
}
