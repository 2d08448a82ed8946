// Package starter writes the first files of a project.
package starter

import (
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/host/generate"
	"github.com/proviso-go/proviso/runner/internal/host/text"
)

//go:embed door
var files embed.FS

// Names are those of the files.
var Names = []string{"door.go", "door.jpf", "door_test.go"}

// Write puts the files in a folder, and in its package if it has one. If any of them exists,
// it writes none.
func Write(dir string) error {
	for _, name := range Names {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return fmt.Errorf("%s exists, so nothing was written; name another folder, as in proviso init models", filepath.Join(dir, name))
		}
	}
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	pkg, err := generate.PackageOf(filepath.Join(absolute, Names[0]), "")
	if err != nil { // the folder's name is none for a package
		pkg.Name = "door"
	}
	for _, name := range Names {
		content, err := files.ReadFile("door/" + name)
		if err != nil {
			return err
		}
		if err := text.WriteFile(filepath.Join(dir, name), []byte(strings.Replace(string(content), "package door", "package "+pkg.Name, 1))); err != nil {
			return err
		}
	}
	return nil
}
