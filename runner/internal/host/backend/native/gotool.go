package native

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/host/backend/instrument"
	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

// A build is one attempt to compile a model.
type build struct {
	env   *goload.Tool
	cache cache
	variant

	vendored string // the vendor folder, if it is in use
}

// A listed is a package as "go list" describes it.
type listed struct {
	ImportPath, Name, Dir, Export string
	Standard, DepOnly             bool
	Module                        *struct {
		Path, Version, Dir, GoVersion, GoMod string
		Replace                              *struct{ Path, Version string }
	}
	GoFiles, CgoFiles                     []string
	SFiles, CFiles, CXXFiles, SysoFiles   []string
	HFiles, EmbedFiles                    []string
	CgoCPPFLAGS, CgoCFLAGS, CgoCXXFLAGS   []string
	CgoLDFLAGS, CgoPkgConfig              []string
	EmbedPatterns, Imports                []string
	TestEmbedPatterns, XTestEmbedPatterns []string
	Error                                 *struct{ Err string }

	settings *goload.Settings
}

// read returns one of the package's files, as the user's "go build" would read it.
func (p *listed) read(name string) ([]byte, error) {
	return p.settings.ReadFile(filepath.Join(p.Dir, name))
}

// A goError is what the go command printed when it failed.
type goError = goload.Error

// replace makes the go command see other text at a path.
func (b *build) replace(path string, text []byte) error { return b.env.Replace(path, text) }

// list describes the packages that match the arguments, each after its dependencies.
func (b *build) list(ctx context.Context, args ...string) ([]*listed, error) {
	var fields []string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[listed]()) {
		if field.IsExported() {
			fields = append(fields, field.Name)
		}
	}
	flags := []string{"-e", "-deps", "-json=" + strings.Join(fields, ",")}
	if b.tests != nil {
		// The tests import the driver, whose own tests are not wanted.
		flags, args = append(flags, "-test"), slices.DeleteFunc(args, func(arg string) bool { return arg == instrument.Driver })
	}
	out, _, err := b.env.Run(ctx, "list", slices.Concat(flags, args)...)
	if err != nil {
		return nil, err
	}
	var packages []*listed
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		p := &listed{settings: b.env.Settings}
		if err := decoder.Decode(p); err != nil {
			return nil, fmt.Errorf("go list: %w", err)
		}
		packages = append(packages, p)
	}
	if b.tests != nil {
		return b.asTested(packages)
	}
	return packages, nil
}

// compile builds the package in a folder, running the go command in another.
func (b *build) compile(ctx context.Context, from, dir, output string, more ...string) error {
	symbols := []string{"-s", "-w"} // links faster; tracebacks need neither table
	if b.unoptimised {
		symbols = []string{"-s=false", "-w=false", "-compressdwarf=false"}
	}
	flags, err := b.env.Flags.Linker(symbols...)
	if err != nil {
		return err
	}
	verb := "build"
	if b.tests != nil {
		verb, flags = "test", append(flags, "-c", "-vet=off")
	}
	_, _, err = b.env.RunIn(ctx, from, verb, slices.Concat(flags, more, []string{"-o", output, dir})...)
	return err
}

// userError returns what go build says about the model as the user wrote it, or nil.
// Paths are relative to the working directory, if go build would work there.
func (b *build) userError(ctx context.Context) error {
	from, elsewhere := b.env.Dir, b.env.Dir
	if wd, err := goload.Locate("."); err == nil && goload.Nearest(wd, "go.mod") == b.env.GOMOD {
		from, elsewhere = wd, ""
	}
	err := b.compile(ctx, from, b.env.Dir, filepath.Join(b.env.Scratch, "plain"))
	if output := goError(""); errors.As(err, &output) {
		return &CompileError{Dir: elsewhere, Output: string(output)}
	}
	return err
}
