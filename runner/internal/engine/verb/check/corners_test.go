package check_test

import (
	"os"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/engine/job/jobtest"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/check"
)

func sharedLTL(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("../../../../../../shared/ltl/" + name)
	if err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal(err)
		}
		t.Skip("needs ../shared/ltl/" + name)
	}
	return string(data)
}

// TestCorners compares with the verdicts of a naive checker on LTSA's graphs. Where it has none,
// the file is wrong, or the model can fail.
func TestCorners(t *testing.T) {
	unanswered := map[string]string{
		"assert-as-process.lts":   "error: .lts:4:15: assert A is not a process",
		"constraint-liveness.lts": "error: .lts:3:12: constraint C cannot be a process: it is not a safety formula",
		"empty-set.lts":           "error: .lts:4:16: fluent F has an empty set of events",
		"overlapping-fluent.lts":  "error: .lts:4:8: fluent F is both started and ended by b",
		"quantifier-scope.lts":    "error: .lts:4:40: variable i is not defined",
		"set-name.lts":            "error: .lts:5:14: in a formula, a set's name needs braces",
		"syntax-bare-binary.lts":  "error: .lts:4:18: an operator at the top of assert A needs parentheses",
		"syntax-chain.lts":        "error: do not chain",
		"undefined-name.lts":      "error: .lts:4:14: no fluent or assertion MISSING is defined",
		"ltl-property.lts":        `violated: does not allow b`, // MTSA's keyword, which LTSA lacks
		"error-state.lts":         "violated:",
	}
	answered := 0
	for line := range strings.Lines(sharedLTL(t, "corners.tsv")) {
		row := strings.Split(line, "\t")
		if len(row) < 7 || row[0] == "file" {
			continue
		}
		job := "target=" + row[0] + ":" + row[1] + " search.deadlock=false ltl=" + row[2]
		files := jobtest.Files{row[0]: sharedLTL(t, "corners/"+row[0])}
		for choice, verdict := range map[string]string{"": row[5], " fair.choice=false": row[6]} {
			want := map[string]string{"holds": `holds: "formulas":`, "violated": `violated: "kind":"ltl"`, "-": unanswered[row[0]]}[verdict]
			jobtest.Check(t, check.Verb, files, nil, []jobtest.Case{{Settings: job + choice, Want: want}})
			if verdict != "-" {
				answered++
			}
		}
	}
	if answered < 300 {
		t.Errorf("only %d verdicts were compared", answered)
	}
}
