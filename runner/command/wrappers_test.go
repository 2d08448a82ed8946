package command_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestWrappers goes from real types to their wrappers, and runs the tests in testdata/wrappers on those.
// Only the constructors of the two types of database/sql are written by hand.
func TestWrappers(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles SQLite")
	}
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/wrappers")))
	run := func(words ...string) error {
		cmd := exec.Command(words[0], words[1:]...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "REPO="+repository)
		output, err := cmd.CombinedOutput()
		t.Logf("%s\n%s", strings.Join(words, " "), output)
		return err
	}
	need(t, run("go", "mod", "download"))
	wrap := func(name string, words ...string) {
		must(t, run(append([]string{"proviso", "generate", "--name", name, "--output", strings.ToLower(name) + "_wrapper.go"}, words...)...))
	}
	wrap("Tar", "archive/tar.Writer")
	wrap("Zip", "archive/zip.Writer")
	wrap("Gzip", "compress/gzip.Writer")
	wrap("Scanner", "bufio.Scanner")
	wrap("Recorder", "net/http/httptest.ResponseRecorder")
	wrap("OneTar", filepath.Join(repository, "examples/realtypes/tar.fsp"), "--type", "archive/tar.Writer")
	for name, constructor := range map[string]string{"Tx": "begin()", "Rows": "query(2, 2)"} {
		file := filepath.Join(dir, strings.ToLower(name)+".go")
		must(t, run("proviso", "adapter", "database/sql."+name, "--output", file))
		source, err := os.ReadFile(file)
		must(t, err)
		must(t, os.WriteFile(file, regexp.MustCompile(`new\(sql\.\w+\)`).ReplaceAll(source, []byte(constructor)), 0o666))
	}
	wrap("Tx", ".:NewTxAdapter", "--type", "database/sql.Tx")
	wrap("Rows", ".:NewRowsAdapter", "--type", "database/sql.Rows")
	must(t, run("go", "test", "-vet=off", "."))
}
