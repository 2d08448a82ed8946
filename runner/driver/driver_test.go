package driver

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/wire"
)

func TestWhatThisProvisoLacksIsRefused(t *testing.T) {
	for _, c := range []struct{ verb, key, want string }{
		{"check", "sc.never", "<nil>"},
		{"check", "sc.newer", "lacks the key sc.newer"},
		{"newer", "sc.never", "lacks the verb newer"},
	} {
		cfg := &config.Config{Settings: map[string]config.Setting{c.key: {Value: "x"}}}
		if _, err := verbOf(wire.Request{Verb: c.verb, Job: job.Request{Config: cfg}}); fmt.Sprint(err) != c.want {
			t.Errorf("%s with %s gives %v, want %s", c.verb, c.key, err, c.want)
		}
	}
}

func TestOnlyTheFirstCollectionIsPostponed(t *testing.T) {
	percent := func() uint64 {
		sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	defer debug.SetGCPercent(debug.SetGCPercent(50))
	postponeCollection()
	if got := percent(); got != 50 {
		t.Errorf("GOGC=50 has become %d", got)
	}

	debug.SetGCPercent(100)
	postponeCollection()
	for percent() != 100 { // a cleanup runs some time after its collection
		runtime.GC()
	}
}
