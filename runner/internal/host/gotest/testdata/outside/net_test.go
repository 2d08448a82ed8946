// Package outside has tests that use what lies outside their memory. Each name says what proviso test must answer.
package outside

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func want(t *testing.T, err, target error) {
	t.Helper()
	if !errors.Is(err, target) {
		t.Fatalf("got %v, want %v", err, target)
	}
}

func both(f, g func()) {
	var wg sync.WaitGroup
	wg.Go(f)
	wg.Go(g)
	wg.Wait()
}

func connect(t *testing.T) (client, server *net.TCPConn) {
	l := must(net.Listen("tcp", "localhost:0")).(*net.TCPListener)
	defer l.Close()
	client = must(net.DialTCP("tcp", nil, l.Addr().(*net.TCPAddr)))
	server = must(l.AcceptTCP())
	t.Cleanup(func() { client.Close(); server.Close() })
	return client, server
}

func echo(t *testing.T, network, address string) {
	l := must(net.Listen(network, address))
	defer l.Close()
	go func() {
		c := must(l.Accept())
		defer c.Close()
		io.Copy(c, c)
	}()
	c := must(net.Dial(network, l.Addr().String()))
	defer c.Close()
	must((&net.Buffers{[]byte("pi"), []byte("ng")}).WriteTo(c))
	check(c.(interface{ CloseWrite() error }).CloseWrite())
	if got := must(io.ReadAll(c)); string(got) != "ping" {
		t.Fatalf("got %q", got)
	}
}

func TestHoldsEcho(t *testing.T)         { echo(t, "tcp", "127.0.0.1:0") }
func TestHoldsEchoWildcard(t *testing.T) { echo(t, "tcp", ":0") }
func TestHoldsEchoUnix(t *testing.T)     { echo(t, "unix", filepath.Join(t.TempDir(), "s")) }

func TestHoldsNetworkErrors(t *testing.T) {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	_, err := net.Listen("tcp", l.Addr().String())
	want(t, err, syscall.EADDRINUSE)
	l.Close()
	_, err = l.Accept()
	want(t, err, net.ErrClosed)
	_, err = net.Dial("tcp", l.Addr().String())
	want(t, err, syscall.ECONNREFUSED)

	client, server := connect(t)
	if client.LocalAddr().String() != server.RemoteAddr().String() {
		t.Fatal(client.LocalAddr(), server.RemoteAddr())
	}
	server.Close()
	want(t, server.Close(), net.ErrClosed)
	want(t, server.SetNoDelay(true), net.ErrClosed)
	_, err = client.Read(make([]byte, 1))
	want(t, err, io.EOF)
	must(client.Write([]byte("lost")))
	time.Sleep(10 * time.Millisecond)
	_, err = client.Write([]byte("refused"))
	want(t, err, syscall.EPIPE)
}

func TestHoldsReset(t *testing.T) {
	client, server := connect(t)
	must(client.Write([]byte("unread")))
	time.Sleep(10 * time.Millisecond)
	server.Close()
	_, err := client.Read(make([]byte, 1))
	want(t, err, syscall.ECONNRESET)
}

func TestHoldsDeadline(t *testing.T) {
	client, server := connect(t)
	start := time.Now()
	client.SetDeadline(start.Add(50 * time.Millisecond))
	_, err := client.Read(make([]byte, 1))
	want(t, err, os.ErrDeadlineExceeded)
	if time.Since(start) < 50*time.Millisecond {
		t.Fatal("too early")
	}
	client.SetReadDeadline(time.Time{})
	_, err = client.Write([]byte("x"))
	want(t, err, os.ErrDeadlineExceeded)
	both(func() { must(server.Write([]byte("x"))) }, func() { must(client.Read(make([]byte, 1))) })
}

func TestHoldsCloseEndsRead(t *testing.T) {
	client, _ := connect(t)
	var err error
	both(func() { client.Close() }, func() { _, err = client.Read(make([]byte, 1)) })
	want(t, err, net.ErrClosed)
}

func TestHoldsConnectionOrdersMemory(t *testing.T) {
	client, server := connect(t)
	n := 0
	both(func() { n++; client.Write([]byte("x")) }, func() { server.Read(make([]byte, 1)); n++ })
}

