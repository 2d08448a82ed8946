package audit

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
)

// TestPlan is the plan of a test binary that has probes, until [InstallTest] adopts it.
var TestPlan string

// InstallTest is [Install] for a test binary, in which initialisation lasts until
// the named top-level test has a function that builds a model.
func InstallTest(test string, f any) (any, error) {
	if TestPlan == "" {
		return nil, errors.New("this test binary has no probes")
	}
	code := runtime.FuncForPC(reflect.ValueOf(f).Pointer())
	file, line := code.FileLine(code.Entry())
	place := fmt.Sprintf("%s:%d", file, line)
	funcs := Install(TestPlan, map[string]any{place: f, test: f})
	// The linker escapes the dots in a path's last element.
	if name := strings.ReplaceAll(code.Name(), "%2e", "."); !slices.ContainsFunc(plan.Packages, func(path string) bool { return strings.HasPrefix(name, path+".") }) {
		return nil, fmt.Errorf("%s is not in a package of your own, so it cannot be audited; copy it to one", name)
	}
	for _, name := range []string{place, test} {
		if _, ok := plan.Models[name]; ok {
			return funcs[name], nil
		}
	}
	return nil, fmt.Errorf("%s is not a test in the package's _test.go files", test)
}
