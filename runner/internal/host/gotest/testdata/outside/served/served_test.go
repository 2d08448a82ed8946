// Package served has tests of a server that TestMain starts.
package served

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
)

var server *httptest.Server

func TestMain(m *testing.M) {
	server = httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	m.Run()
}

func TestCleanIdleConnection(t *testing.T) {
	r, err := server.Client().Get(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Body.Close()
	io.Copy(io.Discard, r.Body)
}

func TestLeakReader(t *testing.T) {
	c, err := net.Dial("tcp", server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	go io.ReadAll(c)
}
