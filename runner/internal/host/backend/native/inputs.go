package native

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

// An input is something on disk that a program was made from, and its state then.
type input struct {
	Kind    inputKind
	Path    string
	Pattern string `json:",omitempty"`
	Sum     string

	// times sums up when the files were written. It shows an edit that was undone
	// during a build, and is not kept, as files that are only touched need no new one.
	times int64
}

type inputKind string

const (
	fileInput     inputKind = "file"     // the content of a file, or that there is none
	toolInput     inputKind = "tool"     // the size and time of a program, which is too large to read
	packageInput  inputKind = "package"  // the names and contents of the source files in a folder
	testsInput    inputKind = "tests"    // those of the test files in a folder
	embeddedInput inputKind = "embedded" // those of all that a pattern matches in a folder
	unknownInput  inputKind = "unknown"  // what cannot be found out, and so has always changed
)

// thisRun is the state of an unknown input.
var thisRun = rand.Text()

// read returns the input as it is now.
func (in input) read() input {
	in.times = 0
	h := sha256.New()
	note := func(a ...any) { _, _ = fmt.Fprintln(h, a...) } // a hash takes all
	add := func(path string) {
		f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // saves package os four system calls
		if err != nil {
			note(err)
			return
		}
		defer func() { _ = f.Close() }()
		n, err := hashFile(h, f)
		note(path, n, err)
		if info, err := f.Stat(); err == nil {
			in.times += info.ModTime().UnixNano()
		}
	}
	switch in.Kind {
	case fileInput:
		add(in.Path)
	case unknownInput:
		note(thisRun)
	case toolInput:
		note(identity(in.Path))
	case packageInput, testsInput:
		paths, err := goload.SourceFiles(in.Path)
		note(err)
		for _, path := range paths {
			name := filepath.Base(path)
			if strings.HasSuffix(name, "_test.go") == (in.Kind == testsInput) && name[0] != '.' && name[0] != '_' {
				add(path)
			}
		}
	case embeddedInput:
		for _, path := range goload.Embedded(in.Path, in.Pattern) {
			add(path)
		}
	}
	in.Sum = hex.EncodeToString(h.Sum(nil))
	return in
}

// buffers serve [hashFile]. With a new one for each file, collecting them costs more than hashing.
var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

func hashFile(h hash.Hash, f *os.File) (size int64, err error) {
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	return io.CopyBuffer(h, struct{ io.Reader }{f}, buffer[:]) // the file's WriteTo would ignore the buffer
}

// identity tells one version of an installed program from another.
func identity(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err.Error()
	}
	info, err := os.Stat(resolved)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(resolved, " ", info.Size(), " ", info.ModTime().UnixNano())
}

// isEditable reports whether a package's files may change while go.mod, go.sum and the toolchain stay the same.
func (b *build) isEditable(p *goload.Package) bool {
	return !p.Standard && p.Dir != "" && !within(b.tool.GOMODCACHE, p.Dir)
}

// inputs reads all that decides what the packages compile to.
func (b *build) inputs(ctx context.Context, packages []*goload.Package) []input {
	var list []input
	files := func(paths ...string) {
		for _, path := range paths {
			if path != "" {
				list = append(list, input{Kind: fileInput, Path: path})
			}
		}
	}
	compiler, _ := filepath.Glob(filepath.Join(b.tool.GOTOOLDIR, "compile*"))
	for _, path := range compiler {
		list = append(list, input{Kind: toolInput, Path: path})
	}
	files(b.tool.GOENV, filepath.Join(b.tool.GOROOT, "go.env"), filepath.Join(b.tool.GOROOT, "VERSION"))
	files(goload.Upwards(b.tool.Dir, "go.work")...)
	files(b.tool.ModFile(), goload.SumFile(b.tool.ModFile()), b.tool.GOWORK, b.tool.Flags.Value("overlay"))
	for _, actual := range b.tool.Overlay() {
		files(actual)
	}
	vendor, _ := b.tool.Vendor()
	files(filepath.Join(vendor, "modules.txt"))
	_, modules := b.tool.Modules()
	for _, dir := range modules {
		files(filepath.Join(dir, "go.mod"), filepath.Join(dir, "go.sum"))
	}
	if b.tests != nil {
		list = append(list, input{Kind: testsInput, Path: b.tool.Dir})
	}

	for _, p := range packages {
		if !b.isEditable(p) {
			continue
		}
		list = append(list, input{Kind: packageInput, Path: p.Dir})
		list = append(list, b.foreignInputs(ctx, p)...)
		for _, pattern := range p.EmbedPatterns {
			list = append(list, input{Kind: embeddedInput, Path: p.Dir, Pattern: pattern})
		}
		for _, goMod := range goload.Upwards(p.Dir, "go.mod") {
			files(goMod)
			if exists(goMod) {
				break
			}
		}
	}

	slices.SortFunc(list, func(a, b input) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Pattern, b.Pattern))
	})
	list = slices.Compact(list)
	for i, in := range list {
		list[i] = in.read()
	}
	return list
}
