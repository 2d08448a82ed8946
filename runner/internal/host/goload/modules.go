package goload

import (
	"cmp"
	"errors"
	"fmt"
	"go/version"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

// ModFile returns the user's file that serves as go.mod, or "".
func (s *Settings) ModFile() string { return cmp.Or(s.Flags.Value("modfile"), s.GOMOD) }

// SumFile returns the go.sum that goes with a go.mod.
func SumFile(modFile string) string { return strings.TrimSuffix(modFile, ".mod") + ".sum" }

// Vendor returns the path that a vendor folder would have, and reports whether one is in use.
func (s *Settings) Vendor() (dir string, used bool) {
	dir = filepath.Join(filepath.Dir(cmp.Or(s.GOWORK, s.GOMOD, filepath.Join(s.Dir, "go.mod"))), "vendor")
	mode := s.Flags.Value("mod")
	return dir, exists(filepath.Join(dir, "modules.txt")) && (mode == "" || mode == "vendor")
}

// mainModule returns the folder's module, or nil if it has none.
func (s *Settings) mainModule() (*Module, error) {
	if s.GOMOD == "" {
		return nil, nil
	}
	file, err := s.parseModule(s.ModFile())
	if err != nil {
		return nil, err
	}
	if file.Module == nil {
		return nil, fmt.Errorf("%s has no module line", s.ModFile())
	}
	return &Module{Path: file.Module.Mod.Path, Dir: filepath.Dir(s.GOMOD), GoVersion: goVersion(file.Go), Main: true}, nil
}

func (s *Settings) parseModule(path string) (*modfile.File, error) {
	text, err := s.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return modfile.Parse(path, text, nil)
}

// workspace returns the folder's go.work.
func (s *Settings) workspace() (*modfile.WorkFile, error) {
	text, err := s.ReadFile(s.GOWORK)
	if err != nil {
		return nil, err
	}
	return modfile.ParseWork(s.GOWORK, text, nil)
}

// GODEBUG returns the settings that a program built here starts with, from its go line, its
// godebug lines and the //go:debug directives of its package main. Of those that the go line
// implies, it has the ones that bear on the language, on timers and on math/rand.
func (s *Settings) GODEBUG() (map[string]string, error) {
	var lines []*modfile.Godebug
	language := s.Language()
	switch {
	case s.GOWORK != "":
		work, err := s.workspace()
		if err != nil {
			return nil, err
		}
		lines = work.Godebug
		language = "go" + goVersion(work.Go)
	case s.GOMOD != "":
		module, err := s.parseModule(s.ModFile())
		if err != nil {
			return nil, err
		}
		lines = module.Godebug
		language = "go" + goVersion(module.Go)
	}
	settings := map[string]string{}
	for _, line := range lines {
		settings[line.Key] = line.Value
	}
	if found, err := s.buildContext().ImportDir(s.Dir, 0); err == nil && found.IsCommand() {
		for _, d := range found.Directives {
			if words := strings.Fields(d.Text); len(words) == 2 && words[0] == "//go:debug" {
				key, value, _ := strings.Cut(words[1], "=")
				settings[key] = value
			}
		}
	}
	language = cmp.Or(settings["default"], language)
	delete(settings, "default")
	for _, change := range []struct{ key, old, since string }{
		{"panicnil", "1", "go1.21"}, {"asynctimerchan", "1", "go1.23"}, {"randseednop", "0", "go1.24"},
	} {
		if settings[change.key] == "" && version.Compare(language, change.since) < 0 {
			settings[change.key] = change.old
		}
	}
	return settings, nil
}

// defaultGoVersion is that of a module without a go line.
const defaultGoVersion = "1.16"

func goVersion(line *modfile.Go) string {
	if line == nil {
		return defaultGoVersion
	}
	return line.Version
}

// workspaceAround returns the go.work of the folder in which a command is given, if that uses the
// module of dir. The module may lie elsewhere, and "go build DIR" still builds it in that workspace.
func workspaceAround(from, dir string) string {
	from, _ = filepath.Abs(from) // without a working directory, there is no such workspace
	s := Settings{Env: Env{GOWORK: Nearest(from, "go.work")}}
	work, err := s.workspace()
	if err != nil {
		return ""
	}
	for _, use := range work.Use {
		if filepath.Join(beside(s.GOWORK, use.Path), "go.mod") == Nearest(dir, "go.mod") {
			return s.GOWORK
		}
	}
	return ""
}

// beside resolves a path that a file holds.
func beside(file, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(file), path)
}

