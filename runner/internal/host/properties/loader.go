package properties

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/label"
	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
	"github.com/proviso-go/proviso/runner/internal/host/text"
)

// Includes and variables can each double at every level, so both are bounded.
const (
	maxFiles     = 1000
	maxExpansion = 16 << 20 // bytes that all ${name} together may produce
)

// maxSize is that of the largest file, in bytes. A short line takes fifty times its size.
const maxSize = 1 << 20

// A loader applies files and settings to a configuration.
type loader struct {
	config.Builder
	wd       string
	reading  []*file       // the chain of includes, outermost first
	done     []fs.FileInfo // files not to read as a project's (again)
	opened   int
	expanded int
}

type file struct {
	path       string // absolute
	name       string // for messages
	info       fs.FileInfo
	properties []property
	number     int  // among those that were opened, from 1
	isListing  bool // it is the list of our defaults, unchanged
}

// place returns where a property stands, in a layer.
func (f *file) place(p property, layer config.Place) config.Place {
	layer.Origin, layer.Dir = fmt.Sprintf("%s:%d", f.name, p.line), filepath.Dir(f.path)
	layer.Reading = f.number
	return layer
}

// open parses a file that the given place asks for.
func (l *loader) open(path string, from config.Place) (*file, error) {
	f := &file{path: path, name: path}
	if rel, err := filepath.Rel(l.wd, path); err == nil && len(rel) < len(path) {
		f.name = rel
	}
	l.opened++
	f.number = l.opened
	if l.opened > maxFiles {
		return nil, placed(from, fmt.Errorf("more than %d files are included", maxFiles))
	}
	content, err := text.ReadFile(path)
	if len(content) > maxSize {
		err = fmt.Errorf("%s is larger than the limit of %d MiB for a properties file", f.name, maxSize>>20)
	}
	if err == nil {
		f.info, err = os.Stat(path)
	}
	if cause := new(fs.PathError); errors.As(err, &cause) {
		err = fmt.Errorf("cannot read %s: %w", f.name, cause.Err)
	}
	if err != nil {
		return nil, placed(from, err)
	}
	if i := slices.IndexFunc(l.reading, func(g *file) bool { return os.SameFile(f.info, g.info) }); i >= 0 {
		var cycle strings.Builder
		for _, g := range l.reading[i:] {
			cycle.WriteString(g.name + " includes ")
		}
		return nil, placed(from, fmt.Errorf("include cycle: %s%s", &cycle, f.name))
	}
	l.Source(path)
	f.properties = parse(content)
	f.isListing = filepath.Base(path) == projectFile && content == config.Listing()
	return f, nil
}

// readProject reads the jpf.properties in a folder, once.
func (l *loader) readProject(dir string, from config.Place) error {
	path := filepath.Join(dir, projectFile)
	if info, err := os.Stat(path); err == nil {
		if slices.ContainsFunc(l.done, func(d fs.FileInfo) bool { return os.SameFile(d, info) }) {
			return nil
		}
		l.done = append(l.done, info)
	}
	f, err := l.open(path, from)
	if err != nil || f.isListing { // the defaults are the first layer, and must not undo the site file
		return err
	}
	return l.read(f, config.Place{Shared: from.Shared, Project: true})
}

func (l *loader) read(f *file, layer config.Place) error {
	l.reading = append(l.reading, f)
	defer func() { l.reading = l.reading[:len(l.reading)-1] }()
	abandoned := false
	for _, p := range f.properties {
		at := f.place(p, layer)
		if abandoned {
			for _, m := range variable.FindAllStringSubmatch(p.value, -1) {
				l.Use(m[1], at)
			}
			continue
		}
		if p.key == "@requires" && p.mistake == nil {
			for _, name := range label.Split(p.value) {
				l.Use(name, at)
				abandoned = abandoned || !l.IsSet(name)
			}
			if abandoned && !at.Shared {
				l.Note(at, "the rest of the file is skipped, because it requires %s", p.value)
			}
		} else if err := l.apply(p, at); err != nil {
			return err
		}
	}
	return nil
}

// apply carries out one setting or directive.
func (l *loader) apply(p property, at config.Place) error {
	key, err := l.expand(p.key, "", at)
	if err != nil {
		return placed(at, err)
	}
	name, isDirective := strings.Trim(key, "+"), strings.HasPrefix(key, "@")
	if p.mistake != nil && (!at.Shared || isDirective || config.IsKey(name)) {
		return placed(at, p.mistake)
	}
	if p.dropped != 0 && (isDirective || config.Find(name).IsPath() || !at.Shared && !config.IsKey(name)) {
		return placed(at, notAnEscape(p.dropped))
	}
	value, err := l.expand(p.value, name, at)
	if err != nil {
		return placed(at, err)
	}
	if isDirective {
		return l.direct(key, value, at)
	}
	// A path that starts with another key's path starts where that one does.
	if m := variable.FindStringSubmatch(p.value); m != nil && strings.HasPrefix(p.value, m[0]) && config.Find(m[1]).IsPath() && l.IsSet(m[1]) {
		at.Dir = l.Dir(m[1])
	}
	switch {
	case name == "":
		err = errors.New("a setting has no key")
	case strings.HasSuffix(key, "+"):
		err = l.Extend(name, "", value, at)
	case strings.HasPrefix(key, "+"):
		err = l.Extend(name, value, "", at)
	case mentions(p.value, name):
		l.Revise(name, value, at)
	default:
		l.Set(name, value, at)
	}
	// findSite has used the site key of the outermost file, and JPF's projects
	// open by naming their own folder.
	if name == "site" && len(l.reading) == 1 && !at.Project || at.Project && p.value == "${config_path}" {
		l.Use(name, at)
	}
	return placed(at, err)
}

