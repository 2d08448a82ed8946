//go:build ((linux || darwin) && (amd64 || arm64)) || (windows && amd64)

package delve

import (
	"context"
	"go/ast"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-delve/delve/pkg/proc"

	"github.com/proviso-go/proviso/runner/internal/host/debug/watch"
	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

// A program has no trace of a method that is never called, nor of an inlined call that needed
// no instruction. Only the source tells these from each other, and from a misspelt event.

// A source is the folder of a type's package.
type source struct {
	dir     string
	methods []string // that the type declares
	errors  []string // the package's types that have a method Error
}

func (s *source) declares(method string) bool { return s != nil && slices.Contains(s.methods, method) }

// folderOf returns the folder of a package's source, or "".
func folderOf(bi *proc.BinaryInfo, pkg string) string {
	for i := range bi.Functions {
		if fn := &bi.Functions[i]; fn.Entry != 0 && fn.PackageName() == pkg && !closure.MatchString(fn.Name) {
			if file, _ := bi.EntryLineForFunc(fn); filepath.IsAbs(file) {
				return filepath.Dir(file)
			}
		}
	}
	return ""
}

// buildOptions repeats the program's build, whatever the go command's settings are now.
func (t *watchedType) buildOptions() goload.Options {
	opts := goload.Recorded(t.build)
	opts.Flags = slices.Concat(goload.Flags{"-gcflags=all=", "-pgo=off"}, opts.Flags)
	opts.Env = append(opts.Env, "GOPROXY=off")
	return opts
}

// builtFiles returns the syntax of the files in a folder that the program was built from.
func (t *watchedType) builtFiles(dir string) (files []*ast.File) {
	settings, err := goload.Read(dir, t.buildOptions())
	if err != nil {
		return nil
	}
	p, _ := settings.Package(dir) // what is unfit now says nothing about the program
	paths := p.Paths(p.GoFiles, p.CgoFiles)
	isTest := strings.HasSuffix(t.build.Path, ".test")
	// A file that is named to the go command is built whatever its constraint says.
	for _, path := range p.Paths(p.IgnoredGoFiles, p.TestGoFiles, p.XTestGoFiles) {
		isIgnored := slices.Contains(p.IgnoredGoFiles, filepath.Base(path))
		if isTest && !isIgnored || slices.Contains(t.BinInfo().Sources, filepath.ToSlash(path)) {
			paths = append(paths, path)
		}
	}
	for _, path := range paths {
		if file, err := settings.Parse(path); err == nil {
			files = append(files, file)
		}
	}
	return files
}

// readSource returns nil if the source is missing.
func readSource(t *watchedType) *source {
	s := &source{dir: folderOf(t.BinInfo(), t.pkg)}
	if s.dir == "" {
		return nil
	}
	for _, file := range t.builtFiles(s.dir) {
		s.errors = append(s.errors, errorInterfaces(file)...)
		for _, decl := range file.Decls {
			fn, ok := decl.(*ast.FuncDecl)
			if !ok || fn.Recv.NumFields() != 1 {
				continue
			}
			receiver, _, _ := strings.Cut(receiverMarks.Replace(types.ExprString(fn.Recv.List[0].Type)), "[")
			if receiver == t.base {
				s.methods = append(s.methods, fn.Name.Name)
			}
			if fn.Name.Name == "Error" && fn.Type.Params.NumFields() == 0 && fn.Type.Results.NumFields() == 1 && types.ExprString(fn.Type.Results.List[0].Type) == "string" {
				s.errors = append(s.errors, receiver)
			}
		}
	}
	if s.methods == nil {
		return nil
	}
	return s
}

// errorInterfaces returns those of a file that embed an error, or have its method.
func errorInterfaces(file *ast.File) (names []string) {
	isError := func(f *ast.Field) bool {
		return errorName.MatchString(types.ExprString(f.Type)) && f.Names == nil || len(f.Names) == 1 && f.Names[0].Name == "Error"
	}
	for n := range ast.Preorder(file) {
		if spec, ok := n.(*ast.TypeSpec); ok {
			if i, ok := spec.Type.(*ast.InterfaceType); ok && slices.ContainsFunc(i.Methods.List, isError) {
				names = append(names, spec.Name.Name)
			}
		}
	}
	return names
}

// askCompiler settles whether the suspects can be inlined, and makes the result incomplete if it cannot.
func (t *watchedType) askCompiler(ctx context.Context, w *watch.Watcher) error {
	if t.suspects == nil {
		return nil
	}
	decisions := t.decisions(ctx)
	var inlined, unknown []string
	for _, name := range t.suspects {
		switch m := regexp.MustCompile(`([^/\\\n]+):\d+:\d+: (can|cannot) inline \(?\*?` + t.base + `\)?\.` + name + `[: ]`).FindSubmatch(decisions); {
		case m == nil, !t.liesIn(name, string(m[1])):
			unknown = append(unknown, name)
		case string(m[2]) == "can":
			inlined = append(inlined, name)
		}
	}
	if inlined != nil {
		return t.inlinedError(inlined)
	}
	if unknown != nil {
		w.Incomplete("the compiler may have inlined %s of %s, and then calls were missed; %s", strings.Join(unknown, ", "), t, rebuild)
	}
	return nil
}

// liesIn reports whether the program's code of a method, if any, is from a file of this name. If it is
// not, the compiler has been shown other source.
func (t *watchedType) liesIn(method, name string) bool {
	return !slices.ContainsFunc(t.functions[method], func(fn *proc.Function) bool {
		if fn.Entry == 0 || t.isWrapper(fn) {
			return false
		}
		file, _ := t.BinInfo().EntryLineForFunc(fn)
		return filepath.Base(file) != name
	})
}

// decisions returns what the program's own compiler says about inlining in the type's package,
// or nil if it cannot be asked.
func (t *watchedType) decisions(ctx context.Context) []byte {
	for _, s := range t.build.Settings {
		if s.Key == "-pgo" || s.Key == "-gcflags" && strings.Contains(s.Value, "-l") {
			return nil // these change what is inlined
		}
	}
	if t.source == nil {
		return nil
	}
	// Only the main module can build a package that it requires.
	dir, packages := folderOf(t.BinInfo(), "main"), []string{strings.ReplaceAll(t.pkg, "%2e", ".")}
	if _, err := os.Stat(dir); err != nil {
		dir = t.source.dir
	}
	if t.pkg == "main" { // which may have been built from files, outside a module
		packages = slices.DeleteFunc(slices.Clone(t.BinInfo().Sources), func(file string) bool { return filepath.Dir(file) != dir })
	}
	tool, err := goload.Open(ctx, dir, t.buildOptions())
	if err != nil {
		return nil
	}
	defer tool.Close()
	// What a method costs to inline depends on all that it imports.
	const files = `{{if not .Standard}}{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{end}}`
	paths, remarks, err := tool.Run(ctx, "list", append([]string{"-export", "-deps", "-gcflags=-m=2", "-f", files}, packages...)...)
	if err != nil || tool.GOVERSION != t.build.GoVersion {
		return nil
	}
	for path := range strings.Lines(string(paths)) {
		if info, err := os.Stat(strings.TrimSpace(path)); err == nil && info.ModTime().After(t.BinInfo().LastModified()) {
			return nil
		}
	}
	return remarks
}
