// Package text reads and writes users' text files.
package text

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/moby/sys/atomicwriter"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxSize is the size in bytes of the largest file that [ReadFile] reads.
const maxSize = 64 << 20

// ReadFile returns the text of a file in UTF-8, or in UTF-16 with a byte order
// mark. Other bytes are an error that names their line. Every line break becomes LF.
func ReadFile(path string) (string, error) {
	data, err := readBytes(path)
	if err != nil {
		return "", err
	}
	return decode(path, data)
}

func readBytes(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(f, maxSize+1))
	if err := errors.Join(err, f.Close()); err != nil {
		return nil, err
	}
	if len(data) > maxSize {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, maxSize>>20)
	}
	return data, nil
}

func decode(path string, data []byte) (string, error) {
	data, _, err := transform.Bytes(decoder(), data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	number := 0
	for line := range bytes.Lines(data) {
		number++
		if !utf8.Valid(line) {
			return "", fmt.Errorf("%s:%d: the line is not UTF-8; save the file in that encoding", path, number)
		}
	}
	return string(data), nil
}

// decoder leaves bytes that are not UTF-8 as they are. To replace them would make different names equal.
func decoder() transform.Transformer {
	return transform.Chain(unicode.BOMOverride(transform.Nop), new(lineBreaks))
}

// Open streams the text of a file of any size, as [Decode] does.
func Open(path string) (io.ReadCloser, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{Decode(f), f}, nil
}

// Decode streams the text of a reader, decoded as by [ReadFile]. The caller, who counts
// the lines, must refuse one that is not UTF-8.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(bufio.NewReaderSize(r, 1<<20), decoder())
}

// WriteFile replaces a file in one step, so that a failure leaves the old one
// whole. It creates missing folders, keeps permissions and follows symbolic
// links. Devices, pipes and the process's own output are written in place.
func WriteFile(path string, data []byte) error {
	return WriteTo(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// WriteTo is [WriteFile] for a stream. Once fill has written, it may fail only as w does.
func WriteTo(path string, fill func(w io.Writer) error) error {
	if err := write(path, fill); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

// IsStream reports whether writing to a file would replace nothing, as with a device, a pipe
// or the process's own output.
func IsStream(info fs.FileInfo) bool { return !info.Mode().IsRegular() || ownStream(info) != nil }

// ownStream returns standard output or standard error, if that is the file.
func ownStream(file fs.FileInfo) *os.File {
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := stream.Stat(); err == nil && os.SameFile(file, info) {
			return stream
		}
	}
	return nil
}

func write(path string, fill func(io.Writer) error) error {
	old, err := os.Stat(path)
	isNew := errors.Is(err, fs.ErrNotExist)
	// Where the shell has sent /dev/stdout to a file, replacing it would lose the report.
	if stream := ownStream(old); stream != nil {
		return fill(stream)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	// Opening lets the system check permission, apply the umask and follow a dangling link.
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		return errors.Join(fill(f), f.Close())
	}
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return err
	}
	if isNew { // or a run that is killed while it writes would leave an empty file
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	w, err := atomicwriter.New(path, info.Mode().Perm())
	if err != nil {
		return err
	}
	return errors.Join(fill(w), w.Close())
}
