//go:build !proviso

package provisotest

import (
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

// repeat returns the commands that show a failure again.
func (c *call) repeat() string {
	lines := "To repeat:\n    " + c.goTest(pathVariable, c.path)
	if command := c.command(); command != "" {
		lines += "\nWith the command, in this package's folder:\n    " + command
	}
	return lines
}

// goTest returns the command that runs this test alone, with a variable set unless its value is empty.
func (c *call) goTest(variable, value string) string {
	words := append([]string{"go", "test"}, buildFlags()...)
	words = append(words, "-run", pattern(c.t.Name()))
	if info, ok := debug.ReadBuildInfo(); ok && info.Path != "" && !strings.HasPrefix(info.Path, "command-line-arguments") {
		words = append(words, strings.TrimSuffix(info.Path, ".test"))
	}
	if own := ownArguments(); len(own) > 0 {
		words = append(append(words, "-args"), own...)
	}
	if value == "" {
		return shell(words...)
	}
	return variable + "=" + shell(value) + " " + shell(words...)
}

// pattern matches the name of one test.
func pattern(name string) string {
	return "^" + strings.ReplaceAll(regexp.QuoteMeta(name), "/", "$/^") + "$"
}

// command returns the proviso command that does the same, if it can name the model.
func (c *call) command() string {
	if c.cfg == nil || c.verb == "" {
		return ""
	}
	name, file, _ := c.function()
	_, name, _ = strings.Cut(name[strings.LastIndexByte(name, '/')+1:], ".")
	dir, err := filepath.Rel(packageDir, filepath.Dir(file))
	if _, missing := os.Stat(file); missing != nil || err != nil || !token.IsIdentifier(name) || strings.HasSuffix(file, "_test.go") {
		return ""
	}
	words := []string{"proviso", c.verb, filepath.ToSlash(dir) + ":" + name}
	for _, s := range c.settings {
		s = strings.TrimPrefix(s, "+")
		if key, _, _ := strings.Cut(s, "="); config.Canonical(key) != "shell" {
			words = append(words, "+"+s)
		}
	}
	if len(c.events) > 0 {
		words = append(words, "+sc.events="+strings.Join(c.events, ","))
	}
	if flags := buildFlags(); flags != nil {
		return "GOFLAGS=" + shell(goload.Join(flags)) + " " + shell(words...)
	}
	return shell(words...)
}

// function says where the model's code is.
func (c *call) function() (name, file string, line int) {
	f := runtime.FuncForPC(reflect.ValueOf(c.model).Pointer())
	file, line = f.FileLine(f.Entry())
	return f.Name(), file, line
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// shell joins words so that a POSIX shell reads them back.
func shell(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
