package guard_test

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/verb"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/learn"
	"github.com/proviso-go/proviso/runner/internal/host/guard"
)

func TestNew(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix links")
	}
	t.Chdir(t.TempDir())
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	assumption := "proof/assumption-" + strings.Repeat("0", 32) + ".fsp"
	t.Setenv("GOFLAGS", "-modfile=alt.mod -overlay=overlay.json")
	for name, content := range map[string]string{
		"m.lts": "P", assumption: "S0", "go.mod": "module x", "alt.mod": "module x", "overlay.json": `{"Replace": {"pkg/more.go": "more.txt"}}`, "more.txt": "package m",
		"pkg/m.go": `package m; import "x/lib"`, "pkg/own.go": "own", "pkg/empty.go": "", "pkg/old.trace": "{}",
		"lib/lib.go": "package lib\nimport _ \"embed\"\n//go:embed limit.txt\nvar limit string", "lib/limit.txt": "3",
	} {
		must(os.MkdirAll(filepath.Dir(name), 0o777))
		must(os.WriteFile(name, []byte(content), 0o666))
	}
	must(os.Link("m.lts", "hard"))
	must(os.Link("pkg/m.go", "hard.log"))
	for link, target := range map[string]string{"soft": "m.lts", "here": ".", "dangling": "here/new/x", "source": "pkg/m.go", "loop": "loop", "model.go": "m.lts"} {
		must(os.Symlink(target, link))
	}
	generate := &job.Verb{
		Name: "generate", Files: []config.Key{config.Output, learn.OutputFile},
		Source: &job.Source{Key: config.Output, Owns: func(old string) bool { return old == "own" }},
	}
	for settings, want := range map[string]string{
		"target=m.lts:P trace.outputFile=soft":                                "the model's own file",
		"target=soft trace.outputFile=here/here/m.lts":                        "the model's own file",
		"target=pkg:M trace.outputFile=lib/limit.txt":                         "a file of the model's package",
		"target=pkg:M trace.outputFile=alt.mod":                               "a file of the model's package",
		"target=pkg:M trace.outputFile=overlay.json":                          "a file of the model's package",
		"target=pkg:M trace.outputFile=more.txt":                              "a file of the model's package",
		"target=m.lts log.output=hard":                                        "the model's own file",
		"target=pkg:M log.output=hard.log":                                    "a file of the model's package",
		"target=pkg:M trace.outputFile=pkg/old.trace":                         "",
		"target=m.lts trace.outputFile=source":                                "is source code",
		"target=m.lts trace.outputFile=loop/x choice.trace=loop/y":            "",
		"trace.outputFile=dangling choice.trace=new/x":                        "is also the output of",
		"trace.outputFile=dangling choice.trace=new/y":                        "",
		"shell=verify verify.proof=proof part1.target=" + assumption:          "the file of part1.target",
		"shell=recheck verify.proof=proof log.output=" + assumption:           "is also the output of",
		"shell=verify verify.proof=new log.output=new/manifest.proviso.json":  "is also the output of",
		"shell=verify target=pkg:M verify.proof=pkg":                          "",
		"shell=learn assumption.file=hard assumption.outputFile=hard":         "",
		"shell=revalidate assumption.file=hard report.console.file=hard":      "the file of assumption.file",
		"shell=generate target=pkg:M output=pkg/own.go":                       "",
		"shell=generate target=pkg:M output=pkg/empty.go":                     "",
		"shell=generate target=pkg:M output=pkg/m.go":                         "was not written by proviso generate",
		"shell=generate target=m.lts output=model.go":                         "was not written by proviso generate",
		"shell=generate output=new.go assumption.outputFile=here/new.go":      "is also the output of",
		"shell=generate output=new.go assumption.outputFile=here/pkg/own.go ": "is source code",
	} {
		cfg, err := config.New(strings.Fields(settings)...)
		must(err)
		_, err = guard.New(cmp.Or(job.Find(verb.Table, cfg.Word(config.Shell)), generate), cfg)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", settings, err, want)
		}
	}
}
