//go:build !linux

package starlark

func narrow() (restore func()) { return func() {} }
