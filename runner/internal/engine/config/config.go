// Package config holds the one configuration of a job: the table of keys, their
// checked values, and where each was set. It turns JPF's names into ours, so
// that jobs see one dialect.
package config

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/proviso-go/proviso/runner/internal/engine/label"
)

// CommandLine is the origin of a setting that no file made.
const CommandLine = "command line"

// unset is the origin of a default.
const unset = "default"

// A Config is a checked configuration. The zero Config has every default.
type Config struct {
	Settings map[string]Setting `json:"settings,omitempty"`
	// Notes has one line, with its place, for each setting that has no effect.
	Notes []string `json:"notes,omitempty"`
	// Sources are the absolute names of the properties files that were read.
	Sources []string `json:"sources,omitempty"`
}

// A Setting is a normalised value and the place that set it.
type Setting struct {
	Value  string `json:"value"`
	Origin string `json:"origin"`
	// Inherited says that it comes from a site or project file, which the user did not name.
	Inherited bool `json:"inherited,omitempty"`
	// Replaced is the origin of another demand that this one has overridden, if any. A key
	// that has been unset keeps a Setting only to say this.
	Replaced string `json:"replaced,omitempty"`
}

// New returns the defaults with the given key=value settings. Relative paths
// start at the working directory.
func New(settings ...string) (*Config, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	var b Builder
	for _, s := range settings {
		name, value, ok := strings.Cut(strings.TrimPrefix(s, "+"), "=")
		if !ok {
			return nil, fmt.Errorf("setting %q is not of the form key=value", s)
		}
		b.Set(strings.TrimSpace(name), strings.TrimSpace(value), Place{Origin: CommandLine, Dir: dir})
	}
	return b.Config()
}

// Setting returns a key's value as text, and where it was set.
func (c *Config) Setting(k Key) Setting {
	if s, ok := c.Settings[k.Entry().Name]; ok {
		return s
	}
	return Setting{Value: k.Entry().Default, Origin: unset}
}

// Origin says where a key was set: file:line, "command line" or "default".
func (c *Config) Origin(k Key) string { return c.Setting(k).Origin }

// IsSet reports whether the user has set the key, if only to its default.
func (c *Config) IsSet(k Key) bool { return c.Origin(k) != unset }

// Bool returns the value of a switch.
func (c *Config) Bool(k Switch) bool { return c.Setting(k).Value == "true" }

// Int returns the value of a count or a limit.
func (c *Config) Int(k Int) int { return must(strconv.Atoi(c.Setting(k).Value)) }

// Bytes returns the value of a size.
func (c *Config) Bytes(k Size) int64 { return must(strconv.ParseInt(c.Setting(k).Value, 10, 64)) }

// Duration returns the value of a length of time.
func (c *Config) Duration(k Duration) time.Duration {
	return must(time.ParseDuration(c.Setting(k).Value))
}

// Word returns the value of a word or a choice.
func (c *Config) Word(k Word) string { return c.Setting(k).Value }

// List returns the items of a list.
func (c *Config) List(k List) []string { return label.Split(c.Setting(k).Value) }

// Path returns an absolute file name, or "" if there is none. For [LogOutput] it
// may also be "out" or "err".
func (c *Config) Path(k Path) string { return c.Setting(k).Value }

// Model returns the absolute folder or file of a model, and the name after its colon, if any.
func (c *Config) Model(k Model) (path, name string) { return SplitTarget(c.Setting(k).Value) }

func must[T any](v T, err error) T {
	if err != nil {
		panic("config: a value is not in normal form: " + err.Error())
	}
	return v
}

// names returns those of the keys that have a setting, in alphabetical order.
func (c *Config) names() []string { return slices.Sorted(maps.Keys(c.Settings)) }

// named returns the entry of one key, with a number in place of any N.
func named(name string) *Spec {
	s := *find(name)
	s.Name = name
	return &s
}

// Keys returns the keys that have a setting, in alphabetical order.
func (c *Config) Keys() (keys []*Spec) {
	for _, name := range c.names() {
		keys = append(keys, named(name))
	}
	return keys
}