var condition = regexp.MustCompile(`^\?([^?=]+)(=[^?]*)?\?(.+)$`)

func (l *loader) direct(directive, value string, at config.Place) error {
	switch directive {
	case "@include":
		return l.include(value, at)
	case "@include_if", "@include_unless":
		m := condition.FindStringSubmatch(value)
		if m == nil {
			return placed(at, fmt.Errorf("write %s = ?key?file", directive))
		}
		l.Use(m[1], at)
		holds := l.IsSet(m[1])
		if m[2] != "" {
			holds = l.Value(m[1]) == m[2][1:]
		}
		if holds != (directive == "@include_if") {
			return nil
		}
		return l.include(m[3], at)
	case "@using":
		for _, project := range label.Split(value) {
			if err := l.use(project, at); err != nil {
				return err
			}
		}
		return nil
	case "@requires":
		return placed(at, errors.New("@requires belongs in a file"))
	}
	hint := suggest.Hint(directive, []string{"@include", "@include_if", "@include_unless", "@requires", "@using"})
	return placed(at, fmt.Errorf("unknown directive %q%s", directive, hint))
}

func (l *loader) include(name string, at config.Place) error {
	if name == "" {
		return placed(at, errors.New("@include needs a file"))
	}
	path, err := at.Resolve(name)
	if err != nil {
		return placed(at, err)
	}
	f, err := l.open(path, at)
	if err != nil {
		return err
	}
	return l.read(f, at)
}

// use reads the project in the folder that a key names.
func (l *loader) use(project string, at config.Place) error {
	l.Use(project, at)
	isJPF := strings.HasPrefix(project, "jpf-")
	if !l.IsSet(project) {
		if !isJPF {
			return placed(at, fmt.Errorf("@using %s: no key %q names the project's folder", project, project))
		}
		l.Note(at, "JPF's project %s has no meaning here", project)
		return nil
	}
	dir, err := config.Place{Dir: l.Dir(project)}.Resolve(l.Value(project))
	if err != nil {
		return placed(at, err)
	}
	at.Shared = at.Shared || isJPF
	return l.readProject(dir, at)
}

var variable = regexp.MustCompile(`\$\{([^${}]+)\}`)

// mentions reports whether a value uses a key as a variable.
func mentions(value, key string) bool {
	return slices.ContainsFunc(variable.FindAllStringSubmatch(value, -1), func(m []string) bool {
		return config.Canonical(m[1]) == config.Canonical(key)
	})
}

// expand replaces each ${name} in the value of a key. What it inserts is not expanded again.
func (l *loader) expand(s, key string, at config.Place) (string, error) {
	if strings.Contains(variable.ReplaceAllString(s, " "), "${") {
		return "", fmt.Errorf("%q has a ${ that is not of the form ${name}", s)
	}
	var undefined string
	s = variable.ReplaceAllStringFunc(s, func(reference string) string {
		name := reference[2 : len(reference)-1]
		value, ok := l.lookup(name, key, at)
		if !ok && (!at.Shared || config.IsKey(key)) {
			undefined = reference
			l.Note(at, "%s is not defined, and is replaced by nothing", reference)
		}
		l.expanded += len(value)
		if l.expanded > maxExpansion {
			return ""
		}
		return value
	})
	if undefined != "" && config.Find(key).Is(config.Demand) {
		return "", fmt.Errorf("%s is not defined, and without it %s would check less; define it, if only as empty", undefined, key)
	}
	if l.expanded > maxExpansion {
		return "", fmt.Errorf("variables expand to more than %d MiB", maxExpansion>>20)
	}
	return s, nil
}

func (l *loader) lookup(name, key string, at config.Place) (value string, ok bool) {
	if n := len(l.reading); n > 0 && name == "config" {
		return l.reading[n-1].path, true
	}
	if name == "config_path" {
		return at.Dir, true
	}
	// A key that only extends itself is not thereby a variable: it may be misspelt.
	if name == key && (l.IsSet(name) || config.IsKey(name)) || name != key && l.Use(name, at) {
		return l.Value(name), true
	}
	switch name {
	case "user.dir":
		return l.wd, true
	case "user.home":
		home, err := os.UserHomeDir()
		return home, err == nil
	}
	return os.LookupEnv(name)
}
