package command_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

var samples = map[string]string{
	"m.lts": "// é\nP = (a -> Q),\nQ = (b -> STOP).\n",
	"m.aut": "des (0,2,3)\n(0,\"café\",1)\n(1,b,2)\n",
	"m.scxml": `<scxml version="1.0">
<state id="été">
<transition event="arrêt"/>
<transition event="b" target="z"/>
</state>
<state id="z"/>
</scxml>
`,
	"m.tck":   "# é\nsystem:s\nevent:a\nprocess:P\nlocation:P:l{initial:}\nlocation:P:z{labels:bad}\nedge:P:l:z:a\n",
	"m.es":    "// é\narrêt\narrêt\nb\n",
	"m.ec":    "// é\narrêt * b\n",
	"m.jpf":   "# é\ntarget = m.scxml\nsc.script = m.es\n",
	"m.svl":   "-- é\n% DEFAULT_PROCESS_FILE=\"m.lts\"\ndeadlock of P\n",
	"i.fsp":   "S0 = ( a -> S1 ),\nS1 = ( b -> S0 ).\n",
	"m.jsonl": "{\"msg\":\"a\"}\n{\"msg\":\"é\"}\n{\"msg\":\"a\"}\n",
	"bad.lts": "P = (a -> P), // x\n/*é*/ P = STOP.\n",
	"bad.es":  "a // x\n}\n",
	"bad.aut": "des (0,1,1)\n(0,a,1)\n",
	"bad.tck": "system:s # x\nsystem:t\n",
	"bad.svl": "-- x\ndeadlock A\n",
	"m.trace": `{
"format": "proviso trace", "version": 1,
"settings": {"target": "m.aut"},
"violation": {"kind": "deadlock", "message": "no step is possible for m in S2"},
"steps": [{}, {"event": "café"}, {"event": "b"}]
}
`,
}

// TestSavedForms requires the same violation or error, at the same line, however the files were saved.
func TestSavedForms(t *testing.T) {
	forms := []func(string) string{
		strings.Clone,
		func(s string) string { return "\ufeff" + strings.ReplaceAll(strings.TrimSpace(s), "\n", " \t\r\n\t") },
		func(s string) string {
			s, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(s, "\n", "\r"))
			must(t, err)
			return s
		},
	}
	var dirs []string
	for _, form := range forms {
		dir := filepath.Join(t.TempDir(), "un été")
		must(t, os.Mkdir(dir, 0o777))
		for name, content := range samples {
			must(t, os.WriteFile(filepath.Join(dir, name), []byte(form(content)), 0o666))
		}
		dirs = append(dirs, dir)
	}
	for args, trace := range map[string]string{
		"check m.lts":                       `["a","b"]`,
		"check m.tck +labels=bad":           `["a"]`,
		"m.jpf":                             `["arrêt","arrêt","b"]`,
		"check m.scxml +sc.constraint=m.ec": `["arrêt","b"]`,
		"svl m.svl":                         `["a","b"]`,
		"monitor i.fsp --log m.jsonl":       `["a","a"]`,
		"replay m.trace":                    `["café","b"]`,
	} {
		var want string
		for i, dir := range dirs {
			cmd := exec.Command("proviso", append(strings.Fields(args), "--json")...)
			cmd.Dir = dir
			out, _ := cmd.Output()
			got := strings.ReplaceAll(string(out), filepath.Base(filepath.Dir(dir))+"/un été", "")
			if i == 0 {
				want = got
			}
			if cmd.ProcessState.ExitCode() != 1 || !strings.Contains(got, `"trace":`+trace) || args != "svl m.svl" && got != want {
				t.Errorf("%s, in form %d: %v\n%s\nwant the trace %s, as in\n%s", args, i, cmd.ProcessState, got, trace, want)
			}
		}
	}
	for args, want := range map[string]string{
		"check bad.lts":                 "bad.lts:2:",
		"check m.lts +sc.script=bad.es": "bad.es:2:",
		"check bad.aut":                 "bad.aut:2:",
		"check bad.tck":                 "bad.tck:2:",
		"svl bad.svl":                   "bad.svl:2:",
	} {
		for i, dir := range dirs {
			cmd := exec.Command("proviso", strings.Fields(args)...)
			cmd.Dir = dir
			if out, _ := cmd.CombinedOutput(); !strings.Contains(string(out), want) {
				t.Errorf("%s, in form %d: %s\nwant %q", args, i, out, want)
			}
		}
	}
}

