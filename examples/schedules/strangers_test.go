//go:build proviso

package schedules

import (
	"sync"
	"testing"
)

// Twelve goroutines can finish in 479,001,600 orders. These share nothing, so the order
// makes no difference, and the search need not try them all.
func TestStrangers(t *testing.T) {
	var accounts [12]account
	var wg sync.WaitGroup
	for i := range accounts {
		accounts[i].balance = 100
		wg.Go(func() { accounts[i].withdraw(70) })
	}
	wg.Wait()
	for i := range accounts {
		if balance := accounts[i].balance; balance != 30 {
			t.Errorf("the balance of account %d is %d", i, balance)
		}
	}
}
