//go:build ((linux || darwin) && (amd64 || arm64)) || (windows && amd64)

package delve

import "github.com/proviso-go/proviso/runner/internal/host/debug/starlark"

// This package imports Starlark, through Delve's prompt, so that has been initialised by now.
func init() { starlark.Started() }
