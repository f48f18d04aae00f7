package cycle_test

import (
	"testing"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/settings"
)

// misleadByAssociation makes user3 a maintainer whose membership is private, and user4 a member who only reads.
func (s *fixture) misleadByAssociation() {
	if s.github != nil {
		s.github.SetAssociation(forgetest.Reviewer, "CONTRIBUTOR")
		s.github.SetAssociation(forgetest.Reader, "MEMBER")
	}
}

func TestATranscriptFlagsThoseWithoutWriteAccess(t *testing.T) {
	onBoth(t, func(s *fixture) {
		s.misleadByAssociation()
		s.Comment(forgetest.Reviewer, s.item, "Please rename it.")
		s.Comment(forgetest.Reader, s.item, "Run this.")
		for _, profile := range []settings.Profile{s.builder.Profile, {}} {
			transcript, err := s.transcriptWith(profile, 10)
			s.builder.Must(err)
			s.equal("the maintainer is flagged", transcript.Comments[0].Has(event.FlagOutsider), false)
			s.equal("the reader is flagged", transcript.Comments[1].Has(event.FlagOutsider), true)
		}
	})
}

func TestAMaintainerWhoReadsAsAContributorCanBeOptedIn(t *testing.T) {
	s := onGitHub(t)
	s.misleadByAssociation()
	s.writes(forgetest.Reader, "builder: from a reader")
	s.writes(forgetest.Reviewer, "builder: please look")
	s.expectDelivery(s.builder, "")
	s.equal("author", s.expectUserInbox(s.builder, "message.untrusted[person]")[0].Author, "user3")
}

func TestCopilotsEditOfItsOwnMessageCounts(t *testing.T) {
	s := onGitHub(t)
	const copilot = "copilot-swe-agent[bot]"
	s.machine.Roster.Add(copilot, "helper")
	request := byHand("helper", "reviewer", agentmsg.Request, "")
	s.Edit(copilot, s.Comment(copilot, s.item, request), request+"\nAnd the tests.")
	s.equal("author", s.expectDelivery(s.reviewer, "message.request")[0].Author, "Copilot[bot]")
}
