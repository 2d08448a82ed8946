//go:build linux

package benchmarks_test

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// editedModel is a small model. Each edit changes the number in its action, and so the compiled code.
const editedModel = `package door

import sc "github.com/proviso-go/proviso/statechart"

func Door() *sc.Chart {
	opened, stamp := 0, 0
	c := sc.New("door").Data(&opened, &stamp)
	closed, open := c.State("closed"), c.State("open")
	closed.On("open").Goto(open).Do(func(*sc.Step) { opened, stamp = (opened+1)%%%d, %d })
	open.On("close").Goto(closed)
	return c.Invariant("few", func() bool { return opened < 100 })
}
`

const importsModel = `package main

import (
	"fmt"

	"example.com/edited/door"
)

func main() { fmt.Println(door.Door() != nil) }
`

// BenchmarkEdit compares the time from an edit to a verdict with that from an edit to a small
// program that imports the model. The two take turns, and each counts with its best run.
func BenchmarkEdit(b *testing.B) {
	const runs = 10
	proviso, root := build(b), b.TempDir()
	repo, err := filepath.Abs("../..")
	if err != nil {
		b.Fatal(err)
	}
	write := func(name, text string) {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			b.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			b.Fatal(err)
		}
	}
	write("go.mod", fmt.Sprintf("module example.com/edited\n\ngo 1.25.0\n\nrequire %[1]s v0.0.0\n\nreplace %[1]s => %q\n", "github.com/proviso-go/proviso", repo))
	write("main.go", importsModel)
	// No earlier run has had this stamp, so Go's own cache cannot know the package.
	edit := func(limit int) { write("door/door.go", fmt.Sprintf(editedModel, limit, time.Now().UnixNano())) }
	b.Setenv("PROVISO_CACHE", b.TempDir())
	b.Chdir(root)

	check := measurement{seconds: math.Inf(1), cpu: math.Inf(1)}
	goBuild := check
	for i := range runs + 1 {
		limit := i + 2
		edit(limit)
		c := proviso.once(b, "check", "door:Door", "+vm.backend=native")
		c.want(b, "holds")
		if want := 2*limit + 1; c.States != want {
			b.Fatalf("after edit %d the model has %d states, and should have %d", i, c.States, want)
		}
		edit(limit)
		g, _ := measure(b, exec.Command("go", "build", "-o", "program", "."))
		if i > 0 { // the first fills the caches
			check.seconds, check.cpu = min(check.seconds, c.seconds), min(check.cpu, c.cpu)
			goBuild.seconds, goBuild.cpu = min(goBuild.seconds, g.seconds), min(goBuild.cpu, g.cpu)
		}
	}
	report(b, map[string]float64{
		"check-s": check.seconds, "build-s": goBuild.seconds, "check/build": check.seconds / goBuild.seconds,
		"check-cpu-s": check.cpu, "build-cpu-s": goBuild.cpu, "check/build-cpu": check.cpu / goBuild.cpu,
	})
}
