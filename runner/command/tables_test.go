package command_test

import (
	"os"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/engine/config"
	"github.com/proviso-go/proviso/runner/internal/host/text"
)

func TestListing(t *testing.T) {
	const path = "../../jpf.properties"
	if *update {
		must(t, os.WriteFile(path, []byte(config.Listing()), 0o666))
	}
	listed, err := text.ReadFile(path)
	must(t, err)
	if listed != config.Listing() {
		t.Error("jpf.properties differs from the table of keys; run go generate ./runner/command")
	}
}

func TestDefaultsAreInNormalForm(t *testing.T) {
	for _, e := range new(config.Config).Entries() {
		if config.Find(e.Key).Is(config.NeverEmpty) {
			continue
		}
		cfg, err := config.New(e.Key + "=" + e.Value)
		must(t, err)
		if got := cfg.Setting(config.Find(e.Key)).Value; got != e.Value {
			t.Errorf("%s: the default %q is read as %q", e.Key, e.Value, got)
		}
	}
}

// A key that adds to what must hold is either refused or checked. Only these are judged by each verb itself.
func TestEveryDemandNeedsAFeature(t *testing.T) {
	for _, e := range new(config.Config).Entries() {
		key := config.Find(e.Key)
		if key.Is(config.Demand) && !key.Needs(config.AnyFeature) && key != config.Deadlock.Spec && key != config.Formulas.Spec {
			t.Errorf("%s needs no feature, so a verb could ignore it and say holds", e.Key)
		}
	}
}
