package native

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/host/backend/instrument"
)

// The command's tests lend the checkout, so only this one notices a file that main.go does not embed.
func TestDriverIsEmbedded(t *testing.T) {
	main, err := os.ReadFile(filepath.Join(repo, "main.go"))
	must(t, err)
	patterns := strings.Fields(string(regexp.MustCompile(`(?m)^//go:embed (.*)`).FindSubmatch(main)[1]))
	const each = `{{range .}}{{$.ImportPath}}/{{.}} {{end}}`
	format := "{{if not .Standard}}"
	for _, files := range []string{"GoFiles", "IgnoredGoFiles", "SFiles", "HFiles", "EmbedFiles"} {
		format += "{{with ." + files + "}}" + each + "{{end}}"
	}
	out, err := goIn(repo, "list", "-deps", "-f", format+"{{end}}", instrument.Driver)
	if err != nil || out == "" {
		t.Fatal(out, err)
	}
	for file := range strings.FieldsSeq(out) {
		name := strings.TrimPrefix(file, instrument.Module+"/")
		embedded := slices.ContainsFunc(patterns, func(pattern string) bool {
			matches, _ := path.Match(pattern, name)
			return matches || strings.HasPrefix(name, pattern+"/")
		})
		if !strings.HasSuffix(name, "_test.go") && (!embedded || !compiled(name)) {
			t.Errorf("the driver needs %s, which the command would not lend", name)
		}
	}
}
