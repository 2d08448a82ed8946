// Package checked has the generated checker and wrapper for the interface learned from tar.Writer.
package checked

//go:generate go run github.com/proviso-go/proviso generate ../tar.fsp --type archive/tar.Writer --name Tar --output tar.go
