package command_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/engine/report"
)

var (
	stackSeed     = flag.Uint64("stack.seed", 1, "the seed of the first random program")
	stackPrograms = flag.Int("stack.programs", 1, "how many random programs to monitor")
)

const stackPrelude = `package main

import "os"

type File struct{ name string; n int }
type Pair struct{ n [3]int; f File }
type Large struct{ n [200]int; f File }

var opened, turn int

//go:noinline
func (f *File) Open() { opened++ }

//go:noinline
func (f *File) Read() { f.n++ }

//go:noinline
func (f *File) Close() {}

//go:noinline
func made() File { return File{name: "made"} }

//go:noinline
func lend(f *File, depth int) int {
	var pad [64]int
	if depth == 0 { f.Read(); return 0 }
	return lend(f, depth-1) + pad[depth%64]
}

//go:noinline
func take(f File) { f.Open(); for range 2 { f.Read() } }

//go:noinline
func coin() bool { turn = (turn*75 + 74) % 65537; return turn%4 != 0 }

func main() { for range 2 { body() }; os.Stderr.Write(make([]byte, opened)) }
`

// randomBlock opens each of its objects once, and reads those in scope. A watcher that merges two
// objects sees a second open, and one that splits an object sees a read with none.
func randomBlock(random *rand.Rand, depth int, scope []string) string {
	var b strings.Builder
	for range 2 + random.IntN(3) {
		name := fmt.Sprint("v", len(scope))
		switch kind := random.IntN(10); {
		case kind < 3 || scope == nil:
			forms := [][2]string{
				{"var %s File", ""}, {"%s := &File{}", ""}, {"%s := new(File)", ""}, {"%s := made()", ""}, {`%s := File{"x", turn}`, ""},
				{"%s := &Pair{}", ".f"}, {"var %s [2]File", "[1]"}, {"%s := make([]File, 2)", "[0]"}, {"var %s Large", ".f"},
			}
			form := forms[random.IntN(len(forms))]
			scope = append(scope[:len(scope):len(scope)], name+form[1])
			fmt.Fprintf(&b, form[0]+"\n%s%s.Open()\n", name, name, form[1])
		case kind < 6 && depth > 0:
			forms := []string{"for range 2 {\n%s}\n", "if coin() {\n%s}\n", "for {\n%sif coin() { break }\n}\n", "func() {\n%s}()\n"}
			fmt.Fprintf(&b, forms[random.IntN(len(forms))], randomBlock(random, depth-1, scope))
		default:
			forms := []string{"%s.Read()\n", "%s.n = turn\n", "lend(%s.self(), 200)\n", "take(File{n: %s.n})\n"}
			object := scope[random.IntN(len(scope))]
			fmt.Fprintf(&b, forms[random.IntN(len(forms))], object)
		}
	}
	return b.String()
}

// TestRandomStacks compares the number of objects that the verb monitor counts with the program's own count.
func TestRandomStacks(t *testing.T) {
	if testing.Short() {
		t.Skip("is slow")
	}
	need(t, mayTrace())
	if runtime.GOARCH != "amd64" {
		t.Skip("stack slots are followed only on amd64")
	}
	dir, undecided := t.TempDir(), 0
	for seed := *stackSeed; seed < *stackSeed+uint64(*stackPrograms); seed++ {
		source := stackPrelude + "func (f *File) self() *File { return f }\nfunc body() {\nfor range 2 {\n" + randomBlock(rand.New(rand.NewPCG(seed, 0)), 3, nil) + "}\n}\n"
		must(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte(source), 0o666))
		flags := []string{"-N -l", ""}[seed%2]
		if output, err := exec.Command("go", "build", "-C", dir, "-gcflags="+flags, "-o", "program.exe", "main.go").CombinedOutput(); err != nil {
			t.Fatalf("seed %d: %v\n%s\n%s", seed, err, output, source)
		}
		var opened strings.Builder
		cmd := exec.Command("proviso", "monitor", "testdata/files/file.fsp", "--type", "main.File", "--json", "--max-time", "1m", "--", filepath.Join(dir, "program.exe"))
		cmd.Stderr = &opened
		output, _ := cmd.Output()
		var r report.Report
		must(t, json.Unmarshal(output, &r))
		switch {
		case strings.Contains(r.Reason, "cannot be told from the old"):
			undecided++
			t.Logf("seed %d: %s\n%s", seed, r.Reason, source)
		case r.Verdict != report.Holds || r.Objects != opened.Len():
			t.Errorf("seed %d, with %d objects: %s\n%s", seed, opened.Len(), output, source)
		}
	}
	if undecided > *stackPrograms/10 {
		t.Errorf("%d of %d programs are undecided", undecided, *stackPrograms)
	}
}
