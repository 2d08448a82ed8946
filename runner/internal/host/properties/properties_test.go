package properties

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	_ "github.com/proviso-go/proviso/runner/internal/engine/verb" // for its keys
)

type files map[string]string

// setUp writes files to a new home folder, and makes its folder work the working directory.
func setUp(t *testing.T, content files) (home string) {
	home = t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv("PROVISO_TEST", "from env")
	work := filepath.Join(home, "work")
	write := func(name, text string) {
		path := filepath.Join(work, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	write("../jpf.properties", "") // hides any above the temporary folder
	write("a.jpf", "")
	for name, text := range content {
		write(name, text)
	}
	t.Chdir(work)
	return home
}

// describe lists the settings, with ~ for the home folder, and then the notes.
func describe(c *config.Config, home string) string {
	var lines []string
	for _, key := range c.Keys() {
		if c.IsSet(key) {
			lines = append(lines, key.Name+"="+c.Setting(key).Value)
		}
	}
	slices.Sort(lines)
	return filepath.ToSlash(strings.ReplaceAll(strings.Join(append(lines, c.Notes...), " | "), home, "~"))
}

const site = "../.jpf/site.properties"

func TestLoad(t *testing.T) {
	for _, c := range []struct {
		name  string
		files files
		args  string
		want  string
	}{
		{"the talk's command line", nil,
			"gov.nasa.jpf.tools.cv.ScRunCV +jpf.listener=.tools.ChoiceTracker:.cv.AssertionFilteringListener " +
				"+assertionFilter.include=tliBurn +assumption.alphabet=tliBurn,lsamRendezvous +assumption.outputFile=x/gen1 " +
				"+jpf.report.console.property_violation=error +vm.store_steps=true +log.info=gov.nasa.jpf.sc cev:Mission",
			"assertionFilter.include=tliBurn | assumption.alphabet=tliBurn,lsamRendezvous | assumption.outputFile=~/work/x/gen1 | " +
				"listener=ChoiceTracker,AssertionFilter | log.info=gov.nasa.jpf.sc | report.console.property_violation=error | " +
				"shell=learn | target=~/work/cev:Mission | command line: JPF's key vm.store_steps has no meaning here"},
		{"layers", files{
			site:                  "listener=Site\ne=${user.home}/e\nextensions=${e}\nextensions+=,../f",
			"../e/jpf.properties": "listener+=,E\nvm.class=x\nanything=1", "../f/jpf.properties": "listener+=,F",
			"../jpf.properties": "listener+=,Far", "jpf.properties": "mine=${config_path}\nlistener+=,Near",
			"a.jpf": "+jpf.listener=First,\nlistener += ,App"},
			"+listener+=,Last a.jpf gov.nasa.jpf.JPF ++listener=Zero,", "listener=Zero,First,Site,E,F,Near,App,Last"},
		{"command line forms", files{"a.jpf": "search.workers=2\nlistener=A\ntarget=x:Y"},
			"+app=a.jpf +search.multiple_errors +search.workers= +listener=nil m:M +report.console.finished+=,trace",
			"report.console.finished=result,statistics,trace | search.multiple_errors=true | target=~/work/m:M"},
		{"the listing of defaults", files{site: "search.class=dfs", "../jpf.properties": config.Listing()}, "", "search.class=dfs"},
		{"an edited listing", files{site: "search.deadlock=false", "../jpf.properties": config.Listing() + "shell=learn"}, "", "shell=learn"},
		{"the project file as the argument", files{"jpf.properties": "target.args+=x"}, "jpf.properties", "target.args=x"},
		{"the first site file", files{site: "listener=B", "../jpf/site.properties": "listener=A"}, "", "listener=A"},
		{"site in the file", files{site: "listener=A", "d/a.jpf": "site=${config_path}/s", "d/s": "listener=B"}, "d/a.jpf", "listener=B"},
		{"site on the command line", files{"a.jpf": "site=missing", "s": "listener=C"}, "a.jpf +site=s", "listener=C"},
		{"no site", files{site: "listener=A"}, "+site=", ""},
		{"a site shared with JPF", files{site: "jpf-core=C:\\jpf\nx\nclasspath=${nowhere}\nsearch.dedlock=no"}, "",
			`../.jpf/site.properties:4: unknown key "search.dedlock" is ignored; did you mean "search.deadlock"?`},
		{"paths", files{
			"d/a.jpf":   "target=.:M\nassumption.outputFile=out\\\\gen\n@include e/b.jpf\nlog.output=~/log\nreport.console.file=${config}.txt",
			"d/e/b.jpf": "choice.trace=../t"},
			"d/a.jpf +assumption.outputFile+=.fsp +safetyListener1.property=${assumption.outputFile} +safetyListener2.property=p",
			"assumption.outputFile=~/work/d/out/gen.fsp | choice.trace=~/work/d/t | log.output=~/log | report.console.file=~/work/d/a.jpf.txt | " +
				"safetyListener1.property=~/work/d/out/gen.fsp | safetyListener2.property=~/work/p | target=~/work/d:M"},
		{"variables", files{"a.jpf": "v=off\nlistener=${listener},A\ntarget.args=${v},${PROVISO_TEST},${shell},${user.dir},${no_such}"},
			"a.jpf +v=late", "listener=A | target.args=off,from env,check,~/work, | a.jpf:3: ${no_such} is not defined, and is replaced by nothing | " +
				"command line: v has no effect, because it is set after its last use at a.jpf:3"},
		{"conditions", files{
			"a.jpf": "k=1\nlater=x\n@include_if=?k?x\n@include_if=?j?no\n@include_unless=?j?x\n@include_unless=?k?no\n" +
				"@include_if=?k=1?x\n@include_if=?k=2?no\n@requires k\n@include x\n@requires=k,j\nlistener=${later}",
			"x": "target.args+=x"},
			"a.jpf", "target.args=xxxx | a.jpf:11: the rest of the file is skipped, because it requires k,j"},
		{"using", files{"a.jpf": "p=lib\n@using p\n@using=p\n@using jpf-cv", "lib/jpf.properties": "@using p\ntarget.args+=x"},
			"a.jpf", "target.args=x | a.jpf:4: JPF's project jpf-cv has no meaning here"},
		{"separators", files{"a.jpf": "! c\\\n  # c\r\n\tshell learn\rtarget:m:M\nsearch.workers\u00a0:\f2 \t\nlistener = A,\\\r\n    B\\"},
			"a.jpf", "listener=A,B | search.workers=2 | shell=learn | target=~/work/m:M"},
		{"escapes", files{"a.jpf": `tar\u0067et\.args=\u00e9\ud83d\ude80\=\:\#\ \tx`}, "a.jpf", "target.args=é🚀=:# \tx"},
		{"comments after values", files{"a.jpf": "search.deadlock=no # why\nlistener= # none\ntarget.args=e(1 # 2),\"a # b\",c#d \\# e #"},
			"a.jpf", `search.deadlock=false | target.args=e(1 # 2),"a # b",c#d # e`},
		{"quotes", files{"a.jpf": "search.deadlock = \"no\"\nsearch.class='dfs'\nsearch.max_time=\"90\"\nlistener=\"A,B\"\ntarget.args=\"a,b\""},
			"a.jpf", `listener=A,B | search.class=dfs | search.deadlock=false | search.max_time=1m30s | target.args="a,b"`},
		{"a key again, with no check lost", files{
			"a.jpf": "@include b\nlabels=y\nlabels=y\nlabels+=,z\nlabels=${labels},w\nsc.never=a\nsc.never=\nsc.never=b\n" +
				"search.workers=1\nsearch.workers=2\nsc.always=file\nshell=learn",
			"b": "labels=x"},
			"a.jpf +sc.always=line +shell=draw +shell=check", "labels=y,z,w | sc.always=line | sc.never=b | search.workers=2 | shell=check"},
		{"encodings", files{"a.jpf": "\ufeff# café\n@include b", "b": "\xff\xfes\x00h\x00e\x00l\x00l\x00=\x00l\x00e\x00a\x00r\x00n\x00"},
			"a.jpf", "shell=learn"},
	} {
		t.Run(c.name, func(t *testing.T) {
			home := setUp(t, c.files)
			conf, err := Load(strings.Fields(c.args))
			if err != nil {
				t.Fatal(err)
			}
			if got := describe(conf, home); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestFileErrors(t *testing.T) {
	for text, want := range map[string]string{
		"\n#\nlistener=A,\\\n B\nshel=learn":          `a.jpf:5: unknown key "shel"; did you mean "shell"?`,
		"search.workers=many\nx=1":                    "a.jpf:1: search.workers: \"many\" is not a whole number\na.jpf:2: unknown key \"x\"",
		"listner=${listner},A":                        `a.jpf:1: unknown key "listner"`,
		"size=1\ntarget.args=${sise}":                 `a.jpf:1: unknown key "size"; did you mean "sise"?`,
		"search.multiple_errors":                      `a.jpf:1: "search.multiple_errors" has no value`,
		"labels=a\n\nlabels=b":                        "a.jpf:3: labels has two values, b here and a at a.jpf:1; write them as one list",
		"listener+=A\njpf.listener=B":                 "a.jpf:2: listener has two values, B here and A at a.jpf:1",
		"target=a:A\n@include 10\ntarget=b:B":         "a.jpf:3: target has two values",
		"search.deadlock=true\nsearch.deadlock=false": "a.jpf:2: search.deadlock has two values",
		"sc.never=a,${no_such}":                       "a.jpf:1: ${no_such} is not defined, and without it sc.never would check less",
		"=1":                                          "a.jpf:1: a setting has no key",
		"search.workers=1\n+search.workers=2":         "a.jpf:2: search.workers is not a list",
		`target=models\cev:Mission`:                   `a.jpf:1: \c is not an escape here`,
		`target=models\users:Mission`:                 `a.jpf:1: \u is not an escape here`,
		`target=..\..:Mission`:                        `a.jpf:1: \. is not an escape here`,
		`choice.trace=out\new`:                        `a.jpf:1: choice.trace: the path "out\new" has a control character`,
		"d=out\\_gen\nchoice.trace=${d}/t":            `a.jpf:1: \_ is not an escape here`,
		"log.info=a,\\\nsafetyListener1.property=p":   "a.jpf:1: the backslash that ends line 1 makes safetyListener1.property part of this value",
		"log.info=a,\\ \n b":                          "a.jpf:1: a blank follows the backslash",
		"log.info=a,\\\n# b,\\\n c":                   "a.jpf:1: the backslash that ends line 1 makes a comment part",
		"log.info=a, # first \\\n b":                  "a.jpf:1: a comment cannot stand inside a value that continues",
		"choice.trace=t #1":                           `a.jpf:1: "#1" may be a comment`,
		"choice.trace=t // why":                       `a.jpf:1: "// why" would be part of the value`,
		"target.args=caf\xe9":                         "a.jpf:1: the line is not UTF-8",
		"#\x00 \x00a\x00\n\x00s\x00=\x00":             "a.jpf:2: this is not UTF-8 text",
		"target.args=${a":                             "a.jpf:1: \"${a\" has a ${",
		"@include=missing":                            "a.jpf:1: cannot read missing: ",
		"@include=b":                                  "b:1: include cycle: a.jpf includes b includes a.jpf",
		"@include=0":                                  "more than 1000 files",
		"@include_if=b":                               "a.jpf:1: write @include_if = ?key?file",
		"@inclued=b":                                  `a.jpf:1: unknown directive "@inclued"; did you mean "@include"?`,
		"@using lib":                                  `a.jpf:1: @using lib: no key "lib"`,
		"site=missing":                                "a.jpf:1: cannot read missing: ",
		"site=s":                                      "s:1: search.properties is not supported",
		"a=x\nb=${a}${a}\n" + strings.Repeat("b=${b}${b}\n", 64): "variables expand to more than 16 MiB",
		strings.Repeat("target.hide+=,a\n", 1002):                "a.jpf:1001: target.hide is extended more than 1000 times",
		strings.Repeat("#\n", maxSize):                           "a.jpf is larger than the limit of 1 MiB",
	} {
		t.Run("", func(t *testing.T) {
			content := files{"a.jpf": text, "b": "@include ./a.jpf", "s": "search.properties=my.Check", "10": ""}
			for i := range 10 {
				content[fmt.Sprint(i)] = strings.Repeat(fmt.Sprintln("@include", i+1), 2)
			}
			setUp(t, content)
			if _, err := Load([]string{"a.jpf"}); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%.80q: %v, want %s", text, err, want)
			}
		})
	}
}

func TestCommandErrors(t *testing.T) {
	setUp(t, nil)
	for args, want := range map[string]string{
		"a.jpf b.properties": "two properties files",
		"+safetyListener2.property=p +safetyListener2.property=q": "safetyListener2.property has two values, p and q; give each its own number",
		"a.lts b.lts +part1.target=c.lts":                         "part1.target has two values, b.lts and c.lts",
		"a:A word":                                                "two models",
		"a:A +target=b:B":                                         "two models",
		"search.class=dfs":                                        "write +search.class=dfs",
		"+assumption.outputFile":                                  "+assumption.outputFile needs a value",
		"+target.args":                                            "+target.args needs a value",
		"+":                                                       "a setting has no key",
		"-x":                                                      "unknown flag -x",
		"b.JPF":                                                   "cannot read b.JPF",
		"+search.clas=":                                           `did you mean "search.class"?`,
	} {
		_, err := Load(strings.Fields(args))
		if err == nil || !strings.HasPrefix(err.Error(), "command line: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %s", args, err, want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add("a=\\u00e9 # c\n+target.args : ${a},\\\n  e(1#2)\n@requires a\nlistener+=,.tools.ChoiceTracker\ntarget .:M")
	f.Add("target=.sc.StateMachine\ntarget_args=m:M,1\nsearch.max_time=1.5")
	f.Fuzz(func(t *testing.T, text string) {
		wd, err := os.Getwd()
		if err != nil {
			t.Fatal(err)
		}
		l := &loader{wd: wd, opened: maxFiles} // so that no input opens a file
		err = l.read(&file{path: filepath.Join(wd, "a.jpf"), name: "a.jpf", properties: parse(text)}, config.Place{})
		var c *config.Config
		if err == nil {
			c, err = l.Config()
		}
		if err != nil {
			if !strings.HasPrefix(err.Error(), "a.jpf:") {
				t.Errorf("an error without a place: %v", err)
			}
			return
		}
		if path, _ := c.Model(config.Target); c.IsSet(config.Target) && !filepath.IsAbs(path) {
			t.Errorf("target %q is not absolute", path)
		}
		if c.Int(config.MaxStates) < 0 || c.Duration(config.MaxTime) < 0 {
			t.Errorf("a negative limit in %v", c.Settings)
		}
	})
}
