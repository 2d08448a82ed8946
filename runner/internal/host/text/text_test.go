package text

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, path, want string) {
	t.Helper()
	if got, err := ReadFile(path); got != want || err != nil {
		t.Errorf("%s holds %q, %v, want %q", path, got, err, want)
	}
}

func TestReadFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	if _, err := ReadFile(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("missing file: %v", err)
	}
	for data, want := range map[string]string{
		"":                      "",
		"é\r\n":                 "é\n",
		"\xef\xbb\xbfé":         "é",
		"\xff\xfe\xe9\x00a\x00": "éa",
		"\xfe\xff\x00\xe9\x00a": "éa",
		"\uFFFD":                "\uFFFD",
	} {
		check(t, os.WriteFile(path, []byte(data), 0o666))
		wantText(t, path, want)
	}
	check(t, os.Truncate(path, maxSize+1))
	if _, err := ReadFile(path); err == nil || !strings.Contains(err.Error(), "limit of 64 MiB") {
		t.Errorf("large file: %v", err)
	}
}

func TestEncodings(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	declare := func(encoding string) string { return `<?xml version="1.0" encoding="` + encoding + `"?>` + "\n" }
	for _, test := range []struct {
		read       func(string) (string, error)
		data, want string // the end of the text, or of the error's place and cause
	}{
		{ReadFile, "a\rb\r\nz\xe4hlen", "f:3: the line is not UTF-8"},
		{ReadFile, "\xef\xbb\xbf\n\xc3", "f:2: the line is not UTF-8"},
		{ReadXML, "<a>\n\xe4</a>", "f:2: the line is not UTF-8"},
		{ReadXML, declare("UTF-8") + "\xe4", "f:2: the line is not UTF-8"},
		{ReadXML, declare("ISO-8859-1") + "z\xe4hlen\r\nz\xf6hlen", "zählen\nzöhlen"},
		{ReadXML, declare("windows-1251") + "\xe4\xe0", "да"},
		{ReadXML, declare("Shift_JIS") + "\x82\xa0", "あ"},
		{ReadXML, declare("Shift_JIS") + "\x82\n", "f:2: the line is not in Shift_JIS"},
		{ReadXML, "<?xml version='1.0' encoding = 'latin1'?>z\xe4hlen", "zählen"},
		{ReadXML, declare("US-ASCII") + "zählen", "zählen"},
		{ReadXML, declare("utf-16") + "zählen", "zählen"},
		{ReadXML, "\ufeff" + declare("ISO-8859-1") + "zählen", "zählen"},
		{ReadXML, declare("Klingon"), `f:1: the encoding "Klingon" is not supported`},
	} {
		check(t, os.WriteFile(path, []byte(test.data), 0o666))
		got, err := test.read(path)
		if err != nil {
			got, _, _ = strings.Cut(strings.ReplaceAll(err.Error(), ",", ";"), ";")
		}
		if !strings.HasSuffix(got, test.want) {
			t.Errorf("%q gives %q, want %q", test.data, got, test.want)
		}
	}
	const stray = "z\xe4hlen\n"
	check(t, iotest.TestReader(Decode(strings.NewReader(stray)), []byte(stray)))
}

func TestLineBreaks(t *testing.T) {
	const n = 1000 // so that breaks fall on the edges of buffers
	data, want := strings.Repeat("a\r\nb\r\r\n\nc\r.", n), strings.Repeat("a\nb\n\n\nc\n.", n)
	for _, r := range []io.Reader{strings.NewReader(data), iotest.OneByteReader(strings.NewReader(data))} {
		check(t, iotest.TestReader(Decode(r), []byte(want)))
	}
}

// What a kill would leave is what is there while the file is written.
func TestNewFileAppearsWhole(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	check(t, WriteTo(path, func(w io.Writer) error {
		_, err := io.WriteString(w, "new")
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("the file is there before it is whole: %v", err)
		}
		return err
	}))
	wantText(t, path, "new")
}

func TestWriteFile(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "folder")
	path := filepath.Join(dir, "f")
	for _, s := range []string{"first, long", "second", ""} {
		check(t, WriteFile(path, []byte(s)))
		wantText(t, path, s)
	}
	if entries, err := os.ReadDir(dir); len(entries) != 1 || err != nil {
		t.Errorf("the folder holds %v, %v", entries, err)
	}
	for _, bad := range []string{dir, filepath.Join(path, "below")} {
		if err := WriteFile(bad, nil); err == nil || !strings.Contains(err.Error(), bad) {
			t.Errorf("writing %s: %v", bad, err)
		}
	}
}

func TestFailureKeepsTheOldFile(t *testing.T) {
	// The name fits the file system, but that of the temporary file does not.
	path := filepath.Join(t.TempDir(), strings.Repeat("n", 250))
	if err := WriteFile(path, []byte("new")); err == nil {
		t.Fatal("no error")
	}
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a failure left a new file: %v", err)
	}
	check(t, os.WriteFile(path, []byte("old"), 0o666))
	if err := WriteFile(path, []byte("new")); err == nil {
		t.Fatal("no error")
	}
	wantText(t, path, "old")
}

func TestWriteThroughLink(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix links and permissions")
	}
	dir := t.TempDir()
	link, target := filepath.Join(dir, "link"), filepath.Join(dir, "target")
	check(t, os.Symlink("target", link))
	check(t, WriteFile(link, []byte("dangling")))
	wantText(t, target, "dangling")
	check(t, os.Chmod(target, 0o640))
	check(t, WriteFile(link, []byte("again")))
	wantText(t, target, "again")
	info, err := os.Stat(target)
	check(t, err)
	if info.Mode() != 0o640 {
		t.Errorf("mode %v, want 0640", info.Mode())
	}
}

func TestWriteInPlace(t *testing.T) {
	check(t, WriteFile(os.DevNull, []byte("gone")))

	out, err := os.Create(filepath.Join(t.TempDir(), "out"))
	check(t, err)
	defer func(old *os.File) { os.Stdout = old }(os.Stdout)
	os.Stdout = out
	_, err = out.WriteString("report, ")
	check(t, errors.Join(err, WriteFile(out.Name(), []byte("interface")), out.Close()))
	wantText(t, out.Name(), "report, interface")
}
