package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
)

// A Place is where a setting was written.
type Place struct {
	Origin string // file:line, or CommandLine
	Dir    string // the absolute folder that its relative paths start at
	// Shared marks a file that JPF may read too. Keys that are not ours pass in silence.
	Shared bool
	// Project marks a jpf.properties, where to repeat a default is not to set it.
	Project bool
	// Reading tells apart the files that are read, from 1. It is 0 outside files.
	Reading int
}

// A Builder gathers settings layer by layer. Only the last value of each key is
// checked. It takes keys in any dialect. The zero Builder is ready to use.
type Builder struct {
	entries map[string]*entry
	order   []string
	lastUse map[string]string // variable → origin
	notes   []string
	sources []string
	written map[slot]*entry // the last value of each key that names a check
	clashes []error
}

// A slot is a key in one file, or outside all files.
type slot struct {
	name    string
	reading int
}

type entry struct {
	Place
	value    string
	deleted  bool
	read     bool   // as a variable, since it was last set
	extended int    // how often, since then
	replaced string // the origin of the demand that it has overridden
}

// maxExtensions bounds how often a value is extended, since each time copies it.
const maxExtensions = 1000

// Set gives a key a value. The values null and nil delete the key, unless it is [Literal].
//
// If the key names a check, a second value in one file is a mistake, since it would drop the
// first check in silence. Another file may override it, and so may the command line.
func (b *Builder) Set(name, value string, at Place) {
	name = Canonical(name)
	earlier, overridden := b.written[slot{name, at.Reading}], b.entries[name]
	e := b.store(name, value, at)
	k := find(name)
	switch {
	case name == Shell.Name && at.Reading == 0: // the verb comes last, and wins
	case e.contradicts(earlier) && !isStateMachine(earlier.value):
		b.clashes = append(b.clashes, clash(name, earlier, e))
	case !k.Is(Demand) || !k.kind.list && !k.kind.path && !k.Is(NeverEmpty) || overridden == nil:
	case overridden.value == "" || unquoted(overridden.value) == unquoted(e.value):
		e.replaced = overridden.replaced
	default:
		e.replaced = overridden.Origin
	}
}

// Revise is Set for a value that was made from the key's own, as in ${listener},Mine.
func (b *Builder) Revise(name, value string, at Place) { b.revise(Canonical(name), value, at) }

func (b *Builder) revise(name, value string, at Place) *entry {
	old := b.entries[name]
	e := b.store(name, value, at)
	if old != nil {
		e.replaced = old.replaced
	}
	return e
}

func (b *Builder) store(name, value string, at Place) *entry {
	if name == Target.Name && !isStateMachine(value) {
		b.takeModelArgument() // it named the model that this one replaces
	}
	e := &entry{Place: at, value: value}
	k := find(name)
	if IsNull(value) && !k.Is(Literal) || k != unknown && at.Project && value == k.Default {
		e.value, e.deleted = "", true
	}
	if b.entries == nil {
		b.entries, b.written = map[string]*entry{}, map[slot]*entry{}
	}
	if b.entries[name] == nil {
		b.order = append(b.order, name)
	}
	b.entries[name] = e
	if k.Is(Demand | Scope) {
		b.written[slot{name, at.Reading}] = e
	}
	return e
}

// IsNull reports whether a value is one of the words that delete a key.
func IsNull(value string) bool {
	return strings.EqualFold(value, "null") || strings.EqualFold(value, "nil")
}

// contradicts reports whether two entries both have a value, and not the same one.
func (e *entry) contradicts(other *entry) bool {
	return other != nil && other.value != "" && e.value != "" && unquoted(other.value) != unquoted(e.value)
}

func clash(name string, first, second *entry) error {
	advice := "keep one"
	switch k := find(name); {
	case k.Name != name:
		advice = "give each its own number"
	case k.kind.list:
		advice = "write them as one list"
	}
	if first.Origin == second.Origin {
		return fmt.Errorf("%s: %s has two values, %s and %s; %s", second.Origin, name, first.value, second.value, advice)
	}
	return fmt.Errorf("%s: %s has two values, %s here and %s at %s; %s", second.Origin, name, second.value, first.value, first.Origin, advice)
}

// Extend puts text before and after a key's value, with no separator.
func (b *Builder) Extend(name, before, after string, at Place) error {
	name = Canonical(name)
	k := find(name)
	var old string
	extended := 0
	switch {
	case b.IsSet(name):
		if k != unknown && !k.kind.list && !k.kind.path {
			return fmt.Errorf("%s is not a list, so nothing can be added to it; write %s=%s", name, name, before+after)
		}
		old, extended = b.Value(name), b.entries[name].extended
		if extended == maxExtensions {
			return fmt.Errorf("%s is extended more than %d times; write it as one list", name, maxExtensions)
		}
		if k.kind.path && before == "" {
			at.Dir = b.Dir(name)
		}
	case k.kind.list:
		old = b.Value(name)
	}
	b.revise(name, before+old+after, at).extended = extended + 1
	return nil
}

