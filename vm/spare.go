package vm

// MemoryLeft returns a function that tells how many bytes of a budget this process leaves unused,
// so that a process which it starts can be held to the rest. A budget of 0 is what the system has free.
func MemoryLeft(bytes int64) func() int64 {
	b := budget(bytes)
	_ = b.check(0) // this settles a budget of 0; one that is used up leaves nothing
	return func() int64 { return max(int64(b)-memoryInUse(), 0) }
}
