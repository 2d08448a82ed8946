package command

import (
	"fmt"
	"os"
	"sync"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"golang.org/x/term"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
)

// A console is the command's standard error while a job runs: the log, what the
// model prints and, on a terminal, a line of progress that gives way to both.
type console struct {
	cfg     *config.Config
	logger  *zap.Logger
	logFile *os.File

	mu      sync.Mutex
	line    string
	shown   bool // the progress line is on the screen
	midLine bool // other text has not ended its line
}

const (
	// quietPeriod is how long a job may take without showing its progress.
	quietPeriod = time.Second
	refresh     = 200 * time.Millisecond
)

func newConsole(cfg *config.Config, json bool) (*console, error) {
	c := &console{cfg: cfg, line: "loading the model"}
	encoding := zapcore.EncoderConfig{
		LevelKey: "level", NameKey: "logger", MessageKey: "message",
		EncodeLevel: zapcore.LowercaseLevelEncoder, EncodeTime: zapcore.ISO8601TimeEncoder, ConsoleSeparator: ": ",
	}
	sink := zapcore.AddSync(c)
	switch path := cfg.Path(config.LogOutput); {
	case path == "out" && !json:
		sink = os.Stdout
	case path != "out" && path != "err":
		var err error
		if c.logFile, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666); err != nil {
			return nil, cfg.Errorf(config.LogOutput, "%w", err)
		}
		sink, encoding.TimeKey = c.logFile, "time"
	}
	c.logger = zap.New(zapcore.NewCore(zapcore.NewConsoleEncoder(encoding), sink, zapcore.DebugLevel))
	if term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("TERM") != "dumb" {
		go c.draw()
	}
	return c, nil
}

// log writes an entry. A job has already dropped those that the keys do not ask for.
func (c *console) log(e job.Entry) {
	if e.Level < job.Warn || job.Logs(c.cfg, e.Logger, e.Level) {
		c.logger.Named(e.Logger).Log(zapcore.Level(e.Level), report.Shorten(e.Message, workingDir()))
	}
}

func (c *console) Write(text []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(text) == 0 {
		return len(text), nil
	}
	c.erase()
	c.midLine = text[len(text)-1] != '\n'
	return os.Stderr.Write(text)
}

// progress sets what the line says.
func (c *console) progress(line string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.line = line
}

// draw keeps the line on the screen, while there is one.
func (c *console) draw() {
	began := time.Now()
	time.Sleep(quietPeriod)
	for ticks := time.Tick(refresh); ; <-ticks {
		c.mu.Lock()
		if c.line != "" && !c.midLine {
			line := fmt.Sprintf("%.0f s: %s", time.Since(began).Seconds(), c.line)
			if width, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil && width > 1 {
				line = line[:min(len(line), width-1)]
			}
			fmt.Fprint(os.Stderr, "\r\x1b[K", line)
			c.shown = true
		}
		c.mu.Unlock()
	}
}

func (c *console) erase() {
	if c.shown {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
		c.shown = false
	}
}

func (c *console) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	c.line = ""
	if c.logFile != nil {
		_ = c.logFile.Close() // zap has reported any write that failed
	}
}
