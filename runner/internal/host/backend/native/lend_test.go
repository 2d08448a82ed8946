package native

import (
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/host/backend/instrument"
)

// The command's tests lend the checkout, so only this one notices what main.go embeds.
func TestDriverIsEmbedded(t *testing.T) {
	out, err := goIn(repo, "list", "-find", "-f", `{{join .EmbedFiles " "}}`, ".")
	must(t, err)
	embedded := strings.Fields(out)
	for _, name := range embedded {
		if strings.Contains(name, "/testdata/") {
			t.Errorf("the command embeds %s; give the folder testdata a go.mod", name)
		}
	}
	const each = `{{range .}}{{$.ImportPath}}/{{.}} {{end}}`
	format := "{{if not .Standard}}"
	for _, files := range []string{"GoFiles", "IgnoredGoFiles", "SFiles", "HFiles", "EmbedFiles"} {
		format += "{{with ." + files + "}}" + each + "{{end}}"
	}
	out, err = goIn(repo, "list", "-deps", "-f", format+"{{end}}", instrument.Driver)
	if err != nil || out == "" {
		t.Fatal(out, err)
	}
	for file := range strings.FieldsSeq(out) {
		name := strings.TrimPrefix(file, instrument.Module+"/")
		if !strings.HasSuffix(name, "_test.go") && (!slices.Contains(embedded, name) || !compiled(name)) {
			t.Errorf("the driver needs %s, which the command would not lend", name)
		}
	}
}
