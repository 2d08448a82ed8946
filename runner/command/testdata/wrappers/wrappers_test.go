package wrappers

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"database/sql"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// The arguments here are drawn in another way than learn draws its own.
var random = rand.New(rand.NewPCG(19, 0))

func pick[T any](values ...T) T { return values[random.IntN(len(values))] }
func size() int                 { return pick(0, random.IntN(4), random.IntN(12), random.IntN(700)) }
func data() []any               { return []any{bytes.Repeat([]byte("x"), size())} }
func name() string              { return pick("f", "dir/", "dir/g.txt", "", "ü", fmt.Sprint(random.Int())) }
func none() []any               { return nil }

func files() []any {
	return []any{pick(fstest.MapFS{}, fstest.MapFS{"x/y": {Data: []byte("abc")}})}
}

type calls map[string]func() []any

// call returns the error of a method, or its panic.
func call(object any, method string, args []any) (failure any) {
	defer func() { failure = firstOf(recover(), failure) }()
	var in []reflect.Value
	for _, arg := range args {
		in = append(in, reflect.ValueOf(arg))
	}
	for _, result := range reflect.ValueOf(object).MethodByName(method).Call(in) {
		if result.Type() == reflect.TypeFor[error]() {
			failure = result.Interface()
		}
	}
	return failure
}

func firstOf(a, b any) any {
	if a != nil {
		return a
	}
	return b
}

// compare fails if a wrapper refuses a call that its object then accepts, or if it never names the rule.
func compare[T, W any](t *testing.T, fresh func() T, wrap func(T) W, rule string, arguments calls) {
	methods, enforced := slices.Sorted(maps.Keys(arguments)), rule == ""
	for range 10_000 {
		object := fresh()
		wrapper := wrap(object)
		var history []string
		for range 1 + random.IntN(12) {
			method := pick(methods...)
			args := arguments[method]()
			history = append(history, fmt.Sprintf("%s%.20v", method, args))
			refusal, ok := call(wrapper, method, args).(interface{ Rule() string })
			if !ok {
				continue
			}
			enforced = enforced || strings.Contains(refusal.Rule(), rule)
			if call(object, method, args) == nil {
				t.Fatalf("%v: the object accepts %v", refusal, history)
			}
		}
	}
	if !enforced {
		t.Errorf("no call was refused for %q", rule)
	}
}

func TestTar(t *testing.T) {
	fresh := func() *tar.Writer { return tar.NewWriter(io.Discard) }
	arguments := calls{"Write": data, "Flush": none, "Close": none, "WriteHeader": func() []any {
		return []any{&tar.Header{Name: name(), Size: int64(size()), Typeflag: pick[byte](0, tar.TypeReg, tar.TypeDir, tar.TypeSymlink)}}
	}}
	compare(t, fresh, NewOneTarWrapper, "never write after close", arguments)
	arguments["AddFS"] = files
	compare(t, fresh, NewTarWrapper, "never write after close", arguments)
}

func TestZip(t *testing.T) {
	header := func() []any {
		return []any{&zip.FileHeader{Name: name(), Method: pick[uint16](zip.Store, zip.Store, 99)}}
	}
	compare(t, func() *zip.Writer { return zip.NewWriter(io.Discard) }, NewZipWrapper, "never setOffset after create", calls{
		"Create": func() []any { return []any{pick(name(), "d/", "e/")} }, "CreateHeader": header, "CreateRaw": header,
		"SetOffset": func() []any { return []any{int64(size())} }, "SetComment": func() []any { return []any{name()} },
		"AddFS": files, "Flush": none, "Close": none,
	})
}

func TestGzip(t *testing.T) {
	fresh := func() *gzip.Writer {
		w, _ := gzip.NewWriterLevel(io.Discard, pick(gzip.NoCompression, gzip.BestSpeed, gzip.HuffmanOnly))
		return w
	}
	compare(t, fresh, NewGzipWrapper, "never write after close", calls{
		"Write": data, "Flush": none, "Close": none, "Reset": func() []any { return []any{io.Discard} },
	})
}

func TestScanner(t *testing.T) {
	fresh := func() *bufio.Scanner { return bufio.NewScanner(strings.NewReader(strings.Repeat("one two\n", size()))) }
	compare(t, fresh, NewScannerWrapper, "never split after scan", calls{
		"Scan": none, "Text": none, "Bytes": none, "Err": none,
		"Split":  func() []any { return []any{pick[bufio.SplitFunc](bufio.ScanLines, bufio.ScanWords, bufio.ScanRunes)} },
		"Buffer": func() []any { return []any{make([]byte, size()), size()} },
	})
}

func TestRecorder(t *testing.T) {
	compare(t, httptest.NewRecorder, NewRecorderWrapper, "", calls{
		"Write": data, "Flush": none, "Header": none, "Result": none,
		"WriteHeader": func() []any { return []any{size()} }, "WriteString": func() []any { return []any{name()} },
	})
}

func TestTx(t *testing.T) {
	statement := func() []any {
		return pick([]any{"SELECT 2"}, []any{"SELECT ?", size()}, []any{"SELECT ?"}, []any{name()})
	}
	compare(t, begin, NewTxWrapper, "never commit after rollback", calls{
		"Commit": none, "Rollback": none, "Exec": statement, "QueryRow": statement,
		"Prepare":     func() []any { return statement()[:1] },
		"ExecContext": func() []any { return append([]any{context.Background()}, statement()...) },
	})
}

func TestRows(t *testing.T) {
	fresh := func() *sql.Rows { return query(random.IntN(7), 1+random.IntN(3)) }
	compare(t, fresh, NewRowsWrapper, "scan only after next returned true", calls{
		"Next": none, "NextResultSet": none, "Close": none, "Err": none, "Columns": none, "ColumnTypes": none,
		"Scan": func() []any { return []any{new(int), new(string), new(any)}[:random.IntN(4)] },
	})
}
