package poll

import (
	"internal/proviso/control"
	"io"
	"runtime"
	"syscall"
	"time"
	"unsafe"
)

// Under control no descriptor is given to the runtime's poller. A socket is in memory. A pipe is
// the kernel's, and is used without waiting. Each attempt is one step, and a goroutine that has to
// wait does so on a channel that is only ever closed, which adds no schedules.

// provisoFD is the part of an FD that has to do with control. It never changes.
type provisoFD struct {
	file    *syscall.ProvisoFile // unless it is a socket
	in, out *provisoWay          // if it is a socket or a pipe
}

// A provisoWay is one direction of a connection, a pipe, or the queue of a listener.
type provisoWay struct {
	thing          *byte // stands for it in steps
	reader, writer provisoEnd
	data           []byte
	pending        []ProvisoPending
	old            bool // it is a pipe that init or TestMain has made
	lenient        bool // a write will succeed though the reader has closed, as the first does in TCP
}

type provisoEnd struct {
	closed, shut bool
	reset        bool // the next attempt learns that the other end has aborted
	abort        bool // closing does that
	busy         bool // with a write that has to wait
	deadline     *provisoDeadline
	// While armed, no attempt can succeed. The change that ends this closes wake.
	armed bool
	wake  chan struct{}
}

type provisoDeadline struct {
	timer   *time.Timer
	expired bool
}

// ProvisoSocket is the descriptor of each socket.
const ProvisoSocket = 1<<31 - 1

const (
	// A real connection takes provisoSure bytes at once and in one piece, and about provisoRoom at most.
	provisoSure = 64 << 10
	provisoRoom = 4 << 20
)

func provisoNewWay(thing *byte) *provisoWay {
	w := &provisoWay{thing: thing}
	w.reader.arm()
	return w
}

// ProvisoPipe joins the ends of a new pipe. Like ProvisoConnect and ProvisoListen, it is part of a quiet stretch.
func ProvisoPipe(r, w *FD) {
	way := provisoNewWay(new(byte))
	way.old = !control.Testing()
	r.proviso.in, w.proviso.out = way, way
}

// ProvisoConnect joins two new sockets.
func ProvisoConnect(a, b *FD, tcp bool) {
	there, back := provisoNewWay(new(byte)), provisoNewWay(new(byte))
	there.lenient, back.lenient = tcp, tcp
	a.proviso, b.proviso = provisoFD{in: back, out: there}, provisoFD{in: there, out: back}
}

// ProvisoListen makes a new socket a listener, all of whose steps use a port.
func (fd *FD) ProvisoListen(port *byte) { fd.proviso.in = provisoNewWay(port) }

// ProvisoListening reports whether a listener is open, in a step that uses its port.
func (fd *FD) ProvisoListening() bool { return !fd.proviso.in.reader.closed }

func (p *provisoFD) streams() bool { return p.in != nil || p.out != nil }

func (e *provisoEnd) arm() {
	if !e.armed {
		e.armed, e.wake = true, make(chan struct{})
	}
}

// provisoWake ends a step, and wakes those who wait at some ends.
func provisoWake(ends ...*provisoEnd) {
	channels := make([]chan struct{}, 0, 4)
	for _, e := range ends {
		if e.armed {
			e.armed, channels = false, append(channels, e.wake)
		}
	}
	control.Loud()
	for _, c := range channels {
		close(c)
	}
}

// provisoAction words what is done to the descriptor, for the story.
func (fd *FD) provisoAction(verb string) string {
	if fd.proviso.file == nil {
		return verb + " a socket"
	}
	return verb + " a pipe"
}

// provisoStep begins a step that changes a way. Pipes may be joined by a child process.
func (fd *FD) provisoStep(verb string, w *provisoWay, uses ...control.Use) {
	action := fd.provisoAction(verb)
	uses = append(uses, control.Writes(w.thing))
	if fd.proviso.file == nil {
		control.Call(action, uses...)
		return
	}
	control.Call(action, append(uses, control.Reads(&syscall.ProvisoChildren))...)
	if syscall.ProvisoChildren {
		control.Loud()
		control.Call(action, append(uses, control.Writes(&syscall.ProvisoChildren))...)
	}
	if w.old {
		control.Spoil()
	}
}

