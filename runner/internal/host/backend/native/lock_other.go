//go:build !unix || aix || solaris

package native

import "os"

// Windows does not rename a file that is open, so having it open is the lock.

func lockShared(*os.File) {}

func lockExclusive(*os.File) {}

func moveUnlocked(from, to string) error { return os.Rename(from, to) }
