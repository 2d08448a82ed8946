package starlark

import "syscall"

// narrow lowers a cap on the address space, if there is one, to where the reservation fails.
func narrow() (restore func()) {
	const reservation, none = 4 << 30, ^uint64(0)
	var old syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &old) != nil || old.Cur == none || old.Cur <= reservation {
		return func() {}
	}
	// Neither call can fail, since the hard limit stays.
	_ = syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: reservation, Max: old.Max})
	return func() { _ = syscall.Setrlimit(syscall.RLIMIT_AS, &old) }
}
