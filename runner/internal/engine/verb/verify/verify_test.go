package verify_test

import (
	"context"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/engine/job"
	"github.com/proviso-go/proviso/runner/internal/engine/job/jobtest"
	"github.com/proviso-go/proviso/runner/internal/engine/verb/verify"
)

// system has a sender, a receiver and the order in which they must work.
func system(sender string) string {
	return "SENDER = " + sender + `.
		RECEIVER = (send -> out -> ack -> RECEIVER).
		property ORDER = (in -> out -> ORDER).
		||S = (SENDER || RECEIVER || ORDER).`
}

var files = jobtest.Files{
	"good.lts":  system("(in -> send -> ack -> SENDER)"),
	"hasty.lts": system("(in -> send -> SENDER)"),
	"once.lts":  system("(in -> send -> ack -> STOP)"),
	"more.lts":  system("(in -> send -> ack -> SENDER | rest -> SENDER)"),
}

func TestVerify(t *testing.T) {
	jobtest.Check(t, verify.Verb, files, nil, []jobtest.Case{
		{Settings: "target=good.lts:S verify.strategy=lstar", Want: `holds: "rounds":[{"number":1`},
		{Settings: "target=hasty.lts:S", Want: `violated: "kind":"property"`},
		{Settings: "target=once.lts:S", Want: "holds:"},
		{Settings: "target=once.lts:S search.deadlock=true", Want: `violated: "kind":"deadlock"`},
		{Settings: "target=good.lts:S search.progress=true", Want: "error: does not apply to verify"},
		{Settings: "target=good.lts:S search.depth_limit=3", Want: "error: does not apply to verify"},
	})
}

func TestRecheck(t *testing.T) {
	stored := jobtest.Run(t, verify.Verb, files, nil, "target=good.lts:S verify.proof=p").Proof
	recheck := *verify.Recheck
	recheck.Lead = func(ctx context.Context, j *job.Job) error {
		j.Stored.Files = stored
		j.Response = j.Delegate(ctx, j.Request)
		return nil
	}
	jobtest.Check(t, &recheck, files, nil, []jobtest.Case{
		{Settings: "target=good.lts:S verify.proof=p", Want: "holds: checked"},
		{Settings: "target=hasty.lts:S verify.proof=p", Want: "error: is rejected"},
		{Settings: "target=good.lts:S", Want: "error: there is no proof to check"},
	})
}

func TestUpgrade(t *testing.T) {
	jobtest.Check(t, verify.Upgrade, files, nil, []jobtest.Case{
		{Settings: "upgrade.old=good.lts:S target=more.lts:S", Want: `holds: "containment":"holds","compatibility":"holds"`},
		{Settings: "upgrade.old=good.lts:S target=once.lts:S", Want: `violated: "containment":"violated"`},
		{Settings: "upgrade.old=good.lts:S target=hasty.lts:S", Want: `violated: "compatibility":"violated"`},
		{Settings: "target=good.lts:S", Want: "error: upgrade needs two models"},
	})
}
