package log

import (
	"internal/proviso/control"
	"os"
)

// provisoLock locks the output, and returns what unlocks it. A file keeps its own writes apart, so
// the lock for one is shared, which adds no schedules.
func (l *Logger) provisoLock() (unlock func()) {
	if control.On() {
		l.outMu.RLock()
		if _, ok := l.out.(*os.File); ok {
			return l.outMu.RUnlock
		}
		l.outMu.RUnlock()
	}
	l.outMu.Lock()
	return l.outMu.Unlock
}
