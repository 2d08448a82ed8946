// The rest of TestMain may race with the goroutines that it has started, as go test -race would report.
package teardown

import (
	"fmt"
	"os"
	"testing"
)

var (
	jobs, done = make(chan int, 1), make(chan bool, 1)
	sum        int
)

func TestMain(m *testing.M) {
	go func() {
		for n := range jobs {
			sum += n
			done <- true
		}
	}()
	code := m.Run()
	fmt.Println(sum)
	os.Exit(code)
}

func TestIncompleteJobIsUnderWay(*testing.T) { jobs <- 1 }

func TestHoldsJobIsDone(*testing.T) {
	jobs <- 1
	<-done
}
