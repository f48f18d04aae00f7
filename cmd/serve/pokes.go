package serve

import (
	"context"
	"sync"
	"time"

	"gh-monitor/cycle/forge"
)

// pace bounds the reads that deliveries cause: burst of them may come at once,
// and after that one in each every.
type pace struct {
	burst int
	every time.Duration
}

var (
	usualPace   = pace{burst: 60, every: 10 * time.Second}
	meteredPace = pace{burst: 3, every: 5 * time.Minute}
)

// coalesce is the least time between two pokes of one repository.
const coalesce = 250 * time.Millisecond

// throttle turns a repository's deliveries into pokes.
type throttle struct {
	// wanted is set by a delivery that no poke has followed yet.
	wanted bool
	// echo is when reads will surely show the last delivery's change, if they lag.
	echo time.Time
	last time.Time
	// paid is when the pokes so far will have been paid off.
	paid time.Time
}

// due is when the next poke is, if there is to be one.
func (t throttle) due(p pace) (time.Time, bool) {
	at := latest(t.last.Add(coalesce), t.paid.Add(-time.Duration(p.burst-1)*p.every))
	if t.wanted {
		return at, true
	}
	return latest(at, t.echo), t.echo.After(t.last)
}

func (t throttle) poked(now time.Time, p pace) throttle {
	t.wanted, t.last, t.paid = false, now, latest(t.paid, now).Add(p.every)
	return t
}

// pokes carries deliveries from the receiver to the loop.
type pokes struct {
	throttles map[forge.Repo]throttle // the loop's own

	mu        sync.Mutex
	arrived   map[forge.Repo]bool
	interrupt context.CancelFunc
}

func newPokes() *pokes {
	return &pokes{throttles: map[forge.Repo]throttle{}, arrived: map[forge.Repo]bool{}, interrupt: func() {}}
}

func (p *pokes) arrive(repo forge.Repo) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.arrived[repo] = true
	p.interrupt()
}

// untilArrival is a context that ends as soon as a delivery waits.
func (p *pokes) untilArrival(ctx context.Context) (context.Context, context.CancelFunc) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if ctx, p.interrupt = context.WithCancel(ctx); len(p.arrived) > 0 {
		p.interrupt()
	}
	return ctx, p.interrupt
}

func (p *pokes) take() (arrived map[forge.Repo]bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	arrived, p.arrived = p.arrived, map[forge.Repo]bool{}
	return arrived
}

// poke makes reads due for the deliveries that have come.
func (s *server) poke() {
	arrived := s.pokes.take()
	for repo := range arrived {
		t := s.pokes.throttles[repo]
		t.wanted, t.echo = true, s.now.Add(s.forgeOf(repo).ReadLag)
		s.pokes.throttles[repo] = t
	}
	for repo, t := range s.pokes.throttles {
		p := usualPace
		if s.forgeOf(repo).Metered {
			p = meteredPace
		}
		at, wanted := t.due(p)
		switch {
		case t.last.After(s.now): // the clock was set back
			s.pokes.throttles[repo] = throttle{wanted: wanted}
		case wanted && s.reached(at):
			s.pokes.throttles[repo] = t.poked(s.now, p)
			s.pokeEveryName(repo)
			s.next = s.now // for the echo's sake
		case !wanted && t.paid.Before(s.now):
			delete(s.pokes.throttles, repo)
		}
	}
}

// forgeOf asks the first agent that can reach the repository's host.
func (s *server) forgeOf(repo forge.Repo) forge.Capabilities {
	for _, e := range s.engines {
		if client, err := e.Client(e.Agent, repo.Host); err == nil {
			return client.Can
		}
	}
	return forge.Capabilities{}
}

// pokeEveryName follows a rename since the hook was added.
func (s *server) pokeEveryName(repo forge.Repo) {
	names := map[forge.Repo]bool{repo: true}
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
