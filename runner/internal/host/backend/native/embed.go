package native

import (
	"go/ast"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

// pinEmbeds writes out the wildcards of a file's go:embed directives, which would
// otherwise match the files that are added to its package.
func pinEmbeds(p *goload.Package, file *ast.File, text []byte) (_ []byte, changed bool) {
	const directive = "//go:embed "
	for _, group := range file.Comments {
		for _, c := range group.List {
			list, ok := strings.CutPrefix(c.Text, directive)
			if !ok || !strings.ContainsAny(list, "*?[") {
				continue
			}
			patterns, err := goload.Fields(strings.ReplaceAll(list, "`", `"`))
			if err != nil {
				continue // the compiler reports it
			}
			var names []string
			for _, pattern := range patterns {
				names = append(names, matches(p, pattern)...)
			}
			text = []byte(strings.Replace(string(text), c.Text, directive+strings.Join(names, " "), 1))
			changed = true
		}
	}
	return text, changed
}

// matches returns a pattern for each file or folder that one pattern embeds.
func matches(p *goload.Package, pattern string) (patterns []string) {
	glob, all := strings.CutPrefix(pattern, "all:")
	escaper := strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]")
	for _, file := range p.EmbedFiles {
		parts := strings.Split(file, "/")
		name := strings.Join(parts[:min(len(parts), strings.Count(glob, "/")+1)], "/")
		if ok, _ := path.Match(glob, name); !ok {
			continue
		}
		name = escaper.Replace(name)
		if all {
			name = "all:" + name
		}
		patterns = append(patterns, strconv.Quote(name))
	}
	if patterns == nil { // a test's files are not listed
		return []string{strconv.Quote(pattern)}
	}
	return slices.Compact(patterns)
}
