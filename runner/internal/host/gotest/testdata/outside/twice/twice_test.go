package twice

import "testing"

var second bool

func TestMain(m *testing.M) {
	m.Run()
	second = true
	m.Run()
}

func TestIncompleteSecondRun(t *testing.T) {
	if second {
		t.Error("the second run fails")
	}
}
