package native

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

// BuildTests is like [Build], but returns the test binary of the package in dir,
// compiled with the given options. Its tests must import package driver.
func BuildTests(ctx context.Context, dir string, opts goload.Options) (program string, err error) {
	return cached(ctx, dir, variant{tests: &opts})
}

// asTested turns what "go list -test" says into the packages of the test binary,
// less its generated main. Each goes by its plain path, and only the package
// under test and its external tests are not DepOnly.
func (b *build) asTested(packages []*goload.Package) ([]*goload.Package, error) {
	i := slices.IndexFunc(packages, func(p *goload.Package) bool { return !p.DepOnly && strings.HasSuffix(p.ImportPath, ".test") })
	if i < 0 {
		return nil, fmt.Errorf("%s has no tests that Go can load", b.tool.Dir)
	}
	main := packages[i].ImportPath
	tested, suffix := strings.TrimSuffix(main, ".test"), " ["+main+"]"
	superseded := map[string]bool{main: true}
	for _, p := range packages {
		if path, ok := strings.CutSuffix(p.ImportPath, suffix); ok {
			superseded[path] = true
		}
	}
	packages = slices.DeleteFunc(packages, func(p *goload.Package) bool { return superseded[p.ImportPath] })
	for _, p := range packages {
		p.ImportPath = strings.TrimSuffix(p.ImportPath, suffix)
		p.DepOnly = p.ImportPath != tested && p.ImportPath != tested+"_test"
		if !p.DepOnly {
			p.EmbedPatterns = slices.Concat(p.EmbedPatterns, p.TestEmbedPatterns, p.XTestEmbedPatterns)
		}
		for i, path := range p.Imports {
			p.Imports[i] = strings.TrimSuffix(path, suffix)
		}
		for written, path := range p.ImportMap {
			p.ImportMap[written] = strings.TrimSuffix(path, suffix)
		}
	}
	return packages, nil
}
