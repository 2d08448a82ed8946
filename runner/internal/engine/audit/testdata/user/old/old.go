//go:build !nothing
// +build !nothing

// Package old is in a module from before generics, whose loops share their variables.
package old

func Counter() func() int {
	n := 0
	return func() int {
		n++
		return n
	}
}

// Last returns functions that all return the last of the pointers.
func Last(list ...*int) (funcs []func() *int) {
	for _, p := range list {
		funcs = append(funcs, func() *int { return p })
	}
	return funcs
}

func Crash(p *int) { *p = 1 / *p }
