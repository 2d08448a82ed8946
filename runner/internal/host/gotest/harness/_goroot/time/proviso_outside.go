package time

import "internal/proviso/control"

// ProvisoStamp is like Now, for the stamp of a line in a log. It is no step.
func ProvisoStamp() Time {
	control.Quiet()
	defer control.Loud()
	return Now()
}

// provisoTell tells control of something that is done with two times.
func (t Time) provisoTell(note func(a, b int64), u Time) {
	if control.On() {
		note(t.unixSec()*1e9+int64(t.nsec()), u.unixSec()*1e9+int64(u.nsec()))
	}
}

// provisoLocal loads the local zone, which is the same whoever does it.
func provisoLocal() {
	control.Quiet()
	defer control.Loud()
	localOnce.Do(initLocal)
}
