package cycle

import (
	"context"
	"fmt"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/schedule"
	"gh-monitor/cycle/internal/watching"
	"gh-monitor/cycle/ref"
)

// BranchPull is the open pull request of a branch.
type BranchPull struct {
	Subject ref.Ref
	URL     string
	// Own is set if the agent's login opened it. It is false where the forge does not name the login.
	Own bool
	// Created is when it was opened, on the local clock, to within a second or two.
	Created time.Time
}

// BranchPull finds the open pull request of a branch in the agent's repository. owner and branch are as
// Machine.Branch returns them. It costs one request, and writes nothing for the agent. During a rate limit,
// or while the quota is low, it makes no request and returns an error from which forge.RetryAt gives the time
// to try again.
func (e *Engine) BranchPull(ctx context.Context, owner, branch string) (pull BranchPull, found bool, err error) {
	if branch == "" {
		return pull, false, nil
	}

	a, err := e.open()
	if err != nil {
		return pull, false, err
	}

	client, err := a.Client(e.Repo().Host)
	if err != nil {
		return pull, false, err
	}

	finder, canFind := client.Pulls.(forge.BranchFinder)
	if !canFind {
		return pull, false, fmt.Errorf("%s cannot tell who opened a branch's pull request; subscribe to it by number",
			e.Repo().Host)
	}
	if err := schedule.AllowanceFor(a, forge.SourcePulls, e.Repo()).CheckReserve(); err != nil {
		return pull, false, err
	}

	var open forge.BranchPull
	if checkedOut, numbered := ref.ParseHead(branch); numbered {
		open, err = watching.ReadCheckedOutPull(ctx, client, e.Agent.Repository, checkedOut)
	} else {
		open, err = finder.FindBranchPull(ctx, e.Repo(), owner, branch)
	}
	if forge.Is(err, forge.NotFound) {
		return pull, false, nil
	} else if err != nil {
		return pull, false, err
	}

	created := open.CreatedAt
	if !open.Now.IsZero() {
		created = a.Now().Add(-open.Now.Sub(created))
	}

	login, err := client.Account.Login(ctx)
	if err != nil {
		return pull, false, err
	}
	return BranchPull{
		Subject: ref.Ref{Repo: e.Repo(), Number: open.Number},
		URL:     open.URL,
		Own:     login != "" && strings.EqualFold(login, open.Author),
		Created: created,
	}, true, nil
}

// Follows reports whether the agent is subscribed to a pull request. It reads only the log. A plain watch, a
// link and automatic feedback do not count, since they report less.
func (e *Engine) Follows(subject ref.Ref) bool {
	a, err := e.open()
	return err == nil && watching.Subscribed(a, subject)
}

// Release drops the agent's subscription, feedback and link on a pull request that turned out to be someone
// else's, together with their undelivered events and open items. It notifies nobody, and makes no request.
func (e *Engine) Release(ctx context.Context, subject ref.Ref) error {
	a, err := e.open()
	if err != nil || a.Dormant() {
		return err
	}
	return watching.Release(ctx, a, subject)
}
