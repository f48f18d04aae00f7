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

// maxAccessLookups limits the logins whose access one poll looks up, so that strangers cannot drain the
// quota.
const maxAccessLookups = 5

// reportNotOptedIn notifies the user of logins with write access that have addressed the agent but are not
// opted in. Each comment is examined once. A failed lookup is not retried, since the login's next comment
// gives another chance.
func (q *commentQueue) reportNotOptedIn(ctx context.Context) {
	if len(q.notOptedIn) == 0 || q.broken() {
		return
	}

	var notices []bus.Notice
	checked := map[string]bool{}
	for _, parsed := range likelyWritersFirst(q.notOptedIn) {
		c, login := parsed.Comment, strings.ToLower(parsed.Comment.Author)
		if checked[login] || q.ownPosts.Include(c) {
			continue
		}
		checked[login] = true
		if q.alreadyReported(login) {
			continue
		}

		writes, err := q.fetcher.canWrite(ctx, login)
		if err != nil && !forge.Is(err, forge.Forbidden) {
			q.agent.Warn(fmt.Errorf("could not tell whether %s, who wrote %s, has write access: %w",
				bus.Login(login), c.URL, err))
		}
		if writes {
			notices = append(notices, q.self.NotOptedIn(c))
		}
	}

	// A failure is kept in Log.Err, which the caller checks.
	_ = q.update(ctx, func(tx *store.Tx) {
		markSeen(tx, q.notOptedIn...)
		for _, n := range notices {
			inbox.Add(tx, n.Event, inbox.Routing{ToUser: true, UserText: n.Text, Comment: &n.Comment})
		}
	})
}

// likelyWritersFirst moves the comments that the forge marks as an outsider's to the end. That mark may be
// wrong, so their authors are looked up too, but they must not use up the lookups.
func likelyWritersFirst(parsedComments []bus.ParsedComment) []bus.ParsedComment {
	var likely, unlikely []bus.ParsedComment
	for _, parsed := range parsedComments {
		if parsed.Comment.Outsider {
			unlikely = append(unlikely, parsed)
		} else {
			likely = append(likely, parsed)
		}
	}
	return append(likely, unlikely...)
}

// alreadyReported reports whether one of the repository's agents on this machine has already notified the user
// that a login is not opted in.
func (m *Messenger) alreadyReported(login string) bool {
	hasNotice := func(a *agent.Agent) bool {
		// If the history cannot be read, the worst result is a second notice.
		found, _ := inbox.Find(a.View(), m.self.NotOptedInID(login))
		return len(found) > 0
	}
	return hasNotice(m.agent) || slices.ContainsFunc(repositoryPeers(m.agent), hasNotice)
}

// repositoryPeers opens the repository's other agents on this machine.
func repositoryPeers(a *agent.Agent) []*agent.Agent {
	return a.Peers(func(peer settings.Agent, _ settings.Profile) bool {
		return peer.Repository.Dir == a.Identity.Repository.Dir
	})
}

// canWrite reports whether a login has write access. It returns false without asking once the poll has used
// up its lookups, or if the adapter cannot check.
func (f *fetcher) canWrite(ctx context.Context, login string) (bool, error) {
	checker, ok := f.client.Bus.(forge.AccessChecker)
	if writes, asked := f.writers[login]; asked || !ok || len(f.writers) >= maxAccessLookups {
		return writes, nil
	}
	writes, err := unlessTimedOut(f, func() (bool, error) { return checker.CanWrite(ctx, f.repo, login) })
	f.writers[login] = writes
	return writes, err
}
