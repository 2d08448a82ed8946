package scxml

import (
	"regexp"
	"slices"
)

var stringPattern = regexp.MustCompile(`(?s)'(\\.|[^'\\])*'|"(\\.|[^"\\])*"|` + "`[^`]*`")

// checkLog refuses a <log> whose expression assigns. It is never evaluated, so an interpreter
// would reach states that the chart here does not.
func (d *Document) checkLog(e *element) {
	tokens := tokenPattern().FindAllString(stringPattern.ReplaceAllString(e.attributes["expr"], "0"), -1)
	assigns := func(token string) bool { return listed("= ++ -- += -= *= /= %= delete", token) }
	if d.language == "" && slices.ContainsFunc(tokens, assigns) {
		panic(e.errorf("its expr changes data, but is never evaluated; use <assign>"))
	}
}