// provisoAwait repeats an attempt at one end of a way, until that is done or fails. The attempt reports whether the other end may now go on.
func (fd *FD) provisoAwait(verb string, w *provisoWay, e, other *provisoEnd, attempt func() (moved bool, err error)) error {
	for {
		fd.provisoStep(verb, w, control.Writes(e))
		moved, err := false, errClosing(fd.isFile)
		switch {
		case e.closed:
		case e.deadline != nil && e.deadline.expired:
			err = ErrDeadlineExceeded
		default:
			moved, err = attempt()
		}
		if err == syscall.EAGAIN {
			e.arm()
		}
		wake, polls := e.wake, fd.provisoPolls()
		if moved {
			provisoWake(other)
		} else {
			control.Loud()
		}
		switch {
		case err != syscall.EAGAIN:
			return err
		case polls:
			control.Linger()
		default:
			control.Block(fd.provisoAction(verb), wake)
		}
	}
}

func (fd *FD) provisoPolls() bool { return fd.proviso.file != nil && syscall.ProvisoChildren }

// provisoReceive is provisoAwait for a reader. It first waits for a change if the last attempt has left nothing,
// so that it makes no difference whether it has come before the writer or after.
func (fd *FD) provisoReceive(verb string, attempt func() (moved bool, err error)) error {
	w := fd.proviso.in
	control.Call(fd.provisoAction(verb), control.Writes(&w.reader))
	wake, polls := w.reader.wake, fd.provisoPolls()
	control.Loud()
	if !polls {
		control.Block(fd.provisoAction(verb), wake)
	}
	return fd.provisoAwait(verb, w, &w.reader, &w.writer, attempt)
}

// provisoTry does a system call on a pipe without waiting. At other times the pipe blocks, as a child expects.
func (fd *FD) provisoTry(call func(int, []byte) (int, error), p []byte) (int, error) {
	syscall.SetNonblock(fd.Sysfd, true)
	defer syscall.SetNonblock(fd.Sysfd, false)
	n, err := ignoringEINTRIO(call, fd.Sysfd, p)
	return max(n, 0), err
}

func (fd *FD) provisoRead(p []byte) (n int, err error) {
	w := fd.proviso.in
	switch {
	case w == nil:
		return 0, syscall.EBADF
	case len(p) == 0:
		return 0, fd.provisoCheck()
	}
	err = fd.provisoReceive("reads from", func() (bool, error) {
		var err error
		ended := w.writer.closed || w.writer.shut || w.reader.shut
		switch {
		case fd.proviso.file != nil:
			control.Save(unsafe.Pointer(&p[0]))
			n, err = fd.provisoTry(syscall.Read, p)
		case len(w.data) > 0:
			n = copy(p, w.data)
			w.data = w.data[n:]
		case w.reader.reset:
			w.reader.reset, err = false, syscall.ECONNRESET
		case !ended:
			err = syscall.EAGAIN
		}
		if n > 0 && !ended && (n < len(p) || fd.proviso.file == nil && len(w.data) == 0) {
			w.reader.arm()
		}
		if n == 0 && err == nil {
			err = io.EOF
		}
		return n > 0, err
	})
	runtime.ProvisoAccess(unsafe.Pointer(&p[0]), n, true)
	return n, err
}

func (fd *FD) provisoWrite(p []byte) (done int, err error) {
	w, busy := fd.proviso.out, false
	if w == nil {
		return 0, syscall.EBADF
	}
	err = fd.provisoAwait("writes to", w, &w.writer, &w.reader, func() (bool, error) {
		if w.writer.busy && !busy {
			return false, syscall.EAGAIN
		}
		n, err := fd.provisoSend(w, p[done:])
		done += n
		if err == nil && done < len(p) {
			err = syscall.EAGAIN
		}
		if err == syscall.EAGAIN {
			w.writer.busy, busy = true, true
		}
		return n > 0, err
	})
	if busy {
		fd.provisoStep("has written to", w)
		w.writer.busy = false
		provisoWake(&w.writer)
	}
	runtime.ProvisoAccess(unsafe.Pointer(unsafe.SliceData(p)), done, false)
	return done, err
}

