// Package journal keeps the calls of a real object in a file, so that the command can tell
// which of them has ended the driver's process.
//
// Each line is a call: the number of the line with the call before it on the same object,
// and its event. The constructor comes after 0, and has no event.
package journal

import (
	"bytes"
	"os"
	"slices"
	"strconv"
)

// Beside returns the journal's path, given that of the request.
func Beside(request string) string { return request + ".calls" }

// Writer returns a function that notes a call. The file is made at the first, and stays open.
// If it cannot be written, only a message is the poorer.
func Writer(path string) func(after int, event string) {
	var file *os.File
	var line []byte
	var err error
	return func(after int, event string) {
		if file == nil && err == nil {
			file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		}
		if err != nil {
			return
		}
		line = append(append(append(strconv.AppendInt(line[:0], int64(after), 10), ' '), event...), '\n')
		if _, err = file.Write(line); err != nil {
			_, _ = file.Close(), os.Remove(path) // its last line would name the wrong call
		}
	}
}

// Latest returns the calls that the latest object has had, and whether there is one.
func Latest(path string) (events []string, ok bool) {
	text, err := os.ReadFile(path)
	lines := slices.Collect(bytes.Lines(text))
	for at := len(lines); at > 0; {
		number, event, _ := bytes.Cut(bytes.TrimSuffix(lines[at-1], []byte("\n")), []byte(" "))
		after, err := strconv.Atoi(string(number))
		if err != nil || after >= at {
			return nil, false
		}
		at = after
		if len(event) > 0 {
			events = append(events, string(event))
		}
	}
	slices.Reverse(events)
	return events, err == nil && len(lines) > 0
}
