package command_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"go/types"
	"maps"
	"os"
	"os/exec"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"golang.org/x/tools/go/packages"

	"github.com/proviso-go/proviso/runner/internal/engine/report"
)

var update = flag.Bool("update", false, "rewrite "+promisedFile)

const (
	modulePath   = "github.com/proviso-go/proviso"
	promisedFile = "testdata/promised.txt"
	promisedHead = `# What Proviso promises: the Go names that the user docs and the examples show, and each verb, flag, key and JSON field.
# A line that changes or goes breaks someone's program. To promise a Go name, add the line "go PACKAGE NAME".
# Then, as after adding a verb, a flag, a key or a field, run: go test ./runner/command -run Promised -update
`
)

// TestPromised compares the golden file with the packages and the command as they are.
func TestPromised(t *testing.T) {
	t.Parallel()
	want, err := os.ReadFile(promisedFile)
	must(t, err)
	got := promisedHead
	for _, lines := range [][]string{goLines(t), verbLines(t), keyLines(t), jsonLines()} {
		slices.Sort(lines)
		got += "\n" + strings.Join(slices.Compact(lines), "\n") + "\n"
	}
	if *update && !t.Failed() {
		must(t, os.WriteFile(promisedFile, []byte(got), 0o666))
	} else if got != string(want) {
		t.Errorf("what is promised has changed; if lines are only added, run this test with -update\n%s", diff.Diff(promisedFile, want, "now", []byte(got)))
	}
}

// promisedNames returns the Go names of the golden file, such as Chart.Data, by import path.
func promisedNames(t *testing.T) map[string][]string {
	text, err := os.ReadFile(promisedFile)
	must(t, err)
	names := map[string][]string{}
	for _, m := range regexp.MustCompile(`(?m)^go (\S+) (\S+)`).FindAllStringSubmatch(string(text), -1) {
		pkg := path.Join(modulePath, m[1])
		names[pkg] = append(names[pkg], m[2])
	}
	return names
}

// goLines looks up each Go name of the golden file, and describes what it finds.
func goLines(t *testing.T) (lines []string) {
	names := promisedNames(t)
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, slices.Collect(maps.Keys(names))...)
	must(t, err)
	if packages.PrintErrors(loaded) > 0 {
		t.Fatal("a promised package does not load")
	}
	for _, p := range loaded {
		for _, name := range names[p.PkgPath] {
			top, member, isMember := strings.Cut(name, ".")
			object := p.Types.Scope().Lookup(top)
			if object != nil && isMember {
				object, _, _ = types.LookupFieldOrMethod(object.Type(), true, nil, member)
			}
			if object == nil {
				t.Errorf("%s.%s is promised, but does not exist", p.PkgPath, name)
				continue
			}
			lines = append(lines, fmt.Sprintf("go %s %s %s", strings.TrimPrefix(p.PkgPath, modulePath+"/"), name, describe(object, p.Types)))
		}
	}
	return lines
}

// parameterName matches the name of a parameter or result in a signature, which a caller does not depend on.
var parameterName = regexp.MustCompile(`(\(|, )\w+ `)

// describe returns what a program that uses the object depends on. The fields and methods of a
// struct have lines of their own, since only some are promised. Those of an interface all count.
func describe(object types.Object, from *types.Package) string {
	show := func(t types.Type) string {
		text := types.TypeString(t, func(p *types.Package) string {
			if p == from {
				return ""
			}
			return p.Name()
		})
		return parameterName.ReplaceAllString(text, "$1")
	}
	switch object := object.(type) {
	case *types.TypeName:
		if _, ok := object.Type().Underlying().(*types.Struct); ok {
			return "type struct"
		}
		if i, ok := object.Type().Underlying().(*types.Interface); ok {
			var methods []string
			for m := range i.Methods() {
				if m.Exported() {
					methods = append(methods, m.Name()+strings.TrimPrefix(show(m.Type()), "func"))
				}
			}
			return "type interface{" + strings.Join(methods, "; ") + "}"
		}
		return "type " + show(object.Type().Underlying())
	case *types.Const:
		return "const " + show(object.Type())
	case *types.Var:
		return "var " + show(object.Type())
	}
	return show(object.Type())
}

var (
	verbInHelp = regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`)
	flagInHelp = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)(\[=)?.*?(?: \(([\w.]+)\))?$`)
)

func output(t *testing.T, args ...string) string {
	out, err := exec.Command("proviso", args...).Output()
	must(t, err)
	return string(out)
}

// verbLines lists the verbs and their flags, as the help shows them. The verb "-" stands for none.
func verbLines(t *testing.T) (lines []string) {
	helps := map[string]string{"-": output(t, "--help")}
	for _, m := range verbInHelp.FindAllStringSubmatch(helps["-"], -1) {
		helps[m[1]] = output(t, m[1], "--help")
	}
	for verb, help := range helps {
		lines = append(lines, "verb "+verb)
		for _, m := range flagInHelp.FindAllStringSubmatch(help, -1) {
			short, name, isSwitch, key := m[1], m[2], m[3] != "", m[4]
			if !isSwitch {
				name += "=VALUE"
			}
			lines = append(lines, strings.Join(strings.Fields(fmt.Sprintln("verb", verb, name, short, key)), " "))
		}
	}
	return lines
}

func keyLines(t *testing.T) (lines []string) {
	var listed struct{ Keys []struct{ Key, Value string } }
	must(t, json.Unmarshal([]byte(output(t, "keys", "--json")), &listed))
	for _, k := range listed.Keys {
		lines = append(lines, fmt.Sprintf("key %s %q", k.Key, k.Value))
	}
	return lines
}

// jsonLines lists the fields of the report. An object that occurs at several paths has its fields
// listed under the shortest, to which the others refer.
func jsonLines() (lines []string) {
	type value struct {
		path string
		reflect.Type
	}
	listedAt := map[reflect.Type]string{}
	for queue := []value{{"", reflect.TypeFor[report.Report]()}}; len(queue) > 0; queue = queue[1:] {
		v := queue[0]
		for v.Kind() == reflect.Pointer || v.Kind() == reflect.Slice {
			if v.Kind() == reflect.Slice {
				v.path += "[]"
			}
			v.Type = v.Elem()
		}
		if v.Kind() != reflect.Struct {
			lines = append(lines, fmt.Sprintf("json %s %s", v.path, v.Kind()))
			continue
		}
		if first, ok := listedAt[v.Type]; ok {
			lines = append(lines, fmt.Sprintf("json %s as %s", v.path, first))
			continue
		}
		listedAt[v.Type] = v.path
		for _, field := range reflect.VisibleFields(v.Type) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if field.IsExported() && name != "-" && (name != "" || !field.Anonymous) {
				queue = append(queue, value{v.path + "." + cmp.Or(name, field.Name), field.Type})
			}
		}
	}
	return lines
}
