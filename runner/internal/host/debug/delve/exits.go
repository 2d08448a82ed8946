//go:build ((linux || darwin) && (amd64 || arm64)) || (windows && amd64)

package delve

import (
	"bytes"
	"debug/buildinfo"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-delve/delve/pkg/proc"
)

// Breakpoints cover the code of one executable. This file notices when the watched type may run
// anywhere else.

// watchExits sets a breakpoint on each way to run other code that the program has.
func (m *methodTracer) watchExits() error {
	m.exits = map[uint64]func(proc.Thread){}
	for name, stopped := range map[string]func(proc.Thread){
		"syscall.Exec": func(proc.Thread) {
			m.watcher.Incomplete("%s calls syscall.Exec, and the program that replaces it is not watched", m.name)
		},
		"plugin.open": func(proc.Thread) {
			m.watcher.Incomplete("%s opens a plugin, whose code is not watched", m.name)
		},
		"syscall.forkExec":     m.forks,
		"syscall.StartProcess": m.forks, // which on Unix calls the former
	} {
		for _, fn := range m.BinInfo().LookupFunc()[name] {
			if fn.Entry == 0 {
				continue
			}
			pc, err := m.breakIn(fn)
			if err != nil {
				return err
			}
			m.exits[pc] = stopped
		}
	}
	return nil
}

// forks is called where a child is about to be started. Only one that has the type matters. A
// shell may start such a program, so each word of the command line is tried.
func (m *methodTracer) forks(thread proc.Thread) {
	program, words, err := m.readCommand(thread)
	if err != nil {
		m.watcher.Incomplete("%s starts a child process, which is not watched", m.name)
		return
	}
	own := filepath.Base(m.BinInfo().Images[0].Path)
	_, err = os.Stat(program)
	mayHave := err != nil && !filepath.IsAbs(program) || strings.HasPrefix(program, "/proc/") || m.typ.isIn(program)
	for _, word := range words {
		mayHave = mayHave || filepath.Base(word) == own || m.typ.isIn(word)
	}
	if mayHave {
		m.watcher.Incomplete("%s starts %s, which may use %s too and is not watched; monitor that program by itself", m.name, program, m.typ)
	}
}

// readCommand returns a child's program, and the words in its arguments.
func (m *methodTracer) readCommand(thread proc.Thread) (program string, words []string, err error) {
	frames, err := proc.ThreadStacktrace(m.Target, thread, 0)
	if err != nil {
		return "", nil, err
	}
	read := func(address, size uint64) []byte {
		data := make([]byte, min(size, 1<<20))
		if len(data) > 0 && err == nil {
			_, err = m.Memory().ReadMemory(data, address)
		}
		return data
	}
	// The function's first parameters are a string and a slice of strings.
	argument := func(i int) uint64 { return m.argument(frames[0], i) }
	program = string(read(argument(0), argument(1)))
	for headers := read(argument(2), 2*wordSize*argument(3)); len(headers) > 0; headers = headers[2*wordSize:] {
		arg := read(binary.LittleEndian.Uint64(headers), binary.LittleEndian.Uint64(headers[wordSize:]))
		words = append(words, strings.FieldsFunc(string(arg), func(r rune) bool { return strings.ContainsRune(" \t\n;&|()<>'\"", r) })...)
	}
	return program, words, err
}

// isIn reports whether a file is a Go program with a method of the type. Even a stripped one has
// the names of its functions.
func (t *watchedType) isIn(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	if has, ok := t.programs[path]; ok {
		return has
	}
	var content []byte
	if _, err := buildinfo.ReadFile(path); err == nil {
		content, _ = os.ReadFile(path)
	}
	t.programs[path] = slices.ContainsFunc([]string{".(*%s).", ".(*%s[", ".%s.", ".%s["}, func(form string) bool {
		return bytes.Contains(content, fmt.Appendf([]byte(t.pkg), form, t.base))
	})
	return t.programs[path]
}
