package native

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"

	"github.com/proviso-go/proviso/runner/internal/host/goload"
)

// A cache is a folder of programs and their manifests, and of folders that builds share.
//
// A manifest's name is a hash of those inputs of a build that can be found without running the go
// command, such as the environment. It lists the other inputs, such as the source files.
// A program is named after its manifest's name and content,
// so a damaged manifest leads nowhere, and a new program never takes the place of one that
// another process is about to run.
type cache string

type manifest struct {
	Inputs   []input
	Checksum string // of the program
	Memo     []byte `json:",omitempty"` // a [memo]
}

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
	dir, ok := privateTempDir()
	if !ok {
		return "", fmt.Errorf("neither the user's cache folder nor %s can hold compiled models; set PROVISO_CACHE to a folder that can", dir)
	}
	return cache(dir), nil
}

// privateTempDir makes a temporary folder in which others cannot plant a program, and reports whether it could.
func privateTempDir() (dir string, ok bool) {
	dir = filepath.Join(os.TempDir(), "proviso-"+strconv.Itoa(os.Getuid()))
	_ = os.Mkdir(dir, 0o700)
	// Only its owner can change the mode of a folder.
	info, err := os.Lstat(dir)
	return dir, err == nil && info.IsDir() && os.Chmod(dir, 0o700) == nil
}

// buildVariable matches the environment variables that can change what the go command builds.
var buildVariable = regexp.MustCompile(`(?i)^(GO[A-Z0-9]*|GO_EXTLINK_ENABLED|CGO_\w+|PKG_CONFIG\w*|AR|CC|CXX|FC|PATH|HOME|USERPROFILE|APPDATA|XDG_CONFIG_HOME)=`)

// runtimeVariable matches those among them that only matter to a running program.
var runtimeVariable = regexp.MustCompile(`^GO(GC|MAXPROCS|MEMLIMIT|TRACEBACK|RACE|COVERDIR)=`)

func cacheKey(ctx context.Context, dir, goCommand string, v variant) (string, error) {
	settings, err := goload.Read(dir, v.options())
	if err == nil && settings.GOROOT == "" { // only a shim, such as asdf's, knows which toolchain it picks today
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
		maker = fmt.Sprintf("test %q", v.tests.Env)
	}
	return digest(fmt.Appendf(nil, "%q %q %q %q", append(env, dir, resolved, maker, identity(goCommand)), settings.Env, settings.Flags, settings.Overlay())), nil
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

// latest returns the manifest of the last build for a key, and its program. It returns nil unless
// that program is there, which shows that the manifest is whole.
func (c cache) latest(key string) (m *manifest, program string) {
	text, err := os.ReadFile(c.manifestPath(key))
	program = c.programPath(key, text)
	if err != nil || !exists(program) || json.Unmarshal(text, &m) != nil {
		return nil, ""
	}
	return m, program
}

// get returns the program for a key, if it is whole and none of its inputs has changed.
func (c cache) get(key string) (program string, ok bool) {
	m, program := c.latest(key)
	if m == nil || slices.ContainsFunc(m.Inputs, func(in input) bool { return in.read().Sum != in.Sum }) {
		return "", false
	}
	if !hold(program) {
		return "", false
	}
	if sum, err := checksum(program); err != nil || sum != m.Checksum {
		release(program)
		return "", false
	}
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
	_, err = hashFile(h, f)
	return fmt.Sprint(info.Size(), " ", info.Mode()&0o100, " ", h.Sum32()), err
}

// put moves a program from a scratch folder into the cache, and returns its new path.
func (c cache) put(key, built string, m manifest) (string, error) {
	sum, err := checksum(built)
	if err != nil {
		return "", err
	}
	m.Checksum = sum
	text, err := json.Marshal(m)
	if err != nil {
		return "", err
	}
	program := c.programPath(key, text)
	defer c.lock()()
	if have, _ := checksum(program); have != sum { // else another process has just built it
		if err := os.Rename(built, program); err != nil {
			return "", err
		}
	}
	hold(program)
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
	if err != nil || tool.GOCACHE != "off" {
		return tool, err
	}
	// There is no home folder, where Go would keep its own cache.
	goCache, err := c.folder("go-build", func(string) error { return nil })
	if err != nil {
		tool.Close()
		return nil, err
	}
	tool.Setenv("GOCACHE", goCache)
	return tool, nil
}

// folder returns the cache's folder for a name. If there is none, fill is given an empty one, which then moves there.
func (c cache) folder(name string, fill func(dir string) error) (string, error) {
	dir := filepath.Join(string(c), "proviso-"+digest([]byte(name)))
	if hold(dir) {
		return dir, nil
	}
	scratch, err := os.MkdirTemp(string(c), goload.ScratchPrefix)
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(scratch) }() // what is left is trimmed later
	if err := fill(scratch); err != nil {
		return "", err
	}
	defer c.lock()()
	err = os.Rename(scratch, dir)
	if hold(dir) { // which may be that of another process
		return dir, nil
	}
	return "", err
}
