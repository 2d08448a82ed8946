package native

import (
	"cmp"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

// This file bounds the cache. Several commands may use it at once, so each holds
// a shared lock on the entries that it uses, and none removes an entry that is locked.

const (
	sizeVariable = "PROVISO_CACHE_SIZE"
	defaultSize  = "256M" // about 25 models

	maxIdle = 5 * 24 * time.Hour
	// maxBuild is the age at which a scratch folder is taken for that of a build that was killed.
	maxBuild = time.Hour
)

// sizeLimit returns the most bytes that the cache may hold.
func sizeLimit() (int64, error) {
	limit, err := config.ParseSize(cmp.Or(os.Getenv(sizeVariable), defaultSize))
	if err != nil {
		return 0, fmt.Errorf("%s: %w", sizeVariable, err)
	}
	return limit, nil
}

// held maps the path of each entry that this process uses to the open file that locks it.
var held sync.Map

// hold keeps an entry in the cache until this process ends, and notes that it was used.
// It reports whether the entry is there.
func hold(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	lockShared(f)
	opened, _ := f.Stat()
	if present, err := os.Stat(path); err != nil || !os.SameFile(opened, present) {
		_ = f.Close() // it was removed before the lock was granted
		return false
	}
	if earlier, ok := held.Swap(path, f); ok {
		_ = earlier.(*os.File).Close()
	}
	now := time.Now()
	_ = os.Chtimes(path, now, now) // a cache that is read-only is not trimmed either
	return true
}

// release undoes hold.
func release(path string) {
	if f, ok := held.LoadAndDelete(path); ok {
		_ = f.(*os.File).Close()
	}
}

// lock keeps other processes from adding or removing entries, so that none goes before it is held.
func (c cache) lock() (unlock func()) {
	f, err := os.Open(string(c))
	if err != nil {
		return func() {} // whatever follows fails with a better message
	}
	lockExclusive(f)
	return func() { _ = f.Close() }
}

// An entry is a program or a folder.
type entry struct {
	path, manifest string
	size           int64
	used           time.Time
}

// trim removes what is of no more use, and then the entries that have been idle
// longest, until the rest fit a limit. What it fails to remove can wait.
func (c cache) trim(limit int64) {
	defer c.lock()()
	entries := c.sweep()
	total := int64(0)
	for _, e := range entries {
		total += e.size
	}
	slices.SortFunc(entries, func(a, b entry) int { return a.used.Compare(b.used) })
	for _, e := range entries {
		if (total > limit || time.Since(e.used) > maxIdle) && c.remove(e.path) {
			total -= e.size
			_ = os.Remove(e.manifest)
		}
	}
}

// sweep removes programs that newer ones have replaced, manifests that have no program, and
// the leftovers of builds. It returns the entries that remain.
func (c cache) sweep() (entries []entry) {
	// The cache's folder may hold other things than these, which are left alone.
	var (
		programName  = regexp.MustCompile(`^([0-9a-f]{32})-[0-9a-f]{32}(\.exe)?$`)
		manifestName = regexp.MustCompile(`^([0-9a-f]{32})\.json$`)
		folderName   = regexp.MustCompile(`^proviso-[0-9a-f]{32}$`)
		scratchName  = regexp.MustCompile(`^` + goload.ScratchPrefix + `\d+$`)
	)
	files, _ := os.ReadDir(string(c))
	for _, file := range files {
		info, err := file.Info()
		if err != nil {
			continue
		}
		e := entry{path: filepath.Join(string(c), file.Name()), used: info.ModTime()}
		if m := programName.FindStringSubmatch(file.Name()); m != nil {
			if e.path == c.current(m[1]) {
				e.manifest = c.manifestPath(m[1])
			} else if c.remove(e.path) {
				continue
			}
			e.size = info.Size() + diskUsage(e.manifest)
			entries = append(entries, e)
		} else if m := manifestName.FindStringSubmatch(file.Name()); m != nil && !exists(c.current(m[1])) {
			_ = os.Remove(e.path)
		} else if folderName.MatchString(file.Name()) {
			e.size = diskUsage(e.path)
			entries = append(entries, e)
		} else if scratchName.MatchString(file.Name()) && time.Since(e.used) > maxBuild {
			_ = os.RemoveAll(e.path)
		}
	}
	return entries
}

// current returns the path of the program that a key's manifest describes.
func (c cache) current(key string) string {
	text, _ := os.ReadFile(c.manifestPath(key)) // no program is named after an empty one
	return c.programPath(key, text)
}

// remove removes an entry unless it is held. It moves the entry first, so that nobody finds half a folder.
func (c cache) remove(path string) bool {
	bin := filepath.Join(string(c), fmt.Sprint(goload.ScratchPrefix, rand.Uint64()))
	if moveUnlocked(path, bin) != nil {
		return false
	}
	_ = os.RemoveAll(bin)
	return true
}

// diskUsage returns the size of a file, or of all the files in a folder.
func diskUsage(path string) (size int64) {
	_ = filepath.WalkDir(path, func(_ string, e fs.DirEntry, err error) error {
		if err != nil {
			return nil // what is missing takes no room
		}
		if info, err := e.Info(); err == nil {
			size += info.Size()
		}
		return nil
	})
	return size
}
