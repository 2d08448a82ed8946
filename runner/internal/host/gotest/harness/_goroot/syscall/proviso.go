package syscall

import (
	"internal/proviso/control"
	"internal/stringslite"
	"runtime"
	"unsafe"
)

// Under control, each call on files is a step. The process has a TMPDIR of its own, and each entry
// of that is a region with all that is below it; everything else is one more. Calls in different regions
// commute, and so do calls that only read. What an execution has made in TMPDIR is removed after it.

type provisoRegion struct {
	written bool
	old     bool // init or TestMain has written it
}

var (
	provisoTemp      string
	provisoDir       string // in which the test starts
	provisoRegions   = map[string]*provisoRegion{}
	provisoElsewhere provisoRegion
	// provisoAliased is set once a path may lead to another region than it seems to. All calls then use it too.
	provisoAliased bool
)

// ProvisoRemoveAll is os.RemoveAll.
var ProvisoRemoveAll func(path string) error

// init makes a new TMPDIR within the given one, so that nobody else's files are ever removed.
func init() {
	if !control.Active() {
		return
	}
	defer control.Off().End()
	provisoDir, _ = Getwd()
	parent, _ := Getenv("TMPDIR")
	if parent == "" {
		parent = "/tmp"
	}
	var err error = EEXIST
	for n := Getpid(); err == EEXIST; n++ {
		name := []byte("/p00000") // of one length, since a test may show it
		for i := range 5 {
			name[2+i] = "0123456789abcdefghijklmnopqrstuv"[n>>(5*i)&31]
		}
		provisoTemp = parent + string(name)
		err = Mkdir(provisoTemp, 0o700)
	}
	if err != nil || Chdir(provisoTemp) != nil {
		provisoTemp = "\x00" // is no part of any path
		return
	}
	provisoTemp, _ = Getwd() // which has no links in it
	Chdir(provisoDir)
	Setenv("TMPDIR", provisoTemp)
	if dir, _ := Getenv("GOTMPDIR"); dir != "" {
		Setenv("GOTMPDIR", provisoTemp)
	}
}

// ProvisoCwd stands for the working directory, where a descriptor is expected.
const ProvisoCwd = -1

// provisoResolve returns a clean absolute path.
func provisoResolve(dir int, cwd, path string) string {
	control.Quiet()
	defer control.Loud()
	if stringslite.HasPrefix(path, "/") {
		cwd = ""
	} else if dir >= 0 {
		cwd = ProvisoFileOf(dir).path
	}
	clean := stringslite.TrimSuffix(cwd, "/")
	for path != "" {
		var name string
		switch name, path, _ = stringslite.Cut(path, "/"); name {
		case "", ".":
		case "..":
			clean, _ = provisoSplit(clean)
		default:
			clean += "/" + name
		}
	}
	return clean
}

func provisoSplit(path string) (dir, name string) {
	for i := len(path) - 1; i >= 0; i-- {
		if path[i] == '/' {
			return path[:i], path[i+1:]
		}
	}
	return "", path
}

// provisoRegionOf returns the region of a clean path, and its entry in TMPDIR if it has one.
func provisoRegionOf(path string) (*provisoRegion, string) {
	control.Quiet()
	defer control.Loud()
	rest, ok := stringslite.CutPrefix(path, provisoTemp+"/")
	if !ok {
		return &provisoElsewhere, ""
	}
	name, _, _ := stringslite.Cut(rest, "/")
	if provisoRegions[name] == nil {
		provisoRegions[name] = new(provisoRegion)
	}
	return provisoRegions[name], path[:len(provisoTemp)+1+len(name)]
}

// provisoStep takes the step of a call on a clean path, which may use more, and begins a quiet stretch.
func provisoStep(verb, path string, write bool, uses ...control.Use) {
	if !control.On() {
		control.Quiet()
		return
	}
	region, _ := provisoRegionOf(path)
	_, name := provisoSplit(path)
	all := control.Reads(&provisoAliased)
	if write {
		control.Call(verb+" "+name, append(uses, all, control.Writes(region), control.Updates(&provisoTemp))...)
		all = control.Writes(&provisoAliased)
	} else {
		control.Call(verb+" "+name, append(uses, all, control.Reads(region))...)
	}
	if provisoAliased {
		control.Loud()
		control.Call(verb+" "+name, append(uses, all)...)
	}
}

// provisoWrite notes that a clean path is about to be written.
func provisoWrite(path string) {
	region, root := provisoRegionOf(path)
	switch {
	case root == "":
		if dir, _ := provisoSplit(path); Stat(dir+"/", new(Stat_t)) != ENOENT {
			control.Distrust("writes files outside its temporary directories, which all executions share")
		}
	case region.old:
		control.Spoil()
	case !region.written:
		region.written, region.old = true, !control.Testing()
		control.Undo(func() bool { return ProvisoRemoveAll(root) == nil })
	}
}

