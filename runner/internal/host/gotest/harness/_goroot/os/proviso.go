package os

import (
	"internal/poll"
	"internal/proviso/control"
	"syscall"
	"time"
)

// provisoStart is a little before the process started, on the real clock.
var provisoStart time.Time

func init() {
	defer control.Off().End()
	syscall.ProvisoRemoveAll = RemoveAll
	provisoStart = time.Now().Add(-time.Second)
}

// provisoPiped ends a call of Pipe.
func provisoPiped(r, w **File) {
	if control.Controlled() && *r != nil {
		poll.ProvisoPipe(&(*r).pfd, &(*w).pfd)
	}
	control.Loud()
}

// provisoModTime notes that the time of a file is read. The kernel's clock is not virtual.
func (fs *fileStat) provisoModTime() {
	if control.Controlled() && fs.modTime.After(provisoStart) && !control.Standard() {
		control.Distrust("reads when it has changed a file, which is on the real clock")
	}
}
