package unseen

// Increment adds 1, and not atomically.
func Increment(p *int64)
