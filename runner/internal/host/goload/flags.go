package goload

import (
	"fmt"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
)

// Flags are flags of the go command, each as -name or -name=value. A later one overrules an earlier.
type Flags []string

func cutFlag(flag string) (name, value string) {
	name, value, hasValue := strings.Cut(strings.TrimLeft(flag, "-"), "=")
	if !hasValue {
		value = "true"
	}
	return name, value
}

// Values returns each value that a flag is given, in order.
func (f Flags) Values(name string) (values []string) {
	for _, flag := range f {
		if n, value := cutFlag(flag); n == name {
			values = append(values, value)
		}
	}
	return values
}

// Value returns the value of a flag, or "".
func (f Flags) Value(name string) string {
	values := f.Values(name)
	if values == nil {
		return ""
	}
	return values[len(values)-1]
}

// IsOn reports whether a boolean flag is set.
func (f Flags) IsOn(name string) bool {
	on, _ := strconv.ParseBool(f.Value(name)) // one that is missing is off
	return on
}

// Tags returns the build tags that the flags set.
func (f Flags) Tags() []string {
	tags := strings.FieldsFunc(f.Value("tags"), func(r rune) bool { return strings.ContainsRune(`, '"`, r) })
	for _, name := range []string{"race", "msan", "asan"} {
		if f.IsOn(name) {
			tags = append(tags, name)
		}
	}
	return tags
}

// A ToolFlag is one value of a flag such as -ldflags: arguments for a tool, and the
// packages that they are for. With no pattern, those are the ones that are being built.
type ToolFlag struct {
	Pattern string
	Args    []string
}

// ToolFlags returns the values of -ldflags, -gcflags or -asmflags. For each package, the last that matches counts.
func (f Flags) ToolFlags(name string) ([]ToolFlag, error) {
	var list []ToolFlag
	for _, value := range f.Values(name) {
		var pattern string
		args := strings.TrimSpace(value)
		if !strings.HasPrefix(args, "-") {
			pattern, args, _ = strings.Cut(args, "=")
		}
		fields, err := Fields(args)
		if err != nil {
			return nil, fmt.Errorf("-%s: %w", name, err)
		}
		list = append(list, ToolFlag{strings.TrimSpace(pattern), fields})
	}
	return list, nil
}

// Flag spells the value as a flag with the given name.
func (t ToolFlag) Flag(name string) string {
	if t.Pattern != "" {
		name += "=" + t.Pattern
	}
	return "-" + name + "=" + Join(t.Args)
}

// Linker returns flags that give the linker more arguments. A plain -ldflags would discard the user's.
func (f Flags) Linker(more ...string) (Flags, error) {
	own, err := f.ToolFlags("ldflags")
	var flags Flags
	for _, value := range slices.Concat([]ToolFlag{{}}, own) {
		value.Args = slices.Concat(value.Args, more)
		flags = append(flags, value.Flag("ldflags"))
	}
	return flags, err
}

// Linked returns the strings that the linker's -X gives to variables, by names such as
// example.com/app.version. It fails if they depend on which program is linked.
func (f Flags) Linked() (map[string]string, error) {
	values, err := f.ToolFlags("ldflags")
	if err != nil {
		return nil, err
	}
	linked := map[string]string{}
	for _, value := range values {
		set := map[string]string{}
		for i, arg := range value.Args {
			name, definition := cutFlag(arg)
			if name != "X" || !strings.HasPrefix(arg, "-") {
				continue
			}
			if !strings.Contains(arg, "=") && i+1 < len(value.Args) {
				definition = value.Args[i+1]
			}
			variable, text, _ := strings.Cut(definition, "=")
			set[variable] = text
		}
		if value.Pattern != "" && value.Pattern != "all" && len(set)+len(linked) > 0 {
			return nil, fmt.Errorf("GOFLAGS has -ldflags for %s alone, so what -X sets depends on the program; take out that pattern", value.Pattern)
		}
		linked = set
	}
	return linked, nil
}

const spaces = " \t\r\n"

// Fields splits a list as the go command does: at spaces, except in a field that begins with a quote.
func Fields(list string) ([]string, error) {
	var fields []string
	for {
		list = strings.TrimLeft(list, spaces)
		if list == "" {
			return fields, nil
		}
		if quote := list[:1]; quote == `"` || quote == "'" {
			field, rest, closed := strings.Cut(list[1:], quote)
			if !closed {
				return nil, fmt.Errorf("the quote in %s is not closed", list)
			}
			fields, list = append(fields, field), rest
			continue
		}
		end := strings.IndexAny(list+" ", spaces)
		fields, list = append(fields, list[:end]), list[end:]
	}
}

// Join is the inverse of [Fields].
func Join(fields []string) string {
	words := slices.Clone(fields)
	for i, word := range words {
		switch {
		case word != "" && !strings.ContainsAny(word, spaces) && !strings.ContainsAny(word[:1], `'"`):
		case strings.Contains(word, "'"):
			words[i] = `"` + word + `"`
		default:
			words[i] = "'" + word + "'"
		}
	}
	return strings.Join(words, " ")
}

// Recorded returns the options that repeat a program's build, as far as the program records them.
// The go command records only the last -ldflags and -gcflags, never -modfile or -overlay, and
// neither -ldflags nor cgo's flags under -trimpath. For those, the user's settings count.
func Recorded(info *debug.BuildInfo) Options {
	// What is not recorded was off, whatever the settings are now.
	opts := Options{Flags: Flags{"-tags=", "-race=false", "-msan=false", "-asan=false"}}
	if !slices.Contains(info.Settings, debug.BuildSetting{Key: "-trimpath", Value: "true"}) {
		opts.Flags = append(opts.Flags, "-ldflags=")
	}
	for _, s := range info.Settings {
		switch {
		case slices.Contains([]string{"-tags", "-race", "-msan", "-asan", "-ldflags", "-gcflags", "-asmflags"}, s.Key):
			opts.Flags = append(opts.Flags, s.Key+"="+s.Value)
		case strings.HasPrefix(s.Key, "GO") || strings.HasPrefix(s.Key, "CGO_"):
			opts.Env = append(opts.Env, s.Key+"="+s.Value)
		}
	}
	return opts
}
