//go:build unix && !aix && !solaris

package native

import (
	"errors"
	"os"
	"syscall"
)

// The locks last until the file is closed. A file system that has none grants them all.

func lockShared(f *os.File) { _ = flock(f, syscall.LOCK_SH) }

func lockExclusive(f *os.File) { _ = flock(f, syscall.LOCK_EX) }

func flock(f *os.File, how int) error {
	for {
		if err := syscall.Flock(int(f.Fd()), how); !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}

// moveUnlocked renames a file or folder, unless a process has locked it.
func moveUnlocked(from, to string) error {
	f, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	if err := flock(f, syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return err
	}
	return os.Rename(from, to)
}
