// Archive packs country codes, each in a file, and has a defect: at a code that is a letter
// short it closes the archive, and forgets to stop. It drops the errors, as such programs do, and
// silently loses the rest.
//
// In this folder, learn the rules of tar.Writer from the real type:
//
//	proviso ../realtypes/tar.jpf
//
// Then catch the defect in the unchanged program, in its log, or with the wrapper that
// proviso generate has made from those rules:
//
//	go build
//	proviso monitor.jpf -- ./archive
//	./archive -log | proviso log.jpf
//	./archive -checked
package main

import (
	"archive/tar"
	"flag"
	"io"
	"log"
	"os"
	"strings"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/proviso-go/proviso/examples/realtypes/checked"
)

// A writer is a tar.Writer, or its wrapper.
type writer interface {
	io.WriteCloser
	WriteHeader(*tar.Header) error
}

// pack returns the first error, which main reports only under -checked.
func pack(w writer, logger *zap.Logger, codes []string) (first error) {
	done := func(event string, err error) {
		logger.Info(event)
		if first == nil {
			first = err
		}
	}
	for _, code := range codes {
		if len(code) < 2 {
			done("close", w.Close())
			continue
		}
		done("writeHeader", w.WriteHeader(&tar.Header{Name: code, Size: int64(len(code))}))
		_, err := w.Write([]byte(code))
		done("write", err)
	}
	done("close", w.Close())
	return first
}

func main() {
	wrap := flag.Bool("checked", false, "use the generated wrapper")
	logs := flag.Bool("log", false, "print each call as a line of JSON")
	europe := flag.String("europe", "fr,d,it", "the codes in the second archive")
	flag.Parse()

	logger := zap.NewNop()
	if *logs {
		logger = zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(zap.NewProductionEncoderConfig()), os.Stdout, zap.InfoLevel))
	}
	for _, archive := range []struct{ name, codes string }{{"asia", "jp,in"}, {"europe", *europe}} {
		plain := tar.NewWriter(io.Discard)
		var w writer = plain
		if *wrap {
			w = checked.NewTarWrapper(plain)
		}
		err := pack(w, logger.With(zap.String("archive", archive.name)), strings.Split(archive.codes, ","))
		if *wrap && err != nil {
			log.Fatal(err)
		}
	}
}
