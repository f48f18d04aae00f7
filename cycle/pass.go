package cycle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/messaging"
	"gh-monitor/cycle/internal/schedule"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/internal/watching"
	"gh-monitor/cycle/ref"
)

// pass reads the due sources of one or more agents, fetching each source once for a login. A cycle runs a
// pass for one agent, and serve runs one for many.
type pass struct {
	polls []*schedule.Poll
	hosts schedule.Hosts
	// toConfirm says which notices are about to be delivered, and so must be confirmed.
	toConfirm watching.ConfirmScope
	// repoReads holds the agents whose own repository was read, with the result.
	repoReads []repoRead
}

type repoRead struct {
	agent *agent.Agent
	messaging.Result
}

// add includes an agent, whose poll lock the caller holds.
func (p *pass) add(a *agent.Agent) *schedule.Poll {
	if p.hosts == nil {
		p.hosts = schedule.Hosts{}
	}
	poll := schedule.NewPoll(a)
	poll.Hosts = p.hosts
	p.polls = append(p.polls, poll)
	return poll
}

// run fetches and applies the sources that are due. A failure of the forge is recorded in each poll, and a
// failure of a log in Log.Err.
func (p *pass) run(ctx context.Context) {
	for _, poll := range p.polls {
		poll.Report(watching.FollowRename(ctx, poll.Agent))
		poll.Report(watching.FireTimers(ctx, poll.Agent))
	}

	for _, task := range schedule.Plan(p.polls, forge.SourceBus) {
		p.pollOwnRepo(ctx, task)
	}

	for _, poll := range p.polls {
		poll.Report(watching.SyncFeedback(ctx, poll))
		if ctx.Err() == nil {
			watching.ConfirmNotices(ctx, poll, p.toConfirm)
		}
	}
	watching.Poll(ctx, p.polls)

	for _, poll := range p.polls {
		if ctx.Err() == nil {
			poll.Report(watching.ReportNeglect(ctx, poll.Agent))
		}
		if !poll.Tried {
			continue
		}
		sources := poll.Schedule.Sources()
		err := poll.Agent.Log.Update(ctx, func(tx *store.Tx) error {
			watching.Expire(tx, sources)
			poll.Schedule.ReportHealth(tx)
			return nil
		})
		if err == nil {
			poll.Schedule.Save()
		}
	}
}

// pollOwnRepo reads a repository's messages, and looks for the pull requests of its agents' branches.
func (p *pass) pollOwnRepo(ctx context.Context, task schedule.Task) {
	if task.Err != nil {
		task.Fail(ctx, task.Err)
		return
	}

	readsFeeds := func(r schedule.Reader) bool { return task.Client.Bus != nil && r.Agent.ReadsMessages() }
	feeds := schedule.Task{Client: task.Client}
	var others []schedule.Reader
	for _, r := range task.Readers {
		if readsFeeds(r) {
			feeds.Readers = append(feeds.Readers, r)
		} else {
			others = append(others, r)
		}
	}
	results := append(messaging.Poll(ctx, feeds), make([]messaging.Result, len(others))...)

	searches := watching.BranchSearches{}
	for i, r := range slices.Concat(feeds.Readers, others) {
		read := results[i].FeedRead
		if !readsFeeds(r) { // no feed says whether a pull request was opened
			read.PullsChanged = r.Everything &&
				schedule.AllowanceFor(r.Agent, forge.SourcePulls, r.Source.Repo).AffordsEarlyRead()
		}
		for _, number := range results[i].InlineEdits {
			r.RecheckDiscussion(store.SubjectKey(ref.Ref{Repo: r.Source.Repo, Number: number}))
		}
		for _, number := range results[i].ChangedPulls {
			r.Changed[store.SubjectKey(ref.Ref{Repo: r.Source.Repo, Number: number})] = true
		}
		var branchErr error
		if p.hosts[r.Source.Repo.Host] == nil {
			branchErr = watching.FollowBranch(ctx, r.Poll, read.PullsChanged, searches)
		}
		r.RecordHome(ctx, r.Source, read, branchErr)
		p.repoReads = append(p.repoReads, repoRead{agent: r.Agent, Result: results[i]})
	}
}

// runEffects adds the queued 👀 reactions and labels, for the agents whose repository was read.
func (p *pass) runEffects(ctx context.Context) {
	for _, home := range p.repoReads {
		if home.Messenger != nil && p.hosts[home.agent.Repo().Host] == nil {
			runEffects(ctx, home.agent, home.Messenger, home.Outage)
		}
	}
}

// runEffectsFor is runEffects with a time limit. What is left waits for a later cycle.
func (p *pass) runEffectsFor(ctx context.Context, limit time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	p.runEffects(ctx)
}

func runEffects(ctx context.Context, a *agent.Agent, m *messaging.Messenger, outage bool) {
	if ctx.Err() != nil || len(messaging.DueEffects(a.View(), a.Now())) == 0 {
		return
	}

	unlock, _ := lockIfFree(ctx, a, optionalLockTimeout)
	if unlock == nil {
		return // the effects stay queued
	}
	defer unlock()
	m.RunEffects(ctx, outage)
}

// pollForArchived reads the automatic feedback of archived agents, which run no cycles of their own. That
// feedback goes to the user.
func (p *pass) pollForArchived(ctx context.Context, mode PollMode) {
	if len(p.repoReads) == 0 {
		return
	}
	active := p.repoReads[0].agent
	for _, peer := range watching.FeedbackPeers(active) {
		v := peer.View()
		if ctx.Err() != nil || !v.Agent.Archived || v.Links.Len()+v.Watches.Len() == 0 {
			continue
		}
		if err := p.pollArchived(ctx, peer, mode); err != nil {
			active.Warn(fmt.Errorf("feedback for the archived %s: %w", peer.ID, err))
		}
	}
}

func (p *pass) pollArchived(ctx context.Context, archived *agent.Agent, mode PollMode) error {
	archived.Log.Impatient = true
	unlock, err := lockIfFree(ctx, archived, optionalLockTimeout)
	if unlock == nil {
		return err
	}
	defer unlock()

	err = archived.Log.Update(ctx, func(tx *store.Tx) error {
		watching.ForwardFeedback(tx)
		return nil
	})
	if err != nil {
		return err
	}

	own := &pass{hosts: p.hosts}
	poll := own.add(archived)
	poll.Everything = mode == All
	own.run(ctx)
	return errors.Join(poll.Err(), archived.Log.Err())
}
