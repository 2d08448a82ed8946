package native

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/host/backend/instrument"
	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

var errEdited = errors.New("the model's files keep changing while it is compiled")

// run compiles the model. It returns the program, and all that it was made from.
func (b *build) run(ctx context.Context) (program string, m manifest, err error) {
	if err := b.pinFlags(); err != nil {
		return "", m, err
	}
	packages, err := b.resolve(ctx)
	if err != nil {
		return "", m, err
	}
	// Only a listing tells which files matter, so they are read after this one and
	// before the next. If they are the same at the end, no edit came in between.
	m.Inputs = b.inputs(ctx, packages)
	if packages, err = b.list(ctx, "-export", ".", instrument.Driver); err != nil {
		return "", m, err
	}
	if b.earlier != nil && !b.stillListed(packages, m.Inputs) {
		return "", m, errRelist
	}
	m.Memo = b.remember(packages)
	if err := b.stamp(ctx, packages); err != nil {
		return "", m, err
	}
	program = filepath.Join(b.tool.Scratch, "program")
	err = b.link(ctx, packages, program)
	if !slices.Equal(m.Inputs, b.inputs(ctx, packages)) {
		err = errEdited
	}
	return program, m, err
}

// pinFlags gives the model's package as the pattern of each -gcflags and -asmflags that has none.
// They would otherwise go to the package that is being built, which is the driver's main.
func (b *build) pinFlags() error {
	for _, name := range []string{"gcflags", "asmflags"} {
		values, err := b.tool.Flags.ToolFlags(name)
		if err != nil {
			return err
		}
		for _, value := range values {
			value.Pattern = cmp.Or(value.Pattern, ".")
			b.tool.AddFlags(value.Flag(name))
		}
	}
	return nil
}

// resolve lists the packages of the model and of the driver, and checks that both are there.
func (b *build) resolve(ctx context.Context) ([]*goload.Package, error) {
	bare := b.tool.GOMOD == ""
	noModule := fmt.Errorf("%s: %w; run \"go mod init NAME\" and \"go mod tidy\" there", b.tool.Dir, ErrNoModule)
	if bare && !b.inventModule() {
		return nil, noModule
	}
	if within(b.tool.GOMODCACHE, b.tool.Dir) {
		return nil, fmt.Errorf("%s is in Go's module cache, where a model cannot be audited; copy it to a folder of your own", b.tool.Dir)
	}
	if vendor, used := b.tool.Vendor(); used {
		b.vendored = vendor
	}
	if b.tool.Flags.Value("mod") == "mod" {
		// The go command may add what the model needs to its copy of go.mod, but must not go and get the driver.
		_, _ = b.list(ctx, ".") // the next listing meets any error again
		b.tool.AddFlags("-mod=readonly")
	}
	packages, err := b.list(ctx, ".", instrument.Driver)
	if bare && (err != nil || !b.borrows(packages)) {
		return nil, noModule
	} else if err != nil {
		return nil, cmp.Or(b.userError(ctx), err)
	}
	if b.vendored != "" && find(packages, instrument.Driver).Error != nil {
		if err := b.replaceVendored(packages); err != nil {
			return nil, err
		}
		if packages, err = b.list(ctx, ".", instrument.Driver); err != nil {
			return nil, fmt.Errorf("the vendor folder lacks %s, and Go cannot get it: %w", instrument.Driver, err)
		}
	}
	if find(packages, instrument.Driver).Error != nil && b.borrows(packages) {
		if packages, err = b.lend(ctx, packages); err != nil {
			return nil, err
		}
	}
	if driver := find(packages, instrument.Driver); driver.Error != nil {
		return nil, b.noDriver(ctx, packages, driver.Error.Err)
	}
	return packages, nil
}

func find(packages []*goload.Package, path string) *goload.Package {
	if i := slices.IndexFunc(packages, func(p *goload.Package) bool { return p.ImportPath == path }); i >= 0 {
		return packages[i]
	}
	return &goload.Package{}
}

// noDriver explains why the go command cannot load the driver.
func (b *build) noDriver(ctx context.Context, packages []*goload.Package, reason string) error {
	if !b.requiresProviso() {
		return fmt.Errorf("%s: %w; run \"go get %s\" there", b.tool.Dir, ErrNoModule, instrument.Module)
	}
	if err := b.userError(ctx); err != nil {
		return err
	}
	for _, p := range packages {
		if p.Module != nil && p.Module.Path == instrument.Module && p.Error == nil && !exists(filepath.Join(p.Module.Dir, "runner", "driver")) {
			return b.mismatch(p, "is too old to run a model")
		}
	}
	return fmt.Errorf("%s: Go cannot load %s: %s", b.tool.Dir, instrument.Driver, reason)
}

// mismatch is the error for a version of Proviso, that of package p, which this command cannot work with.
func (b *build) mismatch(p *goload.Package, problem string) error {
	return fmt.Errorf("%s: the model uses %s %s, which %s; give both the same version, with \"go get %[2]s@latest\" in the model's module and \"go install %[2]s@latest\"",
		b.tool.Dir, instrument.Module, cmp.Or(p.Module.Version, "in "+p.Module.Dir), problem)
}

// link instruments the listed packages and builds the program.
func (b *build) link(ctx context.Context, packages []*goload.Package, program string) error {
	if i := slices.IndexFunc(packages, func(p *goload.Package) bool { return p.Error != nil }); i >= 0 {
		return cmp.Or(b.userError(ctx), error(goload.Error(strings.TrimSpace(packages[i].Error.Err))))
	}
	b.spareCollector(packages)
	var err error
	// If a library does not compile with probes, all go without, and a call into one makes the result incomplete.
	for _, withLibraries := range []bool{true, false} {
		plain := maps.Clone(b.tool.Seen)
		var main string
		if main, err = b.instrument(packages, withLibraries); err == nil {
			err = b.compile(ctx, b.tool.Dir, main, program, b.debugFlags(packages)...)
		}
		if output := goload.Error(""); !errors.As(err, &output) || b.earlier != nil {
			return err
		}
		b.tool.Seen = plain
	}
	return cmp.Or(b.userError(ctx), fmt.Errorf("the model in %s compiles, but not with the checks that Proviso adds to it, and it is never run without them. This is a bug in Proviso; please report it:\n%w", b.tool.Dir, err))
}

// spareCollector turns off the garbage collection of the go command and its tools, if little is left
// to compile. That saves a fifth of the time, for a tenth more memory.
func (b *build) spareCollector(packages []*goload.Package) {
	const small = 1 << 20 // bytes of source
	size := int64(0)
	for _, p := range packages {
		if !p.Standard && !instrument.Own(p.ImportPath) {
			size += sourceSize(p)
		}
	}
	if size <= small && os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		b.tool.Setenv("GOGC", "off")
		b.tool.Setenv("GOMEMLIMIT", "512MiB")
	}
}

// debugFlags names each package that is not to be optimised. With "all", the first build would
// compile the standard library anew, and take ten times as long.
func (b *build) debugFlags(packages []*goload.Package) []string {
	if !b.unoptimised {
		return nil
	}
	var flags []string
	for _, p := range packages {
		if !p.Standard && !instrument.Own(p.ImportPath) {
			flags = append(flags, "-gcflags="+p.ImportPath+"=-N -l")
		}
	}
	return flags
}
