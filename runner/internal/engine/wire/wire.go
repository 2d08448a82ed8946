// Package wire is what passes between the command and a model's driver.
//
// The command writes a [Request] to a file, and names that file in the driver's
// environment. The driver answers on its standard output, with one [Message] on
// each line, after the request's token. All else there is the model's own output.
package wire

import (
	"github.com/proviso-go/proviso/runner/internal/engine/job"
)

// Version must rise with any change to these types or to the report: a user's module
// may pin another Proviso than the command's. A new verb or key needs no new version,
// since a driver refuses one that it lacks. The fields Version, Token and Refusal never change.
const Version = 5

// RequestVariable is the environment variable that names the request's file.
const RequestVariable = "PROVISO_REQUEST"

// An Envelope is the part of a request that every version can read.
type Envelope struct {
	Version int
	Token   string
}

// A Request is a job for a driver.
type Request struct {
	Envelope
	Verb string
	Job  job.Request
}

// A Message has at most one field set. An empty one shows that both sides live.
type Message struct {
	Refusal  string        `json:",omitempty"`
	Log      *job.Entry    `json:",omitempty"`
	Progress string        `json:",omitempty"`
	Response *job.Response `json:",omitempty"`
}
