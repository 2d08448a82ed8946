//go:build !amd64 && !arm64

package rtype

import "unsafe"

const stubSize = 0

func firstStub() unsafe.Pointer { return nil }
