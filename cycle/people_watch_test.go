package cycle_test

import (
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/watch"
)

// subscribeAll subscribes both agents to the scene's pull request.
func (s *fixture) subscribeAll() {
	s.Helper()
	for _, a := range []*cycletest.Agent{s.builder, s.reviewer} {
		_, err := a.Watch(ctx, cycle.WatchRequest{Subject: s.subject(), Subscribe: true})
		a.Must(err)
		a.Tick()
	}
}

func TestAPersonsMessageIsANewCommentOnlyForOthers(t *testing.T) {
	onBothPulls(t, func(s *fixture) {
		s.optInAll(supervisor)
		s.subscribeAll()

		s.writes(supervisor, "builder: rebase, please")
		e := s.expectDelivery(s.builder, personRequest)[0]
		s.expectDelivery(s.reviewer, "pr.new.comment")

		s.reply(s.builder, e.ID, agentmsg.Question)
		s.writes(supervisor, "Onto main.")
		s.expectDelivery(s.builder, "message.request[person,reopened] message.response[answer,person]")
		s.expectDelivery(s.reviewer, "pr.new.comment")
		s.reply(s.builder, e.ID, "")

		s.advance(time.Second)
		s.InlineComment(supervisor, s.item, "builder: rename this")
		s.expectDelivery(s.builder, personRequest)

		s.writes(supervisor, "A remark for all.")
		s.expectDelivery(s.builder, "pr.new.comment")
	})
}

func TestAWatchThatSeesAPersonsRequestFirstLeavesItToTheFeeds(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	s.optInAll(supervisor)
	s.subscribeAll()

	s.writes(supervisor, "builder: rebase, please")
	s.writes(supervisor, "A remark for all.")
	lift := s.fail("GET", "/issues/comments")
	events, _ := s.builder.Try(cycle.All)
	s.equal("without the feed", cycletest.Brief(events), "pr.new.comment")
	s.equal("the comment", events[0].Body, "A remark for all.")

	lift()
	s.advance(10 * time.Minute)
	s.expectDelivery(s.builder, personRequest)
}

// postsWithGH posts as an agent's own `gh pr comment` does, and returns the receipts that a hook makes of that.
func (s *fixture) postsWithGH(body string) (byKey, byWords []watch.Receipt) {
	key := s.writes(forgetest.Owner, body).Key()
	now := s.local.Now()
	return []watch.Receipt{{Comment: key, From: now, To: now}},
		[]watch.Receipt{{Number: s.item, Words: watch.DigestWords(body), From: now, To: now}}
}

func TestAnAgentsOwnPostIsNeverAPersons(t *testing.T) {
	onBoth(t, func(s *fixture) {
		s.optInAll(forgetest.Owner)

		remark := s.writes(forgetest.Reader, "Who will look at this?")
		_, err := s.builder.Reply(ctx, cycle.Answer{Event: remark.URL, Body: "reviewer: will"})
		s.builder.Must(err)
		byKey, _ := s.postsWithGH("reviewer: posted with gh")
		s.builder.Must(s.builder.RecordReceipts(ctx, byKey))
		s.expectDelivery(s.reviewer, "")

		s.writes(forgetest.Owner, "builder: from the person")
		s.reply(s.builder, s.expectDelivery(s.builder, personRequest)[0].ID, agentmsg.Question)
		_, byWords := s.postsWithGH("Meanwhile the tests pass.")
		s.builder.Must(s.builder.RecordReceipts(ctx, byWords))
		s.expectDelivery(s.builder, "")

		s.writes(forgetest.Owner, "The real answer.")
		events := s.expectDelivery(s.builder, "message.request[person,reopened] message.response[answer,person]")
		s.equal("the answer", events[1].Body, "The real answer.")
	})
}

func TestAnAgentsOwnDescriptionIsNeverAPersons(t *testing.T) {
	onBoth(t, func(s *fixture) {
		const body = "reviewer: opened with gh"
		s.optInAll(forgetest.Owner)
		record := func(r watch.Receipt) {
			r.Description, r.From, r.To = true, s.local.Now(), s.local.Now()
			s.builder.Must(s.builder.RecordReceipts(ctx, []watch.Receipt{r}))
		}

		record(watch.Receipt{Comment: s.describes(forgetest.Owner, "reviewer: known by its URL").Key()})
		s.describes(forgetest.Owner, body)
		record(watch.Receipt{Words: watch.DigestWords(body)})
		s.expectDelivery(s.reviewer, "item.opened item.opened")

		s.writes(forgetest.Owner, body)
		s.equal("the item of the person's same words", s.expectDelivery(s.reviewer, personRequest)[0].Number, s.item)
	})
}

func TestALateReceiptTakesBackWhatWasTakenForAPersons(t *testing.T) {
	onBoth(t, func(s *fixture) {
		s.optInAll(forgetest.Owner)
		_, byWords := s.postsWithGH("reviewer: posted with gh")
		_, err := s.reviewer.Cycle(ctx, cycle.All, cycle.Delivery{})
		s.reviewer.Must(err)
		s.expectInbox(s.reviewer, personRequest)

		s.builder.Must(s.builder.RecordReceipts(ctx, byWords))
		s.expectInbox(s.reviewer, "")
		s.expectDelivery(s.reviewer, "")
	})
}
