package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/assumptions"
	"github.com/proviso-go/proviso/vm"
)

func TestAdviceIsRankedAndGrouped(t *testing.T) {
	rule := func(text, kind, place, message string, steps int) assumptions.Rule {
		v := &vm.Violation{Kind: kind, Place: place, Site: place, Message: message, Trace: make([]vm.Record, steps)}
		r := assumptions.Rule{Text: text, Violation: v, Opening: text == "opening"}
		if text == "never" {
			r.GivesUp = []string{"x"}
		}
		return r
	}
	set := &assumptions.RuleSet{List: []assumptions.Rule{
		rule("never", vm.Assertion, "a.go:1", "balance is 1", 1),
		rule("late", vm.Assertion, "a.go:1", "balance is 2", 9),
		rule("write", "error", "a.go:2", "closed", 3),
		rule("full", "error", "a.go:2", "no room", 4),
		rule("flush", "error", "a.go:3", "closed", 5),
		rule("early", vm.Assertion, "a.go:1", "balance is 3", 2),
		rule("opening", vm.Panic, "a.go:4", "nil", 6),
	}}
	for complete, opening := range map[bool]string{false: "", true: "a.go:4 nil: opening; "} {
		set.Complete = complete
		var got []string
		for _, h := range NewAdvice(set).Hazards {
			text := fmt.Sprintf("%s %s:", h.Place, h.Message)
			for _, r := range h.Rules {
				text += " " + r.Text
			}
			got = append(got, strings.TrimSpace(text))
		}
		want := "a.go:1 balance is …: early late; closed: write flush; a.go:2 no room: full; " + opening + "a.go:1 balance is 1: never"
		if strings.Join(got, "; ") != want {
			t.Errorf("got  %s\nwant %s", strings.Join(got, "; "), want)
		}
	}
}