// Modules returns the go.mod of each main module, and the folders of all modules that
// are read from disk. It passes over a file that is unfit, which the go command reports.
func (s *Settings) Modules() (files []*modfile.File, dirs []string) {
	addReplaced := func(file string, list []*modfile.Replace) {
		for _, r := range list {
			if r.New.Version == "" {
				dirs = append(dirs, beside(file, r.New.Path))
			}
		}
	}
	addMain := func(path, dir string) {
		dirs = append(dirs, dir)
		if f, err := s.parseModule(path); err == nil {
			files = append(files, f)
			addReplaced(filepath.Join(dir, "go.mod"), f.Replace)
		}
	}
	if s.GOMOD != "" {
		addMain(s.ModFile(), filepath.Dir(s.GOMOD))
	}
	if work, err := s.workspace(); err == nil {
		addReplaced(s.GOWORK, work.Replace)
		for _, use := range work.Use {
			dir := beside(s.GOWORK, use.Path)
			addMain(filepath.Join(dir, "go.mod"), dir)
		}
	}
	return files, dirs
}

// protect gives the go command copies of the files that it might write.
func (t *Tool) protect() error {
	_, vendored := t.Vendor()
	switch {
	case t.GOWORK != "" && !vendored:
		return t.ReplaceModules(nil)
	case t.GOMOD != "" && t.Flags.Value("mod") == "mod":
		text, err := t.ReadFile(t.ModFile())
		if err != nil {
			return err
		}
		sums, _ := t.ReadFile(SumFile(t.ModFile())) // there need not be any
		t.modCopy = filepath.Join(t.Scratch, "go.mod")
		return errors.Join(os.WriteFile(t.modCopy, text, 0o666), os.WriteFile(SumFile(t.modCopy), sums, 0o666))
	}
	return nil
}

// EditModule makes the go command see a changed go.mod.
func (t *Tool) EditModule(edit func(*modfile.File) error) error {
	path := cmp.Or(t.modCopy, t.ModFile())
	text, err := readThrough(t.Seen, path)
	if err != nil {
		return err
	}
	f, err := modfile.Parse(t.ModFile(), text, nil)
	if err != nil {
		return err
	}
	if err := edit(f); err != nil {
		return err
	}
	f.Cleanup()
	return t.Replace(path, modfile.Format(f.Syntax))
}

// ReplaceModules makes the go command take more modules from folders, given by module path.
func (t *Tool) ReplaceModules(dirs map[string]string) error {
	replace := func(add func(oldPath, oldVersion, newPath, newVersion string) error) (err error) {
		for path, dir := range dirs {
			err = errors.Join(err, add(path, "", dir, ""))
		}
		return err
	}
	if t.GOWORK == "" {
		return t.EditModule(func(f *modfile.File) error { return replace(f.AddReplace) })
	}
	path := filepath.Join(t.Scratch, "go.work")
	if t.workCopy == nil {
		if err := t.copyWorkspace(path); err != nil {
			return err
		}
	}
	err := replace(t.workCopy.AddReplace)
	t.workCopy.Cleanup()
	return errors.Join(err, os.WriteFile(path, modfile.Format(t.workCopy.Syntax), 0o666))
}

// copyWorkspace prepares go.work for a move to another path. No flag keeps the go command from writing to go.work.sum beside it.
func (t *Tool) copyWorkspace(path string) error {
	f, err := t.workspace()
	if err != nil {
		return err
	}
	for _, use := range slices.Clone(f.Use) {
		dir := beside(t.GOWORK, use.Path)
		err = errors.Join(err, f.DropUse(use.Path), f.AddUse(dir, ""))
	}
	for _, r := range f.Replace {
		if r.New.Version == "" {
			r.Syntax.Token[len(r.Syntax.Token)-1] = modfile.AutoQuote(beside(t.GOWORK, r.New.Path))
		}
	}
	t.workCopy = f
	t.Setenv("GOWORK", path)
	sums, _ := os.ReadFile(t.GOWORK + ".sum") // there need not be any
	return errors.Join(err, os.WriteFile(path+".sum", sums, 0o666))
}
