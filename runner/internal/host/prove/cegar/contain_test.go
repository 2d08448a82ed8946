package cegar_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/host/prove/cegar"
	"github.com/proviso-go/proviso/vm"
)

func everyEvent(string) bool { return true }

func TestContainment(t *testing.T) {
	slow(t)
	const kept, open = "kept", "open"
	opts, pkg := options(t), load(t, "testdata/upgrades")
	opts.Replay = nil
	for _, c := range []struct{ old, new, want string }{
		{"Counted", "Counted", kept},
		{"Counted", "CountedWithRetry", kept},
		{"CountedWithRetry", "Counted", "retry"},
		{"Counted", "Free", kept},
		{"Capped", "Free", kept},
		{"Counted", "Capped", strings.Repeat("item ", 12) + "item"},
		{"Echo", "EchoMasked", kept},
		{"EchoMasked", "Echo", kept},
		{"Echo", "EchoDeaf", "ask answer"},
		{"Twins", "Ticker", kept},
		{"Ticker", "Ring", kept},
		{"Ticker", "Rollover", kept},
		{"Ticker", "Guarded", kept},
		{"Ticker", "Tiring", strings.Repeat("tick ", 100) + "tick"},
		{"Ticker", "Floating", open},
		{"Dying", "Once", open},
		{"Tidy", "Tidy", kept},
		{"Careless", "Tidy", kept},
		{"Both", "Dying", open},
		{"Hasty", "Once", open},
		{"Both", "Hasty", open},
	} {
		t.Run(c.old+"-"+c.new, func(t *testing.T) {
			old := translate(t, pkg, c.old, everyEvent)
			opts.Searched = logRounds(t)
			lost, err := cegar.Lost(t.Context(), old, translate(t, pkg, c.new, func(e string) bool { return slices.Contains(old.Events, e) }), opts)
			got := kept
			if errors.As(err, new(vm.Limit)) {
				got = open
			} else if must(lost, err) != nil {
				got = strings.Join(lost.Events(), " ")
			}
			if got != c.want {
				t.Errorf("got %s (%v), want %s", got, err, c.want)
			}
		})
	}
}
