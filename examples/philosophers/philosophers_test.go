package philosophers

import (
	"testing"

	"github.com/proviso-go/proviso/examples/internal/short"
	"github.com/proviso-go/proviso/runner/provisotest"
	sc "github.com/proviso-go/proviso/statechart"
)

func TestMain(m *testing.M) { short.Main(m) }

func TestTable(t *testing.T) {
	for n, want := 2, 9; n <= 6; n, want = n+1, 3*want {
		if got := provisotest.Check(t, func() *sc.System { return Table(n) }).States; got != want {
			t.Errorf("%d philosophers have %d states, want %d", n, got, want)
		}
	}
}

func TestRightHandedTableDeadlocks(t *testing.T) {
	provisotest.Violates(t, func() *sc.System {
		return sc.Compose(philosopher(0, 0, 1), philosopher(1, 1, 0), fork(0, 0, 1), fork(1, 0, 1))
	}, "deadlock")
}
