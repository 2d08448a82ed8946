//go:build ((linux || darwin) && (amd64 || arm64)) || (windows && amd64)

package delve

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"github.com/go-delve/delve/pkg/config"
	"github.com/go-delve/delve/pkg/proc"
	"github.com/go-delve/delve/pkg/terminal"
	"github.com/go-delve/delve/service"
	"github.com/go-delve/delve/service/debugger"
	"github.com/go-delve/delve/service/rpc2"
	"github.com/go-delve/delve/service/rpccommon"
	xterm "golang.org/x/term"
)

// Debug stops a replay in its step, and leaves it to the user until they are done.
func Debug(ctx context.Context, r Replay) (err error) {
	listener, conn, err := connect(r.Listen)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	gated := &gatedListener{Listener: listener, open: make(chan struct{})}
	left := make(chan struct{})
	var stdout proc.OutputRedirect
	if r.Library == "" { // a driver's has only its messages to the command
		stdout.Path = os.DevNull
	}
	server := rpccommon.NewServer(&service.Config{
		Listener: gated, ProcessArgs: r.Program, APIVersion: 2, DisconnectChan: left,
		AcceptMulti: r.Listen != "", CheckLocalConnUser: r.Listen != "",
		Debugger: debugger.Config{Backend: "default", CheckGoVersion: true, WorkingDir: r.Dir, Stdout: stdout},
	})
	if err := server.Run(); err != nil {
		return errors.Join(explain("the model", err), listener.Close())
	}
	defer func() { err = errors.Join(err, server.Stop()) }()

	client := rpc2.NewClientFromConn(conn)
	g := &guide{RPCClient: client, ctx: ctx}
	stop := g.stopIn
	if r.Library != "" {
		stop = g.stopAtFinding
	}
	where, err := stop(r)
	if err != nil {
		return err
	}
	if r.Listen == "" {
		r.Stopped(where)
		return prompt(client, g.frame)
	}
	r.Stopped(fmt.Sprintf("%s\nDelve listens at %s, for DAP or its own protocol. Ctrl-C ends it.", where, listener.Addr()))
	close(gated.open)
	select {
	case <-left:
	case <-ctx.Done():
	}
	return nil
}

// connect returns the server's listener, and the first connection to it.
func connect(address string) (net.Listener, net.Conn, error) {
	if address == "" {
		listener, conn := service.ListenerPipe()
		return listener, conn, nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, nil, err
	}
	conn, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		return nil, nil, errors.Join(err, listener.Close())
	}
	return listener, conn, nil
}

// A gatedListener lets in the first client, and keeps an eager editor waiting until it is open.
type gatedListener struct {
	net.Listener
	open     chan struct{}
	accepted atomic.Bool
}

func (l *gatedListener) Accept() (net.Conn, error) {
	if l.accepted.Swap(true) {
		<-l.open
	}
	return l.Listener.Accept()
}

// prompt runs Delve's own terminal in a frame of the stack. It takes Ctrl-C as a request to pause.
func prompt(client service.Client, frame int) error {
	settings, _ := config.LoadConfig() // without a home folder, the defaults will do
	if !xterm.IsTerminal(int(os.Stdout.Fd())) {
		_ = os.Setenv("TERM", "dumb") // Delve's only switch for colours
	}
	term := terminal.New(client, settings, false)
	if frame > 0 {
		// The terminal alone keeps the frame, and takes commands only from a person or a file.
		file, err := os.CreateTemp("", "proviso-frame-")
		if err != nil {
			return err
		}
		defer func() { _ = os.Remove(file.Name()) }()
		_, err = fmt.Fprintln(file, "frame", frame)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		term.InitFile = file.Name()
	}
	ended, terminated := make(chan error, 1), make(chan os.Signal, 1)
	signal.Notify(terminated, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(terminated)
	go func() {
		_, err := term.Run()
		ended <- err
	}()
	select {
	case err := <-ended:
		return err
	case <-terminated:
		term.Close()
		return nil
	}
}
