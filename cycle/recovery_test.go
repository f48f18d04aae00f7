package cycle_test

import (
	"errors"
	"net/http"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
	"gh-monitor/teaext/teatest"
)

// dies runs work and reports whether it panicked, which stands in for a kill.
func dies(work func()) (died bool) {
	defer func() { died = recover() != nil }()
	work()
	return false
}

// crashAndRecover runs a cycle that is killed at its nth write, if it makes that many,
// and then a whole one. It returns what the two delivered.
func (s *fixture) crashAndRecover(a *cycletest.Agent, write int) (events []event.Event, died bool) {
	s.Helper()
	s.machine.Sync = func(*os.File) error {
		if write--; write == 0 {
			panic("killed")
		}
		return nil
	}
	died = dies(func() { _, _ = a.Cycle(ctx, cycle.All, cycletest.Into(&events)) })
	s.machine.Sync = disk.Volatile
	return append(events, a.Tick()...), died
}

func TestRecordedOnceThroughACrashAtEveryWrite(t *testing.T) {
	onBoth(t, func(s *fixture) {
		for write := 1; ; write++ {
			comment := s.Comment(forgetest.Owner, s.item, request)
			events, died := s.crashAndRecover(s.reviewer, write)
			if len(events) != 1 || events[0].URL != comment.URL || len(events[0].Flags) > 0 {
				s.Fatalf("after a crash at write %d: %+v", write, events)
			}
			s.expectEyes(comment, forgetest.Writer)
			if !died {
				s.equal("a cycle makes at least the three writes", write > 3, true)
				return
			}
		}
	})
}

func TestAFailedHandOverIsRepeatedWithTheSameID(t *testing.T) {
	onBoth(t, func(s *fixture) {
		comment := s.Comment(forgetest.Owner, s.item, request)
		var offered string
		_, err := s.reviewer.Cycle(ctx, cycle.All, cycle.Delivery{Hand: func(events []event.Event) (int, error) {
			s.expectEyes(comment, forgetest.Writer) // the 👀 comes first
			offered = events[0].ID
			return 1, syscall.EPIPE
		}})
		s.equal("error", errors.Is(err, syscall.EPIPE), true)
		s.equal("id", s.expectDelivery(s.reviewer, "message.request")[0].ID, offered)
	})
}

func TestAFullDiskLosesNothingAndPostsNothing(t *testing.T) {
	s := onGitHub(t)
	comment := s.Comment(forgetest.Owner, s.item, request)
	s.machine.Sync = func(*os.File) error { return syscall.ENOSPC }
	var events []event.Event
	_, err := s.reviewer.Cycle(ctx, cycle.All, cycletest.Into(&events))
	s.refused("free some space")("", err)
	s.refused("free some space")(s.trySend(s.builder, cycle.Outgoing{To: "reviewer"}))
	s.equal("events and comments", len(events)+len(s.Bodies(s.item)), 1)
	s.expectEyes(comment)
	s.machine.Sync = disk.Volatile
	s.expectDelivery(s.reviewer, "message.request")
}

func TestOwedUntilAnsweredThroughAWipe(t *testing.T) {
	onBoth(t, func(s *fixture) {
		_, answered := s.ask()
		_, open := s.ask()
		s.send(s.builder, cycle.Outgoing{To: "reviewer", Type: agentmsg.Status})
		s.expectDelivery(s.reviewer, "message.status")
		s.reply(s.reviewer, answered.ID, "")
		s.expectDelivery(s.builder, "message.response")
		s.reviewer.Wipe()
		s.builder.Wipe()
		s.equal("id", s.expectDelivery(s.reviewer, "message.request[recovered]")[0].ID, open.ID)
		s.expectDelivery(s.builder, "")
		s.reply(s.reviewer, open.ID, "")
		s.expectDelivery(s.builder, "message.response")
	})
}

func TestAWipeRecoversARequestOlderThanTheLookBack(t *testing.T) {
	s := onGitHub(t)
	_, asked := s.ask()
	s.advance(10 * 24 * time.Hour)
	s.reviewer.Wipe()
	s.equal("id", s.expectDelivery(s.reviewer, "message.request[recovered]")[0].ID, asked.ID)
	s.reply(s.reviewer, asked.ID, agentmsg.Question)
	s.expectDelivery(s.builder, "message.response[question]")
	s.advance(10 * 24 * time.Hour)
	s.builder.Wipe()
	s.expectDelivery(s.builder, "message.response[question,recovered]")
}

func TestEyesThatTheLogDoesNotExplain(t *testing.T) {
	onBoth(t, func(s *fixture) {
		s.React(forgetest.Writer, s.Comment(forgetest.Owner, s.item, byHand("builder", "reviewer", agentmsg.Status, "")))
		s.React(forgetest.Reader, s.Comment(forgetest.Owner, s.item, byHand("builder", "reviewer", agentmsg.Status, "")))
		asked := s.send(s.builder, cycle.Outgoing{To: "reviewer"})
		s.React(forgetest.Writer, asked)
		s.expectDelivery(s.reviewer, "message.status message.request[recovered]")
		s.React(forgetest.Owner, s.Comment(forgetest.Writer, s.item, byHand("reviewer", "builder", agentmsg.Response, asked.URL)))
		s.expectDelivery(s.builder, "message.response[handwritten,recovered]")
	})
}

func TestARefusedMarkDoesNotHoldUpDelivery(t *testing.T) {
	onBoth(t, func(s *fixture) {
		reader := s.machine.Agent("reader", forgetest.Reader)
		s.Comment(forgetest.Owner, s.item, byHand("builder", "reader", agentmsg.Request, ""))
		s.Lock(s.item)
		s.expectDelivery(reader, "message.request")
		for range 5 {
			s.expectDelivery(reader, "")
		}
		s.equal("attempts", strings.Count(s.machine.Warnings(), "could not mark"), 3)
	})
}

