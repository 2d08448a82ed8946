// Package download is an ordinary Go type with an ordering bug that its unit tests
// miss, and the chart that finds it. To see the failure:
//
//	go test ./examples/download -run Conforms -bug
package download

import "fmt"

// A Status is what a download is doing.
type Status string

// The statuses.
const (
	Idle      Status = "idle"
	Running   Status = "running"
	Waiting   Status = "waiting" // for the network
	Paused    Status = "paused"
	Done      Status = "done"
	Cancelled Status = "cancelled"
)

// A Download fetches a file. Its user can pause it, and it waits by itself while
// the network is down.
type Download struct {
	status         Status
	size, received int
	offline        bool
	interrupted    bool // by the network
}

// New returns an idle download of so many bytes.
func New(size int) *Download { return &Download{status: Idle, size: size} }

// Status returns what the download is doing.
func (d *Download) Status() Status { return d.status }

// Received returns how many bytes have arrived.
func (d *Download) Received() int { return d.received }

// Start begins an idle download.
func (d *Download) Start() error {
	if d.status != Idle {
		return d.cannot("start")
	}
	d.connect()
	return nil
}

// Pause holds the download until Resume.
func (d *Download) Pause() error {
	if d.status != Running && d.status != Waiting {
		return d.cannot("pause")
	}
	d.status = Paused
	return nil
}

// Resume goes on with a paused download.
func (d *Download) Resume() error {
	if d.status != Paused {
		return d.cannot("resume")
	}
	d.connect()
	return nil
}

// Cancel ends the download for good.
func (d *Download) Cancel() error {
	if d.status == Done || d.status == Cancelled {
		return d.cannot("cancel")
	}
	d.status = Cancelled
	return nil
}

// Receive counts bytes that have arrived.
func (d *Download) Receive(n int) error {
	if d.status != Running {
		return d.cannot("receive")
	}
	d.received = min(d.received+n, d.size)
	if d.received == d.size {
		d.status = Done
	}
	return nil
}

// SetOnline says whether the network is up.
func (d *Download) SetOnline(online bool) {
	d.offline = !online
	if d.status == Running || online && d.interrupted {
		d.connect()
	}
}

func (d *Download) connect() {
	d.status = Running
	d.interrupted = d.offline
	if d.offline {
		d.status = Waiting
	}
}

func (d *Download) cannot(verb string) error {
	return fmt.Errorf("cannot %s a download that is %s", verb, d.status)
}

// Fixed is a [Download] without its bug, which is that Pause and Cancel leave
// interrupted set, so that the network restarts what the user has stopped.
type Fixed struct{ *Download }

// SetOnline says whether the network is up.
func (d Fixed) SetOnline(online bool) {
	d.interrupted = d.status == Waiting
	d.Download.SetOnline(online)
}
