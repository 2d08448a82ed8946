package gotest

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/host/goload"
	"github.com/proviso-go/proviso/runner/internal/host/gotest/harness/protocol"
)

// This file finds the code outside the standard library that does what the harness cannot see.

var (
	// intoRuntime matches the names that lead past the hooks. The harness has its own of the runtime's fast generators.
	intoRuntime = regexp.MustCompile(`^//go:linkname \s*(\S+)\s+((?:runtime|reflect|sync|time|syscall|internal)[./]\S+)`)
	hooked      = regexp.MustCompile(`^runtime\.(fast|cheap)rand`)
	// misleading matches those that read the real clock, or promise that no other goroutine will run.
	misleading = regexp.MustCompile(`(time1?|[nN]ow|Nano|ticks|procPin)$`)
)

// idioms are the lines that make a span. An expression is slow, so it sees only those that have one of its hints.
var idioms = []struct {
	hints   []string
	pattern *regexp.Regexp
	span    protocol.Span
}{
	{
		// A remainder or a mask of the clock's value serves as a random number.
		[]string{"%", "&"}, regexp.MustCompile(`\.(Unix(Nano|Micro|Milli)?|Nanoseconds?|Microseconds|Second|Getpid)\(\)\)* *(%|&[^&])|\btime\.(Since|Until)\([^()]*\)+ *(%|&[^&])`),
		protocol.Span{Reason: "uses the last digits of the clock or of its process's ID, whose values are only sampled", Early: true},
	},
	{
		// These calls of package x/sys/unix do not go through package syscall.
		[]string{"NoError(SYS_", "gettimeofday("}, regexp.MustCompile(`NoError\(SYS_(GETTID|UMASK),|:= gettimeofday\(`),
		protocol.Span{Reason: "makes a system call from assembly, which is outside control", Misleads: true},
	},
}

// A source is a Go file, which is parsed only if need be.
type source struct {
	goload.Source
	lines *token.FileSet
}

func (s source) parse() *ast.File {
	file, _ := parser.ParseFile(s.lines, s.Path, s.Text, parser.ParseComments|parser.SkipObjectResolution) // the compiler reports errors
	return file
}

func (s source) span(n ast.Node, reason string) protocol.Span {
	from, to := s.lines.Position(n.Pos()), s.lines.Position(n.End())
	return protocol.Span{File: from.Filename, From: from.Line, To: max(from.Line, to.Line), Reason: reason}
}

// unseen returns the spans of such code in some packages.
func unseen(settings *goload.Settings, packages []*goload.Package) (spans []protocol.Span, err error) {
	var sources []source
	lines, seen := token.NewFileSet(), map[string]bool{}
	for _, p := range packages {
		if p.Standard {
			continue
		}
		for _, path := range p.Paths(p.GoFiles, p.CgoFiles, p.SFiles) {
			switch {
			case seen[path]:
			case strings.HasSuffix(path, ".go"):
				text, err := settings.ReadFile(path)
				if err != nil {
					return nil, err
				}
				sources = append(sources, source{goload.Source{Path: path, Text: text}, lines})
			case !strings.HasPrefix(p.ImportPath, "golang.org/x/sys/"): // which only asks the processor, or jumps to package syscall
				span := whole(path, "runs assembly, whose accesses to memory are not seen")
				span.Shared = true
				spans = append(spans, span)
			}
			seen[path] = true
		}
	}
	for _, s := range sources {
		spans = append(spans, s.renamed(append(s.idioms(), s.pragmas(sources)...))...)
	}
	return spans, nil
}

var lineDirective = regexp.MustCompile(`(?m)(?:^//|/\*)line (?:[^\n]*/)?([^/:\n]+):\d`)

// renamed adds to a file's spans all the lines that its directives name, since the binary knows its code by those.
func (s source) renamed(spans []protocol.Span) []protocol.Span {
	if spans == nil {
		return nil
	}
	own, seen := slices.Clone(spans), map[string]bool{}
	for _, m := range lineDirective.FindAllSubmatch(s.Text, -1) {
		if name := string(m[1]); !seen[name] {
			seen[name] = true
			for _, span := range own {
				span.File, span.From, span.To = name, 1, math.MaxInt32
				spans = append(spans, span)
			}
		}
	}
	return spans
}

func (s source) idioms() (spans []protocol.Span) {
	n := 0
	for line := range bytes.Lines(s.Text) {
		n++
		has := func(hint string) bool { return bytes.Contains(line, []byte(hint)) }
		for _, idiom := range idioms {
			if slices.ContainsFunc(idiom.hints, has) && idiom.pattern.Match(line) {
				idiom.span.File, idiom.span.From, idiom.span.To = s.Path, n, n
				spans = append(spans, idiom.span)
			}
		}
	}
	return spans
}

// pragmas returns the functions with go:norace, and the uses of those that go:linkname takes from the runtime.
func (s source) pragmas(all []source) (spans []protocol.Span) {
	if !bytes.Contains(s.Text, []byte("//go:norace")) && !bytes.Contains(s.Text, []byte("//go:linkname")) {
		return nil
	}
	file := s.parse()
	var comments []*ast.Comment
	for _, group := range file.Comments {
		comments = append(comments, group.List...)
	}
	for _, c := range comments {
		// The compiler gives go:norace to the next declaration, even after an empty line.
		next := slices.IndexFunc(file.Decls, func(d ast.Decl) bool { return d.Pos() > c.Pos() })
		if strings.HasPrefix(c.Text, "//go:norace") && next >= 0 {
			span := s.span(file.Decls[next], "runs a function with go:norace, whose accesses to memory are not seen")
			span.Shared = true
			spans = append(spans, span)
		}
		link := intoRuntime.FindStringSubmatch(c.Text)
		if link == nil || hooked.MatchString(link[2]) {
			continue
		}
		for _, user := range all {
			if (s.isNear(user) || token.IsExported(link[1])) && bytes.Contains(user.Text, []byte(link[1])) {
				spans = append(spans, user.uses(link[1], link[2], all)...)
			}
		}
	}
	return spans
}

// uses returns the calls of a name that stands for a target. If it is used as a value, any of the package's code may call it.
func (s source) uses(name, target string, all []source) (spans []protocol.Span) {
	reason := "uses " + target + " through go:linkname, which is outside control"
	ast.PreorderStack(s.parse(), nil, func(n ast.Node, stack []ast.Node) bool {
		if id, ok := n.(*ast.Ident); !ok || id.Name != name {
			return true
		}
		parent := stack[len(stack)-1]
		if selector, ok := parent.(*ast.SelectorExpr); ok {
			if selector.Sel != n || !token.IsExported(name) {
				return true
			}
			n, parent = parent, stack[len(stack)-2]
		}
		switch parent := parent.(type) {
		case *ast.FuncDecl, *ast.Field:
			return true
		case *ast.CallExpr:
			if parent.Fun == n {
				span := s.span(parent, reason)
				span.Early = strings.HasSuffix(target, "rand") // a seed may be drawn in init
				spans = append(spans, span)
				return true
			}
		}
		for _, other := range all {
			if s.isNear(other) {
				spans = append(spans, whole(other.Path, reason))
			}
		}
		return true
	})
	for i := range spans {
		spans[i].Misleads = misleading.MatchString(target)
	}
	return spans
}

func (s source) isNear(other source) bool { return filepath.Dir(s.Path) == filepath.Dir(other.Path) }

func whole(path, reason string) protocol.Span {
	return protocol.Span{File: path, From: 1, To: math.MaxInt32, Reason: reason}
}
