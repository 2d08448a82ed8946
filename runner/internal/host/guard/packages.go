package guard

import (
	"os"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

// Model is like [Guard.Input], but also takes the folder of a Go package.
func (g *Guard) Model(role, path string) error {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return g.Input(role, path)
	}
	g.packages = append(g.packages, path)
	if slices.ContainsFunc(g.outputs, func(out file) bool { return out.info != nil }) {
		return g.listPackages()
	}
	return nil
}

// listPackages adds what the packages are built from. That takes time, and so is put off until
// some output would replace a file.
func (g *Guard) listPackages() error {
	dirs := g.packages
	g.packages = nil
	for _, dir := range dirs {
		for _, path := range goload.MayRead(dir) {
			if err := g.Input("a file of the model's package", path); err != nil {
				return err
			}
		}
	}
	return nil
}
