package system

import (
	"encoding/binary"
	"syscall"
)

// FreeMemory returns the share of the machine's memory that the kernel calls available.
func FreeMemory() (bytes int64, known bool) {
	percent, err := syscall.SysctlUint32("kern.memorystatus_level")
	if err != nil || percent == 0 {
		return 0, false
	}
	// Sysctl takes the number for a C string, and drops its last byte, which is zero.
	raw, err := syscall.Sysctl("hw.memsize")
	var total [8]byte
	copy(total[:], raw)
	return int64(binary.LittleEndian.Uint64(total[:])) / 100 * int64(percent), err == nil
}
