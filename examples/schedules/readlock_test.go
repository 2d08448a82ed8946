//go:build proviso

package schedules

import (
	"sync"
	"testing"
)

// Nested read locks: a writer that waits keeps new readers out, even one that holds a read lock already.

type directory struct {
	mu    sync.RWMutex
	ports map[string]int
}

func (d *directory) add(name string, port int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.ports[name] = port
}

func (d *directory) port(name string) int {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.ports[name]
}

func (d *directory) has(name string) bool {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.port(name) != 0
}

// hasMended leaves the locking to port.
func (d *directory) hasMended(name string) bool { return d.port(name) != 0 }

func TestReadLocks(t *testing.T)       { lookUp(t, (*directory).has) }
func TestReadLocksMended(t *testing.T) { lookUp(t, (*directory).hasMended) }

func lookUp(t *testing.T, has func(*directory, string) bool) {
	d := &directory{ports: map[string]int{"http": 80}}
	go d.add("ssh", 22)
	if !has(d, "http") {
		t.Error("http is missing")
	}
}
