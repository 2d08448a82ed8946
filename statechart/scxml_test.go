package statechart_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm"
)

// document puts a body, from line 2 on, into a root element.
func document(attributes, body string) string {
	return `<scxml xmlns="http://www.w3.org/2005/07/scxml" version="1.0" ` + attributes + ">\n" + body + "\n</scxml>\n"
}

func parse(t *testing.T, text string) *Chart {
	t.Helper()
	c, err := statechart.ParseSCXML("dir/m.scxml", text)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

const counter = `<datamodel><data id="n" expr="0"/><data id="full" expr="n > 0"/></datamodel>
<state id="run">
  <transition event="up" cond="!full">
    <assign location="n" expr="n + 1"/>
    <if cond="n == 1"><log expr="'n=' + (n == 1)"/><elseif cond="n &lt; 3"/><raise event="two"/><else/><assign location="full" expr="true"/></if>
  </transition>
  <transition event="two" target="run.b" type="internal"/>
  <transition event="stop" cond="full" target="end"/>
  <state id="run.a"/><state id="run.b"/>
</state>
<final id="end"/>`

func TestSCXMLData(t *testing.T) {
	build := func() Model { return parse(t, document("", counter)).Internal("two") }
	w := begin(t, build()).offers("up").take("up").in("run.a").take("up").in("run.b").take("up")
	wantWords(t, changes(w.Run), "n=3 full=true")
	w.take("stop").in("end").offers("")

	r := check(t, build)
	wantCounts(t, r, 5, 4)
	var places []string
	for _, item := range r.Coverage {
		if item.Component == "m" {
			places = append(places, strings.TrimPrefix(item.Place, "dir/m.scxml:"))
		}
	}
	wantWords(t, places, "3 10 10 12 4 8 9")

	net, err := statechart.Compile(build(), statechart.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if _, plain := net.Components[0].Data().Plain(); !plain {
		t.Error("the data has pointers")
	}
}

func TestSCXMLBinding(t *testing.T) {
	const body = `<datamodel><data id="n" expr="1"/></datamodel>
<state id="a">
  <transition event="unbound" cond="x === undefined"/>
  <transition event="go" target="b"><assign location="n" expr="n + 1"/></transition>
</state>
<state id="b">
  <onentry><assign location="x" expr="x + 1"/></onentry>
  <datamodel><data id="x" expr="n * 10"/></datamodel>
  <transition event="go" target="b"/>
</state>`
	w := begin(t, parse(t, document("", body))).offers("go").take("go")
	wantWords(t, changes(w.Run), "n=2 x=11")
	w = begin(t, parse(t, document(`binding="late"`, body))).offers("unbound go").take("go")
	wantWords(t, changes(w.Run), "n=2 x=21")
	wantWords(t, changes(w.take("go").Run), "x=22")
}

func TestSCXMLAlphabet(t *testing.T) {
	text := document("", `<state id="a">
  <transition event="x.* y.z done.state.a error.* done" target="b"/>
  <transition event="*" target="other"/>
</state><state id="b"/><state id="other"/>`)
	begin(t, parse(t, text)).offers("x y.z done *").take("*").in("other")
	begin(t, parse(t, text).Internal("x", "*").Alphabet("error.io")).offers("y.z done error.io").take("error.io").in("b")
	for label, leaf := range map[string]string{"x.1": "b", "xy": "other", "y": "other", "y.z.w": "b", "x(1)": "b", "done.state.a": "b"} {
		start(t, parse(t, text), statechart.Options{Labels: []string{label}}).take(label).in(leaf)
	}
	narrow := document("", `<state id="a"><transition event="x y"/></state>`)
	w := start(t, parse(t, narrow).Internal("y"), statechart.Options{Labels: []string{"x.1", "xy", "y"}})
	wantWords(t, w.Alphabet(), "x x.1")
}

func TestSCXMLComposes(t *testing.T) {
	text := document(`name="slot"`, `<state id="empty"><transition event="put" target="full"/></state>
<state id="full"><transition event="get" target="empty"/></state>`)
	begin(t, statechart.Compose(parse(t, text), parse(t, text), offering(1, 2))).offers("put(1) put(2)").take("put(2)").in("slot.full slot#2.full c.s")
	r := check(t, func() Model { return statechart.Compose(cycle("c", "put", "get", "get")).Require(parse(t, text)) })
	wantViolations(t, r, "property [put get get] property slot in empty does not allow get")
}

func TestSCXMLDoneEvents(t *testing.T) {
	c := parse(t, document("", `<parallel id="p">
  <state id="x"><final id="x1"/></state>
  <state id="y"><state id="y1"><transition event="go" target="y2"/></state><final id="y2"/></state>
  <transition event="done.state.y" target="next" cond="false"/>
  <transition event="done.state.p" target="next"/>
</parallel>
<state id="next"><state/><final/></state>`))
	begin(t, c).in("x1 y1").offers("go").take("go").in("state@8")
}

func TestSCXMLValueThatLeavesTheIntegers(t *testing.T) {
	search := func(body string, others ...func() Model) (*vm.Result, error) {
		return explore(t, compiled(func() Model {
			parts := []Model{parse(t, document("", `<datamodel><data id="n" expr="28"/></datamodel><state id="s">`+"\n"+body+"</state>"))}
			for _, other := range others {
				parts = append(parts, other())
			}
			return statechart.Compose(parts...)
		}, statechart.Options{}))
	}
	_, err := search(`<transition event="e"><assign location="n" expr="n / 2"/></transition>`)
	wantError(t, err, `dir/m.scxml:3: <assign>: expr="n / 2": 7 / 2 is not an integer`)
	_, err = search(`<transition event="e" cond="n % 0"/>`)
	wantError(t, err, "dir/m.scxml:3: <transition>", "28 % 0 divides by zero")

	// An interpreter would evaluate neither of these.
	r, err := search(`<transition event="e"/><transition event="e" cond="n % 0"/><transition event="blocked" cond="n % 0"/>`,
		func() Model { return cycle("c", "e").Alphabet("blocked") })
	if err != nil {
		t.Fatal(err)
	}
	wantCounts(t, r, 1, 1)
}

func TestSCXMLAsToolsSaveIt(t *testing.T) {
	const body = `<state id="é"><transition event="go" target=" b "/></state><final id="b"/>`
	for name, text := range map[string]string{
		"another encoding": `<?xml version="1.0" encoding="UTF-16"?>` + document("", body),
		"byte order mark":  "\ufeff" + document("", body),
		"no namespace":     "<!DOCTYPE scxml><scxml>" + body + "</scxml><!-- end -->",
		"layout":           document(`xmlns:qt="urn:qt" qt:version="4" xml:lang="en"`, `<qt:info at="1">text<box/></qt:info>`+body),
	} {
		t.Run(name, func(t *testing.T) { begin(t, parse(t, text)).in("é").take("go").in("b") })
	}
	for _, newline := range []string{"\r\n", "\r"} {
		_, err := statechart.ParseSCXML("m", strings.ReplaceAll(document("", "<state>\n<invoke/></state>"), "\n", newline))
		wantError(t, err, "m:3: <invoke>")
	}
}

func inState(content string) string { return document("", `<state id="s">`+content+"</state>") }
func onEntry(content string) string { return inState("<onentry>" + content + "</onentry>") }

// refused has documents that go wrong on their second line.
var refused = map[string]string{
	"<invoke> is not supported":                        inState("<invoke/>"),
	"<script> is not supported":                        document("", "<script>x = 1</script>"),
	"<send> is not supported":                          onEntry(`<send event="e"/>`),
	"its expr changes data":                            onEntry(`<log expr="'a=b' + n++"/>`),
	"<cancel> is not supported":                        onEntry(`<cancel/>`),
	"<foreach> is not supported":                       onEntry(`<foreach/>`),
	"<donedata> is not supported":                      document("", "<final><donedata/></final>"),
	"<transition> cannot be a child of <final>":        document("", "<final><transition/></final>"),
	"<final> cannot be a child of <parallel>":          document("", "<parallel><final/></parallel>"),
	"<else> cannot be a child of <onentry>":            onEntry("<else/>"),
	"<transition>: the attribute taget is not":         inState(`<transition taget="s"/>`),
	"<data>: the attribute src is not":                 inState(`<datamodel><data id="x" src="f"/></datamodel>`),
	"the attribute id is given twice":                  inState(`<state id="a" id="b"/>`),
	"the attribute id must not have a prefix":          inState(`<state xmlns:s="http://www.w3.org/2005/07/scxml" s:id="a"/>`),
	"the prefix of sc:state is not declared":           inState(`<sc:state/>`),
	"<state> is not in the namespace of <scxml>":       inState(`<state xmlns=""/>`),
	"XInclude's <include>":                             inState(`<include xmlns="http://www.w3.org/2001/XInclude"/>`),
	`the text "5" in <data>`:                           inState(`<datamodel><data id="x">5</data></datamodel>`),
	"malformed XML":                                    inState(`<transition cond="1 < 2"/>`),
	"nested more than 200 deep":                        inState(strings.Repeat("<state>", 300)),
	"duplicate id s, first declared at m.scxml:2":      inState(`<final id="s"/>`),
	`the id "a b" must be one word`:                    inState(`<state id="a b"/>`),
	"the target t is not the id of a state":            inState(`<transition target="t"/>`),
	"the targets a and b are not in different regions": inState(`<state id="a"/><state id="b"/><transition target="a b"/>`),
	"the targets p and b are not":                      inState(`<parallel id="p"><state id="b"/></parallel><transition target="p b"/>`),
	"the targets h and b are not":                      inState(`<parallel><history id="h"><transition target="b"/></history><state id="b"/><transition target="h b"/></parallel>`),
	"the target s is not inside a":                     inState(`<state id="a" initial="s"/>`),
	"the initial state is already given":               inState(`<state initial="a"><initial/><state id="a"/></state>`),
	"<history>: it must have exactly one <transition>": inState(`<history/><state/>`),
	"no children to remember":                          inState(`<history/>`),
	"must not be a history of the same state":          inState(`<history id="h"><transition target="h"/></history><state/>`),
	"in <initial> it cannot have an event":             inState(`<initial><transition event="e" target="a"/></initial><state id="a"/>`),
	"<parallel>: it has no states":                     inState(`<parallel/>`),
	"it needs an event, a cond or a target":            inState(`<transition/>`),
	`type is "local", and must be`:                     inState(`<transition type="local" target="s"/>`),
	`"a*" is not an event descriptor`:                  inState(`<transition event="a*"/>`),
	`"a b" is not the name of an event`:                onEntry(`<raise event="a b"/>`),
	"<if>: the attribute cond is missing":              onEntry(`<if/>`),
	"<elseif>: it comes after <else>":                  onEntry(`<if cond="1"><else/><elseif cond="1"/></if>`),
	`the location "x" is not the id of a <data>`:       onEntry(`<assign location="x" expr="1"/>`),
	"_event is not supported":                          inState(`<transition cond="_event.data"/>`),
	"'t' is not the id of a state":                     inState(`<transition cond="In('t')"/>`),
	`"a-b" cannot be the name of a variable`:           inState(`<datamodel><data id="a-b"/></datamodel>`),
	"duplicate id x":                                   inState(`<datamodel><data id="x"/><data id="x"/></datamodel>`),
	"y is used before it is declared":                  inState(`<datamodel><data id="x" expr="y"/><data id="y"/></datamodel>`),
	`the datamodel is "python"`:                        document(`datamodel="python"`, `<state><transition cond="1"/></state>`),
	"there is no <scxml> element":                      "\n",
	"the root element is <html>":                       "\n<html/>",
	"<scxml>: it has no states":                        "\n<scxml/>",
	`<scxml> is in the namespace "urn:x"`:              "\n<scxml xmlns='urn:x'/>",
	`binding is "lazy"`:                                "\n<scxml binding='lazy'><state/></scxml>",
	"<scxml> comes after the end":                      "<scxml><state/></scxml>\n<scxml/>",
	"a DOCTYPE with declarations":                      "\n<!DOCTYPE scxml [<!ATTLIST state id CDATA 'x'>]><scxml/>",
}

func TestSCXMLRefusals(t *testing.T) {
	for want, text := range refused {
		t.Run(want, func(t *testing.T) {
			_, err := statechart.ParseSCXML("m.scxml", text)
			wantError(t, err, "m.scxml:2: ", want)
		})
	}
}

// FuzzSCXML checks that a document is refused by line, or else compiles and runs
// without a panic.
func FuzzSCXML(f *testing.F) {
	f.Add(document(`binding="late"`, counter))
	for _, text := range refused {
		f.Add(text)
	}
	for seed := range uint64(3) {
		f.Add(newDesign(seed, true).text(false))
	}
	placed := regexp.MustCompile(`^m\.scxml:\d+: `)
	f.Fuzz(func(t *testing.T, text string) {
		_, err := statechart.ParseSCXML("m.scxml", text)
		if err == nil {
			var r *vm.Result
			r, err = vm.Search(t.Context(), func() (*vm.Network, error) {
				c, _ := statechart.ParseSCXML("m.scxml", text)
				return statechart.Compile(c, statechart.Options{})
			}, vm.Options{Workers: 1, MaxStates: 50})
			if err == nil && (r.Violations == nil || r.Violations[0].Kind != vm.Livelock) {
				wantViolations(t, r)
			}
		}
		if err != nil && !placed.MatchString(fmt.Sprint(err)) {
			t.Fatalf("the error does not begin with a place: %v", err)
		}
	})
}
