package describe_test

import (
	"fmt"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/engine/job/jobtest"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/describe"
)

var files = jobtest.Files{
	"m.lts": "P = (a -> b -> P).\nQ = (b -> c -> Q).\n||S = (P || Q).",
	"t.tck": "system:s\nevent:e\nclock:1:x\nprocess:P\nlocation:P:l{initial:}\nedge:P:l:l:e{provided:x>2}\n",
}

func TestViews(t *testing.T) {
	for settings, want := range map[string]string{
		"target=m.lts:S":                  "[P:2 Q:2] [{[0 1] [b]}]",
		"target=m.lts:S draw.view=states": "[the model:4] []",
		"target=t.tck":                    "[P:1] []",
	} {
		picture := jobtest.Run(t, describe.Verb, files, nil, settings).Picture
		var parts []string
		for _, p := range picture.Parts {
			parts = append(parts, fmt.Sprintf("%s:%d", p.Name, len(p.States)))
		}
		if got := fmt.Sprint(parts, picture.Links); got != want {
			t.Errorf("%s gives %s, want %s", settings, got, want)
		}
	}
	jobtest.Check(t, describe.Verb, files, nil, []jobtest.Case{
		{Settings: "target=m.lts:S assumption.alphabet=a", Want: `holds: "assumption":{`},
		{Settings: "target=t.tck draw.view=states", Want: "error: does not apply to a model with clocks"},
		{Settings: "target=t.tck draw.view=interface", Want: "error: a model with clocks has no interface"},
	})
}
