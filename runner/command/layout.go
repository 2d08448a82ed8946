package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/proviso-go/proviso/runner/internal/host/picture/draw"
	"github.com/proviso-go/proviso/vm"
)

// layoutArgument makes the command turn DOT on its input into SVG on its output.
const layoutArgument = "--lay-out"

// layoutTime is how long the pictures of a job may take.
const layoutTime = 20 * time.Second

func withLayoutTime(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, layoutTime, fmt.Errorf("the layout takes more than %v", layoutTime))
}

// layOut returns a drawing as SVG, or a Limit. Nothing can stop Graphviz but the end of its
// process, so it gets one of its own.
func layOut(ctx context.Context, d *draw.Drawing) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	var problem strings.Builder
	cmd := exec.CommandContext(ctx, self, layoutArgument)
	cmd.Stdin, cmd.Stderr = strings.NewReader(d.DOT()), &problem
	svg, err := cmd.Output()
	switch {
	case err == nil:
		return string(svg), nil
	case ctx.Err() != nil:
		return "", vm.Limit(context.Cause(ctx).Error())
	}
	first, _, _ := strings.Cut(problem.String(), "\n")
	return "", vm.Limit(fmt.Sprintf("the layout has failed (%v): %s", err, first))
}

func serveLayout() int {
	dot, err := io.ReadAll(os.Stdin)
	svg, failure := draw.SVG(string(dot))
	if err = errors.Join(err, failure); err == nil {
		_, err = os.Stdout.WriteString(svg)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 2
	}
	return 0
}
