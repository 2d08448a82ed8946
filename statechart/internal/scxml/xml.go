package scxml

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	scxmlSpace    = "http://www.w3.org/2005/07/scxml"
	xmlSpace      = "http://www.w3.org/XML/1998/namespace"
	xincludeSpace = "http://www.w3.org/2001/XInclude"

	// maxNesting bounds the depth of elements, and of expressions.
	maxNesting = 200
)

const executable = "raise assign if log"

// grammar has the attributes and children of every element that is read.
var grammar = map[string]struct{ attributes, children string }{
	"scxml":      {"version name datamodel binding initial", "state parallel final initial datamodel"},
	"state":      {"id initial", "state parallel final history initial transition onentry onexit datamodel"},
	"parallel":   {"id", "state parallel history transition onentry onexit datamodel"},
	"final":      {"id", "onentry onexit"},
	"history":    {"id type", "transition"},
	"initial":    {"", "transition"},
	"transition": {"event cond target type", executable},
	"onentry":    {"", executable},
	"onexit":     {"", executable},
	"datamodel":  {"", "data"},
	"data":       {"id expr", ""},
	"raise":      {"event", ""},
	"assign":     {"location expr", ""},
	"if":         {"cond", executable + " elseif else"},
	"elseif":     {"cond", ""},
	"else":       {"", ""},
	"log":        {"label expr", ""},
}

// An Error is something in a document that cannot be read, or cannot be run with
// the meaning that it has in ECMAScript.
type Error struct{ Place, Problem string }

func (e *Error) Error() string { return e.Place + ": " + e.Problem }

// An element fits the grammar, and has nothing from other namespaces.
type element struct {
	name, place string
	line        int
	offset      int64
	attributes  map[string]string
	children    []*element
}

func (e *element) errorf(format string, args ...any) *Error {
	return &Error{e.place, "<" + e.name + ">: " + fmt.Sprintf(format, args...)}
}

// all returns the children that have one of the names.
func (e *element) all(names ...string) []*element {
	return slices.DeleteFunc(slices.Clone(e.children), func(c *element) bool { return !slices.Contains(names, c.name) })
}

// oneOf returns an attribute that must have one of the values, or else the first.
func (e *element) oneOf(attribute string, values ...string) string {
	value, ok := e.attributes[attribute]
	if !ok {
		return values[0]
	}
	if !slices.Contains(values, value) {
		panic(e.errorf("%s is %q, and must be %s", attribute, value, strings.Join(values, " or ")))
	}
	return value
}

func (e *element) required(attribute string) string {
	value := strings.TrimSpace(e.attributes[attribute])
	if value == "" {
		panic(e.errorf("the attribute %s is missing or empty", attribute))
	}
	return value
}

// A reader turns text into elements.
type reader struct {
	*xml.Decoder
	filename string
	line     int             // where the latest token began
	space    string          // that of the root: SCXML's, or none
	declared map[string]bool // the namespaces so far
}

func readRoot(filename, text string) *element {
	// Users call ParseSCXML with a file's own bytes, and encoding/xml counts only LF as a line break.
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\ufeff"))
	r := &reader{Decoder: xml.NewDecoder(strings.NewReader(text)), filename: filename, declared: map[string]bool{"": true, xmlSpace: true}}
	for line := range strings.Lines(text) {
		r.line++
		if !utf8.ValidString(line) {
			panic(r.errorf("the line is not UTF-8; decode the document before it is parsed"))
		}
	}
	// The text is decoded, whatever its declaration says that the bytes were.
	r.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }

	start, ok := r.nextChild("outside <scxml>")
	if !ok {
		panic(r.errorf("there is no <scxml> element"))
	}
	r.space = start.Name.Space
	if start.Name.Local != "scxml" {
		panic(r.errorf("the root element is <%s>, and must be <scxml>", start.Name.Local))
	}
	if r.space != scxmlSpace && r.space != "" {
		panic(r.errorf("<scxml> is in the namespace %q, and must be in %q", r.space, scxmlSpace))
	}
	root := r.element(start, 1)
	if extra, ok := r.nextChild("outside <scxml>"); ok {
		panic(r.errorf("<%s> comes after the end of <scxml>", extra.Name.Local))
	}
	return root
}

