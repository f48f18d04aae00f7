package ghext_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/ghext/ghtest"
)

// feedReader is the engine's part in a cycle: three cursors that move after each
// batch with rows, and a check and a mark for each new comment.
type feedReader struct {
	*fixture
	cursors [3]forge.Cursor
	seen    map[string]bool
}

func advance[T any](s *fixture, at *forge.Cursor, feed func(context.Context, forge.Repo, forge.Cursor) (forge.Batch[T], error)) []T {
	s.t.Helper()
	batch, err := feed(s.ctx, s.repo, *at)
	s.must(err)
	if at.Tag = batch.Tag; len(batch.Rows) > 0 {
		at.Since = batch.Now.Add(-time.Minute)
	}
	return batch.Rows
}

func newFeedReader(s *fixture) *feedReader {
	r := &feedReader{fixture: s, seen: map[string]bool{}}
	r.cycle()
	return r
}

func (r *feedReader) cycle() {
	r.t.Helper()
	r.restart(writer)
	advance(r.fixture, &r.cursors[0], r.Bus.Items)
	for _, c := range append(advance(r.fixture, &r.cursors[1], r.Bus.Comments), advance(r.fixture, &r.cursors[2], r.Bus.InlineComments)...) {
		if !r.seen[c.Key()] {
			r.seen[c.Key()] = true
			_, err := r.Bus.Marked(r.ctx, r.repo, []forge.Comment{c})
			r.must(err)
			_, err = r.Bus.Verify(r.ctx, r.repo, []forge.Comment{c})
			r.must(err)
			r.must(r.Bus.Mark(r.ctx, r.repo, c.Ref))
		}
	}
	r.clock.Advance(time.Minute)
}

func TestAMessageCostsFiveAndAnIdleCycleNothing(t *testing.T) {
	s := newFixture(t)
	number := s.OpenPull(owner, "Work", "work")
	r := newFeedReader(s)
	// Enough messages to outgrow the question that the feeds hold still.
	for i := range 130 {
		assertEqual(t, "an idle cycle", s.cost(r.cycle), usage{Requests: 3, Charged: 0})
		if i%5 == 0 {
			s.InlineComment(owner, number, "message")
		} else {
			s.Comment(owner, number, "message")
		}
		if cost := s.cost(func() { r.cycle(); r.cycle(); r.cycle() }); cost.Charged > 5 || len(r.seen) != i+1 {
			t.Fatalf("message %d: %d charged, %d seen", i+1, cost.Charged, len(r.seen))
		}
	}
}

func TestATagIsOnlyGoodForItsToken(t *testing.T) {
	s := newFixture(t)
	s.Comment(owner, s.OpenIssue(owner, "Work"), "message")
	first, err := s.Bus.Comments(s.ctx, s.repo, forge.Cursor{})
	s.must(err)
	if strings.Contains(first.Tag, s.Server.Token(writer)) {
		t.Error("the tag holds the token")
	}
	s.Server.NewToken(writer, ghtest.Credential{})
	s.restart(writer)
	for _, tag := range []string{first.Tag, "damaged"} {
		batch, err := s.Bus.Comments(s.ctx, s.repo, forge.Cursor{Tag: tag})
		s.must(err)
		assertEqual(t, "rows", len(batch.Rows), 1)
	}
}

// addComments posts n comments, perSecond of them in each second.
func (s *fixture) addComments(number, n, perSecond int) (refs []forge.Ref) {
	for i := range n {
		refs = append(refs, s.Comment(owner, number, fmt.Sprint(i)))
		if (i+1)%perSecond == 0 {
			s.clock.Advance(time.Second)
		}
	}
	return refs
}

func TestAFullPageIsNeverTakenAsUnchanged(t *testing.T) {
	s := newFixture(t)
	number := s.OpenIssue(owner, "Work")
	s.addComments(number, 100, 1)
	first, err := s.Bus.Comments(s.ctx, s.repo, forge.Cursor{})
	s.must(err)
	late := s.Comment(owner, number, "late")
	second, err := s.Bus.Comments(s.ctx, s.repo, forge.Cursor{Tag: first.Tag})
	s.must(err)
	assertEqual(t, "the last row", second.Rows[len(second.Rows)-1].Key(), late.Key())
}

