package gotest

import (
	"context"
	"errors"
	"go/ast"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/host/goload"
	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness"
)

// A test is a top-level test function.
type test struct {
	pkg  *testPackage
	name string
	run  string // the -test.run that picks it, and those of its subtests that are wanted
}

// A testPackage is a package that has tests and, once they are built, their binary.
type testPackage struct {
	*goload.Package
	binary    string
	variables []int64
}

// find returns the tests of some packages that match a pattern. It reads their source, since
// asking a binary would run its TestMain once more.
func (s *session) find(ctx context.Context, packages []string, pattern pattern) (tests []test, err error) {
	listed, err := s.tool.List(ctx, slices.Concat([]string{"-test", s.tags(harness.Flags(false)), "--"}, packages)...)
	if err != nil {
		return nil, err
	}
	if s.unseen, err = unseen(s.tool.Settings, listed); err != nil {
		return nil, err
	}
	for _, p := range listed {
		if p.DepOnly || p.ForTest != "" || p.Name == "main" && strings.HasSuffix(p.ImportPath, ".test") && p.TestGoFiles == nil && p.XTestGoFiles == nil {
			continue
		}
		if p.Error != nil {
			return nil, errors.New(strings.TrimPrefix(p.Error.Pos+": "+p.Error.Err, ": "))
		}
		pkg := &testPackage{Package: p}
		for _, path := range p.Paths(p.TestGoFiles, p.XTestGoFiles) {
			file, err := s.tool.Parse(path)
			if err != nil {
				return nil, err
			}
			for _, decl := range file.Decls {
				f, ok := decl.(*ast.FuncDecl)
				if !ok || f.Recv != nil || isTestMain(f) {
					continue
				}
				name := f.Name.Name
				switch run := pattern.narrow(name); {
				case run == "":
				case hasPrefix(name, "Test"):
					tests = append(tests, test{pkg, name, run})
				case hasPrefix(name, "Example"):
					s.Report.Skipped = append(s.Report.Skipped, report.Skipped{Package: p.ImportPath, Name: name, Reason: "examples are not explored"})
				case hasPrefix(name, "Fuzz"):
					s.Report.Skipped = append(s.Report.Skipped, report.Skipped{Package: p.ImportPath, Name: name, Reason: "fuzz targets are not explored"})
				}
			}
		}
	}
	return tests, nil
}

// hasPrefix goes by go test's rule, under which Testimony is no test.
func hasPrefix(name, prefix string) bool {
	rest, ok := strings.CutPrefix(name, prefix)
	next, _ := utf8.DecodeRuneInString(rest)
	return ok && !unicode.IsLower(next)
}

// isTestMain is false for a TestMain that takes a *testing.T, which is an ordinary test.
func isTestMain(f *ast.FuncDecl) bool {
	takesT := false
	ast.Inspect(f.Type, func(n ast.Node) bool {
		name, ok := n.(*ast.Ident)
		takesT = takesT || ok && name.Name == "T"
		return true
	})
	return f.Name.Name == "TestMain" && !takesT
}

// A pattern is the value of go test's -run: alternatives, each with an expression for each level of subtests.
type pattern []alternative

type alternative struct {
	top   *regexp.Regexp
	below string // with its slash
}

func parsePattern(text string) (p pattern, err error) {
	for _, choice := range splitOutside(text, '|') {
		levels := splitOutside(choice, '/')
		for _, level := range levels {
			if _, err := regexp.Compile(level); err != nil {
				return nil, err
			}
		}
		p = append(p, alternative{regexp.MustCompile(levels[0]), choice[len(levels[0]):]})
	}
	return p, nil
}

// splitOutside splits an expression at a character, except in brackets and after a backslash.
func splitOutside(text string, separator byte) (parts []string) {
	start, depth, inClass := 0, 0, 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '[':
			inClass++
		case inClass > 0:
			if c == ']' {
				inClass--
			}
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == separator && depth == 0:
			parts, start = append(parts, text[start:i]), i+1
		}
	}
	return append(parts, text[start:])
}

// narrow returns the pattern for just one top-level test, or "" if that does not match.
func (p pattern) narrow(name string) string {
	var choices []string
	for _, a := range p {
		if a.top.MatchString(name) {
			choices = append(choices, "^"+name+"$"+a.below)
		}
	}
	return strings.Join(choices, "|")
}
