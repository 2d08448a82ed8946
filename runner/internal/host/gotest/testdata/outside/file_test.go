package outside

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// branch gives the test two executions.
func branch() {
	var mu sync.Mutex
	f := func() { mu.Lock(); defer mu.Unlock() }
	both(f, f)
}

// many runs f in so many goroutines that the search ends only if they all commute.
func many(f func(i int)) {
	var wg sync.WaitGroup
	for i := range 16 {
		wg.Go(func() { f(i) })
	}
	wg.Wait()
}

func TestHoldsOutput(t *testing.T) {
	text := slog.New(slog.NewTextHandler(os.Stdout, nil))
	many(func(i int) {
		fmt.Println(i)
		log.Print(i)
		slog.Info("default", "i", i)
		text.Info("text", "i", i)
	})
}

func TestRaceDespiteLog(t *testing.T) {
	n := 0
	both(func() { n++; log.Print() }, func() { log.Print(); n++ })
}

func TestAssertionOrderOfLog(t *testing.T) {
	var b bytes.Buffer
	l := log.New(&b, "", 0)
	both(func() { l.Print("a") }, func() { l.Print("b") })
	if b.String() != "a\nb\n" {
		t.Fatal(b.String())
	}
}

func TestHoldsDirectoriesApart(t *testing.T) {
	many(func(int) {
		dir := must(os.MkdirTemp("", ""))
		defer os.RemoveAll(dir)
		check(os.MkdirAll(dir+"/a/b", 0o777))
		check(os.WriteFile(dir+"/a/f", must(os.ReadFile("go.mod")), 0o666))
		check(os.Rename(dir+"/a/f", dir+"/g"))
		if len(must(os.ReadDir(dir))) != 2 {
			t.Error("not two entries")
		}
	})
}

func TestHoldsRoot(t *testing.T) {
	dir := t.TempDir()
	check(os.CopyFS(dir, os.DirFS(filepath.Dir(must(os.CreateTemp(t.TempDir(), "")).Name()))))
	root := must(os.OpenRoot(dir))
	defer root.Close()
	check(root.WriteFile("f", []byte("x"), 0o666))
	check(root.Chtimes("f", time.Unix(1, 0), time.Unix(1, 0)))
	if must(root.Stat("f")).ModTime().Unix() != 1 {
		t.Fatal("another time")
	}
}

func lostUpdate(t *testing.T, a, b string) {
	check(os.WriteFile(a, nil, 0o666))
	grow := func(name string) func() {
		return func() { check(os.WriteFile(name, append(must(os.ReadFile(name)), 'x'), 0o666)) }
	}
	both(grow(a), grow(b))
	if len(must(os.ReadFile(a))) != 2 {
		t.Fatal("an update is lost")
	}
}

func TestAssertionLostUpdateOfFile(t *testing.T) {
	name := t.TempDir() + "/f"
	lostUpdate(t, name, name)
}

func TestAssertionLostUpdateThroughLink(t *testing.T) {
	a, b := must(os.CreateTemp("", "")).Name(), t.TempDir()+"/f"
	check(os.Symlink(a, b))
	lostUpdate(t, a, b)
}

func TestAssertionLostUpdateAfterChdir(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	lostUpdate(t, dir+"/f", "f")
}

func TestAssertionSharedOffset(t *testing.T) {
	f := must(os.Open("go.mod"))
	var first, second [1]byte
	both(func() { f.Read(first[:]) }, func() { f.Read(second[:]) })
	if first[0] != 'm' {
		t.Fatal("overtaken")
	}
}

func TestAssertionWriteAfterClose(t *testing.T) {
	f := must(os.CreateTemp("", ""))
	var err error
	both(func() { _, err = f.WriteString("x") }, func() { f.Close() })
	if err != nil {
		t.Fatal(err)
	}
}

func TestAssertionWriteDuringCleanup(t *testing.T) {
	go os.WriteFile(t.TempDir()+"/late", nil, 0o666)
}

func TestRaceOnBufferOfFile(t *testing.T) {
	f, b := must(os.Open("go.mod")), make([]byte, 8)
	both(func() { f.Read(b) }, func() { fmt.Println(b[0]) })
}

func TestHoldsFileOrdersMemory(t *testing.T) {
	name, n := t.TempDir()+"/f", 0
	both(func() { n++; os.WriteFile(name, []byte("x"), 0o666) }, func() {
		if b, _ := os.ReadFile(name); len(b) > 0 {
			n++
		}
	})
}

