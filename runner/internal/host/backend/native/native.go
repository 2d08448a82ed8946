// Package native compiles a model, with the audit's probes and a small driver,
// into a program that serves one job. It changes none of the user's files.
package native

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/proviso-go/proviso/runner/internal/host/backend/instrument"
	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

// ErrNoModule is in the error of [Build] when no go.mod provides Proviso to the model.
var ErrNoModule = errors.New("the model is not in a Go module that requires " + instrument.Module)

// A CompileError is what go build says about the user's own code.
type CompileError struct {
	Dir    string // where the paths start, if not in the working directory
	Output string
}

func (e *CompileError) Error() string {
	if e.Dir == "" {
		return e.Output
	}
	return "in " + e.Dir + ":\n" + e.Output
}

// attempts is how often a build starts again because its files changed under it.
const attempts = 3

// Build returns the path of a program that runs driver.Main on the functions of
// the package in dir. If nothing has changed since an earlier call, it returns
// that call's program without compiling. The program stays until this process ends.
func Build(ctx context.Context, dir string) (program string, err error) {
	return cached(ctx, dir, variant{})
}

// BuildUnoptimised is like [Build], for a debugger. The program has debug information, and
// only the standard library and Proviso itself are optimised.
func BuildUnoptimised(ctx context.Context, dir string) (program string, err error) {
	return cached(ctx, dir, variant{unoptimised: true})
}

// A variant is one of the programs that can be made of a package.
type variant struct {
	tests       *goload.Options // of the test binary, if the program is one
	unoptimised bool
}

func (v variant) options() goload.Options {
	if v.tests == nil {
		return goload.Options{}
	}
	return *v.tests
}

func cached(ctx context.Context, dir string, v variant) (program string, err error) {
	if dir, err = goload.Locate(dir); err != nil {
		return "", err
	}
	goCommand, err := exec.LookPath("go")
	if err != nil {
		return "", goload.ErrNoToolchain
	}
	cache, err := openCache()
	if err != nil {
		return "", err
	}
	key, err := cacheKey(ctx, dir, goCommand, v)
	if err != nil {
		return "", err
	}
	if program, ok := cache.get(key); ok {
		return program, nil
	}

	limit, err := sizeLimit()
	if err != nil {
		return "", err
	}
	defer cache.trim(limit)
	// Whatever goes wrong with the listings of the last build, one from scratch says why.
	if earlier, _ := cache.latest(key); earlier != nil && earlier.Memo != nil {
		if program, err := compileInto(ctx, cache, key, dir, v, earlier); err == nil {
			return program, nil
		}
	}
	for range attempts {
		program, err = compileInto(ctx, cache, key, dir, v, nil)
		switch {
		case ctx.Err() != nil:
			return "", context.Cause(ctx)
		case !errors.Is(err, errEdited):
			return program, err
		}
	}
	return "", fmt.Errorf("%s: %w; try again when they are saved", dir, errEdited)
}

// compileInto makes one attempt at a program, and puts it in the cache. Given an earlier
// build's manifest, it relies on the listings in that.
func compileInto(ctx context.Context, c cache, key, dir string, v variant, earlier *manifest) (string, error) {
	tool, err := c.open(ctx, dir, v.options())
	if err != nil {
		return "", err
	}
	defer tool.Close()
	b := &build{tool: tool, cache: c, variant: v}
	if earlier != nil && !b.recall(earlier) {
		return "", errRelist
	}
	output, m, err := b.run(ctx)
	if err != nil {
		return "", err
	}
	return c.put(key, output, m)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// within reports whether path is dir or lies under it.
func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return dir != "" && err == nil && filepath.IsLocal(rel)
}
