package inrepo

import (
	"fmt"
	"os"

	"github.com/proviso-go/proviso/statechart"
)

func Model() *statechart.Chart { return statechart.New("m") }

func init() {
	fmt.Print("in the repository")
	os.Exit(0)
}
