package oldtimers

import (
	"testing"
	"time"
)

func TestHoldsStopAndDrain(t *testing.T) {
	timer := time.NewTimer(time.Microsecond)
	if !timer.Stop() {
		<-timer.C
	}
}
