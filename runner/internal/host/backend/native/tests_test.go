package native

import (
	"testing"

	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

// The go command gives a package another path when it is compiled with its tests.
func TestExternalTestsFindTheirPackage(t *testing.T) {
	root := tree(t, files{
		"go.mod":           "module example.com/m\n",
		"m.go":             "package m\n",
		"internal_test.go": "package m\n\nconst Exported = 1\n",
		"external_test.go": "package m_test\n\nimport \"example.com/m\"\n\nconst _ = m.Exported\n",
	})
	tool, err := goload.OpenIn(t.Context(), t.TempDir(), root, goload.Options{})
	must(t, err)
	defer tool.Close()
	b := &build{tool: tool, variant: variant{tests: &goload.Options{}}}
	packages, err := b.list(t.Context(), ".")
	must(t, err)
	path := find(packages, "example.com/m_test").ImportMap["example.com/m"]
	if files := find(packages, path).GoFiles; len(files) != 2 {
		t.Errorf("the import leads to %q, with the files %q", path, files)
	}
}
