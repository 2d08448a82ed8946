package main

import (
	"embed"
	"fmt"
)

//go:embed *
var files embed.FS

// The files that the probes add are not the package's own.
func init() {
	entries, _ := files.ReadDir(".")
	for _, e := range entries {
		fmt.Println(e.Name())
	}
}
