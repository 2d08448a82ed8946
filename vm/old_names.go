package vm

// These names go once their users have moved.
type (
	Spread = Profile
	Values = ValueCount
	Cue    = ReplayStep
)

// SpareMemory is MemoryLeft.
func SpareMemory(bytes int64) func() int64 { return MemoryLeft(bytes) }

// Sidestep is Retry.
func (u Unfinished) Sidestep(model Model, opts Options, work func(Model, Options) error) error {
	return u.Retry(model, opts, work)
}
