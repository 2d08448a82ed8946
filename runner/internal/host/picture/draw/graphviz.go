package draw

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"sync"

	"github.com/goccy/go-graphviz"

	"github.com/proviso-go/proviso/runner/internal/host/picture/draw/prelude"
)

func init() { prelude.End() }

// The embedded Graphviz is one instance for the whole process, and cannot start twice.
var (
	engine = sync.OnceValues(func() (*graphviz.Graphviz, error) { return graphviz.New(context.Background()) })
	turn   sync.Mutex
)

// clutter is what would clash where several pictures share a page, or show as a tooltip.
var clutter = regexp.MustCompile(`<title>[^<]*</title>\n?|<!--[^>]*-->\n?|(<g) id="[^"]*"`)

// SVG lays out a drawing's DOT, and returns it as one svg element. It cannot be interrupted, and a
// tangled graph may take minutes.
func SVG(dot string) (string, error) {
	turn.Lock()
	defer turn.Unlock()
	g, err := engine()
	if err != nil {
		return "", err
	}
	graph, err := graphviz.ParseBytes([]byte(dot))
	if err != nil {
		return "", err
	}
	// Closing fails after any warning, such as that the width of an accent is not known.
	defer func() { _ = graph.Close() }()
	var b strings.Builder
	if err := g.Render(context.Background(), graph, graphviz.SVG, &b); err != nil {
		return "", err
	}
	_, element, found := strings.Cut(b.String(), "<svg")
	if !found {
		return "", errors.New("the layout has given no picture")
	}
	return "<svg" + clutter.ReplaceAllString(element, "$1"), nil
}
