// Package private gives a user a temporary folder in which others cannot plant a program.
package private

import (
	"os"
	"path/filepath"
	"strconv"
)

// TempDir makes the folder if need be, and reports whether it is the user's own.
func TempDir() (dir string, ok bool) {
	dir = filepath.Join(os.TempDir(), "proviso-"+strconv.Itoa(os.Getuid()))
	_ = os.Mkdir(dir, 0o700)
	// Only its owner can change the mode of a folder.
	info, err := os.Lstat(dir)
	return dir, err == nil && info.IsDir() && os.Chmod(dir, 0o700) == nil
}
