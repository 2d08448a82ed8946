// Proviso is a model checker for statecharts written in Go. See README.md.
package main

import (
	"embed"
	"os"

	"github.com/proviso-go/proviso/runner/command"
)

// source is compiled with a real type whose module does not require Proviso.
//
//go:embed go.mod assumptions listeners statechart vm runner/driver runner/internal/engine
var source embed.FS

func main() { os.Exit(command.Main(os.Args[1:], source)) }
