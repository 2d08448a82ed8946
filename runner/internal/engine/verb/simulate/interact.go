package simulate

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/label"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/vm"
)

// A dialogue lets a person pick each step of a simulation.
type dialogue struct {
	*job.Subject
	ctx     context.Context
	answers <-chan string
	ended   bool // the person has quit, or the input has ended

	walk *walk
	// history holds, for the start and for each step, the index of the event (0 for
	// the start) and the values of the choices. To undo is to run all but the last.
	history [][]int
}

// interact asks for each step or, if onlyChoices is set, wherever there are several.
func interact(ctx context.Context, s *job.Subject, onlyChoices bool) error {
	if s.Host.Answers == nil {
		return errors.New("an interactive simulation needs the command's standard input")
	}
	answers := make(chan string)
	go func() {
		defer close(answers)
		for lines := bufio.NewScanner(s.Host.Answers); lines.Scan(); {
			answers <- strings.TrimSpace(lines.Text())
		}
	}()
	d := &dialogue{Subject: s, ctx: ctx, answers: answers, history: [][]int{{0}}}
	var err error
	if d.walk, err = startWalk(ctx, s, s.Options, d.askChoice); err != nil {
		return err
	}
	d.show()
	for forced := 0; !d.ended && err == nil; {
		if steps := s.Config.Int(config.MaxSteps); steps > 0 && d.walk.steps() >= steps {
			break
		}
		labels := d.walk.Labels()
		switch {
		case onlyChoices && len(labels) == 0 && forced == d.walk.steps():
			d.ended = true
			if held := d.walk.HeldBack(); len(held) > 0 {
				endBefore(s, held[0])
			}
		case onlyChoices && len(labels) == 1 && forced < scriptSteps:
			forced++
			err = d.take(0)
		default:
			forced = 0
			err = d.askStep(labels)
		}
	}
	if err != nil {
		return err
	}
	if ctx.Err() != nil && d.walk.faults == nil {
		return vm.Stopped(ctx)
	}
	d.say("\n")
	return finishWalk(s, d.walk)
}

func (d *dialogue) say(format string, args ...any) {
	_, _ = fmt.Fprint(d.Host.Console, report.Sprintf(format, args...)) // the answers end too if nobody is there
}

func (d *dialogue) read(prompt string) string {
	if d.ended {
		return ""
	}
	d.say("%s> ", prompt)
	select {
	case answer, ok := <-d.answers:
		d.ended = !ok
		return answer
	case <-d.ctx.Done():
		d.ended = true
		return ""
	}
}

// show prints the last step.
func (d *dialogue) show() {
	trace, n := d.walk.Trace(), d.walk.steps()
	d.say("%s", report.Printable(report.NewStep(trace[n], n == 0).Text(n, len(trace[0].Effects) > 1)))
	for _, v := range d.walk.faults {
		d.say("%v\n", v)
	}
}

func (d *dialogue) askStep(labels []string) error {
	if d.walk.faults == nil {
		d.say("Active: %s\n", strings.Join(d.walk.Active(), ", "))
	}
	for i, label := range labels {
		if m, ok := d.walk.Message(i); ok {
			d.say("  [%d] %s: %s from %s\n", i+1, report.Label(label), m.Text, m.From)
		} else {
			d.say("  [%d] %s\n", i+1, report.Label(label))
		}
	}
	prompt := "number or event, undo, quit"
	if len(labels) == 0 {
		prompt = "the path has ended: undo, quit"
	}
	for {
		answer := d.read(prompt)
		index, problem := pick(answer, labels)
		switch {
		case d.ended:
			return nil
		case problem == nil:
			return d.take(index)
		case answer == "quit" || answer == "q":
			d.ended = true
			return nil
		case (answer == "undo" || answer == "u") && len(d.history) > 1:
			return d.undo()
		case answer == "undo" || answer == "u":
			d.say("there is no step to undo\n")
		case answer != "":
			d.say("%v\n", problem)
		}
	}
}

// pick finds a label by its number or its name.
func pick(answer string, labels []string) (int, error) {
	if n, err := strconv.Atoi(answer); err == nil && 1 <= n && n <= len(labels) {
		return n - 1, nil
	}
	named, err := label.Resolve([]string{answer}, labels)
	switch {
	case err != nil:
		return 0, fmt.Errorf("that cannot be taken now: %w", err)
	case len(named) != 1:
		return 0, fmt.Errorf("%s could be any of %s", answer, strings.Join(named, ", "))
	}
	return slices.Index(labels, named[0]), nil
}

func (d *dialogue) take(index int) error {
	d.history = append(d.history, []int{index})
	if err := d.walk.take(d.ctx, index, d.askChoice); err != nil {
		return err
	}
	d.show()
	return nil
}

// askChoice takes the first value if the dialogue ends in the middle of a step.
func (d *dialogue) askChoice(c vm.Choice) int {
	for i, name := range c.Options {
		d.say("  [%d] %s\n", i, name)
	}
	value := 0
	for c.Count > 1 && !d.ended {
		if n, err := strconv.Atoi(d.read(fmt.Sprintf("choose from 0 to %d", c.Count-1))); err == nil && 0 <= n && n < c.Count {
			value = n
			break
		}
	}
	last := &d.history[len(d.history)-1]
	*last = append(*last, value)
	return value
}

func (d *dialogue) undo() (err error) {
	d.walk.Close()
	d.history = d.history[:len(d.history)-1]
	for i, step := range d.history {
		values := step[1:]
		again := func(c vm.Choice) (value int) {
			if len(values) > 0 {
				value, values = min(values[0], c.Count-1), values[1:]
			}
			return value
		}
		switch {
		case i == 0:
			d.walk, err = startWalk(d.ctx, d.Subject, d.Options, again)
		case step[0] >= len(d.walk.Labels()):
			err = errors.New("hidden nondeterminism: the same steps lead elsewhere on a fresh instance")
		default:
			err = d.walk.take(d.ctx, step[0], again)
		}
		if err != nil {
			return err
		}
	}
	d.say("back at step %d\n", d.walk.steps())
	return nil
}