// Names that differ in one byte which is not UTF-8 never become one.
func TestLatin1(t *testing.T) {
	const chart = "<scxml version=\"1.0\">\n<state id=\"s\"><transition event=\"z\xe4hlen\"/><transition event=\"z\xf6hlen\" target=\"z\"/></state><state id=\"z\"/></scxml>"
	dir := t.TempDir()
	for name, content := range map[string]string{
		"declared.scxml": `<?xml version="1.0" encoding="ISO-8859-1"?>` + chart,
		"bare.scxml":     chart,
		"m.svl":          `deadlock of "declared.scxml"`,
		"m.lts":          "P = (a -> P).",
		"a.es":           "a\narr\xeat",
		"q.es":           "a\n\"arr\xeat\"",
		"a.aut":          "des (0,1,2)\n(0,\"z\xe4hlen\",1)\n",
		"o.aut":          "des (0,1,2)\n(0,\"z\xf6hlen\",1)\n",
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666))
	}
	for args, want := range map[string]string{
		"check declared.scxml":        "1. zöhlen",
		"svl m.svl":                   "1. zöhlen",
		"check bare.scxml":            "bare.scxml:2: the line is not UTF-8",
		"check m.lts +sc.script=a.es": "a.es:2: the line is not UTF-8",
		"check m.lts +sc.script=q.es": "q.es:2: the line is not UTF-8",
		"compare a.aut o.aut":         "a.aut:2:4: the label is not UTF-8",
	} {
		cmd := exec.Command("proviso", strings.Fields(args)...)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), want) {
			t.Errorf("%s: %v\n%s\nwant %q", args, err, out, want)
		}
	}
}

// Whatever a cap leaves of the address space is the model's, and nothing is logged about it.
func TestCappedMemory(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs Linux's ulimit -v")
	}
	path := filepath.Join(t.TempDir(), "m.aut")
	must(t, os.WriteFile(path, []byte("des (0,1,1000000000)\n(0,a,0)\n"), 0o666))
	for _, kiB := range []string{"3000000", "6000000"} {
		out, err := exec.Command("/bin/sh", "-c", `ulimit -v $1 && exec proviso check "$2"`, "sh", kiB, path).CombinedOutput()
		if err != nil || !strings.HasPrefix(string(out), "holds (1 state") {
			t.Errorf("under %s KiB: %v\n%.200s", kiB, err, out)
		}
	}
}

// A job that needs more than the cap allows is incomplete, in the command and in a driver.
func TestStarvation(t *testing.T) {
	if runtime.GOOS != "linux" || testing.Short() {
		t.Skip("is slow, and needs Linux's ulimit -v")
	}
	dir := t.TempDir()
	for name, content := range map[string]string{
		"m.lts": "P = (a -> P).",
		"long.trace": `{"format":"proviso trace","version":1,"settings":{"target":"m.lts"},"violation":{"kind":"property"},"steps":[{}` +
			strings.Repeat(",{}", 20_000_000) + "]}",
		"m.go": `package m
import sc "github.com/proviso-go/proviso/statechart"
func M() *sc.Chart {
	var b []byte
	c := sc.New("c").Data(&b)
	c.State("s").On("e").Do(func(*sc.Step) { b = make([]byte, 1<<32) })
	return c
}
func Late() *sc.Chart {
	var b []byte
	c := sc.New("c").Data(&b)
	first, second, third := c.State("first"), c.State("second"), c.State("third")
	first.On("bad").Fail("bad")
	first.On("next").Goto(second)
	second.On("next").Goto(third)
	third.On("e").Do(func(*sc.Step) { b = make([]byte, 1<<32) })
	return c
}`,
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666))
	}
	late := exec.Command("/bin/sh", "-c", "ulimit -v 3000000 && exec proviso check .:Late --backend yaegi +search.multiple_errors=true")
	late.Dir = dir
	if out, _ := late.CombinedOutput(); !strings.Contains(string(out), "violated: only the first violation is known") {
		t.Errorf("the violation before the step that starves is lost: %v\n%.500s", late.ProcessState, out)
	}
	for _, args := range []string{"replay long.trace", "check .:M --backend yaegi"} {
		cmd := exec.Command("/bin/sh", "-c", "ulimit -v 3000000 && exec proviso "+args+" --json")
		cmd.Dir = dir
		out, _ := cmd.CombinedOutput()
		if want := `{"verdict":"incomplete","reason":"the system had no more memory to give"`; !json.Valid(out) || !bytes.HasPrefix(out, []byte(want)) || cmd.ProcessState.ExitCode() != 3 {
			t.Errorf("%s: %v\n%.500s", args, cmd.ProcessState, out)
		}
	}
}
