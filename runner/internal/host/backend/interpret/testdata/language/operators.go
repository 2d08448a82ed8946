package main

import (
	"cmp"
	"math"
)

// operators tries all that yaegi is trusted with: each operator on each basic type, at its limits.
func operators() {
	integers[int]()
	integers[int8]()
	integers[int16]()
	integers[int32]()
	integers[int64]()
	integers[uint]()
	integers[uint8]()
	integers[uint16]()
	integers[uint32]()
	integers[uint64]()
	integers[uintptr]()
	floats[float32]()
	floats[float64]()
	for _, x := range []string{"", "a", "b\xff"} {
		for _, y := range []string{"", "ab"} {
			show(x+y, compare(x, y), x == "" != (y == ""), !(x < y) == (y > x))
		}
	}
}

type integer interface {
	int | int8 | int16 | int32 | int64 | uint | uint8 | uint16 | uint32 | uint64 | uintptr
}

func compare[T cmp.Ordered](x, y T) [6]bool {
	return [6]bool{x == y, x != y, x < y, x <= y, x > y, x >= y}
}

func integers[T integer]() {
	top := T(1)
	for top<<1 != 0 {
		top <<= 1
	}
	values := []T{0, 1, 7, 64, top - 1, top, ^T(0)}
	for _, x := range values {
		show(-x, ^x, int8(x), uint8(x), int16(x), uint16(x), int32(x), uint32(x), int64(x), uint64(x), int(x), uintptr(x), float32(x), float64(x), string(rune(x)))
		for _, y := range values {
			show(x+y, x-y, x*y, x&y, x|y, x^y, x&^y, compare(x, y))
			try(func() { show(x/y, x%y) })
			try(func() { show(x<<y, x>>y) })
		}
	}
}

func floats[T float32 | float64]() {
	values := []T{0, T(math.Copysign(0, -1)), 0.1, -2.5, 16777217, math.MaxFloat32, T(math.Inf(1)), T(math.NaN())}
	for _, x := range values {
		show(-x, float32(x), float64(x), int8(x), uint8(x), int16(x), int32(x), uint32(x), int64(x), uint64(x))
		for _, y := range values {
			show(x+y, x-y, x*y, x/y, compare(x, y), min(x, y))
		}
	}
}
