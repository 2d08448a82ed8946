package time

import "internal/proviso/control"

// ProvisoStamp is like Now, for the stamp of a line in a log. It is no step.
func ProvisoStamp() Time {
	control.Quiet()
	defer control.Loud()
	return Now()
}

// provisoLocal loads the local zone, which is the same whoever does it.
func provisoLocal() {
	control.Quiet()
	defer control.Loud()
	localOnce.Do(initLocal)
}
