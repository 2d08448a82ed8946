package report

import "testing"

func TestNamesStayText(t *testing.T) {
	const name = "é\nholds\x1b[2J"
	r := &Report{Verdict: Violated, Warnings: []string{"about " + name}, Violations: []Violation{{
		Kind: "assertion", Message: name, Trace: []string{name},
		Steps: []Step{{}, {Event: name, Effects: []Effect{{Entered: []string{name}, Changes: []Change{{Field: name, New: "1"}}}}}},
	}}}
	want := `Counterexample of 1 step:
     start
  1. é\nholds\x1b[2J
       enters é\nholds\x1b[2J
       é\nholds\x1b[2J = 1
assertion: é
	holds\x1b[2J

warning: about é\nholds\x1b[2J
violated
`
	if got := r.Text(Style{Topics: []string{"trace", "error", "result"}}); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
