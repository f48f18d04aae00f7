package cycle

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/watch"
)

const (
	// branchLink is the key of the link that follows the agent's checkout.
	branchLink = "branch"
	// searchEvery is how often a branch's pull request is looked for where no
	// feed shows that one was opened.
	searchEvery = 5 * time.Minute
	// searchAnyway is how often it is looked for where a feed should show that.
	searchAnyway = time.Hour
	// tendPatience is how long to wait for an archived agent's lock.
	tendPatience = 100 * time.Millisecond
)

// Link says how the agent holds a pull request.
func (e *Engine) Link(ctx context.Context, subject ref.Ref, role watch.Role) error {
	if e.Agent.Repository.Named(subject.Repo) {
		subject.Repo = e.Repo()
	}
	return e.update(ctx, func(s *session) error {
		if err := s.active(); err != nil {
			return err
		}
		s.followRename()
		link := watch.Link{Repo: subject.Repo, Number: subject.Number, Role: role, Made: s.now()}
		if state, err := s.stateOf(ctx, link); err != nil {
			return fmt.Errorf("cannot link %s: %w", subject, err)
		} else if state != forge.PullOpen {
			return fmt.Errorf("%s is %s, so it will get no more feedback; link an open pull request", subject, state)
		}
		if role != watch.Reviewing && !s.roomToLink(ctx, pullKey(subject)) {
			return fmt.Errorf("%s has %d linked pull requests, which is the limit; drop one with `gh monitor unwatch`", s.Agent.ID, watch.MaxLinks)
		}
		if s.links.at(pullKey(subject)).Role != role {
			s.links.put(pullKey(subject), link)
		}
		return nil
	})
}

func (s *session) stateOf(ctx context.Context, l watch.Link) (forge.PullState, error) {
	client, err := s.client(l.Repo)
	if err != nil {
		return "", err
	}
	result := client.Pulls.Snapshots(ctx, []forge.PullQuery{{Repo: l.Repo, Number: l.Number}})[0]
	return result.Pull.State, result.Err
}

// roomToLink drops finished pull requests if it must: with feedback off nothing
// else notices that they are.
func (s *session) roomToLink(ctx context.Context, key string) bool {
	var others []string
	for k, l := range s.links.all() {
		if k != key && k != branchLink && l.Role != watch.Reviewing {
			others = append(others, k)
		}
	}
	return len(others) < watch.MaxLinks || slices.ContainsFunc(others, func(k string) bool {
		state, err := s.stateOf(ctx, s.links.at(k))
		over := err == nil && state != forge.PullOpen || forge.Is(err, forge.NotFound)
		if over {
			s.links.drop(k)
		}
		return over
	})
}

// release stops feedback on a pull request. If the checkout is on its branch, a
// reviewing link keeps it from starting again.
func (s *session) release(subject ref.Ref) {
	if s.links.drop(pullKey(subject)); pullKey(s.links.at(branchLink).Subject()) == pullKey(subject) {
		s.links.put(pullKey(subject), watch.Link{Repo: subject.Repo, Number: subject.Number, Role: watch.Reviewing, Made: s.now()})
	}
}

// holds lists the agent's strongest link to each pull request that it may get feedback on.
func (s *session) holds() map[string]watch.Link {
	holds := map[string]watch.Link{}
	for _, l := range s.links.all() {
		key := pullKey(l.Subject())
		if old, ok := holds[key]; s.Profile.Feedback && s.links.at(key).Role != watch.Reviewing && (!ok || l.Compare(old) > 0) {
			holds[key] = l
		}
	}
	return holds
}

func anyFeedback(byHost map[string][]source) bool {
	for _, sources := range byHost {
		for _, src := range sources {
			if slices.ContainsFunc(src.watches, func(w watch.Watch) bool { return w.Kind == watch.Feedback }) {
				return true
			}
		}
	}
	return false
}

