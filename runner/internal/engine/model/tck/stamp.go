package tck

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"github.com/proviso-go/proviso/vm/timed"
)

// A Stamp is the comment with which the file of a timed assumption begins. It records what
// the assumption was made for, and a hash that shows whether the file has been edited since.
type Stamp struct {
	Component string
	Labels    []string
	// Holds says that a search found the labels unreachable, and the file is as it was then.
	Holds bool
}

const stampVersion = "1"

var stampLine = regexp.MustCompile(`(?m)^# proviso assumption (\S+): component=(\S+) labels=(\S+) verdict=(holds|violated) sha256=(\S+)`)

// Text returns the file of a network, with the stamp.
func (s Stamp) Text(net *timed.Network) string {
	verdict := "violated"
	if s.Holds {
		verdict = "holds"
	}
	return fmt.Sprintf("# proviso assumption %s: component=%s labels=%s verdict=%s sha256=%s\n%s",
		stampVersion, s.Component, strings.Join(s.Labels, ","), verdict, s.digest(net), Format(net))
}

// digest covers what the stamp says and what the network means, but not its comments.
func (s Stamp) digest(net *timed.Network) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, s, Surroundings(net, -1))))
}

// ReadStamp returns the stamp in the text of a network. It is empty if there is none.
func ReadStamp(path, text string, net *timed.Network) (Stamp, error) {
	m := stampLine.FindStringSubmatch(text)
	switch {
	case m == nil:
		return Stamp{}, nil
	case m[1] != stampVersion:
		return Stamp{}, fmt.Errorf("%s has version %s of the format of assumptions, and this Proviso reads %s", path, m[1], stampVersion)
	}
	s := Stamp{m[2], strings.Split(m[3], ","), m[4] == "holds"}
	s.Holds = s.Holds && s.digest(net) == m[5]
	return s, nil
}
