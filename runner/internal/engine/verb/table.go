// Package verb is the table of the verbs that can run beside a model. Each family is a package
// below this one. The command adds those that only it can do.
package verb

import (
	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/check"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/describe"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/graphs"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/learn"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/simulate"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/svl"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/verify"
)

// Table has the verbs of the engine.
var Table = []*job.Verb{
	check.Verb,
	learn.Verb,
	learn.Revalidate,
	simulate.Verb,
	simulate.Replay,
	verify.Verb,
	verify.Recheck,
	verify.Upgrade,
	verify.Outline,
	graphs.Export,
	graphs.Reduce,
	graphs.Compare,
	svl.Verb,
	describe.Verb,
}
