package native

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/proviso-go/proviso/runner/internal/host/backend/instrument"
	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

// A build is one attempt to compile a model.
type build struct {
	tool  *goload.Tool
	cache cache
	variant

	vendored string // the vendor folder, if it is in use

	listings [][]goload.Listing // the answers of list so far
	earlier  *manifest          // of the build whose memo gives those answers, or nil
	memo     memo
}

// list describes the packages that match the arguments, each after its dependencies.
func (b *build) list(ctx context.Context, args ...string) (packages []*goload.Package, err error) {
	var listing []goload.Listing
	switch n := len(b.listings); {
	case b.earlier == nil:
		packages, err = b.goList(ctx, args...)
		for _, p := range packages {
			listing = append(listing, abridged(p.Listing))
		}
	case n < len(b.memo.Listings):
		listing = b.memo.Listings[n]
		for _, l := range listing {
			packages = append(packages, &goload.Package{Listing: l})
		}
	default:
		return nil, errRelist
	}
	b.listings = append(b.listings, listing)
	return packages, err
}

func (b *build) goList(ctx context.Context, args ...string) ([]*goload.Package, error) {
	if b.tests == nil {
		return b.tool.List(ctx, args...)
	}
	// The tests import the driver, whose own tests are not wanted.
	args = slices.DeleteFunc(args, func(arg string) bool { return arg == instrument.Driver })
	packages, err := b.tool.List(ctx, append([]string{"-test"}, args...)...)
	if err != nil {
		return nil, err
	}
	return b.asTested(packages)
}

// compile builds the package in a folder, running the go command in another.
func (b *build) compile(ctx context.Context, from, dir, output string, more ...string) error {
	symbols := []string{"-s", "-w"} // links faster; tracebacks need neither table
	if b.unoptimised {
		symbols = []string{"-s=false", "-w=false", "-compressdwarf=false"}
	}
	flags, err := b.tool.Flags.Linker(symbols...)
	if err != nil {
		return err
	}
	verb := "build"
	if b.tests != nil {
		verb, flags = "test", append(flags, "-c", "-vet=off")
	}
	_, _, err = b.tool.RunIn(ctx, from, verb, slices.Concat(flags, more, []string{"-o", output, dir})...)
	return err
}

// userError returns what go build says about the model as the user wrote it, or nil.
// Paths are relative to the working directory, if go build would work there.
func (b *build) userError(ctx context.Context) error {
	from, elsewhere := b.tool.Dir, b.tool.Dir
	if wd, err := goload.Locate("."); err == nil && goload.Nearest(wd, "go.mod") == b.tool.GOMOD {
		from, elsewhere = wd, ""
	}
	err := b.compile(ctx, from, b.tool.Dir, filepath.Join(b.tool.Scratch, "plain"))
	if output := goload.Error(""); errors.As(err, &output) {
		return &CompileError{Dir: elsewhere, Output: string(output)}
	}
	return err
}
