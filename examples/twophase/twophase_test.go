package twophase

import (
	"testing"

	"github.com/proviso-go/proviso/examples/internal/short"
	"github.com/proviso-go/proviso/runner/provisotest"
)

func TestMain(m *testing.M) { short.Main(m) }

func TestCommit(t *testing.T) {
	for managers, want := range map[string]int{"3": 288, "5": 8832} {
		t.Run(managers, func(t *testing.T) {
			if got := provisotest.Check(t, Commit, "target.args="+managers).States; got != want {
				t.Errorf("%d states, want %d", got, want)
			}
		})
	}
}
