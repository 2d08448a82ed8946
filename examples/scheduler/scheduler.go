// Package scheduler is Milner's scheduler: cyclers in a ring pass on a token, and so start their tasks
// in turn. The tasks finish in any order, so n cyclers have more than 2ⁿ states.
//
//	proviso verify examples/scheduler:Scheduler --args 100
package scheduler

import (
	"fmt"

	"github.com/proviso-go/proviso/statechart"
)

// Scheduler has n cyclers, of which the first has the token. It needs no fairness.
func Scheduler(n int) *statechart.System { return ring(n, false) }

// Hasty is a faulty Scheduler. Its last cycler may start its task again without passing the token on.
func Hasty(n int) *statechart.System { return ring(n, true) }

func ring(n int, hasty bool) *statechart.System {
	var cyclers []statechart.Model
	for i := range n {
		cyclers = append(cyclers, cycler(i, n, hasty && i == n-1))
	}
	return statechart.Compose(cyclers...).Satisfy("firstRestarts", "[]<>start0")
}

// cycler takes the token and starts its task. Then it passes the token on and lets the task finish, in
// either order.
func cycler(i, n int, hasty bool) *statechart.Chart {
	take, pass := fmt.Sprint("token", i), fmt.Sprint("token", (i+1)%n)
	start, finish := fmt.Sprint("start", i), fmt.Sprint("finish", i)

	c := statechart.New(fmt.Sprint("cycler", i))
	var idle, ready *statechart.State
	if i == 0 {
		ready, idle = c.State("ready"), c.State("idle")
	} else {
		idle, ready = c.State("idle"), c.State("ready")
	}
	running, passed, finished := c.State("running"), c.State("passed"), c.State("finished")

	idle.On(take).Goto(ready)
	ready.On(start).Goto(running)
	running.On(pass).Goto(passed)
	running.On(finish).Goto(finished)
	passed.On(finish).Goto(idle)
	finished.On(pass).Goto(idle)
	if hasty {
		finished.On(start).Goto(running)
	}
	return c
}
