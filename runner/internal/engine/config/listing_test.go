package config

import (
	"flag"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite jpf.properties from the table of keys")

func TestListing(t *testing.T) {
	const path = "../../../../jpf.properties"
	if *update {
		if err := os.WriteFile(path, []byte(Listing()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if strings.ReplaceAll(string(data), "\r\n", "\n") != Listing() {
		t.Error("jpf.properties differs from the table of keys; run go generate ./runner/internal/engine/config")
	}
}

func TestDefaultsAreNormal(t *testing.T) {
	for _, s := range sections {
		for _, k := range s.keys {
			if k.initial == "" {
				continue
			}
			if got, err := k.kind.normalise(input{text: k.initial}); got != k.initial || err != nil {
				t.Errorf("%s: default %q normalises to %q, %v", k.name, k.initial, got, err)
			}
		}
	}
}
