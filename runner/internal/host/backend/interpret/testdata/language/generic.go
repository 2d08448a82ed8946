package main

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

// sliceLibrary tries each function on random slices, and shows what it does to
// the capacity and to the array as well.
func sliceLibrary() {
	r := rand.New(rand.NewPCG(1, 2))
	coarse := func(a, b int) int { return a/3 - b/3 }
	odd := func(n int) bool { return n%2 == 1 }
	for _, length := range []int{0, 1, 3, 4, 7, 30} {
		base := make([]int, length, length+r.IntN(4))
		for i := range base {
			base[i] = r.IntN(9)
		}
		i, j := r.IntN(length+1), r.IntN(length+2)
		for _, f := range []func(s []int) []int{
			slices.Clone[[]int], slices.Clip[[]int], slices.Compact[[]int],
			func(s []int) []int { return slices.Insert(s, i, 10, 11) },
			func(s []int) []int { return slices.Insert(s, j, s...) },
			func(s []int) []int { return slices.Delete(s, i, j) },
			func(s []int) []int { return slices.Replace(s, i, j, 12) },
			func(s []int) []int { return slices.Replace(s, 0, min(1, length), 1, 2, 3, 4, 5) },
			func(s []int) []int { return slices.DeleteFunc(s, odd) },
			func(s []int) []int { return slices.CompactFunc(s, func(a, b int) bool { return a == b+1 }) },
			func(s []int) []int { return slices.Grow(s, j) },
			func(s []int) []int { return slices.Concat(s, nil, s[:i]) },
			func(s []int) []int { return slices.Repeat(s, j%3) },
			func(s []int) []int { slices.Reverse(s); return s },
			func(s []int) []int { slices.SortFunc(s, coarse); return s },
			func(s []int) []int { slices.SortStableFunc(s, coarse); return s },
			func(s []int) []int { return slices.Clip(slices.Sorted(slices.Values(s))) },
			func(s []int) []int {
				return []int{slices.Min(s), slices.Max(s), slices.MinFunc(s, coarse), slices.MaxFunc(s, coarse)}
			},
		} {
			s := append(make([]int, 0, cap(base)), base...)
			try(func() { got := f(s); show(got, got == nil, cap(got), s[:cap(s)]) })
		}
		sorted := slices.Sorted(slices.Values(base))
		show(slices.BinarySearch(sorted, 4))
		show(slices.Index(base, 4), slices.ContainsFunc(base, odd), slices.Equal(base, sorted), slices.Compare(base, sorted), slices.Compare(base[:i], base), slices.IsSorted(base))
		show(slices.Collect(slices.Chunk(base, 3)), maps.Collect(slices.Backward(base)))
	}
	nan := math.NaN()
	show(cmp.Compare(nan, 1), cmp.Compare(1, nan), cmp.Compare(nan, nan), cmp.Less(nan, 0), cmp.Or("", "a"), slices.Clone([]int(nil)) == nil)
	show(slices.Collect(strings.FieldsSeq("a b")))
}

func mapLibrary() {
	m := map[string]mode{"a": 0, "b": 1}
	c := maps.Clone(m)
	maps.DeleteFunc(c, func(_ string, v mode) bool { return v == 0 })
	show(c, maps.Equal(m, c), slices.Sorted(maps.Keys(m)), slices.Sorted(maps.Values(m)), maps.Clone(set(nil)) == nil)
	maps.Copy(c, m)
	show(fmt.Sprint(c), maps.Equal(m, c))

	next, stop := iter.Pull2(slices.All([]error{nil, &failure{fmt.Errorf("x")}}))
	show(next())
	show(next())
	stop()
	show(next())
}