func TestNoChangeBetweenPagesHidesARow(t *testing.T) {
	reads := map[string]func(s *fixture, number int) []forge.Comment{
		"feed": func(s *fixture, _ int) []forge.Comment { return s.comments() },
		"thread": func(s *fixture, number int) []forge.Comment {
			rows, err := s.Threads.Thread(s.ctx, s.repo, forge.Item{Number: number})
			s.must(err)
			return rows
		},
	}
	for name, read := range reads {
		for _, perSecond := range []int{1, 60, 1000} {
			for _, exclusive := range []bool{false, true} {
				t.Run(fmt.Sprint(name, " ", perSecond, " a second, exclusive ", exclusive), func(t *testing.T) {
					s := newFixture(t, ghtest.Switches{SinceExclusive: exclusive})
					number := s.OpenIssue(owner, "Work")
					refs := s.addComments(number, 420, perSecond)
					s.clock.Advance(time.Minute)
					s.Server.Before(func(ghtest.Request) {
						s.Delete(refs[0])
						s.Edit(owner, refs[1], "edited")
						refs = refs[2:]
					})
					times := map[string]int{}
					for _, c := range read(s, number) {
						times[c.Key()]++
					}
					for _, ref := range refs {
						assertEqual(t, "times that "+ref.Key()+" is listed", times[ref.Key()], 1)
					}
				})
			}
		}
	}
}

func TestCatchingUpIsLinearAndNeverPagesDeep(t *testing.T) {
	for _, c := range []struct{ rows, perSecond, maxRows, requests int }{{10_000, 1, 100, 104}, {1500, 150, 400, 70}} {
		s := newFixture(t, ghtest.Switches{MaxRows: c.maxRows})
		s.addComments(s.OpenIssue(owner, "Work"), c.rows, c.perSecond)
		var progress []int
		s.env.Progress = func(_ string, rows int) { progress = append(progress, rows) }
		s.restart(writer)
		if cost := s.cost(func() { assertEqual(t, "rows", len(s.comments()), c.rows) }); cost.Requests > c.requests {
			t.Errorf("%d a second took %d requests, want at most %d", c.perSecond, cost.Requests, c.requests)
		}
		if len(progress) < c.rows/100 || !slices.IsSorted(progress) {
			t.Errorf("progress = %v", progress)
		}
	}
}

func TestAFailedPageFailsTheFeed(t *testing.T) {
	s := newFixture(t)
	s.addComments(s.OpenIssue(owner, "Work"), 150, 1)
	s.Server.Fail(ghtest.Fault{Skip: 1, Status: 502})
	batch, err := s.Bus.Comments(s.ctx, s.repo, forge.Cursor{})
	s.assertError(err, forge.Unavailable, "502")
	assertEqual(t, "batch", batch, forge.Batch[forge.Comment]{})
}

func TestOpenItemsSurviveAClosingBetweenPages(t *testing.T) {
	for limit, want := range map[int]int{0: 250, 200: 200} {
		s := newFixture(t)
		for range 250 {
			s.OpenIssue(owner, "Work")
			s.clock.Advance(time.Second)
		}
		s.beforeRequest(2, func() { s.Close(1); s.Close(250) })
		items, err := s.Bus.OpenItems(s.ctx, s.repo, limit)
		s.must(err)
		items = slices.DeleteFunc(items, func(item forge.Item) bool { return item.Number == 250 })
		assertEqual(t, "items", len(items), want-1)
		for i, item := range items {
			assertEqual(t, "number", item.Number, 249-i)
		}
	}
}

func TestAuthorsAreSpelledOneWay(t *testing.T) {
	for _, null := range []bool{false, true} {
		s := newFixture(t, ghtest.Switches{GhostIsNull: null})
		number := s.OpenPull(owner, "Work", "work")
		s.Comment("helper[bot]", number, "from an App")
		s.Comment("stranger", number, "from outside")
		s.Comment(reviewer, number, "from the past")
		s.Server.DeleteAccount(reviewer)
		for _, rows := range [][]forge.Comment{s.comments(), s.pull(number).Talk.Comments} {
			assertEqual(t, "authors", []string{rows[0].Author, rows[1].Author, rows[2].Author}, []string{"helper[bot]", "stranger", "ghost"})
			assertEqual(t, "bot, bot, outsider", []bool{rows[0].Bot, rows[1].Bot, rows[1].Outsider}, []bool{true, false, true})
		}
	}
}
