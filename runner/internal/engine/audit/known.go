package audit

import (
	"slices"
	"strings"
)

// This file lists the code that needs no probes, since its effects are known: it works
// only on what it is given. Whatever is not listed here is unaudited.

// knownPackages holds such packages, each with its exceptions. A type stands for its methods too.
var knownPackages = map[string]string{
	"archive/tar": "", "bufio": "", "bytes": "", "cmp": "",
	"compress/bzip2": "", "compress/flate": "", "compress/gzip": "", "compress/lzw": "", "compress/zlib": "",
	"container/heap": "", "container/list": "", "container/ring": "",
	"context":    "AfterFunc WithDeadline WithDeadlineCause WithTimeout WithTimeoutCause",
	"crypto/aes": "", "crypto/cipher": "NewGCMWithRandomNonce", "crypto/des": "", "crypto/ed25519": "GenerateKey",
	"crypto/hkdf": "", "crypto/hmac": "", "crypto/md5": "", "crypto/pbkdf2": "", "crypto/rc4": "",
	"crypto/sha1": "", "crypto/sha256": "", "crypto/sha3": "", "crypto/sha512": "", "crypto/subtle": "",
	"embed": "", "encoding": "", "encoding/ascii85": "", "encoding/asn1": "", "encoding/base32": "", "encoding/base64": "",
	"encoding/binary": "", "encoding/csv": "", "encoding/hex": "", "encoding/json": "", "encoding/pem": "", "encoding/xml": "",
	"errors": "", "fmt": "Scan Scanf Scanln",
	"go/constant": "", "go/scanner": "", "go/token": "", "go/version": "",
	"hash": "", "hash/adler32": "", "hash/crc32": "", "hash/crc64": "", "hash/fnv": "",
	"html": "", "image": "Decode DecodeConfig RegisterFormat", "image/color": "", "image/draw": "", "index/suffixarray": "",
	"io": "Pipe PipeReader PipeWriter", "io/fs": "", "iter": "Pull Pull2",
	"maps": "", "math": "", "math/big": "", "math/bits": "", "math/cmplx": "",
	"net/mail": "", "net/netip": "", "net/url": "", "path": "", "path/filepath": "Abs EvalSymlinks Glob Walk WalkDir",
	"regexp": "Regexp.Longest Regexp.UnmarshalText", "regexp/syntax": "", "slices": "", "sort": "", "strconv": "", "strings": "",
	"sync": "Cond Map.Range NewCond OnceFunc OnceValue OnceValues Pool WaitGroup.Go", "sync/atomic": "",
	"testing/fstest": "", "testing/iotest": "", "text/scanner": "", "text/tabwriter": "",
	"time":    "After AfterFunc NewTicker NewTimer Now Since Tick Ticker Timer Until",
	"unicode": "", "unicode/utf16": "", "unicode/utf8": "", "unique": "",
}

// partlyKnown holds the other packages of which something is known, each with those names.
// Of a file, only the standard output and error may be written, which its probe decides.
var partlyKnown = map[string]string{
	"math/rand":         "New NewSource NewZipf Rand Zipf rngSource",
	"math/rand/v2":      "ChaCha8 New NewChaCha8 NewPCG NewZipf PCG Rand Zipf",
	"net":               "CIDRMask HardwareAddr IP IPAddr IPMask IPNet IPv4 IPv4Mask JoinHostPort ParseCIDR ParseIP ParseMAC SplitHostPort TCPAddr UDPAddr",
	"net/http":          "CanonicalHeaderKey ConnState Cookie Error HandlerFunc Header NewRequest NewRequestWithContext NoBody Request Response StatusText noBody",
	"net/http/httptest": "NewRecorder NewRequest ResponseRecorder",
	"os":                "Exit File.Sync File.Write File.WriteString IsExist IsNotExist IsPermission IsTimeout",
	"reflect":           "DeepEqual Kind StructField StructTag Type TypeFor TypeOf rtype",
	"runtime":           "Caller Callers CallersFrames Error Frames Func FuncForPC GC Gosched KeepAlive Version",
	"syscall":           "Errno Signal",
	"testing":           "AllocsPerRun Short Testing Verbose common.Context common.Error common.Errorf common.Fail common.FailNow common.Fatal common.Fatalf common.Helper common.Log common.Logf common.Name",
}

// loggers are the packages that write logs. Steps may call them, though they read the clock and write files.
var loggers = []string{
	"log", "log/slog", "github.com/charmbracelet/log", "github.com/go-logr/logr", "github.com/hashicorp/go-hclog",
	"github.com/rs/zerolog", "github.com/rs/zerolog/log", "github.com/sirupsen/logrus",
	"go.uber.org/zap", "go.uber.org/zap/zapcore", "go.uber.org/zap/zaptest", "k8s.io/klog/v2",
}

// loggerInternals names their functions and methods that hand out what a logger keeps.
var loggerInternals = []string{"Core", "GetSink", "Handler", "StandardLogger", "Writer"}

// Logs reports whether a package is a logger.
func Logs(pkg string) bool { return slices.Contains(loggers, pkg) }

// Configures reports whether a logger's function or method with this name changes how it logs,
// which a later step could read back.
func Configures(name string) bool {
	return strings.HasPrefix(name, "Set") || strings.HasPrefix(name, "Replace") || name == "AddHook" || name == "RedirectStdLog"
}

// Known reports whether a function, type or method of a package works only on what it is given.
// The receiver is the name of a method's type, and else empty.
func Known(pkg, receiver, name string) bool {
	if Logs(pkg) {
		return !Configures(name) && !slices.Contains(loggerInternals, name)
	}
	listed := func(names string) bool {
		list := strings.Fields(names)
		if receiver == "" {
			return slices.Contains(list, name)
		}
		return slices.Contains(list, receiver) || slices.Contains(list, receiver+"."+name)
	}
	if open, ok := knownPackages[pkg]; ok {
		return !listed(open)
	}
	return listed(partlyKnown[pkg])
}

// Module is the import path of Proviso's module.
const Module = "github.com/proviso-go/proviso"

// Own reports whether an import path is that of one of Proviso's own packages,
// which are never instrumented. The examples are models like any user's.
func Own(path string) bool {
	rest, ok := strings.CutPrefix(path, Module+"/")
	top, _, _ := strings.Cut(rest, "/")
	return ok && top != "examples" && !strings.Contains(rest, "/testdata/")
}
