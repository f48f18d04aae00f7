package serve

import (
	"context"
	"sync"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/ref"
)

// deliveryQueue passes the repositories of webhook deliveries from the receiver's goroutines to the loop.
type deliveryQueue struct {
	mu    sync.Mutex
	repos map[forge.Repo]bool
	// interrupt ends the loop's current wait.
	interrupt context.CancelFunc
}

func newDeliveryQueue() *deliveryQueue {
	return &deliveryQueue{repos: map[forge.Repo]bool{}, interrupt: func() {}}
}

func (q *deliveryQueue) add(repo forge.Repo) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.repos[repo] = true
	q.interrupt()
}

// cancelOnDelivery returns a context that ends as soon as the queue is not empty.
func (q *deliveryQueue) cancelOnDelivery(ctx context.Context) (context.Context, context.CancelFunc) {
	q.mu.Lock()
	defer q.mu.Unlock()
	ctx, q.interrupt = context.WithCancel(ctx)
	if len(q.repos) > 0 {
		q.interrupt()
	}
	return ctx, q.interrupt
}

// drain empties the queue, and returns the repositories that were in it.
func (q *deliveryQueue) drain() map[forge.Repo]bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	repos := q.repos
	q.repos = map[forge.Repo]bool{}
	return repos
}

// applyDeliveries makes a poll due for each repository that has had a delivery, as its throttle allows.
func (s *server) applyDeliveries() {
	for repo := range s.deliveries.drain() {
		capabilities := s.capabilitiesOf(repo)
		limit := rateLimitFor(capabilities)
		t := s.throttles[repo]
		if t == nil || t.limit != limit {
			t = newThrottle(limit)
			s.throttles[repo] = t
		}
		t.recordDelivery(s.now, capabilities.ReadLag)
	}

	for repo, t := range s.throttles {
		t.resetIfClockMovedBack(s.now)
		if t.idle(s.now) {
			delete(s.throttles, repo)
		}
		if !t.pending() {
			continue
		}
		if s.dueOrSchedule(t.nextPoll(s.now)) {
			t.recordPoll(s.now)
			s.invalidateAllNames(repo)
			s.nextStep = s.now // step again, to schedule the follow-up
		}
	}
}

// capabilitiesOf returns the capabilities of a repository's forge, from the first agent that can reach it.
func (s *server) capabilitiesOf(repo forge.Repo) forge.Capabilities {
	for _, e := range s.engines {
		if client, err := e.Client(e.Agent, repo.Host); err == nil {
			return client.Can
		}
	}
	return forge.Capabilities{}
}

// invalidateAllNames makes a poll due under every name of a repository. It may have been renamed since the
// webhook was added, or be set up under another spelling of its host.
func (s *server) invalidateAllNames(repo forge.Repo) {
	names := map[forge.Repo]bool{repo: true, ref.Canonical(repo): true}
	for _, e := range s.engines {
		if e.Agent.Repository.Named(repo) {
			names[e.Repo()] = true
		}
	}
	for repo := range names {
		if err := s.machine.Poke(repo); err != nil {
			s.machine.Warn(err)
		}
	}
}
