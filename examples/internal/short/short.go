// Package short speeds up the examples' tests under go test -short.
package short

import (
	"flag"
	"log"
	"os"
	"testing"
)

// Main runs the tests. Under -short it turns the audit off, which saves compiling them a second time.
func Main(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		if err := os.Setenv("PROVISO_AUDIT", "off"); err != nil {
			log.Fatal(err)
		}
	}
	m.Run()
}