// IsSet reports whether a layer has given the key a value.
func (b *Builder) IsSet(name string) bool {
	e := b.entries[Canonical(name)]
	return e != nil && e.value != ""
}

// Value returns a key's value so far, as it was written, or its default.
func (b *Builder) Value(name string) string {
	name = Canonical(name)
	k := find(name)
	if e := b.entries[name]; e != nil && !e.deleted && !k.kind.isEmpty(e.value) {
		return e.value
	}
	return k.Default
}

// Dir returns the folder that a relative path in the key's value starts at, or "".
func (b *Builder) Dir(name string) string {
	if !b.IsSet(name) {
		return ""
	}
	return b.entries[Canonical(name)].Dir
}

// Use records that a key serves as a variable, so that it need not be in the
// table. It reports whether the key is defined, if only as empty.
func (b *Builder) Use(name string, at Place) (defined bool) {
	name = Canonical(name)
	if b.lastUse == nil {
		b.lastUse = map[string]string{}
	}
	b.lastUse[name] = at.Origin
	e := b.entries[name]
	if e != nil {
		e.read = true
	}
	return e != nil && !e.deleted || IsKey(name)
}

// Note adds a line to the configuration's notes.
func (b *Builder) Note(at Place, format string, args ...any) {
	b.notes = append(b.notes, at.Origin+": "+fmt.Sprintf(format, args...))
}

// Source records the absolute name of a properties file that is read.
func (b *Builder) Source(path string) {
	if !slices.Contains(b.sources, path) {
		b.sources = append(b.sources, path)
	}
}

// Config checks every key, and reports the mistakes each with its place.
func (b *Builder) Config() (*Config, error) {
	const mostErrors = 10
	if target, at, ok := b.takeModelArgument(); ok {
		b.entries[Target.Name] = &entry{Place: at, value: target}
	}
	c := &Config{Settings: map[string]Setting{}, Sources: b.sources}
	errs := b.clashes
	for _, name := range b.order {
		if len(errs) >= mostErrors {
			errs = errs[:mostErrors]
			break
		}
		e := b.entries[name]
		if err := b.check(c, name, e); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", e.Origin, err))
		}
	}
	if errs != nil {
		return nil, errors.Join(errs...)
	}
	c.Notes = slices.Compact(b.notes)
	return c, nil
}

// check stores a key of ours in c.
func (b *Builder) check(c *Config, name string, e *entry) error {
	k := find(name)
	if k == unknown {
		return b.checkForeign(name, e)
	}
	if k.Is(NeverEmpty) && !e.deleted && strings.TrimSpace(unquoted(e.value)) == "" {
		return fmt.Errorf("%s is empty, so it would check nothing; to unset it, write %[1]s=null", name)
	}
	if e.deleted || k.kind.isEmpty(e.value) {
		if e.replaced != "" {
			c.Settings[name] = Setting{Value: k.Default, Origin: unset, Replaced: e.replaced}
		}
		return nil
	}
	note := func(message string) { b.Note(e.Place, "%s: %s", name, message) }
	in := input{e.value, e.Place, note}
	if !k.kind.list { // in a list, quotes make one item
		in.text = unquoted(in.text)
	}
	value, err := k.kind.normalise(in)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	c.Settings[name] = Setting{Value: value, Origin: e.Origin, Inherited: e.Shared || e.Project, Replaced: e.replaced}
	return nil
}

// checkForeign judges a key that is not in the table.
func (b *Builder) checkForeign(name string, e *entry) error {
	if name == javaProperties {
		if onlyStandardProperties(e.value) {
			return nil
		}
		return fmt.Errorf("%s is not supported, and ignoring it could hide a violation", name)
	}
	if e.read {
		return nil
	}
	if isUnused(name) {
		if !e.Shared {
			b.Note(e.Place, "JPF's key %s has no meaning here", name)
		}
		return nil
	}
	if use, ok := b.lastUse[name]; ok {
		b.Note(e.Place, "%s has no effect, because it is set after its last use at %s", name, use)
		return nil
	}
	known := slices.Concat(names(numberIn(name)), []string{javaProperties}, slices.Sorted(maps.Keys(b.lastUse)))
	hint := suggest.Hint(strings.TrimPrefix(name, "jpf."), known)
	if !e.Shared {
		return fmt.Errorf("unknown key %q%s", name, hint)
	}
	if hint != "" {
		b.Note(e.Place, "unknown key %q is ignored%s", name, hint)
	}
	return nil
}
