package native

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/proviso-go/proviso/runner/internal/goload"
	"github.com/proviso-go/proviso/runner/internal/private"
)

// A cache is a folder of programs and their manifests.
//
// A manifest is named after all that a build depends on and that needs no go
// command to find out. It lists the rest. A program is named after its manifest's
// name and content, so a damaged manifest leads nowhere, and a new program never
// takes the place of one that another process is about to run.
type cache string

type manifest struct {
	Inputs   []input
	Checksum string // of the program
}

const (
	maxIdle = 5 * 24 * time.Hour
	// A program that a newer one has replaced, or the folder of a build that was
	// killed, is of use to nobody once this long has passed.
	maxOrphaned = time.Hour
)

// entryName matches all that the cache makes. Its folder may hold other things.
var entryName = regexp.MustCompile(`^([0-9a-f]{32})(\.json|-[0-9a-f]{32}(\.exe)?)$|^proviso-build-\d+$`)

func openCache() (cache, error) {
	if dir := os.Getenv("PROVISO_CACHE"); dir != "" {
		dir, err := filepath.Abs(dir)
		if err == nil {
			err = os.MkdirAll(dir, 0o777)
		}
		if err != nil {
			return "", fmt.Errorf("PROVISO_CACHE: %w", err)
		}
		return cache(dir), nil
	}
	if dir, err := os.UserCacheDir(); err == nil {
		if dir = filepath.Join(dir, "proviso"); os.MkdirAll(dir, 0o777) == nil {
			return cache(dir), nil
		}
	}
	dir, ok := private.TempDir()
	if !ok {
		return "", fmt.Errorf("neither the user's cache folder nor %s can hold compiled models; set PROVISO_CACHE to a folder that can", dir)
	}
	return cache(dir), nil
}

// buildVariable matches the environment variables that can change what the go command builds.
var buildVariable = regexp.MustCompile(`(?i)^(GO[A-Z0-9]*|GO_EXTLINK_ENABLED|CGO_\w+|PKG_CONFIG\w*|AR|CC|CXX|FC|PATH|HOME|USERPROFILE|APPDATA|XDG_CONFIG_HOME)=`)

// runtimeVariable matches those among them that only matter to a running program.
var runtimeVariable = regexp.MustCompile(`^GO(GC|MAXPROCS|MEMLIMIT|TRACEBACK|RACE|COVERDIR)=`)

func cacheKey(ctx context.Context, dir, goCommand string, v variant) (string, error) {
	settings, err := goload.Read(dir, v.options())
	if err == nil && settings.GOROOT == "" { // only the shim knows which toolchain it picks today
		settings, err = goload.Ask(ctx, dir, v.options())
	}
	if err != nil {
		return "", err
	}
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("cannot find this command's own file: %w", err)
	}
	env := slices.DeleteFunc(os.Environ(), func(v string) bool { return !buildVariable.MatchString(v) || runtimeVariable.MatchString(v) })
	slices.Sort(env)
	resolved, _ := filepath.EvalSymlinks(dir)
	maker := fmt.Sprint(identity(self), v.unoptimised)
	if v.tests != nil {
		// A test binary is linked anew for each run, from sources that are among the inputs.
		maker = fmt.Sprintf("test %q", *v.tests)
	}
	return digest(fmt.Appendf(nil, "%q %q %q", append(env, dir, resolved, maker, identity(goCommand)), settings.Env, settings.Flags)), nil
}

func digest(text []byte) string {
	sum := sha256.Sum256(text)
	return fmt.Sprintf("%x", sum[:16])
}

func (c cache) manifestPath(key string) string { return filepath.Join(string(c), key+".json") }

func (c cache) programPath(key string, manifest []byte) string {
	path := filepath.Join(string(c), key+"-"+digest(manifest))
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	return path
}

// get returns the program for a key, if it is whole and none of its inputs has changed.
func (c cache) get(key string) (program string, ok bool) {
	var m manifest
	text, err := os.ReadFile(c.manifestPath(key))
	if err != nil || json.Unmarshal(text, &m) != nil {
		return "", false
	}
	if slices.ContainsFunc(m.Inputs, func(in input) bool { return in.read().Sum != in.Sum }) {
		return "", false
	}
	program = c.programPath(key, text)
	if sum, err := checksum(program); err != nil || sum != m.Checksum {
		return "", false
	}
	now := time.Now()
	_ = os.Chtimes(program, now, now) // a cache that is read-only is not trimmed either
	return program, true
}

// checksum guards against accidents only, and takes a millisecond or two.
func checksum(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil {
		return "", err
	}
	h := crc32.NewIEEE()
	_, err = io.Copy(h, f)
	return fmt.Sprint(info.Size(), " ", info.Mode()&0o100, " ", h.Sum32()), err
}

// put moves a program from a workspace into the cache, and returns its new path.
func (c cache) put(key, built string, inputs []input) (string, error) {
	sum, err := checksum(built)
	if err != nil {
		return "", err
	}
	text, err := json.Marshal(manifest{inputs, sum})
	if err != nil {
		return "", err
	}
	program := c.programPath(key, text)
	if have, _ := checksum(program); have != sum { // else another process has just built it
		if err := os.Rename(built, program); err != nil {
			return "", err
		}
	}
	if err := os.WriteFile(built+".json", text, 0o666); err != nil {
		return "", err
	}
	return program, os.Rename(built+".json", c.manifestPath(key))
}

// open returns a tool whose scratch folder is in the cache, so that a program can be moved from there.
func (c cache) open(ctx context.Context, dir string, opts goload.Options) (*goload.Tool, error) {
	tool, err := goload.OpenIn(ctx, string(c), dir, opts)
	if failed := (*fs.PathError)(nil); errors.As(err, &failed) && within(string(c), failed.Path) {
		return nil, fmt.Errorf("cannot write to the cache of compiled models; set PROVISO_CACHE to another folder: %w", err)
	}
	if err == nil && tool.GOCACHE == "off" { // there is no home folder
		tool.Setenv("GOCACHE", filepath.Join(string(c), "go-build"))
	}
	return tool, err
}

// trim removes what has not been used for a while. What it fails to remove can wait.
func (c cache) trim() {
	entries, _ := os.ReadDir(string(c))
	for _, e := range entries {
		match := entryName.FindStringSubmatch(e.Name())
		info, err := e.Info()
		if match == nil || err != nil || time.Since(info.ModTime()) < maxOrphaned {
			continue
		}
		path := filepath.Join(string(c), e.Name())
		text, _ := os.ReadFile(c.manifestPath(match[1]))
		current := c.programPath(match[1], text)
		if strings.HasSuffix(path, ".json") {
			if exists(current) { // which sorts first, and so has been judged
				continue
			}
		} else if path == current && time.Since(info.ModTime()) < maxIdle {
			continue
		}
		_ = os.RemoveAll(path)
	}
}
