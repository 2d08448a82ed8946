package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/proviso-go/proviso/runner/internal/engine/folder"
	"github.com/proviso-go/proviso/runner/internal/host/text"
)

// lockName is the file by which runs take turns at a proof's folder.
const lockName = ".lock"

// readProof returns the files that the manifest in a folder names.
func readProof(dir string) (folder.Files, error) {
	// Without the lock, as in a folder that is read-only, the worst is a file that is missed.
	lock := flock.New(filepath.Join(dir, lockName))
	if lock.RLock() == nil {
		defer func() { _ = lock.Close() }()
	}
	manifest, err := text.ReadFile(filepath.Join(dir, folder.Manifest))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("there is none")
	} else if err != nil {
		return nil, err
	}
	files := folder.Files{folder.Manifest: manifest}
	for _, name := range folder.Names(manifest) {
		// The job names a file that is missing.
		if files[name], err = text.ReadFile(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return files, nil
}

// writeProof adds the assumptions, then replaces the manifest, and then removes the assumptions
// that it no longer names. So the folder holds a whole proof at every moment.
func writeProof(dir string, files folder.Files) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, lockName))
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("cannot lock %s: %w", dir, err)
	}
	defer func() { _ = lock.Close() }()
	if old, err := text.ReadFile(filepath.Join(dir, folder.Manifest)); err == nil && folder.IsNewer(old) {
		return folder.ErrNewer
	}
	for name, content := range files {
		path := filepath.Join(dir, name)
		if old, err := os.ReadFile(path); name == folder.Manifest || err == nil && string(old) == content {
			continue
		}
		if err := text.WriteFile(path, []byte(content)); err != nil {
			return err
		}
	}
	if err := text.WriteFile(filepath.Join(dir, folder.Manifest), []byte(files[folder.Manifest])); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if _, used := files[entry.Name()]; !used && folder.IsAssumption(entry.Name()) {
			err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}
