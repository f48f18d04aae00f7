// Package messaging reads an agent's messages from a repository's comment feeds, and posts its own: send,
// reply, claim, cancel, handoff and stop. It also adds the reactions and labels that follow. The rules for
// who gets a message and when a request is over are in package bus. Start reading at Poll and Send.
//
// Every entry point needs the agent's poll lock, which keeps this package's tables from changing between a
// fetch and its transaction. Events can still change in between, so decisions about events are made only in a
// transaction. Functions that take a *store.Tx make no request, and those that take a context hold no lock on
// the log.
package messaging

import (
	"cmp"
	"context"
	"fmt"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/people"
	"gh-monitor/cycle/internal/store"
)

// Messenger reads and posts messages for one agent in its own repository. It lasts for one operation.
type Messenger struct {
	agent *agent.Agent
	// self lacks the login, and fetcher is nil, until connect has succeeded.
	self    bus.Self
	fetcher *fetcher
	// ownPosts identifies what this machine's agents had posted with other tools when the operation began.
	ownPosts people.OwnPosts
}

// New returns a messenger. It makes no request until it is used.
func New(a *agent.Agent) *Messenger {
	return &Messenger{agent: a, self: Identity(a), ownPosts: people.LoadOwnPosts(a)}
}

// Identity returns the agent as package bus knows it, but without its login. That is enough to compute event
// ids, and needs no request.
func Identity(a *agent.Agent) bus.Self {
	repoID := cmp.Or(a.View().Agent.RepoID, a.Identity.Repository.ID)
	return bus.Self{ID: a.ID, Roster: a.Profile.Roster, People: a.Profile.People, Repo: a.Repo(), RepoID: repoID}
}

// connect looks up the agent's login and its repository's id, unless that has been done.
func (m *Messenger) connect(ctx context.Context) error {
	if m.fetcher != nil {
		return nil
	}
	repo := m.agent.Repo()
	client, err := m.agent.Client(repo.Host)
	if err != nil {
		return err
	}
	if client.Bus == nil {
		return fmt.Errorf("agents cannot message each other on %s: %s; use a repository on another forge for messages",
			repo.Host, client.Can.NoBus)
	}
	return m.connectThrough(ctx, newFetcher(client, repo))
}

// connectThrough is connect with a fetcher that other agents may share.
func (m *Messenger) connectThrough(ctx context.Context, f *fetcher) error {
	login, err := f.client.Account.Login(ctx)
	if err != nil {
		return err
	}
	m.self.Login = login

	if m.self.RepoID == "" {
		info, err := f.repoInfo(ctx)
		if err != nil {
			return err
		}
		m.self.RepoID = info.ID
	}
	m.fetcher = f
	return nil
}

func (m *Messenger) view() *store.View { return m.agent.View() }

// update runs a transaction whose callback cannot fail. The error comes from the log.
func (m *Messenger) update(ctx context.Context, change func(*store.Tx)) error {
	return m.agent.Log.Update(ctx, func(tx *store.Tx) error {
		tx.Agent.RepoID = m.self.RepoID
		change(tx)
		return nil
	})
}

// thread returns all comments of an item. It reads them from the forge only once in an operation.
func (m *Messenger) thread(ctx context.Context, number int) ([]forge.Comment, error) {
	if comments, ok := m.fetcher.threads[number]; ok {
		return comments, nil
	}
	item, err := m.itemKind(ctx, number)
	if err != nil {
		return nil, err
	}
	return m.fetcher.thread(ctx, item)
}

// itemKind returns an item of which only Number and Pull are sure to be set. It asks the forge only if the
// log does not know the item.
func (m *Messenger) itemKind(ctx context.Context, number int) (forge.Item, error) {
	if row, known := m.view().Items.Get(store.ItemKey(number)); known {
		return forge.Item{Number: number, Pull: row.Pull}, nil
	}
	return m.fetcher.item(ctx, number)
}
