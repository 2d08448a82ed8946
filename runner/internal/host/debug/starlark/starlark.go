// Package starlark keeps Starlark, which Delve's prompt links, from taking 4 GiB of a capped
// address space as the command starts, and from logging that it could not. It works without.
//
// This init runs before Starlark's: among packages whose imports are ready, Go takes the first
// by path, and Starlark imports all that this one does.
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
