// Package prelude moves Graphviz's cache to a folder of the user's own.
//
// Graphviz's init keeps machine code under a fixed name in TMPDIR, and panics if another user
// was there first. This init runs before it: among packages whose imports are ready, Go takes
// the first by path, and Graphviz waits for github.com/tetratelabs/wazero.
package prelude

import (
	"os"

	"github.com/proviso-go/proviso/runner/internal/host/private"
)

const variable = "TMPDIR"

var before, wasSet = os.LookupEnv(variable)

func init() {
	dir, ok := private.TempDir()
	if !ok {
		dir = os.DevNull // Graphviz then does without a cache
	}
	_ = os.Setenv(variable, dir) // fails only for a bad name
}

// End puts the environment back as it was.
func End() {
	if _ = os.Unsetenv(variable); wasSet {
		_ = os.Setenv(variable, before)
	}
}
