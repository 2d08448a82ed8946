package driver

import (
	"context"
	"fmt"
	"os"
	"reflect"
	"runtime"
	"strings"
	"time"

	"github.com/proviso-go/proviso/runner/internal/engine/audit"
	"github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
)

// Main stands in for the real one. It searches the model that the first argument
// names, with the listeners that the others name, and prints what it saw.
func Main(funcs map[string]any) {
	call := func(name string) any { return reflect.ValueOf(funcs[name]).Call(nil)[0].Interface() }
	opts := vm.Options{Workers: 3, StepTimeout: time.Minute}
	audit.Trust(strings.Fields(os.Getenv("TRUSTED")))
	for _, name := range os.Args[2:] {
		audit.Listen()
		opts.Listeners = append(opts.Listeners, call(name))
	}
	model := audit.Model(func() (statechart.Model, error) { return call(os.Args[1]).(statechart.Model), nil }, statechart.Options{})
	// An idle instance is always newer than those that run.
	result, err := vm.Search(context.Background(), func() (*vm.Network, error) {
		defer model()
		return model()
	}, opts)
	switch {
	case err != nil:
		fmt.Println("error:", err)
		return
	case len(result.Violations) > 0:
		fmt.Println("violation:", result.Violations[0], "at", result.Violations[0].Place)
		return
	case audit.WhyIncomplete() != "":
		fmt.Println("incomplete:", audit.WhyIncomplete())
		return
	}
	fmt.Println(result.States, "states", result.Incomplete)

	net, _ := model()
	if reflect.TypeOf(net.Components[0]).String() != "*audit.component" {
		fmt.Println("unwrapped")
	}
	freed := make(chan bool, 1)
	runtime.AddCleanup(net.Components[0].Data(), func(c chan bool) { c <- true }, freed)
	_, _ = model()
	for range 1000 {
		runtime.GC()
		select {
		case <-freed:
			return
		case <-time.After(10 * time.Millisecond):
		}
	}
	fmt.Println("error: an instance is never freed")
}