func (fd *FD) provisoSend(w *provisoWay, p []byte) (int, error) {
	switch {
	case fd.proviso.file != nil:
		return fd.provisoTry(syscall.Write, p)
	case w.writer.reset:
		w.writer.reset = false
		return 0, syscall.ECONNRESET
	case w.writer.shut || w.reader.closed && !w.lenient:
		return 0, syscall.EPIPE
	case w.reader.closed:
		w.lenient = len(p) == 0
		if len(p) > provisoRoom {
			return 0, syscall.EPIPE
		}
		return len(p), nil
	}
	if len(w.data)+len(p) > provisoSure {
		control.Doubt("has more than 64 KB under way in a connection, which a real one may split or hold back")
	}
	n := min(len(p), provisoRoom-len(w.data))
	w.data = append(w.data, p[:n]...)
	return n, nil
}

// provisoBoth begins a step on all that the descriptor has, and returns its ends and those opposite.
func (fd *FD) provisoBoth(verb string) (own, opposite []*provisoEnd) {
	in, out := fd.proviso.in, fd.proviso.out
	switch {
	case out == nil:
		fd.provisoStep(verb, in, fd.provisoItself())
		return []*provisoEnd{&in.reader}, []*provisoEnd{&in.writer}
	case in == nil:
		fd.provisoStep(verb, out, fd.provisoItself())
		return []*provisoEnd{&out.writer}, []*provisoEnd{&out.reader}
	}
	fd.provisoStep(verb, in, fd.provisoItself(), control.Writes(out.thing))
	return []*provisoEnd{&in.reader, &out.writer}, []*provisoEnd{&in.writer, &out.reader}
}

func (fd *FD) provisoItself() control.Use {
	if fd.proviso.file != nil {
		return control.Writes(fd.proviso.file)
	}
	return control.Writes(&fd.proviso)
}

// provisoCheck is a step that fails if the descriptor is closed.
func (fd *FD) provisoCheck() error {
	defer fd.provisoCall(syscall.ProvisoInspect).End()
	if err := fd.incref(); err != nil {
		return err
	}
	return fd.decref()
}

// provisoCall begins a step that cannot wait.
func (fd *FD) provisoCall(access syscall.ProvisoAccess) syscall.ProvisoCall {
	if fd.proviso.file != nil {
		return fd.proviso.file.Call(access)
	}
	control.Call("looks at a socket", control.Reads(&fd.proviso))
	return syscall.ProvisoCall{}
}

// ProvisoList begins a step that lists a directory.
func (fd *FD) ProvisoList() syscall.ProvisoCall { return fd.provisoCall(syscall.ProvisoRead) }

// provisoClose begins the step that closes the descriptor, and returns what ends it.
func (fd *FD) provisoClose() func() {
	if !fd.proviso.streams() {
		return fd.provisoCall(syscall.ProvisoClose).End
	}
	own, opposite := fd.provisoBoth("closes")
	if own[0].closed {
		return control.Loud
	}
	var pending []ProvisoPending
	if in, out := fd.proviso.in, fd.proviso.out; in != nil && out == nil {
		pending = in.pending
	} else if in != nil && (len(in.data) > 0 || in.reader.abort) {
		in.lenient, in.writer.reset, out.reader.reset = false, true, !out.writer.shut
	}
	for _, e := range own {
		e.closed = true
	}
	timers := provisoReplace(own, own, nil)
	return func() {
		provisoWake(append(own, opposite...)...)
		provisoStop(timers)
		for _, p := range pending {
			p.FD.provisoSetOption(syscall.SO_LINGER, 0)
			p.FD.Close()
		}
	}
}

// provisoReplace gives some of a descriptor's ends a deadline, and returns the timers that none needs any more.
func provisoReplace(all, some []*provisoEnd, d *provisoDeadline) (timers []*time.Timer) {
	for _, e := range some {
		old := e.deadline
		e.deadline = d
		if old != nil && old.timer != nil && old != all[0].deadline && old != all[len(all)-1].deadline {
			timers = append(timers, old.timer)
		}
	}
	return timers
}

