package native

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

// This file spares the build after an edit from running "go list", which costs half as much as
// compiling and linking. Most edits change nothing that it would say.

// errRelist ends a build that the listings of the one before do not fit.
var errRelist = errors.New("the packages must be listed again")

// A memo is what the go command has said about the packages of one build.
type memo struct {
	Listings [][]goload.Listing // in the order in which they were asked for
	Outline  string             // of the user's packages
}

// remember returns the memo for the next build, given the last listing. It is nil if that build could not rely on it.
func (b *build) remember(packages []*goload.Package) []byte {
	own := b.usersPackages(packages)
	isOwn := func(path string) bool { return slices.Contains(own, find(packages, path)) }
	for _, p := range packages {
		// An edit could change what C's headers are read, or the export data of a library.
		if isOwn(p.ImportPath) && len(p.CgoFiles) > 0 || !p.Standard && !isOwn(p.ImportPath) && slices.ContainsFunc(p.Imports, isOwn) {
			return nil
		}
	}
	if b.tool.Flags.Value("mod") == "mod" { // listing also completes the copy of go.mod
		return nil
	}
	var text bytes.Buffer
	if gob.NewEncoder(&text).Encode(memo{b.listings, b.outline(packages)}) != nil {
		return nil
	}
	return text.Bytes()
}

// recall makes the build take its listings from an earlier one, and reports whether it can.
func (b *build) recall(earlier *manifest) bool {
	if gob.NewDecoder(bytes.NewReader(earlier.Memo)).Decode(&b.memo) != nil {
		return false
	}
	b.earlier = earlier
	return true
}

// stillListed reports whether "go list" would say what it said for the earlier build: only source
// files of the user's packages have changed, and not in their outline.
func (b *build) stillListed(packages []*goload.Package, inputs []input) bool {
	own := b.usersPackages(packages)
	return slices.EqualFunc(inputs, b.earlier.Inputs, func(now, then input) bool {
		isSource := now.Kind == packageInput || now.Kind == testsInput
		isOwn := slices.ContainsFunc(own, func(p *goload.Package) bool { return p.Dir == now.Path })
		return now.Kind == then.Kind && now.Path == then.Path && now.Pattern == then.Pattern && (now.Sum == then.Sum || isSource && isOwn)
	}) && b.outline(packages) == b.memo.Outline
}

// outline sums up all in the user's packages that their listing depends on: the names of the files
// and, of each Go file, its constraints, its package's name, its imports and its go:embed directives.
// It leaves out the imports of listed standard packages, on which nothing in the build depends.
func (b *build) outline(packages []*goload.Package) string {
	var text []byte
	for _, p := range b.usersPackages(packages) {
		paths, err := goload.SourceFiles(p.Dir)
		text = fmt.Appendln(text, p.Dir, err)
		for _, path := range paths {
			if b.tests != nil || !strings.HasSuffix(path, "_test.go") {
				text = fmt.Appendf(text, "%q %q\n", path, b.fileOutline(path, packages))
			}
		}
	}
	return digest(text)
}

func (b *build) fileOutline(path string, packages []*goload.Package) []string {
	text, err := b.tool.ReadFile(path)
	if err != nil || filepath.Ext(path) != ".go" {
		return []string{string(text), fmt.Sprint(err)}
	}
	file, err := goload.ParseSource(goload.Source{Path: path, Text: text})
	if err != nil {
		return []string{string(text)}
	}
	parts := []string{file.Name.Name}
	// What a constraint means depends on the comments and blank lines around it.
	if header := string(text[:file.Package-file.FileStart]); strings.Contains(header, "go:") || strings.Contains(header, "+build") {
		parts = append(parts, header)
	}
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
		if !find(packages, imported).Standard {
			parts = append(parts, imported)
		}
	}
	for _, group := range file.Comments {
		for _, c := range group.List {
			if strings.HasPrefix(c.Text, "//go:embed") {
				parts = append(parts, c.Text)
			}
		}
	}
	return parts
}

// abridged leaves out the files and imports of a standard package, which is known by its export data.
func abridged(l goload.Listing) goload.Listing {
	if !l.Standard {
		return l
	}
	return goload.Listing{ImportPath: l.ImportPath, Standard: true, DepOnly: l.DepOnly, Export: l.Export, Error: l.Error}
}
