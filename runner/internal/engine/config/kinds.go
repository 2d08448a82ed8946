package config

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/proviso-go/proviso/runner/internal/engine/label"
	"github.com/proviso-go/proviso/runner/internal/engine/suggest"
)

// A kind is the type of a key.
type kind struct {
	// normalise checks a value and returns the form that the getters read.
	normalise  func(in input) (string, error)
	list, path bool
	written    bool     // the path is that of an output
	named      bool     // a colon and a name may follow the path
	words      []string // those that it takes, if it takes one of a few
	// mayBeEmpty means that an empty value is a value. Otherwise it restores the default.
	mayBeEmpty bool
}

// An input is a value as the user wrote it.
type input struct {
	text string
	Place
	note func(message string)
}

var (
	boolean  = kind{normalise: parseBool}
	limit    = kind{normalise: parseLimit}
	duration = kind{normalise: parseDuration}
	size     = kind{normalise: parseSize}
	word     = kind{normalise: func(in input) (string, error) { return in.text, nil }}
	list     = kind{normalise: func(in input) (string, error) { return in.text, nil }, list: true}
	packages = kind{normalise: parsePackages, list: true}

	inputFile  = kind{normalise: parseFile, path: true}
	model      = kind{normalise: parseTarget, path: true, named: true}
	outputFile = kind{normalise: parseFile, path: true, written: true}
	webPage    = kind{normalise: parsePage, path: true, written: true}
	stream     = kind{normalise: parseStream, path: true, written: true}
)

func parseBool(in input) (string, error) {
	switch strings.ToLower(in.text) {
	case "true", "yes", "on":
		return "true", nil
	case "false", "no", "off":
		return "false", nil
	}
	return "", fmt.Errorf("%q is not true or false%s", in.text, suggest.Hint(in.text, []string{"true", "false"}))
}

// count is the kind of whole numbers up to a maximum.
func count(most int) kind {
	return kind{normalise: func(in input) (string, error) {
		n, err := strconv.Atoi(strings.ReplaceAll(in.text, "_", ""))
		switch {
		case errors.Is(err, strconv.ErrSyntax):
			return "", fmt.Errorf("%q is not a whole number", in.text)
		case n < 0:
			return "", fmt.Errorf("%s is negative", in.text)
		case err != nil || n > most:
			return "", fmt.Errorf("%s is more than %d", in.text, most)
		}
		return strconv.Itoa(n), nil
	}}
}

func parseLimit(in input) (string, error) {
	if in.text == "-1" { // JPF's way to say "no limit"
		return "0", nil
	}
	return count(math.MaxInt).normalise(in)
}

func parseDuration(in input) (string, error) {
	text := in.text
	if strings.Trim(text, "0123456789.") == "" {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		return "", fmt.Errorf("%q is not a length of time such as 90 (seconds), 500ms or 1m30s", in.text)
	}
	return d.String(), nil
}

var sizePattern = regexp.MustCompile(`^([0-9]+(?:\.[0-9]+)?) ?(?:([KMGT])(IB|B)?|B)?$`)

// ParseSize returns the bytes of a size. It reads 512M and 512MiB as powers of 1024, and 512MB
// as a power of 1000.
func ParseSize(text string) (int64, error) {
	if m := sizePattern.FindStringSubmatch(strings.ToUpper(text)); m != nil {
		base := 1024.0
		if m[3] == "B" {
			base = 1000
		}
		n, err := strconv.ParseFloat(m[1], 64)
		n *= math.Pow(base, float64(slices.Index([]string{"", "K", "M", "G", "T"}, m[2])))
		if err == nil && n < math.MaxInt64 {
			return int64(n), nil
		}
	}
	return 0, fmt.Errorf("%q is not a size such as 512M or 2GiB", text)
}

func parseSize(in input) (string, error) {
	n, err := ParseSize(in.text)
	return strconv.FormatInt(n, 10), err
}

// oneOf is the kind of a choice between words, in any case.
func oneOf(words ...string) kind { return withAliases(nil, words...) }

// withAliases is like oneOf, and also takes other names for the words.
func withAliases(aliases map[string]string, words ...string) kind {
	known := append(slices.Clone(words), slices.Sorted(maps.Keys(aliases))...)
	return kind{words: words, normalise: func(in input) (string, error) {
		for _, name := range known {
			if !strings.EqualFold(name, shortClass(in.text)) {
				continue
			}
			if word, ok := aliases[name]; ok {
				return word, nil
			}
			return name, nil
		}
		return "", fmt.Errorf("%q is not one of %s%s", in.text, strings.Join(words, ", "), suggest.Hint(shortClass(in.text), known))
	}}
}

var drive = regexp.MustCompile(`^[A-Za-z]:[/\\]`)

func parseFile(in input) (string, error) {
	path := unquoted(in.text)
	if strings.ContainsFunc(path, unicode.IsControl) {
		return "", fmt.Errorf(`the path %q has a control character; in a file, write / or \\ between folders`, path)
	}
	path = strings.ReplaceAll(path, `\`, "/") // it may have been written on Windows
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	switch {
	case filepath.IsAbs(path):
		return filepath.Clean(path), nil
	case drive.MatchString(path):
		return "", fmt.Errorf("%s is a Windows path, and this system has no drives", path)
	case strings.HasPrefix(filepath.ToSlash(path), "/"): // the root of a Windows drive
		return filepath.Join(filepath.VolumeName(in.Dir), path), nil
	}
	return filepath.Join(in.Dir, path), nil
}

func parsePackages(in input) (string, error) {
	patterns := label.Split(in.text)
	for i, pattern := range patterns {
		if strings.HasPrefix(pattern, "-") {
			return "", fmt.Errorf("%q is a flag and no package; put it in GOFLAGS", pattern)
		}
		if strings.HasPrefix(pattern, ".") {
			patterns[i] = filepath.Join(in.Dir, pattern)
		}
	}
	return label.Join(patterns), nil
}

// parsePage insists on the extension, so that a slip cannot replace a model.
func parsePage(in input) (string, error) {
	path, err := parseFile(in)
	if extension := strings.ToLower(filepath.Ext(path)); err == nil && extension != ".html" && extension != ".htm" {
		return "", fmt.Errorf("%s must end in .html", in.text)
	}
	return path, err
}

// Resolve makes a path that was written at this place absolute.
func (p Place) Resolve(path string) (string, error) { return parseFile(input{text: path, Place: p}) }

// unquoted drops the quotes that people put around a value.
func unquoted(s string) string {
	if len(s) > 2 && s[0] == s[len(s)-1] && (s[0] == '"' || s[0] == '\'') {
		return s[1 : len(s)-1]
	}
	return s
}

func parseStream(in input) (string, error) {
	switch strings.ToLower(in.text) {
	case "out", "stdout":
		return "out", nil
	case "err", "stderr":
		return "err", nil
	}
	return parseFile(in)
}

func parseTarget(in input) (string, error) {
	path, name := SplitTarget(unquoted(in.text))
	path, err := in.Resolve(strings.TrimSpace(path))
	if name != "" {
		path += ":" + strings.TrimSpace(name)
	}
	return path, err
}

// SplitTarget splits at the last colon, unless that is a drive's or a folder's.
func SplitTarget(target string) (path, name string) {
	i := strings.LastIndexByte(target, ':')
	if i < 0 || strings.ContainsAny(target[i:], `/\`) {
		return target, ""
	}
	return target[:i], target[i+1:]
}

// isEmpty reports whether a value leaves its key at the default.
func (k kind) isEmpty(value string) bool {
	return !k.mayBeEmpty && (value == "" || k.list && label.IsEmpty(value))
}
