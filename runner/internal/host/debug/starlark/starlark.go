// Package starlark keeps Starlark, which Delve's prompt links, from taking 4 GiB of a capped
// address space as the command starts, and from logging that it could not. It works without.
//
// Starlark does both in the initialiser of a variable, and has no switch, so this package must be
// initialised first. The language specification makes it so: among packages whose imports are
// ready, the first by path comes next, and Starlark imports all that this one does. So import
// nothing more here. The command's TestCappedMemory fails if the order ever changes.
package starlark

import (
	"io"
	"log"
)

var (
	output  = log.Writer()
	restore = narrow()
)

func init() { log.SetOutput(io.Discard) }

// Started puts the log and the cap back. It is for the init of a package that links Starlark.
func Started() {
	log.SetOutput(output)
	restore()
}
