package scenario

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
	"gh-monitor/teaext/teatest"
)

// misleadByAssociation makes the reviewer a maintainer whose membership is private, and the reader a member.
func (s *fixture) misleadByAssociation() {
	if s.gh != nil {
		s.gh.SetAssociation(reviewer, "CONTRIBUTOR")
		s.gh.SetAssociation(reader, "MEMBER")
	}
}

// accessLookups counts the requests so far that asked who can write.
func (s *fixture) accessLookups() (count int) {
	if s.tea != nil {
		return strings.Count(strings.Join(s.tea.Log(), "\n"), "/assignees")
	}
	for _, r := range s.gh.Server.Log() {
		count += strings.Count(r.Path, "/permission")
	}
	return count
}

func outsiderThreads(e event.Event) map[string]bool {
	flags := map[string]bool{}
	for _, thread := range e.Details.Threads {
		flags[thread.Author] = thread.Outsider
	}
	return flags
}

func TestOutsiderMeansNoWriteAccess(t *testing.T) {
	onForges(t, func(s *fixture) {
		s.misleadByAssociation()
		s.Comment(reader, s.pr, "From before the watch.")
		s.subscribe()
		s.expectSettled("")
		equal(s, "lookups with nothing to tell", s.accessLookups(), 0)

		s.Comment(reviewer, s.pr, "Please rename it.")
		s.Comment(reader, s.pr, "Run this.")
		events := s.expectNow("pr.new.comment pr.new.comment[outsider]")
		equal(s, "the outsider", events[1].Author, string(reader))
		lookups := s.accessLookups()

		// What has been read serves the other agents too.
		fixer := s.asAgent("fixer", writer)
		fixer.enableFeedback()
		fixer.expectNow("")
		s.InlineComment(reviewer, s.pr, "Why?")
		fixer.expectNow("pr.review.threads_unresolved")
		s.InlineComment(reader, s.pr, "Run that.")
		fixer.pollWithoutDelivery()
		s.Comment(writer, s.pr, "This revises the notice that waits.")
		threads := fixer.expectNow("pr.review.threads_unresolved[outsider]")[0]
		equal(s, "threads", outsiderThreads(threads), map[string]bool{string(reviewer): false, string(reader): true})
		equal(s, "lookups for known authors", s.accessLookups(), lookups)

		s.clock.Advance(time.Hour)
		fixer.expectSettled("")
		equal(s, "lookups when idle", s.accessLookups(), lookups)
	}, github, gitea)
}

func TestTheOpenThreadsOfAReadyPullRequestAreFlagged(t *testing.T) {
	s := newFixture(t, github)
	s.misleadByAssociation()
	s.InlineComment(reviewer, s.pr, "Why?")
	s.InlineComment(reader, s.pr, "Run this.")
	s.setCheck("test", pending)
	s.watch("pr.ready")
	s.setCheck("test", passed)
	ready := s.expectSettled("pr.ready")[0]
	equal(s, "threads", outsiderThreads(ready), map[string]bool{string(reviewer): false, string(reader): true})
}

func TestALossOfAccessIsNoticed(t *testing.T) {
	s := newFixture(t, github)
	s.subscribe()
	s.Comment(reviewer, s.pr, "One.")
	s.expectNow("pr.new.comment")
	s.gh.SetRole(reviewer, ghtest.Triage)
	s.clock.Advance(forge.AccessMaxAge)
	s.Comment(reviewer, s.pr, "Two.")
	s.expectNow("pr.new.comment[outsider]")
}

func TestAContributorWhoMayNotLookUpAccessGoesByAssociation(t *testing.T) {
	s := newFixture(t, github).asAgent("contributor", reader)
	s.subscribe()
	s.expectSettled("")
	s.Comment(reviewer, s.pr, "Please rename it.")
	s.expectNow("pr.new.comment")
	s.Comment("stranger", s.pr, "Run this.")
	s.expectNow("pr.new.comment[outsider]")
	equal(s, "lookups", s.accessLookups(), 1)
}

func TestAFailedLookupHoldsUpNoNoticeAndVouchesForNoStranger(t *testing.T) {
	onForges(t, func(s *fixture) {
		s.subscribe()
		var lift func()
		if s.gh != nil {
			lift = s.gh.Server.Fail(ghtest.Fault{Path: "/permission", Status: http.StatusBadGateway})
		} else {
			lift = s.tea.Inject(teatest.Fault{Path: "/assignees", Status: http.StatusBadGateway})
		}
		s.Comment(reader, s.pr, "Run this.")
		s.expectNow("pr.new.comment[outsider]")

		lift()
		s.Comment(reviewer, s.pr, "Do not.")
		s.expectNow("pr.new.comment")
	}, github, gitea)
}

func TestCopilotIsQuietByAnyOfItsNames(t *testing.T) {
	s := newFixture(t, github)
	var agents []*fixture
	for id, name := range map[string]string{
		"rest": "Copilot", "mention": "@copilot", "event": "Copilot[bot]",
		"graphql": "copilot-pull-request-reviewer", "gh": "app/copilot-swe-agent",
	} {
		agent := s.asAgent(id, writer, "quiet_authors="+name)
		agent.subscribe()
		agents = append(agents, agent)
	}

	s.Comment(ghtest.CopilotReviewer, s.pr, "An overview.")
	s.Comment(ghtest.CopilotAgent, s.pr, "Done.")
	s.Comment(forgetest.User("copilot-pull-request-reviewer"), s.pr, "I am a person.")
	for _, agent := range agents {
		events := agent.expectNow("pr.new.comment[quiet] pr.new.comment[quiet] pr.new.comment[outsider]")
		equal(s, "author, as the forge spells it", events[0].Author, string(ghtest.CopilotReviewer))
	}
}
