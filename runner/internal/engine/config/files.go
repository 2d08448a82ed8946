package config

import (
	"maps"
	"path/filepath"
	"slices"
)

// A File is an absolute path, and the key that names it. A properties file has no key.
type File struct{ Key, Path string }

// Inputs returns the properties files, and all that the keys name for reading, whatever the
// verb. The path of a Go model is the folder of its package.
func (c *Config) Inputs() []File {
	var files []File
	for _, path := range c.Sources {
		files = append(files, File{Path: path})
	}
	return append(files, c.files(false)...)
}

// Outputs returns all that the keys name for writing, whatever the verb. The path of
// verify.proof is a folder, which some verbs also read.
func (c *Config) Outputs() []File { return c.files(true) }

func (c *Config) files(written bool) []File {
	var files []File
	for _, name := range slices.Sorted(maps.Keys(c.Settings)) {
		k, _ := find(name)
		path := c.Get(name)
		if k.kind.named {
			path, _ = SplitTarget(path)
		}
		// A stream such as "err" is the only value of a path that is not absolute.
		if k.kind.path && k.kind.written == written && filepath.IsAbs(path) {
			files = append(files, File{name, path})
		}
	}
	return files
}
