package signal

import (
	"internal/proviso/control"
	"syscall"
)

// Under control the only signals are those that the program sends itself.

func init() {
	if !control.Active() {
		return
	}
	syscall.ProvisoRaise = func(sig syscall.Signal) bool {
		n := signum(sig)
		handlers.Lock()
		wanted := n >= 0 && (handlers.ref[n] > 0 || signalIgnored(n))
		handlers.Unlock()
		if wanted {
			go process(sig)
		}
		return wanted
	}
}
