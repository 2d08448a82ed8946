package fsp

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/assumptions"
	"github.com/proviso-go/proviso/vm"
	"github.com/proviso-go/proviso/vm/compose"
	"github.com/proviso-go/proviso/vm/lts"
)

// shared reads one of the files with LTSA's answers.
func shared(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("../../../../../../shared/fsp/" + name)
	if err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal(err)
		}
		t.Skip("needs ../shared/fsp/" + name)
	}
	return string(data)
}

// table returns the rows of a file, by the names of its columns.
func table(t *testing.T, name string) (rows []map[string]string) {
	t.Helper()
	lines := strings.Split(strings.TrimSpace(shared(t, name)), "\n")
	for _, line := range lines[1:] {
		row, fields := map[string]string{}, strings.Split(line, "\t")
		for i, column := range strings.Split(lines[0], "\t") {
			row[column] = fields[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func compile(text, target string, args ...string) (*Target, error) {
	spec, err := Parse(0, File{"f", text})
	if err != nil {
		return nil, err
	}
	return spec.Compile(context.Background(), target, args, 0)
}

func mustCompile(t testing.TB, text, target string, args ...string) *Target {
	t.Helper()
	compiled, err := compile(text, target, args...)
	if err != nil {
		t.Fatalf("%v in\n%.1000s", err, text)
	}
	return compiled
}

func generate(t *testing.T, model vm.Model) *lts.Space {
	t.Helper()
	space, err := lts.Generate(context.Background(), model, vm.Options{Deadlock: true, Workers: 1})
	if err != nil {
		t.Fatal(err)
	}
	return space
}

func yesNo(b bool) string {
	if b {
		return "yes"
	}
	return "no"
}

// answers returns what a search finds, by the names of the tables' columns.
func answers(t *testing.T, target *Target) map[string]string {
	t.Helper()
	result, err := vm.Search(context.Background(), target.Model, vm.Options{Deadlock: true, AllErrors: true})
	if err != nil || result.Incomplete != "" {
		t.Fatal(result, err)
	}
	l := generate(t, target.Model).LTS
	got := map[string]string{
		"states": strconv.Itoa(result.States), "transitions": strconv.Itoa(result.Transitions),
		"deadlock": "no", "deadlock_trace_len": "-", "violation": "no", "violation_trace_len": "-",
		"alphabet": "-", "alphabet_size": strconv.Itoa(len(l.Alphabet())), "progress_violation": "-",
	}
	if len(l.Alphabet()) > 0 {
		got["alphabet"] = strings.Join(slices.Sorted(slices.Values(l.Alphabet())), " ")
	}
	for _, v := range slices.Backward(result.Violations) {
		column := map[string]string{vm.Deadlock: "deadlock", vm.Property: "violation"}[v.Kind]
		got[column], got[column+"_trace_len"] = "yes", strconv.Itoa(len(v.Labels()))
	}
	if got["violation"] == "yes" {
		return got
	}
	var goals []lts.Progress
	for _, p := range target.Progress {
		goals = append(goals, lts.Progress{If: p.If, Then: p.Then})
	}
	if target.Progress == nil {
		for _, label := range l.Alphabet() {
			goals = append(goals, lts.Progress{Then: []string{label}})
		}
	}
	_, lasso, err := lts.Starves(context.Background(), l, goals)
	if err != nil {
		t.Fatal(err)
	}
	got["progress_violation"] = yesNo(lasso != nil)
	return got
}

func compare(t *testing.T, name string, target *Target, row map[string]string) {
	t.Helper()
	for column, got := range answers(t, target) {
		if want, ok := row[column]; ok && got != want {
			t.Errorf("%s: %s is %s, want %s", name, column, got, want)
		}
	}
}

func TestCorpus(t *testing.T) {
	for _, row := range table(t, "corpus/expected.tsv") {
		name := row["file"] + ":" + row["target"]
		target, err := compile(shared(t, "corpus/"+row["file"]), row["target"])
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		compare(t, name, target, row)
	}
}

// refusals gives our words for each of LTSA's errors.
var refusals = map[string]string{
	"primitive property processes must be deterministic: P": "a property must be deterministic",
	"'tau' cannot be used as an action label":               `FSP cannot have "tau" in a label`,
	"Range not defined":                                     "the range 1..0 is empty",
	"duplicate constant definition: N":                      "constant N is defined twice",
	"{ expected":                                            `expected "{"`,
	"process is not sequential - Q":                         "Q cannot be part of a sequence",
	"java.lang.ArithmeticException: / by zero":              "division by zero",
	"Duplicate variable definition: i":                      "variable i is already defined",
	"duplicate definition -Q":                               "state Q is defined twice",
}

func TestCorners(t *testing.T) {
	for _, row := range table(t, "corners.tsv") {
		name := row["case"]
		if name == "end_initial" {
			row["deadlock"] = "no" // LTSA's fault
		}
		target, err := compile(row["fsp"], row["target"])
		want, refused := refusals[row["error"]]
		switch {
		case err == nil && row["error"] == "-":
			compare(t, name, target, row)
			got := generate(t, target.Model).LTS
			if !bisimilar(t, got, graph(t, got.Alphabet(), row["states"], row["edges"])) {
				t.Errorf("%s: got %s, want %s", name, describe(got), row["edges"])
			}
		case err == nil || !refused || !strings.Contains(err.Error(), want) || !place.MatchString(err.Error()):
			t.Errorf("%s: %v, but LTSA says %s", name, err, row["error"])
		}
	}
}

func TestWeakestAssumptions(t *testing.T) {
	if testing.Short() {
		t.Skip("is slow")
	}
	for _, row := range table(t, "weakest/expected.tsv") {
		var models []vm.Model
		for _, operand := range strings.Fields(row["system"] + " " + row["property"]) {
			file, target, _ := strings.Cut(operand, ":")
			text := shared(t, "weakest/"+file)
			if operand == row["property"] { // these files leave the keyword to the tool
				text = regexp.MustCompile(`(?m)^P =`).ReplaceAllString(text, "property P =")
			}
			models = append(models, mustCompile(t, text, target).Model)
		}
		model := func() (_ *vm.Network, err error) {
			nets := make([]*vm.Network, len(models))
			for i, m := range models {
				if nets[i], err = m(); err != nil {
					return nil, err
				}
			}
			return compose.Parallel(nets...)
		}
		found, err := assumptions.Learn(context.Background(), assumptions.Problem{Model: model, Alphabet: strings.Split(row["alphabet"], ",")})
		if err != nil {
			t.Fatalf("%s: %v", row["case"], err)
		}
		if got := strconv.Itoa(found.Automaton.States()); got != row["weakest_states"] {
			t.Errorf("%s: %s states, want %s", row["case"], got, row["weakest_states"])
		}
	}
}

// TestAutomataAgainstLTSA requires ParseAutomaton to refuse each of LTSA's corner cases, or to
// read it as LTSA does.
func TestAutomataAgainstLTSA(t *testing.T) {
	compared := 0
	for _, row := range table(t, "corners.tsv") {
		name, text, states, alphabet, edges, refusal := row["case"], row["fsp"], row["states"], row["alphabet"], row["edges"], row["error"]
		got, err := ParseAutomaton(name, text)
		if err != nil {
			continue
		}
		if refusal != "-" {
			t.Errorf("%s: read, but LTSA says %s", name, refusal)
			continue
		}
		compared++
		var labels []string
		if alphabet != "-" {
			labels = strings.Fields(alphabet)
		}
		want := graph(t, labels, states, edges)
		got = Match(got, labels)
		if !slices.Equal(slices.Sorted(slices.Values(got.Alphabet())), labels) {
			t.Errorf("%s: alphabet %q, want %q", name, got.Alphabet(), labels)
		}
		if word, differ, err := lts.Distinguish(context.Background(), got, want, 0); differ || err != nil {
			t.Errorf("%s: differs from LTSA on %q, %v", name, word, err)
		}
	}
	if compared < 40 {
		t.Errorf("only %d cases were read", compared)
	}
}

// graph builds an LTS from LTSA's edges, in which ERROR comes after the last state.
func graph(t *testing.T, alphabet []string, states, edges string) *lts.LTS {
	number := func(s string) int32 {
		n, err := strconv.ParseInt(s, 10, 32)
		if err != nil {
			t.Fatal(err)
		}
		return int32(n)
	}
	out := make([][]lts.Edge, number(states))
	for _, m := range regexp.MustCompile(`\((\d+),([^,]+),(\d+)\)`).FindAllStringSubmatch(edges, -1) {
		e := lts.Edge{Label: int32(slices.Index(alphabet, m[2])), To: number(m[3])}
		if m[3] == states {
			e.To = lts.Error
		}
		out[number(m[1])] = append(out[number(m[1])], e)
	}
	b := lts.NewBuilder(alphabet)
	for _, edges := range out {
		b.Add(edges...)
	}
	return b.LTS()
}

func bisimilar(t *testing.T, a, b *lts.LTS) bool {
	t.Helper()
	difference, err := lts.Compare(context.Background(), a, b, lts.Strong, 0)
	if err != nil {
		t.Fatal(err)
	}
	return difference == nil
}
