package cycle

import (
	"context"
	"fmt"
	"strings"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/messaging"
	"gh-monitor/cycle/internal/people"
	"gh-monitor/cycle/internal/times"
	"gh-monitor/cycle/settings"
)

// CheckPerson asks a forge whether a login can be opted in as a person. It costs one request.
func CheckPerson(ctx context.Context, client *forge.Client, host, login string) error {
	if client.Bus == nil {
		return fmt.Errorf("people cannot write to agents on %s: %s; use a repository on another forge for messages",
			host, client.Can.NoBus)
	}
	return messaging.CheckPerson(ctx, client, host, login)
}

// RecordOptIns records that logins have just been opted in as people. Their earlier comments then never
// become requests, even for an agent that reads them later. It costs one request, to read the forge's clock.
func (m *Machine) RecordOptIns(
	ctx context.Context, client *forge.Client, repo settings.Repository, logins []string,
) error {
	info, err := client.Account.Resolve(ctx, repo.Repo)
	if err != nil {
		return err
	}
	// Use the earlier of the two clocks, so that no comment is lost.
	return people.RecordOptIns(ctx, m.StateDir, repo, logins, times.Earlier(info.Now, m.Clock.Now()))
}

// diagnosePeople lists who is opted in. It fails for a login that does not exist, since whoever registered it
// would be trusted.
func (e *Engine) diagnosePeople(ctx context.Context, client *forge.Client, ownLogin string) forge.Finding {
	logins := e.Profile.People
	for _, login := range logins {
		if err := CheckPerson(ctx, client, e.Repo().Host, login); err != nil {
			failure := forge.Failure("people", err)
			if forge.Is(err, forge.NotFound) {
				failure.Fix = "run `" + e.command("trust", "remove", login, "--person") + "`"
			}
			return failure
		}
	}

	detail := strings.Join(logins, ", ")
	if logins.Has(ownLogin) && e.Profile.NotifyCommand == "" {
		detail += "; " + ownLogin + " is the agent's own login, so only notify_command can tell them of its questions"
	}
	return forge.Finding{Check: "people", Detail: detail}
}
