// Package config holds the one configuration of a job: the table of keys, their
// checked values, and where each was set. It turns JPF's names into ours, so
// that jobs see one dialect.
package config

import (
	"cmp"
	"fmt"
	"maps"
	"os"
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
//
// Its getters panic if the key is not in the table or has another type: that is
// a mistake in the program, not in its input. The fields are exported only for
// encoding/json.
type Config struct {
	Settings map[string]Setting `json:"settings,omitempty"`
	Remarks  []string           `json:"notes,omitempty"`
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

func (c *Config) setting(name string) Setting {
	if s, ok := c.Settings[name]; ok {
		return s
	}
	k, ok := find(name)
	if !ok {
		panic("config: no key " + name)
	}
	return Setting{Value: k.initial, Origin: unset}
}

// Get returns a key's value as text.
func (c *Config) Get(key string) string { return c.setting(key).Value }

// Origin says where a key was set: file:line, "command line" or "default".
func (c *Config) Origin(key string) string { return c.setting(key).Origin }

// IsSet reports whether the user set the key.
func (c *Config) IsSet(key string) bool { return c.Origin(key) != unset }

// Bool returns the value of a switch.
func (c *Config) Bool(key string) bool { return must(strconv.ParseBool(c.Get(key))) }

// Int returns the value of a count.
func (c *Config) Int(key string) int { return must(strconv.Atoi(c.Get(key))) }

// Bytes returns the value of a size.
func (c *Config) Bytes(key string) int64 { return must(strconv.ParseInt(c.Get(key), 10, 64)) }

// Duration returns the value of a length of time.
func (c *Config) Duration(key string) time.Duration { return must(time.ParseDuration(c.Get(key))) }

// List returns the items of a list.
func (c *Config) List(key string) []string { return label.Split(c.Get(key)) }

// Path returns an absolute file name, or "" if there is none. For log.output it
// may also be "out" or "err".
func (c *Config) Path(key string) string {
	if !IsPath(key) {
		panic("config: " + key + " is not a path")
	}
	return c.Get(key)
}

// Target returns the absolute folder or file of the model, and the name after
// its colon, if any.
func (c *Config) Target() (path, name string) { return SplitTarget(c.Get("target")) }

// With returns a copy in which a key has another setting, whose value must be in normal form.
func (c *Config) With(key string, s Setting) *Config {
	changed := &Config{Settings: maps.Clone(c.Settings), Sources: c.Sources}
	changed.Settings[key] = s
	return changed
}

// implied returns a setting that the verb brings with it.
func (c *Config) implied(value string) Setting {
	return Setting{Value: value, Origin: c.Origin("shell")}
}

// As returns a copy that is for another verb.
func (c *Config) As(shell string) *Config { return c.With("shell", c.implied(shell)) }

// Side returns the configuration of a job that gives the graph of one model of a comparison.
// Keys that shape a model's behaviour are the first one's.
func (c *Config) Side(second bool) *Config {
	side := &Config{Settings: map[string]Setting{}}
	for name, s := range c.Settings {
		common := slices.ContainsFunc([]string{"search.", "vm.", "log.", "include", "compose.", "equivalence"}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		if common || !second && name != "output" {
			side.Settings[name] = s
		}
	}
	for theirs, own := range map[string]string{"compare.target": "target", "compare.args": "target.args", "compare.hide": "target.hide"} {
		if s, ok := c.Settings[theirs]; ok && second {
			side.Settings[own] = s
		}
	}
	side.Settings["shell"] = c.implied("export")
	if c.Get("compose.strategy") != "whole" {
		side.Settings["shell"] = c.implied("reduce")
	}
	return side
}

// Charts returns the configuration of a job that gives the charts of the model, for a page.
func (c *Config) Charts() *Config {
	charts := &Config{Settings: map[string]Setting{"shell": c.implied("draw"), "draw.view": c.implied("charts")}}
	for name, s := range c.Settings {
		if slices.ContainsFunc([]string{"target", "part", "include", "vm.", "sc.internal"}, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			charts.Settings[name] = s
		}
	}
	return charts
}

// Proving returns the configuration of a short job that also makes a proof, for a page.
func (c *Config) Proving() *Config {
	// Any folder will do, as the proof is not stored.
	return c.With("verify.proof", c.setting("report.html.file")).With("search.max_time", c.implied("10s"))
}

// OldSide is the shell of the job on the model before an upgrade. No user can ask for it.
const OldSide = "outline"

// Old returns the configuration of that job. All keys but the target apply to both models.
func (c *Config) Old() *Config {
	old := c.As(OldSide).With("target", c.setting("upgrade.old"))
	if c.IsSet("upgrade.args") {
		old.Settings["target.args"] = c.setting("upgrade.args")
	}
	return old
}

// Indexed returns the numbered forms of a prefix that have a key set, such as
// "safetyListener1" for "safetyListener", in numeric order.
func (c *Config) Indexed(prefix string) []string {
	var found []string
	for name := range c.Settings {
		if !strings.HasPrefix(name, prefix) || !c.IsSet(name) {
			continue
		}
		if m := index.FindStringSubmatch(name); m != nil && strings.HasPrefix(name, prefix+m[0]) {
			found = append(found, prefix+m[1])
		}
	}
	slices.SortFunc(found, func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) })
	return slices.Compact(found)
}

// Notes returns one line, with its place, for each setting that has no effect.
func (c *Config) Notes() []string { return c.Remarks }

func must[T any](v T, err error) T {
	if err != nil {
		panic("config: key of another type: " + err.Error())
	}
	return v
}
