package stuck

import (
	"sync"
	"testing"
)

var jobs sync.WaitGroup

func TestMain(m *testing.M) {
	m.Run()
	jobs.Wait()
}

func TestIncompleteTeardownWaitsForEver(*testing.T) { jobs.Add(1) }
