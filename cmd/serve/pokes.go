package serve

import (
	"context"
	"sync"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/ref"
)

// deliveryQueue carries deliveries from the receiver to the loop.
type deliveryQueue struct {
	throttles map[forge.Repo]*throttle // the loop's own

	mu        sync.Mutex
	arrived   map[forge.Repo]bool
	interrupt context.CancelFunc
}

func newDeliveryQueue() *deliveryQueue {
	return &deliveryQueue{
		throttles: map[forge.Repo]*throttle{},
		arrived:   map[forge.Repo]bool{},
		interrupt: func() {},
	}
}

func (p *deliveryQueue) add(repo forge.Repo) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.arrived[repo] = true
	p.interrupt()
}

// cancelOnDelivery is a context that ends as soon as a delivery waits.
func (p *deliveryQueue) cancelOnDelivery(ctx context.Context) (context.Context, context.CancelFunc) {
	p.mu.Lock()
	defer p.mu.Unlock()
	ctx, p.interrupt = context.WithCancel(ctx)
	if len(p.arrived) > 0 {
		p.interrupt()
	}
	return ctx, p.interrupt
}

func (p *deliveryQueue) drain() (arrived map[forge.Repo]bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	arrived, p.arrived = p.arrived, map[forge.Repo]bool{}
	return arrived
}

// applyDeliveries makes reads due for the deliveries that have come.
func (s *server) applyDeliveries() {
	for repo := range s.deliveries.drain() {
		can := s.capabilitiesOf(repo)
		t := s.deliveries.throttles[repo]
		if t == nil || t.limit != rateLimitFor(can) {
			t = newThrottle(rateLimitFor(can))
			s.deliveries.throttles[repo] = t
		}
		t.recordDelivery(s.now, can.ReadLag)
	}

	for repo, t := range s.deliveries.throttles {
		t.resetIfClockMovedBack(s.now)
		switch {
		case t.idle(s.now):
			delete(s.deliveries.throttles, repo)
		case t.pending() && s.checkDue(t.nextPoll(s.now)):
			t.recordPoll(s.now)
			s.invalidateAllNames(repo)
			s.nextStep = s.now // step again, to schedule the follow-up
		}
	}
}

// capabilitiesOf asks the first agent that can reach the repository's host.
func (s *server) capabilitiesOf(repo forge.Repo) forge.Capabilities {
	for _, e := range s.engines {
		if client, err := e.Client(e.Agent, repo.Host); err == nil {
			return client.Can
		}
	}
	return forge.Capabilities{}
}

// invalidateAllNames follows a rename since the hook was added, and another spelling of its host.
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
