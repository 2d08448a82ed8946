package scxml_test

import (
	"strings"
	"testing"

	"github.com/proviso-go/proviso/statechart/internal/scxml"
)

func TestUndecodedText(t *testing.T) {
	_, err := scxml.Parse("m.scxml", "<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?>\n<scxml>\n<state id=\"z\xe4hlen\"/></scxml>")
	if err == nil || !strings.HasPrefix(err.Error(), "m.scxml:3: the line is not UTF-8") {
		t.Errorf("got %v", err)
	}
}