func TestAssertionMessagesRunTogether(t *testing.T) {
	client, server := connect(t)
	go func() { client.Write([]byte("a")); client.Write([]byte("b")) }()
	if n := must(server.Read(make([]byte, 2))); n != 1 {
		t.Fatal("two messages in one read")
	}
}

func TestAssertionShortRead(t *testing.T) {
	client, server := connect(t)
	go func() { client.Write([]byte("a")); client.Write([]byte("b")) }()
	if n := must(server.Read(make([]byte, 2))); n != 2 {
		t.Fatal("half a message")
	}
}

func TestAssertionSecondReaderWins(t *testing.T) {
	client, server := connect(t)
	client.Write([]byte("ab"))
	var first, second [1]byte
	both(func() { server.Read(first[:]) }, func() { server.Read(second[:]) })
	if first[0] != 'a' {
		t.Fatal("overtaken")
	}
}

func TestAssertionDeadlineLiftedLate(t *testing.T) {
	client, server := connect(t)
	client.SetReadDeadline(time.Unix(1, 0))
	go func() { client.SetReadDeadline(time.Time{}); server.Write([]byte("x")) }()
	if _, err := client.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
}

func TestAssertionDialBeforeListen(t *testing.T) {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	l.Close()
	go net.Listen("tcp", l.Addr().String())
	if _, err := net.Dial("tcp", l.Addr().String()); err != nil {
		t.Fatal(err)
	}
}

func TestRaceOnBufferOfConnection(t *testing.T) {
	client, _ := connect(t)
	b := make([]byte, 8)
	both(func() { client.Write(b) }, func() { b[0] = 1 })
}

func TestDeadlockBothRead(t *testing.T) {
	client, server := connect(t)
	both(func() { client.Read(make([]byte, 1)) }, func() { server.Read(make([]byte, 1)) })
}

func TestLeakAccept(t *testing.T) {
	go must(net.Listen("tcp", "127.0.0.1:0")).Accept()
}

func TestIncompleteLargeWrites(t *testing.T) {
	client, server := connect(t)
	const size = 5 << 20
	go both(func() { client.Write(bytes.Repeat([]byte("a"), size)) }, func() { client.Write(bytes.Repeat([]byte("b"), size)) })
	got := make([]byte, 2*size)
	must(io.ReadFull(server, got))
	if bytes.Count(got[:size], got[:1]) != size {
		t.Fatal("the writes are mixed")
	}
}

func TestIncompleteDatagrams(t *testing.T) { must(net.ListenPacket("udp", "127.0.0.1:0")).Close() }

func get(t *testing.T, s *httptest.Server, c *http.Client) {
	r := must(c.Get(s.URL + "/x"))
	defer r.Body.Close()
	if got := must(io.ReadAll(r.Body)); string(got) != "/x" {
		t.Errorf("got %q", got)
	}
}

var path = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL.Path) })

func TestCleanHTTP(t *testing.T) {
	s := httptest.NewServer(path)
	defer s.Close()
	get(t, s, http.DefaultClient)
	get(t, s, &http.Client{Transport: &http.Transport{}, Timeout: time.Minute})
}

func TestCleanHTTPS(t *testing.T) {
	s := httptest.NewTLSServer(path)
	defer s.Close()
	get(t, s, s.Client())
}

func TestCleanHTTP2(t *testing.T) {
	s := httptest.NewUnstartedServer(path)
	s.EnableHTTP2 = true
	s.StartTLS()
	defer s.Close()
	get(t, s, s.Client())
}

func TestCleanHTTPTimeout(t *testing.T) {
	s := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer s.Close()
	_, err := (&http.Client{Timeout: 100 * time.Millisecond}).Get(s.URL)
	want(t, err, context.DeadlineExceeded)
}

func TestCleanHTTPShutdown(t *testing.T) {
	l := must(net.Listen("tcp", "localhost:0"))
	s := &http.Server{Handler: path, ReadTimeout: time.Minute}
	go s.Serve(l)
	get(t, &httptest.Server{URL: fmt.Sprint("http://localhost:", l.Addr().(*net.TCPAddr).Port)}, http.DefaultClient)
	check(s.Shutdown(t.Context()))
}

func TestRaceInHandler(t *testing.T) {
	n := 0
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { n++; path(w, r) }))
	defer s.Close()
	both(func() { get(t, s, s.Client()) }, func() { get(t, s, s.Client()) })
}

func TestLeakServer(t *testing.T) { httptest.NewServer(path) }