// A ProvisoCall is a step that is under way.
type ProvisoCall struct {
	path string
	kind provisoKind
}

// End ends it.
func (ProvisoCall) End() { control.Loud() }

// ProvisoPath begins a call on a path.
func ProvisoPath(dir int, path string, write bool) ProvisoCall {
	if !control.Controlled() {
		return ProvisoCall{}
	}
	verb := "looks at"
	if write {
		verb = "changes"
	}
	provisoStep(verb, provisoResolve(dir, provisoDir, path), write)
	path = provisoActual(dir, path)
	if write {
		provisoWrite(path)
	}
	system := stringslite.HasPrefix(path, "/proc/") || stringslite.HasPrefix(path, "/sys/")
	if system && control.Testing() && path != "/proc/self/exe" {
		control.Doubt("reads the state of the system")
	}
	return ProvisoCall{path: path}
}

// provisoActual resolves a path during its step.
func provisoActual(dir int, path string) string {
	cwd := provisoDir
	if provisoAliased {
		cwd, _ = Getwd()
	}
	return provisoResolve(dir, cwd, path)
}

// provisoAlias begins a call after which paths no longer tell regions apart.
func provisoAlias(action string) {
	control.Call(action, control.Writes(&provisoAliased))
	provisoAliased = true
}

// ProvisoMove begins a call that gives a file another name.
func ProvisoMove(fromDir int, from string, toDir int, to string) ProvisoCall {
	if !control.Controlled() {
		return ProvisoCall{}
	}
	source, _ := provisoRegionOf(provisoResolve(fromDir, provisoDir, from))
	if target, _ := provisoRegionOf(provisoResolve(toDir, provisoDir, to)); source == target {
		ProvisoPath(toDir, to, true)
	} else {
		provisoAlias("moves a file")
	}
	provisoWrite(provisoActual(fromDir, from))
	provisoWrite(provisoActual(toDir, to))
	return ProvisoCall{}
}

// ProvisoSymlink begins a call that makes a symbolic link. Its target counts as written, as it may be from now on.
func ProvisoSymlink(target string, dir int, link string) ProvisoCall {
	if !control.Controlled() {
		return ProvisoCall{}
	}
	provisoAlias("makes a link")
	link = provisoActual(dir, link)
	parent, _ := provisoSplit(link)
	provisoWrite(link)
	provisoWrite(provisoResolve(ProvisoCwd, parent, target))
	return ProvisoCall{}
}

// provisoChdir begins a change of the working directory, and returns what ends it.
func provisoChdir() func() {
	if !control.Testing() {
		control.Quiet()
		return func() { provisoDir, _ = Getwd(); control.Loud() }
	}
	provisoAlias("changes the working directory")
	control.Undo(func() bool { return Chdir(provisoDir) == nil })
	return control.Loud
}

// provisoGetwd begins a call that reads the working directory.
func provisoGetwd() ProvisoCall {
	control.Call("looks at the working directory", control.Reads(&provisoAliased))
	return ProvisoCall{}
}

type provisoKind uint8

const (
	provisoDisk    provisoKind = iota
	provisoOutput              // standard output or error, which the test cannot read back
	provisoInert               // such as /dev/null
	provisoRandom              // such as /dev/urandom
	provisoWaiting             // such as a terminal or a pipe
)

const provisoWaits = "uses a terminal, or a pipe otherwise than as os.Pipe returned it"

// A ProvisoFile is what a descriptor stands for.
type ProvisoFile struct {
	path   string
	kind   provisoKind
	old    bool // the execution has not opened it
	closed bool
}

var provisoFiles = map[int]*ProvisoFile{}

// ProvisoFileOf returns the file of a descriptor. One that was not opened under control is taken to be inherited.
func ProvisoFileOf(fd int) *ProvisoFile {
	control.Quiet()
	defer control.Loud()
	if f := provisoFiles[fd]; f != nil {
		return f
	}
	f := &ProvisoFile{path: "/a descriptor", old: true}
	var s, null Stat_t
	pause := control.Off()
	switch {
	case fd == 1 || fd == 2:
		f.kind = provisoOutput
	case Fstat(fd, &s) != nil || s.Mode&S_IFMT == S_IFREG:
	case Stat("/dev/null", &null) == nil && s.Mode&S_IFMT == S_IFCHR && s.Rdev == null.Rdev:
		f.kind = provisoInert
	default:
		f.kind = provisoWaiting
	}
	pause.End()
	provisoFiles[fd] = f
	return f
}

