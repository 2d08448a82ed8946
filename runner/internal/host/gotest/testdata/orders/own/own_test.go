// Each order of a map in init meets each schedule of the test.
package own

import (
	"sync"
	"testing"
)

var order string

func init() {
	for name := range map[string]bool{"a": true, "b": true, "c": true} {
		order += name
	}
}

func arrivals() (list string) {
	var mu sync.Mutex
	var wg sync.WaitGroup
	for _, name := range "xyz" {
		wg.Go(func() {
			mu.Lock()
			defer mu.Unlock()
			list += string(name)
		})
	}
	wg.Wait()
	return list
}

func avoid(t *testing.T, pair string) {
	if order+arrivals() == pair {
		t.Error(pair)
	}
}

func TestHoldsNoSuchPair(t *testing.T)      { avoid(t, "abcabc") }
func TestAssertionFirstOrder(t *testing.T)  { avoid(t, "abczyx") }
func TestAssertionMiddleOrder(t *testing.T) { avoid(t, "bcaxyz") }
func TestAssertionLastOrder(t *testing.T)   { avoid(t, "cbayzx") }
