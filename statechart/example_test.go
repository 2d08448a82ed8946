package statechart_test

import (
	"context"
	"fmt"
	"log"

	"github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
)

// A user who may forget to unlock a door is composed with the door, and the system is searched.
// The command "proviso check" does the same with a function that returns the system.
func Example() {
	model := func() (*vm.Network, error) {
		var locked bool
		door := statechart.New("door").Data(&locked)
		shut := door.State("shut")
		shut.On("lock").Do(func(*statechart.Step) { locked = true })
		shut.On("unlock").Do(func(*statechart.Step) { locked = false })
		shut.On("push").Do(func(s *statechart.Step) { s.Assert(!locked, "pushed while locked") })

		user := statechart.New("user")
		home, away := user.State("home"), user.State("away")
		home.On("lock").Goto(away)
		away.On("unlock")
		away.On("push").Goto(home)

		return statechart.Compile(statechart.Compose(door, user), statechart.Options{})
	}
	result, err := vm.Search(context.Background(), model, vm.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, v := range result.Violations {
		fmt.Println(v.Message, v.Labels())
	}
	// Output: pushed while locked [lock push]
}
