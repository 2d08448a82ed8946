// Package typed loads packages with their types, through a [goload.Tool]. It is apart
// from goload so that a user's tests do not link go/packages.
package typed

import (
	"context"
	"os"

	"golang.org/x/tools/go/packages"

	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

// Load is [packages.Load], with the tool's folder, environment, flags and overlay.
func Load(ctx context.Context, tool *goload.Tool, config packages.Config, patterns ...string) ([]*packages.Package, error) {
	flags, err := tool.BuildFlags()
	if err != nil {
		return nil, err
	}
	config.Context, config.Dir, config.BuildFlags = ctx, tool.Dir, flags
	config.Env = append(tool.Environ(), "GOPACKAGESDRIVER=off") // another driver is another build system
	config.Overlay = map[string][]byte{}
	for path, actual := range tool.Seen {
		text := []byte("//go:build hidden && !hidden\n\npackage hidden\n") // this overlay cannot hide a file
		if actual != "" {
			text, err = os.ReadFile(actual)
		}
		if err != nil {
			return nil, err
		}
		config.Overlay[path] = text
	}
	return packages.Load(&config, patterns...)
}
