package script_test

import (
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/listeners/script"
)

var badScripts = [][2]string{
	{"a\n  }", "2:3: expected an event, found '}'"},
	{"SECTION p {\n a", "1:11: this { is never closed with }"},
	{"SECTION p { a\nSECTION q { b }", "2:1: SECTION cannot stand here"},
	{"SECTION { a }", "1:9: expected the name of the SECTION"},
	{"SECTION p a b", "1:14: expected { or another name of the SECTION, but the file ends"},
	{"repeat 3 { a }", "1:10: { cannot follow the event 3; the keywords are"},
	{"g(1", "1:2: this ( is never closed"},
	{"a /* b", "1:3: this comment is never closed"},
	{"# a", "1:1: a comment begins with //"},
	{"say(\"a\nb\")", "1:5: this string is not closed"},
	{"say(“a”)", `1:5: “ is not a quotation mark here`},
	{"say('a')", `1:5: ' is not a quotation mark here`},
	{"é\u200bb", "1:2: expected an event, found the invisible character U+200B"},
	{"a\x00b\x00", "1:2: the byte 0x00 is not UTF-8"},
	{"a!", "1:2: expected an event, found '!'; a name or argument with this character needs double quotes"},
	{"a|", "1:3: expected an event, but the file ends"},
	{"<a b>", "1:4: expected | or the > that closes"},
	{"<g(1)|a>", "1:3: arguments cannot stand between < and >"},
	{"<|a>", "1:1: an event needs a name"},
	{"p:", "1:3: expected an event after the receiver"},
	{"ANY {}", "1:1: ANY has no events"},
	{"ANY a", "1:5: expected {"},
	{"ANY { ANY {a} }", "1:7: ANY cannot stand here"},
	{"~a b", "1:1: ~ belongs in a constraint file"},
	{"e[3-1]", "1:2: this range is empty"},
	{"e[1..3]", "1:2: expected a range"},
	{"REPEAT -1 {a}", "1:8: REPEAT takes a whole number"},
	{"REPEAT 99999999999999999999 {a}", "1:8: the count is too large"},
	{"REPEAT { }", "1:1: this endless REPEAT has no event"},
	{"REPEAT { REPEAT 0 {a} }", "1:1: this endless REPEAT has no event"},

	{"SECTION y {a}", "1:1: the model has no state y; did you mean p.y?"},
	{"SECTION X {a}", "1:1: the model has no state X; did you mean one of p.x, q.x?"},
	{"SECTION q.z {a}", "1:1: the model has no state q.z; its states are q.x, q, p,"},
	{"SECTION p* {a}", "1:1: the name of a SECTION cannot have a wildcard"},
	{"SECTION p {a}\nSECTION q, p {b}", "2:1: state p already has the SECTION of line 1"},
	{"a\nSECTION default {b}", "2:1: line 1 already begins the fallback"},

	{"e[0-999999999]", "1:2: this expands to more than 100000 alternatives"},
	{"e[-9223372036854775808-9223372036854775807]", "1:2: this expands to more than"},
	{"e[0-99999999999999999999]", "1:2: a bound of this range does not fit"},
	{"g([0-999] [0-999])", "1:1: this expands to more than"},
	{strings.Repeat("<a|b>", 40), "1:1: this expands to more than"},
	{strings.Repeat("x", 1000) + "[0-99999]", "1:1: the alternatives up to here expand to more than 64 MiB"},
	{strings.Repeat("REPEAT 1000000000 {", 3) + "a}}}", "1:1: this makes more than"},
	{strings.Repeat("<", 5000), "1:101: this is nested more than 100 deep"},
	{strings.Repeat("REPEAT{", 5000), "1:707: this is nested more than 100 deep"},
}

var badConstraints = [][2]string{
	{"SECTION r { a * b", "1:11: this { is never closed"},
	{"SECTION r { }", "1:1: this rule is empty"},
	{"a *", "1:3: a rule must end in the event"},
	{"a ~b", "1:3: a rule must end in the event"},
	{"a REPEAT {b}", "1:3: a rule must end in the event"},
	{"~E1 a", "1:2: the model has no event E1; did you mean e1?"},
	{"a * e3", "1:5: the model has no event e3; its events are e1, e2, a,"},
	{"a g(3,true)", "1:3: the model has no event g(3,true); it has g(1,true),"},
	{"z* a", "1:1: z* matches no event"},
	{"p.x:a b", "1:1: a rule cannot name a receiver"},
	{"NONE b", "1:1: a rule cannot name NONE"},
	{"completion b", "1:1: a completion is part of the step"},
	{"REPEAT 1000000000 {a} b", "1:20: with each REPEAT written out"},
	{"REPEAT 5000 {REPEAT {REPEAT 5000 {~a}}} b", "1:35: with each REPEAT written out"},
}

func TestErrors(t *testing.T) {
	expect := func(c [2]string, err error) {
		if err == nil || !strings.HasPrefix(err.Error(), "f:"+c[1]) {
			t.Errorf("%.60q:\n got %v\nwant f:%s", c[0], err, c[1])
		}
	}
	for _, c := range badScripts {
		_, err := script.Parse("f", c[0], sample)
		expect(c, err)
	}
	for _, c := range badConstraints {
		_, err := script.ParseConstraints("f", c[0], sample)
		expect(c, err)
	}
	_, err := script.Parse("f", "SECTION default {a}", script.Model{States: []string{"default"}})
	expect([2]string{"default", "1:1: the model has a state named default"}, err)
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{
		`SECTION p, q.x { REPEAT 2 { p.*:e<1|2> g([1-2], true) } } ANY {*, NONE} say("a, b") // c`,
		"SECTION :r { ~a b * REPEAT { e* } g(1|2.0, *) } /* c */",
		`REPEAT { "put(1, 2)" | h(-1.5e3) }`,
	} {
		f.Add(text)
	}
	placed := regexp.MustCompile(`^f:[1-9]\d*:[1-9]\d*: .`)
	f.Fuzz(func(t *testing.T, text string) {
		s, err := script.Parse("f", text, sample)
		c, ruleErr := script.ParseConstraints("f", text, sample)
		for _, err := range []error{err, ruleErr} {
			if err != nil && !placed.MatchString(err.Error()) {
				t.Fatalf("an error without a place: %v", err)
			}
		}
		if ruleErr == nil {
			path := strings.Repeat("a b e1 g(1,true) ", 2)
			if first := allows(c, path); allows(c, path) != first {
				t.Fatal("the rules change their answer")
			}
			c.Warnings()
		}
		if err != nil {
			return
		}
		for state, i := 0, 0; i < 6; i++ {
			active := sample.States[i : i+2]
			offers := s.Offer(state, active, sample.Labels)
			if !reflect.DeepEqual(offers, s.Offer(state, active, sample.Labels)) {
				t.Fatal("the script changes its offers")
			}
			for _, o := range offers {
				state = o.Next
				if o.Label == "" {
					t.Fatal("the script offers a hidden step")
				}
			}
		}
		s.Warnings()
	})
}
