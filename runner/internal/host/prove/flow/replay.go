package flow

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/proviso-go/proviso/runner/internal/host/goload"
	"github.com/proviso-go/proviso/vm"
)

// An Outcome is what the real function has done.
type Outcome struct {
	Events []string
	// Message and Place are those of its panic, if Panicked.
	Panicked       bool
	Message, Place string
}

// mark begins the lines by which the program tells what happens.
const mark = "\x01proviso "

const harnessFile = "zzz_proviso_replay.go"

// longestRun bounds a run of the real function.
const longestRun = time.Minute

// Replay compiles the real function, and runs it on the inputs. A run that does not end in a
// panic is stopped after its last event.
func (w *Witness) Replay(ctx context.Context) (*Outcome, error) {
	tool, err := goload.Open(ctx, w.program.function.dir, goload.Options{})
	if err != nil {
		return nil, err
	}
	defer tool.Close()
	program, err := w.build(ctx, tool)
	if err != nil {
		return nil, err
	}
	timed, stop := context.WithTimeout(ctx, longestRun)
	defer stop()
	cmd := exec.CommandContext(timed, program)
	cmd.Dir = w.program.function.dir
	cmd.Env = append(os.Environ(), "GOTRACEBACK=single")
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	outcome := w.watch(stderr)
	stop()
	_ = cmd.Wait() // it always ends in a panic or is killed
	return outcome, ctx.Err()
}

// harness is the code that is added to the package. It imports nothing, so it builds quickly, and
// it runs before any main function of the package's own.
func (w *Witness) harness() ([]byte, error) {
	g := w.writer()
	tell := func(what string) string { return fmt.Sprintf("println(%q)", "\n"+mark+what) }
	// A run that strays ends in a panic of its own. If the function's is under way, that is printed first.
	end, events := fmt.Sprintf("panic(%q)", mark), g.name("events", "events")
	body := g.statements(end, func(name string) string {
		if !slices.Contains(w.program.Events, name) {
			return ""
		}
		return fmt.Sprintf("if %s++; %[1]s > %d { %s }; %s", events, len(w.Events()), end, tell("event "+name))
	})
	code := fmt.Sprintf("var %s int\nfunc init() {\ndefer %s\n%s%s\n}\n", events, tell("panic"), body, end)
	if g.root.Types.Scope().Lookup("main") == nil {
		code += "func main() {}\n"
	}
	return g.file("main", code)
}

// build compiles the package as a program, without touching its folder.
func (w *Witness) build(ctx context.Context, tool *goload.Tool) (program string, err error) {
	p := w.program.function.Package
	harness, err := w.harness()
	if err != nil {
		return "", err
	}
	added := filepath.Join(p.dir, harnessFile)
	err = tool.Replace(added, harness)
	files := p.root.Paths(p.root.GoFiles, p.root.CgoFiles)
	for _, path := range files {
		err = errors.Join(err, asMain(tool, path))
	}
	if err != nil {
		return "", err
	}
	for _, path := range p.root.Paths(p.root.TestGoFiles, p.root.XTestGoFiles) {
		tool.Seen[path] = "" // their package clauses would not agree
	}
	flags, err := linkerFlags(tool.Flags, goload.Symbol(p.root.Types))
	if err != nil {
		return "", err
	}
	program, targets := filepath.Join(tool.Scratch, "replay.exe"), []string{"."}
	if tool.GOMOD == "" {
		targets = append(files, added)
	}
	_, _, err = tool.Run(ctx, "build", slices.Concat(flags, []string{"-o", program}, targets)...)
	if output := goload.Error(""); errors.As(err, &output) {
		return "", vm.Limit(fmt.Sprintf("%s cannot be run to confirm a counterexample: %s", w.program.Name, output))
	}
	return program, err
}

// linkerFlags returns the user's, for a program whose package main is the package that
// they know by another name. What -X says of a package main of their own does not apply.
func linkerFlags(user goload.Flags, name string) (goload.Flags, error) {
	values, err := user.ToolFlags("ldflags")
	if err != nil {
		return nil, err
	}
	definition := regexp.MustCompile(`^(--?X=)?(` + regexp.QuoteMeta(name) + `|main)(\.[^.=/]+=(?s:.*))`)
	var flags goload.Flags
	for _, value := range values {
		for i, arg := range value.Args {
			if m := definition.FindStringSubmatch(arg); m != nil && m[2] == name {
				value.Args[i] = m[1] + "main" + m[3]
			} else if m != nil {
				value.Args[i] = m[1] + "_" + m[3]
			}
		}
		flags = append(flags, value.Flag("ldflags"))
	}
	return flags.Linker("-s", "-w")
}

// asMain gives a file another package clause, with all lines where they were.
func asMain(tool *goload.Tool, path string) error {
	source, err := tool.ReadFile(path)
	if err != nil {
		return err
	}
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, source, parser.PackageClauseOnly)
	if err != nil {
		return err
	}
	at := files.Position(file.Name.Pos()).Offset
	return tool.Replace(path, slices.Concat(source[:at], []byte("main"), source[at+len(file.Name.Name):]))
}

// frameLine matches the place of a frame in a stack trace.
var frameLine = regexp.MustCompile(`^\t(.*:\d+)( \+0x[0-9a-f]+)?$`)

// watch reads what the program prints, until the outcome is clear.
func (w *Witness) watch(stderr io.Reader) *Outcome {
	o, last, events := &Outcome{}, w.Steps[len(w.Steps)-1].Edge, len(w.Events())
	unwinding, function := false, ""
	for lines := bufio.NewReader(stderr); last.To == nil && last.Event == "" || len(o.Events) < events; {
		line, err := lines.ReadString('\n')
		line = strings.TrimRight(line, "\r\n")
		if event, ok := strings.CutPrefix(line, mark+"event "); ok {
			o.Events = append(o.Events, event)
		} else if err != nil || line == "panic: "+mark && !o.Panicked || strings.Contains(line, harnessFile) {
			break
		} else if message, ok := strings.CutPrefix(line, "panic: "); ok && unwinding && !o.Panicked {
			o.Panicked = true
			o.Message = message
			o.Place = last.Place
		} else if m := frameLine.FindStringSubmatch(line); m != nil && o.Panicked && !strings.HasPrefix(function, "panic(") && !strings.HasPrefix(function, "runtime.") {
			o.Place = filepath.FromSlash(m[1])
			break
		}
		unwinding, function = unwinding || line == mark+"panic", line
	}
	return o
}
