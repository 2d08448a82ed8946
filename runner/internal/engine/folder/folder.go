// Package folder is the stored form of a proof. docs/reference/proofs.md describes it.
package folder

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/proviso-go/proviso/assumptions/proof"
	"github.com/proviso-go/proviso/runner/internal/engine/model/fsp"
	"github.com/proviso-go/proviso/vm/lts"
)

const (
	// Manifest is the file that names all the others.
	Manifest = "manifest.proviso.json"

	format  = "proviso proof"
	version = 2 // which only a proof with claims needs
)

// Files holds the text of a proof's files, by name.
type Files map[string]string

type manifest struct {
	Format     string            `json:"format"`
	Version    int               `json:"version"`
	Strategy   string            `json:"strategy"`
	Components map[string]string `json:"components"`
	Premises   []premise         `json:"premises"`
	Claims     []claim           `json:"claims,omitempty"`
	// Digest is the hash of all the rest.
	Digest string `json:"digest"`
}

// A claim is a [proof.Claim] as it is stored.
type claim struct {
	Formula  string    `json:"formula"`
	Fair     []string  `json:"fair,omitempty"`
	Premises []premise `json:"premises,omitempty"`
}

// A premise is a [proof.Premise] as it is stored. Assumes counts from 1, as messages do.
type premise struct {
	Components []string     `json:"components,omitempty"`
	Watches    []string     `json:"watches,omitempty"`
	Assumes    []int        `json:"assumes,omitempty"`
	Guarantee  string       `json:"guarantee,omitempty"`
	Exact      bool         `json:"exact,omitempty"`
	Table      *proof.Table `json:"table,omitempty"`
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

func (m manifest) digest() string {
	m.Digest = ""
	text, _ := json.Marshal(m) // it holds only strings and numbers
	return digest(string(text))
}

// nameOf names an assumption's file by its text, so that no new proof changes a file of an old one.
// What git or an editor may do to the ends of its lines does not count.
func nameOf(text string) string {
	var plain strings.Builder
	for line := range strings.Lines(strings.TrimSpace(text)) {
		plain.WriteString(strings.TrimRight(line, " \t\r\n") + "\n")
	}
	return "assumption-" + digest(plain.String())[:32] + ".fsp"
}

// IsAssumption reports whether a file's name is one that a proof may use.
func IsAssumption(name string) bool { return name != "" && assumptionName.FindString(name) == name }

var assumptionName = regexp.MustCompile(`assumption-[0-9a-f]{32}\.fsp`)

// Encode returns the files of a proof. Guarantees that were read from the old files keep their text.
func Encode(p *proof.Proof, old Files) (files Files, err error) {
	files = Files{}
	m := manifest{Format: format, Version: 1, Strategy: p.Strategy, Components: p.Hashes}
	if m.Premises, err = files.add(p.Premises, old); err != nil {
		return nil, err
	}
	for _, c := range p.Claims {
		premises, err := files.add(c.Premises, old)
		if err != nil {
			return nil, err
		}
		m.Version, m.Claims = version, append(m.Claims, claim{c.Formula, c.Fair, premises})
	}
	m.Digest = m.digest()
	text, err := json.MarshalIndent(m, "", " ")
	files[Manifest] = string(text) + "\n"
	return files, err
}

// add adds the files of some premises, and returns those as they are stored.
func (files Files) add(premises []proof.Premise, old Files) (all []premise, err error) {
	for _, own := range premises {
		stored := premise{Components: own.Components, Watches: own.Watches, Guarantee: own.Stored, Exact: own.Exact, Table: own.Table}
		for _, below := range own.Assumes {
			stored.Assumes = append(stored.Assumes, below+1)
		}
		if own.Stored != "" {
			files[own.Stored] = old[own.Stored]
		} else if own.Guarantee != nil {
			l, err := own.Guarantee()
			if err != nil {
				return nil, err
			}
			text := fsp.Format(l)
			stored.Guarantee = nameOf(text)
			files[stored.Guarantee] = text
		}
		all = append(all, stored)
	}
	return all, nil
}

// ErrNewer says that a later release has written the proof.
var ErrNewer = errors.New("it has a newer version of the format than this Proviso reads")

func parse(text string) (m manifest, err error) {
	var syntax *json.SyntaxError
	switch err := json.Unmarshal([]byte(text), &m); {
	case (err != nil || m.Version > version) && IsNewer(text):
		return m, ErrNewer
	case errors.As(err, &syntax):
		return m, fmt.Errorf("%s is damaged at line %d: %w", Manifest, 1+strings.Count(text[:syntax.Offset], "\n"), err)
	case err != nil:
		return m, fmt.Errorf("%s is damaged: %w", Manifest, err)
	case m.Format != format || m.Version < 1:
		return m, fmt.Errorf("%s does not begin with a proof's format and version", Manifest)
	}
	return m, nil
}

// Names returns the files that a manifest may name. It reads no more of it than that.
func Names(manifest string) []string { return assumptionName.FindAllString(manifest, -1) }

// IsNewer reports whether a manifest is that of a later release.
func IsNewer(manifest string) bool {
	var header struct {
		Format  string
		Version int
	}
	return json.Unmarshal([]byte(manifest), &header) == nil && header.Format == format && header.Version > version
}

// Decode checks that the files are whole. It parses a guarantee when that is first asked for.
func Decode(dir string, files Files) (*proof.Proof, error) {
	m, err := parse(files[Manifest])
	if err != nil {
		return nil, err
	}
	if m.Digest != m.digest() {
		return nil, fmt.Errorf("%s has been changed or damaged", Manifest)
	}
	p := &proof.Proof{Strategy: m.Strategy, Hashes: m.Components}
	if p.Premises, err = files.premises(dir, m.Premises, fsp.ParseAutomaton); err != nil {
		return nil, err
	}
	for _, c := range m.Claims {
		premises, err := files.premises(dir, c.Premises, fsp.ParseGraph)
		if err != nil {
			return nil, err
		}
		p.Claims = append(p.Claims, proof.Claim{Formula: c.Formula, Fair: c.Fair, Premises: premises})
	}
	return p, nil
}

func (files Files) premises(dir string, all []premise, parse func(filename, text string) (*lts.LTS, error)) (premises []proof.Premise, err error) {
	for _, stored := range all {
		own := proof.Premise{Components: stored.Components, Watches: stored.Watches, Exact: stored.Exact, Stored: stored.Guarantee, Table: stored.Table}
		for _, below := range stored.Assumes {
			own.Assumes = append(own.Assumes, below-1)
		}
		if name := stored.Guarantee; name != "" {
			if nameOf(files[name]) != name {
				return nil, fmt.Errorf("%s is missing, or has been changed or damaged", name)
			}
			own.Guarantee = sync.OnceValues(func() (*lts.LTS, error) { return parse(filepath.Join(dir, name), files[name]) })
		}
		premises = append(premises, own)
	}
	return premises, nil
}
