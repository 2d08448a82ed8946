package command_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/rpc/jsonrpc"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/host/debug/delve"
)

// mayTrace returns an error if Delve cannot start a program here.
var mayTrace = sync.OnceValue(func() error {
	if err := delve.Available(); err != nil {
		return err
	}
	// The go command is started before it is found to lack debug information, which is slow to load.
	output, _ := exec.Command("proviso", "monitor", "testdata/files/file.fsp", "--type", "no.Such", "--", "go").CombinedOutput()
	if strings.Contains(string(output), "ptrace is denied") || strings.Contains(string(output), "cannot debug") {
		return fmt.Errorf("%s", output)
	}
	return nil
})

func need(t *testing.T, err error) {
	t.Helper()
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	must(t, err)
}

// A child is a process that a test talks to.
type child struct {
	*exec.Cmd
	t      *testing.T
	input  io.Writer
	output *bufio.Reader // both streams
}

func startChild(t *testing.T, name string, args ...string) *child {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	input, err := cmd.StdinPipe()
	must(t, err)
	output, err := cmd.StdoutPipe()
	must(t, err)
	cmd.Stderr = cmd.Stdout
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	return &child{cmd, t, input, bufio.NewReader(output)}
}

// await reads up to a line that matches, and returns its submatches.
func (c *child) await(pattern string) []string {
	c.t.Helper()
	for read := ""; ; {
		line, err := c.output.ReadString('\n')
		if m := regexp.MustCompile(pattern).FindStringSubmatch(line); m != nil {
			return m
		}
		read += line
		if err != nil {
			c.t.Fatalf("%s ended without %q:\n%s", c.Path, pattern, read)
		}
	}
}

func (c *child) ends(status int, pattern string) {
	c.t.Helper()
	c.await(pattern)
	_ = c.Wait()
	if c.ProcessState.ExitCode() != status {
		c.t.Fatalf("%v, want status %d", c.ProcessState, status)
	}
}

func (c *child) echo(line string) {
	c.t.Helper()
	_, err := fmt.Fprintln(c.input, line)
	must(c.t, err)
	c.await("^" + line)
}

func TestAttach(t *testing.T) {
	if testing.Short() {
		t.Skip("is slow")
	}
	need(t, mayTrace())
	if _, err := os.Stat("/proc/self/maps"); err != nil {
		t.Skip("reads the code of a process from /proc")
	}
	if scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope"); len(scope) > 0 && scope[0] != '0' && os.Getuid() != 0 {
		need(t, fmt.Errorf("kernel.yama.ptrace_scope is %c", scope[0]))
	}
	program := filepath.Join(t.TempDir(), "files")
	if output, err := exec.Command("go", "build", "-C", "testdata/files", "-buildvcs=false", "-o", program).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	attach := func(to *child, args ...string) *child {
		return startChild(t, "proviso", append([]string{"monitor", "testdata/files/file.fsp", "--type", "main.File", "--pid", fmt.Sprint(to.Process.Pid)}, args...)...)
	}

	echo := startChild(t, program, "echo")
	echo.echo("before")
	code := codeOf(t, echo)
	monitor := attach(echo)
	monitor.await("watching")
	if codeOf(t, echo) == code {
		t.Fatal("breakpoints do not show in the code")
	}
	attach(echo).ends(2, "already being debugged")
	echo.echo("misuse")
	monitor.ends(1, "refuses read here")
	echo.echo("after")
	if codeOf(t, echo) != code {
		t.Error("a breakpoint is left")
	}

	// Its threads are in mid-call on attaching, and at breakpoints when the signals come.
	busy := startChild(t, program, "busy")
	busy.echo("before")
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGHUP} {
		monitor := attach(busy)
		monitor.await("watching")
		busy.echo("during")
		must(t, monitor.Process.Signal(signal))
		monitor.ends(3, "^incomplete: (interrupted|hangup)")
		busy.echo("after")
		if codeOf(t, busy) != code {
			t.Errorf("a breakpoint is left after %v", signal)
		}
	}
	must(t, busy.Process.Kill())

	// No process may trace itself.
	startChild(t, "/bin/sh", "-c", "exec proviso monitor testdata/files/file.fsp --type main.File --pid $$").ends(2, "ptrace is denied.*SYS_PTRACE")
}

// codeOf returns a process's first mapping, which holds its instructions.
func codeOf(t *testing.T, c *child) string {
	t.Helper()
	maps, err := os.ReadFile(fmt.Sprintf("/proc/%d/maps", c.Process.Pid))
	must(t, err)
	var from, to int64
	_, err = fmt.Sscanf(string(maps), "%x-%x", &from, &to)
	must(t, err)
	memory, err := os.Open(fmt.Sprintf("/proc/%d/mem", c.Process.Pid))
	must(t, err)
	code := make([]byte, to-from)
	_, err = memory.ReadAt(code, from)
	must(t, err)
	must(t, memory.Close())
	return string(code)
}

// TestDebugListens connects as editors do, by DAP and by Delve's own protocol.
func TestDebugListens(t *testing.T) {
	if testing.Short() {
		t.Skip("is slow")
	}
	need(t, mayTrace())
	t.Setenv("PROVISO_CACHE", modelCache)
	trace := filepath.Join(t.TempDir(), "las.trace")
	must(t, os.WriteFile(trace, []byte(`{"format": "proviso trace", "version": 1, "violation": {"kind": "assertion"}, "steps": [{},
		{"event": "srbIgnition"}, {"event": "stage1Separation"}, {"event": "stage2Separation"}, {"event": "lsamRendezvous"}]}`), 0o666))
	debug := startChild(t, "proviso", "debug", trace, "../../examples/cev:Mission", "--listen", "0")
	address := debug.await(`listens at (127\.0\.0\.1:\d+)`)[1]

	client, err := jsonrpc.Dial("tcp", address)
	must(t, err)
	var reply struct {
		State struct {
			CurrentThread struct{ Line, GoroutineID int }
		}
	}
	must(t, client.Call("RPCServer.State", struct{}{}, &reply))
	must(t, client.Close())
	if reply.State.CurrentThread.Line != 113 {
		t.Errorf("stopped at line %d, want 113", reply.State.CurrentThread.Line)
	}

	conn, err := net.Dial("tcp", address)
	must(t, err)
	defer func() { _ = conn.Close() }()
	replies := bufio.NewReader(conn)
	ask := func(command, arguments string) string {
		request := fmt.Sprintf(`{"seq":1,"type":"request","command":%q,"arguments":%s}`, command, arguments)
		_, err := fmt.Fprintf(conn, "Content-Length: %d\r\n\r\n%s", len(request), request)
		for must(t, err); ; {
			var length int
			_, err := fmt.Fscanf(replies, "Content-Length: %d\r\n\r\n", &length)
			must(t, err)
			var message struct {
				Type string
				Body json.RawMessage
			}
			must(t, json.NewDecoder(io.LimitReader(replies, int64(length))).Decode(&message))
			if message.Type == "response" {
				return string(message.Body)
			}
		}
	}
	ask("initialize", `{"pathFormat":"path","linesStartAt1":true,"columnsStartAt1":true}`)
	ask("attach", `{"mode":"remote","stopOnEntry":true}`)
	ask("configurationDone", `{}`)
	if got := ask("evaluate", `{"expression":"craft.Stack"}`); !strings.Contains(got, "LAS|CM|SM") {
		t.Errorf("craft.Stack is %s", got)
	}
	ask("disconnect", `{"terminateDebuggee":true}`)
	debug.ends(1, "^violated")
}
