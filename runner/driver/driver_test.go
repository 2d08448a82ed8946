package driver

import (
	"fmt"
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
