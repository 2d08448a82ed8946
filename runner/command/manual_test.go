package command_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	// inManual matches a file that the reader is to save, or a command with its output.
	inManual = regexp.MustCompile("(?s)Save this as `([^`]+)`.*?```go\n(.*?)```|    \\$ proviso ([^\n]*)\n((?:    [^$][^\n]*\n)*)")
	seconds  = regexp.MustCompile(`\d\\\.\d+ s`)
)

// TestManual follows the README and the tutorial in an empty folder. A command that names an
// example runs in the checkout. In its output, three dots stand for anything.
func TestManual(t *testing.T) {
	for _, page := range []string{"README.md", "docs/tutorial.md"} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(filepath.Join("../..", page))
			must(t, err)
			dir := filepath.Join(t.TempDir(), "models")
			must(t, os.Mkdir(dir, 0o777))
			steps := inManual.FindAllStringSubmatch(string(text), -1)
			if len(steps) == 0 {
				t.Fatal("there are no commands")
			}
			for _, step := range steps {
				file, content, args, shown := step[1], step[2], step[3], step[4]
				if file != "" {
					must(t, os.WriteFile(filepath.Join(dir, file), []byte(content), 0o666))
					continue
				}
				args, _, _ = strings.Cut(args, "#")
				cmd := exec.Command("proviso", strings.Fields(args)...)
				cmd.Dir, cmd.Env = dir, append(os.Environ(), "PROVISO_CACHE="+modelCache)
				if strings.Contains(args, "examples/") {
					cmd.Dir = "../.."
				}
				got, _ := cmd.Output()
				want := regexp.QuoteMeta(strings.ReplaceAll("\n"+shown, "\n    ", "\n")[1:])
				want = seconds.ReplaceAllString(strings.NewReplacer("\\.\\.\\.\n", ".*").Replace(want), `[0-9.]+ s`)
				if status := cmd.ProcessState.ExitCode(); status > 1 || shown != "" && !regexp.MustCompile("(?s)^"+want+"$").Match(got) {
					t.Errorf("proviso %s has exit status %d and prints\n%s\nThe page shows\n%s", args, status, got, shown)
				}
			}
		})
	}
}

// TestLinks checks that each link between the pages leads to a file, and to a heading in it.
func TestLinks(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*/*.md")
	must(t, err)
	link, unspoken := regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`), regexp.MustCompile(`[^\w \n#-]`)
	for _, page := range append(pages, "../../README.md", "../../docs/README.md", "../../docs/tutorial.md") {
		text, err := os.ReadFile(page)
		must(t, err)
		for _, m := range link.FindAllStringSubmatch(string(text), -1) {
			target, err := text, error(nil)
			if path := filepath.Join(filepath.Dir(page), m[1]); m[2] == "" {
				_, err = os.Stat(path)
			} else if m[1] != "" {
				target, err = os.ReadFile(path)
			}
			headings := strings.ReplaceAll(unspoken.ReplaceAllString(strings.ToLower(string(target)), ""), " ", "-")
			if err != nil || m[2] != "" && !strings.Contains(headings, "#-"+m[2]+"\n") {
				t.Errorf("%s: %s leads nowhere", page, m[0])
			}
		}
	}
}

func TestEveryVerbHasAnExample(t *testing.T) {
	t.Parallel()
	help, err := exec.Command("proviso", "--help").Output()
	must(t, err)
	manual, err := os.ReadFile("../../docs/reference/command.md")
	must(t, err)
	_, list, _ := strings.Cut(string(help), "Available Commands:")
	verbs := regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`).FindAllStringSubmatch(list, -1)
	if len(verbs) == 0 {
		t.Fatalf("no verbs in\n%s", help)
	}
	for _, m := range verbs {
		verb := m[1]
		if verb == "help" {
			continue
		}
		help, err := exec.Command("proviso", verb, "--help").Output()
		_, examples, _ := strings.Cut(string(help), "Examples:")
		if err != nil || !strings.Contains(examples, "proviso "+verb+" ") || !strings.Contains(string(manual), "`"+verb+"`") {
			t.Errorf("%s lacks an example, or its line in the manual (%v)", verb, err)
		}
	}
}
