package scenario

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/watch"
)

// addReceipts records what a tool that has just ended left behind.
func (s *fixture) addReceipts(receipts ...watch.Receipt) {
	s.t.Helper()
	for i := range receipts {
		receipts[i].From, receipts[i].To = s.clock.Now().Add(-time.Minute), s.clock.Now()
	}
	s.agent.Must(s.agent.RecordReceipts(s.t.Context(), receipts))
}

func textReceipt(text string) watch.Receipt { return watch.Receipt{Words: watch.DigestWords(text)} }

// inBothOrders runs a test in which the receipts come before the posts are read, and one in which they come after.
func inBothOrders(t *testing.T, test func(s *fixture, receipt func(...watch.Receipt)), forges ...string) {
	t.Parallel()
	t.Run("receipt first", func(t *testing.T) { onForges(t, func(s *fixture) { test(s, s.addReceipts) }, forges...) })
	t.Run("read first", func(t *testing.T) {
		onForges(t, func(s *fixture) {
			test(s, func(receipts ...watch.Receipt) {
				s.pollWithoutDelivery()
				s.addReceipts(receipts...)
			})
		}, forges...)
	})
}

func TestOwnPostsAreNotReportedButAPersonsOnTheSameLoginAre(t *testing.T) {
	inBothOrders(t, func(s *fixture, receipt func(...watch.Receipt)) {
		other := s.asAgent("bystander", writer)
		s.subscribe()
		other.subscribe()
		question := s.InlineComment(reviewer, s.pr, "Why?")
		s.expectSettled("pr.new.comment")
		other.expectSettled("pr.new.comment")

		s.Comment(writer, s.pr, "Fixed in\r\nthe last commit.")
		s.InlineReply(writer, question, "Because.")
		s.Comment(writer, s.pr, "A person's words")
		receipt(textReceipt("Fixed in the last commit."), textReceipt("Because."))

		equal(s, "the comment", s.expectSettled("pr.new.comment")[0].Body, "A person's words")
		other.expectSettled("pr.new.comment pr.new.comment pr.new.comment")

		s.Comment(writer, s.pr, "Fixed in the last commit.")
		s.expectSettled("pr.new.comment")
	}, github, bitbucket, gitea)
}

func TestOwnReviewsAndThreadsAreNotReported(t *testing.T) {
	inBothOrders(t, func(s *fixture, receipt func(...watch.Receipt)) {
		s.agent = s.machine.Agent("critic", reviewer)
		s.keepWatching("pr.new.comment", "pr.review.*")

		s.InlineComment(reviewer, s.pr, "This leaks.")
		s.Review(reviewer, s.pr, forgetest.RequestChanges, "Not yet.")
		receipt(textReceipt("This leaks."), textReceipt("Not yet."))
		s.expectSettled("")

		s.Review(reviewer, s.pr, forgetest.Approve, "")
		receipt(watch.Receipt{Verdict: event.Approved})
		s.expectSettled("")

		s.Review(reviewer, s.pr, forgetest.RequestChanges, "A person objects.")
		s.expectSettled("pr.review.changes_requested")
	}, github, gitea)
}

func TestAnOwnReviewDoesNotTakeAnothersThreadWithIt(t *testing.T) {
	inBothOrders(t, func(s *fixture, receipt func(...watch.Receipt)) {
		s.agent = s.machine.Agent("critic", reviewer)
		s.keepWatching("pr.review.*")
		s.InlineComment(owner, s.pr, "Another's finding")
		s.Review(reviewer, s.pr, forgetest.RequestChanges, "Not yet.")
		receipt(textReceipt("Not yet."))

		events := withoutItemOpened(s.agent.Tick())
		equal(s, "events", len(events), 1)
		equal(s, "the thread", events[0].Details.Threads[0].Body, "Another's finding")
	}, github)
}

func TestAnOwnEditIsNotReportedButAPersonsEditIs(t *testing.T) {
	inBothOrders(t, func(s *fixture, receipt func(...watch.Receipt)) {
		s.subscribe()
		comment := s.Comment(writer, s.pr, "Working")
		receipt(watch.Receipt{Comment: comment.Key()})
		s.expectSettled("")

		s.Edit(writer, comment, "Done")
		receipt(textReceipt("Done"))
		s.expectSettled("")

		s.Edit(writer, comment, "Not done")
		s.expectSettled("pr.new.comment[edited]")
	}, github)
}

