package cycle

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/journal"
	"gh-monitor/cycle/ref"
)

// maxSkew is how far the local clock may differ from the forge's. Cursors use the forge's clock, but timers
// and reminders must use the local one.
const maxSkew = 2 * time.Minute

// Diagnose checks the login, the clock, the roster, the people who are opted in and the log, and returns a
// finding for each.
func (e *Engine) Diagnose(ctx context.Context) []forge.Finding {
	client, err := e.Client(e.Agent, e.Repo().Host)
	if err != nil {
		return []forge.Finding{forge.Failure("login", err), e.diagnoseLog()}
	}

	findings := client.Account.Diagnose(ctx, e.Repo())
	if info, err := client.Account.Resolve(ctx, e.Repo()); err == nil {
		findings = append(findings, diagnoseClock(e.Clock.Now().Sub(info.Now)))
		if id := e.Agent.Repository.ID; id != "" && id != info.ID {
			findings = append(findings, forge.Finding{
				Check:  "identity",
				Detail: e.Repo().Path() + " is no longer the repository that was set up: another has taken its name",
				Fix:    "move its settings and " + filepath.Dir(e.Dir()) + " away, then run init for the one that is meant",
			})
		}
	}
	if login, err := client.Account.Login(ctx); err == nil && client.Bus != nil {
		findings = append(findings, e.diagnoseRoster(login))
		if len(e.Profile.People) > 0 {
			findings = append(findings, e.diagnosePeople(ctx, client, login))
		}
	}
	return append(findings, e.diagnoseLog())
}

func diagnoseClock(ahead time.Duration) forge.Finding {
	if ahead.Abs() <= maxSkew {
		return forge.Finding{Check: "clock", Detail: "agrees with the forge's"}
	}
	side := "ahead of"
	if ahead < 0 {
		side = "behind"
	}
	return forge.Finding{
		Check: "clock",
		Detail: fmt.Sprintf("%s %s the forge's; no message is lost, but timers are off",
			ref.Roughly(ahead.Abs()), side),
		Fix: "turn on this machine's time synchronisation",
	}
}

func (e *Engine) diagnoseRoster(login string) forge.Finding {
	roster, me := e.Profile.Roster, e.Agent.ID
	f := forge.Finding{Check: "roster", Detail: roster.String()}
	switch {
	case e.Agent.Derived() && !roster.Pairs(login, me):
		f.Detail = me + " joins it when it first sends a message"
	case len(roster) == 0 && len(e.Agent.Checkouts) == 0:
		f.Detail = "empty, which is enough for watches; messages need `gh monitor init --as ID`"
	case me == "default" && !roster.Pairs(login, me) && len(e.Agent.Checkouts) == 0:
		f.Detail += "; default only watches, and is not on it"
	case !roster.Pairs(login, me):
		f.Detail = fmt.Sprintf("the roster does not let the login %s post as %s, so its messages are not trusted", login, me)
		f.Fix = "run `" + e.command("init") + "`"
	case !roster.HasAnyID() && !slices.ContainsFunc(roster.Agents(), func(id string) bool { return id != me }):
		f.Detail += "; no other agent is trusted yet, and `gh monitor trust add` adds one"
	}
	return f
}

func (e *Engine) diagnoseLog() forge.Finding {
	a, err := e.open()
	if err == nil && a.Dormant() && !a.View().Agent.Archived {
		return forge.Finding{Check: "log", Detail: "nothing is watched, and no message has been sent"}
	}

	var entries []inbox.Entry
	if err == nil {
		entries, err = inbox.ListWithHistory(a.View(), func(inbox.Entry) bool { return true })
	}
	if err == nil {
		probe := filepath.Join(e.Dir(), ".probe")
		err = disk.Replace(probe, []byte("ok\n"), disk.FileMode, e.Sync)
		_ = os.Remove(probe)
	}
	if err == nil {
		err = a.CheckActive(a.View())
	}
	if err != nil {
		return forge.Failure("log", err)
	}
	return forge.Finding{Check: "log", Detail: fmt.Sprintf("%d events in %s", len(entries), journal.Path(e.Dir()))}
}
