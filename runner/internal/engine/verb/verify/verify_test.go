package verify_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/proviso-go/proviso/runner/internal/engine/folder"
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
	jobtest.Check(t, withProof(*verify.Recheck, stored), files, nil, []jobtest.Case{
		{Settings: "target=good.lts:S verify.proof=p", Want: "holds: checked"},
		{Settings: "target=hasty.lts:S verify.proof=p", Want: "error: is rejected"},
		{Settings: "target=good.lts:S", Want: "error: there is no proof to check"},
	})
}

// served has a client whose every request must be answered, by one server or another.
func served(server string) string {
	return "SERVER = " + server + `.
		CLIENT = (ask -> reply -> done -> CLIENT).
		||S = (CLIENT || SERVER).
		assert ANSWERED = [](ask -> <>done)`
}

var servers = jobtest.Files{
	"prompt.lts":  served("(ask -> work -> reply -> SERVER)"),
	"dawdles.lts": served("(ask -> BUSY), BUSY = (work -> BUSY | reply -> SERVER)"),
	"wavers.lts":  served("(ask -> BUSY), BUSY = (work -> READY), READY = (work -> BUSY | reply -> SERVER)"),
	"drops.lts":   served("(ask -> work -> reply -> SERVER | ask -> STOP)"),
}

func TestFormulas(t *testing.T) {
	const parts = " verify.strategy=reduce"
	jobtest.Check(t, verify.Verb, servers, nil, []jobtest.Case{
		{Settings: "target=prompt.lts:S" + parts, Want: `holds: "method":"part by part"`},
		{Settings: "target=prompt.lts:S", Want: "holds: by a search of the whole system"},
		{Settings: "target=drops.lts:S" + parts, Want: `violated: "trace":["ask"],"ends":true`},
		{Settings: "target=dawdles.lts:S" + parts, Want: `holds: "method":"part by part"`},
		{Settings: "target=dawdles.lts:S fair.choice=false" + parts, Want: `violated: "loop":1,"starved":["CLIENT"],"untaken":["reply"]`},
		{Settings: "target=dawdles.lts:S fair.choice=false fair.weak=reply" + parts, Want: `holds: "method":"part by part"`},
		// Hidden steps take the server to and from where it can reply, which only strong fairness overcomes.
		{Settings: "target=wavers.lts:S fair.choice=false fair.weak=reply" + parts, Want: `violated: "method":"part by part"`},
		{Settings: "target=wavers.lts:S fair.choice=false fair.strong=reply" + parts, Want: `holds: "method":"part by part"`},
		{Settings: "target=prompt.lts:S ltl=[](ask->X(work))" + parts, Want: "holds: as the formula has X"},
		// The minimal graph has reply right after ask, but the system has work between them.
		{Settings: "target=prompt.lts:S ltl=[](ask->((ask)U(reply)))" + parts, Want: "violated: whether other steps lie between"},
		{Settings: "target=prompt.lts:S ltl=[](reply->((reply)U(done)))" + parts, Want: "holds: whether other steps lie between"},
		{Settings: "target=prompt.lts:S ltl=[]((ask&&done)-><>reply)" + parts, Want: "holds: is never true"},
		{Settings: "target=prompt.lts:S search.formulas=false", Want: "holds: without the formula ANSWERED"},
	})
}

// withProof returns a verb that finds a proof in the folder.
func withProof(verb job.Verb, stored folder.Files) *job.Verb {
	lead := verb.Lead
	verb.Lead = func(ctx context.Context, j *job.Job) error {
		j.Stored.Files = stored
		if lead != nil {
			return lead(ctx, j)
		}
		j.Response = j.Delegate(ctx, j.Request)
		return nil
	}
	return &verb
}

// The servers have the same traces over the events that they share, and so one proof of safety.
func TestProofOfFormula(t *testing.T) {
	prove := func(settings string) folder.Files {
		return jobtest.Run(t, verify.Verb, servers, nil, "verify.proof=p verify.strategy=reduce "+settings).Proof
	}
	stored := prove("target=prompt.lts:S")
	jobtest.Check(t, withProof(*verify.Recheck, stored), servers, nil, []jobtest.Case{
		{Settings: "target=prompt.lts:S verify.proof=p", Want: `holds: "method":"part by part"`},
		{Settings: "target=dawdles.lts:S verify.proof=p", Want: "error: is rejected: for ANSWERED"},
		{Settings: "target=drops.lts:S verify.proof=p", Want: "error: is rejected: for ANSWERED"},
		{Settings: "target=prompt.lts:S verify.proof=p ltl=[]<>work", Want: "incomplete: makes no claim"},
	})
	jobtest.Check(t, withProof(*verify.Upgrade, stored), servers, nil, []jobtest.Case{
		{Settings: "upgrade.old=prompt.lts:S target=prompt.lts:S verify.proof=p", Want: `holds: "name":"ANSWERED"`},
		{Settings: "upgrade.old=prompt.lts:S target=dawdles.lts:S verify.proof=p fair.choice=false", Want: `violated: "containment":"holds","compatibility":"violated"`},
		{Settings: "upgrade.old=prompt.lts:S target=drops.lts:S verify.proof=p search.deadlock=false", Want: `violated: "kind":"ltl"`},
	})
	jobtest.Check(t, withProof(*verify.Recheck, prove("target=prompt.lts:S ltl=[](ask->X(work))")), servers, nil, []jobtest.Case{
		{Settings: "target=prompt.lts:S verify.proof=p ltl=[](ask->X(work))", Want: "holds: by a search of the whole system"},
		{Settings: "target=dawdles.lts:S verify.proof=p ltl=[](ask->X(work))", Want: "error: finds a violation"},
	})
}

// The folders in testdata are samples of each version of the format, and must never change.
func TestStoredProofsOpen(t *testing.T) {
	for dir, cases := range map[string][]jobtest.Case{
		"version1": {
			{Settings: "target=prompt.lts:S verify.proof=p search.formulas=false", Want: "holds: checked"},
			{Settings: "target=prompt.lts:S verify.proof=p", Want: "incomplete: makes no claim"},
		},
		"version2": {
			{Settings: "target=dawdles.lts:S verify.proof=p fair.choice=false fair.weak=reply", Want: "holds: checked"},
			{Settings: "target=dawdles.lts:S verify.proof=p fair.choice=false", Want: "error: is rejected"},
		},
	} {
		stored := folder.Files{}
		paths, _ := filepath.Glob(filepath.Join("testdata", dir, "*"))
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			stored[filepath.Base(path)] = string(text)
		}
		jobtest.Check(t, withProof(*verify.Recheck, stored), servers, nil, cases)
	}
}

func TestUpgrade(t *testing.T) {
	jobtest.Check(t, verify.Upgrade, files, nil, []jobtest.Case{
		{Settings: "upgrade.old=good.lts:S target=more.lts:S", Want: `holds: "containment":"holds","compatibility":"holds"`},
		{Settings: "upgrade.old=good.lts:S target=once.lts:S", Want: `violated: "containment":"violated"`},
		{Settings: "upgrade.old=good.lts:S target=hasty.lts:S", Want: `violated: "compatibility":"violated"`},
		{Settings: "target=good.lts:S", Want: "error: upgrade needs two models"},
	})
}
