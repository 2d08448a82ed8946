//go:build linux && amd64

package unseen

import "testing"

func TestIncompleteNoRaceInGeneratedCode(*testing.T) { twice(generated) }

//line grammar.y:40
//go:norace
func generated() { count++ }
