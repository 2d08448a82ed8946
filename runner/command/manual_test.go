package command_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// An instruction is what a page tells its reader to do: save a file, or run a command.
type instruction struct {
	file, content string

	args  []string
	shown string // the output that the page shows, if any
}

var (
	// In a page, a file is "Save this as `NAME`" and the next fenced block. A command is an
	// indented line that begins with a dollar sign, and its output is the rest of that block.
	savedFile    = "Save this as `([^`]+)`(?s:.*?)```\\w*\n((?s:.*?))```"
	shownCommand = `(?m:^)    \$ ([^#\n]*).*\n((?:\n?    [^$].*\n)*)`
	inManual     = regexp.MustCompile(savedFile + "|" + shownCommand)

	typedAtDelve = regexp.MustCompile(`(?m)^\(dlv\) (.*\n)`)
	quotedTime   = regexp.MustCompile(`\d\\\.\d+ s`)
)

func instructions(page string) []instruction {
	var list []instruction
	for _, m := range inManual.FindAllStringSubmatch(page, -1) {
		shown := strings.ReplaceAll("\n"+m[4], "\n    ", "\n")[1:]
		list = append(list, instruction{file: m[1], content: m[2], args: strings.Fields(m[3]), shown: shown})
	}
	return list
}

// runs reports whether the instruction is a command that begins with these words.
func (in instruction) runs(words ...string) bool {
	return len(in.args) >= len(words) && slices.Equal(in.args[:len(words)], words)
}

// pattern matches the output that the page shows. Three dots stand for anything, and a time for any time.
func (in instruction) pattern() *regexp.Regexp {
	want := regexp.QuoteMeta(typedAtDelve.ReplaceAllString(in.shown, "(dlv) "))
	want = strings.NewReplacer("\\.\\.\\.\n", ".*", `\.\.\.`, ".*").Replace(want)
	return regexp.MustCompile("(?s)^" + quotedTime.ReplaceAllString(want, `[0-9.]+ s`) + "$")
}

// follow carries out the instructions in an empty folder.
func follow(t *testing.T, list []instruction) {
	dir := filepath.Join(t.TempDir(), "models")
	must(t, os.Mkdir(dir, 0o777))
	for _, in := range list {
		if in.file != "" {
			must(t, os.WriteFile(filepath.Join(dir, in.file), []byte(in.content), 0o666))
		} else {
			in.run(t, dir)
		}
	}
}

// run runs a command, and compares its output with the page's. A command that names an example
// runs in the checkout, and CLONE in an argument stands for the checkout.
func (in instruction) run(t *testing.T, dir string) {
	line := strings.Join(in.args, " ")
	cmd := exec.Command(in.args[0])
	for _, arg := range in.args[1:] {
		cmd.Args = append(cmd.Args, strings.ReplaceAll(arg, "CLONE", repository))
	}
	cmd.Dir = dir
	if strings.Contains(line, "examples/") {
		cmd.Dir = repository
	}
	cmd.Env = append(os.Environ(), "PROVISO_CACHE="+modelCache, "REPO="+repository)
	var stdin, stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = &stdin, &stdout, &stderr
	for _, m := range typedAtDelve.FindAllStringSubmatch(in.shown, -1) {
		stdin.WriteString(m[1])
		cmd.Stderr = &stdout // a debugging session uses both streams
	}
	err := cmd.Run()

	// A command may fail only if the page shows its output. Status 2 is bad input, which no page shows.
	ok := err == nil
	if in.shown != "" {
		status := cmd.ProcessState.ExitCode()
		ok = status >= 0 && status != 2 && in.pattern().Match(stdout.Bytes())
	}
	if !ok {
		t.Fatalf("%s ends with %v and prints\n%s%s\nThe page shows\n%s", line, err, &stdout, &stderr, in.shown)
	}
}

func readPage(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

// TestManual follows the README and the tutorial.
func TestManual(t *testing.T) {
	for _, page := range []string{"README.md", "docs/tutorial.md"} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			list := instructions(readPage(t, filepath.Join("../..", page)))
			if len(list) == 0 {
				t.Fatal("there are no commands")
			}
			if testing.Short() {
				list = slices.DeleteFunc(list, func(in instruction) bool { return in.runs("go") || in.runs("proviso", "test") })
			}
			follow(t, list)
		})
	}
}

// TestGuides follows each guide, which must open with a whole program and what it prints.
func TestGuides(t *testing.T) {
	guides, err := filepath.Glob("../../docs/guides/*.md")
	must(t, err)
	if len(guides) == 0 {
		t.Fatal("there are no guides")
	}
	for _, guide := range guides {
		t.Run(filepath.Base(guide), func(t *testing.T) {
			t.Parallel()
			page := readPage(t, guide)
			opening, _, _ := strings.Cut(page, "\n## ")
			first := instructions(opening)
			if len(first) == 0 || first[0].file == "" || !slices.ContainsFunc(first, func(in instruction) bool { return in.shown != "" }) {
				t.Fatal("before its first section, a guide needs a file to save, and then a command with its output")
			}
			list := instructions(page)
			for _, in := range list {
				switch {
				case testing.Short() && filepath.Ext(in.file) == ".go":
					t.Skip("loading Go code is slow")
				case in.runs("proviso", "prove"):
					_, err := exec.LookPath("z3")
					need(t, err)
				case in.runs("proviso", "debug"), in.runs("proviso", "monitor"):
					need(t, mayTrace())
				}
			}
			follow(t, list)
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
			path := filepath.Join(filepath.Dir(page), m[1])
			if m[2] == "" {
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

func TestIndexListsEveryPage(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*/*.md")
	must(t, err)
	index := readPage(t, "../../docs/README.md")
	for _, page := range pages {
		link := strings.TrimPrefix(filepath.ToSlash(page), "../../docs/")
		if !strings.Contains(index, "]("+link+")") {
			t.Errorf("docs/README.md lacks %s", link)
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