// Numbered returns those forms of some numbered keys that are set, such as part2.target
// for [Part]. They come in the order of their numbers, and then in that of the arguments.
func Numbered[K ~struct{ *Spec }](c *Config, keys ...K) (found []K) {
	var names []string
	for _, k := range keys {
		for name, s := range c.Settings {
			if s.Origin != unset && find(name) == struct{ *Spec }(k).Spec {
				names = append(names, name)
			}
		}
	}
	numbers := map[string]int{}
	for _, name := range names {
		numbers[name] = must(strconv.Atoi(numberIn(name)))
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(numbers[a], numbers[b]) })
	for _, name := range names {
		found = append(found, K{named(name)})
	}
	return found
}

// A File is an absolute path, and the key that names it.
type File struct {
	Key  *Spec
	Path string
}

// Inputs returns all that the keys name for reading, whatever the verb. The path of a
// Go model is the folder of its package.
func (c *Config) Inputs() []File { return c.files(false) }

// Outputs returns all that the keys name for writing, whatever the verb. The path of
// [Proof] is a folder, which some verbs also read.
func (c *Config) Outputs() []File { return c.files(true) }

func (c *Config) files(written bool) (files []File) {
	for _, k := range c.Keys() {
		path := c.Setting(k).Value
		if k.IsModel() {
			path, _ = SplitTarget(path)
		}
		// A stream such as "err" is the only value of a path that is not absolute.
		if k.IsPath() && k.kind.written == written && filepath.IsAbs(path) {
			files = append(files, File{k, path})
		}
	}
	return files
}

// Only returns a copy that has the settings of just some keys.
func (c *Config) Only(keep func(*Spec) bool) *Config {
	kept := &Config{Settings: map[string]Setting{}}
	for name, s := range c.Settings {
		if keep(find(name)) {
			kept.Settings[name] = s
		}
	}
	return kept
}

// With returns a copy in which a key has another value, which must be in normal form.
func (c *Config) With(k Key, value string) *Config {
	return c.with(k, Setting{Value: value, Origin: CommandLine})
}

// Moving returns a copy in which one key has the setting of another, or its default if that is not set.
func (c *Config) Moving(from, to Key) *Config { return c.with(to, c.Setting(from)) }

func (c *Config) with(k Key, s Setting) *Config {
	changed := &Config{Settings: map[string]Setting{}}
	maps.Copy(changed.Settings, c.Settings)
	changed.Settings[k.Entry().Name] = s
	return changed
}

// Errorf returns an error that says which setting it is about.
func (c *Config) Errorf(k Key, format string, args ...any) error {
	return fmt.Errorf("%s: %s: %w", c.Origin(k), k.Entry().Name, fmt.Errorf(format, args...))
}

// Asks reports whether a key asks for anything: it is neither at its default nor switched off.
func (c *Config) Asks(k Key) bool {
	s, value := k.Entry(), c.Setting(k).Value
	return value != s.Default && (s.kind.list || value != "false")
}

// Needing returns the keys that ask for one of some features.
func (c *Config) Needing(f Feature) (keys []Key) {
	for _, k := range c.Keys() {
		if k.Needs(f) && c.Asks(k) {
			keys = append(keys, k)
		}
	}
	return keys
}

// Refuse returns an error if a key asks for a feature that something lacks: a verb, a kind of
// model, or another setting.
func (c *Config) Refuse(what string, lacking Feature) error {
	return c.RefuseKeys(what, c.Needing(lacking)...)
}

// RefuseKeys returns an error if one of some keys asks for anything.
func (c *Config) RefuseKeys(what string, keys ...Key) error {
	for _, k := range keys {
		if !c.Asks(k) {
			continue
		}
		unsetting := k.Entry().Name + "="
		if k.Entry().Is(NeverEmpty) {
			unsetting += "null"
		}
		return c.Errorf(k, "this key does not apply to %s; unset it with +%s", what, unsetting)
	}
	return nil
}
