package harness

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A patch changes files of the standard library, and adds no line to them.
type patch struct {
	// files are patterns below GOROOT/src, separated by spaces. Which of them exist may depend on the version of Go.
	files string
	// heads has code to put first in functions, by names such as F or T.M. In it, $0 stands for the receiver, and
	// $1 for the first parameter. Each function must be in one of the files, unless its name ends in a question mark.
	heads map[string]string
	// swaps are pairs of a regular expression, which must match in one of the files, and its replacement.
	swaps []string
}

// edit returns the files that the patches change.
func edit(goroot string) (map[string][]byte, error) {
	changed := map[string][]byte{}
	for _, p := range slices.Concat(runtimePatches, libraryPatches, assemblyPatches, outsidePatches) {
		if err := p.apply(filepath.Join(goroot, "src"), changed); err != nil {
			return nil, fmt.Errorf("%s: %w", p.files, err)
		}
	}
	return changed, nil
}

func (p patch) apply(src string, changed map[string][]byte) error {
	found := map[string]bool{}
	for _, name := range p.names(src) {
		before, ok := changed[name]
		if !ok {
			var err error
			if before, err = os.ReadFile(filepath.Join(src, name)); err != nil {
				return err
			}
		}
		after, err := p.rewrite(name, before, found)
		if err != nil {
			return err
		}
		if !bytes.Equal(before, after) {
			changed[name] = after
		}
	}
	for name := range p.heads {
		if !found[name] && !strings.HasSuffix(name, "?") {
			return fmt.Errorf("there is no function %s", name)
		}
	}
	for pair := range slices.Chunk(p.swaps, 2) {
		if !found[pair[0]] {
			return fmt.Errorf("nothing matches %s", pair[0])
		}
	}
	return nil
}

func (p patch) names(src string) []string {
	var names []string
	for pattern := range strings.FieldsSeq(p.files) {
		dir, base := filepath.Split(pattern)
		entries, _ := os.ReadDir(filepath.Join(src, dir)) // what is missing shows as a function that is
		for _, e := range entries {
			if ok, _ := filepath.Match(base, e.Name()); ok && !strings.HasSuffix(e.Name(), "_test.go") {
				names = append(names, dir+e.Name())
			}
		}
	}
	return names
}

var packageClause = regexp.MustCompile(`(?m)^package \w+`)

// imports are added to a file in which a patch uses them. The packages of FIPS 140 may not import control.
var imports = []struct{ use, spec string }{
	{"control.", `"internal/proviso/control"`},
	{"provisoRuntime.", `provisoRuntime "runtime"`},
}

// rewrite applies the patch to one file, and notes which of its parts have found their place.
func (p patch) rewrite(name string, text []byte, found map[string]bool) ([]byte, error) {
	before := text
	if len(p.heads) > 0 {
		var err error
		if text, err = p.insertHeads(name, text, found); err != nil {
			return nil, err
		}
	}
	for pair := range slices.Chunk(p.swaps, 2) {
		if re := regexp.MustCompile(pair[0]); re.Match(text) {
			text, found[pair[0]] = re.ReplaceAll(text, []byte(pair[1])), true
		}
	}
	for _, i := range imports {
		use, declaration := []byte(i.use), []byte("; import "+i.spec)
		if bytes.Count(text, use) > bytes.Count(before, use) && !bytes.Contains(text, declaration) {
			text = slices.Insert(text, packageClause.FindIndex(text)[1], declaration...)
		}
	}
	return text, nil
}

func (p patch) insertHeads(name string, text []byte, found map[string]bool) ([]byte, error) {
	file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	text = slices.Clone(text)
	for _, decl := range slices.Backward(file.Decls) {
		f, ok := decl.(*ast.FuncDecl)
		if !ok || f.Body == nil {
			continue
		}
		name, operands := signature(f)
		code, ok := p.heads[name]
		if !ok {
			code, ok = p.heads[name+"?"]
		}
		if !ok {
			continue
		}
		found[name] = true
		code = os.Expand(code, func(number string) string {
			if i, _ := strconv.Atoi(number); i < len(operands) {
				return operands[i]
			}
			return "missing" // for the compiler to report
		})
		text = slices.Insert(text, int(f.Body.Lbrace-file.FileStart)+1, []byte(" "+code+";")...)
	}
	return text, nil
}

// signature returns a function's name, and those of its receiver and its parameters.
func signature(f *ast.FuncDecl) (name string, operands []string) {
	name, operands = f.Name.Name, []string{""}
	if f.Recv != nil {
		receiver := f.Recv.List[0]
		for n := range ast.Preorder(receiver.Type) {
			if id, ok := n.(*ast.Ident); ok {
				name = id.Name + "." + name
				break
			}
		}
		if len(receiver.Names) > 0 {
			operands[0] = receiver.Names[0].Name
		}
	}
	for _, field := range f.Type.Params.List {
		for _, id := range field.Names {
			operands = append(operands, id.Name)
		}
	}
	return name, operands
}
