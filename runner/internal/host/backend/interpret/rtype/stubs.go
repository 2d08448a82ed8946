//go:build amd64 || arm64

package rtype

import "unsafe"

const stubSize = 16

// firstStub returns the code that jumps to the first of the closures. That for
// the others follows. A stub leaves the arguments in their registers.
func firstStub() unsafe.Pointer
