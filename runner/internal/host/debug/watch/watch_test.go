package watch

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
)

func watcher(t testing.TB) *Watcher {
	t.Helper()
	return watcherOf(t, "S0 = (open -> S1), S1 = (read -> S1 | close -> S0).")
}

func watcherOf(t testing.TB, text string) *Watcher {
	t.Helper()
	spec, err := fsp.ParseInterface(t.Context(), "file.fsp", text)
	if err != nil {
		t.Fatal(err)
	}
	w, err := New("file.fsp", spec)
	if err != nil {
		t.Fatal(err)
	}
	w.AllErrors = true
	return w
}

func check(w *Watcher, in io.Reader) (*report.Report, error) {
	return Log{Name: "log", Event: "msg", Instance: "id"}.Check(context.Background(), w, in)
}

func line(event string, id int) string { return fmt.Sprintf(`{"msg":%q,"id":%d}`+"\n", event, id) }

var events = []string{"open", "read", "close"}

// The reference is a regular expression over the events' initials.
func TestAgainstRegexp(t *testing.T) {
	legal := regexp.MustCompile(`^(or*c)*(or*)?$`)
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		var log strings.Builder
		var want, got []string
		words := [3]string{}
		for n := range 1 + random.IntN(12) {
			id, event := random.IntN(len(words)), events[random.IntN(3)]
			for range 4 { // most events are legal
				if !legal.MatchString(words[id] + event[:1]) {
					event = events[random.IntN(3)]
				}
			}
			if legal.MatchString(words[id]) && !legal.MatchString(words[id]+event[:1]) {
				want = append(want, fmt.Sprint("log:", n+1, " ", len(words[id])+1))
			}
			words[id] += event[:1]
			log.WriteString(line(event, id))
		}
		r, err := check(watcher(t), strings.NewReader(log.String()))
		if err != nil {
			t.Fatal(err)
		}
		for _, v := range r.Violations {
			got = append(got, fmt.Sprint(v.Place, " ", len(v.Trace)))
		}
		if !slices.Equal(got, want) || (r.Verdict == report.Holds) != (want == nil) {
			t.Fatalf("%s: %q, want %q in\n%s", r.Verdict, got, want, &log)
		}
	}
}

func TestOldObject(t *testing.T) {
	for word, want := range map[string]bool{"read close open": true, "open read": true, "close close": false, "read open": false} {
		w := watcher(t)
		o, got := w.OldObject(), true
		for event := range strings.FieldsSeq(word) {
			got = got && w.Step(o, Call{Event: slices.Index(w.alphabet, event)}) == nil
		}
		if got != want {
			t.Errorf("%s is legal: %v, want %v", word, got, want)
		}
	}
}

func TestForms(t *testing.T) {
	open := line("open", 1)
	for name, c := range map[string]struct{ log, want string }{
		"no final newline": {open + strings.TrimSpace(open), "violated"},
		"CRLF and marks":   {strings.Repeat("\ufeff"+strings.ReplaceAll(open, "\n", "\r\n"), 2), "violated"},
		"escapes":          {open + `{"m\u0073g":"op\u0065n","id":"\u0031"}`, "violated"},
		"case and blanks":  {open + line(" OPEN ", 1), "violated"},
		"repeated field":   {open + `{"msg":"open","id":1,"msg":"hello"}`, "violated"},
		"inner field":      {open + `{"msg":"hello","id":1,"a":{"msg":"open"}}`, "holds"},
		"cut":              {open + open[:12], "incomplete log:2: the last line is cut short"},
		"cut within":       {open[:12] + "\n" + open, "log:1: the line is not a JSON object"},
		"two on a line":    {strings.TrimSpace(open) + strings.TrimSpace(open), "log:1: the line is not a JSON object"},
		"Latin-1":          {open + "{\"msg\":\"open\",\"id\":\"\xe4\"}\n", "log:2: the line is not UTF-8"},
		"null":             {open + "null\n", "log:2: the line is not a JSON object"},
		"null instance":    {`{"msg":"open","id":null}`, "log:1: the event open has no string or number"},
		"empty":            {"", "incomplete no line of log"},
		"long":             {open + `{"msg":"` + strings.Repeat("x", maxLine) + `"}`, "log:2: the line is longer than the limit of 16 MiB"},
	} {
		r, err := check(watcher(t), strings.NewReader(c.log))
		got := fmt.Sprint(err)
		if err == nil {
			got = r.Verdict + " " + r.Reason
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
	if _, err := check(watcher(t), io.MultiReader(strings.NewReader(open), iotest.ErrReader(io.ErrNoProgress))); err == nil {
		t.Error("a failed read is not reported")
	}
}

type readFunc func([]byte) (int, error)

func (f readFunc) Read(p []byte) (int, error) { return f(p) }

func TestLongHistory(t *testing.T) {
	const reads = 100_000
	var heap []uint64
	measure := readFunc(func([]byte) (int, error) {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		heap = append(heap, stats.HeapAlloc)
		return 0, io.EOF
	})
	body := strings.Repeat(line("read", 1), reads)
	r, err := check(watcher(t), io.MultiReader(strings.NewReader(line("open", 1)), measure, strings.NewReader(body), measure, strings.NewReader(line("open", 1))))
	runtime.KeepAlive(body)
	if err != nil {
		t.Fatal(err)
	}
	if growth := int64(heap[1] - heap[0]); growth > reads {
		t.Errorf("%d lines have taken %d bytes", reads, growth)
	}
	v := r.Violations[0]
	if v.Earlier != reads+2-keptCalls || v.Calls[0].Place != fmt.Sprint("log:", v.Earlier+1) || v.Trace[keptCalls-1] != "open" {
		t.Errorf("%d earlier calls, and then %v", v.Earlier, v.Calls)
	}
}

func FuzzLog(f *testing.F) {
	f.Add(line("open", 1) + `{"msg":"Read","id":"1","a":{"b":[null]}}` + "\r\n" + `{"msg":"clo`)
	f.Fuzz(func(t *testing.T, log string) {
		whole, err := check(watcher(t), strings.NewReader(log))
		dripped, drippedErr := check(watcher(t), iotest.OneByteReader(strings.NewReader(log)))
		switch {
		case fmt.Sprint(err) != fmt.Sprint(drippedErr) || err == nil && whole.Text(report.Style{Topics: topics}) != dripped.Text(report.Style{Topics: topics}):
			t.Errorf("the result depends on how the log arrives: %v, %v, and then %v, %v", whole, err, dripped, drippedErr)
		case err != nil && !strings.HasPrefix(err.Error(), "log:"):
			t.Errorf("the error has no place: %v", err)
		}
	})
}

var topics = []string{"error", "trace", "result", "statistics"}
