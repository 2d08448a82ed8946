package command_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const (
	noGo     = "warn: vm: using the slower yaegi back end, because there is no go command on PATH\n"
	noModule = "warn: vm: using the slower yaegi back end, because the model is not in a Go module that requires github.com/proviso-go/proviso\n"
)

var (
	withoutGo = []string{"PATH=", "GOROOT=/nowhere"}
	duration  = regexp.MustCompile(`[0-9.]+ s\)`)
)

// proviso runs the command in dir, and returns all that it prints and its exit status.
func proviso(t *testing.T, dir string, env []string, args string) string {
	cmd := exec.CommandContext(t.Context(), "proviso", strings.Fields(args)...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), env...)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return duration.ReplaceAllString(string(output), "_ s)") + cmd.ProcessState.String()
}

// A comparer runs jobs under both back ends.
type comparer struct{ dir, cache string }

// compare checks that the output is the same, and holds the given text.
func (c comparer) compare(t *testing.T, args, text string) {
	t.Run(args, func(t *testing.T) {
		want := proviso(t, c.dir, []string{"PROVISO_CACHE=" + c.cache}, args+" +vm.backend=native")
		got, said := strings.CutPrefix(proviso(t, c.dir, withoutGo, args), noGo)
		if !said || got != want || !strings.Contains(got, text) {
			t.Errorf("said why: %v\nyaegi:\n%s\nnative:\n%s\nboth should hold %q", said, got, want, text)
		}
	})
}

func TestModels(t *testing.T) {
	if testing.Short() {
		t.Skip("is slow")
	}
	t.Parallel()
	c := comparer{userModule(t, "backends"), t.TempDir()}
	for _, job := range [][2]string{
		{"check .:Post +target.args=9 +search.workers=2", "holds (82 states"},
		{"check .:Post +target.args=5 +listener=ChoiceTracker +choice.show_location=true", "models.go:67"},
		{"learn .:Post +target.args=5", "add(green)"},
		{"simulate .:Post +target.args=9 +sc.events=add(green),add(red)", "bag.count[green]"},
		{"check .:Post +target.args=9 +listener=Tally,NoGreen", "tally: 15 15"},
		{"check .:Post +target.args=9 +listener=EmptiesOnce", "empty again"},
		{"check .:Post +target.args=2 +listener=OnlyEmpty", "holds"},
		{"check .:Post +target.args=9 +listener=Forgetful", "changes its own fields"},
		{"check .:Post", "takes (int)"},
		{"check .:Psot", "Post"},
		{"check .:Panics", "parts.go:11"},
		{"check .:PanicsInLibrary", "slices.Max: empty list"},
		{"check .:PanicsAtOnce", "parts.go:11"},
		{"check .:Mistaken", "is in another chart"},
		{"check .:Embedded", "holds (4 states"},
		{"check .:Gossip +target.args=none", "holds; within a capacity of 2 ("},
		{"check .:Gossip +target.args=secret", "posts &rumour{"},
		{"check .:Gossip +target.args=first", "are not symmetric"},
		{"check .:Gossip +target.args=hidden", "changes last"},
		{"check .:Gossip +target.args=stolen", "which is data of chart"},
		{"check .:Appends", "(20 states"},
		{"check .:Keys", "holds (3 states"},
		{"check .:Hidden", "changes total.ticks"},
		{"check .:HiddenGlobal", "changes ticks"},
		{"check .:Shares", "lamp"},
		{"check .:MapOrder", "the order of the map at"},
		{"check .:FailsInAMapLoop", "index out of range"},
		{"check .:Overwrites", "variable isOne changes"},
		{"check .:Clock", "time.Now"},
		{"check .:Dice", "rand.IntN"},
		{"check .:Exits", "exit status 7"},
		{"check .:Hangs +vm.step_timeout=300ms", "tick"},
	} {
		c.compare(t, job[0], job[1])
	}
}

// needsMore matches the examples that need the go command, or a file that another one writes.
var needsMore = regexp.MustCompile(`/(archive|functions|realtypes)/|/revalidate\.jpf`)

func TestExamples(t *testing.T) {
	if testing.Short() {
		t.Skip("is slow")
	}
	t.Parallel()
	c := comparer{repository, t.TempDir()}
	files, err := filepath.Glob(filepath.Join(repository, "examples", "*", "*.jpf"))
	if len(files) == 0 {
		t.Fatal("no examples: ", err)
	}
	smaller := map[string]string{"twophase": " +target.args=3", "philosophers": " +target.args=4", "paxos": " +target.args=2,2,false", "raft": " +target.args=1,4,true"}
	for _, file := range files {
		file, _ = filepath.Rel(repository, file)
		if needsMore.MatchString(filepath.ToSlash(file)) {
			continue
		}
		// The strategy auto is a race, whose report differs between runs.
		c.compare(t, file+" +verify.strategy=weakest +assumption.outputFile="+smaller[filepath.Base(filepath.Dir(file))], "")
	}
	for _, model := range []string{"Odometer +target.args=2", "BufferAtTable +target.args=2,3", "Shop +target.args=1"} {
		c.compare(t, "check examples/benchmarks:"+model, " states, ")
	}
}

