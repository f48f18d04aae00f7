package cycle_test

import (
	"strings"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge/forgetest"
)

func everything(event.Event) bool { return true }

func TestTheLogHasOwnMessagesInOrder(t *testing.T) {
	onBoth(t, func(s *fixture) {
		comment, request := s.ask()
		s.reply(s.reviewer, request.ID, "")
		s.advance(time.Second)
		// builder writes before it has read the response.
		s.send(s.builder, cycle.Outgoing{To: "reviewer", Type: agentmsg.Status, Body: "Still here."})
		s.expectDelivery(s.builder, "message.response")

		entries, err := s.builder.LogWithSent(everything)
		first := s.checkEntries(entries, err, "message.request[sent] message.response message.status[sent]")[0]
		s.equal("body", first.Body, "Please review.")
		s.equal("from", first.From, "builder")
		s.equal("to", first.To, "reviewer")
		s.equal("URL", first.URL, comment.URL)
		s.equal("next", first.Next, "")

		entries, err = s.builder.Log(everything)
		s.checkEntries(entries, err, "message.response")
		s.expectInbox(s.builder, "")
		s.refused("has sent")("", s.builder.Ack(ctx, []string{first.ID}, "escalated", "Why?"))
	})
}

func TestTheLogHasRepliesInProse(t *testing.T) {
	onBoth(t, func(s *fixture) {
		remark := s.Comment(forgetest.Reviewer, s.item, "Why?")
		_, err := s.builder.Reply(ctx, cycle.Answer{Event: remark.URL, Body: "Because."})
		s.builder.Must(err)
		entries, err := s.builder.LogWithSent(everything)
		s.equal("body", s.checkEntries(entries, err, "message.response[sent]")[0].Body, "Because.")
	})
}

func TestOwnMessagesOutlastCompaction(t *testing.T) {
	s := onGitHub(t)
	const count = 12
	s.builder.Set("max_messages=100")
	for range count {
		s.send(s.builder, cycle.Outgoing{To: "reviewer", Type: agentmsg.Status, Body: strings.Repeat("Progress. ", 500)})
	}
	entries, err := s.builder.LogWithSent(everything)
	s.checkEntries(entries, err, strings.TrimSpace(strings.Repeat("message.status[sent] ", count)))
}
