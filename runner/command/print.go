package command

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"slices"

	"golang.org/x/term"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/engine/report"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/learn"
	"github.com/proviso-go/proviso/runner/internal/host/text"
)

func (c *invocation) print() error {
	r := c.response.Report
	if r.Error != "" {
		defer fmt.Fprintln(os.Stderr, "proviso:", report.Paragraph(report.Shorten(r.Error, workingDir()), ""))
	}
	if r.Verdict != "" || r.Written != "" {
		style := report.Style{
			Topics: slices.Concat(c.cfg.List(config.ViolationTopics), c.cfg.List(config.FinishedTopics)),
			Dir:    workingDir(), Elapsed: c.clock.elapsed, Exact: c.cfg.Bool(learn.ExactRules),
		}
		if slices.Contains(c.cfg.List(config.Listener), "Coverage") {
			style.Topics = append(style.Topics, "coverage")
		}
		if path := c.cfg.Path(config.ReportFile); path != "" {
			if err := text.WriteFile(path, []byte(r.Text(style))); err != nil {
				return err
			}
		} else if !c.json {
			style.Colour = showsColour(os.Stdout)
			_, err := os.Stdout.WriteString(r.Text(style))
			return err
		}
	}
	if !c.json {
		return nil
	}
	return printJSON(r)
}

func printJSON[T any](value T) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// showsColour reports whether a file is a terminal that wants colour. Windows's older console
// would show the codes themselves.
func showsColour(f *os.File) bool {
	return term.IsTerminal(int(f.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" &&
		(runtime.GOOS != "windows" || os.Getenv("WT_SESSION") != "")
}

// workingDir is the folder from which places are given. If it is unknown, they are shown in full.
func workingDir() string {
	dir, _ := os.Getwd()
	return dir
}
