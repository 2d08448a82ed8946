package watch

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/proviso-go/proviso/runner/internal/engine/report"
)

// maxLine is the length in bytes of the longest line of a log.
const maxLine = 16 << 20

// A Log is a stream of JSON objects, one on each line.
type Log struct {
	Name string
	// Event and Instance name fields. With no Instance, all events are of one object.
	Event, Instance string
}

// Check follows a log to its end, or until ctx makes its reader fail.
func (l Log) Check(ctx context.Context, w *Watcher, in io.Reader) (*report.Report, error) {
	events, objects := newSpellings(w), map[string]*Object{}
	place := func(line uint64) string { return fmt.Sprintf("%s:%d", l.Name, line) }
	lines, ended := bufio.NewScanner(in), false
	lines.Buffer(make([]byte, 64<<10), maxLine+len("\r\n"))
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		n, line, err := bufio.ScanLines(data, atEOF)
		ended = n > 0 && data[n-1] == '\n'
		return n, line, err
	})
	number, record, key := uint64(1), fields{}, []byte(`"`+l.Event+`"`)
	for ; !w.Done() && ctx.Err() == nil && lines.Scan(); number++ {
		// Files that are joined each bring their byte order mark.
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		if len(line) == 0 {
			continue
		}
		clear(record)
		switch err := json.Unmarshal(line, &record); {
		case err == nil && line[0] == '{' && utf8.Valid(line):
		case !ended && isCut(line):
			if ctx.Err() == nil {
				w.Incomplete("%s: the last line is cut short", place(number))
			}
			continue
		case !utf8.Valid(line):
			return nil, fmt.Errorf("%s: the line is not UTF-8; save the log in that encoding", place(number))
		default:
			return nil, fmt.Errorf("%s: the line is not a JSON object; a log has one on each line, and no other text: %.60q", place(number), line)
		}
		name, _ := record.text(l.Event)
		event, ok := events.find(name)
		if !ok && bytes.Count(line, key) > 1 {
			name, event, ok = events.hidden(line, l.Event)
		}
		if !ok {
			continue
		}
		var instance string
		if l.Instance != "" {
			if instance, ok = record.text(l.Instance); !ok {
				return nil, fmt.Errorf("%s: the event %s has no string or number in the field %q to name its instance (monitor.instance)", place(number), name, l.Instance)
			}
		}
		o := objects[instance]
		if o == nil {
			o = w.NewObject()
			objects[instance] = o
		}
		switch e := w.events[event]; {
		case e.free:
			w.Incomplete("%s: %s has arguments that the interface does not name; its labels are %s", place(number), name, w.list(e.labels))
		case len(e.labels) > 1:
			o.unsure = fmt.Sprintf("%s: %s may be any of %s, and the verdict depends on which", place(number), name, w.list(e.labels))
		}
		if refusal := w.Step(o, Call{Event: event, Where: number}); refusal != nil {
			if l.Instance != "" {
				instance = fmt.Sprintf("%s %q", l.Instance, instance)
			}
			w.Fail(refusal, o, instance, place, nil)
		}
	}
	switch err := lines.Err(); {
	case w.Done():
	case ctx.Err() != nil:
		w.Incomplete("%v", context.Cause(ctx))
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("%s: the line is longer than the limit of %d MiB", place(number), maxLine>>20)
	case err != nil:
		return nil, err
	}
	return w.Report(fmt.Sprintf("no line of %s has one of the events %s in its field %q; name the field with --event (monitor.event)",
		l.Name, report.Abridge(w.alphabet, 6), l.Event)), nil
}

// isCut reports whether a line is the beginning of an object.
func isCut(line []byte) bool {
	return line[0] == '{' && errors.Is(json.NewDecoder(bytes.NewReader(line)).Decode(new(fields)), io.ErrUnexpectedEOF)
}

func (w *Watcher) list(labels []int) string {
	var names []string
	for _, label := range labels {
		names = append(names, w.alphabet[label])
	}
	return report.Abridge(names, 6)
}

// hidden finds the last event in a field that a well-formed line repeats. Zap and slog write a
// caller's own "msg" after the message.
func (s *spellings) hidden(line []byte, field string) (name string, event int, ok bool) {
	d := json.NewDecoder(bytes.NewReader(line))
	for _, err := d.Token(); err == nil && d.More(); {
		var value json.RawMessage
		key, _ := d.Token()
		if err = d.Decode(&value); err == nil && key == field {
			text, _ := fields{field: value}.text(field)
			if e, found := s.find(text); found {
				name = text
				event = e
				ok = true
			}
		}
	}
	return name, event, ok
}

type fields map[string]json.RawMessage

// text returns the string or number at a name. Dots in it may lead into objects.
func (f fields) text(name string) (text string, ok bool) {
	if value := f[name]; value != nil {
		if c := value[0]; c == '-' || '0' <= c && c <= '9' {
			return string(value), true // as it is written, since a float64 would merge large ones
		}
		ok = value[0] == '"' && json.Unmarshal(value, &text) == nil
		return text, ok
	}
	for i, c := range name {
		var inner fields
		if c == '.' && json.Unmarshal(f[name[:i]], &inner) == nil {
			if text, ok = inner.text(name[i+1:]); ok {
				break
			}
		}
	}
	return text, ok
}
