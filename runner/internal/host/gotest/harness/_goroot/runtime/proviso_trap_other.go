//go:build !linux || !amd64

package runtime

func (t *ProvisoTrap) plant() bool { return false }

func provisoSprings(uint32, *sigctxt) bool { return false }
