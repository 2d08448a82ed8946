package command

import "github.com/proviso-go/proviso/runner/internal/host/debug/starlark"

func init() { starlark.Started() }
