// Package other reaches into the one that imports it.
package other

import (
	"errors"
	_ "unsafe" // for go:linkname
)

var (
	Level      int
	level      = 1
	ErrCleared = errors.New("cleared")
)

//go:linkname divisor reach.pulled
var divisor int

//go:linkname Reset reach.Reset
func Reset()

func Zero()        { divisor, level = 0, 0 }
func Divisor() int { return level }
func Calm()        {}
