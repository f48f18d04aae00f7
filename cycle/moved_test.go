package cycle_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge/forgetest"
)

func TestARenamedRepositoryIsFollowedWhenAnotherTakesItsName(t *testing.T) {
	onBoth(t, func(s *fixture) {
		name := s.Repo().Name
		s.Rename("moved")
		var usurper forgetest.BusWorld
		if s.github != nil {
			usurper = s.github.Server.NewRepo(name)
		} else {
			usurper = s.gitea.TakeName()
		}
		number := usurper.OpenIssue(forgetest.Owner, "In the new one")
		s.equal("the new repository's first number", number, s.item)
		usurper.Comment(forgetest.Owner, number, byHand("builder", "reviewer", agentmsg.Status, ""))

		comment, _ := s.ask()
		s.expectEyes(comment, forgetest.Writer)
		s.equal("comments in the original", len(s.Bodies(s.item)), 1)
		s.equal("comments in the new one", len(usurper.Bodies(number)), 1)
	})
}

func TestATransferredRequestSaysWhereItWent(t *testing.T) {
	s := onGitHub(t)
	issue := s.OpenIssue(forgetest.Owner, "Misfiled")
	s.send(s.builder, cycle.Outgoing{Number: issue, To: "reviewer"})
	asked := s.expectDelivery(s.reviewer, "item.opened message.request")[1]
	s.expectDelivery(s.builder, "item.opened")

	other := s.github.Server.NewRepo("other")
	s.equal("its new number", s.github.Transfer(issue, other), 1)
	s.refused("user1/other#1")(s.reviewer.Reply(ctx, cycle.Answer{Event: asked.ID, Body: "Done."}))

	s.advance(2 * time.Hour)
	const want = "the request from builder on #2 was transferred with its issue to user1/other#1"
	s.equal("the recipient's summary", s.expectDelivery(s.reviewer, "message.withdrawn")[0].Summary, want)
	s.equal("the sender's summary", s.expectDelivery(s.builder, "message.withdrawn")[0].Summary, want)
	s.expectInbox(s.reviewer, "")
}

func TestRemindersForManyRequestsTakeFewRequests(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	const open = 30
	deleted := s.Comment(forgetest.Owner, s.item, request)
	for range open {
		s.Comment(forgetest.Owner, s.OpenIssue(forgetest.Owner, "Work"), request)
	}
	s.reviewer.Tick()
	s.advance(5 * time.Minute)
	s.expectDelivery(s.reviewer, "")
	s.Delete(deleted)

	s.advance(time.Hour)
	before := s.Requests()
	counts := map[event.Type]int{}
	for _, e := range s.reviewer.Tick() {
		counts[e.Type]++
	}
	s.equal("reminders", counts[event.Request], open)
	s.equal("withdrawals", counts[event.Withdrawn], 1)
	if requests := s.Requests() - before; requests > 12 {
		t.Errorf("the round took %d requests", requests)
	}
}

func TestAnUnreadableHistoryIsReported(t *testing.T) {
	s := onGitHub(t)
	comment, _ := s.ask()
	s.subscribe(s.reviewer)
	s.reviewer.Must(os.WriteFile(filepath.Join(s.reviewer.Dir(), "history.jsonl"), []byte("rubbish\n"), 0o600))

	s.advance(time.Second)
	s.Edit(forgetest.Owner, comment, s.Bodies(s.item)[0]+" Soon.")
	s.expectDelivery(s.reviewer, "message.edited")
	s.equal("a warning", strings.Contains(s.machine.Warnings(), "history.jsonl is damaged"), true)

	s.Merge(s.item)
	events, unread := s.reviewer.Try(cycle.All)
	s.equal("the merge is not lost", events[0].Type, event.Merged)
	s.refused("history.jsonl is damaged")("", unread)

	_, err := s.reviewer.Stop(ctx, true)
	s.refused("history.jsonl is damaged")("", err)
}
