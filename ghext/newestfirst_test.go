package ghext_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/ghext/ghtest"
)

// breakSince makes the repository one that is too large for since, until lifted.
func (s *fixture) breakSince() (lift func()) {
	return s.Server.Fail(ghtest.Fault{Method: "GET", Contains: "since=", Status: 502})
}

// lastAskedBySince reports whether the latest request had a since.
func (s *fixture) lastAskedBySince() bool {
	log := s.Server.Log()
	return strings.Contains(log[len(log)-1].Query, "since=")
}

// stepsFrom takes the steps of a read of the comments, each in a new process. It calls between after each but the last.
func (s *fixture) stepsFrom(since time.Time, between func(step int)) (rows []forge.Comment, steps int) {
	s.t.Helper()
	began := s.clock.Now()
	at := forge.Cursor{Since: since, Stepwise: true}
	for {
		s.restart(writer)
		batch, err := s.Bus.Comments(s.ctx, s.repo, at)
		s.must(err)
		assertEqual(s.t, "Now", batch.Now, began)
		rows = append(rows, batch.Rows...)
		steps++
		if batch.Resume == "" {
			return rows, steps
		}
		at.Resume = batch.Resume
		s.clock.Advance(time.Second)
		between(steps)
	}
}

func TestWithoutSinceMessagesArriveAndAnIdleCycleIsFree(t *testing.T) {
	s := newFixture(t)
	number := s.OpenPull(owner, "Work", "work")
	s.addComments(number, 150, 1)
	s.clock.Advance(time.Hour)
	lift := s.breakSince()
	r := &feedReader{fixture: s, seen: map[string]bool{}}
	for i := range r.cursors {
		r.cursors[i].Since = s.clock.Now()
	}
	r.cycle()
	assertEqual(t, "an idle cycle", s.cost(r.cycle), usage{Requests: 3, Charged: 0})

	comment, inline := s.Comment(owner, number, "message"), s.InlineComment(owner, number, "message")
	r.cycle()
	assertEqual(t, "seen", r.seen, map[string]bool{comment.Key(): true, inline.Key(): true})
	r.cycle()
	assertEqual(t, "an idle cycle after them", s.cost(r.cycle), usage{Requests: 3, Charged: 0})

	s.clock.Advance(6 * time.Hour)
	assertEqual(t, "requests when since is tried again", s.cost(r.cycle).Requests, 9)
	assertEqual(t, "the next idle cycle", s.cost(r.cycle), usage{Requests: 3, Charged: 0})
	lift()
	s.clock.Advance(6 * time.Hour)
	r.cycle()
	assertEqual(t, "since is used once it works", s.lastAskedBySince(), true)
}

func TestAnOutageIsNotBlamedOnSince(t *testing.T) {
	s := newFixture(t)
	s.Comment(owner, s.OpenIssue(owner, "Work"), "message")
	lift := s.Server.Fail(ghtest.Fault{Status: 503})
	cost := s.cost(func() {
		_, err := s.Bus.Comments(s.ctx, s.repo, forge.Cursor{})
		s.assertError(err, forge.Unavailable, "503")
	})
	assertEqual(t, "requests in an outage", cost.Requests, 2)
	lift()
	s.comments()
	assertEqual(t, "since is used after an outage", s.lastAskedBySince(), true)

	s.Server.Fail(ghtest.Fault{Times: 1, Status: 502})
	assertEqual(t, "rows", len(s.comments()), 1)
	s.comments()
	assertEqual(t, "since is used after one stray error", s.lastAskedBySince(), true)
}

func TestNewestFirstStopsAtTheCursor(t *testing.T) {
	s := newFixture(t)
	number := s.OpenIssue(owner, "Work")
	s.addComments(number, 300, 1)
	since := s.clock.Now()
	refs := s.addComments(number, 1000, 150)
	s.breakSince()

	rows, steps := s.stepsFrom(since, func(int) {})
	assertEqual(t, "missing", missing(refs, rows), nil)
	if steps > 12 {
		t.Errorf("1,000 rows took %d steps", steps)
	}
	whole, err := s.Bus.Comments(s.ctx, s.repo, forge.Cursor{Since: since})
	s.must(err)
	assertEqual(t, "rows of a read in one call", len(whole.Rows), len(refs))
}

// Guarantee 1: nothing lost.
func TestNoChangeHidesARowNewestFirst(t *testing.T) {
	for _, perSecond := range []int{1, 60, 1000} {
		for seed := range uint64(4) {
			t.Run(fmt.Sprint(perSecond, " a second, seed ", seed), func(t *testing.T) {
				s := newFixture(t)
				number := s.OpenIssue(owner, "Work")
				refs := s.addComments(number, 600, perSecond)
				s.breakSince()
				dice := rand.New(rand.NewPCG(seed, 0))
				take := func(among int) forge.Ref {
					i := len(refs) - 1 - dice.IntN(min(among, len(refs)))
					ref := refs[i]
					refs = slices.Delete(refs, i, i+1)
					return ref
				}

				rows, _ := s.stepsFrom(time.Time{}, func(step int) {
					if step > 6 {
						return
					}
					count := []int{1, 8, 70}[dice.IntN(3)]
					if dice.IntN(3) == 0 {
						s.addComments(number, 2*count, perSecond)
						s.Edit(owner, take(len(refs)), "edited")
						return
					}
					for range count {
						s.Delete(take(100))
					}
				})
				assertEqual(t, "missing", missing(refs, rows), nil)
			})
		}
	}
}

// Guarantee 8: an interrupted catch-up keeps its progress.
func TestACatchUpKeepsItsProgressWhenSinceBeginsToFail(t *testing.T) {
	s := newFixture(t)
	refs := s.addComments(s.OpenIssue(owner, "Work"), 500, 1)
	rows, steps := s.stepsFrom(time.Time{}, func(step int) {
		if step == 4 {
			s.breakSince()
		}
	})
	assertEqual(t, "missing", missing(refs, rows), nil)
	assertEqual(t, "steps: four forwards, and two back to there", steps, 6)
}

func TestABacklogBeyondTheLastPageWaitsForSince(t *testing.T) {
	s := newFixture(t, ghtest.Switches{MaxRows: 150})
	refs := s.addComments(s.OpenIssue(owner, "Work"), 300, 1)
	lift := s.breakSince()
	var resume string
	for range 2 {
		batch, err := s.commentsStep(resume)
		s.must(err)
		resume = batch.Resume
	}
	_, err := s.commentsStep(resume)
	s.assertError(err, forge.Unavailable, "lists only the newest")

	lift()
	rest, err := s.Bus.Comments(s.ctx, s.repo, forge.Cursor{Resume: resume})
	s.must(err)
	assertEqual(t, "missing", missing(refs, rest.Rows), nil)
}

func TestAListInTheWrongOrderIsNotBelieved(t *testing.T) {
	s := newFixture(t)
	s.breakSince()
	s.Server.Fail(ghtest.Fault{
		Body: `[{"id": 1, "updated_at": "2020-01-01T00:00:00Z"}, {"id": 2, "updated_at": "2021-01-01T00:00:00Z"}]`,
	})
	_, err := s.Bus.Comments(s.ctx, s.repo, forge.Cursor{Since: s.clock.Now()})
	s.assertError(err, forge.Unavailable, "502")
}