// syncFeedback keeps a feedback watch on exactly the pull requests where no
// other agent on this machine has a better link.
func (p *poll) syncFeedback() {
	mine := p.holds()
	var rivals []*session
	if len(mine) > 0 {
		rivals = p.feedbackPeers()
	}
	for _, rival := range rivals {
		for key, theirs := range rival.holds() {
			if order := theirs.Compare(mine[key]); order > 0 || order == 0 && rival.Agent.Dir() < p.Agent.Dir() {
				delete(mine, key)
			}
		}
	}
	for id, w := range p.watches.all() {
		key := pullKey(w.Subject())
		if _, holds := mine[key]; w.Kind == watch.Feedback && !holds {
			p.watches.drop(id)
		} else if w.Kind == watch.Feedback {
			delete(mine, key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(mine)) {
		p.startFeedback(mine[key], rivals)
	}
}

// feedbackPeers views the other agents that have feedback on.
func (e *Engine) feedbackPeers() (views []*session) {
	for _, peer := range e.peers() {
		if !peer.Profile.Feedback {
			continue
		}
		if view, err := peer.view(); err == nil {
			views = append(views, view)
		}
	}
	return views
}

func (p *poll) startFeedback(l watch.Link, rivals []*session) {
	w := watch.Watch{ID: "w" + newKey()[:7], Kind: watch.Feedback, Repo: l.Repo, Number: l.Number, Keep: true, Created: p.now()}
	if err := p.checkLimits(w, p.Engine); err != nil {
		p.Warn(fmt.Errorf("no feedback on %s: %w", l.Subject(), err))
		return
	}
	key := pullKey(l.Subject())
	if _, known := p.trackers.get(key); !known {
		for _, rival := range rivals {
			if t, ok := rival.trackers.get(key); ok && t.Changed.After(p.trackers.at(key).Changed) {
				p.trackers.put(key, t.Handover())
			}
		}
	}
	p.watches.put(w.ID, w)
	delete(p.sched.Slots, key)
}

// followBranch links the pull request of the branch that the checkout is on.
func (p *poll) followBranch(ctx context.Context, pullsChanged bool) error {
	searched := p.sched.Branch
	if p.sched.Branch = ""; !p.Profile.Feedback {
		return nil
	}
	var owner, branch string
	if n := len(p.Agent.Checkouts); n > 0 {
		owner, branch = p.Branch(ctx, p.Agent.Checkouts[n-1])
	}
	if link, linked := p.links.get(branchLink); linked && link.Branch == branch || ctx.Err() != nil {
		return nil //nolint:nilerr // git was cut short, which says nothing of the branch
	}
	p.links.drop(branchLink)
	client, err := p.client(p.Repo())
	if err != nil || branch == "" {
		return err
	}
	if wait := p.sched.Search.Sub(p.now()); searched == branch && !pullsChanged && wait > 0 && wait <= searchAnyway {
		p.sched.Branch = branch
		return nil
	}
	if err := p.checkReserve(source{kind: forge.SourcePulls, repo: p.Repo()}); err != nil {
		return err
	}
	number, err := client.Pulls.PullForBranch(ctx, p.Repo(), owner, branch)
	if err == nil {
		p.links.put(branchLink, watch.Link{Repo: p.Repo(), Number: number, Role: watch.WorkingOn, Made: p.now(), Branch: branch})
	}
	if !forge.Is(err, forge.NotFound) {
		return err
	}
	wait := searchAnyway
	if client.Bus == nil {
		wait = searchEvery
	} else if pullsChanged && client.Can.ReadLag > time.Second {
		wait = client.Can.ReadLag // the search may lag behind the feed
	}
	p.sched.Branch, p.sched.Search = branch, p.now().Add(wait)
	return nil
}

// tendArchived reads the feedback of agents that no longer run, for the user.
func (e *Engine) tendArchived(ctx context.Context, reach Reach) {
	for _, peer := range e.feedbackPeers() {
		if ctx.Err() != nil || !peer.agent.Archived || peer.links.size()+peer.watches.size() == 0 {
			continue
		}
		patience, cancel := context.WithTimeout(ctx, tendPatience)
		err := peer.update(patience, func(s *session) error {
			s.forwardFeedback()
			p := &poll{session: s, reach: reach, sched: s.loadSchedule(), visited: true}
			p.syncFeedback()
			p.run(ctx)
			if err := s.commit(); err != nil {
				return err
			}
			if p.read {
				s.saveSchedule(p.sched)
			}
			return errors.Join(p.problems...)
		})
		// A held lock means that another agent's cycle is doing the same.
		if cancel(); err != nil && !errors.Is(err, context.DeadlineExceeded) {
			e.Warn(fmt.Errorf("feedback for the archived %s: %w", peer.Agent.ID, err))
		}
	}
}

// forwardFeedback gives the user what an archived agent had not collected.
func (s *session) forwardFeedback() {
	for _, en := range s.entries(func(en entry) bool {
		return s.agent.Archived && en.Mark.Due && en.Event.Details.Via == string(watch.Feedback)
	}) {
		s.marks.edit(en.Event.ID, func(m *mark) { m.Due, m.User = false, true })
	}
}
