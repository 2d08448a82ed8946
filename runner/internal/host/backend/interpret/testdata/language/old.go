//go:build go1.21

package main

// oldLoops is in a file whose loops still share their variables.
func oldLoops() {
	var fs []func() int
	for i := 0; i < 2; i++ {
		fs = append(fs, func() int { return i })
	}
	show(fs[0](), fs[1]())
}
