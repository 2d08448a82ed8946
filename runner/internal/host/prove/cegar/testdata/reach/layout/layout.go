// Package layout gets from one variable to the next by arithmetic.
package layout

import "unsafe"

var first, second = 1, 1

func Clear() { *(*int)(unsafe.Add(unsafe.Pointer(&first), unsafe.Sizeof(first))) = 0 }

func OpenNeighbour() { _ = 1 / second }
