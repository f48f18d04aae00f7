package cycle

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/watch"
)

// maxExplained bounds the logs that are fetched for one failure.
const maxExplained = 5

func pullKey(subject ref.Ref) string { return strings.ToLower(subject.String()) }

func eventPullKey(e event.Event) string { return strings.ToLower(e.Repo) + "#" + itemKey(e.Number) }

// pullWatches lists the watches on each pull request.
func (s *state) pullWatches() map[string][]watch.Watch {
	byPull := map[string][]watch.Watch{}
	for _, w := range s.watches.all() {
		if w.Number > 0 {
			byPull[pullKey(w.Subject())] = append(byPull[pullKey(w.Subject())], w)
		}
	}
	return byPull
}

func (s *state) sourceKey(w watch.Watch) string {
	if w.Number > 0 {
		return pullKey(w.Subject())
	}
	return w.ID
}

func (s *state) urlOf(w watch.Watch) string {
	return cmp.Or(w.Runs.URL, s.trackers.at(pullKey(w.Subject())).URL)
}

func (s *session) sourceName(repo forge.Repo) string {
	if client, err := s.client(repo); err == nil {
		return client.Can.Name
	}
	return ""
}

// duePulls lists, by host, the pull requests to read. Where reads are batched,
// one that is half way to being due joins another of its own pace or a slower
// one, so that each pace ends up as one sweep.
func (p *poll) duePulls(sources []source) map[string][]source {
	unconfirmed := p.unconfirmedHeads()
	now := p.now()
	due, slowest := map[string][]source{}, map[string]time.Duration{}
	var near []source
	for _, src := range sources {
		switch host := src.repo.Host; {
		case src.kind != forge.SourcePulls:
		case p.wants(src), unconfirmed[src.key].Number > 0 && p.outdated(src.slot.Last) && p.affordsEarly(src):
			due[host], slowest[host] = append(due[host], src), max(slowest[host], src.gap)
		case src.batched && now.Sub(src.slot.Last) >= src.due.Sub(now) && !src.slot.RetryAt.After(now):
			near = append(near, src)
		}
	}
	for _, src := range near {
		if host := src.repo.Host; src.gap <= slowest[host] {
			due[host] = append(due[host], src)
		}
	}
	return due
}

func (p *poll) readPulls(ctx context.Context, byHost map[string][]source) {
	for _, host := range slices.Sorted(maps.Keys(byHost)) {
		if ctx.Err() != nil {
			return // what was not tried has not failed, and stays due
		}
		sources := byHost[host]
		client, err := p.client(sources[0].repo)
		if err == nil {
			err = p.checkReserve(sources[0])
		}
		var rules watch.Rules
		if err == nil {
			rules, err = p.rules(ctx, client)
		}
		if err != nil {
			for _, src := range sources {
				p.note(ctx, src.key, 0, err)
			}
			continue
		}
		queries := make([]forge.PullQuery, len(sources))
		for i, src := range sources {
			queries[i] = p.pullQuery(src.watches)
		}
		for i, result := range client.Pulls.Snapshots(ctx, queries) {
			src, pace, err := sources[i], watch.Recent, result.Err
			if err == nil {
				pace, _ = p.judgePull(ctx, client, src.watches, result.Pull, rules)
			} else {
				err = p.missed(src.watches, rules, err)
			}
			p.note(ctx, src.key, pace, err)
		}
	}
}

func (s *session) pullQuery(watches []watch.Watch) forge.PullQuery {
	w := watches[0]
	t := s.trackers.at(pullKey(w.Subject()))
	if slices.ContainsFunc(watches, func(w watch.Watch) bool { return !w.Started }) {
		t.Stamp = "" // a new watch must see everything
	}
	return forge.PullQuery{Repo: w.Repo, Number: w.Number, ID: t.ID, Stamp: t.Stamp}
}

