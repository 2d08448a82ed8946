package system

import (
	"syscall"
	"unsafe"
)

var globalMemoryStatusEx = syscall.NewLazyDLL("kernel32.dll").NewProc("GlobalMemoryStatusEx")

// memoryStatus is MEMORYSTATUSEX.
type memoryStatus struct {
	length, _                           uint32
	_, physical, _, commit, _, space, _ uint64 // what is available, each after its total
}

// FreeMemory returns how many more bytes the process can take before the machine has to
// page, or refuses to commit them.
func FreeMemory() (bytes int64, known bool) {
	status := memoryStatus{length: uint32(unsafe.Sizeof(memoryStatus{}))}
	ok, _, _ := globalMemoryStatusEx.Call(uintptr(unsafe.Pointer(&status)))
	return int64(min(status.physical, status.commit, status.space)), ok != 0
}
