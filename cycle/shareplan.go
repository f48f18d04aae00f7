package cycle

import (
	"fmt"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/watch"
)

// waiterLead is how much sooner than an agent's own waiter a round reads, so
// that the waiter finds nothing due and the read is shared.
const waiterLead = 2 * time.Second

// subject is something to ask about, as one login sees it.
type subject struct {
	client *forge.Client
	repo   string // as in forge.Repo.Key
	what   string
}

func about(client *forge.Client, repo forge.Repo, what string) subject {
	return subject{client, repo.Key(), what}
}

// interest is a source of an agent's, and what the agent would ask of it.
type interest struct {
	source
	subject subject
	pull    forge.PullQuery
	// due is set if its time has come, near if it may come along with a batch,
	// and barred if a rate limit is still to be waited out.
	due, near, barred bool
}

// member is an agent as it stood when a round began.
type member struct {
	*Engine
	stamp     string
	interests []interest
	cursors   map[string]forge.Cursor
}

// servedSources lists what serve reads for the agent: nothing once its stop
// condition is met.
func (s *session) servedSources() []source {
	if !s.agent.Archived && s.ended() != "" {
		return nil
	}
	sources := s.sources(s.loadSchedule())
	if !s.Awaited() {
		return sources
	}
	for i, src := range sources {
		// What is settling, read early, would have to be read again.
		if src.slot.Pace != watch.Settling && !src.due.IsZero() {
			lead := min(waiterLead, src.due.Sub(src.slot.Last)/10)
			sources[i].due = later(src.due.Add(-lead), src.slot.RetryAt)
		}
	}
	return sources
}

func (e *Engine) enrol() (member, error) {
	m := member{Engine: e, stamp: e.logStamp()}
	s, err := e.view()
	if err != nil {
		return m, err
	}
	m.cursors = s.cursors.rows
	now := s.now()
	for _, src := range s.servedSources() {
		client, _ := s.client(src.repo) // the agent's own cycle reports a failure
		in := interest{source: src, subject: about(client, src.repo, homeSource), due: !src.due.After(now), barred: src.slot.RetryAt.After(now)}
		switch src.kind {
		case forge.SourcePulls:
			in.pull = s.pullQuery(src.watches)
			in.subject = pullSubject(client, in.pull)
			in.near = src.batched && now.Sub(src.slot.Last) >= src.due.Sub(now)
		case forge.SourceRuns:
			query := src.watches[0].Query()
			in.subject.what = fmt.Sprint(query.RunTarget, query.After)
		}
		m.interests = append(m.interests, in)
	}
	return m, nil
}

func pullSubject(client *forge.Client, q forge.PullQuery) subject {
	return about(client, q.Repo, "#"+itemKey(q.Number))
}

// plan is what a round reads, and the questions whose answers serve everyone.
type plan struct {
	wanted map[subject]bool
	feeds  map[subject]forge.Cursor
	pulls  map[subject]interest
}

func planRound(members []member) plan {
	p := plan{wanted: map[subject]bool{}, feeds: map[subject]forge.Cursor{}, pulls: map[subject]interest{}}
	each := func(visit func(member, interest)) {
		for _, m := range members {
			for _, in := range m.interests {
				if !in.barred {
					visit(m, in)
				}
			}
		}
	}
	// As in a single agent's poll, a quick pull request does not drag a slow one along.
	slowest := map[*forge.Client]time.Duration{}
	each(func(_ member, in interest) {
		if in.due && in.kind == forge.SourcePulls {
			slowest[in.subject.client] = max(slowest[in.subject.client], in.gap)
		}
	})
	each(func(_ member, in interest) {
		if in.due || in.near && in.gap <= slowest[in.subject.client] {
			p.wanted[in.subject] = true
		}
	})
	each(func(m member, in interest) {
		if p.wanted[in.subject] {
			p.include(m, in)
		}
	})
	return p
}

// include widens the questions for one more agent. A tag or stamp stays only if
// all have the same, since it lets the forge leave things out.
func (p plan) include(m member, in interest) {
	switch in.kind {
	case forge.SourceBus:
		for name, from := range m.cursors {
			feed := about(in.subject.client, in.repo, name)
			if others, ok := p.feeds[feed]; ok {
				from = widest(from, others)
			}
			p.feeds[feed] = from
		}
	case forge.SourcePulls:
		if others, ok := p.pulls[in.subject]; ok && others.pull.Stamp != in.pull.Stamp {
			in.pull.Stamp = ""
		}
		p.pulls[in.subject] = in
	}
}

func widest(a, b forge.Cursor) forge.Cursor {
	if b.Since.Before(a.Since) {
		a.Since = b.Since
	}
	if a.Tag != b.Tag {
		a.Tag = ""
	}
	return a
}

// keys lists the sources that the round reads for an agent.
func (p plan) keys(m member) (keys []string) {
	for _, in := range m.interests {
		if p.wanted[in.subject] && !in.barred {
			keys = append(keys, in.key)
		}
	}
	return keys
}