func TestAReceiptSilencesOnlyWhatItIsFor(t *testing.T) {
	for name, test := range map[string]func(*fixture){
		"another login": func(s *fixture) {
			s.addReceipts(textReceipt("Same"), watch.Receipt{Comment: s.Comment(reviewer, s.pr, "Same").Key()})
		},
		"another pull request": func(s *fixture) {
			s.Comment(writer, s.pr, "Same")
			s.addReceipts(watch.Receipt{Number: s.pr + 1, Words: watch.DigestWords("Same")})
		},
		"another repository": func(s *fixture) {
			s.Comment(writer, s.pr, "Same")
			s.addReceipts(watch.Receipt{Repo: forge.Repo{Owner: "o", Name: "other"}, Words: watch.DigestWords("Same")})
		},
		"before the tool ran": func(s *fixture) {
			comment := s.Comment(writer, s.pr, "Same")
			s.clock.Advance(2 * time.Minute)
			s.addReceipts(textReceipt("Same"), watch.Receipt{Comment: comment.Key()})
		},
		"after the tool failed to post": func(s *fixture) {
			s.addReceipts(textReceipt("Same"))
			s.clock.Advance(time.Minute)
			s.Comment(writer, s.pr, "Same")
		},
		"the second of two": func(s *fixture) {
			s.addReceipts(textReceipt("Same"), watch.Receipt{Comment: s.Comment(writer, s.pr, "Same").Key()})
			s.Comment(writer, s.pr, "Same")
		},
		"edited by a person before it was read": func(s *fixture) {
			comment := s.Comment(writer, s.pr, "Same")
			s.addReceipts(watch.Receipt{Comment: comment.Key()})
			s.clock.Advance(5 * time.Second)
			s.Edit(writer, comment, "Different")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t, github)
			s.subscribe()
			test(s)
			s.expectSettled("pr.new.comment")
		})
	}
}

func TestAReceiptFromALoopStandsForEachPost(t *testing.T) {
	s := newFixture(t, github)
	s.subscribe()
	s.Comment(writer, s.pr, "Fixed")
	s.Comment(writer, s.pr, "Fixed")
	s.addReceipts(watch.Receipt{Words: watch.DigestWords("Fixed"), Repeated: true})
	s.clock.Advance(72 * time.Hour)
	s.expectSettled("")
}

func TestAnOwnCommentDoesNotEndAWatchInSilence(t *testing.T) {
	s := newFixture(t, github)
	s.watch("pr.new.comment")
	s.Comment(writer, s.pr, "First")
	s.addReceipts(textReceipt("First"))
	s.expectSettled("")
	s.expectWatchCount(1)

	s.Comment(writer, s.pr, "Second")
	s.pollWithoutDelivery()
	s.addReceipts(textReceipt("Second"))
	equal(s, "the watch ended", s.expectSettled("pr.new.comment")[0].Details.WatchEnded, true)
}

func TestReceiptsLeaveNothingBehind(t *testing.T) {
	s := newFixture(t, github)
	s.agent.Wipe()
	s.addReceipts(textReceipt("Unfollowed"))
	if _, err := os.Stat(s.agent.Dir()); !os.IsNotExist(err) {
		t.Errorf("an agent that follows nothing has state: %v", err)
	}

	s.subscribe()
	s.Comment(writer, s.pr, "A person's words")
	s.addReceipts(textReceipt("Never posted"))
	s.expectSettled("pr.new.comment")
	s.expectContains(s.lastTracker(), `"receipts"`)
	s.expectContains(s.lastTracker(), `"posts"`)

	s.clock.Advance(25 * time.Hour)
	s.expectSettled("")
	if tracker := s.lastTracker(); strings.Contains(tracker, `"receipts"`) || strings.Contains(tracker, `"posts"`) {
		t.Errorf("a day later the log has %s", tracker)
	}
}

// lastTracker returns the log from where it last wrote a tracker.
func (s *fixture) lastTracker() string {
	log, err := os.ReadFile(filepath.Join(s.agent.Dir(), "log.jsonl"))
	s.agent.Must(err)
	return string(log[strings.LastIndex(string(log), `"trackers":{`):])
}
