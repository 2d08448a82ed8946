package scxml_test

import (
	"fmt"
	"html"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/statechart/internal/scxml"
)

// evaluate returns the value of an expression, or its error.
func evaluate(expr string) string {
	d, err := scxml.Parse("m", fmt.Sprintf(`<scxml><state id="s"/><datamodel><data id="u"/><data id="n" expr="7"/>
		<data id="result" expr="%s"/></datamodel></scxml>`, html.EscapeString(expr)))
	if err != nil {
		return err.Error()
	}
	return d.Variables[2].Value.String()
}

// values has what Node.js gives, with n = 7 and u undefined.
var values = map[string]string{
	"1 + 2 * 3 - 4":           "3",
	"(1 + 2) * -3":            "-9",
	"10 - 3 - 2":              "5",
	"-8 / 2 / 2":              "-2",
	"-n % 3":                  "-1",
	"n % -3":                  "1",
	"-4 % 2 === 0":            "true",
	"n - -n":                  "14",
	"true + true":             "2",
	"+true":                   "1",
	"-false === 0":            "true",
	"1 == true":               "true",
	"2 == true":               "false",
	"1 === true":              "false",
	"0 !== false":             "true",
	"0 != false":              "false",
	"u == 0":                  "false",
	"u == false":              "false",
	"u == undefined":          "true",
	"u <= u":                  "false",
	"u >= 0 || u < 1":         "false",
	"3 > 2 > 1":               "false",
	"1 < 2 == true":           "true",
	"!u":                      "true",
	"!-1":                     "false",
	"!n == 0":                 "true",
	"0 || n":                  "7",
	"n && 0":                  "0",
	"u && 1":                  "undefined",
	"1 || 0 && 0":             "1",
	"false && 1 / 0":          "false",
	"n || 1 / 2":              "7",
	"0 ? 1 / 0 : 0 ? 2 : 3":   "3",
	"9007199254740991 + 1":    "9007199254740992",
	"-94906265 * 94906265":    "-9007199136250225",
	"-9007199254740992 % 100": "-92",
}

func TestValues(t *testing.T) {
	for expr, want := range values {
		if got := evaluate(expr); got != want {
			t.Errorf("%s is %s, want %s", expr, got, want)
		}
	}
}

func TestRefusedExpressions(t *testing.T) {
	for want, exprs := range map[string][]string{
		"is not an integer":        {"n / 2", "-1 / 2", "n / 2 * 2"},
		"divides by zero":          {"1 / 0", "0 / 0", "n % false"},
		"is not a number":          {"u + 1", "-u", "+u"},
		"is beyond 2^53":           {"9007199254740992 + 1", "-9007199254740992 - 1", "94906266 * 94906266", "4294967296 * 4294967296"},
		"is not a decimal integer": {"9007199254740993", "010", "1.5", "1e3", "0x10", "1n"},
		"is not supported here": {
			"n--1", "n++", "--n", "n = 1", "n += 1", "n ** 2", "n & 1", "n << 1", "n ?? 1", "n, 1", "n // 2", "n <!--n",
			"'a'", "null", "NaN", "[1]", "n.x", "Math.abs(n)", "f(n)", "typeof n", "_event", "1 2",
		},
		"is not the id of a <data>": {"m"},
		"In takes the id":           {"In(s)", "In('s)"},
		"ends too soon":             {"1 +", "(1", "1 ? 2"},
		"nested more than":          {strings.Repeat("(", 300) + "1", strings.Repeat("!", 300) + "1", strings.Repeat("1 ? 1 : ", 300) + "1"},
		"more than 10000 tokens":    {strings.Repeat("1 + ", 5000) + "1"},
	} {
		for _, expr := range exprs {
			if got := evaluate(expr); !strings.HasPrefix(got, "m:2: <data>: expr=") || !strings.Contains(got, want) {
				t.Errorf("%.40s gives %s, want an error with %q", expr, got, want)
			}
		}
	}
}
