// Package cmp is the interpreter's stand-in for the standard one.
package cmp

type Ordered interface {
	~string | ~float64 | ~float32 | ~uintptr |
		~int | ~int64 | ~int32 | ~int16 | ~int8 |
		~uint | ~uint64 | ~uint32 | ~uint16 | ~uint8
}

func Less[T Ordered](a, b T) bool { return Compare(a, b) < 0 }

func Compare[T Ordered](a, b T) int {
	switch {
	case a < b:
		return -1
	case a > b:
		return 1
	}
	return rank(a, a) - rank(b, b)
}

// rank puts a NaN, which differs from its own copy, before all numbers.
func rank[T Ordered](x, same T) int {
	if x == same {
		return 1
	}
	return 0
}

func Or[T comparable](values ...T) (none T) {
	for i := range values {
		if values[i] != none {
			return values[i]
		}
	}
	return none
}