func provisoStop(timers []*time.Timer) {
	for _, t := range timers {
		t.Stop()
	}
}

func (fd *FD) provisoSetDeadline(t time.Time, mode int) error {
	if !fd.proviso.streams() {
		if err := fd.provisoCheck(); err != nil {
			return err
		}
		return ErrNoDeadline
	}
	var d *provisoDeadline
	if !t.IsZero() {
		left := time.Until(t)
		d = &provisoDeadline{expired: left <= 0}
		if left > 0 {
			d.timer = time.AfterFunc(left, func() { fd.provisoExpire(d) })
		}
	}
	all, _ := fd.provisoBoth("sets the deadline of")
	if all[0].closed {
		control.Loud()
		return errClosing(fd.isFile)
	}
	some := all
	if mode == 'r' {
		some = all[:provisoCount(fd.proviso.in)]
	} else if mode == 'w' {
		some = all[provisoCount(fd.proviso.in):]
	}
	timers := provisoReplace(all, some, d)
	if d == nil || !d.expired {
		some = nil
	}
	provisoWake(some...)
	provisoStop(timers)
	return nil
}

func provisoCount(w *provisoWay) int {
	if w == nil {
		return 0
	}
	return 1
}

func (fd *FD) provisoExpire(d *provisoDeadline) {
	own, _ := fd.provisoBoth("passes the deadline of")
	d.expired = true
	provisoWake(own...)
}

func (fd *FD) provisoShutdown(how int) error {
	own, opposite := fd.provisoBoth("shuts down")
	defer provisoWake(append(own, opposite...)...)
	if own[0].closed {
		return errClosing(fd.isFile)
	}
	if how == syscall.SHUT_RD {
		own[0].shut = true
	} else {
		own[len(own)-1].shut = true
	}
	return nil
}

// provisoSetOption sets an option of a socket, few of which make a difference in memory.
func (fd *FD) provisoSetOption(name, value int) error {
	switch {
	case name == syscall.SO_LINGER:
		own, _ := fd.provisoBoth("sets an option of")
		own[0].abort = value == 0
		control.Loud()
	case (name == syscall.SO_SNDBUF || name == syscall.SO_RCVBUF) && value < provisoSure:
		control.Distrust("makes the buffer of a connection small, which has no effect in memory")
	}
	return fd.provisoCheck()
}

// provisoControl shows the program the descriptor. A reference to it, unlike a lock, can be held across steps.
func (fd *FD) provisoControl(f func(uintptr)) error {
	if fd.proviso.file == nil {
		control.Distrust("uses the descriptor of a socket, which has none in memory")
	}
	call := fd.provisoCall(syscall.ProvisoInspect)
	err := fd.incref()
	call.End()
	if err != nil {
		return err
	}
	defer func() {
		defer fd.provisoCall(syscall.ProvisoInspect).End()
		fd.decref()
	}()
	f(uintptr(fd.Sysfd))
	return nil
}

func (fd *FD) provisoRaw(f func(uintptr) bool) error {
	return fd.provisoControl(func(descriptor uintptr) {
		if !f(descriptor) {
			control.GiveUp("waits for a raw descriptor")
		}
	})
}

// A ProvisoPending is a connection that waits to be accepted.
type ProvisoPending struct {
	FD    *FD
	Owner any
}

// ProvisoOffer ends a step that uses a listener's port, and gives the listener a connection.
func (fd *FD) ProvisoOffer(p ProvisoPending) {
	w := fd.proviso.in
	w.pending = append(w.pending, p)
	provisoWake(&w.reader)
}

// ProvisoAccept returns the owner of the next connection.
func (fd *FD) ProvisoAccept() (owner any, err error) {
	w := fd.proviso.in
	err = fd.provisoReceive("accepts from", func() (bool, error) {
		if len(w.pending) == 0 {
			return false, syscall.EAGAIN
		}
		owner, w.pending = w.pending[0].Owner, w.pending[1:]
		if len(w.pending) == 0 {
			w.reader.arm()
		}
		return false, nil
	})
	return owner, err
}
