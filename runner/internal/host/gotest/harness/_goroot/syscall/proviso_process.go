package syscall

import "internal/proviso/control"

// A child process runs for real, beside the execution. Whoever waits for it polls.

// ProvisoChildren is set once the execution has started one.
var ProvisoChildren bool

// provisoSpawn begins a call that starts a process, and returns what ends it.
func provisoSpawn(pid *int) func() {
	control.Distrust("starts another process, which runs outside control and in real time")
	control.Call("starts a process", control.Writes(&ProvisoChildren), control.Writes(&provisoAliased))
	ProvisoChildren = true
	pause := control.Off()
	return func() {
		pause.End()
		child := *pid
		control.Undo(func() bool { provisoReap(child); return true })
		control.Loud()
	}
}

// provisoReap ends a child, unless someone has waited for it.
func provisoReap(pid int) {
	if pid <= 0 {
		return
	}
	if ended, err := Wait4(pid, nil, WNOHANG, nil); ended == 0 && err == nil {
		Kill(pid, SIGKILL)
		Wait4(pid, nil, 0, nil)
	}
}

func provisoWait(pid int, status *WaitStatus, options int, usage *Rusage) (int, error) {
	for {
		control.Call("waits for a process", control.Writes(&ProvisoChildren))
		ended, err := Wait4(pid, status, options|WNOHANG, usage)
		control.Loud()
		if ended != 0 || err != nil || options&WNOHANG != 0 {
			return ended, err
		}
		control.Linger()
	}
}

// ProvisoRaise delivers a signal to the program, and reports whether it is handled. Package signal sets it.
var ProvisoRaise func(Signal) bool

func provisoKill(pid int, signal Signal) error {
	switch self := Getpid(); {
	case pid == self && (signal == 0 || ProvisoRaise != nil && ProvisoRaise(signal)):
		return nil
	case pid == self || pid == -self || pid == 0 || pid == -1:
		control.GiveUp("sends its own process a signal that it does not handle")
	}
	control.Distrust("signals another process")
	control.Call("signals a process", control.Writes(&ProvisoChildren))
	defer control.Loud()
	return Kill(pid, signal)
}
