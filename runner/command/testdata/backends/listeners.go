package models

import (
	"errors"
	"fmt"

	"github.com/proviso-go/proviso/listeners"
	"github.com/proviso-go/proviso/vm"
)

// Tally is an observer with two hooks.
type Tally struct{ fresh int }

func (t *Tally) StateAdvanced(step vm.Transition) {
	if step.New {
		t.fresh++
	}
}

func (t *Tally) SearchFinished(r *vm.Result) { fmt.Println("tally:", t.fresh, r.States) }

// NoGreen is a monitor that hears only some labels.
type NoGreen struct{}

func (NoGreen) Alphabet() []string               { return []string{"add(green)"} }
func (NoGreen) Advance(int, string) (int, error) { return 0, vm.ErrPrune }

type once string

func (o once) Advance(seen int, label string) (int, error) {
	if label == string(o) && seen > 0 {
		return 0, errors.New(label + " again")
	} else if label == string(o) {
		seen++
	}
	return seen, nil
}

func EmptiesOnce() vm.Listener { return once("empty") }

func OnlyEmpty() vm.Listener { return listeners.FilterAssertions([]string{"empty"}) }

// Forgetful keeps its state where backtracking does not restore it.
type Forgetful struct{ steps int }

func (f *Forgetful) Advance(int, string) (int, error) { f.steps++; return 0, nil }
