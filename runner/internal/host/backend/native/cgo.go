package native

import (
	"context"
	"fmt"
	"go/ast"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

// The go command does not notice a change to a C header or a static library outside a
// package's folder. This file asks the C compiler for them, so that both caches do.

// foreignInputs reads the files outside a package's folder that its C code is made from.
func (b *build) foreignInputs(ctx context.Context, p *goload.Package) []input {
	if len(p.CgoFiles) == 0 {
		return nil
	}
	paths, err := b.headers(ctx, p)
	if err != nil {
		return []input{{Kind: unknownInput, Path: p.Dir}}
	}
	paths = append(paths, archives(slices.Concat(fields(b.tool.CGO_LDFLAGS), p.CgoLDFLAGS))...)
	var list []input
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			path = filepath.Join(p.Dir, path)
		}
		list = append(list, input{Kind: fileInput, Path: path})
	}
	return list
}

// fields splits a setting that the go command has accepted.
func fields(list string) []string {
	words, _ := goload.Fields(list)
	return words
}

// headers returns the files that a package's C code includes.
func (b *build) headers(ctx context.Context, p *goload.Package) ([]string, error) {
	run := func(args ...string) (string, error) {
		cmd := exec.CommandContext(ctx, args[0], args[1:]...)
		cmd.Dir = p.Dir
		out, err := cmd.Output()
		return string(out), err
	}
	common := slices.Concat([]string{"-M", "-MG", "-MT", "x", "-I", p.Dir}, fields(b.tool.CGO_CPPFLAGS), p.CgoCPPFLAGS)
	if p.CgoPkgConfig != nil {
		flags, err := run(slices.Concat(fields(b.tool.PKG_CONFIG), []string{"--cflags"}, p.CgoPkgConfig)...)
		if err != nil {
			return nil, err
		}
		common = append(common, fields(flags)...)
	}
	sources := slices.Concat(p.CFiles, p.SFiles)
	for i, name := range p.CgoFiles {
		text, err := b.preamble(filepath.Join(p.Dir, name))
		if err != nil {
			return nil, err
		}
		path := filepath.Join(b.tool.Scratch, fmt.Sprint("preamble", i, ".c"))
		if err := os.WriteFile(path, text, 0o666); err != nil {
			return nil, err
		}
		sources = append(sources, path)
	}
	rules, err := run(slices.Concat(fields(b.tool.CC), common, fields(b.tool.CGO_CFLAGS), p.CgoCFLAGS, sources)...)
	if err == nil && p.CXXFiles != nil {
		var more string
		more, err = run(slices.Concat(fields(b.tool.CXX), common, fields(b.tool.CGO_CXXFLAGS), p.CgoCXXFLAGS, p.CXXFiles)...)
		rules += more
	}
	return slices.DeleteFunc(prerequisites(rules), func(path string) bool { return within(b.tool.Scratch, path) }), err
}

var cgoDirective = regexp.MustCompile(`(?m)^\s*#cgo\s.*`)

// preamble returns the C code in the comments before a file's import of "C".
func (b *build) preamble(path string) ([]byte, error) {
	file, err := b.tool.Parse(path)
	if err != nil {
		return nil, err
	}
	var code []byte
	for _, decl := range file.Decls {
		imports, ok := decl.(*ast.GenDecl)
		if !ok || imports.Tok != token.IMPORT {
			break
		}
		for _, spec := range imports.Specs {
			spec := spec.(*ast.ImportSpec)
			doc := spec.Doc
			if doc == nil && len(imports.Specs) == 1 {
				doc = imports.Doc
			}
			if spec.Path.Value == `"C"` {
				code = append(code, doc.Text()...)
			}
		}
	}
	return cgoDirective.ReplaceAll(code, nil), nil
}

var (
	makeWord    = regexp.MustCompile(`(\\ |\S)+`)
	makeEscapes = strings.NewReplacer(`\ `, " ", `\#`, "#", "$$", "$")
)

// prerequisites returns those of the rules for make that a compiler prints, whose target is x.
func prerequisites(rules string) (paths []string) {
	for _, word := range makeWord.FindAllString(rules, -1) {
		if word != "x:" && word != `\` {
			paths = append(paths, makeEscapes.Replace(word))
		}
	}
	return paths
}

// archives returns the static libraries and objects that a linker's flags may name.
func archives(flags []string) (paths []string) {
	var dirs, names []string
	for i, flag := range flags {
		if (flag == "-L" || flag == "-l") && i+1 < len(flags) {
			flag += flags[i+1]
		}
		if dir, ok := strings.CutPrefix(flag, "-L"); ok {
			dirs = append(dirs, dir)
		} else if name, ok := strings.CutPrefix(flag, "-l"); ok {
			names = append(names, "lib"+name+".a")
		} else if ext := filepath.Ext(flag); ext == ".a" || ext == ".o" {
			paths = append(paths, flag)
		}
	}
	for _, dir := range dirs {
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// stamp adds to each package with C code a file that changes with its foreign inputs, so that the go command compiles it again.
func (b *build) stamp(ctx context.Context, packages []*goload.Package) error {
	for _, p := range packages {
		if len(p.CgoFiles) == 0 || !b.isEditable(p) {
			continue
		}
		var sums []byte
		for _, in := range b.foreignInputs(ctx, p) {
			sums = append(sums, in.read().Sum...)
		}
		if err := b.tool.Replace(freePath(p.Dir, "proviso_stamp", ".go"), fmt.Appendf(nil, "package %s\n\nconst _ = %q\n", p.Name, digest(sums))); err != nil {
			return err
		}
	}
	return nil
}
