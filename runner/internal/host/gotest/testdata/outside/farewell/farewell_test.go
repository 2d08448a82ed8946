// A goroutine that outlasts the test matters only if TestMain looks at what the test has changed.
package farewell

import (
	"fmt"
	"testing"
)

var warnings, errors int

func TestMain(m *testing.M) {
	m.Run()
	fmt.Println(errors, "errors")
}

func TestHoldsUnreadLateWrite(*testing.T) {
	fmt.Println("a warning follows")
	go func() { warnings++ }()
}

func TestIncompleteLateWrite(*testing.T) { go func() { errors++ }() }
