package download

import (
	"flag"
	"slices"
	"testing"

	"github.com/proviso-go/proviso/examples/internal/short"
	"github.com/proviso-go/proviso/runner/provisotest"
)

var bug = flag.Bool("bug", false, "let TestConforms drive the download that has the bug, and so fail")

// adapt tells provisotest how to send events to a download, and how to observe it.
func adapt(d *Download, setOnline func(bool)) provisotest.Implementation {
	orders := map[string]func() error{"start": d.Start, "pause": d.Pause, "resume": d.Resume, "cancel": d.Cancel}
	return provisotest.Implementation{
		Send: func(e provisotest.Event) error {
			switch e.Name {
			case "receive":
				return d.Receive(e.Int(0))
			case "online", "offline":
				setOnline(e.Name == "online")
				return nil
			}
			return orders[e.Name]()
		},
		Active:   func() []string { return []string{"download." + string(d.Status())} },
		Data:     func() map[string]any { return map[string]any{"received": d.Received()} },
		Disabled: provisotest.Refused,
	}
}

func newBuggy() provisotest.Implementation {
	d := New(Size)
	return adapt(d, d.SetOnline)
}

func newFixed() provisotest.Implementation {
	d := Fixed{New(Size)}
	return adapt(d.Download, d.SetOnline)
}

func TestMain(m *testing.M) { short.Main(m) }

func TestChart(t *testing.T) { provisotest.Check(t, Chart) }

func TestConforms(t *testing.T) {
	fresh := newFixed
	if *bug {
		fresh = newBuggy
	}
	provisotest.Conform(t, Chart, fresh)
}

func TestTheBugIsFound(t *testing.T) {
	want := []string{"offline", "start", "pause", "online"}
	if got := provisotest.Departs(t, Chart, newBuggy).Trace; !slices.Equal(got, want) {
		t.Errorf("the path is %v, want %v", got, want)
	}
}