func TestSharedModels(t *testing.T) {
	if testing.Short() {
		t.Skip("is slow")
	}
	t.Parallel()
	shared := filepath.Join(repository, "..", "shared", "models")
	if _, err := os.Stat(shared); err != nil && os.Getenv("CI") != "true" {
		t.Skip("there is no ../shared/models")
	}
	// The native back end needs a module around them. A link gives it one.
	module := userModule(t, "")
	cache := "PROVISO_CACHE=" + t.TempDir()
	must(t, os.Symlink(shared, filepath.Join(module, "shared")))
	for _, job := range [][2]string{
		{"check philosophers:Table +target.args=4", `"states":81`},
		{"check twophase:Commit +target.args=3", `"states":288`},
		{"check tutorial:Channel", `"holds"`},
		{"check tutorial:HastyChannel", `"violated"`},
		{"learn tutorial:InputWithOrder +assumption.alphabet=send,output,acknowledge", `"states":4`},
	} {
		want := proviso(t, module, []string{cache}, strings.Replace(job[0], " ", " shared/", 1)+" --json +vm.backend=native")
		want = strings.ReplaceAll(want, filepath.Join(module, "shared"), shared)
		if got := proviso(t, shared, withoutGo, job[0]+" --json"); got != noGo+want || !strings.Contains(got, job[1]) {
			t.Errorf("%s:\n%s\nnative:\n%s\nboth should hold %s", job[0], got, want, job[1])
		}
	}
}

func TestBareFolders(t *testing.T) {
	t.Parallel()
	const model = `package m; import sc "github.com/proviso-go/proviso/statechart"
IMPORT
func M() *sc.Chart {
	n := 0
	c := sc.New("c").Data(&n)
	next := func() int { n = (n + 1) % 3; return n }
	c.State("s").On("e").Do(func(*sc.Step) { defer func() { _ = recover() }(); ACTION; next() })
	return c
}
`
	tests := []struct{ imports, action, args, want string }{
		{want: noModule + "holds (3 states"},
		{args: "+vm.backend=yaegi", want: "holds (3 states"},
		{args: "+vm.backend=native", want: "proviso: "},
		{action: "_ = next() + n", want: noModule + "holds (3 states"},
		{action: "_ = n + next()", want: noModule + "proviso: m.go:7: the yaegi back end cannot tell in which order"},
		{action: `b := []byte("a"); _ = string(b) + func() string { b[0]++; return "" }()`, want: noModule + "proviso: m.go:7: the yaegi back end cannot tell"},
		{imports: "type T struct{ n int }; func (t T) m(int) {}; func (t *T) up() int { t.n++; return 0 }", action: "p := new(T); p.m(p.up())", want: noModule + "proviso: m.go:7: the yaegi back end cannot tell"},
		{action: "_ = 1/n + next()", want: noModule + "proviso: m.go:7: the yaegi back end cannot tell in which order"},
		{action: "_ = complex(float64(n), 1)", want: noModule + "proviso: m.go:7: the yaegi back end cannot run"},
		{action: `n = "one"`, want: noModule + "proviso: m.go:7:81: cannot use"},
		{action: "n = )", want: noModule + "proviso: m.go:7:81: expected operand"},
		{imports: `import _ "net/http"`, want: noModule + "proviso: m.go:2:10: could not import net/http (the yaegi back end"},
		{imports: `import _ "unsafe"`, want: noModule + "proviso: m.go:2:10: could not import unsafe"},
		{imports: `import "os"`, action: "os.Getwd()", want: noModule + "proviso: m.go:7:80: undefined: os.Getwd (the yaegi back end"},
	}
	if testing.Short() {
		tests = tests[:1]
	}
	for _, test := range tests {
		dir, err := filepath.EvalSymlinks(t.TempDir())
		must(t, err)
		text := strings.NewReplacer("IMPORT", test.imports, "ACTION", cmp.Or(test.action, "_ = n")).Replace(model)
		must(t, os.WriteFile(filepath.Join(dir, "m.go"), []byte(text), 0o666))
		if got := proviso(t, dir, []string{"PROVISO_CACHE=" + t.TempDir()}, "check .:M "+test.args); !strings.HasPrefix(got, test.want) {
			t.Errorf("%+v:\n%s", test, got)
		}
	}
}
