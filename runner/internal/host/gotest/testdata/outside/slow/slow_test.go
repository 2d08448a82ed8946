package slow

import "testing"

func TestMain(m *testing.M) {
	m.Run()
	for {
	}
}

func TestIncompleteTearDownNeverEnds(*testing.T) {}
