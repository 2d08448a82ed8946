package text

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
)

// ReadXML is like [ReadFile], but honours the encoding that the document declares.
func ReadXML(path string) (string, error) {
	data, err := readBytes(path)
	if err != nil {
		return "", err
	}
	// A declaration that can be read byte by byte is not in UTF-16, whatever it says.
	name := declaredEncoding(data)
	if name == "" || strings.HasPrefix(strings.ToLower(name), "utf") {
		return decode(path, data)
	}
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

// declaredEncoding returns "" if a document is in UTF-8 or has a byte order mark.
func declaredEncoding(data []byte) (name string) {
	d := xml.NewDecoder(bytes.NewReader(bytes.TrimSpace(data)))
	d.CharsetReader = func(declared string, rest io.Reader) (io.Reader, error) {
		name = declared
		return rest, nil
	}
	_, _ = d.RawToken() // the document's parser reports what is malformed
	return name
}