func (r *reader) place() string { return fmt.Sprintf("%s:%d", r.filename, r.line) }

func (r *reader) errorf(format string, args ...any) *Error {
	return &Error{r.place(), fmt.Sprintf(format, args...)}
}

func (r *reader) check(err error) {
	if syntax := (*xml.SyntaxError)(nil); errors.As(err, &syntax) {
		r.line = syntax.Line
		panic(r.errorf("malformed XML: %s", syntax.Msg))
	} else if err != nil {
		panic(r.errorf("%v", err))
	}
}

// nextChild reads up to the next start tag, or the end of the open element.
func (r *reader) nextChild(where string) (xml.StartElement, bool) {
	for {
		r.line, _ = r.InputPos()
		token, err := r.Token()
		if err == io.EOF {
			return xml.StartElement{}, false
		}
		r.check(err)
		switch token := token.(type) {
		case xml.StartElement:
			for _, a := range token.Attr {
				if declaresSpace(a) {
					r.declared[a.Value] = true
				}
			}
			return token, true
		case xml.EndElement:
			return xml.StartElement{}, false
		case xml.CharData:
			if text := strings.TrimSpace(string(token)); text != "" {
				before, _, _ := strings.Cut(string(token), text)
				r.line += strings.Count(before, "\n")
				panic(r.errorf("the text %.20q %s is not supported", text, where))
			}
		case xml.Directive:
			if slices.Contains(token, '[') {
				panic(r.errorf("a DOCTYPE with declarations of its own is not supported"))
			}
		}
	}
}

func declaresSpace(a xml.Attr) bool {
	return a.Name.Space == "xmlns" || a.Name == xml.Name{Local: "xmlns"}
}

// isForeign reports whether a name is some other tool's, and so has no meaning here.
func (r *reader) isForeign(name xml.Name) bool {
	switch {
	case !r.declared[name.Space]:
		panic(r.errorf("the prefix of %s:%s is not declared", name.Space, name.Local))
	case name.Space == xincludeSpace:
		panic(r.errorf("XInclude's <%s> is not supported", name.Local))
	}
	return name.Space != "" && name.Space != scxmlSpace
}

func (r *reader) element(start xml.StartElement, depth int) *element {
	e := &element{name: start.Name.Local, place: r.place(), line: r.line, offset: r.InputOffset(), attributes: map[string]string{}}
	if depth > maxNesting {
		panic(e.errorf("elements are nested more than %d deep", maxNesting))
	}
	for _, a := range start.Attr {
		name := a.Name.Local
		switch _, twice := e.attributes[name]; {
		case declaresSpace(a) || r.isForeign(a.Name):
			continue
		case a.Name.Space != "":
			panic(e.errorf("the attribute %s must not have a prefix", name))
		case !listed(grammar[e.name].attributes, name):
			panic(e.errorf("the attribute %s is not supported", name))
		case twice:
			panic(e.errorf("the attribute %s is given twice", name))
		}
		e.attributes[name] = a.Value
	}
	for {
		child, ok := r.nextChild("in <" + e.name + ">")
		name := child.Name.Local
		switch _, known := grammar[name]; {
		case !ok:
			return e
		case r.isForeign(child.Name):
			r.check(r.Skip())
		case !known:
			panic(r.errorf("<%s> is not supported", name))
		case child.Name.Space != r.space:
			panic(r.errorf("<%s> is not in the namespace of <scxml>", name))
		case !listed(grammar[e.name].children, name):
			panic(r.errorf("<%s> cannot be a child of <%s>", name, e.name))
		default:
			e.children = append(e.children, r.element(child, depth+1))
		}
	}
}

func listed(words, word string) bool { return slices.Contains(strings.Fields(words), word) }
