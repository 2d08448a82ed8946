package syscall

import "internal/proviso/control"

// provisoJudge is shown each system call that is not part of a step. One that is not listed may wait for ever.
func provisoJudge(trap, a1, a2 uintptr) {
	mayWait := true
	switch trap {
	case SYS_GETPID, SYS_GETPPID, SYS_GETPGID, SYS_GETUID, SYS_GETEUID, SYS_GETGID, SYS_GETEGID, SYS_GETGROUPS,
		SYS_UNAME, SYS_GETRLIMIT, SYS_PRLIMIT64, SYS_SCHED_GETAFFINITY:
		return
	case SYS_IOCTL:
		if a2 == TCGETS || a2 == TIOCGWINSZ { // is it a terminal?
			return
		}
		mayWait = false
	case SYS_FLOCK:
		mayWait = a2&LOCK_NB == 0
	case SYS_FCNTL:
		const waitForOwnLock = 38
		mayWait = a2 == F_SETLKW || a2 == waitForOwnLock
	case SYS_MMAP, SYS_MUNMAP, SYS_MADVISE, SYS_MPROTECT, SYS_MSYNC, SYS_MLOCK, SYS_MUNLOCK,
		SYS_FSTAT, SYS_STATFS, SYS_FSTATFS, SYS_FACCESSAT, SYS_FSYNC, SYS_FDATASYNC, SYS_FALLOCATE, SYS_FTRUNCATE,
		SYS_PREAD64, SYS_PWRITE64, SYS_LSEEK, SYS_UMASK, SYS_GETSOCKOPT, SYS_SETSOCKOPT,
		SYS_GETTID, SYS_GETRUSAGE, SYS_SYSINFO, SYS_TIMES, SYS_CLOCK_GETTIME, SYS_GETTIMEOFDAY, SYS_SETRLIMIT, SYS_PRCTL:
		mayWait = false
	}
	control.Syscall(int(trap), mayWait)
}
