package text

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
)

var (
	// declaration does not match after a byte order mark, which thus overrides it.
	declaration = regexp.MustCompile(`^\s*<\?xml\s[^>]*\bencoding\s*=\s*["']([^"'>]+)`)
	// A declaration that can be read byte by byte is not in UTF-16, whatever it says.
	readsAsUTF8 = regexp.MustCompile(`(?i)^(utf|(us-)?ascii)`)
)

// ReadXML is like [ReadFile], but honours the encoding that the document declares.
func ReadXML(path string) (string, error) {
	data, err := readBytes(path)
	if err != nil {
		return "", err
	}
	declared := declaration.FindSubmatch(data)
	if declared == nil || readsAsUTF8.Match(declared[1]) {
		return decode(path, data)
	}
	name := string(declared[1])
	encoding, err := htmlindex.Get(name)
	if err == nil {
		data, err = encoding.NewDecoder().Bytes(data)
	}
	if err != nil {
		return "", fmt.Errorf("%s:1: the encoding %q is not supported; save the file in UTF-8", path, name)
	}
	text, err := decode(path, data)
	if before, _, found := strings.Cut(text, string(utf8.RuneError)); found {
		return "", fmt.Errorf("%s:%d: the line is not in %s, which the file declares", path, 1+strings.Count(before, "\n"), name)
	}
	return text, err
}
