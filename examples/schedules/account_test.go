//go:build proviso

package schedules

import (
	"sync"
	"testing"
)

// Check, then act: what was true under the lock need not be true once it is released.
// Every access is guarded, so the race detector has nothing to say.

type account struct {
	mu      sync.Mutex
	balance int
}

func (a *account) covers(amount int) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.balance >= amount
}

func (a *account) withdraw(amount int) {
	if a.covers(amount) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.balance -= amount
	}
}

// withdrawMended checks and acts under one lock.
func (a *account) withdrawMended(amount int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.balance >= amount {
		a.balance -= amount
	}
}

func TestCheckThenAct(t *testing.T)       { spendTwice(t, (*account).withdraw) }
func TestCheckThenActMended(t *testing.T) { spendTwice(t, (*account).withdrawMended) }

func spendTwice(t *testing.T, withdraw func(*account, int)) {
	a := &account{balance: 100}
	var wg sync.WaitGroup
	wg.Go(func() { withdraw(a, 70) })
	withdraw(a, 70)
	wg.Wait()
	if a.balance < 0 {
		t.Errorf("the balance is %d", a.balance)
	}
}
