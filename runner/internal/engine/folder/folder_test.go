package folder

import (
	"maps"
	"strings"
	"testing"

	"github.com/proviso-go/proviso/assumptions/proof"
	"github.com/proviso-go/proviso/vm/lts"
)

func TestNameOf(t *testing.T) {
	const text = "S0 = ( a -> S1 ),\nS1 = ( b -> S0 ).\n"
	want := "assumption-" + digest(text)[:32] + ".fsp"
	for _, saved := range []string{text, strings.TrimSpace(text), strings.ReplaceAll(text, "\n", " \t\r\n") + "\n"} {
		if got := nameOf(saved); got != want {
			t.Errorf("%q is named %s, want %s", saved, got, want)
		}
	}
	if nameOf(strings.Replace(text, "a", "c", 1)) == want {
		t.Error("another automaton has the same name")
	}
}

// FuzzDecode requires that no manifest is taken without its digest.
func FuzzDecode(f *testing.F) {
	f.Add(`{"format": "proviso proof", "version": 1, "premises": [{"components": ["A"], "assumes": [1]}], "digest": ""}`)
	f.Add("{\n\"format\": ")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Decode("", Files{Manifest: text}); err == nil {
			t.Errorf("%q is accepted", text)
		}
	})
}

// stored returns the files of a proof with one assumption, and the name of that one.
func stored(t *testing.T) (files Files, assumption string) {
	b := lts.NewBuilder([]string{"send", "ack", "never"})
	b.Add(lts.Edge{Label: 0, To: 1})
	b.Add(lts.Edge{Label: 1, To: 0}, lts.Edge{Label: 0, To: lts.Error})
	files, err := Encode(&proof.Proof{Strategy: "lstar", Hashes: map[string]string{"A": "1", "B": "2"}, Premises: []proof.Premise{
		{Components: []string{"B"}, Exact: true, Guarantee: func() (*lts.LTS, error) { return b.LTS(), nil }},
		{Components: []string{"A"}, Watches: []string{"A"}, Assumes: []int{0}, Table: &proof.Table{Cells: []string{"1"}}},
	}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return files, Names(files[Manifest])[0]
}

func TestProofReadsBack(t *testing.T) {
	files, _ := stored(t)
	p, err := Decode("", files)
	if err != nil {
		t.Fatal(err)
	}
	p.Premises[0].Stored = "" // so that it is parsed and written anew
	again, err := Encode(p, nil)
	if err != nil || !maps.Equal(again, files) || p.Premises[1].Assumes[0] != 0 {
		t.Errorf("got %v and %v, want %v", again, err, files)
	}
}

func TestDamageIsRefused(t *testing.T) {
	_, assumption := stored(t)
	for _, c := range []struct{ file, old, now, want string }{
		{assumption, "ERROR", "S0", "has been changed or damaged"},
		{Manifest, `"exact": true`, `"exact": false`, "has been changed or damaged"},
		{Manifest, `"version": 1`, `"version": 3`, ErrNewer.Error()},
		{Manifest, `"version": 1`, `"version": 0`, "does not begin with a proof's format"},
		{Manifest, `"lstar"`, `lstar`, "damaged at line 4"},
	} {
		files, _ := stored(t)
		files[c.file] = strings.Replace(files[c.file], c.old, c.now, 1)
		if _, err := Decode("", files); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %s for %s: got %v, want %q", c.now, c.old, err, c.want)
		}
	}
}
