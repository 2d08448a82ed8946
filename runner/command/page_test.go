package command_test

import (
	"encoding/json"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"testing"
)

// pressKeys is added to a page. It notes what is shown at first and after each key, and anything
// that the page has loaded, in an element of its own.
const pressKeys = `<script>
const texts = selector => [...document.querySelectorAll(selector)].map(e => e.textContent).join("|");
const seen = [];
for (const key of ["", "ArrowRight", "End", "ArrowLeft", "ArrowRight", "ArrowRight", "Home"]) {
	document.dispatchEvent(new KeyboardEvent("keydown", {key}));
	seen.push([".step.current b", ".node.lit text:first-of-type", ".step.current ins", ".row.current .number"].map(texts).join(" / "));
}
seen.push(texts("#verdict"), texts("#coverage .node.missed text:first-of-type"), texts("header .defect"));
seen.push(document.scripts.length + " scripts, " + performance.getEntriesByType("resource").length + " loads");
document.body.innerHTML = "<output></output>";
document.querySelector("output").textContent = JSON.stringify(seen);
</script>`

const hostile = `</script><script>alert"*/"</script>`

func TestPageInChromium(t *testing.T) {
	if testing.Short() {
		t.Skip("is slow")
	}
	if _, err := exec.LookPath("chromium"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("chromium is not installed")
	}
	t.Parallel()
	dir := t.TempDir()
	model := `<scxml xmlns="http://www.w3.org/2005/07/scxml" datamodel="ecmascript"><datamodel><data id="n" expr="0"/></datamodel>
<state id="idle"><transition event="go" target="busy"><assign location="n" expr="7"/></transition></state>
<state id="busy"><transition event="stop" target="` + html.EscapeString("<b>stuck") + `"/></state>
<state id="&lt;b>stuck"/><state id="` + html.EscapeString(hostile) + `"/></scxml>`
	must(t, os.WriteFile(filepath.Join(dir, "m.scxml"), []byte(model), 0o666))
	must(t, os.WriteFile(filepath.Join(dir, "pace.fsp"), []byte("PACE = (go -> stop -> STOP)."), 0o666))
	check := exec.Command("proviso", "check", "m.scxml", "pace.fsp", "--html", "page.html")
	check.Dir = dir
	printed, _ := check.CombinedOutput()
	if check.ProcessState.ExitCode() != 1 {
		t.Fatalf("%s", printed)
	}
	path := filepath.Join(dir, "page.html")
	page, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, append(page, pressKeys...), 0o666))
	dom, err := exec.CommandContext(t.Context(), "chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
		"--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir="+filepath.Join(dir, "profile"), "--dump-dom", "file://"+path).Output()
	must(t, err)
	output := regexp.MustCompile(`(?s)<output>(.*)</output>`).FindSubmatch(dom)
	if output == nil {
		t.Fatalf("the script did not run:\n%s", dom)
	}
	var got []string
	must(t, json.Unmarshal([]byte(html.UnescapeString(string(output[1]))), &got))
	start, first, last := "start / idle|PACE /  / ", "go / busy|PACE after go / 7 / 1", "stop / <b>stuck|STOP /  / 2"
	if want := []string{start, first, last, first, last, last, start, "violated", hostile, "deadlock: no step is possible for m in <b>stuck; PACE in STOP",
		"2 scripts, 0 loads"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got\n%q\nwant\n%q", got, want)
	}
}
