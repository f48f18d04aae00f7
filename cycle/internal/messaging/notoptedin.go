package messaging

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/settings"
)

// maxAccessLookups bounds the logins that one poll asks about, so that passers-by cannot drain the quota.
const maxAccessLookups = 5

// reportNotOptedIn tells the user of those who have named the agent and could be opted in. Each
// comment is looked at once. A failure holds nothing up: their next comment gives another chance.
func (in *intake) reportNotOptedIn(ctx context.Context) {
	if len(in.notOptedIn) == 0 || in.broken() {
		return
	}
	var notices []bus.Notice
	judged := map[string]bool{}
	for _, seen := range likelyWritersFirst(in.notOptedIn) {
		c, login := seen.Comment, strings.ToLower(seen.Comment.Author)
		if judged[login] || in.ownPosts.Include(c) {
			continue
		}
		judged[login] = true
		if in.toldOfLogin(login) {
			continue
		}

		writes, err := in.fetcher.canWrite(ctx, login)
		if err != nil && !forge.Is(err, forge.Forbidden) {
			in.agent.Warn(fmt.Errorf("could not tell whether %s, who wrote %s, has write access: %w", bus.Login(login), c.URL, err))
		}
		if writes {
			notices = append(notices, in.self.NotOptedIn(c))
		}
	}

	// The caller learns of a failure from the log.
	_ = in.update(ctx, func(tx *store.Tx) {
		markSeen(tx, in.notOptedIn...)
		for _, n := range notices {
			inbox.Add(tx, n.Event, inbox.Routing{ToUser: true, UserText: n.Text, Comment: &n.Comment})
		}
	})
}

// likelyWritersFirst puts last the comments that the forge takes for an outsider's. That may be wrong,
// so they are looked up too, but they must not use up the lookups.
func likelyWritersFirst(sightings []bus.ParsedComment) []bus.ParsedComment {
	var likely, unlikely []bus.ParsedComment
	for _, seen := range sightings {
		if seen.Comment.Outsider {
			unlikely = append(unlikely, seen)
		} else {
			likely = append(likely, seen)
		}
	}
	return append(likely, unlikely...)
}

// toldOfLogin reports whether any of the repository's agents on this machine has told the user that a login is not opted in.
func (m *Messenger) toldOfLogin(login string) bool {
	told := func(a *agent.Agent) bool {
		// Without the history the user is at worst told again.
		found, _ := inbox.Find(a.View(), m.self.NotOptedInID(login))
		return len(found) > 0
	}
	return told(m.agent) || slices.ContainsFunc(repositoryPeers(m.agent), told)
}

// repositoryPeers opens the repository's other agents on this machine.
func repositoryPeers(a *agent.Agent) []*agent.Agent {
	return a.Peers(func(peer settings.Agent, _ settings.Profile) bool {
		return peer.Repository.Dir == a.Identity.Repository.Dir
	})
}

// canWrite reports whether the forge says that a login has write access.
func (f *fetcher) canWrite(ctx context.Context, login string) (bool, error) {
	checker, ok := f.client.Bus.(forge.AccessChecker)
	if writes, asked := f.writers[login]; asked || !ok || len(f.writers) >= maxAccessLookups {
		return writes, nil
	}
	writes, err := ask(f, func() (bool, error) { return checker.CanWrite(ctx, f.repo, login) })
	f.writers[login] = writes
	return writes, err
}