var (
	start  = must(os.Getwd())
	early  = must(os.Open("go.mod"))
	shared = must(os.MkdirTemp("", ""))
	lazy   = sync.OnceValue(func() *os.File { return must(os.Open("go.mod")) })
	buffer [6]byte
)

func readsStart(t *testing.T, f *os.File) {
	branch()
	if buffer[0] != 0 {
		t.Fatal("the buffer is not fresh")
	}
	if must(f.Read(buffer[:])); string(buffer[:]) != "module" {
		t.Fatalf("got %q", buffer)
	}
}

func TestHoldsFileOfInit(t *testing.T) { readsStart(t, early); early.Close() }
func TestHoldsLazyFile(t *testing.T)   { readsStart(t, lazy()) }

func TestHoldsNothingIsLeft(t *testing.T) {
	branch()
	must(os.OpenFile(filepath.Join(os.TempDir(), "fixed"), os.O_CREATE|os.O_EXCL, 0o666))
	if f := must(os.Open("go.mod")); f.Fd() > early.Fd()+8 {
		t.Fatal("descriptors leak")
	}
	if must(os.Getwd()) != start || os.Getenv("OUTSIDE") != "" {
		t.Fatal("the last execution shows")
	}
	os.Setenv("OUTSIDE", "set")
	os.Chdir(os.TempDir())
	for range 4 {
		branch()
	}
}

func TestHoldsDirectoryOfInit(t *testing.T) {
	branch()
	must(os.OpenFile(shared+"/f", os.O_CREATE|os.O_EXCL, 0o666))
}

func TestIncompleteSharedFile(t *testing.T) {
	// The directory is there already, so nothing is changed.
	want(t, os.Mkdir(start, 0o777), fs.ErrExist)
}

func TestIncompleteModTime(t *testing.T) {
	f := must(os.CreateTemp("", ""))
	time.Sleep(time.Minute)
	f.WriteString("x")
	if time.Since(must(f.Stat()).ModTime()) > 10*time.Second {
		t.Fatal("stale")
	}
}

func capture(f func()) string {
	r, w, err := os.Pipe()
	check(err)
	defer func(was *os.File) { os.Stdout = was }(os.Stdout)
	os.Stdout = w
	text := make(chan []byte)
	go func() { text <- must(io.ReadAll(r)) }()
	f()
	w.Close()
	return string(<-text)
}

func TestHoldsCapture(t *testing.T) {
	if got := capture(func() { fmt.Print("a"); os.Stdout.Fd(); fmt.Print("b") }); got != "ab" {
		t.Fatal(got)
	}
}

func TestCleanCaptureMuch(t *testing.T) {
	if got := capture(func() { fmt.Print(strings.Repeat("a", 200_000)) }); len(got) != 200_000 {
		t.Fatal(len(got))
	}
}

func TestAssertionOrderOfCapture(t *testing.T) {
	if got := capture(func() { both(func() { fmt.Print("a") }, func() { fmt.Print("b") }) }); got != "ab" {
		t.Fatal(got)
	}
}

func TestHoldsPipeErrors(t *testing.T) {
	r, w, _ := os.Pipe()
	check(r.SetReadDeadline(time.Now().Add(10 * time.Millisecond)))
	_, err := r.Read(make([]byte, 1))
	want(t, err, os.ErrDeadlineExceeded)
	r.Close()
	_, err = r.Read(make([]byte, 1))
	want(t, err, os.ErrClosed)
	_, err = w.WriteString("x")
	want(t, err, syscall.EPIPE)
}

func TestDeadlockFullPipe(t *testing.T) {
	_, w, _ := os.Pipe()
	w.Write(make([]byte, 2<<20))
}

func TestHoldsEmptyInput(t *testing.T) {
	if len(must(io.ReadAll(os.Stdin))) > 0 {
		t.Fatal("there is input")
	}
}

func TestIncompleteNamedPipe(t *testing.T) {
	name := t.TempDir() + "/fifo"
	check(syscall.Mkfifo(name, 0o666))
	go os.WriteFile(name, nil, 0o666)
	must(os.ReadFile(name))
}

func TestIncompleteWaitForFileLock(t *testing.T) {
	a := must(os.CreateTemp("", ""))
	b := must(os.Open(a.Name()))
	check(syscall.Flock(int(a.Fd()), syscall.LOCK_EX))
	time.AfterFunc(10*time.Millisecond, func() { a.Close() })
	check(syscall.Flock(int(b.Fd()), syscall.LOCK_EX))
}
