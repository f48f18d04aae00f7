package cycle

import (
	"slices"
	"sync"
	"time"

	"gh-monitor/cycle/forge"
)

// none is the question of a read that its subject describes in full.
type none struct{}

// moment is when a read began.
type moment struct {
	place int       // among the round's reads
	poked time.Time // the repository's last poke before it
}

// answer is a read that one agent made and others may use.
type answer[Q, T any] struct {
	moment
	asked Q
	value T
	err   error
	came  time.Time
}

// shelf holds a round's answers of one kind.
type shelf[Q, T any] map[subject][]answer[Q, T]

// seat is one agent's use of a round. It keeps the agent from any answer that
// is older than what the agent knows.
type seat struct {
	*round
	member member
	first  sync.Once
	// known is the last read that the agent's log may be ahead of, and listed
	// the last that has told it about items.
	known, listed int
}

func (s *seat) wrap(client *forge.Client) *forge.Client {
	shared := *client
	shared.Account = sharedAccount{client.Account, s, client}
	shared.Pulls = sharedPulls{client.Pulls, s, client}
	shared.Runs = sharedRuns{client.Runs, s, client}
	if client.Bus != nil {
		shared.Bus = sharedBus{client.Bus, s, client}
	}
	return &shared
}

// now is the moment for a read that may be about to begin. Its callers hold the
// agent's lock, so the first can tell whether another process has been at the log.
func (s *seat) now(repo string) moment {
	poked := forge.Recall[map[string]time.Time](s.member.pokes(), "pokes")[repo]
	s.mu.Lock()
	defer s.mu.Unlock()
	s.first.Do(func() {
		if s.member.logStamp() != s.member.stamp {
			s.known = s.reads
		}
	})
	s.reads++
	return moment{s.reads, poked}
}

// follow makes the agent's later listings come from reads that began after this one.
func (s *seat) follow(read moment) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listed = max(s.listed, read.place)
}

// recall finds the newest answer that the agent may have and that fits.
func recall[Q, T any](s *seat, from *shelf[Q, T], of subject, now moment, fits func(answer[Q, T]) bool) (answer[Q, T], bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, a := range slices.Backward((*from)[of]) {
		if a.place > s.known && a.poked.Equal(now.poked) && (fits == nil || fits(a)) {
			return a, true
		}
	}
	return answer[Q, T]{}, false
}

func keep[Q, T any](s *seat, on *shelf[Q, T], of subject, a answer[Q, T]) answer[Q, T] {
	a.came = s.member.Clock.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if *on == nil {
		*on = shelf[Q, T]{}
	}
	(*on)[of] = append((*on)[of], a)
	return a
}

// once makes a read unless the round has one that fits. A failure is shared
// too: asking again for each agent would only add to the forge's trouble.
func once[T any](s *seat, on *shelf[none, T], of subject, fits func(answer[none, T]) bool, read func() (T, error)) answer[none, T] {
	now := s.now(of.repo)
	a, ok := recall(s, on, of, now, fits)
	if ok {
		return a
	}
	a.moment = now
	a.value, a.err = read()
	return keep(s, on, of, a)
}

// inOrder is once for a listing, which must be no older than the agent's previous one.
func inOrder[T any](s *seat, on *shelf[none, T], of subject, read func() (T, error)) (T, error) {
	a := once(s, on, of, func(a answer[none, T]) bool { return a.place >= s.listed }, read)
	s.follow(a.moment)
	return a.value, a.err
}