func TestTwoCyclesAtOnceShareTheEvents(t *testing.T) {
	onBoth(t, func(s *fixture) {
		for range 3 {
			s.Comment(forgetest.Owner, s.item, request)
		}
		var heard [2][]event.Event
		var errs [2]error
		var both sync.WaitGroup
		for i := range heard {
			both.Go(func() { _, errs[i] = s.reviewer.Cycle(ctx, cycle.All, cycletest.Into(&heard[i])) })
		}
		both.Wait()
		s.reviewer.Must(errors.Join(errs[:]...))
		s.equal("events", len(heard[0])+len(heard[1]), 3)
	})
}

func TestSentOnceWhenTheReplyIsLost(t *testing.T) {
	onBoth(t, func(s *fixture) {
		if s.github != nil {
			s.github.Server.Fail(ghtest.Fault{Method: http.MethodPost, Path: "/comments", Times: 1, LoseReply: true})
		} else {
			s.gitea.Inject(teatest.Fault{Method: http.MethodPost, Path: "/comments", Times: 1, LoseReply: true})
		}
		comment, asked := s.ask()
		s.equal("url", asked.URL, comment.URL)
		s.equal("comments", len(s.Bodies(s.item)), 1)
	})
}

func TestSentOnceWhenTheCommandIsRunAgain(t *testing.T) {
	s := onGitHub(t)
	_, asked := s.ask()
	answer := cycle.Answer{Event: asked.ID, Body: "Approved."}
	var lift func()
	s.github.Server.Before(func(r ghtest.Request) {
		if r.Method == http.MethodPost && strings.HasSuffix(r.Path, "/comments") {
			s.github.Server.Fail(ghtest.Fault{Method: http.MethodPost, Times: 1, LoseReply: true})
			lift = s.fail(http.MethodGet, "")
		}
	})
	s.refused("run the same command again")(s.reviewer.Reply(ctx, answer))
	s.github.Server.Before(nil)
	lift()
	s.expectDelivery(s.reviewer, "")
	_, err := s.reviewer.Reply(ctx, answer)
	s.reviewer.Must(err)
	s.equal("comments", len(s.Bodies(s.item)), 2)
}

func TestAPostThatNeverLandedIsMadeAgain(t *testing.T) {
	s := onGitHub(t)
	s.github.Server.Fail(ghtest.Fault{Method: http.MethodPost, Path: "/comments", Times: 1, Status: http.StatusBadGateway})
	s.ask()
	s.equal("comments", len(s.Bodies(s.item)), 1)
}

func TestTheTwinOfARetriedPostIsOneMessage(t *testing.T) {
	s := onGitHub(t)
	s.ask()
	twin := s.Comment(forgetest.Owner, s.item, s.Bodies(s.item)[0])
	s.expectDelivery(s.reviewer, "")
	s.expectDelivery(s.builder, "")
	s.Comment(forgetest.Writer, s.item, byHand("reviewer", "builder", agentmsg.Response, twin.URL))
	s.advance(2 * time.Hour)
	s.expectDelivery(s.builder, "message.response[handwritten]")
	s.expectDelivery(s.reviewer, "")
	s.expectInbox(s.reviewer, "")
	s.expectLabels()
}

func TestABodyArrivesWhole(t *testing.T) {
	onBoth(t, func(s *fixture) {
		s.builder.Set("max_messages=100")
		bodies := []string{"a --> b", byHand("release", "reviewer", agentmsg.Request, ""), "a, b=c", "@file", "123", strings.Repeat("日本語の文。", 1200), "\x1b[31m \\u001b"}
		for _, body := range bodies {
			s.send(s.builder, cycle.Outgoing{To: "reviewer", Type: agentmsg.Status, Body: body})
		}
		events := s.reviewer.Tick()
		s.equal("events", len(events), len(bodies))
		for i, e := range events {
			s.equal("message", e.From+e.Body, "builder"+bodies[i])
		}
	})
}

func TestAnOversizedCommentBlocksNothing(t *testing.T) {
	s := onGitea(t)
	s.Comment(forgetest.Reader, s.item, request+strings.Repeat("x", 2<<20))
	s.Comment(forgetest.Owner, s.item, request)
	s.expectDelivery(s.reviewer, "message.malformed message.request")
}

func TestAJumpOfTheClockWithdrawsNothing(t *testing.T) {
	s := onGitHub(t)
	s.github.Server.Set(func(sw *ghtest.Switches) { sw.ReadLag = 30 * time.Second })
	s.send(s.builder, cycle.Outgoing{To: "reviewer"})
	s.local.Advance(10 * time.Minute)
	s.machine.Roster.Add(string(forgetest.Reviewer), "docs")
	s.send(s.builder, cycle.Outgoing{To: "docs", Type: agentmsg.Done}) // reads a thread that lacks the request
	s.expectDelivery(s.builder, "")
}

func TestAMarkOutlastsAnOutage(t *testing.T) {
	s := onGitHub(t)
	comment := s.Comment(forgetest.Owner, s.item, request)
	lift := s.fail(http.MethodPost, "/reactions")
	s.expectDelivery(s.reviewer, "message.request")
	lift()
	lift = s.fail("", "")
	for range 20 {
		_, unread := s.reviewer.Try(cycle.All)
		s.refused("cannot read the issues, pull requests, comments and review comments of")("", unread)
	}
	lift()
	s.expectDelivery(s.reviewer, "monitor.recovered")
	s.expectEyes(comment, forgetest.Writer)
}
