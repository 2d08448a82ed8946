package config

import (
	"encoding/json"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

// This stands for a key that a verb declares.
var interfaceFile = NewOutput("assumption.outputFile", "Where the interface goes.")

func build(t *testing.T, settings ...string) *Config {
	t.Helper()
	c, err := New(settings...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func abs(path string) string { return must(filepath.Abs(path)) }

func TestGettersAfterJSON(t *testing.T) {
	before := build(t, "search.deadlock=Off", "search.max_states=1_000", "search.max_time=1.5", "vm.store_steps=true",
		"assumption.alphabet=no, e(1,2)", "assumption.outputFile=out/a.fsp", "search.class=bfs",
		"safetyListener10.property=p", "safetyListener2.property=p", "safetyListener2.assumption=a", "safetyListener3.property=")
	c := new(Config)
	if err := json.Unmarshal(must(json.Marshal(before)), c); err != nil {
		t.Fatal(err)
	}
	var automata []string
	for _, key := range Numbered(c, Assumption, Property) {
		automata = append(automata, key.Name)
	}
	for i, pair := range [][2]any{
		{c.Bool(Deadlock), false},
		{c.Bool(ChoicePlaces), true},
		{c.Int(MaxStates), 1000},
		{c.Duration(MaxTime), 1500 * time.Millisecond},
		{c.Duration(StepTimeout), 5 * time.Second},
		{c.List(Alphabet), []string{"no", "e(1,2)"}},
		{c.List(FinishedTopics), []string{"result", "statistics"}},
		{c.Path(interfaceFile), abs("out/a.fsp")},
		{c.Path(Script), ""},
		{automata, []string{"safetyListener2.assumption", "safetyListener2.property", "safetyListener10.property"}},
		{c.IsSet(Order), true},
		{c.Origin(Order), "command line"},
		{c.IsSet(Shell), false},
		{c.Origin(Shell), "default"},
		{c.Notes, []string{"command line: JPF's key vm.store_steps has no meaning here"}},
	} {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("row %d: got %v, want %v", i, pair[0], pair[1])
		}
	}
}

func TestNormalForms(t *testing.T) {
	for _, c := range []struct{ setting, key, want string }{
		{"jpf.listener=.tools.ChoiceTracker:.cv.AssertionFilteringListener", "listener", "ChoiceTracker,AssertionFilter"},
		{"listener=,gov.nasa.jpf.listener.ChoiceTracker; Mine,ChoiceTracker", "listener", "ChoiceTracker,Mine"},
		{"listener=.cv.SCSafetyListener,Safety,.cv.SCConformanceListener", "listener", "Safety,Conformance"},
		{"shell=.cv.tools.ScRunCV", "shell", "learn"},
		{"shell=gov.nasa.jpf.tools.cv.ScRunCV", "shell", "learn"},
		{"search.class=.search.DFSearch", "search.class", "dfs"},
		{"search.class=gov.nasa.jpf.search.heuristic.BFSHeuristic", "search.class", "bfs"},
		{"search.depth_limit=-1", "search.depth_limit", "0"},
		{"search.depth_limit=010", "search.depth_limit", "10"},
		{"search.deadlock=NULL", "search.deadlock", "true"},
		{"search.deadlock=", "search.deadlock", "true"},
		{"target_args=off,3", "target.args", "off,3"},
		{"choice.format=choice", "choice.format", "CHOICE"},
		{"jpf.report.console.property_violation=error,output", "report.console.property_violation", "error"},
		{"report.console.finished=", "report.console.finished", ""},
		{"log.level=WARNING", "log.level", "warn"},
		{"log.level=finest", "log.level", "debug"},
		{"log.level=off", "log.level", "error"},
		{"log.output=out", "log.output", "out"},
		{"log.output=./out", "log.output", abs("out")},
		{`choice.trace="my trace"`, "choice.trace", abs("my trace")},
	} {
		if got := build(t, c.setting).Setting(Find(c.key)).Value; got != c.want {
			t.Errorf("%s gives %s=%q, want %q", c.setting, c.key, got, c.want)
		}
	}
}

// A filter with no events would ignore every assertion.
func TestListWithoutItemsIsNotSet(t *testing.T) {
	if build(t, "assertionFilter.include= , ").IsSet(Filter) {
		t.Error("the filter is on")
	}
}

func TestTarget(t *testing.T) {
	const driver = "target=gov.nasa.jpf.sc.StateMachine"
	for _, c := range []struct {
		settings         []string
		path, name, args string
	}{
		{nil, "", "", ""},
		{[]string{"target=a/b:Model"}, abs("a/b"), "Model", ""},
		{[]string{"target=m:Model"}, abs("m"), "Model", ""},
		{[]string{"target=.:Model"}, abs("."), "Model", ""},
		{[]string{"target=a:b/m.aut"}, abs("a:b/m.aut"), "", ""},
		{[]string{driver, "target_args=cev:Mission,3"}, abs("cev"), "Mission", "3"},
		{[]string{driver, "target_args=jpfESAS.CEV_15EOR_LOR", "target=cev:Mission"}, abs("cev"), "Mission", ""},
		{[]string{driver, "target_args=3", "target=cev:Mission"}, abs("cev"), "Mission", "3"},
	} {
		conf := build(t, c.settings...)
		if path, name := conf.Model(Target); path != c.path || name != c.name || conf.Setting(Args).Value != c.args {
			t.Errorf("%q gives %q, %q, %q", c.settings, path, name, conf.Setting(Args).Value)
		}
	}
	for target, want := range map[string][2]string{
		`C:\m\cev:Mission`: {`C:\m\cev`, "Mission"},
		`C:\m\a.aut`:       {`C:\m\a.aut`, ""},
	} {
		if path, name := SplitTarget(target); [2]string{path, name} != want {
			t.Errorf("%s splits into %q, %q", target, path, name)
		}
	}
}

func TestErrors(t *testing.T) {
	for setting, want := range map[string]string{
		"search.max_state=1":             `command line: unknown key "search.max_state"; did you mean "search.max_states"?`,
		"vm.backnd=native":               `did you mean "vm.backend"?`,
		"jpf.listner=X":                  `did you mean "listener"?`,
		"safetyListenerI.property=p":     `did you mean "safetyListener1.property"?`,
		"safetyListenerN.property=p":     `did you mean "safetyListener1.property"?`,
		"safetyListener0.property=p":     `did you mean "safetyListener1.property"?`,
		"safetyListener01.property=p":    `did you mean "safetyListener1.property"?`,
		"safetyListener12.proprety=p":    `did you mean "safetyListener12.property"?`,
		"search.class=bsf":               `search.class: "bsf" is not one of bfs, dfs, random; did you mean "bfs"?`,
		"search.class=.search.Greedy":    "is not one of bfs, dfs",
		"search.deadlock=flase":          `did you mean "false"?`,
		"search.workers=-1":              "-1 is negative",
		"search.workers=5000":            "5000 is more than 4096",
		"search.max_states=1,000":        "not a whole number",
		"search.max_time=-1s":            "not a length of time",
		"search.max_time=1.2.3":          "not a length of time",
		"listener=.tools.sc.Profiler":    "neither a built-in listener",
		"listener=com.x.ChoiceTracker":   "neither a built-in listener",
		"listener=.tools.ChoiceTraker":   `did you mean "ChoiceTracker"?`,
		"report.console.finished=reslt":  `did you mean "result"?`,
		"choice.trace=out\tmp":           "control character",
		"search.properties=com.x.MyRule": "search.properties is not supported",
		"search.deadlock":                "not of the form key=value",
	} {
		if _, err := New(setting); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %s", setting, err, want)
		}
	}
}

func TestNotes(t *testing.T) {
	c := build(t, "classpath=a", "classpath=b", "sc.no_active=no", "sc.max_steps=-1", "sc.never=",
		"search.properties=gov.nasa.jpf.vm.NotDeadlockedProperty", "report.console.finished=result,sut")
	want := []string{
		"command line: JPF's key classpath has no meaning here",
		`command line: report.console.finished: JPF's topic "sut" has no meaning here`,
	}
	if !slices.Equal(c.Notes, want) {
		t.Errorf("notes %q, want %q", c.Notes, want)
	}
}

func TestSizes(t *testing.T) {
	for text, want := range map[string]int64{"100": 100, "512M": 512 << 20, "2GiB": 2 << 30, "1.5k": 1536, "3 MB": 3e6} {
		value, err := size.normalise(input{text: text})
		c := Config{Settings: map[string]Setting{MaxMemory.Name: {Value: value}}}
		if err != nil || c.Bytes(MaxMemory) != want {
			t.Errorf("%s is %s, %v, want %d", text, value, err, want)
		}
	}
	for _, text := range []string{"M", "-1", "2X", "9999999999T"} {
		if value, err := size.normalise(input{text: text}); err == nil {
			t.Errorf("%s is %s, want an error", text, value)
		}
	}
}

func TestFiles(t *testing.T) {
	c := build(t, "target=m.lts:P", "part2.target=g.aut", "sc.script=a:b", "output=o.aut", "log.output=out", "report.html.file=r.html", "sc.never=x")
	names := func(files []File) (lines []string) {
		for _, f := range files {
			lines = append(lines, f.Key.Name+"="+f.Path)
		}
		return lines
	}
	inputs := []string{"part2.target=" + abs("g.aut"), "sc.script=" + abs("a:b"), "target=" + abs("m.lts")}
	if got := names(c.Inputs()); !slices.Equal(got, inputs) {
		t.Errorf("inputs %v, want %v", got, inputs)
	}
	outputs := []string{"output=" + abs("o.aut"), "report.html.file=" + abs("r.html")}
	if got := names(c.Outputs()); !slices.Equal(got, outputs) {
		t.Errorf("outputs %v, want %v", got, outputs)
	}
}

func TestRefuse(t *testing.T) {
	for _, c := range []struct {
		setting string
		lacking Feature
		refused bool
	}{
		{"sc.never=a", Listeners, true},
		{"sc.never=a", AnyFeature &^ Listeners, false},
		{"safetyListener12.property=p", Listeners, true},
		{"sc.no_active=true", Paths, true},
		{"sc.no_active=false", Paths, false},
		{"search.progress=false", Progress, false},
		{"sc.max_steps=0", Depth, false},
		{"target.args=0", Arguments, true},
		{"sc.events=false", Paths, true},
	} {
		err := build(t, c.setting).Refuse("this", c.lacking)
		name, _, _ := strings.Cut(c.setting, "=")
		if (err != nil) != c.refused || err != nil && !strings.HasPrefix(err.Error(), "command line: "+name+": ") {
			t.Errorf("%s: got %v, want a refusal: %v", c.setting, err, c.refused)
		}
	}
}
