package vm

// These names go once their users have moved.
type (
	Spread    = Profile
	Values    = ValueCount
	Clockwork = ClockSet
	Stride    = JointStep
	Cue       = ReplayStep
)

// SpareMemory is MemoryLeft.
func SpareMemory(bytes int64) func() int64 { return MemoryLeft(bytes) }

// Sidestep is Retry.
func (u Unfinished) Sidestep(model Model, opts Options, work func(Model, Options) error) error {
	return u.Retry(model, opts, work)
}

// Sweep is Collect.
func (s *Step) Sweep() bool { return s.Collect() }

// Sweeper is Batcher.
type Sweeper interface {
	Sweep(labels []int, s *Step) error
}

type sweeper struct{ Sweeper }

func (w sweeper) TakeEach(labels []int, s *Step) error { return w.Sweep(labels, s) }