func (s *session) rules(ctx context.Context, client *forge.Client) (watch.Rules, error) {
	login, err := client.Account.Login(ctx)
	set := s.Profile.Settings
	rules := watch.Rules{
		Source: client.Can.Name, Agent: s.Agent.ID, Login: login, Settle: set.Settle, StuckAfter: set.StuckAfter,
		EndOnMerge: set.EndOnMerge, EndOnClose: set.EndOnClose, Archived: s.agent.Archived, Drafts: client.Can.Drafts,
	}
	for t, on := range map[event.Type]bool{
		event.CIFailed: set.NotifyCIFailure, event.CIPassed: set.NotifyCISuccess, event.NewComment: set.NotifyComments,
		event.ChangesRequested: set.NotifyReviews, event.Approved: set.NotifyReviews,
		event.Conflict: set.NotifyConflict, event.ConflictResolved: set.NotifyConflict,
		event.Merged: set.NotifyMerged, event.Closed: set.NotifyClosed,
	} {
		if on {
			rules.Subscribed = append(rules.Subscribed, t)
		}
	}
	return rules, err
}

// judgePull takes in a snapshot. It also lists what a new watch was not told again.
func (s *session) judgePull(ctx context.Context, client *forge.Client, watches []watch.Watch, pull forge.Pull, rules watch.Rules) (watch.Pace, []event.Type) {
	repo, key := watches[0].Repo, pullKey(watches[0].Subject())
	s.flagStale(key, pull.Head)
	rules.Bus = client.Bus != nil && s.Agent.Repository.Named(repo)
	tracker, out, pace := watch.StepPull(s.trackers.at(key), watches, pull, rules, s.now())
	s.trackers.put(key, tracker)
	if pull.State != forge.PullOpen {
		s.unlink(key)
	}
	for i, n := range out.Notices {
		if len(n.Failed) > 0 {
			out.Notices[i].Event.Details.Checks = s.explained(ctx, client, repo, n.Failed)
		}
	}
	return pace, append(out.Already, s.takeOutcome(watches, out)...)
}

// explained adds what the forge can say about failures. A notice never waits for it.
func (s *session) explained(ctx context.Context, client *forge.Client, repo forge.Repo, failed []forge.Check) []event.Check {
	failed = slices.Clone(failed)
	for i, check := range failed[:min(len(failed), maxExplained)] {
		// Logs are paid for from the quota of runs.
		if s.checkReserve(source{kind: forge.SourceRuns, repo: repo}) != nil {
			break
		}
		if fuller, err := client.Pulls.Explain(ctx, repo, check); err == nil {
			failed[i] = fuller
		}
	}
	return watch.Listed(failed)
}

// takeOutcome records notices and what is left of the watches. It lists the
// types of the notices that the log turned out to have.
func (s *session) takeOutcome(watches []watch.Watch, out watch.Outcome) (already []event.Type) {
	for _, w := range watches {
		if !slices.ContainsFunc(out.Live, func(live watch.Watch) bool { return live.ID == w.ID }) {
			s.watches.drop(w.ID)
		}
	}
	for _, w := range out.Live {
		s.watches.put(w.ID, w)
	}
	for _, n := range out.Notices {
		e := n.Event
		m := mark{Due: e.Audience == event.Agent, User: e.Audience == event.User || e.Has(event.FlagEscalate), Comment: n.Comment}
		// No tracker remembers a run, or a pull request after its merge.
		if n.Run != nil || e.Type == event.Merged {
			if known, _ := s.find(e.ID); len(known) > 0 {
				already = append(already, e.Type)
				continue
			}
		}
		s.raise(e, m)
	}
	return already
}

// missed handles a failed read. Only a subject that stays gone ends its watches.
func (s *session) missed(watches []watch.Watch, rules watch.Rules, err error) error {
	if !forge.Is(err, forge.NotFound, forge.Forbidden) {
		return err
	}
	out := watch.StepMissed(watches, s.urlOf(watches[0]), rules, s.now())
	s.takeOutcome(watches, out)
	if len(out.Live) > 0 {
		return fmt.Errorf("%s: %w", watches[0].Subject(), err)
	}
	s.unlink(pullKey(watches[0].Subject()))
	return nil
}

func (s *state) unlink(key string) {
	s.links.dropIf(func(_ string, l watch.Link) bool { return pullKey(l.Subject()) == key })
}
