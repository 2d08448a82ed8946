package goload

import (
	"fmt"
	"os"
	"path/filepath"
)

// ReplaceLibrary makes the go command see other files in the standard library, by their paths below GOROOT/src.
// It returns the GOROOT that the go command then uses, whose last element is name.
//
// That is a tree of links to the real one. The go command takes no overlay for a toolchain in the module
// cache, and Go 1.25 takes a package for standard only if its folder is on the disk.
func (t *Tool) ReplaceLibrary(name string, files map[string][]byte) (goroot string, err error) {
	goroot = filepath.Join(t.Scratch, name)
	t.command = filepath.Join(t.GOROOT, "bin", "go")
	t.Setenv("GOROOT", goroot)
	t.Setenv("GOTOOLCHAIN", "local")
	for path, file := range t.Overlay() {
		rel, err := filepath.Rel(filepath.Join(t.GOROOT, "src"), path)
		if err != nil || !filepath.IsLocal(rel) {
			continue
		}
		if files[filepath.ToSlash(rel)] != nil {
			return "", fmt.Errorf("-overlay replaces %s of the standard library, which the scheduler must replace too", rel)
		}
		delete(t.Seen, path)
		t.Seen[filepath.Join(goroot, "src", rel)] = file
	}
	for name, text := range files {
		path := filepath.Join(goroot, "src", name)
		if _, missing := os.Stat(filepath.Join(t.GOROOT, "src", filepath.Dir(name))); missing != nil {
			if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
				return "", err
			}
			err = os.WriteFile(path, text, 0o666)
		} else {
			err = t.Replace(path, text)
		}
		if err != nil {
			return "", err
		}
	}
	return goroot, linkMissing(t.GOROOT, goroot)
}

// linkMissing gives a folder a link to each thing that it lacks of another, at any depth.
func linkMissing(from, to string) error {
	if _, err := os.Lstat(to); err != nil {
		return os.Symlink(from, to)
	}
	entries, err := os.ReadDir(from)
	for i := 0; err == nil && i < len(entries); i++ {
		err = linkMissing(filepath.Join(from, entries[i].Name()), filepath.Join(to, entries[i].Name()))
	}
	return err
}
