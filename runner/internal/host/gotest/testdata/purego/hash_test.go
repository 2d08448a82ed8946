// These tests are built with the tag purego, under which the init of package maphash draws a key.
package purego

import (
	"hash/maphash"
	"testing"
)

func TestHoldsWithoutHashing(*testing.T) {}
func TestIncompleteHashing(*testing.T)   { maphash.String(maphash.MakeSeed(), "a") }