// ProvisoOpen begins a call that opens a path. Opened must end it.
func ProvisoOpen(dir int, path string, flags int) ProvisoCall {
	if !control.Controlled() {
		return ProvisoCall{}
	}
	kind := provisoDisk
	switch path {
	case "/dev/stdout", "/dev/stderr":
		kind = provisoOutput
	case "/dev/null", "/dev/zero", "/dev/full":
		kind = provisoInert
	case "/dev/random", "/dev/urandom":
		kind = provisoRandom
	}
	if kind != provisoDisk {
		control.Quiet()
		return ProvisoCall{path, kind}
	}
	c := ProvisoPath(dir, path, flags&(O_WRONLY|O_RDWR|O_CREAT|O_TRUNC) != 0)
	var s Stat_t
	if Stat(c.path, &s) == nil && (s.Mode&S_IFMT == S_IFIFO || s.Mode&S_IFMT == S_IFCHR) {
		control.GiveUp("opens a terminal, a device or a named pipe")
	}
	return c
}

// Opened ends the call, which has returned a descriptor or an error.
func (c ProvisoCall) Opened(fd *int, err *error) {
	if control.Controlled() && *err == nil {
		c.adopt(*fd)
	}
	c.End()
}

func (c ProvisoCall) adopt(fd int) {
	f := &ProvisoFile{path: c.path, kind: c.kind, old: !control.Testing()}
	provisoFiles[fd] = f
	control.Undo(func() bool { return f.closed || Close(fd) == nil })
}

// provisoPiped ends a call that makes a pipe.
func provisoPiped[T ~int32](fds *[2]T, err *error) {
	if control.Controlled() && *err == nil {
		for _, fd := range fds {
			ProvisoCall{"/a pipe", provisoWaiting}.adopt(int(fd))
		}
	}
	control.Loud()
}

// A ProvisoAccess is a way to use a descriptor.
type ProvisoAccess uint8

// The ways.
const (
	ProvisoInspect ProvisoAccess = iota // changes nothing
	ProvisoRead                         // moves the offset
	ProvisoWrite
	ProvisoClose // may release a lock
)

// Call begins a call on the file.
func (f *ProvisoFile) Call(access ProvisoAccess) ProvisoCall {
	if !control.Controlled() {
		return ProvisoCall{}
	}
	verb := [...]string{"looks at", "reads", "writes", "closes"}[access]
	moves := access == ProvisoClose || access != ProvisoInspect && f.kind == provisoDisk
	use := control.Reads(f)
	if moves {
		use = control.Writes(f)
	}
	switch region, _ := provisoRegionOf(f.path); {
	case f.kind == provisoOutput:
		if moves && f.old {
			control.Doubt("closes its standard output")
		}
		control.Quiet()
	case f.path == provisoTemp && access == ProvisoRead:
		control.Call("lists TMPDIR", use, control.Reads(&provisoTemp), control.Reads(&provisoAliased))
	default:
		write := f.kind == provisoDisk && (access == ProvisoWrite || access == ProvisoClose && region != &provisoElsewhere)
		provisoStep(verb, f.path, write, use)
	}
	if moves && f.old {
		control.Spoil()
	}
	if access == ProvisoWrite && f.kind == provisoDisk && !f.closed {
		provisoWrite(f.path)
	}
	return ProvisoCall{}
}

// Transfer is a call that reads into p, or writes it, by a function that is called in the step.
func (f *ProvisoFile) Transfer(access ProvisoAccess, p []byte, do func() (int, error)) (int, error) {
	switch {
	case f.kind == provisoWaiting:
		control.GiveUp(provisoWaits)
	case f.kind == provisoRandom:
		control.Doubt(control.Random)
	}
	call := f.Call(access)
	if access != ProvisoWrite {
		control.Save(unsafe.Pointer(unsafe.SliceData(p)))
	}
	n, err := do()
	call.End()
	runtime.ProvisoAccess(unsafe.Pointer(unsafe.SliceData(p)), max(n, 0), access != ProvisoWrite)
	return n, err
}

// provisoUse begins a call on a descriptor.
func provisoUse(fd int, access ProvisoAccess) ProvisoCall {
	if !control.Controlled() {
		return ProvisoCall{}
	}
	f := ProvisoFileOf(fd)
	if access == ProvisoClose && f.kind == provisoWaiting && control.On() {
		control.GiveUp(provisoWaits)
	}
	c := f.Call(access)
	if access == ProvisoClose {
		f.closed = true
		delete(provisoFiles, fd)
	}
	return c
}

func provisoFlock(fd, how int) error {
	defer provisoUse(fd, ProvisoWrite).End()
	err := Flock(fd, how|LOCK_NB)
	if err == EWOULDBLOCK && how&LOCK_NB == 0 {
		control.GiveUp("waits for the lock of a file")
	}
	return err
}
