// Package user is a user's package. Its tests say by their names how they must end.
package user

import sc "github.com/proviso-go/proviso/statechart"

// Counter counts up to a limit, and then calls an action.
func Counter(limit int, action func(*sc.Step)) *sc.Chart {
	var n int
	c := sc.New("counter").Data(&n)
	s := c.State("s").MayRest()
	s.On("up").If(func() bool { return n < limit }).Do(func(*sc.Step) { n++ })
	s.On("act").If(func() bool { return n == limit }).Do(action)
	return c
}

var mode = "plain"

// Linked keeps state outside its Data if the linker says so.
func Linked() *sc.Chart {
	return Counter(1, func(*sc.Step) {
		if mode == "leaky" {
			total++
		}
	})
}

// Hook is for a test to set.
var Hook = func(*sc.Step) {}

// Hooked runs Hook.
func Hooked() *sc.Chart { return Counter(1, Hook) }

var total int

// Leaky changes a package-level variable.
func Leaky() *sc.Chart { return Counter(1, func(*sc.Step) { total++ }) }

var level int

// Global keeps its data in a package-level variable.
func Global() *sc.Chart {
	c := sc.New("global").Data(&level)
	c.State("s").On("turn").Do(func(*sc.Step) { level = (level + 1) % 3 })
	return c
}
