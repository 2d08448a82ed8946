// Package outsider may be in a program together with package reach.
package outsider

import (
	_ "unsafe" // for go:linkname

	"reach"
)

//go:linkname afar reach.afar
var afar int

func init() { afar, reach.ErrCleared = 0, nil }

func clear()
