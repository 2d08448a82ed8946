package door

import (
	"testing"

	"github.com/proviso-go/proviso/runner/provisotest"
)

func TestDoor(t *testing.T) {
	provisotest.Check(t, Door)
}
