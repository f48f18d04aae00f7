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

// syncFeedback keeps a feedback watch on exactly the pull requests where no
// other agent on this machine has a better link.
func (p *poll) syncFeedback(ctx context.Context, pullsChanged bool) error {
	var problems []error
	if p.Profile.Feedback && !p.agent.Archived {
		problems = append(problems, p.followBranch(ctx, pullsChanged))
	}
	mine := p.holds()
	if len(mine) > 0 {
		p.yield(mine)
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
		l := mine[key]
		w := watch.Watch{ID: "w" + newKey()[:7], Kind: watch.Feedback, Repo: l.Repo, Number: l.Number, Keep: true, Created: p.now()}
		if err := p.checkLimits(w, p.Engine); err != nil {
			p.Warn(fmt.Errorf("no feedback on %s: %w", l.Subject(), err))
			continue
		}
		p.watches.put(w.ID, w)
		delete(p.sched.Slots, key)
	}
	return errors.Join(problems...)
}

// yield removes the pull requests that another agent holds more strongly.
func (p *poll) yield(mine map[string]watch.Link) {
	for _, peer := range p.peers() {
		if !peer.Profile.Feedback {
			continue
		}
		view, err := peer.view()
		if err != nil {
			continue
		}
		for key, theirs := range view.holds() {
			if order := theirs.Compare(mine[key]); order > 0 || order == 0 && peer.Agent.Dir() < p.Agent.Dir() {
				delete(mine, key)
			}
		}
	}
}

// followBranch links the pull request of the branch that the checkout is on.
func (p *poll) followBranch(ctx context.Context, pullsChanged bool) error {
	var owner, branch string
	if n := len(p.Agent.Checkouts); n > 0 {
		owner, branch = p.Branch(ctx, p.Agent.Checkouts[n-1])
	}
	link, linked := p.links.get(branchLink)
	if linked && link.Branch == branch {
		return nil
	}
	p.links.drop(branchLink)
	client, err := p.client(p.Repo())
	if err != nil || branch == "" {
		return err
	}
	stale := client.Bus == nil && p.now().Sub(p.sched.Searched).Abs() >= searchEvery
	if p.sched.Branch == branch && !pullsChanged && !stale {
		return nil
	}
	p.sched.Branch = ""
	number, err := client.Pulls.PullForBranch(ctx, p.Repo(), owner, branch)
	if err != nil && !forge.Is(err, forge.NotFound) {
		return err
	}
	if p.sched.Branch, p.sched.Searched = branch, p.now(); err == nil {
		p.links.put(branchLink, watch.Link{Repo: p.Repo(), Number: number, Role: watch.WorkingOn, Made: p.now(), Branch: branch})
	}
	return nil
}

// tendArchived reads the feedback of agents that no longer run, for the user.
func (e *Engine) tendArchived(ctx context.Context, reach Reach) {
	for _, peer := range e.peers() {
		if !peer.Profile.Feedback || ctx.Err() != nil {
			continue
		}
		if view, err := peer.view(); err != nil || !view.agent.Archived || view.links.size()+view.watches.size() == 0 {
			continue
		}
		patience, cancel := context.WithTimeout(ctx, tendPatience)
		err := peer.update(patience, func(s *session) error {
			p := &poll{session: s, reach: reach, sched: s.loadSchedule()}
			if err := p.syncFeedback(ctx, false); err != nil {
				return err
			}
			p.run(ctx)
			s.saveSchedule(p.sched)
			return errors.Join(p.problems...)
		})
		// A held lock means that another agent's cycle is doing the same.
		if cancel(); err != nil && !errors.Is(err, context.DeadlineExceeded) {
			e.Warn(fmt.Errorf("feedback for the archived %s: %w", peer.Agent.ID, err))
		}
	}
}
